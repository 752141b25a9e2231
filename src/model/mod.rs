//! Kubernetes resources: their identity, sets of them, selectors, field paths, schemas and patches.

pub mod field;
pub mod patch;
pub mod resource;
pub mod schema;
