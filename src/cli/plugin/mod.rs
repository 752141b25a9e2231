//! The flags for plugins.

use crate::diag::Result;
use crate::native::NativeWorld;
use crate::options::Options;

#[derive(clap::Args, Default)]
pub struct PluginFlags {}

impl PluginFlags {
    pub fn apply(&self, _world: &mut NativeWorld, _options: &mut Options) -> Result<()> {
        Ok(())
    }
}
