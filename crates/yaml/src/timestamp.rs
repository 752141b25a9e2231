//! The dates and times that go-yaml recognises in plain text.

use std::fmt;

/// A moment with its offset from UTC. It displays as RFC 3339, with no trailing zeros in the fraction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timestamp {
    year: u16,
    month: u16,
    day: u16,
    hour: u16,
    minute: u16,
    second: u16,
    nanosecond: u32,
    offset_minutes: i16,
}

impl Timestamp {
    /// Takes a date, a date and time with `T` and a zone, or a date and time with spaces and no zone.
    pub fn parse(text: &str) -> Option<Timestamp> {
        let mut rest = Fields(text.as_bytes());
        let mut time = Timestamp { year: rest.number(4, 4, 9999)?, ..Timestamp::default() };
        rest.take(b"-")?;
        time.month = rest.number(1, 2, 12).filter(|&month| month > 0)?;
        rest.take(b"-")?;
        time.day = rest.number(1, 2, time.days_in_month()).filter(|&day| day > 0)?;
        if let Some(separator) = rest.take(b"Tt ") {
            while separator == b' ' && rest.take(b" ").is_some() {}
            time.hour = rest.number(1, 2, 23)?;
            rest.take(b":")?;
            time.minute = rest.number(1, 2, 59)?;
            rest.take(b":")?;
            time.second = rest.number(1, 2, 59)?;
            if rest.take(b".,").is_some() {
                time.nanosecond = rest.fraction()?;
            }
            if separator != b' ' {
                time.offset_minutes = rest.zone()?;
            }
        }
        rest.0.is_empty().then_some(time)
    }

    fn days_in_month(&self) -> u16 {
        let is_leap = self.year.is_multiple_of(4) && (!self.year.is_multiple_of(100) || self.year.is_multiple_of(400));
        match self.month {
            2 => 28 + u16::from(is_leap),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        }
    }
}

/// The text that is left to read.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn take(&mut self, one_of: &[u8]) -> Option<u8> {
        let (first, rest) = self.0.split_first().filter(|(first, _)| one_of.contains(first))?;
        self.0 = rest;
        Some(*first)
    }

    fn digits(&mut self, fewest: usize, most: usize) -> Option<&'a [u8]> {
        let count = self.0.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count();
        self.0.split_off(..count).filter(|_| count >= fewest)
    }

    fn number(&mut self, fewest: usize, most: usize, largest: u16) -> Option<u16> {
        let value = self.digits(fewest, most)?.iter().fold(0, |value, digit| value * 10 + u16::from(digit - b'0'));
        (value <= largest).then_some(value)
    }

    fn fraction(&mut self) -> Option<u32> {
        let padded = self.digits(1, usize::MAX)?.iter().chain(std::iter::repeat(&b'0'));
        Some(padded.take(9).fold(0, |value, digit| value * 10 + u32::from(digit - b'0')))
    }

    fn zone(&mut self) -> Option<i16> {
        let sign = match self.take(b"Z+-")? {
            b'Z' => return Some(0),
            b'+' => 1,
            _ => -1,
        };
        let hours = self.number(2, 2, 24)?;
        self.take(b":")?;
        Some(sign * (hours * 60 + self.number(2, 2, 60)?) as i16)
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Timestamp { year, month, day, hour, minute, second, nanosecond, offset_minutes } = *self;
        write!(f, "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")?;
        f.write_str(format!(".{nanosecond:09}").trim_end_matches('0').trim_end_matches('.'))?;
        let (sign, offset) = (if offset_minutes < 0 { '-' } else { '+' }, offset_minutes.abs());
        if offset == 0 { f.write_str("Z") } else { write!(f, "{sign}{:02}:{:02}", offset / 60, offset % 60) }
    }
}
