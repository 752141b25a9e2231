//! Runs plugins as processes and containers.

use crate::plugin::PluginHost;

#[derive(Default)]
pub struct NativePlugins {}

impl PluginHost for NativePlugins {}
