//! `overseal pack`.

use std::collections::BTreeMap;

use serde_yaml::Value;

use crate::fixture::*;
use crate::servers::charts::ChartRepository;
use crate::servers::git::Repositories;
use crate::servers::http::{HttpServer, basic, guarded};
use crate::support::{Tree, project_path};

const KUSTOMIZATION: &str = "resources: [../base]
configMapGenerator:
- name: settings
  envs: [settings.env]
  files: [embedded.yaml, crlf.txt, logo.bin, 'odd [1].yaml']
patches:
- {path: patch.json, target: {kind: ConfigMap, name: folded}}
- {path: patch.yaml, target: {kind: ConfigMap, name: folded}}
";
/// A resource that kpt would accept and reindent.
const EMBEDDED: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n    name: embedded\n\n";
const FOLDED: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: folded}\ndata:\n  a: >\n    one\n      two\n    three\n";

fn awkward_tree() -> Tree {
    let tree = Tree::new(&[
        ("base/Kustomization", "resources: [folded.yaml, linked.yaml]\n"),
        ("base/folded.yaml", FOLDED),
        ("base/real/target.yaml", &EMBEDDED.replace("embedded", "linked")),
        ("prod/kustomization.yaml", KUSTOMIZATION),
        ("prod/settings.env", "A=1\nB=two words\n"),
        ("prod/embedded.yaml", EMBEDDED),
        ("prod/crlf.txt", "\n\t indented\r\nno end"),
        ("prod/odd [1].yaml", "- no resource\n"),
        ("prod/patch.json", r#"[{"op": "add", "path": "/data/b", "value": "json"}]"#),
        ("prod/patch.yaml", "- {op: add, path: /data/c, value: yaml}\n"),
        ("dev/kustomization.yaml", "configMapGenerator: [{name: dev, files: [embedded.yaml]}]\n"),
        ("dev/embedded.yaml", EMBEDDED),
        (".github/workflows/ci.yml", "on: push\n"),
    ]);
    tree.write("prod/logo.bin", [0xFF, 0x00, 0x80]);
    link("real/target.yaml", tree.path("base/linked.yaml"));
    tree
}

/// Under `eval` the executable has no disk to fall back on.
fn render_without_disk(tree: &Tree, name: &str) {
    call(tree, &format!("kpt fn eval . --exec overseal --fn-config overseal-{name}.yaml")).success();
}

#[test]
fn a_packed_tree_renders_as_it_builds() {
    require!("kpt");
    let tree = awkward_tree();
    let expected = ["prod", "dev"].map(|overlay| build(&tree, overlay));
    let written = tree.overseal(&["pack", ".", "--path", "prod"]).success();
    assert_eq!(written, "overseal-prod.yaml\n.overseal-packed.yaml\n.krmignore\nKptfile\n");
    assert!(tree.read(".krmignore").contains("\n/.github/\n"));
    for _ in 0..2 {
        render_without_disk(&tree, "prod");
        assert_eq!(rendered(&tree, "rendered/prod"), expected[0]);
    }
    assert_eq!(["prod", "dev"].map(|overlay| build(&tree, overlay)), expected);
    assert_eq!(tree.overseal(&["pack", "."]).success(), "");
}

#[test]
fn check_finds_a_stale_copy_and_the_executable_prefers_the_original() {
    require!("kpt");
    let tree = awkward_tree();
    tree.overseal(&["pack", ".", "--check"]).refusal(&["overseal-dev.yaml", "overseal-prod.yaml", "Kptfile"]);
    tree.overseal(&["pack", "."]).success();
    assert!(!tree.path("overseal-base.yaml").exists());
    tree.overseal(&["pack", ".", "--check"]).success();

    tree.write("prod/settings.env", "A=2\n");
    tree.overseal(&["pack", ".", "--check"]).refusal(&["stale", "overseal-prod.yaml"]);
    assert!(call(&tree, "kpt fn render --allow-exec").stderr.contains("`prod/settings.env` is stale"));
    assert_eq!(rendered(&tree, "rendered/prod"), build(&tree, "prod"));
    assert_eq!(tree.overseal(&["pack", "."]).success(), "overseal-prod.yaml\n");
}

#[test]
fn keys_and_ignored_secrets_are_never_packed() {
    require!("git");
    let (tree, generator) = (shop(), "secretGenerator: [{name: s, envs: [local.env, linked.env], files: [key.txt]}]\n");
    tree.write("app/kustomization.yaml", generator);
    tree.write("app/local.env", "TOKEN=local-token\n");
    tree.write("app/private/other.env", "OTHER=linked-token\n");
    link("private/other.env", tree.path("app/linked.env"));
    tree.write("app/key.txt", tree.read(KEY));
    tree.write("app/.gitignore", "local.env\nprivate/\n");
    for is_repository in [false, true] {
        if is_repository {
            std::fs::rename(tree.path("app/.gitignore"), tree.path(".gitignore")).unwrap();
            call(&tree, "git init -q").success();
        }
        // As in a hook of a linked worktree.
        let mut pack = tree.command(crate::support::OVERSEAL);
        let warnings = crate::support::run(pack.args(["pack", "app"]).env("GIT_DIR", tree.path(".git"))).stderr;
        assert!(warnings.contains("`app/local.env` is not packed") && warnings.contains("private key"), "{warnings}");
        let packed = tree.read("app/overseal-app.yaml");
        assert!(!packed.contains("-token") && !packed.contains("AGE-SECRET"), "{packed}");
    }
}

#[test]
fn what_the_user_wrote_stays() {
    require!("kpt");
    let tree = awkward_tree();
    let kptfile = "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: mine # comment\n\
                   pipeline:\n  mutators:\n  - exec: cat\n";
    tree.write("Kptfile", kptfile);
    tree.write(".krmignore", "# mine\nkustom*.yaml\n");
    tree.overseal(&["pack", ".", "--path", "prod", "--image", "localhost/overseal"]).success();
    assert!(tree.read("overseal-prod.yaml").contains("secrets: keep"));
    tree.overseal(&["pack", ".", "--exec", "overseal"]).success();
    assert_eq!(tree.read("Kptfile"), format!("{kptfile}  - exec: overseal\n    configPath: overseal-prod.yaml\n"));
    assert!(tree.read(".krmignore").starts_with("# mine\nkustom*.yaml\n"));
    render_without_disk(&tree, "prod");
    assert_eq!(rendered(&tree, "rendered/prod"), build(&tree, "prod"));
}

/// Adds `app`, whose base is vendored from a repository that is then removed, and packs it for `function`.
pub fn pack_vendored_app(tree: &Tree, function: &[&str]) {
    tree.write(
        "remote/kustomization.yaml",
        "resources: [link.yaml]\nconfigMapGenerator: [{name: b, files: [b.bin]}]\n",
    );
    tree.write("remote/a.yaml", EMBEDDED);
    tree.write("remote/b.bin", [0xFF, 0x00]);
    tree.write("remote/values.yaml", "- no resource\n");
    link("a.yaml", tree.path("remote/link.yaml"));
    for arguments in ["init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm first"] {
        call(tree, &format!("git -C remote {arguments}")).success();
    }
    tree.write("app/kustomization.yaml", format!("resources: ['file://{}']\n", tree.path("remote").display()));
    tree.overseal(&["vendor", "app"]).success();
    tree.overseal(&[&["pack", "app"], function].concat()).success();
    std::fs::remove_dir_all(tree.path("remote")).unwrap();
}

/// Adds `far`, with a private base, a remote chart and values from a second repository, and packs it for `function`.
/// Gives what it builds. Afterwards the servers, the login and the cache are gone.
pub fn pack_remote_app(tree: &Tree, function: &[&str]) -> BTreeMap<String, Value> {
    let (repositories, charts) = (Repositories::new(), ChartRepository::new().unwrap());
    let base =
        [("web/kustomization.yaml", "resources: [link.yaml]\n"), ("web/a.yaml", EMBEDDED), ("unused.txt", "unused")];
    repositories.commit("base.git", &base);
    link("a.yaml", format!("{}/web/link.yaml", repositories.path("base.git")).into());
    repositories.commit("base.git", &[]);
    repositories.commit("values.git", &[("prod.yaml", "greeting: hi\n")]);
    let data = "data: {greeting: {{ .Values.greeting }}, version: {{ .Capabilities.KubeVersion.Version }}}";
    let template =
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: chart}}\n{}\n", data.replace("}}}", "}} }"));
    charts.publish("web", "1.0.0", &[("values.yaml", "greeting: hello\n"), ("templates/map.yaml", &template)]);
    let git = HttpServer::start(guarded(&basic("me", "made-up"), repositories.handler()));
    let index = HttpServer::start(charts.handler());
    let (git, index) = (&git.url, &index.url);
    let values = format!("additionalValuesFiles: ['{git}/values.git//prod.yaml?ref=main']");
    let chart = format!("{{name: web, releaseName: web, repo: '{index}', version: 1.0.0, {values}}}");
    tree.write(
        "far/kustomization.yaml",
        format!("resources: ['{git}/base.git//web?ref=main']\nhelmCharts: [{chart}]\n"),
    );
    tree.write("login/username", "me");
    tree.write("login/password", "made-up");

    let flags = format!("--enable-helm --helm-kube-version 1.29.0 --git-credentials {}", tree.path("login").display());
    call(tree, &format!("overseal pack far {flags} {}", function.join(" "))).success();
    call(tree, &format!("overseal pack far {flags} --check")).success();
    let packed = tree.read("far/overseal-far.yaml") + &tree.read("far/Kptfile");
    let scratch = tree.root().parent().unwrap().display().to_string();
    assert!(![&scratch, "made-up", "unused"].iter().any(|text| packed.contains(text)), "{packed}");
    let built = build(tree, &format!("far {flags}"));
    assert_eq!(built["ConfigMap/chart"]["data"], documents("{greeting: hi, version: v1.29.0}")[0]);
    std::fs::remove_dir_all(tree.path("login")).unwrap();
    std::fs::remove_dir_all(tree.home().join(".cache")).unwrap();
    built
}

