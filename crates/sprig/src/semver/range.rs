//! Ranges of versions, such as `>=1.19-0 <2 || 3.x`.

use super::{Error, Version, number};

const IMPROPER: Error = "improper constraint";
const MAX_RANGE_BYTES: usize = 512;
const MAX_ALTERNATIVES: usize = 32;

/// Longer operators come before their prefixes.
const OPERATORS: [(&str, Operator); 11] = [
    ("!=", Operator::Not),
    (">=", Operator::AtLeast),
    ("=>", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("=<", Operator::AtMost),
    ("~>", Operator::Tilde),
    (">", Operator::Above),
    ("<", Operator::Below),
    ("=", Operator::Equal),
    ("~", Operator::Tilde),
    ("^", Operator::Caret),
];

/// Alternatives, each a list of conditions that must all hold.
#[derive(Clone, Debug)]
pub struct Range(Vec<Vec<Condition>>);

#[derive(Clone, Copy, Debug)]
enum Operator {
    Equal,
    Not,
    Above,
    AtLeast,
    Below,
    AtMost,
    Tilde,
    Caret,
}

#[derive(Clone, Debug)]
struct Condition {
    operator: Operator,
    /// The numbers that are not given are zero.
    version: Version,
    /// How many numbers come before the end or a wildcard.
    given: usize,
}

impl Range {
    pub fn parse(text: &str) -> Result<Range, Error> {
        if text.len() > MAX_RANGE_BYTES || text.split("||").count() > MAX_ALTERNATIVES {
            return Err("the constraint is too long");
        }
        text.split("||").map(conditions).collect::<Result<_, _>>().map(Range)
    }

    /// A pre-release fits only an alternative that names some pre-release.
    pub fn contains(&self, version: &Version) -> bool {
        self.0.iter().any(|conditions| {
            let admits =
                version.prerelease.is_empty() || conditions.iter().any(|each| !each.version.prerelease.is_empty());
            admits && conditions.iter().all(|condition| condition.holds(version))
        })
    }
}

fn conditions(text: &str) -> Result<Vec<Condition>, Error> {
    fn word(text: &str) -> (&str, &str) {
        let text = text.trim_ascii_start();
        text.split_at(text.find(|c: char| c == ',' || c.is_ascii_whitespace()).unwrap_or(text.len()))
    }
    let (mut conditions, mut rest) = (Vec::new(), text.trim_ascii());
    loop {
        let operator = OPERATORS.iter().find(|(sign, _)| rest.starts_with(sign));
        let version;
        (version, rest) = word(&rest[operator.map_or(0, |(sign, _)| sign.len())..]);
        if let (None, ("-", after)) = (operator, word(rest)) {
            let last;
            (last, rest) = word(after);
            conditions
                .extend([Condition::parse(Operator::AtLeast, version)?, Condition::parse(Operator::AtMost, last)?]);
        } else {
            conditions.push(Condition::parse(operator.map_or(Operator::Equal, |(_, operator)| *operator), version)?);
        }
        if rest.is_empty() {
            return Ok(conditions);
        }
        rest = rest.trim_ascii_start();
        rest = rest.strip_prefix(',').unwrap_or(rest).trim_ascii_start();
    }
}

impl Condition {
    fn parse(operator: Operator, text: &str) -> Result<Condition, Error> {
        let (numbers, suffix) = Version::split(text).map_err(|_| IMPROPER)?;
        let parts: Vec<&str> = numbers.split('.').collect();
        let is_part = |part: &&str| !part.is_empty() && part.chars().all(|c| c.is_ascii_digit() || "xX*|".contains(c));
        if parts.len() > 3 || !parts.iter().all(is_part) {
            return Err(IMPROPER);
        }
        let given = parts.iter().take_while(|part| !matches!(**part, "x" | "X" | "*")).count();
        let [major, minor, patch] =
            [0, 1, 2].map(|at| if at < given { number(parts[at]).map_err(|_| IMPROPER) } else { Ok(0) });
        Ok(Condition { operator, version: Version { major: major?, minor: minor?, patch: patch?, ..suffix }, given })
    }

    fn holds(&self, version: &Version) -> bool {
        let (own, given) = (&self.version, self.given);
        let order_of_first = |count: usize| version.numbers()[..count].cmp(&own.numbers()[..count]);
        let starts_alike = |count: usize| version >= own && order_of_first(count).is_eq();
        // A lone wildcard mostly counts as 0.0.0, not as any version.
        match (self.operator, given) {
            (Operator::AtLeast, _) => version >= own,
            (Operator::Below, _) => version < own,
            (Operator::Above, 1 | 2) => order_of_first(given).is_gt(),
            (Operator::Above, _) => version > own,
            (Operator::AtMost, 3) => version <= own,
            (Operator::AtMost, _) => order_of_first(if given == 1 { 1 } else { 2 }).is_le(),
            (Operator::Not, 1) => order_of_first(1).is_ne(),
            (Operator::Not, 2) => order_of_first(2).is_ne() || version.prerelease != own.prerelease,
            (Operator::Not, _) => version != own,
            (Operator::Equal, 3) => version == own,
            (Operator::Equal | Operator::Tilde, 1 | 2) => starts_alike(given),
            (Operator::Equal | Operator::Tilde, _) => starts_alike(if own.numbers() == [0; 3] { 0 } else { 2 }),
            (Operator::Caret, _) if own.major > 0 || given == 1 => starts_alike(1),
            (Operator::Caret, _) => starts_alike(if own.minor > 0 || given == 2 { 2 } else { 3 }),
        }
    }
}
