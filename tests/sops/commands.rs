//! `decrypt`, `encrypt` and `keygen`: their flags, `.sops.yaml`, and how they write files.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use crate::fixture::{Fixture, MANIFEST, PASSWORD, have};
use crate::support::{OVERSEAL, run, run_with_input};

#[test]
fn clear_text_and_keys_are_for_the_owner_alone() {
    let fixture = Fixture::new();
    fs::set_permissions(fixture.path("clear.yaml"), fs::Permissions::from_mode(0o644)).unwrap();
    fixture.ours(&["encrypt", "-i", "--age", &fixture.recipient, "clear.yaml"]).success();
    assert!(!fixture.read("clear.yaml").contains(PASSWORD));
    assert_eq!(fixture.mode("clear.yaml"), 0o644);

    assert_eq!(fixture.ours(&["decrypt", "--output", "copy.yaml", "clear.yaml"]).success(), "");
    assert_eq!(fixture.ours(&["decrypt", "-i", "clear.yaml"]).success(), "");
    for file in ["copy.yaml", "clear.yaml"] {
        assert_eq!((fixture.read(file).as_str(), fixture.mode(file)), (MANIFEST, 0o600));
    }
    fixture.keygen("keys/new.txt");
    assert_eq!((fixture.mode("keys"), fixture.mode("keys/new.txt")), (0o700, 0o600));
}

#[test]
fn a_file_is_replaced_whole_and_through_its_link() {
    let fixture = Fixture::new();
    symlink("clear.yaml", fixture.path("link.yaml")).unwrap();
    let before = fs::File::open(fixture.path("clear.yaml")).unwrap();

    fixture.ours(&["encrypt", "-i", "--age", &fixture.recipient, "link.yaml"]).success();

    assert_ne!(before.metadata().unwrap().ino(), fixture.path("clear.yaml").metadata().unwrap().ino());
    assert_eq!(std::io::read_to_string(before).unwrap(), MANIFEST);
    assert!(fixture.path("link.yaml").is_symlink());
    assert_eq!(fs::read_dir(fixture.root()).unwrap().count(), 2);
}

#[test]
fn keygen_prints_a_key_and_replaces_none() {
    let fixture = Fixture::new();
    let key = fixture.ours(&["keygen"]).success();
    fixture.write("key.txt", &key);
    fixture.ours(&["keygen", "-o", "key.txt"]).refusal(&["`key.txt` exists"]);
    assert_eq!(fixture.read("key.txt"), key);

    fixture.encrypt(OVERSEAL, &["--age", key.lines().nth(1).unwrap().strip_prefix("# public key: ").unwrap()]);
    assert_eq!(fixture.ours(&["decrypt", "--key", "key.txt", "secret.yaml"]).success(), MANIFEST);
}

