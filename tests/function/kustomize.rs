//! kustomize with the executable.

use crate::fixture::*;
use crate::support::{Tree, run, search_path};

const BUILD: &str = "kustomize build --enable-alpha-plugins";
const DEV: &str = "examples/shop/overlays/dev";

/// Makes `examples` a kustomization that runs the function in the given role.
pub fn use_function(tree: &Tree, role: &str, runtime: &str, spec: &str) {
    let annotation = format!("  annotations: {{config.kubernetes.io/function: '{runtime}'}}\nspec:");
    tree.write("examples/function.yaml", config(spec).replace("spec:", &annotation));
    tree.write("examples/kustomization.yaml", format!("{role}: [function.yaml]\n"));
}

#[test]
fn an_exec_generator_yields_the_overlay() {
    require!("kustomize");
    let tree = shop();
    use_function(&tree, "generators", "exec: {path: overseal}", "path: shop/overlays/prod");
    let line = format!("{BUILD} --enable-exec examples");
    assert_eq!(call(&tree, &line).success(), call(&tree, &format!("overseal build {PROD}")).success());
    run(command(&tree, &line).env_remove("SOPS_AGE_KEY_FILE")).refusal(&["no key opens", "secrets: keep"]);
}

#[test]
fn a_legacy_plugin_yields_the_overlay() {
    require!("kustomize");
    let tree = shop();
    link_overseal(&tree, ".config/kustomize/plugin/overseal.dev/v1alpha1/overseal/Overseal");
    tree.write("examples/function.yaml", config("path: shop/overlays/prod"));
    tree.write("examples/kustomization.yaml", "generators: [function.yaml]\n");
    assert_eq!(resources(&call(&tree, &format!("{BUILD} examples")).success()), build(&tree, PROD));
}

#[test]
fn it_replaces_ksops_in_both_forms() {
    require!("kustomize");
    let tree = shop();
    let expected = call(&tree, &format!("overseal build {DEV}")).success();
    link_overseal(&tree, ".config/kustomize/plugin/viaduct.ai/v1/ksops/ksops");
    assert_eq!(call(&tree, &format!("{BUILD} {DEV}")).success(), expected);

    std::fs::remove_dir_all(tree.home().join(".config")).unwrap();
    link_overseal(&tree, "bin/ksops");
    let annotated = "metadata:\n  annotations: {config.kubernetes.io/function: 'exec: {path: ksops}'}\n";
    replace(&tree, &format!("{DEV}/secrets.yaml"), "metadata:\n", annotated);
    let path = format!("{}:{}", tree.home().join("bin").display(), search_path().display());
    assert_eq!(run(command(&tree, &format!("{BUILD} --enable-exec {DEV}")).env("PATH", path)).success(), expected);
}

#[test]
fn a_transformer_decrypts_once_the_mac_is_waived() {
    require!("kustomize");
    let tree = shop();
    let transform = |runtime| {
        use_function(&tree, "resources: [shop/overlays/prod/database.enc.yaml]\ntransformers", runtime, "");
        call(&tree, &format!("{BUILD} --enable-exec examples"))
    };
    transform("exec: {path: overseal}").refusal(&["MAC", "fn --ignore-mac"]);
    let clear = call(&tree, &format!("overseal decrypt {PROD}/database.enc.yaml")).success();
    assert_eq!(documents(&transform("exec: {path: overseal, args: [fn, --ignore-mac]}").success()), documents(&clear));
}

#[test]
fn a_redacting_transformer_leaves_out_an_item_whose_name_is_encrypted() {
    require!("kustomize");
    let tree = shop();
    tree.write("examples/named.yaml", "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n");
    tree.write("examples/clear.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n");
    let key = tree.read(KEY);
    let recipient = key.split_whitespace().find(|word| word.starts_with("age1")).unwrap();
    call(&tree, &format!("overseal encrypt -i examples/named.yaml --encrypted-regex ^name$ --age {recipient}"))
        .success();
    let role = "resources: [named.yaml, clear.yaml]\ntransformers";
    use_function(&tree, role, "exec: {path: overseal}", "secrets: redact");
    let built = call(&tree, &format!("{BUILD} --enable-exec examples"));
    assert!(built.stderr.contains("is left out: it needs a key"), "{}", built.stderr);
    assert_eq!(documents(&built.success()), documents(&tree.read("examples/clear.yaml")));
}
