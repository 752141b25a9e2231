//! age and SSH keys: their kinds, the places where they are found, and key groups.

use std::fs;

use bech32::{Bech32, Hrp};

use crate::fixture::{Fixture, MANIFEST, PASSWORD, have, line_with};
use crate::support::{OVERSEAL, run};

const DECRYPT: &[&str] = &["decrypt", "secret.yaml"];

/// Each program opens what the other encrypted to `recipient`, with the key that `variable` names.
fn check_both_ways(fixture: &Fixture, recipient: &str, variable: &str, key_file: &str) {
    for (writer, reader) in [("sops", OVERSEAL), (OVERSEAL, "sops")] {
        fixture.encrypt(writer, &["--age", recipient]);
        assert_eq!(run(fixture.tool(reader, DECRYPT).env(variable, key_file)).success(), MANIFEST);
    }
    assert_eq!(fixture.ours(&["decrypt", "--key", key_file, "secret.yaml"]).success(), MANIFEST);
    fixture.ours(DECRYPT).refusal(&["no key opens `secret.yaml`"]);
}

fn ssh_key(fixture: &Fixture, kind: &str, passphrase: &str) -> String {
    let flags = ["-q", "-t", kind, "-b", "2048", "-N", passphrase, "-C", "a comment", "-f", kind];
    run(&mut fixture.tool("ssh-keygen", &flags)).success();
    fixture.read(&format!("{kind}.pub")).trim().to_owned()
}

#[test]
fn x25519_and_hybrid_keys_are_interchangeable_with_those_of_age() {
    if !have(&["sops", "age-keygen"]) {
        return;
    }
    for (our_flags, their_flags, prefix) in [(&[][..], &[][..], "age1"), (&["--pq"], &["-pq"], "age1pq1")] {
        let fixture = Fixture::new();
        let recipient_of = |file| run(&mut fixture.tool("age-keygen", &["-y", file])).success();
        let printed = run(fixture.tool(OVERSEAL, &["keygen", "-o", "ours.txt"]).args(our_flags)).success();
        assert!(printed.starts_with(prefix));
        assert_eq!(printed, recipient_of("ours.txt"));
        run(fixture.tool("age-keygen", their_flags).args(["-o", "theirs.txt"])).success();
        for file in ["ours.txt", "theirs.txt"] {
            check_both_ways(&fixture, recipient_of(file).trim(), "SOPS_AGE_KEY_FILE", file);
        }
    }
}

#[test]
fn ssh_keys_work_both_ways_and_are_found_in_the_home_folder() {
    if !have(&["sops", "ssh-keygen"]) {
        return;
    }
    for kind in ["ed25519", "rsa"] {
        let fixture = Fixture::new();
        check_both_ways(&fixture, &ssh_key(&fixture, kind, ""), "SOPS_AGE_SSH_PRIVATE_KEY_FILE", kind);
        assert_eq!(
            fixture.ours_with("SOPS_AGE_SSH_PRIVATE_KEY_CMD", format!("cat {kind}"), DECRYPT).success(),
            MANIFEST
        );

        fs::create_dir(fixture.home().join(".ssh")).unwrap();
        fs::rename(fixture.path(kind), fixture.home().join(format!(".ssh/id_{kind}"))).unwrap();
        assert_eq!(fixture.ours(DECRYPT).success(), MANIFEST);
    }
}

#[test]
fn each_place_is_searched_and_a_broken_one_is_passed_over() {
    let fixture = Fixture::new();
    fixture.encrypt(OVERSEAL, &["--age", &fixture.keygen("key.txt")]);
    let (file, other) = (fixture.read("key.txt"), fs::read_to_string(fixture.own_key()).unwrap());
    let on_one_line = format!("{} {}", line_with(&other, "AGE-"), line_with(&file, "AGE-"));
    fixture.write("private keys/age-secret-key-crlf.txt", format!("\u{feff}{other}\n{file}").replace('\n', "\r\n"));
    fixture.write("xdg/sops/age/keys.txt", &file);
    for (variable, value) in [
        ("SOPS_AGE_KEY", on_one_line.as_str()),
        ("SOPS_AGE_KEY_FILE", "private keys/age-secret-key-crlf.txt"),
        ("SOPS_AGE_KEY_CMD", "cat 'key.txt'"),
        ("XDG_CONFIG_HOME", "xdg"),
    ] {
        let mut command = fixture.tool(OVERSEAL, DECRYPT);
        command.env("SOPS_AGE_KEY", "no key").env("SOPS_AGE_KEY_FILE", "absent").env("SOPS_AGE_KEY_CMD", "false");
        assert_eq!(run(command.env(variable, value)).success(), MANIFEST, "{variable}");
    }
}

