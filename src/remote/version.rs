//! Chooses among a chart's versions or a repository's tags by a range.

use base::Result;
use sprig::semver::{self, Version};

/// Starts a reference that stands for the newest tag in a range of versions, as Flux chooses it. No git ref or tag
/// can start so, as it has a colon.
pub const RANGE_PREFIX: &str = "semver:";
/// The same, as Argo CD chooses it.
pub const LOOSE_RANGE_PREFIX: &str = "range:";

const NEWEST_SHOWN: usize = 5;

/// Which names count as versions. The tools disagree.
#[derive(Clone, Copy)]
pub enum Tags {
    /// Also `v1`, `1.2` and `2024.09.1`: helm in an index, and Argo CD.
    Loose,
    /// Three numbers, after an optional `v`: Flux.
    Whole,
    /// Three numbers alone: helm in a registry.
    Strict,
}

/// A reference that stands for a range.
#[derive(Clone, Copy)]
pub struct Range<'a> {
    pub text: &'a str,
    pub tags: Tags,
}

impl Range<'_> {
    pub fn of(reference: &str) -> Option<Range<'_>> {
        let prefixes = [(RANGE_PREFIX, Tags::Whole), (LOOSE_RANGE_PREFIX, Tags::Loose)];
        prefixes.into_iter().find_map(|(prefix, tags)| Some(Range { text: reference.strip_prefix(prefix)?, tags }))
    }

    /// See [`newest`].
    pub fn newest(self, names: &[&str]) -> Result<Vec<usize>> {
        newest(names, self.text, self.tags)
            .ok_or_else(|| fault!(RemoteUrl, "`{}` is not a range of versions", self.text))
    }
}

pub fn is_version(text: &str) -> bool {
    Tags::Loose.parse(text).is_some()
}

pub fn is_range(text: &str) -> bool {
    semver::Range::parse(text).is_ok()
}

/// The places in `names` of the newest version in `range`: none, one, or several that differ only in their spelling
/// or build metadata. `None` if `range` is not a range.
pub fn newest(names: &[&str], range: &str, tags: Tags) -> Option<Vec<usize>> {
    let range = semver::Range::parse(if range.is_empty() { "*" } else { range }).ok()?;
    let mut matching = newest_first(names, tags);
    matching.retain(|(version, _)| range.contains(version));
    let tied = matching.iter().take_while(|(version, _)| *version == matching[0].0);
    Some(tied.map(|(_, index)| *index).collect())
}

/// What there is to choose from, for a message.
pub fn summary(names: &[&str], tags: Tags) -> String {
    let newest: Vec<&str> =
        newest_first(names, tags).iter().take(NEWEST_SHOWN).map(|(_, index)| names[*index]).collect();
    if newest.is_empty() { "it lists no version".to_owned() } else { format!("its newest are: {}", newest.join(", ")) }
}

fn newest_first(names: &[&str], tags: Tags) -> Vec<(Version, usize)> {
    let mut versions: Vec<_> =
        names.iter().zip(0..).filter_map(|(name, index)| Some((tags.parse(name)?, index))).collect();
    versions.sort_by(|(a, _), (b, _)| b.cmp(a));
    versions
}

impl Tags {
    fn parse(self, name: &str) -> Option<Version> {
        Version::parse(name).ok().filter(|version| match self {
            Tags::Loose => true,
            Tags::Whole => version.to_string() == name.strip_prefix('v').unwrap_or(name),
            Tags::Strict => version.to_string() == name,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_the_newest_version_in_a_range() {
        let names = ["0.9.0", "1.0.0", "v1.2.0", "1.2.5+build", "1.10.0", "2.0", "2.1.0-rc.1", "nightly"];
        for (range, expected) in [
            ("*", "2.0"),
            ("1.2.0", "v1.2.0"),
            ("1.2", "1.2.5+build"),
            ("1.*", "1.10.0"),
            ("~1.2.0", "1.2.5+build"),
            (">= 1.0, < 2 != 1.10.0", "1.2.5+build"),
            ("0.1 - 1.0.0", "1.0.0"),
            ("3.x || <1", "0.9.0"),
            (">0.0.0-0", "2.1.0-rc.1"),
        ] {
            assert_eq!(names[newest(&names, range, Tags::Loose).unwrap()[0]], expected, "{range}");
        }
        assert_eq!(newest(&names, "3.0.0", Tags::Loose), Some(Vec::new()));
        assert_eq!(newest(&names, "latest", Tags::Loose), None);
    }

    #[test]
    fn each_tool_counts_other_names_as_versions() {
        let names = ["1.0.0", "v1.1.0", "1.2"];
        for (tags, expected) in [(Tags::Strict, 0), (Tags::Whole, 1), (Tags::Loose, 2)] {
            assert_eq!(newest(&names, "1.x", tags), Some(vec![expected]));
        }
    }
}
