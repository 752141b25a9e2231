//! `namePrefix` and `nameSuffix`.

use base::Result;
use ecow::eco_format;
use yaml::{Node, Text};

use super::{specs_for, update_each};
use crate::host::Run;
use crate::model::field::{self, FieldSpec};
use crate::model::resource::{IdRef, ResourceSet, StepKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Prefix,
    Suffix,
}

/// The names of these kinds have a fixed form or are referred to everywhere.
fn keeps_its_name(id: IdRef) -> bool {
    matches!(
        (id.kind, id.group),
        ("CustomResourceDefinition" | "Namespace", _) | ("APIService", "apiregistration.k8s.io")
    )
}

pub fn apply(run: &Run, set: &mut ResourceSet, side: Side, affix: &Text, specs: &[FieldSpec]) -> Result<()> {
    let step = if side == Side::Prefix { StepKind::NamePrefix } else { StepKind::NameSuffix }.at(affix.pos);
    let blank = Node::string("", affix.pos);
    let extend = |name: &mut Node| {
        let (first, second) = if side == Side::Prefix { (&**affix, name.text()) } else { (name.text(), &**affix) };
        let secrecy = run.ledger.join(name.secrecy, affix.secrecy);
        field::overwrite_text(name, field::untyped(eco_format!("{first}{second}"), affix.pos).with_secrecy(secrecy))
    };
    update_each(run, set, |resource| {
        if keeps_its_name(resource.original_id()) {
            return Ok(());
        }
        for spec in specs_for(specs, resource.original_id()) {
            if spec.path == "metadata/name" && !affix.is_empty() {
                resource.remember_id();
                let lineage = &mut resource.lineage;
                if side == Side::Prefix { &mut lineage.prefixes } else { &mut lineage.suffixes }
                    .push(affix.text.clone());
            }
            if resource.id().borrow().is_of(&spec.gvk) {
                resource.edit(step, |root| spec.write(root, Some(&blank), &mut &extend))?;
            }
        }
        Ok(())
    })
}
