//! The image under podman and runc.
//!
//! It is built around the binary under test and that binary's libraries. With OVERSEAL_BINARY set to a static release
//! binary it is the real image.

use std::process::Command;

use crate::fixture::*;
use crate::kustomize::use_function;
use crate::pack::{pack_remote_app, pack_vendored_app};
use crate::support::{Tree, podman, project_path, run};

const IMAGE: &str = "localhost/overseal:latest";

fn with_podman(tree: &Tree, line: &str) -> Command {
    let mut command = command(tree, line);
    podman::isolate(tree, command.env("KPT_FN_RUNTIME", "podman")).unwrap();
    command
}

#[test]
fn the_image_works_under_kpt_and_kustomize() {
    require!("kpt", "kustomize", "podman", "runc", "git", "helm");
    let tree = shop();
    link(project_path("functions"), tree.path("functions"));
    run(&mut with_podman(&tree, "bash functions/image/build")).success();
    let user = run(&mut with_podman(&tree, &format!("podman image inspect -f {{{{.Config.User}}}} {IMAGE}")));
    assert_eq!(user.success(), "nobody\n");

    let render = || with_podman(&tree, "kpt fn render examples/shop --image-pull-policy never");
    tree.overseal(&["pack", SHOP, "--image", IMAGE, "--secrets", "seal"]).success();
    assert_harmless_failure(&tree, &mut render(), &["no key can reach", "secrets: keep", "| kpt fn eval -"]);
    tree.overseal(&["pack", SHOP, "--secrets", "keep"]).success();
    run(&mut render()).success();
    assert_eq!(rendered(&tree, RENDERED), build(&tree, &format!("{PROD} --secrets keep")));

    pack_vendored_app(&tree, &["--image", IMAGE]);
    run(&mut with_podman(&tree, "kpt fn render app --image-pull-policy never")).success();
    assert_eq!(rendered(&tree, "app/rendered/app"), build(&tree, "app"));

    let kpt = |line: &str| with_podman(&tree, &format!("{line} --image-pull-policy never"));
    let expected = pack_remote_app(&tree, &["--image", IMAGE]);
    run(&mut kpt("kpt fn render far")).success();
    assert_eq!(rendered(&tree, "far/rendered/far"), expected);
    assert_renders_the_example_chart(&tree, &format!("--image {IMAGE}"), &kpt);

    let with_key = |line: &str| run(with_podman(&tree, line).env("SOPS_AGE_KEY", demo_key(&tree)));
    let eval = format!("kpt fn eval {SHOP} --image {IMAGE} --image-pull-policy never -e SOPS_AGE_KEY -o unwrap");
    assert_prints_clear_prod(&tree, with_key(&format!("{eval} -- path=overlays/prod secrets=decrypt")));

    let mounts = "[{type: bind, src: shop, dst: /work/shop}]";
    let runtime = format!("container: {{image: \"{IMAGE}\", envs: [SOPS_AGE_KEY], mounts: {mounts}}}");
    use_function(&tree, "generators", &runtime, "path: shop/overlays/prod");
    assert_eq!(resources(&with_key("kustomize build examples --enable-alpha-plugins").success()), build(&tree, PROD));
}
