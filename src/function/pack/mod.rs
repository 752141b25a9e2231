//! Prepares a kustomize tree, or a kpt package with SOPS files, for kpt.
//!
//! kpt fails on YAML that is no resource, sends no other files, and rewrites those that it sends. So what it cannot
//! carry unharmed goes into `.krmignore`, and what a build needs of that is copied into the function's configuration.

mod ignore;
mod manifest;
mod remotes;
mod survey;
mod transit;
mod updated;

use std::collections::{BTreeMap, BTreeSet};

use base::{Fault, Result, path};

use super::config::{Files, stays_inside};
use super::item::KPTFILE;
use super::kpt::inputs;
use super::render::build_files;
use super::stamp::{STAMP_FILE, Stamp};
use crate::host::{FileKind, Resolved, Run};
use crate::kustomize::build::{Builder, Output};
use crate::kustomize::{Options, Services};
use crate::secrets::SecretMode;
use crate::sops;
use ignore::IgnoreFile;
pub use manifest::Runtime;
use manifest::{Package, Step};
use survey::Contents;
use updated::Updated;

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

/// A file that is missing or stale, and the content that it should have.
pub struct Change {
    pub file: String,
    pub content: Vec<u8>,
}

/// The files that a build reads, each with whether its exact bytes count.
type Needs = BTreeMap<String, bool>;

/// Changes nothing itself. A package that is up to date needs no change, however kpt has reformatted it.
pub fn plan(run: &Run, services: &Services, request: &Request) -> Result<Vec<Change>> {
    let mut packages = Package::read_all(run, request.root)?;
    let mut updated = Updated::new(run.files, &packages)?;
    let mut changes = std::mem::take(&mut updated.changes);
    let run = &run.with_files(&updated);

    let outputs =
        packages.iter().flat_map(|found| found.steps.iter().map(|step| path::join(&found.root, &step.output())));
    let mut survey = Contents::of(run, request.root, &outputs.collect::<Vec<_>>())?;
    let ignore_files =
        packages.iter().map(|package| IgnoreFile::read(run, &package.root)).collect::<Result<Vec<_>>>()?;
    let may_be_ignored = |file: &str| ignore_files.iter().any(|ignore_file| ignore_file.may_match(file));
    let first = packages.iter().find_map(|package| package.function(package.steps.first()?)).map(Runtime::of);
    add_overlays(run, services, request, &survey, &mut packages)?;
    let left_out = add_encrypted_files(run, &survey, &may_be_ignored, &mut packages)?;
    let reads =
        packages.iter_mut().map(|package| read(run, services, &request.options, package)).collect::<Result<Vec<_>>>();
    // They are about modes that the user has not asked for, and the render will give its own.
    run.take_warnings();
    let mut needs = reads?;
    left_out.into_iter().for_each(|warning| run.warn(warning));

    warn_of_earlier_steps(run, &survey, &packages[0]);
    let modes = set_pipelines(request, first.as_ref(), &mut packages)?;
    warn_of_flags(run, &request.options, &packages[0]);
    let mut remote_files = Vec::new();
    for ((package, needs), modes) in packages.iter().zip(&mut needs).zip(modes) {
        let folders: Vec<&str> = package.steps.iter().map(|step| step.path().unwrap_or(".")).collect();
        remote_files.push(remotes::take(run, &services.remotes, &package.root, &folders, needs)?);
        for (needs, mode) in needs.iter_mut().zip(modes) {
            complete(run, &survey, &package.root, needs, mode)?;
        }
    }

    let all_needs: Vec<&Needs> = needs.iter().flatten().collect();
    let exact: BTreeSet<&String> =
        all_needs.iter().copied().flatten().filter(|(_, exact)| **exact).map(|(file, _)| file).collect();
    let configs: BTreeSet<String> = packages.iter().flat_map(Package::config_files).collect();
    let travels = |survey: &Contents, file: &String| {
        let is_output =
            survey.encrypted_outputs.contains(file) && all_needs.iter().all(|needs| !needs.contains_key(file));
        configs.contains(file) || (is_output || survey.travels(file)) && !exact.contains(file) && !may_be_ignored(file)
    };
    for ((package, needs), remote_files) in packages.iter_mut().zip(&needs).zip(remote_files) {
        let mut stamp = Stamp::default();
        for ((step, needs), mut remote_files) in package.steps.iter_mut().zip(needs).zip(remote_files) {
            let mut files = contents(run, request, &package.root, needs.keys().filter(|file| !travels(&survey, file)))?;
            for (file, content) in files.iter().filter(|(file, _)| transit::is_read_by_kpt(file)) {
                stamp.add(file, content);
            }
            files.append(&mut remote_files);
            step.set_files(&files);
            changes.extend(step.change()?);
        }
        let file = path::join(&package.root, STAMP_FILE);
        if stamp != Stamp::read(run.files, &package.root) {
            changes.push(Change { file: file.clone(), content: stamp.text().into_bytes() });
        }
        if !stamp.is_empty() {
            survey.expect(file);
        }
    }
    for (package, ignore_file) in packages.iter().zip(&ignore_files) {
        let ignored = survey.ignored(&package.root, &|file| travels(&survey, file), &all_needs);
        if !ignored.is_empty() || !package.steps.is_empty() || ignore_file.has_block() {
            changes.extend(ignore_file.change(&ignored));
        }
    }
    // Last, so that a Kptfile never names a configuration that a failed write has left out.
    for package in &packages {
        changes.extend(package.change()?);
    }
    Ok(changes)
}

