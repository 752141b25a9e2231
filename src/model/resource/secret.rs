//! Where a Secret holds its values.

use yaml::{Node, Secrecy};

pub const SECTIONS: [&str; 2] = ["data", "stringData"];

/// kubectl keeps a copy of a Secret's values here, so one that was exported from a cluster has it.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Visits each scalar of a Secret that is or holds one of its values.
pub fn for_each_value(secret: &mut Node, visit: &mut dyn FnMut(&mut Node)) {
    for path in [&SECTIONS[..1], &SECTIONS[1..], &["metadata", "annotations", LAST_APPLIED]] {
        secret.at_mut(path).into_iter().for_each(|field| field.for_each_scalar_mut(visit));
    }
}

/// Marks the clear values of a Secret, so that they and every copy of them can be masked as decrypted ones are.
pub fn mark_secret_values(secret: &mut Node) {
    for_each_value(secret, &mut |value| {
        if !value.secrecy.is_secret() {
            value.secrecy = Secrecy::UNENCRYPTED;
        }
    });
}
