//! kpt with the executable.

use crate::fixture::*;
use crate::support::{Tree, run};

const RENDER: &str = "kpt fn render examples/shop --allow-exec";
const EVAL: &str = "kpt fn eval examples/shop --exec overseal";
const DECRYPT: (&str, &str) = ("OVERSEAL_FN_SECRETS", "decrypt");
const SECRET_JSON: &str =
    r#"{"kind": "Secret", "apiVersion": "v1", "metadata": {"name": "json"}, "stringData": {"b": "1", "a": "2"}}"#;

fn git(tree: &Tree, arguments: &str) -> String {
    call(tree, &format!("git -c user.name=test -c user.email=test@example.com {arguments}")).success()
}

#[test]
fn decrypting_prints_the_overlay_and_can_never_write_it() {
    require!("kpt");
    let tree = shop();
    let before = files_below(&tree.root());
    assert_prints_clear_prod(&tree, run(command(&tree, &format!("{RENDER} -o unwrap")).envs([DECRYPT])));
    assert_eq!(files_below(&tree.root()), before);
    assert_harmless_failure(&tree, command(&tree, RENDER).envs([DECRYPT]), &["Kptfile: not a directory"]);

    // The sealed output of an earlier render is not printed beside the clear one.
    call(&tree, RENDER).success();
    assert_prints_clear_prod(&tree, run(command(&tree, &format!("{RENDER} -o unwrap")).envs([DECRYPT])));
}

#[test]
fn rendering_in_place_seals_and_then_changes_nothing() {
    require!("kpt", "sops", "git");
    let tree = shop();
    call(&tree, RENDER).success();

    let expected = build(&tree, PROD);
    let secrets = expected.iter().filter(|(name, _)| name.starts_with("Secret/"));
    let sections = secrets.flat_map(|(_, secret)| ["data", "stringData"].map(|section| secret[section].as_mapping()));
    let values: Vec<&str> =
        sections.flatten().flat_map(|map| map.values()).filter_map(|value| value.as_str()).collect();
    assert!(values.contains(&PASSWORD) && values.len() == 4);
    let mut opened = Vec::new();
    for (file, content) in files_below(&tree.path(SHOP)) {
        let text = String::from_utf8(content).unwrap();
        assert!(!values.iter().any(|value| text.contains(value)), "{file} holds a secret");
        if file.starts_with("rendered/") {
            assert!(text.contains(&format!("{MARK}: prod")));
            let is_sealed = file.contains("_secret_");
            opened.push(if is_sealed { call(&tree, &format!("sops decrypt {SHOP}/{file}")).success() } else { text });
        }
    }
    assert_eq!(resources(&opened.join("---\n")), expected);

    for arguments in ["init -q", "add .", "commit -qm first"] {
        git(&tree, arguments);
    }
    call(&tree, RENDER).success();
    assert_eq!(git(&tree, "status --porcelain"), "");
    assert_eq!(build(&tree, PROD), expected);
}

#[test]
fn output_goes_when_its_source_or_its_folder_does_but_a_copy_stays() {
    require!("kpt");
    let tree = shop();
    call(&tree, RENDER).success();
    let copy = tree.read(&format!("{RENDERED}/v1_service_web.yaml"));
    tree.write("examples/shop/overlays/dev/copy.yaml", &copy);

    replace(&tree, &format!("{PROD}/kustomization.yaml"), "- database.enc.yaml\n", "");
    call(&tree, RENDER).success();
    assert!(rendered(&tree, RENDERED).keys().eq(build(&tree, PROD).keys()));
    assert!(!tree.path(&format!("{RENDERED}/v1_secret_database.yaml")).exists());

    tree.write(CONFIG, config("path: overlays/prod, output: deploy"));
    call(&tree, RENDER).success();
    assert!(files_below(&tree.path(RENDERED)).is_empty());
    assert!(rendered(&tree, "examples/shop/deploy").keys().eq(build(&tree, PROD).keys()));
    assert_eq!(tree.read("examples/shop/overlays/dev/copy.yaml"), copy);
}

