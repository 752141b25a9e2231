//! What the tests of the three commands share.

use serde_json::Value;

use crate::support::{Finished, Tree, run};

pub const DEPLOYMENT: &str = "apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  template:
    spec:
      containers:
      - name: app
        image: app:1
        args: [a, b]
        envFrom:
        - configMapRef:
            name: settings
      - name: proxy
        image: proxy:1
";

pub fn secret(name: &str, password: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Secret\nmetadata:\n  name: {name}\nstringData:\n  user: shop\n  password: {password}\n"
    )
}

/// Makes a key file outside the tree's reach, and returns its recipient.
pub fn keygen(tree: &Tree, file: &str) -> String {
    tree.overseal(&["keygen", "-o", tree.home().join(file).to_str().unwrap()]).success().trim().to_owned()
}

/// Gives the tree a key, which [`KEY`] passes, and a rule for `*.enc.*`.
pub fn with_key(tree: Tree) -> Tree {
    let recipient = keygen(&tree, "key.txt");
    let rule = format!("- path_regex: \\.enc\\.\n  encrypted_regex: ^(data|stringData|[A-Z]+)$\n  age: {recipient}\n");
    tree.write(".sops.yaml", format!("creation_rules:\n{rule}"));
    tree
}

pub const KEY: &str = "--key=../home/key.txt";

pub fn write_encrypted(tree: &Tree, path: &str, clear: &str) {
    tree.write(path, clear);
    tree.overseal(&["encrypt", "--in-place", path]).success();
}

pub fn git(tree: &Tree, args: &[&str]) -> String {
    let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"];
    run(tree.command("git").args(identity).args(args)).success()
}

pub fn commit_all(tree: &Tree) {
    for args in [&["init", "--quiet"][..], &["add", "--all"], &["commit", "--quiet", "--message=state"]] {
        git(tree, args);
    }
}

/// Standard output of a run that must have ended with `code`.
#[track_caller]
pub fn ended(finished: Finished, code: i32) -> String {
    assert_eq!(finished.code, Some(code), "{}{}", finished.stdout, finished.stderr);
    finished.stdout
}

#[track_caller]
pub fn json(tree: &Tree, args: &[&str], code: i32) -> Value {
    serde_json::from_str(&ended(tree.overseal(&[args, &["--format=json"]].concat()), code)).unwrap()
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

/// A string as it is, and `-` for anything else.
pub fn word(value: &Value) -> &str {
    value.as_str().unwrap_or("-")
}

/// `file:line`, or the file alone.
pub fn place(place: &Value) -> String {
    let line = place["line"].as_u64().map(|line| format!(":{line}"));
    format!("{}{}", word(&place["file"]), line.unwrap_or_default())
}
