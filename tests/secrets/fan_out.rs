//! One resource in many namespaces.

use crate::fixture::PASSWORD;
use crate::project::{DEPLOYMENT, Project, assert_hidden, parse, secret};
use crate::support::{Finished, Tree};

const NAMESPACES: &str = "{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {team: web}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: b}}
";

fn build(resource: &str) -> Finished {
    let kustomization = "resources: [namespaces.yaml, one.yaml]\nsortOptions: {order: fifo}";
    let files = [("kustomization.yaml", kustomization), ("namespaces.yaml", NAMESPACES), ("one.yaml", resource)];
    Tree::new(&files).overseal(&["build", "--strict"])
}

fn annotated(annotations: &str) -> String {
    secret("pull", &format!("namespace: own\n  annotations: {{{annotations}}}"), "")
}

#[test]
fn copies_go_to_listed_or_selected_namespaces() {
    let cases: [(&str, &[&str]); 5] = [
        ("overseal.dev/namespaces: 'z, a,z, 123'", &["z", "a", "123"]),
        ("overseal.dev/namespaces: '*'", &["a", "b"]),
        ("overseal.dev/namespaces: 'own, *'", &["own", "a", "b"]),
        ("overseal.dev/namespace-selector: team=web", &["a"]),
        ("overseal.dev/namespace-selector: '!team'", &["b"]),
    ];
    for (annotation, namespaces) in cases {
        let expected = namespaces.iter().flat_map(|name| parse(&secret("pull", &format!("namespace: '{name}'"), "")));
        assert_eq!(parse(&build(&annotated(annotation)).success())[2..], expected.collect::<Vec<_>>());
    }
}

#[test]
fn a_request_that_cannot_be_met_is_refused() {
    let clash = format!("{}---\n{}", annotated("overseal.dev/namespaces: a"), secret("pull", "namespace: a", ""));
    let cluster_scoped = "{apiVersion: v1, kind: Node, metadata: {name: n, annotations: {overseal.dev/namespaces: a}}}";
    let cases = [
        (annotated("overseal.dev/namespaces: a, overseal.dev/namespace-selector: team"), "has both"),
        (annotated("overseal.dev/namespace-selector: team=db"), "`team=db` matches no Namespace"),
        (annotated("overseal.dev/namespace-selector: team in"), "malformed"),
        (annotated("overseal.dev/namespaces: a b"), "`a b` in"),
        (annotated("overseal.dev/namespaces: [a]"), "empty or not a string"),
        (clash, "defined twice in the namespace `a`"),
        (cluster_scoped.to_owned(), "cluster-scoped"),
    ];
    for (resource, cause) in cases {
        build(&resource).refusal(&[cause, "one.yaml:"]);
    }
}

#[test]
fn references_follow_the_hash_of_the_copy_in_their_namespace() {
    let generator = "[{name: db, literals: [a=b], options: {annotations: {overseal.dev/namespaces: 'a, b'}}}]";
    let kustomization = format!("resources: [web.yaml]\nsecretGenerator: {generator}");
    let web = DEPLOYMENT.replacen("name: web", "name: web\n  namespace: b", 1);
    let built = Tree::new(&[("kustomization.yaml", &kustomization), ("web.yaml", &web)]).overseal(&["build"]).success();
    let name = parse(&built)[0]["metadata"]["name"].as_str().unwrap().to_owned();
    assert!(name.starts_with("db-") && built.matches(&name).count() == 3, "{built}");
}

#[test]
fn each_copy_of_a_wholly_encrypted_secret_is_sealed_by_itself() {
    let Some(project) = Project::new("resources: [db.yaml]") else { return };
    let clear =
        secret("db", "annotations: {overseal.dev/namespaces: 'a, b'}", &format!("stringData: {{p: {PASSWORD}}}"));
    project.add("db.yaml", clear, &[]);
    project.build(&["--secrets", "seal", "-o", "out"]).success();
    for namespace in ["a", "b"] {
        let file = format!("out/{namespace}_v1_secret_db.yaml");
        assert_hidden(&project.read(&file), PASSWORD);
        assert_eq!(parse(&project.sops(&["decrypt", &file]).success())[0]["metadata"]["namespace"], namespace);
    }
}
