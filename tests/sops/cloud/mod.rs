//! Cloud keys and cloud secret stores. No real cloud is used: see `stubs`.

mod credentials;
mod keys;
mod moto;
mod stores;
mod stubs;
