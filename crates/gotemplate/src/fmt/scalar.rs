//! Prints numbers, strings and booleans. Each function says whether the verb fits the type.

use super::{Flags, Printer};
use crate::strconv::{self, chars, is_print, push_char, push_fmt};
use crate::{Data, IntType};

/// No float has more digits than this, and Rust's formatter panics on a much larger precision.
const MAX_FLOAT_DIGITS: usize = 1100;

impl Printer<'_> {
    pub(super) fn scalar(&mut self, data: &Data, verb: char) -> bool {
        match *data {
            Data::Bool(truth) => matches!(verb, 'v' | 't') && self.word(if truth { "true" } else { "false" }),
            Data::Int(bits, IntType::Uint8 | IntType::Uint64) if self.flags.sharp_v && verb == 'v' => {
                self.with(Flags { sharp: true, ..self.flags }, |printer| printer.integer((bits as u64).into(), 'x'))
            }
            Data::Int(bits, ty) => self.integer(ty.widen(bits), verb),
            Data::Float(number) => self.float(number, verb),
            Data::Complex(real, imaginary) if "vbgGxXfFeE".contains(verb) => {
                self.push(b"(");
                self.float(real, verb);
                self.with(Flags { plus: true, ..self.flags }, |printer| printer.float(imaginary, verb));
                self.push(b"i)");
                true
            }
            Data::Str(ref text) => self.string(text, verb),
            _ => false,
        }
    }

    fn with(&mut self, flags: Flags, print: impl FnOnce(&mut Self) -> bool) -> bool {
        let outer = std::mem::replace(&mut self.flags, flags);
        let is_printed = print(self);
        self.flags = outer;
        is_printed
    }

    pub(super) fn word(&mut self, word: &str) -> bool {
        self.pad(word.as_bytes(), self.flags.zero)
    }

    fn pad(&mut self, text: &[u8], with_zeros: bool) -> bool {
        let missing = self.flags.width - chars(text).take(self.flags.width).count();
        let (before, after) = if self.flags.minus { (0, missing) } else { (missing, 0) };
        self.out.resize(self.out.len() + before, if with_zeros { b'0' } else { b' ' });
        self.push(text);
        self.out.resize(self.out.len() + after, b' ');
        true
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match self.flags {
            _ if is_negative => "-",
            Flags { plus: true, .. } => "+",
            Flags { space: true, .. } => " ",
            _ => "",
        }
    }

    pub(super) fn string(&mut self, text: &[u8], verb: char) -> bool {
        let Flags { precision, sharp, sharp_v, plus, space, zero, .. } = self.flags;
        let mut out = Vec::new();
        if matches!(verb, 'x' | 'X') {
            for (index, byte) in text.iter().take(precision.unwrap_or(usize::MAX)).enumerate() {
                out.extend((space && index > 0).then_some(b' '));
                out.extend_from_slice(if sharp && (space || index == 0) { b"0x" } else { b"" });
                push_fmt(&mut out, format_args!("{byte:02x}"));
            }
            if verb == 'X' {
                out.make_ascii_uppercase();
            }
            return self.pad(&out, zero);
        }
        let text = precision.map_or(text, |count| &text[..chars(text).take(count).map(|(_, bytes)| bytes.len()).sum()]);
        let needs_escape = |c: char| (c.is_ascii_control() && c != '\t') || c == '`' || c == '\u{feff}';
        match verb {
            's' => return self.pad(text, zero),
            'v' if !sharp_v => return self.pad(text, zero),
            'q' if sharp && str::from_utf8(text).is_ok_and(|text| !text.contains(needs_escape)) => {
                out = [b"`", text, b"`"].concat();
            }
            'q' | 'v' => {
                out.push(b'"');
                strconv::escape(&mut out, text, b'"', plus);
                out.push(b'"');
            }
            _ => return false,
        }
        self.pad(&out, zero)
    }

    fn integer(&mut self, number: i128, verb: char) -> bool {
        let Flags { precision, width, sharp, zero, .. } = self.flags;
        let magnitude = number.unsigned_abs() as u64;
        let (digits, prefix) = match verb {
            'v' | 'd' => (magnitude.to_string(), ""),
            'b' => (format!("{magnitude:b}"), "0b"),
            'o' | 'O' => (format!("{magnitude:o}"), "0"),
            'x' => (format!("{magnitude:x}"), "0x"),
            'X' => (format!("{magnitude:X}"), "0X"),
            'c' | 'q' | 'U' => return self.character(number as u64, verb),
            _ => return false,
        };
        if precision == Some(0) && number == 0 {
            return self.pad(b"", false);
        }
        let sign = self.sign(number < 0);
        let least = precision.unwrap_or(if zero { width.saturating_sub(sign.len()) } else { 0 });
        let zeros = "0".repeat(least.saturating_sub(digits.len()));
        let has_prefix = sharp && !(prefix == "0" && (number == 0 || !zeros.is_empty()));
        let parts = [sign, if verb == 'O' { "0o" } else { "" }, if has_prefix { prefix } else { "" }, &zeros, &digits];
        self.pad(parts.concat().as_bytes(), false)
    }

    fn character(&mut self, code: u64, verb: char) -> bool {
        let known = u32::try_from(code).ok().and_then(char::from_u32);
        let mut out = Vec::new();
        push_char(&mut out, known.unwrap_or(char::REPLACEMENT_CHARACTER));
        if verb == 'q' {
            let plain = std::mem::replace(&mut out, vec![b'\'']);
            strconv::escape(&mut out, &plain, b'\'', self.flags.plus);
            out.push(b'\'');
        } else if verb == 'U' {
            let digits = format!("{code:04X}");
            let zeros = "0".repeat(self.flags.precision.unwrap_or(0).saturating_sub(digits.len()));
            let shown = known.filter(|known| self.flags.sharp && is_print(*known)).map(|known| format!(" '{known}'"));
            return self.pad(format!("U+{zeros}{digits}{}", shown.unwrap_or_default()).as_bytes(), false);
        }
        self.pad(&out, self.flags.zero)
    }

    fn float(&mut self, number: f64, verb: char) -> bool {
        let Flags { precision, width, sharp, zero, .. } = self.flags;
        let precision = precision.map(|precision| precision.min(MAX_FLOAT_DIGITS));
        let (format, precision) = match verb {
            'v' => (b'g', precision),
            'b' | 'g' | 'G' | 'x' | 'X' => (verb as u8, precision),
            'e' | 'E' | 'f' | 'F' => (verb as u8, precision.or(Some(6))),
            _ => return false,
        };
        let mut sign = self.sign(number.is_sign_negative() && !number.is_nan());
        let mut digits = strconv::format_float(number.abs(), format, precision);
        if !number.is_finite() {
            sign = if sign.is_empty() && number.is_infinite() { "+" } else { sign };
            return self.pad([sign, digits.trim_start_matches('+')].concat().as_bytes(), false);
        }
        if sharp && format != b'b' {
            let wanted = if matches!(format, b'g' | b'G' | b'x') { precision.unwrap_or(6) } else { 0 };
            let exponent = if matches!(format, b'x' | b'X') { ['p', 'P'] } else { ['e', 'E'] };
            let tail = digits.split_off(digits.find(exponent).unwrap_or(digits.len()));
            let significant = digits.trim_start_matches(['0', '.']).replace('.', "").len() + usize::from(digits == "0");
            let point = if digits.contains('.') { "" } else { "." };
            digits = [&digits, point, &"0".repeat(wanted.saturating_sub(significant)), &tail].concat();
        }
        let zeros = "0".repeat(if zero { width.saturating_sub(sign.len() + digits.len()) } else { 0 });
        self.pad([sign, &zeros, &digits].concat().as_bytes(), false)
    }
}
