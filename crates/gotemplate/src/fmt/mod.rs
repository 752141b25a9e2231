//! Go's `fmt`. These functions recurse into collections, so give them only what the evaluator has checked.

mod scalar;
mod value;

use std::borrow::Cow;

use base::Result;

use crate::strconv::{decode_char, push_char};
use crate::{Data, Value};

/// Go's limit for a width or a precision.
const MAX_WIDTH: usize = 1_000_000;

/// Appends `value` as `%v` prints it.
pub fn write(out: &mut Vec<u8>, value: &Value) {
    Printer::new(out, usize::MAX).value(value, 'v', true);
}

/// `value` as `%v` prints it.
pub fn display(value: &Value) -> Cow<'_, [u8]> {
    if let Data::Str(text) = &value.data {
        return Cow::Borrowed(text);
    }
    let mut out = Vec::new();
    write(&mut out, value);
    Cow::Owned(out)
}

/// Puts a space between neighbours of which neither is a string.
pub fn sprint(args: &[Value]) -> Vec<u8> {
    let mut out = Vec::new();
    for (index, arg) in args.iter().enumerate() {
        if index > 0 && arg.kind() != "string" && args[index - 1].kind() != "string" {
            out.push(b' ');
        }
        write(&mut out, arg);
    }
    out
}

/// Fails once the result is longer than `limit`.
pub fn sprintf(format: &[u8], args: &[Value], limit: usize) -> Result<Vec<u8>> {
    let mut out = Vec::with_capacity(format.len() + 64);
    let mut printer = Printer::new(&mut out, limit);
    let mut format = Format { rest: format, args, next: 0, is_reordered: false, has_bad_index: false };
    while let Some(percent) = memchr::memchr(b'%', format.rest) {
        printer.push(&format.rest[..percent]);
        format.rest = &format.rest[percent + 1..];
        format.directive(&mut printer);
        if printer.is_full() {
            bail!(Limit, "a string would be longer than the limit of {} MiB", limit >> 20);
        }
    }
    printer.push(format.rest);
    if !format.is_reordered && format.next < args.len() {
        printer.flags = Flags::default();
        for (index, arg) in args[format.next..].iter().enumerate() {
            printer.push(if index == 0 { b"%!(EXTRA " } else { b", " });
            printer.typed(arg);
        }
        printer.push(b")");
    }
    Ok(out)
}

#[derive(Clone, Copy, Default)]
struct Flags {
    plus: bool,
    minus: bool,
    sharp: bool,
    space: bool,
    zero: bool,
    /// `%+v`, which names fields.
    plus_v: bool,
    /// `%#v`, which writes Go syntax.
    sharp_v: bool,
    width: usize,
    precision: Option<usize>,
}

struct Printer<'a> {
    out: &'a mut Vec<u8>,
    limit: usize,
    flags: Flags,
    /// Within the report of a wrong verb, Go calls no `String` method.
    is_reporting: bool,
}

impl Printer<'_> {
    fn new(out: &mut Vec<u8>, limit: usize) -> Printer<'_> {
        Printer { out, limit, flags: Flags::default(), is_reporting: false }
    }

    fn push(&mut self, bytes: &[u8]) {
        self.out.extend_from_slice(bytes);
    }

    fn is_full(&self) -> bool {
        self.out.len() > self.limit
    }

    fn start_report(&mut self, verb: char) {
        self.push(b"%!");
        push_char(self.out, verb);
    }
}

/// What is left of a format and its arguments.
struct Format<'a> {
    rest: &'a [u8],
    args: &'a [Value],
    next: usize,
    is_reordered: bool,
    has_bad_index: bool,
}

impl Format<'_> {
    fn accept(&mut self, byte: u8) -> bool {
        self.rest.first() == Some(&byte) && self.rest.split_off_first().is_some()
    }

    fn number(&mut self) -> Option<usize> {
        let mut number = None;
        while let Some(digit) = self.rest.first().filter(|byte| byte.is_ascii_digit()) {
            if number > Some(MAX_WIDTH) {
                self.rest = &[];
                return None;
            }
            number = Some(number.unwrap_or(0) * 10 + usize::from(digit - b'0'));
            self.rest = &self.rest[1..];
        }
        number
    }

    /// Reads an argument's number in brackets, and says whether there was a well-formed one.
    fn index(&mut self) -> bool {
        if !self.accept(b'[') {
            return false;
        }
        self.is_reordered = true;
        let Some(close) = memchr::memchr(b']', self.rest).filter(|_| self.rest.len() > 1) else {
            self.has_bad_index = true;
            return false;
        };
        let after = &self.rest[close + 1..];
        self.rest = &self.rest[..close];
        let number = self.number().filter(|_| self.rest.is_empty());
        self.rest = after;
        match number {
            Some(number) if (1..=self.args.len()).contains(&number) => self.next = number - 1,
            _ => self.has_bad_index = true,
        }
        number.is_some()
    }

    /// The argument that a `*` stands for.
    fn star(&mut self) -> Option<i64> {
        let arg = self.args.get(self.next)?;
        self.next += 1;
        let underlying = if let Data::Object(object) = &arg.data { object.underlying() } else { None };
        let Data::Int(number, _) = *underlying.as_ref().unwrap_or(&arg.data) else { return None };
        (number.unsigned_abs() <= MAX_WIDTH as u64).then_some(number)
    }

    /// Prints what follows a percent sign.
    fn directive(&mut self, printer: &mut Printer) {
        let mut flags = Flags::default();
        self.has_bad_index = false;
        loop {
            match self.rest.first() {
                Some(b'#') => flags.sharp = true,
                Some(b'0') => flags.zero = true,
                Some(b'+') => flags.plus = true,
                Some(b'-') => flags.minus = true,
                Some(b' ') => flags.space = true,
                _ => break,
            }
            self.rest = &self.rest[1..];
        }
        let mut follows_index = self.index();
        if self.accept(b'*') {
            match self.star() {
                Some(width) => (flags.width, flags.minus) = (width.unsigned_abs() as usize, flags.minus || width < 0),
                None => printer.push(b"%!(BADWIDTH)"),
            }
            follows_index = false;
        } else if let Some(width) = self.number() {
            flags.width = width;
            self.has_bad_index |= follows_index;
        }
        if self.rest.len() > 1 && self.accept(b'.') {
            self.has_bad_index |= follows_index;
            follows_index = self.index();
            if self.accept(b'*') {
                flags.precision = self.star().and_then(|precision| precision.try_into().ok());
                if flags.precision.is_none() {
                    printer.push(b"%!(BADPREC)");
                }
                follows_index = false;
            } else {
                flags.precision = Some(self.number().unwrap_or(0));
            }
        }
        if !follows_index {
            self.index();
        }
        if self.rest.is_empty() {
            return printer.push(b"%!(NOVERB)");
        }
        let (verb, length) = decode_char(self.rest);
        let verb = verb.unwrap_or(char::REPLACEMENT_CHARACTER);
        self.rest = &self.rest[length..];
        match self.args.get(self.next).filter(|_| !self.has_bad_index) {
            _ if verb == '%' => printer.push(b"%"),
            None => {
                printer.start_report(verb);
                printer.push(if self.has_bad_index { b"(BADINDEX)" } else { b"(MISSING)" });
            }
            Some(arg) => {
                if matches!(verb, 'v' | 'w') {
                    flags = Flags { sharp_v: flags.sharp, plus_v: flags.plus, sharp: false, plus: false, ..flags };
                }
                printer.flags = Flags { zero: flags.zero && !flags.minus, ..flags };
                printer.value(arg, verb, true);
                self.next += 1;
            }
        }
    }
}
