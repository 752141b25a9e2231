//! Returns whether a field that a kustomization does not have is only at the wrong depth.

use base::{Code, Fault, Pos};
use yaml::Node;

use super::Kustomization;

/// Moves the unknown field of `fault` one level in or out, and adds a hint if the kustomization takes it there.
pub fn with_hint(fault: Fault, root: &Node) -> Fault {
    if fault.code != Code::UnknownField {
        return fault;
    }
    let hint = [move_in, move_out].into_iter().find_map(|shift| {
        let mut shifted = root.clone();
        let hint = shift_somewhere(&mut shifted, fault.pos, shift)?;
        let is_still_unknown = |other: Fault| other.pos == fault.pos || other.code != Code::UnknownField;
        (!yaml::from_node::<Kustomization>(&shifted).is_err_and(is_still_unknown)).then_some(hint)
    });
    hint.into_iter().fold(fault, Fault::hint)
}

type Shift = fn(&mut Node, Pos) -> Option<String>;

fn shift_somewhere(node: &mut Node, key: Pos, shift: Shift) -> Option<String> {
    shift(node, key)
        .or_else(|| node.items_mut()?.make_mut().iter_mut().find_map(|item| shift_somewhere(item, key, shift)))
        .or_else(|| {
            node.entries_mut()?.make_mut().iter_mut().find_map(|entry| shift_somewhere(&mut entry.value, key, shift))
        })
}

/// Into the field before it, or into that field's last item.
fn move_in(map: &mut Node, key: Pos) -> Option<String> {
    let index = map.entries().iter().position(|entry| entry.key.pos == key).filter(|index| *index > 0)?;
    let entries = map.entries_mut()?;
    let moved = entries.remove(index);
    let before = &mut entries.make_mut()[index - 1];
    let hint = format!("`{}` belongs under `{}`; indent it further", moved.key.shown(), before.key.shown());
    let holder =
        if before.value.is_seq() { before.value.items_mut()?.make_mut().last_mut()? } else { &mut before.value };
    if holder.is_null() {
        *holder = Node::empty_map(key);
    }
    holder.entries_mut()?.push(moved);
    Some(hint)
}

/// Out of one of the fields of `map`, or out of an item of it.
fn move_out(map: &mut Node, key: Pos) -> Option<String> {
    let take = |holder: &mut Node| {
        let index = holder.entries().iter().position(|entry| entry.key.pos == key)?;
        Some(holder.entries_mut()?.remove(index))
    };
    let (moved, beside) = map.entries_mut()?.make_mut().iter_mut().find_map(|entry| {
        let moved = take(&mut entry.value).or_else(|| entry.value.items_mut()?.make_mut().iter_mut().find_map(take))?;
        Some((moved, entry.key.clone()))
    })?;
    let hint = format!("`{}` belongs beside `{}`; indent it less", moved.key.shown(), beside.shown());
    map.entries_mut()?.push(moved);
    Some(hint)
}
