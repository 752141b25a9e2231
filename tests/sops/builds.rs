//! Keys in a build, which opens many files on several threads.

use crate::fixture::{Fixture, MANIFEST, PASSWORD, have};
use crate::support::{OVERSEAL, run};

const FILES: usize = 6;

/// A kustomization of Secrets that are encrypted to `recipient`.
fn write_secrets(fixture: &Fixture, recipient: &str) {
    let mut kustomization = "resources:\n".to_owned();
    for index in 0..FILES {
        fixture.write("clear.yaml", MANIFEST.replace("name: db", &format!("name: db{index}")));
        fixture.write(&format!("{index}.yaml"), fixture.encrypt(OVERSEAL, &["--age", recipient]));
        kustomization += &format!("- {index}.yaml\n");
    }
    fixture.write("kustomization.yaml", kustomization);
}

#[test]
fn a_key_command_runs_once() {
    let fixture = Fixture::new();
    write_secrets(&fixture, &fixture.keygen("key.txt"));
    let command = fixture.script("print-key", "echo ran >> runs; cat key.txt");

    let built = fixture.ours_with("SOPS_AGE_KEY_CMD", command, &["build"]).success();

    assert_eq!((built.matches(PASSWORD).count(), fixture.read("runs").as_str()), (FILES, "ran\n"));
}

#[test]
fn a_passphrase_is_asked_for_once() {
    if !have(&["ssh-keygen", "script"]) {
        return;
    }
    let fixture = Fixture::new();
    run(&mut fixture.tool("ssh-keygen", &["-q", "-t", "ed25519", "-a", "1", "-N", "open sesame", "-f", "key"]))
        .success();
    write_secrets(&fixture, fixture.read("key.pub").trim());

    let (code, screen) = fixture.on_terminal("overseal build --key key", &[("`key`: ", "open sesame")]);

    assert_eq!((code, screen.matches("Passphrase").count(), screen.matches(PASSWORD).count()), (Some(0), 1, FILES));
}

#[test]
fn the_real_sops_gives_the_same_build_as_the_key() {
    if !have(&["sops"]) {
        return;
    }
    let fixture = Fixture::new();
    write_secrets(&fixture, &fixture.keygen("key.txt"));
    fixture.script("sops-with-key", r#"SOPS_AGE_KEY_FILE=key.txt exec sops "$@""#);

    let through_sops = fixture.ours(&["build", "--sops-command", "./sops-with-key"]).success();

    assert_eq!(through_sops, fixture.ours(&["build", "--key", "key.txt"]).success());
    assert_eq!(through_sops.matches(PASSWORD).count(), FILES);
}
