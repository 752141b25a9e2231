//! A kustomization whose files the real sops encrypts.

use std::collections::BTreeMap;
use std::ops::Deref;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_yaml::Value;

use crate::fixture::{Fixture, have};
use crate::support::Finished;

pub const VALUES_ONLY: [&str; 2] = ["--encrypted-regex", "^(data|stringData)$"];

pub const DEPLOYMENT: &str = "apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  template:
    spec:
      containers:
      - name: web
        image: web:1
        args: [--password=$(PASSWORD)]
        env:
        - name: URL
          value: db://app:unset@host
        envFrom:
        - secretRef:
            name: db
";

pub struct Project(Fixture);

impl Deref for Project {
    type Target = Fixture;

    fn deref(&self) -> &Fixture {
        &self.0
    }
}

impl Project {
    /// `None` without sops.
    pub fn new(kustomization: &str) -> Option<Project> {
        let project = have(&["sops"]).then(|| Project(Fixture::new()))?;
        project.write("kustomization.yaml", kustomization);
        project.write("web.yaml", DEPLOYMENT);
        Some(project)
    }

    /// Encrypts to the own key, unless `flags` name others.
    pub fn add(&self, path: &str, clear: impl AsRef<[u8]>, flags: &[&str]) {
        self.write(path, clear);
        let own: &[&str] = if flags.contains(&"--age") { &[] } else { &["--age", &self.recipient] };
        self.sops(&[&["--config", "/dev/null", "encrypt", "-i"], own, flags, &[path]].concat()).success();
    }

    pub fn build(&self, flags: &[&str]) -> Finished {
        self.ours(&[&["build"], flags].concat())
    }

    /// A build on a machine that has no key.
    pub fn build_without_key(&self, flags: &[&str]) -> Finished {
        self.overseal(&[&["build"], flags].concat())
    }

    /// The texts in a folder, by name.
    pub fn files_in(&self, folder: &str) -> BTreeMap<String, String> {
        let names =
            std::fs::read_dir(self.path(folder)).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
        names.map(|name| (name.clone(), self.read(&format!("{folder}/{name}")))).collect()
    }
}

/// A Secret with the given lines under `metadata`, after its name, and at the top level.
pub fn secret(name: &str, metadata: &str, rest: &str) -> String {
    format!("apiVersion: v1\nkind: Secret\nmetadata:\n  name: {name}\n  {metadata}\n{rest}\n")
}

pub fn parse(stream: &str) -> Vec<Value> {
    serde_yaml::Deserializer::from_str(stream).map(|document| Value::deserialize(document).unwrap()).collect()
}

pub fn base64(bytes: impl AsRef<[u8]>) -> String {
    STANDARD.encode(bytes)
}

/// Looks for `value` as it is, in hex, and in base64 at each alignment, across line breaks too.
#[track_caller]
pub fn assert_hidden(output: &str, value: &str) {
    let squeezed: String = output.split_whitespace().collect();
    let hex = value.bytes().map(|byte| format!("{byte:02x}")).collect();
    let aligned = (0..3).map(|skip| base64(&value[skip..skip + (value.len() - skip) / 3 * 3]));
    for form in aligned.chain([value.to_owned(), hex]) {
        assert!(!squeezed.contains(&form), "{form} shows in:\n{output}");
    }
}
