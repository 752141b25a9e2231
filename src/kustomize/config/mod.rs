//! The typed form of kustomization files and of the configuration that they name.

mod crds;
mod default_specs;
mod entries;
mod indentation;
mod kind_order;
mod kustomization;
mod specs;

pub use crds::specs_from_crds;
pub use entries::*;
pub use kind_order::kind_rank;
pub use kustomization::{KUSTOMIZATION_FILE_NAMES, Kustomization};
pub use specs::{NameReference, SpecList, Specs};
