//! SOPS files: their five stores, their MAC and the keys that decrypt them.
//!
//! A `store` reads a file into a `tree`. `decrypt` and `encrypt` `walk` that tree under the data key, which `keys`
//! unwraps with what the host offers. Builds enter through [`open`], and the commands through `text`.

mod changes;
mod config;
mod decrypt;
mod encrypt;
mod envelope;
mod external;
mod file;
pub mod keys;
mod mac;
mod merge;
mod metadata;
mod nodes;
mod opened;
mod recipients;
mod revise;
mod route;
mod scope;
pub mod store;
#[cfg(test)]
mod tests;
mod text;
mod tree;
mod walk;
mod wrapping;

pub use config::{Config, CreationRule};
pub use envelope::{ENVELOPE_START, Secret};
pub use file::{EncryptedFile, is_encrypted, open};
pub use keys::age_file::generate_key;
pub use keys::{FileKeys, GivenKeys, KeyService, Keys};
pub use merge::merge;
pub use metadata::VERSION;
pub use opened::{OpenOptions, Opened};
#[cfg(feature = "full")]
pub use recipients::AwsOptions;
#[cfg(feature = "native")]
pub use recipients::misnamed;
pub use recipients::{KeyKind, Recipient, Recipients};
pub use revise::Decrypted;
pub use route::Route;
pub use scope::{Rule, RuleKind, Scope};
pub use store::Store;
pub use text::{DecryptOptions, Draft, Format, decrypt, encrypt, encrypt_node, read_encrypted, variables};
pub use wrapping::WrappedKey;
#[cfg(feature = "wasm")]
pub use wrapping::service_entry;
