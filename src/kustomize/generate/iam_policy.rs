//! `IAMPolicyGenerator`: a ServiceAccount that GKE maps to a cloud identity.

use base::Result;
use serde::Deserialize;
use yaml::{Node, Text};

use crate::model::field::untyped;
use crate::model::resource::Resource;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Config {
    cloud: Text,
    kubernetes_service: Account,
    service_account: Account,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Account {
    name: Text,
    namespace: Text,
    project_id: Text,
}

pub fn generate_iam_policy(config: &Node) -> Result<Resource> {
    let Config { cloud, kubernetes_service: local, service_account: remote } = yaml::from_node_lenient(config)?;
    let pos = config.pos;
    if &*cloud != "gke" {
        bail!(at cloud.pos.or(pos), InvalidValue, "`cloud` must be `gke`");
    }
    let address = format!("{}@{}.iam.gserviceaccount.com", &*remote.name, &*remote.project_id);
    let annotations = Node::map([("iam.gke.io/gcp-service-account", Node::string(address, remote.name.pos))], pos);
    let mut metadata = Node::map([("annotations", annotations), ("name", untyped(&*local.name, local.name.pos))], pos);
    if !local.namespace.is_empty() {
        metadata.set("namespace", untyped(&*local.namespace, local.namespace.pos));
    }
    let text = |text| Node::string(text, pos);
    Resource::new(Node::map(
        [("apiVersion", text("v1")), ("kind", text("ServiceAccount")), ("metadata", metadata)],
        pos,
    ))
}
