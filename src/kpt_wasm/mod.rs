//! The function as a module for kpt's wasm mode.
