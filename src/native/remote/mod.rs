//! Remote sources through the system's git and over HTTP.

use crate::remote::RemoteHost;

#[derive(Default)]
pub struct NativeRemotes {}

impl NativeRemotes {
    /// The URL of a path that lies in a fetched source. Such a path is readable whatever `--root` says.
    pub fn label(&self, _path: &str) -> Option<String> {
        None
    }
}

impl RemoteHost for NativeRemotes {}
