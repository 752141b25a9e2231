//! Moves the content of deprecated fields into their successors.

use base::{Pos, Result, path};
use yaml::Node;

use super::fields::{self, append, text};
use super::{Editor, Writing};
use crate::host::FileKind;

/// The lists that differ from their successors only in name.
const RENAMED: [(&str, &str); 2] = [("bases", "resources"), ("imageTags", "images")];

const CHART_FIELDS: [(&str, &str); 7] = [
    ("chartName", "name"),
    ("chartVersion", "version"),
    ("chartRepoUrl", "repo"),
    ("releaseName", "releaseName"),
    ("values", "valuesFile"),
    ("valuesLocal", "valuesInline"),
    ("valuesMerge", "valuesMerge"),
];

/// `field`, and its older name if it has one.
pub fn names_of(field: &str) -> impl Iterator<Item = &str> {
    [field].into_iter().chain(RENAMED.into_iter().filter(move |(_, new)| *new == field).map(|(old, _)| old))
}

/// What kustomize changes in every file that it edits.
pub fn fold(root: &mut Node) {
    let version = if root.text_at(&["kind"]) == "Component" { "v1alpha1" } else { "v1beta1" };
    root.get_or_insert("apiVersion", || text(&format!("kustomize.config.k8s.io/{version}")));
    root.get_or_insert("kind", || text("Kustomization"));
    for (old, new) in RENAMED {
        move_field(root, old, new, |list| list.items().to_vec());
    }
    for field in ["configMapGenerator", "secretGenerator"] {
        for generator in fields::items_mut(root, field) {
            move_field(generator, "env", "envs", |file| vec![file.clone()]);
        }
    }
    let mut globals = Node::empty_map(Pos::NONE);
    for chart in fields::items(root, "helmChartInflationGenerator") {
        for (old, new) in [("chartHome", "chartHome"), ("helmHome", "configHome")] {
            if let Some(folder) = chart.get(old) {
                globals.set(new, folder.clone());
            }
        }
    }
    let modern = |chart: &Node| {
        fields::map(CHART_FIELDS.into_iter().filter_map(|(old, new)| Some((new, chart.get(old)?.clone()))), chart.pos)
    };
    move_field(root, "helmChartInflationGenerator", "helmCharts", |list| list.items().iter().map(modern).collect());
    if !globals.entries().is_empty() {
        root.get_or_insert("helmGlobals", || globals);
    }
}

/// Appends the items that `convert` makes of the field `old` to the list `new`. A new list takes the old field's place.
pub fn move_field(map: &mut Node, old: &str, new: &str, convert: impl FnOnce(&Node) -> Vec<Node>) {
    let Some(index) = map.index_of(old) else { return };
    let items = convert(&map.entries()[index].value);
    if map.get(new).is_some() {
        map.remove(old);
        append(map, new, items);
    } else if let Some(entries) = map.entries_mut() {
        let entry = &mut entries.make_mut()[index];
        (entry.key, entry.value) = (Node::string(new, entry.key.pos), Node::seq(items, Pos::NONE));
    }
}

impl Editor<'_> {
    /// Replaces the deprecated fields. `vars` are converted only on request, since that changes other files too.
    pub fn fix(&mut self, converts_vars: bool) -> Result<()> {
        if self.writing == Writing::InPlace {
            fold(&mut self.root);
        }
        move_field(&mut self.root, "patchesJson6902", "patches", |list| list.items().to_vec());
        let loader = self.loader;
        let patch = |item: &Node| {
            let found = loader.run.files.resolve(&path::join(&loader.path, item.text()));
            let is_file = matches!(found, Ok(Some(found)) if found.kind == FileKind::File);
            fields::map([(if is_file { "path" } else { "patch" }, item.clone())], item.pos)
        };
        move_field(&mut self.root, "patchesStrategicMerge", "patches", |list| list.items().iter().map(patch).collect());
        self.check_labels_differ()?;
        move_field(&mut self.root, "commonLabels", "labels", |pairs| {
            vec![fields::map([("pairs", pairs.clone()), ("includeSelectors", fields::yes())], Pos::NONE)]
        });
        match self.root.entry("vars") {
            Some(_) if converts_vars => self.convert_vars()?,
            Some(entry) => {
                let warning =
                    fault!(at entry.key.pos, DeprecatedField, "`vars` is deprecated, and has been left as it is");
                loader.run.warn(warning.hint("`--vars` converts it, and also rewrites the files that use the vars"));
            }
            None => {}
        }
        Ok(())
    }

    fn check_labels_differ(&self) -> Result<()> {
        let Some(common) = self.root.get("commonLabels") else { return Ok(()) };
        let pairs = fields::items(&self.root, "labels").iter().filter_map(|entry| entry.get("pairs"));
        for key in pairs.flat_map(Node::entries).map(|pair| &pair.key) {
            if let Some(other) = common.entry(key.text()) {
                let fault = fault!(at key.pos, AlreadySet, "`labels` and `commonLabels` both set `{}`", key.text());
                return Err(fault.note_at(other.key.pos, "it is also set here").hint("remove one of them"));
            }
        }
        Ok(())
    }
}
