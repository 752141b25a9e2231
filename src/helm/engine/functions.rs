//! The functions that helm adds to Sprig's.

use std::sync::LazyLock;

use base::{Code, Provenance, Result, Sources};
use gotemplate::{Evaluator, Function, List, ListType, Map, Param, Syntax, Value, failure};
use yaml::{Dialect, Layout, Node, PathStep, Secrecy, Tag};

use super::convert::{to_node, to_value};
use super::{secrecy, toml};
use crate::helm::values::tree;

pub const NO_VALUE: &[u8] = b"<no value>";

pub static SYNTAX: LazyLock<Syntax> = LazyLock::new(|| Syntax::new(sprig::functions().with(FUNCTIONS)));

const ANY: Param = Param::ANY;
const STRING: Param = Param::STRING;

static FUNCTIONS: &[Function] = &[
    Function::new("include", &[STRING, ANY.carried()], |evaluator, args| evaluator.include(args[0].bytes(), &args[1])),
    Function::new("tpl", &[STRING.carried(), ANY.carried()], |evaluator, args| {
        let output = evaluator.evaluate(&args[0], &args[1])?;
        evaluator.replace(&output, NO_VALUE, b"")
    }),
    Function::new("required", &[STRING.carried(), ANY.carried()], |_, args| {
        let is_missing = args[1].is_nil() || args[1].as_str().is_some_and(|text| text.is_empty());
        if is_missing { Err(failure(args[0].text())) } else { Ok(args[1].clone()) }
    }),
    // There is no cluster to ask, so the answer tells nothing of the question.
    Function::new("lookup", &[STRING.carried(); 4], |_, _| Ok(Map::new().into())),
    Function::of_host("toYaml", &[ANY.carried()]),
    Function::of_host("mustToYaml", &[ANY.carried()]),
    Function::new("toYamlPretty", &[ANY], to_yaml_pretty),
    Function::new("fromYaml", &[STRING.carried()], |evaluator, args| from_yaml(evaluator, &args[0], Shape::Map)),
    Function::new("fromYamlArray", &[STRING.carried()], |evaluator, args| from_yaml(evaluator, &args[0], Shape::List)),
    Function::new("fromJson", &[STRING], |evaluator, args| parse_json(evaluator, &args[0], Shape::Map)),
    Function::new("fromJsonArray", &[STRING], |evaluator, args| parse_json(evaluator, &args[0], Shape::List)),
    Function::new("toToml", &[ANY], |evaluator, args| {
        Ok(to_toml(evaluator, &args[0])?.unwrap_or_else(From::from).into())
    }),
    Function::new("mustToToml", &[ANY], |evaluator, args| Ok(to_toml(evaluator, &args[0])?.map_err(failure)?.into())),
    Function::new("fromToml", &[STRING], |evaluator, args| {
        evaluator.reserve_items(args[0].bytes().len())?;
        Ok(toml::read(&args[0].text()).map_or_else(|error| Shape::Map.error(error), |node| to_value(evaluator, &node)))
    }),
];

/// Runs the functions whose work depends on whether the render is traced.
pub fn call_with_tracing(name: &str, evaluator: &mut Evaluator, args: &[Value], traces: bool) -> Result<Value> {
    match to_yaml(evaluator, &args[0], traces) {
        Err(fault) if name == "toYaml" && fault.code != Code::Limit => Ok("".into()),
        // The writer's message could quote a key.
        Err(fault) if fault.code != Code::Limit => {
            Err(failure("the value holds a number or character that JSON cannot"))
        }
        outcome => outcome,
    }
}

/// Each line keeps the position and the mark of the value that it shows.
pub fn to_yaml(evaluator: &mut Evaluator, value: &Value, traces: bool) -> Result<Value> {
    let is_secret = evaluator.deep_secrecy(value)?.is_secret();
    let (node, mut printed, mut lines) = (to_node(evaluator, value, Secrecy::CLEAR), String::new(), Vec::new());
    if !is_secret && !traces {
        yaml::write_canonical(&node, &mut printed)?;
        return Ok(printed.strip_suffix('\n').unwrap_or(&printed).into());
    }
    yaml::write_canonical_traced(&node, &mut printed, &mut lines)?;
    let mut text = evaluator.text(printed.len());
    let printed = printed.strip_suffix('\n').unwrap_or(&printed);
    for (index, (line, traced)) in printed.split_inclusive('\n').zip(&lines).enumerate() {
        let starts_value = index == 0 || lines[index - 1].path != traced.path;
        let (key, rest) = line.split_at(if starts_value { clear_prefix(&node, &traced.path, line) } else { 0 });
        text.push(key.as_bytes());
        text.push_marked(rest.as_bytes(), traced.pos, traced.secrecy);
    }
    Ok(evaluator.finish(text))
}

