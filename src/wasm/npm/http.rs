//! The caller's `http` hook.

use base::Code;
use serde_json::json;
use wasm_bindgen::JsValue;

use super::host;
use crate::remote::http::{Failure, Http, Request, Response};

pub struct HostHttp;

impl Http for HostHttp {
    fn send(&self, request: &Request) -> Result<Response, Failure> {
        let (request, refusals) = (describe(request), host::refusals());
        let failure = |error| failure(error, host::refusals() > refusals);
        let head = host::response_head(&request).map_err(failure)?;
        let (status, headers) = serde_json::from_str(&head).map_err(|_| {
            Failure::Setting(fault!(Usage, "`http` must give a number as `status`, and text as `headers`"))
        })?;
        Ok(Response { status, headers, body: host::response_body(&request).map_err(failure)? })
    }
}

/// `HttpRequest` in js/hooks.ts, and the delay before it.
fn describe(Request { url, headers, body, route, timeout, delay }: &Request) -> String {
    let pair = route.client_certificate.as_ref().map(|pair| json!({"certificate": pair.certificate, "key": pair.key}));
    let mut fields = json!({
        "method": if body.is_some() { "POST" } else { "GET" },
        "url": url.encoded(),
        "headers": headers.iter().map(|(name, value)| [name.as_str(), value]).collect::<Vec<_>>(),
        "body": body.as_deref(),
        "timeout": timeout.as_millis() as u64,
        "delay": delay.as_millis() as u64,
        "authority": route.authority,
        "clientCertificate": pair,
        "proxy": route.proxy,
    });
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    fields.to_string()
}

/// A request that is only awaited must not be sent again as a retry.
fn failure(error: JsValue, is_awaited: bool) -> Failure {
    let fault = host::failure(error);
    match fault.code {
        Code::RemoteTimeout => Failure::Timeout,
        Code::RemoteCertificate => Failure::Untrusted(fault.message.clone()),
        Code::Limit => Failure::TooLarge,
        Code::Io if !is_awaited => Failure::Unreachable(fault.message.clone()),
        _ => Failure::Setting(fault),
    }
}
