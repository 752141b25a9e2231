//! YAML in go-yaml's dialect: the tree, its reader and its writers.

#[macro_use]
extern crate base;

mod comments;
mod config;
mod conflict;
mod encoding;
mod entries;
mod index;
mod json;
mod marked;
mod node;
mod number;
pub mod printed;
mod read;
mod redacted;
mod summary;
#[cfg(test)]
mod tests;
mod timestamp;
mod typing;
mod words;
mod write;

pub use comments::{Comment, Comments};
pub use config::{from_node, from_node_lenient};
pub use conflict::merge_conflict;
pub use encoding::{decode_text, decode_text_lossy};
pub use index::KeyIndex;
pub use json::{replace_invalid_bytes, through_json, write_json};
pub use marked::{Located, Text};
pub use node::{Entry, Node, Secrecy, Style, Tag, Value};
pub use number::format_float;
pub use read::{MAX_DEPTH, pieces, read, read_as_written, read_piece, read_with_warnings};
pub use redacted::{REDACTED, is_redacted};
pub use timestamp::Timestamp;
pub use typing::{Dialect, Scalar, is_non_string_in_yaml11};
pub use write::{
    Layout, PathStep, likely_size, sort_as_printed, write_canonical, write_canonical_traced, write_styled,
};
