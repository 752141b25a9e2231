//! The command line that starts each kind of plugin.

use base::{Result, path};
use serde::Serialize;

use super::{Container, Mount, PluginHost, Program, Ran};
use crate::host::{DiskPath, FileKind, Resolved};

/// Linux refuses a longer environment variable.
const MAX_VARIABLE_BYTES: usize = 131_000;

/// What the user adds to every function.
#[derive(Default)]
pub struct PluginSettings {
    pub envs: Vec<String>,
    pub mounts: Vec<Mount>,
    pub as_current_user: bool,
}

#[derive(Default, Serialize)]
pub struct CommandLine {
    pub program: String,
    pub args: Vec<String>,
    pub envs: Vec<(String, String)>,
    pub folder: String,
    /// Goes into a temporary file, whose path precedes `args`.
    pub config: Option<String>,
}

/// What a machine must offer for plugins to run on it.
pub trait Processes: Send + Sync {
    fn run(&self, command: &CommandLine, input: &[u8]) -> Result<Ran>;

    /// See [`PluginHost::relay`].
    fn relay(&self, messages: &str);

    fn variable(&self, name: &str) -> Option<String>;

    /// What is at `path`, which may start at the working folder and be outside the root.
    fn locate(&self, path: &str) -> Option<Resolved>;

    /// The user and the group, as `UID:GID`.
    fn user(&self) -> String;
}

pub struct Launcher<P> {
    pub processes: P,
    pub settings: PluginSettings,
}

impl<P: Processes> PluginHost for Launcher<P> {
    fn run(&self, program: &Program, DiskPath(folder): &DiskPath, input: &[u8]) -> Result<Ran> {
        let command = match program {
            Program::Exec { path, args, envs } => {
                let envs = envs.iter().map(|each| each.as_str()).chain(self.settings.envs.iter().map(String::as_str));
                let envs = envs.filter_map(|each| each.split_once('='));
                CommandLine {
                    program: if path.contains('/') { path::join(folder, path) } else { path.to_string() },
                    args: args.iter().map(ToString::to_string).collect(),
                    envs: envs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
                    ..CommandLine::default()
                }
            }
            Program::Container(container) => CommandLine {
                program: "docker".to_owned(),
                args: self.docker(container, folder),
                ..CommandLine::default()
            },
            Program::Legacy { path, config, args } => {
                let mut envs = vec![("KUSTOMIZE_PLUGIN_CONFIG_ROOT".to_owned(), folder.clone())];
                if config.len() < MAX_VARIABLE_BYTES {
                    envs.push(("KUSTOMIZE_PLUGIN_CONFIG_STRING".to_owned(), config.clone()));
                }
                let (program, config) = (self.find_legacy_plugin(path)?, Some(config.clone()));
                CommandLine { program, args: args.clone(), envs, config, ..CommandLine::default() }
            }
        };
        self.processes.run(&CommandLine { folder: folder.clone(), ..command }, input)
    }

    fn relay(&self, messages: &str) {
        self.processes.relay(messages);
    }
}

impl<P: Processes> Launcher<P> {
    fn docker(&self, container: &Container, folder: &str) -> Vec<String> {
        let user = if self.settings.as_current_user { self.processes.user() } else { "nobody".to_owned() };
        let network = if container.network { "host" } else { "none" };
        let start = ["run", "--rm", "-i", "--security-opt=no-new-privileges", "--user", &user, "--network", network];
        let mut args = Vec::from(start.map(str::to_owned));
        for Mount { kind, src, dst, rw } in container.mounts.iter().chain(&self.settings.mounts) {
            let (source, access) = (path::join(folder, src), if *rw { "" } else { ",readonly" });
            args.extend(["--mount".to_owned(), format!("type={kind},source={source},target={dst}{access}")]);
        }
        let given =
            container.envs.iter().map(|each| each.as_str()).chain(self.settings.envs.iter().map(String::as_str));
        for variable in ["LOG_TO_STDERR=true", "STRUCTURED_RESULTS=true"].into_iter().chain(given) {
            args.extend(["-e", variable].map(str::to_owned));
        }
        args.extend(["--", &container.image].map(str::to_owned));
        args
    }

    /// Looks below the first plugin home that exists.
    fn find_legacy_plugin(&self, relative: &str) -> Result<String> {
        let find = |path: &str, kind| self.processes.locate(path).filter(|found| found.kind == kind);
        let homes = [
            ("KUSTOMIZE_PLUGIN_HOME", "."),
            ("XDG_CONFIG_HOME", "kustomize/plugin"),
            ("HOME", ".config/kustomize/plugin"),
            ("HOME", "kustomize/plugin"),
        ];
        let home = homes.into_iter().find_map(|(variable, rest)| {
            let start = self.processes.variable(variable).filter(|value| !value.is_empty())?;
            find(&path::join(&start, rest), FileKind::Folder)
        });
        let program = home.and_then(|home| find(&format!("{}{relative}", home.path), FileKind::File));
        program.map(|found| found.path).ok_or_else(|| {
            fault!(PluginNotFound, "there is no plugin at `$KUSTOMIZE_PLUGIN_HOME{relative}`").hint(
                "a KRM function needs the annotation `config.kubernetes.io/function`; Go plugins are not supported",
            )
        })
    }
}
