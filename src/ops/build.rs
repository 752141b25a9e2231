//! Rendering one kustomization.

use base::Result;
use serde::Deserialize;

use super::output::{FileChange, OutputPath, output_files};
use crate::host::{Files, Outcome};
use crate::inspect;
use crate::kustomize::build::Builder;
use crate::kustomize::{Options, Services};
use crate::model::resource::Resource;
use crate::remote;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Build<'a> {
    /// The folder or git URL of a kustomization.
    pub path: String,
    /// Puts a marker in place of each secret value.
    pub mask: bool,
    /// Also gives the resources as JSON.
    pub with_json: bool,
    /// Gives files to write in place of documents to print.
    #[serde(skip)]
    pub output: Option<OutputPath<'a>>,
    /// The process ends after this build, which frees its memory faster than dropping each node does.
    #[serde(skip)]
    pub ends_process: bool,
}

#[derive(Default)]
pub struct Built {
    /// Each resource as YAML.
    pub documents: Vec<String>,
    /// The list of resources.
    #[cfg_attr(not(feature = "wasm"), expect(dead_code, reason = "only npm asks for it"))]
    pub json: Option<String>,
    pub changes: Vec<FileChange>,
}

impl Built {
    /// What `kustomize build` prints.
    pub fn yaml(&self) -> String {
        self.documents.join("---\n")
    }
}

pub fn build(services: &Services, files: &dyn Files, options: Options, request: &Build) -> Outcome<Built> {
    let run = services.start_run(files);
    let builder = Builder::new(&run, services, options);
    let outcome = run.conclude(render(&builder, request), builder.options.strict);
    if request.ends_process {
        std::mem::forget(builder);
        std::mem::forget(run);
    }
    outcome
}

fn render(builder: &Builder, request: &Build) -> Result<Built> {
    let mut output = builder.build(&target(builder.run.files, &request.path))?;
    if request.mask {
        output.resources.mask(inspect::masked)?;
    }
    if let Some(path) = request.output {
        return Ok(Built { changes: output_files(builder, output, path)?, ..Built::default() });
    }
    let documents = output.documents(builder.run)?;
    let json = request.with_json.then(|| json_list(&output.resources, &documents)).transpose()?;
    if request.ends_process {
        std::mem::forget(output);
    }
    Ok(Built { documents, json, changes: Vec::new() })
}

/// What to build for a name that the user typed: a URL as it is, or else an absolute path.
pub fn target(files: &dyn Files, written: &str) -> String {
    let local = files.absolute(written);
    let is_url = remote::is_remote(written) && !matches!(files.resolve(&local), Ok(Some(_)));
    if is_url { written.to_owned() } else { local }
}

/// `documents` are the same resources as YAML, which is about as long.
pub(super) fn json_list(resources: &[Resource], documents: &[String]) -> Result<String> {
    let mut json = String::with_capacity(documents.iter().map(String::len).sum()) + "[";
    for (index, resource) in resources.iter().enumerate() {
        json.push_str(if index == 0 { "" } else { "," });
        yaml::write_json(resource.root(), &mut json, None)?;
    }
    Ok(json + "]")
}
