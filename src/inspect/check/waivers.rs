//! Findings that a repository has waived: by code and path in overseal.yaml, or by a comment.

use base::{Code, Result, path};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use yaml::{Node, Text};

use crate::host::{Diagnostic, Run};

const MARKER: &str = "overseal: ignore ";

/// An entry of `check.ignore`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    code: Text,
    /// A glob from the repository's top, which matches a file or a folder above it. Empty for every file.
    #[serde(default)]
    path: String,
}

impl Waiver {
    pub fn read(entry: &Node) -> Result<Waiver> {
        let waiver: Waiver = yaml::from_node(entry)?;
        Code::named(&waiver.code).map_err(|fault| fault.at(waiver.code.pos))?;
        Ok(waiver)
    }

    fn covers(&self, code: &str, file: Option<&str>) -> bool {
        let pattern = self.path.trim_start_matches("./").trim_end_matches('/');
        let matches = |file: &str| {
            let mut ends = file.match_indices('/').map(|(at, _)| at).chain([file.len()]);
            ends.any(|end| fast_glob::glob_match(pattern, &file[..end]))
        };
        &*self.code == code && (pattern.is_empty() || file.is_some_and(matches))
    }
}

/// Takes out what is waived, and returns how much that was. `top` is the repository's.
pub fn apply(run: &Run, top: &str, waivers: &[Waiver], diagnostics: &mut Vec<Diagnostic>) -> usize {
    let mut comments_of: FxHashMap<String, FxHashMap<usize, Vec<String>>> = FxHashMap::default();
    let before = diagnostics.len();
    diagnostics.retain(|diagnostic| {
        let file = diagnostic.place.as_ref().map(|place| path::join(&run.files.working_folder(), &place.file));
        let relative = file.as_ref().map(|file| path::relative(file, top));
        if waivers.iter().any(|waiver| waiver.covers(diagnostic.code, relative.as_deref())) {
            return false;
        }
        let Some(file) = file else { return true };
        let comments = comments_of.entry(file).or_insert_with_key(|file| {
            // A remote file, or a program's output, has a label that is not a path.
            comments(&run.files.read(file).and_then(yaml::decode_text).unwrap_or_default())
        });
        let line = diagnostic.place.as_ref().and_then(|place| place.line).unwrap_or(1);
        !comments.get(&line).is_some_and(|codes| codes.iter().any(|code| code == diagnostic.code))
    });
    before - diagnostics.len()
}

/// The codes that are waived on each line. A comment that stands alone is for the next line that is none.
fn comments(text: &str) -> FxHashMap<usize, Vec<String>> {
    let (mut waived, mut codes) = (FxHashMap::default(), Vec::new());
    for (line, number) in text.lines().zip(1..) {
        if let Some((_, rest)) = line.split_once(MARKER).filter(|(start, _)| start.trim_end().ends_with('#')) {
            codes.extend(rest.split(',').filter_map(|entry| entry.split_whitespace().next()).map(str::to_owned));
        }
        if codes.is_empty() {
            continue;
        } else if number == 1 {
            // For a finding about the whole file.
            waived.insert(1, codes.clone());
        }
        if !line.trim_start().starts_with('#') && line.trim_end() != "---" {
            waived.insert(number, std::mem::take(&mut codes));
        }
    }
    waived
}
