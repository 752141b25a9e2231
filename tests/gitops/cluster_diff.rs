//! `diff --base` over whole clusters.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::fleet::{FROM_SETTINGS, TEMPLATE, commit, fleet, items, json, printed, release, replace};
use crate::flux_cluster::{object, settings, unit};
use crate::support::dice::Dice;
use crate::support::{Finished, Tree};
use crate::{PASSWORD, config_map, encrypted_secret, parse};

fn diff(tree: &Tree, flags: &[&str]) -> Finished {
    tree.overseal(&[&["diff", "--base", "HEAD"], flags].concat())
}

#[test]
fn a_variable_is_followed_into_a_chart() {
    let tree = fleet();
    assert_eq!(diff(&tree, &[]).success(), "");
    replace(&tree, "clusters/prod/settings.yaml", "v16", "v17");
    let text =
        printed(diff(&tree, &[]), 1, &["postgres: v16 -> v17", "=== HelmRelease flux-system/db in clusters/prod"]);
    assert!(text.starts_with("3 resources changed, 0 added, 0 removed, in 3 units."), "{text}");
    printed(diff(&tree, &["--format=markdown"]), 1, &["**Images**", "```diff", "+   postgres:v17"]);
}

#[test]
fn a_reviewer_is_warned() {
    let tree = fleet();
    replace(&tree, "chart/values.yaml", "service: db", "service: other");
    std::fs::remove_file(tree.path("web/namespace.yaml")).unwrap();
    printed(diff(&tree, &[]), 1, &["spec.serviceName of", "is immutable", "Namespace/shop would be pruned"]);

    replace(&tree, "clusters/prod/web.yaml", "prune: true", "prune: false, suspend: true");
    let text = printed(diff(&tree, &[]), 1, &["Kustomization flux-system/web is suspended"]);
    assert!(!text.contains("would be pruned"), "{text}");
}

#[test]
fn a_chart_version_alone_is_folded_away() {
    let tree = fleet();
    replace(&tree, "chart/Chart.yaml", "1.0.0", "1.1.0");
    assert!(!printed(diff(&tree, &[]), 1, &["Not shown without --all: 1 field"]).contains("db-1.1.0"));
    printed(diff(&tree, &["--all"]), 1, &["+   db-1.1.0"]);
}

#[test]
fn a_changed_secret_shows_without_a_key() {
    let tree = fleet();
    tree.write("web/login.yaml", encrypted_secret("login", "password", "another-horse"));
    let text = printed(diff(&tree, &[]), 1, &["changed Secret/login", "No key was used"]);
    assert!(!text.contains(PASSWORD) && !text.contains("another-horse"), "{text}");
}

#[test]
fn a_changed_secret_is_followed_into_a_chart_without_a_key() {
    let tree = fleet();
    let secret = |value| encrypted_secret("login", "password", value);
    let from_secret = "postBuild: {substituteFrom: [{kind: Secret, name: login}]}";
    tree.write("clusters/prod/data.yaml", unit("data", "data", from_secret));
    tree.write(
        "clusters/prod/web.yaml",
        unit("web", "web", "decryption: {provider: sops}, targetNamespace: flux-system"),
    );
    tree.write("data/release.yaml", release("tag: '${password}'"));
    let block =
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n  file: |\n    a\n    {{ .Values.tag }}\n";
    tree.write("chart/templates/block.yaml", block);
    tree.write("web/login.yaml", secret(PASSWORD));
    commit(&tree);
    replace(&tree, "web/namespace.yaml", "}}", ", labels: {a: b}}}");
    assert!(!printed(diff(&tree, &[]), 1, &["No key was used"]).contains("HelmRelease"));

    tree.write("web/login.yaml", secret("another-horse"));
    let changed = ["values.tag", "image", "data.file"].map(|it| format!("{it} (ciphertext or secret value changed)"));
    printed(diff(&tree, &[]), 1, &changed.each_ref().map(String::as_str));
}

