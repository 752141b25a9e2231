//! The variables and files in which sops looks for keys.

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use base::Code;
use zeroize::Zeroizing;

use crate::native::files;
use crate::sops::keys::{KeySource, holds_private_key};

/// A program that prints keys.
pub struct KeyCommand {
    pub variable: &'static str,
    pub line: Zeroizing<String>,
}

#[derive(Default)]
pub struct Places {
    pub sources: Vec<KeySource>,
    pub commands: Vec<KeyCommand>,
    /// The variables that could have named a key.
    pub unset: Vec<&'static str>,
}

impl Places {
    pub fn search() -> Places {
        let mut places = Places::default();
        if let Some(keys) = places.variable("SOPS_AGE_KEY") {
            places.sources.push(KeySource::parse("SOPS_AGE_KEY", &Zeroizing::new(keys.into_vec())));
        }
        for variable in ["SOPS_AGE_KEY_FILE", "SOPS_AGE_SSH_PRIVATE_KEY_FILE"] {
            let source = places.variable(variable).map(|path| read_key_file(variable, path.as_ref()));
            places.sources.extend(source);
        }
        for variable in ["SOPS_AGE_SSH_PRIVATE_KEY_CMD", "SOPS_AGE_KEY_CMD"] {
            let line = places.variable(variable).map(|line| Zeroizing::new(line.to_string_lossy().into_owned()));
            places.commands.extend(line.map(|line| KeyCommand { variable, line }));
        }
        let files = [
            configuration_folder().map(|folder| folder.join("sops/age/keys.txt")),
            in_home(".ssh/id_ed25519"),
            in_home(".ssh/id_rsa"),
            // GnuPG before 2.1 kept private keys here.
            gnupg_home().map(|folder| folder.join("secring.gpg")).filter(|keyring| keyring.exists()),
        ];
        places.sources.extend(files.into_iter().flatten().map(|path| read_key_file("", &path)));
        places
    }

    fn variable(&mut self, name: &'static str) -> Option<OsString> {
        let value = setting(name);
        self.unset.extend(value.is_none().then_some(name));
        value
    }
}

/// An empty variable counts as not set.
pub fn setting(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn in_home(path: &str) -> Option<PathBuf> {
    Some(Path::new(&setting("HOME")?).join(path))
}

fn configuration_folder() -> Option<PathBuf> {
    let usual = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
    setting("XDG_CONFIG_HOME").map(PathBuf::from).or_else(|| in_home(usual))
}

pub fn gnupg_home() -> Option<PathBuf> {
    setting("GNUPGHOME").map(PathBuf::from).or_else(|| in_home(".gnupg"))
}

/// `named_by` is the flag or variable that gave the path, if one did.
pub fn read_key_file(named_by: &str, path: &Path) -> KeySource {
    let shown = path.to_string_lossy();
    if holds_private_key(&shown) {
        return KeySource { label: named_by.to_owned(), keys: Err("it must name a file, but holds a key".to_owned()) };
    }
    let label = format!("{named_by} `{shown}`").trim_start().to_owned();
    match files::read(path, || shown.to_string()) {
        Ok(content) => KeySource::parse(&label, &Zeroizing::new(content)),
        Err(fault) if fault.code == Code::FileNotFound => KeySource { label, keys: Err("no such file".to_owned()) },
        Err(fault) => KeySource { label, keys: Err(fault.message.clone()) },
    }
}
