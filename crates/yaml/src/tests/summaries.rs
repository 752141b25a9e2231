//! A summary may rule out only what a full search would not find. A wrong one would leave a Secret unmasked.

use proptest::prelude::*;
use proptest::sample::select;

use super::*;

fn descendants(node: &Node) -> Vec<&Node> {
    let children = node.items().iter().chain(node.entries().iter().flat_map(|entry| [&entry.key, &entry.value]));
    children.flat_map(descendants).chain([node]).collect()
}

fn holds_secret_kind(node: &Node) -> bool {
    descendants(node).iter().flat_map(|node| node.entries()).any(Entry::is_secret_kind)
}

fn holds_angle_bracket(node: &Node) -> bool {
    descendants(node).iter().any(|node| node.text().contains('<'))
}

#[track_caller]
fn assert_sound(root: &Node) {
    for node in descendants(root) {
        assert!(node.may_hold_secret_kind() || !holds_secret_kind(node), "{node:?} in {root:?}");
        assert!(node.may_hold_angle_bracket() || !holds_angle_bracket(node), "{node:?} in {root:?}");
    }
}

#[test]
fn only_the_way_to_a_secret_or_bracket_is_left_to_search() {
    let root = document("a:\n  b: [1]\nc:\n- kind: Secret\nd:\n  e: <path:x#y>\nf: {kind: Secrets, name: Secret}\n");
    let keys_where = |test: fn(&Node) -> bool| {
        root.entries().iter().filter(|entry| test(&entry.value)).map(|entry| entry.key.text()).collect::<Vec<_>>()
    };
    assert_eq!(keys_where(Node::may_hold_secret_kind), ["c"]);
    assert_eq!(keys_where(Node::may_hold_angle_bracket), ["d"]);
}

#[test]
fn a_secret_counts_however_it_is_spelt() {
    for written in [
        r#"{"kind": "Secret"}"#,
        r#"{"\x6bind": "S\u0065cret"}"#,
        "{kind: \"Sec\\\n  ret\"}",
        "\n  kind: |-\n    Secret",
        "\n  ? kind\n  : !!str Secret",
        "[kind: Secret]",
        "{kind: *word}",
        "[*object]",
        "{<<: *object}",
        "{<<: {kind: Secret}}",
    ] {
        let root = document(&format!("word: &word Secret\nobject: &object {{kind: Secret}}\nlast: {written}\n"));
        assert!(holds_secret_kind(root.get("last").unwrap()), "{written}");
        assert_sound(&root);
    }
}

#[test]
fn a_bracket_counts_however_it_is_spelt() {
    for written in [r#"["\x3c"]"#, r#"{"\u003C": 1}"#, r#"["\U0000003c"]"#, "[*word]", "\n- |\n  a\n  <", "\n  a<: 1"] {
        let root = document(&format!("word: &word a<b\nlast: {written}"));
        assert!(holds_angle_bracket(root.get("last").unwrap()), "{written}");
        assert_sound(&root);
    }
}

#[test]
fn a_merge_key_works_when_it_is_escaped_or_an_alias() {
    for key in [r#"!!merge "\x3c\x3c""#, "*key "] {
        let root = document(&format!("key: &key <<\nmap: {{{key}: {{a: 1}}}}\n"));
        assert_eq!(root.text_at(&["map", "a"]), "1", "{key}");
    }
}

#[test]
fn a_write_resets_the_summaries_above_it_and_no_others() {
    let read = document("a: {b: [{kind: Pod}]}\nc: [1]\n");
    let writes: [fn(&mut Node); 3] = [
        |root| root.at_mut(&["a", "b"]).unwrap().set("kind", Node::string("Secret", Pos::NONE)),
        |root| root.at_mut(&["a", "b"]).unwrap().items_mut().unwrap().push(Node::string("<", Pos::NONE)),
        |root| root.get_mut("a").unwrap().for_each_scalar_mut(&mut |it| *it = Node::string("Secret", Pos::NONE)),
    ];
    for write in writes {
        let mut root = read.clone();
        write(&mut root);
        assert!(holds_secret_kind(&root) || holds_angle_bracket(&root));
        assert_sound(&root);
        assert!(!root.is_known_unchanged() && root.get("c").unwrap().is_known_unchanged() && read.is_known_unchanged());
    }
}

#[test]
fn a_node_made_of_a_copied_value_has_no_summary() {
    let mut value = document("[a]").value().clone();
    if let Value::Seq { items, .. } = &mut value {
        items.push(Node::string("<", Pos::NONE));
    }
    assert!(Node::new(value, Pos::NONE).may_hold_angle_bracket());
}

const LINES: &[&str] = &[
    "a:",
    "b: &x",
    "-",
    "- kind: Secret",
    "kind: Secret",
    "c: <d>",
    "e: [f, {g: \"\\x3c\"}, [h]]",
    "i: *x",
    "<<: *x",
    "j: k # <",
    "# <",
    "l: |",
    "- m",
    "---",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, ..properties::config() })]

    #[test]
    fn the_summaries_of_any_text_and_its_pieces_are_sound(
        lines in prop::collection::vec((0..3usize, select(LINES)), 1..7),
    ) {
        let source = source(&lines.iter().map(|(depth, line)| "  ".repeat(*depth) + line + "\n").collect::<String>());
        let in_pieces = pieces(&source.text, 1).into_iter().filter_map(|piece| read_piece(&source, piece));
        in_pieces.chain(read(&source)).flatten().for_each(|root| assert_sound(&root));
    }
}
