//! Times, months, weekdays and durations in templates.

use base::Result;
use gotemplate::{Data, Function, IntType, Object, Param, Value, failure};
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Span, Timestamp};

use super::duration::{self, HOUR, MINUTE, SECOND};
use super::layout::{self, MONTHS, WEEKDAYS};
use super::{TIME, out_of_range};
use crate::{INT, STRING};

const DURATION: Param = Param::integer("time.Duration");

pub struct Time {
    pub instant: Timestamp,
    pub zone: TimeZone,
}

static TIME_METHODS: &[Function] = &[
    Function::new("Year", &[], |_, args| field(args, |civil| civil.year().into())),
    Function::new("Day", &[], |_, args| field(args, |civil| civil.day().into())),
    Function::new("YearDay", &[], |_, args| field(args, |civil| civil.day_of_year().into())),
    Function::new("Hour", &[], |_, args| field(args, |civil| civil.hour().into())),
    Function::new("Minute", &[], |_, args| field(args, |civil| civil.minute().into())),
    Function::new("Second", &[], |_, args| field(args, |civil| civil.second().into())),
    Function::new("Nanosecond", &[], |_, args| field(args, |civil| civil.subsec_nanosecond().into())),
    Function::new("Month", &[], |_, args| Ok(Value::object(Named::Month(Time::of(&args[0])?.civil().month())))),
    Function::new("Weekday", &[], |_, args| {
        Ok(Value::object(Named::Weekday(Time::of(&args[0])?.civil().weekday().to_sunday_zero_offset())))
    }),
    Function::new("Unix", &[], |_, args| Ok(Value::int64(Time::of(&args[0])?.unix(SECOND)))),
    Function::new("UnixMilli", &[], |_, args| Ok(Value::int64(Time::of(&args[0])?.unix(1_000_000)))),
    Function::new("UnixMicro", &[], |_, args| Ok(Value::int64(Time::of(&args[0])?.unix(1000)))),
    Function::new("UnixNano", &[], |_, args| Ok(Value::int64(Time::of(&args[0])?.unix(1)))),
    UTC,
    UTC.named("Local"),
    STRING_METHOD,
    Function::new("Format", &[STRING], |evaluator, args| {
        evaluator.spend(args[1].bytes().len())?;
        Ok(layout::format(Time::of(&args[0])?, args[1].bytes()).into())
    }),
    Function::new("IsZero", &[], |_, args| Ok((Time::of(&args[0])?.instant == Time::ZERO.instant).into())),
    Function::new("Before", &[TIME], |_, args| Ok((difference(args)? < 0).into())),
    Function::new("After", &[TIME], |_, args| Ok((difference(args)? > 0).into())),
    Function::new("Equal", &[TIME], |_, args| Ok((difference(args)? == 0).into())),
    Function::new("Compare", &[TIME], |_, args| Ok(Value::int(difference(args)?.signum()))),
    Function::new("Sub", &[TIME], |_, args| Ok(Value::object(Named::Duration(difference(args)?)))),
    Function::new("Add", &[DURATION], |_, args| Time::of(&args[0])?.add(nanoseconds(&args[1]))),
    Function::new("Truncate", &[DURATION], |_, args| {
        let time = Time::of(&args[0])?;
        let since_zero = time.instant.as_nanosecond() - Time::ZERO.instant.as_nanosecond();
        time.add(-since_zero.rem_euclid(nanoseconds(&args[1]).max(1).into()) as i64)
    }),
    Function::new("AddDate", &[INT, INT, INT], |_, args| {
        Time::of(&args[0])?
            .add_date(args[1].integer(), args[2].integer(), args[3].integer())
            .map(Value::object)
            .map_err(out_of_range)
    }),
];

const UTC: Function = Function::new("UTC", &[], |_, args| {
    Ok(Value::object(Time { instant: Time::of(&args[0])?.instant, zone: TimeZone::UTC }))
});
const STRING_METHOD: Function = Function::new("String", &[], |_, args| Ok((*crate::to_string(&args[0])).into()));

static DURATION_METHODS: &[Function] = &[
    STRING_METHOD,
    Function::new("Hours", &[], |_, args| in_units(args, HOUR)),
    Function::new("Minutes", &[], |_, args| in_units(args, MINUTE)),
    Function::new("Seconds", &[], |_, args| in_units(args, SECOND)),
    Function::new("Milliseconds", &[], |_, args| Ok(Value::int64(nanoseconds(&args[0]) / 1_000_000))),
    Function::new("Microseconds", &[], |_, args| Ok(Value::int64(nanoseconds(&args[0]) / 1000))),
    Function::new("Nanoseconds", &[], |_, args| Ok(Value::int64(nanoseconds(&args[0])))),
];

