//! The typed form of kustomization files and of the configuration that they name.

mod crds;
mod default_specs;
mod entries;
mod kustomization;
mod specs;

pub use crds::specs_from_crds;
pub use entries::*;
pub use kustomization::{KUSTOMIZATION_FILE_NAMES, Kustomization};
pub use specs::{NameReference, SpecList, Specs, kind_rank};
