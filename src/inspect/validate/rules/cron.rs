//! The schedule and time zone of a CronJob.

use crate::model::schema::json::formats::duration;

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];

/// Each field's name, least and greatest value, and the names of its values.
const FIELDS: [(&str, u32, u32, &[&str]); 5] = [
    ("minute", 0, 59, &[]),
    ("hour", 0, 23, &[]),
    ("day", 1, 31, &[]),
    ("month", 1, 12, &MONTHS),
    ("weekday", 0, 6, &WEEKDAYS),
];

/// What is wrong with a schedule, to follow "which".
pub fn problem(schedule: &str) -> Option<String> {
    if schedule.contains("TZ") {
        return Some("names a time zone; that goes in `timeZone`".to_owned());
    } else if let Some(name) = schedule.strip_prefix('@') {
        let is_known = ["yearly", "annually", "monthly", "weekly", "daily", "midnight", "hourly"].contains(&name)
            || name.strip_prefix("every ").and_then(duration).is_some();
        return (!is_known).then(|| "is not one such as `@daily` or `@every 90m`".to_owned());
    } else if schedule.split_whitespace().count() != FIELDS.len() {
        return Some("does not have five fields: minute, hour, day, month and weekday".to_owned());
    }
    schedule.split_whitespace().zip(FIELDS).find_map(|(field, (name, least, most, names))| {
        let is_valid = field.split(',').all(|range| range.is_empty() || is_range(range, least, most, names));
        (!is_valid)
            .then(|| format!("has a wrong {name}: use `*`, values from {least} to {most}, rising ranges and steps"))
    })
}

fn is_range(text: &str, least: u32, most: u32, names: &[&str]) -> bool {
    let (range, step) = text.split_once('/').unwrap_or((text, "1"));
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    let value = |text: &str| {
        let named = names.iter().position(|name| name.eq_ignore_ascii_case(text));
        named.map(|place| least + place as u32).or_else(|| text.parse().ok())
    };
    let is_within =
        value(first).zip(value(last)).is_some_and(|(first, last)| least <= first && first <= last && last <= most);
    step.parse::<u64>().is_ok_and(|step| step > 0) && (matches!(first, "*" | "?") || is_within)
}

/// Goes by the form of the names in the time zone database, which is not available here.
pub fn may_be_time_zone(name: &str) -> bool {
    let areas = "Africa America Antarctica Arctic Asia Atlantic Australia Brazil Canada Chile Etc Europe Indian Mexico Pacific US";
    let lone = "CET CST6CDT Cuba EET EST EST5EDT Egypt Eire Factory GB GB-Eire GMT GMT+0 GMT-0 GMT0 Greenwich HST Hongkong \
                Iceland Iran Israel Jamaica Japan Kwajalein Libya MET MST MST7MDT NZ NZ-CHAT Navajo PRC PST8PDT Poland \
                Portugal ROC ROK Singapore Turkey UCT UTC Universal W-SU WET Zulu";
    let is_place = |place: &str| {
        place.starts_with(|first: char| first.is_ascii_uppercase())
            && place.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_+-".contains(&byte))
    };
    match name.split_once('/') {
        Some((area, places)) => areas.split(' ').any(|known| known == area) && places.split('/').all(is_place),
        None => lone.split(' ').any(|known| known == name),
    }
}
