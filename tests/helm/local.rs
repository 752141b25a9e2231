//! Charts in the tree.

use crate::fixture::{assert_holds, build, build_with, with_local_chart, write_program};
use crate::support::{peer, run};

#[test]
fn every_field_renders_as_in_kustomize_with_helm_3_and_4() {
    let inline = "{size: 12345678, extra: {drop: null, list: [b], quoted: 'no', plain: no}}";
    let kustomization = format!(
        "namespace: outer
generators: [generator.yaml]
helmChartInflationGenerator: [{{chartName: demo, releaseName: legacy, chartHome: ignored, valuesLocal: {inline}}}]
helmGlobals: {{chartHome: charts}}
helmCharts:
- {{name: demo, includeCRDs: true, skipTests: true, namespace: own, kubeVersion: 1.29.0, apiVersions: [a.dev/v1, b.dev/v1]}}
- {{name: demo, releaseName: override, skipHooks: true, valuesFile: one.yaml, valuesInline: {inline}}}
- {{name: demo, releaseName: merge, skipTests: true, valuesFile: one.yaml, valuesMerge: merge, valuesInline: {inline}}}
- {{name: demo, releaseName: replace, skipTests: true, valuesMerge: replace, valuesInline: {inline}}}
- {{name: demo, nameTemplate: 'x{{{{ add 1 2 }}}}', skipTests: true, additionalValuesFiles: [one.yaml, two.yaml]}}
"
    );
    let (Some(tree), Some(kustomize)) = (with_local_chart(&kustomization), peer("kustomize")) else { return };
    tree.write("one.yaml", "size: 0x10\nextra: {keep: off, day: 2024-01-02, text: \"a\\n---\\nb\"}\n");
    tree.write("two.yaml", "extra: {keep: null, list: {now: map}}\n");
    let generator = "apiVersion: builtin\nkind: HelmChartInflationGenerator\nmetadata: {name: a}\n";
    tree.write("generator.yaml", format!("{generator}name: demo\nreleaseName: config\nskipHooks: true\n"));
    for helm in ["helm", "helm3"].into_iter().filter(|helm| peer(helm).is_some()) {
        let flags = ["--helm-command", helm, "--helm-kube-version", "1.30.0", "--helm-api-versions", "a.dev/v1"];
        let expected = run(tree.command(&kustomize).args(["build", "--enable-helm"]).args(flags)).success();
        assert_eq!(build(&tree, &flags).success(), expected, "{helm}");
    }
}

#[test]
fn helm_runs_when_it_is_enabled() {
    let Some(tree) = with_local_chart("helmCharts:\n- name: demo") else { return };
    tree.overseal(&["build"]).refusal(&["kustomization.yaml:2", "--enable-helm"]);
    assert_holds(&tree.overseal(&["build", "--enable-alpha-plugins"]).success(), "name: release-name-demo");
}

#[test]
fn each_failure_names_its_own_cause() {
    let Some(tree) = with_local_chart("helmCharts:\n- name: demo") else { return };
    build(&tree, &["--helm-command", "./absent"]).refusal(&["cannot run `./absent`", "kustomization.yaml:2"]);
    write_program(&tree, "old", "[ \"$1\" = version ] && echo 'Client: v2.17.0'");
    build(&tree, &["--helm-command", "./old"]).refusal(&["neither helm 3 nor helm 4"]);

    tree.write("charts/demo/templates/bad.yaml", "{{ required \"a host is needed\" .Values.host }}");
    assert!(!build(&tree, &[]).refusal(&["templates/bad.yaml:1", "a host is needed"]).contains("install"));
    for (entry, expected) in [
        ("{name: dmeo}", "did you mean `demo`?"),
        ("{name: demo, valuesMerge: overide}", "did you mean `override`?"),
        ("{name: demo, valueFile: a}", "did you mean `valuesFile`?"),
        ("{name: demo, valuesInline: [a]}", "must be a map"),
        ("{name: demo, releaseName: --help}", "helm cannot render"),
        ("{name: other, repo: 's3://bucket'}", "is not supported"),
    ] {
        tree.write("kustomization.yaml", format!("helmCharts: [{entry}]"));
        build(&tree, &[]).refusal(&[expected]);
    }
}

#[test]
fn a_chart_reads_neither_files_outside_the_root_nor_the_environment() {
    let entry = r#"helmCharts: [{name: demo, nameTemplate: 'a{{ env "PRIVATE" }}'}]"#;
    let Some(tree) = with_local_chart(entry) else { return };
    assert_holds(&build_with(&tree, &[("PRIVATE", "x")], &["--root", "."]).success(), "name: a-demo");

    std::fs::write(tree.home().join("private"), "x").unwrap();
    std::os::unix::fs::symlink(tree.home().join("private"), tree.path("charts/demo/link")).unwrap();
    build(&tree, &["--root", "."]).refusal(&["outside the root"]);
}
