//! The methods of `Host` in js/host.ts.

use base::{Code, Fault};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_namespace = ["shell", "host"])]
extern "C" {
    #[wasm_bindgen(js_name = workingFolder)]
    pub fn working_folder() -> String;
    /// The path of a folder ends in a slash.
    #[wasm_bindgen(catch)]
    pub fn resolve(path: &str) -> Result<Option<String>, JsValue>;
    #[wasm_bindgen(catch)]
    pub fn read(path: &str) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(catch, js_name = readLink)]
    pub fn read_link(path: &str) -> Result<Option<String>, JsValue>;
    #[wasm_bindgen(catch)]
    pub fn list(folder: &str) -> Result<Vec<String>, JsValue>;
    pub fn label(path: &str) -> String;
    #[wasm_bindgen(catch, js_name = ignoredByGit)]
    pub fn ignored_by_git(folder: &str, files: Vec<String>) -> Result<Vec<String>, JsValue>;
    #[wasm_bindgen(catch, js_name = askGit)]
    pub fn ask_git(top: &str, arguments: Vec<String>) -> Result<Option<String>, JsValue>;
    #[wasm_bindgen(catch, js_name = readSetting)]
    pub fn read_setting(path: &str) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(js_name = previousOutput)]
    pub fn previous_output(path: &str) -> Option<Vec<u8>>;
    pub fn now() -> f64;
    #[wasm_bindgen(catch)]
    fn random(bytes: &mut [u8]) -> Result<(), JsValue>;

    /// Hands over the text that the call yields.
    pub fn deliver(output: &[u8]);
    /// Hands over a build's resources, as YAML and as a JSON list.
    #[wasm_bindgen(js_name = deliverBuild)]
    pub fn deliver_build(yaml: &[u8], json: &[u8]);
    #[wasm_bindgen(js_name = deliverFile)]
    pub fn deliver_file(path: &str, content: &[u8]);

    /// This and the next give a list of key sources, as JSON.
    pub fn keys() -> String;
    #[wasm_bindgen(js_name = keysFromCommands)]
    pub fn keys_from_commands(recipient: &str) -> String;
    #[wasm_bindgen(catch, js_name = unwrapWithGpg)]
    pub fn unwrap_with_gpg(message: &str) -> Result<Option<Vec<u8>>, JsValue>;

    /// How often one of the methods below has failed only because its answer is not yet known.
    pub fn refusals() -> u32;
    /// The folder that holds a remote source, and its commit if that is known; or neither.
    #[wasm_bindgen(catch)]
    pub fn fetch(request: &str, label: &str, file_name: &str) -> Result<Vec<String>, JsValue>;
    #[wasm_bindgen(catch)]
    pub fn tags(request: &str) -> Result<Vec<String>, JsValue>;
    /// The status and the headers, as JSON.
    #[wasm_bindgen(catch, js_name = responseHead)]
    pub fn response_head(request: &str) -> Result<String, JsValue>;
    #[wasm_bindgen(catch, js_name = responseBody)]
    pub fn response_body(request: &str) -> Result<Vec<u8>, JsValue>;
    /// The keys and values of a secret, as JSON.
    #[wasm_bindgen(catch)]
    pub fn secret(path: &str, version: Option<&str>) -> Result<Option<String>, JsValue>;
    /// This and the next ask the `keyService` hook. `key` is a `ServiceKey` in JSON.
    #[wasm_bindgen(catch, js_name = unwrapKey)]
    pub fn unwrap_key(key: &str, wrapped: &str) -> Result<Option<Vec<u8>>, JsValue>;
    #[wasm_bindgen(catch, js_name = wrapKey)]
    pub fn wrap_key(key: &str, data_key: &[u8]) -> Result<Option<String>, JsValue>;
    #[wasm_bindgen(js_name = keepSecret)]
    pub fn keep_secret(purpose: &str, secret: &[u8]) -> Vec<u8>;

    /// The code of what a method threw, its message, and then its hints.
    fn describe(error: &JsValue) -> Vec<String>;
}

/// What a method of the host threw, as a fault. An error of the caller's own has the code `io`.
pub fn failure(error: JsValue) -> Fault {
    let mut parts = describe(&error).into_iter();
    let code = parts.next().and_then(|code| code.parse().ok()).unwrap_or(Code::Io);
    let fault = Fault::new(code, parts.next().unwrap_or_default());
    parts.fold(fault, Fault::hint)
}

pub fn reason(error: JsValue) -> String {
    failure(error).message.clone()
}

/// The source of random bytes that getrandom links to; see .cargo/config.toml.
#[expect(unsafe_code, reason = "getrandom's interface is a raw pointer")]
#[unsafe(no_mangle)]
unsafe extern "Rust" fn __getrandom_v03_custom(start: *mut u8, length: usize) -> Result<(), getrandom::Error> {
    // SAFETY: getrandom passes `length` writable bytes, which are initialised here before they are lent out.
    let bytes = unsafe {
        start.write_bytes(0, length);
        std::slice::from_raw_parts_mut(start, length)
    };
    random(bytes).map_err(|_| getrandom::Error::UNSUPPORTED)
}
