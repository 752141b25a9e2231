//! What helm-controller installs for a HelmRelease.

use base::{Code, Fault, Result};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use yaml::{Located, Node};

use super::chart::{self, ChartTemplate};
use super::generate::Patch;
use super::labels::{CommonMetadata, Stamp};
use super::source::SourceRef;
use super::values::{self, ValuesReference};
use super::{HELM_GROUP, read_spec};
use crate::gitops::job::{Job, Made};
use crate::helm::{self, Chart, Manifest, Release, Renderer, Role, Values};
use crate::kustomize::Options;
use crate::kustomize::build::{Assembled, Builder};
use crate::model::resource::{Resource, ResourceSet, StepKind, metadata};

const MAX_NAME_BYTES: usize = 53;

/// `values` is read from the document, which spares a copy.
const IRRELEVANT: [&str; 16] = [
    "dependsOn",
    "driftDetection",
    "healthCheckExprs",
    "interval",
    "kubeConfig",
    "maxHistory",
    "persistentClient",
    "rollback",
    "serviceAccountName",
    "storageNamespace",
    "suspend",
    "test",
    "timeout",
    "uninstall",
    "upgrade",
    "values",
];

/// Flux gains fields that say how to apply a release, so unknown ones pass.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub chart: Option<Located<ChartTemplate>>,
    pub chart_ref: Option<Located<SourceRef>>,
    release_name: String,
    target_namespace: String,
    install: Install,
    values_from: Vec<Located<ValuesReference>>,
    post_renderers: Vec<Located<PostRenderer>>,
    post_render_strategy: String,
    common_metadata: Located<CommonMetadata>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Install {
    crds: String,
    disable_hooks: bool,
    disable_schema_validation: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PostRenderer {
    kustomize: Kustomize,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Kustomize {
    patches: Vec<Patch>,
    images: Vec<Node>,
}

pub fn render(job: &Job) -> Result<Made> {
    let object = &job.unit.declaration;
    let spec: Spec = read_spec(job, object, &IRRELEVANT)?;
    let located = chart::locate(job, &spec)?;
    let inline = object.open(job.home())?.at(&["spec", "values"]).cloned();
    let values = values::compose(job, &spec.values_from, inline.as_ref())?;
    let release = spec.release(job)?;
    let manifests = located.with_chart(job, |renderer, chart| {
        helm::render(renderer, chart, &release, &values)
            .map_err(|it| blame_markers(renderer, chart, &release, &values, it))
    })?;

    let is_crd = |manifest: &Manifest| manifest.role == Role::Crd;
    let passes_by = |manifest: &Manifest| spec.post_render_strategy == "nohooks" && manifest.role != Role::Resource;
    let (crds, templated): (Vec<_>, Vec<_>) = manifests.into_iter().partition(is_crd);
    let (hooks, templated): (Vec<_>, Vec<_>) = templated.into_iter().partition(passes_by);
    let owner = Stamp::owner(HELM_GROUP, object);
    let mut resources = read(job, crds)?;
    resources.retain(|resource| resource.id().kind == "CustomResourceDefinition");
    resources.iter_mut().try_for_each(|resource| owner.apply(resource))?;
    let [labels, annotations] = Stamp::common(&spec.common_metadata);
    for mut resource in post_render(job, &spec, read(job, templated)?)? {
        [&labels, &annotations, &owner].into_iter().try_for_each(|stamp| stamp.apply(&mut resource))?;
        resources.push(resource);
    }
    resources.extend(read(job, hooks)?);

    let home = job.home();
    let assembled = Assembled { unfinished: home.unfinished(resources), layer: home.take_layer(String::new()) };
    // Nothing decrypts what a chart prints.
    job.made(assembled, |unfinished| unfinished.finish_clear_resources(home.secrets()))
}

pub fn fetch_source(job: &Job) -> Result<()> {
    chart::locate(job, &read_spec(job, &job.unit.declaration, &IRRELEVANT)?).map(drop)
}

impl Spec {
    fn release(&self, job: &Job) -> Result<Release> {
        let object = &job.unit.declaration;
        // The names reach messages, and the arguments of the helm program.
        for key in ["name", "namespace"] {
            object.root().at(&["metadata", key]).map_or(Ok(()), super::refuse_misplaced_secret)?;
        }
        let name = match (self.release_name.as_str(), self.target_namespace.as_str()) {
            ("", "") => object.name().to_owned(),
            ("", namespace) => format!("{namespace}-{}", object.name()),
            (name, _) => name.to_owned(),
        };
        // `render` gives what `helm template` does. `check` must not refuse an API version that a chart falls back on
        // only there.
        let options = &job.shared.options;
        let mut api_versions = options.helm.api_versions.clone();
        if options.lint {
            api_versions.extend(crate::gitops::capabilities::builtin_apis(&options.helm.kube_version));
        }
        Ok(Release {
            api_versions,
            name: shortened(name),
            namespace: job.unit.destination.namespace.to_string(),
            include_crds: self.install.crds != "Skip",
            skip_tests: true,
            skip_hooks: self.install.disable_hooks,
            skip_schema_validation: self.install.disable_schema_validation,
            pos: object.name_pos(),
            ..Release::default()
        })
    }
}

fn shortened(name: String) -> String {
    if name.len() <= MAX_NAME_BYTES {
        return name;
    }
    let digest: String = Sha256::digest(&name)[..6].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{}-{digest}", &name[..name.floor_char_boundary(MAX_NAME_BYTES - 1 - digest.len())])
}

/// A chart that gets markers in place of secrets needs a key, unless it fails in the same way without those values.
fn blame_markers(renderer: Renderer, chart: &Chart, release: &Release, values: &Values, fault: Fault) -> Fault {
    let Some((marker, others)) = values::without_markers(renderer, values) else { return fault };
    match helm::render(renderer, chart, release, &others) {
        Err(again) if (again.code, &again.message) == (fault.code, &fault.message) => fault,
        _ => Fault::new(Code::NeedsKey, "the chart fails with REDACTED in the place of this secret value")
            .at(marker)
            .note_at(fault.pos, fault.message.clone()),
    }
}

fn read(job: &Job, manifests: Vec<Manifest>) -> Result<Vec<Resource>> {
    let mut resources = helm::resources(manifests)?;
    if job.shared.options.record_history {
        resources.iter_mut().for_each(Resource::record_history);
    }
    Ok(resources)
}

/// Each post-renderer is a kustomize build of its own.
fn post_render(job: &Job, spec: &Spec, mut resources: Vec<Resource>) -> Result<Vec<Resource>> {
    for Located { value: PostRenderer { kustomize }, pos } in &spec.post_renderers {
        let patches = Node::seq(kustomize.patches.iter().map(Patch::node), *pos);
        let kustomization =
            Node::map([("patches", patches), ("images", Node::seq(kustomize.images.clone(), *pos))], *pos);
        let builder =
            Builder::new(job.run, job.shared.services, Options { as_flux: true, ..job.shared.options.clone() });
        resources = builder.transform(&job.home().path, &kustomization, resources)?;
    }
    // Flux sets its labels through kustomize, which refuses two objects with one identity.
    let mut resources = ResourceSet::new(resources)?.into_vec();
    for resource in resources.iter_mut().filter(|resource| metadata::annotations(resource.root()).is_some()) {
        resource.edit(StepKind::Output.at(resource.pos()), |root| {
            metadata::make_textual(root, "annotations");
            Ok(())
        })?;
    }
    Ok(resources)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_long_name_ends_in_a_digest() {
        let short = super::shortened("a".repeat(54));
        assert_eq!((short.len(), &short[39..41]), (53, "a-"));
        assert_eq!(super::shortened("a".repeat(53)), "a".repeat(53));
    }
}
