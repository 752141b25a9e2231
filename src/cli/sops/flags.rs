//! The flags that several commands share.

use std::path::PathBuf;

use base::{Context, Result};

use crate::host::{Files, Run};
use crate::native::files::{self, Access};
use crate::native::keys::{SopsCommand, read_key_file};
use crate::native::{Machine, Setup};
use crate::sops::{Config, Format, KeyKind, Recipient, Recipients, Rule, RuleKind, Scope, Secret, Store};

#[derive(clap::Args)]
pub struct KeyFlags {
    /// An age identity file, SSH private key or armored PGP key; repeatable. Adds to the places that sops searches
    #[arg(long = "key", value_name = "FILE")]
    keys: Vec<String>,
    /// The sops program, for a file that no local key opens, as with a cloud KMS
    #[arg(long, value_name = "PATH")]
    sops_command: Option<PathBuf>,
}

impl KeyFlags {
    pub fn apply(&self, setup: &mut Setup) -> Result<()> {
        setup.sops_command = self.sops_command.clone().map(SopsCommand);
        add_keys(&self.keys, setup)
    }
}

pub fn add_keys(files: &[String], setup: &mut Setup) -> Result<()> {
    files.iter().try_for_each(|file| setup.keys.add(read_key_file("--key", file.as_ref())))
}

/// One file in, and one out.
#[derive(clap::Args)]
pub struct Filter {
    /// The file; standard input if it is absent or `-`
    file: Option<String>,
    /// Replace the file
    #[arg(short, long, requires = "file", conflicts_with = "output")]
    in_place: bool,
    /// Write to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<String>,
    /// The input's format, if its name does not give it
    #[arg(long, value_name = "TYPE")]
    input_type: Option<Store>,
    /// The output's format, if it is to differ from the input's
    #[arg(long, value_name = "TYPE")]
    output_type: Option<Store>,
    /// The name that picks the format and the creation rule, in place of the file's own
    #[arg(long, value_name = "NAME")]
    filename_override: Option<String>,
}

impl Filter {
    fn file(&self) -> Option<&str> {
        self.file.as_deref().filter(|file| *file != "-")
    }

    /// The path that the core knows the input by.
    pub fn path(&self, machine: &Machine) -> String {
        machine.files.absolute(self.filename_override.as_deref().or(self.file()).unwrap_or("standard input"))
    }

    pub fn read(&self) -> Result<Secret> {
        self.file()
            .map_or_else(files::read_standard_input, |file| files::read(file, || file.to_owned()))
            .map(Secret::from)
    }

    pub fn format(&self, config: Option<&Config>) -> Format {
        format(self.input_type, self.output_type, config)
    }

    /// Writes `result` where the flags say, and returns what is left to print.
    pub fn deliver(&self, result: Secret, access: Access) -> Result<Secret> {
        match self.output.as_deref().or(self.file().filter(|_| self.in_place)) {
            Some(target) => files::write_atomically(target, &result, access).map(|()| Secret::default()),
            None => Ok(result),
        }
    }
}

pub fn format(input: Option<Store>, output: Option<Store>, config: Option<&Config>) -> Format {
    Format { input, output, indents: config.map(|config| config.indents).unwrap_or_default() }
}

#[derive(clap::Args)]
pub struct ConfigFlag {
    /// The file to use in place of the nearest .sops.yaml at or above the working folder
    #[arg(long, value_name = "FILE", env = "SOPS_CONFIG")]
    config: Option<String>,
}

impl ConfigFlag {
    pub fn load(&self, machine: &Machine, run: &Run) -> Result<Option<Config>> {
        match self.config.as_deref().filter(|file| !file.is_empty()) {
            Some(file) => Config::read(run, &machine.files.absolute(file)).map(Some),
            None => Config::find(run, &machine.files.cwd),
        }
    }
}