#[test]
fn a_key_command_learns_the_recipient_and_runs_only_when_needed() {
    let fixture = Fixture::new();
    let recipient = fixture.keygen("key.txt");
    let command = fixture.script("print-key", r#"echo "$SOPS_AGE_RECIPIENT" >> asked; cat key.txt"#);

    fixture.encrypt(OVERSEAL, &["--age", &format!("{recipient},{}", fixture.recipient)]);
    assert_eq!(fixture.ours_with("SOPS_AGE_KEY_CMD", &command, DECRYPT).success(), MANIFEST);
    assert!(!fixture.path("asked").exists());

    fixture.encrypt(OVERSEAL, &["--age", &recipient]);
    assert_eq!(fixture.ours_with("SOPS_AGE_KEY_CMD", &command, DECRYPT).success(), MANIFEST);
    assert_eq!(fixture.read("asked"), recipient + "\n");
}

#[test]
fn a_key_is_tried_whatever_recipient_the_file_names() {
    let fixture = Fixture::new();
    fixture.write("secret.yaml", fixture.encrypt_secret().replace(&fixture.recipient, &fixture.keygen("other.txt")));
    assert_eq!(fixture.ours(DECRYPT).success(), MANIFEST);
}

#[test]
fn a_missing_key_names_the_file_its_recipients_and_the_places_searched() {
    let fixture = Fixture::new();
    let recipient = fixture.keygen("key.txt");
    fixture.encrypt(OVERSEAL, &["--age", &recipient]);
    let mut command = fixture.tool(OVERSEAL, DECRYPT);
    run(command.env("SOPS_AGE_KEY_FILE", "absent.txt").env("SOPS_AGE_KEY_CMD", "false")).refusal(&[
        "no key opens `secret.yaml`",
        &recipient,
        "SOPS_AGE_KEY_FILE `absent.txt` (no such file)",
        "SOPS_AGE_KEY_CMD (it failed with exit status: 1)",
        "sops/age/keys.txt` (1 key)",
        ".ssh/id_ed25519",
        "--key FILE",
    ]);
}

#[test]
fn a_private_key_in_the_wrong_place_is_never_shown() {
    let fixture = Fixture::new();
    fixture.encrypt(OVERSEAL, &["--age", &fixture.keygen("key.txt")]);
    let file = fixture.read("key.txt");
    let key = line_with(&file, "AGE-");
    fixture.write("typo.txt", format!("{key}Q\n"));
    fixture.write("rules.yaml", format!("creation_rules:\n- age: {key}\n"));
    for message in [
        fixture.ours_with("SOPS_AGE_KEY_FILE", key, DECRYPT).refusal(&["must name a file"]),
        fixture.ours_with("SOPS_AGE_KEY_CMD", key, DECRYPT).refusal(&["cannot be run"]),
        fixture.ours_with("SOPS_AGE_KEY", format!("{key}Q"), DECRYPT).refusal(&["line 1 is not an age identity"]),
        fixture.ours(&["decrypt", "--key", key, "secret.yaml"]).refusal(&["must name a file"]),
        fixture.ours(&["decrypt", "--key", "typo.txt", "secret.yaml"]).refusal(&["typo.txt", "line 1"]),
        fixture.ours(&["encrypt", "--age", key, "clear.yaml"]).refusal(&["must be a public key"]),
        fixture.ours(&["encrypt", "--config", "rules.yaml", "clear.yaml"]).refusal(&["must be a public key"]),
    ] {
        assert!(!message.contains(&key[20..40]), "{message}");
    }
}

#[test]
fn an_ssh_passphrase_is_asked_for_on_a_terminal_and_only_for_its_own_files() {
    if !have(&["sops", "ssh-keygen", "script"]) {
        return;
    }
    let fixture = Fixture::new();
    let recipient = ssh_key(&fixture, "ed25519", "open sesame");
    let line = "overseal decrypt --key ed25519 secret.yaml";

    fixture.encrypt("sops", &["--age", &recipient]);
    let (code, screen) = fixture.on_terminal(line, &[("`ed25519`: ", "wrong"), ("`ed25519`: ", "open sesame")]);
    assert!(code == Some(0) && screen.ends_with(MANIFEST), "{screen}");
    fixture.ours(&["decrypt", "--key", "ed25519", "secret.yaml"]).refusal(&["needs a passphrase", "no terminal"]);

    fixture.encrypt("sops", &["--age", &fixture.keygen("other.txt")]);
    let (code, screen) = fixture.on_terminal(line, &[]);
    assert!(code == Some(1) && !screen.contains("Passphrase"), "{screen}");
}

#[test]
fn an_identity_file_may_be_encrypted_with_a_passphrase() {
    if !have(&["age", "script"]) {
        return;
    }
    let fixture = Fixture::new();
    fixture.encrypt(OVERSEAL, &["--age", &fixture.keygen("key.txt")]);
    let dialogue = [("one): ", "open sesame"), ("Confirm passphrase: ", "open sesame")];
    assert_eq!(fixture.on_terminal("age --passphrase --armor -o key.age key.txt", &dialogue).0, Some(0));

    let line = "SOPS_AGE_KEY_FILE=key.age overseal decrypt secret.yaml";
    let (code, screen) = fixture.on_terminal(line, &[("`key.age`: ", "open sesame")]);
    assert!(code == Some(0) && screen.ends_with(MANIFEST), "{screen}");
}

/// Speaks age's plugin protocol, and wraps a file key by storing it as it is.
const PLUGIN: &str = r#"
while read -r line && [ "$line" != "-> done" ]; do
  case "$line" in "-> wrap-file-key" | "-> recipient-stanza 0 mock") read -r key ;; esac
