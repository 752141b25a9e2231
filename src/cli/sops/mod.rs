//! The commands and flags for SOPS files and their keys.

mod editor;
mod flags;

use std::fs::{self, DirBuilder};
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::DirBuilderExt;

use base::Result;

use super::console::{Console, Outcome};
use crate::host::{Files, Run};
use crate::native::files::{self, Access};
use crate::native::{Machine, Setup};
use crate::sops::{self, DecryptOptions, Draft, Secret, Store};
use editor::Editor;
pub use flags::KeyFlags;
use flags::{ConfigFlag, Filter, RuleFlags};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the clear text of a SOPS file
    Decrypt(Decrypt),
    /// Encrypt a file as sops does
    Encrypt(Encrypt),
    /// Change or create a SOPS file in an editor
    Edit(Edit),
    /// Make an age key
    Keygen(Keygen),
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
  EDITOR=nano overseal edit new.enc.yaml --age age1...")]
pub struct Edit {
    /// The file. A new one gets its recipients from the flags or from .sops.yaml
    file: String,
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
        let machine = self.machine().map_err(|fault| console.fail(&fault))?;
        let run = machine.start_run();
        let printed = match &self {
            Command::Decrypt(command) => command.run(&machine, &run),
            Command::Encrypt(command) => command.run(&machine, &run),
            Command::Edit(command) => command.run(&machine, &run, console).map(|()| Secret::default()),
            Command::Keygen(command) => command.run(&machine),
        };
        console.print(&console.conclude(&run, printed)?)
    }

    fn machine(&self) -> Result<Machine> {
        let mut setup = Setup::new()?;
        match self {
            Command::Decrypt(Decrypt { keys, .. }) => keys.apply(&mut setup)?,
            Command::Encrypt(Encrypt { keys, .. }) | Command::Edit(Edit { keys, .. }) => {
                flags::add_keys(keys, &mut setup)?
            }
            Command::Keygen(_) => {}
        }
        Ok(setup.start())
    }
}

impl Decrypt {
    fn run(&self, machine: &Machine, run: &Run) -> Result<Secret> {
        let format = self.filter.format(self.config.load(machine, run)?.as_ref());
        let options = DecryptOptions { format, ignore_mac: self.ignore_mac, extract: self.extract.as_deref() };
        let clear =
            sops::decrypt(run, &machine.services.keys, &self.filter.path(machine), &self.filter.read()?, options)?;
        self.filter.deliver(clear, Access::Owner)
    }
}

impl Encrypt {
    fn run(&self, machine: &Machine, run: &Run) -> Result<Secret> {
        let (path, config) = (self.filter.path(machine), self.config.load(machine, run)?);
        let (recipients, scope) = self.rule.resolve(machine, config.as_ref(), &path)?;
        let format = self.filter.format(config.as_ref());
        let encrypted =
            sops::encrypt(run, &machine.services.keys, &path, &self.filter.read()?, &recipients, &scope, format)?;
        self.filter.deliver(encrypted.into(), Access::Usual)
    }
}

impl Edit {
    fn run(&self, machine: &Machine, run: &Run, console: &Console) -> Result<()> {
        let (draft, original) = self.start(machine, run)?;
        let editor = Editor::find()?;
        let mut text = original.clone();
        loop {
            text = editor.edit(base::path::file_name(&self.file), &text)?;
            if text == original && !self.ignore_mac {
                return Ok(());
            }
            match draft.encrypt(run, &text) {
                Ok(encrypted) => return files::write_atomically(&self.file, &encrypted, Access::Usual),
                Err(fault) if io::stdin().is_terminal() => {
                    let _ = console.conclude::<()>(run, Err(fault));
                    if !wants_another_try() {
                        bail!(EditAbandoned, "`{}` is unchanged", self.file);
                    }
                }
                Err(fault) => return Err(fault.note(format!("`{}` is unchanged", self.file))),
            }
        }
    }

    fn start(&self, machine: &Machine, run: &Run) -> Result<(Draft, Secret)> {
        let (path, config) = (machine.files.absolute(&self.file), self.config.load(machine, run)?);
        let format = flags::format(self.input_type, None, config.as_ref());
        if machine.files.resolve(&path)?.is_some() {
            let options = DecryptOptions { format, ignore_mac: self.ignore_mac, extract: None };
            return Draft::open(
                run,
                &machine.services.keys,
                &path,
                &files::read(&self.file, || self.file.clone())?,
                options,
            );
        }
        // Better to learn now than after typing that the file cannot be written.
        if machine.files.resolve(base::path::parent(&path))?.is_none() {
            bail!(FileNotFound, "the folder of `{}` does not exist", self.file);
        }
        let (recipients, scope) = self.rule.resolve(machine, config.as_ref(), &path)?;
        Ok((Draft::new(run, &machine.services.keys, &path, &recipients, &scope, format)?, Secret::default()))
    }
}

fn wants_another_try() -> bool {
    let _ = write!(io::stderr(), "Edit again? [Y/n] ");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).is_ok_and(|length| length > 0) && !answer.trim().starts_with(['n', 'N'])
}

impl Keygen {
    fn run(&self, machine: &Machine) -> Result<Secret> {
        let key = sops::generate_key(self.pq, machine.services.host.now())?;
        let Some(file) = &self.output else { return Ok(key.identity_file.as_bytes().to_vec().into()) };
        if fs::symlink_metadata(file).is_ok() {
            bail!(FileExists, "`{file}` exists, and a key file is never replaced");
        }
        let folder = base::path::parent(file);
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder)
            .map_err(|e| files::failure("create", folder, &e))?;
        files::write_atomically(file, key.identity_file.as_bytes(), Access::Owner)?;
        Ok(format!("{}\n", key.recipient).into_bytes().into())
    }
}
