//! Between the SOPS tree and YAML nodes, comments included.

use base::{Pos, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ecow::{EcoString, EcoVec, eco_format};
use rustc_hash::FxHashSet;
use yaml::{Comment, Comments, Entry, Node, Scalar, Secrecy, Style, Tag, Value};

use super::tree::{self, Content, Document, Field, Leaf, Member};

/// The width at which go-yaml breaks the base64 of a `!!binary` value.
const BINARY_LINE_BYTES: usize = 70;

/// The document whose root is `root`, with each comment before the field that it stands above or beside.
pub fn to_document(root: &Node, comments: &Comments) -> Result<Document> {
    if !root.is_map() && !root.is_null() {
        bail!(at root.pos, SopsUnsupported, "a SOPS document must be a map, but this is {}", root.shape());
    }
    let around = comments.of_document(root);
    let mut members = Vec::new();
    add_lines(&mut members, around.map(|comment| &comment.head), false);
    members.extend(to_members(root, comments, comments.of(root))?);
    add_lines(&mut members, around.map(|comment| &comment.foot), false);
    Ok(members)
}

fn add_lines(members: &mut Vec<Member>, comment: Option<&String>, inline: bool) {
    let lines = comment.into_iter().flat_map(|text| text.lines()).filter_map(|line| line.strip_prefix('#'));
    members.extend(lines.map(|text| Member::Comment(tree::Comment { text: text.into(), inline })));
}

/// `own` holds the collection's own comments, unless its parent has taken them.
fn to_members(collection: &Node, comments: &Comments, own: Option<&Comment>) -> Result<Vec<Member>> {
    let mut members = Vec::with_capacity(collection.items().len() + collection.entries().len());
    let add_above = |members: &mut Vec<Member>, comment: Option<&Comment>, inline| {
        add_lines(members, comment.map(|comment| &comment.head), false);
        add_lines(members, comment.map(|comment| &comment.line), inline);
    };
    let add_below = |members: &mut Vec<Member>, comment: Option<&Comment>| {
        add_lines(members, comment.map(|comment| &comment.foot), false);
    };
    add_above(&mut members, own, false);
    for item in collection.items() {
        add_above(&mut members, comments.of(item), true);
        members.push(to_field(None, item, comments, None)?);
        add_below(&mut members, comments.of(item));
    }
    for Entry { key, value } in collection.entries() {
        let (beside, inside) = if value.is_scalar() { (comments.of(value), None) } else { (None, comments.of(value)) };
        add_above(&mut members, comments.of(key), false);
        add_above(&mut members, beside, true);
        members.push(to_field(Some(key), value, comments, inside)?);
        add_below(&mut members, beside);
        add_below(&mut members, comments.of(key));
    }
    add_below(&mut members, own);
    Ok(members)
}

fn to_field(key: Option<&Node>, value: &Node, comments: &Comments, own: Option<&Comment>) -> Result<Member> {
    if let Some(key) = key.filter(|key| !matches!(key.resolved_tag(), Tag::Str | Tag::Merge)) {
        return Err(fault!(at key.pos, NonStringKey, "a key in a SOPS file must be a string").hint("put it in quotes"));
    }
    let content = match value.value() {
        Value::Seq { .. } => Content::List(to_members(value, comments, own)?),
        Value::Map { .. } => Content::Map(to_members(value, comments, own)?),
        Value::Scalar { .. } => to_leaf(value)?.map_or(Content::Null, Content::Leaf),
    };
    Ok(Member::Field(Field {
        key: key.map(Node::shared_text).unwrap_or_default(),
        key_pos: key.unwrap_or(value).pos,
        content,
        pos: value.pos,
        secret: value.secrecy.is_secret(),
    }))
}

fn to_leaf(scalar: &Node) -> Result<Option<Leaf>> {
    Ok(Some(match scalar.typed()? {
        Scalar::Null => return Ok(None),
        Scalar::Str(_) => Leaf::Text(scalar.shared_text()),
        Scalar::Binary(bytes) => Leaf::string(&bytes),
        Scalar::Bool(value) => Leaf::Bool(value),
        Scalar::Float(value) => Leaf::Float(value),
        Scalar::Timestamp(time) => Leaf::Time(time),
        Scalar::Int(value) => Leaf::Int(value.try_into().map_err(|_| {
            fault!(at scalar.pos, SopsUnsupported, "this integer is too large for SOPS").hint("put it in quotes")
        })?),
    }))
}

/// Makes the nodes that a YAML reader would give for what sops prints.
#[derive(Default)]
pub struct NodeMaker {
    /// sops prints JSON, not YAML.
    pub json: bool,
    /// The mark for values that were encrypted.
    pub secrecy: Secrecy,
    /// Where comments are wanted. The table goes by position, so each node then gets a made-up one.
    pub comments: Option<Comments>,
    pub made: u32,
}

impl NodeMaker {
    pub fn document(&mut self, members: &[Member]) -> Node {
        self.collection(members, false, tree::fields(members).next().map_or(Pos::NONE, |field| field.key_pos))
    }

    pub fn value(&mut self, field: &Field) -> Node {
        match &field.content {
            Content::Null => Node::null(self.place(field.pos)),
            Content::List(items) => self.collection(items, true, field.pos),
            Content::Map(entries) => self.collection(entries, false, field.pos),
            Content::Leaf(leaf) => {
                let secrecy = if field.secret { self.secrecy } else { Secrecy::CLEAR };
                Node::new(self.scalar(leaf), self.place(field.pos)).with_secrecy(secrecy)
            }
        }
    }

    fn place(&mut self, pos: Pos) -> Pos {
        self.made += 1;
        if self.comments.is_some() { Pos::from_bits(self.made) } else { pos }
    }

    fn collection(&mut self, members: &[Member], is_list: bool, pos: Pos) -> Node {
        let style = if self.json || tree::fields(members).next().is_none() { Style::Flow } else { Style::Plain };
        let value = if is_list {
            Value::seq(tree::fields(members).map(|field| self.value(field)).collect(), style)
        } else {
            let mut entries = EcoVec::with_capacity(members.len());
            for field in tree::fields(members) {
                let key = Node::new(self.string(&field.key), self.place(field.key_pos));
                entries.push(Entry { key, value: self.value(field) });
            }
            Value::map(entries, style)
        };
        let node = Node::new(value, self.place(pos));
        if let Some(comments) = &mut self.comments {
            attach_comments(members, &node, comments);
        }
        node
    }

    fn scalar(&self, leaf: &Leaf) -> Value {
        let plain = |text: EcoString| Value::Scalar { text, tag: Tag::Implicit, style: Style::Plain };
        match leaf {
            Leaf::Text(text) => self.string(text),
            Leaf::Bytes(bytes) => binary(bytes),
            Leaf::Int(value) => plain(eco_format!("{value}")),
            Leaf::Bool(value) => plain(eco_format!("{value}")),
            Leaf::Time(time) if self.json => self.string(&eco_format!("{time}")),
            Leaf::Time(time) => plain(eco_format!("{time}")),
            Leaf::Float(value) => {
                let in_yaml = Node::tagged(yaml::format_float(*value), Tag::Float, Pos::NONE);
                let mut in_json = String::new();
                match self.json && yaml::write_json(&in_yaml, &mut in_json, None).is_ok() {
                    // Without its tag this would be the integer, which has no sign.
                    true if in_json == "-0" => in_yaml.value().clone(),
                    true => plain(in_json.into()),
                    false => plain(in_yaml.shared_text()),
                }
            }
        }
    }

    fn string(&self, text: &EcoString) -> Value {
        let (tag, style) = match text.as_str() {
            _ if self.json => (Tag::Implicit, Style::DoubleQuoted),
            "<<" => (Tag::Merge, Style::Plain),
            other => (Tag::Str, string_style(other)),
        };
        Value::Scalar { text: text.clone(), tag, style }
    }
}

/// The writer adds the quotes that punctuation calls for.
fn string_style(text: &str) -> Style {
    if text.contains('\n') {
        Style::Literal
    } else if yaml::is_non_string_in_yaml11(text) || yaml::Timestamp::parse(text).is_some() {
        Style::DoubleQuoted
    } else {
        Style::Plain
    }
}

fn binary(bytes: &[u8]) -> Value {
    let encoded = BASE64_STANDARD.encode(bytes);
    if encoded.len() < BINARY_LINE_BYTES {
        return Value::Scalar { text: encoded.into(), tag: Tag::Binary, style: Style::Plain };
    }
    let lines = encoded.as_bytes().chunks(BINARY_LINE_BYTES).flat_map(|line| line.iter().chain(b"\n"));
    Value::Scalar { text: lines.map(|&byte| char::from(byte)).collect(), tag: Tag::Binary, style: Style::Literal }
}

/// Hangs the comments among `members` on `collection`, which was made of them, and on its children.
fn attach_comments(members: &[Member], collection: &Node, comments: &mut Comments) {
    let items = collection.items().iter().map(|item| (item, item));
    let mut children = items.chain(collection.entries().iter().map(|entry| (&entry.key, &entry.value)));
    let (mut above, mut beside) = (Vec::new(), Vec::new());
    let mut previous = None;
    for member in members {
        if let Member::Comment(comment) = member {
            let waiting = if comment.inline { &mut beside } else { &mut above };
            waiting.extend(String::from_utf8_lossy(&comment.text).split('\n').map(|line| format!("#{line}")));
        } else if let Some((start, value)) = children.next() {
            if !above.is_empty() {
                let head = &mut comments.of_mut(if previous.is_some() { start } else { collection }).head;
                above.extend(Some(std::mem::take(head)).filter(|inner| !inner.is_empty()));
                *head = std::mem::take(&mut above).join("\n");
            }
            if !beside.is_empty() {
                comments.of_mut(value).line = std::mem::take(&mut beside).join("\n");
            }
            previous = Some(start);
        }
    }
    above.append(&mut beside);
    match previous {
        _ if above.is_empty() => {}
        Some(last) => comments.of_mut(last).foot = above.join("\n"),
        None => comments.of_mut(collection).head = above.join("\n"),
    }
}

/// Refuses a map that has a key twice, as sops does.
pub fn check_unique_keys(members: &[Member], is_map: bool) -> Result<()> {
    let mut seen = FxHashSet::default();
    tree::fields(members).try_for_each(|field| {
        if is_map && !seen.insert(field.key.as_str()) {
            bail!(at field.key_pos, DuplicateKey, "the key `{}` is repeated", field.key);
        }
        match &field.content {
            Content::List(items) => check_unique_keys(items, false),
            Content::Map(entries) => check_unique_keys(entries, true),
            _ => Ok(()),
        }
    })
}
