//! The dotenv store: `KEY=value` lines, with no quoting and no trimming.

use base::{Result, Source};

use super::{flat, lines_with_offsets};
use crate::sops::tree::{Content, Document, Member};

/// Whether an encrypted text was given CRLF line ends after sops wrote it.
pub fn has_converted_line_ends(text: &str) -> bool {
    text.split('\n').any(|line| line.starts_with("sops_") && line.ends_with('\r'))
}

/// Unless `crlf` is set, a carriage return belongs to the value, as it does for sops.
pub fn read(source: &Source, crlf: bool) -> Result<Document> {
    let mut document = Vec::new();
    for (start, line) in lines_with_offsets(source) {
        let line = line.strip_suffix('\n').unwrap_or(line);
        let line = line.strip_suffix('\r').filter(|rest| crlf || rest.is_empty()).unwrap_or(line);
        if let Some(comment) = line.strip_prefix('#') {
            document.push(Member::comment(comment));
        } else if let Some((key, value)) = line.split_once('=') {
            let content = Content::text(value.replace("\\n", "\n"));
            document.push(Member::field(key, source.pos(start), content, source.pos(start + key.len() + 1)));
        } else if !line.is_empty() {
            bail!(at source.pos(start), DotenvSyntax, "this line is neither `KEY=value` nor a comment");
        }
    }
    Ok(document)
}

pub fn write(document: &[Member]) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    for member in document {
        match member {
            Member::Comment(comment) => out.extend([b"#", comment.text.as_slice()].concat()),
            Member::Field(field) => {
                let value = flat::value_text(field, "dotenv")?;
                let lines: Vec<&[u8]> = value.split(|&byte| byte == b'\n').collect();
                out.extend([field.key.as_bytes(), b"=", &lines.join(b"\\n".as_slice())].concat());
            }
        }
        out.push(b'\n');
    }
    Ok(out)
}
