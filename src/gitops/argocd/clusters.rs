//! The clusters that Argo CD knows, each from a Secret.

use std::collections::BTreeMap;

use base::Result;
use base::go::decode_base64;
use yaml::Node;

use crate::gitops::objects::Object;
use crate::host::{Run, SecretOrigin};
use crate::secrets::SecretMode;
use crate::sops::ENVELOPE_START;

/// The cluster that Argo CD runs in, which needs no Secret.
pub const OWN_NAME: &str = "in-cluster";
pub const OWN_SERVER: &str = "https://kubernetes.default.svc";
pub const USUAL_NAMESPACE: &str = "argocd";

/// Argo CD shows these fields in every Application, so they carry no mark. The login, in `config`, is never read.
pub struct Cluster {
    pub name: String,
    pub server: String,
    pub project: String,
    pub metadata: Node,
    /// Its name or address is encrypted, and the secret mode forbids showing it.
    is_hidden: bool,
}

#[derive(Default)]
pub struct Clusters {
    by_name: BTreeMap<String, Cluster>,
    names_by_server: BTreeMap<String, String>,
}

pub fn is_cluster_secret(object: &Object) -> bool {
    object.is("", "Secret")
        && object.root().text_at(&["metadata", "labels", "argocd.argoproj.io/secret-type"]) == "cluster"
}

impl Clusters {
    pub fn add(&mut self, run: &Run, mode: SecretMode, secret: &Node) {
        let fields = ["name", "server", "project"].map(|key| field(secret, key));
        let origins = run.ledger.origins(fields.iter().flatten().map(|(node, _)| node.secrecy));
        let was_encrypted = origins.iter().any(|origin| matches!(origin, SecretOrigin::Sops(_)));
        let is_encrypted = |(node, _): &(&Node, String)| node.text().starts_with(ENVELOPE_START);
        let is_hidden = (was_encrypted && mode != SecretMode::Decrypt) || fields.iter().flatten().any(is_encrypted);
        let [name, server, project] =
            fields.map(|field| field.filter(|_| !is_hidden).map(|it| it.1).unwrap_or_default());
        let key = if is_hidden { format!("\0{}", secret.text_at(&["metadata", "name"])) } else { name.clone() };
        let metadata = secret.get("metadata").cloned().unwrap_or_else(|| Node::empty_map(secret.pos));
        if !name.is_empty() {
            self.names_by_server.insert(server.trim_end_matches('/').to_owned(), name.clone());
        }
        self.by_name.insert(key, Cluster { name, server, project, metadata, is_hidden });
    }

    pub fn iter(&self) -> impl Iterator<Item = &Cluster> {
        self.by_name.values()
    }

    /// What a destination's name or address stands for: nothing for Argo CD's own cluster, and else a name if it can.
    pub fn name_of<'a>(&'a self, written: &'a str) -> &'a str {
        match self.by_name.get(written).map_or(written, |cluster| cluster.server.trim_end_matches('/')) {
            "" | OWN_SERVER => "",
            server => self.names_by_server.get(server).map_or(written, String::as_str),
        }
    }
}

impl Cluster {
    pub fn check_readable(&self) -> Result<()> {
        if !self.is_hidden {
            return Ok(());
        }
        let fault = fault!(at self.metadata.pos, NeedsKey, "this cluster's name or address is encrypted");
        Err(fault.note("the Applications for it are not rendered").hint("encrypt only `config`, which holds the login"))
    }
}

fn field<'a>(secret: &'a Node, key: &str) -> Option<(&'a Node, String)> {
    if let Some(node) = secret.at(&["stringData", key]) {
        return Some((node, node.text().to_owned()));
    }
    let node = secret.at(&["data", key])?;
    Some((
        node,
        decode_base64(node.text()).map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).unwrap_or_default(),
    ))
}
