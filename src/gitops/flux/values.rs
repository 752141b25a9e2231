//! A HelmRelease's `valuesFrom` and `values`, joined as helm-controller joins them.

use base::{Context, Pos, Provenance, Result};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use yaml::{Located, Node, Text};

use super::references;
use crate::gitops::job::Job;
use crate::helm::{Parameter, ParameterKind, Renderer, Values};
use crate::host::{Files, Run, inline_documents, read_documents};
use crate::kustomize::load::{Layer, Role};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ValuesReference {
    kind: String,
    name: String,
    values_key: String,
    target_path: String,
    literal: bool,
    optional: bool,
}

/// The files that generators have read, by the entries that name them. `explain` shows a value's line in its file.
#[derive(Default)]
struct GeneratorFiles(Mutex<FxHashMap<Pos, String>>);

pub fn note_generator_files(run: &Run, layer: &Layer, files: &dyn Files) {
    let read = layer.all_inputs().into_iter().filter(|input| input.role == Role::GeneratorData);
    run.cache::<GeneratorFiles>().0.lock().extend(read.map(|input| (input.entry, files.stored_at(&input.path))));
}

pub fn compose(job: &Job, references: &[Located<ValuesReference>], written: Option<&Node>) -> Result<Values> {
    let renderer = job.home().charts();
    let (mut joined, mut inline) = (Values::default(), Values::default());
    if let Some(written) = written {
        inline.merge(renderer, written)?;
    }
    for reference in references {
        let Some(value) = reference.value(job, reference.pos)? else { continue };
        if reference.target_path.is_empty() {
            joined.merge(renderer, &reference.parse(job.run, &value).via(reference.pos)?)?;
            continue;
        }
        let before = joined.node().clone();
        joined.overlay(&inline);
        for parameter in reference.parameters(value).via(reference.pos)? {
            if reaches_inline_values(&before, inline.node(), &parameter.name) {
                inline.set(renderer, &parameter)?;
            }
            joined.set(renderer, &parameter).via(reference.pos)?;
        }
    }
    joined.overlay(&inline);
    Ok(joined)
}

/// Flux lays `values` over the result once more at the end. A `targetPath` outlasts that only where it has written into
/// a map or a list that the result shares with `values`: one that no earlier reference has filled.
fn reaches_inline_values(earlier: &Node, inline: &Node, target: &str) -> bool {
    let keys: Vec<String> = target.replace("\\.", "\0").split('.').map(|key| key.replace('\0', ".")).collect();
    let (mut earlier, mut inline) = (Some(earlier), inline);
    for (depth, key) in keys.iter().enumerate() {
        if let Some((list, _)) = key.split_once('[') {
            return inline.get(list).is_some_and(Node::is_seq);
        }
        let Some(inner) = inline.get(key).filter(|inner| inner.is_map() && depth + 1 < keys.len()) else {
            return false;
        };
        (earlier, inline) = (earlier.and_then(|map| map.get(key)).filter(|map| map.is_map()), inner);
        if earlier.is_none() {
            return true;
        }
    }
    false
}

impl ValuesReference {
    fn key(&self) -> &str {
        if self.values_key.is_empty() { "values.yaml" } else { &self.values_key }
    }

    fn value(&self, job: &Job, pos: Pos) -> Result<Option<Text>> {
        let Some(entries) = references::data(job, &self.kind, &self.name, self.optional, pos)? else { return Ok(None) };
        match entries.iter().rfind(|(key, _)| key.text() == self.key()) {
            Some((_, value)) => yaml::from_node(value).map(Some),
            None if self.optional => Ok(None),
            None => Err(fault!(at pos, FieldNotFound, "{}/{} has no key `{}`", self.kind, self.name, self.key())
                .suggest(self.key(), entries.iter().map(|(key, _)| key.shown()))),
        }
    }

    fn parse(&self, run: &Run, value: &Text) -> Result<Node> {
        if yaml::is_redacted(&value.node()) {
            bail!(at value.pos, NeedsKey, "the values in {}/{} are encrypted as one text", self.kind, self.name);
        }
        let file = run.cache::<GeneratorFiles>().0.lock().get(&value.pos).cloned();
        let documents = match file.filter(|_| !value.secrecy.is_secret()) {
            Some(file) => read_documents(run, &*run.sources.add(Provenance::File(file), value.to_string())?)?,
            None => inline_documents(run, value, value.trim_start_matches('\u{feff}'))?,
        };
        Ok(documents.into_iter().next().unwrap_or_else(|| Node::null(value.pos)))
    }

    /// `TARGETPATH=VALUE` as helm's `--set` reads it, where a comma starts another assignment.
    fn parameters(&self, value: Text) -> Result<Vec<Parameter>> {
        let name = self.target_path.clone();
        if self.literal {
            return Ok(vec![Parameter { name, value, kind: ParameterKind::Content }]);
        }
        let is_quoted = ['"', '\''].iter().any(|&quote| value.starts_with(quote) && value.ends_with(quote));
        let kind = if is_quoted { ParameterKind::String } else { ParameterKind::Typed };
        let mut rest = if is_quoted { value.trim_matches(['"', '\'']) } else { &value };
        let (mut parameters, mut name) = (Vec::new(), name);
        loop {
            let (own, others) = rest.split_at(end_of_value(rest));
            parameters.push(Parameter { name, value: Text { text: own.into(), ..value.clone() }, kind });
            let Some(others) = others.get(1..).filter(|others| !others.is_empty()) else { return Ok(parameters) };
            // A secret cannot give a key, which is never hidden.
            let Some((next, after)) = others.split_once('=').filter(|_| !value.secrecy.is_secret()) else {
                let fault = fault!(at value.pos, HelmParameter, "the value for `{}` holds a comma, which ends it", self.target_path);
                return Err(fault.hint("set `literal: true`, or write `\\,`"));
            };
            (name, rest) = (next.to_owned(), after);
        }
    }
}

/// The offset of the first comma outside a list that has no backslash, or else the length.
fn end_of_value(text: &str) -> usize {
    let (mut is_in_list, mut letters) = (text.starts_with('{'), text.char_indices());
    while let Some((offset, letter)) = letters.next() {
        match letter {
            '\\' => _ = letters.next(),
            '}' => is_in_list = false,
            ',' if !is_in_list => return offset,
            _ => {}
        }
    }
    text.len()
}

/// The position of the first value that holds a marker for a secret, and the other values. `None` if there is none.
pub fn without_markers(renderer: Renderer, values: &Values) -> Option<(Pos, Values)> {
    fn strip(node: &mut Node, first: &mut Option<Pos>) {
        let mut is_kept = |value: &Node| {
            let is_marker = value.secrecy.is_secret() && value.text().contains(yaml::REDACTED);
            *first = first.or(is_marker.then_some(value.pos));
            !is_marker
        };
        if let Some(items) = node.items_mut() {
            items.retain(|item| is_kept(item));
            items.make_mut().iter_mut().for_each(|item| strip(item, first));
        } else if let Some(entries) = node.entries_mut() {
            entries.retain(|entry| is_kept(&entry.value));
            entries.make_mut().iter_mut().for_each(|entry| strip(&mut entry.value, first));
        }
    }
    let (mut node, mut first, mut others) = (values.node().clone(), None, Values::default());
    strip(&mut node, &mut first);
    others.merge(renderer, &node).ok()?;
    Some((first?, others))
}