#[test]
fn remote_sources_are_packed() {
    require!("kpt", "git", "helm");
    let tree = Tree::new(&[]);
    let expected = pack_remote_app(&tree, &["--exec", "overseal"]);
    for line in ["kpt fn render far --allow-exec", "kpt fn eval far --exec overseal --fn-config far/overseal-far.yaml"]
    {
        call(&tree, line).success();
        assert_eq!(rendered(&tree, "far/rendered/far"), expected);
        std::fs::remove_dir_all(tree.path("far/rendered")).unwrap();
    }
}

#[test]
fn a_flag_that_no_configuration_can_hold_is_named() {
    let tree = awkward_tree();
    assert!(tree.overseal(&["pack", ".", "--ignore-mac"]).stderr.contains("--exec 'overseal fn --ignore-mac'"));
    assert_eq!(tree.overseal(&["pack", ".", "--ignore-mac", "--exec", "overseal fn --ignore-mac"]).stderr, "");
}

#[test]
fn what_cannot_be_packed_is_refused_before_anything_is_written() {
    let tree = awkward_tree();
    let before = files_below(&tree.root());
    tree.overseal(&["pack", "prod"]).refusal(&["outside the package", "--path"]);
    tree.overseal(&["pack", "prod", "--path", "../dev"]).refusal(&["leaves the package"]);
    tree.overseal(&["pack", ".", "--secrets", "decrypt"]).refusal(&["OVERSEAL_FN_SECRETS"]);
    tree.overseal(&["pack", ".github"]).refusal(&["no kustomization"]);
    assert_eq!(files_below(&tree.root()), before);
}

#[test]
fn the_example_is_packed() {
    Tree::new(&[]).overseal(&["pack", project_path(SHOP).to_str().unwrap(), "--check"]).success();
}
