//! What the writers print, our reader and an independent one read back as the same value.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

pub(super) fn config() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// Pieces that decide quoting and folding. None is one of the characters that kustomize refuses or changes.
const PIECES: &[&str] = &[
    "a",
    "some words ",
    "a-word-long-enough-to-reach-the-margin-soon ",
    " ",
    "  ",
    "\n",
    "\n\n",
    "\t",
    "\r",
    ": ",
    ":",
    " #",
    "#",
    "'",
    "\"",
    "\\",
    "- ",
    "-",
    "---",
    "...",
    "?",
    ",",
    "[",
    "}",
    "&",
    "*",
    "!",
    "|",
    "%",
    "é",
    "😀",
    "\u{A0}",
    "\u{2028}",
    "\u{FEFF}",
    "\x01",
    "1",
    "0x",
    ".",
    "e",
    "true",
    "no",
    "~",
    "2001-01-01",
];

fn text() -> impl Strategy<Value = String> {
    prop_oneof![3 => 0..3usize, 1 => 3..12usize]
        .prop_flat_map(|length| prop::collection::vec(select(PIECES), length))
        .prop_map(|pieces| pieces.concat())
}

/// JSON prints the floats that are left out as integers above 64 bits, which serde_yaml refuses.
fn float() -> impl Strategy<Value = f64> {
    prop_oneof![prop::num::f64::NORMAL, -1e7..1e7]
        .prop_filter("too wide", |number| !(9e18..1e21).contains(&number.abs()))
}

fn tree(scalar_styles: &'static [Style]) -> impl Strategy<Value = Node> {
    let plain = |text: String| Node::plain(text, Pos::NONE);
    let scalar = prop_oneof![
        8 => (text(), select(scalar_styles))
            .prop_map(|(text, style)| Node::new(Value::Scalar { text: text.into(), tag: Tag::Str, style }, Pos::NONE)),
        1 => any::<i64>().prop_map(move |number| plain(number.to_string())),
        1 => float().prop_map(move |number| plain(format!("{number:e}"))),
        1 => select(&["null", "true", "false"][..]).prop_map(|text| Node::plain(text, Pos::NONE)),
    ];
    scalar.prop_recursive(4, 24, 4, |member| {
        let style = || select(&[Style::Plain, Style::Plain, Style::Flow][..]);
        let list = |(items, style): (Vec<Node>, _)| Node::new(Value::seq(items.into(), style), Pos::NONE);
        let map = |(fields, style): (BTreeMap<String, Node>, _)| {
            let entries = fields.into_iter().map(|(key, value)| Entry::new(key, value)).collect();
            Node::new(Value::map(entries, style), Pos::NONE)
        };
        prop_oneof![
            (prop::collection::vec(member.clone(), 0..4), style()).prop_map(list),
            (prop::collection::btree_map(text(), member, 0..4), style()).prop_map(map),
        ]
    })
}

/// Built without any of our writers. Numbers are compared as floats, since JSON does not tell the kinds apart.
fn value_of(node: &Node) -> serde_yaml::Value {
    match node.value() {
        Value::Seq { items, .. } => items.iter().map(value_of).collect(),
        Value::Map { entries, .. } => {
            serde_yaml::Value::Mapping(entries.iter().map(|e| (value_of(&e.key), value_of(&e.value))).collect())
        }
        Value::Scalar { .. } => match node.typed().unwrap() {
            Scalar::Null => serde_yaml::Value::Null,
            Scalar::Bool(value) => value.into(),
            Scalar::Int(value) => (value as f64).into(),
            Scalar::Float(value) => value.into(),
            Scalar::Str(text) => text.into(),
            other => panic!("no {other:?} was written"),
        },
    }
}

fn with_floats(value: serde_yaml::Value) -> serde_yaml::Value {
    use serde_yaml::Value::{Mapping, Number, Sequence};
    match value {
        Number(number) => number.as_f64().unwrap().into(),
        Sequence(items) => items.into_iter().map(with_floats).collect(),
        Mapping(fields) => Mapping(fields.into_iter().map(|(key, value)| (key, with_floats(value))).collect()),
        other => other,
    }
}

