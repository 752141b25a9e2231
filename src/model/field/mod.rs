//! The ways in which kustomize addresses and writes the fields of a document.

mod assign;
mod path;
mod pattern;
mod spec;
mod spec_tree;

pub use assign::*;
pub use path::{FieldPath, Shape, split_escaped};
pub use pattern::Pattern;
pub use spec::{FieldSpec, Gvk};
pub use spec_tree::SpecTree;
