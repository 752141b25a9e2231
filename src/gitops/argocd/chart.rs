//! A source's `helm` options.

use std::collections::BTreeSet;

use base::{Context, Fault, Result, path};
use serde::Deserialize;
use yaml::{Node, Text};

use super::source::{Source, ref_of};
use super::{Site, SourceJob, manifests};
use crate::gitops::checkout::{Checkout, walk};
use crate::gitops::{glob, unsupported};
use crate::helm::{self, ChartSource, Parameter, ParameterKind, Release, Values};
use crate::host::{File, FileKind, inline_documents};
use crate::kustomize::build::Assembled;
use crate::kustomize::load::Loader;
use crate::model::resource::is_dns_subdomain;
use crate::remote::{self, GitEntry};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct HelmSource {
    value_files: Vec<Text>,
    ignore_missing_value_files: bool,
    values: Text,
    pub values_object: Option<Node>,
    parameters: Vec<Setting>,
    file_parameters: Vec<FileSetting>,
    release_name: Text,
    namespace: String,
    kube_version: String,
    api_versions: Vec<String>,
    skip_crds: bool,
    skip_tests: bool,
    skip_schema_validation: bool,
    /// `--git-credentials` says where a login goes.
    #[serde(rename = "passCredentials")]
    _pass_credentials: bool,
    version: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Setting {
    name: String,
    value: Text,
    force_string: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct FileSetting {
    name: String,
    path: Text,
}

/// Renders the chart at `chart`. The paths of value files start at `values`.
pub fn render(job: &SourceJob, source: &Source, chart: &Site, values: &Site) -> Result<Assembled> {
    let defaults = HelmSource::default();
    let options = source.helm.as_ref().unwrap_or(&defaults);
    let release = Release { pos: source.chart.pos.or(source.path.pos), ..options.release(job)? };
    let files = Files { job, site: values };
    let builder = job.builder();
    chart.enter(&builder, |folder| {
        let (renderer, mut layers) = (folder.charts(), Values::default());
        let loaded = helm::load_with(renderer, &ChartSource::Local(chart.folder.clone()), &|it| {
            job.repositories.chart_stand_in(it)
        })
        .via(release.pos)?;
        options.values(&files)?.iter().try_for_each(|layer| layers.merge(renderer, layer))?;
        options.parameters(&files)?.iter().try_for_each(|parameter| layers.set(renderer, parameter))?;
        let rendered = helm::render(renderer, &loaded, &release, &layers)?;
        let documents: Vec<Node> = rendered.into_iter().map(|manifest| manifest.document).collect();
        // `.sops.yaml` is looked for near the values files, and not near an upstream chart.
        let finisher =
            if source.chart.is_empty() && std::ptr::eq(chart, values) { folder } else { job.repositories.home };
        let layer = folder.take_layer(String::new());
        Ok(Assembled { layer, ..manifests::assemble(&builder, finisher, &documents)? })
    })
}

impl HelmSource {
    pub fn files(&self) -> impl Iterator<Item = &Text> {
        self.value_files.iter().chain(self.file_parameters.iter().map(|setting| &setting.path))
    }

    pub fn uses_helm_secrets(&self) -> bool {
        self.files().any(|entry| without_helm_secrets(entry).len() < entry.len())
    }

    fn release(&self, job: &SourceJob) -> Result<Release> {
        let name = if self.release_name.is_empty() { job.variables.application() } else { &self.release_name };
        if !is_dns_subdomain(name) {
            let fault = fault!(at self.release_name.pos, InvalidValue, "`{name}` cannot be the name of a release");
            return Err(fault.hint("use lower-case letters, digits, `-` and `.`"));
        } else if !matches!(&*self.version, "" | "v3" | "v4") {
            return Err(unsupported(self.version.pos, &format!("the helm version `{}`", &*self.version)));
        }
        let namespace =
            if self.namespace.is_empty() { job.variables.get("ARGOCD_APP_NAMESPACE") } else { &self.namespace };
        Ok(Release {
            name: name.to_owned(),
            namespace: namespace.to_owned(),
            kube_version: self.kube_version.clone(),
            api_versions: job.api_versions(&self.api_versions, &self.kube_version),
            include_crds: !self.skip_crds,
            skip_tests: self.skip_tests,
            skip_schema_validation: self.skip_schema_validation,
            ..Release::default()
        })
    }

    /// From the weakest to the strongest.
    fn values(&self, files: &Files) -> Result<Vec<Node>> {
        let home = files.job.repositories.home;
        let mut found = Vec::new();
        for entry in &self.value_files {
            let matches = files.find(entry).at(entry.pos)?;
            if matches.paths.is_empty() && !self.ignore_missing_value_files {
                return Err(missing(entry).hint("`ignoreMissingValueFiles` skips it"));
            }
            found.push((entry, matches));
        }
        // A file counts once: in the first place that lists it by name, or else in the first that matches it.
        let named: BTreeSet<&String> =
            found.iter().filter(|(_, it)| !it.is_pattern).flat_map(|(_, it)| &it.paths).collect();
        let (mut placed, mut values) = (BTreeSet::new(), Vec::new());
        for (entry, matches) in &found {
            for path in &matches.paths {
                if !(matches.is_pattern && named.contains(path)) && placed.insert(path) {
                    let file = read(home, path);
                    values.push(file.and_then(|file| helm::read_values(home.charts(), file)).via(entry.pos)?);
                }
            }
        }
        match &self.values_object {
            Some(object) if self.values.is_empty() => values.push(object.clone()),
            Some(object) => {
                home.run.warn(fault!(at self.values.pos, IgnoredField, "`values` has no effect when `valuesObject` is set, as in Argo CD"));
                values.push(object.clone());
            }
            None => values.extend(inline_documents(home.run, &self.values, &self.values)?),
        }
        Ok(values)
    }

    fn parameters(&self, files: &Files) -> Result<Vec<Parameter>> {
        let mut parameters = Vec::new();
        let (strings, typed): (Vec<_>, Vec<_>) = self.parameters.iter().partition(|setting| setting.force_string);
        for Setting { name, value, force_string } in typed.into_iter().chain(strings) {
            let kind = if *force_string { ParameterKind::String } else { ParameterKind::Typed };
            parameters.push(Parameter { name: name.clone(), value: files.job.expand(value)?, kind });
        }
        for FileSetting { name, path } in &self.file_parameters {
            let value = files.content(path).via(path.pos)?;
            parameters.push(Parameter { name: name.clone(), value, kind: ParameterKind::Content });
        }
        Ok(parameters)
    }
}

/// Finds the files that `helm` options name.
struct Files<'a> {
    job: &'a SourceJob<'a>,
    site: &'a Site,
}

struct Matches {
    paths: Vec<String>,
    is_pattern: bool,
}

impl Files<'_> {
    fn find(&self, entry: &Text) -> Result<Matches> {
        let SourceJob { repositories, refs, .. } = self.job;
        let entry = &Text { text: without_helm_secrets(entry).into(), ..entry.clone() };
        if let Some((name, inner)) = ref_of(entry) {
            if let Some(checkout) = refs.get(name) {
                let inner = self.job.expand(&Text { text: inner.into(), ..entry.clone() })?;
                return self.find_in(checkout, &checkout.root, &inner);
            } else if !name.contains("ARGOCD_APP_") && !name.contains("KUBE_") {
                return Err(
                    fault!(UnknownRef, "no source has `ref: {name}`").suggest(name, refs.keys().map(String::as_str))
                );
            }
        }
        let entry = self.job.expand(entry)?;
        if !remote::is_remote(&entry) {
            return self.find_in(&self.site.checkout, &self.site.folder, &entry);
        } else if let Ok(git) = GitEntry::parse(&entry)
            && let Some(checkout) = repositories.stand_in(&git.origin.url.expose())?
        {
            return self.find_in(&checkout, &checkout.root, &git.inner_path);
        }
        Ok(Matches { paths: vec![repositories.home.find(&entry)?.path], is_pattern: false })
    }

    fn find_in(&self, checkout: &Checkout, folder: &str, written: &str) -> Result<Matches> {
        let files = self.job.run().files;
        if !written.contains(['*', '?', '[']) {
            let found = checkout.locate(files, folder, written)?;
            return Ok(Matches { paths: found.into_iter().map(|found| found.path).collect(), is_pattern: false });
        }
        glob::check(written)?;
        let (fixed, pattern) = glob::split_fixed(written);
        let mut paths = Vec::new();
        if let Some(top) = checkout.locate(files, folder, fixed)?.filter(|top| top.kind == FileKind::Folder) {
            walk(files, &top.path, &mut |child| {
                if glob::matches_path(pattern, &child.relative) {
                    let found = checkout.locate(files, &top.path, &child.relative)?;
                    paths.extend(found.filter(|found| found.kind == FileKind::File).map(|found| found.path));
                }
                Ok(true)
            })?;
        }
        // A folder's own files come before those of its folders.
        paths.sort_by(|a, b| path::parent(a).split('/').cmp(path::parent(b).split('/')));
        Ok(Matches { paths, is_pattern: true })
    }

    /// A file's text, decrypted if it is a SOPS file.
    fn content(&self, entry: &Text) -> Result<Text> {
        let home = self.job.repositories.home;
        let [path] = &self.find(entry)?.paths[..] else { return Err(missing(entry)) };
        let file = read(home, path)?;
        let opened = home.secrets().open(&file)?;
        let clear = opened.as_ref().map(|opened| opened.bytes()).transpose()?;
        let Ok(text) = str::from_utf8(clear.as_ref().map_or(&file.bytes[..], |clear| &clear[..])) else {
            bail!(InvalidValue, "`{}` is not UTF-8 text", path::file_name(path));
        };
        let secrecy = opened.map(|opened| opened.secrecy()).unwrap_or_default();
        Ok(Text { text: text.into(), pos: entry.pos, secrecy, ..Text::default() })
    }
}

/// The file in an entry for the helm-secrets plugin: `secrets://FILE` or `secrets+METHOD://KEY?FILE`.
fn without_helm_secrets(entry: &str) -> &str {
    let with_key = || Some(entry.strip_prefix("secrets+")?.split_once('?')?.1);
    entry.strip_prefix("secrets://").or_else(with_key).unwrap_or(entry)
}

fn read(loader: &Loader, path: &str) -> Result<File> {
    Ok(File { bytes: loader.run.files.read(path)?, path: path.to_owned() })
}

/// The entry is not quoted if it is a URL, which may hold a password.
fn missing(entry: &Text) -> Fault {
    let name =
        if remote::is_remote(entry) { path::file_name(entry.split('?').next().unwrap_or_default()) } else { entry };
    fault!(at entry.pos, FileNotFound, "there is no file `{name}`")
}
