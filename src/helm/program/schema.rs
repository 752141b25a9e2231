//! Keeps a chart's values.schema.json from leading helm out of a confined build.
//!
//! helm follows references by itself, and then those in whatever it has fetched. So in a confined build it checks
//! values only against schemas that are complete in themselves.

use base::{Fault, Result};

use super::{ChartFiles, HelmHost};
use crate::helm::Renderer;
use crate::remote::{Policy, Reach, Url};

/// A reference that may make helm read something beside the schema that holds it.
pub struct SchemaReference {
    /// The schema's name in messages.
    pub schema: String,
    pub target: Target,
}

pub enum Target {
    /// An absolute path: helm starts even a relative one at the top of the file system.
    File(String),
    Web(Url),
    /// What helm would read depends on its version, or cannot be told.
    Unclear,
}

/// Whether helm may check the values against the chart's schemas. A reference that leads out of bounds is an error.
pub(super) fn may_validate(renderer: Renderer, host: &dyn HelmHost, chart: &ChartFiles) -> Result<bool> {
    let policy = renderer.fetcher.remotes.host().map(|remotes| remotes.policy());
    if can_read(renderer, "/") && policy.is_none_or(allows_any_fetch) {
        return Ok(true);
    }
    let references = host.schema_references(renderer.run.files, chart)?;
    for SchemaReference { schema, target } in &references {
        match (target, policy) {
            (Target::File(path), _) if !can_read(renderer, path) => return Err(outside(schema, path)),
            (Target::Web(url), Some(policy)) => policy.check(url).map_err(|denial| denied(schema, denial))?,
            _ => {}
        }
    }
    if let Some(SchemaReference { schema, .. }) = references.first() {
        let warning = fault!(HelmSchemaSkipped, "the values of `{}` are not checked", renderer.label(&chart.folder))
            .note(format!(
                "`{schema}` may refer to other documents, which could make helm read what this build may not"
            ));
        renderer.run.warn(warning.hint(HINT));
    }
    Ok(references.is_empty())
}

const HINT: &str = "copy what the schema needs into it, and refer to that with `#/...`";

fn can_read(renderer: Renderer, path: &str) -> bool {
    renderer.boundary.admit(path).is_ok()
}

fn allows_any_fetch(policy: &Policy) -> bool {
    matches!(policy.reach, Reach::Anywhere) && !(policy.offline || policy.locked || policy.signed)
}

/// The same whether or not the file exists, because the chart must not learn that.
fn outside(schema: &str, path: &str) -> Fault {
    fault!(HelmSchema, "`{schema}` refers to `{path}`, which this build may not read").hint(HINT)
}

fn denied(schema: &str, denial: Fault) -> Fault {
    fault!(HelmSchema, "`{schema}` refers to a URL that this build may not fetch")
        .note(denial.message.clone())
        .hint(HINT)
}
