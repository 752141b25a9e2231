//! The order of the output.

use base::Result;
use yaml::Located;

use crate::kustomize::config::{KindOrder, SortOptions, kind_rank};
use crate::model::resource::Resource;

pub fn apply(resources: &mut [Resource], options: &Located<SortOptions>) -> Result<()> {
    match (&*options.order, &options.legacy_sort_options) {
        ("legacy", order) => by_kind(resources, order.as_ref()),
        ("fifo", None) => {}
        ("fifo", Some(_)) => bail!(at options.pos, BadKustomization, "`legacySortOptions` needs `order: legacy`"),
        _ => bail!(at options.order.pos.or(options.pos), BadKustomization, "`order` must be `legacy` or `fifo`"),
    }
    Ok(())
}

/// kustomize's "legacy" order: by the rank of the kind, then by type, then by namespace and name.
pub fn by_kind(resources: &mut [Resource], order: Option<&KindOrder>) {
    let rank = |kind: &str| {
        let Some(KindOrder { order_first, order_last }) = order else { return kind_rank(kind) };
        let place =
            |kinds: &[ecow::EcoString]| kinds.iter().rposition(|known| known == kind).map(|index| index as isize);
        let first = || place(order_first).map(|index| index - order_first.len() as isize);
        place(order_last).map(|index| index + 1).or_else(first).unwrap_or(0)
    };
    resources.sort_by_cached_key(|resource| {
        let id = resource.id().borrow();
        let or = |text, blank| if str::is_empty(text) { blank } else { text };
        let group = if id.kind == "Namespace" { id.group } else { or(id.group, "~G") };
        // The core Namespace precedes any other kind of that name.
        let lead = if group.is_empty() { "\0" } else { group };
        let (namespace, name) = (or(id.namespace, "~X"), or(id.name, "~N"));
        (rank(id.kind), [lead, "_", or(id.version, "~V"), "_", id.kind, "\0", namespace, "|", name].concat())
    });
}
