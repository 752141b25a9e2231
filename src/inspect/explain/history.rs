//! Derives the writes to one field from the states that its resource went through.

use std::cell::RefCell;

use base::Pos;
use rustc_hash::FxHashMap;
use serde::Serialize;
use yaml::{Node, PathStep};

use super::{place_in_file, value_places};
use crate::host::{Place, Run};
use crate::inspect::address::{self, Address, Navigator};
use crate::inspect::mask::Mask;
use crate::inspect::pairing::{Pairing, is_same};
use crate::model::resource::{Resource, Step, StepKind, metadata};
use crate::sops::Keys;

/// What stands for a value before its decryption.
const CIPHERTEXT: &str = "ENC[...]";

/// What wrote a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// The resource was read with it.
    Resource,
    #[serde(untagged)]
    Step(StepKind),
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "FieldWrite"))]
pub struct Write {
    #[cfg_attr(test, ts(type = "string"))]
    pub step: Cause,
    /// Where the value is written; for a removal, the step's entry.
    pub place: Option<Place>,
    /// The entry that asked for the step, where that is not on the line of `place`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub entry: Option<Place>,
    /// Where the values that a chart's template printed here are set.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(as = "Option<Vec<Place>>", optional))]
    pub values: Vec<Place>,
    /// As YAML. Absent where the step added the field.
    pub before: Option<String>,
    /// As YAML. Absent where the step removed the field.
    pub value: Option<String>,
    /// The SOPS files that went into the value.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(as = "Option<Vec<String>>", optional))]
    pub encrypted_in: Vec<String>,
}

pub struct History<'a> {
    run: &'a Run<'a>,
    keys: &'a Keys,
    /// The document as it was read or generated, then after each of `steps`.
    states: Vec<Node>,
    steps: Vec<Step>,
    is_generated: bool,
    pub navigator: Navigator,
    /// For two lists of the states, where each item of the first stands in the second.
    pairings: RefCell<FxHashMap<[*const Node; 2], Vec<Option<usize>>>>,
}

/// A field before and after a step. The first state has no step.
struct Change<'a> {
    step: Option<Step>,
    before: Option<&'a Node>,
    after: Option<&'a Node>,
}

impl<'a> History<'a> {
    pub fn of(run: &'a Run<'a>, keys: &'a Keys, resource: &Resource, mask: Mask) -> History<'a> {
        let earlier = resource.history().iter().map(|revision| without_reserved_annotations(&revision.before));
        let states = earlier.chain([resource.root().clone()]).map(|state| mask.prepare(resource, state)).collect();
        let steps = resource.history().iter().map(|revision| revision.step).collect();
        History {
            run,
            keys,
            states,
            steps,
            is_generated: resource.lineage.behavior.is_some(),
            navigator: Navigator::default(),
            pairings: RefCell::default(),
        }
    }

    pub fn last_state(&self) -> &Node {
        &self.states[self.steps.len()]
    }

    /// What last wrote the scalar at `address` or added the collection there, and the entry that asked for it.
    pub fn origin(&self, address: &[PathStep]) -> (Cause, Pos) {
        let changes = self.changes(self.steps.len(), address.to_vec());
        let is_origin = |change: &&Change| match change.after {
            Some(value) => change.before.is_none() || (value.is_scalar() && change.is_write()),
            None => false,
        };
        let found = changes.iter().rfind(is_origin);
        let pos = found.and_then(|change| change.step).map_or(self.states[0].pos, |step| step.pos);
        (found.map_or(Cause::Resource, |change| self.cause(change)), pos)
    }

    /// The field's usual spelling and its writes, if the resource has or ever had it.
    pub fn writes(&self, field: &str, mask: Mask) -> Option<(String, Vec<Write>)> {
        let (state, address) = self.states.iter().enumerate().rev().find_map(|(state, root)| {
            let (address, rest) = address::follow(root, field);
            rest.is_empty().then_some((state, address))
        })?;
        let spelling = address::spell(&self.states[state], &address);
        let changes = self.changes(state, address);
        Some((
            spelling,
            changes.iter().filter(|change| change.is_write()).map(|change| self.write(change, mask)).collect(),
        ))
    }

    /// What each step made of the field that is at `address` in the state numbered `known`.
    fn changes(&self, known: usize, address: Address) -> Vec<Change<'_>> {
        let mut values = vec![None; self.states.len()];
        values[known] = self.navigator.at(&self.states[known], &address);
        let mut follow = |states: &mut dyn Iterator<Item = usize>| {
            let (mut from, mut address) = (known, address.clone());
            for state in states {
                if let Some(found) = self.counterpart(&self.states[from], &address, &self.states[state]) {
                    values[state] = self.navigator.at(&self.states[state], &found);
                    (from, address) = (state, found);
                }
            }
        };
        follow(&mut (0..known).rev());
        follow(&mut (known + 1..self.states.len()));
        let first = Change { step: None, before: None, after: values[0] };
        let later = self.steps.iter().zip(values.windows(2));
        [first]
            .into_iter()
            .chain(later.map(|(step, pair)| Change { step: Some(*step), before: pair[0], after: pair[1] }))
            .collect()
    }

