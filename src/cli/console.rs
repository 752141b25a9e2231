//! Standard output and standard error.

use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};

use base::{Fault, Result, Sources};

use crate::host::{self, Diagnostic, Run, Severity};
use crate::kustomize::build::Builder;
use crate::native::files::Blocking;
use crate::native::output;
use crate::ops::FileChange;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum ErrorFormat {
    Text,
    /// One JSON object a line
    Json,
}

/// A status other than 0, whose cause has been printed.
pub struct Exit(pub u8);

pub type Outcome<T = ()> = std::result::Result<T, Exit>;

pub struct Console {
    format: ErrorFormat,
}

impl Console {
    pub fn new(format: ErrorFormat) -> Console {
        Console { format }
    }

    pub fn show(&self, diagnostic: &Diagnostic) {
        let text = match self.format {
            ErrorFormat::Text if wants_colour() => format!("{diagnostic:#}\n\n"),
            ErrorFormat::Text => format!("{diagnostic}\n\n"),
            ErrorFormat::Json => serde_json::to_string(diagnostic).unwrap_or_default() + "\n",
        };
        // There is nowhere left to report a failure to print.
        let _ = Blocking(io::stderr()).write_all(text.as_bytes());
    }

    /// Prints a fault that arose outside any run.
    pub fn fail(&self, fault: &Fault) -> Exit {
        self.show(&Diagnostic::resolve(fault, Severity::Error, &Sources::default(), &str::to_owned));
        Exit(1)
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
        output::apply(changes).map_err(|fault| self.fail(&fault))
    }

    /// Prints the command's result.
    pub fn print(&self, output: &[u8]) -> Outcome {
        self.print_all([output])
    }

    /// Prints YAML documents as one stream.
    pub fn print_documents(&self, documents: &[String]) -> Outcome {
        self.print_all(documents.iter().flat_map(|text| ["---\n", text]).skip(1).map(str::as_bytes))
    }

    /// A reader that has seen enough, such as `head`, is no failure.
    fn print_all<'a>(&self, parts: impl IntoIterator<Item = &'a [u8]>) -> Outcome {
        let mut stdout = BufWriter::with_capacity(1 << 16, Blocking(io::stdout().lock()));
        match parts.into_iter().try_for_each(|part| stdout.write_all(part)).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(self.fail(&fault!(Io, "cannot write to standard output: {error}")))
            }
            _ => Ok(()),
        }
    }
}

fn wants_colour() -> bool {
    io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
