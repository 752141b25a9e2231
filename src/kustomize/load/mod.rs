//! Finds and reads what a kustomization names, within the limits on where it may look.

mod layer;
mod loader;
mod parts;

pub use layer::{Input, Layer, Role};
pub use loader::{Found, Loader};
