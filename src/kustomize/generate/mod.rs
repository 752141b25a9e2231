//! The built-in generators, and how a generated resource joins the others.

mod absorb;
pub mod charts;
mod data;
mod env_file;
pub mod godotenv;
mod iam_policy;
pub mod ksops;

pub use absorb::{absorb, take_generator_annotations};
pub use data::{DataKind, generate_data};
pub use env_file::parse_env_file;
pub use iam_policy::generate_iam_policy;
