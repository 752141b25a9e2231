//! The flags that several commands share.

use std::path::PathBuf;

use crate::cli::console::{Console, Outcome};
use crate::cli::platform::Settings;
use crate::ops::sops::{ConfigSearch, RuleOverrides, SopsFile};
use crate::sops::{AwsOptions, KeyKind, Recipient, RuleKind, Store};

#[derive(clap::Args)]
pub struct KeyFlags {
    /// An age identity file, SSH private key or armored PGP key; repeatable. Adds to the places that sops searches
    #[arg(long = "key", value_name = "FILE")]
    keys: Vec<String>,
    /// The sops program, for a file that Overseal cannot open, as with Huawei Cloud KMS
    #[arg(long, value_name = "PATH")]
    sops_command: Option<PathBuf>,
}

impl KeyFlags {
    pub fn settings(&self) -> Settings {
        Settings { key_files: self.keys.clone(), sops_command: self.sops_command.clone(), ..Settings::default() }
    }
}

// One file in, and one out.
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
    /// Reads the input.
    pub fn read(self, console: &Console, config: ConfigFlag) -> Outcome<SopsFile> {
        let file = self.file.filter(|file| file != "-");
        let content = console.read(file.as_deref())?;
        Ok(SopsFile {
            path: self.filename_override.or(file.clone()).unwrap_or_else(|| "standard input".to_owned()),
            content: Some(content.into()),
            input_type: self.input_type,
            output_type: self.output_type,
            ignore_mac: false,
            config: config.search(),
            in_place: self.in_place,
            output: self.output.or(file.filter(|_| self.in_place)),
        })
    }
}

// How a command decrypts the file that it is given.
#[derive(Default, clap::Args)]
pub struct OpenFlags {
    /// The file's format, if its name does not give it
    #[arg(long, value_name = "TYPE")]
    pub input_type: Option<Store>,
    /// Skip the MAC check
    #[arg(long)]
    pub ignore_mac: bool,
    /// An age identity file, SSH private key or armored PGP key; repeatable
    #[arg(long = "key", value_name = "FILE")]
    pub keys: Vec<String>,
}

impl OpenFlags {
    pub fn read(&self, console: &Console, path: &str) -> Outcome<SopsFile> {
        Ok(SopsFile {
            path: path.to_owned(),
            content: Some(console.read(Some(path))?.into()),
            input_type: self.input_type,
            ignore_mac: self.ignore_mac,
            config: ConfigSearch::FromWorkingFolder,
            ..SopsFile::default()
        })
    }
}

#[derive(clap::Args)]
pub struct ConfigFlag {
    /// The file to use in place of the nearest .sops.yaml at or above the working folder
    #[arg(long, value_name = "FILE", env = "SOPS_CONFIG")]
    config: Option<String>,
}

impl ConfigFlag {
    pub fn search(self) -> ConfigSearch {
        self.config.filter(|file| !file.is_empty()).map_or(ConfigSearch::FromWorkingFolder, ConfigSearch::Named)
    }
}

// What goes with the AWS KMS keys that other flags name.
#[derive(clap::Args)]
pub struct AwsFlags {
    /// The encryption context of the AWS KMS keys that flags name, as NAME:VALUE,NAME:VALUE
    #[arg(long, value_name = "PAIRS", value_parser = parse_context)]
    encryption_context: Option<AwsOptions>,
    /// The AWS profile to store with the AWS KMS keys that flags name
    #[arg(long, value_name = "NAME")]
    aws_profile: Option<String>,
}

fn parse_context(text: &str) -> Result<AwsOptions, &'static str> {
    let mut options = AwsOptions::default();
    for pair in text.split(',').filter(|_| !text.is_empty()) {
        let (name, value) = pair.split_once(':').ok_or("each pair must be NAME:VALUE")?;
        options.set(name, value);
    }
    Ok(options)
}

impl AwsFlags {
    /// The keys in the values of flags, each of which is a comma-separated list.
    pub fn recipients(&self, flags: [(KeyKind, &[String]); 6]) -> Vec<Recipient> {
        let profile = self.aws_profile.clone().unwrap_or_default();
        let options = AwsOptions { profile, ..self.encryption_context.clone().unwrap_or_default() };
        let keys =
            flags.iter().flat_map(|&(kind, lists)| lists.iter().flat_map(move |list| Recipient::list(kind, list)));
        keys.map(|key| key.with_aws(&options)).collect()
    }
}

// What overrides the creation rule of a new file.
#[derive(clap::Args)]
#[command(next_help_heading = "For a new file, in place of what .sops.yaml says")]
pub struct RuleFlags {
    /// age or SSH public keys, separated by commas
    #[arg(short, long, value_name = "RECIPIENTS", env = "SOPS_AGE_RECIPIENTS", hide_env_values = true)]
    age: Vec<String>,
    /// PGP fingerprints, separated by commas
    #[arg(short, long, value_name = "FINGERPRINTS", env = "SOPS_PGP_FP", hide_env_values = true)]
    pgp: Vec<String>,
    /// AWS KMS keys as ARN or ARN+ROLE, separated by commas
    #[arg(short, long, value_name = "ARNS", env = "SOPS_KMS_ARN", hide_env_values = true)]
    kms: Vec<String>,
    #[command(flatten)]
    aws: AwsFlags,
    /// GCP KMS keys as projects/P/locations/L/keyRings/R/cryptoKeys/K, separated by commas
    #[arg(long, value_name = "IDS", env = "SOPS_GCP_KMS_IDS", hide_env_values = true)]
    gcp_kms: Vec<String>,
    /// Azure Key Vault keys as https://VAULT/keys/NAME/VERSION, separated by commas
    #[arg(long, value_name = "URLS", env = "SOPS_AZURE_KEYVAULT_URLS", hide_env_values = true)]
    azure_kv: Vec<String>,
    /// Vault transit keys as https://SERVER/v1/ENGINE/keys/NAME, separated by commas
    #[arg(long, value_name = "URLS", env = "SOPS_VAULT_URIS", hide_env_values = true)]
    hc_vault_transit: Vec<String>,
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
    pub fn overrides(&self) -> RuleOverrides {
        RuleOverrides {
            recipients: self.aws.recipients([
                (KeyKind::Age, &self.age),
                (KeyKind::Pgp, &self.pgp),
                (KeyKind::AwsKms, &self.kms),
                (KeyKind::GcpKms, &self.gcp_kms),
                (KeyKind::AzureKeyVault, &self.azure_kv),
                (KeyKind::Vault, &self.hc_vault_transit),
            ]),
            pattern: self.pattern(),
            mac_only_encrypted: self.mac_only_encrypted,
        }
    }

    fn pattern(&self) -> Option<(RuleKind, String)> {
        let flags = [
            (RuleKind::EncryptedRegex, &self.encrypted_regex),
            (RuleKind::UnencryptedRegex, &self.unencrypted_regex),
            (RuleKind::EncryptedSuffix, &self.encrypted_suffix),
            (RuleKind::UnencryptedSuffix, &self.unencrypted_suffix),
            (RuleKind::EncryptedCommentRegex, &self.encrypted_comment_regex),
            (RuleKind::UnencryptedCommentRegex, &self.unencrypted_comment_regex),
        ];
        flags.into_iter().find_map(|(kind, flag)| Some((kind, flag.clone().filter(|text| !text.is_empty())?)))
    }
}
