//! Finds secret values that files show in clear text, before those files are shared or taken for encrypted.
//!
//! Unlike `check`, it needs no rule in `.sops.yaml`, and it also goes by names such as `password`. So it may name a
//! value that is not a secret, and cannot know of one under an innocent name.

use std::collections::BTreeSet;

use base::{Code, Fault, Pos, Result, Source, path};
use yaml::Node;

use super::{for_each_node, is_real_value};
use crate::gitops::survey::Survey;
use crate::host::{Diagnostic, File, Run, Severity};
use crate::kustomize::config::KUSTOMIZATION_FILE_NAMES;
use crate::model::resource::secret::mark_secrets;
use crate::sops::{self, ENVELOPE_START, Keys, OpenOptions, Store};

/// How the names of credentials end, in lower case and without separators.
const CREDENTIALS: [&str; 9] =
    ["password", "passwd", "passphrase", "token", "apikey", "privatekey", "clientsecret", "accesskey", "credentials"];

/// In a manifest these mostly name a Secret or one of its keys. In the name of a variable they mean a value.
const CREDENTIAL_VARIABLES: [&str; 4] = ["SECRET", "_KEY", "_PASS", "_PWD"];

/// A warning for each such value at or below `paths`, which are absolute. No warning quotes a file.
pub fn clear_secrets(run: &Run, keys: &Keys, paths: &[String]) -> Result<Vec<Diagnostic>> {
    let survey = Survey::of(run, paths)?;
    let sources: BTreeSet<&String> = survey.outlines.values().flat_map(|outline| &outline.secret_sources).collect();
    let mut search = Search { run, keys, secret_patches: BTreeSet::new(), found: Vec::new() };
    // Kustomizations come first, because they tell which patches aim at a Secret.
    let (kustomizations, others): (Vec<_>, Vec<_>) = survey.files.iter().partition(|file| is_kustomization(file));
    for file in kustomizations.into_iter().chain(others) {
        search.file(file, sources.contains(file))?;
    }
    let mut found: Vec<_> = search.found.iter().map(|fault| run.diagnostic(fault, Severity::Warning)).collect();
    for place in found.iter_mut().filter_map(|warning| warning.place.as_mut()) {
        place.snippet = None;
    }
    let line = |warning: &Diagnostic| warning.place.clone().map(|place| (place.file, place.line));
    found.sort_by_cached_key(line);
    found.dedup_by_key(|warning| line(warning));
    Ok(found)
}

fn is_kustomization(file: &str) -> bool {
    KUSTOMIZATION_FILE_NAMES.contains(&path::file_name(file))
}

struct Search<'a> {
    run: &'a Run<'a>,
    keys: &'a Keys,
    /// The files of the patches whose target is a Secret.
    secret_patches: BTreeSet<String>,
    found: Vec<Fault>,
}

