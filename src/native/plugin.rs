//! Runs plugins as processes and containers.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base::{Result, path};

use super::files::Blocking;
use super::process;
use super::signals::Temporary;
use crate::host::DiskPath;
use crate::kustomize::plugin::{Container, Mount, PluginHost, Program, Ran};

/// Linux refuses a longer environment variable.
const MAX_VARIABLE_BYTES: usize = 131_000;

/// What the command line adds to every function.
#[derive(Default)]
pub struct NativePlugins {
    pub envs: Vec<String>,
    pub mounts: Vec<Mount>,
    pub as_current_user: bool,
}

impl PluginHost for NativePlugins {
    fn run(&self, program: &Program, DiskPath(folder): &DiskPath, input: &[u8]) -> Result<Ran> {
        let mut config_file = None;
        let mut command = match program {
            Program::Exec { path, args, envs } => {
                let mut command =
                    Command::new(if path.contains('/') { path::join(folder, path) } else { path.to_string() });
                let envs = envs.iter().map(|each| each.as_str()).chain(self.envs.iter().map(String::as_str));
                command.args(args.iter().map(|each| each.as_str())).envs(envs.filter_map(|each| each.split_once('=')));
                command
            }
            Program::Container(container) => self.docker(container, folder),
            Program::Legacy { path, config, args } => {
                let mut command = Command::new(find_legacy_plugin(path)?);
                let file = Temporary::new(|| Ok(tempfile::NamedTempFile::new()?.keep()?));
                let file = file.and_then(|(mut file, place)| file.write_all(config.as_bytes()).map(|()| place));
                let file = file.map_err(|error| fault!(Io, "cannot write the plugin's configuration: {error}"))?;
                command.arg(config_file.insert(file).path()).args(args).env("KUSTOMIZE_PLUGIN_CONFIG_ROOT", folder);
                command.envs((config.len() < MAX_VARIABLE_BYTES).then_some(("KUSTOMIZE_PLUGIN_CONFIG_STRING", config)));
                command
            }
        };
        let finished = process::run(command.current_dir(folder).stderr(Stdio::piped()), input)
            .map_err(|error| fault!(PluginFailed, "cannot run `{}`: {error}", command.get_program().display()))?;
        let output =
            if finished.status.success() { Ok(finished.output.to_vec()) } else { Err(finished.status.to_string()) };
        Ok(Ran { output, messages: finished.complaint })
    }

    fn relay(&self, messages: &str) {
        // There is nowhere left to report a failure to print.
        let _ = Blocking(io::stderr()).write_all(messages.as_bytes());
    }
}

impl NativePlugins {
    fn docker(&self, container: &Container, folder: &str) -> Command {
        let user = if self.as_current_user {
            format!("{}:{}", rustix::process::getuid().as_raw(), rustix::process::getgid().as_raw())
        } else {
            "nobody".to_owned()
        };
        let mut command = Command::new("docker");
        command.args(["run", "--rm", "-i", "--security-opt=no-new-privileges", "--user", &user]);
        command.args(["--network", if container.network { "host" } else { "none" }]);
        for Mount { kind, src, dst, rw } in container.mounts.iter().chain(&self.mounts) {
            let access = if *rw { "" } else { ",readonly" };
            command.arg("--mount").arg(format!("type={kind},source={},target={dst}{access}", path::join(folder, src)));
        }
        let given = container.envs.iter().map(|each| each.as_str()).chain(self.envs.iter().map(String::as_str));
        for variable in ["LOG_TO_STDERR=true", "STRUCTURED_RESULTS=true"].into_iter().chain(given) {
            command.args(["-e", variable]);
        }
        command.args(["--", &container.image]);
        command
    }
}

/// Looks below the first plugin home that exists.
fn find_legacy_plugin(relative: &str) -> Result<PathBuf> {
    let below = |variable, rest| {
        std::env::var_os(variable).filter(|value| !value.is_empty()).map(|value| Path::new(&value).join(rest))
    };
    let homes = [
        below("KUSTOMIZE_PLUGIN_HOME", ""),
        below("XDG_CONFIG_HOME", "kustomize/plugin"),
        below("HOME", ".config/kustomize/plugin"),
        below("HOME", "kustomize/plugin"),
    ];
    let home = homes.into_iter().flatten().find(|home| home.is_dir()).and_then(|home| std::path::absolute(home).ok());
    home.map(|home| home.join(relative.trim_start_matches('/'))).filter(|program| program.is_file()).ok_or_else(|| {
        fault!(PluginNotFound, "there is no plugin at `$KUSTOMIZE_PLUGIN_HOME{relative}`")
            .hint("a KRM function needs the annotation `config.kubernetes.io/function`; Go plugins are not supported")
    })
}
