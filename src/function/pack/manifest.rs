//! The Kptfile and the function's configurations. What the user has added to them stays.

use base::{Pos, Result, path};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use yaml::printed::canonical;
use yaml::{Comments, Layout, Node, Style, Text};

use super::{Change, transit};
use crate::function::SECRETS_VARIABLE;
use crate::function::config::{self, Config, Files, MODES};
use crate::function::item::KPTFILE;
use crate::function::list::{strings, text};
use crate::function::pipeline::{self, MUTATORS, VALIDATORS, config_file};
use crate::host::{File, Run, walk};
use crate::kustomize::Options;
use crate::model::resource::metadata;
use crate::remote::lock::VENDOR_FOLDER;
use crate::secrets::SecretMode;

/// How kpt starts the function.
pub enum Runtime {
    /// A program, or a wasm module.
    Exec(String),
    Image(String),
}

impl Runtime {
    pub fn of(function: &Node) -> Runtime {
        match function.get("image") {
            Some(image) => Runtime::Image(image.text().to_owned()),
            None => Runtime::Exec(function.text_at(&["exec"]).to_owned()),
        }
    }

    fn is_keyless(&self) -> bool {
        match self {
            Runtime::Exec(program) => program.ends_with(".wasm"),
            Runtime::Image(_) => true,
        }
    }
}

/// `None` if there is no such file.
pub fn read_text(run: &Run, file: &str) -> Result<Option<String>> {
    let read = |_| yaml::decode_text(run.files.read(file)?).map_err(|fault| fault.in_file(file));
    run.files.resolve(file)?.map(read).transpose()
}

/// A file of one document, as it should be.
struct Document {
    file: String,
    root: Node,
    comments: Comments,
    /// As it is now.
    found: Option<Node>,
}

impl Document {
    fn new(file: String, api_version: &str, kind: &str, name: &str) -> Document {
        let mut root = strings([("apiVersion", api_version), ("kind", kind)]);
        root.set("metadata", strings([("name", name)]));
        metadata::set_annotation(&mut root, metadata::LOCAL_CONFIG, text("true"));
        Document { file, root, comments: Comments::default(), found: None }
    }

    fn read(run: &Run, file: &str) -> Result<Option<Document>> {
        let Some(content) = read_text(run, file)? else { return Ok(None) };
        let source = File { path: file.to_owned(), bytes: content.into_bytes() }.into_source(run)?;
        match yaml::read_as_written(&source)? {
            (documents, comments) if documents.len() == 1 && documents[0].is_map() => {
                let root = documents[0].clone();
                Ok(Some(Document { file: file.to_owned(), found: Some(root.clone()), root, comments }))
            }
            _ => Err(fault!(WrongType, "expected one document, which is a map").in_file(file)),
        }
    }

    fn change(&self) -> Result<Option<Change>> {
        if self.found.as_ref().map(canonical).transpose()? == Some(canonical(&self.root)?) {
            return Ok(None);
        }
        let mut text = String::new();
        yaml::write_styled(&self.root, Some(&self.comments), Layout::KYAML, &mut text)?;
        Ok(Some(Change { file: self.file.clone(), content: text.into_bytes() }))
    }
}

/// The folder that is packed, or a subpackage in it.
pub struct Package {
    pub root: String,
    kptfile: Document,
    /// Those that render something.
    pub steps: Vec<Step>,
}

impl Package {
    /// The package at `root`, and then its subpackages.
    pub fn read_all(run: &Run, root: &str) -> Result<Vec<Package>> {
        let mut packages = vec![Package::read(run, root)?];
        walk(run.files, root, &mut |child| {
            let folder = path::parent(&child.relative);
            if child.relative != KPTFILE && path::file_name(&child.relative) == KPTFILE {
                packages.push(Package::read(run, &path::join(root, folder))?);
            }
            Ok(path::file_name(&child.relative) != VENDOR_FOLDER)
        })?;
        Ok(packages)
    }

    fn read(run: &Run, root: &str) -> Result<Package> {
        let file = path::join(root, KPTFILE);
        let found = Document::read(run, &file)?;
        let kptfile = found.unwrap_or_else(|| Document::new(file, "kpt.dev/v1", KPTFILE, name_of(root)));
        let mut steps = Vec::new();
        for file in pipeline::steps(&kptfile.root, MUTATORS).iter().filter_map(|step| config_file(step, root)) {
            // Another function's configuration is not this command's to judge.
            let is_ours = |text: &String| text.contains(config::API_VERSION);
            let document = read_text(run, &file)?.filter(is_ours).map(|_| Document::read(run, &file)).transpose()?;
            if let Some(document) = document.flatten().filter(|found| config::is_overseal(&found.root)) {
                let config = Config::read(&document.root, Some(&file))?;
                steps.extend(config.renders().then_some(Step { document, config }));
            }
        }
        Ok(Package { root: root.to_owned(), kptfile, steps })
    }

