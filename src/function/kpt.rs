//! What kpt gets back. It writes each item to that item's path, and deletes the files of those that are missing.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::{Fault, Result, path};
use rustc_hash::{FxHashMap, FxHashSet};
use yaml::Node;

use super::config::{is_overseal, stays_inside};
use super::item::{self, KPTFILE, RENDERED_BY, UPSTREAM_IDENTIFIER};
use super::list::ResourceList;
use super::orchestrator::Orchestrator;
use super::pipeline::Neighbours;
use super::render::Call;
use super::{kept, setters, verify};
use crate::host::{File, FileKind, Files};
use crate::kustomize::build::Output;
use crate::kustomize::load::{Layer, Role};
use crate::model::resource::metadata;
use crate::secrets::{SecretMode, is_encrypted};

pub fn run(call: &Call, list: &ResourceList, orchestrator: Orchestrator) -> Result<Vec<Node>> {
    let items = match (source_folder(call, list)?, call.mode()) {
        _ if call.config.verifies => return verify::run(call, list),
        (Some(folder), SecretMode::Decrypt) => render_to_print(call, list, orchestrator, &folder)?,
        (Some(folder), _) => render_in_place(call, list, &folder)?,
        (None, SecretMode::Seal | SecretMode::Keep) => refuse_encrypted_json(call).map(|()| list.items.clone())?,
        (None, SecretMode::Decrypt | SecretMode::Redact) => open_items(call, list, orchestrator)?,
    };
    if let Some(neighbours) = Neighbours::find(call, list).filter(|_| orchestrator == Orchestrator::KptRender) {
        neighbours.warn(call, &items);
    }
    Ok(items)
}

/// The folder to build, or the one that a ksops configuration's paths start at.
fn source_folder(call: &Call, list: &ResourceList) -> Result<Option<String>> {
    if call.config.ksops.is_some() {
        let file = list.config.as_ref().and_then(|config| call.package.file_of(config));
        let file = file.filter(|file| call.package.sent.contains_key(file));
        return Ok(Some(file.map_or_else(|| call.package.root.clone(), |file| path::parent(&file).to_owned())));
    } else if let Some(files) = &call.config.resources {
        files.iter().try_for_each(|file| inside_package(call, file, "resources").map(drop))?;
        return Ok(Some(call.package.root.clone()));
    }
    call.config.path.as_deref().map(|folder| inside_package(call, folder, "path")).transpose()
}

/// The absolute form of the setting `relative`, which may not leave the package, through a link either.
fn inside_package(call: &Call, relative: &str, setting: &str) -> Result<String> {
    let root = &call.package.root;
    let absolute = path::join(root, relative);
    let mut existing = absolute.as_str();
    while stays_inside(relative) && existing != root {
        match call.package.resolve(existing)? {
            Some(found) if path::is_within(&found.path, root) => break,
            Some(_) => return Err(outside_package(call, relative, setting)),
            None => existing = path::parent(existing),
        }
    }
    if stays_inside(relative) { Ok(absolute) } else { Err(outside_package(call, relative, setting)) }
}

fn outside_package(call: &Call, relative: &str, setting: &str) -> Fault {
    let fault = fault!(OutsidePackage, "the {setting} `{relative}` leaves the package");
    call.config.blame(fault.hint("paths start at the folder of the Kptfile, and stay below it"), setting)
}

fn build_marked(call: &Call, folder: &str) -> Result<Output> {
    let mut output = call.build(folder)?;
    kept::refuse_encrypted_names(&output)?;
    output.resources.amend(call.run, call.config.mac_only_encrypted, &|root| {
        metadata::remove_annotation(root, UPSTREAM_IDENTIFIER);
        metadata::set_annotation(root, RENDERED_BY, Node::string(&call.config.name, root.pos));
    })?;
    Ok(output)
}

fn marked_items(call: &Call, list: &ResourceList, output: &Output) -> Result<Vec<Node>> {
    let mut items = call.items(output)?;
    kept::mark(call, output, &mut items)?;
    setters::carry_over(call, list, &mut items).map(|()| items)
}

/// A path that leads through a file. kpt prints an item with such a path, but an attempt to write it fails before
/// anything is written or deleted.
fn unwritable_file(call: &Call, list: &ResourceList, orchestrator: Orchestrator) -> String {
    let mut paths = list.items.iter().filter_map(item::path);
    let is_in_package = orchestrator == Orchestrator::KptRender || paths.clone().any(|file| file == KPTFILE);
    let obstacle = if is_in_package { KPTFILE } else { paths.next().unwrap_or(KPTFILE) };
    format!("{obstacle}/{}.yaml", call.config.name.replace('/', "-"))
}