    /// The address in `other` of the field at `address` in `own`. Patches reorder lists, so an index may differ.
    fn counterpart(&self, mut own: &Node, address: &[PathStep], mut other: &Node) -> Option<Address> {
        let mut found = Address::with_capacity(address.len());
        for step in address {
            let own_child = self.navigator.child(own, step)?;
            let other_step = match step {
                PathStep::Index(index)
                    if self.navigator.child(other, step).is_none_or(|item| item.pos != own_child.pos) =>
                {
                    let pair = || {
                        Pairing::new(other.items(), own.items()).by_unique(|item| Some(item.pos)).by_content().sources
                    };
                    let mut pairings = self.pairings.borrow_mut();
                    PathStep::Index(
                        pairings.entry([own, other].map(|list| list.items().as_ptr())).or_insert_with(pair)[*index]?,
                    )
                }
                step => step.clone(),
            };
            (own, other) = (own_child, self.navigator.child(other, &other_step)?);
            found.push(other_step);
        }
        Some(found)
    }

    fn cause(&self, change: &Change) -> Cause {
        match (change.step, change.after) {
            (Some(step), _) => Cause::Step(step.kind),
            (None, Some(value)) if value.is_scalar() && !self.encrypted_files(value).is_empty() => {
                Cause::Step(StepKind::Decryption)
            }
            (None, _) if self.is_generated => Cause::Step(StepKind::Generator),
            (None, _) => Cause::Resource,
        }
    }

    fn encrypted_files(&self, value: &Node) -> Vec<String> {
        let mut marks = Vec::new();
        value.for_each_scalar(&mut |scalar| marks.extend(Some(scalar.secrecy).filter(|mark| mark.is_secret())));
        let label = |origin| self.keys.file_of(origin).map(|file| file.label.clone());
        let mut files: Vec<String> = self.run.ledger.origins(marks).into_iter().filter_map(label).collect();
        files.sort();
        files.dedup();
        files
    }

    fn write(&self, change: &Change, mask: Mask) -> Write {
        use StepKind::{HashSuffix, NameReference, Output, Var};
        let step = self.cause(change);
        let step_pos = change.step.map_or(Pos::NONE, |step| step.pos);
        let pos = match (change.before, change.after) {
            (Some(before), Some(after)) if !after.is_scalar() => first_new_position(before, after),
            (_, after) => after.map(|value| value.pos),
        };
        let place = place_in_file(self.run, pos.unwrap_or_default().or(step_pos));
        // These steps run once over the whole build, and no entry asks for them.
        let has_entry = !matches!(step, Cause::Step(HashSuffix | NameReference | Output | Var));
        let is_elsewhere =
            |entry: &Place| place.as_ref().is_none_or(|place| (&place.file, place.line) != (&entry.file, entry.line));
        let before = match change.before {
            None if step == Cause::Step(StepKind::Decryption) => Some(CIPHERTEXT.to_owned()),
            before => before.map(|value| mask.yaml(value)),
        };
        Write {
            step,
            entry: place_in_file(self.run, step_pos).filter(|entry| has_entry && is_elsewhere(entry)),
            values: change.after.map(|value| value_places(self.run, value)).unwrap_or_default(),
            place,
            before,
            value: change.after.map(|value| mask.yaml(value)),
            encrypted_in: change.after.map(|value| self.encrypted_files(value)).unwrap_or_default(),
        }
    }
}

impl Change<'_> {
    /// Setting a scalar to the value that it has is a write too.
    fn is_write(&self) -> bool {
        match (self.before, self.after) {
            (Some(before), Some(after)) if before.is_scalar() && after.is_scalar() => {
                // A JSON patch respells every number and date of its resource.
                let only_respells = self.step.is_some_and(|step| step.kind == StepKind::JsonPatch);
                before.pos != after.pos || (before.text() != after.text() && !only_respells)
            }
            (Some(before), Some(after)) => !is_same(before, after),
            (before, after) => before.is_some() != after.is_some(),
        }
    }
}

/// The empty map that [`Resource::reserve_annotations`] adds is not a write of the user's.
fn without_reserved_annotations(state: &Node) -> Node {
    let mut state = state.clone();
    if metadata::annotations(&state).is_some_and(|map| map.is_map() && map.entries().is_empty()) {
        state.get_mut("metadata").and_then(|metadata| metadata.remove("annotations"));
    }
    state
}

/// The place of the first scalar in `after` that `before` lacks.
fn first_new_position(before: &Node, after: &Node) -> Option<Pos> {
    let mut known = rustc_hash::FxHashSet::default();
    before.for_each_scalar(&mut |scalar| _ = known.insert((scalar.pos, scalar.text())));
    let mut first = None;
    after.for_each_scalar(&mut |scalar| {
        if first.is_none() && !known.contains(&(scalar.pos, scalar.text())) {
            first = Some(scalar.pos);
        }
    });
    first
}
