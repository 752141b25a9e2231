//! Prints trees as YAML.

mod analysis;
mod canonical;
mod key_order;
mod page;
mod size;
mod styled;
mod trace;

pub(super) use analysis::{Features, is_simple_word, refolded};
pub use canonical::{write_canonical, write_canonical_traced};
pub use key_order::sort_as_printed;
pub use size::likely_size;
pub(crate) use styled::is_same;
pub use styled::{Layout, write_styled};
pub use trace::PathStep;
