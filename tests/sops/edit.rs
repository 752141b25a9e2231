//! `edit`, and the private folder that must be gone however it ends.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use crate::fixture::{Fixture, MANIFEST, PASSWORD, have, line_with};
use crate::support::{OVERSEAL, run};

/// `overseal edit` with a shell script for an editor, and `tmp` for temporary files.
fn edit(fixture: &Fixture, editor: &str, args: &[&str]) -> Command {
    fs::create_dir_all(fixture.path("tmp")).unwrap();
    // A test run in the background, or under nohup, would pass on the signals that it ignores.
    let mut command = fixture.tool("env", &["--default-signal", OVERSEAL, "edit"]);
    command.args(args).env("EDITOR", fixture.script("editor", editor)).env("TMPDIR", fixture.path("tmp"));
    command
}

#[track_caller]
fn assert_nothing_left(fixture: &Fixture) {
    assert_eq!(fs::read_dir(fixture.path("tmp")).unwrap().count(), 0);
}

const CHANGE_USER: &str = r#"sed 's/user: app/user: admin/' "$1" > "$1.new" && mv "$1.new" "$1""#;

#[test]
fn an_edit_changes_only_the_edited_value_and_the_mac() {
    if !have(&["sops"]) {
        return;
    }
    let fixture = Fixture::new();
    let recipients = format!("{},{}", fixture.recipient, fixture.keygen("other.txt"));
    let before = fixture.encrypt("sops", &["--age", &recipients, "--encrypted-regex", "Data"]);

    run(&mut edit(&fixture, CHANGE_USER, &["secret.yaml"])).success();

    let after = fixture.read("secret.yaml");
    let changed = before.lines().zip(after.lines()).filter(|(old, new)| old != new);
    let keys: Vec<_> =
        changed.filter_map(|(old, _)| old.trim().split(':').next()).filter(|&key| key != "lastmodified").collect();
    assert_eq!(keys, ["user", "mac"]);
    assert_eq!(fixture.sops(&["decrypt", "secret.yaml"]).success(), MANIFEST.replace("user: app", "user: admin"));
    assert_nothing_left(&fixture);
}

