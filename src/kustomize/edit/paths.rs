//! The lists of paths, and the globs that fill them.

use base::{Result, Source, path};
use rustc_hash::{FxHashMap, FxHashSet};
use yaml::Text;

use super::{Editor, deprecated, fields};
use crate::host::{self, FileKind};
use crate::kustomize::config::KUSTOMIZATION_FILE_NAMES;
use crate::model::resource::resources_from_documents;

const SPECIAL: [char; 4] = ['*', '?', '[', '\\'];

/// A pattern of Go's `filepath.Match`, in which nothing matches a slash.
struct Glob(Vec<String>);

impl Glob {
    fn new(written: &str) -> Result<Glob> {
        let pattern = host::go_pattern(written);
        fast_glob::validate(&pattern)
            .map_err(|error| fault!(BadPattern, "`{written}` is not a valid pattern: {error}"))?;
        Ok(Glob(pattern.split('/').map(str::to_owned).collect()))
    }

    fn matches(&self, path: &str) -> bool {
        self.0.len() == path.split('/').count()
            && self.0.iter().zip(path.split('/')).all(|(pattern, name)| fast_glob::glob_match(pattern, name))
    }
}

impl Editor<'_> {
    fn kind_of(&self, written: &str) -> Option<FileKind> {
        let found = self.loader.run.files.resolve(&path::join(&self.loader.path, written));
        found.ok().flatten().filter(|_| !written.is_empty()).map(|found| found.kind)
    }

    /// The paths that exist and match. As in a shell, a last segment without a dot in front leaves hidden files out.
    pub(super) fn expand(&self, pattern: &str) -> Result<Vec<String>> {
        let Some(special) = pattern.find(SPECIAL) else {
            return Ok(self.kind_of(pattern).map(|_| pattern.to_owned()).into_iter().collect());
        };
        let (fixed, rest) = pattern.split_at(pattern[..special].rfind('/').map_or(0, |slash| slash + 1));
        let mut found = vec![path::clean(fixed)];
        for segment in Glob::new(rest)?.0 {
            let children = |folder: &String| {
                let names = self.loader.run.files.list(&path::join(&self.loader.path, folder)).unwrap_or_default();
                let names = names.into_iter().filter(|name| fast_glob::glob_match(&segment, name));
                names.map(|name| path::join(folder, &name)).collect::<Vec<_>>()
            };
            found = found.iter().flat_map(children).collect();
        }
        let is_hidden = |path: &str| path::file_name(path).starts_with('.');
        found.retain(|path| is_hidden(pattern) || !is_hidden(path));
        Ok(found)
    }

    /// [`Editor::expand`], with a warning if nothing matches.
    pub(super) fn expand_files(&self, pattern: &str) -> Result<Vec<String>> {
        let found = self.expand(pattern)?;
        if found.is_empty() {
            self.loader.run.warn(fault!(FileNotFound, "no file matches `{pattern}`"));
        }
        Ok(found)
    }

    /// What matches no path must be a folder or a remote source, which is fetched to make sure.
    fn expand_sources(&self, patterns: &[String]) -> Result<Vec<String>> {
        let mut sources = Vec::new();
        for pattern in patterns {
            let found = self.expand(pattern)?;
            if found.is_empty() {
                self.loader.find(&Text { text: pattern.into(), ..Text::default() })?;
                sources.push(pattern.clone());
            }
            sources.extend(found);
        }
        Ok(sources)
    }

    /// For `resources` and `components`.
    pub fn add_sources(&mut self, field: &str, patterns: &[String], verifies: bool) -> Result<()> {
        let mut sources = if verifies { self.expand_sources(patterns)? } else { patterns.to_vec() };
        sources.retain(|source| source != self.file_name);
        self.add_unlisted(field, &sources);
        Ok(())
    }

    /// For `generators` and `transformers`.
    pub fn add_files(&mut self, field: &str, patterns: &[String]) -> Result<()> {
        let files = patterns.iter().map(|pattern| self.expand_files(pattern)).collect::<Result<Vec<_>>>()?.concat();
        self.is_idle = files.is_empty();
        self.add_unlisted(field, &files);
        Ok(())
    }

    fn add_unlisted(&mut self, field: &str, paths: &[String]) {
        let mut listed: FxHashMap<_, _> = self.listed(field).map(|item| (item.shared_text(), item.pos)).collect();
        for path in paths {
            if let Some(pos) = listed.get(path.as_str()) {
                self.loader.run.warn(fault!(at * pos, AlreadySet, "`{field}` lists `{path}` already"));
            } else {
                listed.insert(path.into(), base::Pos::NONE);
                fields::append(&mut self.root, field, [fields::text(path)]);
            }
        }
    }

    pub fn add_bases(&mut self, paths: &[String]) -> Result<()> {
        for path in paths {
            if self.kind_of(path).is_none() {
                bail!(FileNotFound, "`{path}` does not exist");
            }
            self.add_new("resources", path)?;
        }
        Ok(())
    }

    /// The patterns are matched against the entries, not against files.
    pub fn remove_paths(&mut self, field: &str, patterns: &[String]) -> Result<()> {
        let globs = patterns.iter().map(|pattern| Glob::new(pattern)).collect::<Result<Vec<_>>>()?;
        self.is_idle = true;
        for name in deprecated::names_of(field) {
            if fields::remove_items(&mut self.root, name, |item| globs.iter().any(|glob| glob.matches(item.text()))) {
                self.is_idle = false;
            }
        }
        if self.is_idle {
            self.loader.run.warn(fault!(FieldNotFound, "no entry of `{field}` matches"));
        }
        Ok(())
    }

    /// The `resources` of a new kustomization: what `patterns` match, and then what is `detected` beside that.
    pub fn set_resources(&mut self, patterns: &[String], detected: &[String]) -> Result<()> {
        let named = self.expand_sources(patterns)?;
        let is_named: FxHashSet<&String> = named.iter().collect();
        let all = named.iter().chain(detected.iter().filter(|path| !is_named.contains(path)));
        fields::append(&mut self.root, "resources", all.map(|path| fields::text(path)));
        Ok(())
    }

    /// The files that hold nothing but resources. A folder with a kustomization stands for all that is in it.
    pub fn detect_resources(&self, is_recursive: bool) -> Result<Vec<String>> {
        let (files, mut found) = (self.loader.run.files, Vec::new());
        host::walk(files, &self.loader.path, &mut |child| {
            let name = &child.relative;
            let is_resource = match child.kind {
                Some(FileKind::Folder) if !is_recursive => return Ok(false),
                Some(FileKind::Folder) => {
                    KUSTOMIZATION_FILE_NAMES.iter().any(|file| self.kind_of(&format!("{name}/{file}")).is_some())
                }
                _ => files.read(&path::join(&self.loader.path, name)).and_then(check_resources).is_ok(),
            };
            found.extend(is_resource.then(|| name.clone()));
            Ok(!is_resource)
        })?;
        Ok(found)
    }
}

fn check_resources(content: Vec<u8>) -> Result<()> {
    resources_from_documents(yaml::read(&Source::detached(yaml::decode_text(content)?))?).map(drop)
}
