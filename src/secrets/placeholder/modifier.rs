//! What may follow a `|` in a placeholder.

use base::{Code, Fault, Result, go};
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};
use yaml::printed::read_detached;
use yaml::{Dialect, Node, Tag};

use super::json;
use super::json_path::JsonPath;
use crate::sops::store::read_json;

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
    Typed(Node),
}

impl Datum {
    pub fn of(value: &Node) -> Datum {
        if value.resolved_tag() == Tag::Str { Datum::Bytes(value.text().into()) } else { Datum::Typed(value.clone()) }
    }

    /// What is no string becomes its JSON.
    pub fn into_bytes(self) -> Result<Vec<u8>> {
        match self {
            Datum::Bytes(bytes) => Ok(bytes),
            Datum::Typed(value) => json::print(&value).map(String::into_bytes),
        }
    }
}

impl Modifier {
    pub fn parse(written: &str, is_secret: bool) -> Result<Modifier> {
        let (name, argument) = written.split_once(char::is_whitespace).unwrap_or((written, ""));
        let wrong = |needed: &str| fault!(PlaceholderSyntax, "the modifier `{name}` takes {needed}");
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
            _ if is_secret => bail!(PlaceholderSyntax, "a placeholder here has an unknown modifier"),
            _ => return Err(fault!(PlaceholderSyntax, "there is no modifier `{name}`").suggest(name, NAMES)),
        })
    }

    /// No fault quotes the value, or passes on what a parser says of it.
    pub fn apply(&self, datum: Datum) -> Result<Datum> {
        let unfit = |problem: &str| Fault::new(Code::PlaceholderModifier, problem);
        let not_json = || unfit("the value is not JSON");
        // kubectl reads the numbers in a text as floats, and takes those of a map or list as they are.
        let parse = if matches!(datum, Datum::Typed(_)) { json::parse_keeping_digits } else { parse_json };
        let json = |bytes: &[u8]| parse(bytes).ok_or_else(not_json);
        let bytes = datum.into_bytes()?;
        Ok(match self {
            Modifier::Base64Encode => Datum::Bytes(BASE64_STANDARD.encode(bytes).into_bytes()),
            Modifier::Base64Decode => {
                Datum::Bytes(go::decode_base64(bytes).ok_or_else(|| unfit("the value is not base64"))?.to_vec())
            }
            Modifier::Sha256Sum => {
                Datum::Bytes(Sha256::digest(bytes).iter().flat_map(|byte| format!("{byte:02x}").into_bytes()).collect())
            }
            Modifier::JsonParse => Datum::of(&json(&bytes)?),
            Modifier::YamlParse => Datum::of(&parse_yaml(bytes).ok_or_else(|| unfit("the value is not YAML"))?),
            Modifier::JsonPath(path) => {
                Datum::Bytes(path.print(&json(&bytes)?).ok_or_else(|| unfit("`jsonPath` finds nothing in the value"))?)
            }
            Modifier::Indent(width) => {
                let lines = bytes.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
                Datum::Bytes(lines.collect::<Vec<_>>().join(format!("\n{:1$}", "", usize::from(*width)).as_bytes()))
            }
        })
    }
}

fn parse_yaml(bytes: Vec<u8>) -> Option<Node> {
    let documents = read_detached(String::from_utf8(bytes).ok()?).ok()?;
    yaml::through_json(documents.first()?, Dialect::Yaml11).ok()
}

/// With each scalar in its normal form, so that equal values have equal text.
pub fn parse_json(bytes: &[u8]) -> Option<Node> {
    yaml::through_json(&read_json(bytes)?, Dialect::Resource).ok()
}
