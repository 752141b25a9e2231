//! The marker that stands for a secret value where no key is used.

use crate::Node;

/// It is valid base64, as a Secret's `data` must be.
pub const REDACTED: &str = "REDACTED";

/// Whether `node` is a marker, whose real value and type are unknown.
pub fn is_redacted(node: &Node) -> bool {
    node.secrecy.is_secret() && node.text() == REDACTED
}
