//! Applications with charts, beside the real helm.

use serde_json::json;

use super::servers::charts::{ChartRepository, Registry};
use super::servers::git::Repositories;
use super::servers::http::HttpServer;
use super::servers::vault::VaultServer;
use super::support::peer;
use super::*;

const CHART: [(&str, &str); 4] = [
    ("values.yaml", "user: nobody\nreplicas: 1\n"),
    (
        "crds/thing.yaml",
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: things}\n",
    ),
    (
        "templates/secret.yaml",
        "apiVersion: v1\nkind: Secret\nmetadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }} }
data: {password: {{ .Values.password | b64enc }}, url: {{ .Values.url | b64enc }} }\n",
    ),
    (
        "templates/settings.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}
data:
  checksum: {{ include (print $.Template.BasePath \"/secret.yaml\") . | sha256sum | quote }}
  user: {{ .Values.user }}
  cluster: {{ .Capabilities.KubeVersion.Minor }}-{{ .Capabilities.APIVersions.Has \"things/v1\" }}\n",
    ),
];

#[test]
fn an_upstream_chart_takes_encrypted_values_and_placeholders_from_another_repository() {
    let (Some(vault), Some(charts), Some(registry)) = (VaultServer::start(), ChartRepository::new(), Registry::start())
    else {
        return;
    };
    let archive = charts.publish("db", "1.2.3", &CHART);
    registry.push(&archive);
    vault.put("db", json!({"token": "from-vault", "port": 5432}));
    let repositories = Repositories::new();
    let url = "url: db://<path:secret/data/db#token>@host:<path:secret/data/db#port>\n";
    let values = encrypted(&format!("password: {PASSWORD}\nuser: admin\n"), "^password$");
    repositories.commit("values.git", &[("prod/secrets.yaml", &values), ("prod/vault.yaml", url)]);
    let (chart_server, git_server) = (HttpServer::start(charts.handler()), HttpServer::start(repositories.handler()));
    let values_url = format!("{}/values.git", git_server.url);

    let clear = format!("password: {PASSWORD}\nuser: admin\nurl: db://from-vault@host:5432\n");
    let tree = Tree::new(&[("clear.yaml", &clear), ("empty/.keep", "")]);
    let flags = "--namespace prod --include-crds --kube-version 1.31.0 --api-versions things/v1 -f clear.yaml";
    let expected =
        parse(&run(tree.command("helm").args(["template", "shop"]).arg(&archive).args(flags.split(' '))).success());
    assert_eq!((expected.len(), &expected[2]["data"]["cluster"]), (3, &json!("31-true")));
    let with_secrets = |mut command: std::process::Command| {
        command.envs(vault.environment()).envs([("AVP_TYPE", "vault"), ("SOPS_AGE_KEY", &demo_key())]);
        parse(&run(&mut command).success())
    };

    for repository in [chart_server.url.clone(), format!("{}/charts", registry.host)] {
        tree.write(
            "object.yaml",
            application(&format!(
                "{{repoURL: '{repository}', chart: db, targetRevision: 1.2.3, helm: {{kubeVersion: 1.31.0,
                  apiVersions: [things/v1], valueFiles: [$values/prod/secrets.yaml, $values/prod/vault.yaml]}}}},
                 {{repoURL: '{values_url}', targetRevision: main, ref: values}}"
            )),
        );
        let mut command = tree.command(OVERSEAL);
        command.args(["render", "object.yaml"]);
        assert_eq!(with_secrets(command), expected, "{repository}");

        // The plugin runs in the values' repository, or fetches them as well.
        let fetched = ["secrets", "vault"].map(|name| format!("{values_url}//prod/{name}.yaml?ref=main"));
        for (checkout, path, files) in [
            (&repositories.0, "values.git/prod", json!(["secrets.yaml", "vault.yaml"])),
            (&tree, "empty", json!(fetched)),
        ] {
            let chart = json!({"repoURL": repository, "chart": "db", "targetRevision": "1.*"});
            let parameters = json!([{"name": "chart", "map": chart}, {"name": "valueFiles", "array": files}]);
            assert_eq!(with_secrets(plugin::generate(checkout, path, &parameters)), expected, "{repository} {path}");
        }
    }
}

