//! The private keys of this machine.

use crate::sops::KeyHost;

#[derive(Default)]
pub struct NativeKeys {}

impl KeyHost for NativeKeys {}
