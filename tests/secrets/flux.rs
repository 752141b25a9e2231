//! Trees that were written for Flux.

use crate::fixture::{MANIFEST, PASSWORD};
use crate::project::{Project, VALUES_ONLY, assert_hidden, base64, parse, secret};

const EXEMPT: &str = "annotations: {kustomize.toolkit.fluxcd.io/decrypt: disabled}";

#[test]
fn a_sops_file_within_data_comes_out_in_the_format_of_its_key() {
    let Some(project) = Project::new("resources: [outer.yaml]") else { return };
    project.add("inner.yaml", format!("password: {PASSWORD}\n"), &[]);
    project.add("inner.bin", PASSWORD, &[]);
    let cases = [
        ("a.yaml", "inner.yaml", "yaml"),
        ("a.env", "inner.yaml", "dotenv"),
        (".dockerconfigjson", "inner.yaml", "json"),
        ("plain", "inner.bin", "binary"),
    ];
    let lines = cases.map(|(key, file, _)| format!("\n  {key}: {}", base64(project.read(file))));
    project.write("outer.yaml", secret("outer", "", &format!("data:{}", lines.concat())));

    let built = parse(&project.build(&["--strict"]).success());
    for (key, file, format) in cases {
        let expected = project.sops(&["decrypt", "--output-type", format, file]).success();
        assert_eq!(built[0]["data"][key], base64(expected), "{key}");
    }
    for mode in ["seal", "redact", "keep"] {
        assert_hidden(&project.build(&["--secrets", mode]).success(), PASSWORD);
    }
    project.build_without_key(&[]).refusal(&["outer.yaml (data.a.yaml)", "no key opens"]);
}

#[test]
fn an_exempt_resource_is_kept_in_every_mode_and_needs_no_key() {
    let Some(project) = Project::new("resources: [db.yaml]") else { return };
    project.add("db.yaml", secret("db", EXEMPT, &format!("stringData: {{a: {PASSWORD}}}")), &VALUES_ONLY);
    for mode in ["decrypt", "seal", "redact", "keep"] {
        let built = project.build_without_key(&["--strict", "--secrets", mode]).success();
        assert_eq!(parse(&built), parse(&project.read("db.yaml")), "{mode}");
    }
}

#[test]
fn the_other_documents_of_its_file_are_decrypted() {
    let Some(project) = Project::new("resources: [db.yaml]") else { return };
    project.add("db.yaml", format!("{MANIFEST}---\n{}", secret("kept", EXEMPT, "stringData: {a: b}")), &VALUES_ONLY);
    let expected = [parse(MANIFEST).remove(0), parse(&project.read("db.yaml")).remove(1)];
    assert_eq!(parse(&project.build(&[]).success()), expected);
}

#[test]
fn a_resource_that_an_overlay_exempts_comes_out_encrypted() {
    let overlay = "resources: [db.yaml]\ncommonAnnotations: {kustomize.toolkit.fluxcd.io/decrypt: disabled}";
    let Some(project) = Project::new(overlay) else { return };
    project.add("db.yaml", MANIFEST, &VALUES_ONLY);
    project.build(&["-o", "out.yaml"]).success();
    assert_hidden(&project.read("out.yaml"), PASSWORD);
    assert!(project.sops(&["decrypt", "out.yaml"]).success().contains(PASSWORD));
}

#[test]
fn metadata_that_was_edited_by_hand_and_joined_files_need_ignore_mac() {
    let Some(project) = Project::new("resources: [db.yaml]") else { return };
    project.add("db.yaml", MANIFEST, &VALUES_ONLY);
    project.write("db.yaml", project.read("db.yaml").replace("name: db", "name: renamed"));
    project.build(&[]).refusal(&["db.yaml", "metadata by hand", "--ignore-mac"]);
    assert!(project.build(&["--ignore-mac"]).success().contains(PASSWORD));

    project.add("other.yaml", MANIFEST, &VALUES_ONLY);
    project.write("db.yaml", ["web.yaml", "db.yaml", "other.yaml"].map(|file| project.read(file)).join("---\n"));
    project.build(&[]).refusal(&["db.yaml", "half encrypted"]);
    assert_eq!(project.build(&["--ignore-mac"]).success().matches(PASSWORD).count(), 2);
}

#[test]
fn an_encrypted_item_of_a_list_is_decrypted() {
    let Some(project) = Project::new("resources: [list.yaml]") else { return };
    project.add("db.yaml", MANIFEST, &VALUES_ONLY);
    let item = project.read("db.yaml").replace('\n', "\n  ");
    project.write("list.yaml", format!("apiVersion: v1\nkind: List\nitems:\n- {item}"));
    assert_eq!(parse(&project.build(&[]).success()), parse(MANIFEST));
}

#[test]
fn encrypted_values_without_their_metadata_are_refused() {
    let Some(project) = Project::new("resources: [db.yaml]") else { return };
    project.add("db.yaml", MANIFEST, &VALUES_ONLY);
    project.write("db.yaml", project.read("db.yaml").split("sops:").next().unwrap());
    project.build(&[]).refusal(&["db.yaml:6", "stringData.user", "no `sops` metadata"]);
    project.build(&["--secrets", "keep"]).success();
}
