//! The public Rust API: a build of files held in memory.

use std::fmt;

use zeroize::Zeroizing;

use super::Build;
use crate::host::{Diagnostic, Files, MemoryFiles, Outcome, SingleThread};
use crate::kustomize::{Options, Services};
use crate::secrets::SecretMode;
use crate::sops::{GivenKeys, Keys};

/// A tree of files and the keys that decrypt its secrets. Rendering it reads no disk, network or environment.
///
/// ```
/// let rendered = overseal::Project::new()
///     .file("base/kustomization.yaml", "resources: [account.yaml]")
///     .file("base/account.yaml", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: shop}}")
///     .file("prod/kustomization.yaml", "{resources: [../base], namePrefix: prod-}")
///     .build("prod")?;
/// assert_eq!(rendered.yaml, "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: prod-shop\n");
/// # Ok::<(), overseal::Error>(())
/// ```
#[derive(Default)]
pub struct Project {
    files: MemoryFiles,
    keys: Vec<Zeroizing<String>>,
    host: SingleThread,
    options: Options,
}

/// The result of [`Project::build`].
#[non_exhaustive]
pub struct Rendered {
    /// What `overseal build` prints. It holds clear text if secrets were decrypted.
    pub yaml: String,
    /// The build's warnings.
    pub warnings: Vec<Diagnostic>,
}

/// A failed build.
#[derive(Debug)]
#[non_exhaustive]
pub struct Error {
    /// Any warnings, then the error.
    pub diagnostics: Vec<Diagnostic>,
}

impl Project {
    /// A project with no files.
    pub fn new() -> Project {
        Project::default()
    }

    /// Adds a file by its slash-separated path.
    pub fn file(mut self, path: &str, content: impl Into<Vec<u8>>) -> Project {
        self.files.insert(path, content);
        self
    }

    /// Adds the text of an age identity file, an SSH private key or an armored PGP key.
    pub fn key(mut self, text: &str) -> Project {
        self.keys.push(text.to_owned().into());
        self
    }

    /// Chooses what a build does with SOPS files. The default is to decrypt them.
    pub fn secrets(mut self, mode: SecretMode) -> Project {
        self.options.secrets = mode;
        self
    }

    /// Sets the date of sealed documents, in seconds since 1970.
    pub fn time(mut self, seconds: i64) -> Project {
        self.host.now = seconds;
        self
    }

    /// Renders the kustomization in `folder`.
    pub fn build(&self, folder: &str) -> Result<Rendered, Error> {
        let mut keys = GivenKeys::default();
        for key in &self.keys {
            keys.add("a given key", key);
        }
        let services = Services::new(self.host, Keys::given(keys));
        let request = Build { path: self.files.absolute(folder), ..Build::default() };
        match super::build(&services, &self.files, self.options.clone(), &request) {
            Outcome { value: Some(built), diagnostics: warnings } => Ok(Rendered { yaml: built.yaml(), warnings }),
            Outcome { value: None, diagnostics } => Err(Error { diagnostics }),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostics.last().map_or(Ok(()), |error| error.fmt(f))
    }
}

impl std::error::Error for Error {}

/// Makes rustdoc run the manual's example.
#[cfg(doctest)]
#[doc = include_str!("../../docs/reference.md")]
struct Manual;
