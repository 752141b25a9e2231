//! The commands and flags for SOPS files and their keys.

#[cfg(feature = "native")]
mod edit;
#[cfg(feature = "native")]
mod editor;
mod flags;
mod git;
mod rekey;
#[cfg(feature = "native")]
pub mod stand_in;
#[cfg(feature = "native")]
mod unsaved;
mod values;

use base::Result;

use super::console::{Console, Outcome};
use super::platform::{Machine, Settings};
use crate::host::Run;
use crate::ops::sops::{Product, SopsFile};
use crate::ops::{self, OutputPath};
use crate::sops::Store;
pub use flags::KeyFlags;
use flags::{ConfigFlag, Filter, RuleFlags};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print the clear text of a SOPS file
    Decrypt(Decrypt),
    /// Encrypt a file as sops does
    Encrypt(Encrypt),
    /// The parsers add this one themselves, since Overseal's `edit` also has kustomize's commands.
    #[command(skip)]
    Edit(Edit),
    /// Make an age key
    Keygen(Keygen),
    /// Give SOPS files the recipients that .sops.yaml names
    #[command(name = "updatekeys")]
    UpdateKeys(rekey::UpdateKeys),
    /// Encrypt SOPS files anew, under new data keys
    Rotate(rekey::Rotate),
    /// Set one value in a SOPS file
    Set(values::Set),
    /// Remove one value from a SOPS file
    Unset(values::Unset),
    /// Run a command with a SOPS file's values as environment variables
    ExecEnv(values::ExecEnv),
    /// Run a command with a decrypted copy of a SOPS file
    ExecFile(values::ExecFile),
    /// Tell whether a file is a SOPS file
    #[command(name = "filestatus")]
    FileStatus(values::FileStatus),
    /// Have git merge and compare SOPS files by their values
    GitSetup(git::GitSetup),
    /// Merge two versions of a SOPS file key by key; git runs this
    GitMerge(git::GitMerge),
    /// Print a file, decrypted if it can be; git runs this
    GitShow(git::GitShow),
}

#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  overseal decrypt db.enc.yaml --key key.txt
  overseal decrypt db.enc.yaml --extract '["stringData"]["password"]'
  overseal decrypt --input-type dotenv --output-type json < app.enc.env"#)]
pub struct Decrypt {
    #[command(flatten)]
    filter: Filter,
    /// Print one value, such as ["stringData"]["password"] or ["hosts"][0]
    #[arg(long, value_name = "PATH", conflicts_with = "in_place")]
    extract: Option<String>,
    /// Skip the MAC check
    #[arg(long)]
    ignore_mac: bool,
    #[command(flatten)]
    config: ConfigFlag,
    #[command(flatten)]
    keys: KeyFlags,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  overseal encrypt --in-place db.enc.yaml
  overseal encrypt db.yaml -o db.enc.yaml --age age1... --encrypted-regex '^(data|stringData)$'
  overseal encrypt --filename-override db.enc.yaml < db.yaml")]
pub struct Encrypt {
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    rule: RuleFlags,
    #[command(flatten)]
    config: ConfigFlag,
    /// An armored PGP key to encrypt to, if gpg does not have it; repeatable
    #[arg(long = "key", value_name = "FILE")]
    keys: Vec<String>,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  overseal edit db.enc.yaml
  EDITOR=nano overseal edit new.enc.yaml --age age1...
  overseal edit set image web=registry.example.com/web:1.2.3")]
pub struct Edit {
    /// The SOPS file. A new one gets its recipients from the flags or from .sops.yaml
    #[arg(required = true)]
    file: Option<String>,
    /// The file's format, if its name does not give it
    #[arg(long, value_name = "TYPE")]
    input_type: Option<Store>,
    /// Skip the MAC check, and write a new MAC
    #[arg(long)]
    ignore_mac: bool,
    #[command(flatten)]
    rule: RuleFlags,
    #[command(flatten)]
    config: ConfigFlag,
    /// An age identity file, SSH private key or armored PGP key; repeatable
    #[arg(long = "key", value_name = "FILE")]
    keys: Vec<String>,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  overseal keygen -o ~/.config/sops/age/keys.txt
  overseal keygen --pq -o key.txt")]
pub struct Keygen {
    /// Write the key to this new file, and print its public key
    #[arg(short, long, value_name = "FILE")]
    output: Option<String>,
    /// Make a post-quantum hybrid key (ML-KEM-768 and X25519)
    #[arg(long)]
    pq: bool,
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        let machine = console.start(self.settings())?;
        self.run_on(console, &machine)
    }

