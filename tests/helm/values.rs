//! Values that are encrypted, hold placeholders or lie in another repository.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::fixture::{DEMO, PASSWORD, assert_holds, build, build_with, encrypt, with_local_chart, write_program};
use crate::servers::charts::ChartRepository;
use crate::servers::git::Repositories;
use crate::servers::http::HttpServer;
use crate::servers::vault::VaultServer;
use crate::support::{Tree, peer, run};

const ENTRY: &str = "helmCharts: [{name: demo, releaseName: app, valuesFile: values.yaml}]";

fn with_encrypted_values() -> Option<Tree> {
    let tree = with_local_chart(ENTRY)?;
    tree.write("values.yaml", format!("password: {PASSWORD}\nuser: demo\nsize: 3\n"));
    encrypt(&tree, "values.yaml");
    Some(tree)
}

#[track_caller]
fn assert_hides_password(text: &str) {
    assert!(!text.contains(PASSWORD) && !text.contains(&BASE64_STANDARD.encode(PASSWORD)), "{text}");
}

#[test]
fn an_upstream_chart_with_encrypted_and_vault_values_from_git_renders_as_with_clear_ones() {
    let (Some(charts), Some(vault), Some(kustomize)) =
        (ChartRepository::new(), VaultServer::start(), peer("kustomize"))
    else {
        return;
    };
    charts.publish("demo", "1.0.0", &DEMO);
    vault.put("db", json!({"password": PASSWORD, "port": 5432}));
    let (tree, repositories) = (Tree::new(&[("secret.yaml", "token: abc\nsize: 3\n")]), Repositories::new());
    encrypt(&tree, "secret.yaml");
    let placeholders =
        "password: <path:secret/data/db#password>\nsize: <path:secret/db#port>\nurl: db:<path:secret/db#port>/x\n";
    repositories.commit("values.git", &[("secret.yaml", &tree.read("secret.yaml")), ("vault.yaml", placeholders)]);
    let (chart_server, git_server) = (HttpServer::start(charts.handler()), HttpServer::start(repositories.handler()));
    let (chart, git) =
        (format!("name: demo, releaseName: app, version: 1.0.0, repo: '{}'", chart_server.url), &git_server.url);
    let files = format!("['{git}/values.git//secret.yaml?ref=main', '{git}/values.git//vault.yaml?ref=main']");
    tree.write("kustomization.yaml", format!("helmCharts: [{{{chart}, additionalValuesFiles: {files}}}]"));
    let clear =
        Tree::new(&[("clear.yaml", &format!("{{token: abc, size: 5432, password: {PASSWORD}, url: 'db:5432/x'}}"))]);
    clear.write("kustomization.yaml", format!("helmCharts: [{{{chart}, additionalValuesFiles: [clear.yaml]}}]"));

    for helm in ["helm", "helm3"].into_iter().filter(|helm| peer(helm).is_some()) {
        let expected =
            run(clear.command(&kustomize).args(["build", "--enable-helm", "--helm-command", helm])).success();
        let flags = ["--placeholders", "--key", "key.txt", "--helm-command", helm];
        assert_eq!(build_with(&tree, &vault.environment(), &flags).success(), expected, "{helm}");
    }
    let left = build(&tree, &["--key", "key.txt"]);
    assert_holds(&left.stderr, "values.git//vault.yaml?ref=main:1");
    assert_holds(&left.stderr, "`secret/data/db#password` is not resolved");
}

#[test]
fn a_secret_reaches_helm_in_no_argument_variable_or_file() {
    let Some(tree) = with_encrypted_values() else { return };
    tree.write("scratch/.keep", "");
    write_program(&tree, "spy", "{ echo \"$@\"; env; grep -r '' \"$TMPDIR\" \"$HOME\"; } > seen\nexec helm \"$@\"");
    let scratch = tree.path("scratch");
    let output =
        build_with(&tree, &[("TMPDIR", scratch.to_str().unwrap())], &["--key", "key.txt", "--helm-command", "./spy"]);
    assert_holds(&output.success(), &BASE64_STANDARD.encode(PASSWORD));
    assert_holds(&tree.read("seen"), "template --values=-");
    assert_hides_password(&tree.read("seen"));
    assert_eq!(std::fs::read_dir(scratch).unwrap().count(), 1);
}

#[test]
fn the_output_is_sealed_whatever_a_template_made_of_the_secret() {
    let Some(tree) = with_encrypted_values() else { return };
    let sealed = build(&tree, &["--key", "key.txt", "--secrets", "seal"]).success();
    assert_hides_password(&sealed);
    assert_holds(&sealed, "checksum: ENC[");
    assert_holds(&sealed, "name: app-demo");

    assert_holds(&build(&tree, &["--secrets", "redact"]).success(), "password: REDACTED");
    assert_holds(&build(&tree, &["--secrets", "keep"]).stderr, "still encrypted");
}

#[test]
fn what_helm_says_of_a_failure_shows_no_secret() {
    let Some(tree) = with_encrypted_values() else { return };
    for (template, expected) in [
        ("{{ fail (print \"too short: \" .Values.password (b64enc .Values.password)) }}", "too short: REDACTED"),
        ("{{ if contains \"-\" .Values.password }}{{ fail .Values.password }}{{ end }}", "is not shown"),
    ] {
        tree.write("charts/demo/templates/bad.yaml", template);
        assert_hides_password(
            &build(&tree, &["--key", "key.txt", "--helm-debug"]).refusal(&["templates/bad.yaml:1", expected]),
        );
    }
}

#[test]
fn placeholders_can_name_a_sops_file() {
    let tree =
        crate::fixture::with_placeholder("<path:secrets.yaml#db | jsonPath {.password}>:<path:secrets.yaml#port>");
    tree.write("secrets.yaml", format!("db: {{password: {PASSWORD}}}\nport: 5432\n"));
    let sops = [("AVP_TYPE", "sops"), ("SOPS_AGE_KEY_FILE", "key.txt")];
    build_with(&tree, &sops, &[]).refusal(&["map.yaml:5", "`secrets.yaml` is not a SOPS file"]);
    encrypt(&tree, "secrets.yaml");
    assert_holds(&build_with(&tree, &sops, &[]).success(), &format!("value: {PASSWORD}:5432"));
    assert_holds(&build_with(&tree, &sops, &["--secrets", "seal"]).success(), "value: ENC[");
    build_with(&tree, &[("AVP_TYPE", "ibmsecretsmanager")], &[]).refusal(&["`ibmsecretsmanager` is not supported"]);
}