/// Clear text: the Kptfile, and resources that cannot be written. Without a kustomization the other items stay too.
fn render_to_print(call: &Call, list: &ResourceList, orchestrator: Orchestrator, folder: &str) -> Result<Vec<Node>> {
    inside_package(call, &call.config.output(), "output")?;
    let rendered = marked_items(call, list, &build_marked(call, folder)?)?;
    let file = unwritable_file(call, list, orchestrator);
    // Earlier steps of the pipeline, and subpackages, may have rendered other overlays.
    let is_clear_output = |other: &Node| {
        item::path(other).is_some_and(|theirs| path::parent(theirs) == path::parent(&file))
            && item::rendered_by(other).is_some()
            && call.package.file_of(other) != Some(path::join(&call.package.root, &file))
    };
    if rendered.is_empty() && !list.items.iter().any(is_clear_output) {
        let fault = fault!(EmptyOutput, "`{}` renders no resource", call.package.label(folder))
            .note("with nothing to stop it, kpt would delete the files of the package");
        return Err(call.config.blame(fault, "path"));
    }
    let output = path::join(&call.package.root, &call.config.output());
    let is_replaced = |other: &Node| call.package.file_of(other).is_some_and(|file| path::is_within(&file, &output));
    let stays = |other: &Node| call.config.resources.is_some() && !is_overseal(other) && !is_replaced(other);
    let kept =
        list.items.iter().filter(|other| item::path(other) == Some(KPTFILE) || is_clear_output(other) || stays(other));
    let rendered = rendered.into_iter().enumerate().map(|(index, clear)| item::placed(clear, &file, index));
    Ok(kept.cloned().chain(rendered).collect())
}

/// Opens the encrypted items where they stand, as items that cannot be written. The others pass.
fn open_items(call: &Call, list: &ResourceList, orchestrator: Orchestrator) -> Result<Vec<Node>> {
    let (mut items, mut done) = (Vec::new(), FxHashSet::default());
    let blocked = unwritable_file(call, list, orchestrator);
    for item in &list.items {
        let opened = match call.package.file_of(item) {
            _ if !is_encrypted(item) => {
                items.push(item.clone());
                continue;
            }
            // One MAC covers all the documents of a file.
            Some(file) if done.insert(file.clone()) => {
                call.open(File { bytes: call.package.read(&file)?, path: file })?
            }
            Some(_) => continue,
            None => call.open_item(item)?,
        };
        opened.into_iter().for_each(|clear| items.push(item::placed(clear, &blocked, items.len())));
    }
    Ok(items)
}

/// The items, with the last render's output replaced by this one's.
fn render_in_place(call: &Call, list: &ResourceList, folder: &str) -> Result<Vec<Node>> {
    refuse_encrypted_json(call)?;
    refuse_namesakes(call)?;
    let destination = inside_package(call, &call.config.output(), "output")?;
    if path::is_within(folder, &destination) {
        return Err(taken_output(call, folder));
    }
    refuse_foreign_files(call, &destination)?;

    let mut output = build_marked(call, folder)?;
    let inputs = inputs(&output.layer);
    if let Some(file) = inputs.keys().find(|file| path::is_within(file, &destination)) {
        return Err(taken_output(call, file).note("the build reads that file"));
    }
    warn_of_reformatted_data(call, &inputs);

    let replaced = replaced_files(call, &destination, &inputs);
    let is_replaced = |item: &&Node| call.package.file_of(item).is_some_and(|file| replaced.contains(file.as_str()));
    let (earlier, kept): (Vec<&Node>, Vec<&Node>) = list.items.iter().partition(is_replaced);
    // A later step may have renamed a resource, but its file keeps its name.
    let by_file: FxHashMap<_, _> = earlier.iter().map(|item| (item::path(item), item)).collect();
    let earlier: FxHashMap<_, _> = earlier.iter().map(|item| (item::identity(item), item)).collect();
    let files: Vec<String> =
        output.file_names().iter().map(|name| format!("{}/{name}", call.config.output())).collect();
    for (index, file) in files.iter().enumerate() {
        let resource = &output.resources[index];
        if output.resources.holds_clear_secret(index, call.mode()) {
            let fault = fault!(at resource.pos(), ClearSecret, "kpt would write a secret value into the tree");
            return Err(fault.in_resource(resource.describe()).hint("use `secrets: seal`"));
        } else if let Some(earlier) =
            earlier.get(&item::identity(resource.root())).or(by_file.get(&Some(file.as_str())))
        {
            output.resources.keep_if_unchanged(call.builder.secrets(), index, earlier)?;
        }
    }

    let mut items: Vec<Node> = kept.into_iter().cloned().collect();
    let mut counts = FxHashMap::<&str, usize>::default();
    for (file, rendered) in files.iter().zip(marked_items(call, list, &output)?) {
        let count = counts.entry(file).or_default();
        items.push(item::placed(rendered, file, *count));
        *count += 1;
    }
    Ok(items)
}

