//! Resolving the placeholders in manifests that no kustomization lists, as argocd-vault-plugin does.

use base::{Pos, Provenance, Result, path};
use yaml::Node;

use crate::gitops::argocd::assemble_manifests;
use crate::host::{self, File, FileKind, Files, Outcome, Run};
use crate::kustomize::build::Builder;
use crate::kustomize::{Options, Services};

pub enum Manifests {
    /// What standard input held.
    Piped(Vec<u8>),
    /// A file, or a folder that is searched for YAML and JSON files at any depth.
    Path(String),
}

/// Each manifest as YAML, in the order of the input.
pub fn resolve_placeholders(
    services: &Services,
    files: &dyn Files,
    options: Options,
    manifests: Manifests,
) -> Outcome<Vec<String>> {
    let run = services.start_run(files);
    let builder = Builder::new(&run, services, options);
    let documents = read(&run, manifests).and_then(|mut documents| {
        documents.retain(|document| !(document.is_map() && document.entries().is_empty()));
        let assembled =
            builder.in_folder(&files.working_folder(), |it| assemble_manifests(&builder, it, &documents))?;
        builder.finish(assembled)?.documents(&run)
    });
    run.conclude(documents, false)
}

fn read(run: &Run, manifests: Manifests) -> Result<Vec<Node>> {
    let written = match manifests {
        Manifests::Path(written) => written,
        Manifests::Piped(bytes) => {
            let provenance = Provenance::Generated { label: "standard input".to_owned(), by: Pos::NONE };
            return host::read_documents(run, &*run.sources.add(provenance, yaml::decode_text(bytes)?)?);
        }
    };
    let Some(top) = run.files.resolve(&run.files.absolute(&written))? else {
        bail!(FileNotFound, "`{written}` does not exist");
    };
    let mut paths = vec![top.path.clone()];
    if top.kind == FileKind::Folder {
        paths.clear();
        host::walk(run.files, &top.path, &mut |child| {
            let is_manifest = [".yaml", ".yml", ".json"].iter().any(|ending| child.relative.ends_with(ending));
            if is_manifest && child.kind != Some(FileKind::Folder) {
                paths.push(path::join(&top.path, &child.relative));
            }
            Ok(true)
        })?;
    }
    if paths.is_empty() {
        bail!(NothingToRender, "`{written}` holds no YAML or JSON file");
    }
    let documents = paths.into_iter().map(|path| File { bytes: run.files.read(&path)?, path }.documents(run));
    Ok(documents.collect::<Result<Vec<_>>>()?.concat())
}
