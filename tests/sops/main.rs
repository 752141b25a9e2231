//! SOPS files, their keys and their four commands, against the real sops, age and gpg.

#[path = "../support/servers/mod.rs"]
mod servers;
#[path = "../support/mod.rs"]
mod support;

mod builds;
mod cloud;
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
