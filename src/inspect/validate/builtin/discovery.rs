//! Which kinds a version of Kubernetes serves. An API that a cluster can switch on counts as served.

use base::nearest;

use super::table::{Kind, TABLE};
use crate::inspect::validate::field::Field;

/// API versions that are gone, and the minor version that dropped the last of their kinds.
const REMOVED: &[(&str, u8)] = &[
    ("admissionregistration.k8s.io/v1beta1", 22),
    ("apiextensions.k8s.io/v1beta1", 22),
    ("apiregistration.k8s.io/v1beta1", 22),
    ("apps/v1beta1", 16),
    ("apps/v1beta2", 16),
    ("autoscaling/v2beta1", 25),
    ("autoscaling/v2beta2", 26),
    ("batch/v1beta1", 25),
    ("certificates.k8s.io/v1beta1", 22),
    ("coordination.k8s.io/v1beta1", 22),
    ("discovery.k8s.io/v1beta1", 25),
    ("events.k8s.io/v1beta1", 25),
    ("extensions/v1beta1", 22),
    ("flowcontrol.apiserver.k8s.io/v1beta1", 26),
    ("flowcontrol.apiserver.k8s.io/v1beta2", 29),
    ("flowcontrol.apiserver.k8s.io/v1beta3", 32),
    ("networking.k8s.io/v1beta1", 22),
    ("node.k8s.io/v1beta1", 25),
    ("policy/v1beta1", 25),
    ("rbac.authorization.k8s.io/v1beta1", 22),
    ("scheduling.k8s.io/v1beta1", 22),
    ("storage.k8s.io/v1beta1", 27),
];

#[derive(Clone, Copy, Default)]
pub struct Version {
    pub minor: u8,
    is_stated: bool,
}

impl Version {
    /// Reads `1.34`, `v1.34.0` or `1.34.0-eks-1`. Any other text counts as none.
    pub fn new(text: &str) -> Version {
        let minor = text.split(['.', '-', '+']).nth(1).and_then(|minor| minor.parse().ok());
        // The table is not read until an object needs it, so the newest version is the largest number.
        Version { minor: minor.unwrap_or(u8::MAX), is_stated: minor.is_some() }
    }

    /// Whether the cluster is known to have fields and values that the table lacks.
    pub fn is_newer_than_known(self) -> bool {
        self.is_stated && self.minor > TABLE.newest
    }

    fn is_known(self) -> bool {
        (TABLE.oldest..=TABLE.newest).contains(&self.minor)
    }

    fn name(self) -> String {
        format!("Kubernetes 1.{}", if self.is_stated { self.minor } else { TABLE.newest })
    }
}

pub enum Served {
    As(&'static Kind),
    Refused(Refusal),
    /// A CustomResourceDefinition, or a version of Kubernetes that is not known here, may serve it.
    Unknown,
}

pub struct Refusal {
    field: &'static str,
    problem: String,
    hint: Option<String>,
}

impl Refusal {
    pub fn report(&self, root: Field) {
        let is_known = ["apiVersion", "kind"].into_iter().all(|key| !root.get(key).is_pending());
        if is_known {
            root.get(self.field).report(&self.problem, self.hint.as_deref());
        }
    }
}

fn group_of(api_version: &str) -> &str {
    api_version.rsplit_once('/').map_or("", |(group, _)| group)
}

pub fn find(version: Version, api_version: &str, kind: &str) -> Served {
    let served = || TABLE.kinds.iter().filter(|known| known.root.is_in(version.minor));
    if let Some(found) = served().find(|known| known.root.name == kind && known.api_version == api_version) {
        return Served::As(found);
    }
    let refuse = |field, problem, hint| Served::Refused(Refusal { field, problem, hint });
    let group = group_of(api_version);
    // A definition's group needs a dot.
    let is_builtin = !group.contains('.') || TABLE.kinds.iter().any(|known| group_of(known.api_version) == group);
    if !is_builtin {
        return Served::Unknown;
    }
    let is_stable = |known: &&Kind| !known.api_version.contains("alpha") && !known.api_version.contains("beta");
    let stable = served().filter(|known| known.root.name == kind).filter(is_stable);
    let successor = stable.max_by_key(|known| (group_of(known.api_version) == group, known.api_version));
    let hint =
        successor.map(|known| format!("write `apiVersion: {}`, and check the fields against it", known.api_version));
    let removal = REMOVED.iter().find(|(name, _)| *name == api_version).map(|(_, minor)| *minor);
    let near = nearest(kind, served().filter(|known| known.api_version == api_version).map(|known| known.root.name));
    let is_in_any_version = TABLE.kinds.iter().any(|known| known.root.name == kind);
    match (removal, near) {
        _ if api_version.is_empty() => refuse("apiVersion", "is required".to_owned(), hint),
        _ if version.minor < TABLE.oldest && removal.is_none_or(|minor| minor > version.minor) => Served::Unknown,
        _ if successor.is_some() || (removal.is_some() && kind == "PodSecurityPolicy") => {
            let verb = if removal.is_some() { "no longer serves" } else { "does not serve" };
            refuse("apiVersion", format!("is `{api_version}`, which {} {verb} for this kind", version.name()), hint)
        }
        (_, Some(near)) if !is_in_any_version => {
            refuse("kind", format!("is not a kind of `{api_version}`"), Some(format!("did you mean `{near}`?")))
        }
        _ if version.is_known() && (is_in_any_version || served().any(|known| known.api_version == api_version)) => {
            refuse("kind", format!("is not a kind that {} serves in `{api_version}`", version.name()), None)
        }
        _ => Served::Unknown,
    }
}
