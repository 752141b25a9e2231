//! The KRM function, and packing a tree for kpt.

mod pack;

use std::ffi::OsString;
use std::path::Path;

use clap::Parser;

use super::console::{Console, Exit, Outcome};
use super::flags::BuildFlags;
use super::platform::{Machine, Stream};
use crate::function::{self, Invocation, Response, SECRETS_VARIABLE};
use crate::secrets::SecretMode;

/// How kustomize names the file that it hands to a legacy plugin.
const PLUGIN_CONFIG_PREFIX: &str = "kust-plugin-config-";

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Run as a KRM function: a ResourceList in, and one out
    #[command(name = "fn")]
    Function(Box<Function>),
    /// Prepare a kustomize tree, or a package with SOPS files, for kpt
    Pack(Box<pack::Pack>),
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        match self {
            Command::Function(command) => command.run(console),
            Command::Pack(command) => command.run(console),
        }
    }
}

#[derive(Parser)]
#[command(mut_arg("secrets", |flag| flag.hide(true)), after_help = "Examples:
  overseal fn < resource-list.yaml
  kpt fn render shop --allow-exec
  kpt fn eval shop --exec overseal -o unwrap -- path=overlays/prod secrets=decrypt")]
pub struct Function {
    #[command(flatten)]
    flags: BuildFlags,
}

impl Function {
    fn run(self, console: &Console) -> Outcome {
        self.respond(console, |machine, invocation| {
            Ok(function::run(&machine.services, &*machine.files, invocation, &console.read(None)?))
        })
    }

    fn run_as_plugin(self, console: &Console, config: &Path, reads_input: bool) -> Outcome {
        self.respond(console, |machine, invocation| {
            let config = console.read(Some(&config.to_string_lossy()))?;
            let input = if reads_input { console.read(None)? } else { Vec::new() };
            Ok(function::run_as_plugin(&machine.services, &*machine.files, invocation, &config, &input))
        })
    }

    fn respond(self, console: &Console, call: impl FnOnce(&Machine, &Invocation) -> Outcome<Response>) -> Outcome {
        if self.flags.secrets.is_some() {
            let fault = fault!(Usage, "the function takes no `--secrets`, since its arguments are committed")
                .hint(format!("set `secrets` in its configuration, or {SECRETS_VARIABLE} in the environment"));
            return Err(console.fail(&fault));
        }
        let (machine, options) = self.flags.prepare(console, SecretMode::Seal)?;
        let secrets = console.variable(SECRETS_VARIABLE).map(str::to_owned);
        let home = console.variable("HOME").map(str::to_owned);
        let response = call(&machine, &Invocation { secrets, home, options })?;
        response.diagnostics.iter().for_each(|diagnostic| console.show(diagnostic));
        console.print(response.output.as_bytes())?;
        if response.succeeded { Ok(()) } else { Err(Exit(1)) }
    }
}

/// Runs the function if a host has started the program as one, with no command. `None` otherwise.
pub fn run_if_hosted(console: &Console, words: &[OsString]) -> Option<Outcome> {
    let mut arguments = words.iter();
    let program = arguments.next()?;
    let function = || super::parse::<Function>(console, &words[..1]);
    let is_piped = || !console.platform.is_terminal(Stream::Input);
    let Some(first) = arguments.next() else { return is_piped().then(|| function()?.run(console)) };
    let is_named =
        |path, start| Path::new(path).file_name().is_some_and(|name| name.to_string_lossy().starts_with(start));
    let is_ksops = is_named(program, "ksops") && !first.to_string_lossy().starts_with('-');
    (is_ksops || is_named(first, PLUGIN_CONFIG_PREFIX))
        .then(|| function()?.run_as_plugin(console, first.as_ref(), !is_ksops && is_piped()))
}
