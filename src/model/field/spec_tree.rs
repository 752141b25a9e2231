//! The paths of many field specs, merged so that one walk of a document serves them all.

use std::borrow::Cow;

use yaml::{Node, Value};

use super::FieldSpec;
use super::spec::first_segment;

#[derive(Default)]
pub struct SpecTree<'a> {
    /// The numbers of the specs that end here.
    ends: Vec<usize>,
    branches: Vec<(Cow<'a, str>, SpecTree<'a>)>,
    /// Some path cannot go on from here: its next segment is invalid, or it is too long to merge.
    is_faulty: bool,
    /// Some path marks this field as a list.
    is_list: bool,
}

/// Keeps the tree shallow enough to drop.
const MOST_SEGMENTS: usize = 64;

impl<'a> SpecTree<'a> {
    /// The specs are numbered from 0.
    pub fn new(specs: impl Iterator<Item = &'a FieldSpec>) -> SpecTree<'a> {
        let mut root = SpecTree::default();
        specs.enumerate().for_each(|(number, spec)| root.add(number, spec.start(), MOST_SEGMENTS));
        root
    }

    fn add(&mut self, number: usize, path: Option<&'a str>, room: usize) {
        let Some(segment) = path.map(first_segment) else { return self.ends.push(number) };
        if !segment.is_valid() || room == 0 {
            return self.is_faulty = true;
        }
        let place = self.branches.iter().position(|(key, _)| *key == segment.key).unwrap_or_else(|| {
            self.branches.push((segment.key, SpecTree::default()));
            self.branches.len() - 1
        });
        let branch = &mut self.branches[place].1;
        branch.is_list |= segment.is_list;
        branch.add(number, segment.rest, room - 1);
    }

    /// Shows `visit` each scalar that a spec reaches, with the spec's number. False if there is more to know, so that
    /// each spec must be asked by itself: one ends at a collection, or [`FieldSpec::write`] would fail or make a list.
    pub fn visit_scalars(&self, node: &Node, visit: &mut dyn FnMut(usize, &Node)) -> bool {
        if node.is_scalar() {
            self.ends.iter().for_each(|&number| visit(number, node));
        }
        (self.ends.is_empty() || node.is_scalar()) && !(self.is_list && node.is_null()) && self.descend(node, visit)
    }

    fn descend(&self, node: &Node, visit: &mut dyn FnMut(usize, &Node)) -> bool {
        match node.value() {
            _ if self.is_faulty => false,
            _ if self.branches.is_empty() => true,
            Value::Scalar { .. } => node.is_null(),
            Value::Seq { items, .. } => items.iter().all(|item| self.descend(item, visit)),
            Value::Map { .. } => self
                .branches
                .iter()
                .all(|(key, branch)| node.get(key).is_none_or(|field| branch.visit_scalars(field, visit))),
        }
    }
}

#[cfg(test)]
mod tests {
    use yaml::printed::read_detached;

    use super::*;
    use crate::model::field::Gvk;

    /// What the tree finds, once it has been checked against what each spec finds alone.
    fn reached(paths: &[&str], document: &str) -> Option<Vec<(usize, String)>> {
        let specs: Vec<_> = paths.iter().map(|path| FieldSpec::new(Gvk::default(), *path, false)).collect();
        let root = &read_detached(document).unwrap()[0];
        let (mut together, mut alone) = (Vec::new(), Vec::new());
        let mut note = |number, scalar: &Node| together.push((number, scalar.text().to_owned()));
        SpecTree::new(specs.iter()).visit_scalars(root, &mut note).then_some(())?;
        for (number, spec) in specs.iter().enumerate() {
            assert!(!spec.affects(root, &mut |scalar| {
                alone.push((number, scalar.text().to_owned()));
                false
            }));
        }
        together.sort_by_key(|(number, _)| *number);
        assert_eq!(together, alone);
        Some(together)
    }

    #[test]
    fn one_walk_finds_what_each_spec_finds() {
        let paths = ["a/b", r"/a/c\/d", "a/b", "e/f", "g[]/h", "i/j"];
        let found = reached(&paths, "{a: [{b: 1}, null, [{b: 2, c/d: 3}]], e: null, g: [{h: null}]}").unwrap();
        let expected = [(0, "1"), (0, "2"), (1, "3"), (2, "1"), (2, "2"), (4, "null")];
        assert_eq!(found, expected.map(|(number, text)| (number, text.to_owned())));
    }

    #[test]
    fn anything_but_scalars_at_the_ends_is_left_to_the_specs() {
        for (path, document) in
            [("a", "a: [1]"), ("a", "a: {}"), ("a/b", "a: 1"), ("a/b", "a: [1]"), ("a[]/b", "a:"), ("a/0", "a: {}")]
        {
            assert_eq!(reached(&["z", path], document), None, "{path} in {document}");
        }
    }
}
