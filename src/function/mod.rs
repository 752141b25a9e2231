//! The KRM function: a ResourceList in, and a ResourceList out.
//!
//! `host` tells who called and what may be done for that caller. `package` turns the items back into files, `render`
//! builds from those, and `kpt` and `kustomize` decide what each host gets back. `pipeline` and `verify` guard the
//! output against kpt's other steps. `pack` prepares a tree for kpt.

mod config;
mod item;
mod kept;
mod kpt;
mod kustomize;
mod list;
mod messages;
mod orchestrator;
pub mod pack;
mod package;
mod pipeline;
mod render;
mod setters;
mod stamp;
mod verify;

use std::sync::Arc;

use base::{Fault, Result, Sources};
use yaml::Node;

use crate::host::{Diagnostic, Files, Outcome, Severity};
use crate::kustomize::build::Builder;
use crate::kustomize::{Options, Services};
use crate::sops::{GivenKeys, Keys};
use config::Config;
use list::ResourceList;
use orchestrator::Orchestrator;
use package::Package;
use render::Call;

/// The environment variable that overrides the secret mode. It alone lets `kpt fn render` decrypt.
pub const SECRETS_VARIABLE: &str = "OVERSEAL_FN_SECRETS";

/// What a front end knows of the call.
#[derive(Default)]
pub struct Invocation {
    /// The value of [`SECRETS_VARIABLE`].
    pub secrets: Option<String>,
    /// The user's home folder, which no message may name.
    pub home: Option<String>,
    /// The function chooses the secret mode itself.
    pub options: Options,
}

pub struct Response {
    /// For standard output, after a failure too: hosts read the results from it.
    pub output: String,
    /// For standard error, since kustomize shows no results.
    pub diagnostics: Vec<Diagnostic>,
    /// If not, the exit status must be 1: hosts pass over errors in the results.
    pub succeeded: bool,
}

/// Answers the ResourceList `input`. Under kustomize, paths start at the working folder of `files`.
pub fn run(services: &Services, files: &dyn Files, invocation: &Invocation, input: &[u8]) -> Response {
    respond(services, files, invocation, |sources| ResourceList::read(sources, input), ResourceList::write)
}

/// Runs as a legacy plugin of kustomize, whose input and output are plain streams of documents.
pub fn run_as_plugin(
    services: &Services,
    files: &dyn Files,
    invocation: &Invocation,
    config: &[u8],
    input: &[u8],
) -> Response {
    let read = |sources: &Sources| ResourceList::of_streams(sources, config, input);
    respond(services, files, invocation, read, |list, items, _| list.write_stream(&items.unwrap_or_default()))
}

fn respond(
    services: &Services,
    files: &dyn Files,
    invocation: &Invocation,
    read: impl FnOnce(&Sources) -> Result<ResourceList>,
    write: impl FnOnce(&ResourceList, Option<Vec<Node>>, &[Diagnostic]) -> Result<String>,
) -> Response {
    let sources = Sources::default();
    let resolve = |fault: &Fault| Diagnostic::resolve(fault, Severity::Error, &sources, &str::to_owned);
    let (list, outcome) = match read(&sources) {
        Ok(list) => {
            let outcome = process(services, files, invocation, &list);
            (list, outcome)
        }
        Err(fault) => (ResourceList::default(), Err(fault)),
    };
    let (items, mut diagnostics) = outcome.unwrap_or_else(|fault| (None, vec![resolve(&fault)]));
    if let Some(home) = &invocation.home {
        diagnostics.iter_mut().for_each(|diagnostic| messages::hide_home(diagnostic, home));
    }
    let succeeded = items.is_some();
    match write(&list, items, &diagnostics) {
        Ok(output) => Response { output, diagnostics, succeeded },
        Err(fault) => {
            diagnostics.push(resolve(&fault));
            Response { output: String::new(), diagnostics, succeeded: false }
        }
    }
}

/// The items to return, unless the build failed, and all that there is to tell. A fault means that no build began.
fn process(
    services: &Services,
    files: &dyn Files,
    invocation: &Invocation,
    list: &ResourceList,
) -> Result<(Option<Vec<Node>>, Vec<Diagnostic>)> {
    let (orchestrator, config) = (Orchestrator::of(list), Config::of_list(list)?);
    let secrets = orchestrator.secret_mode(list, &config, invocation)?;
    let options = config.apply(Options { secrets, ..invocation.options.clone() });
    let package = Package::new(files, list, &config, orchestrator)?;
    let services = &services_for(services, &config, &package);
    let (run, strict) = (services.start_run(&package), options.strict);
    let call = Call { run: &run, builder: Builder::new(&run, services, options), package: &package, config: &config };
    let items = if orchestrator == Orchestrator::Kustomize {
        kustomize::run(&call, list)
    } else {
        kpt::run(&call, list, orchestrator)
    };
    package.stale_copies().filter(|_| !config.verifies).for_each(|warning| run.warn(warning));
    let Outcome { value: items, mut diagnostics } = run.conclude(items, strict);
    for diagnostic in &mut diagnostics {
        if orchestrator == Orchestrator::KptRender && package.has_disk() {
            messages::hide_local_text(diagnostic, &package);
        }
        orchestrator.advise(diagnostic, package.has_disk());
    }
    Ok((items, diagnostics))
}

/// A configuration's own keys replace the machine's, and programs run only where the package is on a disk.
fn services_for(machine: &Services, config: &Config, package: &Package) -> Services {
    let mut services = machine.clone();
    if !config.keys.is_empty() {
        let mut keys = GivenKeys::default();
        for (number, key) in config.keys.iter().enumerate() {
            keys.add(&format!("keys[{number}]"), key);
        }
        services.keys = Arc::new(Keys::given(keys));
    }
    if !package.has_disk() {
        (services.helm, services.plugins) = (None, None);
    }
    services
}
