//! Recognises what git leaves in a file that it could not merge.

use base::{Fault, Source};

/// The fault of a text that has conflict markers. It explains a text that does not parse better than any parser can.
pub fn merge_conflict(source: &Source) -> Option<Fault> {
    let text = source.text.as_str();
    let line_start =
        |marker| text.match_indices(marker).map(|(at, _)| at).find(|&at| at == 0 || text[..at].ends_with('\n'));
    let start = line_start("<<<<<<< ").filter(|_| line_start(">>>>>>> ").is_some())?;
    let fault = fault!(at source.pos(start), YamlSyntax, "git left an unresolved merge conflict here");
    Some(fault.hint("resolve it; in an encrypted file, keep one side whole and redo the other side's change"))
}
