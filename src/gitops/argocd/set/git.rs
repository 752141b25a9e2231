//! The git generator, for directories and for files.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use base::{Context, Pos, Result, path};
use gotemplate::{List, Map, Value};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use yaml::{Node, Text};

use super::functions::normalize;
use super::generator::Generators;
use super::parameters::Parameters;
use crate::gitops::argocd::source;
use crate::gitops::checkout::{Checkout, walk};
use crate::gitops::glob;
use crate::host::{Boundary, File, FileKind, Files};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct GitGenerator {
    #[serde(rename = "repoURL")]
    repo_url: Text,
    revision: Text,
    directories: Vec<Pattern>,
    files: Vec<Pattern>,
    path_param_prefix: String,
    values: BTreeMap<String, Text>,
    #[serde(rename = "requeueAfterSeconds")]
    _requeue_after_seconds: Option<Node>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Pattern {
    path: Text,
    exclude: bool,
}

/// A matrix runs its second generator again for each set of the first.
#[derive(Default)]
pub struct Cache {
    /// The files below a folder, by their paths from the top of the repository.
    listings: FxHashMap<(String, String), Rc<[String]>>,
    documents: FxHashMap<String, Node>,
}

impl Generators<'_> {
    pub fn git(&mut self, generator: &GitGenerator) -> Result<Vec<Parameters>> {
        let checkout = source::git_checkout(self.repositories, &generator.repo_url, &generator.revision)?;
        let (files, mut all) = (self.repositories.home.run.files, Vec::new());
        if !generator.directories.is_empty() {
            for (folder, pos) in select(&generator.directories, |it| self.git.folders(files, &checkout, it))? {
                let parameters = Parameters { map: Map::new(), pos };
                self.add_path(&parameters, &generator.path_param_prefix, &folder, None);
                all.push(self.add_values(parameters, &generator.values)?);
            }
            return Ok(all);
        } else if generator.files.is_empty() {
            bail!(MissingField, "a git generator needs `directories` or `files`");
        }
        for (file, pos) in select(&generator.files, |it| self.git.files(files, &checkout, it))? {
            let document = self.read_file(&checkout, &file).via(pos)?;
            let folder = file.rsplit_once('/').map_or(".", |(folder, _)| folder);
            for item in if document.is_seq() { document.items() } else { std::slice::from_ref(&document) } {
                let nested = Parameters::of(&self.templater.value(item)?)?;
                let parameters = if self.templater.is_go { nested } else { nested.flattened() };
                self.add_path(&parameters, &generator.path_param_prefix, folder, Some(path::file_name(&file)));
                all.push(self.add_values(parameters, &generator.values)?);
            }
        }
        Ok(all)
    }

    /// As it is written: the controller decrypts nothing.
    fn read_file(&mut self, checkout: &Checkout, file: &str) -> Result<Node> {
        let home = self.repositories.home;
        let Some(found) = checkout.locate(home.run.files, &checkout.root, file)? else {
            bail!(FileNotFound, "the link `{file}` leads nowhere");
        };
        if let Some(document) = self.git.documents.get(&found.path) {
            return Ok(document.clone());
        }
        home.record_file(found.path.clone());
        let document =
            File { bytes: home.run.files.read(&found.path)?, path: found.path.clone() }.first_document(home.run)?;
        self.git.documents.insert(found.path, document.clone());
        Ok(document)
    }

    fn add_path(&self, parameters: &Parameters, prefix: &str, folder: &str, file: Option<&str>) {
        let mut names = Vec::new();
        for (key, name) in [("basename", Some(path::file_name(folder))), ("filename", file)] {
            names.extend(name.map(|name| (key.to_owned(), Value::from(name))));
            names.extend(name.map(|name| (format!("{key}Normalized"), Value::from(normalize(name)))));
        }
        if self.templater.is_go {
            let fields = Map::from_iter(names);
            fields.insert(b"path".as_slice(), folder.into());
            fields.insert(b"segments".as_slice(), List::strings(folder.split('/')).into());
            match prefix {
                "" => parameters.set("path", fields),
                _ => parameters.set(prefix, Map::from_iter([("path", fields.into())])),
            }
            return;
        }
        let start = if prefix.is_empty() { "path".to_owned() } else { format!("{prefix}.path") };
        parameters.set(&start, folder);
        for (key, name) in names {
            parameters.set(&format!("{start}.{key}"), name);
        }
        for (index, segment) in folder.split('/').enumerate() {
            parameters.set(&format!("{start}[{index}]"), segment);
        }
    }
}

