//! `namespace`.

use base::Result;
use serde::Deserialize;
use yaml::{Node, Text};

use super::{specs_for, update_each};
use crate::host::Run;
use crate::model::field::{self, FieldSpec, Gvk};
use crate::model::resource::{Resource, ResourceSet, StepKind};

/// Which subjects of a role binding move along.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Subjects {
    /// Those named `default`.
    #[default]
    #[serde(alias = "")]
    DefaultOnly,
    AllServiceAccounts,
    None,
}

pub struct Namespace<'a> {
    pub name: &'a Text,
    pub specs: &'a [FieldSpec],
    pub unset_only: bool,
    pub subjects: Subjects,
}

fn is_role_binding(kind: &str) -> bool {
    matches!(kind, "RoleBinding" | "ClusterRoleBinding")
}

impl<'a> Namespace<'a> {
    pub fn new(name: &'a Text, specs: &'a [FieldSpec]) -> Namespace<'a> {
        Namespace { name, specs, unset_only: false, subjects: Subjects::DefaultOnly }
    }

    pub fn apply(&self, run: &Run, set: &mut ResourceSet) -> Result<()> {
        if self.name.is_empty() {
            return Ok(());
        }
        update_each(run, set, |resource| {
            if resource.lineage.from_helm {
                return Ok(());
            }
            resource.remember_id();
            self.apply_to(resource)
        })?;
        set.check_unique().map_err(|fault| fault.note_at(self.name.pos, "this moves both into one namespace"))
    }

    pub fn apply_to(&self, resource: &mut Resource) -> Result<()> {
        let id = resource.id().borrow();
        let is_binding = is_role_binding(id.kind);
        let mut specs = specs_for(self.specs, id);
        specs.retain(|spec| match spec.path.as_str() {
            "metadata/namespace" => false,
            "metadata/name" => resource.id().api_version == "v1",
            "subjects/namespace" => !is_role_binding(&spec.gvk.kind),
            _ => true,
        });
        let own = (!id.is_cluster_scoped).then(|| FieldSpec::new(Gvk::default(), "metadata/namespace", true));
        let blank = Node::string("", self.name.pos);
        resource.edit(StepKind::Namespace.at(self.name.pos), |root| {
            if is_binding {
                self.move_subjects(root)?;
            }
            own.iter().chain(specs).try_for_each(|spec| spec.write(root, Some(&blank), &mut |slot| self.set(slot)))
        })
    }

    fn set(&self, slot: &mut Node) -> Result<()> {
        if self.unset_only && !slot.is_null() && !slot.text().is_empty() {
            return Ok(());
        }
        field::overwrite_text(slot, Node::string(self.name.text.clone(), self.name.pos).with_secrecy(self.name.secrecy))
    }

    fn move_subjects(&self, root: &mut Node) -> Result<()> {
        let (key, wanted) = match self.subjects {
            Subjects::DefaultOnly => ("name", "default"),
            Subjects::AllServiceAccounts => ("kind", "ServiceAccount"),
            Subjects::None => return Ok(()),
        };
        let Some(subjects) = root.get_mut("subjects").filter(|subjects| !subjects.is_null()) else { return Ok(()) };
        let misfit = subjects.items().iter().find(|subject| !subject.is_map() && !subject.is_null());
        if let Some(misfit) = misfit.or(Some(&*subjects).filter(|subjects| !subjects.is_seq())) {
            bail!(at misfit.pos, WrongType, "`subjects` must be a list of maps");
        }
        for subject in subjects.items_mut().map_or(&mut [][..], |items| items.make_mut()) {
            if subject.text_at(&[key]) == wanted {
                self.set(subject.get_or_insert("namespace", || Node::null(self.name.pos)))?;
            }
        }
        Ok(())
    }
}
