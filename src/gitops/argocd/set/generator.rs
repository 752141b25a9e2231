//! What all generators share, and the list generator.

use std::collections::BTreeMap;

use base::{Context, Result};
use gotemplate::{Map, MapType};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use yaml::{Node, Text};

use super::git;
use super::parameters::Parameters;
use super::selector::Selector;
use super::template::Templater;
use crate::gitops::argocd::Settings;
use crate::gitops::argocd::clusters::Clusters;
use crate::gitops::checkout::Repositories;
use crate::gitops::objects::refuse_misplaced_secret;
use crate::host::inline_documents;

const KINDS: [&str; 9] =
    ["list", "clusters", "git", "matrix", "merge", "clusterDecisionResource", "plugin", "pullRequest", "scmProvider"];
/// As in Argo CD, a matrix or merge may hold others, and those may not.
const MAX_NESTING: usize = 2;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct ListGenerator {
    elements: Vec<Node>,
    elements_yaml: Text,
}

pub struct Generators<'a> {
    pub templater: Templater<'a>,
    pub repositories: &'a Repositories<'a>,
    pub git: git::Cache,
    pub clusters: &'a Clusters,
    settings: Settings<'a>,
}

/// The `template` within an entry of `generators`.
pub fn own_template(entry: &Node) -> Option<&Node> {
    KINDS.iter().find_map(|kind| entry.at(&[kind, "template"]))
}

/// Whether any of the `generators` of `holder`, which is a set's `spec`, is or holds a cluster generator.
pub fn reads_clusters(holder: &Node) -> bool {
    let entries = holder.get("generators").map_or(&[][..], Node::items);
    let fields = entries.iter().flat_map(Node::entries);
    fields.into_iter().any(|field| field.key.text() == "clusters" || reads_clusters(&field.value))
}

impl<'a> Generators<'a> {
    pub fn new(
        repositories: &'a Repositories<'a>,
        clusters: &'a Clusters,
        settings: Settings<'a>,
        templater: Templater<'a>,
    ) -> Generators<'a> {
        Generators { templater, repositories, git: git::Cache::default(), clusters, settings }
    }

    /// What an entry of the set's `generators` yields.
    pub fn run(&mut self, entry: &Node) -> Result<Vec<Parameters>> {
        self.run_nested(entry, None, 0)
    }

    /// `first` is what the other generator of a matrix has yielded, which this one may quote.
    pub fn run_nested(&mut self, entry: &Node, first: Option<&Parameters>, depth: usize) -> Result<Vec<Parameters>> {
        let present = KINDS.iter().filter_map(|kind| Some((*kind, entry.get(kind).filter(|it| !it.is_null())?)));
        let present: Vec<(&str, &Node)> = present.collect();
        if present.is_empty() {
            let fault = fault!(at entry.pos, MissingField, "this entry names no generator");
            return Err(fault.suggest(entry.entries().first().map_or("", |field| field.key.text()), KINDS));
        } else if present.len() > 1 && depth > 0 {
            bail!(at entry.pos, InvalidValue, "an entry of a matrix or merge can name only one generator");
        }
        let mut all = Vec::new();
        for (kind, written) in present {
            let mut options = written.clone();
            options.remove("template");
            if let Some(first) = first {
                // Its `values` are filled in later, with its own parameters.
                let values = options.remove("values");
                options = self.templater.fill(&options, first)?;
                refuse_misplaced_secret(&options)?;
                values.into_iter().for_each(|values| options.set("values", values));
            }
            all.extend(self.run_kind(kind, &options, depth).at(written.pos)?);
        }
        if let Some(selector) = entry.get("selector").filter(|selector| !selector.is_null()) {
            let selector: Selector = self.read(selector)?;
            all.retain(|parameters| selector.matches(&parameters.flattened().map));
        }
        Ok(all)
    }

    fn run_kind(&mut self, kind: &str, options: &Node, depth: usize) -> Result<Vec<Parameters>> {
        match kind {
            "list" => self.list(&self.read(options)?),
            "clusters" => self.clusters(&self.read(options)?),
            "git" => self.git(&self.read(options)?),
            "matrix" | "merge" if depth >= MAX_NESTING => {
                bail!(InvalidValue, "matrix and merge generators can be nested only once")
            }
            "matrix" => self.matrix(&self.read(options)?, depth + 1),
            "merge" => self.merge(&self.read(options)?, depth + 1),
            _ => bail!(
                NeedsService,
                "the `{kind}` generator needs a service that Overseal does not call, so its Applications are not rendered"
            ),
        }
    }

    fn read<T: DeserializeOwned>(&self, written: &Node) -> Result<T> {
        self.settings.read(self.repositories.home.run, written)
    }

    /// Fills in a generator's `values` with the parameters, and adds them to those.
    pub fn add_values(&mut self, parameters: Parameters, values: &BTreeMap<String, Text>) -> Result<Parameters> {
        let mut filled = Vec::new();
        for (key, text) in values {
            let text = self.templater.fill_text(&text.node(), &parameters)?;
            filled.push((key, self.templater.value(&text)?));
        }
        if !self.templater.is_go {
            filled.into_iter().for_each(|(key, value)| parameters.set(&format!("values.{key}"), value));
        } else if !filled.is_empty() {
            parameters.set("values", Map::from_iter(filled).with_type(MapType::STRINGS));
        }
        Ok(parameters)
    }

    fn list(&self, list: &ListGenerator) -> Result<Vec<Parameters>> {
        let mut all = Vec::new();
        for element in &list.elements {
            let parameters = Parameters::of(&self.templater.value(element)?)?;
            all.push(if self.templater.is_go {
                parameters
            } else {
                check_flat(element).map(|()| parameters.flattened())?
            });
        }
        let text = &list.elements_yaml;
        if let Some(more) = inline_documents(self.repositories.home.run, text, text)?.first() {
            if !more.is_seq() && !more.is_null() {
                bail!(at text.pos, WrongType, "`elementsYaml` must hold a list, but holds {}", more.shape());
            }
            for element in more.items() {
                all.push(Parameters::of(&self.templater.value(element)?)?);
            }
        }
        Ok(all)
    }
}

/// In the old syntax an element holds only strings, and a map of them under `values`.
fn check_flat(element: &Node) -> Result<()> {
    let values = element.get("values").filter(|values| values.is_map()).map_or(&[][..], Node::entries);
    let own = element.entries().iter().filter(|entry| entry.key.text() != "values" || !entry.value.is_map());
    match own.chain(values).find(|entry| entry.value.resolved_tag() != yaml::Tag::Str) {
        Some(entry) => Err(fault!(at entry.value.pos, WrongType, "`{}` must be a string", entry.key.shown())
            .hint("put it in quotes, or set `goTemplate: true`")),
        None => Ok(()),
    }
}
