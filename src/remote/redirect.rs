//! Where a server may send a client on to.

use base::{Fault, Result};

use super::{Policy, Scheme, Url};

pub const MAX_REDIRECTS: usize = 10;

/// Where a `Location` header leads, if the policy lets a client go there. A login stays on its own server.
pub fn follow(policy: &Policy, from: &Url, location: &str) -> Result<Url> {
    let mut to = (from.join(location).ok())
        .filter(|to| to.scheme == Scheme::Https || (to.scheme, from.scheme) == (Scheme::Http, Scheme::Http))
        .ok_or_else(|| fault!(RemoteDenied, "`{from}` redirects to something other than an https URL"))?;
    policy.check(&to).map_err(|fault| fault.note(format!("`{from}` redirects there")))?;
    if to.login.is_none() && to.is_on_server_of(from) {
        to.login = from.login.clone();
    }
    Ok(to)
}

pub fn too_many(url: &Url) -> Fault {
    fault!(RemoteFailed, "`{url}` redirects more than {MAX_REDIRECTS} times")
}
