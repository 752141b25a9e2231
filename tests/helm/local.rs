//! Charts in the tree.

use crate::fixture::{assert_holds, build, build_with, with_local_chart, write_program};
use crate::support::{OVERSEAL, peer, run};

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
        if helm == "helm" {
            assert_eq!(build_with(&tree, &[("OVERSEAL_HELM_ENGINE", "builtin")], &flags).success(), expected);
        }
    }
}

#[test]
fn a_call_that_asks_for_helm_runs_it_if_it_is_installed() {
    let Some(tree) = with_local_chart("helmCharts:\n- name: demo") else { return };
    write_program(&tree, "bin/helm", "echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: from-program}}'");
    let (with_helm, without) = (tree.path("bin"), tree.path("charts"));
    for (folder, engine, flags, is_program) in [
        (&with_helm, None, &[][..], false),
        (&with_helm, None, &["--enable-helm"], true),
        (&with_helm, None, &["--enable-alpha-plugins"], true),
        (&without, None, &["--enable-helm"], false),
        (&without, None, &["--helm-command", "bin/helm"], true),
        (&with_helm, None, &["--helm-engine", "program"], true),
        (&with_helm, Some("program"), &[], true),
        (&with_helm, Some(""), &[], false),
        (&with_helm, Some("builtin"), &["--enable-helm", "--helm-command", "bin/helm"], false),
        (&with_helm, Some("program"), &["--helm-engine", "builtin"], false),
    ] {
        let variables = engine.map(|engine| ("OVERSEAL_HELM_ENGINE", engine));
        let output = run(tree.command(OVERSEAL).arg("build").args(flags).env("PATH", folder).envs(variables)).success();
        assert_holds(&output, if is_program { "name: from-program" } else { "name: release-name-demo" });
    }
}

#[test]
fn a_shared_base_gives_its_charts_the_namespace_of_each_overlay() {
    let Some(tree) = with_local_chart("resources: [one, two]") else { return };
    let chart =
        "helmGlobals: {chartHome: ../charts}\nhelmCharts: [{name: demo, skipTests: true, valuesFile: own.yaml}]";
    tree.write("base/kustomization.yaml", chart);
    tree.write("base/own.yaml", "{}");
    tree.write("middle/kustomization.yaml", "resources: [../base]");
    for name in ["one", "two"] {
        tree.write(
            &format!("{name}/kustomization.yaml"),
            format!("{{namespace: {name}, namePrefix: {name}, resources: [../middle]}}"),
        );
    }
    let output = tree.overseal(&["build"]).success();
    assert_holds(&output, "space: one");
    assert_holds(&output, "space: two");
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
