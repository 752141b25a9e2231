//! Repositories, clusters and units: what Flux and Argo CD make of a git repository.
//!
//! A [`Repository`] has clusters. [`render`] turns one into units through a work list: each unit is a `job` that reads
//! files and the `index` of the cluster's objects, and whose output may declare more units. `flux` and `argocd` do
//! to each unit what the controllers would.

pub mod argocd;
mod artifact;
mod capabilities;
mod checkout;
pub mod config;
mod discovery;
mod edit;
mod flux;
mod glob;
mod incremental;
mod index;
mod inputs;
mod job;
mod objects;
mod one_level;
mod recipes;
mod rendered;
mod repository;
pub mod survey;
mod unit;
mod work_list;

use base::{Fault, Pos, Result};
use yaml::Node;

pub use config::UnsetVariables;
#[cfg(feature = "wasm")]
pub use incremental::note_changes;
pub use incremental::render_changed;
pub use inputs::Earlier;
pub use one_level::render_files;
pub use rendered::{RenderedCluster, RenderedUnit};
pub use repository::{Cluster, Repository, Selection};
pub use unit::{Destination, Recipe, State, Unit, UnitId};
pub use work_list::render;

fn unsupported(pos: Pos, what: &str) -> Fault {
    fault!(at pos, Unsupported, "{what} is not supported")
}

/// The `spec` of an object, without the fields that have no bearing on what is rendered.
fn spec_without(object: &Node, irrelevant: &[&str]) -> Result<Node> {
    let Some(mut spec) = object.get("spec").cloned() else {
        bail!(at object.pos, MissingField, "the field `spec` is missing");
    };
    for key in irrelevant {
        spec.remove(key);
    }
    Ok(spec)
}
