//! The built-in ksops generator.

use crate::fixture::{MANIFEST, PASSWORD};
use crate::project::{Project, VALUES_ONLY, assert_hidden, base64, parse};
use crate::support::{OVERSEAL, run};

fn with_generator(fields: &str) -> Option<Project> {
    let project = Project::new("generators: [ksops.yaml]")?;
    project.write("ksops.yaml", format!("apiVersion: viaduct.ai/v1\nkind: ksops\nmetadata: {{name: g}}\n{fields}"));
    Some(project)
}

#[test]
fn secret_from_takes_files_binary_files_and_envs() {
    let fields = "secretFrom:
- metadata: {name: all, labels: {n: 1}, finalizers: [dropped]}
  type: example.com/all
  files: [keys/db.yaml, A=keys/db.yaml]
  binaryFiles: [blob=keys/blob.bin]
  envs: [keys/vars.env]
";
    let Some(project) = with_generator(fields) else { return };
    project.add("keys/db.yaml", MANIFEST, &[]);
    project.add("keys/blob.bin", [0xFF, 0, 1], &[]);
    project.add("keys/vars.env", "export A=\"one\"\nB=${A}-two # note\n", &[]);

    let file = serde_json::to_string(&project.sops(&["decrypt", "keys/db.yaml"]).success()).unwrap();
    let expected = format!(
        "{{apiVersion: v1, kind: Secret, metadata: {{name: all, labels: {{n: '1'}}}}, type: example.com/all,
          data: {{blob: {}}}, stringData: {{A: one, B: one-two, db.yaml: {file}}}}}",
        base64([0xFF, 0, 1])
    );
    assert_eq!(parse(&project.build(&["--strict"]).success()), parse(&expected));
    for mode in ["seal", "redact", "keep"] {
        assert_hidden(&project.build(&["--secrets", mode]).success(), PASSWORD);
    }
}

#[test]
fn keep_yields_the_files_encrypted_but_not_under_the_name_kustomize() {
    let Some(project) = with_generator("files: [db.yaml]") else { return };
    project.add("db.yaml", MANIFEST, &VALUES_ONLY);
    assert_eq!(parse(&project.build_without_key(&["--secrets", "keep"]).success()), parse(&project.read("db.yaml")));

    std::os::unix::fs::symlink(OVERSEAL, project.path("kustomize")).unwrap();
    let built = run(&mut project.tool(project.path("kustomize"), &["build"])).success();
    assert_eq!(parse(&built), parse(MANIFEST));
}

#[test]
fn bad_input_is_refused_without_showing_it() {
    let cases = [
        ("", "needs `files` or `secretFrom`"),
        ("files: [clear.yaml]", "`clear.yaml` is not a SOPS file"),
        ("files: [absent.yaml]", "`absent.yaml` does not exist"),
        ("secretFrom: [{metadata: {name: a}, files: [a=b=c]}]", "no other `=`"),
        ("secretFrom: [{metadata: {name: a}, envs: [vars.env]}]", "line 1 of this env file"),
        ("secretFrom: [{files: [vars.env]}]", "no `metadata.name`"),
    ];
    for (fields, cause) in cases {
        let Some(project) = with_generator(fields) else { return };
        project.add("vars.env", format!("A=\"{PASSWORD}\n"), &[]);
        assert_hidden(&project.build(&[]).refusal(&[cause, "ksops.yaml"]), PASSWORD);
    }
}
