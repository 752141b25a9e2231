//! From a `sourceRef` to the files that Flux's source-controller would serve for it.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::{Context, Fault, Result, path};
use serde::Deserialize;
use yaml::{Located, Node, Text};

use super::ignore::Rules;
use super::{Cluster, generator};
use crate::gitops::checkout::{Checkout, walk};
use crate::gitops::objects::Object;
use crate::gitops::workspace::Artifact;
use crate::gitops::{spec_without, unsupported};
use crate::host::{FileKind, Files};
use crate::remote::RANGE_PREFIX;

const MAX_NESTING: usize = 8;
const IRRELEVANT: [&str; 5] = ["gitImplementation", "interval", "serviceAccountName", "suspend", "timeout"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct SourceRef {
    #[serde(rename = "apiVersion")]
    _api_version: String,
    pub kind: String,
    pub name: String,
    pub namespace: String,
    /// In an ArtifactGenerator.
    pub alias: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct GitRepository {
    url: Text,
    #[serde(rename = "ref")]
    reference: Reference,
    recurse_submodules: bool,
    sparse_checkout: Vec<String>,
    ignore: String,
    include: Vec<Include>,
    provider: Text,
    secret_ref: Option<Node>,
    proxy_secret_ref: Option<Node>,
    verify: Option<Node>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Reference {
    commit: Text,
    name: Text,
    semver: Text,
    tag: Text,
    branch: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Include {
    repository: Located<SourceRef>,
    from_path: Text,
    to_path: Text,
}

impl SourceRef {
    pub fn label(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }
}

/// `namespace` is that of the object which holds the reference, and `depth` counts the sources that lead here.
pub fn artifact(
    cluster: &Cluster,
    source: &Located<SourceRef>,
    namespace: &str,
    depth: usize,
) -> Result<Arc<Artifact>> {
    if depth > MAX_NESTING {
        bail!(at source.pos, Cycle, "{} is made of itself, or of more than {MAX_NESTING} levels of sources", source.label());
    }
    let namespace = if source.namespace.is_empty() { namespace } else { &source.namespace };
    assemble(cluster, source, namespace, depth).map(Arc::new).via(source.pos)
}

fn assemble(cluster: &Cluster, source: &SourceRef, namespace: &str, depth: usize) -> Result<Artifact> {
    let (home, label) = (cluster.repositories.home, source.label());
    let stand_in = cluster.repositories.stand_in(&label)?;
    let with_hint = |fault: Fault| fault.hint(format!("`--source {label}=DIR` takes its files from a folder"));
    let missing = |what: &str| {
        with_hint(fault!(SourceNotFound, "none of the files defines {what}").hint("add its file with `--with`"))
    };
    match (source.kind.as_str(), cluster.objects.find(&source.kind, namespace, &source.name), stand_in) {
        ("GitRepository", Some(object), stand_in) => repository(cluster, object, stand_in, depth),
        (_, _, Some(checkout)) => archive(home.run.files, checkout, &GitRepository::default()),
        ("GitRepository", None, None) => Err(missing(&label)),
        ("ExternalArtifact", ..) => generator::artifact(cluster, &source.name, namespace, depth)?
            .ok_or_else(|| missing(&format!("an ArtifactGenerator for {label}"))),
        (kind, ..) => Err(with_hint(fault!(Unsupported, "fetching a source of the kind `{kind}` is not supported"))),
    }
}

fn repository(cluster: &Cluster, object: &Object, stand_in: Option<Checkout>, depth: usize) -> Result<Artifact> {
    let home = cluster.repositories.home;
    let mut spec: GitRepository = yaml::from_node(&spec_without(&object.open_spec(home)?, &IRRELEVANT)?)?;
    let checkout = match stand_in.map_or_else(|| cluster.repositories.stand_in(&spec.url), |found| Ok(Some(found)))? {
        Some(checkout) => checkout,
        None => spec.fetch(cluster).at(object.name_pos())?,
    };
    let mut own = archive(home.run.files, checkout, &spec)?;
    for Include { repository, from_path, to_path } in &mut spec.include {
        repository.value.kind = "GitRepository".to_owned();
        let included = artifact(cluster, repository, object.namespace(), depth + 1)?;
        let (from, to) =
            (inner_path(from_path), inner_path(if to_path.is_empty() { &repository.name } else { to_path }));
        let single = included.files.get(&from).map(|real| (".", real));
        let files: Vec<_> = included.below(&from).chain(single).collect();
        if files.is_empty() {
            bail!(at from_path.pos.or(repository.pos), FileNotFound, "{} has nothing at `{from}`", repository.label());
        }
        own.files.extend(files.into_iter().map(|(name, real)| (path::join(&to, name), real.clone())));
    }
    Ok(own)
}

/// A path in an artifact, which cannot lead above the top.
pub fn inner_path(written: &str) -> String {
    path::relative(&path::clean(&format!("/{written}")), "/")
}

impl GitRepository {
    fn fetch(&self, cluster: &Cluster) -> Result<Checkout> {
        let remotes = cluster.repositories.home.services.remotes.host();
        if let Some(verify) = self.verify.as_ref().filter(|_| !remotes.is_some_and(|host| host.policy().signed)) {
            return Err(unsupported(verify.pos, "`verify` with the keys of a Secret")
                .hint("pass them with `--verify-signatures`"));
        } else if let Some(proxy) = &self.proxy_secret_ref {
            return Err(unsupported(proxy.pos, "`proxySecretRef`").hint("`--source URL=DIR` uses a local checkout"));
        } else if !matches!(&*self.provider, "" | "generic") {
            let fault = unsupported(self.provider.pos, &format!("the provider `{}`", &*self.provider));
            return Err(fault.hint("`--source URL=DIR` uses a local checkout"));
        }
        let fetched = cluster.repositories.obtain(&self.url, &self.reference.revision(), self.recurse_submodules);
        fetched.map_err(|fault| match &self.secret_ref {
            Some(secret) => fault.note_at(secret.pos, "this Secret is not read; `--git-credentials` takes its files"),
            None => fault,
        })
    }
}

impl Reference {
    fn revision(&self) -> Text {
        let by_priority = [
            (&self.commit, ""),
            (&self.name, ""),
            (&self.semver, RANGE_PREFIX),
            (&self.tag, "refs/tags/"),
            (&self.branch, "refs/heads/"),
        ];
        match by_priority.into_iter().find(|(given, _)| !given.is_empty()) {
            Some((given, prefix)) => Text { text: format!("{prefix}{}", &**given).into(), ..given.clone() },
            None => Text { text: "refs/heads/master".into(), ..Text::default() },
        }
    }
}

/// The plain files of a checkout that `spec` and the `.sourceignore` files let through.
fn archive(world: &dyn Files, checkout: Checkout, spec: &GitRepository) -> Result<Artifact> {
    let sparse: Vec<String> = spec.sparse_checkout.iter().map(|folder| inner_path(folder)).collect();
    let is_checked_out =
        |name: &str| sparse.is_empty() || sparse.iter().any(|folder| folder == "." || path::is_within(name, folder));
    let mut files = BTreeMap::new();
    walk(world, &checkout.root, &mut |child| {
        if child.kind == Some(FileKind::File) && is_checked_out(&child.relative) {
            files.insert(child.relative.clone(), path::join(&checkout.root, &child.relative));
        }
        Ok(true)
    })?;
    let mut lists: Vec<_> = files.iter().filter(|(name, _)| path::file_name(name) == ".sourceignore").collect();
    lists.sort_by_key(|(name, _)| name.len());
    let mut rules = Rules::default();
    for (name, real) in lists {
        rules.add(path::parent(name), &String::from_utf8_lossy(&world.read(real)?));
    }
    rules.add(".", &spec.ignore);
    let rules = rules.with_defaults();
    files.retain(|name, _| !rules.excludes(name));
    Ok(Artifact { home: checkout.root, files })
}
