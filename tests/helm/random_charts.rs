//! Random trees of subcharts with random values must render as with helm, or fail where it fails.
//!
//! `OVERSEAL_SEEDS=0..2000` chooses the trees. The files of one that differs are kept and named.

use crate::fixture::{config_map, with_chart};
use crate::support::dice::Dice;
use crate::support::{Tree, peer};

/// Few, so that they meet.
const KEYS: [&str; 9] = ["a", "b", "a10", "a9", "enabled", "exports", "global", "global", "on"];
const NAMES: [&str; 3] = ["db", "web", "mail"];
const SCALARS: [&str; 24] = [
    "null",
    "null",
    "~",
    "true",
    "false",
    "no",
    "0",
    "-7",
    "0x1F",
    "1.50",
    "1e6",
    "12345678901234567890",
    "0.00001",
    "2024-01-02",
    "''",
    "'1:30'",
    "plain",
    "'a: b #c'",
    r#""two\nlines\n""#,
    r#"" led\n\ttab \n\n""#,
    r#""é \U0001F600 <&>""#,
    "'some words that go on and on, until the line is wider than any margin allows, and then some more'",
    "[]",
    "{}",
];

const PRINTED: &str = "  yaml: {{ toYaml .Values | quote }}
  pretty: {{ toYamlPretty .Values | quote }}
  toml: {{ toToml .Values | quote }}
  again: {{ toYaml .Values | fromYaml | toJson | quote }}
  chart: {{ toJson .Chart.Dependencies | quote }}";

fn value(dice: &mut Dice, depth: usize) -> String {
    match dice.below(10) {
        0..5 if depth < 4 => map(dice, depth + 1, &[]),
        5 if depth < 4 => format!("[{}, {}]", value(dice, depth + 1), value(dice, depth + 1)),
        _ => dice.pick(&SCALARS).to_owned(),
    }
}

/// `subcharts` are keys whose values must be maps.
fn map(dice: &mut Dice, depth: usize, subcharts: &[&str]) -> String {
    let mut fields: Vec<_> =
        (0..dice.below(5)).map(|_| format!("{}: {}", dice.pick(&KEYS), value(dice, depth))).collect();
    for name in subcharts {
        if dice.chance(40) {
            fields.push(format!("{name}: {}", map(dice, depth + 1, if depth == 0 { &NAMES } else { &[] })));
        }
    }
    if depth == 0 && dice.chance(40) {
        fields.push(format!("global: {{a: {{b: {}}}}}", map(dice, 3, &[])));
    }
    if depth == 0 && dice.chance(40) {
        fields.push(format!("tags: {{front: {}, back: {}}}", dice.pick(&SCALARS[2..6]), dice.pick(&SCALARS[2..6])));
    }
    format!("{{{}}}", fields.join(", "))
}

fn write_chart(tree: &Tree, dice: &mut Dice, folder: &str, name: &str, depth: usize) {
    let mut dependencies = Vec::new();
    for child in &NAMES[..dice.below(if depth < 2 { 3 } else { 1 })] {
        write_chart(tree, dice, &format!("{folder}/charts/{child}"), child, depth + 1);
        let own_name = if *child == "db" && dice.chance(30) { "mail" } else { child };
        let mut fields = format!("name: {child}, version: 1.x, alias: {own_name}");
        for (chance, field) in [
            (30, format!("condition: '{}.{},{own_name}.enabled'", dice.pick(&[own_name, "global"]), dice.pick(&KEYS))),
            (30, format!("tags: [{}]", dice.pick(&["front", "back", "front, back"]))),
            (
                40,
                format!(
                    "import-values: [a, {{child: {}, parent: {}}}]",
                    dice.pick(&KEYS[..7]),
                    dice.pick(&["a", "b.a", "."])
                ),
            ),
        ] {
            if dice.chance(chance) {
                fields += &format!(", {field}");
            }
        }
        dependencies.push(format!("{{{fields}}}"));
    }
    let manifest =
        format!("{{apiVersion: v2, name: {name}, version: 1.0.0, dependencies: [{}]}}", dependencies.join(", "));
    tree.write(&format!("{folder}/Chart.yaml"), manifest);
    tree.write(&format!("{folder}/values.yaml"), map(dice, 0, &NAMES));
    tree.write(&format!("{folder}/templates/a.yaml"), config_map("{{ .Template.BasePath | quote }}", PRINTED));
}

#[test]
fn random_charts_match_helm() {
    let Some(_) = peer("helm") else { return };
    let seeds = std::env::var("OVERSEAL_SEEDS").unwrap_or_else(|_| "0..60".to_owned());
    let seeds = seeds.split_once("..").map(|(a, b)| a.parse::<u64>().unwrap()..b.parse().unwrap()).unwrap();
    let (mut built, mut differing) = (0, Vec::new());
    for seed in seeds.clone() {
        let (mut dice, tree) = (Dice::new(seed), with_chart("valuesFile: own.yaml", &[]));
        write_chart(&tree, &mut dice, "charts/probe", "probe", 0);
        tree.write("own.yaml", map(&mut dice, 0, &NAMES));
        let [theirs, ours] = ["program", "builtin"].map(|engine| tree.overseal(&["build", "--helm-engine", engine]));
        built += usize::from(theirs.code == Some(0));
        if (theirs.code, theirs.stdout) != (ours.code, ours.stdout) {
            let kept = std::env::temp_dir().join(format!("overseal-chart-seed-{seed}"));
            let _ = std::fs::remove_dir_all(&kept);
            std::fs::rename(tree.root(), &kept).unwrap();
            differing.push(kept);
        }
    }
    assert!(differing.is_empty(), "{differing:#?}");
    assert!(built * 2 > seeds.count(), "most trees should build, or the comparison says little");
}
