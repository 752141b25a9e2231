//! The operations that render.

use base::Result;

use super::request::Request;
use super::{Yield, host};
use crate::function::{self, Invocation};
use crate::host::{Diagnostic, Files};
use crate::kustomize::Services;
use crate::kustomize::build::Builder;
use crate::kustomize::build::files::Target;
use crate::ops;

/// Delivers the YAML and the resources.
pub fn build(services: &Services, files: &dyn Files, request: &Request) -> (Option<Yield>, Vec<Diagnostic>) {
    let (path, mask, with_json) = (request.path.clone(), request.mask, !request.from_command_line);
    let outcome =
        ops::build(services, files, request.options(), &ops::Build { path, mask, with_json, ..Default::default() });
    if let Some(built) = &outcome.value {
        host::deliver(built.yaml().as_bytes());
        host::deliver_resources(built.json.as_deref().unwrap_or_default().as_bytes());
    }
    (outcome.value.map(|_| Yield::NOTHING), outcome.diagnostics)
}

/// Yields the files that `build -o` writes.
pub fn build_files(builder: &Builder, request: &Request) -> Result<Yield> {
    let target = if request.output_is_folder { Target::Folder(&request.output) } else { Target::File(&request.output) };
    let output = builder.build(&request.target(&request.path))?;
    Ok(Yield::of(&output.into_files(builder, target, &host::earlier_output)?))
}

/// Delivers a ResourceList, after a failure too. It is never inlined, so that scripts/seldom-used.ts can move it.
#[inline(never)]
pub fn run_function(
    services: &Services,
    files: &dyn Files,
    request: &Request,
    input: &[u8],
) -> (Option<Yield>, Vec<Diagnostic>) {
    let invocation = Invocation { secrets: request.function_secrets.clone(), options: request.options() };
    let response = function::run(services, files, &invocation, input);
    host::deliver(response.output.as_bytes());
    (response.succeeded.then_some(Yield::NOTHING), response.diagnostics)
}
