//! `replacements`: copies a field of one resource into fields of others.

use base::{Context, MAX_FILE_BYTES, Pos, Result};
use yaml::{Located, Node, Text, is_redacted};

use super::embedded;
use crate::host::Run;
use crate::kustomize::config::{FieldOptions, Replacement, ReplacementSource, ReplacementTarget};
use crate::kustomize::lint;
use crate::kustomize::load::{Loader, Role};
use crate::model::field::{self, FieldPath, Gvk, Shape};
use crate::model::resource::{IdRef, Resource, ResourceSet, Selector, StepKind};

pub fn apply(loader: &Loader, set: &mut ResourceSet, entries: &[Located<Replacement>]) -> Result<()> {
    for entry in entries {
        if entry.path.is_empty() {
            loader.ignore_if_target_needs_key(replace(loader, set, entry))?;
            continue;
        } else if entry.source.is_some() || entry.targets.as_ref().is_some_and(|targets| !targets.is_empty()) {
            bail!(at entry.pos, BadReplacement, "a replacement has either `path` or `source` and `targets`, not both");
        }
        let from_file = read_file(loader, &entry.path).via(entry.path.pos)?;
        from_file
            .iter()
            .try_for_each(|each| loader.ignore_if_target_needs_key(replace(loader, set, each)))
            .via(entry.path.pos)?;
    }
    Ok(())
}

fn read_file(loader: &Loader, path: &Text) -> Result<Vec<Located<Replacement>>> {
    match loader.secrets().documents(loader.read(path, Role::Configuration)?)?.first() {
        Some(list) if list.is_seq() => yaml::from_node_lenient(list),
        Some(one) if one.is_map() => Ok(vec![yaml::from_node_lenient(one)?]),
        None if loader.lacks_files() => Ok(Vec::new()),
        _ => bail!(BadReplacement, "`{}` must hold a replacement or a list of them", &**path),
    }
}

fn replace(loader: &Loader, set: &mut ResourceSet, entry: &Located<Replacement>) -> Result<()> {
    let (value, targets) = match (&entry.source, &entry.source_value, &entry.targets) {
        (Some(source), None, Some(targets)) => (source_value(set, source)?, targets),
        (None, Some(text), Some(targets)) => {
            (field::untyped(text.text.clone(), text.pos).with_secrecy(text.secrecy), targets)
        }
        _ => {
            bail!(at entry.pos, BadReplacement, "a replacement needs `targets`, and either `source` or `sourceValue`")
        }
    };
    targets.iter().try_for_each(|target| write_target(loader, set, target, &value).at(target.pos))
}

fn or_name(path: &Text, fallback: Pos) -> Text {
    if path.is_empty() { Text { text: "metadata.name".into(), pos: fallback, ..Text::default() } } else { path.clone() }
}

fn source_value(set: &mut ResourceSet, source: &Located<ReplacementSource>) -> Result<Node> {
    let filter = Gvk { group: source.group.clone(), version: source.version.clone(), kind: source.kind.clone() };
    let fits = |id: IdRef| {
        id.is_of(&filter)
            && (source.name.is_empty() || source.name == id.name)
            && (source.namespace.is_empty()
                || source.namespace == IdRef { is_cluster_scoped: false, ..id }.effective_namespace())
    };
    let name = Some(source.name.as_str()).filter(|name| !name.is_empty());
    let resource = match set.find(name, |resource| resource.all_ids().any(fits))[..] {
        [found] => &set[found],
        [] => {
            let of_kind = set.iter().filter(|resource| resource.id().borrow().is_of(&filter));
            let fault = fault!(at source.pos, TargetNotFound, "the replacement's source matches no resource");
            return Err(fault.suggest(&source.name, of_kind.filter_map(Resource::clear_name)));
        }
        ref several => return Err(set.ambiguity(several, "the replacement's source").at(source.pos)),
    };
    let path = or_name(&source.field_path, source.pos);
    let found = FieldPath::parse(&path).and_then(|path| path.find(resource.root())).via(path.pos)?;
    let Some(value) = found.filter(|value| !field::is_empty(value)) else {
        let fault = fault!(at source.pos, FieldNotFound, "{} has no value at `{}`", resource.describe(), &*path);
        return Err(fault.note_at(resource.pos(), "the source is defined here").in_field(&*path));
    };
    pick_part(value, &source.options).at(source.pos)
}

fn pick_part(value: &Node, FieldOptions { delimiter, index, .. }: &FieldOptions) -> Result<Node> {
    if delimiter.is_empty() || is_redacted(value) {
        return Ok(value.clone());
    } else if !value.is_scalar() {
        bail!(BadReplacement, "`delimiter` needs a scalar, but the source is {}", value.shape());
    }
    match usize::try_from(*index).ok().and_then(|index| value.text().split(delimiter.as_str()).nth(index)) {
        Some(part) => {
            let mut picked = value.clone();
            field::set_text_keeping_type(&mut picked, part.into());
            Ok(picked)
        }
        None => bail!(BadReplacement, "the source, split at `{delimiter}`, has no part with the index {index}"),
    }
}

