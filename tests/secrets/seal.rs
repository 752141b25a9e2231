//! `--secrets seal`.

use serde_yaml::Value;

use crate::fixture::{MANIFEST, PASSWORD, have, line_with};
use crate::project::{Project, VALUES_ONLY, assert_hidden, base64, parse, secret};
use crate::support::run;

const SEAL: [&str; 4] = ["--secrets", "seal", "-o", "out"];
const SEALED_DB: &str = "out/v1_secret_db.yaml";
const TOKEN: &str = "velvet-otter-2290";

/// Every way in which a build copies a value.
const SPREADING: &str = "namespace: shop
resources: [db.yaml, web.yaml, job.yaml]
secretGenerator:
- name: api
  envs: [api.env]
  files: [api.bin]
  literals: [a10=1, a9=2, B=yes]
configMapGenerator:
- name: settings
  literals: ['app.json={\"token\": \"\", \"port\": 1}']
patches:
- path: job-patch.yaml
vars:
- name: PASSWORD
  objref: {apiVersion: v1, kind: Secret, name: db}
  fieldref: {fieldPath: stringData.password}
replacements:
- source: {kind: Secret, name: db, fieldPath: stringData.password}
  targets:
  - select: {kind: Deployment}
    fieldPaths: [spec.template.spec.containers.0.env.0.value]
    options: {delimiter: ':', index: 2}
  - select: {kind: Deployment}
    fieldPaths: [spec.template.spec.containers.0.env.0.name, 'metadata.annotations.[a.b/c+d]']
    options: {create: true}
  - select: {kind: ConfigMap}
    fieldPaths: ['data.app\\.json.token']
";

pub fn spreading_project() -> Option<Project> {
    let project = Project::new(SPREADING)?;
    project.add("db.yaml", MANIFEST, &VALUES_ONLY);
    project.add("api.env", format!("TOKEN={TOKEN}\n"), &[]);
    project.add("api.bin", format!("{}{TOKEN}", "padding ".repeat(6)), &[]);
    let job = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: job}\n";
    project
        .write("job.yaml", format!("{job}spec: {{n: 0x10, at: 2021-03-04, ratio: 1.50, on: yes, z: ~, big: 1e21}}\n"));
    project.add(
        "job-patch.yaml",
        format!("{job}spec: {{token: {TOKEN}, pin: 1234}}\n"),
        &["--encrypted-regex", "^spec$"],
    );
    Some(project)
}

#[track_caller]
pub fn assert_spread_values_hidden(output: &str) {
    [PASSWORD, TOKEN].iter().for_each(|value| assert_hidden(output, value));
}

fn db_project() -> Option<Project> {
    let project = Project::new("resources: [db.yaml]")?;
    project.add("db.yaml", MANIFEST, &VALUES_ONLY);
    Some(project)
}

fn recipients(project: &Project, file: &str) -> Vec<String> {
    let keys = parse(&project.read(file))[0]["sops"]["age"].as_sequence().unwrap().clone();
    keys.iter().map(|key| key["recipient"].as_str().unwrap().to_owned()).collect()
}

fn wrapped_keys(project: &Project, file: &str) -> Value {
    parse(&project.read(file))[0]["sops"]["age"].clone()
}

#[test]
fn sops_opens_each_file_to_the_decrypted_build_and_no_value_shows() {
    let Some(project) = spreading_project() else { return };
    project.build(&["-o", "clear/"]).success();
    project.build(&SEAL).success();

    let (clear, sealed) = (project.files_in("clear"), project.files_in("out"));
    assert!(clear.keys().eq(sealed.keys()) && clear.len() == 5);
    assert_eq!(clear["apps_v1_deployment_web.yaml"].matches(PASSWORD).count(), 4);
    for (name, text) in &sealed {
        assert_spread_values_hidden(text);
        let opened = project.sops(&["decrypt", &format!("out/{name}")]).success();
        assert_eq!(parse(&opened), parse(&clear[name]), "{name}");
        let (sealed, clear) = (&parse(text)[0], &parse(&clear[name])[0]);
        assert!(["apiVersion", "kind", "type"].iter().all(|key| sealed[key] == clear[key]), "{text}");
        assert!(["name", "namespace"].iter().all(|key| sealed["metadata"][key] == clear["metadata"][key]), "{text}");
    }
    assert!(sealed["apps_v1_deployment_web.yaml"].contains("image: web:1"));
    assert_spread_values_hidden(&project.build(&["--secrets", "seal"]).success());
}

#[test]
fn a_second_run_changes_no_byte() {
    let Some(project) = spreading_project() else { return };
    let run = || {
        project.build(&SEAL).success();
        project.build(&["--secrets", "seal", "-o", "all.yaml"]).success();
        (project.files_in("out"), project.read("all.yaml"))
    };
    let first = run();
    assert_eq!(first, run());

    project.write("job.yaml", project.read("job.yaml").replace("0x10", "17"));
    let third = run();
    let changed: Vec<_> = first.0.keys().filter(|name| first.0[*name] != third.0[*name]).collect();
    assert_eq!(changed, ["batch_v1_job_job.yaml"]);
    assert_eq!(parse(&first.1).iter().zip(parse(&third.1)).filter(|(old, new)| *old != new).count(), 1);
}

