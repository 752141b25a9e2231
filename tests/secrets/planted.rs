//! Plants a secret in each kind of source, applies random steps and random mistakes, and looks for it in all that is
//! meant to be safe to show. `OVERSEAL_PLANTED_TREES` sets how many trees are tried.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::fixture::Fixture;

/// Lower case, so that it is also a valid name and key.
const PLANTED: &str = "zq9plantedxv7kw";

const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n  annotations:\n    owner: web\n";

const WORKLOAD: &str = r#"apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  template:
    spec:
      containers:
      - name: web
        image: web:1
        args:
        - --password=$(PASSWORD)
        env:
        - name: URL
          value: db:unset
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  plain: unset
  config.json: '{"password": "unset"}'
"#;

/// One way for the secret to enter a build.
#[derive(Clone, Debug)]
struct Source {
    entry: String,
    file: &'static str,
    text: String,
    is_encrypted: bool,
    /// Where the built resource `db` holds it.
    field: &'static str,
}

fn sources() -> Vec<Source> {
    let source = |entry: &str, file, text: String, field| Source {
        entry: entry.to_owned(),
        file,
        text,
        is_encrypted: false,
        field,
    };
    let listed = "resources:\n- web.yaml\n- db.yaml\n";
    let generator = |lines: &str| {
        format!(
            "resources:\n- web.yaml\nsecretGenerator:\n- name: db\n  options:\n    annotations:\n      owner: web\n{lines}"
        )
    };
    let written = format!("{SECRET}stringData:\n  user: app\n  password: {PLANTED}\n");
    let encoded = format!("{SECRET}data:\n  password: {}\n", STANDARD.encode(PLANTED));
    let indented = |text: &str, by: &str| text.trim_end().replace('\n', &format!("\n{by}"));
    let aliased = format!(
        "apiVersion: v1\nkind: List\nitems:\n- {}\n- apiVersion: v1\n  kind: ConfigMap\n  metadata:\n    name: alias\n  data:\n    copy: *it\n",
        indented(&written.replace("password: ", "password: &it "), "  ")
    );
    let embedded = format!(
        "apiVersion: example.com/v1\nkind: Object\nmetadata:\n  name: db\n  annotations:\n    owner: web\nmanifest:\n  {}\n",
        indented(&written, "  ")
    );
    let patched = format!("{listed}patchesStrategicMerge:\n- |\n  {}\n", indented(&written, "  "));
    let clear = [
        source(listed, "db.yaml", written.clone(), "stringData.password"),
        source(listed, "db.yaml", encoded, "data.password"),
        source(
            &generator("  envs:\n  - db.env\n"),
            "db.env",
            format!("user=app\npassword={PLANTED}\n"),
            "data.password",
        ),
        source(&generator("  files:\n  - password=db.txt\n"), "db.txt", PLANTED.to_owned(), "data.password"),
        source(listed, "db.yaml", embedded, "manifest.stringData.password"),
    ];
    let encrypted = clear.iter().map(|source| Source { is_encrypted: true, ..source.clone() });
    let ksops = "resources:\n- web.yaml\ngenerators:\n- |\n  apiVersion: viaduct.ai/v1\n  kind: ksops\n  metadata:\n    name: secrets\n  files:\n  - db.yaml\n";
    let others = [
        Source { is_encrypted: true, ..source(ksops, "db.yaml", written.clone(), "stringData.password") },
        source(listed, "db.yaml", aliased, "stringData.password"),
        source(&patched, "db.yaml", SECRET.to_owned(), "stringData.password"),
        source(&generator(&format!("  literals:\n  - password={PLANTED}\n")), "unused", String::new(), "data.password"),
    ];
    clear.iter().cloned().chain(encrypted).chain(others).collect()
}

/// A field of the kustomization, and an item or value for it.
fn steps(source: &Source) -> Vec<(&'static str, String)> {
    let field = source.field;
    let kind = if field.starts_with("manifest") {
        "Object\n    apiVersion: example.com/v1"
    } else {
        "Secret\n    apiVersion: v1"
    };
    let copy = |target: &str, path: &str, options: &str| {
        let source = format!("- source:\n    name: db\n    fieldPath: {field}\n");
        let target = format!("  targets:\n  - select:\n      name: {target}\n    fieldPaths:\n    - {path}\n");
        ("replacements", format!("{source}{target}    options: {{{options}}}\n"))
    };
    let pointer = field.replace('.', "/");
    let patch =
        |operation: String| ("patches", format!("- target:\n    name: db\n  patch: |\n    - {{{operation}}}\n"));
    vec![
        copy("settings", "data.plain", ""),
        copy("settings", r"data.config\.json.password", ""),
        copy("settings", "metadata.labels.copy", "create: true"),
        copy("settings", "metadata.name", ""),
        copy("settings", "metadata.namespace", "create: true"),
        copy("web", "spec.replicas", ""),
        copy("web", "spec.template.spec.containers.0.image", ""),
        copy("web", "spec.template.spec.containers.[name=web].env.0.value", "delimiter: ':', index: 1"),
        patch(format!("op: copy, from: /{pointer}, path: /metadata/annotations/copy")),
        patch(format!("op: move, from: /{pointer}, path: /moved")),
        patch(format!("op: test, path: /{pointer}, value: other")),
        patch(format!("op: add, path: /{pointer}/below, value: other")),
        (
            "vars",
            format!(
                "- name: PASSWORD\n  objref:\n    name: db\n    kind: {kind}\n  fieldref:\n    fieldPath: {field}\n"
            ),
        ),
        ("images", "- name: web\n  newTag: '2'\n".to_owned()),
        ("labels", "- pairs: {team: shop}\n".to_owned()),
        ("namePrefix", "  prod-\n".to_owned()),
        ("namespace", "  shop\n".to_owned()),
    ]
}