impl Search<'_> {
    fn report(&mut self, pos: Pos, what: &str) {
        self.found.push(fault!(at pos, SecretNotEncrypted, "{what} is in clear text"));
    }

    fn report_file(&mut self, file: &str, what: &str) {
        self.found.push(fault!(SecretNotEncrypted, "{what}").in_file(file));
    }

    fn file(&mut self, file: &str, is_secret_source: bool) -> Result<()> {
        let bytes = self.run.files.read(file)?;
        let options = OpenOptions { redact: true, ..OpenOptions::default() };
        match sops::open(self.run, self.keys, file, &bytes, options) {
            Err(fault) if fault.code == Code::SopsHalfEncrypted => self.found.push(fault),
            Err(_) => self.report_file(file, "the encrypted file is damaged, so a value in it may be in clear text"),
            Ok(Some(_)) if !has_encrypted_value(&yaml::decode_text_lossy(&bytes)) => {
                self.report_file(file, "no value is encrypted")
            }
            Ok(None) if is_secret_source && !bytes.is_empty() => {
                self.report_file(file, "a Secret's values are in clear text");
                return Ok(());
            }
            Ok(_) => {}
        }
        let Ok(source) = (File { path: file.to_owned(), bytes }).into_source(self.run) else { return Ok(()) };
        let is_yaml = is_kustomization(file) || matches!(Store::of_path(file), Some(Store::Yaml | Store::Json));
        match is_yaml.then(|| yaml::read(&source)) {
            Some(Ok(documents)) => {
                let patches_secret = self.secret_patches.contains(file);
                for document in documents {
                    self.document(document, path::parent(file), patches_secret, None);
                }
            }
            Some(Err(_)) if source.text.contains("kind: Secret") && !source.text.contains("{{") => {
                self.report_file(file, "a Secret that does not parse may have values in clear text");
            }
            _ => self.lines(&source),
        }
        Ok(())
    }

    /// `host` is the place of the string that the document was written in, if it was.
    fn document(&mut self, mut document: Node, folder: &str, patches_secret: bool, host: Option<Pos>) {
        mark_secrets(&mut document);
        for_each_node(&document, &mut |node| {
            for (value, what) in secret_values(node, patches_secret) {
                value.for_each_scalar(&mut |scalar| {
                    if is_literal(scalar.text()) && !scalar.is_null() {
                        self.report(host.unwrap_or(scalar.pos), what);
                    }
                });
            }
            let aims_at_secret = node.text_at(&["target", "kind"]) == "Secret";
            if aims_at_secret && let Some(file) = node.get("path") {
                self.secret_patches.insert(path::join(folder, file.text()));
            }
            let inline = node.get("patchesStrategicMerge").map_or(&[][..], Node::items).iter().chain(node.get("patch"));
            for patch in inline.filter(|_| host.is_none()) {
                for inner in yaml::printed::read_detached(patch.text()).unwrap_or_default() {
                    self.document(inner, folder, aims_at_secret, Some(patch.pos));
                }
            }
        });
    }

    /// For env files and the like, and for YAML that does not parse, such as a template.
    fn lines(&mut self, source: &Source) {
        let mut offset = 0;
        for line in source.text.split_inclusive('\n') {
            let (name, value) = line.split_once(['=', ':']).unwrap_or_default();
            let name = name.split_whitespace().last().unwrap_or_default();
            if is_credential(name, value.trim().trim_matches(['"', '\''])) || has_password_in_url(line) {
                self.report(source.pos(offset), "a password or similar");
            }
            offset += line.len();
        }
    }
}

/// Every document of a SOPS file has an encrypted MAC, which is not a value.
fn has_encrypted_value(text: &str) -> bool {
    let is_mac = |line: &str| ["mac:", "\"mac\":", "mac ", "sops_mac="].iter().any(|name| line.starts_with(name));
    text.lines().any(|line| line.contains(ENVELOPE_START) && !is_mac(line.trim_start()))
}

/// What `node` is or directly holds that is secret, each with the words for it.
fn secret_values(node: &Node, patches_secret: bool) -> Vec<(&Node, &'static str)> {
    let mut values = Vec::new();
    if node.is_scalar() && node.secrecy.is_secret() {
        values.push((node, "a value of a Secret"));
    } else if node.is_scalar() && has_password_in_url(node.text()) {
        values.push((node, "a password in a URL"));
    }
    let is_section = |key: &str| key == "stringData" || (patches_secret && key == "data");
    for entry in node.entries() {
        let (key, value) = (entry.key.text(), &entry.value);
        let is_patched = || node.text_at(&["path"]).split('/').nth(1).is_some_and(is_section);
        if is_section(key) || (key == "value" && node.get("op").is_some() && is_patched()) {
            values.push((value, "a value of a Secret"));
        } else if key == "secretGenerator" {
            let literals = value.items().iter().filter_map(|generator| generator.get("literals"));
            values.extend(literals.map(|literals| (literals, "a literal of a Secret")));
        } else if key == "literals" && node.text_at(&["kind"]) == "SecretGenerator" {
            values.push((value, "a literal of a Secret"));
        } else if is_credential(if key == "value" { node.text_at(&["name"]) } else { key }, value.text()) {
            values.push((value, "a password or similar"));
        }
    }
    values
}

fn is_credential(name: &str, value: &str) -> bool {
    let letters: String = name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    let is_named_so = CREDENTIALS.iter().any(|ending| letters.ends_with(ending))
        || CREDENTIAL_VARIABLES.iter().any(|ending| name.ends_with(ending));
    is_named_so && is_literal(value) && !matches!(value, "true" | "false")
}

/// Whether a text is the value itself, and no reference to one that a template or a shell fills in.
fn is_literal(value: &str) -> bool {
    is_real_value(value) && !value.contains("{{") && !value.starts_with("$(")
}

fn has_password_in_url(text: &str) -> bool {
    text.split("://").skip(1).any(|rest| {
        let authority = rest.split(['/', ' ', '\n']).next().unwrap_or_default();
        let password = authority.rsplit_once('@').and_then(|(user, _)| user.split_once(':'));
        password.is_some_and(|(_, password)| is_literal(password))
    })
}
