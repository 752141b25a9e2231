//! Writes values as JSON.

use base::Result;
use base64::Engine;
use gotemplate::strconv::{chars, format_float, push_fmt};
use gotemplate::{Data, Value, failure, fmt};

use crate::time::Time;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Compact,
    /// Indented by two spaces.
    Pretty,
    /// Compact, with `<`, `>` and `&` left as they are.
    Raw,
}

/// It recurses, so `value` must be an argument that the function reads whole. The error has Go's wording.
pub fn encode(value: &Value, style: Style) -> Result<Vec<u8>> {
    let mut writer = Writer { out: Vec::with_capacity(64), style, depth: 0 };
    writer.value(value).map(|()| writer.out)
}

struct Writer {
    out: Vec<u8>,
    style: Style,
    depth: usize,
}

impl Writer {
    fn value(&mut self, value: &Value) -> Result<()> {
        match &value.data {
            Data::Missing | Data::Nil => self.out.extend(b"null"),
            Data::List(list) if list.is_nil() => self.out.extend(b"null"),
            Data::Map(map) if map.is_nil() => self.out.extend(b"null"),
            Data::Bool(_) | Data::Int(..) => fmt::write(&mut self.out, value),
            Data::Float(number) => self.float(*number)?,
            Data::Complex(..) => return Err(failure("json: unsupported type: complex128")),
            Data::Str(text) => self.string(text),
            Data::Bytes(bytes) => self.string(base64::engine::general_purpose::STANDARD.encode(bytes).as_bytes()),
            Data::List(list) => self.collection(*b"[]", list.iter().map(|item| (None, item)))?,
            Data::Map(map) => {
                self.collection(*b"{}", map.entries().iter().map(|(key, item)| (Some(&key[..]), item)))?
            }
            _ if value.as_object::<Time>().is_some_and(|time| time.civil().year() < 0) => {
                return Err(failure(
                    "json: error calling MarshalJSON for type time.Time: year outside of range [0,9999]",
                ));
            }
            Data::Object(object) => match object.json().or_else(|| object.underlying().map(Value::from)) {
                Some(shown) => self.value(&shown)?,
                None => {
                    let mut fields = object.fields();
                    fields.retain(|(name, _)| name.starts_with(char::is_uppercase));
                    self.collection(*b"{}", fields.iter().map(|(name, field)| (Some(name.as_bytes()), field)))?;
                }
            },
        }
        Ok(())
    }

    fn float(&mut self, number: f64) -> Result<()> {
        if !number.is_finite() {
            return Err(failure(format!("json: unsupported value: {}", format_float(number, b'g', None))));
        }
        match number.abs() {
            0.0 | 1e-6..1e21 => push_fmt(&mut self.out, format_args!("{number}")),
            _ => self.out.extend(format_float(number, b'e', None).replace("e-0", "e-").bytes()),
        }
        Ok(())
    }

    fn line_break(&mut self) {
        if self.style == Style::Pretty {
            self.out.push(b'\n');
            self.out.resize(self.out.len() + 2 * self.depth, b' ');
        }
    }

    fn collection<'a>(
        &mut self,
        [open, close]: [u8; 2],
        items: impl Iterator<Item = (Option<&'a [u8]>, &'a Value)>,
    ) -> Result<()> {
        self.out.push(open);
        self.depth += 1;
        let mut is_empty = true;
        for (key, item) in items {
            self.out.extend((!std::mem::take(&mut is_empty)).then_some(b','));
            self.line_break();
            if let Some(key) = key {
                self.string(key);
                self.out.extend_from_slice(if self.style == Style::Pretty { b": " } else { b":" });
            }
            self.value(item)?;
        }
        self.depth -= 1;
        if !is_empty {
            self.line_break();
        }
        self.out.push(close);
        Ok(())
    }

    fn string(&mut self, text: &[u8]) {
        let out = &mut self.out;
        let plain = text.iter().take_while(|byte| matches!(byte, b' '..=b'~') && !b"\"\\<>&".contains(byte)).count();
        out.push(b'"');
        out.extend_from_slice(&text[..plain]);
        for (character, bytes) in chars(&text[plain..]) {
            match character {
                '"' | '\\' => out.extend([b'\\', bytes[0]]),
                '\x08' | '\t' | '\n' | '\x0c' | '\r' => out.extend([b'\\', b"btn_fr"[usize::from(bytes[0] - 8)]]),
                '<' | '>' | '&' if self.style == Style::Raw => out.push(bytes[0]),
                '\u{fffd}' if bytes.len() > 1 => out.extend_from_slice(bytes),
                ..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' | '\u{fffd}' => {
                    push_fmt(out, format_args!("\\u{:04x}", u32::from(character)));
                }
                _ => out.extend_from_slice(bytes),
            }
        }
        out.push(b'"');
    }
}
