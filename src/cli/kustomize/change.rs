//! The commands below `edit`.

use base::Result;

use super::flags::{self, AddGenerator, BuildMetadata, Generator, Keys, Pairs, PatchFlags, Paths, SetGenerator};
use crate::kustomize::edit::{Editor, PairsPlace};
use crate::kustomize::generate::DataKind;

#[derive(clap::Subcommand)]
pub enum Change {
    /// Add to the kustomization in the working folder
    #[command(
        subcommand,
        after_help = "Examples:
  overseal edit add resource 'manifests/*.yaml'
  overseal edit add label --without-selector team:shop
  overseal edit add configmap settings --from-literal=mode=fast"
    )]
    Add(Add),
    /// Set a field of the kustomization
    #[command(
        subcommand,
        after_help = "Examples:
  overseal edit set image web=registry.example.com/web:1.2.3
  overseal edit set namesuffix -- -blue"
    )]
    Set(Set),
    /// Remove from the kustomization
    #[command(
        subcommand,
        after_help = "Examples:
  overseal edit remove resource 'old/*.yaml'
  overseal edit remove patch --path replicas.yaml"
    )]
    Remove(Remove),
    /// Replace the kustomization's deprecated fields
    #[command(after_help = "Example:\n  overseal edit fix")]
    Fix {
        /// Also turn `vars` into `replacements`, which rewrites the files that use them
        #[arg(long)]
        vars: bool,
    },
}

#[derive(clap::Subcommand)]
#[command(rename_all = "lower")]
pub enum Add {
    /// Add files, folders or git URLs to `resources`
    Resource {
        #[command(flatten)]
        paths: Paths,
        /// Add the paths as they are written, whether or not they exist
        #[arg(long = "no-verify")]
        no_verify: bool,
    },
    /// Add folders to `resources`
    Base {
        /// Folders, separated by commas
        #[arg(required = true, num_args = 1, value_delimiter = ',')]
        folders: Vec<String>,
    },
    /// Add folders or git URLs to `components`
    Component(Paths),
    /// Add files to `generators`
    Generator(Paths),
    /// Add files to `transformers`
    Transformer(Paths),
    /// Add an entry to `patches`
    Patch(PatchFlags),
    /// Add to `commonLabels`, or to `labels`
    Label {
        #[command(flatten)]
        pairs: Pairs,
        /// Replace a label that is set already
        #[arg(short, long)]
        force: bool,
        /// Add to `labels`, so that selectors stay as they are
        #[arg(long = "without-selector")]
        without_selector: bool,
        /// With --without-selector, label the pod templates too
        #[arg(long = "include-templates", requires = "without_selector")]
        include_templates: bool,
    },
    /// Add to `commonAnnotations`
    Annotation {
        #[command(flatten)]
        pairs: Pairs,
        /// Replace an annotation that is set already
        #[arg(short, long)]
        force: bool,
    },
    /// Add an entry to `configMapGenerator`, or sources to an entry
    ConfigMap {
        #[command(flatten)]
        generator: AddGenerator,
        /// What to do about a base's ConfigMap of this name
        #[arg(long, value_parser = ["create", "merge", "replace"])]
        behavior: Option<String>,
    },
    /// Add an entry to `secretGenerator`, or sources to an entry
    Secret {
        #[command(flatten)]
        generator: AddGenerator,
        /// The type of a new Secret
        #[arg(long = "type", value_name = "TYPE", default_value = "Opaque")]
        secret_type: String,
    },
    /// Add options to `buildMetadata`
    BuildMetadata(BuildMetadata),
}

#[derive(clap::Subcommand)]
#[command(rename_all = "lower")]
pub enum Set {
    /// Set entries of `images`
    Image {
        /// `*` in the place of a part keeps the one that the entry has
        #[arg(value_name = "[NAME=]IMAGE[:TAG][@DIGEST]", required = true)]
        images: Vec<String>,
    },
    /// Set entries of `replicas`
    Replicas {
        #[arg(value_name = "NAME=COUNT", required = true)]
        counts: Vec<String>,
    },
    /// Set `namespace`
    Namespace { value: String },
    /// Set `namePrefix`
    NamePrefix { value: String },
    /// Set `nameSuffix`
    NameSuffix { value: String },
    /// Set keys of `commonLabels`
    Label(Pairs),
    /// Set keys of `commonAnnotations`
    Annotation(Pairs),
    /// Change an entry of `configMapGenerator`
    ConfigMap(SetGenerator),
    /// Change an entry of `secretGenerator`
    Secret(SetGenerator),
    /// Set `buildMetadata`
    BuildMetadata(BuildMetadata),
}

