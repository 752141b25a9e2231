//! What the built-in engine says of a faulty or hostile chart.

use crate::fixture::{assert_holds, config_map, with_chart};
use crate::support::run;

#[test]
fn a_failure_names_the_template_the_calls_and_the_value() {
    let tree = with_chart(
        "valuesFile: own.yaml",
        &[
            ("templates/_helpers.tpl", "{{ define \"name\" }}\n{{ trunc 5 .Values.name }}{{ end }}"),
            ("templates/a.yaml", &config_map("a", "  name: {{ include \"name\" . }}")),
        ],
    );
    tree.write("own.yaml", "other: 1\nname: 12\n");
    tree.overseal(&["build"]).refusal(&[
        "_helpers.tpl:2:12",
        "templates/a.yaml:5:12",
        "own.yaml:2:7",
        "kustomization.yaml:2",
    ]);
}

#[test]
fn faulty_output_is_reported_in_its_template() {
    for (data, expected) in [
        ("{{- range until 9 }}\n  a{{ . }}: 1\n{{- end }}\n  b: c: d", "charts/probe/templates/a.yaml:8"),
        ("  tier: front\n  tier: front", "probe/templates/a.yaml:6"),
    ] {
        let tree = with_chart("", &[("templates/a.yaml", &config_map("a", data))]);
        tree.overseal(&["build"]).refusal(&[expected]);
    }
}

#[test]
fn a_faulty_chart_is_refused_with_its_cause() {
    let schema = r#"{"title": "\ud83d\ude00", "properties": {"port": {"type": "integer"}}}"#;
    for (entry, file, expected) in [
        ("valuesInline: {port: http}", ("values.schema.json", schema), &["`port` must be", "kustomization.yaml:2"][..]),
        ("", ("Chart.yaml", "name: probe\nversion: latest"), &["Chart.yaml:2", "`latest`"]),
        ("", ("Chart.yaml", "{name: probe, version: 1.0.0, type: library}"), &["library"]),
        ("", ("Chart.yaml", "{name: probe, version: 1.0.0, kubeVersion: <1.20}"), &["<1.20", "v1.36.0"]),
        ("", ("Chart.yaml", "{name: probe, version: 1.0.0, dependencies: [{name: db}]}"), &["`db` is not in"]),
        ("", ("values.schema.json", r#"{"not": {"required": true}}"#), &["`required` in a schema must be a list"]),
        ("", (".helmignore", "a\n**/b"), &[".helmignore:2", "`**`"]),
        ("", ("templates/NOTES.txt", "{{ fail \"no host\" }}"), &["NOTES.txt:1", "no host"]),
        ("", ("templates/a.yaml", "{{ env \"HOME\" }}"), &["\"env\" not defined"]),
        ("", ("charts/db.tgz", "text"), &["cannot unpack", "db.tgz"]),
    ] {
        with_chart(entry, &[file]).overseal(&["build"]).refusal(expected);
    }
}

#[test]
fn a_chart_that_passes_a_limit_is_refused() {
    for template in [
        "{{ define \"a\" }}{{ include \"a\" . }}{{ end }}{{ include \"a\" . }}",
        "{{ tpl .Values.text . }}",
        "{{ repeat 2000000000 \"x\" }}",
        "{{ until 2000000000 }}",
        "{{ $map := dict }}{{ $_ := set $map \"self\" $map }}{{ toYaml $map }}",
    ] {
        let files = [("templates/a.yaml", template), ("values.yaml", "text: '{{ tpl .Values.text . }}'")];
        with_chart("", &files).overseal(&["build"]).refusal(&["error[limit]", "templates/a.yaml:1"]);
    }
    let tree = with_chart("", &[("charts/.keep", "")]);
    let pack = "mkdir large && truncate -s 101M large/zeros && tar czf charts/probe/charts/large.tgz large";
    run(tree.command("sh").args(["-c", pack])).success();
    tree.overseal(&["build"]).refusal(&["error[limit]", "100 MiB"]);

    for (folder, expected) in [("files", "100 MiB"), ("templates", "20 MiB")] {
        let tree = with_chart("", &[(&format!("{folder}/0"), &" ".repeat(5 << 20))]);
        for name in 1..=20 {
            std::os::unix::fs::symlink("0", tree.path(&format!("charts/probe/{folder}/{name}"))).unwrap();
        }
        tree.overseal(&["build"]).refusal(&["error[limit]", expected]);
    }
    let aliases: String =
        (0..50).map(|index| format!("- {{name: inner, version: 1.0.0, alias: a{index}}}\n")).collect();
    let manifest = |name| format!("name: {name}\nversion: 1.0.0\ndependencies:\n{aliases}");
    let tree = with_chart(
        "",
        &[
            ("Chart.yaml", &manifest("probe")),
            ("charts/inner/Chart.yaml", &manifest("inner")),
            ("charts/inner/charts/inner/Chart.yaml", "{name: inner, version: 1.0.0}"),
        ],
    );
    tree.overseal(&["build"]).refusal(&["error[limit]", "2,000 subcharts"]);
}

#[test]
fn a_chart_reads_nothing_outside_itself() {
    let tree = with_chart("", &[("templates/a.yaml", &config_map("a", "  text: {{ .Files.Get \"link\" }}"))]);
    tree.write("private.json", "false");
    let schema = format!(r#"{{"$ref": "file://{}"}}"#, tree.path("private.json").display());
    tree.write("charts/probe/values.schema.json", schema);
    let unchecked = tree.overseal(&["build"]);
    assert_holds(&unchecked.stderr, "helm-schema-skipped");
    unchecked.success();

    std::os::unix::fs::symlink(tree.path("private.json"), tree.path("charts/probe/link")).unwrap();
    tree.overseal(&["build"]).refusal(&["`private.json`, outside any chart"]);
    assert_holds(&tree.overseal(&["build", "--enable-helm", "--helm-engine=builtin"]).success(), "text: false");

    std::fs::remove_file(tree.path("charts/probe/link")).unwrap();
    std::os::unix::fs::symlink(".", tree.path("charts/probe/link")).unwrap();
    tree.overseal(&["build"]).refusal(&["leads to a folder above it"]);
}
