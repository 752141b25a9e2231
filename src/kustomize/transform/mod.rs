//! The built-in transformers, one a file. Each is a function over a resource set.

pub mod affix;
mod embedded;
pub mod fan_out;
pub mod hash;
pub mod images;
pub mod labels;
pub mod namespace;
pub mod patches;
pub mod references;
pub mod replacements;
pub mod replicas;
pub mod sort;
pub mod value_add;
pub mod vars;

use base::Result;

use crate::host::Run;
use crate::model::field::FieldSpec;
use crate::model::resource::{IdRef, Resource, ResourceSet};

/// For a change that needs nothing but the resource itself, so that several threads can share the set.
fn update_each(run: &Run, set: &mut ResourceSet, change: impl Fn(&mut Resource) -> Result<()> + Sync) -> Result<()> {
    run.update_parallel(set.slots_mut(), &|slot| slot.as_mut().map_or(Ok(()), &change))
}

fn specs_for<'a>(specs: &'a [FieldSpec], id: IdRef) -> Vec<&'a FieldSpec> {
    specs.iter().filter(|spec| id.is_of(&spec.gvk)).collect()
}