#[test]
fn a_bad_configuration_changes_no_file() {
    require!("kpt");
    let tree = shop();
    tree.write("examples/shop/notes/README.md", "mine");
    link(tree.home(), tree.path("examples/shop/out"));
    let key = format!("path: overlays/prod, keys: [{}]", demo_key(&tree));
    for (spec, expected) in [
        ("path: overlays/prod, ouput: x", &["spec.ouput", "did you mean `output`", "overseal-prod.yaml"][..]),
        ("path: ../shop/overlays/prod", &["leaves the package", "spec.path"]),
        ("path: overlays/none", &["`overlays/none` does not exist", "spec.path"]),
        ("path: overlays/prod, output: /tmp/x", &["leaves the package"]),
        ("path: overlays/prod, output: out/x", &["leaves the package"]),
        ("path: overlays/prod, output: .", &["not this function's to replace"]),
        ("path: overlays/prod, output: overlays/dev", &["overlays/dev/kustomization.yaml", MARK]),
        ("path: overlays/prod, output: notes", &["notes/README.md"]),
        ("path: overlays/prod, secrets: decrypt", &["may not ask kpt for clear text"]),
        (&key, &["may not hold private keys"]),
    ] {
        tree.write(CONFIG, config(spec));
        assert_harmless_failure(&tree, &mut command(&tree, RENDER), expected);
    }
}

#[test]
fn nothing_committed_asks_for_clear_text() {
    require!("kpt");
    let tree = shop();
    let as_for_kustomize = "  annotations: {config.kubernetes.io/function: 'exec: {path: overseal}'}\nspec:";
    tree.write(CONFIG, config("path: overlays/prod, secrets: decrypt").replace("spec:", as_for_kustomize));
    for line in [RENDER, &format!("{EVAL} --fn-config {CONFIG} -o unwrap")] {
        assert_harmless_failure(&tree, &mut command(&tree, line), &["may not ask kpt for clear text"]);
    }
    let inline = "configMap: {path: overlays/prod, secrets: decrypt}";
    replace(&tree, "examples/shop/Kptfile", "configPath: overseal-prod.yaml", inline);
    assert_harmless_failure(&tree, &mut command(&tree, RENDER), &["may not ask kpt for clear text"]);
}

#[test]
fn eval_decrypts_and_can_never_write() {
    require!("kpt");
    let tree = shop();
    assert_prints_clear_prod(&tree, call(&tree, &format!("{EVAL} -o unwrap -- path=overlays/prod secrets=decrypt")));

    tree.write("outside.yaml", config("path: overlays/prod, secrets: decrypt"));
    let in_place = format!("{EVAL} --fn-config outside.yaml");
    assert_harmless_failure(&tree, &mut command(&tree, &in_place), &["not a directory"]);
    std::fs::remove_file(tree.path("examples/shop/Kptfile")).unwrap();
    assert_harmless_failure(&tree, &mut command(&tree, &in_place), &["not a directory"]);

    // With no clear resource in its way, kpt would delete all that it did not get back.
    tree.write(&format!("{PROD}/kustomization.yaml"), "resources: []\n");
    assert_harmless_failure(&tree, &mut command(&tree, &in_place), &["renders no resource"]);
}

#[test]
fn without_a_path_the_items_themselves_are_opened() {
    require!("kpt");
    let tree = shop();
    let two = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {z: one, a: two}\n---\n\
               apiVersion: v1\nkind: Secret\nmetadata: {name: b}\nstringData: {c: three}\n";
    tree.write("examples/shop/loose/two.yaml", two);
    encrypt(&tree, "examples/shop/loose/two.yaml");
    let eval = "kpt fn eval examples/shop/loose --exec overseal";

    call(&tree, eval).success();
    assert!(!tree.read("examples/shop/loose/two.yaml").contains("three"));
    assert_eq!(documents(&call(&tree, &format!("{eval} -o unwrap -- secrets=decrypt")).success()), documents(two));
    for mode in ["decrypt", "redact"] {
        assert_harmless_failure(&tree, command(&tree, eval).env(DECRYPT.0, mode), &["not a directory"]);
    }
}

