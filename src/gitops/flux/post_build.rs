//! `spec.postBuild`: variables, put into each resource's text.

use std::borrow::Cow;
use std::collections::BTreeMap;

use base::{Context, Fault, Origin, Pos, Provenance, Result};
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

/// A ConfigMap takes only strings. A Secret gets a similar warning from every build.
fn warn_of_retyped_values(run: &Run, before: &Node, after: &Node) {
    let is_config_map = after.text_at(&["kind"]) == "ConfigMap" && after.text_at(&["apiVersion"]) == "v1";
    for entry in before.get("data").filter(|_| is_config_map).map_or(&[][..], Node::entries) {
        let value = entry.value.text().contains("${").then(|| after.at(&["data", entry.key.text()])).flatten();
        if value.is_some_and(|value| !value.is_null() && value.resolved_tag() != yaml::Tag::Str) {
            let warning = fault!(
                InvalidResource,
                "after variable substitution, `data.{}` of a ConfigMap is not a string",
                entry.key.shown()
            );
            run.warn(
                warning.at(entry.value.pos).hint("Flux drops the quotes here, so put quotes into the variable's value"),
            );
        }
    }
}

fn holds_dollar(node: &Node) -> bool {
    node.text().contains('$')
        || node.items().iter().any(holds_dollar)
        || node.entries().iter().any(|entry| holds_dollar(&entry.key) || holds_dollar(&entry.value))
}

/// The substitution in one resource.
struct Substitution<'a> {
    variables: &'a Variables,
    run: &'a Run<'a>,
    /// A changed value gets a position that leads to its variables too, for `explain` and `diff`.
    traces: bool,
}

/// A text with its variables put in.
struct Expanded<'a> {
    text: String,
    used: Vec<&'a Node>,
}

impl Variables {
    /// The text is read again afterwards, so a value can change its type.
    pub fn substitute(&self, run: &Run, resource: &mut Resource, traces: bool) -> Result<()> {
        let root = resource.root();
        let is_disabled = |section: &&str| root.text_at(&["metadata", section, SUBSTITUTE]) == "disabled";
        if ["labels", "annotations"].iter().any(is_disabled) || !holds_dollar(root) {
            return Ok(());
        }
        let substitution = Substitution { variables: self, run, traces };
        resource.edit(StepKind::Var.at(self.pos), |root| {
            let changed = substitution.apply(root)?;
            warn_of_retyped_values(run, root, &changed);
            *root = changed;
            Ok(())
        })?;
        resource.check_identity()
    }

    fn expand(&self, text: &str) -> Result<Expanded<'_>> {
        let mut used = Vec::new();
        let text = envsubst::expand(text, &mut |name| {
            let Some(value) = self.values.get(name) else {
                return (self.unset == UnsetVariables::Empty).then(String::new);
            };
            used.push(value);
            Some(value.text().to_owned())
        })?;
        Ok(Expanded { text, used })
    }
}

impl Substitution<'_> {
    fn apply(&self, root: &Node) -> Result<Node> {
        let secrecy = self.secrecy_of(root)?;
        let changed = self.variables.expand(&canonical(root)?).and_then(|expanded| read_detached(expanded.text));
        let changed =
            changed.and_then(|documents| yaml::through_json(documents.first().unwrap_or(root), Dialect::Yaml11));
        let mut changed = changed.map_err(|fault| {
            let broken = fault!(at root.pos, Substitution, "after variable substitution, this is not valid YAML");
            let broken = if secrecy.is_secret() { broken } else { broken.note(fault.message.clone()) };
            broken.hint("a value that starts with a character such as `*` or holds `: ` needs quotes of its own")
        })?;
        self.restore_marks(&yaml::through_json(root, Dialect::Resource)?, &mut changed)?;
        Ok(changed)
    }

    /// The mark of all that `node` becomes. It also finds the place of a faulty expression.
    fn secrecy_of(&self, node: &Node) -> Result<Secrecy> {
        let ledger = &self.run.ledger;
        let used = match node.text().contains('$').then(|| self.variables.expand(node.text())).transpose() {
            Ok(expanded) => expanded.map(|expanded| expanded.used).unwrap_or_default(),
            Err(fault) if node.secrecy.is_secret() => {
                let fault = Fault::new(fault.code, "this secret value holds a `${` that cannot be substituted");
                return Err(fault
                    .at(node.pos)
                    .hint(format!("the annotation `{SUBSTITUTE}: disabled` exempts the resource")));
            }
            Err(fault) => return Err(fault.at(node.pos)),
        };
        for entry in node.entries().iter().filter(|entry| entry.key.text().contains('$')) {
            if self.secrecy_of(&entry.key)?.is_secret() {
                bail!(at entry.key.pos, Substitution, "a secret variable cannot be put into a key, which is never hidden");
            }
        }
        let mut children = node.entries().iter().map(|entry| &entry.value).chain(node.items());
        let own = used.iter().fold(node.secrecy, |all, variable| ledger.join(all, variable.secrecy));
        children.try_fold(own, |all, child| Ok(ledger.join(all, self.secrecy_of(child)?)))
    }

    /// Gives each part of `new` the position and the secrecy of the part of `old` that it was made from.
    fn restore_marks(&self, old: &Node, new: &mut Node) -> Result<()> {
        new.pos = old.pos;
        let mut fields = BTreeMap::new();
        for entry in old.entries() {
            let key = entry.key.text();
            let key = if key.contains('$') {
                Cow::Owned(self.variables.expand(key).at(entry.key.pos)?.text)
            } else {
                key.into()
            };
            fields.insert(key, entry);
        }
        if old.is_map() && new.is_map() && new.entries().iter().all(|entry| fields.contains_key(entry.key.text())) {
            for entry in new.entries_mut().into_iter().flat_map(|entries| entries.make_mut()) {
                let before = fields[entry.key.text()];
                (entry.key.pos, entry.key.secrecy) = (before.key.pos, before.key.secrecy);
                self.restore_marks(&before.value, &mut entry.value)?;
            }
        } else if let Some(items) = new.items_mut().filter(|items| old.is_seq() && items.len() == old.items().len()) {
            let mut pairs = old.items().iter().zip(items.make_mut());
            pairs.try_for_each(|(before, item)| self.restore_marks(before, item))?;
        } else {
            let (pos, secrecy) = (self.position_of(old)?, self.secrecy_of(old)?);
            new.for_each_scalar_mut(&mut |scalar| (scalar.pos, scalar.secrecy) = (pos, secrecy));
        }
        Ok(())
    }

    /// A position that resolves to that of `old`, and for which the variables in it count as printed values.
    fn position_of(&self, old: &Node) -> Result<Pos> {
        let used =
            if self.traces && old.text().contains('$') { self.variables.expand(old.text())?.used } else { Vec::new() };
        if used.is_empty() {
            return Ok(old.pos);
        }
        let origin = |(at, variable): (u32, &&Node)| Origin {
            range: at..at + 1,
            template: old.pos,
            is_literal: false,
            value: variable.pos,
        };
        let provenance = Provenance::Generated { label: "a value with variables".to_owned(), by: old.pos };
        Ok(self
            .run
            .sources
            .add_traced(provenance, "$".repeat(used.len()), (0..).zip(&used).map(origin).collect())?
            .pos(0))
    }
}
