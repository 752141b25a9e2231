//! A kustomization in normal form: each field under its usual spelling, and no field that has its default value.

use base::{Pos, Result};
use yaml::{Dialect, Entry, Node, Tag, Value};

use crate::kustomize::config::Kustomization;
use crate::kustomize::generate::charts;

/// The top-level fields, in the order in which kustomize writes those that a file lacks.
pub const TOP_FIELDS: &str = "apiVersion kind metadata sortOptions resources bases namePrefix nameSuffix namespace crds \
    commonLabels labels commonAnnotations patchesStrategicMerge patchesJson6902 patches configMapGenerator \
    secretGenerator helmCharts helmChartInflationGenerator helmGlobals generatorOptions vars images replacements \
    replicas configurations generators transformers validators components openapi buildMetadata";

/// The other fields that have a capital letter.
const MIXED_CASE: &str = "additionalValuesFiles allowKindChange allowNameChange annotationSelector apiVersions \
    chartHome chartName chartRepoName chartRepoUrl chartVersion configHome disableNameSuffixHash extraArgs fieldPath \
    fieldPaths helmBin helmHome imageTags includeCRDs includeSelectors includeTemplates kubeVersion labelSelector \
    legacySortOptions nameTemplate newName newTag orderFirst orderLast releaseName releaseNamespace skipHooks \
    skipTests sourceValue tagSuffix valuesFile valuesInline valuesLocal valuesMerge";

/// Maps of strings, whose keys the user chooses.
const PAIRS: &str = "annotations commonAnnotations commonLabels labels openapi pairs";
const LISTS_OF_MAPS: &str = "configMapGenerator fields helmChartInflationGenerator helmCharts imageTags images labels \
    patches patchesJson6902 replacements replicas secretGenerator vars";
const KEPT_WHEN_EMPTY: &str = "generatorOptions helmGlobals legacySortOptions metadata options orderFirst orderLast \
    select sortOptions source sourceValue target";

