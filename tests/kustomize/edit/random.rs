//! Random runs of `edit` and `create`, beside the real kustomize. `OVERSEAL_EDIT_SEEDS=0..2000` chooses them.

use std::path::Path;

use serde_json::Value;

use crate::support::dice::Dice;
use crate::support::{Finished, OVERSEAL, Tree, peer, run};

const WEB: &str = "apiVersion: apps/v1
kind: Deployment
metadata: {name: web, annotations: {a.b/host: $(HOST)}}
spec: {args: [--host=$(HOST), '$(HOST):80', a/$(HOST)/b]}
";

const FILES: [(&str, &str); 13] = [
    ("web.yaml", WEB),
    ("db.yaml", "{apiVersion: v1, kind: Service, metadata: {name: db}}"),
    (".hidden.yaml", "{apiVersion: v1, kind: Service, metadata: {name: hidden}}"),
    ("patch.yaml", "{apiVersion: v1, kind: Service, metadata: {name: db, labels: {host: $(HOST)}}}"),
    ("values.yaml", "size: 1"),
    ("empty", ""),
    ("a.env", "A=1\n"),
    ("notes.txt", "text"),
    ("base/kustomization.yaml", "resources: [app.yaml]"),
    ("base/app.yaml", "{apiVersion: v1, kind: Service, metadata: {name: app}, spec: {externalName: $(HOST)}}"),
    ("more/a.yaml", "{apiVersion: v1, kind: Service, metadata: {name: a}}"),
    ("more/deep/b.yml", "{apiVersion: v1, kind: List, items: []}"),
    ("part/kustomization.yaml", "kind: Component\nnameSuffix: -x"),
];

/// Each field, in the ways that people write it.
const FIELDS: &[&[&str]] = &[
    &["apiVersion: kustomize.config.k8s.io/v1beta1"],
    &["kind: Kustomization", "kind: 'Kustomization'  # kind"],
    &["metadata: {}", "metadata:\n  name: all\n  labels: {A: b}"],
    &[
        "resources:\n- web.yaml\n- db.yaml",
        "resources:\n  - web.yaml # first\n  # - old.yaml\n\n  - db.yaml",
        "resources: [web.yaml, \"db.yaml\"] # flow",
        "resources: [\n  web.yaml, # first\n  db.yaml\n]",
        "Resources:\n-   db.yaml",
        "resources: [] # none",
        "resources:",
    ],
    &["bases:\n- base # older", "bases: [base]"],
    &["namespace: old # where", "namespace: \"old\"", "namespace:", "namespace: >-\n  old"],
    &["namePrefix: a-", "nameprefix: ''"],
    &["commonLabels:\n  team: shop # ours\n  # tier\n  tier: 'on'", "commonLabels: {team: shop}", "commonLabels: {}"],
    &["commonAnnotations: &notes\n  note: |\n    one\n    # two\n  empty:", "commonAnnotations: {a10: x, a9: y.}"],
    &["labels:\n- pairs: {app: web}\n  includeSelectors: yes\n- includeTemplates: false\n  pairs:\n    zone: a"],
    &[
        "images:\n- name: web\n  newTag: \"1\" # pinned\n- name: db\n  newName: postgres\n  tagSuffix: -x",
        "images:\n    - newName: other\n      newTag: v1\n      name: web",
        "images: [{name: web, newTag: v1}]",
        "images:\n- {name: web, newTag: &tag v1}\n- name: db\n  newTag: *tag",
        "images:\n- &web\n  name: web\n  newTag: v1\n- <<: *web\n  name: db",
        "imageTags:\n- name: web\n  digest: sha256:00",
    ],
    &["replicas:\n- name: web\n  count: 2 # two\n- name: db", "replicas: [{count: 0, name: web}]"],
    &["patches:\n- path: patch.yaml\n  target: {kind: Service}\n  options: {}", "patches:\n  - path: patch.yaml # p"],
    &["patchesStrategicMerge:\n# inside\n- patch.yaml # beside\n- |-\n  kind: Service\n  metadata: {name: db}"],
    &["patchesJson6902:\n- target: {kind: Service, name: db}\n  patch: '[{op: add, path: /a, value: 1}]'"],
    &["configMapGenerator:\n- name: one\n  literals:\n  - k=v # literal\n  options: {labels: {own: a}}"],
    &["secretGenerator:\n- {name: one, env: a.env}", "secretGenerator:\n  - name: one\n    literals: [k=v]"],
    &["generatorOptions: {}", "generatorOptions:\n  immutable: true\n  labels: {own: b, all: c}"],
    &["helmCharts:\n- name: a\n  includeCRDs: false\n  valuesInline: {b: [1.50, null, no], A: {}, c: 0x10}"],
    &["helmChartInflationGenerator:\n- {chartName: a, chartHome: here, helmBin: x, valuesLocal: {a: 1}}"],
    &["vars:\n- name: HOST\n  objref: {apiVersion: v1, kind: Service, name: db}"],
    &["replacements:\n- path: r.yaml\n- sourceValue: ''\n  targets: [{fieldPaths: [a], options: {index: 0}}]"],
    &["sortOptions:\n  order: legacy\n  legacySortOptions: {orderFirst: []}"],
    &["transformers:\n- db.yaml\n- more/a.yaml"],
    &["buildMetadata: [originAnnotations]"],
];

