//! The merge and diff drivers, run by the real git.

use crate::fixture::{Fixture, MANIFEST, PASSWORD, line_with};
use crate::support::{Finished, OVERSEAL, run};

fn shell(fixture: &Fixture, line: &str) -> Finished {
    let mut shell = fixture.tool("sh", &["-ec", line]);
    for role in ["AUTHOR", "COMMITTER"] {
        shell.env(format!("GIT_{role}_NAME"), "Test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
    }
    run(&mut shell)
}

/// Runs each shell line on a branch of its own, and merges the second into the first.
fn merge(fixture: &Fixture, ours: &str, theirs: &str) -> Finished {
    let branches = format!(
        "git init -q -b main; overseal git-setup '*.yaml'; git add .; git commit -qm base
         git checkout -qb other; {theirs}; git commit -qam theirs; git checkout -q main; {ours}; git commit -qam ours"
    );
    shell(fixture, &branches).success();
    shell(fixture, "git merge other")
}

fn set(key: &str, value: &str) -> String {
    format!(r#"overseal set secret.yaml '["stringData"]["{key}"]' '"{value}"'"#)
}

fn clear(fixture: &Fixture) -> String {
    fixture.ours(&["decrypt", "secret.yaml"]).success()
}

#[test]
fn changes_to_different_keys_merge_with_a_valid_mac() {
    let fixture = Fixture::new();
    fixture.encrypt_secret();
    let ours = format!("{}; {}; sed -i s/Secret/Other/ clear.yaml", set("user", "admin"), set("a", "1"));
    let unset = r#"overseal unset secret.yaml '["stringData"]["password"]'"#;

    merge(&fixture, &ours, &format!("{}; {unset}; echo 'z: 1' >> clear.yaml", set("b", "2"))).success();

    assert!(clear(&fixture).ends_with("stringData:\n    user: admin\n    a: \"1\"\n    b: \"2\"\n"));
    let theirs = shell(&fixture, "git show other:secret.yaml").success();
    assert_eq!(line_with(&fixture.read("secret.yaml"), " b: "), line_with(&theirs, " b: "));
    assert_eq!(fixture.read("clear.yaml"), MANIFEST.replace("Secret", "Other") + "z: 1\n");
}

#[test]
fn a_conflict_is_named_by_key_and_shows_no_value() {
    let fixture = Fixture::new();
    fixture.encrypt_secret();

    let merged =
        merge(&fixture, &set("user", "left-hand"), &format!("{}; {}", set("user", "right-hand"), set("b", "2")));

    let printed = merged.stdout + &merged.stderr;
    assert!(
        merged.code == Some(1) && printed.contains(r#"our version is kept for `["stringData"]["user"]`"#),
        "{printed}"
    );
    assert!(!printed.contains("-hand") && !printed.contains(PASSWORD), "{printed}");
    assert_eq!(clear(&fixture), MANIFEST.replace("app", "left-hand") + "    b: \"2\"\n");
    let hint = line_with(&printed, "prints their version").split('`').nth(1).unwrap();
    assert!(shell(&fixture, hint).success().contains("right-hand"));
}

#[test]
fn documents_are_paired_by_their_objects_and_comments_are_kept() {
    let fixture = Fixture::new();
    let named = |name: &str| MANIFEST.replace("name: db", &format!("name: {name}"));
    fixture.write("clear.yaml", [named("a"), named("b")].join("---\n"));
    fixture.encrypt_secret();
    fixture.write(
        "ours.txt",
        [named("new"), named("a"), named("b").replace("    user", "    # ours\n    user")].join("---\n"),
    );
    fixture.write("theirs.txt", named("b").replace("app", "admin"));

    merge(
        &fixture,
        "EDITOR='cp ours.txt' overseal edit secret.yaml",
        "EDITOR='cp theirs.txt' overseal edit secret.yaml",
    )
    .success();

    assert_eq!(
        clear(&fixture),
        [named("new"), named("b").replace("    user: app", "    # ours\n    user: admin")].join("---\n")
    );
}

#[test]
fn their_new_recipients_count_only_under_the_shared_data_key() {
    for (command, is_clean) in [("updatekeys -y", true), ("rotate -i --add-age $OTHER", false)] {
        let fixture = Fixture::new();
        fixture.encrypt_secret();
        let other = fixture.keygen("other.txt");
        fixture.write(".sops.yaml", format!("creation_rules:\n- age: {},{other}\n", fixture.recipient));

        let merged = merge(&fixture, &set("a", "1"), &format!("OTHER={other}; overseal {command} secret.yaml"));

        assert_eq!((merged.code == Some(0), merged.stderr.contains("the recipients")), (is_clean, !is_clean));
        let as_other = run(fixture.command(OVERSEAL).args(["decrypt", "--key", "other.txt", "secret.yaml"]));
        assert_eq!(as_other.stdout.contains("a: \"1\""), is_clean);
    }
}

#[test]
fn a_removed_recipient_does_not_get_the_other_sides_values() {
    let fixture = Fixture::new();
    let other = fixture.keygen("other.txt");
    let before = fixture.encrypt(OVERSEAL, &["--age", &format!("{},{other}", fixture.recipient)]);

    merge(&fixture, &set("a", "1"), &format!("overseal rotate -i --rm-age {other} secret.yaml")).success();

    assert!(clear(&fixture).contains("a: \"1\"") && !fixture.read("secret.yaml").contains(&other));
    assert_ne!(line_with(&fixture.read("secret.yaml"), "password"), line_with(&before, "password"));
}

#[test]
fn the_setup_finds_the_files_and_diffs_show_values_to_who_has_a_key() {
    let fixture = Fixture::new();
    fixture.write("a b/[x].yaml", fixture.encrypt_secret());
    let added =
        shell(&fixture, "git init -q; overseal git-setup; overseal git-setup; git add .; git commit -qm a").success();
    assert_eq!(added.lines().count(), 2, "{added}");
    assert_eq!(fixture.read(".gitattributes"), added);
    shell(&fixture, &set("user", "admin")).success();

    assert!(shell(&fixture, "git diff").success().contains("-    user: app\n+    user: admin\n"));
    std::fs::remove_file(fixture.own_key()).unwrap();
    assert!(shell(&fixture, "git diff").success().contains("+    user: ENC["));
}