    fn functions(&self, list: &str) -> &[Node] {
        pipeline::steps(&self.kptfile.root, list)
    }

    fn set_functions(&mut self, list: &str, functions: Vec<Node>) {
        let pipeline = self.kptfile.root.get_or_insert("pipeline", || Node::empty_map(Pos::NONE));
        pipeline.set(list, Node::seq(functions, Pos::NONE));
    }

    /// Those of all functions. kpt refuses a Kptfile that names an ignored one.
    pub fn config_files(&self) -> impl Iterator<Item = String> {
        let functions = self.functions(MUTATORS).iter().chain(self.functions(VALIDATORS));
        functions.filter_map(|function| config_file(function, &self.root))
    }

    fn runs(&self, function: &Node, step: &Step) -> bool {
        config_file(function, &self.root).as_ref() == Some(&step.document.file)
    }

    /// The entry of the pipeline that runs `step`.
    pub fn function(&self, step: &Step) -> Option<&Node> {
        self.functions(MUTATORS).iter().find(|function| self.runs(function, step))
    }

    /// Whether another function changes the resources after `step`, or without one at any time.
    pub fn has_mutator_after(&self, step: Option<&Step>) -> bool {
        let mut later = self.functions(MUTATORS).iter();
        if let Some(step) = step {
            later.find(|function| self.runs(function, step));
        }
        later.any(|function| !self.steps.iter().any(|step| self.runs(function, step)))
    }

    /// Lists each step in the Kptfile. A new one runs as `like` does, or else as `overseal` from PATH.
    ///
    /// An overlay comes last, after the steps that edit its sources. Files come first, so that all steps edit them.
    pub fn list_steps(&mut self, runtime: Option<&Runtime>, like: Option<&Runtime>) {
        let mut functions = self.functions(MUTATORS).to_vec();
        for step in &self.steps {
            let index = functions.iter().position(|function| self.runs(function, step)).unwrap_or_else(|| {
                let index = if step.path().is_some() { functions.len() } else { 0 };
                let mut function =
                    strings([("exec", "overseal"), ("configPath", path::file_name(&step.document.file))]);
                set_runtime(&mut function, like);
                functions.insert(index, function);
                index
            });
            set_runtime(&mut functions[index], runtime);
        }
        if !self.steps.is_empty() {
            self.set_functions(MUTATORS, functions);
        }
    }

    /// Updates the validator that verifies the encrypted output, and adds one if it `is_needed`.
    pub fn list_verification(&mut self, is_needed: bool, runtime: Option<&Runtime>, like: Option<&Runtime>) {
        let mut functions = self.functions(VALIDATORS).to_vec();
        match functions.iter_mut().find(|function| pipeline::is_verification(function)) {
            Some(function) => set_runtime(function, runtime),
            None if is_needed => {
                let mut function = strings([("exec", "overseal")]);
                function.set("configMap", strings([(config::VERIFY, "true")]));
                set_runtime(&mut function, runtime.or(like));
                functions.push(function);
            }
            None => return,
        }
        self.set_functions(VALIDATORS, functions);
    }

    pub fn change(&self) -> Result<Option<Change>> {
        self.kptfile.change()
    }
}

/// A tree in memory has `/` for its top.
fn name_of(folder: &str) -> &str {
    if folder == "/" { "package" } else { path::file_name(folder) }
}

fn set_runtime(function: &mut Node, runtime: Option<&Runtime>) {
    let (key, value) = match runtime {
        Some(Runtime::Exec(program)) => ("exec", program.as_str()),
        Some(Runtime::Image(image)) => ("image", image.as_str()),
        None => return,
    };
    if function.text_at(&[key]) != value {
        let mut changed = strings([(key, value)]);
        let others = function.entries().iter().filter(|entry| !matches!(entry.key.text(), "exec" | "image"));
        changed.entries_mut().into_iter().for_each(|entries| entries.extend(others.clone().cloned()));
        *function = changed;
    }
}

/// The configuration that renders one overlay, or the encrypted files of a package that has none.
pub struct Step {
    document: Document,
    config: Config,
}

impl Step {
    /// It is named for its folder, or for its whole path where another step has that name.
    pub fn for_overlay(run: &Run, package: &Package, folder: &str) -> Result<Step> {
        let names = [name_of(&path::join(&package.root, folder)).to_owned(), folder.replace('/', "-")];
        Step::new(run, package, &names, strings([("path", folder)]))
    }

    pub fn for_files(run: &Run, package: &Package) -> Result<Step> {
        Step::new(
            run,
            package,
            &["secrets".to_owned()],
            Node::map([("resources", Node::seq([], Pos::NONE))], Pos::NONE),
        )
    }

