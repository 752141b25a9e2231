//! What JavaScript asks for. It has checked the caller's options, and sets only those that the operation takes.

use base::path;
use serde::Deserialize;

use crate::kustomize::{Options, Reorder};
use crate::remote;
use crate::secrets::SecretMode;
use crate::sops::Store;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Request {
    pub operation: String,
    pub cwd: String,
    pub from_command_line: bool,
    pub has_remote: bool,
    pub has_placeholders: bool,
    pub path: String,
    pub strict: bool,
    pub ignore_mac: bool,
    secrets: SecretMode,
    load_restrictor: String,
    reorder: Option<Reorder>,
    managed_by_label: bool,
    enable_plugins: bool,
    enable_exec: bool,
    /// Overrides the mode that the function would choose for its host.
    pub function_secrets: Option<String>,

    pub output: String,
    pub output_is_folder: bool,
    pub mask: bool,
    pub show_secrets: bool,
    pub resource: Option<String>,
    pub field: Option<String>,
    pub before: String,
    pub after: String,
    pub paths: Vec<String>,

    /// The call's input stands for the file at `path`.
    pub has_content: bool,
    input_type: String,
    output_type: String,
    pub extract: Option<String>,
    pub config: Option<String>,
    pub recipients: Vec<String>,
    pub encrypted_regex: Option<String>,
    pub previous: Option<String>,
    pub post_quantum: bool,
}

impl Request {
    pub fn absolute(&self, path: &str) -> String {
        path::join(&self.cwd, path)
    }

    /// The SOPS file that the request is about.
    pub fn file(&self) -> String {
        self.absolute(&self.path)
    }

    /// The folder or URL to build.
    pub fn target(&self, written: &str) -> String {
        if remote::is_remote(written) { written.to_owned() } else { self.absolute(written) }
    }

    pub fn options(&self) -> Options {
        let mut options = Options {
            secrets: self.secrets,
            ignore_mac: self.ignore_mac,
            strict: self.strict,
            load_anywhere: self.load_restrictor == "LoadRestrictionsNone",
            reorder: self.reorder,
            managed_by_label: self.managed_by_label,
            ..Options::default()
        };
        options.plugins.enabled = self.enable_plugins;
        options.plugins.allow_exec = self.enable_exec;
        options.placeholders.enabled = self.has_placeholders;
        options
    }

    /// The stores of the input and of the output, where the caller named them.
    pub fn stores(&self) -> [Option<Store>; 2] {
        let all = [Store::Yaml, Store::Json, Store::Dotenv, Store::Ini, Store::Binary];
        [&self.input_type, &self.output_type].map(|name| all.into_iter().find(|store| store.name() == name))
    }
}
