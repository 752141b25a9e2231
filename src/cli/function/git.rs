//! Asks git which files it ignores.

use std::collections::BTreeSet;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::Command;

use base::Result;

/// Those of `files`, which are relative to `root`, that git ignores, or would if `root` became a repository.
pub fn ignored(root: &str, files: &[&str]) -> Result<BTreeSet<String>> {
    let is_in_repository = Path::new(root).ancestors().any(|folder| folder.join(".git").exists());
    let mut folders = files.iter().flat_map(|file| Path::new(file).ancestors().skip(1));
    if files.is_empty()
        || !(is_in_repository || folders.any(|folder| Path::new(root).join(folder).join(".gitignore").exists()))
    {
        return Ok(BTreeSet::new());
    }
    ask(root, files, is_in_repository).map_err(|error| {
        fault!(Io, "cannot ask git which files it ignores: {error}")
            .note("such files may be secret, and are never packed")
    })
}

fn ask(root: &str, files: &[&str], is_in_repository: bool) -> io::Result<BTreeSet<String>> {
    let scratch = tempfile::tempdir()?;
    let mut git = Command::new("git");
    git.current_dir(root);
    if !is_in_repository {
        Command::new("git").args(["init", "--bare"]).arg(scratch.path()).output()?;
        git.env("GIT_DIR", scratch.path()).env("GIT_WORK_TREE", root);
    }
    let mut names = tempfile::tempfile()?;
    names.write_all(files.join("\0").as_bytes())?;
    names.rewind()?;
    let output = git.args(["check-ignore", "-z", "--stdin"]).stdin(names).output()?;
    // 1 means that none is ignored.
    if !matches!(output.status.code(), Some(0 | 1)) {
        return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).split_terminator('\0').map(str::to_owned).collect())
}
