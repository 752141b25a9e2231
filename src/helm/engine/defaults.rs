//! Fills in a chart's defaults, and passes `global` down to its subcharts.

use base::{Pos, Result};
use yaml::Node;

use super::subcharts::Instance;
use crate::helm::values::tree::{self, Pair};

const GLOBAL: &str = "global";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nulls {
    /// A null removes the default that it stands for, and a null among the defaults is dropped.
    Remove,
    /// They are values like any other, as the result is joined again later.
    Keep,
}

/// `given` with the defaults of the chart, and under the name of each subchart all that this one gets.
pub fn coalesce(chart: &Instance, given: &Node, nulls: Nulls) -> Result<Node> {
    let mut values = fill(chart, given, nulls)?;
    spread_deep_globals(chart, &mut values);
    Ok(values)
}

fn fill(chart: &Instance, given: &Node, nulls: Nulls) -> Result<Node> {
    let mut values = tree::join(given, &chart.defaults, |key, pair| match pair {
        Pair::Both { strong, .. } if strong.is_null() && nulls == Nulls::Remove => None,
        // These nulls are for the subchart's own defaults.
        Pair::Both { .. } if chart.children.iter().any(|child| child.name == key) => choose(pair, Nulls::Keep),
        _ => choose(pair, nulls),
    });
    for child in &chart.children {
        let mut own = tree::get(&values, &child.name).cloned().unwrap_or_else(|| Node::empty_map(values.pos));
        if !own.is_map() {
            let (name, shape) = (&child.name, own.shape());
            bail!(at own.pos, WrongType, "`{name}` holds the values of a subchart and must be a map, but is {shape}");
        }
        inherit_globals(&mut own, &values);
        own = fill(child, &own, nulls)?;
        copy_deep_globals(&own, &mut values);
        *tree::slot(&mut values, &child.name) = own;
    }
    Ok(values)
}

fn choose(pair: Pair, nulls: Nulls) -> Option<Node> {
    match (pair, nulls) {
        (Pair::Strong(only), _) | (Pair::Weak(only), Nulls::Keep) => Some(only.clone()),
        (Pair::Weak(default), Nulls::Remove) => without_nulls(default),
        (Pair::Both { strong, weak }, Nulls::Remove) if strong.is_null() && !weak.is_null() => None,
        (Pair::Both { strong, weak }, _) if strong.is_map() && weak.is_map() && !tree::is_same_map(strong, weak) => {
            Some(tree::join(strong, weak, |_, pair| choose(pair, nulls)))
        }
        (Pair::Both { strong, .. }, _) => Some(strong.clone()),
    }
}

fn without_nulls(default: &Node) -> Option<Node> {
    match default.entries().iter().any(|entry| entry.value.is_null() || entry.value.is_map()) {
        true => Some(tree::join(&Node::empty_map(default.pos), default, |_, pair| choose(pair, Nulls::Remove))),
        false => Some(default.clone()).filter(|default| !default.is_null()),
    }
}

/// The parent's globals win, unless only one of the two has a map under a key.
fn inherit_globals(child: &mut Node, parent: &Node) {
    let none = Node::empty_map(child.pos);
    let [own, inherited] = [&*child, parent].map(|values| tree::get(values, GLOBAL).unwrap_or(&none));
    if own.is_map() && inherited.is_map() {
        *tree::slot(child, GLOBAL) = tree::join(inherited, own, |_, pair| match pair {
            Pair::Both { strong, weak } if strong.is_map() != weak.is_map() => Some(weak.clone()),
            _ => choose(pair, Nulls::Keep),
        });
    }
}

/// helm copies only two levels of `global`, and a chart shares the maps below those with its subcharts. So what one of
/// them adds there shows in the others. This replaces each such map in `to` that `from` has too.
fn copy_deep_globals(from: &Node, to: &mut Node) {
    let (Some(source), Some(target)) = (tree::get(from, GLOBAL), tree::get(to, GLOBAL).cloned()) else { return };
    for outer in target.entries() {
        for inner in outer.value.entries().iter().filter(|inner| inner.value.is_map()) {
            let path = [outer.key.text(), inner.key.text()];
            if let Some(shared) = path.into_iter().try_fold(source, tree::get).filter(|shared| shared.is_map()) {
                *path.into_iter().fold(tree::slot(to, GLOBAL), tree::slot) = shared.clone();
            }
        }
    }
}

/// Gives each subchart what later ones have added.
fn spread_deep_globals(chart: &Instance, values: &mut Node) {
    for child in &chart.children {
        let mut own = std::mem::replace(tree::slot(values, &child.name), Node::null(Pos::NONE));
        copy_deep_globals(values, &mut own);
        spread_deep_globals(child, &mut own);
        *tree::slot(values, &child.name) = own;
    }
}