#[test]
fn extracting_and_converting_print_what_sops_prints() {
    if !have(&["sops"]) {
        return;
    }
    let fixture = Fixture::new();
    for (file, clear) in [
        ("deep.yaml", "# note\nmap: {list: [one, 2, {day: 2021-03-04}], text: \"a\\nb\"}\n"),
        ("flat.yaml", "# note\na: 1.0\nb: 1e22\nc: true\nd: \"x\\ny\"\n"),
        ("a.json", r#"{"s": {"a": "<b>", "n": 100000000}}"#),
        ("a.env", "# note\nA=b\n"),
        ("a.ini", "top = 1\n[s]\na = b\n"),
        ("a.bin", "bytes"),
    ] {
        fixture.write(file, clear);
        fixture.sops(&["encrypt", "-i", "--age", &fixture.recipient, file]).success();
    }
    for flags in [
        &["--extract", r#"["map"]"#, "deep.yaml"][..],
        &["--extract", r#"["map"]["text"]"#, "deep.yaml"],
        &["--extract", r#"["map"]["list"]"#, "deep.yaml"],
        &["--extract", "['map']['list'][1]", "deep.yaml"],
        &["--extract", r#"["s"]["n"]"#, "a.json"],
        &["--extract", r#"["A"]"#, "a.env"],
        &["--extract", r#"["s"]["a"]"#, "a.ini"],
        &["--output-type", "json", "deep.yaml"],
        &["--output-type", "dotenv", "flat.yaml"],
        &["--output-type", "yaml", "a.json"],
        &["--output-type", "ini", "a.json"],
        &["--output-type", "yaml", "a.env"],
        &["--output-type", "json", "a.ini"],
        &["--output-type", "json", "a.bin"],
        &["--input-type", "json", "--output-type", "json", "a.bin"],
    ] {
        let [ours, theirs] =
            [OVERSEAL, "sops"].map(|program| run(fixture.tool(program, &["decrypt"]).args(flags)).success());
        assert_eq!(ours, theirs, "{flags:?}");
    }
    fixture.ours(&["decrypt", "--extract", r#"["map"]["list"][7]"#, "deep.yaml"]).refusal(&["nothing at", "[7]"]);
    fixture.ours(&["decrypt", "--extract", "map.list", "deep.yaml"]).refusal(&["is not a path"]);
    fixture.ours(&["decrypt", "--output-type", "dotenv", "deep.yaml"]).refusal(&["nested value of `map`"]);
}

#[test]
fn standard_input_takes_its_store_from_a_flag_or_its_content() {
    let fixture = Fixture::new();
    for (flags, clear, sign) in [
        (&["--input-type", "dotenv"][..], "A=b\n", "\nsops_mac="),
        (&["--filename-override", "x.ini"], "a = b\n", "\n[sops]\n"),
        (&["--input-type", "yaml", "-"], MANIFEST, "\nsops:\n"),
        (&[], "any bytes", "\"data\": \"ENC["),
    ] {
        let mut encrypt = fixture.tool(OVERSEAL, &["encrypt", "--age", &fixture.recipient]);
        let encrypted = run_with_input(encrypt.args(flags), clear.as_bytes()).success();
        assert!(encrypted.contains(sign), "{encrypted}");
        assert_eq!(run_with_input(&mut fixture.tool(OVERSEAL, &["decrypt"]), encrypted.as_bytes()).success(), clear);
    }
}

#[test]
fn the_first_matching_creation_rule_decides_and_flags_override_it() {
    let fixture = Fixture::new();
    let (own, other) = (&fixture.recipient, fixture.keygen("other.txt"));
    let rules = format!(
        "- path_regex: ^prod/\n  age: >-\n    {own},\n    {other}\n  encrypted_regex: Data\n- path_regex: yaml$\n  age: [{own}]\n"
    );
    fixture.write(".sops.yaml", format!("creation_rules:\n{rules}stores:\n  yaml:\n    indent: 2\n"));
    fixture.write("prod/db.yaml", MANIFEST);
    let in_prod = |flags: &[&str]| {
        run(fixture.tool(OVERSEAL, &["encrypt", "db.yaml"]).args(flags).current_dir(fixture.path("prod"))).success()
    };

    let prod = in_prod(&[]);
    assert!(prod.contains(own) && prod.contains(&other) && prod.contains("\n  name: db\n"), "{prod}");
    let overridden = in_prod(&["--age", &other]);
    assert!(!overridden.contains(own) && overridden.contains("encrypted_regex: Data"), "{overridden}");
    assert!(in_prod(&["--encrypted-suffix", "word"]).contains("user: app"));

    let elsewhere = fixture.encrypt(OVERSEAL, &[]);
    assert!(!elsewhere.contains(&other) && !elsewhere.contains("name: db"), "{elsewhere}");
    assert_eq!(fixture.ours(&["decrypt", "secret.yaml"]).success(), MANIFEST.replace("    ", "  "));
    fixture.ours(&["encrypt", "other.txt"]).refusal(&["no creation rule in `.sops.yaml` matches", "--age"]);
}

#[test]
fn a_rule_that_cannot_be_followed_is_refused_at_its_line() {
    let fixture = Fixture::new();
    let age = &fixture.recipient;
    for (rule, expected) in [
        (
            format!("age: {age}\n  encrypted_regex: a\n  encrypted_suffix: b"),
            &["cannot both be set", ".sops.yaml:3"][..],
        ),
        (format!("age: {age}\n  path_regex: '('"), &["`path_regex` is not a valid", ".sops.yaml:3"]),
        (format!("key_groups: [age: [{age}], age: [{age}]]\n  shamir_threshold: 3"), &["from 2 to 2", ".sops.yaml:2"]),
        ("path_regex: yaml".to_owned(), &["no key to encrypt to", ".sops.yaml:2"]),
        ("age: age1typo".to_owned(), &["age1typo", "not a valid public key"]),
        ("gcp_kms: made/up".to_owned(), &["GCP KMS", "does not have the form"]),
    ] {
        fixture.write(".sops.yaml", format!("creation_rules:\n- {rule}\n"));
        fixture.ours(&["encrypt", "clear.yaml"]).refusal(expected);
    }
}

#[test]
fn encrypting_twice_is_refused_and_encrypting_nothing_is_warned_of() {
    let fixture = Fixture::new();
    fixture.encrypt_secret();
    fixture.ours(&["encrypt", "--age", &fixture.recipient, "secret.yaml"]).refusal(&["already encrypted"]);

    let finished = fixture.ours(&["encrypt", "--age", &fixture.recipient, "--encrypted-regex", "typo", "clear.yaml"]);
    assert!(finished.stderr.contains("no value in `clear.yaml` is encrypted"), "{}", finished.stderr);
}

#[test]
fn a_large_json_integer_keeps_its_digits() {
    let fixture = Fixture::new();
    let clear = "{\n\t\"id\": 9007199254740993\n}\n";
    fixture.write("a.json", clear);
    fixture.ours(&["encrypt", "-i", "--age", &fixture.recipient, "a.json"]).success();
    assert_eq!(fixture.ours(&["decrypt", "a.json"]).success(), clear);
}

#[test]
fn a_byte_order_mark_that_sops_took_into_a_dotenv_key_stays_there() {
    if !have(&["sops"]) {
        return;
    }
    let fixture = Fixture::new();
    fixture.write("a.env", "\u{feff}A=b\n");
    fixture.sops(&["encrypt", "-i", "--age", &fixture.recipient, "a.env"]).success();
    assert_eq!(fixture.ours(&["decrypt", "a.env"]).success(), fixture.sops(&["decrypt", "a.env"]).success());
}
