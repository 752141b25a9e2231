use base::Code;

use super::*;

/// Each case is a value as it is written after `k: `, and as it is printed there.
#[track_caller]
fn assert_prints(cases: &[(&str, &str)]) {
    for (written, expected) in cases {
        let root = document(&format!("k: {written}\n"));
        assert_eq!(canonical(&root).unwrap(), format!("k: {expected}\n"), "{written:?}");
    }
}

#[test]
fn numbers_booleans_and_times_take_their_normal_form() {
    assert_prints(&[
        ("0644", "420"),
        ("0o17", "15"),
        ("-0x1F", "-31"),
        ("089", "89"),
        ("1_000", "1000"),
        ("1e6", "1000000"),
        ("-0.0", "0"),
        ("1.50", "1.5"),
        ("0.00001", "1e-05"),
        ("1234567.5", "1.2345675e+06"),
        ("18446744073709551615", "18446744073709551615"),
        ("18446744073709551616", "1.8446744073709552e+19"),
        ("1e999", "1e999"),
        ("True", "true"),
        ("yes", "\"yes\""),
        ("~", "null"),
        ("12:30", "\"12:30\""),
        ("2024-2-29", "\"2024-02-29T00:00:00Z\""),
        ("2023-02-29", "2023-02-29"),
        ("2001-12-14t21:59:43.10-05:00", "\"2001-12-14T21:59:43.1-05:00\""),
        ("!!float 1", "1"),
        ("!!int '7'", "7"),
        ("!!str 7", "\"7\""),
        ("!Ref 7", "\"7\""),
        ("!!binary aGn/", "hi\u{FFFD}"),
    ]);
}

