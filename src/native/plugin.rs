//! Runs plugins as processes.

use std::io::{self, Write};
use std::process::{Command, Stdio};

use base::Result;

use super::files::{self, Blocking};
use super::process;
use super::signals::Temporary;
use crate::host::{FileKind, Resolved};
use crate::kustomize::plugin::Ran;
use crate::kustomize::plugin::launch::{CommandLine, Processes};

pub struct NativeProcesses;

impl Processes for NativeProcesses {
    fn run(&self, CommandLine { program, args, envs, folder, config }: &CommandLine, input: &[u8]) -> Result<Ran> {
        let write = |config: &String| {
            let (mut file, place) = Temporary::new(|| Ok(tempfile::NamedTempFile::new()?.keep()?))?;
            file.write_all(config.as_bytes()).map(|()| place)
        };
        let config_file = config.as_ref().map(write).transpose();
        let config_file =
            config_file.map_err(|error| fault!(Io, "cannot write the plugin's configuration: {error}"))?;
        let mut command = Command::new(program);
        command.args(config_file.iter().map(Temporary::path)).args(args).envs(envs.iter().cloned());
        let finished = process::run(command.current_dir(folder).stderr(Stdio::piped()), input)
            .map_err(|error| fault!(PluginFailed, "cannot run `{program}`: {error}"))?;
        let output =
            if finished.status.success() { Ok(finished.output.to_vec()) } else { Err(finished.status.to_string()) };
        Ok(Ran { output, messages: finished.complaint })
    }

    fn relay(&self, messages: &str) {
        // There is nowhere left to report a failure to print.
        let _ = Blocking(io::stderr()).write_all(messages.as_bytes());
    }

    fn variable(&self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }

    fn locate(&self, path: &str) -> Option<Resolved> {
        let path = std::path::absolute(path).ok()?;
        let kind = if path.metadata().ok()?.is_dir() { FileKind::Folder } else { FileKind::File };
        Some(Resolved { path: files::utf8(path).ok()?, kind })
    }

    fn user(&self) -> String {
        format!("{}:{}", rustix::process::getuid().as_raw(), rustix::process::getgid().as_raw())
    }
}
