//! The wasm-bindgen shells: the npm package's main module, and the second one that holds PGP.

#[cfg(feature = "wasm")]
mod npm;
#[cfg(feature = "wasm-pgp")]
mod pgp;
