//! The functions that Argo CD adds to Sprig's.

use base::Result;
use gotemplate::{Data, Evaluator, Function, List, Map, Param, Value, failure};
use yaml::printed::read_detached;
use yaml::{Dialect, Node};

use crate::helm;

const MAX_NAME_BYTES: usize = 253;
const DEFAULT_SLUG_BYTES: usize = 50;

pub static ALL: &[Function] = &[
    Function::new("normalize", &[Param::STRING], |_, args| Ok(normalize(&args[0].text()).into())),
    Function::new("slugify", &[], slugify).variadic(Param::ANY),
    // The host runs helm's function of this name, which does the same.
    Function::of_host("toYaml", &[Param::ANY.carried()]),
    Function::new("fromYaml", &[Param::STRING], |evaluator, args| from_yaml(evaluator, &args[0], Map::new().into())),
    Function::new("fromYamlArray", &[Param::STRING], |evaluator, args| {
        from_yaml(evaluator, &args[0], List::new(Vec::new()).into())
    }),
];

/// `node` as it is read through JSON, in which every number is a float.
pub fn value_of(evaluator: &Evaluator, node: &Node) -> Result<Value> {
    Ok(helm::to_value(evaluator, &yaml::through_json(node, Dialect::Yaml11)?))
}

/// `name` as a DNS name.
pub fn normalize(name: &str) -> String {
    let valid = |c: char| if c.is_ascii_alphanumeric() || c == '.' { c.to_ascii_lowercase() } else { '-' };
    name.chars().map(valid).take(MAX_NAME_BYTES).collect::<String>().trim_matches(['-', '.']).to_owned()
}

/// `slugify [MAX_LENGTH [KEEPS_WORDS]] NAME`.
fn slugify(_: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let Some((name, options)) = args.split_last() else { return Ok("".into()) };
    let (length, keeps_words) =
        match (name.as_str(), options.first().map(|it| &it.data), options.get(1).map(|it| &it.data)) {
            (Some(_), None, _) => (DEFAULT_SLUG_BYTES, true),
            (Some(_), Some(Data::Int(length, _)), None) => (usize::try_from(*length).unwrap_or(0), true),
            (Some(_), Some(Data::Int(length, _)), Some(Data::Bool(keeps))) => {
                (usize::try_from(*length).unwrap_or(0), *keeps)
            }
            _ => {
                return Err(failure(
                    "it takes a whole number, a boolean and a string, of which the first two are optional",
                ));
            }
        };
    let name = normalize(&name.text());
    let slug = name.split(['-', '.']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    let end = match slug.get(..=length) {
        Some(start) if length > 0 => start.rfind('-').filter(|_| keeps_words).unwrap_or(length),
        _ => slug.len(),
    };
    Ok(slug[..end].trim_end_matches('-').into())
}

/// `empty` is the result for an empty text, and has the kind that any other must have.
fn from_yaml(evaluator: &mut Evaluator, text: &Value, empty: Value) -> Result<Value> {
    evaluator.reserve_items(text.bytes().len())?;
    let Some(document) = read_detached(text.text())?.into_iter().next().filter(|it| !it.is_null()) else {
        return Ok(empty);
    };
    let value = value_of(evaluator, &document)?;
    if value.kind() == empty.kind() { Ok(value) } else { Err(failure(format!("the text holds {}", document.shape()))) }
}
