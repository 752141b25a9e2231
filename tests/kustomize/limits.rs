//! Hostile input is refused by name, within 1 GiB of memory.

use crate::support::{Finished, OVERSEAL, Tree, run};

const HEAD: &str = "kind: A\nmetadata: {name: a}\n";

fn build_capped(tree: &Tree) -> Finished {
    run(tree.command("sh").args(["-c", "ulimit -d 1048576 && exec \"$0\" build", OVERSEAL]))
}

fn with_resource(body: &str, more: &str) -> Tree {
    Tree::new(&[("kustomization.yaml", &format!("resources: [a.yaml]\n{more}")), ("a.yaml", &format!("{HEAD}{body}"))])
}

#[test]
fn an_alias_bomb() {
    let levels = (1..30).map(|level| format!("l{level}: &l{level} [*l{0}, *l{0}, *l{0}]\n", level - 1));
    build_capped(&with_resource(&format!("l0: &l0 x\n{}", levels.collect::<String>()), ""))
        .refusal(&["a.yaml", "1,000,000"]);
}

#[test]
fn an_alias_inside_its_anchor() {
    build_capped(&with_resource("a: &a [*a]", "")).refusal(&["a.yaml:3"]);
}

#[test]
fn nesting_up_to_the_limit_and_far_past_it() {
    let nested = |depth| format!("a: {}{}", "[".repeat(depth), "]".repeat(depth));
    let patch = "patches: [{target: {name: a}, patch: '[{op: add, path: /b, value: 1}]'}]\nimages: [name: x]";
    assert!(build_capped(&with_resource(&nested(999), patch)).success().contains("b: 1"));
    build_capped(&with_resource(&nested(100_000), "")).refusal(&["a.yaml:3", "1,000"]);
}

#[test]
fn a_patch_that_keeps_doubling() {
    let copies: Vec<String> = (0..64).map(|step| format!("{{op: copy, from: /a, path: /a/{step}}}")).collect();
    let patch = format!("patches: [{{target: {{name: a}}, patch: '[{}]'}}]", copies.join(", "));
    build_capped(&with_resource("a: {}", &patch)).refusal(&["1,000,000"]);
}

#[test]
fn a_cycle_of_bases() {
    let files = [
        ("kustomization.yaml", "resources: [a]"),
        ("a/kustomization.yaml", "resources: [../b]"),
        ("b/kustomization.yaml", "resources: [../a]"),
    ];
    build_capped(&Tree::new(&files)).refusal(&["a -> b -> a", "b/kustomization.yaml:1"]);
}

#[test]
fn bases_up_to_the_limit_and_past_it() {
    let tree = Tree::new(&[("1001/kustomization.yaml", "resources: [a.yaml]"), ("1001/a.yaml", HEAD)]);
    (1..=1000)
        .for_each(|level| tree.write(&format!("{level}/kustomization.yaml"), format!("resources: [../{}]", level + 1)));
    tree.write("kustomization.yaml", "resources: ['2']");
    assert!(build_capped(&tree).success().contains("name: a"));
    tree.write("kustomization.yaml", "resources: ['1']");
    build_capped(&tree).refusal(&["1,000 levels"]);
}

#[test]
fn a_file_past_the_limit() {
    let tree = with_resource("", "");
    std::fs::File::options().write(true).open(tree.path("a.yaml")).unwrap().set_len((256 << 20) + 1).unwrap();
    build_capped(&tree).refusal(&["a.yaml", "256 MiB"]);
}
