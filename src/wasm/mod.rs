//! The WebAssembly shells: that of the npm package's two modules, and kpt's.

#[cfg(feature = "wasm-kpt")]
mod kpt;
#[cfg(feature = "wasm")]
mod npm;
