//! SOPS files, their keys and their four commands, against the real sops, age and gpg.

#[path = "../support/mod.rs"]
mod support;

mod builds;
mod commands;
mod damage;
mod documents;
mod edit;
mod fidelity;
mod fixture;
mod keys;
mod pgp;
mod round_trip;
mod writing;