#[test]
fn the_clear_file_is_private_and_an_unchanged_one_writes_nothing() {
    let fixture = Fixture::new();
    let before = fixture.encrypt_secret();

    run(&mut edit(&fixture, r#"ls -ld "$(dirname "$1")" "$1" > listing; cp "$1" seen"#, &["secret.yaml"])).success();

    let listing = fixture.read("listing");
    assert!(
        listing.starts_with("drwx------") && line_with(&listing, "/secret.yaml").starts_with("-rw-------"),
        "{listing}"
    );
    assert_eq!(fixture.read("seen"), MANIFEST);
    assert_eq!(fixture.read("secret.yaml"), before);
    assert_nothing_left(&fixture);
}

#[test]
fn a_new_file_follows_the_creation_rule() {
    let fixture = Fixture::new();
    fixture.write(".sops.yaml", format!("creation_rules:\n- age: {}\n  encrypted_regex: Data\n", fixture.recipient));

    run(&mut edit(&fixture, r#"cat clear.yaml >> "$1""#, &["new.yaml"])).success();

    assert!(fixture.read("new.yaml").contains("name: db") && !fixture.read("new.yaml").contains(PASSWORD));
    assert_eq!(fixture.ours(&["decrypt", "new.yaml"]).success(), MANIFEST);
}

#[test]
fn ignoring_the_mac_repairs_a_file_that_was_edited_by_hand() {
    let fixture = Fixture::new();
    fixture.write("secret.yaml", fixture.encrypt_secret().replace("name: db", "name: other"));

    run(&mut edit(&fixture, "true", &["secret.yaml"])).refusal(&["MAC does not match"]);
    run(&mut edit(&fixture, "true", &["--ignore-mac", "secret.yaml"])).success();

    assert_eq!(fixture.ours(&["decrypt", "secret.yaml"]).success(), MANIFEST.replace("name: db", "name: other"));
}

#[test]
fn a_failure_leaves_the_file_as_it_was_and_no_clear_text() {
    let fixture = Fixture::new();
    let before = fixture.encrypt_secret();
    for (editor, expected) in [
        (format!(r#"{CHANGE_USER}; cp "$1" "$1.swp"; exit 3"#), "exit status: 3"),
        (format!(r#"echo 'new: "{PASSWORD}' >> "$1""#), "secret.yaml:8"),
        (r#"rm "$1""#.to_owned(), "no such file"),
        (r#": > "$1""#.to_owned(), "no document"),
        ("kill -KILL $$".to_owned(), "signal: 9"),
    ] {
        let message = run(&mut edit(&fixture, &editor, &["secret.yaml"])).refusal(&[expected]);
        assert!(!message.contains(PASSWORD), "{message}");
        assert_eq!(fixture.read("secret.yaml"), before);
        assert_nothing_left(&fixture);
    }
    run(edit(&fixture, "", &["secret.yaml"]).env("SOPS_EDITOR", "no-such-editor")).refusal(&["no-such-editor"]);
    assert_nothing_left(&fixture);
}

#[test]
fn a_signal_ends_the_editor_and_removes_the_clear_text() {
    let fixture = Fixture::new();
    let before = fixture.encrypt_secret();
    // The last editor does not end when it is asked to.
    for (setup, name, number) in [("", "INT", 2), ("", "HUP", 1), ("", "TERM", 15), ("trap '' TERM; ", "TERM", 15)] {
        let editor = format!("{setup}{CHANGE_USER}; kill -{name} $PPID; exec sleep 600");
        // This returns only once the editor has closed the pipes too.
        let output = edit(&fixture, &editor, &["secret.yaml"]).output().unwrap();
        assert_eq!(output.status.signal(), Some(number));
        assert_eq!(fixture.read("secret.yaml"), before);
        assert_nothing_left(&fixture);
    }
}

#[test]
fn on_a_terminal_a_mistake_can_be_put_right() {
    if !have(&["script"]) {
        return;
    }
    let fixture = Fixture::new();
    fixture.encrypt_secret();
    fs::create_dir(fixture.path("tmp")).unwrap();
    fixture.script("editor", r#"if grep -q 'new:' "$1"; then echo ']' >> "$1"; else printf 'new: [' >> "$1"; fi"#);

    let (code, screen) = fixture.on_terminal("TMPDIR=tmp EDITOR=./editor overseal edit secret.yaml", &[("[Y/n] ", "")]);

    assert!(code == Some(0) && !screen.contains(PASSWORD), "{screen}");
    assert_eq!(fixture.ours(&["decrypt", "secret.yaml"]).success(), format!("{MANIFEST}new: []\n"));
    assert_nothing_left(&fixture);
}

#[test]
fn an_edit_keeps_the_comment_that_decrypting_loses_as_in_sops() {
    if !have(&["sops"]) {
        return;
    }
    let fixture = Fixture::new();
    fixture.write("clear.yaml", "env:\n  # about the list\n  - name: a # about the name\n");
    fixture.encrypt("sops", &["--age", &fixture.recipient]);
    let printed = fixture.sops(&["decrypt", "secret.yaml"]).success();
    assert!(!printed.contains("about the list"));
    assert_eq!(fixture.ours(&["decrypt", "secret.yaml"]).success(), printed);

    run(&mut edit(&fixture, r#"cp "$1" seen"#, &["secret.yaml"])).success();
    assert!(fixture.read("seen").contains("about the list"));
}

/// The text that a message says is kept.
#[track_caller]
fn kept_text(fixture: &Fixture, message: &str) -> String {
    let file = message.split("`overseal decrypt ").nth(1).and_then(|rest| rest.split('`').next()).expect(message);
    assert!(!fs::read_to_string(file).unwrap().contains(PASSWORD));
    fixture.ours(&["decrypt", file]).success()
}

#[test]
fn text_that_cannot_be_saved_is_kept_encrypted() {
    let fixture = Fixture::new();
    let (before, changed) = (fixture.encrypt_secret(), MANIFEST.replace("user: app", "user: admin"));
    for (editor, expected) in [
        (r#"echo 'new: [' >> "$1""#.to_owned(), format!("{MANIFEST}new: [\n")),
        (format!("{CHANGE_USER}; exit 1"), changed.clone()),
        (format!("{CHANGE_USER}; kill -HUP $PPID; exec sleep 600"), changed),
    ] {
        let message = run(&mut edit(&fixture, &editor, &["secret.yaml"])).stderr;
        assert_eq!(kept_text(&fixture, &message), expected);
        assert_eq!(fixture.read("secret.yaml"), before);
    }
}

#[test]
fn a_change_made_meanwhile_is_not_overwritten() {
    let fixture = Fixture::new();
    let before = fixture.encrypt_secret();
    let editor = format!("echo '# pulled' >> secret.yaml; {CHANGE_USER}");

    let message = run(&mut edit(&fixture, &editor, &["secret.yaml"])).refusal(&["file-changed"]);

    assert_eq!(fixture.read("secret.yaml"), format!("{before}# pulled\n"));
    assert_eq!(kept_text(&fixture, &message), MANIFEST.replace("user: app", "user: admin"));
}

#[test]
fn a_signal_that_the_caller_ignores_stays_ignored() {
    let fixture = Fixture::new();
    fixture.encrypt_secret();
    let editor = fixture.script("editor", &format!("kill -HUP $PPID; sleep 0.2; {CHANGE_USER}"));
    run(fixture.tool("nohup", &[OVERSEAL, "edit", "secret.yaml"]).env("EDITOR", editor)).success();
    assert!(fixture.ours(&["decrypt", "secret.yaml"]).success().contains("user: admin"));
}
