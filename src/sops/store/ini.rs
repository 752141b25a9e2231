//! The INI store: a map of sections, in which a comment follows the key that it stood above.

use std::iter::repeat_n;

use base::{Code, Fault, Pos, Result, Source};
use rustc_hash::FxHashMap;

use super::{flat, lines_with_offsets};
use crate::sops::tree::{self, Content, Document, Field, Member};

/// The section of the keys above any header.
const DEFAULT_SECTION: &str = "DEFAULT";
const COMMENT_SIGNS: [char; 2] = ['#', ';'];
const DELIMITERS: [char; 2] = ['=', ':'];
const TRIPLE_QUOTE: &str = "\"\"\"";

/// As in sops, a repeated key takes the place of the first.
pub fn read(source: &Source) -> Result<Document> {
    read_with(source, |_| Ok(()))
}

/// Refuses a clear text from which [`read`] would drop a value.
pub fn check_unique_keys(source: &Source) -> Result<()> {
    let refuse = |pos| {
        let fault = fault!(at pos, DuplicateKey, "this key is repeated, and SOPS would keep only its last value");
        Err(fault.hint("`--input-type binary` encrypts a file whole"))
    };
    read_with(source, refuse).map(drop)
}

fn read_with(source: &Source, on_repeated_key: fn(Pos) -> Result<()>) -> Result<Document> {
    let mut reader = Reader { lines: lines_with_offsets(source), comment: String::new() };
    let mut document = Vec::new();
    let mut section = Section::new(DEFAULT_SECTION, source.pos(0), None);
    while let Some((start, whole_line)) = reader.lines.next() {
        let line = whole_line.trim_start();
        let pos = source.pos(start + whole_line.len() - line.len());
        if line.starts_with(COMMENT_SIGNS) {
            reader.comment.extend([line.trim_end_matches(['\r', '\n']), "\n"]);
        } else if let Some(header) = line.strip_prefix('[') {
            let (name, rest) = (header.rsplit_once(']').filter(|(name, _)| !name.is_empty()))
                .ok_or_else(|| syntax(pos, "a section needs a name and a closing `]`"))?;
            reader.cut_comment(rest);
            document.push(std::mem::replace(&mut section, Section::new(name, pos, reader.take_comment())).finish());
        } else if !line.is_empty() {
            let (key, rest) = split_key(line).map_err(|problem| syntax(pos, problem))?;
            let rest = rest.trim_start();
            let value = reader.value(rest).ok_or_else(|| syntax(pos, "the quote around this value is not closed"))?;
            let value_pos = source.pos(start + whole_line.len() - rest.len().max(1));
            if section.indexes.contains_key(key) {
                on_repeated_key(pos)?;
            }
            section.set(key, Member::field(key, pos, Content::text(value), value_pos), reader.take_comment());
        }
    }
    document.push(section.finish());
    Ok(document)
}

fn syntax(pos: Pos, message: &str) -> Fault {
    Fault::new(Code::IniSyntax, message).at(pos)
}

struct Section<'a> {
    name: &'a str,
    pos: Pos,
    comment: Option<Member>,
    /// Each key's field and comment.
    keys: Vec<(Member, Option<Member>)>,
    indexes: FxHashMap<&'a str, usize>,
}

impl<'a> Section<'a> {
    fn new(name: &'a str, pos: Pos, comment: Option<Member>) -> Section<'a> {
        Section { name, pos, comment, keys: Vec::new(), indexes: FxHashMap::default() }
    }

    fn set(&mut self, key: &'a str, field: Member, comment: Option<Member>) {
        let index = *self.indexes.entry(key).or_insert(self.keys.len());
        match self.keys.get_mut(index) {
            Some(earlier) => *earlier = (field, comment),
            None => self.keys.push((field, comment)),
        }
    }

    fn finish(self) -> Member {
        let keys = self.keys.into_iter().flat_map(|(field, comment)| [Some(field), comment]);
        let members = std::iter::once(self.comment).chain(keys).flatten().collect();
        Member::field(self.name, self.pos, Content::Map(members), self.pos)
    }
}

/// A line's key, and what follows its delimiter.
fn split_key(line: &str) -> std::result::Result<(&str, &str), &'static str> {
    const NO_KEY: &str = "this line is not a section, `key = value` or comment";
    let (key, rest) = match [TRIPLE_QUOTE, "\"", "`"].into_iter().find(|quote| line.starts_with(quote)) {
        Some(quote) => {
            let (key, rest) = line[quote.len()..].split_once(quote).ok_or("the quote around this key is not closed")?;
            (key, rest.split_once(DELIMITERS).ok_or(NO_KEY)?.1)
        }
        None => line.split_once(DELIMITERS).ok_or(NO_KEY)?,
    };
    match key.trim() {
        "" => Err(NO_KEY),
        "-" => Err("sops cannot read a file back that has the key `-`"),
        key => Ok((key, rest)),
    }
}