/// Adds the steps for the overlays that were asked for; or, the first time, for those that the tree has.
fn add_overlays(
    run: &Run,
    services: &Services,
    request: &Request,
    survey: &Contents,
    packages: &mut [Package],
) -> Result<()> {
    let Some((top, below)) = packages.split_first_mut() else { return Ok(()) };
    let mut paths: Vec<String> = request.paths.iter().map(|folder| path::clean(folder)).collect();
    if paths.is_empty() && top.steps.is_empty() {
        let is_rendered =
            |file: &&String| below.iter().any(|sub| !sub.steps.is_empty() && path::is_within(file, &sub.root));
        let kustomizations: Vec<&String> = survey.kustomizations.iter().filter(|file| !is_rendered(file)).collect();
        paths = top_overlays(&Builds::new(run, services, &request.options), &top.root, &kustomizations);
    }
    for folder in &paths {
        if !stays_inside(folder) {
            let fault = fault!(OutsidePackage, "the path `{folder}` leaves the package");
            return Err(fault.hint("`--path` starts at the folder that is packed"));
        } else if !top.steps.iter().any(|step| step.path() == Some(folder)) {
            top.steps.push(Step::for_overlay(run, top, folder)?);
        }
    }
    Ok(())
}

/// Where no overlay is rendered, each package renders its own encrypted files. Gives a warning for each that is left out.
fn add_encrypted_files(
    run: &Run,
    survey: &Contents,
    may_be_ignored: &dyn Fn(&str) -> bool,
    packages: &mut [Package],
) -> Result<Vec<Fault>> {
    let roots: Vec<String> = packages.iter().map(|package| package.root.clone()).collect();
    let has_overlay = |package: &&Package| package.steps.iter().any(|step| step.path().is_some());
    let with_overlays: Vec<String> = packages.iter().filter(has_overlay).map(|package| package.root.clone()).collect();
    let mut warnings = Vec::new();
    for package in packages.iter_mut() {
        if with_overlays.iter().any(|root| path::is_within(&package.root, root)) {
            continue;
        }
        let owner = |file: &str| roots.iter().filter(|root| path::is_within(file, root)).max_by_key(|root| root.len());
        let own = survey.encrypted_resources.iter().filter(|file| owner(file) == Some(&package.root));
        let configs: Vec<String> = package.config_files().collect();
        let (ignored, own): (Vec<&String>, Vec<&String>) =
            own.filter(|file| !configs.contains(file)).partition(|file| may_be_ignored(file));
        for file in ignored {
            let warning = fault!(NotPacked, "`{}` is not rendered, because .krmignore lists it", run.files.label(file));
            warnings.push(warning.in_file(file).hint("to render it, remove your line from .krmignore and pack again"));
        }
        if package.steps.is_empty() && !own.is_empty() {
            package.steps.push(Step::for_files(run, package)?);
        }
        // Several steps are the user's own division of the files.
        if let [step] = &mut package.steps[..] {
            step.set_resources(own.iter().map(|file| path::relative(file, &package.root)).collect());
        }
    }
    if packages.iter().all(|package| package.steps.is_empty()) {
        bail!(NoKustomization, "the folder holds no kustomization and no encrypted resource");
    }
    Ok(warnings)
}

