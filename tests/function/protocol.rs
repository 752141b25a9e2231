//! The ResourceList protocol, with no host.

use serde_yaml::Value;

use crate::fixture::*;
use crate::support::{Finished, OVERSEAL, Tree, project_path, run_with_input};

const ITEMS: &str = r#"apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: v1
  kind: ConfigMap # beside
  metadata:
    name: a
    annotations:
      internal.config.kubernetes.io/path: 'app/a.yaml'
  # above
  data: &shared
    z: 0x10
    a: "quoted"
    text: |
      héllo
  again: *shared
- metadata:
    annotations:
      internal.config.kubernetes.io/path: 'app/kustomization.yaml'
  resources: [a.yaml]
"#;

fn answer(input: &str) -> Finished {
    run_with_input(&mut Tree::new(&[]).command(OVERSEAL), input.as_bytes())
}

fn with_config(items: &str, spec: &str) -> String {
    format!("{items}functionConfig:\n  {}\n", config(spec).replace('\n', "\n  "))
}

#[track_caller]
fn failure(input: &str) -> Value {
    let finished = answer(input);
    let list = documents(&finished.stdout).remove(0);
    assert_eq!((finished.code, list["results"][0]["severity"].as_str()), (Some(1), Some("error")));
    assert!(finished.stderr.contains(list["results"][0]["message"].as_str().unwrap()));
    list
}

#[test]
fn other_items_pass_through_as_written() {
    assert_eq!(answer(ITEMS).success(), ITEMS);
    let output = answer(&with_config(ITEMS, "path: app")).success();
    assert!(output.starts_with(ITEMS) && output.contains("rendered/prod/v1_configmap_a.yaml"), "{output}");
}

#[test]
fn an_item_with_no_file_is_decrypted() {
    let tree = shop();
    let item = tree.read(&format!("{PROD}/database.enc.yaml")).replace('\n', "\n  ");
    let input = with_config(&format!("kind: ResourceList\nitems:\n- {item}\n"), "secrets: decrypt");
    let output = run_with_input(&mut command(&tree, "overseal fn"), input.as_bytes()).success();
    assert_eq!(documents(&output)[0]["items"][0]["stringData"]["password"], PASSWORD);
}

#[test]
fn input_that_is_no_resource_list_fails() {
    for input in ["", "kind: ConfigMap", "kind: ResourceList\nitems: 1", "kind: ResourceList\nitems: [a]", "a: [b"] {
        failure(input);
    }
}

#[test]
fn a_result_names_file_resource_and_field_and_the_items_come_back() {
    let config = "functionConfig: {apiVersion: overseal.dev/v1alpha1, kind: Overseal, spec: {secrets: seel},\n  \
                  metadata: {name: prod, annotations: {config.kubernetes.io/path: fn.yaml}}}";
    let list = failure(&format!("{ITEMS}{config}"));
    assert_eq!(list["items"], documents(ITEMS)[0]["items"]);
    let expected = "{file: {path: fn.yaml}, field: {path: spec.secrets}, \
                    resourceRef: {apiVersion: overseal.dev/v1alpha1, kind: Overseal, name: prod}, \
                    tags: {code: invalid-value, help: 'did you mean `seal`?'}}";
    for (key, value) in documents(expected)[0].as_mapping().unwrap() {
        assert_eq!(&list["results"][0][key], value);
    }

    let list = failure(&with_config(&ITEMS.replace("[a.yaml]", "[b.env]"), "path: app"));
    assert_eq!(list["results"][0]["file"]["path"], "app/kustomization.yaml");
}

#[test]
fn a_key_is_never_echoed() {
    let key = demo_key(&shop());
    for spec in
        [format!("keys: [{key}]"), format!("keys: [{key}], path: none"), format!("{key}: 1"), format!("keys: [{key}")]
    {
        let finished = answer(&with_config(ITEMS, &spec));
        assert!(finished.stdout.contains("kind: ResourceList"));
        assert!(!(finished.stdout + &finished.stderr).contains(&key[20..]));
    }
}

#[test]
fn committed_arguments_cannot_choose_the_secret_mode() {
    let finished = Tree::new(&[]).overseal(&["fn", "--secrets", "decrypt"]);
    assert_eq!(finished.code, Some(2));
    assert!(finished.stderr.contains("OVERSEAL_FN_SECRETS"));
}

#[test]
fn the_function_takes_every_field_and_value_of_the_schema() {
    let definition = documents(&std::fs::read_to_string(project_path("functions/schema.yaml")).unwrap()).remove(0);
    let spec = &definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
    for (name, schema) in spec["properties"].as_mapping().unwrap() {
        let values = match (schema["enum"].as_sequence(), schema["type"].as_str().unwrap()) {
            (Some(values), _) => values.iter().map(|value| value.as_str().unwrap()).collect(),
            (_, "object") => vec!["{a: YQ==}"],
            (_, "array") => vec!["[app/a.yaml]"],
            (_, "boolean") => vec!["true", "false"],
            _ => vec!["out"],
        };
        let name = name.as_str().unwrap();
        for value in values {
            let spec = match name {
                "path" => "path: app".to_owned(),
                "resources" | "verifySops" => format!("{name}: {value}"),
                _ => format!("path: app, {name}: {value}"),
            };
            answer(&with_config(ITEMS, &spec)).success();
        }
    }
}
