//! Writes the lock file and the vendored trees.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use base::{Result, path};

use super::tree::{self, failure};
use crate::native::files::{self, Access};
use crate::native::signals::Hold;
use crate::remote::lock::{LOCK_FILE, LOCK_VERSION, VENDOR_FOLDER, VENDOR_LAYOUT};
use crate::remote::{RemoteSource, Tree};

/// `eol` is for a copy whose own .gitattributes turns `text` on again.
const ATTRIBUTES: &str = "\
# Written by `overseal vendor`. Git must keep these files byte for byte, or their hashes change.
* -text eol=lf -filter -ident -working-tree-encoding linguist-vendored
";

pub fn write_lock_file(folder: &str, trees: &[(RemoteSource, Tree)]) -> Result<()> {
    let mut text = format!("# Written by `overseal lock` and `overseal vendor`.\nversion: {LOCK_VERSION}\nremotes:\n");
    for (_, tree) in trees {
        let fields = serde_yaml::to_value(&tree.pin).unwrap_or_default();
        for (index, (name, value)) in fields.as_mapping().into_iter().flatten().enumerate() {
            // Values are always quoted, because YAML readers disagree about tags such as `1_0`, `on` and `2024-01-01`.
            let (name, value) = (name.as_str().unwrap_or_default(), serde_json::json!(value));
            text += &format!("{} {name}: {value}\n", if index == 0 { '-' } else { ' ' });
        }
    }
    files::write_atomically(&path::join(folder, LOCK_FILE), text.as_bytes(), Access::Usual)
}

/// New copies come before the lock file that names them and old ones go after it, so the tree builds at every moment.
pub fn write_vendored(folder: &str, trees: &[(RemoteSource, Tree)]) -> Result<()> {
    let top = Path::new(folder).join(VENDOR_FOLDER);
    let layout = top.join(VENDOR_LAYOUT);
    if top.is_symlink() || layout.is_symlink() || top.join(".gitattributes").is_symlink() {
        bail!(Io, "`{VENDOR_FOLDER}` is or holds a link, and files are removed only from a real folder");
    }
    // A second run in the same tree waits here. On a file system without locks it cannot.
    let in_use = fs::create_dir_all(&layout).and_then(|()| fs::File::open(&top)).map_err(failure("write", &top))?;
    in_use.lock().ok();
    files::write_atomically(&format!("{folder}/{VENDOR_FOLDER}/.gitattributes"), ATTRIBUTES.as_bytes(), Access::Usual)?;
    let copies: BTreeMap<PathBuf, &Tree> =
        trees.iter().map(|(origin, tree)| (layout.join(tree.pin.vendored_name(origin)), tree)).collect();
    for (copy, tree) in &copies {
        if copy.is_symlink() || !tree::hash(copy).is_ok_and(|hash| hash == tree.pin.hash) {
            let partial = layout.join(".partial");
            remove(&partial)?;
            let _hold = Hold::start();
            tree::copy(Path::new(&tree.folder), &partial)?;
            remove(copy)?;
            fs::rename(&partial, copy).map_err(failure("write", copy))?;
        }
    }
    write_lock_file(folder, trees)?;
    let present = fs::read_dir(&layout).into_iter().flatten().flatten().map(|entry| entry.path());
    present.filter(|path| !copies.contains_key(path)).try_for_each(|unused| remove(&unused))
}

fn remove(path: &Path) -> Result<()> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
    .map_err(failure("remove", path))
}