#[test]
fn values_have_argo_cds_precedence() {
    let Some(_) = peer("helm") else { return };
    let tree = Tree::new(&[
        ("repo/chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n"),
        ("repo/chart/values.yaml", "{a: chart, b: chart}"),
        ("repo/chart/crds/thing.yaml", CHART[1].1),
        ("repo/chart/templates/all.yaml", &(config_map("{{ .Release.Name }}") + "values: {{ toJson .Values }}\n")),
        ("repo/env/1.yaml", "{b: one, c: one, d: one}"),
        ("repo/env/2.yaml", "{b: two, c: two}"),
        ("repo/env/3.yaml", "{b: three}"),
        ("repo/last.yaml", "{e: file, f: file}"),
        ("repo/note.txt", "two\nlines"),
    ]);
    let options = "releaseName: own, skipCrds: true, ignoreMissingValueFiles: true,
      valueFiles: ['../env/*.yaml', /env/2.yaml, absent.yaml, $all/last.yaml], fileParameters: [{name: note, path: $all/note.txt}],
      parameters: [{name: f, value: '$ARGOCD_APP_NAME,$$'}, {name: g, value: '1'}, {name: h, value: '1', forceString: true}]";
    for inline in ["values: '{e: inline, f: inline}'", "values: 'lost: 1', valuesObject: {e: inline, f: inline}"] {
        let sources =
            format!("{{repoURL: REPO, path: chart, helm: {{{options}, {inline}}}}}, {{repoURL: REPO, ref: all}}");
        tree.write("object.yaml", application(&sources));

        let rendered = render(&tree, &[]).success();

        let values = json!({"a": "chart", "b": "two", "c": "two", "d": "one", "e": "inline", "f": "shop,$", "g": 1, "h": "1", "note": "two\nlines"});
        assert_eq!((names(&rendered), &parse(&rendered)[0]["values"]), (vec!["own".to_owned()], &values));
    }
}

#[test]
fn a_chart_gets_what_argo_cd_passes_to_helm() {
    let Some(_) = peer("helm") else { return };
    let template = "values: {{ toJson .Values }}\nbudgets: {{ .Capabilities.APIVersions.Has \"policy/v1/PodDisruptionBudget\" }}\n";
    let tree = Tree::new(&[
        ("repo/chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.2.3\n"),
        ("repo/chart/templates/all.yaml", &(config_map("all") + template)),
        ("repo/chart/a.yaml", "v: a"),
        ("repo/chart/b.yaml", "v: b"),
        ("repo/chart/envs/a/x.yaml", "v: deep"),
        ("repo/chart/envs/z.yaml", "v: top"),
        ("repo/chart/secret.yaml", &encrypted("v: decrypted", "v")),
    ]);
    for (options, expected) in [
        ("valueFiles: [a.yaml, b.yaml, a.yaml], passCredentials: true", "b"),
        ("valueFiles: ['envs/**/*.yaml']", "deep"),
        ("valueFiles: [b.yaml, '{a,c}.yaml'], ignoreMissingValueFiles: true", "b"),
        ("valueFiles: ['secrets://secret.yaml']", "decrypted"),
        ("parameters: [{name: v, value: 'a$!b$@c${}d$KUBE_VERSION$ $'}]", "abcd$ $"),
        ("parameters: [{name: v, value: $ARGOCD_APP_REVISION}]", "1.2.3"),
        ("parameters: [{name: v, value: forced, forceString: true}, {name: v, value: typed}]", "forced"),
    ] {
        let source = format!("{{repoURL: REPO, chart: chart, targetRevision: '1.*', helm: {{{options}}}}}");
        tree.write("object.yaml", application(&source));

        let rendered = parse(&render(&tree, &["--helm-kube-version=1.34.3"]).success()).remove(0);

        assert_eq!((&rendered["values"]["v"], &rendered["budgets"]), (&json!(expected), &json!(true)), "{options}");
    }
}
