//! A parsed text. Its parts are in flat lists and refer to each other by index, so parsing allocates little.

use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::sync::Arc;

use base::Source;
use ecow::EcoBytes;
use rustc_hash::FxHashMap;

use crate::{Function, Origin};

pub struct Tree {
    pub text: TreeText,
    pub origin: Origin,
    pub main: Body,
    pub defines: FxHashMap<EcoBytes, Body>,
    pub nodes: Vec<Node>,
    pub arms: Vec<Arm>,
    pub commands: Vec<Command>,
    pub operands: Vec<Operand>,
    /// Field names, as parts of the text.
    pub names: Vec<Run<u8>>,
    pub strings: Vec<EcoBytes>,
    pub numbers: Vec<Number>,
}

#[derive(Clone)]
pub enum TreeText {
    Own(EcoBytes),
    Source(Arc<Source>),
}

impl Deref for TreeText {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            TreeText::Own(bytes) => bytes,
            TreeText::Source(source) => source.text.as_bytes(),
        }
    }
}

/// Neighbours in one of the tree's lists.
pub struct Run<T> {
    pub start: u32,
    pub end: u32,
    item: PhantomData<T>,
}

impl<T> Run<T> {
    pub const EMPTY: Run<T> = Run { start: 0, end: 0, item: PhantomData };

    pub fn new(range: Range<usize>) -> Run<T> {
        Run { start: range.start as u32, end: range.end as u32, item: PhantomData }
    }

    #[inline]
    pub fn of(self, list: &[T]) -> &[T] {
        &list[self.start as usize..self.end as usize]
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

impl<T> Clone for Run<T> {
    fn clone(&self) -> Run<T> {
        *self
    }
}

impl<T> Copy for Run<T> {}

/// What a template name stands for.
#[derive(Clone, Copy, Default)]
pub struct Body {
    pub nodes: Run<Node>,
    /// How many variables are in scope at once. `$` is the first.
    pub slots: u32,
    pub is_blank: bool,
}

impl<T> Default for Run<T> {
    fn default() -> Run<T> {
        Run::EMPTY
    }
}

#[derive(Clone, Copy)]
pub enum Node {
    Text(Run<u8>),
    Action(Pipeline),
    /// An `if` or a `with`, with one arm for itself and one for each `else if` or `else with`.
    Branch {
        arms: Run<Arm>,
        otherwise: Run<Node>,
        sets_dot: bool,
    },
    Range {
        arm: u32,
        otherwise: Run<Node>,
    },
    /// The pipeline may have no commands.
    Template {
        name: u32,
        argument: Run<Command>,
        offset: u32,
    },
    Break,
    Continue,
}

#[derive(Clone, Copy)]
pub struct Arm {
    pub pipeline: Pipeline,
    /// The second variable of a `range`.
    pub second: Target,
    pub body: Run<Node>,
}

#[derive(Clone, Copy)]
pub struct Pipeline {
    pub commands: Run<Command>,
    pub target: Target,
}

/// The variable that gets a pipeline's value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    None,
    Slot(u32),
    /// Go finds out only as it runs that an assigned variable was never declared.
    Undefined,
}

#[derive(Clone, Copy)]
pub struct Command {
    pub head: Operand,
    pub args: Run<Operand>,
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub term: Term,
    pub fields: Run<Run<u8>>,
    pub offset: u32,
}

#[derive(Clone, Copy)]
pub enum Term {
    Dot,
    Variable(u32),
    /// A variable that Go's parser accepts and its evaluator does not find, such as the second in `$x := $x`.
    Undefined,
    Function(&'static Function),
    Pipeline(Pipeline),
    Nil,
    Bool(bool),
    Number(u32),
    String(u32),
}

/// A literal, as each type that can hold it.
#[derive(Clone, Copy)]
pub struct Number {
    pub int: Option<i64>,
    pub float: Option<f64>,
    pub complex: Option<(f64, f64)>,
    /// Whether it is a float where any type will do.
    pub looks_like_float: bool,
}

impl Tree {
    /// About how many bytes the tree takes.
    pub fn size(&self) -> usize {
        let lists = [size_of_val(&*self.nodes), size_of_val(&*self.commands), size_of_val(&*self.operands)];
        size_of::<Tree>() + 2 * (self.text.len() + lists.iter().sum::<usize>() + size_of_val(&*self.numbers))
    }
}
