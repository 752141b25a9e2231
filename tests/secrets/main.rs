//! Secrets in a build, against the real sops, kustomize and Kubernetes API server.

#[path = "../support/mod.rs"]
mod support;

#[path = "../sops/fixture.rs"]
#[allow(dead_code, reason = "the tests of SOPS files use the rest")]
mod fixture;

mod api_server;
mod example;
mod fan_out;
mod flux;
mod ksops;
mod planted;
mod project;
mod redact;
mod seal;
mod validation;
