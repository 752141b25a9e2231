//! `overseal updatekeys` and `overseal rotate`.

use base::Result;

use super::flags::{AwsFlags, ConfigFlag, OpenFlags};
use crate::cli::console::{Console, Outcome};
use crate::cli::platform::{Machine, Stream};
use crate::host::{FileKind, Files};
use crate::ops::sops::{self as ops, KeyUpdate, Product, Rotation, SopsFile, SopsFiles};
use crate::sops::{KeyKind, Store};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  overseal updatekeys db.enc.yaml
  overseal updatekeys --yes .")]
pub struct UpdateKeys {
    /// SOPS files, and folders to search for them
    #[arg(required = true)]
    paths: Vec<String>,
    /// Do not ask before writing
    #[arg(short, long)]
    yes: bool,
    /// The files' format, if their names do not give it
    #[arg(long, value_name = "TYPE")]
    input_type: Option<Store>,
    #[command(flatten)]
    config: ConfigFlag,
    /// An age identity file, SSH private key or armored PGP key; repeatable
    #[arg(long = "key", value_name = "FILE")]
    pub keys: Vec<String>,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  overseal rotate --in-place .
  overseal rotate -i db.enc.yaml --rm-age age1...")]
pub struct Rotate {
    /// A SOPS file; with --in-place, any files and folders to search for them
    #[arg(required = true)]
    pub paths: Vec<String>,
    /// Replace the files
    #[arg(short, long, conflicts_with = "output")]
    in_place: bool,
    /// Write to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<String>,
    /// The output's format, if it is to differ from the input's
    #[arg(long, value_name = "TYPE")]
    output_type: Option<Store>,
    /// age or SSH public keys to add, separated by commas
    #[arg(long, value_name = "RECIPIENTS")]
    add_age: Vec<String>,
    /// age or SSH public keys to remove, separated by commas
    #[arg(long, value_name = "RECIPIENTS")]
    rm_age: Vec<String>,
    /// PGP fingerprints to add, separated by commas
    #[arg(long, value_name = "FINGERPRINTS")]
    add_pgp: Vec<String>,
    /// PGP fingerprints to remove, separated by commas
    #[arg(long, value_name = "FINGERPRINTS")]
    rm_pgp: Vec<String>,
    /// AWS KMS keys to add, separated by commas
    #[arg(long, value_name = "ARNS")]
    add_kms: Vec<String>,
    /// AWS KMS keys to remove, separated by commas
    #[arg(long, value_name = "ARNS")]
    rm_kms: Vec<String>,
    /// GCP KMS keys to add, separated by commas
    #[arg(long, value_name = "IDS")]
    add_gcp_kms: Vec<String>,
    /// GCP KMS keys to remove, separated by commas
    #[arg(long, value_name = "IDS")]
    rm_gcp_kms: Vec<String>,
    /// Azure Key Vault keys to add, separated by commas
    #[arg(long, value_name = "URLS")]
    add_azure_kv: Vec<String>,
    /// Azure Key Vault keys to remove, separated by commas
    #[arg(long, value_name = "URLS")]
    rm_azure_kv: Vec<String>,
    /// Vault transit keys to add, separated by commas
    #[arg(long, value_name = "URLS")]
    add_hc_vault_transit: Vec<String>,
    /// Vault transit keys to remove, separated by commas
    #[arg(long, value_name = "URLS")]
    rm_hc_vault_transit: Vec<String>,
    #[command(flatten)]
    aws: AwsFlags,
    #[command(flatten)]
    pub open: OpenFlags,
    #[command(flatten)]
    config: ConfigFlag,
}

impl UpdateKeys {
    pub fn run(self, console: &Console, machine: &Machine) -> Outcome<Product> {
        let request = SopsFiles { paths: self.paths, input_type: self.input_type, config: self.config.search() };
        let updates = console.report(ops::update_keys(&machine.services, &*machine.files, &request))?;
        console.print(describe(&updates).as_bytes())?;
        if updates.is_empty() || !(self.yes || confirm(console)?) {
            return Ok(Product::default());
        }
        let advice = match updates.iter().any(|update| !update.removed.is_empty()) {
            true => "A removed key can still get the data key from git's history. `overseal rotate -i` replaces it.\n",
            false => "",
        };
        let changes = updates.into_iter().flat_map(|update| update.changes).collect();
        Ok(Product { text: advice.as_bytes().to_vec().into(), changes })
    }
}

fn describe(updates: &[KeyUpdate]) -> String {
    let mut text = if updates.is_empty() { "No file needs other recipients.\n".to_owned() } else { String::new() };
    for KeyUpdate { label, added, removed, .. } in updates {
        text += &format!("{label}\n");
        text.extend(added.iter().map(|recipient| format!("  + {recipient}\n")));
        text.extend(removed.iter().map(|recipient| format!("  - {recipient}\n")));
        if added.is_empty() && removed.is_empty() {
            text += "  other key groups, of the same keys\n";
        }
    }
    text
}

fn confirm(console: &Console) -> Outcome<bool> {
    console.print(b"Write these changes? [y/N] ")?;
    let answer = match console.platform.is_terminal(Stream::Input) {
        #[cfg(feature = "native")]
        true => std::io::stdin()
            .lines()
            .next()
            .and_then(std::result::Result::ok)
            .map(|line| line + "\n")
            .unwrap_or_default()
            .into_bytes(),
        #[cfg(not(feature = "native"))]
        true => Vec::new(),
        false => console.read(None)?,
    };
    if answer.is_empty() {
        return Err(
            console.fail(&fault!(Usage, "there is no answer, so nothing is written").hint("`--yes` needs none"))
        );
    }
    Ok(matches!(answer.trim_ascii_start().first(), Some(b'y' | b'Y')))
}

impl Rotate {
    pub fn run(self, console: &Console, machine: &Machine) -> Outcome<Product> {
        let rotation = Rotation {
            add: self.aws.recipients([
                (KeyKind::Age, &self.add_age),
                (KeyKind::Pgp, &self.add_pgp),
                (KeyKind::AwsKms, &self.add_kms),
                (KeyKind::GcpKms, &self.add_gcp_kms),
                (KeyKind::AzureKeyVault, &self.add_azure_kv),
                (KeyKind::Vault, &self.add_hc_vault_transit),
            ]),
            remove: self.aws.recipients([
                (KeyKind::Age, &self.rm_age),
                (KeyKind::Pgp, &self.rm_pgp),
                (KeyKind::AwsKms, &self.rm_kms),
                (KeyKind::GcpKms, &self.rm_gcp_kms),
                (KeyKind::AzureKeyVault, &self.rm_azure_kv),
                (KeyKind::Vault, &self.rm_hc_vault_transit),
            ]),
        };
        let (services, files) = (&machine.services, &*machine.files);
        if !self.is_one_file(files).map_err(|fault| console.fail(&fault))? {
            let request =
                SopsFiles { paths: self.paths, input_type: self.open.input_type, config: self.config.search() };
            return console.report(ops::rotate_all(services, files, &request, &rotation));
        }
        let file = SopsFile {
            output_type: self.output_type,
            config: self.config.search(),
            output: self.output.or(self.in_place.then(|| self.paths[0].clone())),
            in_place: self.in_place,
            ..self.open.read(console, &self.paths[0])?
        };
        console.report(ops::rotate(services, files, &file, &rotation))
    }

    fn is_one_file(&self, files: &dyn Files) -> Result<bool> {
        let first = files.resolve(&files.absolute(&self.paths[0])).ok().flatten();
        let is_one = self.paths.len() == 1 && first.is_none_or(|found| found.kind == FileKind::File);
        if !is_one && (!self.in_place || self.output_type.is_some() || self.open.ignore_mac) {
            bail!(Usage, "several files need `--in-place`, and take neither `--output-type` nor `--ignore-mac`");
        }
        Ok(is_one)
    }
}
