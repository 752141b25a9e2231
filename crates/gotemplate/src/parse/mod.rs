//! Parses text and the actions that shape it: `if`, `with`, `range`, `define`, `block` and `template`.

mod lex;
mod pipeline;
mod scope;
pub mod tree;

use base::{Fault, Result};
use ecow::EcoBytes;

use self::lex::{Kind, Lexer, Token, has_delimiter, is_space};
use self::scope::Scope;
use self::tree::{Arm, Body, Command, Node, Operand, Run, Target, Tree, TreeText};
use crate::{Origin, Syntax};

/// How deep blocks and parentheses may nest in one text.
const MAX_NESTING: usize = 200;
/// A tree can be 30 times as large as its text.
const MAX_TEXT_BYTES: usize = 8 << 20;
/// In a typical template.
const BYTES_PER_ACTION: usize = 48;
/// A long text may have few actions, as a CRD does.
const MOST_RESERVED_ITEMS: usize = 256;

pub fn parse(text: TreeText, origin: Origin, syntax: &Syntax) -> Result<Tree> {
    if text.len() > MAX_TEXT_BYTES {
        bail!(at origin.pos(0), Limit, "a template is larger than the limit of {} MiB", MAX_TEXT_BYTES >> 20);
    }
    // Most lists get about one item for each action, and growing them there step by step is slow.
    let actions = (text.len() / BYTES_PER_ACTION).min(MOST_RESERVED_ITEMS);
    let mut parser = Parser {
        lexer: Lexer { text: &text, at: 0, right: syntax.right.as_bytes(), origin, action: 0 },
        token: Token { kind: Kind::Close, follows_space: false, start: 0, end: 0 },
        syntax,
        tree: Tree {
            text: text.clone(),
            origin,
            main: Body::default(),
            defines: Default::default(),
            nodes: Vec::with_capacity(actions),
            arms: Vec::with_capacity(actions / 2),
            commands: Vec::with_capacity(actions),
            operands: Vec::with_capacity(actions),
            names: Vec::with_capacity(2 * actions),
            strings: Vec::with_capacity(actions / 2),
            numbers: Vec::new(),
        },
        nodes: Vec::with_capacity(actions.min(64)),
        arms: Vec::new(),
        commands: Vec::new(),
        operands: Vec::new(),
        scope: Scope::new(),
        nesting: 0,
    };
    let (nodes, ending) = parser.list()?;
    if ending != Ending::Text {
        return Err(parser.stray(ending));
    }
    parser.tree.main = parser.body(nodes);
    Ok(parser.tree)
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    /// The next token. The lexer never reads past a right delimiter by itself.
    token: Token,
    syntax: &'a Syntax,
    tree: Tree,
    // Unfinished runs, innermost last. Each moves to the tree when it is complete.
    nodes: Vec<Node>,
    arms: Vec<Arm>,
    commands: Vec<Command>,
    operands: Vec<Operand>,
    scope: Scope<'a>,
    nesting: usize,
}

/// What ends a list of nodes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Text,
    End,
    Else,
}

fn finish_run<T: Copy>(unfinished: &mut Vec<T>, first: usize, finished: &mut Vec<T>) -> Run<T> {
    let start = finished.len();
    // Most runs have one or two items, which a loop copies sooner than a call does.
    unfinished[first..].iter().for_each(|item| finished.push(*item));
    unfinished.truncate(first);
    Run::new(start..finished.len())
}

impl<'a> Parser<'a> {
    #[inline]
    fn advance(&mut self) -> Result<Token> {
        let next = self.lexer.token()?;
        Ok(std::mem::replace(&mut self.token, next))
    }

