//! What flux-operator makes of a ResourceSet.

use base::{Context, Result};
use rustc_hash::FxHashSet;
use serde::Deserialize;
use yaml::{Located, Node, Text};

use super::labels::{CommonMetadata, Stamp};
use super::references::not_defined;
use super::{OPERATOR_GROUP, read_spec, template};
use crate::gitops::job::{Job, Made};
use crate::gitops::objects::{Object, ObjectKey};
use crate::kustomize::build::Assembled;
use crate::model::resource::{LabelSelector, metadata, resources_from_documents};

const PROVIDER: &str = "ResourceSetInputProvider";
const RECONCILE: &str = "fluxcd.controlplane.io/reconcile";
/// flux-operator's own limit.
const MAX_COMBINATIONS: usize = 10_000;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    inputs: Vec<Node>,
    inputs_from: Vec<Located<ProviderReference>>,
    input_strategy: Strategy,
    resources: Vec<Node>,
    resources_template: Text,
    steps: Vec<Step>,
    common_metadata: Located<CommonMetadata>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Step {
    resources: Vec<Node>,
    resources_template: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Strategy {
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProviderReference {
    name: String,
    selector: Option<Selector>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Selector {
    match_labels: std::collections::BTreeMap<String, String>,
    match_expressions: Vec<Requirement>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Requirement {
    key: String,
    operator: String,
    values: Vec<String>,
}

pub fn render(job: &Job) -> Result<Made> {
    let spec: Spec = read_spec(job, &job.unit.declaration, &["dependsOn", "serviceAccountName", "wait"])?;
    let inputs = spec.all_inputs(job)?;
    let steps = spec.steps.iter().map(|step| (&step.resources, &step.resources_template));
    let mut documents = Vec::new();
    for (resources, text) in [(&spec.resources, &spec.resources_template)].into_iter().chain(steps) {
        for resource in resources {
            documents.extend(template::of_resource(job, resource, &inputs)?);
        }
        if !text.is_empty() {
            documents.extend(template::of_text(job, text, &inputs)?);
        }
    }
    let mut resources = resources_from_documents(documents)?;
    let mut seen = FxHashSet::default();
    resources.retain(|resource| {
        metadata::annotation(resource.root(), RECONCILE).is_none_or(|value| value.text() != "disabled")
            && seen.insert(ObjectKey::of(resource.root(), ""))
    });
    let [labels, annotations] = Stamp::common(&spec.common_metadata);
    let stamps = [Stamp::owner("resourceset.fluxcd.controlplane.io", &job.unit.declaration), labels, annotations];
    for resource in &mut resources {
        if job.shared.options.record_history {
            resource.record_history();
        }
        stamps.iter().try_for_each(|stamp| stamp.apply(resource))?;
    }
    let home = job.home();
    let assembled = Assembled { unfinished: home.unfinished(resources), layer: home.take_layer(String::new()) };
    job.made(assembled, |unfinished| unfinished.finish_clear_resources(home.secrets()))
}

impl Spec {
    /// A set that names no inputs at all is rendered once.
    fn all_inputs(&self, job: &Job) -> Result<Vec<Node>> {
        let own = &job.unit.declaration;
        if self.inputs.is_empty() && self.inputs_from.is_empty() {
            return Ok(vec![Node::empty_map(own.name_pos())]);
        }
        let mut providers = vec![(own.key.name.clone(), self.inputs.iter().map(|it| with_provider(it, own)).collect())];
        let mut seen = FxHashSet::default();
        for reference in &self.inputs_from {
            for provider in reference.providers(job).at(reference.pos)?.iter().filter(|it| seen.insert(it.key.clone()))
            {
                providers.push((provider.key.name.clone(), vec![static_input(job, provider).via(reference.pos)?]));
            }
        }
        providers.retain(|(_, inputs): &(_, Vec<Node>)| !inputs.is_empty());
        if self.input_strategy.name != "Permute" {
            return Ok(providers.into_iter().flat_map(|(_, inputs)| inputs).collect());
        }
        let mut combinations = vec![Node::empty_map(own.name_pos())];
        for (name, inputs) in &providers {
            if combinations.len() * inputs.len() > MAX_COMBINATIONS {
                bail!(Limit, "the inputs have more than the limit of 10,000 combinations");
            }
            let key = name.as_str().to_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
            let extended = |combination: &Node, input: &Node| {
                let mut combination = combination.clone();
                combination.set(&key, input.clone());
                combination
            };
            combinations = combinations.iter().flat_map(|it| inputs.iter().map(|input| extended(it, input))).collect();
        }
        Ok(if providers.is_empty() { Vec::new() } else { combinations })
    }
}

impl ProviderReference {
    fn providers(&self, job: &Job) -> Result<Vec<std::sync::Arc<Object>>> {
        let namespace = job.unit.declaration.namespace();
        let Some(selector) = &self.selector else {
            let found = job.find(OPERATOR_GROUP, PROVIDER, namespace, &self.name);
            return found.map(|it| vec![it]).ok_or_else(|| not_defined(job, &format!("{PROVIDER}/{}", self.name)));
        };
        let selector = selector.parse()?;
        let mut all = job.find_all(OPERATOR_GROUP, PROVIDER, |_| true);
        all.retain(|it| it.namespace() == namespace && selector.matches(it.root().at(&["metadata", "labels"])));
        Ok(all)
    }
}

impl Selector {
    fn parse(&self) -> Result<LabelSelector> {
        let labels = self.match_labels.iter().map(|(key, value)| format!("{key}={value}"));
        let expressions =
            self.match_expressions.iter().map(|Requirement { key, operator, values }| match operator.as_str() {
                "Exists" => key.clone(),
                "DoesNotExist" => format!("!{key}"),
                _ => format!("{key} {} ({})", operator.to_lowercase(), values.join(",")),
            });
        LabelSelector::parse(&labels.chain(expressions).collect::<Vec<_>>().join(","))
    }
}

fn static_input(job: &Job, provider: &Object) -> Result<Node> {
    let root = provider.open(job.home())?;
    if root.text_at(&["spec", "type"]) != "Static" {
        let name = provider.shown_names().1;
        let fault =
            fault!(SourceNotFound, "the inputs of {PROVIDER}/{name} come from a service that Overseal does not call");
        return Err(fault.note_at(provider.name_pos(), "only the type `Static` has its inputs in the repository"));
    }
    let values = root.at(&["spec", "defaultValues"]).cloned().unwrap_or_else(|| Node::empty_map(provider.name_pos()));
    Ok(with_provider(&values, provider))
}

fn with_provider(input: &Node, provider: &Object) -> Node {
    let paths = [&["apiVersion"][..], &["kind"], &["metadata", "name"], &["metadata", "namespace"]];
    let fields = paths.iter().filter_map(|keys| Some((*keys.last()?, provider.root().at(keys)?.clone())));
    let mut input = input.clone();
    input.set("provider", Node::map(fields, provider.name_pos()));
    input
}
