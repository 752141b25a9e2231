//! Chooses the keys that a resource is sealed under, so that nobody can read it who could not read its sources.

use std::sync::{Arc, OnceLock};

use base::{Context, Fault, Result, path};

use super::{Secrets, marks};
use crate::model::resource::Resource;
use crate::sops::{Config, CreationRule, FileKeys, Recipient, Recipients};

pub struct KeyChooser<'a> {
    secrets: Secrets<'a>,
    folder: &'a str,
    /// The `.sops.yaml` in or above the build's top folder, read on first use.
    config: OnceLock<Result<Option<Config>>>,
}

impl<'a> KeyChooser<'a> {
    pub fn new(secrets: Secrets<'a>, folder: &'a str) -> KeyChooser<'a> {
        KeyChooser { secrets, folder, config: OnceLock::new() }
    }

    pub fn keys_for(&self, resource: &Resource) -> Result<Arc<FileKeys>> {
        let run = self.secrets.run;
        let origins = run.ledger.origins(marks(resource.root())).into_iter();
        let mut sources: Vec<Arc<FileKeys>> = origins.filter_map(|origin| self.secrets.keys.file_of(origin)).collect();
        base::sort_by(&mut sources, |a, b| a.label.cmp(&b.label));
        sources.dedup_by(|a, b| a.label == b.label);
        if let [only] = &sources[..] {
            return Ok(only.clone());
        }

        // A file's list of recipients is outside its MAC, so only `.sops.yaml` can name those of a new data key.
        let rules = self.rules(resource, &sources)?;
        let generate = |rule: &CreationRule| {
            FileKeys::generate(run, self.secrets.keys, &resource.describe(), &rule.recipients)
                .map(Arc::new)
                .at(rule.pos)
        };
        let lists: Vec<Recipients> = sources.iter().map(|source| source.recipients()).collect();
        if let Some(shared) = lists.first().filter(|first| lists.iter().all(|list| list == *first)) {
            // A new key is the safer choice, since whoever once knew one source's key learns nothing by it.
            let fresh = rules.iter().find(|rule| rule.recipients == *shared).and_then(|rule| generate(rule).ok());
            return Ok(fresh.unwrap_or_else(|| sources[0].clone()));
        }
        match rules.iter().find(|rule| lists.iter().all(|list| is_no_wider(&rule.recipients, list))) {
            Some(rule) => generate(rule),
            None if sources.is_empty() => Err(self.no_recipients(resource)),
            None => Err(different_recipients(resource, &sources)),
        }
    }

    /// The names that the resource would have as a file in the top folder.
    fn paths_of(&self, resource: &Resource) -> [String; 2] {
        let name = resource.id().name.replace("/", "_");
        ["enc", "sops"].map(|infix| path::join(self.folder, &format!("{name}.{infix}.yaml")))
    }

    /// The creation rules for those names, then for the sources' own.
    fn rules(&self, resource: &Resource, sources: &[Arc<FileKeys>]) -> Result<Vec<&CreationRule>> {
        let run = self.secrets.run;
        let config = self.config.get_or_init(|| Config::find(run, self.folder));
        let Some(config) = config.as_ref().map_err(Clone::clone)? else { return Ok(Vec::new()) };
        let own = sources.iter().filter_map(|source| source.path.clone());
        self.paths_of(resource).into_iter().chain(own).filter_map(|path| config.rule_for(&path).transpose()).collect()
    }

    fn no_recipients(&self, resource: &Resource) -> Fault {
        let [path, _] = self.paths_of(resource);
        fault!(CannotSeal, "there are no recipients to seal {} for", resource.describe())
            .note("none of its values comes from an encrypted file")
            .hint(format!("name them in a `.sops.yaml` rule that matches `{}`", self.secrets.run.files.label(&path)))
            .hint("`--secrets keep` leaves a clear Secret clear, and encrypted files encrypted")
    }
}

fn different_recipients(resource: &Resource, sources: &[Arc<FileKeys>]) -> Fault {
    let fault = fault!(CannotSeal, "{} holds values from files with different recipients", resource.describe());
    let note = |fault: Fault, source: &Arc<FileKeys>| {
        let names: Vec<String> = source.recipients().iter().map(Recipient::to_string).collect();
        fault.note(format!("`{}` is encrypted to: {}", source.label, names.join(", ")))
    };
    sources
        .iter()
        .fold(fault, note)
        .hint("encrypt them to the same recipients and key groups, or name in `.sops.yaml` recipients that each has")
}

/// Whether any keys that decrypt a file for `new` would also decrypt one for `source`.
fn is_no_wider(new: &Recipients, source: &Recipients) -> bool {
    let is_within = |group: &[Recipient], outer: &[Recipient]| group.iter().all(|key| outer.contains(key));
    if let [only] = source.groups() {
        return new.groups().iter().all(|group| is_within(group, only));
    }
    // Each new group must stand for another of the source's.
    let mut unused: Vec<_> = source.groups().iter().collect();
    let mut takes_one = |group: &Vec<Recipient>| {
        unused.iter().position(|outer| is_within(group, outer)).map(|index| unused.remove(index)).is_some()
    };
    new == source || (new.threshold() >= source.threshold() && new.groups().iter().all(&mut takes_one))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sops::KeyKind;

    #[test]
    fn no_key_group_is_bypassed() {
        let groups = |lists: &[&str], threshold| {
            Recipients::new(lists.iter().map(|list| Recipient::list(KeyKind::Age, list).collect()).collect(), threshold)
        };
        assert!(is_no_wider(&groups(&["a"], 0), &groups(&["a,b"], 0)));
        assert!(is_no_wider(&groups(&["a", "b"], 2), &groups(&["a,b"], 0)));
        assert!(is_no_wider(&groups(&["a", "c"], 2), &groups(&["a,b", "c", "d"], 2)));
        assert!(!is_no_wider(&groups(&["a,c"], 0), &groups(&["a,b"], 0)));
        assert!(!is_no_wider(&groups(&["a"], 0), &groups(&["a", "b"], 2)));
        assert!(!is_no_wider(&groups(&["a", "b"], 2), &groups(&["a,b", "c"], 2)));
        assert!(!is_no_wider(&groups(&["a", "b", "c"], 2), &groups(&["a", "b", "c"], 3)));
    }
}
