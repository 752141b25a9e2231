//! What a scalar's text means.

use base::{Fault, Result, go};

use super::{Node, Style, Tag, Timestamp, Value, number};

/// kustomize reads YAML with two libraries, which type plain text differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Resources: only `true` and `false` are booleans, and dates are timestamps.
    Resource,
    /// Kustomization files and JSON patches: `yes`, `on` and the like are booleans too, and dates stay text.
    Yaml11,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Scalar<'a> {
    Null,
    Bool(bool),
    /// Within the range of `i64` or `u64`.
    Int(i128),
    Float(f64),
    Timestamp(Timestamp),
    Str(&'a str),
    Binary(Vec<u8>),
}

impl Scalar<'_> {
    fn tag(&self) -> Tag {
        match self {
            Scalar::Null => Tag::Null,
            Scalar::Bool(_) => Tag::Bool,
            Scalar::Int(_) => Tag::Int,
            Scalar::Float(_) => Tag::Float,
            Scalar::Timestamp(_) => Tag::Timestamp,
            Scalar::Str(_) => Tag::Str,
            Scalar::Binary(_) => Tag::Binary,
        }
    }
}

impl Node {
    /// A scalar's type in a resource, stated or not. A collection has [`Tag::Implicit`].
    pub fn resolved_tag(&self) -> Tag {
        match self.value() {
            Value::Scalar { text, tag: Tag::Implicit | Tag::Untyped, style: Style::Plain } if text == "<<" => {
                Tag::Merge
            }
            Value::Scalar { text, tag: Tag::Implicit | Tag::Untyped, style: Style::Plain } => {
                resolve(text, Dialect::Resource).tag()
            }
            Value::Scalar { tag: Tag::Implicit | Tag::Untyped, .. } => Tag::Str,
            Value::Scalar { tag, .. } => *tag,
            _ => Tag::Implicit,
        }
    }

    /// A scalar's value in a resource. It is a fault if the text does not fit a stated tag, or the node is not a
    /// scalar.
    pub fn typed(&self) -> Result<Scalar<'_>> {
        self.typed_in(Dialect::Resource)
    }

    #[inline]
    pub fn typed_in(&self, dialect: Dialect) -> Result<Scalar<'_>> {
        match self.value() {
            Value::Scalar { text, tag: Tag::Implicit | Tag::Untyped, style: Style::Plain } => {
                Ok(resolve(text, dialect))
            }
            Value::Scalar { text, tag: Tag::Implicit | Tag::Untyped | Tag::Str | Tag::Merge, .. } => {
                Ok(Scalar::Str(text))
            }
            Value::Scalar { tag, .. } => self.typed_as(*tag, dialect),
            _ => Err(fault!(at self.pos, WrongType, "expected a scalar, but found {}", self.shape())),
        }
    }

    fn typed_as(&self, tag: Tag, dialect: Dialect) -> Result<Scalar<'_>> {
        let text = self.text();
        let value = match (tag, resolve(text, dialect)) {
            (Tag::Binary, _) => go::decode_base64(text).map(|bytes| Scalar::Binary(bytes.to_vec())),
            (Tag::Float, Scalar::Int(whole)) => i64::try_from(whole).ok().map(|whole| Scalar::Float(whole as f64)),
            (Tag::Timestamp, Scalar::Str(_)) => Timestamp::parse(text).map(|_| Scalar::Str(text)),
            (_, value) => Some(value).filter(|value| value.tag() == tag),
        };
        value.ok_or_else(|| self.unfit_for(tag))
    }

    #[cold]
    fn unfit_for(&self, tag: Tag) -> Fault {
        let wanted = match tag {
            Tag::Null => "null",
            Tag::Bool => "a boolean",
            Tag::Int => "an integer",
            Tag::Float => "a number",
            Tag::Timestamp => "a timestamp",
            _ => "base64",
        };
        fault!(at self.pos, WrongType, "this value must be {wanted} to fit its tag `{}`", tag.spelling())
    }
}

