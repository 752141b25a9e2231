//! The lock file, and the vendored trees beside it.

use std::sync::{Arc, OnceLock};

use base::{Code, Fault, Provenance, Result, path};
use serde::{Deserialize, Serialize};

use super::{Kind, RemoteSource, Remotes, Tree};
use crate::host::Run;

pub const LOCK_FILE: &str = "overseal.lock";
pub const LOCK_VERSION: u32 = 1;
pub const VENDOR_FOLDER: &str = "overseal.vendor";
/// The one folder in [`VENDOR_FOLDER`]. Its name is the version of the layout.
pub const VENDOR_LAYOUT: &str = "v1";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    remotes: Vec<Pin>,
}

/// What a [`RemoteSource`] stood for when it was fetched.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    pub kind: Kind,
    pub url: String,
    #[serde(rename = "ref", default, skip_serializing_if = "String::is_empty")]
    pub reference: String,
    #[serde(rename = "skipSubmodules", default, skip_serializing_if = "std::ops::Not::not")]
    pub skips_submodules: bool,
    #[serde(rename = "tagFilter", default, skip_serializing_if = "String::is_empty")]
    pub tag_filter: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub layer: String,
    /// The commit of a repository, the version of a chart, or an artifact's `TAG@DIGEST` or digest alone.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub resolved: String,
    /// `sha256:` and the digest of the tree's names and contents.
    pub hash: String,
}

impl Pin {
    pub fn new(origin: &RemoteSource, resolved: String, hash: String) -> Pin {
        let (url, reference) = (origin.url.to_string(), origin.reference.clone());
        let (tag_filter, layer) = (origin.tag_filter.clone(), origin.layer.clone());
        Pin {
            kind: origin.kind,
            url,
            reference,
            skips_submodules: !origin.submodules,
            tag_filter,
            layer,
            resolved,
            hash,
        }
    }

    fn is_for(&self, origin: &RemoteSource) -> bool {
        (self.kind, &self.reference, self.skips_submodules) == (origin.kind, &origin.reference, !origin.submodules)
            && (&self.tag_filter, &self.layer) == (&origin.tag_filter, &origin.layer)
            && self.url == origin.url.to_string()
    }

    pub fn digest(&self) -> &str {
        self.hash.strip_prefix("sha256:").unwrap_or_default()
    }

    /// What names this content on its server for good: a commit, or else the content's own hash.
    pub fn version(&self) -> &str {
        if self.kind == Kind::Git { &self.resolved } else { &self.hash }
    }

    /// The name of this source's folder in a vendored tree.
    pub fn vendored_name(&self, origin: &RemoteSource) -> String {
        format!("{}-{}", origin.url.file_name().trim_end_matches(".git").trim_start_matches('.'), &self.digest()[..16])
    }

    /// Hashes and commits become parts of paths and of git's arguments.
    pub fn is_well_formed(&self) -> bool {
        is_hex(self.digest(), 64) && (self.kind != Kind::Git || is_hex(&self.resolved, 40))
    }
}

pub fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The lock file that one build obeys, if there is one.
#[derive(Clone, Default)]
pub struct LockFile(Option<Arc<Found>>);

struct Found {
    path: String,
    content: OnceLock<Result<Lock>>,
}

impl LockFile {
    /// Finds the nearest lock file in `folder` or above it, as far as the top of its repository.
    pub fn find(run: &Run, remotes: &Remotes, folder: &str) -> Result<LockFile> {
        if let Some(imposed) = remotes.imposed_lock_file.get() {
            return Ok(imposed.clone());
        }
        let mut folder = folder;
        loop {
            let path = path::join(folder, LOCK_FILE);
            // A folder that may not be read ends the search too.
            let Ok(found) = run.files.resolve(&path) else { return Ok(LockFile::default()) };
            if found.is_some() {
                return Ok(LockFile(Some(Arc::new(Found { path, content: OnceLock::new() }))));
            }
            if folder == path::parent(folder) || !matches!(run.files.resolve(&path::join(folder, ".git")), Ok(None)) {
                return Ok(LockFile::default());
            }
            folder = path::parent(folder);
        }
    }

    /// Equal for builds whose remotes resolve alike.
    pub fn cache_key(&self) -> &str {
        self.lock_path().unwrap_or_default()
    }

    pub fn lock_path(&self) -> Option<&str> {
        self.0.as_ref().map(|file| file.path.as_str())
    }

    pub fn pin(&self, run: &Run, origin: &RemoteSource) -> Result<Option<&Pin>> {
        let Some(file) = &self.0 else { return Ok(None) };
        let lock = file.content.get_or_init(|| read(run, &file.path)).as_ref().map_err(Clone::clone)?;
        Ok(lock.remotes.iter().find(|pin| pin.is_for(origin)))
    }

    /// Where the vendored sources lie, if the tree has any.
    pub fn vendored_folder(&self, run: &Run) -> Result<Option<String>> {
        let Some(lock_path) = self.lock_path() else { return Ok(None) };
        let folder = path::join(path::parent(lock_path), VENDOR_FOLDER);
        let Some(found) = run.files.resolve(&folder)? else { return Ok(None) };
        let is_newer = |name: &String| {
            name != VENDOR_LAYOUT && name.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok())
        };
        match run.files.list(&found.path)?.into_iter().find(is_newer) {
            Some(layout) => Err(fault!(
                LockVersion,
                "`{}` has the layout {layout}, and this overseal reads only {VENDOR_LAYOUT}",
                run.files.label(&folder)
            )
            .hint("upgrade overseal")),
            None => Ok(Some(path::join(&found.path, VENDOR_LAYOUT))),
        }
    }
}

/// Reads the lock file at `path`.
pub fn read(run: &Run, path: &str) -> Result<Lock> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    let (bytes, label) = (run.files.read(path)?, run.files.label(path));
    let invalid = |cause: Fault| {
        fault!(at cause.pos, LockInvalid, "`{label}` is malformed: {}", cause.message)
            .hint("`overseal lock` writes it again")
    };
    let text = yaml::decode_text(bytes).map_err(invalid)?;
    let documents = yaml::read(&*run.sources.add(Provenance::File(path.to_owned()), text)?).map_err(invalid)?;
    let [document] = &documents[..] else {
        return Err(invalid(Fault::new(Code::LockInvalid, "it must be one YAML document")));
    };
    let Header { version } = yaml::from_node(document).map_err(invalid)?;
    if version > LOCK_VERSION {
        let fault = fault!(LockVersion, "`{label}` has version {version}, and this overseal reads {LOCK_VERSION}");
        return Err(fault.hint("upgrade overseal"));
    }
    let lock: Lock = yaml::from_node(document).map_err(invalid)?;
    match lock.remotes.iter().all(Pin::is_well_formed) {
        true => Ok(lock),
        false => Err(invalid(Fault::new(Code::LockInvalid, "an entry lacks its full commit id or its sha256 hash"))),
    }
}

/// What a run has obtained, in the lock file's order and each once.
pub fn obtained(remotes: &Remotes) -> Result<Vec<(RemoteSource, Tree)>> {
    let mut trees = remotes.trees();
    base::sort_by(&mut trees, |(_, a), (_, b)| a.pin.cmp(&b.pin));
    trees.dedup_by(|(_, a), (_, b)| a.pin == b.pin);
    match trees.windows(2).find(|pair| pair[0].1.pin.is_for(&pair[1].0)) {
        Some(pair) => Err(fault!(LockMismatch, "`{}` was fetched twice, with different content", pair[0].0)
            .note("URLs that differ only in a password or token share one entry of the lock file")),
        None => Ok(trees),
    }
}
