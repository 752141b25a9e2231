//! PGP keys, from `--key` and through gpg.

use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::process::Command;

use crate::fixture::{Fixture, MANIFEST, have, line_with};
use crate::support::{OVERSEAL, run};

const DECRYPT: &[&str] = &["decrypt", "secret.yaml"];

/// A keyring with one key, which is also exported to `private.asc` and `public.asc`.
struct Keyring<'a> {
    fixture: &'a Fixture,
    fingerprint: String,
}

impl Keyring<'_> {
    fn new<'a>(fixture: &'a Fixture, primary: &str, subkey: &str, passphrase: &str) -> Keyring<'a> {
        fs::DirBuilder::new().mode(0o700).create(fixture.path("gnupg")).unwrap();
        fixture.write("gnupg/gpg-agent.conf", "s2k-count 65536\ndisable-scdaemon\n");
        let mut keyring = Keyring { fixture, fingerprint: String::new() };
        let gpg = |keyring: &Keyring, args: &[&str]| {
            let flags = ["--batch", "--pinentry-mode", "loopback", "--passphrase", passphrase];
            run(keyring.tool("gpg", &flags).args(args)).success()
        };
        gpg(&keyring, &["--quick-generate-key", "test key", primary, "cert", "never"]);
        let listing = gpg(&keyring, &["--list-keys", "--with-colons"]);
        keyring.fingerprint = line_with(&listing, "fpr:").split(':').nth(9).unwrap().to_owned();
        gpg(&keyring, &["--quick-add-key", &keyring.fingerprint, subkey, "encr", "never"]);
        fixture.write("private.asc", gpg(&keyring, &["--armor", "--export-secret-keys"]));
        fixture.write("public.asc", gpg(&keyring, &["--armor", "--export"]));
        keyring
    }

    fn tool(&self, program: &str, args: &[&str]) -> Command {
        let mut command = self.fixture.tool(program, args);
        command.env("GNUPGHOME", self.fixture.path("gnupg"));
        command
    }

    fn encrypt(&self, program: &str) {
        let encrypted = run(&mut self.tool(program, &["encrypt", "--pgp", &self.fingerprint, "clear.yaml"]));
        self.fixture.write("secret.yaml", encrypted.success());
    }
}

impl Drop for Keyring<'_> {
    /// Ends the agent that gpg started for this keyring.
    fn drop(&mut self) {
        run(&mut self.tool("gpgconf", &["--kill", "gpg-agent"]));
    }
}

#[test]
fn keys_work_both_ways_from_a_file_and_through_gpg() {
    if !have(&["sops", "gpg"]) {
        return;
    }
    for (primary, subkey) in [("ed25519", "cv25519"), ("rsa2048", "rsa2048")] {
        let fixture = Fixture::new();
        let keyring = Keyring::new(&fixture, primary, subkey, "");
        for (writer, reader) in [("sops", OVERSEAL), (OVERSEAL, "sops")] {
            keyring.encrypt(writer);
            assert_eq!(run(&mut keyring.tool(reader, DECRYPT)).success(), MANIFEST);
            assert_eq!(fixture.ours(&["decrypt", "--key", "private.asc", "secret.yaml"]).success(), MANIFEST);
        }
        fixture.encrypt(OVERSEAL, &["--pgp", &keyring.fingerprint, "--key", "public.asc"]);
        assert_eq!(run(&mut keyring.tool("sops", DECRYPT)).success(), MANIFEST);

        fixture
            .ours(&["decrypt", "--key", "public.asc", "secret.yaml"])
            .refusal(&[&keyring.fingerprint, "a public PGP key"]);
        assert!(!fixture.home().join(".gnupg").exists());
    }
}

#[test]
fn an_old_binary_keyring_is_read_without_gpg() {
    if !have(&["sops", "gpg"]) {
        return;
    }
    let fixture = Fixture::new();
    let keyring = Keyring::new(&fixture, "ed25519", "cv25519", "");
    keyring.encrypt("sops");
    fixture.write("old/secring.gpg", keyring.tool("gpg", &["--export-secret-keys"]).output().unwrap().stdout);
    let mut decrypt = fixture.tool(OVERSEAL, DECRYPT);
    assert_eq!(run(decrypt.env("GNUPGHOME", "old").env("SOPS_GPG_EXEC", "false")).success(), MANIFEST);
}

#[test]
fn a_passphrase_is_asked_for_on_a_terminal() {
    if !have(&["sops", "gpg", "script"]) {
        return;
    }
    let fixture = Fixture::new();
    Keyring::new(&fixture, "ed25519", "cv25519", "open sesame").encrypt("sops");
    let dialogue = [("`private.asc`: ", "wrong"), ("`private.asc`: ", "open sesame")];
    let (code, screen) = fixture.on_terminal("overseal decrypt --key private.asc secret.yaml", &dialogue);
    assert!(code == Some(0) && screen.ends_with(MANIFEST), "{screen}");
    fixture.ours(&["decrypt", "--key", "private.asc", "secret.yaml"]).refusal(&["needs a passphrase"]);
}
