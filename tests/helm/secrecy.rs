//! The built-in engine follows each secret value into the fields that it reaches.

use crate::fixture::{PASSWORD, assert_holds, build_with, config_map, encrypt, with_chart};
use crate::support::{Tree, peer, project_path, run};

const VALUES: &str = "image: web:1\ndb: {user: shop, password: none}\nurl: 'db://{{ .Values.db.password }}'\n";

fn with_secret(template: &str) -> Tree {
    let helpers = "{{ define \"env\" }}clear: {{ .Values.image }}\nsecret: {{ .Values.db.password }}{{ end }}";
    let files = [("values.yaml", VALUES), ("templates/_helpers.tpl", helpers), ("templates/a.yaml", template)];
    let tree = with_chart("additionalValuesFiles: [secret.yaml]", &files);
    tree.write("secret.yaml", format!("db:\n  password: {PASSWORD}\n"));
    encrypt(&tree, "secret.yaml");
    tree
}

/// The fields of the ConfigMap's `data` that `explain` masks.
fn masked(data: &str) -> Vec<String> {
    let shown =
        with_secret(&config_map("a", data)).overseal(&["explain", ".", "ConfigMap/a", "--key", "key.txt"]).success();
    assert!(!shown.contains(PASSWORD), "{shown}");
    let lines = shown.lines().filter_map(|line| line.split_once('│')?.1.strip_suffix(": <secret>"));
    lines.map(|key| key.trim().to_owned()).collect()
}

#[test]
fn only_the_fields_that_are_made_from_a_secret_are_masked() {
    for (data, expected) in [
        (
            "  a: {{ .Values.db.user }}\n  b: {{ .Values.db.password | sha256sum }}\n  c: {{ .Values.image }}",
            &["b"][..],
        ),
        ("  a: {{ len .Values.db.password }}\n  b: {{ len .Values.db }}", &["a"]),
        ("  {{- toYaml .Values.db | nindent 2 }}\n  z: 1", &["password"]),
        ("  {{- include \"env\" . | nindent 2 }}", &["secret"]),
        ("  {{- include \"env\" . | fromYaml | toYaml | nindent 2 }}", &["secret"]),
        ("  {{- toYaml .Values.db | fromYaml | merge (dict \"a\" 1) | toYaml | nindent 2 }}", &["password"]),
        ("  {{- toJson .Values.db | fromJson | toYaml | nindent 2 }}", &["password", "user"]),
        ("  a: {{ tpl .Values.url . }}\n  b: {{ .Values.url | quote }}", &["a"]),
        ("  a: |\n    user=shop\n    password={{ .Values.db.password }}\n  b: 1", &["a"]),
        ("  a: &a {{ .Values.db.password }}\n  b: *a\n  c: 1", &["a", "b"]),
        (
            "  {{- print (include \"env\" . | replace \"secret: \" \"secret: &a \") \"\\nz: *a\\n<<: {}\" | fromYaml | toYaml | nindent 2 }}",
            &["clear", "secret", "z"],
        ),
        ("  a: {{ .Values.absent }}1\n  b: {{ .Values.db.password }}\n  c: 1", &["b"]),
        ("  a: {{ if hasPrefix \"s\" .Values.db.password }}1{{ else }}2{{ end }}\n  b: 1", &["a"]),
        ("  a: {{ if .Values.db.password }}1{{ end }}\n  b: {{ .Values.db.password }}", &["b"]),
        (
            "  a: {{ range until 9 }}{{ if eq . (mod (len $.Values.db.password) 4) }}{{ break }}{{ end }}1{{ end }}x\n  b: 1",
            &["a", "b"],
        ),
    ] {
        assert_eq!(masked(data), expected, "{data}");
    }
}

#[test]
fn a_secret_that_is_printed_as_a_key_or_name_is_not_sealed_in_clear_text() {
    for template in [
        config_map("a", "  {{ .Values.db.password | upper }}: x"),
        config_map("a-{{ .Values.db.password | upper | lower }}", "  a: x"),
    ] {
        let tree = with_secret(&template);
        let complaint = tree.overseal(&["build", "--key", "key.txt", "--secrets", "seal"]).refusal(&["cannot-seal"]);
        let shown = tree.overseal(&["explain", ".", "ConfigMap/*", "--key", "key.txt"]).success();
        assert!(!(complaint + &shown).to_lowercase().contains(PASSWORD), "{shown}");
    }
}

