//! Trees that are large enough to be built on several threads, which must not show in what is printed.

use crate::support::{Tree, peer, run};

/// Some 400 KB, which is several pieces.
fn config_maps(stem: &str) -> Vec<String> {
    let document = |number| {
        let text = "    a line of text\n".repeat(100);
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {stem}{number}\ndata:\n  text: |+\n{text}\n")
    };
    (0..200).map(document).collect()
}

fn tree_of(first: &[String], second: &[String]) -> Tree {
    let kustomization = "namePrefix: p-\nsortOptions: {order: fifo}\nresources: [first.yaml, second.yaml]";
    let (first, second) = (first.join("---\n"), second.join("---\n"));
    Tree::new(&[("kustomization.yaml", kustomization), ("first.yaml", &first), ("second.yaml", &second)])
}

#[test]
fn large_files_keep_their_order_with_and_without_aliases() {
    let mut aliased = config_maps("b");
    aliased[150] += "  one: &same value\n  two: *same\n";
    let tree = tree_of(&config_maps("a"), &aliased);
    let output = tree.overseal(&["build"]).success();
    let names = output.lines().filter_map(|line| line.strip_prefix("  name: p-"));
    assert!(names.eq(["a", "b"].iter().flat_map(|stem| (0..200).map(move |number| format!("{stem}{number}")))));
    assert!(output.contains("  two: value\n"));
    let Some(kustomize) = peer("kustomize") else { return };
    assert!(output == run(tree.command(kustomize).arg("build")).success());
}

#[test]
fn the_first_of_several_faults_is_the_one_reported() {
    let (mut first, mut second) = (config_maps("a"), config_maps("b"));
    first[120] += "\tlate: 1\n";
    first[199] += "\tlater: 1\n";
    second[0] += "\tsoon: 1\n";
    let tree = tree_of(&first, &second);
    let line = 1 + tree.read("first.yaml").lines().position(|line| line == "\tlate: 1").unwrap();
    for _ in 0..10 {
        tree.overseal(&["build"]).refusal(&[&format!("first.yaml:{line}:1"), "a tab is used for indentation"]);
    }
}

#[test]
fn a_document_without_a_kind_is_reported_before_a_later_one_that_is_no_map() {
    let mut first = config_maps("a");
    (first[120], first[150]) = ("a: b\n".to_owned(), "- c\n".to_owned());
    tree_of(&first, &config_maps("b")).overseal(&["build"]).refusal(&["this document has no `kind`"]);
}

/// Several batches of Deployments that each name a generated ConfigMap, under every transformer that shares its work.
fn many_deployments(container: impl Fn(usize) -> &'static str) -> Tree {
    let deployment = |number| {
        format!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: d{number}\n  annotations: {{count: 1}}\n\
             spec:\n  template:\n    spec:\n      containers: [{}]\n      volumes: [{{configMap: {{name: c{number}}}}}]\n",
            container(number)
        )
    };
    let generators: String =
        (0..150).map(|number| format!("- {{name: c{number}, literals: [n={number}]}}\n")).collect();
    let kustomization = format!(
        "resources: [all.yaml]\nnamespace: ns\nnamePrefix: p-\nlabels: [{{pairs: {{a: b}}, includeSelectors: true}}]\n\
         images: [{{name: last, newTag: new}}]\nconfigMapGenerator:\n{generators}"
    );
    let deployments: Vec<_> = (0..150).map(deployment).collect();
    Tree::new(&[("kustomization.yaml", &kustomization), ("all.yaml", &deployments.join("---\n"))])
}

#[test]
fn transformers_reach_every_resource_of_a_large_set() {
    let tree = many_deployments(|number| if number == 149 { "{image: last}" } else { "{image: other}" });
    let output = tree.overseal(&["build"]).success();
    assert_eq!(output.matches("  namespace: ns\n").count(), 300);
    assert_eq!(output.matches("          name: p-c").count(), 150);
    assert_eq!(output.matches("image: last:new\n").count(), 1);
    tree.overseal(&["check", "--strict", "--no-validate"]).success();
    let Some(kustomize) = peer("kustomize") else { return };
    assert!(output == run(tree.command(kustomize).arg("build")).success());
}

#[test]
fn a_transformer_reports_the_first_resource_that_it_refuses() {
    let tree = many_deployments(|number| if [63, 64, 128].contains(&number) { "text" } else { "{image: last}" });
    for _ in 0..10 {
        tree.overseal(&["build"]).refusal(&["Deployment/p-d63", "a container must be a map"]);
    }
}