#[test]
fn encrypted_json_is_never_rewritten() {
    require!("kpt");
    let (tree, file) = (shop(), format!("{PROD}/secret.json"));
    tree.write(&file, SECRET_JSON);
    encrypt(&tree, &file);
    replace(&tree, &format!("{PROD}/kustomization.yaml"), "resources:\n", "resources:\n- secret.json\n");
    for line in [RENDER, EVAL] {
        assert_harmless_failure(&tree, &mut command(&tree, line), &["overlays/prod/secret.json", "overseal pack"]);
    }
    let encrypted = tree.read(&file);
    tree.overseal(&["pack", SHOP]).success();
    call(&tree, RENDER).success();
    assert_eq!(tree.read(&file), encrypted);
    assert_prints_clear_prod(&tree, call(&tree, &format!("{EVAL} -o unwrap -- path=overlays/prod secrets=decrypt")));
}

#[test]
fn steps_of_one_pipeline_leave_each_other_alone() {
    require!("kpt");
    let tree = shop();
    tree.overseal(&["pack", SHOP, "--path", "overlays/dev"]).success();
    call(&tree, RENDER).success();
    let first = files_below(&tree.root());
    call(&tree, RENDER).success();
    assert_eq!(files_below(&tree.root()), first);

    let printed = run(command(&tree, &format!("{RENDER} -o unwrap")).envs([DECRYPT])).success();
    for name in ["dev", "prod"] {
        let expected = build(&tree, &format!("{SHOP}/overlays/{name}"));
        assert!(rendered(&tree, &format!("{SHOP}/rendered/{name}")).keys().eq(expected.keys()));
        let own: Vec<&str> = printed.split("---\n").filter(|text| text.contains(&format!("{MARK}: {name}"))).collect();
        assert_eq!(resources(&own.join("---\n")), expected);
    }
}

#[test]
fn a_subpackage_keeps_its_output_under_a_parent_with_the_same_names() {
    require!("kpt");
    let tree = shop();
    tree.write("examples/Kptfile", tree.read("examples/shop/Kptfile"));
    tree.write("examples/.krmignore", "/argocd/\n/flux/\n/wiki/\n");
    tree.write("examples/overseal-prod.yaml", config("path: shop/overlays/dev"));
    for _ in 0..2 {
        call(&tree, "kpt fn render examples --allow-exec").success();
        assert!(rendered(&tree, RENDERED).keys().eq(build(&tree, PROD).keys()));
        assert!(rendered(&tree, "examples/rendered/prod").keys().eq(build(&tree, "examples/shop/overlays/dev").keys()));
    }
    let printed = run(command(&tree, "kpt fn render examples --allow-exec -o unwrap").envs([DECRYPT])).success();
    assert!(printed.contains(PASSWORD) && printed.contains("namespace: shop-dev"));
    assert_harmless_failure(
        &tree,
        command(&tree, "kpt fn render examples --allow-exec").envs([DECRYPT]),
        &["not a dir"],
    );
}

#[test]
fn a_ksops_object_configures_the_function() {
    require!("kpt", "sops");
    let tree = shop();
    replace(&tree, &format!("{PROD}/secrets.yaml"), "payments.enc.yaml", "database.enc.yaml");
    replace(&tree, "examples/shop/Kptfile", "overseal-prod.yaml", "overlays/prod/secrets.yaml");
    call(&tree, RENDER).success();
    let opened = call(&tree, "sops decrypt examples/shop/rendered/prod-secrets/v1_secret_database.yaml").success();
    assert!(opened.contains(PASSWORD));
}
