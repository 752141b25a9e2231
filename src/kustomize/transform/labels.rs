//! `labels`, `commonLabels` and `commonAnnotations`.

use base::Result;
use yaml::{Node, Text};

use super::{specs_for, update_each};
use crate::host::Run;
use crate::kustomize::config::{Labels, Pairs, SpecList, Specs};
use crate::model::field::{self, FieldSpec, Gvk};
use crate::model::resource::{ResourceSet, Step};

/// The places that an entry of `labels` reaches.
pub fn specs_of(entry: &Labels, specs: &Specs) -> Result<SpecList> {
    let mut list = SpecList::from(entry.fields.clone());
    list.add_all(&specs.labels)?;
    if entry.include_selectors {
        list.add_all(&specs.common_labels)?;
        return Ok(list);
    } else if entry.include_templates {
        list.add_all(&specs.template_labels)?;
    }
    list.add(&own_labels())?;
    Ok(list)
}

pub fn own_labels() -> FieldSpec {
    FieldSpec::new(Gvk::default(), "metadata/labels", true)
}

/// Sets `pairs` in each map that `specs` reach.
pub fn apply(run: &Run, set: &mut ResourceSet, step: Step, pairs: &Pairs, specs: &[FieldSpec]) -> Result<()> {
    if pairs.is_empty() {
        return Ok(());
    }
    let value = |text: &Text| Node::string(text.text.clone(), text.pos).with_secrecy(text.secrecy);
    let fields: Vec<(&str, Node)> = pairs.iter().map(|(key, text)| (key.as_str(), value(text))).collect();
    let blank = Node::empty_map(step.pos);
    update_each(run, set, |resource| {
        let mut times_added = vec![0; fields.len()];
        let mut set_all = |map: &mut Node| {
            if !map.is_map() && !map.is_null() {
                bail!(at map.pos, WrongType, "expected a map of labels or annotations, but found {}", map.shape());
            }
            for ((key, value), added) in fields.iter().zip(&mut times_added) {
                *added += usize::from(map.is_map() && map.get(key).is_none());
                field::set_field(map, key, value.clone());
            }
            Ok(())
        };
        let specs = specs_for(specs, resource.id().borrow());
        resource.edit(step, |root| specs.iter().try_for_each(|spec| spec.write(root, Some(&blank), &mut set_all)))?;
        for ((_, value), _) in fields.iter().zip(&times_added).filter(|(_, added)| **added > 1) {
            resource.link_fields(value);
        }
        Ok(())
    })
}
