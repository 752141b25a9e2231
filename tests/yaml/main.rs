//! Awkward YAML through `overseal build`, compared with kustomize's output for the same file.

#[path = "../support/mod.rs"]
mod support;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use support::{Tree, peer, run};

const HEADER: &str = "apiVersion: example.com/v1\nkind: Sample\nmetadata:\n  name: sample\n";

/// Builds one resource with `count` fields, each with a value from `values`. The draw is the same in every run.
#[track_caller]
fn assert_like_kustomize(count: usize, values: impl Strategy<Value = String>) {
    let Some(kustomize) = peer("kustomize") else { return };
    let mut runner = TestRunner::deterministic();
    let field = |number| format!("f{number}: {}\n", values.new_tree(&mut runner).unwrap().current());
    let resource = HEADER.to_owned() + &(0..count).map(field).collect::<String>();
    let tree = Tree::new(&[("kustomization.yaml", "resources:\n- sample.yaml\n"), ("sample.yaml", &resource)]);

    let expected = run(tree.command(kustomize).arg("build")).success();
    let printed = tree.overseal(&["build"]).success();
    for (ours, theirs) in printed.split("\nf").zip(expected.split("\nf")) {
        assert_eq!(ours, theirs);
    }
    assert_eq!(printed.len(), expected.len());
}

fn joined(pieces: &'static [&str], most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(pieces), 1..=most).prop_map(|pieces| pieces.concat())
}

/// `value` in each kind of place that changes how it is printed.
fn placed(value: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    let places = &["@", "[@]", "\n- @", "\n  deep:\n  - a-key-that-pushes-its-value-towards-the-margin: @"][..];
    (select(places), value).prop_map(|(place, value)| place.replace('@', &value))
}

fn quoted_string() -> impl Strategy<Value = String> {
    const WORDS: &[&str] = &["a", "several plain words ", "a-long-word-with-no-space-in-it", " ", "é", "日本", "1"];
    const MARKS: &[&str] = &[
        "", ": ", " #", "'", r#"\""#, r"\\", r"\n", r"\n\n", r"\t", r"\r", r"\L", r"\_", r"\x01", r"\uFEFF", "😀",
        "- ", "---", "?", "[", "*", "~", "no",
    ];
    let run = (joined(MARKS, 1), joined(WORDS, 6), joined(MARKS, 1)).prop_map(|(a, b, c)| a + &b + &c);
    prop_oneof![joined(MARKS, 2), prop::collection::vec(run, 1..3).prop_map(|runs| runs.concat())]
        .prop_map(|text| format!("\"{text}\""))
}

#[test]
fn strings_are_quoted_and_folded_alike() {
    assert_like_kustomize(1500, placed(quoted_string()));
}

#[test]
fn keys_are_written_and_ordered_alike() {
    let key = || joined(&["a", "B", "_", "-", ".", "/", "0", "1", "9", "10", "é", "×"], 4);
    // Two at a time, because kustomize's order of three can change from run to run.
    let pair = (key(), key()).prop_filter("a repeated key", |(a, b)| a != b);
    let pair = pair.prop_map(|(a, b)| format!("{{'{a}': 1, '{b}': 2}}"));
    assert_like_kustomize(1500, prop_oneof![pair, quoted_string().prop_map(|key| format!("\n  ? {key}\n  : [a]"))]);
}

#[test]
fn numbers_and_times_are_read_alike() {
    let start = joined(&["0", "1", "-1", "+9", ".5", "0x", "0o", "0b", "9223372036854775807"], 1);
    let rest = joined(&["", "0", "1", "9", "000", "_", ".", "e", "e-", "e2", "F", ":30"], 4);
    let date = joined(&["2024-2-29", "2023-02-29", "2001-12-14"], 1);
    let time = joined(&["", "T21:59:43", "t1:2:3", " 21:59:43", "T24:00:00", ".10", "Z", "-05:00"], 3);
    let value = prop_oneof![(start, rest), (date, time)].prop_map(|(start, rest)| start + &rest);
    assert_like_kustomize(1500, placed(value));
}

#[test]
fn block_scalars_are_changed_alike() {
    let header = joined(&["|2", "|2+", "|2-", ">2", ">2+", ">2-"], 1);
    let lines = joined(&["\n", "\n  text", "\n  more text", "\n    deeper", "\n  space ", "\n  😀"], 6);
    assert_like_kustomize(1000, (header, lines).prop_map(|(header, lines)| header + &lines));
}

#[test]
fn chains_of_merges_rank_keys_alike() {
    let merge = |names| select(names).prop_map(|names| format!("<<: [{names}]"));
    let chain = (merge(&["*x", "*y, *x"][..]), merge(&["*z", "*z, *y", "*x, *z"][..]), any::<bool>());
    let last = merge(&["*w", "*w, *y", "*z, *w", "*w, *z"][..]);
    let value = (chain, last).prop_map(|((z, w, is_aliased), last)| {
        let alias = if is_aliased { "*z" } else { "~" };
        format!("[&x {{a: x, b: x}}, &y {{b: y, c: y}}, &z {{{z}, c: z}}, &w {{{w}}}, {alias}, {{{last}}}]")
    });
    assert_like_kustomize(100, value);
}
