//! Which values of a file are encrypted, and which its MAC covers.

use base::Result;
use base::regex::Regex;
use yaml::Node;

const DEFAULT_SUFFIX: &str = "_unencrypted";

/// The six rules, of which a file has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleKind {
    UnencryptedSuffix,
    EncryptedSuffix,
    UnencryptedRegex,
    EncryptedRegex,
    UnencryptedCommentRegex,
    EncryptedCommentRegex,
}

impl RuleKind {
    const ALL: [RuleKind; 6] = [
        RuleKind::UnencryptedSuffix,
        RuleKind::EncryptedSuffix,
        RuleKind::UnencryptedRegex,
        RuleKind::EncryptedRegex,
        RuleKind::UnencryptedCommentRegex,
        RuleKind::EncryptedCommentRegex,
    ];

    /// Its field in a file's metadata and in `.sops.yaml`.
    pub fn name(self) -> &'static str {
        match self {
            RuleKind::UnencryptedSuffix => "unencrypted_suffix",
            RuleKind::EncryptedSuffix => "encrypted_suffix",
            RuleKind::UnencryptedRegex => "unencrypted_regex",
            RuleKind::EncryptedRegex => "encrypted_regex",
            RuleKind::UnencryptedCommentRegex => "unencrypted_comment_regex",
            RuleKind::EncryptedCommentRegex => "encrypted_comment_regex",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub kind: RuleKind,
    pub pattern: String,
    /// Absent for a suffix. sops takes a malformed pattern as one that matches nothing, and writes such files.
    regex: Option<Result<Regex>>,
}

impl Default for Rule {
    fn default() -> Rule {
        Rule { kind: RuleKind::UnencryptedSuffix, pattern: DEFAULT_SUFFIX.to_owned(), regex: None }
    }
}

impl Rule {
    pub fn new(kind: RuleKind, pattern: &str) -> Result<Rule> {
        let rule = Rule::unchecked(kind, pattern);
        rule.check().map(|()| rule)
    }

    fn unchecked(kind: RuleKind, pattern: &str) -> Rule {
        let is_suffix = matches!(kind, RuleKind::UnencryptedSuffix | RuleKind::EncryptedSuffix);
        let regex = (!is_suffix).then(|| compile(kind.name(), pattern));
        Rule { kind, pattern: pattern.to_owned(), regex }
    }

    fn check(&self) -> Result<()> {
        self.regex.as_ref().and_then(|regex| regex.as_ref().err()).map_or(Ok(()), |fault| Err(fault.clone()))
    }

    pub fn is_default(&self) -> bool {
        self.kind == RuleKind::UnencryptedSuffix && self.pattern == DEFAULT_SUFFIX
    }

    fn tests_comments(&self) -> bool {
        matches!(self.kind, RuleKind::UnencryptedCommentRegex | RuleKind::EncryptedCommentRegex)
    }

    fn matches(&self, text: &str) -> bool {
        match &self.regex {
            Some(regex) => regex.as_ref().is_ok_and(|regex| regex.is_match(text)),
            None => text.ends_with(&self.pattern),
        }
    }

    pub fn matches_key(&self, key: &str) -> bool {
        !self.tests_comments() && self.matches(key)
    }

    pub fn matches_comment(&self, comment: &[u8]) -> bool {
        self.tests_comments() && self.matches(&String::from_utf8_lossy(comment))
    }

    /// Whether a value is encrypted, given whether the rule matched on the way to it.
    pub fn encrypts(&self, matched: bool) -> bool {
        matched
            == matches!(
                self.kind,
                RuleKind::EncryptedSuffix | RuleKind::EncryptedRegex | RuleKind::EncryptedCommentRegex
            )
    }
}

pub fn compile(field: &str, pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|error| fault!(SopsRule, "`{field}` is not a valid regular expression: {error}"))
}

#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub rule: Rule,
    /// The MAC leaves out the values that stay clear.
    pub mac_only_encrypted: bool,
}

impl Scope {
    /// Reads a creation rule, whose pattern must be well-formed.
    pub fn read(settings: &Node) -> Result<Scope> {
        let scope = Scope::read_stored(settings)?;
        let pos = settings.get(scope.rule.kind.name()).map_or(settings.pos, |pattern| pattern.pos);
        scope.rule.check().map(|()| scope).map_err(|fault| fault.at(pos))
    }

    /// Reads a file's metadata, which names these settings as a creation rule does.
    pub fn read_stored(settings: &Node) -> Result<Scope> {
        let mut set = RuleKind::ALL.into_iter().filter_map(|kind| {
            settings.get(kind.name()).filter(|node| !node.is_null() && !node.text().is_empty()).map(|node| (kind, node))
        });
        let rule = match (set.next(), set.next()) {
            (None, _) => Rule::default(),
            (Some((kind, node)), None) => Rule::unchecked(kind, node.text()),
            (Some((first, _)), Some((second, node))) => {
                bail!(at node.pos, SopsRule, "`{}` and `{}` cannot both be set", first.name(), second.name())
            }
        };
        let flag = settings.text_at(&["mac_only_encrypted"]).to_ascii_lowercase();
        Ok(Scope { rule, mac_only_encrypted: matches!(flag.as_str(), "true" | "yes" | "on" | "1") })
    }
}
