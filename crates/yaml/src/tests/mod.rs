//! The expected texts are what kustomize 5.8.1 and go-yaml v3 print, but where a test says otherwise.

mod config;
mod printing;
mod properties;
mod reading;
mod styled;
mod summaries;

use std::sync::Arc;

use base::{Fault, Pos, Provenance, Result, Source, Sources};

use super::*;

fn source(text: &str) -> Arc<Source> {
    Sources::default().add(Provenance::File("/test.yaml".into()), text.into()).unwrap()
}

#[track_caller]
fn document(text: &str) -> Node {
    let mut documents = read(&source(text)).unwrap();
    assert_eq!(documents.len(), 1, "{text:?}");
    documents.remove(0)
}

fn printed(write: impl FnOnce(&mut String) -> Result<()>) -> Result<String> {
    let mut out = String::new();
    write(&mut out).map(|()| out)
}

fn canonical(node: &Node) -> Result<String> {
    printed(|out| write_canonical(node, out))
}

fn json(node: &Node) -> String {
    printed(|out| write_json(node, out, None)).unwrap()
}

/// `LINE:COLUMN`.
fn place(text: &str, pos: Pos) -> String {
    let (line, column) = source(text).line_and_column(pos);
    format!("{line}:{column}")
}

#[track_caller]
fn assert_fault(text: &str, fault: &Fault, expected_place: &str, words: &str) {
    assert_eq!(place(text, fault.pos), expected_place, "{text:?}: {}", fault.message);
    assert!(fault.message.contains(words), "{text:?}: {}", fault.message);
}

fn mark_secret(node: &mut Node) {
    node.for_each_scalar_mut(&mut |scalar| scalar.secrecy = Secrecy::from_index(7));
}