impl Tag {
    pub(super) fn spelling(self) -> &'static str {
        match self {
            Tag::Implicit | Tag::Untyped => "",
            Tag::Null => "!!null",
            Tag::Bool => "!!bool",
            Tag::Int => "!!int",
            Tag::Float => "!!float",
            Tag::Timestamp => "!!timestamp",
            Tag::Str => "!!str",
            Tag::Binary => "!!binary",
            Tag::Merge => "!!merge",
        }
    }
}

/// Whether `text` may be anything but an ordinary string. Most text fails this by its first byte and length.
#[inline(always)]
pub(super) fn may_be_non_string(text: &str) -> bool {
    match text.as_bytes() {
        [] | [b'0'..=b'9' | b'+' | b'-' | b'.', ..] => true,
        _ if text.len() > 5 => false,
        // The third letter of `null`, `true` and `false` rules out `name` and `type`.
        [first, _, third, _, ..] => is_one_of(*third, b"lu") && is_one_of(*first, b"ntf"),
        [first, ..] => matches!(first, b'~' | b'<') || is_one_of(*first, b"nyo"),
    }
}

#[inline(always)]
fn is_one_of<const N: usize>(letter: u8, lower_case: &[u8; N]) -> bool {
    lower_case.iter().any(|&known| known == letter.to_ascii_lowercase())
}

/// The text of a node that is this very string in any dialect and any place, as a glance shows of most.
#[inline(always)]
pub(super) fn evident_string(node: &Node) -> Option<&str> {
    match node.value() {
        Value::Scalar { text, tag: Tag::Implicit | Tag::Untyped | Tag::Str, style }
            if *style != Style::Folded && !may_be_non_string(text) =>
        {
            Some(text)
        }
        _ => None,
    }
}

/// The value of plain text.
#[inline]
pub(super) fn resolve(text: &str, dialect: Dialect) -> Scalar<'_> {
    if may_be_non_string(text) { resolve_candidate(text, dialect) } else { Scalar::Str(text) }
}

fn resolve_candidate(text: &str, dialect: Dialect) -> Scalar<'_> {
    let is_yaml11 = dialect == Dialect::Yaml11;
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Scalar::Null,
        "true" | "True" | "TRUE" => Scalar::Bool(true),
        "false" | "False" | "FALSE" => Scalar::Bool(false),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" if is_yaml11 => Scalar::Bool(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" if is_yaml11 => Scalar::Bool(false),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Scalar::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Scalar::Float(f64::NEG_INFINITY),
        ".nan" | ".NaN" | ".NAN" => Scalar::Float(f64::NAN),
        _ if text.as_bytes()[0] > b'9' => Scalar::Str(text),
        _ => number::parse(text)
            .or_else(|| Timestamp::parse(text).filter(|_| !is_yaml11).map(Scalar::Timestamp))
            .unwrap_or(Scalar::Str(text)),
    }
}

/// Whether YAML 1.1 reads this plain text as null, a boolean or a number.
pub fn is_non_string_in_yaml11(text: &str) -> bool {
    !matches!(resolve(text, Dialect::Yaml11), Scalar::Str(_))
}

/// Whether go-yaml quotes this string so that no reader takes it for another type.
#[inline]
pub(super) fn needs_quotes_to_stay_string(text: &str) -> bool {
    may_be_non_string(text) && (is_non_string_in_yaml11(text) || Timestamp::parse(text).is_some() || is_base60(text))
}

/// YAML 1.1's numbers such as `12:30:05.5`, which go-yaml quotes though it does not read them.
fn is_base60(text: &str) -> bool {
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit()) {
        return false;
    }
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let is_place = |place: &str| matches!(place.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
    whole.split_once(':').is_some_and(|(first, rest)| digits(first) && rest.split(':').all(is_place))
        && digits(fraction)
}