#[test]
fn no_failure_quotes_a_secret() {
    for template in [
        "{{ fail (print \"weak: \" .Values.db.password) }}",
        "{{ required .Values.db.password .Values.absent }}",
        "{{ include .Values.db.password . }}",
        "{{ fail (fromYaml (print \"a: *\" .Values.db.password) | toString) }}",
        "a: {{ .Values.db.password }}: [",
        "{{ .Values.db.password }}",
    ] {
        let complaint = with_secret(template).overseal(&["build", "--key", "key.txt"]).refusal(&["templates/a.yaml:1"]);
        assert!(!complaint.contains(PASSWORD), "{complaint}");
    }
}

#[test]
fn a_stored_value_that_looks_like_a_placeholder_is_data() {
    let template = config_map("a", "  text: {{ .Values.text }}\n  own: <path:store.yaml#sample>");
    let tree = with_chart("valuesInline: {text: '<path:store.yaml#sample>'}", &[("templates/a.yaml", &template)]);
    tree.write("store.yaml", format!("sample: see <path:store.yaml#other>\nother: {PASSWORD}\n"));
    encrypt(&tree, "store.yaml");
    for engine in ["builtin", "program"].into_iter().filter(|engine| *engine == "builtin" || peer("helm").is_some()) {
        let output =
            build_with(&tree, &[("AVP_TYPE", "sops")], &["--key", "key.txt", "--helm-engine", engine]).success();
        assert_holds(&output, "own: see <path:store.yaml#other>\n  text: see <path:store.yaml#other>");
    }
}

fn example() -> Tree {
    let tree = Tree::new(&[]);
    run(tree.command("cp").arg("-R").arg(project_path("examples/wiki/.")).arg(".")).success();
    std::fs::copy(project_path("examples/demo-key.txt"), tree.home().join("key.txt")).unwrap();
    tree
}

#[test]
fn the_example_is_sealed_but_for_what_the_password_does_not_reach() {
    let sealed = example().overseal(&["build", "--key", "../home/key.txt", "--secrets", "seal"]).success();
    for expected in ["DATABASE_URL: ENC[", "checksum/secret: ENC[", "image: registry.example.com/wiki:2.5.1"] {
        assert_holds(&sealed, expected);
    }
}

#[test]
fn explain_names_the_template_and_the_values_behind_a_field() {
    let tree = example();
    for (resource, field, expected) in [
        ("Deployment/team-wiki", "spec.replicas", ["templates/deployment.yaml:7", "set at: values.yaml:1"]),
        (
            "Deployment/team-wiki",
            "spec.template.spec.containers[0].image",
            ["charts/wiki/values.yaml:3", " values.yaml:3"],
        ),
        (
            "Deployment/team-wiki",
            "spec.template.spec.containers[0].resources.requests.cpu",
            ["deployment.yaml:25", "values.yaml:8"],
        ),
        ("Secret/team-wiki", "stringData.DATABASE_URL", ["templates/secret.yaml:8", "secrets.enc.yaml"]),
    ] {
        let shown = tree.overseal(&["explain", ".", resource, field, "--key", "../home/key.txt"]).success();
        expected.into_iter().for_each(|text| assert_holds(&shown, text));
    }
}

#[test]
fn kpt_renders_the_packed_example() {
    let (tree, Some(kpt)) = (example(), peer("kpt")) else { return };
    // kpt could carry this template, but would reformat it.
    let template = config_map("plain", "    text: \"{{ .Release.Name }}\"");
    tree.write("charts/wiki/templates/plain.yaml", &template);
    tree.overseal(&["pack", "."]).success();
    run(tree.command(kpt).args(["fn", "render", "--allow-exec"]).env("SOPS_AGE_KEY_FILE", tree.home().join("key.txt")))
        .success();
    let rendered = run(tree.command("grep").args(["-rh", "", "rendered"])).success();
    assert_holds(&rendered, "image: registry.example.com/wiki:2.5.1");
    assert_holds(&rendered, "DATABASE_URL: ENC[");
    assert_eq!(tree.read("charts/wiki/templates/plain.yaml"), template);
}
