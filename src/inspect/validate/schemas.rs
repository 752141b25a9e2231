//! Reads the CustomResourceDefinitions that a cluster has but the repository does not render.

use base::{Result, path};

use super::Validator;
use crate::host::{File, FileKind, Run, walk};

impl Validator {
    /// [`Validator::read_schemas`] for a path that is named for its definitions, and so must have one.
    pub fn require_schemas(&mut self, run: &Run, path: &str) -> Result<()> {
        if self.read_schemas(run, path)? {
            return Ok(());
        }
        let fault = fault!(BadSchema, "`{}` holds no CustomResourceDefinition", run.files.label(path));
        Err(fault.hint("`kubectl get crds -o yaml` prints those of a cluster"))
    }

    /// Returns whether there is a definition.
    ///
    /// `path` is absolute. It names a file, or a folder whose YAML and JSON files are read at any depth.
    pub fn read_schemas(&mut self, run: &Run, path: &str) -> Result<bool> {
        let mut files = Vec::new();
        match run.files.resolve(path)? {
            Some(found) if found.kind == FileKind::File => files.push(found.path),
            Some(found) => walk(run.files, &found.path, &mut |child| {
                let is_manifest = [".yaml", ".yml", ".json"].iter().any(|ending| child.relative.ends_with(ending));
                if is_manifest && child.kind != Some(FileKind::Folder) {
                    files.push(path::join(&found.path, &child.relative));
                }
                Ok(true)
            })?,
            None => bail!(FileNotFound, "`{}` does not exist", run.files.label(path)),
        }
        let read = |file: &String| File { path: file.clone(), bytes: run.files.read(file)? }.documents(run);
        let mut has_definition = false;
        for documents in run.map_parallel(&files, read) {
            for document in documents? {
                // `kubectl get crds` prints a list.
                for object in document.get("items").map_or(std::slice::from_ref(&document), |list| list.items()) {
                    has_definition |= self.define(object);
                }
            }
        }
        Ok(has_definition)
    }
}
