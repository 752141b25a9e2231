//! What validation could not judge, so that "0 errors" never hides what was skipped.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use crate::inspect::{counted, one_line};

/// How many kinds the summary names.
const MAX_NAMED: usize = 5;

/// How much was validated, and what was not.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Coverage {
    /// The objects that had a schema.
    pub objects: usize,
    /// The number of other objects, by `apiVersion kind`.
    pub without_schema: BTreeMap<String, usize>,
    /// The values that are encrypted or still to be filled in, and the fields that a newer Kubernetes may have.
    pub unknown_values: usize,
    /// The CEL rules that could not be run.
    pub skipped_rules: BTreeSet<String>,
}

impl Coverage {
    pub fn add(&mut self, other: Coverage) {
        self.objects += other.objects;
        self.unknown_values += other.unknown_values;
        self.skipped_rules.extend(other.skipped_rules);
        for (kind, count) in other.without_schema {
            *self.without_schema.entry(kind).or_default() += count;
        }
    }
}

/// One line for each sort of thing that was not validated.
impl Display for Coverage {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if !self.without_schema.is_empty() {
            let objects = counted(self.without_schema.values().sum(), "object");
            let kinds: BTreeSet<&str> = self.without_schema.keys().filter_map(|kind| kind.rsplit(' ').next()).collect();
            let mut names = kinds.iter().take(MAX_NAMED).map(|kind| one_line(kind)).collect::<Vec<_>>().join(", ");
            if kinds.len() > MAX_NAMED {
                names += &format!(" and {} more", kinds.len() - MAX_NAMED);
            }
            writeln!(f, "not validated: {objects} with no schema ({names}); `--schemas` adds definitions")?;
        }
        if self.unknown_values > 0 {
            writeln!(f, "not validated: {} encrypted or still to be filled in", counted(self.unknown_values, "value"))?;
        }
        if !self.skipped_rules.is_empty() {
            writeln!(f, "not validated: {} that Overseal cannot run", counted(self.skipped_rules.len(), "CEL rule"))?;
        }
        Ok(())
    }
}
