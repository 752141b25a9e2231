//! Finds the objects that an API server would refuse to create, without asking one.
//!
//! A false alarm blocks a good change, so whatever cannot be known is not a fault, and is counted instead.

mod builtin;
mod cel;
mod coverage;
mod custom;
mod field;
mod forms;
mod object;
mod pending;
mod quantity;
mod rules;
mod schemas;
mod unknown;

use std::sync::Arc;

use base::{Fault, Sources};
use yaml::{Dialect, Node};

use crate::host::Run;
use crate::model::resource::Resource;
use crate::model::schema::json::Patterns;
use builtin::{Served, Version};
pub use coverage::Coverage;
use custom::Definitions;
use object::Object;

/// Stands in for the API server of one cluster. A clone shares the compiled rules, but has definitions of its own.
#[derive(Clone, Default)]
pub struct Validator {
    version: Version,
    definitions: Definitions,
    /// They hold the types that SOPS records beside its ciphertext.
    sources: Arc<Sources>,
    patterns: Arc<Patterns>,
    programs: Arc<cel::Programs>,
}

#[derive(Default)]
pub struct Findings {
    pub faults: Vec<Fault>,
    pub coverage: Coverage,
}

impl Validator {
    /// A clone for the resources of `run`. An empty version is the newest one known.
    pub fn for_run(&self, run: &Run, kube_version: &str) -> Validator {
        Validator { version: Version::new(kube_version), sources: run.sources.clone(), ..self.clone() }
    }

    /// Takes note of `object` if it is a CustomResourceDefinition, and returns whether it is. A later one of a kind
    /// wins.
    pub fn define(&mut self, object: &Node) -> bool {
        self.definitions.add(object)
    }

    /// With `lacks_files`, a file that needs a key was left out of their build, so a missing field is not a fault.
    pub fn validate(&self, resources: &[Resource], lacks_files: bool) -> Findings {
        let mut findings = Findings::default();
        for resource in resources {
            self.validate_one(resource, lacks_files, &mut findings);
        }
        findings
    }

    fn validate_one(&self, resource: &Resource, lacks_files: bool, findings: &mut Findings) {
        let id = resource.id();
        let served = builtin::find(self.version, &id.api_version, &id.kind);
        let definition =
            self.definitions.find(id.borrow().group, &id.kind).filter(|_| !matches!(served, Served::As(_)));
        if matches!((&served, definition), (Served::Unknown, None)) && !self.definitions.has_near_kind(id.borrow()) {
            let shown = |key| resource.root().get(key).map_or("", Node::shown);
            let kind = format!("{} {}", shown("apiVersion"), shown("kind"));
            *findings.coverage.without_schema.entry(kind).or_default() += 1;
            return;
        }
        let root = match yaml::through_json(resource.root(), Dialect::Resource) {
            Ok(root) => root,
            Err(fault) => return findings.faults.push(fault),
        };
        findings.coverage.objects += 1;
        let object = Object::new(self, resource, &root, lacks_files);
        match (served, definition) {
            (Served::As(kind), _) => builtin::validate(object.root(), kind),
            (_, Some(definition)) => custom::validate(&object, definition, findings),
            (Served::Refused(refusal), None) => refusal.report(object.root()),
            (Served::Unknown, None) => self.definitions.refuse_near_kind(object.root(), id.borrow()),
        }
        findings.coverage.unknown_values += object.count_unknown_values();
        findings.faults.extend(object.into_faults());
    }
}
