use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::fixture::{DEPLOYMENT, KEY, commit_all, ended, git, items, json, secret, with_key, word, write_encrypted};
use crate::support::{OVERSEAL, Tree, run};

/// A line for each resource, field and encrypted file that differs.
fn changes(diff: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for comparison in items(&diff["comparisons"]) {
        for each in items(&comparison["resources"]) {
            lines.push(format!("{} {}", word(&each["change"]), word(&each["resource"]["kind"])));
            for field in items(&each["fields"]) {
                let [change, name, before, after] = ["change", "field", "before", "after"].map(|key| word(&field[key]));
                lines.push(format!("  {change} {name}: {before} > {after}"));
            }
        }
        let files = items(&comparison["encryptedFiles"]);
        lines.extend(files.map(|file| format!("{} {}", word(&file["change"]), word(&file["file"]))));
    }
    lines
}

fn two_versions(before: &str, after: &str) -> Tree {
    let list = "resources:\n- it.yaml\n";
    Tree::new(&[
        ("a/kustomization.yaml", list),
        ("a/it.yaml", before),
        ("b/kustomization.yaml", list),
        ("b/it.yaml", after),
    ])
}

fn repository() -> Tree {
    let tree = Tree::new(&[
        ("base/kustomization.yaml", "resources:\n- web.yaml\n"),
        ("base/web.yaml", DEPLOYMENT),
        ("envs/dev/kustomization.yaml", "resources:\n- ../../base\nreplicas:\n- {name: web, count: 1}\n"),
        ("envs/prod/kustomization.yaml", "resources:\n- ../../base\n"),
    ]);
    commit_all(&tree);
    tree
}

#[test]
fn the_exit_status_is_that_of_kubectl_diff() {
    let tree =
        two_versions(DEPLOYMENT, &DEPLOYMENT.replace("app:1", "'app:1'").replace("replicas: 1", "replicas: 0x1"));
    assert_eq!(ended(tree.overseal(&["diff", "a", "b"]), 0), "");
    tree.write("b/it.yaml", DEPLOYMENT.replace("replicas: 1", "replicas: '1'"));
    assert_eq!(
        changes(&json(&tree, &["diff", "a", "b"], 1)),
        ["changed Deployment", "  changed spec.replicas: 1 > \"1\""]
    );
    for args in
        [&["diff", "a", "nowhere"][..], &["diff", "a"], &["diff", "--base=HEAD"], &["diff", "a", "b", "--key=none"]]
    {
        assert_eq!(ended(tree.overseal(args), 2), "");
    }
}

#[test]
fn list_items_are_compared_by_identity_and_order() {
    let after = DEPLOYMENT.replace("[a, b]", "[b, a]").replace("proxy:1", "proxy:2");
    let tree = two_versions(DEPLOYMENT, &after.replace("- name: app", "- name: new\n      - name: app"));
    assert_eq!(
        changes(&json(&tree, &["diff", "a", "b"], 1)),
        [
            "changed Deployment",
            "  added spec.template.spec.containers[name=new]: - > name: new",
            "  reordered spec.template.spec.containers[name=app].args: - a\n- b > - b\n- a",
            "  changed spec.template.spec.containers[name=proxy].image: proxy:1 > proxy:2",
        ]
    );
}

#[test]
fn resources_are_matched_across_hashes_prefixes_and_namespaces() {
    let overlay = |name: &str| {
        format!("namespace: {name}\nnamePrefix: {name}-\nconfigMapGenerator:\n- name: c\n  literals: [ENV={name}]\n")
    };
    let tree = Tree::new(&[("a/kustomization.yaml", &overlay("dev")), ("b/kustomization.yaml", &overlay("prod"))]);
    let found = changes(&json(&tree, &["diff", "a", "b"], 1));
    assert_eq!(found[..2], ["changed ConfigMap", "  changed data.ENV: dev > prod"]);
    assert!(found[2].starts_with("  changed metadata.name: dev-c-") && found.len() == 4, "{found:?}");
}

