//! What a release sets: values files, inline values and parameters.

mod parameter;
pub(super) mod tree;

use base::{Pos, Result};
use yaml::{Dialect, Node, Tag};

pub use parameter::{Parameter, ParameterKind, is_integer};
pub use tree::normalize;

use super::{Chart, Renderer};
use crate::host::File;
use crate::secrets::{SecretMode, placeholder};
use crate::sops;

/// A shorter secret, such as `1`, turns up in any text by chance.
const SHORTEST_TELLING_SECRET: usize = 4;

/// Layers of values, of which later ones win. The placeholders in each are resolved as it is added.
#[derive(Clone)]
pub struct Values(Node);

impl Default for Values {
    fn default() -> Values {
        Values(Node::empty_map(Pos::NONE))
    }
}

impl Values {
    /// The chart's own values.yaml as the first layer, which is how kustomize calls helm.
    pub fn of_chart(renderer: Renderer, chart: &Chart) -> Result<Values> {
        let mut values = Values::default();
        let file = chart.content.values_file.as_ref();
        let is_encrypted = file.is_some_and(|it| sops::is_encrypted(it.path().unwrap_or_default(), it.text.as_bytes()));
        match if is_encrypted { chart.file(renderer.run, "values.yaml")? } else { None } {
            Some(file) => values.merge(renderer, &read_values(renderer, file)?)?,
            None => values.0 = resolved(renderer, chart.defaults.clone())?,
        }
        Ok(values)
    }

    /// Adds a map, as `helm -f` does.
    pub fn merge(&mut self, renderer: Renderer, layer: &Node) -> Result<()> {
        self.0 = tree::overlay(&self.0, &resolved(renderer, normalize(layer)?)?);
        Ok(())
    }

    /// Sets one value, as `helm --set` does.
    pub fn set(&mut self, renderer: Renderer, parameter: &Parameter) -> Result<()> {
        let mut value = resolved(renderer, parameter.parse_value()?)?;
        if parameter.kind == ParameterKind::String && value.is_scalar() {
            value = Node::string(value.shared_text(), value.pos).with_secrecy(value.secrecy);
        }
        *parameter.place(&mut self.0)? = value;
        Ok(())
    }

    /// Adds values that are joined already.
    pub fn overlay(&mut self, later: &Values) {
        self.0 = tree::overlay(&self.0, &later.0);
    }

    pub fn node(&self) -> &Node {
        &self.0
    }
}

/// `values` with stored values for its placeholders, and still in normal form.
fn resolved(renderer: Renderer, mut values: Node) -> Result<Node> {
    match placeholder::resolve_values(renderer.placeholders, &mut values)? {
        true => yaml::through_json(&values, Dialect::Yaml11),
        false => Ok(values),
    }
}

/// The values in `file`, decrypted as the secret mode says. Of several documents the later ones win.
pub fn read_values(renderer: Renderer, file: File) -> Result<Node> {
    let is_encrypted = sops::is_encrypted(&file.path, &file.bytes);
    if is_encrypted && renderer.secrets.mode == SecretMode::Keep {
        let warning =
            fault!(EncryptedValues, "the chart gets the values in `{}` still encrypted", renderer.label(&file.path));
        renderer.run.warn(warning.in_file(&file.path).hint("`--secrets decrypt` or `--secrets seal` decrypts them"));
    }
    let has_merge_keys = !is_encrypted && tree::has_merge_keys(&file.bytes);
    let documents = match has_merge_keys {
        true => tree::read(&*file.into_source(renderer.run)?)?,
        false => renderer.secrets.documents(file)?,
    };
    match &documents[..] {
        // kustomize joins it with inline values as it is written.
        [only] if only.is_map() && !has_merge_keys => Ok(only.clone()),
        _ => tree::of_documents(&documents),
    }
}

pub fn secrets(values: &Node) -> Vec<&Node> {
    let mut found = Vec::new();
    values.for_each_scalar(&mut |scalar| found.extend(Some(scalar).filter(|scalar| scalar.secrecy.is_secret())));
    found
}

pub fn quotes_any(text: &str, secrets: &[&Node]) -> bool {
    secrets
        .iter()
        .map(|secret| secret.text())
        .any(|secret| secret.len() >= SHORTEST_TELLING_SECRET && text.contains(secret))
}

/// `values` with something of the same type in place of each secret.
pub fn with_stand_ins(values: &Node) -> Node {
    let mut values = values.clone();
    values.for_each_scalar_mut(&mut |scalar| {
        if scalar.secrecy.is_secret() {
            let stand_in = match scalar.resolved_tag() {
                Tag::Null => "null",
                Tag::Bool => "true",
                Tag::Int | Tag::Float => "1",
                _ => yaml::REDACTED,
            };
            *scalar = Node::plain(stand_in, scalar.pos);
        }
    });
    values
}

/// A database's encrypted user name is often the chart's or the release's name too, which gives nothing away.
pub fn private<'a>(secrets: &[&'a Node], public: &[&str]) -> Vec<&'a Node> {
    secrets.iter().copied().filter(|secret| !public.iter().any(|name| name.contains(secret.text()))).collect()
}
