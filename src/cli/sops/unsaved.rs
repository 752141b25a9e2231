//! Keeps typed text that could not be saved. It is encrypted by then, under the key of the file that it was meant for.

use std::env;
use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use base::Result;

use crate::native::files::{self, Access, Earlier, Replacement};
use crate::native::keys::places::setting;
use crate::remote::hash::sha256_hex;

/// The newest text of one edit.
#[derive(Default)]
pub struct Unsaved {
    path: Option<String>,
}

impl Unsaved {
    /// Stores `encrypted`, the text of the file `name`, and returns where.
    pub fn keep(&mut self, name: &str, encrypted: &[u8]) -> Result<&str> {
        let store_in = |folder: PathBuf| {
            let folder = files::utf8(folder)?;
            let created = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
            created.map_err(|error| files::failure("create", &folder, &error))?;
            let path = format!("{folder}/{name}.{}.unsaved", &sha256_hex(encrypted)[..8]);
            let file =
                Replacement { path: &path, content: encrypted, access: Access::Owner, earlier: Earlier::Nothing };
            files::replace_all(&[file]).map(|()| path)
        };
        let in_home = || Some(PathBuf::from(setting("HOME")?).join(".local/state"));
        let state = setting("XDG_STATE_HOME").map(PathBuf::from).or_else(in_home);
        let lasting = state.and_then(|state| store_in(state.join("overseal")).ok());
        let path = lasting.map_or_else(|| store_in(env::temp_dir()), Ok)?;
        self.discard();
        Ok(self.path.insert(path))
    }

    pub fn discard(&mut self) {
        if let Some(path) = self.path.take() {
            fs::remove_file(path).ok();
        }
    }
}
