//! `vars`: replaces `$(NAME)` in certain fields with a field of another resource, once the build is complete.

use std::collections::BTreeMap;

use base::{Context, Result};
use ecow::EcoString;
use yaml::{Node, Scalar, Tag, format_float};

use super::specs_for;
use crate::host::Run;
use crate::kustomize::config::{SpecList, Var};
use crate::model::field::{self, FieldPath};
use crate::model::resource::{IdRef, ResourceSet, StepKind};

#[derive(Clone, Default)]
pub struct Vars(BTreeMap<EcoString, Var>);

impl Vars {
    fn insert(&mut self, var: &Var) -> Result<()> {
        let Some(first) = self.0.insert(var.name.text.clone(), var.clone()) else { return Ok(()) };
        let fault = fault!(at var.name.pos, DuplicateVar, "the var `{}` is declared twice", &*var.name);
        Err(fault.note_at(first.name.pos, "it is first declared here"))
    }

    pub fn merge(&mut self, other: &Vars) -> Result<()> {
        other.0.values().try_for_each(|var| self.insert(var))
    }

    /// Ties the var to its resource now, since that may be renamed later.
    pub fn declare(&mut self, set: &mut ResourceSet, var: &Var) -> Result<()> {
        let object = &var.objref;
        let (group, version) = match object.api_version.split_once('/') {
            Some(both) => both,
            None => {
                (&*object.group, if object.api_version.is_empty() { &*object.version } else { &*object.api_version })
            }
        };
        let (kind, name, namespace) = (&*object.kind, &*object.name, &*object.namespace);
        let wanted = IdRef { group, version, kind, name, namespace, is_cluster_scoped: false };
        let fits = |id: IdRef| if namespace.is_empty() { id.is_namesake_of(&wanted) } else { id == wanted };
        match set.find(Some(name), |resource| resource.all_ids().any(fits))[..] {
            [] => {}
            [found] => set.update(found, |resource| {
                resource.lineage.vars.push(var.name.text.clone());
                Ok(())
            })?,
            ref several => return Err(set.ambiguity(several, &format!("the var `{}`", &*var.name)).at(var.name.pos)),
        }
        self.insert(var)
    }

    pub fn apply(&self, run: &Run, set: &mut ResourceSet, specs: &SpecList) -> Result<()> {
        let Some(first) = self.0.values().next() else { return Ok(()) };
        let values = self.0.iter().map(|(name, var)| Ok((name.as_str(), (value_of(set, var)?, false))));
        let mut expander = Expander { run, values: values.collect::<Result<_>>()? };
        set.update_all(|resource| {
            for spec in specs_for(specs, resource.id().borrow()) {
                let step = StepKind::Var.at(first.name.pos);
                resource.edit(step, |root| spec.write(root, None, &mut |field| expander.expand_field(field)))?;
            }
            Ok(())
        })?;
        for (var, _) in self.0.values().zip(expander.values.values()).filter(|(_, (_, is_used))| !is_used) {
            run.warn(fault!(at var.name.pos, UnusedVar, "the var `{}` is never replaced", &*var.name));
        }
        Ok(())
    }
}

/// `None` for a map or list, which replaces nothing.
fn value_of(set: &ResourceSet, var: &Var) -> Result<Option<Node>> {
    let Some(resource) = set.iter().find(|resource| resource.lineage.vars.contains(&var.name.text)) else {
        let fault = fault!(at var.name.pos, TargetNotFound, "the var `{}` refers to no resource", &*var.name);
        return Err(fault.hint("`objref` must give the apiVersion, kind and name of a resource of this kustomization"));
    };
    let path = Some(&*var.fieldref.field_path).filter(|path| !path.is_empty()).unwrap_or("metadata.name");
    let Some(value) =
        FieldPath::parse_with_subscripts(path).and_then(|path| path.find(resource.root())).via(var.name.pos)?
    else {
        bail!(at var.name.pos, FieldNotFound, "{} has no field `{path}` for the var `{}`", resource.describe(), &*var.name);
    };
    let typed = match value.resolved_tag() {
        _ if !value.is_scalar() => return Ok(None),
        _ if field::is_string(value) => Node::string(value.shared_text(), value.pos),
        Tag::Int => Node::plain(
            value.text().parse::<i64>().map_or_else(|_| value.text().to_owned(), |n| n.to_string()),
            value.pos,
        ),
        Tag::Float | Tag::Bool => match value.typed()? {
            Scalar::Float(number) => Node::tagged(format_float(number), Tag::Float, value.pos),
            _ => Node::plain(value.text().to_lowercase(), value.pos),
        },
        _ => Node::string(value.shared_text(), value.pos),
    };
    Ok(Some(typed.with_secrecy(value.secrecy)))
}

struct Expander<'a> {
    run: &'a Run<'a>,
    /// Each var's value, and whether it has been used.
    values: BTreeMap<&'a str, (Option<Node>, bool)>,
}

impl Expander<'_> {
    fn expand_field(&mut self, field: &mut Node) -> Result<()> {
        if let Some(misfit) = field.items().iter().find(|item| !field::is_string(item)) {
            let fault = fault!(at misfit.pos, WrongType, "with vars in use, the items of this list must be strings");
            return Err(fault.hint("put the item in quotes"));
        } else if let Some(items) = field.items_mut() {
            items.make_mut().iter_mut().for_each(|item| self.expand(item));
        } else if let Some(entries) = field.entries_mut() {
            entries.make_mut().iter_mut().for_each(|entry| self.expand(&mut entry.value));
        } else {
            self.expand(field);
        }
        Ok(())
    }

    fn use_var(&mut self, name: &str) -> Option<Node> {
        let (value, is_used) = self.values.get_mut(name)?;
        *is_used = value.is_some();
        value.clone()
    }

    /// A string that is one reference and nothing else takes the value's type. `$$` is a dollar sign.
    fn expand(&mut self, node: &mut Node) {
        if !field::is_string(node) {
            return;
        }
        let whole = node.text().strip_prefix("$(").and_then(|rest| rest.strip_suffix(')'));
        if let Some(value) = whole.and_then(|name| self.use_var(name)) {
            *node = value;
            return;
        }
        let (mut expanded, mut pos, mut secrecy) = (String::new(), node.pos, node.secrecy);
        let mut rest = node.text();
        while let Some((before, after)) = rest.split_once('$') {
            expanded.push_str(before);
            let reference = after.strip_prefix('(').and_then(|inside| inside.split_once(')'));
            let Some((name, tail)) = reference else {
                expanded.push('$');
                rest = after.strip_prefix('$').unwrap_or(after);
                continue;
            };
            match self.use_var(name) {
                Some(value) => {
                    expanded.push_str(value.text());
                    (pos, secrecy) = (value.pos, self.run.ledger.join(secrecy, value.secrecy));
                }
                None => expanded.push_str(&format!("$({name})")),
            }
            rest = tail;
        }
        *node = Node::string(expanded + rest, pos).with_secrecy(secrecy);
    }
}
