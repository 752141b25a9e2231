//! Makes a kpt package of a kustomize tree.
//!
//! kpt fails on YAML that is no resource, sends no other files, and rewrites those that it sends. So what it cannot
//! carry unharmed goes into `.krmignore`, and what a build needs of that is copied into the function's configuration.

mod ignore;
mod manifest;
mod survey;
mod transit;

use std::collections::{BTreeMap, BTreeSet};

use base::{Result, path};

use super::config::{Files, stays_inside};
use super::kpt::inputs;
use crate::host::{FileKind, Run};
use crate::kustomize::build::Builder;
use crate::kustomize::{Options, Services};
use crate::remote::lock::{LOCK_FILE, VENDOR_FOLDER};
use crate::secrets::SecretMode;
use crate::sops;
use ignore::IgnoreFile;
pub use manifest::Runtime;
use manifest::{Kptfile, Step};
use survey::Survey;

pub struct Request<'a> {
    /// The absolute folder of the package.
    pub root: &'a str,
    /// Overlays to add to the pipeline, relative to the root.
    pub paths: &'a [String],
    /// Where these are absent, a step that exists keeps what it has.
    pub secrets: Option<SecretMode>,
    pub runtime: Option<Runtime>,
    pub options: Options,
    pub ignored_by_git: &'a IgnoredByGit<'a>,
}

/// Takes a folder and files that are relative to it, and gives those of them that git ignores.
pub type IgnoredByGit<'a> = dyn Fn(&str, &[&str]) -> Result<BTreeSet<String>> + 'a;

/// A file that is missing or stale, and the text that it should have.
pub struct Change {
    pub file: String,
    pub text: String,
}

/// The files that a build reads, each with whether its exact bytes count.
type Needs = BTreeMap<String, bool>;

/// Changes nothing itself. A package that is up to date needs no change, however kpt has reformatted it.
pub fn plan(run: &Run, services: &Services, request: &Request) -> Result<Vec<Change>> {
    let root = request.root;
    let mut kptfile = Kptfile::read(run, root)?;
    let mut steps = kptfile.steps(run)?;
    let survey = Survey::of(run, root, &steps.iter().map(Step::output).collect::<Vec<_>>())?;
    let load_anywhere = request.options.load_anywhere || steps.iter().any(Step::loads_anywhere);
    let builds = Builds::new(run, services, &Options { load_anywhere, ..request.options.clone() });

    let mut paths: Vec<String> = request.paths.iter().map(|folder| path::clean(folder)).collect();
    if paths.is_empty() && steps.is_empty() {
        paths = top_overlays(&builds, &survey)?;
    }
    for folder in &paths {
        if !stays_inside(folder) {
            let fault = fault!(OutsidePackage, "the path `{folder}` leaves the package");
            return Err(fault.hint("`--path` starts at the folder that is packed"));
        } else if !steps.iter().any(|step| step.path() == folder) {
            steps.push(Step::new(run, root, folder, &steps)?);
        }
    }

    let reads = steps.iter().map(|step| builds.reads(&path::join(root, step.path()))).collect::<Result<Vec<_>>>();
    // They are about modes that the user has not asked for, and the render will give its own.
    run.take_warnings();
    let mut needs = reads?;
    for (step, needs) in steps.iter_mut().zip(&mut needs) {
        let mode = step.choose_secrets(request.secrets, request.runtime.as_ref())?;
        if load_anywhere {
            step.lift_load_restriction();
        }
        kptfile.set_step(step, request.runtime.as_ref());
        complete(run, services, &survey, needs, mode)?;
    }

    let ignore_file = IgnoreFile::read(run, root)?;
    let exact: BTreeSet<&String> = needs.iter().flatten().filter(|(_, exact)| **exact).map(|(file, _)| file).collect();
    let configs = kptfile.config_files();
    let travels = |file: &String| {
        configs.contains(file) || survey.travels(file) && !exact.contains(file) && !ignore_file.may_match(file)
    };

    let mut changes = Vec::new();
    for (step, needs) in steps.iter_mut().zip(&needs) {
        step.set_files(&contents(run, request, needs.keys().filter(|file| !travels(file)))?);
        changes.extend(step.change()?);
    }
    changes.extend(ignore_file.change(&survey.ignored(&travels, &needs)));
    // Last, so that it never names a configuration that a failed write has left out.
    changes.extend(kptfile.change()?);
    Ok(changes)
}

/// Finds out what builds read. A key is the last resort, so that the answer is the same with and without one.
struct Builds<'a> {
    keyless: [Builder<'a>; 2],
    decrypting: Builder<'a>,
}

