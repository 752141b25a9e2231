//! The variables of one template body, each with a slot in the body's frame.

use rustc_hash::FxHashMap;

/// Go's parser knows some variables that its evaluator will not find: those of an `if`'s body in its `else`, and those
/// that are assigned to but never declared. They are known here without a slot.
pub struct Scope<'a> {
    variables: Vec<Variable<'a>>,
    names: FxHashMap<&'a [u8], Name>,
    /// The indexes of the variables that have a slot. A variable's slot is its place here plus one, after `$`.
    live: Vec<usize>,
    most_live: usize,
    /// How many `range` bodies are open.
    pub loops: usize,
}

struct Variable<'a> {
    name: &'a [u8],
    /// The slot that the name had before.
    shadowed: Option<u32>,
}

#[derive(Default)]
struct Name {
    uses: usize,
    slot: Option<u32>,
}

impl<'a> Scope<'a> {
    pub fn new() -> Scope<'a> {
        Scope { variables: Vec::new(), names: FxHashMap::default(), live: Vec::new(), most_live: 0, loops: 0 }
    }

    pub fn len(&self) -> usize {
        self.variables.len()
    }

    pub fn slots(&self) -> u32 {
        self.most_live as u32 + 1
    }

    pub fn knows(&self, name: &[u8]) -> bool {
        name == b"$" || self.names.get(name).is_some_and(|name| name.uses > 0)
    }

    pub fn slot(&self, name: &[u8]) -> Option<u32> {
        self.names.get(name).and_then(|name| name.slot).or((name == b"$").then_some(0))
    }

    pub fn mention(&mut self, name: &'a [u8]) {
        let entry = self.names.entry(name).or_default();
        entry.uses += 1;
        self.variables.push(Variable { name, shadowed: entry.slot });
    }

    pub fn declare(&mut self, name: &'a [u8]) -> u32 {
        self.live.push(self.variables.len());
        self.mention(name);
        self.most_live = self.most_live.max(self.live.len());
        let slot = self.live.len() as u32;
        self.names.entry(name).or_default().slot = Some(slot);
        slot
    }

    /// Takes the slots from all but the first `count` variables.
    pub fn hide_from(&mut self, count: usize) {
        while let Some(index) = self.live.pop_if(|index| *index >= count) {
            let variable = &self.variables[index];
            self.names.entry(variable.name).or_default().slot = variable.shadowed;
        }
    }

    pub fn truncate(&mut self, count: usize) {
        self.hide_from(count);
        for variable in self.variables.drain(count..) {
            self.names.entry(variable.name).or_default().uses -= 1;
        }
    }
}
