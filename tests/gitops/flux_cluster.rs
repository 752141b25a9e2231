//! Whole Flux clusters: the work list, overseal.yaml, and the real flux command as the judge of one Kustomization.

use serde_json::{Value, json};

use crate::support::{Finished, OVERSEAL, Tree, peer, project_path, run};
use crate::{PASSWORD, config_map, demo_key, encrypted_secret, names, parse};

/// A Flux object in the namespace flux-system. `spec` is its fields in flow style.
pub fn object(api_version: &str, kind: &str, name: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name}, namespace: flux-system}}\nspec: {{{spec}}}\n"
    )
}

/// A Kustomization of a folder in the checkout.
pub fn unit(name: &str, path: &str, spec: &str) -> String {
    let spec = format!(
        "interval: 1m, prune: true, sourceRef: {{kind: GitRepository, name: flux-system}}, path: {path}, {spec}"
    );
    object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, &spec)
}

pub fn settings(name: &str, data: &str) -> String {
    format!(
        "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, namespace: flux-system}}\ndata: {{{data}}}\n"
    )
}

/// Renders the folder `cluster` with the demo key.
pub fn render(tree: &Tree, flags: &[&str]) -> Finished {
    run(tree.command(OVERSEAL).args(["render", "cluster"]).args(flags).env("SOPS_AGE_KEY", demo_key()))
}

pub fn find(text: &str, kind: &str, name: &str) -> Value {
    let found = parse(text).into_iter().find(|it| it["kind"] == kind && it["metadata"]["name"] == name);
    found.unwrap_or_else(|| panic!("no {kind}/{name} in:\n{text}"))
}

const FROM_SETTINGS: &str = "postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}";

#[test]
fn a_kustomization_gives_what_the_flux_command_gives() {
    let Some(flux) = peer("flux") else { return };
    let expressions = "a: 'x${v}', b: 'x${v:1:3}', c: 'x${v#*-}', d: 'x${v%%-*}', e: 'x${v%-[0-9]}', f: 'x${no:=a$$b}', \
        g: 'x${v//-/_}', h: 'x${v^^}', i: 'x$${v}', j: 'x${#v}', k: 'x${v:${back}}', l: 'x${v##*-}', m: 'x${v/#eu/us}', n: 'x${v#*}'";
    let tree = Tree::new(&[
        ("plain/a.yaml", &settings("a", expressions)),
        ("plain/deep/b.yml", crate::DEPLOYMENT),
        (
            "generated/kustomization.yaml",
            "{configMapGenerator: [{name: c, literals: ['v=${v}']}], components: [../part], odd: 1}",
        ),
        (
            "part/kustomization.yaml",
            "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, nameSuffix: -part}",
        ),
    ]);
    let variables = "postBuild: {substitute: {v: eu-west-1, back: '-4'}}";
    let changes = "targetNamespace: shop, namePrefix: my-, images: [{name: nginx, newTag: '2'}], \
        commonMetadata: {labels: {team: red}, annotations: {note: hello}}, \
        patches: [{target: {kind: Deployment}, patch: '- {op: replace, path: /spec/replicas, value: 5}'}]";
    for (path, spec) in [("plain", changes), ("generated", "components: [../part]")] {
        tree.write("cluster/apps.yaml", unit("apps", path, &format!("{variables}, {spec}")));
        let arguments = [
            "build",
            "kustomization",
            "apps",
            "--dry-run",
            "--kustomization-file",
            "cluster/apps.yaml",
            "--path",
            path,
        ];
        let expected = parse(&run(tree.command(&flux).args(arguments)).success());
        let rendered = parse(&render(&tree, &["--name", "apps"]).success());
        assert!(
            rendered.len() == expected.len() && expected.iter().all(|it| rendered.contains(it)),
            "{rendered:#?}\n{expected:#?}"
        );
    }
}

