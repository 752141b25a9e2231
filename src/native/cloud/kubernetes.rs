//! The Secrets of the cluster that this runs in, read as the pod's service account.

use base::Result;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::{binary_secret, client, is_segment, read_text, setting};
use crate::secrets::placeholder::{Lookup, SecretData};
use crate::secrets::vault::SERVICE_ACCOUNT_TOKEN;

/// argocd-vault-plugin's.
const DEFAULT_NAMESPACE: &str = "argocd";

pub fn read_secret(Lookup { path, version, .. }: &Lookup) -> Result<SecretData> {
    let (namespace, name) = path.split_once(':').unwrap_or((DEFAULT_NAMESPACE, path));
    if !is_segment(namespace, "-") || !is_segment(name, "-.") {
        bail!(PlaceholderPath, "`{path}` names no Secret: write `NAME` or `NAMESPACE:NAME`");
    } else if version.is_some() {
        bail!(PlaceholderVersion, "`{path}` is a Kubernetes Secret, which has no versions");
    }
    let Some((host, port)) = setting("KUBERNETES_SERVICE_HOST").zip(setting("KUBERNETES_SERVICE_PORT")) else {
        return Err(fault!(PlaceholderSetting, "Kubernetes Secrets can be read only from inside a pod")
            .note("KUBERNETES_SERVICE_HOST or KUBERNETES_SERVICE_PORT is not set"));
    };
    let host = if host.contains(':') { format!("[{host}]") } else { host };
    let token_file = setting("AVP_K8S_TOKEN_PATH").unwrap_or_else(|| SERVICE_ACCOUNT_TOKEN.to_owned());
    let url = format!("https://{host}:{port}/api/v1/namespaces/{namespace}/secrets/{name}");
    let mut request = client::bearer_request(&url, None, read_text(&token_file)?.trim())?;
    let authority = std::path::Path::new(&token_file).with_file_name("ca.crt");
    request.route.authority = authority.to_str().map(str::to_owned);

    let answer = client::call("Kubernetes", &format!("{namespace}:{name}"), request)?;
    answer.text("/kind")?;
    let values = answer.body["data"].as_object().into_iter().flatten().map(|(key, value)| {
        let bytes = BASE64_STANDARD.decode(value.as_str().unwrap_or_default()).map_err(|_| answer.malformed())?;
        Ok((key.clone(), bytes.into()))
    });
    values.collect::<Result<_>>().map(binary_secret)
}
