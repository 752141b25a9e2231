//! The files of a repository: in a folder that the user has named, or fetched.

use base::{Context, Result, path};
use yaml::Text;

use crate::helm::RemoteChart;
pub use crate::host::walk;
use crate::host::{FileKind, Files, Resolved};
use crate::kustomize::load::Loader;
use crate::remote::{self, Kind, RemoteSource, Url};

/// A local folder that takes the place of a source.
pub struct SourceOverride {
    /// `URL`, `URL@REF`, or `KIND/NAME` of a Flux source.
    pub source: String,
    /// An absolute path.
    pub folder: String,
    /// The source is one of the checkout's git remotes.
    pub is_checkout: bool,
    /// For the checkout, the branch that it is on and the default ones of its remotes.
    pub branches: Vec<String>,
    identity: String,
    /// Without one, the folder stands for every revision.
    reference: Option<String>,
}

impl SourceOverride {
    pub fn of_checkout(url: &str, top: String, branches: &[String]) -> SourceOverride {
        SourceOverride { is_checkout: true, branches: branches.to_vec(), ..SourceOverride::new(url, top) }
    }

    pub fn new(source: &str, folder: String) -> SourceOverride {
        // An `@` before the path ends a user's name.
        let host = source.find("://").map_or(0, |scheme| scheme + 3);
        let path = source[host..].find(if host == 0 { &['/', ':'][..] } else { &['/'] }).map(|end| host + end);
        let at = path.and_then(|path| source[path..].find('@').map(|at| path + at));
        let (identity, reference) =
            (identity(&source[..at.unwrap_or(source.len())]), at.map(|at| source[at + 1..].to_owned()));
        SourceOverride {
            source: source.to_owned(),
            folder,
            is_checkout: false,
            branches: Vec::new(),
            identity,
            reference,
        }
    }
}

#[derive(Clone)]
pub struct Checkout {
    /// With links resolved.
    pub root: String,
    /// Unknown for a stand-in.
    pub commit: Option<String>,
}

pub struct Repositories<'a> {
    /// The folder whose lock file counts, with the user's options.
    pub home: &'a Loader<'a>,
    pub overrides: &'a [SourceOverride],
}

impl Repositories<'_> {
    /// The folder for every revision of `source`.
    pub fn stand_in(&self, source: &str) -> Result<Option<Checkout>> {
        self.stand_in_at(source, "")
    }

    pub fn stand_in_at(&self, source: &str, revision: &str) -> Result<Option<Checkout>> {
        self.path_for(source, revision).map(|folder| Checkout::at(self.home.run.files, folder, None)).transpose()
    }

    /// What the user has named for `source`. A path for just this revision wins over one for all.
    pub fn path_for(&self, source: &str, revision: &str) -> Option<&str> {
        let wanted = identity(source);
        let short = ["refs/heads/", "refs/tags/", remote::RANGE_PREFIX].iter().find_map(|it| revision.strip_prefix(it));
        let fits = |own: &String| own == revision || Some(own.as_str()) == short;
        let matching =
            self.overrides.iter().filter(|it| it.identity == wanted && it.reference.as_ref().is_none_or(fits));
        matching.max_by_key(|it| it.reference.is_some()).map(|it| it.folder.as_str())
    }

    /// The folder or archive for `REPOSITORY/NAME`, or else `NAME` in the folder for the repository.
    pub fn chart_stand_in(&self, chart: &RemoteChart) -> Result<Option<String>> {
        let RemoteChart { repository, name, version, .. } = chart;
        if let Some(own) = self.path_for(&format!("{}/{name}", repository.trim_end_matches('/')), version) {
            return Ok(Some(own.to_owned()));
        }
        let Some(checkout) = self.stand_in_at(repository, version)? else { return Ok(None) };
        let files = self.home.run.files;
        for candidate in [name.clone(), format!("{name}-{version}.tgz")] {
            if let Some(found) = checkout.locate(files, &checkout.root, &candidate)? {
                return Ok(Some(found.path));
            }
        }
        bail!(SourceNotFound, "`{}` has no chart `{name}`", files.label(&checkout.root))
    }

    /// The git repository at `url`. An empty `revision` is its default branch.
    pub fn obtain(&self, url: &Text, revision: &Text, submodules: bool) -> Result<Checkout> {
        if let Some(checkout) = self.stand_in_at(url, revision)? {
            return Ok(checkout);
        }
        if remote::version::Range::of(revision).is_none() {
            remote::check_reference(revision).at(revision.pos)?;
        }
        let reference = if &**revision == "HEAD" { String::new() } else { revision.to_string() };
        let origin =
            RemoteSource { reference, submodules, ..RemoteSource::new(Kind::Git, Url::parse(url).at(url.pos)?) };
        let tree = remote::obtain(self.home.fetcher(), &origin)
            .map_err(|fault| fault.at(url.pos).hint(format!("`--source {}=DIR` uses a local checkout", origin.url)))?;
        Checkout::at(self.home.run.files, &tree.folder, Some(tree.pin.resolved))
    }
}

