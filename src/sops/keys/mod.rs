//! Private keys, and the data keys that they unwrap.

pub mod age_file;
mod given;
mod keyring;
#[cfg(feature = "pgp")]
pub mod pgp;
mod private_key;
mod service;
mod shamir;

pub use given::GivenKeys;
#[cfg(feature = "native")]
pub use given::wrap_with_pgp_keys;
pub use keyring::{FileKeys, Keys};
pub use private_key::{AgeKey, KeySource, PrivateKey, holds_private_key};
pub use service::{Effort, Findings, KeyService, SopsProgram};
