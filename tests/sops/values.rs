//! `set`, `unset`, `exec-env` and `exec-file`.

use crate::fixture::{Fixture, MANIFEST, PASSWORD, line_with};
use crate::support::{OVERSEAL, run_with_input};

#[test]
fn setting_one_value_leaves_the_others_their_ciphertext() {
    let fixture = Fixture::new();
    let before = fixture.encrypt_secret();
    let mut set = fixture.tool(OVERSEAL, &["set", "secret.yaml", r#"["stringData"]["user"]"#, "--value-stdin"]);

    run_with_input(&mut set, b"\"admin\"\n").success();
    fixture.ours(&["set", "secret.yaml", r#"["spec"]["sizes"][0]"#, "100000000"]).success();

    assert_eq!(line_with(&fixture.read("secret.yaml"), "password"), line_with(&before, "password"));
    let expected = MANIFEST.replace("user: app", "user: admin") + "spec:\n    sizes:\n        - 100000000\n";
    assert_eq!(fixture.ours(&["decrypt", "secret.yaml"]).success(), expected);
}

#[test]
fn a_change_that_is_none_or_is_wrong_writes_nothing() {
    let fixture = Fixture::new();
    let before = fixture.encrypt_secret();
    fixture.ours(&["set", "secret.yaml", r#"["stringData"]["user"]"#, r#""app""#]).success();
    fixture.ours(&["unset", "--idempotent", "secret.yaml", r#"["other"]"#]).success();
    fixture.ours(&["unset", "secret.yaml", r#"["other"]"#]).refusal(&["has nothing at"]);
    fixture.ours(&["set", "secret.yaml", r#"["stringData"][0]"#, "1"]).refusal(&["a map as a list"]);
    let message = fixture.ours(&["set", "secret.yaml", r#"["a"]"#, PASSWORD]).refusal(&["a string needs quotes"]);
    assert!(!message.contains(PASSWORD), "{message}");
    assert_eq!(fixture.read("secret.yaml"), before);
}

#[test]
fn a_command_gets_the_values_as_variables_and_gives_the_status() {
    let fixture = Fixture::new();
    fixture.write("clear.yaml", "TEXT: \"a\\nb\"\nCOUNT: 2\nIS_ON: true\n");
    fixture.encrypt(OVERSEAL, &["--age", &fixture.recipient]);

    let finished =
        fixture.ours(&["exec-env", "--pristine", "secret.yaml", r#"echo "$TEXT $COUNT $IS_ON $HOME"; exit 7"#]);

    assert_eq!((finished.code, &*finished.stdout), (Some(7), "a\nb 2 true \n"));
    fixture.write("clear.yaml", MANIFEST);
    fixture.encrypt_secret();
    fixture.ours(&["exec-env", "secret.yaml", "echo ran"]).refusal(&["`metadata` holds a map"]);
}

#[test]
fn a_command_gets_a_private_file_that_is_then_gone() {
    let fixture = Fixture::new();
    fixture.encrypt_secret();
    std::fs::create_dir(fixture.path("t mp")).unwrap();
    let exec = |flags: &[&str], line| {
        let finished = fixture.ours_with("TMPDIR", "t mp", &[&["exec-file", "secret.yaml", line], flags].concat());
        assert_eq!(std::fs::read_dir(fixture.path("t mp")).unwrap().count(), 0);
        (finished.code, finished.stdout)
    };
    assert_eq!(exec(&[], "test -p {} && cat {}; exit 3"), (Some(3), MANIFEST.to_owned()));
    assert_eq!(exec(&[], "true"), (Some(0), String::new()));
    assert_eq!(
        exec(&["--no-fifo", "--filename=a.yaml"], "ls -l {} | cut -c-10; basename {}").1,
        "-rw-------\na.yaml\n"
    );
    assert_eq!(exec(&["--no-fifo"], "kill -TERM $PPID; exec sleep 600").0, None);
}
