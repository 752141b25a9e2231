//! Keeps secret values out of what is shown.

use yaml::Node;

use crate::model::resource::{Resource, secret};

/// What is hidden.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mask {
    Secrets,
    Nothing,
}

impl Mask {
    pub fn unless(show_secrets: bool) -> Mask {
        if show_secrets { Mask::Nothing } else { Mask::Secrets }
    }

    pub fn text(self, scalar: &Node) -> &str {
        if self == Mask::Secrets { scalar.shown() } else { scalar.text() }
    }

    /// One state of `resource`, with its secret values marked. Secret keys are replaced at once, as paths name them.
    pub fn prepare(self, resource: &Resource, state: Node) -> Node {
        let mut state = resource.for_showing(state);
        if self == Mask::Secrets {
            secret::redact_keys(&mut state);
        }
        state
    }

    /// `node` with a marker in place of each hidden value.
    pub fn apply(self, node: &Node) -> Node {
        let mut masked = node.clone();
        if self == Mask::Secrets && holds_secret(node) {
            masked.for_each_scalar_mut(&mut |scalar| {
                if scalar.secrecy.is_secret() {
                    *scalar = Node::string(scalar.shown(), scalar.pos).with_secrecy(scalar.secrecy);
                }
            });
        }
        masked
    }

    /// `node` as YAML, with no final line break. A long string is not folded.
    pub fn yaml(self, node: &Node) -> String {
        let node = self.apply(node);
        let mut text = String::new();
        if yaml::write_canonical(&node, &mut text).is_err() {
            // Only an earlier state can be so, such as a map with a repeated key that a patch then removes.
            return format!("<{} that cannot be printed>", node.shape());
        }
        text.truncate(text.trim_end_matches('\n').len());
        let is_folded = node.is_scalar() && text.contains('\n') && !node.text().contains('\n');
        match text.chars().next() {
            Some('"' | '\'') if is_folded => serde_json::Value::from(node.text()).to_string(),
            _ if is_folded => node.text().to_owned(),
            _ => text,
        }
    }
}

pub fn holds_secret(node: &Node) -> bool {
    let mut found = false;
    node.for_each_scalar(&mut |scalar| found |= scalar.secrecy.is_secret());
    found
}
