//! Standard output and standard error.

use std::io::{self, ErrorKind, Write};

use crate::diag::{Diagnostic, Fault, Result, Severity};
use crate::session::Session;
use crate::source::Sources;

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
            ErrorFormat::Text => diagnostic.to_string(),
            ErrorFormat::Json => serde_json::to_string(diagnostic).unwrap_or_default(),
        };
        // There is nowhere left to report a failure to print.
        let _ = writeln!(io::stderr(), "{text}");
    }

    /// Prints a fault that arose outside any session.
    pub fn fail(&self, fault: &Fault) -> Exit {
        self.show(&Diagnostic::resolve(fault, Severity::Error, &Sources::default(), &str::to_owned));
        Exit(1)
    }

    /// Prints the session's warnings, and then the fault if there is one.
    pub fn conclude<T>(&self, session: &Session, result: Result<T>) -> Outcome<T> {
        session.take_warnings().iter().for_each(|warning| self.show(warning));
        result.map_err(|fault| {
            self.show(&session.diagnostic(&fault, Severity::Error));
            Exit(1)
        })
    }

    /// Prints the command's result. A reader that has seen enough, such as `head`, is no failure.
    pub fn print(&self, output: &[u8]) -> Outcome {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(output).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(self.fail(&fault!("io", "cannot write to standard output: {error}")))
            }
            _ => Ok(()),
        }
    }
}