/// `url` without a password, as a message may show it.
pub fn shown_url(url: &str) -> String {
    match url.split_once("://") {
        Some((scheme, rest)) => {
            format!("{scheme}://{}", rest.split('?').next().and_then(|it| it.rsplit('@').next()).unwrap_or(""))
        }
        None => url.to_owned(),
    }
}

/// Equal for the spellings of one repository: over any protocol, as any user, with or without `.git`.
pub fn identity(source: &str) -> String {
    let name = match Url::parse(source) {
        Ok(url) => format!("{}:{}/{}", url.host, url.port.unwrap_or_default(), url.segments().join("/")),
        Err(_) => source.trim_start_matches("oci://").trim_end_matches('/').to_owned(),
    };
    name.trim_end_matches(".git").to_lowercase()
}

impl Checkout {
    pub fn at(files: &dyn Files, folder: &str, commit: Option<String>) -> Result<Checkout> {
        match files.resolve(folder)? {
            Some(Resolved { path, kind: FileKind::Folder }) => Ok(Checkout { root: path, commit }),
            _ => bail!(FileNotFound, "there is no folder `{}`", files.label(folder)),
        }
    }

    /// What `written` names, seen from `folder`, or from the top if it starts with a slash. It must be inside.
    pub fn locate(&self, files: &dyn Files, folder: &str, written: &str) -> Result<Option<Resolved>> {
        let start = if path::is_absolute(written) { &self.root } else { folder };
        let named = path::join(start, written.trim_start_matches('/'));
        let is_inside = |path: &str| path::is_within(path, &self.root);
        match is_inside(&named).then(|| files.resolve(&named)).transpose()? {
            Some(found) if found.as_ref().is_none_or(|found| is_inside(&found.path)) => Ok(found),
            _ => bail!(OutsideClone, "`{written}` is outside the repository `{}`", files.label(&self.root)),
        }
    }

    /// The folder that a `path` field names.
    pub fn folder(&self, files: &dyn Files, written: &Text) -> Result<String> {
        match self.locate(files, &self.root, written).at(written.pos)? {
            Some(Resolved { path, kind: FileKind::Folder }) => Ok(path),
            _ => {
                bail!(at written.pos, FileNotFound, "`{}` has no folder `{}`", files.label(&self.root), &**written)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::identity;

    #[test]
    fn a_repository_has_one_identity() {
        let spellings = ["https://u:p@Host/org/repo.git", "git@host:org/repo", "ssh://git@host:22/org/repo/"];
        assert!(spellings.iter().all(|spelling| identity(spelling) == identity("https://host/org/repo")));
        assert_ne!(identity("https://host/org/repo2"), identity("https://host/org/repo"));
        assert_ne!(identity("https://host:8443/org/repo"), identity("https://host/org/repo"));
    }
}
