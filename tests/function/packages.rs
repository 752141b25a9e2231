//! kpt packages as they are used: fetched, updated, nested, and with other functions in their pipelines.

use crate::fixture::*;
use crate::support::{Finished, Tree, run};

const ACCOUNT: &str = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: web\n  namespace: example\n";
const SEALED: &str = "pkg/rendered/secrets/v1_secret_db.yaml";
/// Stands for set-namespace.
const SET_NAMESPACE: &str = "  - exec: sed -E '/^ {4}namespace:/s/example/team/'\n";

fn secret(password: &str) -> String {
    let head = "kind: Secret\napiVersion: v1\nmetadata:\n  namespace: example\n  name: db\n";
    format!("{head}stringData:\n  user: admin\n  password: {password}\n")
}

fn kptfile(mutators: &str) -> String {
    let pipeline = if mutators.is_empty() { String::new() } else { format!("pipeline:\n  mutators:\n{mutators}") };
    format!("apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: pkg\n{pipeline}")
}

fn write_encrypted(tree: &Tree, file: &str, clear: &str) {
    tree.write(file, clear);
    call(tree, &format!("sops --config {SHOP}/.sops.yaml encrypt -i {file}")).success();
}

/// `pkg`, with a Secret and no kustomization.
fn plain(mutators: &str) -> Tree {
    let tree = shop();
    tree.write("pkg/Kptfile", kptfile(mutators));
    tree.write("pkg/account.yaml", ACCOUNT);
    write_encrypted(&tree, "pkg/secret.yaml", &secret("first"));
    tree
}

fn overlay(mutators: &str) -> Tree {
    let tree = plain(mutators);
    tree.write("pkg/kustomization.yaml", "resources: [account.yaml, secret.yaml]\n");
    tree
}

fn render_command(tree: &Tree, package: &str) -> std::process::Command {
    command(tree, &format!("kpt fn render {package} --allow-exec"))
}

/// What kpt said.
#[track_caller]
fn render(tree: &Tree, package: &str) -> String {
    let Finished { code, stderr, .. } = run(render_command(tree, package).arg("--truncate-output=false"));
    assert_eq!(code, Some(0), "{stderr}");
    stderr
}

#[track_caller]
fn render_quietly(tree: &Tree, package: &str) {
    let said = render(tree, package);
    assert!(!said.contains("warning"), "{said}");
}

#[track_caller]
fn assert_opens(tree: &Tree, file: &str, expected: &[&str]) {
    let clear = call(tree, &format!("sops decrypt {file}")).success();
    assert!(expected.iter().all(|text| clear.contains(text)), "{file}: {clear}");
}

#[track_caller]
fn assert_settled(tree: &Tree, package: &str) {
    let before = files_below(&tree.path(package));
    render(tree, package);
    assert!(files_below(&tree.path(package)) == before, "a second render changed the package");
    tree.overseal(&["pack", package, "--check"]).success();
}

fn publish(tree: &Tree) {
    for arguments in ["init -q -b main", "add .", "-c user.name=test -c user.email=test@example.com commit -qm change"]
    {
        call(tree, &format!("git -C pkg {arguments}")).success();
    }
}

fn fetch(tree: &Tree) {
    call(tree, &format!("kpt pkg get {}/.git/@main copy", tree.path("pkg").display())).success();
}

