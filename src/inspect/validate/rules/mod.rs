//! The server's rules for built-in kinds, which no schema holds. Each belongs to a type, and runs wherever that occurs.
//!
//! The table of types lists the values that a choice may have, so the rules repeat only those that it lacks.

mod access;
mod admission;
mod autoscaling;
mod batch;
mod config;
mod container;
mod cron;
mod definition;
pub mod metadata;
mod network;
mod pod;
mod resources;
mod scheduling;
mod service;
mod storage;
mod volume;
mod workload;

use super::field::Field;

pub type Rule = fn(Field);

/// Rules by the name of their type.
type Rules = &'static [(&'static str, Rule)];

pub fn all() -> impl Iterator<Item = (&'static str, Rule)> {
    let modules = [
        access::RULES,
        admission::RULES,
        autoscaling::RULES,
        batch::RULES,
        config::RULES,
        container::RULES,
        definition::RULES,
        metadata::RULES,
        network::RULES,
        pod::RULES,
        resources::RULES,
        scheduling::RULES,
        service::RULES,
        storage::RULES,
        volume::RULES,
        workload::RULES,
    ];
    modules.into_iter().flatten().copied()
}
