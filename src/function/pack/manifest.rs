//! The Kptfile and the function's configurations. What the user has added to them stays.

use std::collections::BTreeSet;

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
use crate::host::{File, Run};
use crate::model::resource::metadata;
use crate::secrets::SecretMode;

/// How kpt starts the function.
pub enum Runtime {
    /// A program, or a wasm module.
    Exec(String),
    Image(String),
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
        Ok(Some(Change { file: self.file.clone(), text }))
    }
}

pub struct Kptfile(Document);

impl Kptfile {
    pub fn read(run: &Run, root: &str) -> Result<Kptfile> {
        let file = path::join(root, KPTFILE);
        let found = Document::read(run, &file)?;
        Ok(Kptfile(found.unwrap_or_else(|| Document::new(file, "kpt.dev/v1", KPTFILE, path::file_name(root)))))
    }

    fn config_file(&self, function: &Node) -> Option<String> {
        function.get("configPath").map(|relative| path::join(path::parent(&self.0.file), relative.text()))
    }

    fn functions(&self, list: &str) -> &[Node] {
        self.0.root.at(&["pipeline", list]).map_or(&[], Node::items)
    }

    /// Those of all functions. kpt refuses a Kptfile that names an ignored one.
    pub fn config_files(&self) -> BTreeSet<String> {
        let functions = self.functions("mutators").iter().chain(self.functions("validators"));
        functions.filter_map(|function| self.config_file(function)).collect()
    }

    /// The steps that render an overlay.
    pub fn steps(&self, run: &Run) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for file in self.functions("mutators").iter().filter_map(|function| self.config_file(function)) {
            if let Some(document) = Document::read(run, &file)?.filter(|found| config::is_overseal(&found.root)) {
                let config = Config::read(&document.root, Some(&file))?;
                steps.extend(config.path.is_some().then_some(Step { document, config }));
            }
        }
        Ok(steps)
    }

    /// Appends `step` unless it is there. By default it runs `overseal` from PATH.
    pub fn set_step(&mut self, step: &Step, runtime: Option<&Runtime>) {
        let mut functions = self.functions("mutators").to_vec();
        let is_step = |function: &Node| self.config_file(function).as_ref() == Some(&step.document.file);
        let index = functions.iter().position(is_step).unwrap_or_else(|| {
            functions.push(strings([("exec", "overseal"), ("configPath", path::file_name(&step.document.file))]));
            functions.len() - 1
        });
        let (key, value) = match runtime {
            Some(Runtime::Exec(program)) => ("exec", program.as_str()),
            Some(Runtime::Image(image)) => ("image", image.as_str()),
            None => ("", ""),
        };
        if functions[index].text_at(&[key]) != value {
            let mut function = strings([(key, value)]);
            let others =
                functions[index].entries().iter().filter(|entry| !matches!(entry.key.text(), "exec" | "image"));
            function.entries_mut().into_iter().for_each(|entries| entries.extend(others.clone().cloned()));
            functions[index] = function;
        }
        let pipeline = self.0.root.get_or_insert("pipeline", || Node::empty_map(Pos::NONE));
        pipeline.set("mutators", Node::seq(functions, Pos::NONE));
    }

    pub fn change(&self) -> Result<Option<Change>> {
        self.0.change()
    }
}

/// The configuration that renders one overlay.
pub struct Step {
    document: Document,
    config: Config,
}

impl Step {
    /// It is named for its folder, or for its whole path where one of `others` has that name.
    pub fn new(run: &Run, root: &str, folder: &str, others: &[Step]) -> Result<Step> {
        let names = [path::file_name(&path::join(root, folder)).to_owned(), folder.replace('/', "-")];
        for name in names.iter().filter(|name| others.iter().all(|other| other.config.name != **name)) {
            let file = path::join(root, &format!("overseal-{name}.yaml"));
            let mut fresh = Document::new(file.clone(), config::API_VERSION, config::KIND, name);
            fresh.root.set("spec", strings([("path", folder)]));
            let document = Document::read(run, &file)?.unwrap_or(fresh);
            let config = Config::read(&document.root, Some(&file)).ok().filter(|_| config::is_overseal(&document.root));
            if let Some(config) = config.filter(|config| config.path.as_deref() == Some(folder)) {
                return Ok(Step { document, config });
            }
        }
        Err(fault!(DuplicateConfig, "the name `{}`, or its file, is taken", names[1])
            .hint(format!("write an `{}` configuration for `{folder}`, and list it in the Kptfile", config::KIND)))
    }

    pub fn path(&self) -> &str {
        self.config.path.as_deref().unwrap_or(".")
    }

    pub fn output(&self) -> String {
        self.config.output()
    }

    /// No key can reach a container or a wasm module, so those get `keep` unless a mode is stated.
    pub fn choose_secrets(&mut self, asked: Option<SecretMode>, runtime: Option<&Runtime>) -> Result<SecretMode> {
        let is_keyless = runtime.is_some_and(|runtime| match runtime {
            Runtime::Exec(program) => program.ends_with(".wasm"),
            Runtime::Image(_) => true,
        });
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

    pub fn loads_anywhere(&self) -> bool {
        self.config.load_anywhere
    }

    pub fn lift_load_restriction(&mut self) {
        if !self.loads_anywhere() {
            self.spec().set("loadRestrictor", text(config::LOAD_ANYWHERE));
        }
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
