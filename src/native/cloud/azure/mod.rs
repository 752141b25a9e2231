//! Azure Key Vault: its keys and its secrets.

mod credentials;

use base::Result;
use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use serde_json::{Value, json};
use zeroize::Zeroizing;

use super::client::{self, Answer};
use super::{Logins, binary_secret, is_segment, setting};
use crate::remote::{Scheme, Url};
use crate::secrets::placeholder::{Lookup, SecretData};
use crate::sops::{Recipient, Secret, misnamed};

const API_VERSION: &str = "7.6";
const ALGORITHM: &str = "RSA-OAEP-256";

/// Only Azure answers below these. A token is asked for with the domain as its audience.
const DOMAINS: [&str; 6] = [
    "vault.azure.net",
    "vault.azure.cn",
    "vault.usgovcloudapi.net",
    "managedhsm.azure.net",
    "managedhsm.azure.cn",
    "managedhsm.usgovcloudapi.net",
];

const BASE64_URL: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::URL_SAFE,
    GeneralPurposeConfig::new().with_encode_padding(false).with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

#[derive(Default)]
pub struct Azure {
    tokens: Logins<Zeroizing<String>>,
}

impl Azure {
    pub fn decrypt(&self, key: &Recipient, wrapped: &str) -> Result<Secret> {
        self.call_key(key, "/decrypt", Some(&json!({"alg": ALGORITHM, "value": wrapped})))?.bytes("/value", &BASE64_URL)
    }

    pub fn encrypt(&self, key: &Recipient, secret: &[u8]) -> Result<String> {
        let body = json!({"alg": ALGORITHM, "value": BASE64_URL.encode(secret)});
        self.call_key(key, "/encrypt", Some(&body))?.text("/value").map(str::to_owned)
    }

    /// A file must name the version that it was encrypted to, or it could not be opened after the key is rotated.
    pub fn with_version(&self, key: &Recipient) -> Result<Recipient> {
        let [vault, name, ""] = key.azure_parts()? else { return Ok(key.clone()) };
        let answer = self.call_key(key, "", None)?;
        let version = base::path::file_name(answer.text("/key/kid")?);
        Ok(Recipient::new(key.kind, &format!("{vault}/keys/{name}/{version}")))
    }

    fn call_key(&self, key: &Recipient, operation: &str, body: Option<&Value>) -> Result<Answer> {
        let [vault, name, version] = key.azure_parts()?;
        if !is_segment(name, "-") || !(version.is_empty() || is_segment(version, "")) {
            return Err(misnamed("https://VAULT/keys/NAME/VERSION"));
        }
        self.call(vault, &format!("keys/{name}/{version}{operation}"), &key.id, body)
    }

    /// A placeholder's path is the vault, and its key is one secret. No message here names the key.
    pub fn read_secret(&self, Lookup { path, version, key, .. }: &Lookup) -> Result<SecretData> {
        let (name, version) = (key.as_deref().unwrap_or_default(), version.as_deref().unwrap_or_default());
        let vault = match path {
            _ if is_segment(path, "-") => format!("https://{path}.{}", DOMAINS[0]),
            _ if path.starts_with("https://") => path.clone(),
            _ => bail!(PlaceholderPath, "`{path}` is neither the name nor the URL of a key vault"),
        };
        if !version.is_empty() && !is_segment(version, "") {
            bail!(PlaceholderVersion, "`{version}` is not the version of a secret in a key vault");
        } else if !is_segment(name, "-") {
            return Ok(binary_secret(Vec::new()));
        }
        let answer = self.call(&vault, &format!("secrets/{name}/{version}"), path, None)?;
        if answer.status == 404 && answer.body["error"]["code"] == "SecretNotFound" {
            return Ok(binary_secret(Vec::new()));
        }
        Ok(json!({name: answer.text("/value")?}).to_string().into())
    }

    fn call(&self, vault: &str, path: &str, subject: &str, body: Option<&Value>) -> Result<Answer> {
        let vault = Url::parse(vault)?;
        let audience = audience(&vault, &setting("OVERSEAL_AZURE_VAULTS").unwrap_or_default())?;
        let token = self.tokens.get(audience, || credentials::token(&format!("https://{audience}/.default")))?;
        let url = format!("{}/{}?api-version={API_VERSION}", vault.origin(), path.trim_end_matches('/'));
        client::call("Azure Key Vault", subject, client::bearer_request(&url, body, &token)?)
    }
}

/// Anyone who can write a file chooses its vault. So the token goes only to Azure itself or to a vault that is
/// `listed`, and its audience is not taken from the server's challenge.
fn audience(vault: &Url, listed: &str) -> Result<&'static str> {
    let is_below = |domain: &&str| vault.host.strip_suffix(domain).is_some_and(|name| name.ends_with('.'));
    let of_azure = DOMAINS.into_iter().find(is_below).filter(|_| vault.port.is_none());
    let is_listed =
        || listed.split(',').filter_map(|url| Url::parse(url.trim()).ok()).any(|url| url.is_on_server_of(vault));
    let audience = of_azure.or_else(|| is_listed().then_some(DOMAINS[0]));
    audience.filter(|_| vault.scheme == Scheme::Https).ok_or_else(|| {
        fault!(
            CloudAddress,
            "`{}` was not asked, because it is not an https:// address of Azure Key Vault",
            vault.origin()
        )
        .hint("to trust another server with your Azure token, list its URL in OVERSEAL_AZURE_VAULTS")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_for_azure_or_a_listed_vault_alone() {
        let audience = |url| audience(&Url::parse(url).unwrap(), "https://kv.test:8443, http://plain.test").ok();
        assert_eq!(audience("https://Shop.Vault.Azure.Net:443"), Some("vault.azure.net"));
        assert_eq!(audience("https://shop.managedhsm.azure.net"), Some("managedhsm.azure.net"));
        assert_eq!(audience("https://kv.test:8443"), Some("vault.azure.net"));
        for url in [
            "http://shop.vault.azure.net",
            "https://shop.vault.azure.net:8443",
            "https://shopvault.azure.net",
            "https://shop.vault.azure.net.a.test",
            "https://shop.vault.azure.net@a.test",
            "https://a.test/.vault.azure.net",
            "https://kv.test",
            "http://plain.test",
        ] {
            assert_eq!(audience(url), None, "{url}");
        }
    }
}
