//! A field as the server's rules see it, and the checks that most rules are made of.
//!
//! The rules see Go structs, in which a missing field is an empty one. So a field may be missing, and so may its parent.

use base::nearest;
use rustc_hash::FxHashSet;
use yaml::{Node, Scalar};

use super::forms::Form;
use super::object::Object;
use super::quantity::Quantity;
use crate::model::schema::json::{Known, quoted};

#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub object: &'a Object<'a>,
    /// The field's node, or that of its nearest ancestor that exists.
    nearest: &'a Node,
    /// The first keys that lead on from there, and are missing. Unused ones are empty.
    missing: [&'a str; 3],
}

/// Reading. Reading a value that is not known marks the current rule as uncertain, which silences [`Field::refuse`].
impl<'a> Field<'a> {
    pub fn new(object: &'a Object<'a>, node: &'a Node) -> Field<'a> {
        Field { object, nearest: node, missing: [""; 3] }
    }

    pub fn get(mut self, key: &'a str) -> Field<'a> {
        if let Some(child) = self.node().and_then(|node| node.get(key)) {
            return Field::new(self.object, child);
        }
        if let Some(unused) = self.missing.iter_mut().find(|name| name.is_empty()) {
            *unused = key;
        }
        self
    }

    /// The field at a path with dots.
    pub fn at(self, path: &'a str) -> Field<'a> {
        path.split('.').fold(self, Field::get)
    }

    /// `None` if the field is missing or null.
    pub fn node(self) -> Option<&'a Node> {
        Some(self.nearest).filter(|node| self.missing[0].is_empty() && !node.is_null())
    }

    /// Whether the value, or that of a parent, is encrypted or still to be filled in.
    pub fn is_pending(self) -> bool {
        self.nearest.is_scalar() && self.object.known(self.nearest) != Known::Value
    }

    fn read(self) -> Option<&'a Node> {
        if self.is_pending() {
            self.object.in_doubt.set(true);
        }
        self.node()
    }

    /// Whether the field is there at all, which is what counts for a pointer in Go.
    pub fn is_set(self) -> bool {
        self.node().or_else(|| self.read()).is_some()
    }

    /// Whether the field is neither missing nor empty, zero or false.
    pub fn is_given(self) -> bool {
        self.read().is_some_and(|node| !is_empty(node))
    }

    pub fn text(self) -> &'a str {
        self.read().map_or("", Node::text)
    }

    pub fn is(self, text: &str) -> bool {
        self.text() == text
    }

    pub fn int(self) -> Option<i64> {
        self.read().and_then(integer)
    }

    pub fn quantity(self) -> Option<Quantity> {
        Quantity::parse(self.read()?.text())
    }

    pub fn items(self) -> impl Iterator<Item = Field<'a>> + Clone {
        self.read().map_or(&[][..], Node::items).iter().map(move |item| Field::new(self.object, item))
    }

    pub fn entries(self) -> impl Iterator<Item = (Field<'a>, Field<'a>)> {
        let field = move |node| Field::new(self.object, node);
        self.read().map_or(&[][..], Node::entries).iter().map(move |entry| (field(&entry.key), field(&entry.value)))
    }

    pub fn count(self) -> usize {
        self.read().map_or(0, |node| node.items().len() + node.entries().len())
    }

    /// The value, as a message may show it.
    pub fn shown(self) -> String {
        self.node().map_or_else(|| "empty".to_owned(), quoted)
    }

    /// Whether the cluster runs Kubernetes 1.`minor` or later.
    pub fn is_since(self, minor: u8) -> bool {
        self.object.validator.version.minor >= minor
    }
}

/// Checking. A check of one value passes if the value is not known, and most pass if it is missing.
impl<'a> Field<'a> {
    /// `problem` completes a sentence that starts with the field.
    pub fn refuse(self, problem: impl AsRef<str>) {
        self.refuse_with_hint(problem.as_ref(), None);
    }

    pub fn refuse_with_hint(self, problem: &str, hint: Option<&str>) {
        if !self.object.in_doubt.get() && !self.is_pending() {
            self.report(problem, hint);
        }
    }

    pub fn refuse_if(self, is_wrong: bool, problem: &str) {
        if is_wrong {
            self.refuse(problem);
        }
    }

    /// Reports a fault that no other value has a part in.
    pub fn report(self, problem: &str, hint: Option<&str>) {
        let missing: Vec<&str> = self.missing.into_iter().filter(|name| !name.is_empty()).collect();
        self.object.report(self.nearest, &missing, problem, hint);
    }