#[test]
fn a_plain_package_works_after_one_command() {
    require!("kpt", "sops");
    let tree = plain(SET_NAMESPACE);
    tree.overseal(&["pack", "pkg"]).success();
    render_quietly(&tree, "pkg");
    assert_opens(&tree, "pkg/secret.yaml", &["namespace: example", "password: first"]);
    assert_opens(&tree, SEALED, &["namespace: team", "password: first"]);
    assert!(tree.read("pkg/account.yaml").contains("namespace: team"));
    assert_settled(&tree, "pkg");

    let mut decrypt = render_command(&tree, "pkg");
    let printed = run(decrypt.env("OVERSEAL_FN_SECRETS", "decrypt").args(["-o", "unwrap"]));
    assert!(printed.stderr.contains("the step `sed` gets the secrets in clear text"), "{}", printed.stderr);
    let printed = resources(&printed.success());
    assert!(printed.keys().eq(["Kptfile/pkg", "Secret/db", "ServiceAccount/web"]));
    assert_eq!(printed["Secret/db"]["stringData"]["password"], "first");
    assert_harmless_failure(&tree, render_command(&tree, "pkg").env("OVERSEAL_FN_SECRETS", "decrypt"), &["not a dir"]);

    write_encrypted(&tree, "pkg/secret.yaml", &secret("second"));
    tree.overseal(&["pack", "pkg"]).success();
    render_quietly(&tree, "pkg");
    assert_opens(&tree, SEALED, &["password: second"]);
}

#[test]
fn a_former_output_is_not_taken_for_a_source() {
    require!("kpt", "sops");
    let tree = plain("");
    tree.overseal(&["pack", "pkg"]).success();
    render_quietly(&tree, "pkg");
    replace(&tree, "pkg/overseal-secrets.yaml", "spec:\n", "spec:\n  output: sealed\n");
    tree.overseal(&["pack", "pkg"]).success();
    render_quietly(&tree, "pkg");
    assert_opens(&tree, "pkg/sealed/v1_secret_db.yaml", &["password: first"]);
    assert!(!tree.path(SEALED).exists());
}

#[test]
fn a_setter_comment_reaches_the_later_steps() {
    require!("kpt", "sops");
    let tree = plain("  - exec: sed -E '/^ {4}namespace:.*kpt-set/s/example/team/'\n");
    write_encrypted(&tree, "pkg/secret.yaml", &secret("first").replace("example", "example # kpt-set: ${space}"));
    tree.overseal(&["pack", "pkg"]).success();
    render_quietly(&tree, "pkg");
    assert_opens(&tree, SEALED, &["namespace: team", "password: first"]);
    assert_settled(&tree, "pkg");
}

#[test]
fn steps_run_before_and_after_an_overlay() {
    require!("kpt", "sops");
    let tree = overlay(SET_NAMESPACE);
    assert!(tree.overseal(&["pack", "pkg"]).stderr.contains("do not see the encrypted files"));
    tree.write("pkg/Kptfile", tree.read("pkg/Kptfile") + "  - exec: sed 's/^    name:.db$/    name:\\x20later/'\n");
    assert!(render(&tree, "pkg").contains("the step `sed` may break the MAC of the encrypted output"));

    tree.overseal(&["pack", "pkg"]).success();
    render_quietly(&tree, "pkg");
    assert!(tree.read("pkg/rendered/pkg/team_v1_serviceaccount_web.yaml").contains("namespace: team"));
    assert_opens(&tree, "pkg/secret.yaml", &["name: db", "password: first"]);
    assert_opens(&tree, "pkg/rendered/pkg/example_v1_secret_db.yaml", &["name: later", "password: first"]);
    assert_settled(&tree, "pkg");

    replace(&tree, "pkg/overseal-pkg.yaml", "macOnlyEncrypted: true", "macOnlyEncrypted: false");
    assert_harmless_failure(&tree, &mut render_command(&tree, "pkg"), &["a step changed Secret/later"]);
}

#[test]
fn a_step_that_changes_or_copies_ciphertext_fails_the_render() {
    require!("kpt", "sops", "node");
    for (script, expected) in [
        (r"text.replace(/^( {4}user:) ENC.*/m, '$1 root')", "a step changed Secret/db"),
        (
            r"text.replace('name: web', (name) => `${name}\n    generateName: ${text.match(/^ {4}user: (.*)/m)[1]}`)",
            "copied ciphertext from Secret/db into ServiceAccount/web",
        ),
    ] {
        let tree = plain("  - exec: node step.cjs\n");
        tree.write("step.cjs", format!("const text = require('fs').readFileSync(0, 'utf8'); console.log({script});"));
        tree.overseal(&["pack", "pkg"]).success();
        assert_harmless_failure(&tree, &mut render_command(&tree, "pkg"), &[expected]);
    }
}

