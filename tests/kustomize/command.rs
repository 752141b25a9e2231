//! The command line, also under the name `kustomize`.

use crate::pipeline::DEPLOYMENT;
use crate::support::{OVERSEAL, Tree, peer, project_path, run};

fn two_namespaces() -> Tree {
    let more = "{apiVersion: v1, kind: Service, metadata: {name: Web, namespace: b}}\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: b}}";
    Tree::new(&[
        ("kustomization.yaml", "resources: [app.yaml, more.yaml]"),
        ("app.yaml", DEPLOYMENT),
        ("more.yaml", more),
    ])
}

#[test]
fn output_goes_to_a_file_or_one_file_a_resource() {
    let tree = two_namespaces();
    assert_eq!(tree.overseal(&["build", "-o", "all.out"]).success(), "");
    assert_eq!(tree.read("all.out"), tree.overseal(&["build"]).success());

    ["ours", "theirs"].iter().for_each(|folder| std::fs::create_dir(tree.path(folder)).unwrap());
    tree.overseal(&["build", "--output", "ours"]).success();
    let names = ["v1_namespace_b.yaml", "b_v1_service_web.yaml", "default_apps_v1_deployment_web.yaml"];
    assert_eq!(names.map(|name| tree.read(&format!("ours/{name}"))).join("---\n"), tree.read("all.out"));
    let Some(kustomize) = peer("kustomize") else { return };
    run(tree.command(kustomize).args(["build", "-o", "theirs"])).success();
    assert_eq!(names.map(|name| tree.read(&format!("theirs/{name}"))).join("---\n"), tree.read("all.out"));
}

#[test]
fn a_reader_that_has_gone_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let tree = two_namespaces();
    assert_eq!(tree.command(OVERSEAL).arg("build").stdout(writer).status().unwrap().code(), Some(0));
}

#[test]
fn closed_standard_streams_act_as_the_null_device() {
    let tree = two_namespaces();
    let script = r#""$0" build --key /dev/stdin <&- 2>&1"#;
    let with_null = run(tree.command("sh").args(["-c", &script.replace("<&-", "</dev/null"), OVERSEAL]));
    assert_eq!(run(tree.command("sh").args(["-c", script, OVERSEAL])).stdout, with_null.stdout);
    run(tree.command("sh").args(["-c", r#""$0" build >&- 2>&-"#, OVERSEAL])).success();
}

#[test]
fn the_older_flags_work() {
    let output = two_namespaces().overseal(&["build", "--reorder=none", "--enable-managedby-label"]).success();
    assert!(output.starts_with("apiVersion: apps/v1") && output.contains("managed-by: kustomize-v5.8.1"), "{output}");
}

#[test]
fn wrong_usage_exits_with_2() {
    assert_eq!(two_namespaces().overseal(&["build", "--secrets", "show"]).code, Some(2));
}

#[test]
fn under_the_name_kustomize_only_ksops_decrypts() {
    let tree = Tree::new(&[]);
    std::os::unix::fs::symlink(OVERSEAL, tree.path("kustomize")).unwrap();
    let kustomize = |args: &[&str]| {
        run(tree
            .command(tree.path("kustomize"))
            .args(args)
            .env("SOPS_AGE_KEY_FILE", project_path("examples/demo-key.txt")))
        .success()
    };
    assert_eq!(kustomize(&["version"]), "v5.8.1\n");
    let prod = project_path("examples/shop/overlays/prod");
    let as_kustomize = kustomize(&["build", prod.to_str().unwrap()]);
    let encrypted_values =
        |mode| kustomize(&["build", prod.to_str().unwrap(), "--secrets", mode]).matches("ENC[").count();
    assert_eq!(encrypted_values("decrypt"), 0);
    assert!((1..encrypted_values("keep")).contains(&as_kustomize.matches("ENC[").count()), "{as_kustomize}");
}

#[test]
fn completions_know_the_commands() {
    assert!(Tree::new(&[]).overseal(&["completion", "bash"]).success().contains("--load-restrictor"));
}