#[test]
fn a_reference_sees_an_object_however_late_it_is_made() {
    let optional =
        "postBuild: {substitute: {other: x}, substituteFrom: [{kind: ConfigMap, name: settings, optional: true}]}";
    let waits = "postBuild: {substituteFrom: [{kind: ConfigMap, name: never, optional: true}]}";
    let tree = Tree::new(&[
        ("cluster/all.yaml", &(unit("a", "a", optional) + &unit("b", "b", waits))),
        ("a/site.yaml", &settings("site", "host: 'shop.${domain:=none}'")),
        ("b/c.yaml", &unit("c", "c", "")),
        ("c/settings.yaml", &settings("settings", "domain: example.com")),
    ]);
    assert_eq!(find(&render(&tree, &[]).success(), "ConfigMap", "site")["data"]["host"], "shop.example.com");
    assert_eq!(names(&render(&tree, &["--name", "b"]).success()), ["c", "settings"]);
    render(&tree, &["--name", "d"]).refusal(&["no unit is named `d`"]);
}

#[test]
fn the_kustomization_of_the_entry_takes_the_place_of_its_bare_build() {
    let entry = unit("flux-system", "./cluster", FROM_SETTINGS)
        + &settings("settings", "stage: prod")
        + &unit("apps", "'apps/${stage}'", "");
    let tree = Tree::new(&[("cluster/all.yaml", &entry), ("apps/prod/a.yaml", &config_map("a"))]);
    let rendered = render(&tree, &["--strict"]).success();
    assert_eq!(names(&rendered), ["settings", "apps", "flux-system", "a"]);
}

#[test]
fn every_broken_unit_is_reported_and_a_missing_one_can_pass() {
    let units =
        unit("one", "absent", "") + &unit("two", "two", FROM_SETTINGS) + &unit("off", "absent", "suspend: true");
    let tree = Tree::new(&[("cluster/all.yaml", &units), ("two/a.yaml", &settings("a", "v: '${v}'"))]);
    let stderr =
        render(&tree, &[]).refusal(&["no folder `absent`", "flux-system/one", "ConfigMap/settings", "flux-system/two"]);
    assert!(!stderr.contains("flux-system/off"));

    tree.write("absent/b.yaml", config_map("b"));
    let finished = render(&tree, &["--allow-missing"]);
    assert!(finished.stderr.contains("warning[source-not-found]"));
    assert_eq!(names(&finished.success()), ["off", "one", "two", "b"]);

    tree.write("given.yaml", settings("settings", "w: x"));
    render(&tree, &["--with", "given.yaml"]).refusal(&["`v` is not set", "two/a.yaml:5"]);
    render(&tree, &["--with", "given.yaml", "--unset-variables", "empty"]).success();
    tree.write("overseal.yaml", "{version: 1, clusters: [{path: cluster, with: [given.yaml], unsetVariables: empty}]}");
    render(&tree, &[]).success();
    render(&tree, &["--unset-variables", "error"]).refusal(&["`v` is not set"]);
}

#[test]
fn units_that_undo_each_other_end_with_an_error() {
    let tree = Tree::new(&[
        ("cluster/a.yaml", &unit("a", "one", "")),
        ("one/a.yaml", &unit("a", "two", "")),
        ("two/b.yaml", &config_map("b")),
    ]);
    render(&tree, &[]).refusal(&["keeps changing"]);
}

#[test]
fn of_two_owners_the_first_stays_and_both_are_named() {
    let tree = Tree::new(&[
        ("cluster/all.yaml", &(unit("b", "b", "") + &unit("a", "a", ""))),
        ("a/x.yaml", &settings("x", "from: a")),
        ("b/x.yaml", &settings("x", "from: b")),
    ]);
    let finished = render(&tree, &[]);
    assert!(
        finished.stderr.contains("Kustomization flux-system/a and Kustomization flux-system/b send different content")
    );
    assert_eq!(
        parse(&finished.success()).iter().filter_map(|it| it["data"]["from"].as_str()).collect::<Vec<_>>(),
        ["a"]
    );
}

