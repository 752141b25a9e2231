//! Bounds the time, memory and stack that templates take.

use base::{Fault, Result};

use super::Evaluator;
use crate::{Data, Value};

pub(super) const ITEM_BYTES: usize = size_of::<Value>();
pub(super) const ENTRY_BYTES: usize = 112;
const COLLECTION_BYTES: usize = 96;
/// Reading or writing this many bytes counts as one step.
pub(super) const BYTES_PER_STEP: usize = 32;

/// The limits hold for all that one evaluator runs.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// A step is an action, a function call, a turn of a loop, or an item that a function reads.
    pub steps: usize,
    /// All strings, lists and maps that are made, whether or not they are still in use.
    pub total_bytes: usize,
    /// One string, or the output of one template.
    pub string_bytes: usize,
    /// Open templates, blocks and function calls.
    pub depth: usize,
    /// Collections within collections, in a value that is printed or that a function reads whole.
    pub value_depth: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        // helm lets a template include itself 1,000 deep, and a level counts up to five. In wasm the host's stack,
        // of about 1 MB, sets the bound.
        let depth = if cfg!(target_family = "wasm") { 1200 } else { 5000 };
        Limits { steps: 20_000_000, total_bytes: 384 << 20, string_bytes: 32 << 20, depth, value_depth: 200 }
    }
}

#[derive(Default)]
pub(super) struct Budget {
    steps: usize,
    bytes: usize,
    pub depth: usize,
}

impl Evaluator<'_> {
    pub fn limits(&self) -> &Limits {
        &self.options.limits
    }

    /// Counts work. A function needs this only for work that the size of its arguments and result does not show.
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.budget.steps = self.budget.steps.saturating_add(steps);
        if self.budget.steps > self.limits().steps { Err(self.too_many_steps()) } else { Ok(()) }
    }

    /// Checks that a string of this length may be made. A function calls it before it makes one that can be far larger
    /// than its arguments. The evaluator counts the result afterwards.
    #[inline]
    pub fn reserve(&self, bytes: usize) -> Result<()> {
        if bytes > self.limits().string_bytes { Err(self.too_long()) } else { Ok(()) }
    }

    /// Checks that a list of this length may be made.
    pub fn reserve_items(&self, count: usize) -> Result<()> {
        let bytes = count.saturating_mul(ITEM_BYTES).saturating_add(self.budget.bytes);
        if bytes > self.limits().total_bytes { Err(self.too_much_memory()) } else { Ok(()) }
    }

    /// Counts memory that is not part of a function's result.
    #[inline]
    pub fn allocate(&mut self, bytes: usize) -> Result<()> {
        self.budget.bytes = self.budget.bytes.saturating_add(bytes);
        if self.budget.bytes > self.limits().total_bytes {
            return Err(self.too_much_memory());
        }
        self.spend(bytes / (8 * BYTES_PER_STEP))
    }

    /// Counts what is new in a function's result. Strings within a collection are new only if `copies` is set.
    pub(super) fn count_result(&mut self, value: &Value, copies: bool) -> Result<()> {
        match &value.data {
            Data::Str(text) => {
                self.reserve(text.len())?;
                self.allocate(text.len() + value.spans().map_or(0, size_of_val))
            }
            Data::List(_) | Data::Map(_) => self.allocate(unshared_bytes(value, copies, self.limits().value_depth)),
            _ => Ok(()),
        }
    }

    /// Takes back the count of a list that is about to be freed, so that `$list = append $list 1` stays linear.
    pub(super) fn release(&mut self, value: &Value) {
        if let Some(list) = value.as_list().filter(|list| !list.is_shared()) {
            self.budget.bytes = self.budget.bytes.saturating_sub(list.len() * ITEM_BYTES);
        }
    }

    #[inline]
    pub(super) fn descend(&mut self) -> Result<()> {
        if self.budget.depth >= self.limits().depth {
            return Err(self.too_deep());
        }
        self.budget.depth += 1;
        Ok(())
    }

    #[cold]
    fn too_deep(&self) -> Fault {
        fault!(Limit, "templates, blocks and function calls nest deeper than the limit of {}", self.limits().depth)
            .hint("a template may be calling itself in an endless loop")
    }

    #[cold]
    fn too_many_steps(&self) -> Fault {
        fault!(Limit, "the templates take more than the limit of {} steps", self.limits().steps)
    }

    #[cold]
    fn too_long(&self) -> Fault {
        fault!(
            Limit,
            "a string or a template's output is longer than the limit of {} MiB",
            self.limits().string_bytes >> 20
        )
    }

    #[cold]
    fn too_much_memory(&self) -> Fault {
        fault!(Limit, "the templates make more than the limit of {} MiB of values", self.limits().total_bytes >> 20)
    }

    /// Refuses to go `depth` collections deep into a value, if that is past the limit.
    pub fn check_value_depth(&self, depth: usize) -> Result<()> {
        let limit = self.limits().value_depth;
        if depth > limit {
            bail!(Limit, "a value contains itself, or nests deeper than the limit of {limit}");
        }
        Ok(())
    }
}

fn unshared_bytes(value: &Value, copies: bool, depth: usize) -> usize {
    match &value.data {
        Data::Str(text) if copies => text.len(),
        Data::List(list) if !list.is_shared() && depth > 0 => {
            list.iter().fold(COLLECTION_BYTES, |sum, item| sum + ITEM_BYTES + unshared_bytes(item, copies, depth - 1))
        }
        Data::Map(map) if !map.is_shared() && depth > 0 => {
            let mut sum = COLLECTION_BYTES;
            let Ok(()) = map.try_for_each(|key, item| {
                sum += ENTRY_BYTES + if copies { key.len() } else { 0 } + unshared_bytes(item, copies, depth - 1);
                Ok::<_, std::convert::Infallible>(())
            });
            sum
        }
        _ => 0,
    }
}
