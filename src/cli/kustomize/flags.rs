//! The arguments that several of the `edit` commands share.

use base::Result;

use crate::kustomize::edit::{Editor, GeneratorName, Patch, Sources};
use crate::kustomize::generate::DataKind;

/// kustomize makes no difference between an empty value and none.
pub fn text(value: &Option<String>) -> &str {
    value.as_deref().unwrap_or_default()
}

#[derive(clap::Args)]
pub struct Paths {
    /// Paths or globs
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<String>,
}

#[derive(clap::Args)]
pub struct Pairs {
    /// The value may be left out
    #[arg(value_name = "KEY:VALUE", required = true)]
    pub pairs: Vec<String>,
}

#[derive(clap::Args)]
pub struct Keys {
    /// Keys, separated by commas
    #[arg(value_name = "KEYS", required = true, num_args = 1, value_delimiter = ',')]
    pub keys: Vec<String>,
    /// Pass over a key that is not there
    #[arg(short, long)]
    pub ignore_non_existence: bool,
}

#[derive(clap::Args)]
pub struct BuildMetadata {
    /// Options, separated by commas
    #[arg(required = true, num_args = 1, value_delimiter = ',')]
    #[arg(value_parser = ["originAnnotations", "transformerAnnotations", "managedByLabel"])]
    pub options: Vec<String>,
}

#[derive(clap::Args)]
pub struct PatchFlags {
    /// The patch's file
    #[arg(long, value_name = "FILE")]
    path: Option<String>,
    /// The patch itself
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    patch: Option<String>,
    /// The target's API group
    #[arg(long)]
    group: Option<String>,
    /// The target's API version
    #[arg(long)]
    version: Option<String>,
    /// The target's kind
    #[arg(long)]
    kind: Option<String>,
    /// The target's name
    #[arg(long)]
    name: Option<String>,
    /// The target's namespace
    #[arg(long)]
    namespace: Option<String>,
    /// The target's label selector
    #[arg(long, value_name = "SELECTOR")]
    label_selector: Option<String>,
    /// The target's annotation selector
    #[arg(long, value_name = "SELECTOR")]
    annotation_selector: Option<String>,
}

impl PatchFlags {
    pub fn patch(&self) -> Patch<'_> {
        let target = vec![
            ("group", text(&self.group)),
            ("version", text(&self.version)),
            ("kind", text(&self.kind)),
            ("name", text(&self.name)),
            ("namespace", text(&self.namespace)),
            ("labelSelector", text(&self.label_selector)),
            ("annotationSelector", text(&self.annotation_selector)),
        ];
        Patch { path: text(&self.path), text: text(&self.patch), target }
    }
}

#[derive(clap::Args)]
pub struct Generator {
    /// The generator's name
    name: String,
    /// The generator's namespace
    #[arg(long)]
    namespace: Option<String>,
}

impl Generator {
    fn id(&self, kind: DataKind) -> GeneratorName<'_> {
        GeneratorName { kind, name: &self.name, namespace: text(&self.namespace) }
    }

    /// The name may be several, separated by commas.
    pub fn remove(&self, editor: &mut Editor, kind: DataKind) -> Result<()> {
        let ids: Vec<_> = self.name.split(',').map(|name| GeneratorName { name, ..self.id(kind) }).collect();
        editor.remove_generators(&ids)
    }
}

#[derive(clap::Args)]
pub struct AddGenerator {
    #[command(flatten)]
    generator: Generator,
    /// An item for `literals`; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    from_literal: Vec<String>,
    /// Files or globs for `files`, separated by commas; repeatable
    #[arg(long, value_name = "[KEY=]PATH", value_delimiter = ',')]
    from_file: Vec<String>,
    /// A file for `envs`
    #[arg(long, value_name = "FILE")]
    from_env_file: Option<String>,
    /// Add no hash to the name
    #[arg(long = "disableNameSuffixHash")]
    disables_hash: bool,
}

impl AddGenerator {
    pub fn apply(&self, editor: &mut Editor, kind: DataKind, behavior: &str, secret_type: &str) -> Result<()> {
        let sources = Sources {
            literals: &self.from_literal,
            files: &self.from_file,
            env_file: text(&self.from_env_file),
            disables_hash: self.disables_hash,
            behavior,
            secret_type,
        };
        editor.add_generator(self.generator.id(kind), &sources)
    }
}

#[derive(clap::Args)]
pub struct SetGenerator {
    #[command(flatten)]
    generator: Generator,
    /// A new value for a literal that the generator has; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    from_literal: Vec<String>,
    /// Move the generator to this namespace
    #[arg(long, value_name = "NAMESPACE")]
    new_namespace: Option<String>,
}

impl SetGenerator {
    pub fn apply(&self, editor: &mut Editor, kind: DataKind) -> Result<()> {
        editor.set_generator(self.generator.id(kind), &self.from_literal, text(&self.new_namespace))
    }
}