fn lists(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

/// Refuses unknown fields and wrong types. The nodes keep their positions and their order.
pub fn read(root: &Node) -> Result<Node> {
    charts::check_fields(&Kustomization::parse(root)?)?;
    Ok(normalize(&yaml::through_json(root, Dialect::Yaml11)?))
}

pub fn normalize(root: &Node) -> Node {
    normalize_map("", root)
}

/// `field` is the name of the map, or of the list that holds it.
fn normalize_map(field: &str, map: &Node) -> Node {
    let mut entries: Vec<Entry> = Vec::new();
    for Entry { key, value } in map.entries().iter().filter(|entry| !entry.value.is_null()) {
        let known = TOP_FIELDS.split(' ').chain(MIXED_CASE.split(' ')).find(|it| it.eq_ignore_ascii_case(key.text()));
        let name = known.map_or_else(|| key.text().to_lowercase(), str::to_owned);
        let value = normalize_value(&name, value);
        entries.retain(|earlier| earlier.key.text() != name);
        if !is_default(&value) || lists(KEPT_WHEN_EMPTY, &name) {
            entries.push(Entry { key: Node::string(name, key.pos), value });
        }
    }
    let mut normal = in_written_order(entries, map.pos);
    for (name, default) in always_written(field) {
        normal.get_or_insert(name, || normalize_value(name, &default));
    }
    normal
}

fn normalize_value(field: &str, node: &Node) -> Node {
    let text = |node: &Node| if node.is_null() { Node::string("", node.pos) } else { node.clone() };
    let item = |item: &Node| match item {
        _ if item.is_map() || lists(LISTS_OF_MAPS, field) => normalize_map(field, item),
        _ if matches!(field, "targets" | "reject") => item.clone(),
        _ => text(item),
    };
    match node.value() {
        _ if matches!(field, "valuesInline" | "valuesLocal") => node.clone(),
        Value::Scalar { .. } => node.clone(),
        Value::Seq { items, .. } => Node::seq(items.iter().map(item), node.pos),
        Value::Map { entries, .. } if lists(PAIRS, field) => {
            let pair = |entry: &Entry| Entry { key: entry.key.clone(), value: text(&entry.value) };
            in_written_order(entries.iter().map(pair).collect(), node.pos)
        }
        Value::Map { .. } => normalize_map(field, node),
    }
}

fn in_written_order(mut entries: Vec<Entry>, pos: Pos) -> Node {
    entries.sort_by_key(|entry| (entry.key.pos == Pos::NONE, entry.key.pos));
    Node::new(Value::map(entries.into(), yaml::Style::Plain), pos)
}

fn is_default(node: &Node) -> bool {
    match node.resolved_tag() {
        _ if !node.is_scalar() => node.items().is_empty() && node.entries().is_empty(),
        Tag::Bool => node.text() == "false",
        Tag::Int => node.text() == "0",
        _ => node.text().is_empty(),
    }
}

/// The fields below `field` that kustomize writes even where they are missing.
fn always_written(field: &str) -> Vec<(&'static str, Node)> {
    let (null, text, map) = (Node::null(Pos::NONE), Node::string("", Pos::NONE), Node::empty_map(Pos::NONE));
    match field {
        "replicas" => vec![("count", Node::plain("0", Pos::NONE))],
        "targets" => vec![("select", null)],
        "legacySortOptions" => vec![("orderFirst", null.clone()), ("orderLast", null)],
        "vars" => vec![("name", text), ("objref", map.clone()), ("fieldref", map)],
        "objref" => vec![("name", text)],
        _ => Vec::new(),
    }
}

/// Whether two nodes hold the same data, in any order of keys.
pub fn is_same(a: &Node, b: &Node) -> bool {
    match (a.value(), b.value()) {
        (Value::Scalar { .. }, Value::Scalar { .. }) => a.text() == b.text() && a.resolved_tag() == b.resolved_tag(),
        (Value::Seq { items: a, .. }, Value::Seq { items: b, .. }) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        (Value::Map { entries, .. }, Value::Map { .. }) => {
            let is_in_both = |entry: &Entry| b.get(entry.key.text()).is_some_and(|it| is_same(&entry.value, it));
            entries.len() == b.entries().len() && entries.iter().all(is_in_both)
        }
        _ => false,
    }
}

/// A string that no file holds yet.
pub fn text(value: &str) -> Node {
    Node::string(value, Pos::NONE)
}

/// A map whose keys have no position, so that they do not take the comments of their values.
pub fn map<'a>(fields: impl IntoIterator<Item = (&'a str, Node)>, pos: Pos) -> Node {
    let entries = fields.into_iter().map(|(key, value)| Entry { key: text(key), value }).collect();
    Node::new(Value::map(entries, yaml::Style::Plain), pos)
}

/// A map of those of `fields` that are not empty.
pub fn texts<'a>(fields: impl IntoIterator<Item = (&'a str, &'a str)>) -> Node {
    Node::map(fields.into_iter().filter(|(_, it)| !it.is_empty()).map(|(key, it)| (key, text(it))), Pos::NONE)
}

pub fn yes() -> Node {
    Node::plain("true", Pos::NONE)
}

pub fn items<'a>(map: &'a Node, field: &str) -> &'a [Node] {
    map.get(field).map_or(&[], Node::items)
}

pub fn items_mut<'a>(map: &'a mut Node, field: &str) -> &'a mut [Node] {
    map.get_mut(field).and_then(Node::items_mut).map_or(&mut [], |items| items.make_mut())
}

/// Adds to the list `field`, which is made if there is something to add. What is no list is left as it is.
pub fn append(map: &mut Node, field: &str, added: impl IntoIterator<Item = Node>) {
    let mut added = added.into_iter().peekable();
    let Some(pos) = added.peek().map(|item| item.pos) else { return };
    let list = map.get_or_insert(field, || Node::null(pos));
    if list.is_null() {
        *list = Node::seq([], pos);
    }
    if let Some(items) = list.items_mut() {
        items.extend(added);
    }
}

/// Tells whether the list `field` had such an item.
pub fn remove_items(map: &mut Node, field: &str, is_unwanted: impl Fn(&Node) -> bool) -> bool {
    let Some(items) = map.get_mut(field).and_then(Node::items_mut) else { return false };
    let length = items.len();
    items.retain(|item| !is_unwanted(item));
    items.len() < length
}
