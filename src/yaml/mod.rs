//! YAML in go-yaml's dialect: the tree, its reader and its writers.

mod node;

pub use node::{Entry, Node, Secrecy, Style, Tag, Value};
