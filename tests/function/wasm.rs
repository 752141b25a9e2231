//! kpt with the wasm module, and with the npm package's command.

use crate::fixture::*;
use crate::pack::{pack_remote_app, pack_vendored_app};
use crate::support::{Tree, run, run_with_input};

const MODULE: &str = "functions/dist/overseal.wasm";
const RENDER: &str = "kpt fn render examples/shop --allow-exec --allow-alpha-wasm";

#[test]
fn render_keeps_secrets_and_explains_why_it_cannot_seal() {
    require!("kpt", "node");
    let tree = shop();
    tree.overseal(&["pack", SHOP, "--exec", &built(MODULE), "--secrets", "seal"]).success();
    assert_harmless_failure(
        &tree,
        &mut command(&tree, RENDER),
        &["no key can reach", "secrets: keep", "| kpt fn eval -"],
    );

    tree.overseal(&["pack", SHOP, "--secrets", "keep"]).success();
    call(&tree, RENDER).success();
    assert_eq!(rendered(&tree, RENDERED), build(&tree, &format!("{PROD} --secrets keep")));
    let first = files_below(&tree.root());
    call(&tree, RENDER).success();
    assert_eq!(files_below(&tree.root()), first);
}

#[test]
fn eval_decrypts_and_seals_with_a_key_from_outside() {
    require!("kpt", "node", "sops");
    let (tree, module) = (shop(), built(MODULE));
    let eval = |input: &str, spec: &str| {
        tree.write("outside.yaml", config(&format!("path: overlays/prod, keys: [{}], {spec}", demo_key(&tree))));
        let mut eval = command(&tree, &format!("kpt fn eval {input} --allow-alpha-wasm --fn-config outside.yaml"));
        eval.args(["--exec", &module]);
        eval
    };
    call(&tree, &format!("overseal pack {SHOP} --exec {module}")).success();
    let list = call(&tree, &format!("{RENDER} -o stdout")).success();
    assert_prints_clear_prod(&tree, run_with_input(&mut eval("- -o unwrap", "secrets: decrypt"), list.as_bytes()));

    run(&mut eval(SHOP, "secrets: seal")).success();
    assert!(call(&tree, &format!("sops decrypt {RENDERED}/v1_secret_database.yaml")).success().contains(PASSWORD));
}

#[test]
fn a_vendored_base_reaches_the_module() {
    require!("kpt", "node", "git");
    let tree = Tree::new(&[]);
    pack_vendored_app(&tree, &["--exec", &built(MODULE)]);
    call(&tree, &RENDER.replace(SHOP, "app")).success();
    assert_eq!(rendered(&tree, "app/rendered/app"), build(&tree, "app"));
}

#[test]
fn the_npm_command_is_an_exec_function() {
    require!("kpt", "node");
    let tree = shop();
    tree.overseal(&["pack", SHOP, "--exec", &format!("node {}", built("dist/cli.js"))]).success();
    let render = "kpt fn render examples/shop --allow-exec";
    call(&tree, render).success();
    assert!(rendered(&tree, RENDERED)["Secret/database"]["sops"].is_mapping());
    let mut decrypt = command(&tree, &format!("{render} -o unwrap"));
    assert_prints_clear_prod(&tree, run(decrypt.env("OVERSEAL_FN_SECRETS", "decrypt")));
}

#[test]
fn the_module_renders_the_example_chart() {
    require!("kpt", "node");
    let tree = shop();
    assert_renders_the_example_chart(&tree, &format!("--exec {}", built(MODULE)), &|line| {
        let exec = if line.contains("render") { " --allow-exec" } else { "" };
        command(&tree, &format!("{line} --allow-alpha-wasm{exec}"))
    });
}

#[test]
fn remote_sources_reach_the_module() {
    require!("kpt", "node", "git", "helm");
    let tree = Tree::new(&[]);
    let expected = pack_remote_app(&tree, &["--exec", &built(MODULE)]);
    call(&tree, &RENDER.replace(SHOP, "far")).success();
    assert_eq!(rendered(&tree, "far/rendered/far"), expected);
}