#[test]
fn what_is_not_rendered_is_named_and_hides_nothing() {
    let tree = fleet();
    let source = object("source.toolkit.fluxcd.io/v1", "GitRepository", "far", "url: 'https://git.invalid/far.git'");
    tree.write(
        "clusters/prod/far.yaml",
        source + &unit("far", "x", "").replace("name: flux-system}, path", "name: far}, path"),
    );
    commit(&tree);
    printed(diff(&tree, &["--offline"]), 0, &["Not compared (1 unit)", "Kustomization flux-system/far"]);

    tree.write("data/release.yaml", "kind: [");
    replace(&tree, "web/deployment.yaml", "nginx:1", "nginx:2");
    let finished = diff(&tree, &["--offline"]);
    assert!(finished.stderr.contains("data/release.yaml:1"), "{}", finished.stderr);
    printed(finished, 2, &["nginx: 1 -> 2", "Not compared (3 units)"]);
}

/// Each object of a full render, by its kind and name.
fn objects(tree: &Tree) -> BTreeMap<String, Value> {
    let rendered = tree.overseal(&["render", "clusters/prod", "--secrets=redact"]).success();
    parse(&rendered).into_iter().map(|it| (format!("{} {}", it["kind"], it["metadata"]["name"]), it)).collect()
}

/// Changes something that reaches a unit by one of the routes that a unit has. No two units get one object.
fn change_at_random(tree: &Tree, dice: &mut Dice) {
    let (number, is_present) = (dice.below(3), dice.chance(60));
    let optional = |path: &str, text: String| match is_present {
        true => tree.write(path, text),
        false => _ = std::fs::remove_file(tree.path(path)),
    };
    match dice.below(12) {
        0 => tree.write("clusters/prod/settings.yaml", settings("settings", &format!("version: v{number}"))),
        1 => tree.write("chart/values.yaml", format!("service: db\nreplicas: {number}\n")),
        2 => tree.write("chart/templates/db.yaml", format!("{TEMPLATE}  minReadySeconds: {number}\n")),
        3 => optional("chart/templates/more.yaml", config_map(&format!("of-chart-{number}"))),
        4 => optional(&format!("web/deep/{number}.yaml"), config_map(&format!("deep-{number}"))),
        5 => optional("web/.sourceignore", "deep/\n".to_owned()),
        6 => optional(".sourceignore", format!("{number}.yaml\n")),
        7 => optional("clusters/prod/overlay.yaml", unit("overlay", "overlay", FROM_SETTINGS)),
        8 => tree.write("base/app.env", format!("LEVEL={number}\nVERSION=${{version}}\n")),
        9 => {
            let from = "valuesFrom: [{kind: ConfigMap, name: overrides, optional: true}], values:";
            tree.write("data/release.yaml", release(&format!("tag: '${{version}}-{number}'")).replace("values:", from));
        }
        10 => optional(
            "clusters/prod/overrides.yaml",
            settings("overrides", &format!("values.yaml: 'service: s{number}'")),
        ),
        _ => {
            let patch = format!("[{{op: replace, path: /spec/replicas, value: {number}}}]");
            let spec = format!(
                "decryption: {{provider: sops}}, patches: [{{target: {{kind: Deployment}}, patch: '{patch}'}}]"
            );
            tree.write("clusters/prod/web.yaml", unit("web", "web", &spec));
        }
    }
}

#[test]
fn rendering_only_what_a_change_reaches_equals_a_full_render() {
    let (tree, mut dice) = (fleet(), Dice::new(19));
    tree.write("overlay/kustomization.yaml", "resources: [../base]");
    tree.write(
        "base/kustomization.yaml",
        "configMapGenerator: [{name: app, envs: [app.env], options: {disableNameSuffixHash: true}}]",
    );
    tree.write("base/app.env", "LEVEL=1\n");
    let (mut before, mut changes) = (objects(&tree), 0);
    for step in 0..60 {
        commit(&tree);
        for _ in 0..=dice.below(2) {
            change_at_random(&tree, &mut dice);
        }
        let after = objects(&tree);
        let expected: BTreeSet<String> =
            before.keys().chain(after.keys()).filter(|key| before.get(*key) != after.get(*key)).cloned().collect();
        let report = json(&tree, &["diff", "--base", "HEAD", "--cluster", "clusters/prod"]);
        let named = items(&report["comparisons"]).flat_map(|comparison| items(&comparison["resources"]));
        let named: BTreeSet<String> =
            named.map(|it| format!("{} {}", it["resource"]["kind"], it["resource"]["name"])).collect();
        assert_eq!(named, expected, "step {step}");
        changes += expected.len();
        before = after;
    }
    assert!(changes > 50, "only {changes} objects ever changed");
}
