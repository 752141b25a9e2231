//! Values that are not yet what the cluster will get.

use base::Sources;
use yaml::{Node, REDACTED};

use crate::model::schema::json::{JsonType, Known};
use crate::sops::ENVELOPE_START;

/// What a generator makes of [`REDACTED`] in a Secret.
const ENCODED_MARKER: &str = "UkVEQUNURUQ=";

/// Whether a later step replaces a part of `text`: Flux, a template, a placeholder's store or decryption.
///
/// A short placeholder such as `<key>` counts only in an object that names a store.
pub fn is_pending(text: &str, has_store: bool) -> bool {
    let starts = ["${", "{{", "<path:", ENVELOPE_START, REDACTED];
    let is_marker = |at: usize| starts.iter().any(|start| text.as_bytes()[at..].starts_with(start.as_bytes()));
    memchr::memchr3_iter(b'$', b'{', b'<', text.as_bytes())
        .chain(memchr::memchr2_iter(b'E', b'R', text.as_bytes()))
        .any(is_marker)
        || text == ENCODED_MARKER
        || (has_store && text.split_once('<').is_some_and(|(_, rest)| rest.contains('>')))
}

pub fn known(scalar: &Node, has_store: bool, sources: &Sources) -> Known {
    if scalar.secrecy.index().is_some() {
        recorded_type(scalar, sources).map_or(Known::Nothing, Known::Type)
    } else if is_pending(scalar.text(), has_store) {
        Known::Nothing
    } else {
        Known::Value
    }
}

/// The type at the end of the envelope that a redacted value stands for.
fn recorded_type(scalar: &Node, sources: &Sources) -> Option<JsonType> {
    let source = sources.containing(scalar.pos).filter(|_| scalar.text() == REDACTED)?;
    let written = source.text.get(source.offset(scalar.pos)..)?.trim_start_matches(['"', '\'']);
    let (envelope, _) = written.strip_prefix(ENVELOPE_START)?.split_once(']')?;
    match envelope.rsplit_once(",type:")?.1 {
        "str" => Some(JsonType::String),
        // A float may be a whole number, as every number of a JSON file is stored.
        "int" | "float" => Some(JsonType::Integer),
        "bool" => Some(JsonType::Boolean),
        _ => None,
    }
}
