//! Requires a commit or tag to be signed by one of the given keys.

use std::fs;
use std::path::Path;
use std::process::Command;

use base::Result;

use super::repository::Repository;
use super::{FETCHED, failure};
use crate::native::files;
use crate::native::remote::tree;
use crate::remote::RemoteSource;

const PGP_ARMOR: &str = "-----BEGIN PGP PUBLIC KEY BLOCK-----";

/// Armored PGP public keys, or SSH keys in the form of ssh-keygen's allowed signers or of `.pub` files.
pub struct Signers {
    label: String,
    pub text: String,
}

impl Signers {
    pub fn read(path: &str) -> Result<Signers> {
        let text = String::from_utf8(files::read(path, || path.to_owned())?).unwrap_or_default();
        if text.contains("PRIVATE KEY") || !(text.contains(PGP_ARMOR) || text.split_whitespace().any(is_ssh_key_type)) {
            return Err(fault!(RemoteCredentials, "`{path}` is not a list of public keys")
                .hint("give SSH keys, one per line, or the output of `gpg --armor --export`"));
        }
        Ok(Signers { label: path.to_owned(), text })
    }

    pub fn verify(&self, repository: &Repository, origin: &RemoteSource, commit: &str) -> Result<()> {
        // A keyring of its own, so that no key counts because the user happens to have it.
        let home = repository.scratch();
        let write = |name, text: &str| fs::write(home.join(name), text).map_err(tree::failure("write to", home));
        write("gpg.conf", "no-autostart\ntrust-model always\n")?;
        write("allowed-signers", &self.allowed_signers())?;
        if self.text.contains(PGP_ARMOR) {
            write("keys.asc", &self.text)?;
            repository.run_locally(
                Command::new("gpg").env("GNUPGHOME", home).args(["--batch", "--import"]).arg(home.join("keys.asc")),
            )?;
        }
        let mut printed = String::new();
        let tag = is_tag_of(repository, origin, commit).then_some(["verify-tag", FETCHED]);
        for arguments in tag.into_iter().chain([["verify-commit", commit]]) {
            let output = repository.run_locally(verifier(repository, home).args(arguments))?;
            if output.status.success() {
                return Ok(());
            }
            printed += &String::from_utf8_lossy(&output.stderr);
        }
        let fault = fault!(RemoteUnsigned, "`{origin}` (commit {commit}) is not signed by any key in `{}`", self.label);
        Err(failure::quote(fault, &printed))
    }

    /// A bare public key is given a name, which the format asks for.
    fn allowed_signers(&self) -> String {
        let lines = self.text.lines().filter(|line| line.split_whitespace().any(is_ssh_key_type));
        lines.map(|line| format!("{}{line}\n", if is_ssh_key_type(line) { "signer " } else { "" })).collect()
    }
}

fn is_ssh_key_type(word: &str) -> bool {
    ["ssh-ed25519", "ssh-rsa", "ecdsa-sha2-", "sk-ssh-", "sk-ecdsa-"].iter().any(|start| word.starts_with(start))
}

fn verifier(repository: &Repository, home: &Path) -> Command {
    let mut git = repository.plain_git();
    git.env("GNUPGHOME", home).arg("-c").arg(format!("gpg.ssh.allowedSignersFile={}/allowed-signers", home.display()));
    git
}

/// The name inside the tag must be the one asked for, or an old signed release could be served as a new one.
fn is_tag_of(repository: &Repository, origin: &RemoteSource, commit: &str) -> bool {
    let name = origin.reference.trim_start_matches("refs/").trim_start_matches("tags/");
    let start = format!("object {commit}\ntype commit\ntag {name}\n");
    repository.local(&["cat-file", "tag", FETCHED]).is_ok_and(|tag| tag.starts_with(&start))
}