#[test]
fn a_package_renders_once_it_is_fetched_and_once_it_is_updated() {
    require!("kpt", "sops", "git");
    for (tree, output) in [(plain(SET_NAMESPACE), "copy/rendered/secrets"), (overlay(""), "copy/rendered/pkg")] {
        let release = || {
            tree.overseal(&["pack", "pkg"]).success();
            render_quietly(&tree, "pkg");
            publish(&tree);
        };
        release();
        fetch(&tree);
        render_quietly(&tree, "copy");
        let sealed = format!("{output}/v1_secret_db.yaml");
        for file in ["copy/secret.yaml", &sealed] {
            assert_opens(&tree, file, &["password: first"]);
        }
        assert_settled(&tree, "copy");

        write_encrypted(&tree, "pkg/secret.yaml", &secret("second"));
        write_encrypted(&tree, "pkg/more/token.yaml", &secret("new").replace("db", "token"));
        if tree.path("pkg/kustomization.yaml").exists() {
            replace(&tree, "pkg/kustomization.yaml", "secret.yaml", "secret.yaml, more/token.yaml");
        }
        release();
        call(&tree, "kpt pkg update copy").success();
        assert!(render(&tree, "copy").contains("`secret.yaml` is older than its packed copy"));
        assert_opens(&tree, &sealed, &["password: second"]);
        assert_opens(&tree, &format!("{output}/v1_secret_token.yaml"), &["password: new"]);

        tree.overseal(&["pack", "copy"]).success();
        assert_opens(&tree, "copy/secret.yaml", &["password: second"]);
        assert_opens(&tree, "copy/more/token.yaml", &["password: new"]);
        assert_settled(&tree, "copy");

        write_encrypted(&tree, "copy/secret.yaml", &secret("mine"));
        assert!(render(&tree, "copy").contains("the packed copy of `secret.yaml` is stale"));
        tree.overseal(&["pack", "copy"]).success();
        for file in ["copy/secret.yaml", &sealed] {
            assert_opens(&tree, file, &["password: mine"]);
        }
    }
}

#[test]
fn overlays_and_secrets_may_lie_in_subpackages() {
    require!("kpt", "sops", "git");
    for has_overlays in [true, false] {
        let tree = shop();
        tree.write("pkg/Kptfile", kptfile(if has_overlays { "" } else { SET_NAMESPACE }));
        tree.write("pkg/base/Kptfile", kptfile(""));
        tree.write("pkg/dev/Kptfile", kptfile(""));
        write_encrypted(&tree, "pkg/base/secret.yaml", &secret("first"));
        if has_overlays {
            tree.write("pkg/base/kustomization.yaml", "resources: [secret.yaml]\n");
            tree.write("pkg/dev/patch.yaml", "- {op: replace, path: /metadata/namespace, value: team}\n");
            let patch = "patches: [{path: patch.yaml, target: {name: db}}]";
            tree.write("pkg/dev/kustomization.yaml", format!("resources: [../base]\n{patch}\n"));
        }
        tree.overseal(&["pack", "pkg"]).success();
        publish(&tree);
        fetch(&tree);
        render_quietly(&tree, "copy");
        let output = if has_overlays { "copy/rendered/dev" } else { "copy/base/rendered/secrets" };
        assert_opens(&tree, "copy/base/secret.yaml", &["password: first"]);
        assert_opens(&tree, &format!("{output}/v1_secret_db.yaml"), &["namespace: team", "password: first"]);
        assert_settled(&tree, "copy");
    }
}

