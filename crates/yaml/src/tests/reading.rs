use base::Code;

use super::*;

#[track_caller]
fn assert_reads(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(json(&document(text)), *expected, "{text:?}");
    }
}

#[test]
fn block_collections() {
    assert_reads(&[
        ("a:\n- 1\n- b: 2\n  c:\n  - - 3\nd:\n", r#"{"a":[1,{"b":2,"c":[[3]]}],"d":null}"#),
        ("? a\n: - 1\n? b\nc d  : 2", r#"{"a":[1],"b":null,"c d":2}"#),
        ("a:\r\n  b: 1\r  c: 2\u{85}d: 3", r#"{"a":{"b":1,"c":2},"d":3}"#),
        ("a: 1\n\t\n \t# note\nb:\t2\t# note", r#"{"a":1,"b":2}"#),
        ("a:b: c#d #e\n-f: ?g", r#"{"a:b":"c#d","-f":"?g"}"#),
        ("a: &x\n  !!str 1: &y\n    !!str\n    2\nb: *x\nc: *y", r#"{"a":{"1":"2"},"b":{"1":"2"},"c":"2"}"#),
    ]);
}

#[test]
fn flow_collections() {
    assert_reads(&[
        (r#"{"a":1,b: [2, c: 3, ? d], e, f: ,}"#, r#"{"a":1,"b":[2,{"c":3},{"d":null}],"e":null,"f":null}"#),
        ("a:\n  b: [x\ny, # note\n\t\"z\"# note\n]", r#"{"a":{"b":["x y","z"]}}"#),
        ("[a:1, http://b/c]", r#"["a:1","http://b/c"]"#),
    ]);
}

#[test]
fn scalars_over_several_lines() {
    assert_reads(&[
        ("a: b \n  c\n\n\n  - d\n", r#"{"a":"b c\n\n- d"}"#),
        ("'a''b  \n  c\n\n d '", r#""a'b c\nd ""#),
        ("\"a \\\n  b\\ \n c\"", r#""a b  c""#),
        (r#""\x41\u00e9\U0001F600\ud83d\ude00\/\'\e""#, r#""Aé😀😀/'\u001b""#),
        ("- |\n a\n\n- |-\n a\n- |+\n a\n\n- |2\n   a\n- |\n", r#"["a\n","a","a\n\n"," a\n",""]"#),
        (">\n\n a\n b\n\n c\n  d\n e\n", r#""\na b\nc\n d\ne\n""#),
        ("a: |\r\n  b\r\n  c\r\n", r#"{"a":"b\nc\n"}"#),
    ]);
}

#[test]
fn a_block_scalar_may_end_the_file_anywhere() {
    assert_reads(&[("a: |\n  b", r#"{"a":"b"}"#), ("a: |\n  b\n   ", r#"{"a":"b\n "}"#), ("a: |2", r#"{"a":""}"#)]);
}

#[test]
fn documents() {
    let all = |text| read(&source(text)).unwrap().iter().map(json).collect::<Vec<_>>().join(" ");
    assert_eq!(all("# nothing\n"), "");
    assert_eq!(all("%YAML 1.2\n---\na\n---\n--- # note\nb\n...\n---#note\n\u{FEFF}c\n"), r#""a" null "b" "c""#);
    // kustomize reads only the first node between `---` lines.
    assert_eq!(all("{}\n[1]\n---\na\n...\nb\n"), r#"{} "a""#);
    assert!(read_as_written(&source("{}\n[1]\n")).is_err());
}

#[test]
fn text_that_is_passed_over_draws_a_warning() {
    let text = " a: 1\nb: 2\n---\nc: 3\n...\n# note\n---\nd: 4\n...\ne: 5\n";
    let mut places = Vec::new();
    let documents = read_with_warnings(&source(text), &mut |warning| places.push(place(text, warning.pos))).unwrap();
    assert_eq!(documents.len(), 3);
    assert_eq!(places, ["2:1", "10:1"]);
}

#[test]
fn nodes_know_their_place_and_style() {
    let text = "# é\né: 'x'\nb:\n  - !!str >\n    y\n  - {c: }\n";
    let root = document(text);
    let list = root.get("b").unwrap();
    let nodes = [&root, root.get("é").unwrap(), &root.entries()[1].key, list, &list.items()[0], &list.items()[1]];
    let found = nodes.map(|node| format!("{} {:?}", place(text, node.pos), node.style()));
    assert_eq!(found, ["2:1 Plain", "2:4 SingleQuoted", "3:1 Plain", "4:3 Plain", "4:11 Folded", "6:5 Flow"]);
}

#[test]
fn faults_name_the_place_and_never_the_text() {
    for (text, expected_place, words) in [
        ("a:\n\thunter2: 1", "2:1", "tab"),
        ("a: b\n\thunter2: 1", "2:1", "tab"),
        ("a: |\n\thunter2", "2:1", "tab"),
        ("a: hunter2: c", "1:11", "`:` is inside a value"),
        ("a: 1\n  hunter2: 2", "2:10", "`:` is inside a value"),
        ("a:\n    b: 1\n  hunter2: 2", "3:3", "indentation"),
        ("a: 1\nhunter2\nc: 2", "2:1", "should hold a key"),
        ("a: 1\n- hunter2", "2:1", "list item"),
        ("a:\n  - 1\n  hunter2: 2", "3:3", "level with the items"),
        ("a: - hunter2", "1:4", "middle of a line"),
        ("a: \"x\" hunter2", "1:8", "more text"),
        ("a: \"hunter2\n---\nb: \"", "1:4", "never closed"),
        ("a: [hunter2\n", "1:4", "never closed"),
        ("a: {b: hunter2\nc: 1}", "2:2", "`,`"),
        ("a: \"hunter2\\q\"", "1:12", "escape"),
        ("a: \"\\ud83d hunter2\"", "1:5", "no Unicode character"),
        ("a: *hunter2", "1:4", "no anchor"),
        ("a: &x 1\n---\nb: *x", "3:4", "no anchor"),
        ("a: &hunter2 [*hunter2]", "1:14", "inside"),
        ("a: &x 1\nb: !!str *x", "2:10", "alias cannot"),
        ("a: !hunter2!x 1", "1:4", "handle"),
        ("a: @hunter2", "1:4", "cannot start"),
        ("a: | hunter2", "1:6", "same line"),
        ("a: hunter2\x1B", "1:11", "control character"),
        ("a: 1\n%hunter2", "2:1", "directive"),
        ("<<: hunter2", "1:1", "merge key"),
    ] {
        let fault = read(&source(text)).unwrap_err();
        assert_fault(text, &fault, expected_place, words);
        assert!(!format!("{fault:?}").contains("hunter2"), "{fault:?}");
    }
}

#[test]
fn merges_rank_own_keys_first_and_then_earlier_maps() {
    let root = document("x: &x {a: x, b: x}\ny: &y {b: y, c: y}\nz: {<<: [*x, *y], a: z}");
    assert_eq!(json(root.get("z").unwrap()), r#"{"a":"z","b":"x","c":"y"}"#);
}

#[test]
fn a_merged_maps_own_merge_waits_for_the_output_and_ranks_last() {
    let root = document("x: &x {a: x, b: x}\nw: &w {<<: *x}\nz: {<<: [*w, {a: z}]}");
    let merged = root.get("z").unwrap();
    assert!(merged.get("b").is_none());
    assert_eq!(canonical(merged).unwrap(), "a: z\nb: x\n");

    let used_before = document("x: &x {a: x}\nw: &w {<<: *x}\nv: *w\nz: {<<: [*w, {a: z}]}");
    assert_eq!(json(used_before.get("z").unwrap()), r#"{"a":"x"}"#);
}

/// An unoptimised build needs more stack for 1,000 levels than a test's thread has.
fn with_large_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(32 << 20).spawn(test).unwrap().join().unwrap();
}

fn refusal(text: &str) -> String {
    let fault = read(&source(text)).unwrap_err();
    assert_eq!(fault.code, Code::Limit);
    fault.message.clone()
}

#[test]
fn nesting_is_limited() {
    with_large_stack(|| {
        let nested = |open: &str, close: &str, levels| format!("{}x{}", open.repeat(levels), close.repeat(levels));
        for (open, close, levels) in [("[", "]", 1000), ("{a: ", "}", 1000), ("- ", "", 1000), ("[a: ", "]", 500)] {
            assert!(canonical(&document(&nested(open, close, levels))).unwrap().ends_with("x\n"));
            assert!(refusal(&nested(open, close, levels + 1)).contains("1,000 levels"));
        }
        assert!(refusal(&"? ".repeat(100_000)).contains("1,000 levels"));
        let through_alias = format!("- &a {}\n- {}", nested("[", "]", 600), nested("[", "]", 600).replace('x', "*a"));
        assert!(refusal(&through_alias).contains("1,000 levels"));
    });
}

#[test]
fn alias_expansion_is_limited() {
    let bomb = |leaf: &str, levels: usize| {
        let level = |number: usize| format!("- &a{} [{}]\n", number + 1, format!("*a{number},").repeat(10));
        format!("- &a0 {leaf}\n{}", (0..levels).map(level).collect::<String>())
    };
    assert_eq!(document(&bomb("x", 5)).items().len(), 6);
    assert!(refusal(&bomb("x", 9)).contains("1,000,000 nodes"));
    assert!(refusal(&bomb(&"x".repeat(10_000), 4)).contains("64 MiB"));
}

#[test]
fn encodings() {
    let utf16 = |unit: fn(u16) -> [u8; 2]| "\u{FEFF}a: 😀\r\n".encode_utf16().flat_map(unit).collect();
    for bytes in [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), "\u{FEFF}a: 😀\r\n".into()] {
        assert_eq!(decode_text(bytes).unwrap(), "a: 😀\r\n");
    }
    for bytes in [&b"a\nb\xE9\n"[..], b"\xFF\xFE\n\0\x3D\xD8", b"\xFE\xFF\0\n\0"] {
        assert!(decode_text(bytes.to_vec()).unwrap_err().message.starts_with("line 2 "));
    }
}
