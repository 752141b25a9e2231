//! One walk over the tree, to find all that kpt would open.

use std::collections::{BTreeMap, BTreeSet};

use base::{Result, path};
use yaml::printed::read_detached;

use super::{Needs, transit};
use crate::function::item::{self, KPTFILE};
use crate::host::{FileKind, Resolved, Run, walk};
use crate::kustomize::config::{KUSTOMIZATION_FILE_NAMES, Kustomization, split_file_entry};
use crate::remote::lock::VENDOR_FOLDER;

/// All paths are absolute.
#[derive(Default)]
pub struct Contents {
    /// The SOPS files that hold resources.
    pub encrypted_resources: Vec<String>,
    /// Those that a render wrote, in a folder that no configuration file names. It must get them back to replace them.
    pub encrypted_outputs: BTreeSet<String>,
    kptfiles: Vec<String>,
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

impl Contents {
    /// The folders `outputs` are passed over, since `.krmignore` must not hide them.
    pub fn of(run: &Run, root: &str, outputs: &[String]) -> Result<Contents> {
        let mut survey = Contents::default();
        walk(run.files, root, &mut |child| {
            let file = path::join(root, &child.relative);
            match child.kind {
                None => survey.add_link(file.clone(), run.files.resolve(&file)?),
                Some(FileKind::File) => survey.add_file(run, file)?,
                Some(_) if path::file_name(&file) == VENDOR_FOLDER => survey.vendor_folders.push(file),
                Some(_) => return Ok(!outputs.contains(&file)),
            }
            Ok(true)
        })?;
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
        if name == KPTFILE && !self.is_vendored(&file) {
            self.kptfiles.push(file);
            return Ok(());
        } else if self.is_vendored(&file) || !(is_kustomization || transit::is_read_by_kpt(name)) {
            return Ok(());
        }
        let content = run.files.read(&file)?;
        if transit::is_read_by_kpt(name) {
            self.opened.insert(file.clone(), transit::survives(&file, &content));
            match transit::encrypted_resources(&file, &content).first().map(item::rendered_by) {
                Some(Some(_)) => drop(self.encrypted_outputs.insert(file.clone())),
                Some(None) => self.encrypted_resources.push(file.clone()),
                None => {}
            }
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

    /// Notes a file that `pack` is about to write, and that is no resource.
    pub fn expect(&mut self, file: String) {
        self.opened.insert(file, false);
    }

    /// Whether `file` may be left to kpt.
    pub fn travels(&self, file: &str) -> bool {
        self.opened.get(file) == Some(&true) && !self.generator_data.contains(file)
    }

    /// What the package at `root` is to hide from kpt, relative to it. A folder, which ends in a slash, stands for its
    /// files where nothing in it has to do with kustomize.
    ///
    /// The files of subpackages count too: `kpt pkg get` reads only the top `.krmignore`, and a render only the nearest.
    pub fn ignored(&self, root: &str, travels: &dyn Fn(&String) -> bool, needs: &[&Needs]) -> BTreeSet<String> {
        let (sent, hidden): (Vec<&String>, Vec<&String>) = self.opened.keys().partition(|file| travels(file));
        let needed =
            needs.iter().flat_map(|needs| needs.keys()).chain(&self.kustomizations).chain(&self.generator_data);
        let in_use = sent.into_iter().chain(needed).chain(&self.kptfiles).flat_map(|file| folders_of(file, root));
        let in_use: BTreeSet<&str> = in_use.collect();
        let as_folder = |folder: &String| format!("{}/", path::relative(folder, root));
        let entry = |file: &String| match folders_of(file, root).take_while(|folder| !in_use.contains(folder)).last() {
            Some(folder) => as_folder(&folder.to_owned()),
            None => path::relative(file, root),
        };
        let is_inside = |file: &&String| path::is_within(file, root);
        let vendored = self.vendor_folders.iter().filter(is_inside).map(as_folder);
        hidden.into_iter().filter(is_inside).map(entry).chain(vendored).collect()
    }
}

/// The folders around `file` that lie below `root`, innermost first.
fn folders_of<'a>(file: &'a str, root: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let length = root.len();
    path::ancestors(path::parent(file)).take_while(move |folder| folder.len() > length)
}
