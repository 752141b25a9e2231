//! What the option `incremental` keeps between calls: one session for `render`, and one for `explain`.

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use super::host;
use crate::host::Files;
use crate::kustomize::build::Builder;
use crate::kustomize::{Options, Services};
use crate::ops::Session;

pub static RENDER: Slot = Slot(Mutex::new(None));
pub static EXPLAIN: Slot = Slot(Mutex::new(None));

/// A session, with the digest of its settings and keys.
pub struct Slot(Mutex<Option<([u8; 32], Session)>>);

impl Slot {
    /// `settings` stands for all options that bear on the units. Other settings, or other keys, start a new session.
    /// Without any, the call stands alone.
    pub fn perform<T>(
        &self,
        settings: Option<String>,
        services: &Services,
        files: &dyn Files,
        options: Options,
        work: impl FnOnce(&Builder) -> T,
    ) -> T {
        let Some(settings) = settings else {
            return work(&Builder::new(&services.start_run(files), services, options));
        };
        let keys = Zeroizing::new(host::keys());
        let digest: [u8; 32] = Sha256::new_with_prefix(settings).chain_update(keys.as_bytes()).finalize().into();
        let kept = self.0.lock().take().filter(|(own, _)| *own == digest);
        let mut session = kept.map(|(_, session)| session).unwrap_or_default();
        let result = session.perform(services, files, options, work);
        *self.0.lock() = Some((digest, session));
        result
    }
}
