//! The flags of every command that works on clusters.

use crate::cli::console::{Console, Outcome};
use crate::gitops::{Selection, UnsetVariables};
use crate::host::Files;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Clusters")]
pub struct ClusterFlags {
    /// Use the cluster with this entry folder instead of searching for clusters; repeatable
    #[arg(long, value_name = "DIR")]
    cluster: Vec<String>,
    /// Select the Kustomizations, HelmReleases or Applications of this name, and those that they create; repeatable
    #[arg(long, value_name = "NAME")]
    name: Vec<String>,
    /// Use a local folder for the repository URL or URL@REF, or for the Flux source KIND/NAME; repeatable
    #[arg(long, value_name = "URL=DIR")]
    source: Vec<String>,
    /// A file with objects that the cluster has and the repository lacks; repeatable
    #[arg(long, value_name = "FILE")]
    with: Vec<String>,
    /// If a source, Secret or ConfigMap is not available, warn and skip what needs it. This is the default when Overseal searches for the clusters
    #[arg(long)]
    allow_missing: bool,
    /// What happens when a Flux variable is not set [default: error]
    #[arg(long, value_name = "RULE")]
    unset_variables: Option<UnsetVariables>,
}

impl ClusterFlags {
    /// The clusters that are named, as typed.
    pub fn entries(&self) -> &[String] {
        &self.cluster
    }

    /// `paths` are the command's own, as typed. The first says which checkout is meant.
    pub fn selection(self, console: &Console, files: &dyn Files, paths: &[String]) -> Outcome<Selection> {
        // The value is not quoted, as a URL may hold a password.
        let source = |flag: &String| match flag.split_once('=') {
            Some((source, folder)) => Ok((source.to_owned(), folder.to_owned())),
            None => Err(console.fail(&fault!(BadFlag, "`--source` takes `URL=DIR` or `KIND/NAME=DIR`"))),
        };
        let selection = Selection {
            sources: self.source.iter().map(source).collect::<Outcome<_>>()?,
            clusters: self.cluster,
            names: self.name,
            with: self.with,
            allow_missing: self.allow_missing,
            unset_variables: self.unset_variables,
            ..Selection::default()
        };
        Ok(crate::ops::with_checkout(selection, files, paths, &|top, words| console.platform.ask_git(top, words)))
    }
}