/// The length of the indentation, dashes and key with which `line` starts the value at `path`, if the key is not a
/// secret.
fn clear_prefix(root: &Node, path: &[PathStep], line: &str) -> usize {
    let Some((last, above)) = path.split_last() else { return 0 };
    let holder = above.iter().try_fold(root, |node, step| match step {
        PathStep::Key(key) => tree::get(node, key),
        PathStep::Index(index) => node.items().get(*index),
    });
    let rest = line.trim_start_matches(' ').trim_start_matches("- ");
    let key_length = match last {
        // The keys of one map have one mark.
        PathStep::Key(key)
            if holder.and_then(|map| map.entries().first()).is_some_and(|it| !it.key.secrecy.is_secret()) =>
        {
            rest.get(key.len()..).and_then(|after| after.find(": ")).map_or(0, |colon| key.len() + colon + 2)
        }
        _ => 0,
    };
    line.len() - rest.len() + key_length
}

fn to_yaml_pretty(evaluator: &mut Evaluator, args: &[Value]) -> Result<Value> {
    fn prepare(node: &mut Node) {
        if node.resolved_tag() == Tag::Float {
            *node = Node::plain(node.shared_text(), node.pos);
        }
        node.items_mut().into_iter().flat_map(|items| items.make_mut()).for_each(prepare);
        if let Some(entries) = node.entries_mut() {
            yaml::sort_as_printed(entries);
            entries.make_mut().iter_mut().for_each(|entry| prepare(&mut entry.value));
        }
    }
    let (mut node, mut printed) = (to_node(evaluator, &args[0], Secrecy::CLEAR), String::new());
    prepare(&mut node);
    yaml::write_styled(&node, None, Layout { indent: 2, compact_lists: false }, &mut printed)?;
    Ok(printed.strip_suffix('\n').unwrap_or(&printed).into())
}

fn to_toml(evaluator: &Evaluator, value: &Value) -> Result<std::result::Result<String, &'static str>> {
    match value.is_nil() {
        true => Err(failure("TOML has no null")),
        false => Ok(toml::write(&to_node(evaluator, value, Secrecy::CLEAR))),
    }
}

/// What a function that parses text must return. A failure has this shape too, and charts test for it.
#[derive(Clone, Copy)]
enum Shape {
    Map,
    List,
}

impl Shape {
    fn error(self, message: String) -> Value {
        match self {
            Shape::Map => Map::from_iter([("Error", message.into())]).into(),
            Shape::List => List::new(vec![message.into()]).into(),
        }
    }

    /// `context` starts the message if `value` has another shape.
    fn expect(self, value: Value, context: &str) -> Value {
        let (fits, wanted) = match self {
            Shape::Map => (value.as_map().is_some(), "map[string]interface {}"),
            Shape::List => (value.as_list().is_some(), "[]interface {}"),
        };
        let found = match value.kind() {
            _ if fits => return value,
            "map" => "object",
            "slice" => "array",
            "float64" => "number",
            other => other,
        };
        self.error(format!("{context}json: cannot unmarshal {found} into Go value of type {wanted}"))
    }
}

fn from_yaml(evaluator: &mut Evaluator, text: &Value, shape: Shape) -> Result<Value> {
    evaluator.reserve_items(text.bytes().len())?;
    // Positions are needed only to find each scalar among the spans.
    let source = Sources::default().add(Provenance::File(String::new()), text.text().into_owned())?;
    // Beside merge keys, an alias has its own position, and so would not be found in the span of its anchor.
    let spans = text.spans().filter(|_| source.text.len() == text.bytes().len() && !tree::has_merge_keys(text.bytes()));
    let read = tree::read(&source).and_then(|documents| {
        let mut document = documents.into_iter().next().unwrap_or_else(|| Node::null(source.pos(0)));
        secrecy::take_origins(&mut document, &source, spans.unwrap_or_default(), text.pos, &|a, b| {
            evaluator.join(a, b)
        });
        yaml::through_json(&document, Dialect::Yaml11)
    });
    let (mut value, is_traced) = match read {
        Ok(node) if node.is_null() && matches!(shape, Shape::Map) => (Map::new().into(), false),
        Ok(node) if node.is_null() => (List::new(Vec::new()).into(), false),
        Ok(node) => {
            let value = shape.expect(to_value(evaluator, &node), "error unmarshaling JSON: while decoding JSON: ");
            (value, spans.is_some() && !node.is_scalar())
        }
        Err(fault) if fault.code == Code::Limit => bail!(Limit, "{}", fault.message),
        Err(fault) => {
            let line = source.line_and_column(fault.pos).0;
            (shape.error(format!("error converting YAML to JSON: yaml: line {line}: {}", fault.message)), false)
        }
    };
    // The evaluator takes the strings for parts of the argument, but aliases can multiply them.
    evaluator.deep_secrecy(&value)?;
    evaluator.allocate(text.bytes().len())?;
    if !is_traced {
        evaluator.mark(&mut value, text.secrecy);
    }
    Ok(value)
}

fn parse_json(evaluator: &mut Evaluator, text: &Value, shape: Shape) -> Result<Value> {
    Ok(match (sprig::json::decode(evaluator, text.bytes()), shape) {
        (Ok(value), Shape::Map) if value.is_nil() => Map::nil().into(),
        (Ok(value), Shape::List) if value.is_nil() => List::nil(ListType::ANY).into(),
        (Ok(value), _) => shape.expect(value, ""),
        (Err(fault), _) if fault.code == Code::Limit => return Err(fault),
        (Err(fault), _) => shape.error(fault.message.clone()),
    })
}
