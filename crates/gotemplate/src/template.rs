//! Parsed texts, and the namespace in which they call each other.

use base::{Pos, Result, Source};
use ecow::EcoBytes;
use rustc_hash::FxHashMap;

use crate::Functions;
use crate::parse::tree::{Body, Tree, TreeText};
use std::sync::Arc;

/// The dialect of a text.
#[derive(Clone)]
pub struct Syntax {
    pub functions: Functions,
    /// Neither delimiter may be empty.
    pub left: &'static str,
    pub right: &'static str,
}

impl Syntax {
    pub fn new(functions: Functions) -> Syntax {
        Syntax { functions, left: "{{", right: "}}" }
    }
}

/// Where a text is among the sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The text is that of a source from this position on.
    From(Pos),
    /// All of the text is reported at this position.
    At(Pos),
}

impl Origin {
    pub(crate) fn pos(self, offset: u32) -> Pos {
        match self {
            Origin::From(Pos::NONE) => Pos::NONE,
            Origin::From(start) => Pos::from_bits(start.to_bits() + offset),
            Origin::At(pos) => pos,
        }
    }
}

/// One parsed text with its `define`s. It has no name of its own. Clones share it, also between threads.
#[derive(Clone)]
pub struct Template(pub(crate) Arc<Tree>);

impl Template {
    pub fn parse(text: &[u8], origin: Origin, syntax: &Syntax) -> Result<Template> {
        crate::parse::parse(TreeText::Own(text.into()), origin, syntax).map(|tree| Template(Arc::new(tree)))
    }

    /// Parses all of `source`, and shares its text.
    pub fn of_source(source: Arc<Source>, syntax: &Syntax) -> Result<Template> {
        let origin = Origin::From(source.pos(0));
        crate::parse::parse(TreeText::Source(source), origin, syntax).map(|tree| Template(Arc::new(tree)))
    }
}

/// Templates by name.
#[derive(Clone, Default)]
pub struct Templates(FxHashMap<EcoBytes, (Template, Body)>);

impl Templates {
    /// Adds the text as `name`, and its `define`s. Each replaces an earlier one of its name, unless it is blank.
    pub fn add(&mut self, name: &str, template: &Template) {
        self.add_body(name.as_bytes().into(), template, template.0.main);
        self.add_defines(template);
    }

    pub fn add_defines(&mut self, template: &Template) {
        for (name, body) in &template.0.defines {
            self.add_body(name.clone(), template, *body);
        }
    }

    fn add_body(&mut self, name: EcoBytes, template: &Template, body: Body) {
        if !body.is_blank || !self.0.contains_key(&name) {
            self.0.insert(name, (template.clone(), body));
        }
    }

    pub(crate) fn get(&self, name: &[u8]) -> Option<&(Template, Body)> {
        self.0.get(name)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().filter_map(|name| str::from_utf8(name).ok())
    }
}
