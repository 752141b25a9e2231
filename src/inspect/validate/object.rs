//! An object that is being validated, and the faults found in it.

use std::cell::{Cell, RefCell};

use base::{Fault, Pos};
use yaml::{Node, PathStep};

use super::field::Field;
use super::{Validator, pending};
use crate::inspect::address;
use crate::model::resource::{Resource, StepKind, metadata};
use crate::model::schema::json::Known;

/// Each fault costs a search of the object, and nobody reads more than these.
const MAX_FAULTS: usize = 50;

pub struct Object<'a> {
    pub validator: &'a Validator,
    pub resource: &'a Resource,
    /// As JSON has it, so that no two fields share a node.
    root: &'a Node,
    pub lacks_files: bool,
    has_store: bool,
    faults: RefCell<Vec<Fault>>,
    /// The current rule has read a value that is not known, so its verdict does not count.
    pub in_doubt: Cell<bool>,
    /// The fields that a version of Kubernetes newer than the known ones may have.
    pub newer_fields: Cell<usize>,
}

impl<'a> Object<'a> {
    pub fn new(validator: &'a Validator, resource: &'a Resource, root: &'a Node, lacks_files: bool) -> Object<'a> {
        let has_store = metadata::annotation(root, "avp.kubernetes.io/path").is_some();
        let (faults, in_doubt, newer_fields) = Default::default();
        Object { validator, resource, root, lacks_files, has_store, faults, in_doubt, newer_fields }
    }

    pub fn root(&self) -> Field<'_> {
        Field::new(self, self.root)
    }

    pub fn known(&self, node: &Node) -> Known {
        match pending::known(node, self.has_store, &self.validator.sources) {
            _ if !node.is_scalar() => Known::Value,
            // A replacement gives its copy the type of the field that it overwrites.
            Known::Type(_) if !self.stands_where_written(node) => Known::Nothing,
            known => known,
        }
    }

    fn stands_where_written(&self, node: &Node) -> bool {
        let source = |pos| self.validator.sources.containing(pos).map(|source| source.pos(0));
        source(node.pos) == source(self.root.pos)
            && self.resource.history().iter().all(|revision| revision.step.kind != StepKind::Replacement)
    }

    pub fn is_pending(&self, text: &str) -> bool {
        pending::is_pending(text, self.has_store)
    }

    pub fn count_unknown_values(&self) -> usize {
        let mut count = self.newer_fields.get();
        // A schema's descriptions and a ConfigMap's files are free text, in which `${` and `{{` hide nothing.
        if !matches!(self.resource.id().kind.as_str(), "CustomResourceDefinition" | "ConfigMap") {
            self.root.for_each_scalar(&mut |scalar| count += usize::from(self.known(scalar) != Known::Value));
        }
        count
    }

    pub fn has_faults(&self) -> bool {
        !self.faults.borrow().is_empty()
    }

    pub fn into_faults(self) -> Vec<Fault> {
        self.faults.into_inner()
    }

    /// Reports a fault of `node`, a key or value of this object, or of the field that `missing` would lead to from it.
    pub fn report(&self, node: &Node, missing: &[&str], problem: &str, hint: Option<&str>) {
        if self.faults.borrow().len() == MAX_FAULTS || (self.lacks_files && !missing.is_empty()) {
            return;
        }
        let mut address = Vec::new();
        let key = find(self.root, node, self.root, &mut address).unwrap_or(node);
        address.extend(missing.iter().map(|name| PathStep::Key((*name).into())));
        // A collection starts below its key, which says more. A missing field belongs to no other field's line.
        let pos = if node.is_scalar() { node.pos.or(key.pos) } else { key.pos.or(node.pos) };
        self.add(pos, address::spell(self.root, &address), problem, hint);
    }

    /// `field` may count a list's items by number; the fault names them as `explain` does.
    pub fn report_field(&self, pos: Pos, field: &str, problem: &str, hint: Option<&str>) {
        if self.faults.borrow().len() < MAX_FAULTS {
            let (address, rest) = address::follow(self.root, field);
            let start = address::spell(self.root, &address);
            let dot = if start.is_empty() || rest.is_empty() || rest.starts_with('[') { "" } else { "." };
            self.add(pos, format!("{start}{dot}{rest}"), problem, hint);
        }
    }

    fn add(&self, pos: Pos, field: String, problem: &str, hint: Option<&str>) {
        let (name, problem) = (self.resource.describe(), problem.trim_end_matches(", but is a secret value"));
        let subject = if field.is_empty() { name.clone() } else { format!("`{field}` of {name}") };
        let mut fault = fault!(InvalidResource, "{subject} {problem}").in_resource(name);
        let sources = &self.validator.sources;
        if let Some(value) = sources.value_printed_from(pos) {
            fault = fault.at(value).note_at(pos, "the value is used here");
        } else {
            fault = fault.at(pos.or(self.resource.pos()));
            for value in sources.values_printed_at(pos, 1) {
                fault = fault.note_at(value, "that line uses the value set here");
            }
        }
        if let Some(step) = self.last_edit_in_place(&field, pos) {
            fault = fault.note_at(step, "the value is changed here");
        }
        if !field.is_empty() {
            fault = fault.in_field(field);
        }
        if let Some(hint) = hint {
            fault = fault.hint(hint);
        }
        self.faults.borrow_mut().push(fault);
    }

    /// The entry that last changed the field, if the value's own position does not lead there: a prefix, say.
    fn last_edit_in_place(&self, field: &str, pos: Pos) -> Option<Pos> {
        let (address, rest) = address::follow(self.root, field);
        let now = address::Navigator::default()
            .at(self.resource.root(), &address)
            .filter(|now| now.is_scalar() && rest.is_empty())?;
        let mut history = self.resource.history().iter().rev();
        let last = history.find(|each| {
            address::Navigator::default().at(&each.before, &address).is_none_or(|old| old.text() != now.text())
        })?;
        let is_patch = matches!(last.step.kind, StepKind::Patch | StepKind::JsonPatch);
        Some(last.step.pos).filter(|step| !is_patch && ![pos, self.resource.pos(), Pos::NONE].contains(step))
    }
}

/// Extends `address` from `node`, which has `key`, to `wanted`, and returns the key of that.
fn find<'a>(node: &'a Node, wanted: &Node, key: &'a Node, address: &mut Vec<PathStep>) -> Option<&'a Node> {
    if std::ptr::eq(node, wanted) || std::ptr::eq(key, wanted) {
        return Some(key);
    }
    let fields = node.entries().iter().map(|entry| (PathStep::Key(entry.key.shown().into()), &entry.key, &entry.value));
    let items = node.items().iter().enumerate().map(|(index, item)| (PathStep::Index(index), item, item));
    for (step, key, child) in fields.chain(items) {
        address.push(step);
        if let Some(found) = find(child, wanted, key, address) {
            return Some(found);
        }
        address.pop();
    }
    None
}
