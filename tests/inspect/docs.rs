//! Runs the `console` blocks of the manual in a copy of the example shop.
//! `OVERSEAL_UPDATE_DOCS=1` rewrites their output.

use crate::fixture::commit_all;
use crate::support::{Tree, project_path, run};

/// `block` with what each of its commands really prints.
fn replay(block: &str) -> String {
    let tree = Tree::new(&[]);
    run(tree.command("cp").arg("-R").arg(project_path("examples/shop/.")).arg(".")).success();
    commit_all(&tree);
    let answer = |command: &str| {
        let mut shell = tree.command("sh");
        shell
            .args(["-c", &format!("exec 2>&1; {command}")])
            .env("SOPS_AGE_KEY_FILE", project_path("examples/demo-key.txt"));
        format!("$ {command}\n{}", run(&mut shell).stdout)
    };
    block.lines().filter_map(|line| line.strip_prefix("$ ")).map(answer).collect()
}

#[test]
fn the_page_on_inspecting_shows_real_output() {
    check_page("docs/inspect.md", &["explain", "diff", "check"]);
}

#[test]
fn the_first_tour_shows_real_output() {
    check_page("docs/start.md", &["build", "encrypt"]);
}

fn check_page(page: &str, commands: &[&str]) {
    const OPENING: &str = "````console\n";
    let path = project_path(page);
    let written = std::fs::read_to_string(&path).unwrap();
    let mut parts = written.split(OPENING);
    let mut real = parts.next().unwrap().to_owned();
    for part in parts {
        let (block, prose) = part.split_once("````\n").unwrap();
        real.push_str(&format!("{OPENING}{}````\n{prose}", replay(block)));
    }
    assert!(commands.iter().all(|command| real.contains(&format!("$ overseal {command}"))));
    if std::env::var_os("OVERSEAL_UPDATE_DOCS").is_some() {
        std::fs::write(path, real).unwrap();
    } else {
        assert!(written == real, "the page differs from this, which OVERSEAL_UPDATE_DOCS=1 writes:\n{real}");
    }
}
