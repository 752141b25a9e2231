//! What templates get from outside: the clock and random numbers. They get no file, variable or network.

use std::cell::Cell;
use std::time::Duration;

use base::Result;
use gotemplate::{Evaluator, Function, Host, Value, failure};
use sha2::{Digest, Sha256};
use yaml::Secrecy;

use crate::helm::Renderer;

pub struct TemplateHost<'a> {
    renderer: Renderer<'a>,
    traces: bool,
    /// What the next repeatable random bytes are made from.
    state: Cell<[u8; 32]>,
}

impl<'a> TemplateHost<'a> {
    pub fn new(renderer: Renderer<'a>, traces: bool) -> TemplateHost<'a> {
        TemplateHost { renderer, traces, state: Cell::default() }
    }

    /// Each template starts again, so that one more random value in it changes nothing in the others.
    pub fn seed(&self, names: &[&str]) {
        if self.renderer.options.frozen_at.is_some() {
            self.state.set(Sha256::digest(names.join("\0")).into());
        }
    }
}

impl Host for TemplateHost<'_> {
    fn join(&self, a: Secrecy, b: Secrecy) -> Secrecy {
        self.renderer.run.ledger.join(a, b)
    }

    fn now(&self) -> Result<Duration> {
        let seconds = self.renderer.options.frozen_at.unwrap_or_else(|| self.renderer.run.host.now());
        Ok(Duration::from_secs(seconds.try_into().unwrap_or_default()))
    }

    fn fill_random(&self, bytes: &mut [u8]) -> Result<()> {
        if self.renderer.options.frozen_at.is_none() {
            return getrandom::fill(bytes).map_err(|error| failure(format!("there are no random numbers: {error}")));
        }
        for chunk in bytes.chunks_mut(32) {
            self.state.set(Sha256::digest(self.state.get()).into());
            chunk.copy_from_slice(&self.state.get()[..chunk.len()]);
        }
        Ok(())
    }

    fn call(&self, function: &Function, evaluator: &mut Evaluator, args: &[Value]) -> Result<Value> {
        super::functions::call_with_tracing(function.name, evaluator, args, self.traces)
    }
}
