//! `overseal explain`, `diff` and `check`, as a user runs them.

mod check;
mod diff;
mod docs;
mod explain;
mod fixture;
#[path = "../support/servers/mod.rs"]
mod servers;
#[path = "../support/mod.rs"]
mod support;
mod traps;
mod validation;
