//! Asks git about a working tree on this machine.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Stdio};

use base::Result;

use crate::native::process;
use crate::native::signals::Temporary;

/// No question that is asked here needs a hook or a daemon, or may leave a file beside the repository's index.
const SETTINGS: [&str; 4] =
    ["core.splitIndex=false", "core.fsmonitor=false", "core.hooksPath=/dev/null", "index.sparse=false"];

#[derive(Clone)]
pub struct Checkout {
    /// The top of the working tree, with links resolved.
    pub top: String,
}

impl Checkout {
    /// The working tree that `path` is in, or would if it existed.
    pub fn containing(path: &str) -> Result<Checkout> {
        let top = ask(&mut near(path), &["rev-parse", "--show-toplevel"], "")?;
        Ok(Checkout { top: top.trim_end_matches('\n').to_owned() })
    }

    /// [`Checkout::containing`], and the tree of the revision `name` if git knows that.
    pub(super) fn with_tree(path: &str, name: &str) -> Result<(Checkout, Option<String>)> {
        let tree = format!("{name}^{{tree}}");
        let answer =
            ask(&mut near(path), &["rev-parse", "--show-toplevel", "--verify", "-q", "--end-of-options", &tree], "");
        let lines = answer.as_ref().ok().and_then(|answer| answer.trim_end_matches('\n').rsplit_once('\n'));
        match lines.filter(|(_, tree)| tree.bytes().all(|digit| digit.is_ascii_hexdigit())) {
            Some((top, tree)) => Ok((Checkout { top: top.to_owned() }, Some(tree.to_owned()))),
            None => Ok((Checkout::containing(path)?, None)),
        }
    }

    pub(super) fn ask(&self, arguments: &[&str]) -> Result<String> {
        self.ask_with_input(arguments, "")
    }

    pub(super) fn ask_with_input(&self, arguments: &[&str], input: &str) -> Result<String> {
        ask(&mut in_folder(&self.top), arguments, input)
    }

    /// With an `index` of its own, git leaves the repository's alone.
    pub(super) fn ask_with_index(&self, index: &str, arguments: &[&str], input: &str) -> Result<String> {
        ask(in_folder(&self.top).env("GIT_INDEX_FILE", index), arguments, input)
    }
}

/// What git prints in the working tree whose top is `top`. `None` if that is not a working tree, or if git fails.
pub fn ask_checkout(top: &str, arguments: &[&str]) -> Option<String> {
    Path::new(top).join(".git").exists().then(|| Checkout { top: top.to_owned() }.ask(arguments).ok())?
}

/// Those of `files`, which are relative to `root`, that git ignores, or would if `root` became a repository.
pub fn ignored(root: &str, files: &[&str]) -> Result<BTreeSet<String>> {
    let is_in_repository = Path::new(root).ancestors().any(|folder| folder.join(".git").exists());
    let mut folders = files.iter().flat_map(|file| Path::new(file).ancestors().skip(1));
    if files.is_empty()
        || !(is_in_repository || folders.any(|folder| Path::new(root).join(folder).join(".gitignore").exists()))
    {
        return Ok(BTreeSet::new());
    }
    let check = || {
        let mut git = in_folder(root);
        let scratch = (!is_in_repository).then(Temporary::folder).transpose()?;
        if let Some(scratch) = &scratch {
            ask(in_folder(root).env("GIT_DIR", scratch.path()), &["init", "--bare", "--template="], "")?;
            git.env("GIT_DIR", scratch.path()).env("GIT_WORK_TREE", root);
        }
        ask(&mut git, &["check-ignore", "-z", "--stdin"], &files.join("\0"))
    };
    let listing = check().map_err(|cause| {
        fault!(Io, "cannot ask git which files it ignores: {}", cause.message)
            .note("such files may be secret, and are never packed")
    })?;
    Ok(listing.split_terminator('\0').map(str::to_owned).collect())
}

/// Git in the nearest folder at or above `path` that exists.
fn near(path: &str) -> Command {
    in_folder(Path::new(path).ancestors().find(|folder| folder.is_dir()).and_then(Path::to_str).unwrap_or("/"))
}

fn in_folder(folder: &str) -> Command {
    let mut git = super::command();
    git.current_dir(folder).args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    git
}

/// What git prints. The status 1 with no complaint is how it says that it found nothing.
fn ask(git: &mut Command, arguments: &[&str], input: &str) -> Result<String> {
    let finished = process::run(git.args(arguments).stderr(Stdio::piped()), input.as_bytes())
        .map_err(|error| fault!(Git, "this needs git, which cannot be run: {error}"))?;
    let complaint = finished.complaint.lines().find(|line| !line.starts_with("warning:"));
    match (finished.status.code(), complaint) {
        (Some(0), _) | (Some(1), None) => Ok(String::from_utf8_lossy(&finished.output).into_owned()),
        _ => bail!(Git, "`git {}` failed: {}", arguments[0], complaint.unwrap_or_default()),
    }
}
