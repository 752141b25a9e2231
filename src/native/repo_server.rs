//! What Argo CD's repo-server passes to the programs that it starts: its certificates, and an Application's login.

use std::env;
use std::path::Path;
use std::process::Command;

use crate::remote::Url;

/// With these, git answers any server with the login or the client certificate, or trusts any.
const LENT_FOR_GIT: [&str; 7] = [
    "ARGOCD_GIT_ASKPASS_NONCE",
    "ARGOCD_GIT_AUTH_HEADER",
    "ARGOCD_GIT_BEARER_AUTH_HEADER",
    "GIT_ASKPASS",
    "GIT_SSL_CERT",
    "GIT_SSL_KEY",
    "GIT_SSL_NO_VERIFY",
];

/// The file of the authorities that Argo CD trusts for this server. Its ConfigMap has one for each host name.
pub fn authority(url: &Url) -> Option<String> {
    let path = format!("{}/{}", env::var("ARGOCD_TLS_DATA_PATH").ok()?, url.host);
    Path::new(&path).is_file().then_some(path)
}

/// Withholds the credentials of the Application's repository from a `git` that connects to another server.
pub fn confine_login(git: &mut Command, url: &Url) {
    if env::var_os(LENT_FOR_GIT[0]).is_none() {
        return;
    }
    let own = env::var("ARGOCD_APP_SOURCE_REPO_URL").ok().and_then(|own| Url::parse(&own).ok());
    if !own.is_some_and(|own| own.scheme == url.scheme && url.is_on_server_of(&own)) {
        for name in LENT_FOR_GIT {
            git.env_remove(name);
        }
    }
}
