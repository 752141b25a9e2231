//! A damaged, tampered or half-encrypted file gets an error that says which, shows no secret and writes nothing.

use crate::fixture::{Fixture, MANIFEST, PASSWORD, line_with};
use crate::support::OVERSEAL;

#[track_caller]
fn check_refused(fixture: &Fixture, file: &str, content: &str, expected: &[&str]) {
    fixture.write(file, content);
    for format in ["text", "json"] {
        let message = fixture.ours(&["decrypt", "--in-place", "--error-format", format, file]).refusal(expected);
        assert!(message.contains(file) && !message.contains(PASSWORD), "{message}");
    }
    assert_eq!(fixture.read(file), content);
}

#[test]
fn each_kind_of_harm_has_its_own_error() {
    let fixture = Fixture::new();
    let file = fixture.encrypt_secret();
    let (user, password, mac) = (line_with(&file, "user:"), line_with(&file, "password:"), line_with(&file, "mac:"));
    let wrapped_key = file.lines().skip_while(|line| !line.contains("BEGIN AGE")).nth(2).unwrap();
    let cases: [(String, &[&str]); 15] = [
        (file.replace("name: db", "name: other"), &["sops-mac", "metadata by hand", "--ignore-mac"]),
        (file.replace(&format!("{user}\n"), ""), &["sops-mac"]),
        (file.replace("^stringData$", "^user$"), &["sops-mac", "`stringData.password` is encrypted"]),
        (file.replace("password:", "renamed:"), &["sops-tampered", "`stringData.renamed` does not decrypt"]),
        (file.replace(password, &password.replace("type:str", "type:int")), &["sops-tampered", "type"]),
        (file.replace(password, &password.replace("type:str", "type:comment")), &["sops-tampered", "type"]),
        (file.replace("lastmodified: \"2", "lastmodified: \"1"), &["sops-tampered", "`lastmodified`"]),
        (file.replace(user, &format!("    user: {PASSWORD}")), &["sops-half-encrypted", "`stringData.user`"]),
        (format!("kind: Namespace\n---\n{file}"), &["sops-half-encrypted", "the first one is not"]),
        (file.replace(password, &password[..50]), &["sops-damaged", "`stringData.password` is malformed"]),
        (file.replace(mac, "    mac: \"\""), &["sops-damaged", "`mac`"]),
        (file.replace(wrapped_key, &wrapped_key[..40]), &["sops-damaged", &fixture.recipient]),
        (file.replace("kind: Secret", "kind: [Secret"), &["sops-damaged"]),
        (file[..file.find("sops:").unwrap()].to_owned(), &["sops-damaged", "no SOPS metadata"]),
        (format!("{file}---\n{}", fixture.encrypt_secret()), &["sops-damaged", "different MACs"]),
    ];
    for (content, expected) in cases {
        check_refused(&fixture, "secret.yaml", &content, expected);
    }
    check_refused(&fixture, "secret.yaml", MANIFEST, &["is not a SOPS file"]);
}

#[test]
fn ignoring_the_mac_forgives_edited_metadata_but_no_clear_value() {
    let fixture = Fixture::new();
    let file = fixture.encrypt_secret();
    let decrypt = || fixture.ours(&["decrypt", "--ignore-mac", "secret.yaml"]);

    fixture.write("secret.yaml", file.replace("name: db", "name: other"));
    assert_eq!(decrypt().success(), MANIFEST.replace("name: db", "name: other"));
    fixture.write("secret.yaml", file.replace(line_with(&file, "user:"), "    user: app"));
    decrypt().refusal(&["sops-half-encrypted", "secret.yaml:6:11"]);
}

#[test]
fn lines_added_by_hand_are_not_quoted() {
    let fixture = Fixture::new();
    for (file, clear, added, expected) in [
        ("a.env", "A=b\n", format!("NEW={PASSWORD}\n"), "sops-half-encrypted"),
        ("a.env", "A=b\n", format!("{PASSWORD}\n"), "sops-damaged"),
        ("a.ini", "a = b\n", format!("new = {PASSWORD}\n"), "sops-half-encrypted"),
        ("a.ini", "a = b\n", format!("{PASSWORD}\n"), "sops-damaged"),
        ("a.json", "{}", PASSWORD.to_owned(), "sops-damaged"),
    ] {
        fixture.write(file, clear);
        let encrypted = fixture.ours(&["encrypt", "--age", &fixture.recipient, file]).success();
        check_refused(&fixture, file, &(added + &encrypted), &[expected]);
    }
}

#[test]
fn clear_text_that_cannot_be_encrypted_is_not_quoted() {
    let fixture = Fixture::new();
    for (file, clear, expected) in [
        ("a.yaml", format!("a: b\nc: \"{PASSWORD}"), "a.yaml:2"),
        ("a.yaml", format!("- {PASSWORD}"), "must be a map"),
        ("a.yaml", format!("1: {PASSWORD}"), "must be a string"),
        ("a.yaml", format!("a: {PASSWORD}\na: b"), "`a` is repeated"),
        ("a.yaml", format!("sops: {PASSWORD}"), "reserves the key `sops`"),
        ("a.yaml", "a: 18446744073709551615".to_owned(), "too large"),
        ("a.json", format!("{{\n\"a\": {PASSWORD}}}"), "a.json:2:6"),
        ("a.json", "{\"a\":".repeat(1001), "limit"),
        ("a.env", format!("A=b\n{PASSWORD}"), "a.env:2:1"),
        ("a.env", format!("sops_a={PASSWORD}"), "reserves the key `sops_a`"),
        ("a.ini", format!("a = \"\"\"{PASSWORD}"), "not closed"),
        ("a.ini", format!("a_unencrypted = \"\"\"'{PASSWORD}'\"\"\""), "would not decrypt again"),
    ] {
        fixture.write(file, &clear);
        let message = fixture.ours(&["encrypt", "-i", "--age", &fixture.recipient, file]).refusal(&[file, expected]);
        assert!(!message.contains(PASSWORD), "{message}");
        assert_eq!(fixture.read(file), clear);
    }
}

#[test]
fn crlf_and_byte_order_marks_do_no_harm() {
    let fixture = Fixture::new();
    for (file, clear) in [
        ("a.yaml", "# note\na: b\n"),
        ("a.json", "{\n\t\"a\": \"b\"\n}\n"),
        ("a.env", "A=b\nC_unencrypted=d\n"),
        ("a.ini", "[s]\n; note\na = b\n"),
        ("a.bin", "any\nbytes"),
    ] {
        fixture.write(file, clear);
        let encrypted =
            crate::support::run(&mut fixture.tool(OVERSEAL, &["encrypt", "-a", &fixture.recipient, file])).success();
        let utf16: Vec<u8> = format!("\u{feff}{encrypted}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for copy in [encrypted.replace('\n', "\r\n").into_bytes(), format!("\u{feff}{encrypted}").into_bytes(), utf16] {
            fixture.write(file, copy);
            assert_eq!(fixture.ours(&["decrypt", file]).success(), clear, "{file}");
        }
    }
}
