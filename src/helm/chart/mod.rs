//! A chart as data. Only Chart.yaml and values.yaml are read at once; other files when a release needs them.

mod file;
mod folder;
mod ignore;
mod metadata;

use std::collections::BTreeMap;
use std::sync::Arc;

use base::{Pos, Result, Source, path};
use ecow::EcoBytes;
use yaml::Node;

pub use file::{Cached, ChartFile};
pub use folder::LinkCheck;
pub use metadata::{Dependency, Metadata};

use super::Values;
use super::values::tree;
use crate::host::{File, FileKind, Resolved, Run};
use crate::remote::archive::{self, Budget};
use crate::remote::version::{self, Tags};
use file::Usage;

/// helm's limit for one archive. Here it is for a chart with all its subcharts, packed or not.
const MAX_CHART_BYTES: usize = 100 << 20;
const MAX_FILES: usize = 50_000;
pub const MAX_NESTING: usize = 32;

/// A clone shares the files, so one release can replace the version or the defaults.
#[derive(Clone)]
pub struct Chart {
    pub metadata: Metadata,
    /// values.yaml, in normal form.
    pub defaults: Node,
    pub subcharts: Vec<Chart>,
    /// Its parent's `charts` folder lacks it, so it was fetched or found elsewhere.
    pub is_added: bool,
    /// Its files no longer say all that it is.
    pub is_altered: bool,
    pub content: Arc<Content>,
}

/// The files, which all releases of the chart share.
pub struct Content {
    /// The chart's folder or archive.
    pub path: String,
    pub values_file: Option<Arc<Source>>,
    pub lock: Option<Cached<Node>>,
    pub schema: Option<Cached<Node>>,
    pub templates: Vec<Cached<gotemplate::Template>>,
    /// What templates see as `.Files`.
    pub files: Vec<Cached<EcoBytes>>,
    /// Every file outside an archive that the chart and its subcharts are made of. Only the top chart has them.
    pub inputs: Vec<String>,
}

impl Chart {
    /// Reads the folder or the archive at `place`.
    pub(super) fn read(run: &Run, place: &Resolved, check_link: LinkCheck) -> Result<Chart> {
        let mut reader = Reader {
            run,
            budget: Budget::new(MAX_CHART_BYTES, MAX_FILES),
            usage: Arc::default(),
            inputs: vec![place.path.clone()],
        };
        let files = match place.kind {
            FileKind::File => reader.unpack(&run.files.read(&place.path)?, &place.path)?,
            FileKind::Folder => {
                let files = folder::list(run, &place.path, check_link, &reader.usage)?;
                reader.inputs = files.iter().map(|file| file.path.clone()).collect();
                files
            }
        };
        reader.chart(place.path.clone(), files, 0)
    }

    pub fn replace_version(&mut self, version: &str) {
        (self.metadata.version, self.is_altered) = (version.into(), true);
    }

    pub fn replace_defaults(&mut self, defaults: Values) {
        (self.defaults, self.is_altered) = (defaults.node().clone(), true);
    }

    /// One of the files that templates see, such as `values-prod.yaml`, or else values.yaml.
    pub fn file(&self, run: &Run, name: &str) -> Result<Option<File>> {
        let name = path::clean(name);
        if let Some(source) = self.content.values_file.as_ref().filter(|_| name == "values.yaml") {
            let path = source.path().unwrap_or_default().to_owned();
            return Ok(Some(File { path, bytes: source.text.clone().into_bytes() }));
        }
        let found = self.content.files.iter().map(|cached| &cached.file).find(|file| file.name == name);
        found.map(|file| Ok(File { path: file.path.clone(), bytes: file.read(run)? })).transpose()
    }
}

struct Reader<'a> {
    run: &'a Run<'a>,
    budget: Budget,
    usage: Arc<Usage>,
    inputs: Vec<String>,
}

impl Reader<'_> {
    fn unpack(&mut self, packed: &[u8], path: &str) -> Result<Vec<ChartFile>> {
        let members = archive::chart_files(packed, &self.run.files.label(path), &mut self.budget)?.into_iter();
        Ok(members
            .map(|(name, bytes)| ChartFile {
                path: format!("{path}/{name}"),
                name,
                unpacked: Some(bytes),
                usage: self.usage.clone(),
            })
            .collect())
    }

    fn chart(&mut self, path: String, all: Vec<ChartFile>, depth: usize) -> Result<Chart> {
        let (run, inputs) = (self.run, std::mem::take(&mut self.inputs));
        let document = |name| all.iter().rfind(|file| file.name == name).map(|file| file.document(run)).transpose();
        let Some(manifest) = document("Chart.yaml")? else {
            bail!(HelmChart, "`{}` is not a chart: it has no Chart.yaml", run.files.label(&path));
        };
        if depth > MAX_NESTING {
            bail!(at manifest.pos, Limit, "subcharts nest deeper than the limit of 32 levels");
        }
        let metadata = Metadata::read(&manifest, document("requirements.yaml")?.as_ref())?;
        let (templates, files) = (Vec::new(), Vec::new());
        let mut content = Content { path, values_file: None, lock: None, schema: None, templates, files, inputs };
        let mut nested = BTreeMap::<String, Vec<ChartFile>>::new();
        for mut file in all {
            match file.name.as_str() {
                "Chart.yaml" => {}
                "values.yaml" => content.values_file = Some(file.source(run)?),
                "values.schema.json" => content.schema = Some(Cached::new(file)),
                "Chart.lock" => content.lock = Some(Cached::new(file)),
                "requirements.lock" => {
                    content.files.extend((metadata.api_version == "v1").then(|| Cached::new(file.clone())));
                    content.lock = Some(Cached::new(file));
                }
                "requirements.yaml" if metadata.api_version != "v1" => {}
                name if name.starts_with("templates/") => content.templates.push(Cached::new(file)),
                name => match name.strip_prefix("charts/").filter(|inner| !inner.ends_with(".prov")) {
                    Some(inner) if inner.starts_with(['_', '.']) => {}
                    Some(inner) => {
                        let (entry, rest) = inner.split_once('/').unwrap_or((inner, ""));
                        let siblings = nested.entry(entry.to_owned()).or_default();
                        file.name = rest.to_owned();
                        siblings.push(file);
                    }
                    None => content.files.push(Cached::new(file)),
                },
            }
        }
        let defaults = match &content.values_file {
            Some(source) => tree::of_documents(&tree::read(source)?)?,
            None => Node::empty_map(Pos::NONE),
        };
        let mut subcharts = Vec::new();
        for (entry, files) in nested {
            let path = format!("{}/charts/{entry}", content.path);
            let files = match &files[..] {
                [packed] if packed.name.is_empty() && entry.ends_with(".tgz") => {
                    self.unpack(&packed.data(run)?, &path)?
                }
                _ => files,
            };
            subcharts.push(self.chart(path, files, depth + 1)?);
        }
        Ok(Chart { metadata, defaults, subcharts, is_added: false, is_altered: false, content: Arc::new(content) })
    }
}

/// False too where either text is malformed.
pub fn is_in_range(version: &str, range: &str) -> bool {
    !range.is_empty() && version::newest(&[version], range, Tags::Loose).is_some_and(|found| !found.is_empty())
}
