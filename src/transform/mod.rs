//! The built-in transformers, one a file. Each is a function over a resource set.

pub mod affix;
mod embedded;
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

use crate::field::FieldSpec;
use crate::resource::IdRef;

fn specs_for<'a>(specs: &'a [FieldSpec], id: IdRef) -> Vec<&'a FieldSpec> {
    specs.iter().filter(|spec| id.is_of(&spec.gvk)).collect()
}
