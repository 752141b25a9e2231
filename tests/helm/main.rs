//! Helm charts and placeholders, against the real helm, kustomize, Vault, registry and kube-apiserver.

#[path = "../support/servers/mod.rs"]
mod servers;
#[path = "../support/mod.rs"]
mod support;

mod certificates;
mod engine;
mod faults;
mod fixture;
mod local;
mod random_charts;
mod registry;
mod repository;
mod schema;
mod secrecy;
mod templates;
mod values;
mod vault;
mod vault_faults;
