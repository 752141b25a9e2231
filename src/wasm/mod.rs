//! The WebAssembly shells: the npm package's main module, the one that holds PGP, and kpt's.

#[cfg(feature = "wasm-kpt")]
mod kpt;
#[cfg(feature = "wasm")]
mod npm;
#[cfg(feature = "wasm-pgp")]
mod pgp;
