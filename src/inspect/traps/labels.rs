//! Labels that are added to a selector that should not have them.

use base::Fault;
use rustc_hash::FxHashSet;
use yaml::{Entry, Node};

use super::{changes, items, pod};
use crate::model::resource::{Resource, StepKind};

/// The entries that the map at `path` has gained.
fn added<'a>(before: &'a Node, after: &'a Node, path: &'a [&str]) -> impl Iterator<Item = &'a Entry> {
    let old = before.at(path);
    after
        .at(path)
        .map_or(&[][..], Node::entries)
        .iter()
        .filter(move |entry| old.is_none_or(|old| old.get(entry.key.text()).is_none()))
}

/// A version such as `v1` names a variant, and stays. One with a dot is that of a release.
fn changes_with_releases(Entry { key, value }: &Entry) -> bool {
    let is_release = value.text().contains('.') && value.text().contains(|each: char| each.is_ascii_digit());
    is_release && (key.text().to_ascii_lowercase().ends_with("version") || key.text() == "helm.sh/chart")
}

pub fn in_selectors(objects: &[&Resource], warnings: &mut Vec<Fault>) {
    let workloads =
        objects.iter().filter(|each| matches!(&*each.id().kind, "Deployment" | "StatefulSet" | "DaemonSet"));
    for (_, before, after) in workloads.flat_map(|workload| changes(workload, StepKind::Labels)) {
        for label in
            added(before, after, &["spec", "selector", "matchLabels"]).filter(|label| changes_with_releases(label))
        {
            let warning = fault!(
                VersionInSelector,
                "`{}` is added to selectors, which cannot be changed later",
                label.key.shown()
            );
            warnings
                .push(warning.at(label.value.pos).hint("set it under `labels` with `includeTemplates: true` alone"));
        }
    }
}

pub fn in_network_policies(objects: &[&Resource], warnings: &mut Vec<Fault>) {
    fn peers(policy: &Node) -> impl Iterator<Item = &Node> {
        let rules = move |(direction, side)| {
            items(policy, &["spec", direction]).iter().flat_map(move |rule| items(rule, &[side]))
        };
        [("ingress", "from"), ("egress", "to")].into_iter().flat_map(rules)
    }
    const LABELS: [&str; 2] = ["podSelector", "matchLabels"];
    let pods = objects.iter().filter_map(|each| pod(each)?.at(&["metadata", "labels"]));
    let own: FxHashSet<(&str, &str)> =
        pods.flat_map(Node::entries).map(|label| (label.key.text(), label.value.text())).collect();
    for policy in objects.iter().filter(|each| each.id().kind == "NetworkPolicy") {
        let Some((_, before, after)) = changes(policy, StepKind::Labels).next() else { continue };
        for (old, new) in peers(before).zip(peers(after)) {
            let written = old.at(&LABELS).map_or(&[][..], Node::entries);
            let foreign = written.iter().find(|label| !own.contains(&(label.key.text(), label.value.text())));
            if let Some((foreign, label)) = foreign.zip(added(old, new, &LABELS).next()) {
                let (name, key) = (policy.describe(), label.key.shown());
                let warning = fault!(
                    BroadMatch,
                    "`{key}` is added to a `podSelector` of {name} that selects pods from outside the build"
                );
                let warning =
                    warning.at(foreign.key.pos).in_resource(name).note_at(label.value.pos, "the label is set here");
                warnings.push(
                    warning.hint(
                        "those pods lack it; select them with `matchExpressions`, or leave out `includeSelectors`",
                    ),
                );
            }
        }
    }
}
