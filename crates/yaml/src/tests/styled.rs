use super::*;

fn restyled(text: &str, layout: Layout, edit: impl Fn(&mut Node)) -> String {
    let (mut documents, comments) = read_as_written(&source(text)).unwrap();
    documents.iter_mut().for_each(edit);
    let print = |root| printed(|out| write_styled(root, Some(&comments), layout, out)).unwrap();
    documents.iter().map(print).collect::<Vec<_>>().join("---\n")
}

const AS_KYAML_PRINTS_IT: &str = "\
# about the document

# above
z: &list
- 0x10 # beside an item
# above an item
- b: 'single'
  c: \"double\"
  # below c

  d: !Ref name
- - yes
copy: *list
base: &base {e: [1, 2], f: {}}
merged: # beside a key
  <<: *base
  text: |+ # beside a header
    a

  folded: >-
    a

    b
  empty:

# below the document
";

#[test]
fn a_document_passes_through_with_comments_anchors_and_tags() {
    assert_eq!(restyled(AS_KYAML_PRINTS_IT, Layout::KYAML, |_| {}), AS_KYAML_PRINTS_IT);
}

#[test]
fn comments_go_to_the_nodes_that_go_yaml_gives_them_to() {
    let text = "a:\n  #1\n  - #2\n    b: 1 #3\n    #4\n  #5\n  - c\n#6\n\n#7\nd: #8\n  e: 1\n---\n#9\n\nf: 1\n";
    let (documents, comments) = read_as_written(&source(text)).unwrap();
    let (a, d) = (&documents[0].entries()[0], &documents[0].entries()[1]);
    let (first, second) = (&a.value.items()[0], &a.value.items()[1]);
    let b = &first.entries()[0];
    let shown = |comment: Option<&Comment>| comment.map(|c| format!("{}|{}|{}", c.head, c.line, c.foot)).unwrap();

    let found = [first, &b.key, &b.value, second, &a.key, &d.key].map(|node| shown(comments.of(node)));
    assert_eq!(found, ["#1||", "#2||#4", "|#3|", "#5||", "||#6", "#7|#8|"]);
    assert_eq!(shown(comments.of_document(&documents[0])), "||#9");
}

#[test]
fn the_layout_of_sops_indents_to_multiples_of_four() {
    let printed = restyled("a:\n- b:\n    c: |\n      d\n  e:\n  - f\n", Layout::SOPS, |_| {});
    assert_eq!(printed, "a:\n    - b:\n        c: |\n            d\n      e:\n        - f\n");
}

#[test]
fn an_alias_is_written_out_once_its_anchor_has_changed_or_gone() {
    let text = "a: &x {b: 1}\nc: *x\n";
    let changed =
        restyled(text, Layout::KYAML, |root| *root.at_mut(&["a", "b"]).unwrap() = Node::plain("2", Pos::NONE));
    assert_eq!(changed, "a: &x {b: 2}\nc: {b: 1}\n");
    assert_eq!(restyled(text, Layout::KYAML, |root| drop(root.remove("a"))), "c: {b: 1}\n");
}

#[test]
fn text_and_tags_may_end_in_a_bracket() {
    let text = "a: b[ # note\nc: !d[ e\n";
    assert_eq!(restyled(text, Layout::KYAML, |_| {}), text);
}

#[test]
fn comments_stay_in_place_around_byte_order_marks() {
    let printed = restyled("a\n---\n\u{FEFF}# one\nb: c\n\u{FEFF}d: e # two\n", Layout::KYAML, |_| {});
    assert_eq!(printed, "a\n---\n# one\nb: c\n\"\\uFEFF\\x64\": e # two\n");
}

#[test]
fn made_nodes_keep_their_type() {
    let nodes = [("yes", Tag::Str), ("1", Tag::Str), ("", Tag::Str), ("1", Tag::Int), ("/w==", Tag::Binary)];
    let list = Node::seq(nodes.map(|(text, tag)| Node::tagged(text, tag, Pos::NONE)), Pos::NONE);
    let text = printed(|out| write_styled(&list, None, Layout::KYAML, out)).unwrap();
    assert_eq!(text, "- \"yes\"\n- \"1\"\n- \"\"\n- 1\n- !!binary /w==\n");
}

/// go-yaml prints `|4`, `''` and extra empty lines here, which change the values.
#[test]
fn what_go_yaml_would_garble_stays_as_it_is() {
    let text = "- |2\n   a\n- {b: null}\n- >\n  c\n   d\n- |+\n  e\n\n# note\n";
    assert_eq!(restyled(&text.replace("null", ""), Layout::SOPS, |_| {}), text);
}

#[test]
fn a_tag_is_not_printed_without_the_directive_that_gave_it_its_meaning() {
    for (text, expected) in [
        ("%TAG !! a\n---\n- !t b # c\n- !!binary :|text: text\n", "- !t b # c\n- :|text: text\n"),
        ("%TAG !e! tag:yaml.org,2002:\n---\n- !e!binary YQ==\n- !e!set {}\n", "- !!binary YQ==\n- {}\n"),
        ("- !!set {}\n- !!str a\n- !<a!b> c\n- !a/b!c d\n", "- !!set {}\n- !!str a\n- !<a!b> c\n- !a/b!c d\n"),
    ] {
        assert_eq!(restyled(text, Layout::KYAML, |_| {}), expected);
    }
}

/// An alias of an anchor in an earlier document is written out.
#[test]
fn text_of_any_type_is_quoted_where_brackets_cannot_hold_it() {
    for (anchored, expected) in [
        ("!!binary :|text", "!!binary ':|text'"),
        ("!!binary a,b", "!!binary 'a,b'"),
        ("2001-01-01T01:00:00,5Z", "!!timestamp '2001-01-01T01:00:00,5Z'"),
        ("2001-01-01T01:00:00Z", "2001-01-01T01:00:00Z"),
    ] {
        let printed = restyled(&format!("&a {anchored}\n---\n[*a]\n"), Layout::KYAML, |_| {});
        assert_eq!(printed, format!("&a {anchored}\n---\n[{expected}]\n"));
    }
}
