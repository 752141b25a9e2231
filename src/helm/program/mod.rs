//! The engine that runs the helm program.

mod failure;
mod schema;

use base::Result;
use yaml::{Node, Secrecy};

pub use schema::{SchemaReference, Target};

use super::manifest::{self, Role};
use super::release::Engine;
use super::{Chart, Manifest, Release, Renderer, values};
use crate::host::{FileKind, Files};

/// What helm made of a chart.
pub enum Rendered {
    Manifests(Vec<u8>),
    /// Its standard error, which may quote any value.
    Complaint(String),
}

/// Runs helm for a build.
pub trait HelmHost: Send + Sync {
    fn is_installed(&self) -> bool;

    /// Runs `helm template`. `values` is a YAML document, which must reach helm through a pipe alone.
    fn template(&self, chart: &ChartFiles, release: &str, flags: &[String], values: &str) -> Result<Rendered>;

    /// Where the schemas of the chart and its sub-charts refer, other than to their own parts.
    fn schema_references(&self, files: &dyn Files, chart: &ChartFiles) -> Result<Vec<SchemaReference>>;

    /// The URL that the user has given this name with `helm repo add`.
    fn repository_named(&self, name: &str) -> Result<Option<String>>;
}

/// The folders of a chart.
pub struct ChartFiles {
    pub folder: String,
    /// The dependencies that its own `charts` folder lacks.
    pub added: Vec<ChartFiles>,
}

impl ChartFiles {
    fn of(chart: &Chart, place: &dyn Fn(&str) -> Option<String>) -> Option<ChartFiles> {
        let added = chart.subcharts.iter().filter(|subchart| subchart.is_added);
        let added = added.map(|subchart| ChartFiles::of(subchart, place)).collect::<Option<_>>()?;
        Some(ChartFiles { folder: place(&chart.content.path).filter(|_| !chart.is_altered)?, added })
    }

    pub(super) fn on_disk(files: &dyn Files, chart: &Chart) -> Option<ChartFiles> {
        let is_folder = |path: &str| matches!(files.resolve(path), Ok(Some(found)) if found.kind == FileKind::Folder);
        ChartFiles::of(chart, &|path| Some(files.on_disk(path).filter(|_| is_folder(path))?.0))
    }
}

pub(super) struct Program<'a> {
    pub renderer: Renderer<'a>,
    pub host: &'a dyn HelmHost,
    pub on_disk: ChartFiles,
}

impl Engine for Program<'_> {
    /// If any value is secret, so is all that the chart prints.
    fn render(&self, chart: &Chart, release: &Release, values: &Node) -> Result<Vec<Manifest>> {
        let Program { renderer, host, on_disk } = self;
        let folders = ChartFiles::of(chart, &|path| Some(path.to_owned()));
        let skips_schema = release.skip_schema_validation
            || !schema::may_validate(*renderer, *host, folders.as_ref().unwrap_or(on_disk))?;
        let mut flags = flags(release, skips_schema);
        add_integer_flags(values, "", &mut flags);
        let run = |values: &Node| {
            let mut text = zeroize::Zeroizing::new(String::new());
            yaml::write_canonical(values, &mut text)?;
            host.template(on_disk, &release.name, &flags, &text)
        };
        let (label, secrets) = (renderer.label(&chart.content.path), values::secrets(values));
        let private = values::private(&secrets, &[&release.name, &release.namespace, &label]);
        match run(values)? {
            Rendered::Manifests(text) => {
                let mut marks: Vec<Secrecy> = secrets.iter().map(|secret| secret.secrecy).collect();
                marks.sort_by_key(|mark| mark.index());
                marks.dedup();
                let secrecy = marks.into_iter().fold(Secrecy::CLEAR, |a, b| renderer.run.ledger.join(a, b));
                self.read_output(&yaml::decode_text(text)?, release, secrecy, &private)
            }
            Rendered::Complaint(text) if secrets.is_empty() => Err(failure::quoted(&label, &text)),
            Rendered::Complaint(text) => {
                Err(failure::withheld(&label, &text, &private, run(&values::with_stand_ins(values))?))
            }
        }
    }
}

impl Program<'_> {
    fn read_output(&self, text: &str, release: &Release, secrecy: Secrecy, private: &[&Node]) -> Result<Vec<Manifest>> {
        const HEADER: &str = "---\n# Source: ";
        let starts = text.match_indices(HEADER).map(|(at, _)| at).filter(|&at| text[..at].ends_with('\n'));
        let (mut manifests, mut start) = (Vec::new(), 0);
        for end in starts.chain([text.len()]) {
            let piece = &text[std::mem::replace(&mut start, end)..end];
            let named = piece.strip_prefix(HEADER).and_then(|rest| rest.split_once('\n'));
            let (template, body) = named.unwrap_or(("helm", piece));
            let source = manifest::add_output(self.renderer.run, template, release.pos, body.to_owned(), Vec::new())?;
            let is_crd = template.contains("/crds/") && !template.contains("/templates/");
            for mut document in yaml::read(&source)?.into_iter().filter(|document| !document.is_null()) {
                if secrecy.is_secret() {
                    mark(&mut document, secrecy, private);
                }
                let role = if is_crd { Role::Crd } else { Role::of(&document).unwrap_or(Role::Resource) };
                manifests.push(Manifest { role, document });
            }
        }
        Ok(manifests)
    }
}

/// Each value is joined to its flag, so that none can be taken for another flag.
fn flags(release: &Release, skips_schema: bool) -> Vec<String> {
    let valued = [
        ("namespace", &release.namespace),
        ("name-template", &release.name_template),
        ("kube-version", &release.kube_version),
    ];
    let valued = valued.into_iter().chain(release.api_versions.iter().map(|version| ("api-versions", version)));
    let switches = [
        ("generate-name", release.name.is_empty()),
        ("include-crds", release.include_crds),
        ("skip-tests", release.skip_tests),
        ("no-hooks", release.skip_hooks),
        ("skip-schema-validation", skips_schema),
        ("debug", release.debug),
    ];
    let switches = switches.into_iter().filter(|(_, is_on)| *is_on).map(|(name, _)| format!("--{name}"));
    valued
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| format!("--{name}={value}"))
        .chain(switches)
        .collect()
}

/// A values file can give helm no integer, so each is set again by a flag, unless it is secret.
fn add_integer_flags(values: &Node, path: &str, flags: &mut Vec<String>) {
    if values::is_integer(values) && !values.secrecy.is_secret() {
        flags.push(format!("--set={}={}", &path[1..], values.text()));
    }
    for (index, item) in values.items().iter().enumerate() {
        add_integer_flags(item, &format!("{path}[{index}]"), flags);
    }
    for entry in values.entries() {
        let escaped =
            entry.key.text().chars().flat_map(|it| r"\.,=[".contains(it).then_some('\\').into_iter().chain([it]));
        add_integer_flags(&entry.value, &format!("{path}.{}", escaped.collect::<String>()), flags);
    }
}

/// A template can make anything of a secret, so only what identifies the resource stays clear, and its name only if
/// that quotes none.
fn mark(document: &mut Node, secrecy: Secrecy, private: &[&Node]) {
    document.for_each_scalar_mut(&mut |scalar| scalar.secrecy = secrecy);
    manifest::reveal_identity(document, &|name| values::quotes_any(name.text(), private));
}
