//! The ConfigMaps and Secrets that a Flux object refers to, as the API server would hold them.

use base::{Pos, Result, go};
use yaml::{Node, Secrecy};

use crate::gitops::job::Job;
use crate::host::{Run, SecretOrigin};

/// The keys and values of the object in the unit's namespace. `None` if it is optional and absent.
pub fn data(job: &Job, kind: &str, name: &str, is_optional: bool, pos: Pos) -> Result<Option<Vec<(Node, Node)>>> {
    if kind != "ConfigMap" && kind != "Secret" {
        bail!(at pos, InvalidValue, "`kind` must be `ConfigMap` or `Secret`");
    }
    match job.find("", kind, job.unit.declaration.namespace(), name) {
        Some(object) => entries(job.run, &object.open(job.home())?).map(Some),
        None if is_optional => job.wait_for_others().map(|()| None),
        None => Err(not_defined(job, &format!("{kind}/{name}")).at(pos)),
    }
}

pub fn not_defined(job: &Job, what: &str) -> base::Fault {
    match job.shared.is_one_level {
        true => fault!(SourceNotFound, "none of the files defines {what}").hint("add its file with `--with`"),
        false => fault!(SourceNotFound, "nothing in the cluster defines {what}")
            .hint("if the cluster gets it from elsewhere, supply it with `--with FILE`"),
    }
}

/// A Secret's values are decoded and marked as secret. Of two entries with one key, the later counts.
pub fn entries(run: &Run, object: &Node) -> Result<Vec<(Node, Node)>> {
    let is_secret = object.text_at(&["kind"]) == "Secret";
    let unencrypted = if is_secret { run.ledger.register(SecretOrigin::Store) } else { Secrecy::CLEAR };
    let mut found = Vec::new();
    for section in ["data", "stringData"] {
        for entry in object.get(section).map_or(&[][..], Node::entries) {
            let written = &entry.value;
            let mut value =
                Node::string(if written.is_null() { Default::default() } else { written.shared_text() }, written.pos);
            if is_secret && section == "data" && !yaml::is_redacted(written) {
                let Some(bytes) = go::decode_base64(value.text()) else {
                    bail!(at written.pos, InvalidSecret, "`data.{}` is not base64", entry.key.text());
                };
                value = Node::string(&*String::from_utf8_lossy(&bytes), written.pos);
            }
            value.secrecy = if written.secrecy.index().is_some() { written.secrecy } else { unencrypted };
            found.push((entry.key.clone(), value));
        }
    }
    Ok(found)
}
