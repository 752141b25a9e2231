//! Gives Vault's client this machine's environment, files and network.

use base::Result;

use super::files;
use super::http::NativeHttp;
use crate::secrets::vault::{Settings, Vault};

pub fn from_environment() -> Vault<'static> {
    Vault::new(Settings::new(super::variables()), &NativeHttp, &read_file)
}

fn read_file(path: &str) -> Result<Vec<u8>> {
    files::read(path, || path.to_owned())
}
