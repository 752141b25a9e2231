//! `updatekeys` and `rotate` over a tree.

use crate::fixture::{Fixture, MANIFEST, line_with};
use crate::support::{OVERSEAL, run, run_with_input};

const FILES: [&str; 2] = ["a/db.yaml", "b/c/db.yaml"];

/// Both [`FILES`], encrypted to the own key, and the recipient of other.txt.
fn tree() -> (Fixture, String) {
    let fixture = Fixture::new();
    FILES.iter().for_each(|file| fixture.write(file, fixture.encrypt_secret()));
    std::fs::remove_file(fixture.path("secret.yaml")).unwrap();
    let other = fixture.keygen("other.txt");
    (fixture, other)
}

fn opens_with_other_key(fixture: &Fixture, file: &str) -> bool {
    run(fixture.command(OVERSEAL).args(["decrypt", "--key", "other.txt", file])).stdout == MANIFEST
}

#[test]
fn updating_keys_follows_the_rules_and_keeps_the_values() {
    let (fixture, other) = tree();
    let before = FILES.map(|file| fixture.read(file));
    fixture.write(".sops.yaml", format!("creation_rules:\n- age: {},{other}\n", fixture.recipient));
    fixture.write("b/.sops.yaml", format!("creation_rules:\n- age: {other}\n"));

    let plan = run_with_input(&mut fixture.tool(OVERSEAL, &["updatekeys", "."]), b"n\n").success();
    assert!(plan.starts_with(&format!("a/db.yaml\n  + age key {other}\nb/c/db.yaml\n")), "{plan}");
    assert_eq!(FILES.map(|file| fixture.read(file)), before);

    assert!(fixture.ours(&["updatekeys", "--yes", "."]).success().contains("overseal rotate"));
    for (file, before) in FILES.iter().zip(&before) {
        assert!(opens_with_other_key(&fixture, file));
        assert_eq!(line_with(&fixture.read(file), "mac:"), line_with(before, "mac:"));
    }
    fixture.ours(&["decrypt", FILES[1]]).refusal(&["sops-no-key"]);
    assert_eq!(fixture.ours(&["updatekeys", "."]).success(), "No file needs other recipients.\n");
}

#[test]
fn rotating_gives_every_value_a_new_ciphertext() {
    let (fixture, other) = tree();
    let before = FILES.map(|file| fixture.read(file));

    fixture.ours(&["rotate", "-i", "a", "b", "--add-age", &other, "--rm-age", &fixture.recipient]).success();

    for (file, before) in FILES.iter().zip(&before) {
        assert!(opens_with_other_key(&fixture, file));
        assert_ne!(line_with(&fixture.read(file), "password"), line_with(before, "password"));
        fixture.ours(&["decrypt", file]).refusal(&["sops-no-key"]);
    }
}

#[test]
fn one_file_that_fails_leaves_all_unchanged() {
    let (fixture, other) = tree();
    fixture.write(FILES[1], fixture.encrypt(OVERSEAL, &["--age", &other]));
    let (before, third) = (fixture.read(FILES[0]), fixture.keygen("third.txt"));
    fixture.write(".sops.yaml", format!("creation_rules:\n- age: {third}\n"));

    fixture.ours(&["rotate", "-i", "."]).refusal(&["no key opens `b/c/db.yaml`"]);
    fixture.ours(&["updatekeys", "-y", "."]).refusal(&["no key opens `b/c/db.yaml`"]);

    assert_eq!(fixture.read(FILES[0]), before);
}

#[test]
fn a_key_that_is_not_there_to_remove_draws_a_warning() {
    let (fixture, other) = tree();
    assert!(fixture.ours(&["rotate", "-i", FILES[0], "--rm-age", &other]).stderr.contains("was not removed"));
}
