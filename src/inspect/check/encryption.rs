//! Files that are not encrypted as `.sops.yaml` says.

use std::collections::{BTreeMap, BTreeSet};

use base::{Fault, Result, path};
use yaml::Node;

use crate::gitops::survey::Survey;
use crate::host::{File, Run};
use crate::inspect::{for_each_node, is_real_value};
use crate::sops::{Config, CreationRule, EncryptedFile, Keys, OpenOptions, Recipients};

const MANIFEST_ENDINGS: [&str; 3] = [".yaml", ".yml", ".json"];
const OTHER_ENDINGS: [&str; 4] = [".env", ".ini", ".enc", ".sops"];

/// Looks at every file that a rule covers, whether or not a kustomization lists it.
pub fn faults(run: &Run, keys: &Keys, survey: &Survey) -> Vec<Fault> {
    let sources: BTreeMap<&str, &str> = (survey.outlines.values())
        .flat_map(|outline| outline.secret_sources.iter().map(|source| (source.as_str(), outline.file.as_str())))
        .collect();
    let may_hold_secrets = |file: &&String| {
        let has_ending = MANIFEST_ENDINGS.iter().chain(&OTHER_ENDINGS).any(|ending| file.ends_with(ending));
        (has_ending && path::file_name(file) != ".sops.yaml") || sources.contains_key(file.as_str())
    };
    let files: Vec<&String> = survey.files.iter().filter(may_hold_secrets).collect();
    let folders: BTreeSet<&str> = files.iter().map(|file| path::parent(file)).collect();
    let configs: BTreeMap<&str, _> = folders.into_iter().map(|folder| (folder, Config::find(run, folder))).collect();
    let examine = |file: &&String| match &configs[path::parent(file)] {
        Ok(Some(config)) => examine(run, keys, config, file, sources.get(file.as_str()).copied()),
        Ok(None) => Ok(Vec::new()),
        Err(fault) => Err(fault.clone()),
    };
    run.map_parallel(&files, examine).into_iter().flat_map(|found| found.unwrap_or_else(|fault| vec![fault])).collect()
}

/// `generator` is the kustomization file whose `secretGenerator` reads `file`.
fn examine(run: &Run, keys: &Keys, config: &Config, file: &str, generator: Option<&str>) -> Result<Vec<Fault>> {
    let Some(rule) = config.rule_for(file)? else { return Ok(Vec::new()) };
    let bytes = run.files.read(file)?;
    let label = run.files.label(file);
    if let Some(encrypted) = EncryptedFile::read(run, file, &bytes, None)? {
        let recipients = wrong_recipients(&label, &encrypted.recipients(), rule);
        let clear = clear_values(run, keys, &label, encrypted, generator.is_some());
        return Ok(recipients.into_iter().chain(clear).map(|fault| fault.in_file(file)).collect());
    }
    let advise = |fault: Fault| {
        let fault = fault.note_at(rule.pos, "this rule says that the file is to be encrypted");
        fault.hint(format!(
            "run `overseal encrypt --in-place {label}`; if the file was ever committed, change its values"
        ))
    };
    if let Some(kustomization) = generator {
        // A rule so broad that it covers the kustomization too says nothing of this file, which git may well ignore.
        let is_specific = config.rule_for(kustomization)?.is_none_or(|other| other.pos != rule.pos);
        let fault = fault!(SecretNotEncrypted, "`{label}` holds a Secret's values in clear text").in_file(file);
        return Ok(if is_specific && !bytes.is_empty() { vec![advise(fault)] } else { Vec::new() });
    }
    if !MANIFEST_ENDINGS.iter().any(|ending| file.ends_with(ending))
        || !yaml::decode_text_lossy(&bytes).contains("Secret")
    {
        return Ok(Vec::new());
    }
    // A file that is not YAML is a fault only to a build that reads it.
    let documents = File { path: file.to_owned(), bytes }.documents(run).unwrap_or_default();
    let mut faults = Vec::new();
    for document in &documents {
        for_each_node(document, &mut |node| faults.extend(clear_secret(node, rule).map(advise)));
    }
    Ok(faults)
}

/// A value that was added to a SOPS file by hand, or a Secret's source in which SOPS found nothing to encrypt.
fn clear_values(run: &Run, keys: &Keys, label: &str, file: EncryptedFile, is_secret_source: bool) -> Option<Fault> {
    let (field, pattern) = (file.scope().rule.kind.name(), file.scope().rule.pattern.to_string());
    let opened = match file.open(run, keys, OpenOptions { redact: true, ..OpenOptions::default() }) {
        Ok(opened) => opened,
        Err(fault) => return Some(fault),
    };
    let text = opened.bytes().ok().filter(|_| is_secret_source)?;
    let has_value = |line: &[u8]| !line.starts_with(b"#") && !matches!(line.trim_ascii(), [] | [.., b'='] | b"{}");
    let is_clear = !base::holds(&text, yaml::REDACTED) && text.split(|byte| *byte == b'\n').any(has_value);
    let fault = fault!(SecretNotEncrypted, "`{label}` has SOPS metadata, but holds a Secret's values in clear text");
    let fault = fault.note(format!("its `{field}: {pattern}` selects none of its keys"));
    is_clear.then(|| fault.hint("give such files a rule of their own in `.sops.yaml`, and encrypt it again"))
}

/// A fault at the first value of a Secret that `rule` would encrypt.
fn clear_secret(object: &Node, rule: &CreationRule) -> Option<Fault> {
    if object.text_at(&["kind"]) != "Secret" || object.text_at(&["apiVersion"]) != "v1" {
        return None;
    }
    let rule = &rule.scope.rule;
    let clear = ["data", "stringData"].into_iter().find_map(|section| {
        object.get(section)?.entries().iter().find(|entry| {
            rule.encrypts(rule.matches_key(section) || rule.matches_key(entry.key.text()))
                && !entry.value.is_null()
                && is_real_value(entry.value.text())
        })
    })?;
    let name = format!("Secret/{}", object.text_at(&["metadata", "name"]));
    Some(fault!(at clear.key.pos, SecretNotEncrypted, "{name} is in clear text").in_resource(name))
}

fn wrong_recipients(label: &str, actual: &Recipients, rule: &CreationRule) -> Option<Fault> {
    let wanted = &rule.recipients;
    if actual == wanted || wanted.iter().next().is_none() {
        return None;
    }
    let only_in = |one: &Recipients, other: &Recipients, verdict: &str| -> Vec<String> {
        one.iter().filter(|key| other.iter().all(|own| own != *key)).map(|key| format!("{key} {verdict}")).collect()
    };
    let mut notes = only_in(wanted, actual, "is in the rule, but cannot decrypt the file");
    notes.extend(only_in(actual, wanted, "can decrypt the file, but is not in the rule"));
    if notes.is_empty() {
        notes.push("the keys are the same, but their groups or threshold differ".to_owned());
    }
    let fault = fault!(RecipientsDiffer, "`{label}` is not encrypted to the recipients of its rule");
    let fault = notes.into_iter().fold(fault, Fault::note).note_at(rule.pos, "the rule is here");
    Some(fault.hint(format!("run `overseal updatekeys {label}`")))
}
