//! Puts the running program into a folder under other names.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use base::Result;

use super::files::failure;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Link,
    Copy,
}

/// Returns the paths. Unless it `replaces`, another program under one of the names is an error, and nothing is made.
pub fn install(folder: &Path, names: &[&str], method: Method, replaces: bool) -> Result<Vec<PathBuf>> {
    let program = env::current_exe().and_then(fs::canonicalize).map_err(|error| failure("find", "overseal", &error))?;
    let paths: Vec<PathBuf> = names.iter().map(|name| folder.join(name)).collect();
    let is_taken = |path: &&PathBuf| path.symlink_metadata().is_ok() && !is_same_program(path, &program);
    if !replaces && let Some(path) = paths.iter().find(is_taken) {
        let fault = fault!(FileExists, "`{}` exists, and is another program", path.display());
        return Err(fault.hint("`--force` replaces it; or name only the links that you want"));
    }
    fs::create_dir_all(folder).map_err(|error| failure("create", &folder.to_string_lossy(), &error))?;
    for path in &paths {
        // The program itself may have one of the names, and must not become a link to itself.
        let is_itself = !path.is_symlink() && path.canonicalize().is_ok_and(|path| path == program);
        if !is_itself {
            place(&program, folder, path, method).map_err(|error| failure("write", &path.to_string_lossy(), &error))?;
        }
    }
    Ok(paths)
}

fn is_same_program(path: &Path, program: &Path) -> bool {
    let length = |path: &Path| path.metadata().map(|metadata| metadata.len()).ok();
    path.canonicalize().is_ok_and(|path| path == program)
        || (length(path) == length(program)
            && fs::read(path).is_ok_and(|own| fs::read(program).is_ok_and(|it| it == own)))
}

/// The rename also replaces a program that is running, and never writes through a link.
fn place(program: &Path, folder: &Path, path: &Path, method: Method) -> io::Result<()> {
    let staging = tempfile::tempdir_in(folder)?;
    let staged = staging.path().join("program");
    match method {
        Method::Link => symlink(program, &staged)?,
        Method::Copy => drop(fs::copy(program, &staged)?),
    }
    fs::rename(staged, path)
}
