//! One thing that is rendered.

use std::fmt;
use std::sync::Arc;

use base::{Code, Fault, Pos};
use ecow::EcoString;
use serde::Serialize;
use yaml::Node;

use super::index::Owner;
use super::objects::Object;

/// Tells a unit from the others of its cluster. A name that is secret is masked.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct UnitId {
    pub kind: &'static str,
    #[serde(skip_serializing_if = "str::is_empty")]
    #[cfg_attr(test, ts(as = "Option<String>", optional))]
    pub namespace: EcoString,
    /// For an entry or an overlay, its folder from the repository's top.
    #[cfg_attr(test, ts(type = "string"))]
    pub name: EcoString,
}

/// How a unit is rendered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Recipe {
    /// A folder with a kustomization, as `build` renders it.
    Overlay(String),
    /// The folder that a cluster starts from.
    Entry(String),
    FluxKustomization,
    ResourceSet,
    HelmRelease,
    Application,
    ApplicationSet,
}

/// Where a unit's objects go.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Destination {
    /// Empty for the cluster that holds the unit.
    #[serde(skip_serializing_if = "str::is_empty")]
    #[cfg_attr(test, ts(as = "Option<String>", optional))]
    pub cluster: EcoString,
    /// The namespace of the objects that name none.
    #[serde(skip_serializing_if = "str::is_empty")]
    #[cfg_attr(test, ts(as = "Option<String>", optional))]
    pub namespace: EcoString,
}

#[derive(Clone)]
pub struct Unit {
    pub id: UnitId,
    pub recipe: Recipe,
    pub destination: Destination,
    /// The unit whose output declares this one.
    pub owner: Option<UnitId>,
    /// Empty for an entry or an overlay.
    pub(super) declaration: Arc<Object>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnitState"))]
pub enum State {
    Rendered,
    Suspended,
    /// Its generators need a service, or Argo CD does not look in its namespace.
    Skipped,
    /// A source, ConfigMap or Secret is not available.
    Missing,
    NeedsKey,
    Failed,
}

impl Recipe {
    pub fn kind(&self) -> &'static str {
        match self {
            Recipe::Overlay(_) => "Overlay",
            Recipe::Entry(_) => "Entry",
            Recipe::FluxKustomization => "Kustomization",
            Recipe::ResourceSet => "ResourceSet",
            Recipe::HelmRelease => "HelmRelease",
            Recipe::Application => "Application",
            Recipe::ApplicationSet => "ApplicationSet",
        }
    }

    pub fn is_flux(&self) -> bool {
        matches!(self, Recipe::FluxKustomization | Recipe::ResourceSet | Recipe::HelmRelease)
    }
}

impl Unit {
    pub(super) fn new(recipe: Recipe, declaration: &Arc<Object>, destination: Destination) -> Unit {
        let (namespace, name) = declaration.shown_names();
        let id = UnitId { kind: recipe.kind(), namespace, name };
        Unit { id, recipe, destination, owner: None, declaration: declaration.clone() }
    }

    /// An entry or an overlay.
    pub(super) fn of_folder(recipe: Recipe, name: &str) -> Unit {
        let id = UnitId { kind: recipe.kind(), namespace: EcoString::new(), name: name.into() };
        Unit { id, recipe, destination: Destination::default(), owner: None, declaration: Arc::new(Object::empty()) }
    }

    /// Where the unit's name is written.
    pub fn declared_at(&self) -> Pos {
        self.declaration.name_pos()
    }

    /// The object that declares the unit, as its owner made it. Its values may be secret.
    pub fn declaration(&self) -> &Node {
        self.declaration.root()
    }

    pub fn is_suspended(&self) -> bool {
        self.recipe.is_flux() && self.declaration.is_true(&["spec", "suspend"])
    }

    /// Whether an object that leaves the unit's output is deleted from the cluster.
    pub fn prunes(&self) -> bool {
        match self.recipe {
            Recipe::Overlay(_) => false,
            Recipe::Entry(_) | Recipe::ResourceSet | Recipe::HelmRelease | Recipe::ApplicationSet => true,
            Recipe::FluxKustomization => self.declaration.is_true(&["spec", "prune"]),
            Recipe::Application => self.declaration.is_true(&["spec", "syncPolicy", "automated", "prune"]),
        }
    }

    /// The Kustomizations or HelmReleases that Flux waits for, each with the place that names it.
    pub fn depends_on(&self) -> Vec<(UnitId, Pos)> {
        let waits = matches!(self.recipe, Recipe::FluxKustomization | Recipe::HelmRelease);
        let entries = self.declaration().at(&["spec", "dependsOn"]).filter(|_| waits).map_or(&[][..], Node::items);
        let dependency = |entry: &Node| {
            let field = |key| entry.get(key).filter(|it| !it.is_null()).map(Node::shown).filter(|it| !it.is_empty());
            let namespace = field("namespace").map_or_else(|| self.id.namespace.clone(), EcoString::from);
            (UnitId { kind: self.id.kind, namespace, name: field("name").unwrap_or_default().into() }, entry.pos)
        };
        entries.iter().map(dependency).collect()
    }
}

impl Owner {
    /// Kustomizations come first, then ResourceSets, then HelmReleases.
    pub(super) fn of(unit: &Unit) -> Owner {
        let order = match unit.recipe {
            Recipe::Entry(_) => return Owner::Unit(0, "flux-system".into(), "flux-system".into(), 1),
            Recipe::Overlay(_) | Recipe::FluxKustomization => 0,
            Recipe::ResourceSet => 1,
            Recipe::HelmRelease => 2,
            Recipe::ApplicationSet => 3,
            Recipe::Application => 4,
        };
        Owner::Unit(order, unit.declaration.key.namespace.clone(), unit.declaration.key.name.clone(), 0)
    }
}

impl State {
    pub fn as_str(self) -> &'static str {
        match self {
            State::Rendered => "rendered",
            State::Suspended => "suspended",
            State::Skipped => "skipped",
            State::Missing => "missing",
            State::NeedsKey => "needs-key",
            State::Failed => "failed",
        }
    }

    /// The state of a unit that ended with `fault`.
    pub fn after(fault: &Fault) -> State {
        use Code::*;
        match fault.code {
            NeedsKey | SopsNoKey => State::NeedsKey,
            NeedsService | NotWatched => State::Skipped,
            Unsupported | SourceNotFound | RemoteCertificate | RemoteCredentials | RemoteDenied | RemoteFailed
            | RemoteHostKey | RemoteKeyRefused | RemoteLoginRefused | RemoteNotFound | RemoteOffline
            | RemoteProgramMissing | RemoteTimeout | RemoteUnavailable | RemoteUnreachable => State::Missing,
            _ => State::Failed,
        }
    }
}

impl fmt::Display for UnitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{slash}{}", self.kind, self.namespace, self.name)
    }
}
