//! The operations that render.

use base::Result;

use super::request::Request;
use super::{Yield, host};
use crate::function::{self, Invocation};
use crate::host::{Diagnostic, Files};
use crate::inspect;
use crate::kustomize::Services;
use crate::kustomize::build::files::Target;
use crate::kustomize::build::{Builder, Output};

/// Delivers the YAML and the resources.
pub fn build(builder: &Builder, request: &Request) -> Result<Yield> {
    let mut output = builder.build(&request.target(&request.path))?;
    if request.mask {
        output.resources.mask(inspect::masked)?;
    }
    host::deliver(output.yaml(builder.run)?.as_bytes());
    if !request.from_command_line {
        host::deliver_resources(resources_as_json(&output)?.as_bytes());
    }
    Ok(Yield::NOTHING)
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

fn resources_as_json(output: &Output) -> Result<String> {
    let mut json = String::from("[");
    for (index, resource) in output.resources.iter().enumerate() {
        json.push_str(if index == 0 { "" } else { "," });
        yaml::write_json(resource.root(), &mut json, None)?;
    }
    Ok(json + "]")
}