#[test]
fn strings_take_the_lightest_style_that_holds_them() {
    assert_prints(&[
        (r#""a b-c é""#, "a b-c é"),
        (r#""""#, r#""""#),
        (r#""it's: so""#, "'it''s: so'"),
        (r#""- a""#, "'- a'"),
        (r#""-a""#, "-a"),
        (r#""a ""#, "'a '"),
        ("😀", r#""\U0001F600""#),
        (r#""a\tb""#, r#""a\tb""#),
        (r#""a\nb""#, "|-\n  a\n  b"),
        (r#"" a\n\n""#, "|2+\n   a\n"),
        (r#""a \nb""#, r#""a \nb""#),
        (r#""a\Nb""#, "a b"),
        (r#""\uFEFFa""#, r#""\uFEFF\x61""#),
    ]);
}

#[test]
fn long_lines_fold_at_the_first_lone_space_past_column_80() {
    let (ascii, accents) = ("x".repeat(77), "é".repeat(77));
    assert_prints(&[
        (&format!("{ascii} a b"), &format!("{ascii} a\n  b")),
        (&format!("{accents} a b"), &format!("{accents} a\n  b")),
        (&format!("{ascii}x  a b"), &format!("{ascii}x  a\n  b")),
        (&format!("\"#{ascii} a\""), &format!("'#{ascii}\n  a'")),
        (&format!("\"\\t{ascii}  a\""), &format!("\"\\t{ascii}\n  \\ a\"")),
    ]);
}

#[test]
fn the_way_a_value_was_written_shows_through() {
    assert_prints(&[
        (">\n  a\n   b", "|\n  a\n\n   b"),
        (">+\n  a\n", "|+\n  a\n\n"),
        (">2\n   a\n  b\n\n  c", "|2\n   a\n  b c"),
        ("|+\n  a\n\n# note", "|+\n  a\n\n"),
    ]);
    let flow = document("{a: , b: 2001-01-01T00:00:00+00:00}");
    assert_eq!(canonical(&flow).unwrap(), "a: \"\"\nb: \"2001-01-01T00:00:00+00:00\"\n");
}

#[test]
fn an_untyped_scalar_prints_like_a_plain_one() {
    let list = Node::seq(["0x10", "", "yes"].map(|text| Node::tagged(text, Tag::Untyped, Pos::NONE)), Pos::NONE);
    assert_eq!(canonical(&list).unwrap(), "- 16\n- null\n- \"yes\"\n");
    assert!(list.items()[1].is_null());
}

#[test]
fn layout() {
    let long = "k".repeat(129);
    let root =
        document(&format!("b: [[1, 2], {{d: [], c: {{}}}}]\n{long}: [x]\n? \"a\\nb\"\n: {{e: 1, f: 2}}\n1: one"));
    let expected =
        format!("\"1\": one\n? |-\n  a\n  b\n: e: 1\n  f: 2\nb:\n- - 1\n  - 2\n- c: {{}}\n  d: []\n? {long}\n: - x\n");
    assert_eq!(canonical(&root).unwrap(), expected);
}

#[test]
fn keys_are_in_natural_order() {
    let numbered = (8..30).map(|number| format!("k{number}"));
    let keys: Vec<_> =
        ["_x", "9a", "B", "a", "a-b", "a2", "a10", "aB"].map(String::from).into_iter().chain(numbered).collect();
    let root = Node::map(keys.iter().rev().map(|key| (key.as_str(), Node::plain("1", Pos::NONE))), Pos::NONE);
    assert_eq!(canonical(&root).unwrap().replace(": 1", ""), keys.join("\n") + "\n");
}

#[test]
fn some_faults_arise_only_at_output() {
    for (text, expected_place, words) in [
        ("a12: 1\na22: 1\na2a: 1\n'a12': 2", "4:1", "`a12` is repeated"),
        ("a:\n  80: b", "2:3", "not a string"),
        ("a: {{b}}", "1:5", "this is a map"),
        ("a: [.inf]", "1:5", "JSON"),
        ("a: !!int b", "1:10", "an integer"),
        ("a: !!binary '%'", "1:13", "base64"),
        ("a: \"\\x7F\"", "1:4", "control character"),
    ] {
        assert_fault(text, &canonical(&document(text)).unwrap_err(), expected_place, words);
    }
    let text: String = (0..40).map(|number| format!("k{}: 1\n", number % 39)).collect();
    let fault = canonical(&document(&text)).unwrap_err();
    assert_eq!([place(&text, fault.pos), place(&text, fault.notes[0].0)], ["40:1", "1:1"]);
}

#[test]
fn faults_at_output_hide_secrets() {
    for (text, secret) in [("a: .inf", ".inf"), ("a: !!int hunter2", "hunter2"), ("a: \"hunter2\\x7F\"", "hunter2")] {
        let mut root = document(text);
        mark_secret(&mut root);
        assert!(!format!("{:?}", canonical(&root).unwrap_err()).contains(secret));
    }
}

#[test]
fn each_line_is_traced_to_its_node() {
    let text = "z: 1\na:\n- b: |\n    x\n";
    let mut root = document(text);
    mark_secret(root.get_mut("z").unwrap());
    let (mut out, mut lines) = (String::from("---\n"), Vec::new());
    write_canonical_traced(&root, &mut out, &mut lines).unwrap();

    assert_eq!(out, "---\na:\n- b: |\n    x\nz: 1\n");
    let found: Vec<_> = lines.iter().map(|line| (place(text, line.pos), line.secrecy.is_secret())).collect();
    assert_eq!(found, [("2:1", false), ("3:6", false), ("3:6", false), ("1:4", true)].map(|(a, b)| (a.to_owned(), b)));
    assert_eq!(lines[2].path, [PathStep::Key("a".into()), PathStep::Index(0), PathStep::Key("b".into())]);
    assert_eq!(lines[3].path, [PathStep::Key("z".into())]);
}

#[test]
fn json_has_the_escapes_and_floats_of_go() {
    let root = document(r#"{b: "<a&\u2028\x01\b>", a: [1e21, 1e20, 1e-7, 0.00001, 2.0, -0.0], c: {}}"#);
    let expected =
        r#"{"b":"\u003ca\u0026\u2028\u0001\b\u003e","a":[1e+21,100000000000000000000,1e-7,0.00001,2,-0],"c":{}}"#;
    assert_eq!(json(&root), expected);
    let indented = printed(|out| write_json(&document("a: [1, []]"), out, Some("\t"))).unwrap();
    assert_eq!(indented, "{\n\t\"a\": [\n\t\t1,\n\t\t[]\n\t]\n}");
}

#[test]
fn a_trip_through_json_depends_on_the_dialect() {
    let trip = |text, dialect| through_json(&document(text), dialect).map(|node| json(&node));
    let text = "b: [yes, 0x10, 2001-01-01]\nB: 1.0";
    assert_eq!(trip(text, Dialect::Resource).unwrap(), r#"{"B":1,"b":["yes",16,"2001-01-01T00:00:00Z"]}"#);
    assert_eq!(trip(text, Dialect::Yaml11).unwrap(), r#"{"B":1,"b":[true,16,"2001-01-01"]}"#);
    assert_eq!(trip("a: {on: 1, 0x10: 2, 16: 3}", Dialect::Yaml11).unwrap(), r#"{"a":{"16":3,"true":1}}"#);
    assert_eq!(trip("a: 1\na: 2", Dialect::Resource).unwrap_err().code, Code::DuplicateKey);

    let mut secret = document("0x10");
    mark_secret(&mut secret);
    let converted = through_json(&secret, Dialect::Resource).unwrap();
    assert_eq!((converted.text(), converted.pos, converted.secrecy), ("16", secret.pos, secret.secrecy));
}

#[test]
fn the_likely_size_is_close_to_the_printed_one_before_and_after_a_change() {
    let field = |number| format!("    field{number}:\n      description: |\n        One line.\n      type: string\n");
    let read = document(&format!("kind: A\nspec:\n  fields:\n{}", (0..200).map(field).collect::<String>()));
    let mut edited = read.clone();
    edited.get_mut("spec").unwrap().set("last", Node::string("value", Pos::NONE));
    let rebuilt = through_json(&read, Dialect::Resource).unwrap();
    for node in [read, edited, rebuilt] {
        let printed = canonical(&node).unwrap().len();
        assert!((printed..printed * 5 / 4).contains(&likely_size(&node)), "{} for {printed}", likely_size(&node));
    }
}
