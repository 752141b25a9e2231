//! `encrypt` changes no value in silence, and a file that cannot be read is refused for its real cause.

use crate::fixture::{Fixture, PASSWORD};
use crate::support::Finished;

fn encrypt(fixture: &Fixture, file: &str, text: &str) -> Finished {
    fixture.write(file, text);
    fixture.overseal(&["encrypt", "--age", &fixture.recipient, file])
}

#[test]
fn a_value_that_will_decrypt_differently_draws_a_warning_that_does_not_show_it() {
    let fixture = Fixture::new();
    for (file, before, value, after) in [
        ("a.yaml", "ok: 1\npin: ", "0077123", "\n"),
        ("a.yaml", "ok: 1\npins: [", "77_123", "]\n"),
        ("a.yaml", "ok: 1\nversion: ", "77.1230", "\n"),
        ("a.yaml", "ok: 1\nday: ", "1977-01-23", "\n"),
        ("a.yaml", "ok: 1\ntext: !include ", "77.txt", "\n"),
        ("a.json", "{\"ok\": 1,\n\"account\": ", "77123456789012345678901", "}"),
        ("a.ini", "[db]\npassword = ", "77#123", "\n"),
        ("a.ini", "[db]\npassword = ", "\"77;123\"", "\n"),
    ] {
        let said = encrypt(&fixture, file, &[before, value, after].concat()).stderr;
        assert!(said.contains("sops-value-changed") && said.contains(&format!("{file}:2:")), "{value}: {said}");
        assert!(!said.contains("77"), "{said}");
    }
}

#[test]
fn values_that_come_back_whole_draw_none() {
    let fixture = Fixture::new();
    for (file, text) in [
        ("a.yaml", "a: 12\nb: '007'\nc: 1.5\nd: true\ne: ~\nf: !!str 010\ng: &x [yes]\nh: *x\n"),
        ("a.json", "{\"a\": 12, \"b\": \"007\", \"c\": [-1.5, true, null]}"),
        ("a.ini", "; note\r\n[db]\r\na = b c \r\nempty =\r\nd = `e#f`\r\n[other]\r\na = 1"),
    ] {
        let encrypted = encrypt(&fixture, file, text);
        assert_eq!((encrypted.code, encrypted.stderr.as_str()), (Some(0), ""), "{text}");
    }
}

#[test]
fn a_repeated_ini_key_is_refused() {
    encrypt(&Fixture::new(), "a.ini", "[a]\nroute = 1\nroute = 2\n").refusal(&["a.ini:3:1", "repeated"]);
}

#[test]
fn a_merge_conflict_and_another_format_are_named() {
    let fixture = Fixture::new();
    for (file, clear) in [("a.yaml", "a: b\n"), ("a.json", "{\"a\": \"b\"}"), ("a.env", "a=b\n")] {
        let sound = encrypt(&fixture, file, clear).success();
        fixture.write(file, format!("<<<<<<< HEAD\n{sound}=======\n{sound}>>>>>>> side\n"));
        fixture.overseal(&["decrypt", file]).refusal(&["merge conflict", &format!("{file}:1:1")]);
    }
    fixture.write("b.env", encrypt(&fixture, "b.json", "{\"a\": \"b\"}").success());
    fixture.overseal(&["decrypt", "b.env"]).refusal(&["--input-type json"]);
}

#[test]
fn a_key_file_works_however_it_was_saved() {
    let fixture = Fixture::new();
    let recipient = fixture.keygen("other.txt");
    fixture.overseal(&["encrypt", "-i", "--age", &recipient, "clear.yaml"]).success();
    let key = fixture.read("other.txt");
    let utf16 = format!("\u{feff}{}", key.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [utf16, [key.as_bytes(), b"# Jos\xe9\n"].concat()] {
        fixture.write("saved.txt", saved);
        assert!(fixture.overseal(&["decrypt", "--key", "saved.txt", "clear.yaml"]).success().contains(PASSWORD));
    }
}
