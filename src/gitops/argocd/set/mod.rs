//! What Argo CD's ApplicationSet controller makes of an ApplicationSet.
//!
//! Each `generator` yields sets of `parameters`. Each of those fills in the `template`, and `application` completes the
//! result.

mod application;
mod cluster;
mod combination;
mod functions;
mod generator;
mod git;
mod parameters;
mod selector;
mod template;

use base::{Code, Fault, Result};
use rustc_hash::FxHashSet;
use serde::Deserialize;
use yaml::{Node, Text};

use super::clusters::Clusters;
use super::{Settings, manifests};
use crate::gitops::checkout::Repositories;
use crate::gitops::spec_without;
use generator::Generators;
use template::{Environment, Templater};

pub use generator::reads_clusters;

/// They say when and how the Applications are updated.
const IRRELEVANT: [&str; 4] = ["applyNestedSelectors", "ignoreApplicationDifferences", "preservedFields", "strategy"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Spec {
    generators: Vec<Node>,
    go_template: bool,
    go_template_options: Vec<Text>,
    template: Option<Node>,
    template_patch: Option<Text>,
    sync_policy: Option<Node>,
}

#[derive(Default)]
pub struct Generated {
    pub applications: Vec<Node>,
    /// Why some generators were left out: each needs a service or a key.
    pub left_out: Vec<Fault>,
}

/// The Applications of `set`, which is in `namespace`.
pub fn generate(
    repositories: &Repositories,
    clusters: &Clusters,
    settings: Settings,
    set: &Node,
    namespace: &str,
) -> Result<Generated> {
    let run = repositories.home.run;
    let written = spec_without(&manifests::through_json(set)?, &IRRELEVANT)?;
    let spec: Spec = settings.read(run, &written)?;
    let Some(template) = &spec.template else {
        bail!(at written.pos, MissingField, "the field `spec.template` is missing");
    };
    let environment = Environment::new(repositories.home.charts());
    let templater = Templater::new(&environment, spec.go_template, &spec.go_template_options)?;
    let mut generators = Generators::new(repositories, clusters, settings, templater);
    let mut generated = Generated::default();
    for entry in &spec.generators {
        let template = application::with_own_template(template, generator::own_template(entry));
        let all = match generators.run(entry) {
            Err(fault) if matches!(fault.code, Code::NeedsService | Code::NeedsKey) => {
                generated.left_out.push(fault);
                continue;
            }
            result => result?,
        };
        for parameters in &all {
            let made = application::make(&mut generators.templater, &spec, &template, parameters, namespace);
            generated.applications.push(made.map_err(|fault| fault.note_at(parameters.pos, "with these parameters"))?);
        }
    }
    check_distinct(&generated.applications)?;
    Ok(generated)
}

fn check_distinct(applications: &[Node]) -> Result<()> {
    let mut seen = FxHashSet::default();
    for name in applications.iter().filter_map(|application| application.at(&["metadata", "name"])) {
        if !seen.insert(name.text()) {
            let fault = fault!(at name.pos, IdConflict, "two of the Applications are named `{}`", name.shown());
            return Err(fault.hint("put a parameter that tells them apart into the name"));
        }
    }
    Ok(())
}
