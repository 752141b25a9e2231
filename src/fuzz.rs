//! Entry points for the fuzz targets. Each may refuse its input, but must not panic, hang or break what it asserts.

use std::sync::Arc;

use base::{Fault, Pos, Provenance, Result, Source, Sources};
use yaml::{Dialect, Layout, Node};

use crate::kustomize::generate::godotenv::parse_godotenv;
use crate::kustomize::generate::parse_env_file;
use crate::model::field::{FieldPath, FieldSpec, Gvk, Shape};
use crate::model::resource::LabelSelector;
use crate::sops::store;

fn source(text: &str) -> Arc<Source> {
    Sources::default().add(Provenance::File("/input".into()), text.into()).expect("fuzzed texts are small")
}

fn assert_placed(fault: &Fault, input: &Source) {
    assert!((input.pos(0)..=input.pos(input.text.len())).contains(&fault.pos), "{fault:?}");
}

/// Reads the env files of generators and of ksops, and SOPS's dotenv store, which must read its own output the same way.
pub fn dotenv(text: &str) {
    _ = parse_godotenv(text);
    for line in parse_env_file(text) {
        assert!(text[line.offset..].starts_with(line.key) && !line.value.contains('\n'));
    }
    let input = source(text);
    match store::dotenv::read(&input, store::dotenv::has_converted_line_ends(text)) {
        Ok(document) => {
            let written = store::dotenv::write(&document).expect("what was read can be written");
            let again = store::dotenv::read(&source(&String::from_utf8_lossy(&written)), false);
            assert_eq!(again.and_then(|again| store::dotenv::write(&again)), Ok(written));
        }
        Err(fault) => assert_placed(&fault, &input),
    }
}

/// Reads and writes SOPS's INI store.
pub fn ini(text: &str) {
    let input = source(text);
    match store::ini::read(&input) {
        Ok(document) => drop(store::ini::write(&document).expect("what was read can be written")),
        Err(fault) => assert_placed(&fault, &input),
    }
}

fn sample() -> Node {
    let text = "{a: '1', b: {c: [{name: a, d: [x, 2]}, {name: b}, ~]}, e.f/g: '', h: ~}";
    yaml::read(&Source::detached(text)).expect("the sample is valid").remove(0)
}

/// Parses a label selector and applies it.
pub fn selector(text: &str) {
    if let Ok(selector) = LabelSelector::parse(text) {
        let matches = [selector.matches(None), selector.matches(Some(&sample()))];
        assert!(!selector.is_empty() || matches == [true, true]);
    }
}

/// Reads and writes a document through the text as each kind of field path.
pub fn field_path(text: &str) {
    let sample = sample();
    let mut overwrite = |field: &mut Node| {
        *field = Node::string("new", Pos::NONE);
        Ok(())
    };
    for path in [FieldPath::parse(text), FieldPath::parse_with_subscripts(text)].into_iter().flatten() {
        _ = path.find(&sample);
        _ = path.find_enclosing_scalar(&mut sample.clone());
        for create in [None, Some(Shape::of(&sample))] {
            _ = path.write(&mut sample.clone(), create, Pos::NONE, &mut overwrite);
        }
    }
    let spec = FieldSpec::new(Gvk::default(), text, true);
    for blank in [None, Some(&Node::empty_map(Pos::NONE))] {
        _ = spec.write(&mut sample.clone(), blank, &mut overwrite);
    }
}

/// Reads YAML in both modes. Whatever the writers then print must read back as the same value.
pub fn yaml(bytes: &[u8]) {
    let Ok(text) = yaml::decode_text(bytes.to_vec()) else { return };
    let input = source(&text);
    match yaml::read(&input) {
        Ok(documents) => documents.iter().for_each(check_canonical),
        Err(fault) => assert_placed(&fault, &input),
    }
    let Ok((documents, comments)) = yaml::read_as_written(&input) else { return };
    for (document, layout) in documents.iter().zip([Layout::KYAML, Layout::SOPS].into_iter().cycle()) {
        let mut printed = String::new();
        if yaml::write_styled(document, Some(&comments), layout, &mut printed).is_ok() {
            let (read_back, _) = yaml::read_as_written(&source(&printed)).expect(&printed);
            assert!(matches!(&read_back[..], [only] if is_same_value(only, document)), "{printed}");
        }
    }
}

fn check_canonical(document: &Node) {
    let (mut printed, mut lines) = (String::new(), Vec::new());
    _ = yaml::through_json(document, Dialect::Yaml11);
    if yaml::write_canonical_traced(document, &mut printed, &mut lines).is_err() {
        return;
    }
    assert_eq!(lines.len(), printed.matches('\n').count());
    let expected = as_json(document).expect("what prints as YAML prints as JSON");
    // kustomize changes these two on their way through.
    if !expected.contains('\u{85}') && !printed.contains("<<") {
        let read_back = yaml::read(&source(&printed)).expect(&printed);
        assert_eq!(as_json(&read_back[0]), Ok(expected), "{printed}");
    }
}

fn as_json(node: &Node) -> Result<String> {
    let mut json = String::new();
    yaml::write_json(&yaml::through_json(node, Dialect::Resource)?, &mut json, None)?;
    Ok(json)
}

fn is_same_value(a: &Node, b: &Node) -> bool {
    fn members(node: &Node) -> Vec<&Node> {
        node.items().iter().chain(node.entries().iter().flat_map(|entry| [&entry.key, &entry.value])).collect()
    }
    let (left, right) = (members(a), members(b));
    (a.shape(), a.resolved_tag(), left.len()) == (b.shape(), b.resolved_tag(), right.len())
        && (a.text() == b.text() || (a.text().is_empty() && b.is_null()) || (b.text().is_empty() && a.is_null()))
        && left.into_iter().zip(right).all(|(a, b)| is_same_value(a, b))
}
