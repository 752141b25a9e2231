//! One file of a chart.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use base::{Result, Source};
use yaml::Node;

use super::MAX_CHART_BYTES;
use crate::helm::values::tree;
use crate::host::{File, Run};

/// helm's own limit.
const MAX_FILE_BYTES: usize = 5 << 20;
/// Parsed text can take 30 times its size in memory.
const MAX_PARSED_BYTES: usize = 20 << 20;

#[derive(Clone)]
pub struct ChartFile {
    /// The path from the chart's top.
    pub name: String,
    /// The path among the run's files. Inside an archive it only serves messages.
    pub path: String,
    pub(super) unpacked: Option<Vec<u8>>,
    pub(super) usage: Arc<Usage>,
}

/// The bytes that have been read of a chart and its subcharts. Links can make a small folder hold any amount.
#[derive(Default)]
pub struct Usage {
    data: AtomicUsize,
    parsed: AtomicUsize,
}

/// A file with what the first release that needed it has made of it.
pub struct Cached<T> {
    pub file: ChartFile,
    made: OnceLock<Result<T>>,
}

impl<T> Cached<T> {
    pub(super) fn new(file: ChartFile) -> Cached<T> {
        Cached { file, made: OnceLock::new() }
    }

    /// Other threads wait for `make`, so it must start no parallel jobs.
    pub fn get(&self, make: impl FnOnce(&ChartFile) -> Result<T>) -> Result<&T> {
        self.made.get_or_init(|| make(&self.file)).as_ref().map_err(Clone::clone)
    }
}

impl ChartFile {
    /// Without a byte order mark.
    pub(super) fn read(&self, run: &Run) -> Result<Vec<u8>> {
        let mut bytes = self.unpacked.clone().map_or_else(|| run.files.read(&self.path), Ok)?;
        if bytes.len() > MAX_FILE_BYTES {
            bail!(Limit, "`{}` is larger than the limit of 5 MiB for a chart's file", run.files.label(&self.path));
        } else if bytes.starts_with("\u{FEFF}".as_bytes()) {
            bytes.drain(..3);
        }
        Ok(bytes)
    }

    /// The content of a file that is kept as it is.
    pub fn data(&self, run: &Run) -> Result<Vec<u8>> {
        self.read_counted(run, &self.usage.data, MAX_CHART_BYTES, "files")
    }

    /// The content of a file that is about to be parsed.
    pub fn text(&self, run: &Run) -> Result<Vec<u8>> {
        self.read_counted(run, &self.usage.parsed, MAX_PARSED_BYTES, "templates, values and schemas")
    }

    fn read_counted(&self, run: &Run, used: &AtomicUsize, limit: usize, what: &str) -> Result<Vec<u8>> {
        if used.load(Ordering::Relaxed) <= limit {
            let bytes = self.read(run)?;
            if used.fetch_add(bytes.len(), Ordering::Relaxed) + bytes.len() <= limit {
                return Ok(bytes);
            }
        }
        bail!(Limit, "the chart's {what} are larger than the limit of {} MiB", limit >> 20)
    }

    pub fn source(&self, run: &Run) -> Result<Arc<Source>> {
        File { path: self.path.clone(), bytes: self.text(run)? }.into_source(run)
    }

    /// The first document, in normal form.
    pub fn document(&self, run: &Run) -> Result<Node> {
        let source = self.source(run)?;
        match tree::read(&source)?.first().filter(|document| !document.is_null()) {
            Some(document) => yaml::through_json(document, yaml::Dialect::Yaml11),
            None => Ok(Node::empty_map(source.pos(0))),
        }
    }
}
