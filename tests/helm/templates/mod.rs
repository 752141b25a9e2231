//! Random templates and values must give the bytes that helm gives, or fail where it fails.
//!
//! `OVERSEAL_SEEDS=0..20000` chooses the templates.

mod grammar;

use std::collections::BTreeMap;
use std::path::Path;

use base64::Engine;

use self::grammar::Grammar;
use crate::support::{Tree, peer, run};

/// helm starts slowly, so it gets many templates at once.
const HELM_BATCH: usize = 400;
/// Overseal stops at the first template that fails and is then run again without it, so it gets few.
const OWN_BATCH: usize = 10;

const CHART: &str = "apiVersion: v2\nname: probe\nversion: 1.0.0\n";
const HELPERS: &str = r#"{{ define "show" }}({{ . }} {{ typeOf $ }}){{ end }}"#;
const KUSTOMIZATION: &str = "helmCharts: [{name: probe, valuesFile: values.yaml}]\n";

struct Case {
    name: String,
    body: String,
    values: String,
}

/// What each template printed, by its name.
type Outputs = BTreeMap<String, String>;

fn write_chart(tree: &Tree, folder: &str, cases: &[&Case]) {
    tree.write(&format!("{folder}/Chart.yaml"), CHART);
    tree.write(&format!("{folder}/values.yaml"), "");
    tree.write(&format!("{folder}/templates/_helpers.tpl"), HELPERS);
    for Case { name, body, .. } in cases {
        let data = format!("data:\n  {name}: x{{{{ include {name:?} .Values.{name} | b64enc }}}}\n");
        let resource = format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n{data}");
        tree.write(
            &format!("{folder}/templates/{name}.yaml"),
            format!("{{{{ define {name:?} }}}}{body}{{{{ end }}}}\n{resource}"),
        );
    }
}

fn tree_with_values(cases: &[&Case]) -> Tree {
    let values: String = cases.iter().map(|case| format!("{}: {}\n", case.name, case.values)).collect();
    Tree::new(&[("kustomization.yaml", KUSTOMIZATION), ("values.yaml", &values)])
}

/// Renders with `render` until it succeeds, and leaves out each template that it names in an error.
fn outputs(cases: &[&Case], render: impl Fn(&Tree) -> crate::support::Finished) -> (Outputs, Outputs) {
    let (tree, mut errors) = (tree_with_values(cases), Outputs::new());
    write_chart(&tree, "charts/probe", cases);
    loop {
        let finished = render(&tree);
        if finished.code == Some(0) {
            let fields = finished.stdout.lines().filter_map(|line| line.trim().split_once(": x"));
            return (fields.map(|(name, output)| (name.into(), output.into())).collect(), errors);
        }
        let named = cases.iter().find(|case| finished.stderr.contains(&format!("{}.yaml", case.name)));
        let Some(Case { name, .. }) = named.filter(|_| finished.code == Some(1)) else {
            panic!("among {}..: {:?} {:.2000}", cases[0].name, finished.code, finished.stderr)
        };
        std::fs::remove_file(tree.path(&format!("charts/probe/templates/{name}.yaml"))).unwrap();
        errors.insert(name.clone(), finished.stderr);
    }
}

/// The cases that helm renders without an error. Only `helm lint` goes on after one, with a chart for each.
fn accepted_by_helm<'a>(helm: &Path, cases: &[&'a Case]) -> Vec<&'a Case> {
    let tree = tree_with_values(cases);
    for case in cases {
        write_chart(&tree, &case.name, &[case]);
    }
    let report =
        run(tree.command(helm).args(["lint", "-f", "values.yaml"]).args(cases.iter().map(|case| &case.name))).stdout;
    let fails = |case: &Case| {
        let mut charts = report.split("==> Linting ");
        charts.any(|chart| chart.starts_with(&format!("{}\n", case.name)) && chart.contains("[ERROR] templates/: "))
    };
    cases.iter().copied().filter(|case| !fails(case)).collect()
}

fn shown(output: Option<&String>, error: Option<&String>) -> String {
    let bytes = output.map(|output| base64::engine::general_purpose::STANDARD.decode(output).unwrap());
    bytes.map_or_else(
        || error.map_or("no error".into(), |error| format!("{error:.400}")),
        |bytes| bytes.escape_ascii().to_string(),
    )
}

/// Returns how many cases both programs render alike, and how many differ.
fn compare(helm: &Path, cases: &[&Case]) -> (usize, usize) {
    let (mut ours, mut our_errors) = (Outputs::new(), Outputs::new());
    for batch in cases.chunks(OWN_BATCH) {
        let (printed, errors) =
            outputs(batch, |tree| tree.overseal(&["build", "--enable-helm", "--helm-engine", "builtin"]));
        ours.extend(printed);
        our_errors.extend(errors);
    }
    let (mut rendered, refused): (Vec<&Case>, Vec<&Case>) =
        cases.iter().partition(|case| !our_errors.contains_key(&case.name));
    rendered.extend(accepted_by_helm(helm, &refused));
    let (theirs, their_errors) =
        outputs(&rendered, |tree| run(tree.command(helm).args(["template", "charts/probe", "-f", "values.yaml"])));
    let differing: Vec<_> = rendered.iter().filter(|case| ours.get(&case.name) != theirs.get(&case.name)).collect();
    for Case { name, body, values } in &differing {
        let (ours, theirs) =
            (shown(ours.get(name), our_errors.get(name)), shown(theirs.get(name), their_errors.get(name)));
        println!("## {name}\n{body}\nvalues: {values}\nours: {ours}\nhelm: {theirs}");
    }
    (ours.iter().filter(|(name, output)| theirs.get(*name) == Some(output)).count(), differing.len())
}

#[test]
fn a_month_or_a_weekday_can_give_a_width() {
    let body = r#"{{ printf "%*d" (toDate "2006-01-02" "2021-03-04").Month 7 }}"#.to_owned();
    let case = Case { name: "width".to_owned(), body, values: "{}".to_owned() };
    let (printed, _) = outputs(&[&case], |tree| tree.overseal(&["build"]));
    assert_eq!(shown(printed.get("width"), None), "  7");
}

#[test]
fn random_templates_match_helm() {
    let Some(helm) = peer("helm") else { return };
    let seeds = std::env::var("OVERSEAL_SEEDS").unwrap_or_else(|_| "0..400".to_owned());
    let (first, end): (u64, u64) =
        seeds.split_once("..").map(|(a, b)| (a.parse().unwrap(), b.parse().unwrap())).unwrap();
    let grammar = Grammar::load();
    let case = |seed| Case { name: format!("case{seed}"), body: grammar.template(seed), values: grammar.values(seed) };
    let cases: Vec<Case> = (first..end).map(case).collect();
    let counts = cases.chunks(HELM_BATCH).map(|batch| compare(&helm, &batch.iter().collect::<Vec<_>>()));
    let (alike, differing) = counts.fold((0, 0), |sum, counts| (sum.0 + counts.0, sum.1 + counts.1));
    println!("{alike} rendered alike, {} refused by both, {differing} differ", cases.len() - alike - differing);
    assert_eq!(differing, 0, "some templates differ");
    assert!(alike * 2 > cases.len(), "most templates should render, or the comparison says little");
}
