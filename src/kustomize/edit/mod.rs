//! `kustomize edit` and `kustomize create`.
//!
//! An [`Editor`] changes the kustomization's normal form. `rewrite` or `splice` then turns that into text.

mod deprecated;
pub mod fields;
mod generators;
mod overrides;
mod pairs;
mod patches;
mod paths;
mod rewrite;
mod splice;
mod vars;

use base::{Pos, Result, path};
use yaml::Node;

use super::config::KUSTOMIZATION_FILE_NAMES;
use super::load::Loader;
use crate::host::File;
pub use generators::{GeneratorName, Sources};
pub use overrides::{set_image, sort_by_name};
pub use pairs::PairsPlace;
pub use patches::Patch;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writing {
    /// Only the lines that an edit is about change.
    InPlace,
    /// The file gets the bytes that kustomize would write, with all that it changes in passing.
    AsKustomize,
}

/// The new content of a file.
pub struct Edited {
    pub path: String,
    /// `None` for a new file.
    pub earlier: Option<Vec<u8>>,
    pub content: Vec<u8>,
}

/// The kustomization of one folder, while it is being changed.
pub struct Editor<'a> {
    loader: &'a Loader<'a>,
    writing: Writing,
    file_name: &'a str,
    root: Node,
    /// The command had nothing to do, so even kustomize would not write the file.
    is_idle: bool,
    /// The files beside the kustomization that change with it.
    others: Vec<Edited>,
}

/// Applies `change` to the kustomization in the loader's folder. Returns the files that differ then.
pub fn edit(loader: &Loader, writing: Writing, change: impl FnOnce(&mut Editor) -> Result<()>) -> Result<Vec<Edited>> {
    let Some(File { path, bytes: earlier }) = loader.kustomization_file()? else {
        let fault = fault!(NoKustomization, "`{}` has no kustomization.yaml", loader.label(&loader.path));
        return Err(fault.hint("this command edits the one in the working folder; `create` makes one"));
    };
    let mut source = File { path: path.clone(), bytes: earlier.clone() }.into_source(loader.run)?;
    if writing == Writing::InPlace && !source.text.is_empty() && !source.text.ends_with('\n') {
        let line_break = if source.text.contains("\r\n") { "\r\n" } else { "\n" };
        let bytes = [&*source.text, line_break].concat().into_bytes();
        source = File { path: path.clone(), bytes }.into_source(loader.run)?;
    }
    let documents = crate::host::read_documents(loader.run, &source)?;
    let before = fields::read(documents.first().unwrap_or(&Node::null(source.pos(0))))?;

    let mut editor = Editor::new(loader, writing, path::file_name(&path), before.clone());
    change(&mut editor)?;
    let Editor { root, is_idle, mut others, .. } = editor;
    let content = match writing {
        Writing::AsKustomize if !is_idle => rewrite::rewrite(&earlier, &root)?,
        Writing::InPlace if !fields::is_same(&before, &fields::normalize(&root)) => {
            let mark = if earlier.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { &[] };
            [mark, splice::splice(&source, &before, &root)?.as_bytes()].concat()
        }
        _ => return Ok(others),
    };
    if content != earlier {
        others.push(Edited { path, earlier: Some(earlier), content });
    }
    Ok(others)
}

/// Makes a kustomization in the loader's folder, with the fields that `fill` sets.
pub fn create(loader: &Loader, fill: impl FnOnce(&mut Editor) -> Result<()>) -> Result<Edited> {
    if let Some(file) = loader.kustomization_file()? {
        let fault = fault!(FileExists, "`{}` exists already", loader.label(&file.path));
        return Err(fault.hint("change it with `edit add`, `edit set` or `edit remove`"));
    }
    let mut editor = Editor::new(loader, Writing::AsKustomize, KUSTOMIZATION_FILE_NAMES[0], Node::empty_map(Pos::NONE));
    fill(&mut editor)?;
    let content = rewrite::rewrite(&[], &editor.root)?;
    Ok(Edited { path: path::join(&loader.path, editor.file_name), earlier: None, content })
}

impl<'a> Editor<'a> {
    fn new(loader: &'a Loader<'a>, writing: Writing, file_name: &'a str, mut root: Node) -> Editor<'a> {
        if writing == Writing::AsKustomize {
            deprecated::fold(&mut root);
        }
        Editor { loader, writing, file_name, root, is_idle: false, others: Vec::new() }
    }

    /// Sets a field such as `namespace`. An empty value removes it.
    pub fn set_text(&mut self, field: &str, value: &str) {
        if value.is_empty() {
            self.root.remove(field);
        } else {
            self.root.set(field, fields::text(value));
        }
    }

    pub fn add_build_metadata(&mut self, options: &[String]) -> Result<()> {
        options.iter().try_for_each(|option| self.add_new("buildMetadata", option))
    }

    pub fn set_build_metadata(&mut self, options: &[String]) {
        self.root.set("buildMetadata", Node::seq(options.iter().map(|option| fields::text(option)), Pos::NONE));
    }

    pub fn remove_build_metadata(&mut self, options: &[String]) {
        fields::remove_items(&mut self.root, "buildMetadata", |item| options.iter().any(|it| it == item.text()));
    }

    /// Appends to a list of strings that must not have `value` yet.
    fn add_new(&mut self, field: &str, value: &str) -> Result<()> {
        if let Some(listed) = self.listed(field).find(|item| item.text() == value) {
            bail!(at listed.pos, AlreadySet, "`{field}` lists `{value}` already");
        }
        fields::append(&mut self.root, field, [fields::text(value)]);
        Ok(())
    }

    /// The items of a list, with those under its older name.
    fn listed<'b>(&'b self, field: &'b str) -> impl Iterator<Item = &'b Node> {
        deprecated::names_of(field).flat_map(|name| fields::items(&self.root, name))
    }
}
