//! Prints a tree as go-yaml v3 does: key order, styles and comments are kept, and no line is folded.
//!
//! Where go-yaml prints text that reads back as another value, this prints the right text instead.

use base::Result;
use rustc_hash::FxHashMap;

use super::analysis::{Features, is_break};
use super::canonical::MAX_SIMPLE_KEY_BYTES;
use super::page::{Margins, Page, UNLIMITED};
use crate::comments::Spelling;
use crate::typing::needs_quotes_to_stay_string;
use crate::{Comment, Comments, Entry, Node, Style, Tag, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Spaces a level; anything outside 2 to 9 counts as 2.
    pub indent: usize,
    /// The `- ` of a list takes up the last two columns of its indentation: at an indent of 2 it is level with its key.
    pub compact_lists: bool,
}

impl Layout {
    pub const KYAML: Layout = Layout { indent: 2, compact_lists: true };
    pub const SOPS: Layout = Layout { indent: 4, compact_lists: false };
}

/// Appends one document, which ends in a newline. `comments` also brings back the anchors, aliases and tags of nodes
/// from [`read_as_written`](crate::read_as_written); an alias whose value has changed since is written out.
pub fn write_styled(node: &Node, comments: Option<&Comments>, mut layout: Layout, out: &mut String) -> Result<()> {
    if !(2..=9).contains(&layout.indent) {
        layout.indent = 2;
    }
    let none = Comments::default();
    let (table, anchors) = (comments.unwrap_or(&none), FxHashMap::default());
    Writer { page: Page::new(out), table, layout, anchors, after_dash: false, after_bracket: false, foot_indent: None }
        .document(node)
}

static NO_COMMENT: Comment = Comment { head: String::new(), line: String::new(), foot: String::new() };

struct Writer<'a> {
    page: Page<'a>,
    table: &'a Comments,
    layout: Layout,
    /// The anchors written so far.
    anchors: FxHashMap<&'a str, &'a Node>,
    /// The line holds only `-`, `?` and `:` indicators, so a nested block may go on in it.
    after_dash: bool,
    /// A flow collection has just been opened, so the next word needs no space.
    after_bracket: bool,
    /// A foot comment has just ended at this indent. An empty line parts it from a sibling below.
    foot_indent: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Root,
    Item,
    /// After `key:`.
    Value,
    /// After `?`, or the `:` that goes with it.
    Explicit,
    Key,
    InFlow,
}

impl<'a> Writer<'a> {
    fn document(&mut self, root: &'a Node) -> Result<()> {
        let own = self.table.of_document(root).unwrap_or(&NO_COMMENT);
        if !own.head.is_empty() {
            self.comment_lines(&own.head, 0);
            self.page.end_line();
        }
        let comment = self.comment(root);
        self.comment_lines(&comment.head, 0);
        self.node(root, 0, Role::Root, &comment.line)?;
        self.comment_lines(&comment.foot, 0);
        // A block scalar that keeps its empty lines would take in one more.
        let ends_in_empty_line = self.page.out.strip_suffix(is_break).is_some_and(|rest| rest.ends_with(is_break));
        self.foot_indent = (!ends_in_empty_line).then_some(0);
        self.comment_lines(&own.foot, 0);
        self.page.check_size(root)
    }

