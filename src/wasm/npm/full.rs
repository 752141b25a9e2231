//! The operations that only the full module has.

use base::Result;
use serde::Deserialize;

use super::files::{ask_git, ignored_by_git};
use super::operation::{Call, OUTPUT_FOLDER, Value, data, deliver_files};
use super::{host, sessions};
use crate::function;
use crate::gitops::{Repository, Selection};
use crate::host::{Files, Outcome};
use crate::inspect;
use crate::kustomize::build::Builder;
use crate::kustomize::{Options, Services};
use crate::ops;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Operation {
    Render(ops::Render<'static>),
    RenderFiles(ops::Render<'static>),
    FindClusters { paths: Option<Vec<String>> },
    ClearSecrets { paths: Option<Vec<String>> },
    RunFunction { secrets: Option<String> },
    Pack(ops::Pack),
    Explain(ops::Explain),
    Diff(ops::Diff),
    List(ops::List),
    Check(ops::Check),
}

impl Operation {
    pub fn perform(self, Call { services, files, options, input, session, .. }: Call) -> Outcome<Value> {
        let absolute = |paths: Option<Vec<String>>| -> Vec<String> {
            paths.unwrap_or(vec![String::new()]).iter().map(|path| files.absolute(path)).collect()
        };
        match self {
            Operation::Render(mut request) => {
                request.selection = ops::with_checkout(request.selection, files, &request.paths, &ask_git);
                request.with_json = true;
                let work = |builder: &Builder| ops::render_with(builder, &request).map(data);
                sessions::RENDER.perform(session, services, files, options, work)
            }
            Operation::RenderFiles(mut request) => {
                request.selection = ops::with_checkout(request.selection, files, &request.paths, &ask_git);
                ops::render(services, files, options, &ops::Render { output: Some(OUTPUT_FOLDER), ..request })
                    .map(|rendered| deliver_files(&rendered.changes, "/"))
            }
            Operation::FindClusters { paths } => inspect(services, files, options, |builder| {
                let clusters = Repository::open(builder.run, &absolute(paths), &Selection::default())?.clusters;
                let entry = |entry: &str| base::path::relative(entry, &files.working_folder());
                Ok(data(clusters.iter().map(|cluster| entry(&cluster.entry)).collect::<Vec<_>>()))
            }),
            Operation::ClearSecrets { paths } => inspect(services, files, options, |builder| {
                inspect::clear_secrets(builder.run, &services.keys, &absolute(paths)).map(data)
            }),
            Operation::RunFunction { secrets } => {
                let response =
                    function::run(services, files, &function::Invocation { secrets, home: None, options }, &input);
                host::deliver(response.output.as_bytes());
                Outcome { value: response.succeeded.then_some(None), diagnostics: response.diagnostics }
            }
            Operation::Pack(request) => ops::pack(services, files, options, &request, &ignored_by_git)
                .map(|changes| deliver_files(&changes, &files.working_folder())),
            Operation::Explain(mut request) => {
                request.selection = ops::with_checkout(request.selection, files, &[], &ask_git);
                let work = |builder: &Builder| ops::explain_with(builder, &request).map(data);
                sessions::EXPLAIN.perform(session, services, files, options, work)
            }
            Operation::Diff(mut request) => {
                request.selection = ops::with_checkout(request.selection, files, &request.paths, &ask_git);
                ops::diff(services, files, options, &request).map(data)
            }
            Operation::List(mut request) => {
                request.selection = ops::with_checkout(request.selection, files, &request.paths, &ask_git);
                ops::list(services, files, options, &request).map(data)
            }
            Operation::Check(mut request) => {
                request.selection = ops::with_checkout(request.selection, files, &request.paths, &ask_git);
                ops::check(services, files, options, &request, &|_, _| {}).map(data)
            }
        }
    }
}

fn inspect(
    services: &Services,
    files: &dyn Files,
    options: Options,
    work: impl FnOnce(&Builder) -> Result<Value>,
) -> Outcome<Value> {
    let (run, strict) = (services.start_run(files), options.strict);
    run.conclude(work(&Builder::new(&run, services, options)), strict)
}
