//! Overseal as a config management plugin. Its parameters are turned into the options of an ordinary source.

use std::collections::BTreeMap;

use base::{Fault, Pos, Provenance, Result};
use serde::Deserialize;
use yaml::{Node, Text};

use super::source::{ADDRESS, Source, Tool};
use super::variables::Variables;
use super::{Settings, Site, SourceJob, chart, manifests};
use crate::gitops::checkout::{Checkout, Repositories};
use crate::gitops::{edit, unsupported};
use crate::kustomize::build::{Assembled, Builder, Output};

const NAME: &str = "overseal";
const PARAMETERS: &str = "ARGOCD_APP_PARAMETERS";

#[derive(Clone, Copy)]
enum Shape {
    String,
    /// A string that is `true` or `false`.
    Flag,
    Array,
    Map,
}

/// Each parameter, with the section of a source that has the option of that name.
const KNOWN: [(&str, &str, Shape); 18] = [
    ("chart", "", Shape::Map),
    ("valueFiles", "helm", Shape::Array),
    ("ignoreMissingValueFiles", "helm", Shape::Flag),
    ("values", "helm", Shape::String),
    ("parameters", "helm", Shape::Map),
    ("stringParameters", "helm", Shape::Map),
    ("releaseName", "helm", Shape::String),
    ("namespace", "helm", Shape::String),
    ("skipCrds", "helm", Shape::Flag),
    ("skipTests", "helm", Shape::Flag),
    ("skipSchemaValidation", "helm", Shape::Flag),
    ("images", "kustomize", Shape::Array),
    ("namePrefix", "kustomize", Shape::String),
    ("nameSuffix", "kustomize", Shape::String),
    ("components", "kustomize", Shape::Array),
    ("recurse", "directory", Shape::Flag),
    ("include", "directory", Shape::String),
    ("exclude", "directory", Shape::String),
];

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PluginSource {
    name: Text,
    env: Vec<Node>,
    parameters: Vec<Parameter>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Parameter {
    name: Text,
    string: Option<Text>,
    array: Option<Node>,
    map: Option<Node>,
}

/// Renders the working folder, which is in the repository at `root`, as Argo CD's `environment` asks.
pub fn generate(builder: &Builder, root: &str, environment: &BTreeMap<String, String>) -> Result<Output> {
    let run = builder.run;
    if let Some(name) = environment.keys().find_map(|name| name.strip_prefix("ARGOCD_ENV_")) {
        return Err(no_env(Pos::NONE, name));
    }
    let provenance = Provenance::Generated { label: PARAMETERS.to_owned(), by: Pos::NONE };
    let json = run.sources.add(provenance, environment.get(PARAMETERS).cloned().unwrap_or_default())?;
    let parameters = match yaml::read(&json)?.first().filter(|list| !list.is_null()) {
        Some(list) => yaml::from_node(list)?,
        None => Vec::new(),
    };
    let site = Site { checkout: Checkout::at(run.files, root, None)?, folder: run.files.working_folder() };
    site.enter(builder, |home| {
        let repositories = &Repositories { home, overrides: &[] };
        let variables = Variables::from_environment(environment);
        let job = SourceJob { repositories, settings: Settings::default(), variables, refs: &BTreeMap::new() };
        let mut parts = [render(&job, &PluginSource { parameters, ..PluginSource::default() }, &site)?];
        manifests::drop_repetitions(run, &mut parts, job.variables.get("ARGOCD_APP_NAMESPACE"));
        let [assembled] = parts;
        builder.finish(assembled)
    })
}

pub(super) fn render(job: &SourceJob, plugin: &PluginSource, site: &Site) -> Result<Assembled> {
    if !matches!(&*plugin.name, "" | NAME) {
        return Err(
            unsupported(plugin.name.pos, &format!("the plugin `{}`", &*plugin.name)).note(format!("only `{NAME}` is"))
        );
    } else if let Some(variable) = plugin.env.first() {
        return Err(no_env(variable.pos, variable.text_at(&["name"])));
    }
    let mut written = Node::empty_map(plugin.name.pos);
    plugin.parameters.iter().try_for_each(|parameter| parameter.add_to(&mut written))?;
    let source = Source::read(job.run(), Settings::default(), &written)?;
    let assembled = site.enter(&job.builder(), |home| {
        // A plugin sees no other source, and its own repository's lock file counts.
        let repositories = &Repositories { home, overrides: job.repositories.overrides };
        let variables = job.variables.for_plugin(&home.options.helm);
        let job = SourceJob { repositories, settings: Settings::default(), variables, refs: &BTreeMap::new() };
        match source.tool()? {
            _ if !plugin.parameters.iter().any(|parameter| &*parameter.name == "chart") => job.render(&source, site),
            None | Some(Tool::Helm) => chart::render(&job, &source, &source.site(repositories)?, site),
            Some(_) => bail!(TwoTools, "the parameter `chart` can be combined only with helm's parameters"),
        }
    })?;
    if assembled.unfinished.resources.is_empty() {
        let fault = fault!(
            NothingToRender,
            "the source yields no resources, so Argo CD would prune all of the Application's objects"
        );
        return Err(fault.hint("check `path`; for manifests in folders below it, set the parameter `recurse`"));
    }
    Ok(assembled)
}

fn no_env(pos: Pos, name: &str) -> Fault {
    unsupported(pos, &format!("`{name}` in `plugin.env`"))
        .hint("an Application has `plugin.parameters`; settings such as Vault's address belong to the sidecar")
}

impl Parameter {
    fn add_to(&self, source: &mut Node) -> Result<()> {
        let (name, pos) = (&*self.name, self.name.pos);
        let Some(&(_, section, shape)) = KNOWN.iter().find(|(known, ..)| *known == name) else {
            let fault = fault!(at pos, UnknownField, "the plugin has no parameter `{name}`");
            return Err(fault.suggest(name, KNOWN.map(|(known, ..)| known)));
        };
        let value = self.value(shape)?;
        if name == "chart" {
            for entry in value.entries() {
                if !ADDRESS.contains(&entry.key.text()) {
                    bail!(at entry.key.pos, UnknownField, "the keys of `chart` are `{}`", ADDRESS.join("`, `"));
                }
                source.set(entry.key.text(), entry.value.clone());
            }
            return Ok(());
        }
        let options = source.get_or_insert(section, || Node::empty_map(pos));
        if let Shape::Map = shape {
            let force_string = Node::plain((name == "stringParameters").to_string(), pos);
            let settings = value.entries().iter().map(|entry| {
                Node::map(
                    [
                        ("name", entry.key.clone()),
                        ("value", entry.value.clone()),
                        ("forceString", force_string.clone()),
                    ],
                    pos,
                )
            });
            edit::append(options, "parameters", settings);
        } else {
            options.set(name, value);
        }
        Ok(())
    }

    fn value(&self, shape: Shape) -> Result<Node> {
        let wanted = match (shape, &self.string, &self.array, &self.map) {
            (Shape::String, Some(text), None, None) => return Ok(text.node()),
            (Shape::Flag, Some(text), None, None) if matches!(&**text, "true" | "false") => {
                return Ok(Node::plain(&**text, text.pos));
            }
            (Shape::Array, None, Some(list), None) if list.is_seq() => return Ok(list.clone()),
            (Shape::Map, None, None, Some(map)) if map.is_map() => return Ok(map.clone()),
            (Shape::String, ..) => "a `string`",
            (Shape::Flag, ..) => "the `string` \"true\" or \"false\"",
            (Shape::Array, ..) => "an `array`",
            (Shape::Map, ..) => "a `map`",
        };
        bail!(at self.name.pos, WrongType, "the parameter `{}` takes {wanted}", &*self.name)
    }
}
