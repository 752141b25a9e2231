//! Renders one chart with its values.

use base::{Context, Pos, Provenance, Result};
use yaml::{Node, Secrecy};

use super::{Chart, Parameter, Rendered, Renderer, failure, schema, values};
use crate::host::Run;
use crate::model::resource::{Resource, resources_from_documents};
use crate::secrets::placeholder;

/// A chart with all that `helm template` needs besides.
pub struct Release {
    pub chart: Chart,
    /// Maps, of which later ones win, as with `helm -f`. Their placeholders are resolved here.
    pub values: Vec<Node>,
    /// They win over `values`.
    pub parameters: Vec<Parameter>,
    pub template: Template,
    /// The entry that asks for the chart.
    pub pos: Pos,
}

/// The options of `helm template`. What is empty is left to helm. None may be secret, as they become arguments.
#[derive(Clone, Default)]
pub struct Template {
    pub release_name: String,
    pub name_template: String,
    pub namespace: String,
    pub kube_version: String,
    pub api_versions: Vec<String>,
    pub include_crds: bool,
    pub skip_tests: bool,
    pub skip_hooks: bool,
    pub skip_schema_validation: bool,
    pub debug: bool,
}

impl Template {
    /// Each value is joined to its flag, so that none can be taken for another flag.
    fn flags(&self, renderer: Renderer) -> Vec<String> {
        let defaults = renderer.options;
        let kube_version = if self.kube_version.is_empty() { &defaults.kube_version } else { &self.kube_version };
        let api_versions = if self.api_versions.is_empty() { &defaults.api_versions } else { &self.api_versions };
        let valued =
            [("namespace", &self.namespace), ("name-template", &self.name_template), ("kube-version", kube_version)];
        let valued = valued.into_iter().chain(api_versions.iter().map(|version| ("api-versions", version)));
        let switches = [
            ("generate-name", self.release_name.is_empty()),
            ("include-crds", self.include_crds),
            ("skip-tests", self.skip_tests),
            ("no-hooks", self.skip_hooks),
            ("skip-schema-validation", self.skip_schema_validation),
            ("debug", self.debug || defaults.debug),
        ];
        let switches = switches.into_iter().filter(|(_, is_on)| *is_on).map(|(name, _)| format!("--{name}"));
        valued
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| format!("--{name}={value}"))
            .chain(switches)
            .collect()
    }
}

/// The resources of a chart, in helm's order. If any value is secret, so is all that the chart prints.
pub fn render(renderer: Renderer, release: &Release) -> Result<Vec<Resource>> {
    render_unplaced(renderer, release).via(release.pos)
}

fn render_unplaced(renderer: Renderer, release: &Release) -> Result<Vec<Resource>> {
    let host = renderer.program()?;
    let chart = release.chart.gather(renderer)?;
    let mut template = release.template.clone();
    template.skip_schema_validation = template.skip_schema_validation || !schema::may_validate(renderer, host, &chart)?;
    let mut flags = template.flags(renderer);
    let mut joined = Node::empty_map(release.pos);
    for document in &release.values {
        let mut document = values::normalize(document)?;
        placeholder::resolve_values(renderer.placeholders, &mut document)?;
        values::overlay(&mut joined, document);
    }
    for parameter in &release.parameters {
        flags.extend(parameter.apply(renderer, &mut joined)?);
    }
    let run = |values: &Node| {
        let mut text = zeroize::Zeroizing::new(String::new());
        yaml::write_canonical(values, &mut text)?;
        host.template(&chart, &release.template.release_name, &flags, &text)
    };
    let (label, secrets) = (renderer.label(&chart.folder), values::secrets(&joined));
    match run(&joined)? {
        Rendered::Manifests(text) => release.read_output(renderer.run, &label, text, &secrets),
        Rendered::Complaint(text) if secrets.is_empty() => Err(failure::quoted(&label, &text)),
        Rendered::Complaint(text) => {
            let with_stand_ins = run(&values::with_stand_ins(&joined))?;
            Err(failure::withheld(&label, &text, &release.private(&label, &secrets), with_stand_ins))
        }
    }
}

impl Release {
    /// A database's encrypted user name is often the chart's or the release's name too, which gives nothing away.
    fn private<'a>(&self, label: &str, secrets: &[&'a Node]) -> Vec<&'a Node> {
        let public = [self.template.release_name.as_str(), &self.template.namespace, label];
        secrets.iter().copied().filter(|secret| !public.iter().any(|name| name.contains(secret.text()))).collect()
    }

    fn read_output(&self, run: &Run, label: &str, text: Vec<u8>, secrets: &[&Node]) -> Result<Vec<Resource>> {
        let provenance = Provenance::Generated { label: format!("the output of the chart {label}"), by: self.pos };
        let source = run.sources.add(provenance, yaml::decode_text(text)?)?;
        let mut marks: Vec<Secrecy> = secrets.iter().map(|secret| secret.secrecy).collect();
        marks.sort_by_key(|mark| mark.index());
        marks.dedup();
        let Some(secrecy) = marks.into_iter().reduce(|a, b| run.ledger.join(a, b)) else {
            return resources_from_documents(yaml::read(&source)?);
        };
        let mut documents = yaml::read(&source)
            .map_err(|fault| fault!(at fault.pos, HelmFailed, "the chart `{label}` prints invalid YAML"))?;
        let private = self.private(label, secrets);
        documents.iter_mut().for_each(|document| mark(document, secrecy, &private));
        resources_from_documents(documents)
    }
}

/// A template can make anything of a secret, so only what identifies the resource stays clear, and its name only if
/// that quotes none.
fn mark(document: &mut Node, secrecy: Secrecy, secrets: &[&Node]) {
    document.for_each_scalar_mut(&mut |scalar| scalar.secrecy = secrecy);
    for field in [&["apiVersion"][..], &["kind"], &["type"], &["metadata", "name"], &["metadata", "namespace"]] {
        let is_name = field[0] == "metadata";
        if let Some(node) = document.at_mut(field).filter(|node| !is_name || !values::quotes_any(node.text(), secrets))
        {
            node.secrecy = Secrecy::CLEAR;
        }
    }
    if document.text_at(&["kind"]).ends_with("List") {
        let items = document.get_mut("items").and_then(Node::items_mut);
        items.into_iter().flat_map(|items| items.make_mut()).for_each(|item| mark(item, secrecy, secrets));
    }
}
