//! The record of what each kustomization of a build read.

use std::sync::Arc;

use base::Pos;
use rustc_hash::FxHashSet;
use serde::Serialize;

/// Why a kustomization reads something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Resource,
    Component,
    Patch,
    /// A file or env file of a generator, whose exact bytes count.
    GeneratorData,
    /// The configuration of a generator, transformer or validator.
    Plugin,
    /// Field specs, schemas, replacements and Helm values.
    Configuration,
}

#[derive(Clone, Debug)]
pub struct Input {
    pub role: Role,
    pub path: String,
    /// The entry that names it.
    pub entry: Pos,
    /// What a folder holds.
    pub layer: Option<Arc<Layer>>,
}

/// A built kustomization. One that is reached twice is shared.
#[derive(Debug, Default)]
pub struct Layer {
    pub folder: String,
    /// The kustomization file's path.
    pub file: String,
    /// In the order of their entries.
    pub inputs: Vec<Input>,
}

impl Layer {
    /// Everything that a build read, with what a shared base read only once.
    pub fn all_inputs(&self) -> Vec<&Input> {
        let mut seen = FxHashSet::default();
        let (mut inputs, mut pending) = (Vec::new(), vec![self]);
        while let Some(layer) = pending.pop() {
            inputs.extend(&layer.inputs);
            let below = layer.inputs.iter().filter_map(|input| input.layer.as_deref());
            pending.extend(below.filter(|layer| seen.insert(std::ptr::from_ref(*layer))));
        }
        inputs
    }

    /// The entries that lead to the first input that `is_wanted`, innermost first.
    pub fn trace_to(&self, is_wanted: &dyn Fn(&Input) -> bool) -> Option<Vec<Pos>> {
        self.search(is_wanted, &mut FxHashSet::default())
    }

    fn search(&self, is_wanted: &dyn Fn(&Input) -> bool, seen: &mut FxHashSet<*const Layer>) -> Option<Vec<Pos>> {
        self.inputs.iter().find_map(|input| {
            let below =
                || input.layer.as_ref().filter(|layer| seen.insert(Arc::as_ptr(layer)))?.search(is_wanted, seen);
            let mut trace = is_wanted(input).then(Vec::new).or_else(below)?;
            trace.push(input.entry);
            Some(trace)
        })
    }
}