/// What any pattern finds and none excludes, in whatever order they stand, each with the place of its pattern.
fn select(patterns: &[Pattern], mut find: impl FnMut(&str) -> Result<Vec<String>>) -> Result<BTreeMap<String, Pos>> {
    let mut selected = BTreeMap::new();
    for Pattern { path, .. } in patterns.iter().filter(|pattern| !pattern.exclude) {
        selected.extend(find(path).at(path.pos)?.into_iter().map(|found| (found, path.pos)));
    }
    for Pattern { path, .. } in patterns.iter().filter(|pattern| pattern.exclude) {
        for found in find(path).at(path.pos)? {
            selected.remove(&found);
        }
    }
    Ok(selected)
}

impl Cache {
    /// As Go's `path.Match` finds them. Git has no empty folders, and Argo CD sees none whose name starts with a dot.
    fn folders(&mut self, files: &dyn Files, checkout: &Checkout, pattern: &str) -> Result<Vec<String>> {
        let (depth, listing) = (pattern.split('/').count(), self.listing(files, checkout, pattern)?);
        let at_depth = listing.iter().filter_map(|file| Some(&file[..file.match_indices('/').nth(depth - 1)?.0]));
        let pattern = plain(pattern)?;
        let is_wanted = |folder: &&str| {
            !folder.split('/').any(|name| name.starts_with('.')) && glob::matches_path(&pattern, folder)
        };
        Ok(at_depth.collect::<BTreeSet<_>>().into_iter().filter(is_wanted).map(str::to_owned).collect())
    }

    /// As `git ls-files PATTERN` finds them: `*` crosses folders, and a folder's name stands for all that it holds.
    fn files(&mut self, files: &dyn Files, checkout: &Checkout, pattern: &str) -> Result<Vec<String>> {
        let written = path::clean(pattern);
        let (listing, pattern) = (self.listing(files, checkout, &written)?, plain(&written)?);
        let is_wanted =
            |file: &&String| written == "." || path::is_within(file, &written) || glob::matches_text(&pattern, file);
        Ok(listing.iter().filter(is_wanted).cloned().collect())
    }

    /// The files that are at or below the start of `pattern` that has no wildcard.
    fn listing(&mut self, files: &dyn Files, checkout: &Checkout, pattern: &str) -> Result<Rc<[String]>> {
        let start = if glob::is_pattern(pattern) { glob::split_fixed(pattern).0 } else { pattern };
        let key = (checkout.root.clone(), start.to_owned());
        if let Some(listing) = self.listings.get(&key) {
            return Ok(listing.clone());
        }
        let mut listing = Vec::new();
        if let Some(top) = checkout.locate(files, &checkout.root, start)? {
            let start = path::relative(&path::join(&checkout.root, start), &checkout.root);
            match top.kind {
                FileKind::File => listing.push(start),
                FileKind::Folder => walk(files, &top.path, &mut |child| {
                    listing.extend((child.kind != Some(FileKind::Folder)).then(|| path::join(&start, &child.relative)));
                    Ok(true)
                })?,
            }
        }
        Ok(self.listings.entry(key).or_insert(listing.into()).clone())
    }
}

/// `pattern` for [`glob`], where braces and a second `*` have a meaning that they lack here.
fn plain(pattern: &str) -> Result<String> {
    let mut plain = String::new();
    for character in pattern.chars() {
        match character {
            '*' if plain.ends_with('*') => {}
            '{' | '}' => plain.extend(['\\', character]),
            _ => plain.push(character),
        }
    }
    glob::check(&plain).map(|()| plain)
}
