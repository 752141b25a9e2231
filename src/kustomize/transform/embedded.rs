//! Edits a JSON or YAML document that a string holds, such as a file in a ConfigMap.

use base::{Provenance, Result};
use yaml::{Dialect, Layout, Node};

use crate::host::Run;
use crate::model::field;

/// Runs `change`, which writes `value` and counts its writes, on the document in `holder`.
pub fn edit(
    run: &Run,
    holder: &mut Node,
    value: &Node,
    change: impl FnOnce(&mut Node) -> Result<usize>,
) -> Result<usize> {
    let provenance = Provenance::Generated { label: "the document inside a string".to_owned(), by: holder.pos };
    let source = run.sources.add(provenance, holder.text().to_owned())?;
    let Ok((documents, comments)) = yaml::read_as_written(&source) else { return Ok(0) };
    let Some(mut document) = documents.into_iter().next().filter(|document| !document.is_scalar()) else {
        return Ok(0);
    };
    document.for_each_scalar_mut(&mut |scalar| scalar.secrecy = holder.secrecy);
    let original = document.clone();
    let count = change(&mut document)?;
    comments.follow_anchors(&original, &mut document);

    let mut text = String::new();
    if source.text.trim_start().starts_with(['{', '[']) {
        let indent = (source.text.contains('\n') && source.text.contains("  ")).then_some("  ");
        let Ok(json) = yaml::through_json(&document, Dialect::Resource) else {
            let warning =
                fault!(at holder.pos, IgnoredReplacement, "a replacement leaves this JSON unchanged, as in kustomize");
            run.warn(warning.note_at(value.pos, "this value does not have the type of the one that it would replace"));
            return Ok(count);
        };
        yaml::write_json(&json, &mut text, indent)?;
    } else {
        yaml::write_styled(&document, Some(&comments), Layout::KYAML, &mut text)?;
    }
    field::set_text_keeping_type(holder, text.trim().into());
    holder.pos = value.pos;
    value.for_each_scalar(&mut |scalar| holder.secrecy = run.ledger.join(holder.secrecy, scalar.secrecy));
    Ok(count)
}
