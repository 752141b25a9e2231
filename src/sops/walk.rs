//! Visits the leaves and comments of a file in order, and tells of each whether the file's rule encrypts it.

use base::Result;

use super::scope::{Rule, RuleKind};
use super::tree::{Comment, Content, Document, Field, Member};

/// Where a leaf or comment stands.
pub struct Site<'a> {
    /// The map keys that lead here, each followed by a colon.
    path: &'a str,
    pub in_list: bool,
    pub encrypted: bool,
}

impl Site<'_> {
    /// The associated data that ties a ciphertext to this place.
    pub fn context(&self) -> &[u8] {
        if self.path.is_empty() { b":" } else { self.path.as_bytes() }
    }

    /// The path as a message shows it.
    pub fn name(&self) -> String {
        self.path.strip_suffix(':').unwrap_or_default().replace(':', ".")
    }
}

/// What becomes of a visited member.
pub enum Then {
    Keep,
    /// In a list, an encrypted comment is stored as an item.
    Become(Member),
    Remove,
}

pub trait Visitor {
    fn leaf(&mut self, field: &mut Field, site: &Site) -> Result<Then>;
    fn comment(&mut self, comment: &mut Comment, site: &Site) -> Result<Then>;
}

pub fn walk(documents: &mut [Document], rule: &Rule, visitor: &mut dyn Visitor) -> Result<()> {
    let mut walker = Walker { rule, visitor, path: String::new() };
    documents.iter_mut().try_for_each(|document| walker.members(document, false, false))
}

struct Walker<'a> {
    rule: &'a Rule,
    visitor: &'a mut dyn Visitor,
    path: String,
}

impl Walker<'_> {
    /// `inherited` tells whether the rule matched above this map or list.
    fn members(&mut self, members: &mut Vec<Member>, in_list: bool, inherited: bool) -> Result<()> {
        // Whether the rule matches here, counting the comments since the last field.
        let mut matched = inherited;
        let mut outcome = Ok(());
        members.retain_mut(|member| {
            if outcome.is_err() {
                return true;
            }
            match self.member(member, in_list, inherited, &mut matched) {
                Ok(Then::Keep) => {}
                Ok(Then::Become(other)) => *member = other,
                Ok(Then::Remove) => return false,
                Err(fault) => outcome = Err(fault),
            }
            true
        });
        outcome
    }

    fn member(&mut self, member: &mut Member, in_list: bool, inherited: bool, matched: &mut bool) -> Result<Then> {
        match member {
            Member::Comment(comment) => {
                let matched_before = *matched;
                *matched |= self.rule.matches_comment(&comment.text);
                // A comment that asks for encryption stays clear, or no reader could find it.
                let decisive =
                    if self.rule.kind == RuleKind::EncryptedCommentRegex { matched_before } else { *matched };
                let site = Site { path: &self.path, in_list, encrypted: self.rule.encrypts(decisive) };
                self.visitor.comment(comment, &site)
            }
            Member::Field(field) => {
                let then = self.field(field, in_list, *matched)?;
                if matches!(then, Then::Keep) {
                    *matched = inherited;
                }
                Ok(then)
            }
        }
    }

    fn field(&mut self, field: &mut Field, in_list: bool, matched: bool) -> Result<Then> {
        let outer_length = self.path.len();
        if !in_list {
            self.path.extend([&field.key, ":"]);
        }
        let matched = matched || (!in_list && self.rule.matches_key(&field.key));
        let then = match &mut field.content {
            Content::Null => Ok(Then::Keep),
            Content::List(items) => self.members(items, true, matched).map(|()| Then::Keep),
            Content::Map(entries) => self.members(entries, false, matched).map(|()| Then::Keep),
            Content::Leaf(_) => {
                self.visitor.leaf(field, &Site { path: &self.path, in_list, encrypted: self.rule.encrypts(matched) })
            }
        };
        self.path.truncate(outer_length);
        then
    }
}
