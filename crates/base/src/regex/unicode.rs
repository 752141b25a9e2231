//! Unicode's general categories, scripts and simple case folding.

use std::sync::OnceLock;

use super::class::Ranges;
use super::table;

/// The code points of the runs whose value `is_wanted`. scripts/unicode-classes.ts describes the format.
fn select(names: &str, runs: &str, is_wanted: impl Fn(&str) -> bool) -> Ranges {
    let wanted: Vec<bool> = names.split(',').map(is_wanted).collect();
    let is_last_digit = |digit: &u8| *digit < b']';
    let add = |sum: u32, digit: &u8| sum * 32 + u32::from(digit - if is_last_digit(digit) { b'(' } else { b']' });
    let mut numbers = runs.as_bytes().split_inclusive(is_last_digit).map(|digits| digits.iter().fold(0, add));
    let (mut ranges, mut start) = (Ranges::new(), 0);
    while let (Some(value), Some(length)) = (numbers.next(), numbers.next()) {
        ranges.extend(wanted[value as usize].then_some((start, start + length - 1)));
        start += length;
    }
    ranges
}

/// The class that `\p{name}` stands for.
pub fn ranges(name: &str) -> Option<Ranges> {
    let letters = |name: &str| name.replace([' ', '_', '-'], "").to_ascii_lowercase();
    let mut name = letters(name);
    let mut aliases = table::CATEGORY_ALIASES.split(',').filter_map(|alias| alias.split_once('='));
    if let Some((_, short)) = aliases.find(|(long, _)| letters(long) == name) {
        name = letters(short);
    }
    let is_category = |category: &str| match name.as_str() {
        "any" => true,
        "assigned" => category != "Cn",
        "lc" => matches!(category, "Lu" | "Ll" | "Lt"),
        _ => category.eq_ignore_ascii_case(&name) || category[..1].eq_ignore_ascii_case(&name),
    };
    let mut ranges = match name.as_str() {
        "" => return None,
        "ascii" => vec![(0, 0x7f)],
        _ => select(table::CATEGORY_NAMES, table::CATEGORY_RUNS, is_category),
    };
    if ranges.is_empty() {
        ranges = select(table::SCRIPT_NAMES, table::SCRIPT_RUNS, |script| letters(script) == name);
    }
    Some(ranges).filter(|ranges| !ranges.is_empty())
}

/// The same character for all that differ only in case.
fn folded(character: char) -> char {
    let upper = Some(character.to_uppercase()).filter(|upper| upper.len() == 1).and_then(|mut upper| upper.next());
    let upper = upper.unwrap_or(character);
    // The Turkish letters have no other case outside Turkish.
    if matches!(character, 'ı' | 'İ') { character } else { upper.to_lowercase().next().unwrap_or(upper) }
}

/// Each of `characters` after its folded form, in the order of those.
fn by_folded(characters: impl Iterator<Item = char>) -> Ranges {
    let mut pairs: Ranges = characters.map(|character| (folded(character).into(), character.into())).collect();
    crate::sort_by(&mut pairs, Ord::cmp);
    pairs
}

/// `ranges` must be in order and apart.
pub fn add_other_cases(ranges: &mut Ranges) {
    static OF_ASCII: OnceLock<Ranges> = OnceLock::new();
    static ALL: OnceLock<Ranges> = OnceLock::new();
    let pairs = if ranges.last().is_some_and(|range| range.1 < 0x80) {
        OF_ASCII.get_or_init(|| by_folded(('A'..='Z').chain('a'..='z').chain(['ſ', '\u{212a}'])))
    } else {
        ALL.get_or_init(|| {
            // Beside letters, one accent, the Roman numerals and the circled letters have cases.
            let cased =
                self::ranges("LC").into_iter().flatten().chain([(0x345, 0x345), (0x2160, 0x217f), (0x24b6, 0x24e9)]);
            by_folded(cased.flat_map(|(first, last)| first..=last).filter_map(char::from_u32))
        })
    };
    let holds =
        |code: u32| ranges.get(ranges.partition_point(|range| range.1 < code)).is_some_and(|range| range.0 <= code);
    let cases = pairs.chunk_by(|a, b| a.0 == b.0).filter(|cases| cases.iter().any(|case| holds(case.1)));
    let added: Ranges = cases.flatten().map(|case| (case.1, case.1)).collect();
    ranges.extend(added);
}
