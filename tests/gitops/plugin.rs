//! `overseal argocd`, started as Argo CD's plugin server documents it.

use std::process::Command;

use serde_json::json;

use super::servers::Listener;
use super::support::peer;
use super::*;

fn configuration() -> Value {
    parse(&std::fs::read_to_string(project_path("functions/argocd/plugin.yaml")).unwrap()).remove(0)
}

/// The shipped `generate` command, in the folder `source` of `tree`. The first segment of that is the repository.
pub fn generate(tree: &Tree, source: &str, parameters: &Value) -> Command {
    let generate = &configuration()["spec"]["generate"];
    let mut words =
        ["command", "args"].iter().flat_map(|key| generate[key].as_array().unwrap()).map(|word| word.as_str().unwrap());
    let mut command = tree.command(words.next().unwrap());
    command.args(words).current_dir(tree.path(source)).envs([
        ("ARGOCD_APP_NAME", "shop"),
        ("ARGOCD_APP_NAMESPACE", "prod"),
        ("ARGOCD_APP_SOURCE_PATH", source.split_once('/').map_or(".", |(_, path)| path)),
        ("ARGOCD_APP_PARAMETERS", &parameters.to_string()),
        ("KUBE_VERSION", "1.31.0"),
        ("KUBE_API_VERSIONS", "v1,things/v1"),
        ("SOPS_AGE_KEY", &demo_key()),
    ]);
    command
}

fn repository() -> Tree {
    Tree::new(&[
        ("other/kustomization.yaml", "configMapGenerator: [{name: other}]"),
        ("repo/base/kustomization.yaml", "resources: [db.yaml]"),
        ("repo/base/db.yaml", &encrypted_secret("db", "password", PASSWORD)),
        ("repo/overlay/kustomization.yaml", "resources: [../base]"),
        ("repo/plain/deep/a.yaml", &config_map("a")),
        ("repo/chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n"),
        ("repo/chart/templates/a.yaml", &config_map("{{ .Release.Name }}-{{ .Values.end }}")),
    ])
}

#[test]
fn it_finds_kustomizations_charts_and_plain_folders_as_render_does() {
    let Some(_) = peer("helm") else { return };
    let tree = repository();
    for (path, parameters, name) in [
        ("overlay", json!(null), "db"),
        ("overlay", json!([{"name": "namePrefix", "string": "x-"}]), "x-db"),
        ("plain", json!([{"name": "recurse", "string": "true"}]), "a"),
        ("chart", json!([{"name": "parameters", "map": {"end": "${ARGOCD_APP_NAMESPACE}$SOPS_AGE_KEY"}}]), "shop-prod"),
    ] {
        let generated = run(&mut generate(&tree, &format!("repo/{path}"), &parameters)).success();
        assert_eq!(names(&generated), [name]);

        let source = format!("{{repoURL: REPO, path: {path}, plugin: {{name: overseal, parameters: {parameters}}}}}");
        tree.write("object.yaml", application(&source));
        assert_eq!(render(&tree, &[]).success(), generated);
    }
}

#[test]
fn it_reads_nothing_outside_its_repository() {
    let tree = repository();
    tree.write("repo/overlay/kustomization.yaml", "resources: [../../other]");
    std::os::unix::fs::symlink("../../other/kustomization.yaml", tree.path("repo/plain/link.yaml")).unwrap();
    let local = format!("file://{}", tree.path("other").display());
    for (source, parameters) in [
        ("repo/overlay", json!([])),
        ("repo/plain", json!([])),
        ("repo/chart", json!([{"name": "valueFiles", "array": ["../../other/kustomization.yaml"]}])),
        ("repo/chart", json!([{"name": "chart", "map": {"repoURL": local, "path": "."}}])),
    ] {
        run(&mut generate(&tree, source, &parameters)).refusal(&["is outside the r"]);
    }
}