#[test]
fn earlier_output_is_replaced_if_it_is_damaged_or_values_or_recipients_changed() {
    let Some(project) = db_project() else { return };
    let seal_and_open = || {
        project.build(&SEAL).success();
        project.sops(&["decrypt", SEALED_DB]).success()
    };
    seal_and_open();
    let sealed = project.read(SEALED_DB);
    for damaged in [sealed.replace(line_with(&sealed, "user:"), ""), MANIFEST.to_owned(), "{".to_owned()] {
        project.write(SEALED_DB, damaged);
        assert!(seal_and_open().contains("user: app"));
    }
    let changed = MANIFEST.replace(PASSWORD, TOKEN);
    project.add("db.yaml", &changed, &VALUES_ONLY);
    assert!(seal_and_open().contains(TOKEN));

    project.add("db.yaml", &changed, &["--age", &format!("{},{}", project.recipient, project.keygen("other.txt"))]);
    seal_and_open();
    assert_eq!(recipients(&project, SEALED_DB).len(), 2);
}

#[test]
fn one_source_lends_its_wrapped_keys_and_its_identity_comes_out_clear() {
    let Some(project) = Project::new("namePrefix: a-\nresources: [db.yaml, web.yaml]") else { return };
    let both = format!("{},{}", project.recipient, project.keygen("other.txt"));
    project.add("db.yaml", format!("{MANIFEST}type: Opaque\n"), &["--age", &both]);
    project.write(".sops.yaml", format!("creation_rules: [{{age: {}}}]", project.keygen("third.txt")));
    project.build(&SEAL).success();

    let sealed = project.read("out/v1_secret_a-db.yaml");
    assert!(sealed.contains("  name: a-db\n") && sealed.contains("\ntype: Opaque\n"), "{sealed}");
    assert_eq!(wrapped_keys(&project, "out/v1_secret_a-db.yaml"), wrapped_keys(&project, "db.yaml"));
    assert!(!project.read("out/apps_v1_deployment_a-web.yaml").contains("sops"));
}

#[test]
fn several_sources_go_only_to_recipients_that_each_has() {
    let generator = "secretGenerator: [{name: db, envs: [a.env, b.env], options: {disableNameSuffixHash: true}}]";
    let Some(project) = Project::new(generator) else { return };
    let (own, other) = (&project.recipient, project.keygen("other.txt"));
    let name_in_config = |keys: &str| project.write(".sops.yaml", format!("creation_rules: [{{age: '{keys}'}}]"));
    project.add("a.env", "A=1\n", &[]);
    project.add("b.env", "B=2\n", &["--age", &format!("{own},{other}")]);

    project.build(&SEAL).refusal(&["Secret/db", "different recipients", "a.env", "b.env"]);
    name_in_config(&format!("{own},{other}"));
    project.build(&SEAL).refusal(&["different recipients"]);
    assert!(!project.path("out").exists());
    name_in_config(own);
    project.build(&SEAL).success();
    assert_eq!(recipients(&project, SEALED_DB), [own.as_str()]);
    assert!(project.sops(&["decrypt", SEALED_DB]).success().contains(&format!("B: {}", base64("2"))));
}

#[test]
fn a_recipient_that_was_written_into_the_sources_gets_no_key() {
    let generator = "secretGenerator: [{name: db, envs: [a.env, b.env], options: {disableNameSuffixHash: true}}]";
    let Some(project) = Project::new(generator) else { return };
    let stranger = project.keygen("stranger.txt");
    for (file, line) in [("a.env", "A=1\n"), ("b.env", "B=2\n")] {
        project.add(file, line, &[]);
        project.write(file, project.read(file).replace(&project.recipient, &stranger));
    }
    project.build(&SEAL).success();
    project.sops(&["decrypt", SEALED_DB]).success();
    project.overseal(&["decrypt", "--key", "stranger.txt", SEALED_DB]).refusal(&[]);
}

#[test]
fn a_secret_with_no_encrypted_source_needs_a_creation_rule() {
    let Some(project) = Project::new("resources: [db.yaml, empty.yaml]") else { return };
    let exported = format!("annotations: {{kubectl.kubernetes.io/last-applied-configuration: '[\"{PASSWORD}\"]'}}");
    project.write("db.yaml", secret("db", &exported, &format!("data: {{password: {}}}", base64(PASSWORD))));
    project.write("empty.yaml", secret("empty", "", "data: {}"));
    project.build(&SEAL).refusal(&["Secret/db", "keep", ".sops.yaml", "db.enc.yaml"]);

    project.write(".sops.yaml", format!("creation_rules: [{{path_regex: enc.yaml$, age: {}}}]", project.recipient));
    project.build(&SEAL).success();
    assert_hidden(&project.read(SEALED_DB), PASSWORD);
    assert!(project.sops(&["decrypt", SEALED_DB]).success().contains(&base64(PASSWORD)));
    assert_eq!(
        project.read("out/v1_secret_empty.yaml"),
        "apiVersion: v1\ndata: {}\nkind: Secret\nmetadata:\n  name: empty\n"
    );
}

