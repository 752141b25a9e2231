//! The entries of a kustomization's lists.

use std::collections::BTreeMap;

use base::{Result, path};
use ecow::EcoString;
use serde::Deserialize;
use yaml::{Located, Text};

use crate::model::field::FieldSpec;
use crate::model::resource::Target;

pub type Pairs = BTreeMap<EcoString, Text>;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Metadata {
    pub name: Text,
    pub namespace: Text,
    pub labels: Pairs,
    pub annotations: Pairs,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Patch {
    pub path: Text,
    pub patch: Text,
    pub target: Option<Located<Target>>,
    pub options: PatchOptions,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PatchOptions {
    pub allow_name_change: bool,
    pub allow_kind_change: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Labels {
    pub pairs: Pairs,
    pub include_selectors: bool,
    pub include_templates: bool,
    pub fields: Vec<FieldSpec>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Image {
    pub name: Text,
    pub new_name: Text,
    pub tag_suffix: Text,
    pub new_tag: Text,
    pub digest: Text,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Replicas {
    pub name: Text,
    pub count: Located<i64>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Replacement {
    /// A file of replacements, in place of the other fields.
    pub path: Text,
    pub source: Option<Located<ReplacementSource>>,
    pub source_value: Option<Text>,
    pub targets: Option<Vec<Located<ReplacementTarget>>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ReplacementSource {
    pub group: EcoString,
    pub version: EcoString,
    pub kind: EcoString,
    pub name: EcoString,
    pub namespace: EcoString,
    pub field_path: Text,
    pub options: FieldOptions,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ReplacementTarget {
    pub select: Option<Target>,
    pub reject: Vec<Target>,
    pub field_paths: Vec<Text>,
    pub options: FieldOptions,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FieldOptions {
    pub delimiter: EcoString,
    pub index: i64,
    pub create: bool,
    /// kustomize accepts this field and does nothing with it.
    #[serde(rename = "encoding")]
    _encoding: EcoString,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Var {
    pub name: Text,
    pub objref: VarObject,
    pub fieldref: VarField,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct VarObject {
    pub api_version: EcoString,
    pub group: EcoString,
    pub version: EcoString,
    pub kind: EcoString,
    pub name: EcoString,
    pub namespace: EcoString,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct VarField {
    pub field_path: Text,
}

/// An entry of `configMapGenerator` or `secretGenerator`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Generator {
    pub name: Text,
    pub namespace: Text,
    pub behavior: Text,
    pub literals: Vec<Text>,
    pub files: Vec<Text>,
    pub envs: Vec<Text>,
    pub env: Text,
    pub options: GeneratorOptions,
    /// For Secrets alone.
    #[serde(rename = "type")]
    pub secret_type: Option<Text>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct GeneratorOptions {
    pub labels: Pairs,
    pub annotations: Pairs,
    pub disable_name_suffix_hash: bool,
    pub immutable: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct SortOptions {
    pub order: Text,
    pub legacy_sort_options: Option<KindOrder>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct KindOrder {
    pub order_first: Vec<EcoString>,
    pub order_last: Vec<EcoString>,
}

/// Splits `key=path`. A bare path has its file's name as the key.
pub fn split_file_entry(entry: &Text) -> Result<(&str, Text)> {
    match entry.split_once('=') {
        None => Ok((path::file_name(entry), entry.clone())),
        Some((key, path)) if !key.is_empty() && !path.is_empty() && !path.contains('=') => {
            Ok((key, Text { text: path.into(), ..entry.clone() }))
        }
        Some(_) => {
            bail!(at entry.pos, BadFileEntry, "a file entry must be `path` or `key=path`, with no other `=`")
        }
    }
}
