//! The methods of `Host` in js/host.ts.

use base::{Code, Fault};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_namespace = ["shell", "host"])]
extern "C" {
    /// The path of a folder ends in a slash.
    #[wasm_bindgen(catch)]
    pub fn resolve(path: &str) -> Result<Option<String>, JsValue>;
    #[wasm_bindgen(catch)]
    pub fn read(path: &str) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(catch)]
    pub fn list(folder: &str) -> Result<Vec<String>, JsValue>;
    pub fn label(path: &str) -> String;
    #[wasm_bindgen(js_name = earlierOutput)]
    pub fn earlier_output(path: &str) -> Option<Vec<u8>>;
    pub fn now() -> f64;
    #[wasm_bindgen(catch)]
    fn random(bytes: &mut [u8]) -> Result<(), JsValue>;
    /// Hands over the text that the call yields.
    pub fn deliver(output: &[u8]);
    /// Hands over a build's resources, as a JSON list.
    #[wasm_bindgen(js_name = deliverResources)]
    pub fn deliver_resources(json: &[u8]);

    /// This and the next give a list of key sources, as JSON.
    pub fn keys() -> String;
    #[wasm_bindgen(js_name = keysFromCommands)]
    pub fn keys_from_commands(recipient: &str) -> String;
    #[wasm_bindgen(catch, js_name = unwrapWithGpg)]
    pub fn unwrap_with_gpg(message: &str) -> Result<Option<Vec<u8>>, JsValue>;
    #[wasm_bindgen(catch, js_name = unwrapWithPgp)]
    pub fn unwrap_with_pgp(key: &str, message: &str) -> Result<Option<Vec<u8>>, JsValue>;
    #[wasm_bindgen(catch, js_name = wrapWithPgp)]
    pub fn wrap_with_pgp(key: &str, fingerprint: &str, data_key: &[u8]) -> Result<Option<String>, JsValue>;

    /// The folder that holds a remote source.
    #[wasm_bindgen(catch)]
    pub fn fetch(request: &str, label: &str, file_name: &str) -> Result<Option<String>, JsValue>;
    /// The keys and values of a secret, as JSON.
    #[wasm_bindgen(catch)]
    pub fn secret(path: &str, version: Option<&str>) -> Result<Option<String>, JsValue>;

    #[wasm_bindgen(js_name = codeOf)]
    fn code_of(error: &JsValue) -> String;
    #[wasm_bindgen(js_name = reasonOf)]
    pub fn reason_of(error: &JsValue) -> String;
}

/// What a method of the host threw, as a fault.
pub fn failure(error: JsValue) -> Fault {
    let is_known = |code: &Code| matches!(code, Code::FileNotFound | Code::Limit | Code::OutsideRoot);
    Fault::new(code_of(&error).parse().ok().filter(is_known).unwrap_or(Code::Io), reason_of(&error))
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
