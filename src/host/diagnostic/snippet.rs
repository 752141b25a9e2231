//! The line of a file that a message may quote.
//!
//! The file need not parse, so this goes by text and indentation. Where a Secret's value could be near, only lines that
//! are known to be harmless are quoted.

use std::sync::Arc;

use base::{Pos, Source, nearest};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

const MASK: &str = "<hidden>";
const MAX_LINE_BYTES: usize = 240;

/// Words that indicate that a document, or a section of a kustomization, may hold secrets in clear text.
const SENSITIVE_WORDS: [&str; 12] = [
    "Secret",
    "SecretGenerator",
    "secretGenerator",
    "stringData",
    "sourceValue",
    "valuesInline",
    "valuesLocal",
    "valuesObject",
    "Overseal",
    "SECRET",
    "PRIVATE",
    "sops",
];

/// Keys that are quoted with their value even there, if all the keys above them are such keys too.
const HARMLESS_KEYS: [&str; 24] = [
    "apiVersion",
    "behavior",
    "env",
    "envs",
    "fieldPath",
    "fieldPaths",
    "files",
    "from",
    "kind",
    "metadata",
    "name",
    "namespace",
    "op",
    "patch",
    "patches",
    "path",
    "replacements",
    "resources",
    "secretGenerator",
    "select",
    "source",
    "target",
    "targets",
    "type",
];

/// Only these, or a misspelling of one, end the field before them. Any other key at the margin may have lost its indent.
const KUSTOMIZATION_FIELDS: &str = "apiVersion bases buildMetadata commonAnnotations commonLabels components \
    configMapGenerator configurations crds generatorOptions generators helmCharts helmGlobals images labels namePrefix \
    nameSuffix namespace openapi patches patchesJson6902 patchesStrategicMerge replacements replicas resources \
    secretGenerator sortOptions transformers validators vars";

/// Quotes lines. It reads each file once, however many of its lines are asked for.
#[derive(Default)]
pub struct Snippets(Mutex<FxHashMap<Pos, Arc<Outline>>>);

/// For each line of a file, from 0.
struct Outline {
    is_harmless: Vec<bool>,
    /// The nearest line above that is indented less.
    parents: Vec<Option<usize>>,
}

impl Snippets {
    /// The text of line `number`, whole or with its value masked; `None` if it cannot be shown.
    pub fn line(&self, source: &Source, number: usize) -> Option<String> {
        let is_kustomization = base::path::file_name(source.path()?).to_lowercase().starts_with("kustomization");
        let line = source.line(number).filter(|line| line.len() <= MAX_LINE_BYTES && !has_login(line))?;
        let read = || Arc::new(Outline::of(&source.text, is_kustomization));
        let outline = self.0.lock().entry(source.pos(0)).or_insert_with(read).clone();
        let shown = if *outline.is_harmless.get(number - 1)? {
            line.to_owned()
        } else {
            let above = std::iter::successors(outline.parents[number - 1], |parent| outline.parents[*parent]);
            masked(line, &above.map(|index| key_of(source.line(index + 1)?).1).collect::<Option<Vec<_>>>()?)?
        };
        Some(shown.replace(|letter: char| letter.is_control() && letter != '\t', "\u{fffd}"))
    }
}

impl Outline {
    /// A line is judged by the whole document around it; in a kustomization, by its top-level field.
    fn of(text: &str, is_kustomization: bool) -> Outline {
        let lines: Vec<&str> = text.lines().collect();
        let parts = lines.chunk_by(|_, next| !starts_part(next, is_kustomization));
        let is_harmless =
            parts.flat_map(|part| std::iter::repeat_n(is_harmless_part(part, is_kustomization), part.len())).collect();
        let mut open: Vec<(usize, usize)> = Vec::new();
        let parent_of = |(index, line): (usize, &&str)| {
            let column = key_of(line).0;
            let depth = open.partition_point(|(outer, _)| *outer < column);
            let parent = depth.checked_sub(1).map(|depth| open[depth].1);
            if !line.trim().is_empty() && !line.trim_start().starts_with('#') {
                open.splice(depth.., [(column, index)]);
            }
            parent
        };
        Outline { is_harmless, parents: lines.iter().enumerate().map(parent_of).collect() }
    }
}

/// Whether the line holds a URL that may have a password or token in it.
fn has_login(line: &str) -> bool {
    line.split("://").skip(1).any(|url| {
        let has_user = url.split('/').next().is_some_and(|host| host.contains('@') && !host.starts_with("git@"));
        has_user || url.split(['?', '&']).skip(1).any(|parameter| !parameter.starts_with("ref="))
    })
}

