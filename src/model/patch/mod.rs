//! The two kinds of patch, on bare documents.

mod items;
mod json;
mod merge;
mod merge_list;

pub use json::JsonPatch;
pub use merge::{Merger, discards_annotations};
