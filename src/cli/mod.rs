//! The commands. Each turns flags into calls on the core and prints the result.
//!
//! They run natively and under Node, so they reach the machine only through [`Platform`].

mod build;
mod console;
mod flags;
mod function;
mod gitops;
mod helm;
mod inspect;
mod kustomize;
mod names;
#[cfg(feature = "native")]
mod native;
mod output;
pub(crate) mod platform;
mod plugin;
#[cfg(all(test, feature = "native"))]
mod reference;
mod remote;
mod sops;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::path::Path;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser, Subcommand};

use crate::kustomize::VERSION as KUSTOMIZE_VERSION;
use console::{Console, ErrorFormat, Exit, Outcome};
use names::Name;
#[cfg(feature = "native")]
pub use native::main;
use platform::{Platform, Stream};

/// Renders, compares and checks kustomize overlays, Helm charts, and Flux and Argo CD clusters, with their SOPS secrets
#[derive(Parser)]
#[command(
    name = "overseal",
    version,
    args_override_self = true,
    after_help = "Examples:
  overseal build overlays/prod --key key.txt
  overseal render clusters/prod
  overseal diff --base origin/main
  overseal check
  overseal encrypt --help"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How errors and warnings are printed
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text")]
    error_format: ErrorFormat,
    /// Accepted because kustomize has it
    #[arg(long, global = true, hide = true)]
    stack_trace: bool,
}

// Only the command that runs needs its flags. With `defer`, clap would take the doc comment of a structure of flags for
// the command's description, so those structures have plain comments.
#[derive(Subcommand)]
#[command(defer = true)]
#[allow(clippy::large_enum_variant, reason = "one value is made, once")]
enum Command {
    /// Render a kustomization, as `kustomize build` does
    Build(Box<build::Build>),
    /// Make a kustomization in the working folder
    #[command(alias = "init")]
    Create(kustomize::Create),
    /// Change the kustomization, or change or create a SOPS file in an editor
    Edit(Box<kustomize::Edit>),
    #[command(flatten)]
    Inspect(inspect::Command),
    #[command(flatten)]
    Sops(sops::Command),
    #[command(flatten)]
    Function(function::Command),
    #[command(flatten)]
    Gitops(gitops::Command),
    #[command(flatten)]
    Remote(remote::Command),
    /// Make links by which Overseal stands in for kustomize, sops, ksops and argocd-vault-plugin
    Link(names::Link),
    /// Print the version
    #[command(after_help = "Example:\n  overseal version")]
    Version {
        /// Accepted because callers of kustomize pass it
        #[arg(long, hide = true)]
        short: bool,
        /// Prints what kustomize would, for its callers
        #[arg(short, long, hide = true, conflicts_with = "short")]
        output: Option<names::kustomize::VersionFormat>,
    },
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(overseal completion bash)")]
    Completion { shell: clap_complete::Shell },
}

/// Runs the command that `words` name, the first of which is the program. Returns the exit status.
pub(crate) fn run(platform: &'static dyn Platform, words: Vec<OsString>) -> u8 {
    dispatch(&mut Console::new(platform), &words).map_or_else(|exit| exit.0, |()| 0)
}

/// Parses `words`. If they ask for help or are wrong, prints the help or the error and returns the exit status.
fn parse<Flags: Parser>(console: &Console, words: &[OsString]) -> Outcome<Flags> {
    let mut command = Flags::command();
    if !cfg!(feature = "native") {
        // A subcommand has no flags until a parse has reached it.
        command.try_get_matches_from_mut(words).ok();
        command = with_variables(command, console);
    }
    let parsed = command.try_get_matches_from(words).and_then(|mut found| Flags::from_arg_matches_mut(&mut found));
    let error = match parsed {
        Ok(flags) => return Ok(flags),
        Err(error) => error,
    };
    if let Some(words) = without_switch_value(&error, words) {
        return parse(console, &words);
    }
    let stream = if error.use_stderr() { Stream::Error } else { Stream::Output };
    let text =
        if console.wants_colour(stream) { error.render().ansi().to_string() } else { error.render().to_string() };
    if error.use_stderr() {
        console.platform.complain(&text);
        return Err(Exit(2));
    }
    console.print(text.as_bytes()).and(Err(Exit(0)))
}

/// kustomize's switches also take `=true` and `=false`. If `error` is about one of those, the words that mean the same.
fn without_switch_value(error: &clap::Error, words: &[OsString]) -> Option<Vec<OsString>> {
    let switch = error.get(ContextKind::InvalidArg).filter(|_| error.kind() == ErrorKind::TooManyValues)?.to_string();
    let value = error.get(ContextKind::InvalidValue)?.to_string();
    let is_on = base::go::parse_bool(&value)?;
    let index = words.iter().position(|word| *word == *format!("{switch}={value}"))?;
    let before = words[..index].iter().filter(|word| **word != *switch).cloned();
    Some(before.chain(is_on.then(|| switch.as_str().into())).chain(words[index + 1..].iter().cloned()).collect())
}

/// clap finds no environment in WebAssembly, so a flag gets its variable's value as its default.
fn with_variables(command: clap::Command, console: &Console) -> clap::Command {
    let give_default = |flag: clap::Arg| match flag.get_env().and_then(|name| console.variable(name.to_str()?)) {
        Some(value) => flag.default_value(&*value.to_owned().leak()).hide_default_value(true),
        None => flag,
    };
    command.mut_args(give_default).mut_subcommands(|inner| with_variables(inner, console))
}

fn dispatch(console: &mut Console, words: &[OsString]) -> Outcome {
    let name = words.first().and_then(|program| Name::of(Path::new(program)));
    name.and_then(|name| names::run(console, name, words))
        .or_else(|| function::run_if_hosted(console, words))
        .unwrap_or_else(|| parse::<Cli>(console, words)?.run(console, false))
}

impl Cli {
    fn run(self, console: &mut Console, as_kustomize: bool) -> Outcome {
        console.format = self.error_format;
        match self.command {
            Command::Build(command) => command.run(console, as_kustomize),
            Command::Create(command) => command.run(console),
            Command::Edit(command) => command.run(console, as_kustomize),
            Command::Inspect(command) => command.run(console),
            Command::Sops(command) => command.run(console),
            Command::Function(command) => command.run(console),
            Command::Gitops(command) => command.run(console),
            Command::Remote(command) => command.run(console),
            Command::Link(command) => command.run(console),
            Command::Version { short, output } if as_kustomize || output.is_some() => {
                console.print(names::kustomize::version(short, output).as_bytes())
            }
            Command::Version { .. } => console
                .print(format!("overseal {} (kustomize {KUSTOMIZE_VERSION})\n", env!("CARGO_PKG_VERSION")).as_bytes()),
            Command::Completion { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "overseal", &mut script);
                console.print(&script)
            }
        }
    }
}
