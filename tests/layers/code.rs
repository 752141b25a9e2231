//! Just enough of a reader of Rust to tell which paths a file names.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

/// Unit tests, comments, strings and characters are matched too, so that nothing in them is taken for a token.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let unit_tests = r"#\[cfg\(test\)\]\nmod tests \{.*?\n\}";
    let comment = r"//[^\n]*";
    let literal = r###"\bb?r(?:##".*?"##|#".*?"#|".*?")|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'"###;
    Regex::new(&format!(r"(?s){unit_tests}|{comment}|{literal}|(\w+|::|\S)")).unwrap()
});

pub struct Code {
    /// Relative to `src/`.
    pub file: String,
    tokens: Vec<String>,
}

impl Code {
    pub fn new(file: &str, text: &str) -> Code {
        let tokens = TOKEN.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str().to_owned()));
        Code { file: file.to_owned(), tokens: tokens.collect() }
    }

    /// Every Rust file but those of unit tests, which may use whatever they need.
    pub fn below(root: &Path) -> Vec<Code> {
        let (mut pending, mut found) = (vec![root.to_owned()], Vec::new());
        while let Some(path) = pending.pop() {
            if path.file_stem().is_some_and(|stem| stem == "tests") {
                continue;
            } else if path.is_dir() {
                pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let file = path.strip_prefix(root).unwrap().to_str().unwrap();
                found.push(Code::new(file, &std::fs::read_to_string(&path).unwrap()));
            }
        }
        found
    }

    fn modules(&self) -> impl Iterator<Item = &str> {
        self.file.trim_end_matches(".rs").split('/').filter(|name| *name != "mod")
    }

    pub fn top_module(&self) -> &str {
        self.modules().next().unwrap()
    }

    pub fn holds(&self, tokens: &[&str]) -> bool {
        self.tokens.windows(tokens.len()).any(|window| window == tokens)
    }

    /// What the file names at the top of the crate, through `crate::` or enough of `super::`.
    pub fn names_in_crate(&self) -> impl Iterator<Item = &str> {
        self.names_in("crate").chain(self.names_after(["super", "::"].repeat(self.modules().count())))
    }

    pub fn names_in(&self, root: &'static str) -> impl Iterator<Item = &str> {
        self.names_after(vec![root, "::"])
    }

    fn names_after(&self, prefix: Vec<&'static str>) -> impl Iterator<Item = &str> {
        (prefix.len()..self.tokens.len())
            .filter(move |&end| self.tokens[end - prefix.len()..end] == prefix)
            .flat_map(|end| first_names(&self.tokens[end..]))
    }
}

/// `a` for `a::b`, and `a` and `c` for `{a::{b}, c}`.
fn first_names(tokens: &[String]) -> Vec<&str> {
    let (mut names, mut depth, mut starts_path) = (Vec::new(), 0, true);
    for token in tokens.iter().map(String::as_str) {
        match token {
            "{" => depth += 1,
            "}" => depth -= 1,
            name if starts_path => names.push(name),
            _ => {}
        }
        if depth == 0 {
            break;
        }
        starts_path = depth == 1 && matches!(token, "{" | ",");
    }
    names
}
