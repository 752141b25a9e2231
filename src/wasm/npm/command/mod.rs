//! `npx overseal`: the commands of src/cli, with Node as their platform.

mod machine;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use base::{Result, path};
use wasm_bindgen::prelude::*;
use zeroize::Zeroizing;

use super::services::{Hooks, Setup};
use super::{files, host, to_json};
use crate::cli::platform::{Machine, Platform, Settings, Stream, needs_native};
use crate::host::{FileKind, Resolved};
use crate::kustomize::Services;
use crate::kustomize::plugin::Ran;
use crate::kustomize::plugin::launch::{CommandLine, Launcher, Processes};
use crate::ops::{Earlier, FileChange, OutputPlace};
use crate::secrets::vault;
use crate::sops::keys::KeySource;

const KEY_HINT: &str = "name the private key of one of the recipients with `--key FILE` or SOPS_AGE_KEY_FILE";

/// The first word is the program. Returns the exit status.
#[wasm_bindgen]
pub fn run_command(words: Vec<String>) -> u8 {
    crate::cli::run(&Node, words.into_iter().map(Into::into).collect())
}

struct Node;

impl Platform for Node {
    fn variables(&self) -> Vec<(String, String)> {
        serde_json::from_str::<BTreeMap<_, _>>(&machine::variables()).unwrap_or_default().into_iter().collect()
    }

    fn is_terminal(&self, stream: Stream) -> bool {
        machine::is_terminal(stream as u8)
    }

    fn read_input(&self, file: Option<&str>) -> Result<Vec<u8>> {
        machine::read_input(file).map_err(host::failure)
    }

    fn print(&self, parts: &mut dyn Iterator<Item = &[u8]>) -> Result<()> {
        machine::print(&parts.collect::<Vec<_>>().concat());
        Ok(())
    }

    fn complain(&self, text: &str) {
        machine::complain(text);
    }

    fn apply(&self, changes: &[FileChange]) -> Result<()> {
        if host::refusals() > 0 {
            return Ok(());
        }
        for change in changes {
            let staged = match change {
                FileChange::Folder { path, is_private } => machine::create_folder(path, *is_private),
                FileChange::File { path, content, is_private, earlier } => {
                    self.require_unchanged(path, earlier)?;
                    machine::stage(path, content, *is_private)
                }
            };
            staged.map_err(host::failure)?;
        }
        machine::commit().map_err(host::failure)
    }

    fn start(&self, settings: Settings) -> Result<Machine> {
        let native_only = [
            ("--sops-command", settings.sops_command.is_some()),
            ("--helm-command", settings.helm_command.is_some()),
            ("--git-credentials", !settings.git_credentials.is_empty()),
            ("--verify-signatures", settings.signers.is_some()),
        ];
        if let Some((flag, _)) = native_only.into_iter().find(|(_, is_set)| *is_set) {
            return Err(needs_native(flag));
        }
        for file in &settings.key_files {
            let content = Zeroizing::new(machine::add_key(file).map_err(host::failure)?);
            KeySource::parse(&format!("--key `{file}`"), &content).require_valid()?;
        }
        if let Some(root) = &settings.root {
            machine::confine_to(root).map_err(host::failure)?;
        }
        let setup = Setup {
            hooks: Hooks { remote: true, http: true, placeholders: false, key_service: false },
            policy: settings.policy,
            vault: Some(vault::Settings::new(self.variables())),
            key_hint: KEY_HINT,
            is_command: true,
        };
        let (files, services, _) = setup.start();
        let plugins = Arc::new(Launcher { processes: Node, settings: settings.plugins });
        Ok(Machine { files: Box::new(files), services: Services { plugins: Some(plugins), ..services } })
    }

    fn start_with_revision(&self, settings: Settings, name: &str, folders: &[String]) -> Result<(Machine, String)> {
        let started = self.start(settings)?;
        let folder = started.files.absolute(folders.first().map_or(".", String::as_str));
        Ok((started, machine::show_revision(name, &folder).map_err(host::failure)?))
    }

    fn ignored_by_git(&self, folder: &str, files: &[&str]) -> Result<BTreeSet<String>> {
        files::ignored_by_git(folder, files)
    }

    fn ask_git(&self, top: &str, arguments: &[&str]) -> Option<String> {
        files::ask_git(top, arguments)
    }
}

impl Node {
    fn require_unchanged(&self, file: &str, earlier: &Earlier<crate::sops::Secret>) -> Result<()> {
        match earlier {
            Earlier::Nothing if self.kind(file).is_some() => bail!(FileExists, "`{file}` exists, and is not replaced"),
            Earlier::Content(read) if self.content(file).is_none_or(|now| now != **read) => {
                bail!(FileChanged, "another program has changed `{file}` since it was read, so it is not replaced")
            }
            _ => Ok(()),
        }
    }
}

impl OutputPlace for Node {
    fn kind(&self, path: &str) -> Option<FileKind> {
        machine::is_folder(path).map(|is_folder| if is_folder { FileKind::Folder } else { FileKind::File })
    }

    fn content(&self, path: &str) -> Option<Vec<u8>> {
        machine::earlier_output(path)
    }
}

impl Processes for Node {
    fn run(&self, command: &CommandLine, input: &[u8]) -> Result<Ran> {
        let told = machine::run_program(&to_json(command), input)
            .map_err(|error| fault!(PluginFailed, "cannot run `{}`: {}", command.program, host::reason(error)))?;
        let [failure, messages] = told.try_into().unwrap_or_default();
        Ok(Ran { output: if failure.is_empty() { Ok(machine::program_output()) } else { Err(failure) }, messages })
    }

    fn relay(&self, messages: &str) {
        machine::complain(messages);
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.variables().into_iter().find_map(|(each, value)| (each == name).then_some(value))
    }

    fn locate(&self, file: &str) -> Option<Resolved> {
        self.kind(file).map(|kind| Resolved { path: path::join(&host::working_folder(), file), kind })
    }

    fn user(&self) -> String {
        machine::user()
    }
}
