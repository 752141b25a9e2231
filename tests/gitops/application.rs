//! Applications with kustomize and directory sources.

use serde_json::json;

use super::servers::vault::VaultServer;
use super::support::peer;
use super::*;

#[test]
fn kustomize_options_match_the_edits_that_argo_cd_runs() {
    let Some(kustomize) = peer("kustomize") else { return };
    let options = "namePrefix: a-, nameSuffix: -z, namespace: web, images: ['nginx=mirror:5000/nginx:*'],
      replicas: [{name: web, count: '4'}], commonLabels: {from: $ARGOCD_APP_NAME}, commonAnnotations: {note: $kept, quoted: '\"a\"'},
      forceCommonAnnotations: true, components: [../part]";
    let own = "resources: [web.yaml]\nnamePrefix: old-\nimages: [{name: nginx, newTag: '2'}]\ncommonAnnotations: {note: old}\n";
    let tree = Tree::new(&[
        ("object.yaml", &application(&format!("{{repoURL: REPO, path: app, kustomize: {{{options}}}}}"))),
        ("repo/app/kustomization.yaml", own),
        ("repo/app/web.yaml", DEPLOYMENT),
        ("repo/part/kustomization.yaml", "kind: Component\ncommonAnnotations: {part: used}"),
    ]);

    let ours = render(&tree, &["--strict"]).success();

    let real =
        |line: &str| run(tree.command(&kustomize).current_dir(tree.path("repo/app")).args(line.split(' '))).success();
    for edit in [
        "set nameprefix -- a-",
        "set namesuffix -- -z",
        "set image nginx=mirror:5000/nginx:*",
        "set replicas web=4",
        "add label from:shop",
        "add annotation --force note:$kept quoted:\"a\"",
        "set namespace -- web",
        "add component ../part",
    ] {
        real(&format!("edit {edit}"));
    }
    assert_eq!(ours, real("build"));
}

#[test]
fn a_directory_is_filtered() {
    let hook = "apiVersion: batch/v1\nkind: Job\nmetadata: {generateName: migrate-}\n";
    let tree = Tree::new(&[
        ("repo/a.yaml", &config_map("a")),
        ("repo/b.yaml", &encrypted_secret("b", "password", PASSWORD)),
        ("repo/deep/c.json", r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}"#),
        ("repo/deep/hooks.yml", &format!("{hook}---\n{hook}")),
        ("repo/skipped.yaml", &format!("# +argocd:skip-file-rendering\n{}", config_map("skipped"))),
        ("repo/values.yaml", "# The chart sets apiVersion, kind and metadata.\nreplicas: 1\n"),
    ]);
    for (options, expected) in [
        ("", &["a", "b"][..]),
        ("recurse: true, jsonnet: {tlas: []}", &["a", "b", "c", "none", "none"]),
        ("recurse: true, include: '{*.json,?.yaml}', exclude: 'a.*'", &["b", "c"]),
    ] {
        tree.write("object.yaml", application(&format!("{{repoURL: REPO, path: ., directory: {{{options}}}}}")));
        let rendered = render(&tree, &["--strict"]).success();
        assert!(names(&rendered) == expected && rendered.contains(PASSWORD), "{options}: {rendered}");
    }
}

#[test]
fn the_last_source_wins_and_override_files_apply() {
    let tree = Tree::new(&[
        (
            "object.yaml",
            &application("{repoURL: REPO, path: one}, {repoURL: REPO, path: two, kustomize: {namePrefix: b}}"),
        ),
        ("repo/one/all.yaml", &format!("{}---\n{}", config_map("a"), config_map("bb-2"))),
        ("repo/two/kustomization.yaml", "resources: [b.yaml]"),
        ("repo/two/b.yaml", &(config_map("b") + "data: {from: two}\n")),
        ("repo/two/.argocd-source.yaml", "kustomize: {namePrefix: null, nameSuffix: '-1'}"),
        ("repo/two/.argocd-source-shop.yaml", "kustomize: {nameSuffix: '-2'}"),
    ]);
    let finished = render(&tree, &[]);
    assert!(finished.stderr.contains("ConfigMap/bb-2 replaces an earlier one"), "{}", finished.stderr);
    let rendered = finished.success();
    assert_eq!(names(&rendered), ["a", "bb-2"]);
    assert_eq!(parse(&rendered)[1]["data"]["from"], "two");
}

