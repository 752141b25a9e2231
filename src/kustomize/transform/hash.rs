//! The suffix that makes a generated resource's name change with its content.

use base::Result;
use ecow::{EcoString, eco_format};
use sha2::{Digest, Sha256};
use yaml::{Dialect, Node};
use zeroize::Zeroizing;

use super::update_each;
use crate::host::Run;
use crate::model::field;
use crate::model::resource::{Resource, ResourceSet, StepKind};

/// Hex digits, with five swapped for letters so that a suffix spells no word.
const DIGITS: &[u8; 16] = b"gh2k456789mbcdtf";

pub fn apply(run: &Run, set: &mut ResourceSet) -> Result<()> {
    if !set.iter().any(|resource| resource.lineage.needs_hash) {
        return Ok(());
    }
    update_each(run, set, |resource| if resource.lineage.needs_hash { add_suffix(resource) } else { Ok(()) })
}

fn add_suffix(resource: &mut Resource) -> Result<()> {
    resource.remember_id();
    resource.edit(StepKind::HashSuffix.at(resource.pos()), |root| {
        let suffix = suffix(root)?;
        if let Some(name) = root.at_mut(&["metadata", "name"]) {
            let hashed = field::untyped(eco_format!("{}-{suffix}", name.text()), name.pos);
            field::overwrite(name, hashed.with_secrecy(name.secrecy));
        }
        Ok(())
    })
}

fn suffix(root: &Node) -> Result<EcoString> {
    let mut json = Zeroizing::new(String::new());
    yaml::write_json(&yaml::through_json(&hashed_content(root), Dialect::Resource)?, &mut json, None)?;
    let digest = Sha256::digest(json.as_bytes());
    Ok(digest[..5]
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .map(|digit| char::from(DIGITS[usize::from(digit)]))
        .collect())
}

/// The name counts as empty, so equal data has equal suffixes.
fn hashed_content(root: &Node) -> Node {
    let (required, optional): (&[&str], &str) = match root.text_at(&["kind"]) {
        "ConfigMap" => (&["kind", "data"], "binaryData"),
        "Secret" => (&["kind", "type", "data"], "stringData"),
        _ => return root.clone(),
    };
    let value = |key: &str| match root.get(key) {
        Some(map) if map.is_map() => map.clone(),
        Some(list) if list.is_seq() => Node::null(list.pos),
        other => Node::string(other.map_or("", Node::text), root.pos),
    };
    let keys = required.iter().copied().chain(root.get(optional).filter(|map| map.is_map()).map(|_| optional));
    Node::map(keys.map(|key| (key, value(key))).chain([("name", Node::string("", root.pos))]), root.pos)
}
