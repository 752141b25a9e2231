//! Argo CD's build environment, which some options can quote.

use std::collections::BTreeMap;

use base::{Result, path};
use yaml::{Node, Text};

use super::clusters::USUAL_NAMESPACE;
use super::source::Source;
use super::{Settings, Site, Spec};
use crate::helm::HelmOptions;
use crate::host::{File, Run};
use crate::model::resource::is_dns_subdomain;
use crate::remote::lock::is_hex;

const REVISION: &str = "ARGOCD_APP_REVISION";
/// Stands for the commit of a working tree. It is the same on both sides of a diff.
const NO_COMMIT: &str = "0000000000000000000000000000000000000000";

#[derive(Clone)]
pub struct Variables(BTreeMap<String, String>);

impl Variables {
    pub fn of(
        run: &Run,
        settings: Settings,
        application: &Node,
        spec: &Spec,
        source: &Source,
        site: &Site,
    ) -> Result<Variables> {
        let mut all = vec![
            ("ARGOCD_APP_NAME", application.text_at(&["metadata", "name"])),
            ("ARGOCD_APP_NAMESPACE", spec.namespace()),
            ("ARGOCD_APP_PROJECT_NAME", &spec.project),
            ("ARGOCD_APP_SOURCE_PATH", &source.path),
            ("ARGOCD_APP_SOURCE_REPO_URL", &source.repo_url),
            ("ARGOCD_APP_SOURCE_TARGET_REVISION", &source.target_revision),
        ];
        let version = (!source.chart.is_empty()).then(|| chart_version(run, site)).transpose()?;
        let stated = Some(&*source.target_revision).filter(|stated| is_hex(stated, 40));
        let known = version.as_deref().or(site.checkout.commit.as_deref()).or(stated);
        if let Some(revision) = known.or(settings.is_in_cluster().then_some(NO_COMMIT)) {
            let start = |length| revision.get(..length).unwrap_or(revision);
            all.extend([
                (REVISION, revision),
                ("ARGOCD_APP_REVISION_SHORT", start(7)),
                ("ARGOCD_APP_REVISION_SHORT_8", start(8)),
            ]);
        }
        Ok(Variables(all.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect()))
    }

    /// No Application has made the entry, so it is named after its folder.
    pub fn of_entry(folder: &str) -> Variables {
        let name = if is_dns_subdomain(folder) { folder } else { "root" };
        let all = [("ARGOCD_APP_NAME", name), ("ARGOCD_APP_NAMESPACE", USUAL_NAMESPACE)];
        Variables(all.map(|(name, value)| (name.to_owned(), value.to_owned())).into())
    }

    /// With the two variables that Argo CD gives only to plugins.
    pub fn for_plugin(&self, cluster: &HelmOptions) -> Variables {
        let mut variables = self.0.clone();
        variables.insert("KUBE_VERSION".to_owned(), cluster.kube_version.clone());
        variables.insert("KUBE_API_VERSIONS".to_owned(), cluster.api_versions.join(","));
        Variables(variables)
    }

    /// Only those that Argo CD sets: a plugin's environment also holds tokens and keys.
    pub fn from_environment(environment: &BTreeMap<String, String>) -> Variables {
        let mut variables = environment.clone();
        variables.retain(|name, _| name.starts_with("ARGOCD_APP_"));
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
    pub fn expand(&self, run: &Run, written: &Text) -> Result<Text> {
        let (mut text, mut rest) = (String::new(), &**written);
        while let Some((before, after)) = rest.split_once('$').filter(|_| !written.secrecy.is_secret()) {
            let name;
            (name, rest) = split_name(after);
            if name.starts_with(REVISION) && matches!(self.get(REVISION), "" | NO_COMMIT) {
                let fault = fault!(at written.pos, UnknownRevision, "`${name}` is not known for a local checkout");
                if self.get(REVISION).is_empty() {
                    return Err(fault.hint("put the full commit id in `targetRevision`, or leave out `--source`"));
                }
                run.warn(fault.note("zeros are used instead"));
            }
            text.extend([before, if name == "$" { "$" } else { self.get(name) }]);
        }
        Ok(Text { text: (text + rest).into(), ..written.clone() })
    }
}

/// The name that follows a `$`, by the rules of Go's `os.Expand`, and the text after it. A lone `$` names itself.
fn split_name(text: &str) -> (&str, &str) {
    if let Some(inside) = text.strip_prefix('{') {
        return inside.split_once('}').unwrap_or(("", inside));
    } else if text.starts_with(|c: char| "*#$@!?-".contains(c) || c.is_ascii_digit()) {
        return text.split_at(1);
    }
    match text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len()) {
        0 => ("$", text),
        end => text.split_at(end),
    }
}

/// The version that was found, where `targetRevision` may be a range.
fn chart_version(run: &Run, site: &Site) -> Result<String> {
    let path = path::join(&site.folder, "Chart.yaml");
    let metadata = File { bytes: run.files.read(&path)?, path }.first_document(run)?;
    Ok(metadata.text_at(&["version"]).to_owned())
}
