//! Fills parameters into strings, as Go templates or in the old `{{name}}` syntax.

use std::sync::LazyLock;

use base::Result;
use gotemplate::{Evaluator, MissingKey, Options, Syntax, Templates, Value};
use yaml::{Entry, Node, Style, Tag, Text};

use super::functions;
use super::parameters::Parameters;
use crate::helm::{Renderer, TemplateHost};
use crate::host::Run;

static SYNTAX: LazyLock<Syntax> =
    LazyLock::new(|| Syntax::new(sprig::functions().without(&["getHostByName"]).with(functions::ALL)));

/// What a [`Templater`] borrows.
pub struct Environment<'a> {
    run: &'a Run<'a>,
    host: TemplateHost<'a>,
    templates: Templates,
}

impl<'a> Environment<'a> {
    /// The clock and the random numbers are those that `charts` would get.
    pub fn new(charts: Renderer<'a>) -> Environment<'a> {
        Environment { run: charts.run, host: TemplateHost::new(charts, false), templates: Templates::default() }
    }
}

pub struct Templater<'a> {
    pub run: &'a Run<'a>,
    pub is_go: bool,
    evaluator: Evaluator<'a>,
}

impl<'a> Templater<'a> {
    pub fn new(environment: &'a Environment<'a>, is_go: bool, stated: &[Text]) -> Result<Templater<'a>> {
        let mut options = Options::default();
        for option in stated.iter().filter(|_| is_go) {
            options.missing_key = match option.strip_prefix("missingkey=") {
                Some("default" | "invalid") => MissingKey::NoValue,
                Some("zero") => MissingKey::Zero,
                Some("error") => MissingKey::Error,
                _ => bail!(at option.pos, InvalidValue, "the only option is `missingkey=error`, `=zero` or `=default`"),
            };
        }
        let Environment { run, host, templates } = environment;
        Ok(Templater { run, is_go, evaluator: Evaluator::new(templates, &SYNTAX, host, options) })
    }

    pub fn value(&self, node: &Node) -> Result<Value> {
        functions::value_of(&self.evaluator, node)
    }

    /// Fills in each string by itself, keys too. As in Argo CD, a field that is null is dropped.
    pub fn fill(&mut self, tree: &Node, parameters: &Parameters) -> Result<Node> {
        if tree.is_seq() {
            let items = tree.items().iter().map(|item| self.fill(item, parameters));
            return Ok(Node::seq(items.collect::<Result<Vec<_>>>()?, tree.pos));
        } else if !tree.is_map() {
            return self.fill_text(tree, parameters);
        }
        let mut entries = Vec::with_capacity(tree.entries().len());
        for Entry { key, value } in tree.entries().iter().filter(|entry| !entry.value.is_null()) {
            let key = self.fill_text(key, parameters)?;
            if key.secrecy.is_secret() {
                bail!(at key.pos, EncryptedField, "an encrypted value cannot go into a key, which is never secret");
            }
            entries.push(Entry { key, value: self.fill(value, parameters)? });
        }
        Ok(Node::new(yaml::Value::map(entries.into(), Style::Plain), tree.pos))
    }

    pub fn fill_text(&mut self, written: &Node, parameters: &Parameters) -> Result<Node> {
        if !written.text().contains("{{") {
            return Ok(written.clone());
        }
        let (text, secrecy) = if self.is_go {
            let template = Value::from(written.text()).with_origin(written.pos, written.secrecy);
            let filled = self.evaluator.evaluate(&template, &parameters.map.clone().into())?;
            (filled.text().into_owned(), self.evaluator.deep_secrecy(&filled)?)
        } else {
            self.substitute(written, parameters)
        };
        Ok(Node::tagged(text, Tag::Str, written.pos).with_secrecy(secrecy))
    }

    /// A name that is unknown, or whose value is not a string, stays as it is written.
    fn substitute(&self, written: &Node, parameters: &Parameters) -> (String, yaml::Secrecy) {
        let (mut text, mut secrecy, mut rest) = (String::new(), written.secrecy, written.text());
        while let Some((before, (name, after))) =
            rest.split_once("{{").and_then(|(a, b)| Some((a, b.split_once("}}")?)))
        {
            match parameters.map.get(name.trim()).filter(|value| value.as_str().is_some()) {
                Some(value) => {
                    text.extend([before, &value.text()]);
                    secrecy = self.run.ledger.join(secrecy, value.secrecy);
                }
                None => text.extend([before, "{{", name, "}}"]),
            }
            rest = after;
        }
        (text + rest, secrecy)
    }
}
