//! Writes that follow kustomize's rules for style: a field keeps its quoting, and quoting can decide a value's type.

use base::{Pos, Result};
use ecow::EcoString;
use yaml::{Entry, Node, Style, Tag, Value};

/// Null, `{}` or `[]`.
pub fn is_empty(node: &Node) -> bool {
    if node.is_scalar() { node.is_null() } else { node.items().is_empty() && node.entries().is_empty() }
}

/// Replaces `slot` and keeps its style, so a number written over a quoted value becomes a string.
pub fn overwrite(slot: &mut Node, mut value: Node) {
    let kept = slot.style();
    match value.value_mut() {
        Value::Scalar { tag, style, .. } => {
            if *tag == Tag::Implicit && *style != Style::Plain {
                *tag = Tag::Str;
            }
            *style = if kept == Style::Flow { Style::Plain } else { kept };
        }
        Value::Seq { style, .. } | Value::Map { style, .. } => {
            *style = if kept == Style::Flow { Style::Flow } else { Style::Plain };
        }
    }
    *slot = value;
}

/// [`overwrite`] for a field that must be a scalar.
pub fn overwrite_text(slot: &mut Node, value: Node) -> Result<()> {
    if !slot.is_scalar() {
        let fault = fault!(at slot.pos, WrongType, "expected a scalar here, but found {}", slot.shape());
        return Err(fault.note_at(value.pos, "the value to write comes from here"));
    }
    overwrite(slot, value);
    Ok(())
}

/// Changes a scalar's text alone: a string stays a string, and a number must stay a number.
pub fn set_text_keeping_type(slot: &mut Node, new_text: EcoString) {
    let resolved = slot.resolved_tag();
    if let Value::Scalar { text, tag, style } = slot.value_mut() {
        *text = new_text;
        if *style == Style::Plain && *tag != Tag::Untyped {
            *tag = resolved;
        }
    }
}

/// A scalar that a transformer made. Written over a plain one, it has the type that its text reads as.
pub fn untyped(text: impl Into<EcoString>, pos: Pos) -> Node {
    Node::tagged(text, Tag::Untyped, pos)
}

/// A plain string that YAML 1.1 would misread.
pub fn is_ambiguous(node: &Node) -> bool {
    let text = node.text();
    // Only text that a transformer made can be plain and still look like a collection or comment.
    let is_made = matches!(node.value(), Value::Scalar { tag: Tag::Str | Tag::Untyped, .. });
    let has_syntax = || {
        let bytes = text.as_bytes();
        (matches!(bytes, [b'[' | b'{' | b'#', ..] | [b'-', b' ', ..] | [.., b':']) || text.contains(": "))
            && !text.contains('\n')
    };
    node.style() == Style::Plain
        && !text.is_empty()
        && (yaml::is_non_string_in_yaml11(text) || (is_made && has_syntax()))
        && is_string(node)
}

/// Until it is printed, an untyped scalar counts as a string whatever its text.
pub fn is_string(node: &Node) -> bool {
    matches!(node.value(), Value::Scalar { tag: Tag::Untyped, .. }) || node.resolved_tag() == Tag::Str
}

/// An ambiguous string gains quotes when it is stored, and later writes to its field inherit them.
pub fn quote_if_ambiguous(mut node: Node) -> Node {
    if let (true, Value::Scalar { style, .. }) = (is_ambiguous(&node), node.value_mut()) {
        *style = Style::DoubleQuoted;
    }
    node
}

/// Adds a field that `map` lacks.
pub fn append_field(map: &mut Node, key: Node, value: Node) {
    if let Some(entries) = map.entries_mut() {
        entries.push(Entry { key, value: quote_if_ambiguous(value) });
    }
}

/// Overwrites or appends a field of a map.
pub fn set_field(map: &mut Node, key: &str, value: Node) {
    match map.get_mut(key) {
        Some(slot) => overwrite(slot, value),
        None => append_field(map, Node::string(key, value.pos), value),
    }
}

/// Refuses to copy `value` to `depth` levels down if repeating that could exhaust the stack or memory.
pub fn check_copy(value: &Node, depth: usize) -> Result<()> {
    fn fits(node: &Node, depth: usize, nodes: &mut usize) -> bool {
        *nodes += 1;
        let mut children = node.items().iter().chain(node.entries().iter().map(|entry| &entry.value));
        depth <= yaml::MAX_DEPTH && *nodes <= 1_000_000 && children.all(|child| fits(child, depth + 1, nodes))
    }
    if !fits(value, depth, &mut 0) {
        bail!(Limit, "this copy would exceed the limit of 1,000 levels of nesting or of 1,000,000 nodes");
    }
    Ok(())
}
