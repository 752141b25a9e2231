//! A checkout with the examples and the built front ends, in which a page's steps are taken.

use std::fs;
use std::os::unix::fs::symlink;

use super::page::{Action, Step};
use super::sites::Sites;
use crate::fixture::commit_all;
use crate::support::{Tree, peer, podman, project_path, run};

const PEERS: [&str; 5] = ["kpt", "kustomize", "sops", "helm", "git"];
/// What a page names, and the file of `npm run build` that it then needs.
const BUILT: [(&str, &str); 3] =
    [("npx ", "dist/cli.js"), ("import ", "dist/node.mjs"), ("overseal.wasm", "functions/dist/overseal.wasm")];
/// It is encrypted in examples/shop, and no page may leave it in a file.
const PASSWORD: &str = "demo-prod-database-password";

fn checkout() -> Tree {
    let tree = Tree::new(&[(".gitignore", "/functions\n/node_modules\n")]);
    run(tree.command("cp").arg("-R").arg(project_path("examples")).arg(".")).success();
    // Left by someone who has followed a page.
    fs::remove_dir_all(tree.path("examples/shop/rendered")).ok();
    commit_all(&tree);
    fs::create_dir_all(tree.path("node_modules/.bin")).unwrap();
    for (target, link) in
        [("functions", "functions"), ("", "node_modules/overseal"), ("dist/cli.js", "node_modules/.bin/overseal")]
    {
        symlink(project_path(target), tree.path(link)).unwrap();
    }
    tree
}

/// What each step prints. `None` if a tool is missing.
pub fn perform(steps: &[Step]) -> Option<Vec<String>> {
    let all: String = steps.iter().map(|step| step.code.as_str()).collect();
    PEERS.into_iter().filter(|tool| all.contains(tool)).try_for_each(|tool| peer(tool).map(drop))?;
    for (_, file) in BUILT.into_iter().filter(|(word, _)| all.contains(word)) {
        assert!(project_path(file).is_file(), "{file} is missing: run `npm run build`");
    }
    let tree = checkout();
    let sites = Sites::start(&all, &tree)?;
    let mut shell = tree.command("bash");
    shell.env("npm_config_offline", "true").env("npm_config_update_notifier", "false");
    if all.contains("podman") {
        podman::isolate(&tree, &mut shell)?;
    }

    let scratch = |index: usize, ending: &str| tree.home().join(format!("step-{index}.{ending}"));
    let mut script = String::new();
    for (index, step) in steps.iter().enumerate() {
        fs::write(scratch(index, "in"), sites.to_loopback(&step.code)).unwrap();
        let [input, output] = ["in", "out"].map(|ending| format!("'{}'", scratch(index, ending).display()));
        let command = match &step.action {
            Action::Script => format!("source {input}"),
            Action::Prompt => format!("set +eo pipefail; source {input} 2>&1"),
            Action::JavaScript => format!("node --input-type=module <{input}"),
            Action::Save(path) => format!("install -D -m 644 {input} '{path}'"),
        };
        script.push_str(&format!("set -euo pipefail; {{ {command}; }} >{output}\n"));
    }
    let finished = run(shell.arg("-c").arg(script + "true"));

    let outputs = (0..steps.len()).map_while(|index| fs::read_to_string(scratch(index, "out")).ok());
    let as_shown = |output: String| output.lines().map(|line| sites.to_examples(line) + "\n").collect();
    let outputs: Vec<String> = outputs.map(as_shown).collect();
    let last = &steps[outputs.len() - 1].code;
    assert!(finished.code == Some(0) && outputs.len() == steps.len(), "this fails:\n{last}\n{}", finished.stderr);
    assert_eq!(run(tree.command("grep").args(["-rl", PASSWORD, "."])).stdout, "", "clear text is left behind");
    Some(outputs)
}
