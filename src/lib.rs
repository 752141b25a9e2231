//! Renders kustomize overlays byte for byte as kustomize 5.8.1 does, and decrypts SOPS secrets as it goes.
// Each wasm module, and the bare library, uses only a part of the core.
#![cfg_attr(not(feature = "native"), allow(dead_code, unused_imports))]

#[macro_use]
mod diag;

mod api;
mod build;
mod config;
mod field;
mod function;
mod generate;
mod go;
mod helm;
mod inspect;
mod load;
mod memory;
mod options;
mod patch;
mod path;
mod placeholder;
mod plugin;
mod printed;
mod remote;
mod resource;
mod schema;
mod secrecy;
mod secrets;
mod session;
mod sops;
mod source;
mod transform;
mod world;
mod yaml;

#[cfg(all(target_family = "wasm", any(feature = "wasm", feature = "wasm-kpt")))]
mod allocator;
#[cfg(feature = "native")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "native")]
mod gitops;
#[cfg(feature = "wasm-kpt")]
mod kpt_wasm;
#[cfg(feature = "native")]
mod native;
#[cfg(feature = "pgp")]
mod pgp;
#[cfg(any(feature = "wasm", feature = "wasm-pgp"))]
mod wasm;

#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzz;

pub use api::{Error, Project, Rendered};
pub use diag::{Diagnostic, Note, Place, Severity};
pub use options::SecretMode;

/// The release of kustomize whose output Overseal matches.
const KUSTOMIZE_VERSION: &str = "v5.8.1";