#[derive(clap::Subcommand)]
#[command(rename_all = "lower")]
pub enum Remove {
    /// Remove entries of `resources`
    Resource(Paths),
    /// Remove entries of `components`
    Component(Paths),
    /// Remove entries of `transformers`
    Transformer(Paths),
    /// Remove the entry of `patches` that has just these fields
    Patch(PatchFlags),
    /// Remove keys of `commonLabels`
    Label(Keys),
    /// Remove keys of `commonAnnotations`
    Annotation(Keys),
    /// Remove entries of `configMapGenerator`, whose names are separated by commas
    ConfigMap(Generator),
    /// Remove entries of `secretGenerator`, whose names are separated by commas
    Secret(Generator),
    /// Remove options of `buildMetadata`
    BuildMetadata(BuildMetadata),
}

impl Change {
    pub fn apply(&self, editor: &mut Editor) -> Result<()> {
        match self {
            Change::Add(command) => command.apply(editor),
            Change::Set(command) => command.apply(editor),
            Change::Remove(command) => command.apply(editor),
            Change::Fix { vars } => editor.fix(*vars),
        }
    }
}

impl Add {
    fn apply(&self, editor: &mut Editor) -> Result<()> {
        match self {
            Add::Resource { paths, no_verify } => editor.add_sources("resources", &paths.paths, !no_verify),
            Add::Base { folders } => editor.add_bases(folders),
            Add::Component(Paths { paths }) => editor.add_sources("components", paths, true),
            Add::Generator(Paths { paths }) => editor.add_files("generators", paths),
            Add::Transformer(Paths { paths }) => editor.add_files("transformers", paths),
            Add::Patch(flags) => editor.add_patch(&flags.patch()),
            &Add::Label { ref pairs, force, without_selector, include_templates } => {
                let place =
                    if without_selector { PairsPlace::Labels { include_templates } } else { PairsPlace::CommonLabels };
                editor.add_pairs(place, &pairs.pairs, force)
            }
            Add::Annotation { pairs, force } => editor.add_pairs(PairsPlace::CommonAnnotations, &pairs.pairs, *force),
            Add::ConfigMap { generator, behavior } => {
                generator.apply(editor, DataKind::ConfigMap, flags::text(behavior), "")
            }
            Add::Secret { generator, secret_type } => generator.apply(editor, DataKind::Secret, "", secret_type),
            Add::BuildMetadata(BuildMetadata { options }) => editor.add_build_metadata(options),
        }
    }
}

impl Set {
    fn apply(&self, editor: &mut Editor) -> Result<()> {
        match self {
            Set::Image { images } => editor.set_images(images)?,
            Set::Replicas { counts } => editor.set_replicas(counts)?,
            Set::Namespace { value } => editor.set_text("namespace", value),
            Set::NamePrefix { value } => editor.set_text("namePrefix", value),
            Set::NameSuffix { value } => editor.set_text("nameSuffix", value),
            Set::Label(Pairs { pairs }) => editor.add_pairs(PairsPlace::CommonLabels, pairs, true)?,
            Set::Annotation(Pairs { pairs }) => editor.set_annotations(pairs)?,
            Set::ConfigMap(flags) => flags.apply(editor, DataKind::ConfigMap)?,
            Set::Secret(flags) => flags.apply(editor, DataKind::Secret)?,
            Set::BuildMetadata(BuildMetadata { options }) => editor.set_build_metadata(options),
        }
        Ok(())
    }
}

impl Remove {
    fn apply(&self, editor: &mut Editor) -> Result<()> {
        match self {
            Remove::Resource(Paths { paths }) => editor.remove_paths("resources", paths)?,
            Remove::Component(Paths { paths }) => editor.remove_paths("components", paths)?,
            Remove::Transformer(Paths { paths }) => editor.remove_paths("transformers", paths)?,
            Remove::Patch(flags) => editor.remove_patch(&flags.patch())?,
            Remove::Label(it) => editor.remove_pairs(PairsPlace::CommonLabels, &it.keys, it.ignore_non_existence)?,
            Remove::Annotation(it) => {
                editor.remove_pairs(PairsPlace::CommonAnnotations, &it.keys, it.ignore_non_existence)?;
            }
            Remove::ConfigMap(generator) => generator.remove(editor, DataKind::ConfigMap)?,
            Remove::Secret(generator) => generator.remove(editor, DataKind::Secret)?,
            Remove::BuildMetadata(BuildMetadata { options }) => editor.remove_build_metadata(options),
        }
        Ok(())
    }
}
