//! Anchors and tags, which stand before the node that they belong to.

use base::Result;

use super::Reader;
use super::alias::Anchor;
use crate::{Node, Tag, Value};

const STANDARD_PREFIX: &str = "tag:yaml.org,2002:";

/// The offsets of a node's `&` and `!`. Offsets keep this small, and with it each level of recursion.
#[derive(Clone, Copy, Default)]
pub(super) struct Properties {
    anchor: Option<u32>,
    tag: Option<u32>,
}

impl Properties {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.anchor.is_none() && self.tag.is_none()
    }
}

impl<'a> Reader<'a> {
    /// Reads the properties on this line, and returns whether nothing but a comment follows them.
    pub(super) fn properties_end_line(&mut self, properties: &mut Properties) -> Result<bool> {
        self.may_open_block = false;
        while matches!(self.peek(), b'&' | b'!') {
            self.property(properties)?;
            self.skip_blanks();
        }
        Ok(self.peek() == b'#' || self.is_separator(self.at))
    }

    /// The cursor is at `&` or `!`.
    pub(super) fn property(&mut self, properties: &mut Properties) -> Result<()> {
        let start = self.at;
        let mut found = Properties::default();
        if self.peek() == b'&' {
            let name = self.anchor_name(start)?;
            self.anchors.insert(name, Anchor::Open(start));
            self.at += 1 + name.len();
            found.anchor = Some(start as u32);
        } else {
            self.at += self.tag(start)?.0.len();
            found.tag = Some(start as u32);
        }
        self.combine(properties, &found)
    }

    #[inline(always)]
    pub(super) fn combine(&self, properties: &mut Properties, more: &Properties) -> Result<()> {
        if let Some(second) = properties.anchor.and(more.anchor).or(properties.tag.and(more.tag)) {
            return Err(self.fault_at(second as usize, "a value can have only one anchor and one tag"));
        }
        *properties = Properties { anchor: properties.anchor.or(more.anchor), tag: properties.tag.or(more.tag) };
        Ok(())
    }

    #[inline(always)]
    pub(super) fn apply(&mut self, properties: &Properties, node: &mut Node) -> Result<()> {
        if properties.is_empty() { Ok(()) } else { self.apply_some(*properties, node) }
    }

    #[inline(never)]
    fn apply_some(&mut self, properties: Properties, node: &mut Node) -> Result<()> {
        if let Some(offset) = properties.tag {
            let (spelling, named) = self.tag(offset as usize)?;
            if let Value::Scalar { tag, .. } = node.value_mut() {
                *tag = named;
            }
            if let Some(written) = self.written.as_mut().filter(|_| named != Tag::Implicit) {
                written.spelling_mut(node).tag = spelling.into();
            }
        }
        if let Some(offset) = properties.anchor {
            let name = self.anchor_name(offset as usize)?;
            // An anchor of the same name inside the node comes later in the text, and so it wins.
            if matches!(self.anchors.get(name), Some(&Anchor::Open(start)) if start == offset as usize) {
                self.anchors.insert(name, Anchor::Complete(node.clone()));
            }
            if let Some(written) = &mut self.written {
                written.spelling_mut(node).anchor = name.into();
            }
        }
        Ok(())
    }

    /// The name after the `&` or `*` at `start`.
    pub(super) fn anchor_name(&self, start: usize) -> Result<&'a str> {
        let name = self.run(start + 1, b"_-");
        let end = start + 1 + name.len();
        if name.is_empty() || !(self.is_separator(end) || b"?:,]}%@`".contains(&self.byte(end))) {
            let fault = self.fault_at(start, "`&` and `*` must be followed by a name of letters, digits, `-` and `_`");
            return Err(fault.hint("put a value that starts with `&` or `*` in quotes"));
        }
        Ok(name)
    }

    /// The tag at `start` as it is written, and the type that it gives a scalar.
    fn tag(&self, start: usize) -> Result<(&'a str, Tag)> {
        const URI_MARKS: &[u8] = b"_-;/?:@&=+$,.!~*'()[]%";
        let malformed =
            || self.fault_at(start, "this tag is malformed").hint("put a value that starts with `!` in quotes");
        let is_verbatim = self.byte(start + 1) == b'<';
        let handle_end = start + 1 + self.run(start + 1, b"_-").len();
        let (prefix, suffix_start) = if is_verbatim {
            ("", start + 2)
        } else if self.byte(handle_end) == b'!' {
            let handle = &self.text[start..=handle_end];
            let prefix = self.tag_handles.get(handle).copied().or((handle == "!!").then_some(STANDARD_PREFIX));
            (prefix.ok_or_else(|| self.fault_at(start, "no %TAG directive defines this tag's handle"))?, handle_end + 1)
        } else {
            ("!", start + 1)
        };
        let suffix = self.run(suffix_start, URI_MARKS);
        let end = suffix_start + suffix.len() + usize::from(is_verbatim);
        let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
        if (is_verbatim && self.byte(end - 1) != b'>')
            || (suffix.is_empty() && prefix != "!")
            || !self.is_separator(end)
            || !suffix.split('%').skip(1).all(is_escape)
        {
            return Err(malformed());
        }
        let name = [prefix, suffix].concat();
        let tag = match name.strip_prefix(STANDARD_PREFIX) {
            None if name == "!" => Tag::Implicit,
            Some("null") => Tag::Null,
            Some("bool") => Tag::Bool,
            Some("int") => Tag::Int,
            Some("float") => Tag::Float,
            Some("timestamp") => Tag::Timestamp,
            Some("binary") => Tag::Binary,
            Some("merge") => Tag::Merge,
            _ => Tag::Str,
        };
        Ok((&self.text[start..end], tag))
    }

    /// The letters, digits and `marks` from `start` on.
    fn run(&self, start: usize, marks: &[u8]) -> &'a str {
        let rest = &self.text[start..];
        &rest[..rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || marks.contains(byte)).count()]
    }
}
