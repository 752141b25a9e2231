//! examples/shop.

use crate::fixture::have;
use crate::support::{Tree, project_path, run};

#[test]
fn each_overlay_builds_without_a_warning_in_each_mode() {
    let (tree, key) = (Tree::new(&[]), project_path("examples/demo-key.txt"));
    for (overlay, token) in [("dev", "demo-dev-payments-token"), ("prod", "ZGVtby1wcm9kLXBheW1lbnRzLXRva2Vu")] {
        let overlay = project_path(&format!("examples/shop/overlays/{overlay}"));
        for mode in ["decrypt", "seal", "redact", "keep"] {
            let (overlay, key) = (overlay.to_str().unwrap(), key.to_str().unwrap());
            let output = tree.overseal(&["build", overlay, "--strict", "--secrets", mode, "--key", key]).success();
            assert_eq!(output.contains(token), mode == "decrypt", "{output}");
        }
    }
}

#[test]
fn prod_equals_what_kustomize_makes_of_the_output_of_sops() {
    if !have(&["sops", "kustomize"]) {
        return;
    }
    let (tree, key) = (Tree::new(&[]), project_path("examples/demo-key.txt"));
    run(tree.command("cp").arg("-R").arg(project_path("examples/shop")).arg("shop")).success();
    let ours = tree.overseal(&["build", "shop/overlays/prod", "--key", key.to_str().unwrap()]).success();

    let decrypt =
        |file: &str| run(tree.command("sops").args(["decrypt", file]).env("SOPS_AGE_KEY_FILE", &key)).success();
    for file in ["shop/overlays/prod/database.enc.yaml", "shop/overlays/prod/payments.enc.yaml"] {
        tree.write(file, decrypt(file));
    }
    // With its file decrypted, all that ksops would do is print it.
    let plugin = "plugins/viaduct.ai/v1/ksops/ksops";
    tree.write(plugin, "#!/bin/sh\ncat payments.enc.yaml\n");
    run(tree.command("install").args([plugin, &format!("{plugin}.new")])).success();
    std::fs::rename(tree.path(&format!("{plugin}.new")), tree.path(plugin)).unwrap();
    let mut kustomize = tree.command("kustomize");
    kustomize.args(["build", "--enable-alpha-plugins", "shop/overlays/prod"]);
    assert_eq!(ours, run(kustomize.env("KUSTOMIZE_PLUGIN_HOME", tree.path("plugins"))).success());
}