/// What each step of `package` reads.
fn read(run: &Run, services: &Services, given: &Options, package: &mut Package) -> Result<Vec<Needs>> {
    let load_anywhere = given.load_anywhere || package.steps.iter().any(Step::loads_anywhere);
    let given = Options { load_anywhere, ..given.clone() };
    let read = |step: &mut Step| {
        let builds = Builds::new(run, services, &step.set_options(&given));
        builds.reads(&|builder| match step.path() {
            Some(folder) => builder.build(&path::join(&package.root, folder)),
            None => build_files(builder, &package.root, step.resources()),
        })
    };
    package.steps.iter_mut().map(read).collect()
}

/// Lists the steps, and guards their output against the other functions. Gives the secret mode of each step.
///
/// `like` is the runtime of a step that was there before.
fn set_pipelines(request: &Request, like: Option<&Runtime>, packages: &mut [Package]) -> Result<Vec<Vec<SecretMode>>> {
    let (runtime, mut modes) = (request.runtime.as_ref(), Vec::new());
    let with_steps: Vec<String> =
        packages.iter().filter(|found| !found.steps.is_empty()).map(|found| found.root.clone()).collect();
    let with_mutators: Vec<String> =
        packages.iter().filter(|found| found.has_mutator_after(None)).map(|found| found.root.clone()).collect();
    let is_below = |inner: &str, outer: &str| inner != outer && path::is_within(inner, outer);
    for package in packages {
        let is_new: Vec<bool> = package.steps.iter().map(|step| package.function(step).is_none()).collect();
        package.list_steps(runtime, like);
        let is_followed: Vec<bool> = package.steps.iter().map(|step| package.has_mutator_after(Some(step))).collect();
        // The pipeline of a package also gets the output of its subpackages.
        let changes_subpackages =
            package.has_mutator_after(None) && with_steps.iter().any(|sub| is_below(sub, &package.root));
        package.list_verification(is_followed.contains(&true) || changes_subpackages, runtime, like);
        let is_changed_from_above = with_mutators.iter().any(|outer| is_below(&package.root, outer));
        let mut own_modes = Vec::new();
        for ((step, is_followed), is_new) in package.steps.iter_mut().zip(is_followed).zip(is_new) {
            let mode = step.choose_secrets(request.secrets, runtime.or(like.filter(|_| is_new)))?;
            if mode == SecretMode::Seal && (is_followed || is_changed_from_above) {
                step.allow_later_changes();
            }
            own_modes.push(mode);
        }
        modes.push(own_modes);
    }
    Ok(modes)
}

/// Said once, before a new step is listed.
fn warn_of_earlier_steps(run: &Run, survey: &Contents, package: &Package) {
    let is_new = |step: &Step| step.path().is_some() && package.function(step).is_none();
    if package.steps.iter().any(is_new) && package.has_mutator_after(None) && !survey.encrypted_resources.is_empty() {
        let warning =
            fault!(NotPacked, "the Kptfile's other steps run before Overseal, and do not see the encrypted files")
                .hint(
                    "move a step that must reach the Secrets, such as set-namespace, after Overseal's, and pack again",
                );
        run.warn(warning.in_file(&path::join(&package.root, KPTFILE)));
    }
}