done
read -r line
if [ -n "$key" ]; then
  case "$1" in *recipient*) echo "-> recipient-stanza 0 mock" ;; *) echo "-> file-key 0" ;; esac
  echo "$key"
  read -r line; read -r line
fi
printf -- '-> done\n\n'
"#;

#[test]
fn plugins_wrap_and_unwrap() {
    if !have(&["sops"]) {
        return;
    }
    let fixture = Fixture::new();
    let encode = |prefix| bech32::encode::<Bech32>(Hrp::parse(prefix).unwrap(), b"slot one").unwrap();
    let (recipient, identity) = (encode("age1mock"), encode("age-plugin-mock-").to_uppercase());
    fixture.write("identity.txt", &identity);
    fixture.script("age-plugin-mock", PLUGIN);
    let path = format!("{}:{}", fixture.root().display(), crate::support::search_path().display());
    let with_plugin = |program, args: &[&str]| {
        run(fixture.tool(program, args).env("PATH", &path).env("SOPS_AGE_KEY_FILE", "identity.txt")).success()
    };
    for (writer, reader) in [("sops", OVERSEAL), (OVERSEAL, "sops")] {
        fixture.write("secret.yaml", with_plugin(writer, &["encrypt", "--age", &recipient, "clear.yaml"]));
        assert_eq!(with_plugin(reader, DECRYPT), MANIFEST);
    }
    let message =
        fixture.ours_with("SOPS_AGE_KEY_FILE", "identity.txt", DECRYPT).refusal(&["`age-plugin-mock` is not on PATH"]);
    assert!(!message.contains(&identity));
}

#[test]
fn two_of_three_key_groups_open_a_file_in_every_store() {
    if !have(&["sops"]) {
        return;
    }
    let fixture = Fixture::new();
    let [a, b, c] = ["a.txt", "b.txt", "c.txt"].map(|file| fixture.keygen(file));
    let groups = format!("  - age: [{a}]\n  - merge:\n    - age: [{b}]\n  - age: [{c}]\n");
    fixture.write(".sops.yaml", format!("creation_rules:\n- shamir_threshold: 2\n  key_groups:\n{groups}"));
    fixture.write("two.txt", fixture.read("b.txt") + &fixture.read("c.txt"));
    for (file, clear) in
        [("f.yaml", "a: b\n"), ("f.json", "{\n\t\"a\": 1\n}\n"), ("f.env", "A=b\n"), ("f.ini", "[s]\na = b\n")]
    {
        for (writer, reader) in [("sops", OVERSEAL), (OVERSEAL, "sops")] {
            fixture.write(file, clear);
            run(&mut fixture.tool(writer, &["encrypt", "-i", file])).success();
            assert_eq!(
                run(fixture.tool(reader, &["decrypt", file]).env("SOPS_AGE_KEY_FILE", "two.txt")).success(),
                clear
            );
            fixture.ours(&["decrypt", "--key", "a.txt", file]).refusal(&["needs 2 of its 3 key groups", &b, &c]);
        }
    }
}

#[test]
fn a_cloud_key_is_named_with_the_flag_that_reaches_it() {
    let fixture = Fixture::new();
    let entry = "    gcp_kms:\n        - resource_id: made/up\n          enc: bm90aGluZw==\n    unknown:\n";
    fixture.write("secret.yaml", fixture.encrypt_secret().replace("    age:\n", entry));
    fixture.ours(DECRYPT).refusal(&["GCP KMS key made/up", "--sops-command"]);
}

#[test]
fn the_real_sops_is_handed_an_age_file_that_no_local_key_opens() {
    if !have(&["sops"]) {
        return;
    }
    let fixture = Fixture::new();
    let sops = fixture.script("sops-with-key", r#"touch called; SOPS_AGE_KEY_FILE=key.txt exec sops "$@""#);
    let decrypt = |extra: &[&str]| run(fixture.tool(OVERSEAL, DECRYPT).arg("--sops-command").arg(&sops).args(extra));

    fixture.encrypt_secret();
    assert_eq!(decrypt(&[]).success(), MANIFEST);
    assert!(!fixture.path("called").exists());

    let encrypted = fixture.encrypt(OVERSEAL, &["--age", &fixture.keygen("key.txt"), "--encrypted-regex", "Data"]);
    assert_eq!(decrypt(&[]).success(), MANIFEST);

    fixture.write("secret.yaml", encrypted.replace("name: db", "name: edited"));
    decrypt(&[]).refusal(&["MAC does not match", "--ignore-mac"]);
    assert_eq!(decrypt(&["--ignore-mac"]).success(), MANIFEST.replace("name: db", "name: edited"));

    // sops quotes the value in both of these.
    for damaged in [
        encrypted.replace("type:str", "type:int"),
        encrypted.replace("    user:", &format!("    new: {PASSWORD}\n    user:")),
    ] {
        fixture.write("secret.yaml", damaged);
        assert!(!decrypt(&[]).refusal(&["secret.yaml"]).contains(PASSWORD));
    }
}
