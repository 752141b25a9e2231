//! The ways to get a Vault token. It stays in memory.

use base::{Code, Result};
use serde_json::json;
use zeroize::Zeroizing;

use super::client::{Client, escaped};
use super::{ReadFile, Settings};

const METHODS: [&str; 4] = ["token", "approle", "k8s", "userpass"];
pub const SERVICE_ACCOUNT_TOKEN: &str = "/var/run/secrets/kubernetes.io/serviceaccount/token";

pub fn token(client: &Client, settings: &Settings, read_file: ReadFile) -> Result<Zeroizing<String>> {
    let method = settings.get("AVP_AUTH_TYPE").unwrap_or("token");
    let require = |name| settings.require(name, &format!("Vault's {method} login"));
    let mount = |default| settings.get("AVP_MOUNT_PATH").unwrap_or(default);
    let service_account_token;
    let (path, secret, body) = match method {
        "token" => return given_token(settings, read_file),
        "approle" => {
            let secret = require("AVP_SECRET_ID")?;
            (
                format!("{}/login", mount("auth/approle")),
                secret,
                json!({"role_id": require("AVP_ROLE_ID")?, "secret_id": secret}),
            )
        }
        "userpass" => {
            let secret = require("AVP_PASSWORD")?;
            (
                format!("{}/login/{}", mount("auth/userpass"), require("AVP_USERNAME")?),
                secret,
                json!({"password": secret}),
            )
        }
        "k8s" => {
            let role = require("AVP_K8S_ROLE")?;
            service_account_token =
                read_token(settings.get("AVP_K8S_TOKEN_PATH").unwrap_or(SERVICE_ACCOUNT_TOKEN), read_file)?;
            let (mount, secret) = (
                settings.get("AVP_K8S_MOUNT_PATH").unwrap_or(mount("auth/kubernetes")),
                service_account_token.as_str(),
            );
            (format!("{mount}/login"), secret, json!({"role": role, "jwt": secret}))
        }
        _ => {
            let fault = fault!(VaultSetting, "the Vault login `{method}` is not supported");
            return Err(fault.hint(format!("AVP_AUTH_TYPE can be one of {}", METHODS.join(", "))));
        }
    };
    let answer = client.call(&escaped(&path.replace("//", "/"))?, None, Some(&body))?;
    match answer.text(&["auth", "client_token"]) {
        Some(token) => Ok(token.to_owned().into()),
        None => Err(fault!(VaultLogin, "Vault at `{}` refuses the {method} login at `{path}`", client.address)
            .note(answer.reason().replace(secret, "<secret>"))),
    }
}

/// VAULT_TOKEN, or else the one that `vault login` has left.
fn given_token(settings: &Settings, read_file: ReadFile) -> Result<Zeroizing<String>> {
    if let Some(token) = settings.get("VAULT_TOKEN") {
        return Ok(token.trim().to_owned().into());
    }
    match settings.get("HOME").map(|home| read_token(&format!("{home}/.vault-token"), read_file)) {
        Some(stored) if !stored.as_ref().is_err_and(|fault| fault.code == Code::FileNotFound) => stored,
        _ => Err(fault!(VaultSetting, "there is no token for Vault")
            .hint("set VAULT_TOKEN, run `vault login`, or choose another login with AVP_AUTH_TYPE")),
    }
}

fn read_token(path: &str, read_file: ReadFile) -> Result<Zeroizing<String>> {
    let content = Zeroizing::new(yaml::decode_text(read_file(path)?).unwrap_or_default());
    match content.trim() {
        "" => bail!(VaultSetting, "`{path}` holds no token"),
        token => Ok(token.to_owned().into()),
    }
}
