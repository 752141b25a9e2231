//! The last step of every build, and the only one that turns resources into output.

use std::ops::Deref;

use base::Result;
use yaml::Node;

use super::seal::{self, Sealings};
use super::{SecretMode, Secrets, flux, holds_clear_secret, holds_marks, needs_protection, redact, validate};
use crate::host::Run;
use crate::model::resource::Resource;

/// What kustomize, helm and a plain folder return. Flux and Argo CD may still edit it.
pub struct Unfinished {
    /// In their final order.
    pub resources: Vec<Resource>,
    /// Where the search for `.sops.yaml` starts.
    pub folder: String,
    /// Whether a redacted build had to leave a file out.
    pub lacks_files: bool,
}

/// Resources that the secret mode has been applied to. Whatever prints or writes resources takes only these.
#[derive(Clone, Default)]
pub struct Finished {
    resources: Vec<Resource>,
    sealings: Sealings,
}

impl Unfinished {
    /// Decrypts what is still encrypted, and then seals or redacts as the mode says.
    pub fn finish(self, secrets: Secrets) -> Result<Finished> {
        let Unfinished { mut resources, folder, lacks_files } = self;
        for resource in &mut resources {
            if secrets.mode != SecretMode::Keep {
                flux::decrypt_what_is_left(secrets, &folder, resource)?;
            }
            validate::check(secrets, lacks_files, resource);
        }
        let mut seal = |is_wanted: fn(&Node) -> bool| seal::apply(secrets, &folder, &mut resources, is_wanted);
        let sealings = match secrets.mode {
            SecretMode::Keep => Sealings::default(),
            SecretMode::Redact => redact::apply(secrets, &mut resources).map(|()| Sealings::default())?,
            SecretMode::Seal => seal(needs_protection)?,
            // An overlay may have exempted a resource that had been decrypted by then.
            SecretMode::Decrypt => seal(|root| flux::is_exempt(root) && holds_marks(root))?,
        };
        Ok(Finished { resources, sealings })
    }

    /// [`Unfinished::finish`], but a resource that has SOPS metadata passes as it is.
    pub fn finish_clear_resources(self, secrets: Secrets) -> Result<Finished> {
        let is_clear = |resource: &Resource| resource.root().get("sops").is_none();
        let mut resources = self.resources;
        let clear = resources.iter().filter(|resource| is_clear(resource)).cloned().collect();
        let finished = Unfinished { resources: clear, ..self }.finish(secrets)?;
        for (old, new) in resources.iter_mut().filter(|resource| is_clear(resource)).zip(finished.resources) {
            *old = new;
        }
        Ok(Finished { resources, sealings: finished.sealings })
    }
}

impl Deref for Finished {
    type Target = [Resource];

    fn deref(&self) -> &[Resource] {
        &self.resources
    }
}

impl Finished {
    pub fn append(&mut self, other: Finished) {
        self.resources.extend(other.resources);
        self.sealings.extend(other.sealings);
    }

    /// Visits the resources in order.
    pub fn retain(&mut self, is_kept: impl FnMut(&Resource) -> bool) {
        self.resources.retain(is_kept);
    }

    /// Whether the resource at `index` may be written only to a file that no one but its owner can read.
    pub fn holds_clear_secret(&self, index: usize, mode: SecretMode) -> bool {
        holds_clear_secret(mode, &self.resources[index])
    }

    /// Edits the clear fields of each resource. A sealed one is sealed again, and one that stays encrypted is passed over.
    pub fn amend(&mut self, run: &Run, mac_only_encrypted: bool, edit: &dyn Fn(&mut Node)) -> Result<()> {
        let amend = |resource| seal::amend(run, &mut self.sealings, resource, mac_only_encrypted, edit);
        self.resources.iter_mut().try_for_each(amend)
    }

    /// Lets the sealed resource at `index` keep the bytes of `earlier`, if that has the same content and recipients.
    pub fn keep_if_unchanged(&mut self, secrets: Secrets, index: usize, earlier: &Node) -> Result<()> {
        seal::keep_if_unchanged(secrets, &mut self.sealings, &mut self.resources[index], earlier)
    }

    /// Replaces each document by one that shows less of it.
    pub fn mask(&mut self, masked: fn(&Node) -> Node) -> Result<()> {
        self.resources.iter_mut().try_for_each(|resource| {
            resource.edit(crate::model::resource::StepKind::Output.at(base::Pos::NONE), |root| {
                *root = masked(root);
                Ok(())
            })
        })
    }
}
