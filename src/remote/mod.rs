//! Bases and files that live in git repositories or on web servers.

/// Fetches remote sources.
pub trait RemoteHost: Sync {}

/// The remote sources of one session.
#[derive(Default)]
pub struct State {}
