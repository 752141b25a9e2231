//! Runs templates.

mod budget;
mod call;
mod marks;
mod nodes;
mod pipeline;

use std::any::Any;

use base::{Code, Fault, Pos, Result, Secrecy};
use ecow::EcoBytes;
use rustc_hash::FxHashMap;

use self::budget::Budget;
pub use self::budget::Limits;
use self::marks::Marks;
use crate::collection::ChangedMaps;
use crate::parse::tree::Body;
use crate::{Data, Function, Map, Origin, Span, Syntax, Template, Templates, Text, Value, failure};

/// All that templates get from outside.
pub trait Host {
    /// The mark for what is made of two different secrets.
    fn join(&self, a: Secrecy, b: Secrecy) -> Secrecy;

    /// The time since 1970, in UTC.
    fn now(&self) -> Result<std::time::Duration>;

    fn fill_random(&self, bytes: &mut [u8]) -> Result<()>;

    /// Runs a function that was declared with [`Function::of_host`].
    fn call(&self, function: &Function, _evaluator: &mut Evaluator, _args: &[Value]) -> Result<Value> {
        Err(failure(format!("`{}` is not available here", function.name)))
    }
}

/// What a key that a map lacks reads as: Go's option `missingkey`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MissingKey {
    #[default]
    NoValue,
    Zero,
    Error,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub missing_key: MissingKey,
    /// Gives a span to all output. Without it, only secret output has spans, which is faster.
    pub traces: bool,
    pub limits: Limits,
}

pub struct Rendered {
    pub bytes: Vec<u8>,
    pub spans: Vec<Span>,
    /// A secret that decided when a loop ended, in this run or an earlier one. Any of the output may then reveal it.
    pub steering: Secrecy,
}

/// Runs any number of templates within one set of limits.
///
/// A template can make a map hold itself. To free such maps, dropping the evaluator empties each map into which a
/// template has put a collection.
pub struct Evaluator<'a> {
    templates: &'a Templates,
    syntax: &'a Syntax,
    host: &'a dyn Host,
    options: Options,
    /// The running texts of [`Evaluator::evaluate`] that have `define`s, innermost last.
    layers: Vec<Template>,
    parsed: FxHashMap<(EcoBytes, Pos), Template>,
    out: Text,
    variables: Vec<Value>,
    /// The index of the running body's `$`.
    frame: usize,
    spare_arguments: Vec<Vec<Value>>,
    /// The position of the innermost running function.
    call_pos: Pos,
    budget: Budget,
    marks: Marks,
    caches: Vec<Box<dyn Any>>,
    changed_maps: ChangedMaps,
}

const LONG_OUTPUT_BYTES: usize = 16 << 10;

/// More calls than this are not listed in a fault.
const MAX_NOTES: usize = 12;

impl<'a> Evaluator<'a> {
    pub fn new(templates: &'a Templates, syntax: &'a Syntax, host: &'a dyn Host, options: Options) -> Evaluator<'a> {
        Evaluator {
            templates,
            syntax,
            host,
            options,
            layers: Vec::new(),
            parsed: FxHashMap::default(),
            out: Text { bytes: Vec::new(), spans: Vec::new(), traces: options.traces },
            variables: Vec::new(),
            frame: 0,
            spare_arguments: Vec::new(),
            call_pos: Pos::NONE,
            budget: Budget::default(),
            marks: Marks::default(),
            caches: Vec::new(),
            changed_maps: ChangedMaps::default(),
        }
    }

    /// Runs the template of this name.
    pub fn render(&mut self, name: &str, dot: &Value) -> Result<Rendered> {
        let result = self.find(name.as_bytes()).and_then(|(template, body)| self.run(&template, body, dot));
        // The buffer serves the next template too, unless it holds much and is well filled.
        let is_worth_moving = self.out.bytes.len() >= LONG_OUTPUT_BYTES.max(self.out.bytes.capacity() / 2);
        let rendered = Rendered {
            bytes: if is_worth_moving { std::mem::take(&mut self.out.bytes) } else { self.out.bytes.clone() },
            spans: std::mem::take(&mut self.out.spans),
            steering: self.marks.unbounded,
        };
        self.out.bytes.clear();
        result?;
        self.allocate(rendered.bytes.len() + size_of_val(&*rendered.spans))?;
        Ok(rendered)
    }

    /// For a function: the output of the template of this name, as a string that keeps its spans.
    pub fn include(&mut self, name: &[u8], dot: &Value) -> Result<Value> {
        let (template, body) = self.find(name)?;
        self.capture(&template, body, dot)
    }

    /// For a function: runs the string `text` as a template, whose `define`s hold while it runs. Each text is parsed
    /// once. The result and any error respect the marks of `text`, so both parameters can be [`crate::Param::carried`].
    pub fn evaluate(&mut self, text: &Value, dot: &Value) -> Result<Value> {
        let Some(source) = text.as_str().filter(|source| base::holds(source, self.syntax.left)) else {
            return Ok(text.clone());
        };
        let key = (source.shared().clone(), text.pos.or(self.call_pos));
        let mut result = self.parse_once(key).and_then(|template| {
            let layers = self.layers.len();
            self.layers.extend((!template.0.defines.is_empty()).then(|| template.clone()));
            // Literals of a secret text are secret, wherever the text stores them.
            let outer = self.steer(text.secrecy);
            let result = self.capture(&template, template.0.main, dot);
            self.marks.steering = outer;
            self.layers.truncate(layers);
            result
        });
        match &mut result {
            Ok(value) => self.mark(value, text.secrecy),
            Err(fault) if text.secrecy.is_secret() && fault.code != Code::Limit => {
                *fault = Fault::new(fault.code, "a template in a secret value fails; the cause could quote the secret")
                    .at(text.pos.or(self.call_pos));
            }
            Err(_) => {}
        }
        result
    }

    fn parse_once(&mut self, key: (EcoBytes, Pos)) -> Result<Template> {
        if let Some(template) = self.parsed.get(&key) {
            return Ok(template.clone());
        }
        self.reserve_items(key.0.len())?;
        let template = Template::parse(&key.0, Origin::At(key.1), self.syntax).map_err(|fault| self.called(fault))?;
        self.allocate(template.0.size())?;
        self.parsed.insert(key, template.clone());
        Ok(template)
    }

    fn find(&self, name: &[u8]) -> Result<(Template, Body)> {
        let layered = self.layers.iter().rev().filter_map(|layer| Some((layer, *layer.0.defines.get(name)?)));
        let mut blank = None;
        for (template, body) in layered.chain(self.templates.get(name).map(|(template, body)| (template, *body))) {
            if !body.is_blank {
                return Ok((template.clone(), body));
            }
            blank = Some((template.clone(), body));
        }
        blank.ok_or_else(|| {
            let name = String::from_utf8_lossy(&name[..name.len().min(200)]);
            let mut names: Vec<_> = self.templates.names().collect();
            names.sort_unstable();
            failure(format!("no template \"{name}\" is defined")).suggest(&name, names)
        })
    }

    fn capture(&mut self, template: &Template, body: Body, dot: &Value) -> Result<Value> {
        let (start, call_pos) = (self.out.bytes.len(), self.call_pos);
        let result = self.run(template, body, dot);
        self.call_pos = call_pos;
        let spans = self.out.split_spans(start);
        let value = self.traced(&self.out.bytes[start..], spans);
        self.out.bytes.truncate(start);
        result.map(|()| value).map_err(|fault| self.called(fault))
    }

    #[cold]
    fn called(&self, fault: Fault) -> Fault {
        called_at(fault, self.call_pos)
    }

    pub fn host(&self) -> &'a dyn Host {
        self.host
    }

