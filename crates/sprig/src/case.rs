//! Upper and lower case, and words.

use std::sync::LazyLock;

use base::Result;
use base::regex::Regex;
use gotemplate::strconv::chars;
use gotemplate::{Function, Value};

use crate::STRING;

pub static FUNCTIONS: &[Function] = &[
    Function::new("upper", &[STRING], |_, args| map(&args[0], |_, character| upper(character))),
    Function::new("lower", &[STRING], |_, args| map(&args[0], |_, character| lower(character))),
    Function::new("title", &[STRING], |_, args| {
        let parts_words =
            |c: char| if c.is_ascii() { !c.is_ascii_alphanumeric() && c != '_' } else { c.is_whitespace() };
        map(&args[0], |before, character| if parts_words(before) { upper(character) } else { character })
    }),
    Function::new("untitle", &[STRING], |_, args| {
        map(&args[0], |before, character| if before.is_whitespace() { lower(character) } else { character })
    }),
    Function::new("swapcase", &[STRING], |_, args| {
        map(&args[0], |_, c| if c.is_lowercase() { upper(c) } else { lower(c) })
    }),
    Function::new("camelcase", &[STRING], |_, args| Ok(pascal_case(&args[0].text()).into())),
    Function::new("snakecase", &[STRING], |_, args| Ok(lower_words(&args[0].text(), '_').into())),
    Function::new("kebabcase", &[STRING], |_, args| Ok(lower_words(&args[0].text(), '-').into())),
    // Sprig reads each byte as a character in these two.
    Function::new("nospace", &[STRING], |_, args| {
        let latin = || args[0].bytes().iter().map(|byte| char::from(*byte));
        let kept: String = latin().filter(|character| !character.is_whitespace()).collect();
        Ok(if latin().any(char::is_whitespace) { kept.into() } else { args[0].clone() })
    }),
    Function::new("initials", &[STRING], |_, args| {
        let words = args[0].bytes().split(|byte| char::from(*byte).is_whitespace());
        Ok(words.filter_map(|word| word.first().copied().map(char::from)).collect::<String>().into())
    }),
];

/// Go maps one character to one, so `ß` stays as it is.
fn upper(character: char) -> char {
    Some(character.to_uppercase())
        .filter(|upper| upper.len() == 1)
        .and_then(|mut upper| upper.next())
        .unwrap_or(character)
}

fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

/// `change` gets the character before, which at the start is a space, and the character itself.
fn map(text: &Value, change: impl Fn(char, char) -> char) -> Result<Value> {
    let mut before = ' ';
    let changed =
        chars(text.bytes()).map(|(character, _)| change(std::mem::replace(&mut before, character), character));
    Ok(changed.collect::<String>().into())
}

fn is_connector(character: char) -> bool {
    character == '-' || character == '_' || character.is_whitespace()
}

/// Drops the one connector before each word but the first, and lowers the capitals that follow a word's first.
fn pascal_case(text: &str) -> String {
    let words = text.trim_start_matches(is_connector);
    let mut out = text[..text.len() - words.len()].to_owned();
    if words.is_empty() {
        // Sprig writes the last connector twice.
        out.extend(text.chars().next_back());
    }
    let (mut before, mut in_capitals) = (None, false);
    for character in words.chars() {
        if !is_connector(character) && before.is_none_or(is_connector) {
            if before.is_some() {
                out.pop();
            }
            in_capitals = character.is_uppercase();
            out.push(upper(character));
        } else {
            in_capitals &= character.is_uppercase();
            out.push(if in_capitals { lower(character) } else { character });
        }
        before = Some(character);
    }
    // Sprig also lowers a last word that is one capital.
    if in_capitals
        && words.chars().nth(1).is_some()
        && let Some(last) = out.pop()
    {
        out.push(lower(last));
    }
    out
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Connector,
    Punctuation,
    Capital,
    Letter,
    Digit,
    Other,
}

fn class(character: char) -> Class {
    static PUNCTUATION: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\pP").ok());
    match character {
        _ if is_connector(character) => Class::Connector,
        _ if character.is_numeric() => Class::Digit,
        _ if character.is_uppercase() => Class::Capital,
        '\u{3400}'..='\u{4d85}' | '\u{4e00}'..='\u{9fcc}' | '\u{20000}'..='\u{2b81d}' => Class::Other,
        _ if character.is_alphabetic() => Class::Letter,
        _ if PUNCTUATION.as_ref().is_some_and(|set| set.is_match(character.encode_utf8(&mut [0; 4]))) => {
            Class::Punctuation
        }
        _ => Class::Other,
    }
}

/// The first word of `text`, and the class of its first character.
fn first_word(text: &str) -> Option<(Class, &str)> {
    let first = text.chars().next()?;
    let rest = match class(first) {
        Class::Punctuation => text.trim_start_matches(|c| c == '-' || c == '_' || class(c) == Class::Punctuation),
        kind => text.trim_start_matches(|c| class(c) == kind),
    };
    let mut word = &text[..text.len() - rest.len()];
    if class(first) == Class::Capital && rest.starts_with(|c| class(c) == Class::Letter) {
        // Of several capitals before a small letter, the last starts the next word.
        word = match word.char_indices().next_back() {
            Some((last, _)) if last > 0 => &word[..last],
            _ => &text[..text.len() - rest.trim_start_matches(|c| class(c) == Class::Letter).len()],
        };
    }
    Some((class(first), word))
}

fn lower_words(mut text: &str, connector: char) -> String {
    let mut out = String::new();
    // Small letters and digits that follow a digit stay with it, as in `http_2xx`.
    let (mut before, mut follows_digit) = (Class::Connector, false);
    while let Some((kind, word)) = first_word(text) {
        text = &text[word.len()..];
        let starts_word = match (before, kind) {
            (Class::Connector | Class::Punctuation, _) | (_, Class::Connector | Class::Punctuation) => false,
            (_, Class::Digit) => !follows_digit && text.starts_with(|c| class(c) == Class::Letter),
            (_, Class::Letter) => !follows_digit,
            _ => true,
        };
        out.extend(starts_word.then_some(connector));
        out.extend(word.chars().map(|character| if kind == Class::Connector { connector } else { lower(character) }));
        (before, follows_digit) = (kind, kind == Class::Digit || (kind == Class::Letter && follows_digit));
    }
    out
}
