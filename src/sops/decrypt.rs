//! Turns a file's envelopes into clear values, or into markers, and tells what is wrong where that fails.

use base::{Fault, Result};
use yaml::REDACTED;

use super::encrypt::KnownEnvelopes;
use super::envelope::{COMMENT_TYPE, Cipher, ENVELOPE_START, Envelope};
use super::mac::Mac;
use super::metadata::Metadata;
use super::tree::{Comment, Content, Document, Field, Leaf, Member};
use super::walk::{Site, Then, Visitor, walk};

pub struct Decryption<'a> {
    /// The file, as messages name it.
    label: &'a str,
    metadata: &'a Metadata,
    /// Without one, values are redacted.
    cipher: Option<&'a Cipher>,
    mac: Mac,
    /// Receives each envelope that was opened.
    pub known: Option<&'a mut KnownEnvelopes>,
    /// A comment that should be encrypted was kept as it stood.
    pub kept_a_comment: bool,
    /// The first envelope that the rule calls clear.
    stray_envelope: Option<String>,
}

impl<'a> Decryption<'a> {
    pub fn new(label: &'a str, metadata: &'a Metadata, cipher: Option<&'a Cipher>) -> Decryption<'a> {
        let mac = Mac::new(&metadata.scope);
        Decryption { label, metadata, cipher, mac, known: None, kept_a_comment: false, stray_envelope: None }
    }

    pub fn run(&mut self, documents: &mut [Document]) -> Result<()> {
        walk(documents, &self.metadata.scope.rule, self)
    }

    pub fn verify_mac(self) -> Result<()> {
        let (label, metadata) = (self.label, self.metadata);
        let Some(cipher) = self.cipher else { return Ok(()) };
        let Some(envelope) = Envelope::parse(metadata.mac.as_bytes()) else {
            bail!(at metadata.mac_pos, SopsDamaged, "`{label}` is damaged: its `mac` is empty or incomplete");
        };
        let Some(stored) = cipher.open(&envelope, metadata.last_modified.as_bytes()) else {
            let fault =
                fault!(SopsTampered, "`{label}` was changed after it was encrypted: its MAC cannot be decrypted");
            return Err(fault.at(metadata.mac_pos).note("`lastmodified` or `mac` was edited").hint(RESTORE));
        };
        if *stored == self.mac.finish() {
            return Ok(());
        }
        let mut fault = fault!(SopsMac, "`{label}` was changed after it was encrypted: its MAC does not match")
            .at(metadata.mac_pos)
            .note(if metadata.scope.mac_only_encrypted {
                "an encrypted value was added, removed or reordered"
            } else {
                "the MAC covers clear values too, so editing a name, namespace or other metadata by hand breaks it, \
                 as does adding, removing or reordering values"
            });
        if let Some(name) = self.stray_envelope {
            let rule = metadata.scope.rule.kind.name();
            fault = fault.note(format!("`{name}` is encrypted, though the file's `{rule}` says that it is clear"));
        }
        Err(fault
            .hint("if the change is yours, `overseal edit --ignore-mac` on the file writes a new MAC")
            .hint("`--ignore-mac` skips this check, as Flux does"))
    }

    fn envelope<'t>(&self, stored: Option<&'t [u8]>, site: &Site) -> Result<Envelope<'t>> {
        let label = self.label;
        let Some(stored) = stored.filter(|stored| stored.starts_with(b"ENC[")) else {
            let rule = &self.metadata.scope.rule;
            return Err(fault!(SopsHalfEncrypted, "`{label}` is only half encrypted: `{}` is clear", site.name())
                .note(format!("by the file's `{}: {}` it must be encrypted", rule.kind.name(), rule.pattern))
                .hint("remove the value, and add it again with `overseal edit`")
                .hint("if the file was shared or committed like this, treat the value as leaked"));
        };
        Envelope::parse(stored).ok_or_else(|| {
            fault!(SopsDamaged, "`{label}` is damaged: the encrypted value of `{}` is malformed", site.name())
                .hint(RESTORE)
        })
    }

    fn tampered(&self, site: &Site, what: &str) -> Fault {
        let (label, name) = (self.label, site.name());
        fault!(SopsTampered, "`{label}` was changed after it was encrypted: the value of `{name}` {what}").hint(RESTORE)
    }

    fn open_leaf(&mut self, field: &mut Field, site: &Site) -> Result<Then> {
        let stored = field.content.as_string();
        if stored.is_some_and(<[u8]>::is_empty) {
            return Ok(Then::Keep);
        }
        let envelope = self.envelope(stored, site)?;
        let is_comment = site.in_list && envelope.type_name == COMMENT_TYPE;
        let leaf = match self.cipher {
            None if is_comment => return Ok(Then::Remove),
            None => Leaf::Text(REDACTED.into()),
            Some(cipher) => {
                let clear = cipher.open(&envelope, site.context()).ok_or_else(|| {
                    self.tampered(site, "does not decrypt")
                        .note("it was altered, truncated, or moved here from another key or file")
                })?;
                self.remember(site, &envelope, &clear, stored.unwrap_or_default());
                if is_comment {
                    return Ok(Then::Become(Member::comment(clear.to_vec())));
                }
                Leaf::from_clear_bytes(envelope.type_name, &clear)
                    .ok_or_else(|| self.tampered(site, "is not of the type that is stored with it"))?
            }
        };
        self.mac.add(&leaf, true);
        field.content = Content::Leaf(leaf);
        field.secret = true;
        Ok(Then::Keep)
    }

    fn remember(&mut self, site: &Site, envelope: &Envelope, clear: &[u8], stored: &[u8]) {
        if let Some(known) = &mut self.known {
            known.add(site, envelope.type_name, clear, stored);
        }
    }
}

const RESTORE: &str = "restore the file from version control, and make changes with `overseal edit`";

impl Visitor for Decryption<'_> {
    fn leaf(&mut self, field: &mut Field, site: &Site) -> Result<Then> {
        if site.encrypted {
            return self.open_leaf(field, site).map_err(|fault| fault.at(field.pos).in_field(site.name()));
        }
        if field.content.as_string().is_some_and(|text| text.starts_with(ENVELOPE_START.as_bytes())) {
            self.stray_envelope.get_or_insert_with(|| site.name());
        }
        if let Content::Leaf(leaf) = &field.content {
            self.mac.add(leaf, false);
        }
        Ok(Then::Keep)
    }

    fn comment(&mut self, comment: &mut Comment, site: &Site) -> Result<Then> {
        if !site.encrypted || comment.text.is_empty() {
            return Ok(Then::Keep);
        }
        let Some(cipher) = self.cipher else { return Ok(Then::Remove) };
        let opened = Envelope::parse(&comment.text)
            .and_then(|envelope| cipher.open(&envelope, site.context()).map(|clear| (envelope, clear)));
        let Some((envelope, clear)) = opened else {
            self.kept_a_comment = true;
            return Ok(Then::Keep);
        };
        self.remember(site, &envelope, &clear, &comment.text);
        // sops prints a decrypted comment above its field, wherever it was stored.
        Ok(Then::Become(Member::comment(clear.to_vec())))
    }
}