fn starts_part(line: &str, is_kustomization: bool) -> bool {
    if !is_kustomization {
        return line.starts_with("---");
    }
    let (key, fields) = (line.split(':').next().unwrap_or_default(), || KUSTOMIZATION_FIELDS.split(' '));
    line.starts_with(char::is_alphabetic) && (fields().any(|field| field == key) || nearest(key, fields()).is_some())
}

fn is_harmless_part(part: &[&str], is_kustomization: bool) -> bool {
    let words = || part.iter().flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric()));
    let has = |word: &str| words().any(|found| found == word);
    // A patch can reach a Secret without naming the kind, and a file that is not a resource can hold anything.
    let is_known = is_kustomization || part.iter().any(|line| line.starts_with("kind:"));
    is_known
        && !words().any(|word| SENSITIVE_WORDS.contains(&word))
        && (!(has("data") || has("literals")) || has("ConfigMap") || has("configMapGenerator"))
}

/// The column where a line's content starts, past any `- `, and the key there if it has one.
fn key_of(line: &str) -> (usize, Option<&str>) {
    let content = line.trim_start_matches([' ', '\t', '-']);
    let is_key = |key: &&str| key.chars().all(|letter| letter.is_alphanumeric() || "_-./".contains(letter));
    let key = content.split_once(": ").map(|(key, _)| key).or(content.strip_suffix(':')).filter(is_key);
    (line.len() - content.len(), key)
}

/// `above` holds the keys that enclose the line, innermost first.
fn masked(line: &str, above: &[&str]) -> Option<String> {
    let (start, key) = key_of(line);
    let is_harmless = |key: &&str| HARMLESS_KEYS.contains(key);
    match (key, above.split_first()) {
        (Some(key), Some((&("data" | "stringData"), outer))) if outer.iter().all(is_harmless) => {
            Some(format!("{}: {MASK}", &line[..start + key.len()]))
        }
        _ if !key.iter().chain(above).all(is_harmless) || line.contains(['{', '#', '=']) => None,
        // Without a key, only an item of a list of paths.
        (None, parent) => {
            parent.filter(|(key, _)| key.ends_with('s') && line[..start].contains('-')).map(|_| line.to_owned())
        }
        (Some("patch"), _) => None,
        (Some(_), _) => Some(line.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use base::{Provenance, Sources};

    use super::Snippets;

    fn quoted(name: &str, text: &str) -> Vec<String> {
        let source = Sources::default().add(Provenance::File(format!("/{name}")), text.to_owned()).unwrap();
        (1..=text.lines().count()).filter_map(|number| Snippets::default().line(&source, number)).collect()
    }

    #[test]
    fn a_secret_shows_its_identity_and_keys_alone() {
        let text = "kind: Secret\nmetadata:\n  name: db\nstringData:\n  name: hunter2\n  file: |\n    name: hunter2\nhunter2: x\n---\nkind: Pod\nspec: 1\n";
        let expected = [
            "kind: Secret",
            "metadata:",
            "  name: db",
            "  name: <hidden>",
            "  file: <hidden>",
            "---",
            "kind: Pod",
            "spec: 1",
        ];
        assert_eq!(quoted("a.yaml", text), expected);
    }

    #[test]
    fn no_way_of_writing_a_secret_shows_its_value() {
        let files = [
            (
                "kustomization.yaml",
                "secretGenerator:\n- name: a\n  literals:\n  - A=hunter2\n  - hunter2\n- {literals: [A=hunter2]}\n",
            ),
            (
                "kustomization.yaml",
                "patches:\n- target: {name: db}\n  patch: |\n    - op: add\n      path: /data/a\n      value: hunter2\n",
            ),
            (
                "kustomization.yaml",
                "resources:\n- https://me:hunter2@example.com/a\n- https://example.com/a?token=hunter2\n",
            ),
            ("kustomization.yaml", "helmCharts:\n- valuesInline:\n    name: hunter2\n"),
            ("kustomization.yaml", "patches:\n- patch: |\n    kind: Secret\n    stringData:\npassword: hunter2\n"),
            ("patch.yaml", "kind: Any\ndata:\n  a: hunter2\n"),
            ("a.json", "{\"kind\": \"Secret\",\n\"data\": {\n\"a\": \"hunter2\"}}"),
            ("a.env", "A=hunter2\nhunter2\n"),
            ("values.yaml", "password: hunter2\n"),
        ];
        for (name, text) in files {
            assert!(!quoted(name, text).concat().contains("hunter2"), "{text}");
        }
    }

    #[test]
    fn other_fields_of_a_kustomization_are_quoted() {
        let text = "secretGenerator:\n- envs:\n  - a.env\nnamePrefx: a\n";
        assert_eq!(quoted("kustomization.yaml", text), text.lines().collect::<Vec<_>>());
    }
}
