//! The log of a resource's changes. Nodes are shared, so keeping each earlier state costs little.

use base::Pos;
use serde::Serialize;
use yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum StepKind {
    /// A generator with `behavior: merge` or `replace`.
    Generator,
    Patch,
    JsonPatch,
    Namespace,
    NamePrefix,
    NameSuffix,
    Labels,
    Annotations,
    Replicas,
    Images,
    Replacement,
    ValueAdd,
    Plugin,
    Placeholder,
    Decryption,
    FanOut,
    HashSuffix,
    NameReference,
    Var,
    BuildMetadata,
    /// The last tidying of annotations, and sealing.
    Output,
}

/// What made a change, and the entry that asked for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub kind: StepKind,
    pub pos: Pos,
}

impl StepKind {
    /// Whether the step can bring a whole object into a resource, as opposed to names, labels and single values.
    pub(super) fn writes_any_field(self) -> bool {
        use StepKind::*;
        !matches!(
            self,
            Namespace
                | NamePrefix
                | NameSuffix
                | Labels
                | Annotations
                | Replicas
                | Images
                | HashSuffix
                | NameReference
                | BuildMetadata
                | Output
        )
    }

    pub fn at(self, pos: Pos) -> Step {
        Step { kind: self, pos }
    }
}

#[derive(Clone, Debug)]
pub struct Revision {
    pub step: Step,
    /// The whole document before the step.
    pub before: Node,
}
