//! Runs the nodes of a template: text, actions, branches, loops and calls of other templates.

use base::{Context, Pos, Result, Secrecy};

use super::budget::BYTES_PER_STEP;
use super::{Evaluator, called_at};
use crate::parse::tree::{Arm, Body, Command, Node, Pipeline, Run, Target, Tree};
use crate::{Data, EcoBytes, IntType, Origin, Span, Template, Value, failure, fmt};

/// How a list of nodes ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Next,
    Break,
    Continue,
}

fn pos_of(tree: &Tree, pipeline: Pipeline) -> Pos {
    tree.origin.pos(tree.commands[pipeline.commands.start as usize].head.offset)
}

impl Evaluator<'_> {
    pub(super) fn run(&mut self, template: &Template, body: Body, dot: &Value) -> Result<()> {
        let dot = if dot.is_nil() { &Value::MISSING } else { dot };
        let frame = self.variables.len();
        self.reserve_items(frame + body.slots as usize)?;
        self.spend(body.slots as usize / 8)?;
        self.variables.push(dot.clone());
        self.variables.resize(frame + body.slots as usize, Value::MISSING);
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = self.nodes(&template.0, body.nodes, dot);
        self.frame = outer;
        self.variables.truncate(frame);
        result.map(drop)
    }

    fn nodes(&mut self, tree: &Tree, nodes: Run<Node>, dot: &Value) -> Result<Flow> {
        let nodes = nodes.of(&tree.nodes);
        self.spend(1 + nodes.len())?;
        self.descend()?;
        let mut flow = Ok(Flow::Next);
        for node in nodes {
            flow = match *node {
                Node::Text(text) => self.write_text(tree, text),
                Node::Action(pipeline) => self.action(tree, pipeline, dot),
                Node::Branch { arms, otherwise, sets_dot } => self.branch(tree, arms, otherwise, sets_dot, dot),
                Node::Range { arm, otherwise } => self.range(tree, &tree.arms[arm as usize], otherwise, dot),
                Node::Template { name, argument, offset } => self.template(tree, name, argument, offset, dot),
                Node::Break => Ok(self.jump(Flow::Break)),
                Node::Continue => Ok(self.jump(Flow::Continue)),
            };
            if !matches!(flow, Ok(Flow::Next)) {
                break;
            }
        }
        self.budget.depth -= 1;
        flow
    }

    fn jump(&mut self, flow: Flow) -> Flow {
        self.marks.unbounded = self.join(self.marks.unbounded, self.marks.steering);
        flow
    }

    fn write_text(&mut self, tree: &Tree, text: Run<u8>) -> Result<Flow> {
        let (start, template) = (self.out.bytes.len(), tree.origin.pos(text.start));
        self.out.push(text.of(&tree.text));
        let is_literal = matches!(tree.origin, Origin::From(_)) && template != Pos::NONE;
        self.out.cover(start, Span { template, is_literal, steering: self.marks.steering, ..Span::default() });
        self.check_output(start).at(template)
    }

    fn check_output(&mut self, start: usize) -> Result<Flow> {
        self.reserve(self.out.bytes.len())?;
        self.reserve_items(2 * self.out.spans.len())?;
        self.spend((self.out.bytes.len() - start) / 256).map(|()| Flow::Next)
    }

    fn action(&mut self, tree: &Tree, pipeline: Pipeline, dot: &Value) -> Result<Flow> {
        let value = self.pipeline(tree, pipeline, dot)?;
        if pipeline.target != Target::None {
            return Ok(Flow::Next);
        }
        let template = pos_of(tree, pipeline);
        self.print(&value, template).at(template)
    }

    #[inline(never)]
    fn print(&mut self, value: &Value, template: Pos) -> Result<Flow> {
        let start = self.out.bytes.len();
        let mut origin = Span {
            template,
            value: value.pos,
            secrecy: value.secrecy,
            steering: self.marks.steering,
            ..Span::default()
        };
        match (&value.data, value.spans()) {
            (_, Some(spans)) => {
                origin.secrecy = Secrecy::CLEAR;
                self.print_traced(value.bytes(), spans, origin);
                return self.check_output(start);
            }
            (Data::Str(text), _) => self.out.push(text),
            (Data::Missing, _) => self.out.push(b"<no value>"),
            _ => {
                origin.secrecy = self.deep_secrecy(value)?;
                fmt::write(&mut self.out.bytes, value);
            }
        }
        self.out.cover(start, origin);
        self.check_output(start)
    }

    /// What the spans do not say is filled in from `action`.
    fn print_traced(&mut self, bytes: &[u8], spans: &[Span], action: Span) {
        let mut done = 0;
        for span in spans {
            let steering = self.join(span.steering, action.steering);
            let inner = Span { template: span.template.or(action.template), steering, ..*span };
            for (range, origin) in [(done..span.start as usize, action), (span.range(), inner)] {
                let start = self.out.bytes.len();
                self.out.push(&bytes[range]);
                self.out.cover(start, origin);
            }
            done = span.end as usize;
        }
        let start = self.out.bytes.len();
        self.out.push(&bytes[done..]);
        self.out.cover(start, action);
    }

    fn branch(
        &mut self,
        tree: &Tree,
        arms: Run<Arm>,
        otherwise: Run<Node>,
        sets_dot: bool,
        dot: &Value,
    ) -> Result<Flow> {
        let outer = self.marks.steering;
        let flow = 'chosen: {
            for arm in arms.of(&tree.arms) {
                let value = self.pipeline(tree, arm.pipeline, dot)?;
                self.steer(self.steering_of(&value));
                if value.is_true() {
                    break 'chosen self.nodes(tree, arm.body, if sets_dot { &value } else { dot });
                }
            }
            if otherwise.is_empty() { Ok(Flow::Next) } else { self.nodes(tree, otherwise, dot) }
        };
        self.marks.steering = outer;
        flow
    }

    #[inline(never)]
    fn range(&mut self, tree: &Tree, arm: &Arm, otherwise: Run<Node>, dot: &Value) -> Result<Flow> {
        let pos = pos_of(tree, arm.pipeline);
        let value = self.pipeline(tree, arm.pipeline, dot)?;
        self.assign(arm.second, &value).at(pos)?;
        let entries = value.as_map().map_or(Ok(Vec::new()), |map| self.entries(map)).at(pos)?;
        let mut iterations = Iterations::of(&value, entries, arm.second != Target::None).at(pos)?;
        self.allocate(size_of_val(iterations.entries.as_slice())).at(pos)?;
        let outer = self.steer(self.surface_secrecy(&value));
        let mut flow = Flow::Next;
        if iterations.count == 0 {
            // As in Go, a `break` in the `else` ends only this loop.
            flow = Some(self.nodes(tree, otherwise, dot)?).filter(|flow| *flow == Flow::Continue).unwrap_or(Flow::Next);
        }
        while let Some(item) = self.next_iteration(&mut iterations, &value, arm)? {
            if self.nodes(tree, arm.body, &item).at(pos)? == Flow::Break {
                break;
            }
        }
        self.marks.steering = outer;
        Ok(flow)
    }

    /// Sets the variables of a loop, and returns its next item.
    #[inline(never)]
    fn next_iteration(&mut self, iterations: &mut Iterations, over: &Value, arm: &Arm) -> Result<Option<Value>> {
        if iterations.done >= iterations.count {
            return Ok(None);
        }
        let (index, at) = (Value::int(iterations.done), iterations.done as usize);
        let (mut key, mut item) = match &over.data {
            Data::List(list) => (index, list[at].clone()),
            Data::Bytes(bytes) => (index, Data::Int(bytes[at].into(), IntType::Uint8).into()),
            Data::Int(_, ty) => (index, Data::Int(iterations.done, *ty).into()),
            _ => iterations.entries.next().map(|(key, item)| (Value::string(key), item)).unwrap_or_default(),
        };
        iterations.done += 1;
        self.inherit(&mut item, over);
        if arm.second == Target::None {
            self.assign(arm.pipeline.target, &item)?;
        } else {
            self.inherit(&mut key, over);
            key.pos = item.pos;
            self.assign(arm.pipeline.target, &key)?;
            self.assign(arm.second, &item)?;
        }
        Ok(Some(item))
    }

    #[inline(never)]
    fn template(&mut self, tree: &Tree, name: u32, argument: Run<Command>, offset: u32, dot: &Value) -> Result<Flow> {
        let pos = tree.origin.pos(offset);
        let name = &tree.strings[name as usize];
        let (template, body) = self.spend(name.len() / BYTES_PER_STEP).and_then(|()| self.find(name)).at(pos)?;
        let dot = self.pipeline(tree, Pipeline { commands: argument, target: Target::None }, dot)?;
        self.run(&template, body, &dot).map(|()| Flow::Next).map_err(|fault| called_at(fault, pos))
    }
}

/// The state of a loop.
struct Iterations {
    count: i64,
    done: i64,
    /// A map's entries as they were at the start.
    entries: std::vec::IntoIter<(EcoBytes, Value)>,
}

impl Iterations {
    fn of(value: &Value, entries: Vec<(EcoBytes, Value)>, has_two_variables: bool) -> Result<Iterations> {
        let count = match &value.data {
            Data::Missing | Data::Map(_) => entries.len() as i64,
            Data::List(list) => list.len() as i64,
            Data::Bytes(bytes) => bytes.len() as i64,
            Data::Int(count, _) if !has_two_variables => (*count).max(0),
            Data::Int(..) => return Err(failure("can't use an integer to iterate over more than one variable")),
            _ => {
                let fault = failure(format!("range can't iterate over a value of type {}", value.type_name()));
                return Err(super::call::blame(fault, value));
            }
        };
        Ok(Iterations { count, done: 0, entries: entries.into_iter() })
    }
}
