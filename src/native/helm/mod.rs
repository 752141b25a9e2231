//! Runs the helm program.

mod schema;

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use base::{Fault, Result};

use super::remote::logins;
use super::signals::Temporary;
use super::{files, process};
use crate::helm::{ChartFiles, HelmHost, Rendered, SchemaReference};
use crate::host::Files;

pub struct NativeHelm {
    pub command: PathBuf,
}

impl Default for NativeHelm {
    fn default() -> NativeHelm {
        NativeHelm { command: "helm".into() }
    }
}

impl NativeHelm {
    /// As under kustomize, helm gets an empty home, so none of the user's plugins takes part.
    fn command(&self, home: &Path, flags: &[String]) -> Command {
        let mut command = Command::new(&self.command);
        // A name template can read any variable, and a repository may be less trusted than the environment.
        if flags.iter().any(|flag| flag.starts_with("--name-template=")) {
            command.env_clear().envs(["PATH", "HOME"].into_iter().filter_map(|name| Some((name, env::var_os(name)?))));
        }
        command.envs(["HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELM_DATA_HOME"].map(|name| (name, home)));
        command.stderr(Stdio::piped());
        command
    }

    fn cannot_run(&self, error: &io::Error) -> Fault {
        fault!(HelmMissing, "cannot run `{}`: {error}", self.command.display())
            .hint("install helm 3 or 4, name the program with `--helm-command`, or use `--helm-engine builtin`")
    }

    /// Asked only after a failure, because starting helm takes as long as rendering a small chart.
    fn check_version(&self, home: &Path) -> Result<()> {
        let finished = process::run(self.command(home, &[]).args(["version", "--short"]), b"");
        let output = finished.map_err(|error| self.cannot_run(&error))?.output;
        match String::from_utf8_lossy(&output).split(|c: char| !c.is_ascii_digit()).find(|number| !number.is_empty()) {
            Some("3" | "4") => Ok(()),
            _ => Err(fault!(HelmMissing, "`{}` is neither helm 3 nor helm 4", self.command.display())
                .hint("name another program with `--helm-command`")),
        }
    }
}

impl HelmHost for NativeHelm {
    fn is_installed(&self) -> bool {
        let folders = env::var_os("PATH").unwrap_or_default();
        env::split_paths(&folders).any(|folder| folder.join(&self.command).is_file())
    }

    fn template(&self, chart: &ChartFiles, release: &str, flags: &[String], values: &str) -> Result<Rendered> {
        let no_scratch = |error| files::failure("write to", &env::temp_dir().to_string_lossy(), &error);
        let scratch = Temporary::folder()?;
        let (home, mut folder) = (scratch.path().join("home"), PathBuf::from(&chart.folder));
        if !chart.added.is_empty() {
            folder = scratch.path().join("chart");
            assemble(chart, &folder).map_err(no_scratch)?;
        }
        let mut command = self.command(&home, flags);
        command.args(["template", "--values=-"]).args(flags).arg("--");
        command.args(Some(release).filter(|name| !name.is_empty())).arg(folder);
        let finished = process::run(&mut command, values.as_bytes()).map_err(|error| self.cannot_run(&error))?;
        if finished.status.success() {
            return Ok(Rendered::Manifests(finished.output.to_vec()));
        }
        self.check_version(&home)?;
        let is_silent = finished.complaint.trim().is_empty();
        Ok(Rendered::Complaint(if is_silent {
            format!("it ended with {}", finished.status)
        } else {
            finished.complaint
        }))
    }

    fn schema_references(&self, files: &dyn Files, chart: &ChartFiles) -> Result<Vec<SchemaReference>> {
        schema::references(files, chart)
    }

    fn repository_named(&self, name: &str) -> Result<Option<String>> {
        Ok(logins::repositories(None)?.into_iter().find(|known| known.name == name).map(|known| known.url))
    }
}

/// Builds the chart with its added dependencies at `place`, out of links, so that the user's tree stays as it is.
fn assemble(chart: &ChartFiles, place: &Path) -> io::Result<()> {
    if chart.added.is_empty() {
        return symlink(&chart.folder, place);
    }
    let (own, charts) = (Path::new(&chart.folder), place.join("charts"));
    fs::create_dir_all(&charts)?;
    for name in files::Disk::default().list(&chart.folder)?.iter().filter(|name| *name != "charts") {
        symlink(own.join(name), place.join(name))?;
    }
    for present in fs::read_dir(own.join("charts")).into_iter().flatten() {
        let present = present?;
        symlink(present.path(), charts.join(present.file_name()))?;
    }
    chart
        .added
        .iter()
        .enumerate()
        .try_for_each(|(index, added)| assemble(added, &charts.join(format!("added-{index}"))))
}