    fn known_node(self) -> Option<&'a Node> {
        self.node().filter(|_| !self.is_pending())
    }

    /// The field must be given, and not empty.
    pub fn required(self) -> Field<'a> {
        self.refuse_if(self.node().is_none_or(is_empty), "is required");
        self
    }

    /// The field must be there, though it may be empty.
    pub fn present(self) -> Field<'a> {
        self.refuse_if(self.node().is_none(), "is required");
        self
    }

    /// The field may be missing, but not empty.
    pub fn not_empty(self) -> Field<'a> {
        self.refuse_if(self.node().is_some_and(is_empty), "must not be empty");
        self
    }

    pub fn require(self, keys: &[&'a str]) {
        for key in keys {
            self.get(key).required();
        }
    }

    /// Refuses the field if it is there at all. `circumstance` completes "must not be set".
    pub fn forbid(self, circumstance: &str) {
        if self.is_set() {
            self.refuse(format!("must not be set {circumstance}"));
        }
    }

    /// Like [`Field::forbid`], but the field may be empty.
    pub fn forbid_given(self, circumstance: &str) {
        if self.is_given() {
            self.forbid(circumstance);
        }
    }

    /// Checks a text that is not empty.
    pub fn form(self, form: Form) -> Field<'a> {
        if let Some(node) = self.known_node().filter(|node| !node.text().is_empty() && !form.fits(node.text())) {
            self.refuse_with_hint(&format!("must be {}, but is {}", form.name(), quoted(node)), Some(form.rule()));
        }
        self
    }

    /// Checks each text of a list, where an empty one is wrong too.
    pub fn each_form(self, form: Form) {
        for item in self.items() {
            item.required().form(form);
        }
    }

    /// Checks a text that is not empty.
    pub fn one_of(self, choices: &[&str]) -> Field<'a> {
        if let Some(node) = self.known_node().filter(|node| !node.text().is_empty() && !choices.contains(&node.text()))
        {
            let near = nearest(node.shown(), choices.iter().copied()).map(|near| format!("did you mean `{near}`?"));
            let problem = format!("must be {}, but is {}", listed(choices, "or"), quoted(node));
            self.refuse_with_hint(&problem, near.as_deref());
        }
        self
    }

    pub fn within(self, least: i64, most: i64) -> Field<'a> {
        if self.known_node().and_then(integer).is_some_and(|value| !(least..=most).contains(&value)) {
            let range = if most == i64::MAX { format!("{least} or more") } else { format!("from {least} to {most}") };
            self.refuse(format!("must be {range}, but is {}", self.shown()));
        }
        self
    }

    pub fn at_least(self, least: i64) -> Field<'a> {
        self.within(least, i64::MAX)
    }

    /// A port's number, where 0 stands for none.
    pub fn port(self) -> Field<'a> {
        if self.node().is_some_and(|node| !is_empty(node)) { self.within(1, 65535) } else { self }
    }

    /// A port's number or name.
    pub fn port_or_name(self) -> Field<'a> {
        if self.node().and_then(integer).is_some() { self.port() } else { self.form(Form::PortName) }
    }

    pub fn at_most_items(self, most: usize) -> Field<'a> {
        if self.count() > most {
            self.refuse(format!("must have {most} or fewer items"));
        }
        self
    }

    pub fn at_most_one(self, keys: &[&'a str]) {
        if let [first, second, ..] = keys.iter().filter(|key| self.get(key).is_set()).collect::<Vec<_>>()[..] {
            // What was read later is what a patch added, and so the likelier mistake.
            let is_later = self.get(first).nearest.pos > self.get(second).nearest.pos;
            let (kept, added) = if is_later { (second, first) } else { (first, second) };
            let hint = format!("remove one of them; in a patch, write `{kept}: null`");
            self.get(added).refuse_with_hint(&format!("must not be set together with `{kept}`"), Some(&hint));
        }
    }

    pub fn exactly_one(self, keys: &[&'a str]) {
        if !keys.iter().any(|key| self.get(key).is_set()) {
            self.refuse(format!("needs {}", listed(keys, "or")));
        }
        self.at_most_one(keys);
    }
}

/// Refuses each text that an earlier one of `fields` has. Empty ones do not count.
pub fn unique<'a>(fields: impl IntoIterator<Item = Field<'a>>) {
    let mut seen = FxHashSet::default();
    for field in fields {
        if field.known_node().is_some_and(|node| !node.text().is_empty() && !seen.insert(node.text())) {
            field.refuse(format!("must be unique, but {} appears twice", field.shown()));
        }
    }
}

/// Runs a rule so that reading an unknown value in it does not silence the caller's other rules.
pub fn separately<'a>(field: Field<'a>, rule: impl FnOnce(Field<'a>)) {
    let before = field.object.in_doubt.get();
    rule(field);
    field.object.in_doubt.set(before);
}

pub fn listed(names: &[&str], conjunction: &str) -> String {
    match names {
        [first @ .., last] if !first.is_empty() => format!("`{}` {conjunction} `{last}`", first.join("`, `")),
        _ => format!("`{}`", names.concat()),
    }
}

fn integer(node: &Node) -> Option<i64> {
    match node.is_scalar().then(|| node.typed())? {
        Ok(Scalar::Int(value)) => value.try_into().ok(),
        _ => None,
    }
}

fn is_empty(node: &Node) -> bool {
    if node.is_scalar() {
        matches!(node.typed(), Ok(Scalar::Str("") | Scalar::Int(0) | Scalar::Bool(false)))
    } else {
        node.items().is_empty() && node.entries().is_empty()
    }
}
