//! What a resource's kind and annotations say about its placeholders.

use std::collections::BTreeSet;

use base::{Context, Result, go};
use yaml::Node;

use super::store::{KvVersion, Lookup};
use super::syntax::{self, Placeholder};
use crate::model::resource::metadata;

pub const IGNORE: &str = "avp.kubernetes.io/ignore";
const PATH: &str = "avp.kubernetes.io/path";
const SECRET_VERSION: &str = "avp.kubernetes.io/secret-version";
const KV_VERSION: &str = "avp.kubernetes.io/kv-version";
const REMOVE_MISSING: &str = "avp.kubernetes.io/remove-missing";

/// The default is for a chart's values.
#[derive(Default)]
pub struct Rules<'a> {
    /// The secret that `<KEY>` refers to. Without one, only `<path:...>` is a placeholder.
    pub annotated: Option<Lookup>,
    pub kv_version: Option<KvVersion>,
    /// An entry whose key the secret lacks is dropped.
    pub removes_missing: bool,
    /// The kind has only strings for values.
    pub is_textual: bool,
    /// Text that is no placeholder within a secret value, because it came out of one.
    pub lookalikes: Option<&'a BTreeSet<String>>,
    looks_into_base64: bool,
}

impl<'a> Rules<'a> {
    /// `None` for a resource that is to be left alone. Unless `enabled`, no other annotation counts.
    pub fn of(root: &Node, enabled: bool, lookalikes: &'a BTreeSet<String>) -> Result<Option<Rules<'a>>> {
        let annotation = |name| metadata::annotation(root, name).filter(|value| !value.text().is_empty());
        let is_on = |name| annotation(name).filter(|value| go::parse_bool(value.text()) == Some(true));
        if is_on(IGNORE).is_some() {
            return Ok(None);
        }
        let kind = root.text_at(&["kind"]);
        let is_textual = matches!(kind, "Secret" | "ConfigMap");
        let looks_into_base64 = kind == "Secret";
        let mut rules = Rules { is_textual, lookalikes: Some(lookalikes), looks_into_base64, ..Rules::default() };
        if !enabled {
            return Ok(Some(rules));
        }
        if let Some(value) = is_on(REMOVE_MISSING) {
            if !is_textual {
                bail!(at value.pos, PlaceholderAnnotation, "`{REMOVE_MISSING}` is for Secrets and ConfigMaps alone");
            }
            rules.removes_missing = true;
        }
        rules.kv_version =
            annotation(KV_VERSION).map(|value| KvVersion::parse(value.text(), KV_VERSION).at(value.pos)).transpose()?;
        rules.annotated = annotation(PATH).map(|path| Lookup {
            path: path.text().to_owned(),
            version: annotation(SECRET_VERSION).map(|version| version.text().to_owned()),
            kv_version: rules.kv_version,
            key: None,
        });
        Ok(Some(rules))
    }

    /// The text that a Secret's value is the base64 of, if it could hold a placeholder.
    pub fn decoded(&self, scalar: &Node) -> Option<String> {
        let encoded = Some(scalar.text()).filter(|_| self.looks_into_base64)?;
        let bytes = go::decode_base64(encoded).filter(|bytes| bytes.contains(&b'<'))?;
        str::from_utf8(&bytes).ok().map(str::to_owned)
    }

    /// Adds the placeholders in and below `node` to `found`.
    #[inline]
    pub fn collect(&self, node: &Node, found: &mut Vec<Result<Placeholder>>) {
        if !self.looks_into_base64 && !node.may_hold_angle_bracket() {
            return;
        }
        if !node.is_scalar() {
            self.collect_below(node, found);
        } else {
            found.extend(syntax::find(self.decoded(node).as_deref().unwrap_or(node.text()), node, self));
        }
    }

    fn collect_below(&self, node: &Node, found: &mut Vec<Result<Placeholder>>) {
        node.items().iter().for_each(|item| self.collect(item, found));
        for entry in node.entries() {
            if entry.key.may_hold_angle_bracket() && entry.key.text().contains(syntax::OPENING) {
                found.push(Err(fault!(at entry.key.pos, PlaceholderSyntax, "a placeholder cannot stand in a key")));
            }
            self.collect(&entry.value, found);
        }
    }
}
