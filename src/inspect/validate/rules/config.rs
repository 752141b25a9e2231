//! ConfigMaps, Secrets, namespaces and leases.

use base::go::decode_base64;
use rustc_hash::FxHashMap;
use serde::de::IgnoredAny;
use zeroize::Zeroizing;

use super::{Rules, metadata};
use crate::inspect::validate::field::{Field, separately};
use crate::inspect::validate::forms::Form;

const MAX_BYTES: usize = 1 << 20;

pub const RULES: Rules = &[
    ("ConfigMap", |map| _ = values(map, "binaryData", "data")),
    ("Secret", secret),
    ("NamespaceSpec", |spec| {
        spec.get("finalizers").each_form(Form::QualifiedName);
        metadata::finalizers(spec.get("finalizers"));
    }),
    ("coordination.v1.LeaseSpec", |spec| {
        spec.get("leaseDurationSeconds").at_least(1);
        spec.get("leaseTransitions").at_least(0);
    }),
];

/// A value, and whether it is written in base64.
type Stored<'a> = (Field<'a>, bool);

/// Checks the keys and the size, and returns the values by key.
fn values<'a>(object: Field<'a>, encoded: &'a str, plain: &'a str) -> FxHashMap<&'a str, Stored<'a>> {
    let mut values = FxHashMap::default();
    for section in [encoded, plain] {
        for (key, value) in object.get(section).entries() {
            let name = key.required().form(Form::DataKey).node().map_or("", yaml::Node::text);
            // A Secret's `stringData` overwrites its `data`.
            let is_repeated = values.insert(name, (value, section == encoded)).is_some();
            key.refuse_if(is_repeated && section == "data", "is a key of `binaryData` too");
        }
    }
    let size = |(value, is_encoded): &Stored| {
        let text = value.node().filter(|_| !value.is_pending()).map_or("", yaml::Node::text);
        let digits = || text.bytes().filter(|byte| !b"=\r\n".contains(byte)).count();
        if *is_encoded { digits() * 3 / 4 } else { text.len() }
    };
    if values.values().map(size).sum::<usize>() > MAX_BYTES
        && let Some((largest, _)) = values.values().max_by_key(|stored| size(stored))
    {
        largest.refuse("takes the object past the limit of 1 MiB");
    }
    values
}

fn secret(secret: Field) {
    let values = values(secret, "data", "stringData");
    if ["data", "stringData"].into_iter().flat_map(|it| secret.get(it).entries()).any(|(key, _)| key.is_pending()) {
        return;
    }
    let section = secret.get(if secret.get("stringData").is_set() { "stringData" } else { "data" });
    let require = |key| {
        section.get(key).refuse_if(!values.contains_key(key), "is required for this type of Secret");
        values.get(key).copied()
    };
    match secret.get("type").text().strip_prefix("kubernetes.io/").unwrap_or_default() {
        "tls" => _ = ["tls.crt", "tls.key"].map(require),
        "basic-auth" if !values.contains_key("password") => _ = require("username"),
        "ssh-auth" => _ = require("ssh-privatekey").map(|(key, _)| key.required()),
        "service-account-token" => {
            _ = secret.at("metadata.annotations").get("kubernetes.io/service-account.name").required()
        }
        "dockerconfigjson" => json_object(require(".dockerconfigjson")),
        "dockercfg" => json_object(require(".dockercfg")),
        _ => {}
    }
}

fn json_object(stored: Option<Stored>) {
    let Some((value, is_encoded)) = stored else { return };
    separately(value, |value| {
        let bytes = if is_encoded { decode_base64(value.text()) } else { Some(Zeroizing::new(value.text().into())) };
        let Some(bytes) = bytes.filter(|bytes| !str::from_utf8(bytes).is_ok_and(|text| value.object.is_pending(text)))
        else {
            return;
        };
        let is_object =
            matches!(bytes.trim_ascii(), [b'{', ..] | b"null") && serde_json::from_slice::<IgnoredAny>(&bytes).is_ok();
        value.refuse_if(!is_object, "must be a Docker configuration, which is a JSON object");
    });
}
