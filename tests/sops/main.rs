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
mod git;
mod keys;
mod pgp;
mod rekey;
mod round_trip;
mod stand_in;
mod values;
mod writing;