#[test]
fn a_kept_secret_has_a_valid_mac_or_a_warning() {
    require!("kpt", "sops");
    let (tree, kept) = (overlay(""), "pkg/rendered/pkg/v1_secret_db.yaml");
    tree.overseal(&["pack", "pkg", "--secrets", "keep"]).success();
    render_quietly(&tree, "pkg");
    assert_opens(&tree, kept, &["password: first"]);
    assert_settled(&tree, "pkg");

    let expected = |cause: &str| format!("the MAC of Secret/db does not match, because {cause}");
    tree.write("pkg/Kptfile", tree.read("pkg/Kptfile") + SET_NAMESPACE);
    tree.overseal(&["pack", "pkg"]).success();
    assert!(render(&tree, "pkg").contains(&expected("a step changed it")));
    tree.write("pkg/kustomization.yaml", "resources: [secret.yaml]\nlabels: [{pairs: {a: b}}]\n");
    let said = render(&tree, "pkg");
    assert!(said.contains(&expected("the build changed it")) && said.contains("sops decrypt --ignore-mac"), "{said}");
    assert_opens(&tree, &format!("--ignore-mac {kept}"), &["password: first"]);

    replace(
        &tree,
        &format!("{SHOP}/.sops.yaml"),
        "    encrypted_regex",
        "    mac_only_encrypted: true\n    encrypted_regex",
    );
    write_encrypted(&tree, "pkg/secret.yaml", &secret("first"));
    tree.overseal(&["pack", "pkg"]).success();
    render_quietly(&tree, "pkg");
    assert_opens(&tree, kept, &["a: b", "namespace: team", "password: first"]);
}

#[test]
fn a_file_that_is_encrypted_whole_cannot_be_kept_and_is_named_in_a_conflict() {
    require!("kpt", "sops");
    let tree = overlay("");
    replace(&tree, &format!("{SHOP}/.sops.yaml"), "    encrypted_regex: ^(data|stringData)$\n", "");
    write_encrypted(&tree, "pkg/secret.yaml", &secret("first"));
    tree.overseal(&["pack", "pkg", "--secrets", "keep"]).success();
    assert_harmless_failure(&tree, &mut render_command(&tree, "pkg"), &["secret.yaml", "needs a key"]);

    let generators = "secretGenerator: [{name: db, namespace: example}]\ngenerators: [ksops.yaml]\n";
    tree.write("pkg/kustomization.yaml", generators);
    tree.write("pkg/ksops.yaml", "{apiVersion: viaduct.ai/v1, kind: ksops, metadata: {name: a}, files: [secret.yaml]}");
    call(&tree, "overseal build pkg").refusal(&[
        "Secret/db is defined twice in the namespace `example`",
        "`kustomize.config.k8s.io/behavior: replace`",
    ]);
}

#[test]
fn messages_hold_no_home_path_and_no_text_of_a_local_file() {
    require!("kpt", "sops");
    let tree = overlay("");
    tree.overseal(&["pack", "pkg"]).success();
    let failure = |key: std::path::PathBuf| {
        let finished = run(render_command(&tree, "pkg").env("SOPS_AGE_KEY_FILE", key).arg("--truncate-output=false"));
        assert!(
            finished.code == Some(1) && !finished.stderr.contains(tree.home().to_str().unwrap()),
            "{}",
            finished.stderr
        );
        finished.stderr
    };
    assert!(failure(tree.home().join("absent.txt")).contains("~/absent.txt"));

    tree.write("pkg/.krmignore", tree.read("pkg/.krmignore") + "local.yaml\n");
    tree.write("pkg/kustomization.yaml", "resources: [local.yaml]\n");
    for local in ["kind: Database\npassword: @made-up\n", "kind: Database\nmade-up: 1\nmade-up: 2\n"] {
        tree.write("pkg/local.yaml", local);
        let said = failure(tree.path(KEY));
        assert!(said.contains("local.yaml") && !said.contains("made-up"), "{said}");
    }
}
