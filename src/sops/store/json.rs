//! The JSON store. JSON is not read as YAML here, because go-yaml refuses some of its escapes.

use base::{Fault, Result, Source};
use yaml::{MAX_DEPTH, Node};

use crate::sops::nodes::NodeMaker;
use crate::sops::tree::{Content, Leaf, Member};

pub fn read(source: &Source) -> Result<Content> {
    let mut reader = Reader { source, at: 0 };
    let content = reader.value(0)?;
    if reader.peek().is_some() { Err(reader.expected("the end of the file")) } else { Ok(content) }
}

/// Any JSON text as a node. `None` if it is not JSON.
pub fn read_node(bytes: &[u8]) -> Option<Node> {
    let content = read(&Source::detached(str::from_utf8(bytes).ok()?)).ok()?;
    Some(maker().value(Member::item(content, <_>::default()).as_field()?))
}

/// Keeps what serde_json's own values lose: positions, order and repeated keys.
struct Reader<'a> {
    source: &'a Source,
    at: usize,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.source.text[self.at..]
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        self.at += self.rest().bytes().take_while(|byte| b" \t\r\n".contains(byte)).count();
        self.rest().bytes().next()
    }

    fn take(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn expected(&self, what: &str) -> Fault {
        fault!(at self.source.pos(self.at), JsonSyntax, "this is not valid JSON: expected {what}")
    }

    fn value(&mut self, depth: usize) -> Result<Content> {
        match self.peek() {
            Some(b'{') => self.members(b'}', depth + 1).map(Content::Map),
            Some(b'[') => self.members(b']', depth + 1).map(Content::List),
            Some(b'"') => self.string().map(Content::text),
            _ => self.word(),
        }
    }

    fn members(&mut self, close: u8, depth: usize) -> Result<Vec<Member>> {
        if depth > MAX_DEPTH {
            bail!(at self.source.pos(self.at), Limit, "the JSON is nested deeper than the limit of {MAX_DEPTH} levels");
        }
        self.at += 1;
        let mut members = Vec::new();
        while !self.take(close) {
            if !members.is_empty() && !self.take(b',') {
                return Err(self.expected("a comma or a closing bracket"));
            }
            self.peek();
            let key_pos = self.source.pos(self.at);
            let key = if close == b'}' { self.key()? } else { String::new() };
            self.peek();
            let pos = self.source.pos(self.at);
            members.push(Member::field(key, key_pos, self.value(depth)?, pos));
        }
        Ok(members)
    }

    fn key(&mut self) -> Result<String> {
        let key = self.string()?;
        if self.take(b':') { Ok(key) } else { Err(self.expected("a colon")) }
    }

    fn string(&mut self) -> Result<String> {
        let mut strings = serde_json::Deserializer::from_str(self.rest()).into_iter::<String>();
        let string = strings.next().and_then(std::result::Result::ok).ok_or_else(|| self.expected("a string"))?;
        self.at += strings.byte_offset();
        Ok(string)
    }

    fn word(&mut self) -> Result<Content> {
        let length =
            self.rest().bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
        let content = match &self.rest()[..length] {
            "null" => Content::Null,
            "true" => Content::Leaf(Leaf::Bool(true)),
            "false" => Content::Leaf(Leaf::Bool(false)),
            other => Content::Leaf(number(other).ok_or_else(|| self.expected("a value"))?),
        };
        self.at += length;
        Ok(content)
    }
}

/// sops 3.13.1 reads every number as a float. An integer that would lose digits that way stays one, as in 3.13.2.
fn number(text: &str) -> Option<Leaf> {
    serde_json::from_str::<serde::de::IgnoredAny>(text).ok()?;
    let float = text.parse().ok().filter(|float: &f64| float.is_finite())?;
    Some(text.parse().ok().filter(|_| float.to_string() != text).map_or(Leaf::Float(float), Leaf::Int))
}

pub fn maker() -> NodeMaker {
    NodeMaker { json: true, ..NodeMaker::default() }
}

pub fn write(node: &Node, spaces: Option<usize>) -> Result<String> {
    let mut out = String::new();
    yaml::write_json(node, &mut out, Some(&spaces.map_or("\t".to_owned(), |count| " ".repeat(count))))?;
    Ok(out)
}
