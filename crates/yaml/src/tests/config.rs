use std::collections::BTreeMap;

use serde::Deserialize;

use super::*;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Settings {
    name_prefix: Text,
    enabled: bool,
    count: Option<Located<u16>>,
    paths: Vec<String>,
    labels: BTreeMap<String, String>,
    children: Vec<Settings>,
    order: Option<Order>,
    raw: Option<Node>,
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Order {
    Legacy,
    Fifo,
}

fn settings(text: &str) -> Result<Settings> {
    from_node(&document(text))
}

#[test]
fn fields_follow_the_rules_of_go() {
    let text = "NAMEPREFIX: a\nenabled: no\nenabled: on\ncount: 3.0\npaths: [b, ~]\nlabels: {80: c, d: }\n\
                children:\n-\n- paths:\norder: fifo";
    let read = settings(text).unwrap();
    assert_eq!((&*read.name_prefix, read.enabled, read.order), ("a", true, Some(Order::Fifo)));
    assert_eq!(read.count.map(|count| (*count, place(text, count.pos))), Some((3, "4:8".into())));
    assert_eq!(read.paths, ["b", ""]);
    assert_eq!(format!("{:?}", read.labels), r#"{"80": "c", "d": ""}"#);
    assert_eq!(read.children.len(), 2);
}

#[test]
fn faults_point_at_the_key_or_value() {
    for (text, expected_place, words, hint) in [
        ("children:\n- namePrefx: a", "2:3", "unknown field `namePrefx`", "`namePrefix`"),
        ("namePrefix: 1.2", "1:13", "expected a string, but found a number", "quotes"),
        ("labels: {a: yes}", "1:13", "found a boolean", "quotes"),
        ("paths: a", "1:8", "expected a list, but found a string", "`- `"),
        ("count: '3'", "1:8", "expected an integer", ""),
        ("count: 70000", "1:8", "out of range", ""),
        ("order: fifi", "1:8", "`legacy`, `fifo`", "`fifo`"),
        ("- a", "1:1", "expected a map, but found a list", ""),
    ] {
        let fault = settings(text).unwrap_err();
        assert_fault(text, &fault, expected_place, words);
        assert!(fault.hints.concat().contains(hint), "{fault:?}");
    }
}

#[test]
fn a_lenient_read_ignores_unknown_fields_at_any_depth() {
    let read: Settings = from_node_lenient(&document("kind: X\nchildren: [{other: 1, enabled: true}]")).unwrap();
    assert!(read.children[0].enabled);
}

#[test]
fn a_lenient_read_makes_strings_of_numbers_and_booleans() {
    let read: Settings = from_node_lenient(&document("namePrefix: 1.10\npaths: [0x10, on, 1.23456789]")).unwrap();
    assert_eq!(&*read.name_prefix, "1.1");
    assert_eq!(read.paths, ["16", "true", "1.2345679"]);
}

#[test]
fn faults_hide_secret_values() {
    for text in ["order: '70000'", "count: 70000", "paths: 70000", "namePrefix: 70000"] {
        let mut root = document(text);
        mark_secret(&mut root);
        assert!(!format!("{:?}", from_node::<Settings>(&root).unwrap_err()).contains("70000"));
    }
}

#[test]
fn texts_and_nodes_keep_their_marks() {
    let mut root = document("namePrefix: |\n  a\nraw: {z: [yes, !!int '1'], 2: , z: 0x10}");
    mark_secret(&mut root);
    let read: Settings = from_node(&root).unwrap();

    fn marks(node: &Node) -> String {
        let members = node.items().iter().chain(node.entries().iter().flat_map(|entry| [&entry.key, &entry.value]));
        let own = (node.text(), node.resolved_tag(), node.style(), node.pos, node.secrecy);
        format!("{own:?}{:?}", members.map(marks).collect::<Vec<_>>())
    }
    assert_eq!(marks(&read.name_prefix.node()), marks(root.get("namePrefix").unwrap()));
    assert_eq!(marks(&read.raw.unwrap()), marks(root.get("raw").unwrap()));
    assert_eq!(format!("{:?}", read.name_prefix), "\"<secret>\"");
}