/// What people do to a line by accident.
const MISTAKES: [fn(&str) -> String; 14] = [
    |line| line.trim_start().to_owned(),
    |line| format!("  {line}"),
    |line| format!("\t{line}"),
    |line| format!("{line}\n{line}"),
    |line| line.replacen(": ", ":", 1),
    |line| line.replacen(": ", " ", 1),
    |line| line.replacen(": ", ": \"", 1),
    |line| line.replacen(": ", ": *", 1),
    |line| line.replacen(": ", ": [", 1),
    |line| line.replacen(": ", ": !", 1),
    |line| line.replacen('=', ": ", 1),
    |line| line.replacen('=', " ", 1),
    |line| line.replacen('=', "\n", 1),
    |line| line.replace("stringData", "stringdata").replace("literals", "files").replace("envs", "literals"),
];

/// Changes a line at or after the start of the Secret's values. Without its `kind` a Secret would be none.
fn with_mistake(text: &str, line: Index, mistake: usize) -> String {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let is_near = |line: &str| {
        [PLANTED, &STANDARD.encode(PLANTED), "stringData", "literals", "envs", "user"]
            .iter()
            .any(|it| line.contains(it))
    };
    // Moved out of the object that embeds it, a value no longer belongs to any Secret.
    let leaves_secret = mistake == 0 && (text.contains("manifest:") || text.contains("items:"));
    let near: Vec<usize> = (0..lines.len()).filter(|&index| is_near(&lines[index]) && !leaves_secret).collect();
    if !near.is_empty() {
        let index = *line.get(&near);
        lines[index] = MISTAKES[mistake](&lines[index]);
    }
    lines.join("\n") + "\n"
}

/// The secret as it is, and in base64 at each alignment.
fn spellings() -> Vec<String> {
    let inner = |padding: usize| {
        let encoded = STANDARD.encode(format!("{}{PLANTED}", "-".repeat(padding)));
        encoded[4..encoded.len() - 4].to_owned()
    };
    (0..3).map(inner).chain([PLANTED.to_owned()]).collect()
}

fn write_tree(fixture: &Fixture, source: &Source, chosen: &[Index], mistake: Option<(Index, usize)>) -> String {
    let spoil = |text: &str| mistake.map_or_else(|| text.to_owned(), |(line, which)| with_mistake(text, line, which));
    let (all_steps, mut fields) = (steps(source), BTreeMap::<&str, String>::new());
    for (field, item) in chosen.iter().map(|index| index.get(&all_steps)) {
        let items = fields.entry(field).or_default();
        if !items.contains(item) {
            items.push_str(item);
        }
    }
    let fields: String = fields.iter().map(|(field, items)| format!("{field}:\n{items}")).collect();
    let (kustomization, text) = (spoil(&source.entry) + &fields, spoil(&source.text));
    fixture.write("app/kustomization.yaml", &kustomization);
    fixture.write("app/web.yaml", WORKLOAD);
    let file = format!("app/{}", source.file);
    fixture.write(&file, &text);
    // Encrypted whole, since SOPS itself would leave a line that has become a key in clear text.
    if source.is_encrypted {
        let format: &[&str] = if mistake.is_some() && text != source.text { &["--input-type", "binary"] } else { &[] };
        let rule = ["--encrypted-regex", "^(data|stringData|password)$"];
        fixture.overseal(&[&["encrypt", "-i", &file], format, &rule].concat()).success();
    }
    format!("{kustomization}\n--- {file}\n{text}")
}

#[test]
fn a_planted_secret_is_in_no_message_and_in_no_masked_sealed_or_redacted_output() {
    let cases = std::env::var("OVERSEAL_PLANTED_TREES").map_or(120, |count| count.parse().unwrap());
    let config = Config { cases, failure_persistence: None, max_shrink_iters: 20, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let mistake = prop::option::weighted(0.6, (any::<Index>(), 0..MISTAKES.len()));
    let trees = (prop::sample::select(sources()), prop::collection::vec(any::<Index>(), 0..4), mistake);
    let (fixture, spellings) = (Fixture::new(), spellings());
    fixture.write(".sops.yaml", format!("creation_rules: [{{age: {}}}]", fixture.recipient));
    fixture.write("empty/kustomization.yaml", "resources: []");
    let shown_in_clear = std::cell::Cell::new(0);

    let outcome = runner.run(&trees, |(source, chosen, mistake)| {
        std::fs::remove_dir_all(fixture.path("app")).ok();
        let tree = write_tree(&fixture, &source, &chosen, mistake);
        let holds_it = |text: &str| spellings.iter().any(|spelling| text.contains(spelling));
        let decrypted = fixture.overseal(&["build", "app"]);
        shown_in_clear.set(shown_in_clear.get() + u32::from(holds_it(&decrypted.stdout)));
        prop_assert!(!holds_it(&decrypted.stderr), "{tree}\n{}", decrypted.stderr);
        for command in [
            "build app --secrets seal",
            "build app --secrets redact --error-format json",
            "explain app */*",
            "diff empty app",
            "check app --format sarif",
        ] {
            let finished = fixture.overseal(&command.split(' ').collect::<Vec<_>>());
            let printed = finished.stdout + &finished.stderr;
            prop_assert!(matches!(finished.code, Some(0..=2)), "{command}\n{tree}\n{printed}");
            prop_assert!(!holds_it(&printed), "{command}\n{tree}\n{printed}");
        }
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
    assert!(shown_in_clear.get() > cases / 4, "too few trees build, so the search proves little");
}
