//! `overseal argocd`.

use std::collections::BTreeMap;

use base::path;

use crate::cli::console::{Console, Outcome};
use crate::cli::flags::BuildFlags;
use crate::cli::platform::Settings;
use crate::gitops::argocd;
use crate::kustomize::build::Builder;
use crate::secrets::SecretMode;

const UNPACKED: &str = "/_cmp_server/";

// The flags come from the plugin's configuration, which no Application can change.
#[derive(clap::Args)]
#[command(
    after_help = "It renders the working folder, and reads the ARGOCD_APP_* and KUBE_* variables that Argo CD sets.

Example:
  ARGOCD_APP_NAME=shop ARGOCD_APP_NAMESPACE=prod ARGOCD_APP_SOURCE_PATH=overlays/prod overseal argocd"
)]
pub struct Argocd {
    #[command(flatten)]
    flags: BuildFlags,
}

impl Argocd {
    pub fn run(self, console: &Console) -> Outcome {
        let (mut settings, mut options) =
            self.flags.settings(console, SecretMode::Decrypt).map_err(|fault| console.fail(&fault))?;
        options.helm.prefers_program = true;
        let environment: BTreeMap<String, String> = console.variables.iter().cloned().collect();
        let variable = |name: &str| environment.get(name).filter(|value| !value.is_empty());
        if let Some(version) = variable("KUBE_VERSION") {
            options.helm.kube_version.clone_from(version);
        }
        if let Some(versions) = variable("KUBE_API_VERSIONS") {
            options.helm.api_versions = versions.split(',').map(str::to_owned).collect();
        }
        // A root that the flags name must hold the repository.
        let outer = console.start(Settings { root: settings.root.take(), ..Settings::default() })?.files;
        let root =
            repository_root(&outer.working_folder(), variable("ARGOCD_APP_SOURCE_PATH").map_or(".", String::as_str));
        outer.resolve(&root).map_err(|fault| console.fail(&fault))?;

        let machine = console.start(Settings { root: Some(root.clone()), ..settings })?;
        let run = machine.start_run();
        let builder = Builder::new(&run, &machine.services, options);
        let documents = argocd::generate(&builder, &root, &environment).and_then(|output| output.documents(&run));
        console.print_documents(&console.conclude_build(&builder, documents)?)
    }
}

/// Argo CD runs a plugin in the source's folder, below the folder `_cmp_server/ID` into which it has unpacked the
/// repository, or with `--plugin-use-manifest-generate-paths` a part of it.
fn repository_root(working_folder: &str, source_path: &str) -> String {
    if let Some((above, below)) = working_folder.split_once(UNPACKED) {
        return [above, UNPACKED, below.split('/').next().unwrap_or_default()].concat();
    }
    let root = working_folder.strip_suffix(&path::clean(&format!("/{source_path}")));
    root.filter(|root| !root.is_empty()).unwrap_or(working_folder).to_owned()
}