/// What overrides the creation rule of a new file.
#[derive(clap::Args)]
#[command(next_help_heading = "For a new file, in place of what .sops.yaml says")]
pub struct RuleFlags {
    /// age or SSH public keys, separated by commas
    #[arg(short, long, value_name = "RECIPIENTS", env = "SOPS_AGE_RECIPIENTS", hide_env_values = true)]
    age: Vec<String>,
    /// PGP fingerprints, separated by commas
    #[arg(short, long, value_name = "FINGERPRINTS", env = "SOPS_PGP_FP", hide_env_values = true)]
    pgp: Vec<String>,
    /// Encrypt only what lies below keys that match
    #[arg(long, value_name = "REGEX", group = "rule")]
    encrypted_regex: Option<String>,
    /// Leave clear what lies below keys that match
    #[arg(long, value_name = "REGEX", group = "rule")]
    unencrypted_regex: Option<String>,
    /// Encrypt only what lies below keys with this ending
    #[arg(long, value_name = "SUFFIX", group = "rule")]
    encrypted_suffix: Option<String>,
    /// Leave clear what lies below keys with this ending [default: _unencrypted]
    #[arg(long, value_name = "SUFFIX", group = "rule")]
    unencrypted_suffix: Option<String>,
    /// Encrypt only what has a comment that matches
    #[arg(long, value_name = "REGEX", group = "rule")]
    encrypted_comment_regex: Option<String>,
    /// Leave clear what has a comment that matches
    #[arg(long, value_name = "REGEX", group = "rule")]
    unencrypted_comment_regex: Option<String>,
    /// Leave clear values out of the MAC, so that they can be edited by hand
    #[arg(long)]
    mac_only_encrypted: bool,
}

impl RuleFlags {
    /// The recipients and scope of the new file at `path`.
    pub fn resolve(&self, machine: &Machine, config: Option<&Config>, path: &str) -> Result<(Recipients, Scope)> {
        let rule = config.map(|config| config.rule_for(path)).transpose()?.flatten();
        let mut scope = rule.map(|rule| rule.scope.clone()).unwrap_or_default();
        scope.mac_only_encrypted |= self.mac_only_encrypted;
        if let Some((kind, pattern)) = self.pattern() {
            scope.rule = Rule::new(kind, pattern)?;
        }
        let lists = [(KeyKind::Age, &self.age), (KeyKind::Pgp, &self.pgp)];
        let given: Vec<_> = lists
            .iter()
            .flat_map(|&(kind, lists)| lists.iter().flat_map(move |list| Recipient::list(kind, list)))
            .collect();
        if !given.is_empty() {
            return Ok((Recipients::new(vec![given], 0), scope));
        }
        let Some(rule) = rule else {
            let why = match config {
                Some(config) => format!("no creation rule in `{}` matches it", machine.files.label(&config.path)),
                None => "there is no .sops.yaml in the working folder or above it".to_owned(),
            };
            return Err(fault!(SopsRecipients, "there is no key to encrypt `{}` to", machine.files.label(path))
                .note(why)
                .hint("name a public key with `--age`, or in a creation rule; `overseal keygen` makes one"));
        };
        rule.recipients.check_usable().at(rule.pos)?;
        Ok((rule.recipients.clone(), scope))
    }

    fn pattern(&self) -> Option<(RuleKind, &str)> {
        let flags = [
            (RuleKind::EncryptedRegex, &self.encrypted_regex),
            (RuleKind::UnencryptedRegex, &self.unencrypted_regex),
            (RuleKind::EncryptedSuffix, &self.encrypted_suffix),
            (RuleKind::UnencryptedSuffix, &self.unencrypted_suffix),
            (RuleKind::EncryptedCommentRegex, &self.encrypted_comment_regex),
            (RuleKind::UnencryptedCommentRegex, &self.unencrypted_comment_regex),
        ];
        flags.into_iter().find_map(|(kind, flag)| Some((kind, flag.as_deref().filter(|text| !text.is_empty())?)))
    }
}
