//! The warning for output that Argo CD makes only through the plugin.

use base::Fault;

use crate::host::{Run, SecretOrigin};
use crate::model::resource::Resource;
use crate::secrets::{self, SecretMode};

/// For the output of a source that names no plugin.
pub fn warning(run: &Run, mode: SecretMode, resources: &[Resource]) -> Option<Fault> {
    let mut affected = resources.iter().filter_map(|resource| Some((resource, work_done(run, mode, resource)?)));
    let (first, work) = affected.next()?;
    let more = match affected.count() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    let warning = fault!(NeedsPlugin, "Argo CD without the plugin would not {work} {}{more}", first.describe());
    Some(warning.hint("set `plugin: {name: overseal}` to have Argo CD deploy this output"))
}

fn work_done(run: &Run, mode: SecretMode, resource: &Resource) -> Option<&'static str> {
    let (root, mut marks) = (resource.root(), Vec::new());
    root.for_each_scalar(&mut |value| marks.extend(Some(value.secrecy).filter(|mark| mark.index().is_some())));
    let origins = run.ledger.origins(marks);
    let is_opened_later = mode != SecretMode::Keep && secrets::is_encrypted(root) && !secrets::is_exempt(root);
    if is_opened_later || origins.iter().any(|origin| matches!(origin, SecretOrigin::Sops(_))) {
        return Some("decrypt the values in");
    }
    (!origins.is_empty()).then_some("resolve the placeholders in")
}
