//! A copy of the examples, and ways to compare what hosts make of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;
use serde_yaml::Value;

use crate::support::{Finished, OVERSEAL, Tree, project_path, run};

pub const SHOP: &str = "examples/shop";
pub const PROD: &str = "examples/shop/overlays/prod";
pub const RENDERED: &str = "examples/shop/rendered/prod";
pub const CONFIG: &str = "examples/shop/overseal-prod.yaml";
pub const KEY: &str = "examples/demo-key.txt";
pub const PASSWORD: &str = "demo-prod-database-password";
pub const MARK: &str = "overseal.dev/rendered-by";

/// Returns from the test unless all these tools are installed.
macro_rules! require {
    ($($tool:literal),+) => {
        $(if crate::support::peer($tool).is_none() { return; })+
    };
}
pub(crate) use require;

pub type Files = BTreeMap<String, Vec<u8>>;

pub fn files_below(folder: &Path) -> Files {
    let mut files = Files::new();
    for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (name, kind) = (entry.file_name().into_string().unwrap(), entry.file_type().unwrap());
        if kind.is_file() {
            files.insert(name, std::fs::read(entry.path()).unwrap());
        } else if kind.is_dir() && name != ".git" {
            files.extend(files_below(&entry.path()).into_iter().map(|(path, bytes)| (format!("{name}/{path}"), bytes)));
        }
    }
    files
}

pub fn shop() -> Tree {
    let tree = Tree::new(&[]);
    let files = files_below(&project_path("examples")).into_iter();
    for (path, content) in files.filter(|(path, _)| !path.starts_with("shop/rendered/")) {
        tree.write(&format!("examples/{path}"), content);
    }
    tree
}

/// A file that `npm run build` makes.
pub fn built(path: &str) -> String {
    let file = project_path(path);
    assert!(file.is_file(), "{path} is missing: run `npm run build`");
    file.to_str().unwrap().to_owned()
}

/// `line` is split at spaces. The program finds the demo key.
pub fn command(tree: &Tree, line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = tree.command(words.next().unwrap());
    command.args(words).env("SOPS_AGE_KEY_FILE", tree.path(KEY)).env("KPT_FN_WASM_RUNTIME", "nodejs");
    command
}

pub fn call(tree: &Tree, line: &str) -> Finished {
    run(&mut command(tree, line))
}

/// Runs `host`, which must fail, name each of `expected`, and change no file.
#[track_caller]
pub fn assert_harmless_failure(tree: &Tree, host: &mut Command, expected: &[&str]) {
    let before = files_below(&tree.root());
    let finished = run(host.arg("--truncate-output=false"));
    assert_eq!(finished.code, Some(1), "{}", finished.stderr);
    for text in expected {
        assert!(finished.stderr.contains(text), "no {text:?} in:\n{}", finished.stderr);
    }
    assert!(!finished.stderr.contains(PASSWORD) && !finished.stderr.contains("AGE-SECRET-KEY"));
    assert!(files_below(&tree.root()) == before, "the tree changed");
}

pub fn replace(tree: &Tree, file: &str, old: &str, new: &str) {
    let text = tree.read(file);
    assert!(text.contains(old), "no {old:?} in {file}");
    tree.write(file, text.replace(old, new));
}

pub fn link(target: impl AsRef<Path>, link: PathBuf) {
    std::fs::create_dir_all(link.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(target, link).unwrap();
}

pub fn link_overseal(tree: &Tree, path: &str) {
    link(OVERSEAL, tree.home().join(path));
}

pub fn documents(stream: &str) -> Vec<Value> {
    let parsed = serde_yaml::Deserializer::from_str(stream).map(|document| Value::deserialize(document).unwrap());
    parsed.filter(|document| !document.is_null()).collect()
}

/// The documents by kind and name, without the function's mark. There is at least one.
pub fn resources(stream: &str) -> BTreeMap<String, Value> {
    let mut resources = BTreeMap::new();
    for mut document in documents(stream) {
        if let Some(block) = document.get_mut("sops").and_then(Value::as_mapping_mut) {
            block.retain(|key, _| !key.as_str().unwrap().starts_with("overseal_"));
        }
        let metadata = document["metadata"].as_mapping_mut().unwrap();
        if let Some(annotations) = metadata.get_mut("annotations").and_then(Value::as_mapping_mut) {
            annotations.remove(MARK);
            if annotations.is_empty() {
                metadata.remove("annotations");
            }
        }
        let [kind, name] = [&document["kind"], &document["metadata"]["name"]].map(|field| field.as_str().unwrap());
        assert!(resources.insert(format!("{kind}/{name}"), document).is_none(), "a resource is repeated");
    }
    assert!(!resources.is_empty());
    resources
}

/// What `overseal build ARGUMENTS` yields.
pub fn build(tree: &Tree, arguments: &str) -> BTreeMap<String, Value> {
    resources(&call(tree, &format!("overseal build {arguments}")).success())
}

pub fn rendered(tree: &Tree, folder: &str) -> BTreeMap<String, Value> {
    let texts = files_below(&tree.path(folder)).into_values().map(|bytes| String::from_utf8(bytes).unwrap());
    resources(&texts.collect::<Vec<_>>().join("---\n"))
}

/// What kpt printed must be the Kptfile, the decrypted prod overlay, and nothing else.
#[track_caller]
pub fn assert_prints_clear_prod(tree: &Tree, kpt: Finished) {
    let printed = kpt.success();
    assert!(printed.contains(PASSWORD));
    let mut printed = resources(&printed);
    assert!(printed.remove("Kptfile/shop").is_some());
    assert_eq!(printed, build(tree, PROD));
}

/// Packs the example chart for `function`, which can get no key from `kpt fn render`. `kpt` makes a command of a line,
/// and `kpt fn eval` takes `function` as `pack` does.
pub fn assert_renders_the_example_chart(tree: &Tree, function: &str, kpt: &dyn Fn(&str) -> Command) {
    call(tree, &format!("overseal pack examples/wiki {function}")).success();
    let kept = run(&mut kpt("kpt fn render examples/wiki"));
    assert!(kept.stderr.contains("the ciphertext of `secrets.enc.yaml`"), "{}", kept.stderr);
    kept.success();
    assert_eq!(rendered(tree, "examples/wiki/rendered/wiki"), build(tree, "examples/wiki --secrets keep"));

    let outside = config(&format!("path: ., secrets: decrypt, keys: [{}]", demo_key(tree)));
    tree.write("outside.yaml", outside);
    let printed = run(&mut kpt(&format!("kpt fn eval examples/wiki {function} --fn-config outside.yaml -o unwrap")));
    let mut printed = resources(&printed.success());
    assert!(printed.remove("Kptfile/wiki").is_some());
    assert_eq!(printed, build(tree, "examples/wiki"));
}

/// An `Overseal` object with the fields of the flow map `spec`.
pub fn config(spec: &str) -> String {
    format!("apiVersion: overseal.dev/v1alpha1\nkind: Overseal\nmetadata:\n  name: prod\nspec: {{{spec}}}\n")
}

pub fn demo_key(tree: &Tree) -> String {
    tree.read(KEY).lines().find(|line| line.starts_with("AGE-")).unwrap().to_owned()
}

/// Encrypts the file in place for the demo key, by the shop's rule.
pub fn encrypt(tree: &Tree, file: &str) {
    call(tree, &format!("overseal encrypt -i {file} --config {SHOP}/.sops.yaml")).success();
}
