//! Reads secrets from HashiCorp Vault.

use crate::diag::Result;
use crate::placeholder::{Lookup, SecretData, SecretStore};

pub struct Vault {}

impl SecretStore for Vault {
    fn read(&self, _wanted: &[&Lookup]) -> Vec<Result<SecretData>> {
        Vec::new()
    }
}
