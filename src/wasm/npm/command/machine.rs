//! The methods of `Machine` in js/cli/machine.ts.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_namespace = ["shell", "machine"])]
extern "C" {
    pub fn print(bytes: &[u8]);
    pub fn complain(text: &str);
    /// A JSON object.
    pub fn variables() -> String;
    #[wasm_bindgen(js_name = isTerminal)]
    pub fn is_terminal(descriptor: u8) -> bool;
    #[wasm_bindgen(catch, js_name = readInput)]
    pub fn read_input(path: Option<&str>) -> Result<Vec<u8>, JsValue>;

    /// Adds a file to the keys, and gives its content.
    #[wasm_bindgen(catch, js_name = addKey)]
    pub fn add_key(path: &str) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(catch, js_name = confineTo)]
    pub fn confine_to(root: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(catch, js_name = showRevision)]
    pub fn show_revision(name: &str, folder: &str) -> Result<String, JsValue>;

    #[wasm_bindgen(js_name = isFolder)]
    pub fn is_folder(path: &str) -> Option<bool>;
    #[wasm_bindgen(js_name = earlierOutput)]
    pub fn earlier_output(path: &str) -> Option<Vec<u8>>;
    #[wasm_bindgen(catch, js_name = createFolder)]
    pub fn create_folder(path: &str, is_private: bool) -> Result<(), JsValue>;
    /// Writes a file beside its place.
    #[wasm_bindgen(catch)]
    pub fn stage(path: &str, content: &[u8], is_private: bool) -> Result<(), JsValue>;
    /// Moves the staged files into their places.
    #[wasm_bindgen(catch)]
    pub fn commit() -> Result<(), JsValue>;

    pub fn user() -> String;
    /// How the program failed, or else an empty string; and its standard error.
    #[wasm_bindgen(catch, js_name = runProgram)]
    pub fn run_program(command: &str, input: &[u8]) -> Result<Vec<String>, JsValue>;
    #[wasm_bindgen(js_name = programOutput)]
    pub fn program_output() -> Vec<u8>;
}