#[test]
fn a_secret_variable_is_hidden_in_every_mode_that_hides_secrets() {
    let from_secret = "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}";
    let tree = Tree::new(&[
        ("cluster/apps.yaml", &unit("apps", "apps", from_secret)),
        ("cluster/vars.yaml", &encrypted_secret("vars", "token", PASSWORD)),
        ("apps/site.yaml", &settings("site", "url: 'https://${token}@db'")),
    ]);
    let url = |finished: Finished| find(&finished.success(), "ConfigMap", "site")["data"]["url"].clone();
    assert_eq!(url(render(&tree, &[])), format!("https://{PASSWORD}@db"));
    for mode in ["redact", "keep"] {
        assert_eq!(url(tree.overseal(&["render", "cluster", "--secrets", mode])), "https://REDACTED@db");
    }
    let sealed = render(&tree, &["--secrets", "seal"]).success();
    assert!(!sealed.contains(PASSWORD) && find(&sealed, "ConfigMap", "site")["sops"].is_object());
}

#[test]
fn a_resource_is_decrypted_after_the_build() {
    let copy = "replacements: [{source: {kind: Secret, fieldPath: stringData.password}, targets: [{select: {kind: ConfigMap}, fieldPaths: [data.v]}]}]";
    let tree = Tree::new(&[
        ("cluster/kustomization.yaml", &format!("resources: [db.yaml, site.yaml]\n{copy}")),
        ("cluster/db.yaml", &encrypted_secret("db", "password", PASSWORD)),
        ("cluster/site.yaml", &settings("site", "v: none")),
    ]);
    let rendered = render(&tree, &[]).success();
    assert_eq!(find(&rendered, "Secret", "db")["stringData"]["password"], PASSWORD);
    assert!(find(&rendered, "ConfigMap", "site")["data"]["v"].as_str().unwrap().starts_with("ENC["));
}

#[test]
fn the_key_of_an_encrypted_file_gives_its_format() {
    let tree = Tree::new(&[("cluster/values.yaml", &crate::encrypted("password: made-up", "password"))]);
    tree.write("cluster/kustomization.yaml", "secretGenerator: [{name: db, files: [config=values.yaml]}]");
    render(&tree, &[]).refusal(&["the key `config` has no extension"]);
    tree.write("cluster/kustomization.yaml", "secretGenerator: [{name: db, files: [config.yaml=values.yaml]}]");
    assert_eq!(parse(&render(&tree, &[]).success())[0]["data"]["config.yaml"], "cGFzc3dvcmQ6IG1hZGUtdXAK");
}

#[test]
fn a_folder_gets_a_folder_for_each_unit() {
    let tree = Tree::new(&[("cluster/all.yaml", &unit("apps", "apps", "")), ("apps/a.yaml", &config_map("a"))]);
    assert_eq!(render(&tree, &["-o", "out/"]).success(), "");
    assert_eq!(names(&tree.read("out/kustomization_flux-system_apps/v1_configmap_a.yaml")), ["a"]);
    assert_eq!(names(&tree.read("out/entry_cluster/kustomize.toolkit.fluxcd.io_v1_kustomization_apps.yaml")), ["apps"]);
}

