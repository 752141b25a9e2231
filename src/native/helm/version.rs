//! Chooses a chart's version by helm's ranges, which are written differently from those that `semver` reads.

use base::Result;
use semver::{Comparator, Prerelease, Version, VersionReq};

const NEWEST_SHOWN: usize = 5;

/// The place in `versions` of `wanted` itself, or else of the newest version in that range.
pub fn choose(chart: &str, versions: &[&str], wanted: &str) -> Result<usize> {
    if let Some(exact) = versions.iter().position(|version| *version == wanted) {
        return Ok(exact);
    }
    let Some(ranges) = wanted.split("||").map(Range::parse).collect::<Option<Vec<_>>>() else {
        bail!(HelmChart, "`{wanted}` is neither a version nor a range of versions");
    };
    let mut newest_first: Vec<(Version, usize)> =
        versions.iter().zip(0..).filter_map(|(text, index)| Some((parse(text)?, index))).collect();
    newest_first.sort_by(|(a, _), (b, _)| b.cmp_precedence(a));
    let found = newest_first.iter().find(|(version, _)| ranges.iter().any(|range| range.holds(version)));
    found.map(|(_, index)| *index).ok_or_else(|| {
        let newest: Vec<&str> = newest_first.iter().take(NEWEST_SHOWN).map(|(_, index)| versions[*index]).collect();
        let wanted = if wanted.is_empty() { "that is released" } else { &format!("`{wanted}`") };
        fault!(HelmChartNotFound, "the chart `{chart}` has no version {wanted}")
            .note(format!("its newest are: {}", newest.join(", ")))
    })
}

pub fn is_exact(wanted: &str) -> bool {
    Version::parse(wanted.trim_start_matches('v')).is_ok()
}

/// helm allows a leading `v`, and a missing minor or patch number.
fn parse(text: &str) -> Option<Version> {
    let text = text.trim_start_matches('v');
    let (numbers, rest) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
    let padding = ".0".repeat(2usize.saturating_sub(numbers.matches('.').count()));
    Version::parse(&format!("{numbers}{padding}{rest}")).ok()
}

/// Conditions that must all hold, each with whether it must match or must not.
struct Range(Vec<(Comparator, bool)>);

impl Range {
    fn parse(text: &str) -> Option<Range> {
        let text = text.split_once(" - ").map_or_else(|| text.to_owned(), |(low, high)| format!(">={low} <={high}"));
        let (mut conditions, mut operator) = (Vec::new(), "");
        for word in text.split([' ', ',']).filter(|word| !word.is_empty()) {
            let version = word.trim_start_matches(['=', '!', '<', '>', '~', '^']);
            if version.len() < word.len() {
                operator = &word[..word.len() - version.len()];
            }
            if version.is_empty() {
                continue;
            }
            let (symbol, must_match) = match std::mem::take(&mut operator) {
                "" => ("=", true),
                "!=" => ("=", false),
                "=>" => (">=", true),
                "=<" => ("<=", true),
                "~>" => ("~", true),
                other => (other, true),
            };
            let version = version.trim_start_matches('v');
            if !version.starts_with(['*', 'x', 'X']) {
                let whole = parse(version).filter(|whole| !whole.pre.is_empty());
                let version = whole.map_or_else(|| version.to_owned(), |whole| whole.to_string());
                conditions.push((Comparator::parse(&format!("{symbol}{version}")).ok()?, must_match));
            }
        }
        Some(Range(conditions))
    }

    /// A range that names any pre-release admits all of them, where `semver` admits those of that version alone.
    fn holds(&self, version: &Version) -> bool {
        let admits = version.pre.is_empty() || self.0.iter().any(|(condition, _)| condition.pre != Prerelease::EMPTY);
        let Ok(itself) = Comparator::parse(&format!("={version}")) else { return false };
        let matches = |condition: &Comparator| {
            VersionReq { comparators: vec![condition.clone(), itself.clone()] }.matches(version)
        };
        admits && self.0.iter().all(|(condition, must_match)| matches(condition) == *must_match)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_the_newest_version_in_a_range() {
        let versions = ["0.9.0", "1.0.0", "v1.2.0", "1.2.5+build", "1.10.0", "2.0", "2.1.0-rc.1", "nightly"];
        for (wanted, expected) in [
            ("", "2.0"),
            ("*", "2.0"),
            ("nightly", "nightly"),
            ("1.2.0", "v1.2.0"),
            ("1.2", "1.2.5+build"),
            ("1.*", "1.10.0"),
            ("1.x.x", "1.10.0"),
            ("~1.2.0", "1.2.5+build"),
            ("^v1", "1.10.0"),
            (">= 1.0, < 2 != 1.10.0", "1.2.5+build"),
            ("0.1 - 1.0.0", "1.0.0"),
            ("3.x || <1", "0.9.0"),
            (">0.0.0-0", "2.1.0-rc.1"),
        ] {
            assert_eq!(versions[choose("demo", &versions, wanted).unwrap()], expected, "{wanted}");
        }
        assert_eq!(choose("demo", &versions, "3.0.0").unwrap_err().code, base::Code::HelmChartNotFound);
        assert_eq!(choose("demo", &versions, "latest").unwrap_err().code, base::Code::HelmChart);
    }
}
