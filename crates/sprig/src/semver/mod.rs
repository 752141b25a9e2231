//! Versions and ranges as Masterminds' semver 3.5 has them. They are looser than the standard's, and not Cargo's.

mod object;
mod range;

use std::cmp::Ordering;
use std::fmt;

pub(crate) use self::object::FUNCTIONS;
pub use self::range::Range;

/// Why a text is malformed.
pub type Error = &'static str;

const INVALID: Error = "invalid semantic version";
const MAX_VERSION_BYTES: usize = 256;

/// Versions are ordered by precedence, in which the metadata plays no part.
#[derive(Clone, Debug, Default)]
pub struct Version {
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
    pub prerelease: String,
    pub metadata: String,
}

impl Version {
    /// Allows a leading `v`, leading zeros, and a missing minor or patch number.
    pub fn parse(text: &str) -> Result<Version, Error> {
        let (numbers, suffix) = Version::split(text)?;
        let mut numbers = numbers.split('.').map(number);
        let [major, minor, patch] = [(); 3].map(|()| numbers.next().unwrap_or(Ok(0)));
        if numbers.next().is_some() {
            return Err(INVALID);
        }
        Ok(Version { major: major?, minor: minor?, patch: patch?, ..suffix })
    }

    /// The numbers as text, and a version that holds what follows them.
    fn split(text: &str) -> Result<(&str, Version), Error> {
        fn suffix(text: &str, separator: char) -> Result<(&str, &str), Error> {
            let is_identifier =
                |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
            let parts = text.split_once(separator);
            parts.map_or(Ok((text, "")), |parts| parts.1.split('.').all(is_identifier).then_some(parts).ok_or(INVALID))
        }
        if text.len() > MAX_VERSION_BYTES {
            return Err("the version is too long");
        }
        let (text, metadata) = suffix(text.strip_prefix('v').unwrap_or(text), '+')?;
        let (numbers, prerelease) = suffix(text, '-')?;
        if prerelease.split('.').any(|part| part.len() > 1 && part.starts_with('0') && is_digits(part)) {
            return Err("version segment starts with 0");
        }
        Ok((numbers, Version { prerelease: prerelease.into(), metadata: metadata.into(), ..Version::default() }))
    }

    fn numbers(&self) -> [u64; 3] {
        [self.major, self.minor, self.patch]
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn number(text: &str) -> Result<u64, Error> {
    text.parse().ok().filter(|_| is_digits(text)).ok_or(INVALID)
}

impl Ord for Version {
    fn cmp(&self, other: &Version) -> Ordering {
        // A number comes before a word.
        fn identifiers(version: &Version) -> impl Iterator<Item = Result<u64, &str>> {
            version.prerelease.split('.').map(|part| number(part).map_err(|_| part))
        }
        let rank = |version: &Version| (version.numbers(), version.prerelease.is_empty());
        rank(self).cmp(&rank(other)).then_with(|| identifiers(self).cmp(identifiers(other)))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Version) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Version) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)?;
        let suffixes = [('-', &self.prerelease), ('+', &self.metadata)];
        suffixes.iter().filter(|(_, text)| !text.is_empty()).try_for_each(|(sign, text)| write!(f, "{sign}{text}"))
    }
}
