//! The `sops` block of a file.

use base::{Pos, Result};
use yaml::{Node, Tag, Timestamp};

use super::scope::Scope;
use super::wrapping::Wrapping;

/// The version of sops whose format is written.
pub const VERSION: &str = "3.13.1";

#[derive(Clone)]
pub struct Metadata {
    pub wrapping: Wrapping,
    pub scope: Scope,
    /// In whole seconds: the text that the MAC is tied to.
    pub last_modified: String,
    pub mac: String,
    pub mac_pos: Pos,
}

impl Metadata {
    pub fn read(block: &Node) -> Result<Metadata> {
        let pos_of = |key| block.get(key).map_or(block.pos, |node| node.pos);
        let Some(last_modified) = Timestamp::parse(block.text_at(&["lastmodified"])) else {
            bail!(at pos_of("lastmodified"), SopsDamaged, "`lastmodified` is missing or is not a date");
        };
        Ok(Metadata {
            wrapping: Wrapping::read(block)?,
            scope: Scope::read_stored(block)?,
            last_modified: whole_seconds(last_modified),
            mac: block.text_at(&["mac"]).to_owned(),
            mac_pos: pos_of("mac"),
        })
    }

    pub fn to_node(&self) -> Node {
        let text = |text: &str| Node::string(text, Pos::NONE);
        let mut fields = self.wrapping.to_fields();
        fields.extend([
            ("lastmodified", text(&self.last_modified)),
            ("mac", text(&self.mac)),
            (self.scope.rule.kind.name(), text(&self.scope.rule.pattern)),
            ("version", text(VERSION)),
        ]);
        if self.scope.mac_only_encrypted {
            fields.push(("mac_only_encrypted", Node::tagged("true", Tag::Bool, Pos::NONE)));
        }
        base::sort_by(&mut fields, |(a, _), (b, _)| a.cmp(b));
        Node::map(fields, Pos::NONE)
    }
}

/// In RFC 3339, without a fraction.
pub fn whole_seconds(time: Timestamp) -> String {
    let time = time.to_string();
    match time.split_once('.') {
        Some((seconds, rest)) => format!("{seconds}{}", rest.trim_start_matches(|c: char| c.is_ascii_digit())),
        None => time,
    }
}

/// Seconds since 1970 in RFC 3339.
pub fn date(seconds: i64) -> String {
    jiff::Timestamp::from_second(seconds).unwrap_or_default().to_string()
}