#[test]
fn an_application_cannot_change_the_sidecars_settings() {
    let (tree, server) = (repository(), Listener::silent());
    let address = format!("http://127.0.0.1:{}", server.port);
    tree.write("repo/plain/a.yaml", secret("a", "a", "<path:secret/data/other#a>"));
    let sidecar = [
        ("AVP_TYPE", "vault"),
        ("AVP_PATH_VALIDATION", "^secret/data/shop/"),
        ("VAULT_ADDR", &address),
        ("VAULT_TOKEN", "t"),
    ];
    let plain = || generate(&tree, "repo/plain", &json!([]));

    run(plain().envs(sidecar)).refusal(&["secret/data/other"]);
    for (name, value) in [("VAULT_ADDR", &*address), ("AVP_PATH_VALIDATION", ".*"), ("HELM_ARGS", "--debug")] {
        run(plain().envs(sidecar).env(format!("ARGOCD_ENV_{name}"), value)).refusal(&[name, "plugin.env"]);
    }
    for (parameter, message) in [
        (json!({"name": "helmArgs", "string": "--debug"}), "no parameter `helmArgs`"),
        (json!({"name": "releaseName", "string": "--debug"}), "name of a release"),
        (json!({"name": "valueFiles", "string": "a.yaml"}), "takes an `array`"),
        (json!({"name": "valueFiles", "array": [format!("{address}/a.git//a.yaml")]}), "--no-remote"),
        (json!({"name": "chart", "map": {"repoURL": address, "chart": "a"}}), "--no-remote"),
    ] {
        run(generate(&tree, "repo/chart", &json!([parameter])).arg("--no-remote")).refusal(&[message]);
    }
    assert_eq!(server.connections(), 0);
}

#[test]
fn a_part_of_the_repository_is_enough_and_is_the_limit() {
    let tree = Tree::new(&[
        ("_cmp_server/other/kustomization.yaml", "configMapGenerator: [{name: other}]"),
        ("_cmp_server/own/base/kustomization.yaml", "resources: [a.yaml]"),
        ("_cmp_server/own/base/a.yaml", &config_map("a")),
        ("_cmp_server/own/prod/kustomization.yaml", "resources: [../base]"),
        ("_cmp_server/own/test/kustomization.yaml", "resources: [../../other]"),
    ]);
    let in_part = |name: &str| {
        let mut command = generate(&tree, &format!("_cmp_server/own/{name}"), &json!([]));
        run(command.env("ARGOCD_APP_SOURCE_PATH", format!("apps/shop/{name}")))
    };
    assert_eq!(names(&in_part("prod").success()), ["a"]);
    in_part("test").refusal(&["is outside the r"]);
}

#[test]
fn an_empty_result_is_a_failure() {
    run(&mut generate(&repository(), "repo/plain", &json!([]))).refusal(&["would prune"]);
}

#[test]
fn every_announced_parameter_is_known() {
    let tree = repository();
    for announced in configuration()["spec"]["parameters"]["static"].as_array().unwrap() {
        let wanted = match (announced["collectionType"].as_str(), announced["itemType"].as_str()) {
            (Some(collection), _) => format!("`{collection}`"),
            (None, Some(_)) => "\"true\" or \"false\"".to_owned(),
            (None, None) => "a `string`".to_owned(),
        };
        run(&mut generate(&tree, "repo/plain", &json!([{"name": announced["name"]}]))).refusal(&["takes", &wanted]);
    }
}

#[test]
fn the_component_adds_the_sidecar() {
    let volumes = "      volumes: [{name: var-files}, {name: plugins}, {name: ssh-known-hosts}, {name: tls-certs}]\n";
    let repo_server = DEPLOYMENT.replace("{name: web", "{name: argocd-repo-server") + volumes;
    let tree = Tree::new(&[
        ("kustomization.yaml", "resources: [argocd.yaml]\ncomponents: [overseal]"),
        ("argocd.yaml", &repo_server),
    ]);
    std::os::unix::fs::symlink(project_path("functions/argocd"), tree.path("overseal")).unwrap();

    let built = parse(&tree.overseal(&["build", "--strict"]).success());

    assert_eq!(parse(built[0]["data"]["plugin.yaml"].as_str().unwrap()), [configuration()]);
    let pod = &built[1]["spec"]["template"]["spec"];
    let named = |list: &str, name: &Value| pod[list].as_array().unwrap().iter().find(|item| item["name"] == *name);
    let mounts = named("containers", &json!("overseal")).unwrap()["volumeMounts"].as_array().unwrap();
    let own = named("containers", &json!("argocd-repo-server")).unwrap();
    assert!(own["image"] == "nginx:1" && mounts.contains(&own["volumeMounts"][0]));
    assert!(mounts.iter().all(|mount| named("volumes", &mount["name"]).is_some()));
    assert_eq!(named("volumes", &json!("overseal-plugin")).unwrap()["configMap"]["name"], built[0]["metadata"]["name"]);
}