struct Reader<Lines> {
    lines: Lines,
    /// The comments since the last key or header, with their signs.
    comment: String,
}

impl<'a, Lines: Iterator<Item = (usize, &'a str)>> Reader<Lines> {
    /// Keeps the comment in `text`, and returns what precedes it.
    fn cut_comment(&mut self, text: &'a str) -> &'a str {
        let (before, comment) = text.split_at(text.find(COMMENT_SIGNS).unwrap_or(text.len()));
        self.comment.push_str(comment);
        before
    }

    /// All the lines are one comment, and only the first loses its sign.
    fn take_comment(&mut self) -> Option<Member> {
        let comment = std::mem::take(&mut self.comment);
        let sign = comment.chars().next()?;
        Some(Member::comment(comment.trim_end().trim_start_matches([sign, ' '])))
    }

    fn value(&mut self, rest: &'a str) -> Option<String> {
        if let Some(quote) = [TRIPLE_QUOTE, "`"].into_iter().find(|quote| rest.starts_with(quote)) {
            return self.quoted(&rest[quote.len()..], quote);
        }
        let rest = rest.trim_end();
        if let Some(first) = rest.strip_suffix('\\') {
            return Some(self.continued(first));
        }
        let value = self.cut_comment(rest).trim_end();
        let inside = |quote| value.strip_prefix(quote)?.strip_suffix(quote).filter(|inner| !inner.contains(quote));
        Some(inside('\'').or_else(|| inside('"')).unwrap_or(value).to_owned())
    }

    fn quoted(&mut self, first_line: &str, quote: &str) -> Option<String> {
        if let Some((value, _)) = first_line.rsplit_once(quote) {
            return Some(value.to_owned());
        }
        let mut value = first_line.to_owned();
        loop {
            let (_, line) = self.lines.next()?;
            let Some((end, rest)) = line.rsplit_once(quote) else {
                value.push_str(line);
                continue;
            };
            self.cut_comment(rest);
            return Some(value + end);
        }
    }

    fn continued(&mut self, first_part: &str) -> String {
        let mut value = first_part.to_owned();
        for line in self.lines.by_ref().map(|(_, line)| line.trim()) {
            value.push_str(line.strip_suffix('\\').unwrap_or(line));
            if !line.ends_with('\\') {
                break;
            }
        }
        value
    }
}

pub fn write(document: &[Member]) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    for (index, section) in tree::fields(document).enumerate() {
        let Content::Map(members) = &section.content else {
            bail!(at section.key_pos, SopsUnsupported, "INI holds only sections, and `{}` is not one", section.key);
        };
        if !out.is_empty() {
            out.push(b'\n');
        }
        write_comment(members.first(), &mut out);
        if index > 0 || !section.key.eq_ignore_ascii_case(DEFAULT_SECTION) {
            out.extend(format!("[{}]\n", section.key).bytes());
        }
        let width = tree::fields(members).map(|field| quoted_key(&field.key).len()).max().unwrap_or_default();
        for (index, member) in members.iter().enumerate() {
            if let Member::Field(field) = member {
                write_comment(
                    members[index + 1..].iter().take_while(|next| next.as_field().is_none()).last(),
                    &mut out,
                );
                write_key(field, width, &mut out)?;
            }
        }
    }
    Ok(out)
}

fn write_comment(member: Option<&Member>, out: &mut Vec<u8>) {
    let Some(Member::Comment(comment)) = member else { return };
    for line in comment.text.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()) {
        let (sign, text) = if let [sign @ (b'#' | b';'), text @ ..] = line { (*sign, text) } else { (b';', line) };
        out.extend([&[sign, b' '], text.trim_ascii(), b"\n"].concat());
    }
}

fn quoted_key(key: &str) -> String {
    let quote = match key {
        _ if key.contains('"') || key.contains(DELIMITERS) => "`",
        _ if key.contains('`') => TRIPLE_QUOTE,
        _ => "",
    };
    [quote, key, quote].concat()
}

fn write_key(field: &Field, width: usize, out: &mut Vec<u8>) -> Result<()> {
    let (key, value) = (quoted_key(&field.key), flat::value_text(field, "INI")?);
    let text = String::from_utf8_lossy(&value);
    let quote = match text {
        _ if text.contains(['\n', '`']) => TRIPLE_QUOTE,
        _ if text.contains(COMMENT_SIGNS) => "`",
        _ if text.trim() != text => "\"",
        _ => "",
    };
    out.extend(key.bytes().chain(repeat_n(b' ', width - key.len())));
    out.extend([b" = ", quote.as_bytes(), &value, quote.as_bytes(), b"\n"].concat());
    Ok(())
}