fn write_target(
    loader: &Loader,
    set: &mut ResourceSet,
    target: &Located<ReplacementTarget>,
    value: &Node,
) -> Result<()> {
    let Some(select) = &target.select else { bail!(BadReplacement, "a replacement's target needs `select`") };
    let select = Selector::new(select)?;
    let rejects = target.reject.iter().map(Selector::new).collect::<Result<Vec<_>>>()?;
    let is_rejected = |resource: &Resource| {
        rejects.iter().any(|reject| {
            (reject.tests_metadata() && reject.matches_metadata(resource))
                || (reject.tests_identity() && reject.matches_any_identity(resource))
        })
    };
    let handles = select
        .select(set, |each| select.matches_any_identity(each) && select.matches_metadata(each) && !is_rejected(each));
    if loader.options.lints() {
        lint::replacement_target(loader, target, handles.is_empty());
    }
    let default_path = [Text::default()];
    for written in if target.field_paths.is_empty() { &default_path } else { &target.field_paths[..] } {
        let written = or_name(written, target.pos);
        let path = FieldPath::parse(&written).at(written.pos)?;
        for each in handles.iter().filter(|_| loader.options.lints()) {
            lint::replacement_path(loader.run, &written, &set[*each]);
        }
        field::check_copy(value, path.depth())?;
        let copier = Copier { run: loader.run, value, options: &target.options, path, written };
        let step = StepKind::Replacement.at(copier.written.pos);
        handles
            .iter()
            .try_for_each(|&each| set.update(each, |resource| resource.edit(step, |root| copier.write(root))))?;
    }
    Ok(())
}

struct Copier<'a> {
    run: &'a Run<'a>,
    value: &'a Node,
    options: &'a FieldOptions,
    path: FieldPath,
    written: Text,
}

impl Copier<'_> {
    fn write(&self, root: &mut Node) -> Result<()> {
        let create = self.options.create.then(|| Shape::of(self.value));
        let pos = self.written.pos;
        let count = match self.path.find_enclosing_scalar(root) {
            Some((holder, _)) if is_redacted(holder) => return Ok(()),
            Some((holder, rest)) => embedded::edit(self.run, holder, self.value, |document| {
                rest.write(document, create, pos, &mut |slot| {
                    // A comment beside the field is found by its position.
                    let own_pos = slot.pos;
                    self.assign(slot, "").map(|()| slot.pos = own_pos)
                })
            }),
            None => self.path.write(root, create, pos, &mut |slot| self.assign(slot, &self.options.delimiter)),
        };
        if count.map_err(|fault| fault.in_field(&*self.written))? == 0 {
            let fault = fault!(at pos, FieldNotFound, "the replacement's target has no field `{}`", &*self.written);
            let fault = fault.note_at(root.pos, "the target is defined here").in_field(&*self.written);
            return Err(if create.is_none() { fault.hint("`options: {create: true}` creates it") } else { fault });
        }
        Ok(())
    }

    fn assign(&self, slot: &mut Node, delimiter: &str) -> Result<()> {
        let value = self.value;
        if !slot.is_scalar() || (delimiter.is_empty() && is_redacted(value)) {
            if !delimiter.is_empty() {
                bail!(at slot.pos, BadReplacement, "`delimiter` needs a scalar, but the target is {}", slot.shape());
            }
            *slot = value.clone();
            return Ok(());
        }
        if !value.is_scalar() && self.written.ends_with('.') {
            let fault = fault!(at self.written.pos, BadReplacement, "{} cannot replace a whole document inside a string", value.shape());
            return Err(fault.hint("name a field of that document after the last dot"));
        }
        let (text, secrecy) = if delimiter.is_empty() {
            (value.shared_text(), value.secrecy)
        } else if slot.text().len() + value.text().len() > MAX_FILE_BYTES {
            bail!(Limit, "the replacement makes a value larger than the limit of 256 MiB");
        } else {
            let mut parts: Vec<&str> = slot.text().split(delimiter).collect();
            match usize::try_from(self.options.index) {
                Ok(index) if index < parts.len() => parts[index] = value.text(),
                Ok(_) => parts.push(value.text()),
                Err(_) => parts.insert(0, value.text()),
            }
            (parts.join(delimiter).into(), self.run.ledger.join(slot.secrecy, value.secrecy))
        };
        field::set_text_keeping_type(slot, text);
        (slot.pos, slot.secrecy) = (value.pos, secrecy);
        Ok(())
    }
}
