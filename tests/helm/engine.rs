//! The built-in engine against the real helm.

use crate::fixture::{assert_holds, config_map, with_chart};
use crate::support::{Tree, peer, run};

#[track_caller]
fn assert_same_as_helm(tree: &Tree) {
    let (Some(kustomize), Some(_)) = (peer("kustomize"), peer("helm")) else { return };
    let expected = run(tree.command(kustomize).args(["build", "--enable-helm"])).success();
    assert!(!expected.is_empty());
    assert_eq!(tree.overseal(&["build"]).success(), expected);
}

/// A template that prints the result of each pipeline.
fn printing(pipelines: &[&str]) -> String {
    let fields =
        pipelines.iter().zip(0..).map(|(pipeline, index)| format!("  p{index}: {{{{ {pipeline} | quote }}}}\n"));
    config_map("result", &fields.collect::<String>())
}

#[test]
fn functions_and_objects_give_what_helm_gives() {
    let values = "base: &base {a: 2, big: 1000000}\nmerged:\n  a: 1\n  <<: *base\nlist: [yes, 0x10, '', 1.5, {a9: 1, a10: ~}]\n\
                  text: \"one\\ntwo \\n\"\nlong: a b c d e f g h i j k l m n o p q r s t u v w x y z a b c d e f g h i j k l m n o p q r\n";
    let template = printing(&[
        "toYaml .Values",
        "toYamlPretty .Values",
        "toToml (omit .Values \"list\")",
        "toToml (dict \"rows\" (list (dict \"a\" 1) (dict \"b\" (dict \"c\" \"\\\"\"))) \"mixed\" (list 1 (dict \"x\" 1.5)))",
        "fromToml \"a = 0x10\\n[[b]]\\nc = 1.5\" | toJson",
        "fromYaml \"a: [on, 010]\\n---\\nb: 1\"",
        "fromYaml \"- a\"",
        "fromYamlArray \"[1, {a: b}]\"",
        "fromJson \"{\\\"a\\\": 12345678}\"",
        "fromJsonArray \"{}\"",
        "tpl \"{{ .Values.missing }}{{ .Release.Name }}\" .",
        "lookup \"v1\" \"Secret\" \"a\" \"b\" | toJson",
        "toJson .Chart",
        "toJson .Release",
        "toJson .Template",
        "list .Capabilities.KubeVersion.GitVersion .Capabilities.KubeVersion.Minor .Capabilities.APIVersions",
        "list (typeOf .) (typeOf .Values) (typeOf .Files) (.Values.PathValue \"base.a\") (.Values.Table \"base\").YAML",
        "list (.Files.Get \"files/a.txt\") (.Files.Lines \"files/a.txt\") (.Files.Get \"ignored.md\")",
        "(.Files.Glob \"files/**.{txt,ini}\").AsConfig",
        "(.Files.Glob \"*/[!a].*\").AsSecrets",
    ]);
    let manifest =
        "name: probe\nversion: v1.2\nappVersion: 1.10\nDescription: \"a\\nb\"\nmaintainers: [{name: team}]\n";
    assert_same_as_helm(&with_chart(
        "kubeVersion: 1.29.3-gke.1, apiVersions: ['a.dev/v1,b.dev/v1']",
        &[
            ("Chart.yaml", manifest),
            ("values.yaml", values),
            ("templates/result.yaml", &template),
            (".helmignore", "# text\r\n*.md\r\n/files/skipped/\r\n"),
            ("ignored.md", "a"),
            ("files/a.txt", "\u{FEFF}one\n\nthree\n"),
            ("files/b.ini", "k=v"),
            ("files/deep/c.txt", "{{ not rendered }}"),
            ("files/skipped/d.txt", "d"),
        ],
    ));
}

