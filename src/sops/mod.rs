//! SOPS files: their five stores, their MAC and the keys that open them.

/// The private keys that a host holds or can reach.
pub trait KeyHost: Sync {}

/// Keys that the caller passed as text.
#[derive(Default)]
pub struct GivenKeys {}

impl KeyHost for GivenKeys {}

/// The identities and data keys of one session.
#[derive(Default)]
pub struct Keyring {}

/// The data key and recipients of an opened file.
pub struct FileKeys {}
