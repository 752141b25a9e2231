//! Links the exports of `overseal` into a module. It is a crate of its own so that native builds link no `cdylib`.

use overseal as _;

// A build makes many small nodes, which the default allocator serves more slowly.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();