#[test]
fn a_value_that_was_copied_into_a_name_or_namespace_is_refused() {
    let Some(project) = db_project() else { return };
    for field in ["metadata.name", "metadata.namespace"] {
        let source = "{kind: Secret, fieldPath: stringData.password}";
        let target = format!("{{select: {{kind: Deployment}}, fieldPaths: [{field}], options: {{create: true}}}}");
        let text = format!("resources: [db.yaml, web.yaml]\nreplacements: [{{source: {source}, targets: [{target}]}}]");
        project.write("kustomization.yaml", text);
        assert_hidden(&project.build(&SEAL).refusal(&["cannot-seal", field]), PASSWORD);
    }
}

#[test]
fn files_with_clear_secrets_are_for_their_owner_alone() {
    let Some(project) = db_project() else { return };
    project.write("kustomization.yaml", "resources: [db.yaml, web.yaml]");
    project.write("all.yaml", "readable by all");
    project.build(&["-o", "all.yaml"]).success();
    project.build(&["-o", "clear/"]).success();
    project.build(&SEAL).success();

    assert_eq!([project.mode("all.yaml"), project.mode("clear/v1_secret_db.yaml")], [0o600; 2]);
    assert_eq!(
        [project.mode("clear/apps_v1_deployment_web.yaml"), project.mode(SEALED_DB)],
        [project.mode("web.yaml"); 2]
    );
}

#[test]
fn sops_still_opens_what_kpt_has_rewritten() {
    let Some(project) = spreading_project().filter(|_| have(&["kpt"])) else { return };
    project.build(&SEAL).success();
    let sealed = project.files_in("out");
    project.write(
        "out/Kptfile",
        "{apiVersion: kpt.dev/v1, kind: Kptfile, metadata: {name: out}, pipeline: {mutators: [{exec: cat}]}}",
    );
    run(&mut project.tool("kpt", &["fn", "render", "out", "--allow-exec"])).success();
    for name in sealed.keys() {
        project.sops(&["decrypt", &format!("out/{name}")]).success();
    }
}

#[test]
fn key_groups_keep_working() {
    let Some(project) = Project::new("resources: [db.yaml]") else { return };
    let groups = format!("[{{age: [{}]}}, {{age: [{}]}}]", project.recipient, project.keygen("other.txt"));
    project.write(".sops.yaml", format!("creation_rules: [{{key_groups: {groups}}}]"));
    project.write("db.yaml", project.sops(&["encrypt", "clear.yaml"]).success());
    project.build(&[&SEAL[..], &["--key", "other.txt"]].concat()).success();

    assert_ne!(project.sops(&["decrypt", SEALED_DB]).code, Some(0));
    let with_both = run(project.tool("sops", &["decrypt", SEALED_DB]).env("SOPS_AGE_KEY_FILE", "other.txt"));
    assert_eq!(parse(&with_both.success()), parse(MANIFEST));
}

#[test]
fn copies_from_a_secret_that_was_never_encrypted_are_hidden_too() {
    let copies = &SPREADING[SPREADING.find("vars:").unwrap()..];
    let Some(project) = Project::new(&format!("resources: [clear.yaml, web.yaml]\n{copies}")) else { return };
    project.write(".sops.yaml", format!("creation_rules: [{{age: {}}}]", project.recipient));
    assert_eq!(project.build(&[]).success().matches(PASSWORD).count(), 5);
    for mode in ["seal", "redact"] {
        assert_hidden(&project.build(&["--secrets", mode]).success(), PASSWORD);
    }
}

#[test]
fn a_copy_of_what_kubectl_last_applied_to_a_clear_secret_is_hidden_too() {
    const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
    let kustomization = format!(
        "resources: [clear.yaml, web.yaml]
replacements:
- source: {{kind: Secret, fieldPath: 'metadata.annotations.[{LAST_APPLIED}]'}}
  targets: [{{select: {{kind: Deployment}}, fieldPaths: [spec.template.spec.containers.0.env.0.value]}}]
"
    );
    let Some(project) = Project::new(&kustomization) else { return };
    let annotations = format!("annotations: {{{LAST_APPLIED}: 'password={PASSWORD}'}}");
    project.write("clear.yaml", secret("db", &annotations, &format!("stringData: {{password: {PASSWORD}}}")));
    project.write(".sops.yaml", format!("creation_rules: [{{age: {}}}]", project.recipient));
    assert_eq!(project.build(&[]).success().matches(PASSWORD).count(), 3);
    for mode in ["seal", "redact"] {
        assert_hidden(&project.build(&["--secrets", mode]).success(), PASSWORD);
    }
}
