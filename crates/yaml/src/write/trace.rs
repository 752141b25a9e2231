//! Links the lines of the output to the nodes that they show.

use base::Pos;
use ecow::EcoString;

use crate::{Node, Secrecy};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PathStep {
    Key(EcoString),
    Index(usize),
}

/// What one line of output shows: the innermost value that starts or continues on it. A line that holds only a key has
/// the position of that key.
#[derive(Clone, Debug, PartialEq)]
pub struct TracedLine {
    pub pos: Pos,
    pub secrecy: Secrecy,
    /// From the document's root.
    pub path: Vec<PathStep>,
}

/// Follows the writer. The methods of `()` do nothing and compile to nothing.
pub trait Trace {
    fn enter_key(&mut self, _key: &Node) {}
    fn enter_index(&mut self, _index: usize) {}
    fn leave(&mut self) {}
    /// The lines that `out` has gained since the last call show `node`.
    fn wrote(&mut self, _node: &Node, _out: &str) {}
}

impl Trace for () {}

pub struct LineTrace<'a> {
    lines: &'a mut Vec<TracedLine>,
    path: Vec<PathStep>,
    /// Of the key on the current line.
    key_secrecy: Secrecy,
    traced_length: usize,
}

impl<'a> LineTrace<'a> {
    pub fn new(lines: &'a mut Vec<TracedLine>, out: &str) -> LineTrace<'a> {
        LineTrace { lines, path: Vec::new(), key_secrecy: Secrecy::CLEAR, traced_length: out.len() }
    }
}

impl Trace for LineTrace<'_> {
    fn enter_key(&mut self, key: &Node) {
        self.path.push(PathStep::Key(key.shared_text()));
        self.key_secrecy = key.secrecy;
    }

    fn enter_index(&mut self, index: usize) {
        self.path.push(PathStep::Index(index));
    }

    fn leave(&mut self) {
        self.path.pop();
    }

    fn wrote(&mut self, node: &Node, out: &str) {
        let key_secrecy = std::mem::take(&mut self.key_secrecy);
        let secrecy = if node.secrecy.is_secret() { node.secrecy } else { key_secrecy };
        let count = memchr::memchr_iter(b'\n', &out.as_bytes()[self.traced_length..]).count();
        self.lines.extend(std::iter::repeat_n(TracedLine { pos: node.pos, secrecy, path: self.path.clone() }, count));
        self.traced_length = out.len();
    }
}
