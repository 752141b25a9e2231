//! From a `sourceRef` to the artifact that Flux's source-controller would serve for it.

use std::sync::Arc;

use base::{Context, Fault, Result, path};
use serde::Deserialize;
use yaml::{Located, Node, Text};

use super::references::not_defined;
use super::{BOOTSTRAP, SOURCE_GROUP, generator, read_spec};
use crate::gitops::artifact::{Artifact, Filter, View, inner_path};
use crate::gitops::checkout::Checkout;
use crate::gitops::job::Job;
use crate::gitops::objects::{Object, ObjectKey, Origin};
use crate::gitops::unsupported;
use crate::remote::RANGE_PREFIX;

const MAX_NESTING: usize = 8;
const IRRELEVANT: [&str; 5] = ["gitImplementation", "interval", "serviceAccountName", "suspend", "timeout"];
/// They say only how the repository is reached.
const FOR_FETCHING: [&str; 7] =
    ["provider", "proxySecretRef", "recurseSubmodules", "ref", "secretRef", "url", "verify"];

#[derive(Clone, Default, Deserialize)]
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

    /// `namespace` is that of the object which holds the reference.
    pub fn key(&self, namespace: &str) -> ObjectKey {
        let namespace = if self.namespace.is_empty() { namespace } else { &self.namespace };
        ObjectKey::new(SOURCE_GROUP, &self.kind, namespace, &self.name)
    }

    pub fn with_hint(&self, fault: Fault) -> Fault {
        fault.hint(format!("`--source {}=DIR` takes its files from a folder", self.label()))
    }
}

/// `namespace` is that of the object which holds the reference, and `depth` counts the sources that lead here.
pub fn artifact(job: &Job, source: &Located<SourceRef>, namespace: &str, depth: usize) -> Result<Arc<Artifact>> {
    if depth > MAX_NESTING {
        bail!(at source.pos, Cycle, "{} includes itself, or more than {MAX_NESTING} levels of sources", source.label());
    }
    let (key, artifacts) = (source.key(namespace), &job.shared.artifacts);
    let known = artifacts.lock().get(&key).cloned();
    let (artifact, inputs) = match known
        .filter(|(_, inputs)| job.index.confirms(&inputs.reads, &job.unit.declaration, Object::is_same_as))
    {
        Some((artifact, inputs)) => (Ok(artifact), inputs),
        None => {
            let assemble = |job: &Job| assemble(job, source, &key, depth).map(Arc::new);
            let (artifact, inputs, warnings) = job.shared.with_job(job.unit, job.index, job.may_wait, assemble);
            warnings.into_iter().for_each(|warning| job.run.warn(warning));
            let inputs = Arc::new(inputs);
            if let Ok(artifact) = &artifact {
                artifacts.lock().insert(key, (artifact.clone(), inputs.clone()));
            }
            (artifact, inputs)
        }
    };
    job.recorder.inputs.lock().add_shared(&inputs);
    artifact.via(source.pos)
}

/// The checkout, with the `ignore` of the GitRepository that stands for it.
pub fn checkout_artifact(job: &Job) -> Artifact {
    let has_rules = |it: &Object| it.name() == BOOTSTRAP && it.namespace() == BOOTSTRAP && !ignore_of(it).is_empty();
    let defined = job.find_all(SOURCE_GROUP, "GitRepository", has_rules).pop();
    of_folder(
        &format!("GitRepository/{BOOTSTRAP}"),
        job.shared.repository.top.clone(),
        defined.as_deref().map_or("", ignore_of),
    )
}

fn ignore_of(source: &Object) -> &str {
    source.root().text_at(&["spec", "ignore"])
}

fn of_folder(label: &str, root: String, ignore: &str) -> Artifact {
    Artifact { label: label.to_owned(), root, filter: Some(Filter::new(Vec::new(), ignore)), ..Artifact::default() }
}

