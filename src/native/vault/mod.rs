//! Reads secrets from HashiCorp Vault.

use crate::placeholder::SecretStore;

pub struct Vault {}

impl SecretStore for Vault {}
