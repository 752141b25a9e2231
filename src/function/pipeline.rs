//! The steps of a Kptfile, and what the others among them may do to this function's input and output.

use base::{Fault, path};
use yaml::Node;

use super::config::{VERIFY, is_overseal};
use super::item::{self, KPTFILE};
use super::list::ResourceList;
use super::render::Call;
use crate::secrets::{SecretMode, is_encrypted};

pub const MUTATORS: &str = "mutators";
pub const VALIDATORS: &str = "validators";

pub fn steps<'a>(kptfile: &'a Node, list: &str) -> &'a [Node] {
    kptfile.at(&["pipeline", list]).map_or(&[], Node::items)
}

/// The absolute path of the step's configuration, in the package at `root`.
pub fn config_file(step: &Node, root: &str) -> Option<String> {
    step.get("configPath").map(|relative| path::join(root, relative.text()))
}

pub fn is_verification(step: &Node) -> bool {
    step.text_at(&["configMap", VERIFY]) == "true"
}

fn runtime(step: &Node) -> [&str; 2] {
    ["exec", "image"].map(|key| step.text_at(&[key]))
}

/// Leaves out a program's arguments, which may be anything.
fn name(step: &Node) -> &str {
    let [exec, image] = runtime(step);
    let names = [step.text_at(&["name"]), image, path::file_name(exec.split(' ').next().unwrap_or_default())];
    names.into_iter().find(|name| !name.is_empty()).unwrap_or_default()
}

/// The steps of other functions in the pipeline that is running.
pub struct Neighbours<'a> {
    before: Vec<&'a Node>,
    after: Vec<&'a Node>,
    validators: Vec<&'a Node>,
    is_verified: bool,
}

impl<'a> Neighbours<'a> {
    /// `None` where the Kptfile has no step with this configuration.
    pub fn find(call: &'a Call, list: &ResourceList) -> Option<Neighbours<'a>> {
        let (root, sent) = (&call.package.root, &call.package.sent);
        let kptfile = *sent.get(&path::join(root, KPTFILE))?.items.first()?;
        let config_of = |step: &Node| Some(*sent.get(&config_file(step, root)?)?.items.first()?);
        let is_own = |step: &Node| match (config_of(step), &list.config) {
            (Some(theirs), Some(own)) => item::is_namesake(theirs, own),
            _ => step
                .at(&["configMap", "path"])
                .is_some_and(|folder| Some(path::clean(folder.text())) == call.config.path),
        };
        let (mutators, validators) = (steps(kptfile, MUTATORS), steps(kptfile, VALIDATORS));
        let index = mutators.iter().position(is_own)?;
        let is_other = |step: &&Node| {
            runtime(step) != runtime(&mutators[index])
                && !is_verification(step)
                && !config_of(step).is_some_and(is_overseal)
        };
        let others = |steps: &'a [Node]| steps.iter().filter(is_other).collect();
        Some(Neighbours {
            before: others(&mutators[..index]),
            after: others(&mutators[index + 1..]),
            validators: others(validators),
            is_verified: validators.iter().any(is_verification),
        })
    }

    /// `items` are those that the function returns.
    pub fn warn(&self, call: &Call, items: &[Node]) {
        let kptfile = path::join(&call.package.root, KPTFILE);
        let warn = |warning: Fault| call.run.warn(warning.in_file(&kptfile));
        if call.mode() == SecretMode::Decrypt {
            for step in self.after.iter().chain(&self.validators) {
                let warning = fault!(ClearTextStep, "the step `{}` gets the secrets in clear text", name(step));
                warn(warning.note("kpt shows whatever that step says, and newer versions copy it into the Kptfile"));
            }
            return;
        }
        let is_own_output = |item: &Node| is_encrypted(item) && item::rendered_by(item) == Some(&call.config.name);
        if let Some(step) = self.after.first().filter(|_| !self.is_verified && items.iter().any(is_own_output)) {
            let warning = fault!(MacAtRisk, "the step `{}` may break the MAC of the encrypted output", name(step));
            warn(
                warning.hint("run `overseal pack`, which prepares the output for it and adds a step that verifies it"),
            );
        }
        let Some(step) = self.before.iter().chain(&self.after).next() else { return };
        let is_source = |item: &&Node| is_encrypted(item) && item::rendered_by(item).is_none();
        for (file, _) in call.package.sent.iter().filter(|(_, sent)| sent.items.iter().any(is_source)) {
            let (step, label) = (name(step), call.run.files.label(file));
            let warning = fault!(MacAtRisk, "the step `{step}` may break the MAC of `{label}`").in_file(file);
            call.run.warn(warning.hint("run `overseal pack`, which hides the file from kpt and packs a copy"));
        }
    }
}