fn check_read_back(node: &Node, text: &str) -> std::result::Result<(), TestCaseError> {
    prop_assert_eq!(value_of(&document(text)), value_of(node), "our reader, of {:?}", text);
    let independent = serde_yaml::from_str(text).map(with_floats).ok();
    prop_assert_eq!(independent, Some(value_of(node)), "serde_yaml, of {:?}", text);
    Ok(())
}

const ALL_STYLES: &[Style] = &[Style::Plain, Style::SingleQuoted, Style::DoubleQuoted, Style::Literal, Style::Folded];

/// Lines that end documents, reach across them, or behave differently at the end of a text.
fn stream() -> impl Strategy<Value = String> {
    let lines = "---|---|---|--- x|...|%YAML 1.1|a: 1|b:|  c: d|  more|- e||# note|f: [|]|g: '|'|h: &x y|i: *x|\u{FEFF}j: k|\x01";
    let lines: Vec<_> = lines.split('|').chain(["l: |+", "m: >", "n: \u{2028}"]).collect();
    prop::collection::vec(select(lines), 0..9).prop_map(|lines| lines.join("\n") + "\n")
}

/// All that a reader decides about a node.
fn in_full(node: &Node) -> String {
    let members = node.items().iter().chain(node.entries().iter().flat_map(|entry| [&entry.key, &entry.value]));
    let members: Vec<_> = members.map(in_full).collect();
    format!("{:?}", (node.pos, node.shape(), node.style(), node.resolved_tag(), node.text(), members))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20_000, ..config() })]

    #[test]
    fn pieces_hold_the_documents_of_the_whole(text in stream(), bytes in 0..12usize) {
        let source = source(&text);
        let parts: Option<Vec<_>> = pieces(&text, bytes).into_iter().map(|piece| read_piece(&source, piece)).collect();
        let mut has_warned = false;
        let whole = read_with_warnings(&source, &mut |_| has_warned = true).ok().filter(|_| !has_warned);
        let described = |documents: Vec<Node>| documents.iter().map(in_full).collect::<Vec<_>>();
        if parts.is_some() || !text.contains(['%', '*']) {
            prop_assert_eq!(parts.map(|parts| described(parts.concat())), whole.map(described));
        }
    }
}

#[test]
fn a_file_is_cut_only_before_a_marker_line_and_not_read_in_pieces_with_aliases() {
    let text = "a: 1\n---\nb: --- 2\n--- # c\n---\nd: &x 1\ne: *x\n";
    let cut = pieces(text, 5);
    assert_eq!(cut, [0..26, 26..text.len()]);
    assert_eq!(read_piece(&source(text), cut[0].clone()).unwrap().len(), 3);
    assert!(read_piece(&source(text), cut[1].clone()).is_none());
}

proptest! {
    #![proptest_config(config())]

    /// kustomize changes some `>` scalars, so none is made.
    #[test]
    fn canonical_text_reads_back(node in tree(&ALL_STYLES[..4])) {
        check_read_back(&node, &canonical(&node).unwrap())?;
    }

    #[test]
    fn styled_text_reads_back(node in tree(ALL_STYLES), indent in 2..6usize, compact_lists in any::<bool>()) {
        let layout = Layout { indent, compact_lists };
        check_read_back(&node, &printed(|out| write_styled(&node, None, layout, out)).unwrap())?;
    }

    #[test]
    fn json_text_reads_back(node in tree(ALL_STYLES), indent in select(&[None, Some("  ")][..])) {
        check_read_back(&node, &printed(|out| write_json(&node, out, indent)).unwrap())?;
    }

    #[test]
    fn a_trip_through_json_does_not_change_the_canonical_text(node in tree(ALL_STYLES)) {
        let converted = through_json(&node, Dialect::Resource).unwrap();
        prop_assert_eq!(value_of(&document(&canonical(&converted).unwrap())), value_of(&document(&canonical(&node).unwrap())));
    }
}
