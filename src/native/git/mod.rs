//! Starts git. Every use of the program goes through [`command`].

mod checkout;
mod drivers;
mod export;
mod revision;

use std::process::Command;

pub use checkout::{Checkout, ask_checkout, ignored};
pub use drivers::merge_lines;
pub use revision::Revision;

/// A git that runs us as a hook sets these for its own repository, and they would win over the folder that we name.
const REPOSITORY_VARIABLES: [&str; 14] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// These change what a path among git's arguments means.
const PATHSPEC_VARIABLES: [&str; 4] =
    ["GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_LITERAL_PATHSPECS", "GIT_NOGLOB_PATHSPECS"];

/// Git with the user's settings, messages in English, and no repository but the one that the caller names.
pub fn command() -> Command {
    let mut git = Command::new("git");
    for name in REPOSITORY_VARIABLES.iter().chain(&PATHSPEC_VARIABLES) {
        git.env_remove(name);
    }
    git.env("LC_ALL", "C");
    git
}
