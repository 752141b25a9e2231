//! Remote sources: repositories from the caller's `remote` hook, and all else through `http`.

use base::{Code, Fault, Result, path};
use parking_lot::Mutex;
use serde::Serialize;

use super::files::HostFiles;
use super::http::HostHttp;
use super::{host, to_json};
use crate::host::{Files, require_full};
use crate::remote::credentials::{Authorization, Credentials};
use crate::remote::download::{Downloader, Indexes};
use crate::remote::lock::LOCK_FILE;
use crate::remote::version::{self, Range};
use crate::remote::{Kind, Pin, Policy, Reach, RemoteHost, RemoteSource, Scheme, Tree};

pub struct HostRemotes {
    pub files: HostFiles,
    pub policy: Policy,
    pub has_remote_hook: bool,
    pub has_http_hook: bool,
    pub indexes: Indexes,
    /// The files and repositories whose answer this run still lacks.
    pub awaited: Mutex<Vec<(Kind, String)>>,
}

/// `RemoteRequest` in js/hooks.ts.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RemoteRequest<'a> {
    kind: Kind,
    url: String,
    #[serde(rename = "ref", skip_serializing_if = "str::is_empty")]
    reference: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    commit: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    authorization: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    skip_submodules: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    confined: bool,
}

/// A folder, and the commit or version in it. A bare tree from the hook has none, and may be only a part of its source.
type Obtained = (String, Option<String>);

impl RemoteHost for HostRemotes {
    fn policy(&self) -> &Policy {
        &self.policy
    }

    fn fetch(&self, origin: &RemoteSource, pin: Option<&Pin>) -> Result<Tree> {
        self.permit(origin)?;
        let refusals = host::refusals();
        let obtained = self.obtain(origin, pin);
        if host::refusals() > refusals {
            self.awaited.lock().push((origin.kind, origin.url.to_string()));
        }
        let (folder, resolved) = obtained?;
        let is_whole = resolved.is_some() || self.policy.locked;
        let hash = if is_whole { self.files.hash(&folder)? } else { String::new() };
        match pin {
            Some(pin) if is_whole && pin.hash != hash => {
                Err(fault!(LockMismatch, "the content of `{origin}` is not what {LOCK_FILE} pins")
                    .note(format!("pinned {}, found {hash}", pin.hash))
                    .hint("if the change is expected, run `overseal lock`"))
            }
            Some(pin) => Ok(Tree { folder, pin: pin.clone() }),
            None => Ok(Tree { folder, pin: Pin::new(origin, resolved.unwrap_or_default(), hash) }),
        }
    }

    fn hash_folder(&self, folder: &str) -> Result<Option<String>> {
        self.files.hash(folder).map(Some)
    }
}

impl HostRemotes {
    fn permit(&self, origin: &RemoteSource) -> Result<()> {
        self.policy.check(&origin.url)?;
        if self.policy.offline {
            return Err(fault!(
                RemoteOffline,
                "`--offline` forbids fetching `{origin}`, and npm's command keeps no cache"
            )
            .hint("run `overseal vendor`"));
        }
        if origin.url.scheme == Scheme::File && self.files.count_as_disk {
            // This fails outside the root. Git adds a missing `.git` to the name.
            for suffix in ["", ".git"] {
                self.files.resolve(&path::clean(&format!("/{}{suffix}", origin.url.segments().join("/"))))?;
            }
        }
        // A URL may be a file or a place in a repository. The second reading waits until the first has been denied.
        let url = origin.url.to_string();
        let is_other_reading = |(kind, other): &(Kind, String)| match (kind, origin.kind) {
            (Kind::File, Kind::Git) => other.starts_with(&url),
            (Kind::Git, Kind::File) => url.starts_with(other),
            _ => false,
        };
        if self.awaited.lock().iter().any(is_other_reading) {
            bail!(Io, "not yet known");
        }
        Ok(())
    }

    fn obtain(&self, origin: &RemoteSource, pin: Option<&Pin>) -> Result<Obtained> {
        let hook = if origin.kind == Kind::Git { "remote" } else { "http" };
        match origin.kind {
            Kind::Git | Kind::File if self.has_remote_hook && (hook == "remote" || !self.has_http_hook) => {
                self.ask_hook(origin, pin)
            }
            _ if hook == "http" && self.has_http_hook => self.download(origin, pin),
            _ => {
                Err(fault!(RemoteUnavailable, "`{origin}` is not vendored, and there is no hook `{hook}` to fetch it")
                    .hint("`overseal/node` has ready-made hooks; or run `overseal vendor`, and include what it writes"))
            }
        }
    }

    fn download(&self, origin: &RemoteSource, pin: Option<&Pin>) -> Result<Obtained> {
        require_full()?;
        let (policy, credentials, indexes) = (&self.policy, &Credentials::default(), &self.indexes);
        let download =
            Downloader { http: &HostHttp, policy, credentials, stored_logins: None, indexes }.download(origin, pin)?;
        Ok((self.files.downloads.add(label(origin), download.files), Some(download.resolved)))
    }

    fn ask_hook(&self, origin: &RemoteSource, pin: Option<&Pin>) -> Result<Obtained> {
        let login = Authorization::choose(&origin.url, None).filter(|_| origin.url.scheme.is_web());
        let mut request = RemoteRequest {
            kind: origin.kind,
            url: origin.url.to_string(),
            reference: &origin.reference,
            commit: pin.map_or("", |pin| &pin.resolved),
            authorization: login.map(|login| login.header().to_string()),
            skip_submodules: !origin.submodules,
            confined: !matches!(self.policy.reach, Reach::Anywhere),
        };
        let tag;
        if let Some(range) = Range::of(&origin.reference).filter(|_| pin.is_none()) {
            tag = newest_tag(origin, range, &request)?;
            request.reference = &tag;
        }
        let found = host::fetch(&to_json(&request), &label(origin), &origin.url.file_name());
        match <[String; 2]>::try_from(found.map_err(|error| failure(origin, host::failure(error)))?) {
            Ok([folder, commit]) => Ok((folder, Some(commit).filter(|commit| !commit.is_empty()))),
            Err(_) => bail!(RemoteNotFound, "the `remote` hook has nothing for `{origin}`"),
        }
    }
}

fn newest_tag(origin: &RemoteSource, range: Range, request: &RemoteRequest) -> Result<String> {
    require_full()?;
    let tags = host::tags(&to_json(request)).map_err(|error| failure(origin, host::failure(error)))?;
    let tags: Vec<&str> = tags.iter().map(String::as_str).collect();
    match range.newest(&tags)?[..] {
        [] => Err(fault!(RemoteRefNotFound, "`{}` has no tag in the range `{}`", origin.url, range.text)
            .note(version::summary(&tags, range.tags))),
        [only] => Ok(format!("refs/tags/{}", tags[only])),
        _ => Err(fault!(RemoteFailed, "several tags of `{}` tie for the newest in `{}`", origin.url, range.text)
            .hint("pin one with `overseal lock`")),
    }
}

/// What goes before the name of each of the source's files.
fn label(origin: &RemoteSource) -> String {
    let url = origin.url.to_string();
    match origin.kind {
        Kind::Git => url,
        Kind::File => url.rsplit_once('/').map_or(&*url, |(folder, _)| folder).to_owned(),
        _ => origin.to_string(),
    }
}

fn failure(origin: &RemoteSource, cause: Fault) -> Fault {
    let code = if cause.code.is_access_failure() { cause.code } else { Code::RemoteFailed };
    Fault::new(code, format!("cannot fetch `{origin}`: {}", cause.message))
}
