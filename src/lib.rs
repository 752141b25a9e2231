//! Renders kustomize overlays byte for byte as kustomize 5.8.1 does, and decrypts SOPS secrets as it goes.
#![allow(dead_code, unused_imports)]

#[macro_use]
mod diag;

mod build;
mod memory;
mod path;
mod remote;
mod secrecy;
mod session;
mod sops;
mod source;
mod world;
mod yaml;

#[cfg(feature = "native")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "native")]
mod native;
#[cfg(feature = "pgp")]
mod pgp;
#[cfg(any(feature = "wasm", feature = "wasm-pgp"))]
mod wasm;

#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzz;