impl<'a> Builds<'a> {
    fn new(run: &'a Run<'a>, services: &'a Services, options: &Options) -> Builds<'a> {
        let builder = |secrets| Builder::new(run, services, Options { secrets, ..options.clone() });
        let keyless = [SecretMode::Keep, SecretMode::Redact].map(builder);
        Builds { keyless, decrypting: builder(SecretMode::Decrypt) }
    }

    fn reads(&self, folder: &str) -> Result<Needs> {
        let mut outputs: Vec<_> = self.keyless.iter().filter_map(|builder| builder.build(folder).ok()).collect();
        if outputs.is_empty() {
            outputs.push(self.decrypting.build(folder)?);
        }
        Ok(outputs.iter().flat_map(|output| inputs(&output.layer)).collect())
    }
}

/// The root if it is a kustomization, and otherwise those that no other one uses.
fn top_overlays(builds: &Builds, survey: &Survey) -> Result<Vec<String>> {
    let root = &survey.root;
    if survey.kustomizations.iter().any(|file| path::parent(file) == root) {
        return Ok(vec![".".to_owned()]);
    }
    let mut tops = survey.kustomizations.clone();
    for file in &survey.kustomizations {
        // One that does not build by itself may be part of another. If not, its fault shows later.
        let used = builds.reads(path::parent(file)).unwrap_or_default();
        tops.retain(|other| other == file || !used.contains_key(other));
    }
    if tops.is_empty() {
        bail!(NoKustomization, "the folder holds no kustomization");
    }
    Ok(tops.iter().map(|file| path::relative(path::parent(file), root)).collect())
}

/// Turns what a build read on this machine into what the function needs of the package.
fn complete(run: &Run, services: &Services, survey: &Survey, needs: &mut Needs, mode: SecretMode) -> Result<()> {
    for (origin, tree) in services.remotes.trees() {
        let vendor_folder = path::parent(path::parent(&tree.folder));
        if !needs.keys().any(|file| path::is_within(file, &tree.folder)) {
            continue;
        } else if path::file_name(vendor_folder) == VENDOR_FOLDER {
            needs.insert(path::join(path::parent(vendor_folder), LOCK_FILE), true);
        } else {
            needs.retain(|file, _| !path::is_within(file, &tree.folder));
            let warning = fault!(NotPacked, "`{origin}` is not vendored, so only the executable can render it");
            run.warn(warning.hint("run `overseal vendor`, and pack again"));
        }
    }
    if let Some(outside) = needs.keys().find(|file| !path::is_within(file, &survey.root)) {
        let fault = fault!(OutsidePackage, "the build reads `{}`, outside the package", run.files.label(outside));
        return Err(fault.hint("pack a folder that holds the bases too, and name the overlay with `--path`"));
    }
    for (link, target) in &survey.links {
        if let Some(is_exact) = needs.get_mut(&target.path) {
            // The link's copy would go stale if kpt reformatted the original.
            *is_exact = true;
            needs.insert(link.clone(), true);
        } else if target.kind == FileKind::Folder && needs.keys().any(|file| path::is_within(file, &target.path)) {
            let label = run.files.label(link);
            run.warn(fault!(NotPacked, "`{label}` links to a folder, and only the executable can follow it"));
        }
    }
    if mode == SecretMode::Seal {
        needs.extend(survey.sops_configs.iter().map(|file| (file.clone(), true)));
    }
    Ok(())
}

/// The contents of those `files` that may be copied into a file that is committed.
fn contents<'a>(run: &Run, request: &Request, files: impl Iterator<Item = &'a String>) -> Result<Files> {
    let mut named = Vec::new();
    for file in files {
        // A link is as secret as the file that it leads to.
        let target = run.files.resolve(file)?.map_or_else(|| file.clone(), |found| found.path);
        named.push((file, [file, &target].map(|name| path::relative(name, request.root))));
    }
    let ignored = (request.ignored_by_git)(
        request.root,
        &named.iter().flat_map(|(_, names)| names).map(String::as_str).collect::<Vec<_>>(),
    )?;
    let mut contents = Files::new();
    for (file, [relative, target]) in named {
        let content = run.files.read(file)?;
        let is_ignored = ignored.contains(&relative) || ignored.contains(&target);
        let objection = if transit::holds_private_key(&content) {
            "it holds a private key"
        } else if is_ignored && !sops::is_encrypted(file, &content) {
            "git ignores it"
        } else {
            contents.insert(relative, content);
            continue;
        };
        let warning = fault!(NotPacked, "`{}` is not packed, because {objection}", run.files.label(file))
            .note("only the executable, under `kpt fn render`, can read it from disk");
        run.warn(warning.in_file(file).hint("encrypt it with `overseal encrypt`, and pack again"));
    }
    Ok(contents)
}