/// A word in capitals stands for one of the choices below.
const CALLS: &[&str] = &[
    "create --resources PATH,PATH --namespace TEXT --labels PAIR,PAIR",
    "create --autodetect --nameprefix TEXT --annotations PAIR",
    "create --autodetect --recursive --resources PATH --namesuffix TEXT",
    "edit add resource PATH PATH",
    "edit add resource --no-verify PATH",
    "edit add LIST PATH",
    "edit add LIST [",
    "edit add base base,part",
    "edit add PAIRS PAIR PAIR",
    "edit add PAIRS --force PAIR",
    "edit add label --without-selector PAIR PAIR",
    "edit add label -f --without-selector --include-templates PAIR",
    "edit add patch --path patch.yaml",
    "edit add patch --patch TEXT --kind Service --label-selector a=b",
    "edit add KIND NAME --from-literal SETTING --from-literal other=TEXT",
    "edit add KIND NAME --from-file=PATH,key=notes.txt --namespace default --disableNameSuffixHash",
    "edit add KIND NAME --from-env-file a.env --namespace other",
    "edit add configmap NAME --from-literal SETTING --behavior merge",
    "edit add secret NAME --from-literal SETTING --type example.com/own",
    "edit VERB buildmetadata OPTIONS",
    "edit set image IMAGE",
    "edit set image IMAGE IMAGE",
    "edit set replicas COUNT COUNT",
    "edit set FIELD -- TEXT",
    "edit set PAIRS PAIR",
    "edit set KIND one --new-namespace other",
    "edit remove resource PATH PATH",
    "edit remove transformer PATH",
    "edit remove PAIRS KEYS",
    "edit remove PAIRS -i KEYS",
    "edit remove patch --path patch.yaml",
    "edit remove KIND NAME,NAME",
    "edit fix",
    "edit fix --vars",
];

const LONG: &str = "a line that is so long that it has to be folded at the eightieth column when it is written out";