    /// State that functions keep between calls, such as compiled patterns.
    pub fn cache<T: Any + Default>(&mut self) -> &mut T {
        let index = self.caches.iter().position(|cache| cache.is::<T>()).unwrap_or_else(|| {
            self.caches.push(Box::new(T::default()));
            self.caches.len() - 1
        });
        self.caches[index].downcast_mut().expect("the cache was found by its type")
    }

    /// Starts a string whose parts keep their origins.
    pub fn text(&self, capacity: usize) -> Text {
        Text { bytes: Vec::with_capacity(capacity), spans: Vec::new(), traces: self.options.traces }
    }

    pub fn finish(&self, text: Text) -> Value {
        self.traced(&text.bytes, text.spans)
    }

    /// Ends a string that was made from the string `source` alone. It stands where `source` was set.
    pub fn finish_edit(&self, text: Text, source: &Value) -> Value {
        match source.spans() {
            Some(_) => Value { pos: source.pos, ..self.finish(text) },
            None => Value::from(text.bytes).with_origin(source.pos, source.secrecy),
        }
    }

    /// Replaces each `old` in the string `source`, and keeps the origins of the rest. `old` must not be empty.
    pub fn replace(&self, source: &Value, old: &[u8], new: &[u8]) -> Result<Value> {
        let bytes = source.bytes();
        let mut found = memchr::memmem::find_iter(bytes, old).peekable();
        if found.peek().is_none() {
            return Ok(source.clone());
        }
        let (mut text, mut done) = (self.text(bytes.len()), 0);
        for at in found {
            self.reserve(text.bytes.len() + size_of_val(&*text.spans) + new.len())?;
            text.push_slice(source, done..at);
            // The replacement stands where the first byte of `old` stood, and takes its origin.
            text.push_edited(source, at..at + 1, |part, out| {
                out.extend_from_slice(if part.is_empty() { part } else { new })
            });
            done = at + old.len();
        }
        text.push_slice(source, done..bytes.len());
        Ok(self.finish_edit(text, source))
    }

    /// [`Map::entries`], with the work of sorting them counted.
    pub fn entries(&mut self, map: &Map) -> Result<Vec<(EcoBytes, Value)>> {
        let entries = map.entries();
        let steps = entries.iter().map(|(key, _)| 1 + key.len() / budget::BYTES_PER_STEP).sum();
        self.spend(steps).map(|()| entries)
    }

    /// Sets a key of a map that templates can already see.
    pub fn store(&mut self, map: &Map, key: EcoBytes, mut value: Value) -> Result<()> {
        if map.is_nil() {
            return Err(failure("assignment to entry in nil map"));
        }
        if matches!(value.data, Data::List(_) | Data::Map(_) | Data::Object(_)) {
            self.changed_maps.watch(map);
        }
        self.mark(&mut value, self.marks.steering);
        if map.insert(key, value).is_none() { self.allocate(budget::ENTRY_BYTES) } else { Ok(()) }
    }
}

/// Adds a call to the chain that led to `fault`.
#[cold]
fn called_at(fault: Fault, pos: Pos) -> Fault {
    let is_listed = pos == fault.pos || fault.notes.iter().any(|(noted, _)| *noted == pos);
    match fault.pos {
        Pos::NONE => fault.at(pos),
        _ if is_listed || pos == Pos::NONE || fault.notes.len() >= MAX_NOTES => fault,
        _ => fault.note_at(pos, "called from here"),
    }
}
