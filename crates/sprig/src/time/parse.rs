//! Reads a time by a Go layout.

use jiff::civil::Date;
use jiff::tz::{Offset, TimeZone};

use super::layout::{self, MONTHS, Part, WEEKDAYS};
use super::object::Time;

#[derive(Default)]
struct Reader<'a> {
    rest: &'a [u8],
    year: i32,
    month: Option<i32>,
    day: Option<i32>,
    day_of_year: Option<i32>,
    hour: i32,
    minute: i32,
    second: i32,
    nanosecond: i32,
    is_afternoon: Option<bool>,
    offset: i32,
    zone_name: &'a str,
}

pub fn parse(layout: &[u8], text: &[u8]) -> Option<Time> {
    let mut reader = Reader { rest: text, ..Reader::default() };
    let mut parts = layout::parts(layout).peekable();
    while let Some(part) = parts.next() {
        match part {
            Part::Byte(b' ') => {
                while parts.next_if(|part| matches!(part, Part::Byte(b' '))).is_some() {}
                (reader.rest.is_empty() || reader.skip(b" ")).then_some(())?;
                while reader.skip(b" ") {}
            }
            Part::Byte(byte) => reader.skip(&[byte]).then_some(())?,
            Part::Fraction { digits, is_fixed: true, .. } => {
                reader.fraction(digits).filter(|read| *read == digits).map(drop)?
            }
            Part::Fraction { .. } => drop(reader.fraction(usize::MAX)),
            Part::Element(name) => {
                reader.element(name)?;
                // Seconds may have a fraction that the layout does not show.
                let mut later = || parts.peek().is_some_and(|part| matches!(part, Part::Fraction { .. }));
                if matches!(name, "05" | "5") && !later() {
                    reader.fraction(usize::MAX);
                }
            }
        }
    }
    reader.rest.is_empty().then(|| reader.finish())?
}

impl Reader<'_> {
    fn skip(&mut self, prefix: &[u8]) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn number(&mut self, least_digits: usize, most_digits: usize) -> Option<i32> {
        let count = self.rest.iter().take(most_digits).take_while(|byte| byte.is_ascii_digit()).count();
        let digits = self.rest.split_off(..count).filter(|_| count >= least_digits)?;
        Some(digits.iter().fold(0, |number, digit| number * 10 + i32::from(digit - b'0')))
    }

    /// Returns how many digits it read.
    fn fraction(&mut self, most_digits: usize) -> Option<usize> {
        let [b'.' | b',', digits @ ..] = self.rest else { return None };
        let count = Some(digits.iter().take(most_digits).take_while(|byte| byte.is_ascii_digit()).count())
            .filter(|n| *n > 0)?;
        self.rest = digits;
        self.nanosecond = self.number(1, count.min(9))? * 10i32.pow(9 - count.min(9) as u32);
        self.rest = &digits[count..];
        Some(count)
    }

    fn name(&mut self, names: &[&str], is_short: bool) -> Option<i32> {
        let mut names = names.iter().map(|name| if is_short { &name[..3] } else { name }).zip(1..);
        let is_next =
            |name: &str| self.rest.get(..name.len()).is_some_and(|text| text.eq_ignore_ascii_case(name.as_bytes()));
        names
            .find(|(name, _)| is_next(name))
            .inspect(|(name, _)| self.rest = &self.rest[name.len()..])
            .map(|found| found.1)
    }

    fn element(&mut self, name: &str) -> Option<()> {
        for _ in name.matches('_') {
            self.skip(b" ");
        }
        let least = if name.starts_with('0') { name.len() } else { 1 };
        match name {
            "January" | "Jan" => self.month = Some(self.name(&MONTHS, name == "Jan")?),
            "Monday" | "Mon" => drop(self.name(&WEEKDAYS, name == "Mon")?),
            "2006" => self.year = self.number(4, 4)?,
            "06" => self.year = self.number(2, 2).map(|year| year + if year < 69 { 2000 } else { 1900 })?,
            "01" | "1" => self.month = Some(self.number(least, 2)?),
            "02" | "2" | "_2" => self.day = Some(self.number(least, 2)?),
            "002" | "__2" => self.day_of_year = Some(self.number(least, 3)?),
            "15" => self.hour = self.number(1, 2).filter(|hour| *hour < 24)?,
            "03" | "3" => self.hour = self.number(least, 2).filter(|hour| *hour <= 12)?,
            "04" | "4" => self.minute = self.number(least, 2)?,
            "05" | "5" => self.second = self.number(least, 2).filter(|second| *second < 60)?,
            "PM" | "pm" => {
                let is_afternoon = self.skip(name.as_bytes());
                (is_afternoon || self.skip(if name == "PM" { b"AM" } else { b"am" })).then_some(())?;
                self.is_afternoon = Some(is_afternoon);
            }
            "MST" => {
                let name =
                    self.rest.split_off(..self.rest.iter().take_while(|byte| byte.is_ascii_uppercase()).count())?;
                matches!(name, [_, _, _] | [_, _, _, b'T'] | [_, _, _, _, b'T']).then_some(())?;
                self.zone_name = str::from_utf8(name).ok()?;
            }
            _ if name.starts_with('Z') && self.skip(b"Z") => self.offset = 0,
            _ => self.offset = self.offset(name)?,
        }
        Some(())
    }

    fn offset(&mut self, name: &str) -> Option<i32> {
        let sign = if self.skip(b"-") { -1 } else { self.skip(b"+").then_some(1)? };
        let mut seconds = 0;
        for (unit, most) in
            [(3600, 24), (60, 60), (1, 60)].into_iter().take(name.bytes().filter(u8::is_ascii_digit).count() / 2)
        {
            (unit == 3600 || !name.contains(':') || self.skip(b":")).then_some(())?;
            seconds += unit * self.number(2, 2).filter(|number| *number <= most)?;
        }
        Some(sign * seconds)
    }

    fn finish(&self) -> Option<Time> {
        let mut date = Date::new(self.year as i16, self.month.unwrap_or(1) as i8, self.day.unwrap_or(1) as i8).ok()?;
        if let Some(day_of_year) = self.day_of_year {
            date = date.with().day_of_year(day_of_year as i16).build().ok()?;
            let agrees = |given: Option<i32>, found: i8| given.is_none_or(|given| given == i32::from(found));
            (agrees(self.month, date.month()) && agrees(self.day, date.day())).then_some(())?;
        }
        let hour = match self.is_afternoon {
            Some(true) if self.hour < 12 => self.hour + 12,
            Some(false) if self.hour == 12 => 0,
            _ => self.hour,
        };
        let clock = jiff::civil::Time::new(hour as i8, self.minute as i8, self.second as i8, self.nanosecond).ok()?;
        let offset = Offset::from_seconds(self.offset).ok()?;
        let zone = Time::fixed_zone(offset, self.zone_name);
        Some(Time {
            instant: offset.to_timestamp(date.to_datetime(clock)).ok()?,
            zone: zone.unwrap_or(TimeZone::fixed(offset)),
        })
    }
}
