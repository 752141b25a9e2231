//! Turns clear values into envelopes, and computes the MAC over them.

use std::collections::{BTreeMap, VecDeque};

use base::Result;
use sha2::{Digest, Sha256};

use super::envelope::{COMMENT_TYPE, Cipher};
use super::mac::Mac;
use super::metadata::{self, Metadata};
use super::scope::{RuleKind, Scope};
use super::tree::{Comment, Content, Document, Field, Member};
use super::walk::{Site, Then, Visitor, walk};
use super::wrapping::Wrapping;

/// The envelopes of a file's earlier version. Unchanged values get theirs back, so a diff shows only what was edited.
#[derive(Clone, Default)]
pub struct KnownEnvelopes(BTreeMap<[u8; 32], VecDeque<String>>);

impl KnownEnvelopes {
    fn id(site: &Site, type_name: &str, clear: &[u8]) -> [u8; 32] {
        let mut id = Sha256::new();
        for part in [site.context(), type_name.as_bytes(), clear] {
            id.update(Sha256::digest(part));
        }
        id.finalize().into()
    }

    pub fn add(&mut self, site: &Site, type_name: &str, clear: &[u8], envelope: &[u8]) {
        let envelope = String::from_utf8_lossy(envelope).into_owned();
        self.0.entry(Self::id(site, type_name, clear)).or_default().push_back(envelope);
    }

    /// Adds those of another version under the same data key, for the values that have none here.
    pub fn extend(&mut self, other: KnownEnvelopes) {
        for (id, envelopes) in other.0 {
            self.0.entry(id).or_insert(envelopes);
        }
    }

    /// Each envelope is handed out once, so that the file does not show which values are equal.
    fn take(&mut self, site: &Site, type_name: &str, clear: &[u8]) -> Option<String> {
        if self.0.is_empty() {
            return None;
        }
        self.0.get_mut(&Self::id(site, type_name, clear))?.pop_front()
    }
}

/// Encrypts `documents` in place, and returns the metadata to store with them.
pub fn encrypt_documents(
    documents: &mut [Document],
    cipher: &Cipher,
    wrapping: &Wrapping,
    scope: &Scope,
    known: KnownEnvelopes,
    now: i64,
) -> Result<Metadata> {
    let mut encryption = Encryption { cipher, scope, known, mac: Mac::new(scope) };
    walk(documents, &scope.rule, &mut encryption)?;
    let last_modified = metadata::date(now);
    let mac = cipher.seal(&encryption.mac.finish(), "str", last_modified.as_bytes())?;
    Ok(Metadata { wrapping: wrapping.clone(), scope: scope.clone(), last_modified, mac, mac_pos: Default::default() })
}

struct Encryption<'a> {
    cipher: &'a Cipher,
    scope: &'a Scope,
    known: KnownEnvelopes,
    mac: Mac,
}

impl Encryption<'_> {
    fn seal(&mut self, site: &Site, type_name: &str, clear: &[u8]) -> Result<String> {
        self.known.take(site, type_name, clear).map_or_else(|| self.cipher.seal(clear, type_name, site.context()), Ok)
    }
}

impl Visitor for Encryption<'_> {
    fn leaf(&mut self, field: &mut Field, site: &Site) -> Result<Then> {
        if let Content::Leaf(leaf) = &field.content {
            self.mac.add(leaf, site.encrypted);
            let clear = leaf.clear_bytes();
            if site.encrypted && !clear.is_empty() {
                field.content = Content::text(self.seal(site, leaf.type_name(), &clear)?);
            } else if field.secret && !clear.is_empty() {
                let (name, rule) = (site.name(), self.scope.rule.kind.name());
                bail!(at field.pos, SopsRule, "`{name}` holds a decrypted value, and `{rule}` would leave it clear");
            }
        }
        Ok(Then::Keep)
    }

    fn comment(&mut self, comment: &mut Comment, site: &Site) -> Result<Then> {
        if !site.encrypted {
            return Ok(Then::Keep);
        }
        if comment.text.is_empty() {
            // sops would read an empty comment in a list back as an empty string among the items.
            return Ok(if site.in_list { Then::Remove } else { Then::Keep });
        }
        let envelope = self.seal(site, COMMENT_TYPE, &comment.text)?;
        let rule = &self.scope.rule;
        if rule.kind == RuleKind::UnencryptedCommentRegex && rule.matches_comment(envelope.as_bytes()) {
            return Err(fault!(SopsRule, "`unencrypted_comment_regex` also matches an encrypted comment")
                .hint("choose a pattern that `ENC[AES256_GCM,…]` and base64 cannot match, such as `sops:clear`"));
        }
        if site.in_list {
            return Ok(Then::Become(Member::item(Content::text(envelope), Default::default())));
        }
        comment.text = envelope.into_bytes();
        Ok(Then::Keep)
    }
}