/// A file of the package may not turn these on. Only the step's command can, which `--allow-exec` approves.
fn warn_of_flags(run: &Run, options: &Options, package: &Package) {
    let flags = [
        ("--ignore-mac", options.ignore_mac),
        ("--enable-alpha-plugins", options.plugins.enabled),
        ("--enable-managedby-label", options.managed_by_label),
        ("--placeholders", options.placeholders.enabled),
    ];
    let mut commands =
        package.steps.iter().filter_map(|step| package.function(step)).map(|step| step.text_at(&["exec"]));
    let command = commands.next().unwrap_or_default();
    for (flag, _) in flags.iter().filter(|(flag, is_given)| *is_given && !command.contains(flag)) {
        let warning = fault!(NotPacked, "the function will run without `{flag}`");
        run.warn(warning.hint(format!("to give it the flag, pack with `--exec 'overseal fn {flag}'`")));
    }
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

    fn reads(&self, build: &dyn Fn(&Builder) -> Result<Output>) -> Result<Needs> {
        let mut outputs: Vec<_> = self.keyless.iter().filter_map(|builder| build(builder).ok()).collect();
        if outputs.is_empty() {
            outputs.push(build(&self.decrypting)?);
        }
        Ok(outputs.iter().flat_map(|output| inputs(&output.layer)).collect())
    }
}

/// The root if it is one of the `kustomizations`, and otherwise those that no other one uses.
fn top_overlays(builds: &Builds, root: &str, kustomizations: &[&String]) -> Vec<String> {
    if kustomizations.iter().any(|file| path::parent(file) == root) {
        return vec![".".to_owned()];
    }
    let mut tops = kustomizations.to_vec();
    for file in kustomizations {
        // One that does not build by itself may be part of another. If not, its fault shows later.
        let used = builds.reads(&|builder| builder.build(path::parent(file))).unwrap_or_default();
        tops.retain(|other| other == file || !used.contains_key(*other));
    }
    tops.iter().map(|file| path::relative(path::parent(file), root)).collect()
}

/// Turns what a build read on this machine into what the function needs of the package at `root`.
fn complete(run: &Run, survey: &Contents, root: &str, needs: &mut Needs, mode: SecretMode) -> Result<()> {
    if let Some(outside) = needs.keys().find(|file| !path::is_within(file, root)) {
        let fault = fault!(OutsidePackage, "the build reads `{}`, outside the package", run.files.label(outside));
        return Err(fault.hint("pack a folder that holds the bases too, and name the overlay with `--path`"));
    }
    for link in follow_links(survey.links.iter().filter(|(link, _)| path::is_within(link, root)), needs) {
        let label = run.files.label(link);
        run.warn(fault!(NotPacked, "`{label}` links to a folder, and only the executable can follow it"));
    }
    if mode == SecretMode::Seal {
        let own = survey.sops_configs.iter().filter(|file| path::is_within(file, root));
        needs.extend(own.map(|file| (file.clone(), true)));
    }
    Ok(())
}

/// Adds the `links` that lead to a file of `needs`. Gives those that lead to a folder of one, which cannot be packed.
fn follow_links<'a>(links: impl IntoIterator<Item = &'a (String, Resolved)>, needs: &mut Needs) -> Vec<&'a str> {
    let mut to_folders = Vec::new();
    for (link, target) in links {
        if let Some(is_exact) = needs.get_mut(&target.path) {
            // The link's copy would go stale if kpt reformatted the original.
            *is_exact = true;
            needs.insert(link.clone(), true);
        } else if target.kind == FileKind::Folder && needs.keys().any(|file| path::is_within(file, &target.path)) {
            to_folders.push(link.as_str());
        }
    }
    to_folders
}

/// The contents of those `files` that may be copied into a file that is committed.
fn contents<'a>(run: &Run, request: &Request, root: &str, files: impl Iterator<Item = &'a String>) -> Result<Files> {
    let mut named = Vec::new();
    for file in files {
        // A link is as secret as the file that it leads to.
        let target = run.files.resolve(file)?.map_or_else(|| file.clone(), |found| found.path);
        named.push((file, [file, &target].map(|name| path::relative(name, root))));
    }
    let ignored = (request.ignored_by_git)(
        root,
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
