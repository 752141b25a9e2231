//! `spec.postBuild`: variables, put into each resource's text.

use std::collections::BTreeMap;

use base::{Context, Fault, Pos, Result};
use serde::Deserialize;
use yaml::printed::{canonical, read_detached};
use yaml::{Dialect, Located, Node, Secrecy};

use super::{envsubst, references};
use crate::gitops::UnsetVariables;
use crate::gitops::job::Job;
use crate::host::Run;
use crate::kustomize::config::Pairs;
use crate::model::resource::{Resource, StepKind};

const SUBSTITUTE: &str = "kustomize.toolkit.fluxcd.io/substitute";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PostBuild {
    substitute: Pairs,
    substitute_from: Vec<Located<Supplier>>,
    substitute_strategy: Option<Strategy>,
}

#[derive(PartialEq, Deserialize)]
enum Strategy {
    WithVariables,
    Always,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Supplier {
    kind: String,
    name: String,
    optional: bool,
}

pub struct Variables {
    values: BTreeMap<String, Node>,
    unset: UnsetVariables,
    pos: Pos,
}

/// `None` where Flux would substitute nothing.
pub fn variables(job: &Job, spec: &Located<PostBuild>) -> Result<Option<Variables>> {
    let mut given = Vec::new();
    for supplier in &spec.substitute_from {
        let Supplier { kind, name, optional } = &supplier.value;
        given.extend(references::data(job, kind, name, *optional, supplier.pos)?.unwrap_or_default());
    }
    given.extend(spec.substitute.iter().map(|(name, value)| (Node::string(name.clone(), value.pos), value.node())));
    let mut values = BTreeMap::new();
    for (name, value) in given {
        if !envsubst::is_name(name.text()) {
            let fault = fault!(at name.pos, Substitution, "`{}` cannot be the name of a variable", name.text());
            return Err(fault.hint("use letters, digits and `_`, and no digit at the start"));
        }
        let one_line = Node::string(value.text().replace('\n', ""), value.pos).with_secrecy(value.secrecy);
        values.insert(name.text().to_owned(), one_line);
    }
    let applies = !values.is_empty() || spec.substitute_strategy == Some(Strategy::Always);
    Ok(applies.then_some(Variables { values, unset: job.shared.cluster.unset_variables, pos: spec.pos }))
}

fn holds_dollar(node: &Node) -> bool {
    node.text().contains('$')
        || node.items().iter().any(holds_dollar)
        || node.entries().iter().any(|entry| holds_dollar(&entry.key) || holds_dollar(&entry.value))
}

impl Variables {
    /// The text is read again afterwards, so a value can change its type.
    pub fn substitute(&self, run: &Run, resource: &mut Resource, _records: bool) -> Result<()> {
        let root = resource.root();
        let is_disabled = |section: &&str| root.text_at(&["metadata", section, SUBSTITUTE]) == "disabled";
        if ["labels", "annotations"].iter().any(is_disabled) || !holds_dollar(root) {
            return Ok(());
        }
        let text = canonical(root)?;
        resource.edit(StepKind::Var.at(self.pos), |root| {
            let secrecy = self.secrecy_of(run, root)?;
            let changed = self.expand(run, &text).and_then(|(text, _)| read_detached(text));
            let changed =
                changed.and_then(|documents| yaml::through_json(documents.first().unwrap_or(root), Dialect::Yaml11));
            let mut changed = changed.map_err(|fault| {
                let broken = fault!(at root.pos, Substitution, "with its variables put in, this is no valid YAML");
                let broken = if secrecy.is_secret() { broken } else { broken.note(fault.message.clone()) };
                broken.hint("a value that starts with a sign such as `*` or holds `: ` needs quotes of its own")
            })?;
            self.restore_marks(run, &yaml::through_json(root, Dialect::Resource)?, &mut changed)?;
            *root = changed;
            Ok(())
        })?;
        resource.check_identity()
    }

    /// The result, and the mark of the variables that went into it.
    fn expand(&self, run: &Run, text: &str) -> Result<(String, Secrecy)> {
        let mut secrecy = Secrecy::CLEAR;
        let expanded = envsubst::expand(text, &mut |name| {
            let Some(value) = self.values.get(name) else {
                return (self.unset == UnsetVariables::Empty).then(String::new);
            };
            secrecy = run.ledger.join(secrecy, value.secrecy);
            Some(value.text().to_owned())
        })?;
        Ok((expanded, secrecy))
    }

    /// The mark of all that `node` becomes. It also finds the place of a faulty expression.
    fn secrecy_of(&self, run: &Run, node: &Node) -> Result<Secrecy> {
        let used = match self.expand(run, node.text()) {
            Ok((_, used)) => used,
            Err(fault) if node.secrecy.is_secret() => {
                let fault = Fault::new(fault.code, "this secret value holds a `${` that cannot be substituted");
                return Err(fault
                    .at(node.pos)
                    .hint(format!("the annotation `{SUBSTITUTE}: disabled` exempts the resource")));
            }
            Err(fault) => return Err(fault.at(node.pos)),
        };
        for entry in node.entries() {
            if self.secrecy_of(run, &entry.key)?.is_secret() {
                bail!(at entry.key.pos, Substitution, "a secret variable cannot be put into a key, which is never hidden");
            }
        }
        let mut children = node.entries().iter().map(|entry| &entry.value).chain(node.items());
        let own = run.ledger.join(node.secrecy, used);
        children.try_fold(own, |all, child| Ok(run.ledger.join(all, self.secrecy_of(run, child)?)))
    }

    /// Gives each part of `new` the position and the secrecy of the part of `old` that it was made from.
    fn restore_marks(&self, run: &Run, old: &Node, new: &mut Node) -> Result<()> {
        new.pos = old.pos;
        let mut fields = BTreeMap::new();
        for entry in old.entries() {
            fields.insert(self.expand(run, entry.key.text()).at(entry.key.pos)?.0, entry);
        }
        if old.is_map() && new.is_map() && new.entries().iter().all(|entry| fields.contains_key(entry.key.text())) {
            for entry in new.entries_mut().into_iter().flat_map(|entries| entries.make_mut()) {
                let before = fields[entry.key.text()];
                entry.key.pos = before.key.pos;
                self.restore_marks(run, &before.value, &mut entry.value)?;
            }
        } else if let Some(items) = new.items_mut().filter(|items| old.is_seq() && items.len() == old.items().len()) {
            let mut pairs = old.items().iter().zip(items.make_mut());
            pairs.try_for_each(|(before, item)| self.restore_marks(run, before, item))?;
        } else {
            let secrecy = self.secrecy_of(run, old)?;
            new.for_each_scalar_mut(&mut |scalar| (scalar.pos, scalar.secrecy) = (old.pos, secrecy));
        }
        Ok(())
    }
}
