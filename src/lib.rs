//! Renders kustomize overlays byte for byte as kustomize 5.8.1 does, and decrypts their SOPS secrets.
// Each wasm module, and the bare library, uses only a part of the core.
#![cfg_attr(not(feature = "native"), allow(dead_code, unused_imports))]
#![warn(missing_docs)]

#[macro_use]
extern crate base;

#[cfg(feature = "full")]
#[doc(hidden)]
pub mod cli;
mod function;
mod gitops;
mod helm;
mod host;
mod inspect;
mod kustomize;
mod model;
#[cfg(feature = "native")]
mod native;
mod ops;
mod remote;
mod secrets;
mod sops;
#[cfg(any(feature = "wasm", feature = "wasm-kpt"))]
mod wasm;

#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzz;

pub use host::{Diagnostic, Note, Place, Severity};
pub use ops::project::{Error, Project, Rendered};
pub use secrets::SecretMode;
