//! Shell-style patterns.

use base::Result;

const SPECIAL: [char; 4] = ['*', '?', '[', '{'];

pub fn is_pattern(text: &str) -> bool {
    text.contains(SPECIAL)
}

pub fn check(pattern: &str) -> Result<()> {
    fast_glob::validate(pattern).map_err(|error| fault!(BadPattern, "`{pattern}` is not a valid pattern: {error}"))
}

/// `*` stays within a segment, and `**` spans any number of them.
pub fn matches_path(pattern: &str, path: &str) -> bool {
    // The library would take a leading `!` for a negation.
    fast_glob::glob_match(if pattern.starts_with('!') { format!("\\{pattern}") } else { pattern.to_owned() }, path)
}

/// A slash is a character like any other.
pub fn matches_text(pattern: &str, text: &str) -> bool {
    matches_path(&pattern.replace('/', "\0"), &text.replace('/', "\0"))
}

/// The leading segments of `pattern` that match only themselves, and the rest.
pub fn split_fixed(pattern: &str) -> (&str, &str) {
    let first_special = pattern.find(SPECIAL).unwrap_or(pattern.len());
    pattern.split_at(pattern[..first_special].rfind('/').map_or(0, |slash| slash + 1))
}