const CHOICES: &[(&str, &[&str])] = &[
    ("PATH", &["web.yaml", "./db.yaml", "db.yaml", "[dw]*.yaml", "./more/*", "*/a*.yaml", ".h*", "base", "none"]),
    ("LIST", &["component", "generator", "transformer"]),
    ("PAIRS", &["label", "annotation"]),
    ("PAIR", &["team:other", "new:1", "tier", "a.b/c:\"q\"", "zone:x: y", "Team:on", "bad key:v", ":v", "note:no"]),
    ("KEYS", &["team", "team,tier", "note", "a9,none"]),
    ("KIND", &["configmap", "secret"]),
    ("NAME", &["one", "two"]),
    ("SETTING", &["k=new", "fresh=a=b,c", "bare"]),
    ("VERB", &["add", "set", "remove"]),
    ("OPTIONS", &["originAnnotations", "managedByLabel,transformerAnnotations", "other"]),
    (
        "IMAGE",
        &["web:2", "web=r.io:5000/web:1.10", "db=*:*@sha256:11", "web=:*", "new@sha256:22", "a=b", "db=*:on", "web"],
    ),
    ("COUNT", &["web=3", "db=0", "app=+1", "web"]),
    ("FIELD", &["namespace", "nameprefix", "namesuffix"]),
    ("TEXT", &["new", "-x", "", "123", "yes", "a: b", "it's", "- op: add\n  path: /a\n", LONG]),
];

fn kustomization(dice: &mut Dice) -> String {
    let mut parts = Vec::new();
    for ways in FIELDS {
        if dice.chance(35) {
            let above = dice.pick(&["", "", "\n", "# above\n", "\n# one\n\n# two\n"]);
            parts.insert(dice.below(parts.len() + 1), format!("{above}{}\n", dice.pick(ways)));
        }
    }
    let text = [dice.pick(&["", "", "---\n", "\u{feff}"]), &parts.concat(), dice.pick(&["", "", "# end\n"])].concat();
    match dice.below(8) {
        0 => text.replace('\n', "\r\n"),
        1 => text.trim_end().to_owned(),
        _ => text,
    }
}

fn arguments(dice: &mut Dice, call: &str) -> Vec<String> {
    let mut fill = |part: &str| {
        let word = part.trim_end_matches([',', '=']);
        let choices = CHOICES.iter().find(|(name, _)| *name == word);
        choices.map_or(word, |(_, choices)| dice.pick(choices)).to_owned() + &part[word.len()..]
    };
    call.split(' ').map(|word| word.split_inclusive([',', '=']).map(&mut fill).collect()).collect()
}

struct Side<'a> {
    program: &'a Path,
    tree: Tree,
}

impl Side<'_> {
    fn run(&self, arguments: &[String]) -> Finished {
        run(self.tree.command(self.program).args(arguments).env("GOGC", "off"))
    }

    fn kustomization(&self) -> Option<String> {
        std::fs::read_to_string(self.tree.path("kustomization.yaml")).ok()
    }
}

/// What `text` says, less what kustomize changes in passing: the order of some lists, and the generators' options.
fn meaning(link: &Path, text: &str) -> Value {
    let side = Side { program: link, tree: Tree::new(&[("kustomization.yaml", text)]) };
    side.run(&["edit", "remove", "label", "-i", "none"].map(String::from)).success();
    let written = side.kustomization().unwrap();
    let mut root: Value = serde_yaml::from_str(&written).unwrap();
    for field in ["configMapGenerator", "secretGenerator", "resources", "images", "replicas"] {
        let Some(items) = root.get_mut(field).and_then(Value::as_array_mut) else { continue };
        for item in items.iter_mut().filter_map(Value::as_object_mut) {
            item.remove("options");
            item.get_mut("envs")
                .and_then(Value::as_array_mut)
                .into_iter()
                .for_each(|it| it.sort_by_key(Value::to_string));
        }
        items.sort_by_key(Value::to_string);
    }
    drop_comment_lines(&mut root);
    root
}

/// kustomize can move a comment into the block scalar above it.
fn drop_comment_lines(value: &mut Value) {
    match value {
        Value::String(text) => {
            *text = text.lines().filter(|line| !matches!(line.trim().chars().next(), None | Some('#'))).collect();
        }
        Value::Array(items) => items.iter_mut().for_each(drop_comment_lines),
        Value::Object(fields) => fields.values_mut().for_each(drop_comment_lines),
        _ => {}
    }
}

