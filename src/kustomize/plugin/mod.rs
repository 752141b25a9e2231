//! Generators and transformers that are programs: KRM functions and legacy exec plugins.

mod exchange;
mod function;
pub mod launch;

use ecow::EcoString;
use serde::Deserialize;

use crate::host::DiskPath;

pub use function::{Container, FUNCTION_ANNOTATIONS, Mount};

use base::{Fault, Provenance, Result};
use yaml::{Node, Secrecy, Text};

use crate::kustomize::load::{Loader, Role};
use crate::model::resource::{Resource, ResourceSet, resources_from_documents};
use function::FunctionSpec;

#[derive(Clone, Debug, Default)]
pub struct PluginOptions {
    /// `--enable-alpha-plugins`
    pub enabled: bool,
    /// `--enable-exec`
    pub allow_exec: bool,
    /// `--network`
    pub allow_network: bool,
}

pub enum Program {
    Exec {
        path: EcoString,
        args: Vec<EcoString>,
        envs: Vec<EcoString>,
    },
    Container(Container),
    /// `path` starts at the plugin home. The program gets `config` in a file, and plain YAML on its pipes.
    Legacy {
        path: String,
        config: String,
        args: Vec<String>,
    },
}

pub struct Ran {
    /// Standard output, or how the program failed.
    pub output: std::result::Result<Vec<u8>, String>,
    /// Standard error.
    pub messages: String,
}

/// Runs programs for a build.
pub trait PluginHost: Send + Sync {
    fn run(&self, program: &Program, folder: &DiskPath, input: &[u8]) -> Result<Ran>;

    /// Passes on what a program that succeeded wrote to standard error.
    fn relay(&self, messages: &str);
}

pub fn generate(loader: &Loader, config: &Resource) -> Result<Vec<Resource>> {
    let Some(call) = Call::new(loader, config)? else { return Ok(Vec::new()) };
    let (mut documents, secrecy) = call.run(None)?;
    documents.iter_mut().for_each(|document| exchange::mark_changes(document, None, secrecy));
    resources_from_documents(documents)
}

pub fn transform(loader: &Loader, config: &Resource, set: &mut ResourceSet) -> Result<()> {
    let Some(call) = Call::new(loader, config)? else { return Ok(()) };
    let (documents, secrecy) = call.run(Some(set.iter().map(exchange::outgoing).collect::<Result<_>>()?))?;
    exchange::take_back(set, documents, secrecy, config.pos())
}

struct Call<'a> {
    loader: &'a Loader<'a>,
    config: &'a Resource,
    program: Program,
}

impl<'a> Call<'a> {
    /// `None` for a function that kustomize would skip.
    fn new(loader: &'a Loader<'a>, config: &'a Resource) -> Result<Option<Call<'a>>> {
        let options = &loader.options.plugins;
        if !options.enabled {
            let fault =
                fault!(at config.pos(), PluginsDisabled, "{} is a plugin, and plugins are off", config.describe());
            return Err(fault.hint("pass `--enable-alpha-plugins`, and `--enable-exec` too for an exec function"));
        }
        crate::host::require_full()?;
        let program = match FunctionSpec::of(config)? {
            Some(spec) => spec.program(options, &|warning| loader.run.warn(warning.at(config.pos())))?,
            None => Some(legacy_program(loader, config)?),
        };
        Ok(program.map(|program| Call { loader, config, program }))
    }

    /// The documents that the program returns, and the mark for whatever it may have made of its input.
    fn run(&self, items: Option<Vec<Node>>) -> Result<(Vec<Node>, Secrecy)> {
        let (run, name) = (self.loader.run, self.config.describe());
        let (Some(host), Some(folder)) = (&self.loader.services.plugins, run.files.on_disk(&self.loader.path)) else {
            bail!(PluginsUnavailable, "{name} is a program, and this host can run none");
        };
        let mut secrecy = Secrecy::CLEAR;
        for document in items.iter().flatten().chain([self.config.root()]) {
            document.for_each_scalar(&mut |scalar| secrecy = run.ledger.join(secrecy, scalar.secrecy));
        }
        let is_function = !matches!(self.program, Program::Legacy { .. });
        let input = if is_function { exchange::resource_list(self.config, items)? } else { exchange::stream(items)? };
        let Ran { output, mut messages } = host.run(&self.program, &folder, input.as_bytes())?;
        if secrecy.is_secret() && !messages.is_empty() {
            messages = format!("{name} was given secret values, so its messages are withheld\n");
        }
        let output = output.map_err(|how| {
            let fault = fault!(PluginFailed, "{name} failed with {how}");
            messages.lines().fold(fault, Fault::note)
        })?;
        if is_function {
            host.relay(&messages);
        }
        let provenance = Provenance::Generated { label: format!("the output of {name}"), by: self.config.pos() };
        let documents = yaml::read(&*run.sources.add(provenance, yaml::decode_text(output)?)?)?;
        Ok((documents, secrecy))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LegacyArguments {
    args_one_liner: Text,
    args_from_file: Text,
}

fn legacy_program(loader: &Loader, config: &Resource) -> Result<Program> {
    let mut is_secret = false;
    config.root().for_each_scalar(&mut |scalar| is_secret |= scalar.secrecy.index().is_some());
    if is_secret {
        let fault = fault!(SecretInPluginConfig, "a legacy plugin would get this decrypted configuration in a file");
        return Err(fault.hint("run it as a KRM function, which reads its configuration from a pipe"));
    }
    let LegacyArguments { args_one_liner: line, args_from_file: file } = yaml::from_node_lenient(config.root())?;
    let mut args =
        shell_words::split(&line).map_err(|_| fault!(at line.pos, BadPluginConfig, "a quote is not closed"))?;
    if !file.is_empty() {
        let source = loader.read(&file, Role::GeneratorData)?.into_source(loader.run)?;
        args.extend(
            source.text.lines().map(|line| line.trim_start_matches(' ').to_owned()).filter(|line| !line.is_empty()),
        );
    }
    let id = config.original_id();
    let path = base::path::clean(&format!("/{}/{}/{}/{}", id.group, id.version, id.kind.to_lowercase(), id.kind));
    Ok(Program::Legacy { path, config: exchange::stream(Some(vec![config.root().clone()]))?, args })
}