    fn comment(&self, node: &Node) -> &'a Comment {
        self.table.of(node).unwrap_or(&NO_COMMENT)
    }

    /// Writes a node, whose parent is indented by `parent`, to the end of its last line.
    fn node(&mut self, node: &'a Node, parent: usize, role: Role, beside: &str) -> Result<()> {
        let step = self.layout.indent;
        let next_stop = (parent / step + 1) * step;
        let mut indent = match role {
            Role::Item => parent + 2,
            Role::Explicit => next_stop.max(parent + 2),
            _ => next_stop,
        };
        if !self.is_block(node) {
            self.inline(node, role, indent, indent - parent, beside);
            return Ok(());
        }
        if role == Role::Root {
            indent = 0;
        } else if role == Role::Value && node.is_seq() && self.layout.compact_lists {
            indent = (indent - 2).max(parent);
        }
        self.properties(node, "");
        if !beside.is_empty() {
            self.end_line_with(beside);
        }
        if matches!(role, Role::Value | Role::Explicit) {
            self.comment_lines(&self.comment(node).head, indent);
        }
        for item in node.items() {
            let comment = self.comment(item);
            self.comment_lines(&comment.head, indent);
            self.indicator("-", indent);
            self.node(item, indent, Role::Item, &comment.line)?;
            self.foot(&comment.foot, indent);
        }
        node.entries().iter().try_for_each(|entry| self.entry(entry, indent))?;
        self.page.check_size(node)
    }

    fn entry(&mut self, Entry { key, value }: &'a Entry, indent: usize) -> Result<()> {
        let (on_key, on_value) = (self.comment(key), self.comment(value));
        let beside = if on_value.line.is_empty() { &on_key.line } else { &on_value.line };
        self.comment_lines(&on_key.head, indent);
        if !self.is_block(value) && !self.is_empty_map_with_head(value) {
            self.comment_lines(&on_value.head, indent);
        }
        if is_simple_key(key) {
            self.start_line(indent);
            self.simple_key(key, Role::Key);
            self.node(value, indent, Role::Value, beside)?;
        } else {
            self.indicator("?", indent);
            self.node(key, indent, Role::Explicit, "")?;
            self.indicator(":", indent);
            self.node(value, indent, Role::Explicit, beside)?;
        }
        self.foot(&on_value.foot, indent);
        self.foot(&on_key.foot, indent);
        Ok(())
    }

    fn simple_key(&mut self, key: &'a Node, role: Role) {
        self.flow_node(key, role);
        self.page.push(if self.alias(key).is_some() { " :" } else { ":" });
    }

    /// Brackets have no good place for comments, so a collection with some inside becomes a block.
    fn is_block(&self, node: &'a Node) -> bool {
        let has_members = !(node.items().is_empty() && node.entries().is_empty());
        has_members && self.alias(node).is_none() && (node.style() != Style::Flow || self.holds_comments(node))
    }

    fn holds_comments(&self, node: &'a Node) -> bool {
        let keys_and_values = node.entries().iter().flat_map(|entry| [&entry.key, &entry.value]);
        let mut members = node.items().iter().chain(keys_and_values);
        members.any(|member| self.table.of(member).is_some() || self.holds_comments(member))
    }

    fn is_empty_map_with_head(&self, node: &Node) -> bool {
        node.is_map() && node.entries().is_empty() && !self.comment(node).head.is_empty()
    }

    /// Writes anything but a block collection. `step` is how far `indent` is beyond the parent's.
    #[inline(never)]
    fn inline(&mut self, node: &'a Node, role: Role, indent: usize, step: usize, beside: &str) {
        let (text, style) = (node.text(), scalar_style(node, role));
        if matches!(style, Style::Literal | Style::Folded) && self.alias(node).is_none() {
            self.properties(node, implied_tag(node, style));
            self.space();
            self.page.block_header(text, style, step);
            self.end_line_with(beside);
            self.page.block_lines(text, style, indent);
            return;
        }
        if role == Role::Value && self.is_empty_map_with_head(node) {
            self.word("{");
            self.comment_lines(&self.comment(node).head, indent);
            self.page.push("}");
        } else {
            self.flow_node(node, role);
        }
        self.end_line_with(beside);
    }

    /// Writes a node within the current line.
    fn flow_node(&mut self, node: &'a Node, role: Role) {
        if let Some(name) = self.alias(node) {
            self.word("*");
            return self.page.push(name);
        }
        if node.is_scalar() {
            return self.scalar(node, role);
        }
        self.properties(node, "");
        self.word(if node.is_map() { "{" } else { "[" });
        self.after_bracket = true;
        for (index, item) in node.items().iter().enumerate() {
            self.page.push(if index > 0 { "," } else { "" });
            self.flow_node(item, Role::InFlow);
        }
        for (index, Entry { key, value }) in node.entries().iter().enumerate() {
            self.page.push(if index > 0 { "," } else { "" });
            if is_simple_key(key) {
                self.simple_key(key, Role::InFlow);
            } else {
                self.word("?");
                self.flow_node(key, Role::InFlow);
                self.word(":");
            }
            self.flow_node(value, Role::InFlow);
        }
        self.after_bracket = false;
        self.page.push(if node.is_map() { "}" } else { "]" });
    }

    #[inline(never)]
    fn scalar(&mut self, node: &'a Node, role: Role) {
        let style = scalar_style(node, role);
        self.properties(node, implied_tag(node, style));
        if style != Style::Plain || !node.text().is_empty() {
            self.space();
            self.page.inline_scalar(node.text(), style, Margins { indent: 0, width: UNLIMITED });
        } else if matches!(role, Role::Key | Role::InFlow | Role::Root) {
            self.word("null");
        }
    }

    /// The anchor that `node` was an alias of, if that has been written with the same value.
    fn alias(&self, node: &'a Node) -> Option<&'a str> {
        let name = self.table.spelling(node)?.alias.as_str();
        self.anchors.get(name).filter(|anchored| is_same(anchored, node)).map(|_| name)
    }

    fn properties(&mut self, node: &'a Node, implied_tag: &str) {
        let mut tag = implied_tag;
        if let Some(Spelling { anchor, tag: written_tag, .. }) = self.table.spelling(node) {
            if !anchor.is_empty() {
                self.anchors.insert(anchor, node);
                self.word("&");
                self.page.push(anchor);
            }
            tag = if stands_alone(written_tag, node) { written_tag } else { tag };
        }
        if !tag.is_empty() {
            self.word(tag);
        }
    }

    fn space(&mut self) {
        self.after_dash = false;
        if !std::mem::take(&mut self.after_bracket) && !self.page.at_line_start() && !self.page.out.ends_with(' ') {
            self.page.push(" ");
        }
    }

    fn word(&mut self, word: &str) {
        self.space();
        self.page.push(word);
    }

    fn indicator(&mut self, indicator: &str, indent: usize) {
        self.start_line(indent);
        self.page.push(indicator);
        self.after_dash = true;
    }

    fn start_line(&mut self, indent: usize) {
        if !std::mem::take(&mut self.after_dash) && !self.page.at_line_start() {
            self.page.end_line();
        }
        if self.foot_indent.take() == Some(indent) {
            self.page.end_line();
        }
        self.page.pad_to(indent);
    }

    fn end_line_with(&mut self, comment: &str) {
        // A further line of comment could be taken for the text of a block scalar.
        comment.lines().for_each(|line| self.comment_text(line));
        self.after_dash = false;
        self.page.end_line();
    }

    fn comment_lines(&mut self, comment: &str, indent: usize) {
        for line in comment.lines() {
            if !line.is_empty() {
                self.start_line(indent);
                self.comment_text(line);
            }
            self.page.end_line();
        }
    }

    fn comment_text(&mut self, line: &str) {
        self.word(if line.starts_with('#') { "" } else { "# " });
        self.page.push(line);
    }

    fn foot(&mut self, comment: &str, indent: usize) {
        if !comment.is_empty() {
            self.comment_lines(comment, indent);
            self.foot_indent = Some(indent);
        }
    }
}