#[test]
fn a_masked_value_is_still_said_to_change() {
    let tree = two_versions(&secret("db", "first-heron"), &secret("db", "second-heron"));
    for mode in ["--secrets=decrypt", "--secrets=redact"] {
        let found = changes(&json(&tree, &["diff", "a", "b", mode], 1));
        assert_eq!(found, ["changed Secret", "  changed stringData.password: <secret> > <secret>"]);
    }
    assert!(ended(tree.overseal(&["diff", "a", "b"]), 1).contains("stringData.password (secret value changed)"));
    assert!(ended(tree.overseal(&["diff", "a", "b", "--show-secrets"]), 1).contains("+   second-heron"));

    let embedded = secret("db", "third-heron").replace('\n', "\n  ");
    tree.write("b/it.yaml", format!("apiVersion: a/v1\nkind: Template\nmetadata: {{name: t}}\nobjects:\n- {embedded}"));
    for format in ["--format=text", "--format=markdown", "--format=json"] {
        let printed = ended(tree.overseal(&["diff", "a", "b", format]), 1);
        assert!(printed.contains("added") && printed.contains("removed") && !printed.contains("heron"), "{printed}");
    }
}

#[test]
fn without_a_key_encrypted_files_are_compared_by_their_ciphertext() {
    let tree = with_key(Tree::new(&[("kustomization.yaml", "resources:\n- db.enc.yaml\n- same.enc.yaml\n")]));
    write_encrypted(&tree, "db.enc.yaml", &secret("db", "first-heron"));
    write_encrypted(&tree, "same.enc.yaml", &secret("same", "first-heron"));
    commit_all(&tree);
    assert_eq!(ended(tree.overseal(&["diff", "--base=HEAD"]), 0), "");

    tree.write("../home/editor", "sed s/first/second/ \"$1\" >\"$1.new\" && mv \"$1.new\" \"$1\"\n");
    let mut edit = tree.command(OVERSEAL);
    run(edit.args(["edit", KEY, "db.enc.yaml"]).env("EDITOR", "sh ../home/editor")).success();
    let password = ["changed Secret", "  changed stringData.password: <secret> > <secret>"];
    assert_eq!(changes(&json(&tree, &["diff", "--base=HEAD", KEY], 1)), password);
    assert_eq!(changes(&json(&tree, &["diff", "--base=HEAD"], 1)), [&password[..], &["changed db.enc.yaml"]].concat());
}

#[test]
fn a_revision_is_compared_without_touching_the_working_tree() {
    let tree = repository();
    tree.write("base/web.yaml", DEPLOYMENT.replace("replicas: 1", "replicas: 2"));
    std::fs::rename(tree.path("envs/dev"), tree.path("envs/test")).unwrap();
    let state =
        || (std::fs::read(tree.path(".git/index")).unwrap(), git(&tree, &["--no-optional-locks", "status", "--short"]));
    let before = state();

    let diff = json(&tree, &["diff", "--base", "HEAD"], 1);
    let sides: Vec<_> = items(&diff["comparisons"]).map(|each| (word(&each["before"]), word(&each["after"]))).collect();
    assert_eq!(sides, [("HEAD:envs/dev", "-"), ("HEAD:envs/prod", "envs/prod"), ("-", "envs/test")]);
    assert_eq!(
        changes(&diff),
        ["removed Deployment", "changed Deployment", "  changed spec.replicas: 1 > 2", "added Deployment"]
    );
    assert_eq!(changes(&json(&tree, &["diff", "--base=HEAD", "envs/prod", "--root=."], 1)).len(), 2);
    assert_eq!(state(), before);
}

