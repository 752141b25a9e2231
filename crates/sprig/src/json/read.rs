//! Reads JSON into values. Charts can print the errors, so they have Go's wording.

use base::{Fault, Result};
use gotemplate::strconv::{self, push_char};
use gotemplate::{EcoBytes, Evaluator, List, Map, Value, failure};

/// Every number becomes a float. The evaluator only sets the limits, whose faults have the code `Limit`.
pub fn decode(evaluator: &Evaluator, text: &[u8]) -> Result<Value> {
    let mut reader = Reader { evaluator, rest: text, values: 0 };
    let value = reader.value(0)?;
    reader.rest = trim_space(reader.rest);
    if reader.rest.is_empty() { Ok(value) } else { Err(reader.unexpected("after top-level value")) }
}

fn trim_space(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n')).count()..]
}

struct Reader<'a, 'b> {
    evaluator: &'a Evaluator<'b>,
    rest: &'a [u8],
    values: usize,
}

impl Reader<'_, '_> {
    #[cold]
    fn unexpected(&self, context: &str) -> Fault {
        // Within a token, Go takes the end of the text for a space.
        let is_in_token = context.starts_with("in ") && context != "in string literal" || context.contains("numeric");
        let Some(byte) = self.rest.first().or(is_in_token.then_some(&b' ')) else {
            return failure("unexpected end of JSON input");
        };
        let mut shown = Vec::new();
        strconv::escape(&mut shown, char::from(*byte).to_string().as_bytes(), b'\'', false);
        failure(format!("invalid character '{}' {context}", String::from_utf8_lossy(&shown)))
    }

    fn accept(&mut self, bytes: &[u8]) -> bool {
        self.rest.first().is_some_and(|byte| bytes.contains(byte)) && self.rest.split_off_first().is_some()
    }

    fn token(&mut self, byte: u8) -> bool {
        self.rest = trim_space(self.rest);
        self.accept(&[byte])
    }

    fn expect(&mut self, byte: u8, context: &str) -> Result<()> {
        if self.token(byte) { Ok(()) } else { Err(self.unexpected(context)) }
    }

    fn value(&mut self, depth: usize) -> Result<Value> {
        self.values += 1;
        self.evaluator.check_value_depth(depth)?;
        self.evaluator.reserve_items(8 * self.values)?;
        if self.token(b'"') {
            return self.string().map(Value::string);
        }
        match self.rest.first() {
            Some(b'[') => {
                let mut items = Vec::new();
                self.each(b']', "after array element", |reader| reader.value(depth + 1).map(|item| items.push(item)))?;
                Ok(List::new(items).into())
            }
            Some(b'{') => {
                let map = Map::new();
                self.each(b'}', "after object key:value pair", |reader| {
                    reader.expect(b'"', "looking for beginning of object key string")?;
                    let key = reader.string()?;
                    reader.expect(b':', "after object key")?;
                    reader.value(depth + 1).map(|item| drop(map.insert(key, item)))
                })?;
                Ok(map.into())
            }
            Some(b't') => self.word("true", true.into()),
            Some(b'f') => self.word("false", false.into()),
            Some(b'n') => self.word("null", Value::NIL),
            Some(b'-' | b'0'..=b'9') => self.number(),
            _ => Err(self.unexpected("looking for beginning of value")),
        }
    }

    fn each(&mut self, close: u8, context: &str, mut read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.rest = &self.rest[1..];
        if self.token(close) {
            return Ok(());
        }
        read(self)?;
        while self.token(b',') {
            read(self)?;
        }
        self.expect(close, context)
    }

    fn word(&mut self, word: &str, value: Value) -> Result<Value> {
        match word.chars().find(|letter| !self.accept(&[*letter as u8])) {
            None => Ok(value),
            Some(letter) => Err(self.unexpected(&format!("in literal {word} (expecting '{letter}')"))),
        }
    }

    fn digits(&mut self, context: &str) -> Result<()> {
        let count = self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.rest = &self.rest[count..];
        if count == 0 { Err(self.unexpected(context)) } else { Ok(()) }
    }

    fn number(&mut self) -> Result<Value> {
        let start = self.rest;
        self.accept(b"-");
        if !self.accept(b"0") {
            self.digits("in numeric literal")?;
        }
        if self.accept(b".") {
            self.digits("after decimal point in numeric literal")?;
        }
        if self.accept(b"eE") {
            self.accept(b"+-");
            self.digits("in exponent of numeric literal")?;
        }
        let text = String::from_utf8_lossy(&start[..start.len() - self.rest.len()]);
        let number = text.parse::<f64>().ok().filter(|number| number.is_finite());
        number
            .map(Value::from)
            .ok_or_else(|| failure(format!("json: cannot unmarshal number {text} into Go value of type float64")))
    }

    /// Reads what follows an opening quote.
    fn string(&mut self) -> Result<EcoBytes> {
        let mut out = Vec::new();
        loop {
            let plain;
            (plain, self.rest) =
                self.rest.split_at(self.rest.iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..b' ')).count());
            if plain.is_ascii() {
                out.extend_from_slice(plain);
            } else {
                out.extend(strconv::chars(plain).map(|(character, _)| character).collect::<String>().bytes());
            }
            if self.accept(b"\"") {
                return Ok(out.into());
            }
            if !self.accept(b"\\") {
                return Err(self.unexpected("in string literal"));
            }
            let mut units = Vec::new();
            while self.accept(b"u") {
                units.push(self.code_unit()?);
                self.rest = match self.rest {
                    [b'\\', b'u', ..] => &self.rest[1..],
                    _ => break,
                };
            }
            if units.is_empty() {
                let index = b"\"\\/bfnrt".iter().position(|letter| self.accept(&[*letter]));
                out.push(b"\"\\/\x08\x0c\n\r\t"[index.ok_or_else(|| self.unexpected("in string escape code"))?]);
            }
            for character in char::decode_utf16(units) {
                push_char(&mut out, character.unwrap_or(char::REPLACEMENT_CHARACTER));
            }
        }
    }

    fn code_unit(&mut self) -> Result<u16> {
        (0..4).try_fold(0, |unit, _| {
            let digit = self.rest.first().and_then(|byte| char::from(*byte).to_digit(16));
            let digit = digit.ok_or_else(|| self.unexpected("in \\u hexadecimal character escape"))?;
            self.rest = &self.rest[1..];
            Ok(unit << 4 | digit as u16)
        })
    }
}
