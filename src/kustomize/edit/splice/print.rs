//! The text of the nodes that an edit adds or moves.

use base::Pos;
use yaml::{Comment, Comments, Entry, Layout, Node, Style, Tag, Value};

/// An entry of a map, or without a key an item of a list.
pub type Part<'a> = (Option<&'a Node>, &'a Node);

pub struct Printer<'a> {
    /// Those of the file. A node that has moved takes its own along.
    pub comments: &'a Comments,
    pub layout: Layout,
    /// The file is JSON, and is to stay so.
    pub is_json: bool,
}

impl Printer<'_> {
    /// Whole lines, indented to `column`.
    pub fn block(&self, part: Part, column: usize) -> Option<String> {
        let mut carried = Comments::default();
        self.carry_comments(part.1, &mut carried);
        match part.0 {
            Some(key) => carried.of_mut(key).line = self.comment(key).line,
            None => carried.of_mut(part.1).head = self.head_of_item(part.1),
        }
        let text = self.print(part, Style::Plain, Some(&carried))?;
        let indent = |line: &str| if line == "\n" { line.to_owned() } else { " ".repeat(column) + line };
        Some(text.split_inclusive('\n').map(indent).collect())
    }

    /// As it would stand between brackets.
    pub fn flow(&self, part: Part) -> Option<String> {
        let text = self.print(part, Style::Flow, None)?;
        Some(text.trim_end().get(1..text.trim_end().len() - 1)?.to_owned())
    }

    /// A value of a block, if it fits on one line after its key.
    pub fn inline(&self, value: &Node) -> Option<String> {
        let text = self.print((None, value), Style::Plain, None)?;
        let is_leaf = value.items().is_empty() && value.entries().is_empty();
        Some(text.strip_prefix("- ")?.trim_end().to_owned()).filter(|line| is_leaf && !line.contains('\n'))
    }

    fn print(&self, (key, value): Part, style: Style, comments: Option<&Comments>) -> Option<String> {
        let value = match key {
            Some(key) => Value::map([Entry { key: key.clone(), value: value.clone() }].into(), style),
            None => Value::seq([value.clone()].into(), style),
        };
        let (mut collection, mut text) = (Node::new(value, Pos::NONE), String::new());
        self.add_quotes(&mut collection);
        yaml::write_styled(&collection, comments, self.layout, &mut text).ok().map(|()| text)
    }

    fn comment(&self, node: &Node) -> Comment {
        self.comments.of(node).cloned().unwrap_or_default()
    }

    /// An item that was a scalar may have become a map around that scalar.
    fn head_of_item(&self, item: &Node) -> String {
        let wrapped = item.entries().first().map(|entry| &entry.value).filter(|value| value.pos == item.pos);
        self.comment(wrapped.unwrap_or(item)).head
    }

    /// The comments below a collection's last member are not taken, since they stay where they are.
    fn carry_comments(&self, node: &Node, carried: &mut Comments) {
        carried.of_mut(node).line = self.comment(node).line;
        for (index, item) in node.items().iter().enumerate() {
            self.carry_comments(item, carried);
            carried.of_mut(item).head = self.head_of_item(item);
            if index + 1 < node.items().len() {
                carried.of_mut(item).foot = self.comment(item).foot;
            }
        }
        for (index, Entry { key, value }) in node.entries().iter().enumerate() {
            self.carry_comments(value, carried);
            *carried.of_mut(key) = self.comment(key);
            if index + 1 == node.entries().len() {
                carried.of_mut(key).foot.clear();
            }
        }
    }

    /// A kustomization is read as YAML 1.1, where a bare `on` is no string.
    fn add_quotes(&self, node: &mut Node) {
        match node.value_mut() {
            Value::Scalar { style: style @ Style::Plain, tag: Tag::Str, text } => {
                if self.is_json || yaml::is_non_string_in_yaml11(text) {
                    *style = Style::DoubleQuoted;
                }
            }
            Value::Scalar { .. } => {}
            Value::Seq { items, .. } => items.make_mut().iter_mut().for_each(|item| self.add_quotes(item)),
            Value::Map { entries, .. } => {
                for entry in entries.make_mut() {
                    self.add_quotes(&mut entry.key);
                    self.add_quotes(&mut entry.value);
                }
            }
        }
    }
}
