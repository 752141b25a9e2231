//! The module that holds PGP, which is as large as all the rest and seldom needed.

use wasm_bindgen::prelude::*;
use zeroize::Zeroizing;

/// Nothing where the message is for another key.
#[wasm_bindgen]
pub fn unwrap_data_key(key: String, message: &str) -> Result<Option<Vec<u8>>, String> {
    let data_key = crate::sops::keys::pgp::unwrap_data_key(Zeroizing::new(key), "", message);
    data_key.map(|found| found.map(|secret| secret.to_vec())).map_err(|error| error.to_string())
}

/// Nothing where `key` has no such fingerprint.
#[wasm_bindgen]
pub fn wrap_data_key(key: String, fingerprint: &str, data_key: Vec<u8>) -> Result<Option<String>, String> {
    crate::sops::keys::pgp::wrap_data_key(Zeroizing::new(key), fingerprint, &Zeroizing::new(data_key))
        .map_err(|error| error.to_string())
}

/// Fails for a text that holds no private key.
#[wasm_bindgen]
pub fn has_unlocked_key(key: String) -> Result<bool, String> {
    crate::sops::keys::pgp::has_unlocked_key(Zeroizing::new(key)).map_err(|error| error.to_string())
}
