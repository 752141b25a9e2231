//! What kustomize-controller makes of a Kustomization.

use std::sync::Arc;

use base::{Code, Result, path};
use yaml::{Located, Text};

use super::decryption::{self, Decryption};
use super::generate::{self, Spec};
use super::labels::Stamp;
use super::post_build::{self, Variables};
use super::source;
use super::{BOOTSTRAP, KUSTOMIZE_GROUP, SOURCE_GROUP, read_spec};
use crate::gitops::artifact::{Artifact, View, inner_path};
use crate::gitops::checkout::Checkout;
use crate::gitops::job::{Job, Made};
use crate::host::Files;
use crate::kustomize::Options;
use crate::kustomize::build::{Assembled, Builder};
use crate::kustomize::load::Loader;
use crate::secrets::{self, SecretMode};

const IRRELEVANT: [&str; 14] = [
    "deletionPolicy",
    "dependsOn",
    "force",
    "healthCheckExprs",
    "healthChecks",
    "ignore",
    "interval",
    "kubeConfig",
    "prune",
    "retryInterval",
    "serviceAccountName",
    "suspend",
    "timeout",
    "wait",
];

pub fn render(job: &Job) -> Result<Made> {
    let spec: Spec = read_spec(job, &job.unit.declaration, &IRRELEVANT)?;
    let variables = spec.post_build.as_ref().map(|post_build| post_build::variables(job, post_build));
    let variables = variables.transpose()?.flatten();
    let artifact = spec.artifact(job)?;
    build(job, &artifact, &spec, variables.as_ref()).map_err(|fault| {
        if fault.code != Code::FileNotFound || !is_for_another_repository(job, &artifact, &spec) {
            return fault;
        }
        fault!(at fault.pos, SourceNotFound, "{}", fault.message)
            .note("nothing defines the GitRepository `flux-system`, so it may be another repository")
            .hint("`--source GitRepository/flux-system=DIR` takes its files from a folder")
    })
}

/// In a folder that was only found, without the objects of a bootstrap, it is a guess that the source is the checkout.
/// Not even the path's first folder bears it out.
fn is_for_another_repository(job: &Job, artifact: &Artifact, spec: &Spec) -> bool {
    let inner = inner_path(&spec.path);
    let first_folder = path::join(&artifact.root, inner.split('/').next().unwrap_or_default());
    let bootstrap = [(SOURCE_GROUP, "GitRepository"), (KUSTOMIZE_GROUP, "Kustomization")];
    job.shared.cluster.is_found
        && artifact.root == job.shared.repository.top
        && spec.source_ref.as_ref().is_some_and(|source| source.name == BOOTSTRAP)
        && bootstrap.into_iter().all(|(group, kind)| job.find(group, kind, BOOTSTRAP, BOOTSTRAP).is_none())
        && matches!(job.run.files.resolve(&first_folder), Ok(None))
}

/// Builds `folder` of the checkout as a Kustomization that may decrypt, and has no other settings.
pub fn render_entry(job: &Job, folder: &str) -> Result<Made> {
    let path = Text { text: path::relative(folder, &job.shared.repository.top).into(), ..Text::default() };
    let spec =
        Spec { path, decryption: Some(Located { value: Decryption::sops(), pos: base::Pos::NONE }), ..Spec::default() };
    build(job, &source::checkout_artifact(job), &spec, None)
}

pub fn fetch_source(job: &Job) -> Result<()> {
    read_spec::<Spec>(job, &job.unit.declaration, &IRRELEVANT)?.artifact(job).map(drop)
}

impl Spec {
    fn artifact(&self, job: &Job) -> Result<Arc<Artifact>> {
        let Some(source) = &self.source_ref else { bail!(MissingField, "the field `spec.sourceRef` is missing") };
        source::artifact(job, source, job.unit.declaration.namespace(), 0)
    }
}

