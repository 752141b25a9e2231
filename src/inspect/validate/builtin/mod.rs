//! Reads an object as the server reads a built-in kind: into Go types, with no unknown field. Then the rules run.

mod discovery;
mod table;

use base::go::decode_base64;
use yaml::{Entry, Node, Scalar};

pub use discovery::{Served, Version, find};

use super::field::{Field, separately};
use super::object::Object;
use super::quantity::Quantity;
use super::rules::{self, Rule};
use super::unknown::Surroundings;
use crate::model::schema::json::formats::is_date_time;
use crate::model::schema::json::{JsonType, Known, quoted};
use table::{Kind, TABLE, Type};

pub fn validate(root: Field, kind: &Kind) {
    let mut decoder = Decoder::new(root.object);
    if let Some(node) = root.node() {
        decoder.decode(kind.root.shape, node);
    }
    // A misspelt field would also be a missing one.
    if root.object.has_faults() {
        return;
    }
    rules::metadata::of_object(root, rules::metadata::name_form(kind.root.name), kind.is_namespaced);
    if matches!(
        kind.api_version,
        "v1" | "apps/v1" | "batch/v1" | "networking.k8s.io/v1" | "rbac.authorization.k8s.io/v1"
    ) {
        separately(root.at("metadata.finalizers"), rules::metadata::finalizers);
    }
    for (check, node) in decoder.checks {
        separately(Field::new(root.object, node), |field| match check {
            Check::Rule(rule) => rule(field),
            Check::Choice(choices) => {
                field.one_of(&choices.replace('+', " ").split('|').collect::<Vec<_>>());
            }
        });
    }
}

/// Checks the fields and types of a custom resource's `metadata`.
pub fn decode_metadata(metadata: Field) {
    if let Some(node) = metadata.node() {
        Decoder::new(metadata.object).decode("ObjectMeta", node);
    }
}

enum Check {
    Rule(Rule),
    /// For a value that may be none of these.
    Choice(&'static str),
}

struct Decoder<'a> {
    object: &'a Object<'a>,
    version: Version,
    /// What is to be checked once the whole object has been read.
    checks: Vec<(Check, &'a Node)>,
    /// The enclosing types, and the field of each that leads here.
    outer: Vec<(&'static Type, &'static str)>,
}

impl<'a> Decoder<'a> {
    fn new(object: &'a Object<'a>) -> Decoder<'a> {
        Decoder { object, version: object.validator.version, checks: Vec::new(), outer: Vec::new() }
    }

    fn decode(&mut self, shape: &'static str, node: &'a Node) {
        use JsonType::*;
        let wanted: &[JsonType] = match shape {
            "any" => return,
            "string" | "time" | "byte" => &[String],
            "boolean" => &[Boolean],
            "int32" | "int64" => &[Integer],
            "double" => &[Number, Integer],
            "int-or-string" => &[Integer, String],
            "quantity" => &[String, Number, Integer],
            _ if shape.starts_with('=') => &[String],
            _ if shape.starts_with('[') => &[Array],
            _ => &[Object],
        };
        let found = JsonType::of(node);
        let is_plain_fit = shape == "string" && found == String && node.secrecy.index().is_none();
        if found == Null || is_plain_fit {
            return;
        }
        let known = self.object.known(node);
        let found = match known {
            Known::Value => found,
            Known::Type(recorded) => recorded,
            Known::Nothing => return,
        };
        if !wanted.contains(&found) {
            let name = match shape {
                "quantity" => "a quantity",
                "int-or-string" => "an integer or a string",
                _ => wanted[0].described(),
            };
            let problem = format!("must be {name}, but is {}", found.described());
            self.object.report(node, &[], &problem, found.advice(wanted[0], node));
        } else if let Some(inner) = shape.strip_prefix('[') {
            for item in node.items() {
                self.decode(inner, item);
                // A null item is an empty one.
                if item.is_null() {
                    self.plan_rule(TABLE.type_named(inner), item);
                }
            }
        } else if let Some(inner) = shape.strip_prefix('{') {
            for entry in node.entries() {
                self.decode(inner, &entry.value);
            }
        } else if known == Known::Value {
            match TABLE.type_named(shape).filter(|_| found == Object) {
                Some(fields) => self.decode_fields(fields, node),
                None => self.decode_scalar(shape, node),
            }
        }
    }

