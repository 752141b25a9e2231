//! Warnings about Secrets that the API server would reject.

use crate::api_server::ApiServer;
use crate::project::{Project, VALUES_ONLY, base64, secret};
use crate::support::{Finished, Tree};

/// Secrets, each with a part of the warning that it draws, or with none.
fn cases() -> Vec<(String, Option<&'static str>)> {
    let typed = |kind: &str, values: &str| format!("type: kubernetes.io/{kind}\nstringData: {{{values}}}");
    let sized = |bytes: usize| format!("data: {{a: {}}}\nstringData: {{b: x}}", base64(vec![0; bytes - 1]));
    let bodies = [
        ("stringData: {a: b, c: null, d: '', e: 2021-03-04, f: '1', g: yes}".to_owned(), None),
        ("stringData: {a: 73915}".to_owned(), Some("`stringData.a` of Secret/s is not a string")),
        ("stringData: {a: true}".to_owned(), Some("is not a string")),
        ("data: {a: {b: c}}".to_owned(), Some("is not a string")),
        ("data: [a]".to_owned(), Some("not a map")),
        ("data: {a: \"YW\\r\\nJj\\n\", b: YR==, c: null}\nstringData: {a: b}".to_owned(), None),
        ("data: {a: YQ}".to_owned(), Some("`data.a` of Secret/s is not valid base64")),
        ("data: {a: YW Jj}".to_owned(), Some("base64")),
        ("data: {a: a-_b}".to_owned(), Some("base64")),
        (format!("stringData: {{.a..-_B: b, {}: b}}", "k".repeat(253)), None),
        (format!("stringData: {{{}: b}}", "k".repeat(254)), Some("not a valid key")),
        ("stringData: {a/b: c}".to_owned(), Some("not a valid key")),
        ("stringData: {..a: c}".to_owned(), Some("not a valid key")),
        ("stringData: {.: c}".to_owned(), Some("not a valid key")),
        (sized(1 << 20), None),
        (sized((1 << 20) + 1), Some("1 MiB")),
        (typed("tls", "tls.crt: a, tls.key: ''"), None),
        (typed("tls", "tls.crt: a"), Some("requires the key `tls.key`")),
        (typed("basic-auth", "password: ''"), None),
        (typed("basic-auth", "user: a"), Some("`username` or `password`")),
        (typed("ssh-auth", "ssh-privatekey: a"), None),
        (typed("ssh-auth", "ssh-privatekey: ''"), Some("ssh-privatekey")),
        (typed("dockerconfigjson", ".dockerconfigjson: '{}'"), None),
        (typed("dockerconfigjson", ".dockerconfigjson: '{'"), Some("not a JSON object")),
        (typed("dockercfg", ".dockercfg: '[]'"), Some("not a JSON object")),
        (typed("dockercfg", ".dockerconfigjson: '{}'"), Some("`.dockercfg`")),
        (typed("service-account-token", ""), Some("service-account.name")),
        (typed("misspelt", ""), None),
    ];
    let account = "annotations: {kubernetes.io/service-account.name: a}";
    let others = [
        (secret("a.b-c", account, &typed("service-account-token", "")), None),
        (secret("docker_reg", "", ""), Some("not a valid name")),
        (secret(&"n".repeat(254), "", ""), Some("not a valid name")),
        (secret("s", "labels: {n: 1}", ""), Some("`metadata.labels.n`")),
    ];
    bodies.into_iter().map(|(body, warning)| (secret("s", "", &body), warning)).chain(others).collect()
}

fn build(manifest: &str) -> Finished {
    Tree::new(&[("kustomization.yaml", "resources: [s.yaml]"), ("s.yaml", manifest)]).overseal(&["build"])
}

#[test]
fn each_fault_is_one_warning_with_its_place() {
    for (manifest, warning) in cases() {
        let Finished { code, stderr, .. } = build(&manifest);
        assert_eq!(
            (code, stderr.matches("warning[invalid-secret]").count()),
            (Some(0), warning.iter().len()),
            "{stderr}"
        );
        assert!(warning.is_none_or(|text| stderr.contains(text) && stderr.contains("s.yaml:")), "{stderr}");
        assert!(!stderr.contains("73915"), "{stderr}");
    }
}

#[test]
fn the_api_server_rejects_just_those_that_draw_a_warning() {
    let Some(server) = ApiServer::start() else { return };
    for (manifest, warning) in cases() {
        assert_eq!(server.accepts(&build(&manifest).success()), warning.is_none(), "{manifest:.300}");
    }
}

#[test]
fn decrypted_values_are_checked_and_never_shown() {
    let Some(project) = Project::new("resources: [db.yaml]") else { return };
    project.add("db.yaml", secret("db", "", "data: {a: not-base64}\nstringData: {pin: 7391582}"), &VALUES_ONLY);
    for mode in ["decrypt", "seal"] {
        let report =
            project.build(&["--strict", "--secrets", mode]).refusal(&["db.yaml:6", "data.a", "stringData.pin"]);
        assert!(!report.contains("not-base64") && !report.contains("7391582"), "{report}");
    }
}
