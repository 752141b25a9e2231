//! The labels that name an object's owner, and `commonMetadata`.

use base::{Pos, Result};
use serde::Deserialize;
use yaml::{Located, Node};

use super::BOOTSTRAP;
use crate::gitops::objects::Object;
use crate::kustomize::config::Pairs;
use crate::model::resource::{Resource, StepKind, metadata};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CommonMetadata {
    labels: Pairs,
    annotations: Pairs,
}

/// Labels or annotations for a resource's own metadata, and for no selector or template.
pub struct Stamp {
    section: &'static str,
    added: Node,
}

pub fn is_owner_label(key: &str) -> bool {
    let Some((group, "name" | "namespace")) = key.split_once('/') else { return false };
    group.ends_with(".toolkit.fluxcd.io") || group == "resourceset.fluxcd.controlplane.io"
}

impl Stamp {
    /// The labels `GROUP/name` and `GROUP/namespace`. The entry has no declaration, and counts as flux-system.
    pub fn owner(group: &str, owner: &Object) -> Stamp {
        let pos = owner.name_pos();
        let label = |key: &str, text: &str| {
            let secrecy = owner.root().at(&["metadata", key]).map(|field| field.secrecy).unwrap_or_default();
            (
                format!("{group}/{key}"),
                Node::string(if text.is_empty() { BOOTSTRAP } else { text }, pos).with_secrecy(secrecy),
            )
        };
        Stamp {
            section: "labels",
            added: Node::map([label("name", owner.name()), label("namespace", owner.namespace())], pos),
        }
    }

    pub fn common(common: &Located<CommonMetadata>) -> [Stamp; 2] {
        let stamp = |section, pairs: &Pairs, pos: Pos| Stamp {
            section,
            added: Node::map(pairs.iter().map(|(key, value)| (key.clone(), value.node())), pos),
        };
        [stamp("labels", &common.labels, common.pos), stamp("annotations", &common.annotations, common.pos)]
    }

    pub fn apply(&self, resource: &mut Resource) -> Result<()> {
        let Stamp { section, added } = self;
        if added.entries().is_empty() {
            return Ok(());
        }
        let kind = if *section == "labels" { StepKind::Labels } else { StepKind::Annotations };
        resource.edit(kind.at(added.pos), |root| {
            let own = root.get_or_insert("metadata", || Node::empty_map(added.pos));
            let joined = metadata::overlay(own.get(section).into_iter().chain([added]));
            metadata::set_or_remove(own, section, joined);
            Ok(())
        })
    }
}
