//! The KRM function, driven by the real kpt and kustomize.

#[path = "../support/servers/mod.rs"]
mod servers;
#[path = "../support/mod.rs"]
mod support;

mod container;
mod fixture;
mod kpt;
mod kustomize;
mod pack;
mod packages;
mod protocol;
mod wasm;
