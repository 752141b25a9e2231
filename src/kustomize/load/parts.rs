//! What a [`Loader`] hands to the lower layers, each of which takes only the part that it uses.

use base::{Code, Pos, Result};
use yaml::Text;

use super::{Input, Loader, Role};
use crate::helm::Renderer;
use crate::host::{Boundary, Resolved};
use crate::model::resource::Resource;
use crate::remote::Fetcher;
use crate::secrets::placeholder::Resolver;
use crate::secrets::{Secrets, Unfinished};

impl<'a> Loader<'a> {
    pub fn secrets(&self) -> Secrets<'a> {
        self.options.secrets(self.run, &self.services.keys)
    }

    pub fn fetcher(&self) -> Fetcher<'a> {
        Fetcher { run: self.run, remotes: &self.services.remotes, lock_file: self.lock_file }
    }

    pub fn placeholders(&self) -> Resolver<'_> {
        let (options, stores) = (&self.options.placeholders, &*self.services.stores);
        Resolver { options, stores, secrets: self.secrets(), boundary: self }
    }

    pub fn charts(&self) -> Renderer<'_> {
        Renderer {
            run: self.run,
            options: &self.options.helm,
            program: self.services.helm.as_deref(),
            fetcher: self.fetcher(),
            secrets: self.secrets(),
            placeholders: self.placeholders(),
            boundary: self,
        }
    }

    /// `resources` as the result of a build that started in this folder.
    pub fn unfinished(&self, resources: Vec<Resource>) -> Unfinished {
        Unfinished { resources, folder: self.path.clone(), lacks_files: self.lacks_files() }
    }

    /// Whether a redacted build left a file out of what this kustomization has gathered.
    pub fn lacks_files(&self) -> bool {
        let left_out = self.run.ledger.left_out();
        !left_out.is_empty() && self.has_read(&|input| left_out.contains(&input.path))
    }

    /// A step that misses its target has not failed if a file that was left out may hold the target.
    pub fn ignore_if_target_needs_key(&self, outcome: Result<()>) -> Result<()> {
        outcome.or_else(|fault| match fault.code {
            Code::TargetNotFound | Code::FieldNotFound | Code::PatchTestFailed if self.lacks_files() => Ok(()),
            _ => Err(fault),
        })
    }
}

impl Boundary for Loader<'_> {
    fn admit(&self, path: &str) -> Result<Resolved> {
        let found = self.find(&Text { text: path.into(), ..Text::default() })?;
        Ok(Resolved { path: found.path, kind: found.kind })
    }

    fn record_file(&self, path: String) {
        self.record(Input { role: Role::Configuration, path, entry: Pos::NONE, layer: None });
    }
}
