//! The annotations that `buildMetadata` asks for: where each resource came from, and what ran over it.

use base::{Pos, Result, path};
use serde::Deserialize;
use yaml::{Layout, Node, printed};

use crate::kustomize::config::Kustomization;
use crate::model::resource::{Resource, ResourceSet, StepKind, metadata};
use crate::remote::Fetched;

#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct Origin {
    /// From the top of the build, or of the repository.
    path: String,
    repo: String,
    #[serde(rename = "ref")]
    reference: String,
    /// For a generator or transformer: the apiVersion, kind, name and namespace of its configuration, in `path`.
    #[serde(skip)]
    configured_by: Option<[String; 4]>,
}

impl Origin {
    pub fn start(top: &Kustomization) -> Option<Origin> {
        (!top.build_metadata.is_empty()).then(Origin::default)
    }

    /// The origin of what `entry` names.
    pub fn below(&self, entry: &str, fetched: Option<&Fetched>) -> Origin {
        match fetched.filter(|fetched| !fetched.repository.is_empty()) {
            Some(Fetched { repository, reference, inner_path, .. }) => Origin {
                path: inner_path.clone(),
                repo: repository.clone(),
                reference: reference.clone(),
                configured_by: None,
            },
            None if self.path.is_empty() => Origin { path: path::clean(entry), ..self.clone() },
            None => Origin { path: path::clean(&format!("{}/{entry}", self.path)), ..self.clone() },
        }
    }

    /// The origin of a field of the kustomization `file`, which kustomize runs as the built-in plugin `kind`.
    pub fn of_field(&self, file: &str, kind: &str) -> Origin {
        Origin {
            configured_by: Some(["builtin", kind, "", ""].map(str::to_owned)),
            ..self.below(path::file_name(file), None)
        }
    }

    /// The origin of the plugin that `config` configures, from the annotation that it got as it was loaded.
    pub fn of_plugin(config: &Resource) -> Option<Origin> {
        let text = metadata::annotation(config.root(), metadata::ORIGIN)?.text();
        let loaded: Origin = yaml::from_node(printed::read_detached(text).ok()?.first()?).ok()?;
        let id = config.id();
        Some(Origin {
            configured_by: Some([&id.api_version, &id.kind, &id.name, &id.namespace].map(String::from)),
            ..loaded
        })
    }

    fn node(&self) -> Node {
        let map = |fields: &[(&str, &str)]| {
            let present = fields.iter().filter(|(_, text)| !text.is_empty());
            Node::map(present.map(|(key, text)| (*key, Node::string(*text, Pos::NONE))), Pos::NONE)
        };
        let Some([api_version, kind, name, namespace]) = &self.configured_by else {
            return map(&[("path", &self.path), ("repo", &self.repo), ("ref", &self.reference)]);
        };
        let mut node = map(&[("repo", &self.repo), ("ref", &self.reference), ("configuredIn", &self.path)]);
        node.set(
            "configuredBy",
            map(&[("apiVersion", api_version), ("kind", kind), ("name", name), ("namespace", namespace)]),
        );
        node
    }

    pub fn stamp(&self, resource: &mut Resource) -> Result<()> {
        annotate(resource, metadata::ORIGIN, String::new(), &self.node(), false)
    }

    /// [`Origin::stamp`] for a generated resource, which may have brought an origin of its own.
    pub fn stamp_if_new(&self, resource: &mut Resource) -> Result<bool> {
        let is_new = metadata::annotation(resource.root(), metadata::ORIGIN).is_none();
        if is_new {
            annotate(resource, metadata::ORIGIN, String::new(), &self.node(), true)?;
        }
        Ok(is_new)
    }

    /// Records that this transformer has run. It is the origin of any resource that has none yet.
    pub fn stamp_transformation(&self, set: &mut ResourceSet) -> Result<()> {
        let item = Node::seq([self.node()], Pos::NONE);
        set.update_all(|resource| {
            if self.stamp_if_new(resource)? {
                return Ok(());
            }
            let earlier = metadata::annotation(resource.root(), metadata::TRANSFORMATIONS).map_or("", Node::text);
            annotate(resource, metadata::TRANSFORMATIONS, earlier.to_owned(), &item, true)
        })
    }
}

/// Sets an annotation to `text` followed by `value` as YAML. Where kustomize `rebuilds` the annotations to do so, the
/// others turn into text.
fn annotate(resource: &mut Resource, key: &str, mut text: String, value: &Node, rebuilds: bool) -> Result<()> {
    yaml::write_styled(value, None, Layout::KYAML, &mut text)?;
    let pos = resource.pos();
    resource.edit(StepKind::BuildMetadata.at(pos), |root| {
        metadata::set_annotation(root, key, Node::string(text, pos));
        if let Some(annotations) = root.at_mut(&["metadata", "annotations"]).filter(|_| rebuilds) {
            *annotations = metadata::overlay([&*annotations]).unwrap_or_else(|| Node::empty_map(pos));
        }
        Ok(())
    })
}
