//! The ways to get a Vault token. It stays in memory.

use std::path::{Path, PathBuf};

use base::Result;
use serde_json::json;
use zeroize::Zeroizing;

use super::Settings;
use super::client::{Client, escaped};
use crate::native::files;
use crate::native::keys::places::setting;

const METHODS: [&str; 4] = ["token", "approle", "k8s", "userpass"];
const SERVICE_ACCOUNT_TOKEN: &str = "/var/run/secrets/kubernetes.io/serviceaccount/token";

pub fn token(client: &Client, settings: &Settings) -> Result<Zeroizing<String>> {
    let method = settings.get("AVP_AUTH_TYPE").unwrap_or("token");
    let require = |name| settings.require(name, &format!("Vault's {method} login"));
    let mount = |default| settings.get("AVP_MOUNT_PATH").unwrap_or(default);
    let service_account_token;
    let (path, secret, body) = match method {
        "token" => return given_token(settings),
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
                read_token(Path::new(settings.get("AVP_K8S_TOKEN_PATH").unwrap_or(SERVICE_ACCOUNT_TOKEN)))?;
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
    match answer.body["auth"]["client_token"].as_str().filter(|token| !token.is_empty()) {
        Some(token) => Ok(token.to_owned().into()),
        None => Err(fault!(VaultLogin, "Vault at `{}` refuses the {method} login at `{path}`", client.address)
            .note(answer.reason().replace(secret, "<secret>"))),
    }
}

/// VAULT_TOKEN, or else the one that `vault login` has left.
fn given_token(settings: &Settings) -> Result<Zeroizing<String>> {
    let stored = || Some(PathBuf::from(setting("HOME")?).join(".vault-token")).filter(|path| path.exists());
    match settings.get("VAULT_TOKEN") {
        Some(token) => Ok(token.trim().to_owned().into()),
        None => read_token(&stored().ok_or_else(|| {
            fault!(VaultSetting, "there is no token for Vault")
                .hint("set VAULT_TOKEN, run `vault login`, or choose another login with AVP_AUTH_TYPE")
        })?),
    }
}

fn read_token(path: &Path) -> Result<Zeroizing<String>> {
    let content = Zeroizing::new(files::read(path, || path.display().to_string())?);
    match str::from_utf8(&content).map(str::trim) {
        Ok(token) if !token.is_empty() => Ok(token.to_owned().into()),
        _ => bail!(VaultSetting, "`{}` holds no token", path.display()),
    }
}