#[test]
fn a_flux_instance_and_a_resource_set_are_followed() {
    let patches = "[{target: {kind: Kustomization}, patch: '[{op: add, path: /spec/nameSuffix, value: -x}]'}]";
    let instance = format!(
        "sync: {{kind: GitRepository, url: 'https://git.invalid/a', ref: main, path: synced}}, kustomize: {{patches: {patches}}}"
    );
    let template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: '<< inputs.team | slugify >>'}, data: {size: '<< inputs.size | quote >>'}}";
    let set = format!("inputs: [{{team: Red Team, size: 1}}], inputsFrom: [{{name: blue-x}}], resources: [{template}]");
    let operator = "fluxcd.controlplane.io/v1";
    let provider = |kind| {
        object(
            operator,
            "ResourceSetInputProvider",
            "blue",
            &format!("type: {kind}, defaultValues: {{team: blue, size: 2}}"),
        )
    };
    let tree = Tree::new(&[
        ("cluster/instance.yaml", &object(operator, "FluxInstance", "flux", &instance)),
        ("synced/set.yaml", &object(operator, "ResourceSet", "teams", &set)),
        ("synced/provider.yaml", &provider("Static")),
    ]);
    let rendered = render(&tree, &[]).success();
    assert_eq!(names(&rendered), ["teams-x", "blue-x", "red-team", "blue"]);
    assert_eq!(
        find(&rendered, "ConfigMap", "blue")["metadata"]["labels"]["resourceset.fluxcd.controlplane.io/name"],
        "teams-x"
    );

    tree.write("synced/provider.yaml", provider("GitHubPullRequest"));
    render(&tree, &[]).refusal(&["ResourceSetInputProvider/blue-x come from a service"]);
}

#[test]
fn overseal_yaml_names_its_faults_and_widens_nothing() {
    let tree = Tree::new(&[("cluster/a.yaml", &config_map("a"))]);
    std::os::unix::fs::symlink(tree.home(), tree.path("link")).unwrap();
    for (text, message) in [
        ("clusters: []", "`version` is missing"),
        ("{version: 2, later: true}", "upgrade overseal"),
        ("{version: 1, clusters: [{path: cluster, kubeVerison: '1'}]}", "did you mean `kubeVersion`"),
        ("{version: 1, clusters: [{path: clustr}]}", "did you mean `cluster`"),
        ("{version: 1, sources: {a/b: ..}}", "outside the repository"),
        ("{version: 1, sources: {a/b: link}}", "outside the repository"),
    ] {
        tree.write("overseal.yaml", text);
        render(&tree, &[]).refusal(&[message, "overseal.yaml:1"]);
    }
}

/// An unknown field is an error, so a file with every field of the schema shows that the reader knows them all.
#[test]
fn the_published_schema_has_only_fields_that_are_read() {
    fn sample(schema: &Value) -> Value {
        match schema["properties"].as_object() {
            Some(fields) => fields.iter().map(|(name, field)| (name.clone(), sample(field))).collect(),
            None if schema["items"].is_object() => json!([sample(&schema["items"])]),
            None => [&schema["const"], &schema["enum"][0], &schema["examples"][0]]
                .into_iter()
                .find(|it| !it.is_null())
                .unwrap()
                .clone(),
        }
    }
    let schema = std::fs::read_to_string(project_path("docs/overseal.schema.json")).unwrap();
    let config = sample(&serde_json::from_str(&schema).unwrap()).to_string();
    let files = ["cluster/a.yaml", "clusters/prod/a.yaml", "ci/stand-ins.yaml", "charts/web/a.yaml", "crds/a.yaml"];
    let tree = Tree::new(&[("overseal.yaml", &config)]);
    files.iter().for_each(|file| tree.write(file, config_map("a")));
    assert_eq!(names(&render(&tree, &[]).success()), ["a"]);
}

#[test]
fn the_example_has_two_clusters_with_their_own_settings() {
    for (cluster, host, replicas) in [("prod", "shop.example.com", 3), ("staging", "shop.staging.example.com", 1)] {
        let entry = project_path(&format!("examples/flux/clusters/{cluster}"));
        let rendered = run(Tree::new(&[])
            .command(OVERSEAL)
            .arg("render")
            .arg(entry)
            .arg("--strict")
            .env("SOPS_AGE_KEY", demo_key()))
        .success();
        assert_eq!(find(&rendered, "Ingress", "shop")["spec"]["rules"][0]["host"], host);
        assert_eq!(find(&rendered, "Deployment", "shop")["spec"]["replicas"], replicas);
        assert_eq!(find(&rendered, "Secret", "shop")["stringData"]["DATABASE_PASSWORD"], "demo-flux-database-password");
    }
}