#[test]
fn a_revision_has_its_submodules_and_the_ignored_files_of_today() {
    let (library, tree) = (repository(), repository());
    git(&tree, &["submodule", "--quiet", "add", library.root().to_str().unwrap(), "library"]);
    tree.write(".gitignore", "*.env\n");
    tree.write("app/local.env", "A=1\n");
    tree.write(
        "app/kustomization.yaml",
        "resources:\n- ../library/base\nsecretGenerator:\n- {name: s, envs: [local.env]}\n",
    );
    commit_all(&tree);
    tree.write("library/base/web.yaml", DEPLOYMENT.replace("replicas: 1", "replicas: 2"));
    assert_eq!(
        changes(&json(&tree, &["diff", "--base=HEAD", "app"], 1)),
        ["changed Deployment", "  changed spec.replicas: 1 > 2"]
    );
}

#[test]
fn only_the_folders_that_changed_are_checked_out() {
    let tree = repository();
    tree.write(".gitattributes", "*.yaml filter=log\n");
    std::fs::write(tree.root().join(OsStr::from_bytes(b"latin-\xE9.txt")), "").unwrap();
    commit_all(&tree);
    let log = tree.home().join("log");
    git(&tree, &["config", "filter.log.smudge", &format!("echo %f >>'{}'; cat", log.display())]);
    tree.write("envs/dev/kustomization.yaml", "resources:\n- ../../base\nreplicas:\n- {name: web, count: 3}\n");
    let diff = json(&tree, &["diff", "--base=HEAD"], 1);
    assert_eq!(changes(&diff), ["changed Deployment", "  changed spec.replicas: 1 > 3"]);
    assert_eq!(std::fs::read_to_string(log).unwrap(), "envs/dev/kustomization.yaml\n");
}

#[test]
fn a_change_counts_even_where_git_does_not_look() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let tree = repository();
        git(&tree, &["update-index", flag, "base/web.yaml"]);
        tree.write("base/web.yaml", DEPLOYMENT.replace("replicas: 1", "replicas: 2"));
        let diff = json(&tree, &["diff", "--base=HEAD", "envs/prod"], 1);
        assert_eq!(changes(&diff), ["changed Deployment", "  changed spec.replicas: 1 > 2"], "{flag}");
    }
}

#[test]
fn an_untracked_overlay_is_not_part_of_the_revision() {
    let tree = repository();
    tree.write("envs/prod/eu/kustomization.yaml", "resources:\n- ../../../base\n");
    assert_eq!(changes(&json(&tree, &["diff", "--base=HEAD", "envs/prod/eu"], 1)), ["added Deployment"]);
}

#[test]
fn a_folder_of_unchanged_folders_is_listed_in_the_revision() {
    let tree = repository();
    tree.write("envs/notes.txt", "new");
    let diff = json(&tree, &["diff", "--base=HEAD", "envs"], 0);
    let earlier: Vec<_> = items(&diff["comparisons"]).map(|each| word(&each["before"])).collect();
    assert_eq!(earlier, ["HEAD:envs/dev", "HEAD:envs/prod"]);
}

#[test]
fn a_revision_that_git_cannot_write_is_no_empty_one() {
    let tree = repository();
    tree.write(".gitattributes", "*.yaml filter=broken\n");
    commit_all(&tree);
    tree.write("base/web.yaml", DEPLOYMENT.replace("replicas: 1", "replicas: 2"));
    for (name, value) in [("clean", "cat"), ("smudge", "false"), ("required", "true")] {
        git(&tree, &["config", &format!("filter.broken.{name}"), value]);
    }
    let finished = tree.overseal(&["diff", "--base=HEAD"]);
    assert_eq!((finished.code, finished.stdout.as_str()), (Some(2), ""));
    assert!(finished.stderr.contains("`git checkout-index` failed"), "{}", finished.stderr);
}

#[test]
fn a_link_in_the_revision_reaches_a_folder_that_did_not_change() {
    for (target, entry) in [("../base", "link"), ("../base/web.yaml", "link"), ("../envs", "link/prod")] {
        let tree = repository();
        tree.write("app/kustomization.yaml", format!("resources: [{entry}]\n"));
        std::os::unix::fs::symlink(target, tree.path("app/link")).unwrap();
        commit_all(&tree);
        tree.write("app/kustomization.yaml", format!("resources: [{entry}]\nreplicas: [{{name: web, count: 2}}]\n"));
        let diff = json(&tree, &["diff", "--base=HEAD", "app", "--load-restrictor=LoadRestrictionsNone"], 1);
        assert_eq!(changes(&diff), ["changed Deployment", "  changed spec.replicas: 1 > 2"], "{target}");
    }
}

