//! `check` beside the real API server, on valid objects and on random changes to them.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::fixture::{items, word};
use crate::servers::kubernetes::ApiServer;
use crate::support::dice::Dice;
use crate::support::{Tree, project_path};

const DEFINITION: &str = include_str!("definition.yaml");
const OBJECTS: [&str; 2] = [include_str!("workloads.yaml"), include_str!("others.yaml")];

fn parse(text: &str) -> Vec<Value> {
    serde_yaml::Deserializer::from_str(text).map(|document| Value::deserialize(document).unwrap()).collect()
}

/// What the examples deploy, less the objects of Flux and Argo CD themselves.
fn examples() -> Vec<Value> {
    let path = |name: &str| project_path("examples").join(name).to_str().unwrap().to_owned();
    let calls = [
        ("build", "shop/overlays/prod"),
        ("build", "wiki"),
        ("render", "flux/clusters/prod"),
        ("render", "argocd/root"),
    ];
    let render = |(command, folder)| {
        parse(&Tree::new(&[]).overseal(&[command, &path(folder), "--key", &path("demo-key.txt")]).success())
    };
    let is_builtin =
        |object: &Value| !["fluxcd.io", "argoproj.io"].iter().any(|it| word(&object["apiVersion"]).contains(it));
    let mut objects: Vec<Value> = calls.into_iter().flat_map(render).filter(is_builtin).collect();
    for object in &mut objects {
        object["metadata"].as_object_mut().unwrap().remove("namespace");
    }
    objects
}

fn pointers(value: &Value, at: &str, found: &mut Vec<String>) {
    let fields = value.as_object().into_iter().flatten().map(|(key, child)| (key.replace('/', "~1"), child));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, child)| (index.to_string(), child));
    for (step, child) in fields.chain(items) {
        let pointer = format!("{at}/{step}");
        // These choose the URL, or are needed to read the object at all.
        if !["/apiVersion", "/kind", "/metadata", "/metadata/name", "/metadata/namespace"].contains(&&*pointer) {
            found.push(pointer.clone());
        }
        pointers(child, &pointer, found);
    }
}

/// Removes, misspells, repeats or replaces one part of `object`, and says which.
fn mutate(object: &mut Value, dice: &mut Dice) -> String {
    let mut all = Vec::new();
    pointers(object, "", &mut all);
    let Some(pointer) = all.get(dice.below(all.len().max(1))).cloned() else { return "nothing".to_owned() };
    let (parent, step) = pointer.rsplit_once('/').unwrap();
    let (key, old) = (step.replace("~1", "/"), object.pointer(&pointer).unwrap().clone());
    let like_old = match &old {
        Value::Number(_) => json!([-1, 0, 1, 101, 70000, "7", 1.5]),
        Value::Bool(flag) => json!([!flag, "yes"]),
        Value::String(text) => {
            json!(["", "Not Valid!", "other", text.to_uppercase(), "x".repeat(70), format!("{text}-"), 7])
        }
        _ => json!([[], {}, "text"]),
    };
    match (dice.below(8), object.pointer_mut(parent).unwrap()) {
        (0 | 1, Value::Object(fields)) => {
            fields.remove(&key);
            format!("{pointer} removed")
        }
        (2, Value::Object(fields)) => {
            fields.remove(&key);
            fields.insert(format!("{key}z"), old);
            format!("{pointer} misspelt")
        }
        (0..4, Value::Array(list)) => {
            list.push(old);
            format!("{pointer} repeated")
        }
        _ => {
            let new = dice.pick(like_old.as_array().unwrap());
            *object.pointer_mut(&pointer).unwrap() = new.clone();
            format!("{pointer} = {new}")
        }
    }
}

/// The folders in which `check` finds an error.
fn refused_by_check(tree: &Tree) -> BTreeSet<String> {
    let finished =
        tree.overseal(&["check", "--format=json", "--helm-kube-version=1.34.3", "--schemas=definition.yaml"]);
    let report: Value = serde_json::from_str(&finished.stdout).expect(&finished.stderr);
    let errors = items(&report["diagnostics"]).filter(|each| each["severity"] == "error");
    errors.map(|error| word(&error["place"]["file"]).split('/').next().unwrap().to_owned()).collect()
}

#[test]
fn check_gives_the_verdicts_of_the_api_server() {
    let Some(server) = ApiServer::start() else { return };
    let definition = parse(DEFINITION).remove(0);
    server.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition.clone());
    let mut valid: Vec<Value> = OBJECTS.into_iter().flat_map(parse).chain(examples()).chain([definition]).collect();
    valid.retain(|object| !object.is_null());

    let (tree, mut dice) = (Tree::new(&[("definition.yaml", DEFINITION)]), Dice::new(21));
    let count = std::env::var("OVERSEAL_SEEDS").map_or(600, |count| count.parse().unwrap());
    let mut cases = Vec::new();
    for number in 0..valid.len() + count {
        let mut object = valid[number % valid.len()].clone();
        let change = if number < valid.len() { "nothing".to_owned() } else { mutate(&mut object, &mut dice) };
        tree.write(&format!("{number}/kustomization.yaml"), "resources: [object.yaml]");
        tree.write(&format!("{number}/object.yaml"), serde_json::to_string_pretty(&object).unwrap());
        let refusal = server.refusal_of(&object);
        assert!(number >= valid.len() || refusal.is_none(), "{refusal:?}");
        cases.push((number.to_string(), format!("{}: {change}", word(&object["kind"])), refusal));
    }

    let refused = refused_by_check(&tree);
    let false_alarms = cases.iter().filter(|(folder, _, refusal)| refusal.is_none() && refused.contains(folder));
    assert_eq!(false_alarms.map(|(_, change, _)| change).collect::<Vec<_>>(), [""; 0]);
    let refusals: Vec<_> = cases.iter().filter(|(.., refusal)| refusal.is_some()).collect();
    let missed: Vec<_> = refusals.iter().filter(|(folder, ..)| !refused.contains(folder)).collect();
    println!("{} of {} refusals are missed: {missed:#?}", missed.len(), refusals.len());
    assert!(refusals.len() > count / 3 && missed.len() * 100 <= refusals.len() * 3);
}
