//! `check --against`: compares each build with that of another program.

use crate::host::Files;
use std::process::{Command, Stdio};

use base::{Fault, Result};

use crate::host::{Diagnostic, Severity};
use crate::inspect;
use crate::kustomize::build::{Builder, Output};
use crate::kustomize::{Options, Reorder};
use crate::native::Machine;
use crate::secrets::SecretMode;

pub struct OtherProgram<'a> {
    pub program: &'a str,
    pub machine: &'a Machine,
    pub options: &'a Options,
    pub show_secrets: bool,
}

impl OtherProgram<'_> {
    /// `folders` are written as on the command line. It fails only if the program cannot be run.
    pub fn compare_all(&self, folders: &[String], tick: &(dyn Fn() + Sync)) -> Result<Vec<Diagnostic>> {
        // The warnings of these builds are in the report already.
        let run = self.machine.start_run();
        let options = Options { secrets: SecretMode::Keep, record_history: true, ..self.options.clone() };
        let builder = Builder::new(&run, &self.machine.services, options);
        let compare = |folder: &String| self.compare(&builder, folder).inspect(|_| tick());
        let findings: Result<Vec<_>> = run.map_long_jobs(folders, compare).into_iter().collect();
        Ok(findings?.into_iter().flatten().map(|(fault, severity)| run.diagnostic(&fault, severity)).collect())
    }

    fn compare(&self, builder: &Builder, folder: &str) -> Result<Option<(Fault, Severity)>> {
        let (program, target) = (self.program, self.machine.files.absolute(folder));
        let ours = builder.build(&target).and_then(|output| Ok((output.yaml(builder.run)?, output)));
        // The other program knows nothing of the limits on what may be read or fetched.
        if ours.as_ref().is_err_and(|fault| fault.code.is_access_failure()) {
            return Ok(None);
        }
        let finding = match (ours, self.build(&target)?) {
            (Err(_), None) => return Ok(None),
            (Ok((ours, _)), Some(theirs)) if ours == theirs => return Ok(None),
            (Ok((_, output)), Some(theirs)) => (self.difference(&output, folder, &theirs)?, Severity::Error),
            (Err(cause), Some(_)) => {
                let fault = fault!(OutputDiffers, "`{program}` builds `{folder}`, but overseal does not");
                (fault.note_at(cause.pos, &cause.message).in_file(&target), Severity::Error)
            }
            // Its message may quote a Secret.
            (Ok((_, output)), None) => {
                let fault = fault!(NotCompared, "overseal builds `{folder}`, and `{program}` does not");
                (
                    fault.in_file(&output.layer.file).hint(format!("`{program} build {folder}` says why")),
                    Severity::Warning,
                )
            }
        };
        Ok(Some(finding))
    }

    /// What the program prints, if it succeeds.
    fn build(&self, target: &str) -> Result<Option<String>> {
        let options = self.options;
        let flags = [
            (options.load_anywhere, "--load-restrictor=LoadRestrictionsNone"),
            (options.reorder == Some(Reorder::Legacy), "--reorder=legacy"),
            (options.reorder == Some(Reorder::None), "--reorder=none"),
            (options.managed_by_label, "--enable-managedby-label"),
            (options.helm.enabled, "--enable-helm"),
            (options.plugins.enabled, "--enable-alpha-plugins"),
            (options.plugins.allow_exec, "--enable-exec"),
            (options.plugins.allow_network, "--network"),
        ];
        let mut command = Command::new(self.program);
        command.arg("build").args(flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag)).arg(target);
        if options.helm.enabled {
            command.arg("--helm-command").arg(&self.machine.helm.command);
            command.arg(format!("--helm-kube-version={}", options.helm.kube_version));
            command.args(options.helm.api_versions.iter().map(|version| format!("--helm-api-versions={version}")));
        }
        let output = command.stdin(Stdio::null()).output().map_err(|error| {
            fault!(Io, "cannot run `{}`: {error}", self.program).hint("`--against` takes a program's name or path")
        })?;
        Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned()))
    }

    fn difference(&self, output: &Output, folder: &str, theirs: &str) -> Result<Fault> {
        let fault = fault!(OutputDiffers, "the output of `{folder}` differs from that of `{}`", self.program);
        Ok(inspect::first_difference(output, theirs, self.show_secrets, fault)?.in_file(&output.layer.file))
    }
}