    fn decode_scalar(&mut self, shape: &'static str, node: &'a Node) {
        let is_outside =
            |most: i128| matches!(node.typed(), Ok(Scalar::Int(value)) if value > most || value < -most - 1);
        let (wanted, hint) = match shape {
            "int32" | "int-or-string" if is_outside(i32::MAX.into()) => ("fit 32 bits", None),
            "int64" if is_outside(i64::MAX.into()) => ("fit 64 bits", None),
            "quantity" if Quantity::parse(node.text()).is_none() => {
                ("be a quantity", Some("write a number, alone or with a unit: m, k, M, G, T, Ki, Mi, Gi or Ti"))
            }
            "byte" if decode_base64(node.text()).is_none() => {
                ("be base64", Some("encode it, with padding and no spaces"))
            }
            "time" if !is_date_time(node.text()) => ("be a time such as `2025-01-31T12:00:00Z`", None),
            _ => {
                let is_open = |choices: &&str| choices.split('|').all(|choice| choice != node.text());
                if let Some(choices) = shape.strip_prefix('=').filter(is_open)
                    && !self.is_in_status()
                    && !self.version.is_newer_than_known()
                {
                    self.checks.push((Check::Choice(choices), node));
                }
                return;
            }
        };
        self.object.report(node, &[], &format!("must {wanted}, but is {}", quoted(node)), hint);
    }

    fn decode_fields(&mut self, fields: &'static Type, map: &'a Node) {
        self.plan_rule(Some(fields), map);
        for entry in map.entries() {
            let Some(member) = fields.named(entry.key.text()).find(|member| member.is_in(self.version.minor)) else {
                self.unknown_field(fields, map, entry);
                continue;
            };
            self.outer.push((fields, member.name));
            self.decode(member.shape, &entry.value);
            self.outer.pop();
        }
    }

    /// The server drops the `status` of a new object.
    fn is_in_status(&self) -> bool {
        self.outer.iter().any(|(_, name)| *name == "status")
    }

    fn plan_rule(&mut self, of: Option<&Type>, node: &'a Node) {
        if let Some(rule) = of.and_then(|known| known.rule).filter(|_| !self.is_in_status()) {
            self.checks.push((Check::Rule(rule), node));
        }
    }

    fn unknown_field(&self, fields: &Type, map: &Node, Entry { key, .. }: &Entry) {
        // Flux decrypts an object that is still encrypted, and takes this field out.
        if self.object.known(key) != Known::Value || (self.outer.is_empty() && key.text() == "sops") {
            return;
        }
        let minor = self.version.minor;
        let names = |of: &Type| of.members(minor).map(|member| member.name).collect();
        let inner = |shape: &str| TABLE.type_named(shape.trim_start_matches('['));
        let surroundings = Surroundings {
            here: names(fields),
            below: (fields.members(minor).filter(|member| member.name != "status"))
                .filter_map(|member| Some((member.name, names(inner(member.shape)?), map.get(member.name).is_some())))
                .collect(),
            above: self.outer.iter().rev().map(|(outer, name)| (*name, names(outer))).collect(),
        };
        let newer = fields.named(key.text()).map(|member| member.since()).find(|since| *since > minor);
        let hint =
            newer.map(|since| format!("it needs Kubernetes 1.{since}")).or_else(|| surroundings.hint(key.shown()));
        if hint.is_none() && self.version.is_newer_than_known() {
            self.object.newer_fields.update(|count| count + 1);
        } else {
            self.object.report(key, &[], "is not a known field", hint.as_deref());
        }
    }
}