    fn source(&self, token: Token) -> &'a [u8] {
        &self.lexer.text[token.start..token.end]
    }

    #[cold]
    fn unexpected(&self, context: &str) -> Fault {
        let found = match self.token.kind {
            Kind::Close => self.syntax.right.into(),
            _ => String::from_utf8_lossy(self.source(self.token)),
        };
        self.lexer.error(self.token.start, format!("unexpected `{found:.40}` in {context}"))
    }

    #[cold]
    fn stray(&self, ending: Ending) -> Fault {
        let word = if ending == Ending::Else { "else" } else { "end" };
        self.lexer.error(self.lexer.action, format!("unexpected `{word}`"))
    }

    fn expect_close(&self, context: &str) -> Result<()> {
        if self.token.kind == Kind::Close { Ok(()) } else { Err(self.unexpected(context)) }
    }

    fn expect_end(&self, ending: Ending, keyword: &str, start: usize) -> Result<()> {
        match ending {
            Ending::End => Ok(()),
            Ending::Else => Err(self.stray(ending)),
            Ending::Text => Err(self.lexer.error(start, format!("unexpected EOF: this `{keyword}` has no `end`"))),
        }
    }

    fn nest(&mut self) -> Result<()> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            let pos = self.lexer.origin.pos(self.token.start as u32);
            bail!(at pos, Limit, "blocks and parentheses nest deeper than the limit of {MAX_NESTING}");
        }
        Ok(())
    }

    /// Passes text up to the first token of the next action, if there is one.
    fn text(&mut self) -> Result<bool> {
        let (text, left) = (self.lexer.text, self.syntax.left.as_bytes());
        loop {
            let start = self.lexer.at;
            let mut candidates = memchr::memchr_iter(left[0], &text[start..]).map(|index| start + index);
            let action = candidates.find(|&at| has_delimiter(text, at, left));
            let mut end = action.unwrap_or(text.len());
            self.lexer.action = end;
            self.lexer.at = text.len().min(end + left.len());
            if matches!(text[self.lexer.at..], [b'-', space, ..] if is_space(space)) {
                self.lexer.at += 2;
                end -= text[start..end].iter().rev().take_while(|byte| is_space(**byte)).count();
            }
            if start < end {
                self.nodes.push(Node::Text(Run::new(start..end)));
            }
            if action.is_none() {
                return Ok(false);
            }
            if !self.lexer.comment()? {
                return self.advance().map(|_| true);
            }
        }
    }

    fn list(&mut self) -> Result<(Run<Node>, Ending)> {
        self.nest()?;
        let first = self.nodes.len();
        let ending = loop {
            if !self.text()? {
                break Ending::Text;
            }
            let start = self.token.start;
            let node = match self.source(self.token) {
                b"end" => {
                    self.advance()?;
                    self.expect_close("`end`")?;
                    break Ending::End;
                }
                b"else" => {
                    self.advance()?;
                    break Ending::Else;
                }
                b"if" => self.branch("if")?,
                b"with" => self.branch("with")?,
                b"range" => self.range()?,
                b"template" => self.call(false)?,
                b"block" => self.call(true)?,
                b"break" => self.jump("break", Node::Break)?,
                b"continue" => self.jump("continue", Node::Continue)?,
                b"define" if self.nesting == 1 => {
                    let name = self.template_name("`define`")?;
                    self.expect_close("`define`")?;
                    self.define(name, "define", start)?;
                    continue;
                }
                _ => Node::Action(self.pipeline("command", Kind::Close)?.0),
            };
            self.nodes.push(node);
        };
        self.nesting -= 1;
        Ok((finish_run(&mut self.nodes, first, &mut self.tree.nodes), ending))
    }

    fn arm(&mut self, keyword: &str) -> Result<(Arm, Ending)> {
        self.advance()?;
        let (pipeline, second) = self.pipeline(keyword, Kind::Close)?;
        let outer = self.scope.len();
        let (body, ending) = self.list()?;
        self.scope.hide_from(outer);
        Ok((Arm { pipeline, second, body }, ending))
    }

    fn otherwise(&mut self, ending: Ending, keyword: &str, start: usize) -> Result<Run<Node>> {
        let (nodes, ending) = match ending {
            Ending::Else => self.expect_close("`else`").and_then(|()| self.list())?,
            _ => (Run::EMPTY, ending),
        };
        self.expect_end(ending, keyword, start).map(|()| nodes)
    }

    fn branch(&mut self, keyword: &str) -> Result<Node> {
        let (start, outer, first) = (self.token.start, self.scope.len(), self.arms.len());
        let ending = loop {
            let (arm, ending) = self.arm(keyword)?;
            self.arms.push(arm);
            if ending != Ending::Else || self.source(self.token) != keyword.as_bytes() {
                break ending;
            }
        };
        let otherwise = self.otherwise(ending, keyword, start)?;
        self.scope.truncate(outer);
        let arms = finish_run(&mut self.arms, first, &mut self.tree.arms);
        Ok(Node::Branch { arms, otherwise, sets_dot: keyword == "with" })
    }

    fn range(&mut self) -> Result<Node> {
        let (start, outer) = (self.token.start, self.scope.len());
        self.scope.loops += 1;
        let (arm, ending) = self.arm("range")?;
        self.scope.loops -= 1;
        let otherwise = self.otherwise(ending, "range", start)?;
        self.scope.truncate(outer);
        self.tree.arms.push(arm);
        Ok(Node::Range { arm: self.tree.arms.len() as u32 - 1, otherwise })
    }

    fn jump(&mut self, keyword: &str, node: Node) -> Result<Node> {
        let start = self.advance()?.start;
        self.expect_close(keyword)?;
        if self.scope.loops == 0 {
            return Err(self.lexer.error(start, format!("`{keyword}` outside `range`")));
        }
        Ok(node)
    }

    fn template_name(&mut self, context: &str) -> Result<EcoBytes> {
        self.advance()?;
        if self.token.kind != Kind::String {
            return Err(self.unexpected(context));
        }
        let token = self.advance()?;
        self.unquote(token)
    }

    /// Parses `template`, or `block`, which also defines what it calls.
    fn call(&mut self, is_block: bool) -> Result<Node> {
        let (start, context) = (self.token.start, if is_block { "`block`" } else { "`template`" });
        let name = self.template_name(context)?;
        let mut argument = Run::EMPTY;
        if is_block || self.token.kind != Kind::Close {
            let pipeline = self.pipeline(context, Kind::Close)?.0;
            argument = if pipeline.target == Target::None { pipeline.commands } else { self.parenthesize(pipeline) };
        }
        if is_block {
            self.define(name.clone(), "block", start)?;
        }
        self.tree.strings.push(name);
        Ok(Node::Template { name: self.tree.strings.len() as u32 - 1, argument, offset: start as u32 })
    }

    fn define(&mut self, name: EcoBytes, keyword: &str, start: usize) -> Result<()> {
        let outer = std::mem::replace(&mut self.scope, Scope::new());
        let (nodes, ending) = self.list()?;
        self.expect_end(ending, keyword, start)?;
        let body = self.body(nodes);
        self.scope = outer;
        if self.tree.defines.get(&name).is_none_or(|earlier| earlier.is_blank) {
            self.tree.defines.insert(name, body);
        } else if !body.is_blank {
            let name = String::from_utf8_lossy(&name);
            return Err(self.lexer.error(start, format!("multiple definition of template {name:?}")));
        }
        Ok(())
    }

    fn body(&self, nodes: Run<Node>) -> Body {
        let is_blank_text = |node: &Node| match node {
            Node::Text(text) => {
                let text = text.of(self.lexer.text).trim_ascii_start();
                !text.first().is_some_and(u8::is_ascii_graphic) && String::from_utf8_lossy(text).trim().is_empty()
            }
            _ => false,
        };
        Body { nodes, slots: self.scope.slots(), is_blank: nodes.of(&self.tree.nodes).iter().all(is_blank_text) }
    }
}