    fn run_on(self, console: &Console, machine: &Machine) -> Outcome {
        let product = match self {
            Command::Decrypt(command) => command.run(console, machine)?,
            Command::Encrypt(command) => command.run(console, machine)?,
            Command::Keygen(command) => command.run(console, machine).map_err(|fault| console.fail(&fault))?,
            Command::UpdateKeys(command) => command.run(console, machine)?,
            Command::Rotate(command) => command.run(console, machine)?,
            Command::Set(command) => command.run(console, machine)?,
            Command::Unset(command) => command.run(console, machine)?,
            Command::FileStatus(command) => command.run(console, machine)?,
            Command::GitShow(command) => command.run(console, machine)?,
            #[cfg(feature = "native")]
            Command::Edit(command) => return command.run(console, machine).map(drop),
            #[cfg(feature = "native")]
            Command::ExecEnv(command) => return command.run(console, machine),
            #[cfg(feature = "native")]
            Command::ExecFile(command) => return command.run(console, machine),
            #[cfg(feature = "native")]
            Command::GitSetup(command) => command.run(console, machine)?,
            #[cfg(feature = "native")]
            Command::GitMerge(command) => return command.run(console, machine),
            #[cfg(not(feature = "native"))]
            other => return Err(console.fail(&super::platform::needs_native(other.name_of_native()))),
        };
        console.apply(&product.changes)?;
        console.print(&product.text)
    }

    /// The name of a command that starts another program.
    #[cfg(not(feature = "native"))]
    fn name_of_native(&self) -> &'static str {
        match self {
            Command::ExecEnv(_) => "overseal exec-env",
            Command::ExecFile(_) => "overseal exec-file",
            Command::GitSetup(_) => "overseal git-setup",
            Command::GitMerge(_) => "overseal git-merge",
            _ => "overseal edit",
        }
    }

    fn settings(&self) -> Settings {
        let key_files = match self {
            Command::Decrypt(Decrypt { keys, .. }) => return keys.settings(),
            Command::Encrypt(Encrypt { keys, .. })
            | Command::Edit(Edit { keys, .. })
            | Command::UpdateKeys(rekey::UpdateKeys { keys, .. }) => keys.clone(),
            Command::Set(values::Set { place, .. }) | Command::Unset(values::Unset { place, .. }) => {
                place.open.keys.clone()
            }
            Command::Rotate(rekey::Rotate { open, .. })
            | Command::ExecEnv(values::ExecEnv { open, .. })
            | Command::ExecFile(values::ExecFile { open, .. }) => open.keys.clone(),
            Command::Keygen(_)
            | Command::FileStatus(_)
            | Command::GitSetup(_)
            | Command::GitMerge(_)
            | Command::GitShow(_) => Vec::new(),
        };
        Settings { key_files, ..Settings::default() }
    }
}

impl Decrypt {
    fn run(self, console: &Console, machine: &Machine) -> Outcome<Product> {
        let file = self.filter.read(console, self.config)?;
        let request =
            ops::sops::Decrypt { file: SopsFile { ignore_mac: self.ignore_mac, ..file }, extract: self.extract };
        console.report(ops::sops::decrypt(&machine.services, &*machine.files, &request))
    }
}

impl Encrypt {
    fn run(self, console: &Console, machine: &Machine) -> Outcome<Product> {
        let file = self.filter.read(console, self.config)?;
        let request = ops::sops::Encrypt { file, rule: self.rule.overrides(), previous: None };
        console.report(ops::sops::encrypt(&machine.services, &*machine.files, &request))
    }
}

#[cfg(feature = "native")]
impl Edit {
    /// Tells whether the file was written.
    fn run(self, console: &Console, machine: &Machine) -> Outcome<bool> {
        let run = machine.start_run();
        console.conclude(&run, self.edit(machine, &run, console))
    }

    fn edit(self, machine: &Machine, run: &Run, console: &Console) -> Result<bool> {
        let path = self.file.as_deref().unwrap_or_default();
        let exists = run.files.resolve(&run.files.absolute(path))?.is_some();
        let file = SopsFile {
            path: path.to_owned(),
            content: exists.then(|| console.platform.read_input(Some(path))).transpose()?.map(Into::into),
            input_type: self.input_type,
            ignore_mac: self.ignore_mac,
            config: self.config.search(),
            ..SopsFile::default()
        };
        let (draft, clear) = ops::sops::start_editing(run, &machine.services.keys, &file, &self.rule.overrides())?;
        edit::Editing { file: path, encrypted: file.content, draft, clear, always_saves: self.ignore_mac }
            .run(run, console)
    }
}

impl Keygen {
    fn run(self, console: &Console, machine: &Machine) -> Result<Product> {
        let output = self.output.as_deref().map(|path| OutputPath { path, place: console.platform });
        let request = ops::sops::GenerateKey { post_quantum: self.pq, output };
        let key = ops::sops::generate_key(&*machine.services.host, &request)?;
        let text = if output.is_some() { format!("{}\n", key.recipient).into_bytes().into() } else { key.identity };
        Ok(Product { text, changes: key.changes })
    }
}
