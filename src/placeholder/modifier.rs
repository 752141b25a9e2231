//! What may follow a `|` in a placeholder.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::json_path::JsonPath;
use crate::diag::{Fault, Result};
use crate::source::Source;
use crate::yaml::{self, Dialect, Node};

const NAMES: [&str; 7] = ["base64encode", "base64decode", "sha256sum", "jsonParse", "yamlParse", "jsonPath", "indent"];

pub enum Modifier {
    Base64Encode,
    Base64Decode,
    Sha256Sum,
    JsonParse,
    YamlParse,
    JsonPath(JsonPath),
    Indent(u8),
}

/// A value on its way through the modifiers.
pub enum Datum {
    /// A string, which need not be UTF-8 once it has been decoded.
    Bytes(Vec<u8>),
    /// Anything else.
    Typed(Value),
}

impl From<Value> for Datum {
    fn from(value: Value) -> Datum {
        match value {
            Value::String(text) => Datum::Bytes(text.into_bytes()),
            other => Datum::Typed(other),
        }
    }
}

impl Datum {
    /// What is no string becomes its JSON.
    pub fn into_bytes(self) -> Vec<u8> {
        match self {
            Datum::Bytes(bytes) => bytes,
            Datum::Typed(value) => value.to_string().into_bytes(),
        }
    }

    pub fn is_collection(&self) -> bool {
        matches!(self, Datum::Typed(Value::Array(_) | Value::Object(_)))
    }
}

impl Modifier {
    pub fn parse(written: &str, is_secret: bool) -> Result<Modifier> {
        let (name, argument) = written.split_once(char::is_whitespace).unwrap_or((written, ""));
        let wrong = |needed: &str| fault!("placeholder-syntax", "the modifier `{name}` takes {needed}");
        Ok(match (name, argument.trim()) {
            ("base64encode", "") => Modifier::Base64Encode,
            ("base64decode", "") => Modifier::Base64Decode,
            ("sha256sum", "") => Modifier::Sha256Sum,
            ("jsonParse", "") => Modifier::JsonParse,
            ("yamlParse", "") => Modifier::YamlParse,
            ("jsonPath", path) => Modifier::JsonPath(JsonPath::parse(path).ok_or_else(|| {
                wrong("an expression such as `{.hosts[0].name}`").note(
                    "fields, indexes, slices, `*`, `..` and filters with `==` or `!=` are supported; `range` is not",
                )
            })?),
            ("indent", width) => Modifier::Indent(width.parse().map_err(|_| wrong("a number up to 255"))?),
            _ if NAMES.contains(&name) => return Err(wrong("no argument")),
            _ if is_secret => bail!("placeholder-syntax", "a placeholder here has an unknown modifier"),
            _ => return Err(fault!("placeholder-syntax", "there is no modifier `{name}`").suggest(name, NAMES)),
        })
    }

    /// No fault quotes the value, or passes on what a parser says of it.
    pub fn apply(&self, datum: Datum) -> Result<Datum> {
        let unfit = |problem: &str| Fault::new("placeholder-modifier", problem);
        let parse_json =
            |bytes: &[u8]| serde_json::from_slice::<Value>(bytes).map_err(|_| unfit("the value is not JSON"));
        let bytes = datum.into_bytes();
        Ok(match self {
            Modifier::Base64Encode => Datum::Bytes(BASE64_STANDARD.encode(bytes).into_bytes()),
            Modifier::Base64Decode => {
                let joined: Vec<u8> = bytes.into_iter().filter(|byte| !b"\r\n".contains(byte)).collect();
                Datum::Bytes(BASE64_STANDARD.decode(joined).map_err(|_| unfit("the value is not base64"))?)
            }
            Modifier::Sha256Sum => {
                Datum::Bytes(Sha256::digest(bytes).iter().flat_map(|byte| format!("{byte:02x}").into_bytes()).collect())
            }
            Modifier::JsonParse => parse_json(&bytes)?.into(),
            Modifier::YamlParse => parse_yaml(bytes).ok_or_else(|| unfit("the value is not YAML"))?.into(),
            Modifier::JsonPath(path) => Datum::Bytes(
                path.print(&parse_json(&bytes)?).ok_or_else(|| unfit("`jsonPath` finds nothing in the value"))?,
            ),
            Modifier::Indent(width) => {
                let lines = bytes.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
                Datum::Bytes(lines.collect::<Vec<_>>().join(format!("\n{:1$}", "", usize::from(*width)).as_bytes()))
            }
        })
    }
}

fn parse_yaml(bytes: Vec<u8>) -> Option<Value> {
    let documents = yaml::read(&Source::detached(String::from_utf8(bytes).ok()?)).ok()?;
    to_json(&yaml::through_json(documents.first()?, Dialect::Yaml11).ok()?).ok()
}

pub fn to_json(node: &Node) -> Result<Value> {
    let mut text = zeroize::Zeroizing::new(String::new());
    yaml::write_json(node, &mut text, None)?;
    serde_json::from_str(&text)
        .map_err(|_| fault!(at node.pos, "limit", "a secret nests deeper than the limit of 128 levels"))
}