#[test]
fn what_cannot_be_rendered_is_named() {
    let tree = Tree::new(&[
        ("outside/kustomization.yaml", "resources: []"),
        ("repo/app/kustomization.yaml", "resources: [../../outside]\ncommonLabels: {a: b}"),
        ("repo/json/package.json", r#"{"name": "shop"}"#),
        ("repo/wave/a.yaml", &(config_map("a") + "  annotations: {wave: 1}\n")),
        ("repo/blank/.argocd-source.yaml", ""),
        ("repo/code/main.jsonnet", "{}"),
        ("repo/chart/Chart.yaml", "{name: chart, version: 1.0.0}"),
    ]);
    for (source, message) in [
        ("path: code", "`main.jsonnet` is Jsonnet"),
        ("path: code, directory: {jsonnet: {libs: [a]}}", "Jsonnet is not supported"),
        ("path: app, plugin: {name: other}", "the plugin `other` is not supported"),
        ("path: app, kustomize: {version: v4}", "version `v4` is not supported"),
        ("path: app, kustomize: {nameprefx: a}", "unknown field `nameprefx`"),
        ("path: app, kustomize: {commonLabels: {a: c}}", "forceCommonLabels"),
        ("path: app, kustomize: {images: ['a:$ARGOCD_APP_REVISION']}", "not known for a local checkout"),
        ("path: app, kustomize: {namePrefix: a}, directory: {recurse: true}", "both kustomize and directory"),
        ("path: app", "outside the repository"),
        ("path: ../outside", "outside the repository"),
        ("path: chart, helm: {valueFiles: [../../outside/kustomization.yaml]}", "outside the repository"),
        ("path: chart, helm: {valueFiles: [absent.yaml]}", "no file `absent.yaml`"),
        ("path: chart, helm: {valueFiles: [$values/a.yaml]}", "no source has `ref: values`"),
        ("path: chart, helm: {releaseName: --debug}", "cannot be the name of a release"),
        ("path: /app", "cannot start with a slash"),
        ("targetRevision: main", "needs a `path` or a `chart`"),
        ("path: app, kustomize: {commonLabels: {c: d}, labelIncludeTemplates: true}", "needs `labelWithoutSelector`"),
        ("path: json", "package.json"),
        ("path: wave", "the annotation `wave` is not a string"),
        ("path: blank", "a map of options in `.argocd-source.yaml`"),
        ("chart: chart, ref: values", "cannot have a `ref`"),
    ] {
        tree.write("object.yaml", application(&format!("{{repoURL: REPO, {source}}}")));
        render(&tree, &[]).refusal(&[message]);
    }
}

#[test]
fn directories_and_charts_are_read_as_kubectl_reads_them() {
    let manifests = "apiVersion: example.com/v1
kind: Widget
metadata:
  name: a
  labels: {app: first, app: last}
  annotations: {config.kubernetes.io/local-config: 'true', config.kubernetes.io/origin: upstream}
spec: {live: yes, on: off, mode: 0644, 9000: web}
---
apiVersion: example.com/v1
kind: Bundle
metadata: {name: bundle}
items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: b, annotations: {}}}]
";
    let tree = Tree::new(&[
        ("repo/plain/all.yaml", manifests),
        ("repo/chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n"),
        ("repo/chart/templates/all.yaml", manifests),
    ]);
    let annotations = json!({"config.kubernetes.io/local-config": "true", "config.kubernetes.io/origin": "upstream"});
    for path in ["plain", "chart"] {
        tree.write("object.yaml", application(&format!("{{repoURL: REPO, path: {path}}}")));

        let mut rendered = parse(&render(&tree, &["--strict"]).success());

        rendered.sort_by_key(|object| object["metadata"]["name"].to_string());
        assert_eq!(
            rendered[0]["metadata"],
            json!({"name": "a", "labels": {"app": "last"}, "annotations": annotations})
        );
        assert_eq!(rendered[0]["spec"], json!({"live": true, "true": false, "mode": 420, "9000": "web"}));
        assert_eq!(rendered[1..], [json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b"}})]);
    }
}

#[test]
fn repeated_annotations_are_joined_as_by_kustomize() {
    let Some(kustomize) = peer("kustomize") else { return };
    let tree = Tree::new(&[
        ("object.yaml", &application("{repoURL: REPO, path: .}")),
        ("repo/kustomization.yaml", "resources: [a.yaml]"),
        ("repo/a.yaml", &(config_map("a") + "  annotations: {a: x, c: first}\n  annotations: {b: z, c: last}\n")),
    ]);
    assert_eq!(render(&tree, &[]).success(), run(tree.command(kustomize).args(["build", "repo"])).success());
}

#[test]
fn a_hydrators_dry_source_is_rendered() {
    let hydrator =
        format!("sourceHydrator: {{drySource: {{repoURL: '{REPOSITORY}', path: dry}}, syncSource: {{path: wet}}}}");
    let tree = Tree::new(&[
        ("object.yaml", &application("").replace("sources: []", &hydrator)),
        ("repo/dry/a.yaml", &config_map("a")),
    ]);
    assert_eq!(names(&render(&tree, &[]).success()), ["a"]);
}

#[test]
fn what_only_the_plugin_would_open_draws_a_warning() {
    let tree = Tree::new(&[
        ("repo/sops/db.yaml", &encrypted_secret("db", "password", PASSWORD)),
        ("repo/clear/db.yaml", &secret("db", "password", PASSWORD)),
    ]);
    for (source, mode, is_warned) in [
        ("path: sops", "decrypt", true),
        ("path: sops", "redact", true),
        ("path: sops", "keep", false),
        ("path: sops, plugin: {name: overseal}", "decrypt", false),
        ("path: clear", "decrypt", false),
        ("path: clear", "redact", false),
    ] {
        tree.write("object.yaml", application(&format!("{{repoURL: REPO, {source}}}")));
        let finished = render(&tree, &["--strict", "--secrets", mode]);
        let warning = "without the plugin would not decrypt the values in Secret/db";
        assert_eq!(finished.stderr.contains(warning), is_warned, "{source} {mode}: {}", finished.stderr);
        assert!(finished.stderr.contains("plugin") == is_warned && !finished.stderr.contains(PASSWORD));
        finished.success();
    }
}

#[test]
fn a_resolved_placeholder_draws_that_warning_too() {
    let Some(vault) = VaultServer::start() else { return };
    vault.put("db", json!({"password": PASSWORD}));
    let tree = Tree::new(&[
        ("object.yaml", &application("{repoURL: REPO, path: .}")),
        ("repo/db.yaml", &secret("db", "password", "<path:secret/data/db#password>")),
    ]);
    let mut command = tree.command(OVERSEAL);
    command.args(["render", "object.yaml", &format!("--source={REPOSITORY}=repo")]);
    let finished = run(command.envs(vault.environment()).env("AVP_TYPE", "vault"));
    assert!(finished.stderr.contains("would not resolve the placeholders in Secret/db"), "{}", finished.stderr);
    assert!(finished.success().contains(PASSWORD));
}