#[test]
fn subcharts_get_the_values_that_helm_gives_them() {
    let manifest = "apiVersion: v2\nname: probe\nversion: 1.0.0\ndependencies:
- {name: db, version: 1.x, alias: first, import-values: [shared, {child: tuning, parent: imported.deep}]}
- {name: db, version: 1.x, alias: second, tags: [off, on], condition: 'absent,second.enabled'}
- {name: db, version: 1.x, alias: third, tags: [back]}
- {name: packed, version: 1.0.0}\n";
    let template =
        config_map("{{ .Chart.Name }}", "  all: {{ toJson (list .Values .Chart.Dependencies .Template) | quote }}");
    let inline = "{tags: {back: false}, second: {enabled: true, port: null}, global: {a: {b: {user: 1}}}}";
    let tree = with_chart(
        &format!("valuesMerge: replace, valuesInline: {inline}"),
        &[
            ("Chart.yaml", manifest),
            ("values.yaml", "{nothing: null, first: {port: 2, tuning: {gone: null}}, global: {zone: a}}"),
            ("templates/a.yaml", &template),
            ("charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.2.0}"),
            (
                "charts/db/values.yaml",
                "{port: 1, tuning: {gone: 1, kept: 2}, exports: {shared: {top: 1}}, global: {zone: b}}",
            ),
            ("charts/db/templates/a.yaml", &template),
            ("charts/_skipped/Chart.yaml", "not: [read"),
        ],
    );
    tree.write("packed/Chart.yaml", "{apiVersion: v2, name: packed, version: 1.0.0}");
    tree.write("packed/templates/a.yaml", &template);
    run(tree.command("tar").args(["czf", "charts/probe/charts/packed-1.0.0.tgz", "packed"])).success();
    assert_same_as_helm(&tree);
}

#[test]
fn output_is_split_and_ordered_as_by_helm() {
    let object =
        |kind: &str, name: &str, rest: &str| format!("apiVersion: v1\nkind: {kind}\nmetadata:\n  name: {name}\n{rest}");
    let hook = |name, events: &str| object("Pod", name, &format!("  annotations: {{helm.sh/hook: '{events}'}}\n"));
    let kept = "data:\n  text: |+\n    kept\n\n\n";
    let several = [object("Zebra", "z", kept), object("Service", "s", kept), object("Apple", "a", kept)].join("---");
    let hooks = [hook("early", "pre-install, Post-Upgrade"), hook("test", "test"), hook("unknown", "crd-install")];
    for entry in ["includeCRDs: true", "skipTests: true", "skipHooks: true"] {
        assert_same_as_helm(&with_chart(
            entry,
            &[
                ("templates/a.yaml", &several),
                ("templates/b.yaml", &object("Zebra", "last", kept)),
                ("templates/hooks.yaml", &format!("# only a comment\n---\n{}", hooks.join("---\n---\n"))),
                ("templates/NOTES.txt", "not: [YAML"),
                ("templates/_partial.yaml", &object("Pod", "never", "")),
                ("crds/thing.yaml", &object("CustomResourceDefinition", "things", "spec: {text: '{{ as it is }}'}")),
            ],
        ));
    }
}

#[test]
fn every_kind_has_the_place_that_helm_gives_it() {
    let kinds = "APIService Apple ClusterRole ClusterRoleBinding ConfigMap CronJob CustomResourceDefinition DaemonSet \
        Deployment HorizontalPodAutoscaler Ingress IngressClass Job LimitRange MutatingWebhookConfiguration Namespace \
        NetworkPolicy PersistentVolume PersistentVolumeClaim Pod PodDisruptionBudget PodSecurityPolicy PriorityClass \
        ReplicaSet ReplicationController ResourceQuota Role RoleBinding Secret Service ServiceAccount StatefulSet \
        StorageClass ValidatingWebhookConfiguration Zebra";
    let objects = kinds.split(' ').map(|kind| format!("---\napiVersion: v1\nkind: {kind}\nmetadata: {{name: a}}\n"));
    assert_same_as_helm(&with_chart("", &[("templates/all.yaml", &objects.collect::<String>())]));
}

#[test]
fn each_build_draws_new_random_values_and_reads_the_clock() {
    let tree = with_chart("", &[("templates/a.yaml", &printing(&["randAlphaNum 24", "gt (now.Unix) 1700000000"]))]);
    let first = tree.overseal(&["build"]).success();
    assert_holds(&first, "p1: \"true\"");
    assert_ne!(first, tree.overseal(&["build"]).success());
}
