//! One walk over the tree, to find all that kpt would open.

use std::collections::{BTreeMap, BTreeSet};

use base::{Result, path};
use yaml::printed::read_detached;

use super::{Needs, transit};
use crate::function::item::KPTFILE;
use crate::host::{FileKind, Resolved, Run};
use crate::kustomize::config::{KUSTOMIZATION_FILE_NAMES, Kustomization, split_file_entry};
use crate::remote::lock::VENDOR_FOLDER;

/// All paths are absolute.
#[derive(Default)]
pub struct Survey {
    pub root: String,
    /// The files of those that are no components and not vendored.
    pub kustomizations: Vec<String>,
    pub links: Vec<(String, Resolved)>,
    pub sops_configs: Vec<String>,
    /// The files that kpt would open, each with whether it would survive that.
    opened: BTreeMap<String, bool>,
    /// What any kustomization's generators read. Reformatting would change the hashes of overlays that are not packed.
    generator_data: BTreeSet<String>,
    vendor_folders: Vec<String>,
}

impl Survey {
    /// `outputs` are relative to `root`. They and subpackages are passed over: `.krmignore` must not, or cannot, hide them.
    pub fn of(run: &Run, root: &str, outputs: &[String]) -> Result<Survey> {
        let world = run.files;
        let mut survey = Survey { root: root.to_owned(), ..Survey::default() };
        let mut pending = vec![root.to_owned()];
        while let Some(folder) = pending.pop() {
            let names = world.list(&folder)?;
            if folder != root && names.iter().any(|name| name == KPTFILE) {
                continue;
            }
            for name in names.iter().filter(|name| *name != ".git") {
                let file = path::join(&folder, name);
                match world.resolve(&file)? {
                    Some(found) if found.path != file => survey.add_link(file, Some(found)),
                    None => survey.add_link(file, None),
                    Some(found) if found.kind == FileKind::File => survey.add_file(run, file)?,
                    Some(_) if name == VENDOR_FOLDER => {
                        survey.vendor_folders.push(file.clone());
                        pending.push(file);
                    }
                    Some(_) if outputs.contains(&path::relative(&file, root)) => {}
                    Some(_) => pending.push(file),
                }
            }
        }
        survey.kustomizations.sort();
        Ok(survey)
    }

    /// Vendored files are hidden whole, since the lock file has their hash.
    fn is_vendored(&self, file: &str) -> bool {
        self.vendor_folders.iter().any(|folder| path::is_within(file, folder))
    }

    fn add_link(&mut self, link: String, target: Option<Resolved>) {
        if transit::is_read_by_kpt(&link) && !self.is_vendored(&link) {
            self.opened.insert(link.clone(), false);
        }
        self.links.extend(target.map(|target| (link, target)));
    }

    fn add_file(&mut self, run: &Run, file: String) -> Result<()> {
        let name = path::file_name(&file);
        let is_kustomization = KUSTOMIZATION_FILE_NAMES.contains(&name);
        if self.is_vendored(&file) || !(is_kustomization || transit::is_read_by_kpt(name)) {
            return Ok(());
        }
        let content = run.files.read(&file)?;
        if transit::is_read_by_kpt(name) {
            self.opened.insert(file.clone(), transit::survives(&file, &content));
        }
        if name == ".sops.yaml" {
            self.sops_configs.push(file);
        } else if is_kustomization {
            self.add_kustomization(file, content);
        }
        Ok(())
    }

    /// A faulty one is listed, so that a build of it tells what is wrong.
    fn add_kustomization(&mut self, file: String, content: Vec<u8>) {
        let documents = yaml::decode_text(content).and_then(read_detached).unwrap_or_default();
        let read = documents.first().and_then(|root| Kustomization::from_node(root, &drop).ok());
        for generator in read.iter().flat_map(|read| read.config_map_generator.iter().chain(&read.secret_generator)) {
            let files = generator.files.iter().filter_map(|entry| Some(split_file_entry(entry).ok()?.1));
            let entries = files.chain(generator.envs.iter().cloned());
            self.generator_data.extend(entries.map(|entry| path::join(path::parent(&file), &entry)));
        }
        if !read.is_some_and(|read| read.is_component()) {
            self.kustomizations.push(file);
        }
    }

    /// Whether `file` may be left to kpt.
    pub fn travels(&self, file: &str) -> bool {
        self.opened.get(file) == Some(&true) && !self.generator_data.contains(file)
    }

    /// What to hide from kpt, relative to the root. A folder, which ends in a slash, stands for its files where nothing
    /// in it has to do with kustomize.
    pub fn ignored(&self, travels: &dyn Fn(&String) -> bool, needs: &[Needs]) -> BTreeSet<String> {
        let (sent, hidden): (Vec<&String>, Vec<&String>) = self.opened.keys().partition(|file| travels(file));
        let needed = needs.iter().flat_map(Needs::keys).chain(&self.kustomizations).chain(&self.generator_data);
        let in_use: BTreeSet<&str> = sent.into_iter().chain(needed).flat_map(|file| self.folders_of(file)).collect();
        let as_folder = |folder: &str| format!("{}/", path::relative(folder, &self.root));
        let entry = |file: &&String| match self.folders_of(file).take_while(|folder| !in_use.contains(folder)).last() {
            Some(folder) => as_folder(folder),
            None => path::relative(file, &self.root),
        };
        hidden.iter().map(entry).chain(self.vendor_folders.iter().map(|folder| as_folder(folder))).collect()
    }

    /// The folders around `file` that lie below the root, innermost first.
    fn folders_of<'a>(&self, file: &'a str) -> impl Iterator<Item = &'a str> {
        let folders = std::iter::successors(Some(path::parent(file)), |folder| Some(path::parent(folder)));
        folders.take_while(|folder| folder.len() > self.root.len())
    }
}