/// The files that a build read, each with whether a generator did.
pub fn inputs(top: &Layer) -> BTreeMap<String, bool> {
    let (mut files, mut seen, mut pending) = (BTreeMap::new(), FxHashSet::default(), vec![top]);
    while let Some(layer) = pending.pop() {
        if !layer.file.is_empty() {
            files.entry(layer.file.clone()).or_default();
        }
        for input in &layer.inputs {
            match &input.layer {
                Some(below) => pending.extend(seen.insert(Arc::as_ptr(below)).then_some(&**below)),
                // No entry names the files of a chart, which are text to it even where they look like resources.
                None => {
                    let is_in_chart = input.entry == base::Pos::NONE && !layer.file.is_empty();
                    *files.entry(input.path.clone()).or_default() |= input.role == Role::GeneratorData || is_in_chart
                }
            }
        }
    }
    files
}

fn is_own(call: &Call, item: &Node) -> bool {
    item::rendered_by(item) == Some(&call.config.name)
}

/// The files of the output folder, and of any former one. A marked file among sources is a copy that the user made.
fn replaced_files<'a>(call: &'a Call, destination: &str, inputs: &BTreeMap<String, bool>) -> FxHashSet<&'a str> {
    let sent = &call.package.sent;
    let sources = sent.iter().filter(|(file, sent)| {
        sent.package != call.package.root
            || inputs.contains_key(*file)
            || !sent.items.iter().all(|item| is_own(call, item))
    });
    let with_sources: FxHashSet<&str> = sources.map(|(file, _)| path::parent(file)).collect();
    let is_replaced = |file: &&str| path::is_within(file, destination) || !with_sources.contains(path::parent(file));
    sent.keys().map(String::as_str).filter(is_replaced).collect()
}

/// Hidden files such as `.gitkeep` may stay, since no output has such a name.
fn refuse_foreign_files(call: &Call, destination: &str) -> Result<()> {
    let sent = &call.package.sent;
    let mut inside = sent.iter().filter(|(file, _)| path::is_within(file, destination));
    if let Some((file, _)) = inside.find(|(_, sent)| !sent.items.iter().all(|item| is_own(call, item))) {
        return Err(taken_output(call, file).note(format!("it lacks `{RENDERED_BY}: {}`", call.config.name)));
    }
    let names = match call.package.resolve(destination)? {
        Some(found) if found.kind == FileKind::File => return Err(taken_output(call, destination)),
        Some(_) => call.package.list(destination)?,
        None => Vec::new(),
    };
    let mut files = names.iter().filter(|name| !name.starts_with('.')).map(|name| path::join(destination, name));
    match files.find(|file| !sent.contains_key(file)) {
        Some(file) => {
            Err(taken_output(call, &file).note("kpt did not send it: it is not a resource, or it is ignored"))
        }
        None => Ok(()),
    }
}

fn taken_output(call: &Call, file: &str) -> Fault {
    let (output, file) = (call.config.output(), call.package.label(file));
    let fault = fault!(OutputTaken, "the output `{output}` holds `{file}`, which is not this function's to replace");
    call.config.blame(fault.hint("set `output` to a folder of its own"), "output")
}

fn refuse_namesakes(call: &Call) -> Result<()> {
    let is_namesake = |item: &&&Node| is_overseal(item) && item::name(item) == call.config.name;
    let in_package = call.package.sent.iter().filter(|(_, sent)| sent.package == call.package.root);
    match in_package.flat_map(|(file, sent)| sent.items.iter().filter(is_namesake).map(move |_| file)).nth(1) {
        Some(file) => Err(fault!(DuplicateConfig, "two configurations are named `{}`", call.config.name)
            .in_file(file)
            .hint("rename one, or each would remove the other's output")),
        None => Ok(()),
    }
}

fn refuse_encrypted_json(call: &Call) -> Result<()> {
    let mut json = call.package.sent.iter().filter(|(file, _)| file.ends_with(".json"));
    match json.find(|(_, sent)| sent.items.iter().any(|item| is_encrypted(item))) {
        Some((file, _)) => {
            let label = call.package.label(file);
            Err(fault!(EncryptedJson, "kpt would sort the keys of `{label}`, and it would no longer decrypt")
                .in_file(file)
                .hint("run `overseal pack`, which lists it in .krmignore and packs a copy"))
        }
        None => Ok(()),
    }
}

fn warn_of_reformatted_data(call: &Call, inputs: &BTreeMap<String, bool>) {
    for (file, _) in inputs.iter().filter(|(file, is_data)| **is_data && call.package.sent.contains_key(*file)) {
        let label = call.package.label(file);
        let warning = fault!(ReformattedData, "a generator reads `{label}`, which kpt reformats")
            .note("its text and the hash suffix may change");
        call.run.warn(warning.in_file(file).hint("run `overseal pack`, which keeps the file's exact text"));
    }
}
