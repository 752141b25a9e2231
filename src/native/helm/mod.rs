//! Runs the helm program.

use crate::helm::HelmHost;

#[derive(Default)]
pub struct NativeHelm {}

impl HelmHost for NativeHelm {}
