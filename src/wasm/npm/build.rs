//! The operations that render.

use super::request::Request;
use super::{Yield, host};
use crate::build::{Builder, Output};
use crate::diag::{Diagnostic, Result};
use crate::function::{self, Invocation};
use crate::session::Session;
use crate::world::World;
use crate::yaml;

/// Delivers the YAML, and yields the resources.
pub fn build(session: &Session, request: &Request) -> Result<Yield> {
    let output = Builder::new(session, request.options()).build(&request.target())?;
    host::deliver(output.yaml(session)?.as_bytes());
    if request.from_command_line { Ok(Yield::NOTHING) } else { resources_as_json(&output) }
}

/// Yields the name and text of each file that `build -o FOLDER` writes.
pub fn build_files(session: &Session, request: &Request) -> Result<Yield> {
    let output = Builder::new(session, request.options()).build(&request.target())?;
    Ok(Yield::of(&output.file_names().into_iter().zip(output.documents(session)?).collect::<Vec<_>>()))
}

/// Delivers a ResourceList, after a failure too.
pub fn run_function(world: &dyn World, request: &Request, input: &[u8]) -> (Option<Yield>, Vec<Diagnostic>) {
    let invocation = Invocation { secrets: request.function_secrets.clone(), options: request.options() };
    let response = function::run(world, &invocation, input);
    host::deliver(response.output.as_bytes());
    (response.succeeded.then_some(Yield::NOTHING), response.diagnostics)
}

fn resources_as_json(output: &Output) -> Result<Yield> {
    let mut json = String::from("[");
    for (index, resource) in output.resources.iter().enumerate() {
        json.push_str(if index == 0 { "" } else { "," });
        yaml::write_json(resource.root(), &mut json, None)?;
    }
    Ok(Yield(Some(json + "]")))
}
