//! Gives Vault's client this machine's environment, files and network.

use base::Result;

use super::files;
use super::http::NativeHttp;
pub use crate::secrets::vault::Settings;
use crate::secrets::vault::Vault;

impl Settings {
    pub fn from_environment() -> Settings {
        let variables = std::env::vars_os();
        Settings::new(variables.filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())))
    }
}

pub fn from_environment() -> Vault<'static> {
    Vault::new(Settings::from_environment(), &NativeHttp, &read_file)
}

fn read_file(path: &str) -> Result<Vec<u8>> {
    files::read(path, || path.to_owned())
}
