//! A source's `kustomize` options, which Argo CD writes into the top kustomization.

use base::{Code, Result, path};
use serde::Deserialize;
use yaml::{Located, Node, Text};

use super::settings::{BuildOptions, CONFIG_MAP};
use super::{Site, SourceJob, manifests};
use crate::gitops::{edit, unsupported};
use crate::kustomize::build::{Assembled, Builder};
use crate::kustomize::config::Pairs;
use crate::kustomize::load::{Input, Loader, Role};
use crate::kustomize::{Options, VERSION as KUSTOMIZE_VERSION};

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct KustomizeSource {
    name_prefix: Text,
    name_suffix: Text,
    namespace: Text,
    images: Vec<Text>,
    replicas: Vec<Replicas>,
    common_labels: Located<Pairs>,
    force_common_labels: bool,
    label_without_selector: bool,
    label_include_templates: bool,
    common_annotations: Located<Pairs>,
    force_common_annotations: bool,
    common_annotations_envsubst: bool,
    patches: Vec<Node>,
    components: Vec<Text>,
    ignore_missing_components: bool,
    version: Text,
    kube_version: String,
    api_versions: Vec<String>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Replicas {
    name: Text,
    /// A number, or a string that holds one.
    count: Node,
}

pub fn render(job: &SourceJob, options: &KustomizeSource, site: &Site) -> Result<Assembled> {
    if !options.version.is_empty() && &*options.version != KUSTOMIZE_VERSION {
        let fault = unsupported(options.version.pos, &format!("the kustomize version `{}`", &*options.version));
        return Err(fault.note(format!("the output is that of {KUSTOMIZE_VERSION}")));
    }
    let mut builder = job.builder();
    if !options.kube_version.is_empty() {
        builder.options.helm.kube_version.clone_from(&options.kube_version);
    }
    builder.options.helm.api_versions = job.api_versions(&options.api_versions, &options.kube_version);
    let (assembled, refusal) = match build(job, &builder, options, site) {
        // The output may hold the very `argocd-cm` that allows it, so it is built before that is asked.
        Err(fault) if fault.code == Code::LoadRestriction && !builder.options.load_anywhere => {
            let unrestricted = builder.with_options(Options { load_anywhere: true, ..builder.options.clone() });
            (build(job, &unrestricted, options, site), Some(fault))
        }
        result => (result, None),
    };
    let stated = || {
        let resources = assembled.iter().flat_map(|assembled| &assembled.unfinished.resources);
        let own = resources.into_iter().find(|it| it.id().is_core("ConfigMap") && it.id().name == CONFIG_MAP);
        own.map(|own| BuildOptions::read(own.root())).or_else(|| job.settings.build_options())
    };
    if let Some(refusal) = refusal.filter(|_| !stated().is_some_and(|stated| stated.loads_anywhere)) {
        return Err(refusal.hint(
            "so does that option in `kustomize.buildOptions`, if `argocd-cm` is rendered or given with `--with`",
        ));
    }
    let is_chart = |input: &Input| path::file_name(&input.path) == "Chart.yaml" && input.role == Role::Configuration;
    let has_charts = assembled.as_ref().is_ok_and(|assembled| assembled.layer.trace_to(&is_chart).is_some());
    if has_charts && !builder.options.helm.enabled && stated().is_some_and(|stated| !stated.enables_helm) {
        bail!(
            HelmDisabled,
            "Argo CD refuses `helmCharts`, as `kustomize.buildOptions` in `argocd-cm` lacks `--enable-helm`"
        );
    }
    assembled
}

fn build(job: &SourceJob, builder: &Builder, options: &KustomizeSource, site: &Site) -> Result<Assembled> {
    site.enter(builder, |folder| {
        let Some(file) = folder.kustomization_file()? else {
            bail!(
                NoKustomization,
                "there are kustomize options, but `{}` has no kustomization.yaml",
                folder.label(&folder.path)
            );
        };
        let mut root = file.first_document(folder.run)?;
        options.apply(job, folder, &mut root)?;
        let mut assembled = builder.assemble_with(folder, &root)?;
        manifests::unpack_lists(&mut assembled.unfinished.resources)?;
        Ok(assembled)
    })
}

impl KustomizeSource {
    fn apply(&self, job: &SourceJob, loader: &Loader, root: &mut Node) -> Result<()> {
        edit::set_texts(
            root,
            &[("namePrefix", &self.name_prefix), ("nameSuffix", &self.name_suffix), ("namespace", &self.namespace)],
        );
        for image in &self.images {
            edit::set_image(root, &job.expand(image)?)?;
            // The order counts, as an entry can rename an image for a later one.
            edit::sort_by_name(root, "images");
        }
        for Replicas { name, count } in &self.replicas {
            edit::update_named(root, "replicas", name.node(), |entry| {
                entry.set("count", Node::plain(count.text(), count.pos))
            });
        }
        if !self.common_labels.is_empty() && self.label_include_templates && !self.label_without_selector {
            bail!(at self.common_labels.pos, InvalidValue, "`labelIncludeTemplates` needs `labelWithoutSelector`");
        }
        for (key, value) in &*self.common_labels {
            self.add_label(root, key, unquoted(&job.expand(value)?))?;
        }
        for (key, value) in &*self.common_annotations {
            let value = if self.common_annotations_envsubst { &job.expand(value)? } else { value };
            let value = unquoted(value);
            let annotations = root.get_or_insert("commonAnnotations", || Node::empty_map(self.common_annotations.pos));
            add_pair(annotations, key, value, self.force_common_annotations, "forceCommonAnnotations")?;
        }
        edit::append(root, "patches", self.patches.iter().cloned());
        edit::add_components(root, loader, &self.components, self.ignore_missing_components)
    }

    /// `commonLabels` is deprecated, so it is used only where the kustomization has it already.
    fn add_label(&self, root: &mut Node, key: &str, value: Node) -> Result<()> {
        // Not the value's own position, by which a build tells the fields that it has linked.
        let pos = self.common_labels.pos;
        let add = |pairs: &mut Node| add_pair(pairs, key, value, self.force_common_labels, "forceCommonLabels");
        if let Some(pairs) = root.get_mut("commonLabels").filter(|_| !self.label_without_selector) {
            return add(pairs);
        }
        let reach =
            [("includeSelectors", !self.label_without_selector), ("includeTemplates", self.label_include_templates)];
        let is_alike = |entry: &&mut Node| {
            self.label_without_selector
                && reach.iter().all(|(field, is_on)| (entry.text_at(&[field]) == "true") == *is_on)
        };
        let entries = root.get_mut("labels").and_then(Node::items_mut);
        if let Some(entry) = entries.and_then(|entries| entries.make_mut().iter_mut().find(is_alike)) {
            return add(entry.get_or_insert("pairs", || Node::empty_map(pos)));
        }
        let mut entry = Node::map(reach.map(|(field, is_on)| (field, Node::plain(is_on.to_string(), pos))), pos);
        add(entry.get_or_insert("pairs", || Node::empty_map(pos)))?;
        edit::append(root, "labels", [entry]);
        Ok(())
    }
}

/// `kustomize edit` takes a pair of double quotes off a label's or an annotation's value.
fn unquoted(value: &Text) -> Node {
    match value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inside) => Text { text: inside.into(), ..value.clone() }.node(),
        None => value.node(),
    }
}

fn add_pair(pairs: &mut Node, key: &str, value: Node, may_replace: bool, switch: &str) -> Result<()> {
    if let Some(present) = pairs.get(key).filter(|_| !may_replace) {
        let fault = fault!(at value.pos, AlreadySet, "the kustomization sets `{key}` already");
        return Err(fault.note_at(present.pos, "it is set here").hint(format!("`{switch}: true` replaces it")));
    }
    pairs.set(key, value);
    Ok(())
}
