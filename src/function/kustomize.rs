//! What kustomize gets back. It writes no files, so clear text is safe here.

use base::{Code, Fault, Result, path};
use yaml::Node;
use yaml::printed::as_printed;

use super::item;
use super::list::ResourceList;
use super::render::Call;
use crate::secrets::{SecretMode, is_encrypted};

pub fn run(call: &Call, list: &ResourceList) -> Result<Vec<Node>> {
    let (mode, root) = (call.mode(), &call.package.root);
    // A generator's one item is its own configuration.
    let is_config = |other: &Node| list.config.as_ref().is_some_and(|config| item::is_namesake(config, other));
    let mut items: Vec<Node> = list.items.iter().filter(|other| !is_config(other)).cloned().collect();
    match &call.config.path {
        Some(folder) => items.extend(call.items(&call.build(&path::join(root, folder))?)?),
        None if call.config.resources.is_some() || call.config.ksops.is_some() && mode == SecretMode::Seal => {
            items.extend(call.items(&call.build(root)?)?);
        }
        None if call.config.ksops.is_some() => {
            for resource in call.builder.in_folder(root, |loader| call.generate(loader))? {
                items.push(as_printed(resource.root())?);
            }
        }
        None if matches!(mode, SecretMode::Seal | SecretMode::Keep) => {}
        None => {
            // Redaction yields nothing for an item whose name is encrypted.
            for other in std::mem::take(&mut items) {
                match is_encrypted(&other) {
                    true => items.extend(call.open_item(&other).map_err(explain_mac)?),
                    false => items.push(other),
                }
            }
        }
    }
    Ok(items)
}

fn explain_mac(fault: Fault) -> Fault {
    if fault.code != Code::SopsMac {
        return fault;
    }
    fault
        .note("kustomize sorts and edits resources before a transformer sees them, which breaks a MAC")
        .hint("run the function as a generator with `path`, or give it the arguments `fn --ignore-mac`")
}
