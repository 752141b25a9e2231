//! Finds `dependsOn` entries that would block Flux, though every unit renders.

use base::Fault;
use rustc_hash::FxHashMap;

use crate::gitops::{RenderedUnit, State, UnitId};

/// A `dependsOn` that names no unit, and each cycle of them.
pub fn findings(units: &[RenderedUnit]) -> Vec<Fault> {
    let numbers: FxHashMap<&UnitId, usize> = units.iter().enumerate().map(|(at, it)| (&it.unit.id, at)).collect();
    let is_partial = units.iter().any(|unit| unit.state != State::Rendered);
    let (mut findings, mut edges) = (Vec::new(), vec![Vec::new(); units.len()]);
    for (at, RenderedUnit { unit, .. }) in units.iter().enumerate() {
        for (wanted, pos) in unit.depends_on() {
            if let Some(&other) = numbers.get(&wanted) {
                edges[at].push((other, pos));
                continue;
            }
            let mut fault =
                fault!(at pos, MissingDependency, "{} depends on {wanted}, which is not in the cluster", unit.id);
            if is_partial {
                fault = fault.note("a unit that is not rendered may create it");
            }
            findings.push(
                fault.hint("Flux would wait for it forever; without `namespace`, Flux looks in the namespace of the dependent object"),
            );
        }
    }

    // A depth-first search. `depth` is a unit's place on the path while it is on it.
    let (mut is_seen, mut depth) = (vec![false; units.len()], vec![None; units.len()]);
    for start in 0..units.len() {
        let mut path = Vec::new();
        let mut next = Some(start);
        loop {
            if let Some(at) = next.take().filter(|&at| !std::mem::replace(&mut is_seen[at], true)) {
                depth[at] = Some(path.len());
                path.push((at, edges[at].iter()));
            }
            let Some((at, rest)) = path.last_mut() else { break };
            let Some(&(other, pos)) = rest.next() else {
                depth[*at] = None;
                path.pop();
                continue;
            };
            next = Some(other);
            if let Some(from) = depth[other] {
                let name = |at: usize| units[at].unit.id.name.as_str();
                let mut names: Vec<&str> = path[from..].iter().take(10).map(|(at, _)| name(*at)).collect();
                names.extend((path.len() - from > 10).then_some("...").into_iter().chain([name(other)]));
                let fault = fault!(at pos, CircularDependency, "`dependsOn` forms a cycle: {}", names.join(" -> "));
                findings.push(fault.hint("Flux would start none of them"));
            }
        }
    }
    findings
}