fn is_simple_key(key: &Node) -> bool {
    let has_members = !(key.items().is_empty() && key.entries().is_empty());
    !has_members && key.text().len() <= MAX_SIMPLE_KEY_BYTES && !Features::of(key.text()).line_break
}

/// The node's own style if that can hold its text here, or else the lightest that can.
fn scalar_style(node: &Node, role: Role) -> Style {
    let Value::Scalar { text, tag, style } = node.value() else { return Style::Flow };
    let features = Features::of(text);
    let is_plain = matches!(style, Style::Plain | Style::Flow);
    if matches!(style, Style::Literal | Style::Folded) || (is_plain && features.newline) {
        let fits = features.allows_block() && !text.is_empty() && !matches!(role, Role::Key | Role::InFlow);
        let block = if *style == Style::Folded { Style::Folded } else { Style::Literal };
        return if fits { block } else { Style::DoubleQuoted };
    }
    let reads_as_other_type = *tag == Tag::Str && (needs_quotes_to_stay_string(text) || text == "<<");
    // As in go-yaml, a timestamp keeps its colons bare.
    let would_break_flow = || {
        text.contains([',', '?', '[', ']', '{', '}'])
            || text.starts_with(':')
            || (text.contains(':') && node.resolved_tag() == Tag::Str)
    };
    match features.lightest_style() {
        _ if *style == Style::DoubleQuoted || features.line_break || (is_plain && reads_as_other_type) => {
            Style::DoubleQuoted
        }
        Style::Plain if !is_plain || (role == Role::InFlow && would_break_flow()) => Style::SingleQuoted,
        Style::Plain if text.is_empty() && !node.is_null() => Style::DoubleQuoted,
        lightest => lightest,
    }
}

/// The tag without which the scalar, written in `style`, would read as another type.
fn implied_tag(node: &Node, style: Style) -> &'static str {
    let Value::Scalar { text, tag, .. } = node.value() else { return "" };
    let untagged = || Node::plain(text.clone(), node.pos).resolved_tag();
    match tag {
        Tag::Implicit | Tag::Untyped if style != Style::Plain && node.resolved_tag() == Tag::Timestamp => {
            Tag::Timestamp.spelling()
        }
        Tag::Implicit | Tag::Untyped | Tag::Str => "",
        Tag::Float if style == Style::Plain && untagged() == Tag::Int => "",
        _ if style == Style::Plain && *tag != Tag::Merge && untagged() == *tag => "",
        _ => tag.spelling(),
    }
}

/// Whether a tag as written means the same without the `%TAG` directives of its document, which are not printed.
fn stands_alone(written: &str, node: &Node) -> bool {
    const TYPES: [Tag; 7] = [Tag::Null, Tag::Bool, Tag::Int, Tag::Float, Tag::Timestamp, Tag::Binary, Tag::Merge];
    let Some(rest) = written.strip_prefix('!') else { return false };
    match (rest.split_once('!'), node.value()) {
        (Some(("", _)), Value::Scalar { tag, .. }) if !matches!(tag, Tag::Implicit | Tag::Untyped) => {
            TYPES.into_iter().find(|known| known.spelling() == written).unwrap_or(Tag::Str) == *tag
        }
        (Some((handle, _)), _) => {
            handle.is_empty() || !handle.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
        }
        (None, _) => true,
    }
}

pub fn is_same(a: &Node, b: &Node) -> bool {
    match (a.value(), b.value()) {
        (Value::Scalar { .. }, Value::Scalar { .. }) => a.text() == b.text() && a.resolved_tag() == b.resolved_tag(),
        (Value::Seq { items: a, .. }, Value::Seq { items: b, .. }) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        (Value::Map { entries: a, .. }, Value::Map { entries: b, .. }) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(&a.key, &b.key) && is_same(&a.value, &b.value))
        }
        _ => false,
    }
}
