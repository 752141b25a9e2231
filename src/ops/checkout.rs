//! What git knows of the checkout that holds a cluster.

use std::collections::BTreeSet;

use crate::gitops::{Repository, Selection};
use crate::host::Files;

/// Takes the top of a checkout and git's arguments, and gives what git prints. Nothing if that is not a checkout.
pub type AskGit<'a> = &'a dyn Fn(&str, &[&str]) -> Option<String>;

/// The branch that is checked out, and the default one of each remote.
const BRANCHES: &str = "--format=%(if)%(HEAD)%(then)%(refname:lstrip=2)%(else)%(symref:lstrip=3)%(end)";

/// Adds the checkout's remotes and branches. Its first cluster, or else the first of `paths`, says which one is meant.
pub fn with_checkout(mut selection: Selection, files: &dyn Files, paths: &[String], ask_git: AskGit) -> Selection {
    let start = files.absolute(selection.clusters.first().or(paths.first()).map_or(".", String::as_str));
    let top = Repository::top_of(files, &start);
    let ask = |arguments: &[&str]| ask_git(&top, arguments).unwrap_or_default();
    // Each URL counts as it is written, and as `insteadOf` rewrites it.
    let written = ask(&["config", "--null", "--get-regexp", r"^remote\..*\.(push)?url$"]);
    let rewritten = ask(&["remote", "--verbose"]);
    let written = written.split('\0').filter_map(|setting| Some(setting.split_once('\n')?.1));
    let rewritten = rewritten.lines().filter_map(|line| Some(line.split_once('\t')?.1.rsplit_once(" (")?.0));
    selection.remotes.extend(written.chain(rewritten).map(str::to_owned).collect::<BTreeSet<_>>());
    let branches = ask(&["for-each-ref", BRANCHES, "refs/heads", "refs/remotes/*/HEAD"]);
    selection.branches.extend(branches.split_whitespace().map(str::to_owned));
    selection
}
