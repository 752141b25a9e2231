//! Go's layouts, which show how to write the time `Mon Jan 2 15:04:05 MST 2006`.

use super::object::Time;

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// Longer elements come before their prefixes.
const ELEMENTS: [&str; 33] = [
    "January",
    "Jan",
    "Monday",
    "Mon",
    "MST",
    "002",
    "01",
    "02",
    "03",
    "04",
    "05",
    "06",
    "15",
    "1",
    "2006",
    "2",
    "__2",
    "_2",
    "3",
    "4",
    "5",
    "PM",
    "pm",
    "-070000",
    "-07:00:00",
    "-0700",
    "-07:00",
    "-07",
    "Z070000",
    "Z07:00:00",
    "Z0700",
    "Z07:00",
    "Z07",
];

#[derive(Clone, Copy)]
pub enum Part {
    Byte(u8),
    Element(&'static str),
    /// A fraction of a second. Unless it `is_fixed`, zeros at its end are left out.
    Fraction {
        separator: u8,
        digits: usize,
        is_fixed: bool,
    },
}

pub fn parts(mut layout: &[u8]) -> impl Iterator<Item = Part> {
    std::iter::from_fn(move || {
        let (part, length) = first_part(layout)?;
        layout = &layout[length..];
        Some(part)
    })
}

fn first_part(layout: &[u8]) -> Option<(Part, usize)> {
    if let [separator @ (b'.' | b','), digit @ (b'0' | b'9'), ..] = *layout {
        let digits = layout[1..].iter().take_while(|byte| **byte == digit).count();
        if !layout.get(1 + digits).is_some_and(u8::is_ascii_digit) {
            return Some((Part::Fraction { separator, digits, is_fixed: digit == b'0' }, 1 + digits));
        }
    }
    let element =
        ELEMENTS.into_iter().find(|element| layout.starts_with(element.as_bytes())).filter(|element| match *element {
            "Jan" | "Mon" => !layout.get(3).is_some_and(u8::is_ascii_lowercase),
            "_2" => !layout.starts_with(b"_2006"),
            _ => true,
        });
    Some(element.map_or((Part::Byte(*layout.first()?), 1), |element| (Part::Element(element), element.len())))
}

pub fn format(time: &Time, layout: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    for part in parts(layout) {
        match part {
            Part::Byte(byte) => out.push(byte),
            Part::Element(name) => out.extend(element(time, name).bytes()),
            Part::Fraction { separator, digits, is_fixed } => {
                let all = format!("{:09}", time.civil().subsec_nanosecond());
                let shown = if is_fixed { &all[..digits.min(9)] } else { all[..digits.min(9)].trim_end_matches('0') };
                out.extend((!shown.is_empty()).then_some(separator).into_iter().chain(shown.bytes()));
            }
        }
    }
    out
}

fn element(time: &Time, name: &str) -> String {
    let civil = time.civil();
    let (month, weekday) =
        (MONTHS[civil.month() as usize - 1], WEEKDAYS[civil.weekday().to_sunday_zero_offset() as usize]);
    let number: i16 = match name {
        "January" => return month.into(),
        "Jan" => return month[..3].into(),
        "Monday" => return weekday.into(),
        "Mon" => return weekday[..3].into(),
        "PM" => return if civil.hour() < 12 { "AM" } else { "PM" }.into(),
        "pm" => return if civil.hour() < 12 { "am" } else { "pm" }.into(),
        "MST" if time.zone.to_fixed_offset().is_ok_and(|offset| !offset.is_zero()) => return offset(time, "-0700"),
        "MST" => return time.zone.to_offset_info(time.instant).abbreviation().into(),
        "2006" => return format!("{:01$}", civil.year(), if civil.year() < 0 { 5 } else { 4 }),
        "06" => civil.year().max(0) % 100,
        "01" | "1" => civil.month().into(),
        "02" | "2" | "_2" => civil.day().into(),
        "002" | "__2" => civil.day_of_year(),
        "15" => civil.hour().into(),
        "03" | "3" => i16::from(civil.hour() + 11) % 12 + 1,
        "04" | "4" => civil.minute().into(),
        "05" | "5" => civil.second().into(),
        _ => return offset(time, name),
    };
    if name.starts_with('_') { format!("{number:0$}", name.len()) } else { format!("{number:00$}", name.len()) }
}

fn offset(time: &Time, name: &str) -> String {
    let seconds = time.zone.to_offset(time.instant).seconds();
    if seconds == 0 && name.starts_with('Z') {
        return "Z".into();
    }
    let numbers =
        [seconds.abs() / 3600, seconds.abs() / 60 % 60, seconds.abs() % 60].map(|number| format!("{number:02}"));
    let count = name.bytes().filter(u8::is_ascii_digit).count() / 2;
    format!(
        "{}{}",
        if seconds <= -60 { '-' } else { '+' },
        numbers[..count].join(if name.contains(':') { ":" } else { "" })
    )
}
