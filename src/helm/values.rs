//! Values files, and how helm joins them.

use base::Result;
use yaml::{Dialect, Node, Tag};

use super::Renderer;
use crate::host::File;
use crate::secrets::SecretMode;
use crate::sops;

/// A shorter secret, such as `1`, turns up in any text by chance.
const SHORTEST_TELLING_SECRET: usize = 4;

/// The values in `file`, decrypted as the secret mode says. Of several documents the later ones win.
pub fn read_values(renderer: Renderer, file: File) -> Result<Node> {
    if renderer.secrets.mode == SecretMode::Keep && sops::is_encrypted(&file.path, &file.bytes) {
        let warning =
            fault!(EncryptedValues, "helm gets the values in `{}` still encrypted", renderer.label(&file.path));
        renderer.run.warn(warning.in_file(&file.path).hint("`--secrets decrypt` or `--secrets seal` opens them"));
    }
    let mut documents = renderer.secrets.documents(file)?.into_iter().filter(|document| !document.is_null());
    let mut values = documents.next().unwrap_or_else(|| Node::empty_map(<_>::default()));
    check_is_map(&values)?;
    for later in documents {
        overlay(&mut values, normalize(&later)?);
    }
    Ok(values)
}

fn check_is_map(values: &Node) -> Result<()> {
    match values.is_map() {
        true => Ok(()),
        false => bail!(at values.pos, WrongType, "a chart's values must be a map, but are {}", values.shape()),
    }
}

/// `values` with the types that helm reads them as.
pub fn normalize(values: &Node) -> Result<Node> {
    if values.is_null() {
        return Ok(Node::empty_map(values.pos));
    }
    check_is_map(values)?;
    yaml::through_json(values, Dialect::Yaml11)
}

/// Maps are joined and all else is replaced. A null stays, for it removes one of the chart's defaults.
pub(super) fn overlay(base: &mut Node, later: Node) {
    if !base.is_map() || !later.is_map() {
        *base = later;
        return;
    }
    for entry in later.entries() {
        overlay(base.get_or_insert(entry.key.text(), || Node::null(entry.value.pos)), entry.value.clone());
    }
}

pub fn secrets(values: &Node) -> Vec<&Node> {
    let mut found = Vec::new();
    values.for_each_scalar(&mut |scalar| found.extend(Some(scalar).filter(|scalar| scalar.secrecy.is_secret())));
    found
}

pub(super) fn quotes_any(text: &str, secrets: &[&Node]) -> bool {
    secrets
        .iter()
        .map(|secret| secret.text())
        .any(|secret| secret.len() >= SHORTEST_TELLING_SECRET && text.contains(secret))
}

/// `values` with something of the same type in the place of each secret.
pub(super) fn with_stand_ins(values: &Node) -> Node {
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
