//! The links, and the programs that call Overseal through them.

use std::process::Command;

use crate::pipeline::DEPLOYMENT;
use crate::support::{Finished, OVERSEAL, Tree, peer, project_path, run, run_with_input};

const NAMES: [&str; 4] = ["kustomize", "sops", "ksops", "argocd-vault-plugin"];

fn with_links(files: &[(&str, &str)]) -> Tree {
    let tree = Tree::new(files);
    tree.overseal(&["link", "../bin"]).success();
    tree
}

/// A shell that finds the links and the system's tools, and none of the real programs.
fn shell(tree: &Tree, line: &str) -> Command {
    let mut shell = tree.command("/bin/sh");
    shell.args(["-ec", line]).env("PATH", format!("{}:/usr/bin:/bin", tree.path("../bin").display()));
    shell.env("SOPS_AGE_KEY_FILE", project_path("examples/demo-key.txt"));
    shell
}

fn sh(tree: &Tree, line: &str) -> Finished {
    run(&mut shell(tree, line))
}

fn encrypt(tree: &Tree, file: &str) {
    sh(tree, &format!("sops -e -i --age $(grep -o 'age1[a-z0-9]*' $SOPS_AGE_KEY_FILE) {file}")).success();
}

#[test]
fn linking_spares_another_program_unless_forced() {
    let tree = Tree::new(&[("bin/sops", "the real one")]);
    tree.overseal(&["link", "bin"]).refusal(&["`bin/sops` exists", "--force"]);
    assert!(!tree.path("bin/kustomize").exists());

    assert_eq!(tree.overseal(&["link", "bin", "ksops"]).success(), "bin/ksops\n");
    tree.overseal(&["link", "bin", "--force"]).success();
    tree.overseal(&["link", "bin"]).success();

    let program = std::fs::canonicalize(OVERSEAL).unwrap();
    assert!(NAMES.iter().all(|name| tree.path("bin").join(name).read_link().unwrap() == program));
    assert_eq!(std::fs::read_dir(tree.path("bin")).unwrap().count(), NAMES.len());
}

#[test]
fn ksops_installs_copies_that_work() {
    let tree = with_links(&[]);
    let line = "ksops install --with-kustomize tools; test ! -L tools/ksops; tools/ksops install tools
                test -x tools/ksops; tools/kustomize version";
    assert_eq!(sh(&tree, line).success(), "v5.8.1\n");
    sh(&tree, "ksops install").refusal(&["<DIR>"]);
}

#[test]
fn kustomize_takes_its_flags_anywhere_and_with_values() {
    let tree = with_links(&[("build/kustomization.yaml", "resources: [../app.yaml]"), ("app.yaml", DEPLOYMENT)]);
    let expected = sh(&tree, "kustomize build build --load-restrictor LoadRestrictionsNone").success();
    for flags in [
        "-o out build --load-restrictor=LoadRestrictionsNone",
        "--load-restrictor LoadRestrictionsNone --enable-helm --output out build",
        "--enable-exec=1 build -oout --enable-alpha-plugins=false --enable-helm=t --load_restrictor LoadRestrictionsNone",
    ] {
        assert_eq!(sh(&tree, &format!("kustomize {flags} build; cat out; rm out")).success(), expected);
    }
    sh(&tree, "kustomize build --none").refusal(&["--none"]);
    sh(&tree, "kustomize edit app.yaml").refusal(&["`add`, `set`"]);
    sh(&tree, "kustomize localize").refusal(&["overseal vendor"]);
}

#[test]
fn kustomize_gives_its_version_in_each_form() {
    let tree = with_links(&[]);
    for format in ["-o json", "--output=yaml"] {
        let printed = sh(&tree, &format!("kustomize version {format}")).success();
        assert_eq!(serde_yaml::from_str::<serde_json::Value>(&printed).unwrap()["version"], "v5.8.1");
    }
    let line = "ln -s ../bin/kustomize kustomize-v5.8.1; ./kustomize-v5.8.1 version --short";
    assert_eq!(sh(&tree, line).success(), "{v5.8.1  }\n");
}

#[test]
fn the_vault_plugin_resolves_a_pipe_or_a_folder() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\nstringData:\n  password: <path:store.yaml#db>\n";
    let job = "apiVersion: batch/v1\nkind: Job\nmetadata:\n  generateName: hook-\n";
    let files = [("store.yaml", "db: made-up"), ("app/a/z.yml", secret), ("app/b.yaml", job), ("app/c.txt", "[")];
    let tree = with_links(&files);
    encrypt(&tree, "store.yaml");
    let generate = |arguments: &str, input: &str| {
        let line = format!("AVP_TYPE=sops argocd-vault-plugin generate {arguments}");
        run_with_input(&mut shell(&tree, &line), input.as_bytes())
    };
    let expected = format!("{}---\n{job}---\n", secret.replace("<path:store.yaml#db>", "made-up"));

    assert_eq!(generate("-", &format!("---\n{secret}---\n{{}}\n---\n{job}")).success(), expected);
    assert_eq!(generate("app --verbose-sensitive-output", "").success(), expected);
    assert_eq!(generate("-", "").success(), "");
    generate("-", &format!("{job}---\n{}", secret.replace("#db", "#none"))).refusal(&["standard input:11", "none"]);
    generate("-s settings -", "").refusal(&["`--secret-name` is not supported"]);
    generate("../bin", "").refusal(&["holds no YAML"]);
    sh(&tree, "argocd-vault-plugin generate app").refusal(&["VAULT_ADDR"]);
    assert!(sh(&tree, "argocd-vault-plugin version").success().starts_with("argocd-vault-plugin v1.18.1 ("));
}

#[test]
fn helmfile_renders_a_kustomization_and_patches_a_chart() {
    let (Some(helmfile), Some(helm), Some(_)) = (peer("helmfile"), peer("helm"), peer("kustomize")) else { return };
    let releases = "releases:
- name: overlay
  chart: ./overlay
  values: [{namePrefix: a-, nameSuffix: -z, namespace: prod, images: [{name: nginx, newTag: '9'}]}]
- name: chart
  chart: ./chart
  jsonPatches:
  - target: {group: apps, version: v1, kind: Deployment, name: web}
    patch: [{op: add, path: /spec/paused, value: true}]
";
    let web = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
 spec: {template: {spec: {containers: [{name: web, image: 'nginx:1'}] } } } }\n";
    let tree = with_links(&[
        ("helmfile.yaml", releases),
        ("overlay/kustomization.yaml", "resources: [app.yaml]"),
        ("overlay/app.yaml", web),
        ("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}"),
        ("chart/templates/app.yaml", web),
    ]);
    std::os::unix::fs::symlink(helm, tree.path("../bin/helm")).unwrap();
    let line = format!("HELMFILE_UPGRADE_NOTICE_DISABLED=1 '{}' template --concurrency 1", helmfile.display());

    let rendered = sh(&tree, &line).success();

    for text in ["name: a-web-z", "namespace: prod", "image: nginx:9", "paused: true"] {
        assert!(rendered.contains(text), "no {text:?} in:\n{rendered}");
    }
    assert_eq!(rendered, run(tree.command("sh").args(["-c", &line])).success());
}
