//! Argo CD's build environment, which some options can quote.

use std::collections::BTreeMap;

use base::Result;
use yaml::{Node, Text};

use super::Spec;
use super::source::Source;
use crate::gitops::checkout::Checkout;
use crate::kustomize::Options;
use crate::remote::lock::is_hex;

const REVISION: &str = "ARGOCD_APP_REVISION";

#[derive(Clone)]
pub struct Variables(BTreeMap<String, String>);

impl Variables {
    pub fn of(application: &Node, spec: &Spec, source: &Source, checkout: &Checkout, options: &Options) -> Variables {
        let namespace = spec.destination.as_ref().map_or("", |destination| destination.text_at(&["namespace"]));
        let api_versions = options.helm.api_versions.join(",");
        let mut all = vec![
            ("ARGOCD_APP_NAME", application.text_at(&["metadata", "name"])),
            ("ARGOCD_APP_NAMESPACE", namespace),
            ("ARGOCD_APP_PROJECT_NAME", &spec.project),
            ("ARGOCD_APP_SOURCE_PATH", &source.path),
            ("ARGOCD_APP_SOURCE_REPO_URL", &source.repo_url),
            ("ARGOCD_APP_SOURCE_TARGET_REVISION", &source.target_revision),
            ("KUBE_API_VERSIONS", &api_versions),
            ("KUBE_VERSION", &options.helm.kube_version),
        ];
        let stated = Some(&*source.target_revision).filter(|stated| !source.chart.is_empty() || is_hex(stated, 40));
        if let Some(revision) = checkout.commit.as_deref().or(stated) {
            let start = |length| revision.get(..length).unwrap_or(revision);
            all.extend([
                (REVISION, revision),
                ("ARGOCD_APP_REVISION_SHORT", start(7)),
                ("ARGOCD_APP_REVISION_SHORT_8", start(8)),
            ]);
        }
        Variables(all.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
    }

    /// Only those that Argo CD sets: a plugin's environment also holds tokens and keys.
    pub fn from_environment(environment: &BTreeMap<String, String>) -> Variables {
        let is_public =
            |name: &str| name.starts_with("ARGOCD_APP_") || matches!(name, "KUBE_VERSION" | "KUBE_API_VERSIONS");
        let mut variables = environment.clone();
        variables.retain(|name, _| is_public(name));
        Variables(variables)
    }

    pub fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// An Application outside Argo CD's own namespace is called `NAMESPACE_NAME`.
    pub fn application(&self) -> &str {
        self.get("ARGOCD_APP_NAME").rsplit('_').next().unwrap_or_default()
    }

    /// Replaces `$NAME` and `${NAME}`, an unknown one by nothing, and `$$` by `$`. A decrypted value stays as it is.
    pub fn expand(&self, written: &Text) -> Result<Text> {
        let (mut text, mut rest) = (String::new(), &**written);
        while let Some((before, after)) = rest.split_once('$').filter(|_| !written.secrecy.is_secret()) {
            let name;
            (name, rest) = match after.strip_prefix('{').and_then(|inside| inside.split_once('}')) {
                Some(braced) => braced,
                None if after.starts_with(|c: char| c == '$' || c.is_ascii_digit()) => after.split_at(1),
                None => {
                    after.split_at(after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(after.len()))
                }
            };
            if name.starts_with(REVISION) && !self.0.contains_key(REVISION) {
                let fault = fault!(at written.pos, UnknownRevision, "`${name}` is not known for a local checkout");
                return Err(fault.hint("put the full commit id in `targetRevision`, or leave out `--source`"));
            }
            text.extend([before, if matches!(name, "" | "$") { "$" } else { self.get(name) }]);
        }
        Ok(Text { text: (text + rest).into(), ..written.clone() })
    }
}