fn build(job: &Job, artifact: &Artifact, spec: &Spec, variables: Option<&Variables>) -> Result<Made> {
    let mut services = job.shared.services.clone();
    let own_keys = spec.decryption.as_ref().map(|it| decryption::keys(job, it)).transpose()?.flatten();
    let key_secret = own_keys.map(|(secret, keys)| {
        services.keys = Arc::new(services.keys.with_first(Arc::new(keys)));
        secret
    });
    let mut options = Options { ignore_mac: true, load_anywhere: true, as_flux: true, ..job.shared.options.clone() };
    options.helm.needs_flag = true;
    // The modes that hide secrets must follow them through the whole build, whether or not Flux would decrypt.
    let opens_nothing = spec.decryption.is_none() && options.secrets == SecretMode::Decrypt;
    let mode = if opens_nothing { SecretMode::Keep } else { options.secrets };
    let bases = artifact.bases.lock().entry((mode == SecretMode::Keep, key_secret)).or_default().clone();

    let view = View { artifact, recorder: job.recorder };
    let run = job.run.with_files(&view);
    let builder = Builder::new(&run, &services, Options { secrets: mode, ..options.clone() }).sharing(&bases);
    let assembled = assemble(job, &builder, &artifact.root, spec);
    if let Ok(Assembled { layer, .. }) = &assembled {
        job.note_layer(layer, &|path| view.stored_at(path));
        super::values::note_generator_files(&run, layer, &view);
    }
    view.note_ignore_files();
    let Assembled { mut unfinished, layer } = assembled.map_err(|fault| match fault.code {
        Code::FileNotFound => fault.note("Flux leaves symbolic links and ignored files out of an artifact"),
        Code::HelmDisabled | Code::PluginsDisabled => {
            fault.note("Flux itself runs no plugins, and renders no `helmCharts`")
        }
        _ => fault,
    })?;

    let [labels, annotations] = Stamp::common(&spec.common_metadata);
    let stamps = [Stamp::owner(KUSTOMIZE_GROUP, &job.unit.declaration), labels, annotations];
    // The rules of `.sops.yaml` go by the paths in the repository.
    unfinished.folder = view.stored_at(&path::join(&artifact.root, &inner_path(&spec.path)));
    let folder = &unfinished.folder;
    run.update_parallel(&mut unfinished.resources, &|resource| {
        if resource.id().api_version.is_empty() {
            bail!(at resource.pos(), MissingField, "{} has no `apiVersion`, and Flux would refuse it", resource.describe());
        } else if mode != SecretMode::Keep {
            secrets::decrypt_what_is_left(builder.secrets(), folder, resource)?;
        }
        if let Some(variables) = variables {
            variables.substitute(&run, resource, options.masks_later)?;
        }
        stamps.iter().try_for_each(|stamp| stamp.apply(resource))
    })?;
    if spec.decryption.is_none() && mode != SecretMode::Keep {
        decryption::warn_of_opened_files(&run, &layer);
    }
    let secrets = options.secrets(job.run, &services.keys);
    job.made(Assembled { unfinished, layer }, |unfinished| match opens_nothing {
        true => decryption::finish_without(secrets, unfinished),
        false => unfinished.finish(secrets),
    })
}

fn assemble(job: &Job, builder: &Builder, root: &str, spec: &Spec) -> Result<Assembled> {
    // As in Flux, `..` cannot leave the artifact.
    let inner = Text { text: inner_path(&spec.path).into(), ..spec.path.clone() };
    let folder = Checkout { root: root.to_owned(), commit: None }.folder(builder.run.files, &inner)?;
    let work = |loader: &Loader| builder.assemble_with(loader, &generate::kustomization(loader, spec)?);
    if job.shared.is_one_level {
        return builder.in_repository(root, &folder, work);
    }
    work(
        &Loader::open(builder.run, builder.services, &builder.options, &job.shared.lock_file, &folder)?
            .confined_to(root),
    )
}
