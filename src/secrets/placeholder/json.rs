//! JSON whose numbers keep their digits, as in Vault's client. A rounded account number is a wrong secret.

use base::Result;
use base::regex::Regex;
use yaml::{Node, Tag};

use super::modifier::parse_json;

pub fn parse_keeping_digits(bytes: &[u8]) -> Option<Node> {
    let mut tree = parse_json(bytes)?;
    // With its numbers in quotes, the text gives a tree of the same shape that has them as they were written.
    let string_or_number = Regex::new(r#""(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*"#).ok()?;
    let (text, mut quoted, mut done) = (str::from_utf8(bytes).ok()?, String::new(), 0);
    for number in string_or_number.find_all(text).filter(|found| bytes[found.start] != b'"') {
        quoted.extend([&text[done..number.start], "\"", &text[number.clone()], "\""]);
        done = number.end;
    }
    let quoted = parse_json((quoted + &text[done..]).as_bytes())?;
    let mut written = Vec::new();
    quoted.for_each_scalar(&mut |scalar| written.push(scalar.shared_text()));
    let mut written = written.into_iter();
    tree.for_each_scalar_mut(&mut |scalar| match written.next() {
        Some(text) if is_number(scalar) && text != scalar.text() => {
            *scalar = Node::tagged(text, Tag::Float, scalar.pos)
        }
        _ => {}
    });
    Some(tree)
}

/// Compact, and with each number as it was written.
pub fn print(node: &Node) -> Result<String> {
    let mut text = String::new();
    append(node, &mut text).map(|()| text)
}

fn append(node: &Node, text: &mut String) -> Result<()> {
    if is_number(node) {
        text.push_str(node.text());
        return Ok(());
    } else if node.is_scalar() {
        return yaml::write_json(node, text, None);
    }
    text.push(if node.is_map() { '{' } else { '[' });
    let fields = node.entries().iter().map(|entry| (Some(&entry.key), &entry.value));
    for (index, (key, value)) in fields.chain(node.items().iter().map(|item| (None, item))).enumerate() {
        if index > 0 {
            text.push(',');
        }
        if let Some(key) = key {
            yaml::write_json(&Node::string(key.shared_text(), key.pos), text, None)?;
            text.push(':');
        }
        append(value, text)?;
    }
    text.push(if node.is_map() { '}' } else { ']' });
    Ok(())
}

fn is_number(node: &Node) -> bool {
    node.is_scalar() && matches!(node.resolved_tag(), Tag::Int | Tag::Float)
}
