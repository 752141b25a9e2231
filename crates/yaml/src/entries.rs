//! A map's entries as JSON sees them: `<<` resolved, and every key a string that occurs once.

use base::{Fault, Result};
use ecow::{EcoString, EcoVec, eco_format};
use rustc_hash::FxHashSet;

use super::json::replace_invalid_bytes;
use super::typing::evident_string;
use super::write::refolded;
use super::{Dialect, Entry, Node, Scalar, Style, Tag, Value, format_float};

/// The entries in the byte order of their keys, with their values as they were. `in_flow` and `is_root` tell where the
/// map stands in a resource.
#[inline(never)]
pub fn sorted_entries(entries: &[Entry], dialect: Dialect, in_flow: bool, is_root: bool) -> Result<EcoVec<Entry>> {
    let mut keyed = EcoVec::with_capacity(entries.len());
    let mut add = |Entry { key, value }: &Entry| -> Result<()> {
        let text = match dialect {
            _ if evident_string(key).is_some() => key.shared_text(),
            Dialect::Resource => resource_key(key, in_flow, is_root)?,
            Dialect::Yaml11 => yaml11_text(key)?,
        };
        keyed.push(Entry { key: Node::string(text, key.pos).with_secrecy(key.secrecy), value: value.clone() });
        Ok(())
    };
    if entries.iter().any(is_merge) {
        with_merges(entries)?.into_iter().try_for_each(add)?;
    } else {
        entries.iter().try_for_each(&mut add)?;
    }
    // Most keys differ in their first byte, so a loop ends sooner than a call to `memcmp` starts.
    keyed.make_mut().sort_by(|a, b| a.key.text().bytes().cmp(b.key.text().bytes()));
    if keyed.is_sorted_by(|a, b| a.key.text() != b.key.text()) {
        return Ok(keyed);
    }
    let mut unique = EcoVec::<Entry>::with_capacity(keyed.len());
    for entry in keyed {
        if let Some(previous) = unique.last().filter(|previous| previous.key.text() == entry.key.text()) {
            if dialect == Dialect::Resource {
                return Err(duplicate_key(&previous.key, &entry.key));
            }
            unique.pop();
        }
        unique.push(entry);
    }
    Ok(unique)
}

/// The map's own entries, then those that its `<<` adds.
fn with_merges(entries: &[Entry]) -> Result<Vec<&Entry>> {
    let mut all: Vec<_> = entries.iter().filter(|entry| !is_merge(entry)).collect();
    let mut present: FxHashSet<_> = all.iter().map(|entry| entry.key.text()).collect();
    let mut waiting: Vec<_> = maps_to_merge(entries)?.iter().rev().collect();
    while let Some(map) = waiting.pop() {
        all.extend(map.entries().iter().filter(|entry| !is_merge(entry) && present.insert(entry.key.text())));
        waiting.extend(maps_to_merge(map.entries())?.iter().rev());
    }
    Ok(all)
}

pub fn is_merge(entry: &Entry) -> bool {
    entry.key.text() == "<<" && entry.key.resolved_tag() == Tag::Merge
}

/// The maps that the `<<` among `entries` names, if there is one.
pub fn maps_to_merge(entries: &[Entry]) -> Result<&[Node]> {
    let mut merges = entries.iter().filter(|entry| is_merge(entry));
    let Some(Entry { key, value }) = merges.next() else { return Ok(&[]) };
    if let Some(second) = merges.next() {
        return Err(duplicate_key(key, &second.key).hint("one `<<` can take several maps: `<<: [*a, *b]`"));
    }
    let maps = if value.is_seq() { value.items() } else { std::slice::from_ref(value) };
    if !maps.iter().all(Node::is_map) {
        bail!(at key.pos, WrongType, "the merge key `<<` needs a map or a list of maps");
    }
    Ok(maps)
}

/// A resource's key must be a string. At the top level any scalar but null is taken as one.
fn resource_key(key: &Node, in_flow: bool, is_root: bool) -> Result<EcoString> {
    let is_untagged = matches!(key.value(), Value::Scalar { tag: Tag::Implicit | Tag::Untyped, .. });
    match key.resolved_tag() {
        Tag::Str if key.style() == Style::Folded && !in_flow => Ok(refolded(key.text()).into()),
        Tag::Str | Tag::Merge => Ok(key.shared_text()),
        // These are printed in quotes before they are read for JSON.
        _ if is_untagged && (key.text().is_empty() || (in_flow && key.text().contains(':'))) => Ok(key.shared_text()),
        tag if !is_root || matches!(tag, Tag::Implicit | Tag::Null) => Err(non_string_key(key)),
        _ => Ok(match key.typed()? {
            Scalar::Binary(bytes) => replace_invalid_bytes(&bytes).into(),
            _ => key.shared_text(),
        }),
    }
}

/// The text that a key becomes on its way from YAML 1.1 to JSON: `0x10` is `16` and `on` is `true`.
pub fn yaml11_text(key: &Node) -> Result<EcoString> {
    if !key.is_scalar() {
        return Err(non_string_key(key));
    }
    Ok(match key.typed_in(Dialect::Yaml11)? {
        Scalar::Null => return Err(non_string_key(key)),
        Scalar::Bool(value) => eco_format!("{value}"),
        Scalar::Int(value) => eco_format!("{value}"),
        // Such a key keeps only the digits of single precision.
        Scalar::Float(value) => format_float((value as f32).to_string().parse().unwrap_or(value)).into(),
        Scalar::Binary(bytes) => replace_invalid_bytes(&bytes).into(),
        Scalar::Str(_) | Scalar::Timestamp(_) => key.shared_text(),
    })
}

#[cold]
pub fn non_string_key(key: &Node) -> Fault {
    if key.is_scalar() {
        fault!(at key.pos, NonStringKey, "the key `{}` is not a string", key.shown()).hint("put the key in quotes")
    } else {
        fault!(at key.pos, NonStringKey, "a key must be a string, but this is {}", key.shape())
            .hint("if this is a template's `{{ }}`, fill it in or put it in quotes")
    }
}

#[cold]
pub fn duplicate_key(first: &Node, repetition: &Node) -> Fault {
    fault!(at repetition.pos, DuplicateKey, "the key `{}` is repeated", repetition.shown())
        .note_at(first.pos, "it first appears here")
        .hint("remove one of the two, or merge their values")
}