#[test]
fn a_plugin_sees_the_whole_revision() {
    let tree = repository();
    let function = "config.kubernetes.io/function: 'exec: {path: ./generate}'";
    tree.write("app/kustomization.yaml", "generators: [plugin.yaml]\n");
    tree.write(
        "app/plugin.yaml",
        format!("apiVersion: a/v1\nkind: A\nmetadata: {{name: a, annotations: {{{function}}}}}\n"),
    );
    tree.write("app/generate", "#!/bin/sh\ncat >/dev/null\nsed \"$(cat ../edit.sed)\" ../base/web.yaml\n");
    std::fs::set_permissions(tree.path("app/generate"), std::fs::Permissions::from_mode(0o755)).unwrap();
    tree.write("edit.sed", "s/replicas: 1/replicas: 2/");
    commit_all(&tree);
    tree.write("edit.sed", "s/replicas: 1/replicas: 3/");
    let diff = json(&tree, &["diff", "--base=HEAD", "app", "--enable-alpha-plugins", "--enable-exec"], 1);
    assert_eq!(changes(&diff), ["changed Deployment", "  changed spec.replicas: 2 > 3"]);
}

#[test]
fn a_failure_in_the_revision_names_it() {
    let tree = repository();
    let failure = |args: &[&str]| {
        let finished = tree.overseal(&[&["diff"], args].concat());
        assert_eq!((finished.code, finished.stdout.as_str()), (Some(2), ""));
        finished.stderr
    };
    assert!(failure(&["--base=--all"]).contains("git knows no revision `--all`"));
    assert!(failure(&["--base=^HEAD"]).contains("git knows no revision `^HEAD`"));
    assert!(failure(&["--base=HEAD", "envs/none"]).contains("no kustomization in or below `envs/none`"));
    assert!(failure(&["--base=HEAD", "envs/prod", "--root=envs"]).contains("outside the root"));
    tree.write("base/web.yaml", "a: [");
    commit_all(&tree);
    tree.write("base/web.yaml", DEPLOYMENT);
    assert!(failure(&["--base=HEAD"]).contains("HEAD:base/web.yaml:1"));
}

#[test]
fn markdown_keeps_users_text_inside_code() {
    let map = |value: &str| {
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: \"`<b>\\n# @all\"\ndata:\n  a: {value}\n")
    };
    let tree = two_versions(&map("x"), &map("\"x\\n```\\n<img>\""));
    let expected = r"1 resource changed, 0 added, 0 removed.

### `a` → `b`

**changed** `` ConfigMap/`<b>\n# @all ``

````diff
  data.a
-   x
+   |-
+     x
+     ```
+     <img>
````
";
    assert_eq!(ended(tree.overseal(&["diff", "a", "b", "--format=markdown"]), 1), expected);

    tree.write("b/it.yaml", map(&"y".repeat(70_000)));
    let long = ended(tree.overseal(&["diff", "a", "b", "--format=markdown"]), 1);
    assert!(long.ends_with("(too long to show)\n") && long.len() < 200, "{long}");
}

#[test]
fn a_long_value_shows_only_the_lines_around_a_change() {
    let lines: String = (1..=9).map(|number| format!("    line {number}\n")).collect();
    let before = format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c\ndata:\n  a: |\n{lines}");
    let tree = two_versions(&before, &before.replace("line 5", "five"));
    let hunk = "  data.a\n      line 3\n      line 4\n-     line 5\n+     five\n      line 6\n      line 7\n\n";
    assert!(ended(tree.overseal(&["diff", "a", "b"]), 1).contains(hunk));
}
