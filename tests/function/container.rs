//! The image under podman and runc.
//!
//! It is built around the binary under test and that binary's libraries. With OVERSEAL_BINARY set to a static release
//! binary it is the real image, and its size is checked too.

use std::process::Command;

use crate::fixture::*;
use crate::kustomize::use_function;
use crate::pack::pack_vendored_app;
use crate::support::{OVERSEAL, Tree, project_path, run, search_path};

const IMAGE: &str = "localhost/overseal:latest";
const MAX_IMAGE_BYTES: u64 = 10_000_000;

/// A podman with a store of its own, which never pulls.
struct Podman<'a>(&'a Tree);

impl<'a> Podman<'a> {
    fn new(tree: &'a Tree) -> Podman<'a> {
        let home = tree.home().display().to_string();
        let storage = format!("[storage]\ndriver = 'vfs'\nrunroot = '{home}/run'\ngraphroot = '{home}/store'\n");
        // Some kernels refuse podman's own limits, and crun does not support hybrid cgroups.
        let containers = format!(
            "[containers]\ndefault_ulimits = ['nofile=1024:1024', 'nproc=1024:1024']\n\
             [engine]\nruntime = 'runc'\npull_policy = 'never'\ntmp_dir = '{home}/tmp'\n\
             events_logger = 'none'\nlock_type = 'file'\n"
        );
        std::fs::write(tree.home().join("storage.conf"), storage).unwrap();
        std::fs::write(tree.home().join("containers.conf"), containers).unwrap();
        // kustomize knows only this name.
        link(crate::support::peer("podman").unwrap(), tree.home().join("bin/docker"));
        link(project_path("functions"), tree.path("functions"));
        Podman(tree)
    }

    fn command(&self, line: &str) -> Command {
        let (home, mut command) = (self.0.home(), command(self.0, line));
        let binary = std::env::var_os("OVERSEAL_BINARY").map_or(OVERSEAL.into(), |path| project_path("").join(path));
        command.env("CONTAINERS_STORAGE_CONF", home.join("storage.conf"));
        command.env("CONTAINERS_CONF", home.join("containers.conf"));
        command.env("PATH", format!("{}:{}", home.join("bin").display(), search_path().display()));
        command.env("OVERSEAL_BINARY", binary).env("KPT_FN_RUNTIME", "podman");
        command
    }
}

#[test]
fn the_image_works_under_kpt_and_kustomize() {
    require!("kpt", "kustomize", "podman", "runc", "git");
    let tree = shop();
    let podman = Podman::new(&tree);
    run(&mut podman.command("bash functions/image/build")).success();
    let inspect =
        |field| run(&mut podman.command(&format!("podman image inspect -f {{{{.{field}}}}} {IMAGE}"))).success();
    assert_eq!(inspect("Config.User"), "nobody\n");
    if std::env::var_os("OVERSEAL_BINARY").is_some() {
        let size: u64 = inspect("Size").trim().parse().unwrap();
        assert!(size < MAX_IMAGE_BYTES, "the image has {size} bytes");
    }

    let render = || podman.command("kpt fn render examples/shop --image-pull-policy never");
    tree.overseal(&["pack", SHOP, "--image", IMAGE, "--secrets", "seal"]).success();
    assert_harmless_failure(&tree, &mut render(), &["no key can reach", "secrets: keep", "| kpt fn eval -"]);
    tree.overseal(&["pack", SHOP, "--secrets", "keep"]).success();
    run(&mut render()).success();
    assert_eq!(rendered(&tree, RENDERED), build(&tree, &format!("{PROD} --secrets keep")));

    pack_vendored_app(&tree, &["--image", IMAGE]);
    run(&mut podman.command("kpt fn render app --image-pull-policy never")).success();
    assert_eq!(rendered(&tree, "app/rendered/app"), build(&tree, "app"));

    let with_key = |line: &str| run(podman.command(line).env("SOPS_AGE_KEY", demo_key(&tree)));
    let eval = format!("kpt fn eval {SHOP} --image {IMAGE} --image-pull-policy never -e SOPS_AGE_KEY -o unwrap");
    assert_prints_clear_prod(&tree, with_key(&format!("{eval} -- path=overlays/prod secrets=decrypt")));

    let mounts = "[{type: bind, src: shop, dst: /work/shop}]";
    let runtime = format!("container: {{image: \"{IMAGE}\", envs: [SOPS_AGE_KEY], mounts: {mounts}}}");
    use_function(&tree, "generators", &runtime, "path: shop/overlays/prod");
    assert_eq!(resources(&with_key("kustomize build examples --enable-alpha-plugins").success()), build(&tree, PROD));
}

#[test]
fn the_commands_in_the_docs_work() {
    require!("kpt", "kustomize", "podman", "runc", "node", "sops");
    let tree = shop();
    let page = std::fs::read_to_string(project_path("docs/function.md")).unwrap();
    let script: String = page.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    let printed = run(Podman::new(&tree).command("bash -euo pipefail -c").arg(script)).success();
    // Once by sops, four times under kpt and twice under kustomize.
    assert_eq!(printed.matches(PASSWORD).count(), 7);
    assert!(printed.contains("namespace: shop-dev"));
    assert!(files_below(&tree.root()).values().all(|content| !String::from_utf8_lossy(content).contains(PASSWORD)));
}
