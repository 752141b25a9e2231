//! A command's streams, variables and files.

use std::sync::OnceLock;

use base::{Code, Fault, Result, Sources};

use super::platform::{Machine, Platform, Settings, Stream};
use crate::host::{self, Diagnostic, Run, Severity};
use crate::kustomize::build::Builder;
use crate::ops::FileChange;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum ErrorFormat {
    Text,
    /// One JSON object per line
    Json,
}

/// A status other than 0, whose cause has been printed.
pub struct Exit(pub u8);

pub type Outcome<T = ()> = std::result::Result<T, Exit>;

pub struct Console {
    pub platform: &'static dyn Platform,
    pub format: ErrorFormat,
    pub variables: Vec<(String, String)>,
    /// The code of the first error that has been shown.
    pub first_error: OnceLock<&'static str>,
}

impl Console {
    pub fn new(platform: &'static dyn Platform) -> Console {
        Console { platform, format: ErrorFormat::Text, variables: platform.variables(), first_error: OnceLock::new() }
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.iter().find(|(each, _)| each == name).map(|(_, value)| value.as_str())
    }

    pub fn wants_colour(&self, stream: Stream) -> bool {
        self.variable("NO_COLOR").is_none_or(str::is_empty) && self.platform.is_terminal(stream)
    }

    pub fn start(&self, settings: Settings) -> Outcome<Machine> {
        self.platform.start(settings).map_err(|fault| self.fail(&fault))
    }

    /// Reads a file that the command line names, or else standard input.
    pub fn read(&self, file: Option<&str>) -> Outcome<Vec<u8>> {
        self.platform.read_input(file).map_err(|fault| self.fail(&fault))
    }

    pub fn show(&self, diagnostic: &Diagnostic) {
        if diagnostic.severity == Severity::Error {
            self.first_error.get_or_init(|| diagnostic.code);
        }
        let text = match self.format {
            ErrorFormat::Text if self.wants_colour(Stream::Error) => format!("{diagnostic:#}\n\n"),
            ErrorFormat::Text => format!("{diagnostic}\n\n"),
            ErrorFormat::Json => serde_json::to_string(diagnostic).unwrap_or_default() + "\n",
        };
        self.platform.complain(&text);
    }

    /// Prints a fault that arose outside any run.
    pub fn fail(&self, fault: &Fault) -> Exit {
        self.show(&Diagnostic::resolve(fault, Severity::Error, &Sources::default(), &str::to_owned));
        Exit(if fault.code == Code::Usage { 2 } else { 1 })
    }

    /// Prints the run's warnings, and then the fault if there is one.
    pub fn conclude<T>(&self, run: &Run, result: Result<T>) -> Outcome<T> {
        self.report(run.conclude(result, false))
    }

    /// [`Console::conclude`], but `--strict` makes warnings fail.
    pub fn conclude_build<T>(&self, builder: &Builder, result: Result<T>) -> Outcome<T> {
        self.report(builder.run.conclude(result, builder.options.strict))
    }

    /// Prints the warnings and errors of an operation.
    pub fn report<T>(&self, host::Outcome { value, diagnostics }: host::Outcome<T>) -> Outcome<T> {
        diagnostics.iter().for_each(|diagnostic| self.show(diagnostic));
        value.ok_or(Exit(1))
    }

    /// Performs an operation's writes, in order.
    pub fn apply(&self, changes: &[FileChange]) -> Outcome {
        self.platform.apply(changes).map_err(|fault| self.fail(&fault))
    }

    /// Prints the command's result.
    pub fn print(&self, output: &[u8]) -> Outcome {
        self.print_all([output])
    }

    /// Prints YAML documents as one stream.
    pub fn print_documents(&self, documents: &[String]) -> Outcome {
        self.print_all(documents.iter().flat_map(|text| ["---\n", text]).skip(1).map(str::as_bytes))
    }

    fn print_all<'a>(&self, parts: impl IntoIterator<Item = &'a [u8]>) -> Outcome {
        self.platform.print(&mut parts.into_iter()).map_err(|fault| self.fail(&fault))
    }
}
