//! kustomize: its configuration, loading, generators, transformers and plugins.

pub mod build;
pub mod config;
pub mod edit;
pub mod generate;
mod lint;
pub mod load;
mod options;
pub mod plugin;
mod services;
pub mod transform;

pub use options::{Options, Reorder};
pub use services::Services;

/// The release of kustomize whose output Overseal matches.
pub const VERSION: &str = "v5.8.1";
