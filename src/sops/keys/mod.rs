//! Private keys, and the data keys that they unwrap.

pub mod age_file;
mod given;
mod host;
mod keyring;
#[cfg(feature = "pgp")]
pub mod pgp;
mod private_key;
mod shamir;

pub use given::GivenKeys;
#[cfg(feature = "native")]
pub use given::wrap_with_pgp_keys;
pub use host::{Findings, KeyHost, Reach};
pub use keyring::{FileKeys, Keyring};
pub use private_key::{AgeKey, KeySource, PrivateKey, holds_private_key};
