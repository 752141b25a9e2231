//! The fields in which two documents differ.

use crate::kustomize::build::Builder;
use crate::secrets::{self, SecretMode};
use serde::Serialize;
use yaml::{Node, PathStep, Secrecy};

use super::Change;
use crate::host::Run;
use crate::inspect::address::Navigator;
use crate::inspect::mask::{Mask, holds_secret};
use crate::inspect::pairing::{Pairing, is_same};

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FieldChange {
    pub change: Change,
    pub field: String,
    /// As YAML. For a reordered list, its items' names in their order.
    pub before: Option<String>,
    pub after: Option<String>,
    /// Whether either value holds a secret. Masked values look alike though they differ.
    pub secret: bool,
    /// It only repeats a chart's version or a checksum, so the text leaves it out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub folded: bool,
}

#[derive(Clone, Copy)]
pub struct Comparer<'a> {
    pub run: &'a Run<'a>,
    pub mask: Mask,
    pub is_redacted: bool,
}

impl<'a> Comparer<'a> {
    pub fn new(builder: &Builder<'a>, mask: Mask) -> Comparer<'a> {
        Comparer { run: builder.run, mask, is_redacted: builder.options.secrets == SecretMode::Redact }
    }

    pub fn documents(&self, before: &Node, after: &Node) -> Vec<FieldChange> {
        let mut walk =
            Walk { comparer: *self, navigator: Navigator::default(), field: String::new(), changes: Vec::new() };
        walk.nodes(Some(before), Some(after));
        walk.changes
    }

    fn envelope(&self, scalar: &Node) -> Option<String> {
        secrets::envelope_behind(self.run, Some(scalar).filter(|_| self.is_redacted)?)
    }
}

struct Walk<'a> {
    comparer: Comparer<'a>,
    navigator: Navigator,
    field: String,
    changes: Vec<FieldChange>,
}

impl Walk<'_> {
    fn nodes(&mut self, before: Option<&Node>, after: Option<&Node>) {
        match (before, after) {
            (Some(before), Some(after)) if before.is_map() && after.is_map() => self.maps(before, after),
            (Some(before), Some(after)) if before.is_seq() && after.is_seq() => self.lists(before, after),
            (Some(old), Some(new)) => {
                if !is_same(old, new) || self.comparer.envelope(old) != self.comparer.envelope(new) {
                    self.record(Change::Changed, before, after);
                }
            }
            (None, _) => self.record(Change::Added, before, after),
            (_, None) => self.record(Change::Removed, before, after),
        }
    }

    fn below(&mut self, parent: &Node, step: PathStep, before: Option<&Node>, after: Option<&Node>) {
        let length = self.field.len();
        self.navigator.extend(&mut self.field, Some(parent), &step);
        self.nodes(before, after);
        self.field.truncate(length);
    }

    fn maps(&mut self, before: &Node, after: &Node) {
        let pairing = Pairing::new(before.entries(), after.entries()).by_equal(|entry| Some(entry.key.text()));
        for entry in pairing.removed().map(|index| &before.entries()[index]) {
            self.below(before, PathStep::Key(entry.key.shared_text()), Some(&entry.value), None);
        }
        for (entry, source) in after.entries().iter().zip(&pairing.sources) {
            let old = source.map(|index| &before.entries()[index].value);
            self.below(after, PathStep::Key(entry.key.shared_text()), old, Some(&entry.value));
        }
    }

    fn lists(&mut self, before: &Node, after: &Node) {
        let pairing = Pairing::new(before.items(), after.items()).by_content();
        for index in pairing.removed() {
            self.below(before, PathStep::Index(index), before.items().get(index), None);
        }
        for (index, (item, source)) in after.items().iter().zip(&pairing.sources).enumerate() {
            self.below(after, PathStep::Index(index), source.map(|source| &before.items()[source]), Some(item));
        }
        let mut order: Vec<usize> = pairing.sources.iter().flatten().copied().collect();
        if !order.is_sorted() {
            let new = item_names(&self.navigator, before, &order);
            order.sort_unstable();
            self.record(Change::Reordered, Some(&item_names(&self.navigator, before, &order)), Some(&new));
        }
    }

    fn record(&mut self, change: Change, before: Option<&Node>, after: Option<&Node>) {
        let secret = before.into_iter().chain(after).any(holds_secret);
        let show = |value: &Node| {
            // What a secret replaces, or is replaced by, may be the same secret in clear text.
            let hides = secret && change == Change::Changed && value.is_scalar();
            self.comparer.mask.yaml(&if hides {
                value.clone().with_secrecy(Secrecy::UNENCRYPTED)
            } else {
                value.clone()
            })
        };
        let (before, after) = (before.map(show), after.map(show));
        self.changes.push(FieldChange { change, field: self.field.clone(), before, after, secret, folded: false });
    }
}

/// A list of short names for the items of `list` at `indexes`.
fn item_names(navigator: &Navigator, list: &Node, indexes: &[usize]) -> Node {
    let name = |&index: &usize| match &list.items()[index] {
        item if item.is_scalar() => item.clone(),
        item => Node::string(navigator.identity(list, index).unwrap_or_else(|| format!("item {index}")), item.pos),
    };
    Node::seq(indexes.iter().map(name), list.pos)
}
