//! Packs what a build read of remote sources, laid out as a vendored tree. The function then needs no network and no
//! credentials.

use base::{Result, path};

use super::{Needs, follow_links, transit};
use crate::function::config::Files;
use crate::host::{Run, walk};
use crate::remote::lock::{LOCK_FILE, LOCK_VERSION, VENDOR_FOLDER, VENDOR_LAYOUT};
use crate::remote::{LockFile, Pin, RemoteSource, Remotes, Tree};

/// Takes the remote files out of the `needs` of each step, and gives the copies that this step is to hold instead.
pub fn take(run: &Run, remotes: &Remotes, root: &str, steps: &[&str], needs: &mut [Needs]) -> Result<Vec<Files>> {
    let (mut copies, mut pins) = (vec![Files::new(); needs.len()], Vec::<Pin>::new());
    let mut need_lock = Vec::new();
    for (index, (folder, needs)) in steps.iter().zip(needs).enumerate() {
        let lock_file = LockFile::find(run, remotes, &path::join(root, folder))?;
        let own_lock = lock_file.lock_path().filter(|file| path::is_within(file, root));
        let vendored = path::join(own_lock.map_or(root, path::parent), &format!("{VENDOR_FOLDER}/{VENDOR_LAYOUT}"));
        let read = needs.clone();
        for (origin, tree) in remotes.trees() {
            let is_in_tree = |file: &String| path::is_within(file, &tree.folder);
            let mut files: Needs = read.clone().into_iter().filter(|(file, _)| is_in_tree(file)).collect();
            if files.is_empty() {
                continue;
            } else if !path::is_within(&tree.folder, &vendored) {
                needs.retain(|file, _| !is_in_tree(file));
                let home = path::relative(&path::join(&vendored, &tree.pin.vendored_name(&origin)), root);
                copies[index].extend(copy(run, &origin, &tree, &mut files, &home)?);
            }
            match own_lock {
                Some(file) if lock_file.pin(run, &origin)?.is_none() => {
                    let fault = fault!(LockStale, "`{}` is stale: it does not pin `{origin}`", run.files.label(file));
                    return Err(fault.hint("run `overseal lock`, and pack again"));
                }
                Some(file) => drop(needs.insert(file.to_owned(), true)),
                None => {
                    pins.push(tree.pin);
                    need_lock.push(index);
                }
            }
        }
    }
    // The steps of a package see each other's files, so they share one lock file.
    pins.sort();
    pins.dedup();
    let entries: String = pins.iter().flat_map(serde_json::to_string).map(|pin| format!("- {pin}\n")).collect();
    for index in need_lock {
        copies[index]
            .insert(LOCK_FILE.to_owned(), format!("version: {LOCK_VERSION}\nremotes:\n{entries}").into_bytes());
    }
    Ok(copies)
}

/// The `files` of `tree` as they would lie in the folder `home`, or none if one of them may not be packed.
fn copy(run: &Run, origin: &RemoteSource, tree: &Tree, files: &mut Needs, home: &str) -> Result<Files> {
    let mut links = Vec::new();
    walk(run.files, &tree.folder, &mut |child| {
        let link = path::join(&tree.folder, &child.relative);
        if child.kind.is_none() {
            links.extend(run.files.resolve(&link).ok().flatten().map(|target| (link, target)));
        }
        Ok(true)
    })?;
    let mut objection = follow_links(&links, files).first().map(|link| (link.to_string(), "links to a folder"));
    let mut copies = Files::new();
    for file in files.keys() {
        let content = run.files.read(file)?;
        if transit::holds_private_key(&content) {
            objection = Some((file.clone(), "holds a private key"));
        }
        copies.insert(format!("{home}/{}", path::relative(file, &tree.folder)), content);
    }
    let Some((file, cause)) = objection else { return Ok(copies) };
    let warning =
        fault!(NotPacked, "`{origin}` is not packed, because `{}` {cause}", path::relative(&file, &tree.folder));
    run.warn(warning.note("only the executable can fetch it"));
    Ok(Files::new())
}
