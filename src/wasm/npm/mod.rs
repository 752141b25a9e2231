//! The npm package's main module. It has one export, and js/engine.ts is its one caller.

mod build;
mod host;
mod inspect;
mod keys;
mod request;
mod secrets;
mod services;

use base::Result;
use serde::Serialize;
use wasm_bindgen::prelude::*;
use zeroize::Zeroizing;

use crate::host::Outcome;
use crate::kustomize::build::Builder;
use request::Request;
use services::HostFiles;

/// The data that an operation yields, as JSON. Its text goes through [`host::deliver`].
struct Yield(Option<String>);

impl Yield {
    const NOTHING: Yield = Yield(None);

    fn of(value: &impl Serialize) -> Yield {
        Yield(Some(to_json(value)))
    }
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

fn operate(builder: &Builder, request: &Request, input: &[u8]) -> Result<Yield> {
    let (run, keys) = (builder.run, &builder.services.keys);
    match request.operation.as_str() {
        "buildFiles" => build::build_files(builder, request),
        "explain" => inspect::explain(builder, request),
        "diff" => inspect::diff(builder, request),
        "check" => inspect::check(builder, request),
        "clearSecrets" => inspect::clear_secrets(builder, request),
        "decrypt" => secrets::decrypt(run, keys, request, input),
        "encrypt" => secrets::encrypt(run, keys, request, input),
        "generateKey" => secrets::generate_key(run, request),
        "recipientsOf" => secrets::recipients_of(input),
        "kustomizeVersion" => Ok(Yield::of(&crate::kustomize::VERSION)),
        other => bail!(Usage, "there is no operation `{other}`"),
    }
}

/// Carries out a [`Request`], and returns a `Reply` of js/engine.ts. Both are JSON.
#[wasm_bindgen]
pub fn call(request: &str, input: Vec<u8>) -> std::result::Result<String, String> {
    let request: Request = serde_json::from_str(request).map_err(|_| "an option holds text that is not Unicode")?;
    let (services, files) = (services::services(&request), HostFiles { cwd: request.cwd.clone() });
    let input = Zeroizing::new(input);
    let (outcome, diagnostics) = if request.operation == "runFunction" {
        build::run_function(&services, &files, &request, &input)
    } else if request.operation == "build" {
        build::build(&services, &files, &request)
    } else {
        let run = services.start_run(&files);
        let result = operate(&Builder::new(&run, &services, request.options()), &request, &input);
        let Outcome { value, diagnostics } = run.conclude(result, request.strict);
        (value, diagnostics)
    };
    let texts: Vec<String> = diagnostics.iter().map(ToString::to_string).collect();
    Ok(format!(
        r#"{{"failed":{},"diagnostics":{},"texts":{},"value":{}}}"#,
        outcome.is_none(),
        to_json(&diagnostics),
        to_json(&texts),
        outcome.and_then(|value| value.0).as_deref().unwrap_or("null"),
    ))
}
