//! The entries of `configMapGenerator` and `secretGenerator`.

use base::{Pos, Result};
use yaml::Node;

use super::fields::{self, append, text};
use super::{Editor, Writing};
use crate::kustomize::generate::{DataKind, generate_data};

/// Which entry is meant. No namespace is the same as `default`.
#[derive(Clone, Copy)]
pub struct GeneratorName<'a> {
    pub kind: DataKind,
    pub name: &'a str,
    pub namespace: &'a str,
}

/// What to add to an entry. An empty string counts as none.
#[derive(Default)]
pub struct Sources<'a> {
    pub literals: &'a [String],
    /// Each is `GLOB` or `KEY=GLOB`.
    pub files: &'a [String],
    pub env_file: &'a str,
    pub behavior: &'a str,
    /// Counts only for a new entry.
    pub secret_type: &'a str,
    pub disables_hash: bool,
}

impl GeneratorName<'_> {
    fn field(self) -> &'static str {
        if self.kind == DataKind::Secret { "secretGenerator" } else { "configMapGenerator" }
    }

    fn names(self, entry: &Node) -> bool {
        let is_default = |namespace: &str| matches!(namespace, "" | "default");
        let own = entry.text_at(&["namespace"]);
        entry.text_at(&["name"]) == self.name
            && (own == self.namespace || (is_default(own) && is_default(self.namespace)))
    }

    fn not_found(self) -> base::Fault {
        let place = if self.namespace.is_empty() { "default" } else { self.namespace };
        fault!(FieldNotFound, "`{}` has no entry `{}` in the namespace `{place}`", self.field(), self.name)
    }
}

impl Editor<'_> {
    pub fn add_generator(&mut self, id: GeneratorName, sources: &Sources) -> Result<()> {
        let files = sources.files.iter().map(|it| self.expand_keyed(it)).collect::<Result<Vec<_>>>()?.concat();
        match (sources.literals.is_empty() && files.is_empty(), sources.env_file.is_empty()) {
            (true, true) => {
                bail!(MissingField, "a generator needs `--from-literal`, `--from-file` or `--from-env-file`")
            }
            (false, false) => bail!(BadFlag, "`--from-env-file` cannot be used with `--from-literal` or `--from-file`"),
            _ => {}
        }
        if !fields::items(&self.root, id.field()).iter().any(|entry| id.names(entry)) {
            let entry = fields::texts([("name", id.name), ("namespace", id.namespace), ("type", sources.secret_type)]);
            append(&mut self.root, id.field(), [entry]);
        }
        let writing = self.writing;
        self.update_generator(id, |entry| {
            if !sources.behavior.is_empty() {
                entry.set("behavior", text(sources.behavior));
            }
            append(entry, "literals", sources.literals.iter().map(|literal| text(literal)));
            append(entry, "files", files.iter().map(|file| text(file)));
            append(entry, "envs", (!sources.env_file.is_empty()).then(|| text(sources.env_file)));
            if sources.disables_hash {
                if writing == Writing::AsKustomize {
                    entry.remove("options");
                }
                entry
                    .get_or_insert("options", || Node::empty_map(Pos::NONE))
                    .set("disableNameSuffixHash", fields::yes());
            }
            Ok(())
        })
    }

    /// Gives new values to literals that the entry has, or moves it to another namespace.
    pub fn set_generator(&mut self, id: GeneratorName, literals: &[String], new_namespace: &str) -> Result<()> {
        if literals.is_empty() && new_namespace.is_empty() {
            bail!(MissingField, "there is nothing to set without `--from-literal` or `--new-namespace`");
        }
        self.update_generator(id, |entry| {
            for literal in literals {
                let Some((key, _)) = literal.split_once('=') else {
                    bail!(BadLiteral, "a literal must have the form `KEY=value`");
                };
                let (pos, present) = (entry.pos, fields::items_mut(entry, "literals"));
                match present.iter_mut().find(|it| it.text().split('=').next() == Some(key)) {
                    Some(item) => *item = Node::string(literal, item.pos),
                    None => bail!(at pos, FieldNotFound, "the generator `{}` has no literal `{key}`", id.name),
                }
            }
            if !new_namespace.is_empty() {
                entry.set("namespace", text(new_namespace));
            }
            Ok(())
        })
    }

    /// Fails only if none of the entries is there.
    pub fn remove_generators(&mut self, ids: &[GeneratorName]) -> Result<()> {
        let is_present = |id: &&GeneratorName| fields::items(&self.root, id.field()).iter().any(|it| id.names(it));
        let (present, missing): (Vec<&GeneratorName>, Vec<_>) = ids.iter().partition(is_present);
        if let ([], [first, ..]) = (&present[..], &missing[..]) {
            return Err(first.not_found());
        }
        for id in missing {
            self.loader.run.warn(id.not_found());
        }
        for id in present {
            fields::remove_items(&mut self.root, id.field(), |entry| id.names(entry));
        }
        Ok(())
    }

    fn expand_keyed(&self, source: &str) -> Result<Vec<String>> {
        match source.split_once('=') {
            None => self.expand_files(source),
            Some(("", pattern)) => self.expand_files(pattern),
            // What follows the `=` may be a secret value under the wrong flag, so it is not quoted.
            Some((key, pattern)) => match &self.expand(pattern).unwrap_or_default()[..] {
                [file] => Ok(vec![format!("{key}={file}")]),
                files => bail!(BadFileEntry, "the key `{key}` needs one file, and {} match", files.len()),
            },
        }
    }

    /// The changed entry is run, so that a missing file or a repeated key is refused now and not in the next build.
    fn update_generator(&mut self, id: GeneratorName, update: impl FnOnce(&mut Node) -> Result<()>) -> Result<()> {
        let shared = self.root.get("generatorOptions").filter(|_| self.writing == Writing::AsKustomize).cloned();
        let entries = fields::items_mut(&mut self.root, id.field());
        let entry = entries.iter_mut().find(|entry| id.names(entry)).ok_or_else(|| id.not_found())?;
        update(entry)?;
        if let Some(shared) = shared {
            // kustomize copies the shared options into an entry that it edits.
            add_missing(entry.get_or_insert("options", || Node::empty_map(Pos::NONE)), &shared);
        }
        generate_data(self.loader, id.kind, &yaml::from_node(entry)?, &Default::default()).map(drop)
    }
}

fn add_missing(own: &mut Node, shared: &Node) {
    for entry in shared.entries() {
        add_missing(own.get_or_insert(entry.key.text(), || entry.value.clone()), &entry.value);
    }
}
