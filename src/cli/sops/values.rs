//! The commands that change or use the values of one SOPS file: `set`, `unset`, `filestatus`, `exec-env`, `exec-file`.

use super::flags::{ConfigFlag, OpenFlags};
use crate::cli::console::{Console, Exit, Outcome};
use crate::cli::platform::Machine;
#[cfg(feature = "native")]
use crate::native::exec;
use crate::ops::sops::{self as ops, Decrypt, Product, SetValue, SopsFile};
use crate::sops::Store;

#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  overseal set db.enc.yaml '["spec"]["replicas"]' 3
  overseal set db.enc.yaml '["stringData"]["password"]' --value-stdin < password.json"#)]
pub struct Set {
    #[command(flatten)]
    pub place: Place,
    /// The value as JSON. Other users can see a command's arguments, so pass a secret with --value-stdin
    #[arg(required_unless_present = "value_stdin", allow_negative_numbers = true)]
    value: Option<String>,
    /// VALUE names a file that holds the JSON
    #[arg(long)]
    value_file: bool,
    /// Read the JSON from standard input
    #[arg(long, conflicts_with_all = ["value", "value_file"])]
    value_stdin: bool,
}

#[derive(clap::Args)]
#[command(after_help = r#"Example:
  overseal unset db.enc.yaml '["stringData"]["password"]'"#)]
pub struct Unset {
    #[command(flatten)]
    pub place: Place,
    /// Succeed if there is no such value
    #[arg(long)]
    idempotent: bool,
}

#[derive(clap::Args)]
pub struct Place {
    /// The SOPS file
    pub file: String,
    /// The value's place, such as ["stringData"]["password"] or ["hosts"][0]
    pub path: String,
    #[command(flatten)]
    pub open: OpenFlags,
    #[command(flatten)]
    config: ConfigFlag,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  overseal filestatus db.enc.yaml")]
pub struct FileStatus {
    /// The file
    file: String,
    /// The file's format, if its name does not give it
    #[arg(long, value_name = "TYPE")]
    input_type: Option<Store>,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  overseal exec-env cloud.enc.env 'terraform apply'")]
pub struct ExecEnv {
    /// A SOPS file with no maps or lists below its top level
    pub file: String,
    /// A line for /bin/sh
    command: String,
    /// Pass on no other variables
    #[arg(long)]
    pristine: bool,
    /// Start the command, and do not wait for it
    #[arg(long)]
    background: bool,
    #[command(flatten)]
    pub open: OpenFlags,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  overseal exec-file values.enc.yaml 'helm template chart --values {}'")]
pub struct ExecFile {
    /// The SOPS file
    pub file: String,
    /// A line for /bin/sh, in which {} stands for the decrypted file
    command: String,
    /// Give a plain file, in place of a pipe that can be read once
    #[arg(long)]
    no_fifo: bool,
    /// The decrypted file's name
    #[arg(long, value_name = "NAME", default_value = "tmp-file")]
    filename: String,
    /// The decrypted file's format, if it is to differ from the input's
    #[arg(long, value_name = "TYPE")]
    output_type: Option<Store>,
    #[command(flatten)]
    pub open: OpenFlags,
}

impl Set {
    pub fn run(self, console: &Console, machine: &Machine) -> Outcome<Product> {
        let json = match &self.value {
            Some(json) if !self.value_file => json.clone(),
            file => yaml::decode_text(console.read(file.as_deref())?).map_err(|fault| console.fail(&fault))?,
        };
        self.place.change(console, machine, Some(json), false)
    }
}

impl Unset {
    pub fn run(self, console: &Console, machine: &Machine) -> Outcome<Product> {
        self.place.change(console, machine, None, self.idempotent)
    }
}

impl Place {
    fn change(self, console: &Console, machine: &Machine, json: Option<String>, idempotent: bool) -> Outcome<Product> {
        let file = self.open.read(console, &self.file)?;
        let file = SopsFile { config: self.config.search(), output: Some(self.file), in_place: true, ..file };
        let request = SetValue { file, path: self.path, json, idempotent };
        console.report(ops::set_value(&machine.services, &*machine.files, &request))
    }
}

impl FileStatus {
    pub fn run(self, console: &Console, machine: &Machine) -> Outcome<Product> {
        let file = OpenFlags { input_type: self.input_type, ..OpenFlags::default() }.read(console, &self.file)?;
        let is_encrypted = console.report(ops::is_encrypted(&machine.services, &*machine.files, &file))?;
        Ok(Product { text: format!("{{\"encrypted\":{is_encrypted}}}\n").into_bytes().into(), changes: Vec::new() })
    }
}

#[cfg(feature = "native")]
impl ExecEnv {
    pub fn run(self, console: &Console, machine: &Machine) -> Outcome {
        let file = self.open.read(console, &self.file)?;
        let variables = console.report(ops::variables(&machine.services, &*machine.files, &file))?;
        exec::with_variables(&self.command, &variables, self.pristine, self.background)
            .map_err(|fault| console.fail(&fault))
    }
}

#[cfg(feature = "native")]
impl ExecFile {
    pub fn run(self, console: &Console, machine: &Machine) -> Outcome {
        let file = SopsFile { output_type: self.output_type, ..self.open.read(console, &self.file)? };
        let clear =
            console.report(ops::decrypt(&machine.services, &*machine.files, &Decrypt { file, extract: None }))?;
        match exec::with_file(&self.command, &self.filename, clear.text, !self.no_fifo) {
            Ok(0) => Ok(()),
            Ok(status) => Err(Exit(status)),
            Err(fault) => Err(console.fail(&fault)),
        }
    }
}
