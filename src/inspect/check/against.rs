//! Where another program's output first departs from ours.

use base::{Fault, Result};

use crate::inspect::address;
use crate::inspect::mask::holds_secret;
use crate::kustomize::build::Output;

/// Adds to `fault` the first line of `output` that `theirs` does not have in its place.
pub fn first_difference(output: &Output, theirs: &str, show_secrets: bool, fault: Fault) -> Result<Fault> {
    let mut their_lines = theirs.split_inclusive('\n');
    for (index, resource) in output.resources.iter().enumerate() {
        let name = resource.describe();
        if index > 0 && their_lines.next().is_none_or(|line| line != "---\n") {
            return Ok(fault
                .note_at(resource.pos(), format!("they first differ just before {name}"))
                .in_resource(name));
        }
        let root = resource.root();
        let (mut text, mut traced) = (String::new(), Vec::new());
        yaml::write_canonical_traced(root, &mut text, &mut traced)?;
        for (ours, line) in text.split_inclusive('\n').zip(traced) {
            let other = their_lines.next();
            if other == Some(ours) {
                continue;
            }
            let field = address::spell(root, &line.path);
            let mut fault = fault.note_at(line.pos, format!("they first differ at `{field}` of {name}"));
            // Their line may belong to any field, so it is quoted only where it has the same key as ours.
            let key = |line: &str| line.split_once(": ").map(|(key, _)| key.to_owned());
            let is_safe = !holds_secret(root) && key(ours).is_some() && other.and_then(key) == key(ours);
            if show_secrets || is_safe {
                let other = other.map_or("nothing", str::trim);
                fault = fault.note(format!("overseal: {}", ours.trim())).note(format!("the other: {other}"));
            }
            return Ok(fault.in_resource(name).in_field(field));
        }
    }
    Ok(fault.note("the other output continues after the end of overseal's"))
}