fn assemble(job: &Job, source: &SourceRef, key: &ObjectKey, depth: usize) -> Result<Artifact> {
    let label = source.label();
    let object = job.find(SOURCE_GROUP, &key.kind, &key.namespace, &key.name);
    let is_bootstrap = key.name == BOOTSTRAP && matches!(&*key.namespace, BOOTSTRAP | "");
    let is_checkout = key.kind == "GitRepository"
        && !job.shared.is_one_level
        && (is_bootstrap || object.as_ref().is_some_and(|object| object.origin == Origin::Sync));
    let checkout = is_checkout.then(|| Checkout { root: job.shared.repository.top.clone(), commit: None });
    match (source.kind.as_str(), object, job.repositories.stand_in(&label)?.or(checkout)) {
        ("GitRepository", Some(object), stand_in) => git_repository(job, &label, &object, stand_in, depth),
        (_, object, Some(checkout)) => Ok(of_folder(&label, checkout.root, object.as_deref().map_or("", ignore_of))),
        ("ExternalArtifact", ..) => generator::artifact(job, key, depth)?
            .ok_or_else(|| source.with_hint(not_defined(job, &format!("an ArtifactGenerator for {label}")))),
        ("OCIRepository", Some(object), None) => {
            let checkout = Checkout::at(job.run.files, &super::oci::files(job, &object)?.0, None)?;
            Ok(of_folder(&label, checkout.root, ignore_of(&object)))
        }
        ("Bucket", Some(_), None) => Err(source.with_hint(fault!(Unsupported, "fetching a Bucket is not supported"))),
        ("GitRepository" | "OCIRepository" | "Bucket", None, None) => Err(source.with_hint(not_defined(job, &label))),
        (kind, ..) => bail!(InvalidValue, "a source of the kind `{kind}` cannot be used here"),
    }
}

fn git_repository(
    job: &Job,
    label: &str,
    object: &Object,
    stand_in: Option<Checkout>,
    depth: usize,
) -> Result<Artifact> {
    // The URL of a repository that is not fetched may be secret.
    let unread = if stand_in.is_some() { &FOR_FETCHING[..] } else { &[] };
    let mut spec: GitRepository = read_spec(job, object, &[&IRRELEVANT[..], unread].concat())?;
    let checkout = match stand_in {
        Some(checkout) => checkout,
        None => spec.checkout(job).at(object.name_pos())?,
    };
    let sparse = spec.sparse_checkout.iter().map(|folder| inner_path(folder)).collect();
    let mut own = Artifact {
        filter: Some(Filter::new(sparse, &spec.ignore)),
        revision: checkout.commit,
        ..of_folder(label, checkout.root, "")
    };
    for Include { repository, from_path, to_path } in &mut spec.include {
        repository.value.kind = "GitRepository".to_owned();
        let included = artifact(job, repository, object.namespace(), depth + 1)?;
        let (from, to) =
            (inner_path(from_path), inner_path(if to_path.is_empty() { &repository.name } else { to_path }));
        let view = View { artifact: &included, recorder: job.recorder };
        let files = view.files_at(&from)?;
        view.note_ignore_files();
        if files.is_empty() {
            bail!(at from_path.pos.or(repository.pos), FileNotFound, "{} has nothing at `{from}`", repository.label());
        }
        own.copies.extend(files.into_iter().map(|(name, stored)| (path::join(&to, &name), stored)));
    }
    Ok(own)
}

impl GitRepository {
    fn checkout(&self, job: &Job) -> Result<Checkout> {
        let revision = self.reference.revision();
        if let Some(checkout) = job.repositories.stand_in_at(&self.url, &revision)? {
            return Ok(checkout);
        }
        let is_signed = job.shared.services.remotes.host().is_some_and(|host| host.policy().signed);
        if let Some(verify) = self.verify.as_ref().filter(|_| !is_signed) {
            return Err(unsupported(verify.pos, "`verify` with the keys of a Secret")
                .hint("pass them with `--verify-signatures`"));
        } else if let Some(proxy) = &self.proxy_secret_ref {
            return Err(unsupported(proxy.pos, "`proxySecretRef`").hint("`--source URL=DIR` uses a local checkout"));
        } else if !matches!(&*self.provider, "" | "generic") {
            let fault = unsupported(self.provider.pos, &format!("the provider `{}`", &*self.provider));
            return Err(fault.hint("`--source URL=DIR` uses a local checkout"));
        }
        let fetched = job.repositories.obtain(&self.url, &revision, self.recurse_submodules);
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