fn comments(text: &str) -> Vec<&str> {
    let mut comments: Vec<&str> = text.lines().filter_map(|line| Some(line.split_once('#')?.1)).collect();
    comments.sort_unstable();
    comments
}

/// Returns how many of the calls succeeded.
fn compare(kustomize: &Path, link: &Path, seed: u64) -> usize {
    let mut dice = Dice::new(seed);
    let [real, linked, own] =
        [kustomize, link, Path::new(OVERSEAL)].map(|program| Side { program, tree: Tree::new(&FILES) });
    if dice.chance(85) {
        let text = kustomization(&mut dice);
        [&real, &linked, &own].iter().for_each(|side| side.tree.write("kustomization.yaml", &text));
    }
    let mut successes = 0;
    for _ in 0..6 {
        let (before, own_before) = (real.kustomization(), own.kustomization().unwrap_or_default());
        let call = dice.pick(if before.is_some() { CALLS } else { &CALLS[..3] });
        let arguments = arguments(&mut dice, call);
        let (expected, by_link, by_own) = (real.run(&arguments), linked.run(&arguments), own.run(&arguments));
        let context = format!("seed {seed}, {arguments:?}\n{}{}{}", expected.stderr, by_link.stderr, by_own.stderr);
        assert_eq!(by_link.code, expected.code, "{context}");
        assert_eq!(by_own.code.map(|code| code.min(1)), expected.code, "{context}\n{own_before}");
        if expected.code != Some(0) {
            // kustomize can leave an empty file behind.
            if before.is_none() {
                std::fs::remove_file(real.tree.path("kustomization.yaml")).ok();
            }
            assert_eq!((linked.kustomization(), own.kustomization().unwrap_or_default()), (before, own_before));
            continue;
        }
        successes += 1;
        for file in FILES.map(|(file, _)| file).into_iter().chain(["kustomization.yaml"]) {
            assert_eq!(
                linked.tree.read(file),
                real.tree.read(file),
                "{context}\n{}",
                before.clone().unwrap_or_default()
            );
        }
        let after = own.kustomization().unwrap();
        let context = format!("{context}\n{own_before}\n=====\n{after}");
        if call.ends_with("--vars") {
            // Under its own name, Overseal keeps the replacements that were there and selects more narrowly.
            own.tree.write("kustomization.yaml", real.kustomization().unwrap());
            continue;
        }
        assert_eq!(meaning(link, &after), meaning(link, &real.kustomization().unwrap()), "{context}");
        let may_delete = arguments.contains(&"remove".to_owned()) || call.contains("image") || call.contains("FIELD");
        if !may_delete && !arguments.iter().any(|word| word.starts_with("note:")) {
            assert_eq!(comments(&after), comments(&own_before), "{context}");
        }
    }
    successes
}

#[test]
fn random_edits_give_the_bytes_of_kustomize_or_keep_the_comments() {
    let Some(kustomize) = peer("kustomize") else { return };
    let links = Tree::new(&[]);
    links.overseal(&["link", "."]).success();
    let seeds = std::env::var("OVERSEAL_EDIT_SEEDS").unwrap_or_else(|_| "0..20".to_owned());
    let (first, end) = seeds.split_once("..").map(|(a, b)| (a.parse().unwrap(), b.parse().unwrap())).unwrap();
    let compare = |seed| std::panic::catch_unwind(|| compare(&kustomize, &links.path("kustomize"), seed)).ok();
    let successes: Vec<Option<usize>> = (first..end).map(compare).collect();
    let total: usize = successes.iter().flatten().sum();
    println!("{total} of {} calls succeeded alike", successes.len() * 6);
    assert!(!successes.contains(&None), "some seeds differ");
    assert!(total > successes.len() * 3, "most calls should succeed, or the comparison says little");
}
