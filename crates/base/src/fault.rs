//! An error or warning on its way up: each caller adds what it alone knows.

use std::ops::Deref;

use crate::{Code, Pos};

pub type Result<T> = std::result::Result<T, Fault>;

/// No text in a fault may hold a decrypted value or a key; quote nodes with `Node::shown`.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault(Box<Details>);

#[derive(Clone, Debug, PartialEq)]
pub struct Details {
    pub code: Code,
    pub message: String,
    pub pos: Pos,
    /// The file at fault, where no one position is.
    pub file: Option<String>,
    /// Further facts, each with its place or [`Pos::NONE`].
    pub notes: Vec<(Pos, String)>,
    pub hints: Vec<String>,
    /// The kustomization entries that led here, innermost first.
    pub trace: Vec<Pos>,
    /// The resource (`Kind/name`) and field at fault.
    pub resource: Option<String>,
    pub field: Option<String>,
}

impl Fault {
    #[cold]
    pub fn new(code: Code, message: impl Into<String>) -> Fault {
        Fault(Box::new(Details {
            code,
            message: message.into(),
            pos: Pos::NONE,
            file: None,
            notes: Vec::new(),
            hints: Vec::new(),
            trace: Vec::new(),
            resource: None,
            field: None,
        }))
    }

    /// Places the fault, unless a callee that knew better already has.
    pub fn at(mut self, pos: Pos) -> Fault {
        self.0.pos = self.0.pos.or(pos);
        self
    }

    pub fn in_file(mut self, path: &str) -> Fault {
        self.0.file.get_or_insert_with(|| path.to_owned());
        self
    }

    pub fn in_resource(mut self, resource: impl Into<String>) -> Fault {
        self.0.resource.get_or_insert_with(|| resource.into());
        self
    }

    pub fn in_field(mut self, field: impl Into<String>) -> Fault {
        self.0.field.get_or_insert_with(|| field.into());
        self
    }

    pub fn note(self, text: impl Into<String>) -> Fault {
        self.note_at(Pos::NONE, text)
    }

    pub fn note_at(mut self, pos: Pos, text: impl Into<String>) -> Fault {
        self.0.notes.push((pos, text.into()));
        self
    }

    pub fn hint(mut self, text: impl Into<String>) -> Fault {
        self.0.hints.push(text.into());
        self
    }

    /// Hints at the candidate that `given` may be a misspelling of, if there is one.
    pub fn suggest<'a>(self, given: &str, candidates: impl IntoIterator<Item = &'a str>) -> Fault {
        match super::nearest(given, candidates) {
            Some(near) => self.hint(format!("did you mean `{near}`?")),
            None => self,
        }
    }

    /// Records the kustomization entry through which the build came here. A fault with no place lands on the entry.
    pub fn via(mut self, entry: Pos) -> Fault {
        if self.pos == Pos::NONE && self.file.is_none() {
            self.0.pos = entry;
        } else if entry != Pos::NONE && entry != self.pos && self.trace.last() != Some(&entry) {
            self.0.trace.push(entry);
        }
        self
    }
}

impl Deref for Fault {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

/// [`Fault::at`] and [`Fault::via`] for results.
pub trait Context {
    fn at(self, pos: Pos) -> Self;
    fn via(self, entry: Pos) -> Self;
}

impl<T> Context for Result<T> {
    fn at(self, pos: Pos) -> Self {
        self.map_err(|fault| fault.at(pos))
    }

    fn via(self, entry: Pos) -> Self {
        self.map_err(|fault| fault.via(entry))
    }
}
