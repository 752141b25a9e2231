//! The flags for Helm charts and placeholders.

use crate::diag::Result;
use crate::native::NativeWorld;
use crate::options::Options;

#[derive(clap::Args, Default)]
pub struct HelmFlags {}

impl HelmFlags {
    pub fn apply(&self, _world: &mut NativeWorld, _options: &mut Options) -> Result<()> {
        Ok(())
    }
}
