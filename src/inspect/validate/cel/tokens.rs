//! Splits an expression into tokens.

use ecow::EcoString;

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Int(i64),
    Double(f64),
    Text(EcoString),
    Name(EcoString),
    Sign(&'static str),
}

/// Longer signs come before those that they start with.
const SIGNS: [&str; 24] = [
    "&&", "||", "==", "!=", "<=", ">=", "<", ">", "!", "+", "-", "*", "/", "%", "?", ":", ".", ",", "(", ")", "[", "]",
    "{", "}",
];

pub fn split(text: &str) -> Option<Vec<Token>> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let after_raw = rest.strip_prefix(['r', 'R']).filter(|after| after.starts_with(['"', '\'']));
        let (token, after) = if rest.starts_with("//") {
            rest = rest.split_once('\n').map_or("", |(_, next)| next.trim_start());
            continue;
        } else if after_raw.is_some() || matches!(first, '"' | '\'') {
            string(after_raw.unwrap_or(rest), after_raw.is_some())?
        } else if first.is_ascii_digit() {
            number(rest)?
        } else if first.is_ascii_alphabetic() || first == '_' {
            let after = rest.trim_start_matches(|each: char| each.is_ascii_alphanumeric() || each == '_');
            let name = &rest[..rest.len() - after.len()];
            (if name == "in" { Token::Sign("in") } else { Token::Name(name.into()) }, after)
        } else {
            let sign = SIGNS.into_iter().find(|sign| rest.starts_with(sign))?;
            (Token::Sign(sign), &rest[sign.len()..])
        };
        tokens.push(token);
        rest = after.trim_start();
    }
    Some(tokens)
}

fn number(text: &str) -> Option<(Token, &str)> {
    let bytes = text.as_bytes();
    let belongs = |at: usize| match bytes[at] {
        b'.' => bytes.get(at + 1).is_some_and(u8::is_ascii_digit),
        b'+' | b'-' => matches!(bytes[at - 1], b'e' | b'E') && !text.starts_with("0x"),
        byte => byte.is_ascii_alphanumeric(),
    };
    let (written, after) = text.split_at((0..bytes.len()).find(|at| !belongs(*at)).unwrap_or(bytes.len()));
    let digits = written.trim_end_matches(['u', 'U']);
    let token = match digits.strip_prefix("0x") {
        Some(digits) => Token::Int(i64::from_str_radix(digits, 16).ok()?),
        None if digits.contains(['.', 'e', 'E']) => Token::Double(digits.parse().ok()?),
        None => Token::Int(digits.parse().ok()?),
    };
    Some((token, after))
}

fn string(text: &str, is_raw: bool) -> Option<(Token, &str)> {
    let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| text.starts_with(quote))?;
    let (mut content, mut rest) = (EcoString::new(), &text[quote.len()..]);
    while !rest.starts_with(quote) {
        let mut characters = rest.chars();
        let mut character = characters.next()?;
        rest = characters.as_str();
        if character == '\\' && !is_raw {
            (character, rest) = escape(rest)?;
        }
        content.push(character);
    }
    Some((Token::Text(content), &rest[quote.len()..]))
}

/// `text` follows a backslash.
fn escape(text: &str) -> Option<(char, &str)> {
    let code = |start: usize, end: usize, radix| {
        Some((char::from_u32(u32::from_str_radix(text.get(start..end)?, radix).ok()?)?, &text[end..]))
    };
    let character = match text.chars().next()? {
        'x' | 'X' => return code(1, 3, 16),
        'u' => return code(1, 5, 16),
        'U' => return code(1, 9, 16),
        '0'..='3' => return code(0, 3, 8),
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        literal @ ('\\' | '?' | '"' | '\'' | '`') => literal,
        _ => return None,
    };
    Some((character, &text[1..]))
}
