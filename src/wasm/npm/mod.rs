//! The shell of the npm package's modules. js/engine.ts makes calls, and js/cli/main.ts runs commands.

#[cfg(feature = "full")]
mod command;
mod files;
#[cfg(feature = "full")]
mod full;
mod host;
mod http;
mod keys;
mod operation;
mod remotes;
mod request;
mod services;
#[cfg(feature = "full")]
mod sessions;

use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::host::Outcome;
use request::Request;

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// Carries out a [`Request`], and returns an `Answer` of js/engine.ts. Both are JSON.
#[wasm_bindgen]
pub fn call(request: &str, input: Vec<u8>) -> Result<String, String> {
    let request: Request = serde_json::from_str(request).map_err(|_| "an option holds text that is not Unicode")?;
    let Outcome { value, diagnostics } = request.perform(input.into());
    let texts: Vec<String> = diagnostics.iter().map(ToString::to_string).collect();
    Ok(format!(
        r#"{{"failed":{},"diagnostics":{},"texts":{},"value":{}}}"#,
        value.is_none(),
        to_json(&diagnostics),
        to_json(&texts),
        value.flatten().as_deref().unwrap_or("null"),
    ))
}