    /// Takes the first of `names` whose file is missing, or renders the same thing.
    fn new(run: &Run, package: &Package, names: &[String], spec: Node) -> Result<Step> {
        for name in names.iter().filter(|name| package.steps.iter().all(|other| other.config.name != **name)) {
            let file = path::join(&package.root, &format!("overseal-{name}.yaml"));
            let mut fresh = Document::new(file.clone(), config::API_VERSION, config::KIND, name);
            fresh.root.set("spec", spec.clone());
            let document = Document::read(run, &file)?.unwrap_or(fresh);
            let config = Config::read(&document.root, Some(&file)).ok().filter(|_| config::is_overseal(&document.root));
            let is_same =
                |config: &Config| config.renders() && config.path.as_deref() == spec.get("path").map(Node::text);
            if let Some(config) = config.filter(is_same) {
                return Ok(Step { document, config });
            }
        }
        Err(fault!(DuplicateConfig, "the name `{}`, or its file, is taken", names.last().map_or("", String::as_str))
            .hint(format!("write an `{}` configuration of another name, and list it in the Kptfile", config::KIND)))
    }

    /// The overlay, if it renders one.
    pub fn path(&self) -> Option<&str> {
        self.config.path.as_deref()
    }

    pub fn resources(&self) -> &[String] {
        self.config.resources.as_deref().unwrap_or_default()
    }

    pub fn set_resources(&mut self, files: Vec<String>) {
        self.spec().set("resources", Node::seq(files.iter().map(|file| text(file)), Pos::NONE));
        self.config.resources = Some(files);
    }

    pub fn output(&self) -> String {
        self.config.output()
    }

    /// As the file has them now.
    pub fn packed_files(&self) -> &Files {
        &self.config.files
    }

    /// No key can reach a container or a wasm module, so those get `keep` unless a mode is stated.
    pub fn choose_secrets(&mut self, asked: Option<SecretMode>, runtime: Option<&Runtime>) -> Result<SecretMode> {
        let is_keyless = runtime.is_some_and(Runtime::is_keyless);
        let mode = asked.or(self.config.secrets).or(is_keyless.then_some(SecretMode::Keep));
        if mode == Some(SecretMode::Decrypt) {
            return Err(fault!(CommittedDecrypt, "a file of the package may not ask kpt for clear text")
                .hint(format!("use `seal`, and run `{SECRETS_VARIABLE}=decrypt kpt fn render -o unwrap`")));
        } else if let Some((name, _)) =
            MODES.iter().find(|(_, known)| mode == Some(*known) && mode != self.config.secrets)
        {
            self.spec().set("secrets", text(name));
        }
        Ok(mode.unwrap_or(SecretMode::Seal))
    }

    /// Stores those of `given` that a configuration can hold, and gives the options that the function will build with.
    pub fn set_options(&mut self, given: &Options) -> Options {
        let options = self.config.apply(given.clone());
        if options.load_anywhere && !self.config.load_anywhere {
            self.spec().set("loadRestrictor", text(config::LOAD_ANYWHERE));
        }
        if options.helm.kube_version != self.config.kube_version {
            self.spec().set("kubeVersion", text(&options.helm.kube_version));
        }
        if options.helm.api_versions != self.config.api_versions {
            let versions = options.helm.api_versions.iter().map(|version| text(version));
            self.spec().set("apiVersions", Node::seq(versions, Pos::NONE));
        }
        options
    }

    pub fn loads_anywhere(&self) -> bool {
        self.config.load_anywhere
    }

    /// Lets later steps change the clear fields of sealed output, unless the user has decided that.
    pub fn allow_later_changes(&mut self) {
        self.spec().get_or_insert("macOnlyEncrypted", || Node::plain("true", Pos::NONE));
    }

    pub fn set_files(&mut self, files: &Files) {
        let (mut texts, mut binaries) = (Vec::new(), Vec::new());
        for (file, content) in files {
            match str::from_utf8(content) {
                Ok(content) => texts.push((file.as_str(), exact_text(content))),
                Err(_) => binaries.push((file.as_str(), text(&BASE64_STANDARD.encode(content)))),
            }
        }
        for (field, entries) in [("files", texts), ("binaryFiles", binaries)] {
            self.spec().remove(field);
            metadata::set_or_remove(self.spec(), field, (!entries.is_empty()).then(|| Node::map(entries, Pos::NONE)));
        }
    }

    fn spec(&mut self) -> &mut Node {
        self.document.root.get_or_insert("spec", || Node::empty_map(Pos::NONE))
    }

    pub fn change(&self) -> Result<Option<Change>> {
        self.document.change()
    }
}

fn exact_text(content: &str) -> Node {
    let style =
        if content.contains('\n') && transit::fits_literal(content) { Style::Literal } else { Style::DoubleQuoted };
    Text { text: content.into(), style, ..Text::default() }.node()
}
