//! `edit add patch` and `edit remove patch`.

use base::Result;
use yaml::Node;

use super::{Editor, fields};

/// An entry of `patches`. An empty string counts as none.
pub struct Patch<'a> {
    pub path: &'a str,
    pub text: &'a str,
    /// The fields of `target`.
    pub target: Vec<(&'a str, &'a str)>,
}

impl Patch<'_> {
    fn node(&self) -> Result<Node> {
        if !self.path.is_empty() && !self.text.is_empty() {
            bail!(BadPatch, "a patch has `--path` or `--patch`, not both");
        }
        let mut node = fields::texts([("path", self.path), ("patch", self.text)]);
        let target = fields::texts(self.target.iter().copied());
        if !target.entries().is_empty() {
            node.set("target", target);
        }
        Ok(node)
    }
}

impl Editor<'_> {
    pub fn add_patch(&mut self, patch: &Patch) -> Result<()> {
        let node = patch.node()?;
        if patch.path.is_empty() && patch.text.is_empty() {
            bail!(BadPatch, "a patch needs `--path` or `--patch`");
        }
        if let Some(listed) = fields::items(&self.root, "patches").iter().find(|it| fields::is_same(it, &node)) {
            self.loader.run.warn(fault!(at listed.pos, AlreadySet, "the kustomization has this patch already"));
            self.is_idle = true;
        } else {
            fields::append(&mut self.root, "patches", [node]);
        }
        Ok(())
    }

    pub fn remove_patch(&mut self, patch: &Patch) -> Result<()> {
        let node = patch.node()?;
        if !fields::remove_items(&mut self.root, "patches", |it| fields::is_same(it, &node)) {
            let warning = fault!(FieldNotFound, "the kustomization has no such patch");
            self.loader.run.warn(warning.hint("the flags must give every field of the entry and of its `target`"));
            self.is_idle = true;
        }
        Ok(())
    }
}