impl Time {
    /// The start of the year 1.
    pub const ZERO: Time = Time { instant: Timestamp::constant(-62_135_596_800, 0), zone: TimeZone::UTC };

    pub fn of(value: &Value) -> Result<&Time> {
        value.as_object().ok_or_else(|| failure("expected a time"))
    }

    /// A zone with one offset under this abbreviation, if it is one.
    pub fn fixed_zone(offset: Offset, name: &str) -> Option<TimeZone> {
        let (sign, seconds) = (if offset.is_negative() { '+' } else { '-' }, offset.seconds().abs());
        TimeZone::posix(&format!("{name}{sign}{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)).ok()
    }

    pub fn civil(&self) -> DateTime {
        self.zone.to_datetime(self.instant)
    }

    /// The time since 1970, in units of so many nanoseconds.
    pub fn unix(&self, unit: i64) -> i64 {
        self.instant.as_nanosecond().div_euclid(unit.into()) as i64
    }

    pub fn add(&self, nanoseconds: i64) -> Result<Value> {
        let instant = self.instant.checked_add(SignedDuration::from_nanos(nanoseconds)).map_err(out_of_range)?;
        Ok(Value::object(Time { instant, zone: self.zone.clone() }))
    }

    /// A day that the month lacks runs over into the next month.
    fn add_date(&self, years: i64, months: i64, days: i64) -> std::result::Result<Time, jiff::Error> {
        let civil = self.civil();
        let month = civil
            .first_of_month()
            .checked_add(Span::new().try_months(years.saturating_mul(12).saturating_add(months))?)?;
        let day = month.checked_add(Span::new().try_days(days.saturating_add(i64::from(civil.day()) - 1))?)?;
        Ok(Time { instant: self.zone.to_timestamp(day)?, zone: self.zone.clone() })
    }
}

impl Object for Time {
    fn type_name(&self) -> &'static str {
        "time.Time"
    }

    fn methods(&self) -> &'static [Function] {
        TIME_METHODS
    }

    fn string(&self) -> Option<String> {
        String::from_utf8(layout::format(self, b"2006-01-02 15:04:05.999999999 -0700 MST")).ok()
    }

    fn json(&self) -> Option<Value> {
        Some(layout::format(self, b"2006-01-02T15:04:05.999999999Z07:00").into())
    }
}

/// The named integer types.
enum Named {
    Month(i8),
    Weekday(i8),
    Duration(i64),
}

impl Object for Named {
    fn type_name(&self) -> &'static str {
        match self {
            Named::Month(_) => "time.Month",
            Named::Weekday(_) => "time.Weekday",
            Named::Duration(_) => "time.Duration",
        }
    }

    fn methods(&self) -> &'static [Function] {
        if let Named::Duration(_) = self { DURATION_METHODS } else { &[STRING_METHOD] }
    }

    fn string(&self) -> Option<String> {
        Some(match *self {
            Named::Month(month) => MONTHS[month as usize - 1].into(),
            Named::Weekday(weekday) => WEEKDAYS[weekday as usize].into(),
            Named::Duration(nanoseconds) => duration::format(nanoseconds),
        })
    }

    fn underlying(&self) -> Option<Data> {
        Some(match *self {
            Named::Month(number) | Named::Weekday(number) => Data::Int(number.into(), IntType::Int),
            Named::Duration(nanoseconds) => Data::Int(nanoseconds, IntType::Int64),
        })
    }
}

fn field(args: &[Value], read: fn(DateTime) -> i64) -> Result<Value> {
    Ok(Value::int(read(Time::of(&args[0])?.civil())))
}

fn difference(args: &[Value]) -> Result<i64> {
    Ok(duration::between(Time::of(&args[1])?.instant, Time::of(&args[0])?.instant))
}

fn nanoseconds(duration: &Value) -> i64 {
    if let Some(Named::Duration(nanoseconds)) = duration.as_object() { *nanoseconds } else { duration.integer() }
}

fn in_units(args: &[Value], unit: i64) -> Result<Value> {
    let total = nanoseconds(&args[0]);
    Ok(((total / unit) as f64 + (total % unit) as f64 / unit as f64).into())
}
