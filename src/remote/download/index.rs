//! The index.yaml of a chart repository.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use base::Result;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use yaml::Node;
use yaml::printed::read_detached;

use crate::remote::{Url, version};
use crate::sops::store::read_json;

/// The indexes that one command has downloaded, so that many charts from one repository cost one download.
#[derive(Default)]
pub struct Indexes(Mutex<FxHashMap<IndexKey, Arc<Slot>>>);

type Slot = OnceLock<Result<Arc<Index>>>;

/// An index's URL, and the folder of helm's logins that it was asked for with.
type IndexKey = (Url, Option<String>);

pub struct Index {
    pub charts: BTreeMap<String, Vec<Listed>>,
    /// The redirects that led to it.
    pub redirects: Vec<Url>,
}

/// One version of a chart.
pub struct Listed {
    pub version: String,
    pub url: Option<String>,
    /// The archive's sha256. Empty if the index states none.
    pub digest: String,
}

impl Indexes {
    /// A second caller waits for the first one's download.
    pub fn get_or(&self, key: IndexKey, download: impl FnOnce() -> Result<Index>) -> Result<Arc<Index>> {
        let slot = self.0.lock().entry(key).or_default().clone();
        slot.get_or_init(|| download().map(Arc::new)).clone()
    }
}

impl Index {
    /// As in helm, what is valid JSON is read as JSON, whose escapes differ from YAML's.
    pub fn parse(url: &Url, content: Vec<u8>, redirects: Vec<Url>) -> Result<Index> {
        let no_index = || fault!(HelmRepository, "`{url}` is not the index of a chart repository");
        let root = match read_json(&content) {
            Some(root) => Some(root),
            None => {
                let documents = yaml::decode_text(content).and_then(read_detached);
                documents.map_err(|cause| no_index().note(cause.message.clone()))?.into_iter().next()
            }
        };
        let entries = root.as_ref().and_then(|root| root.get("entries")).ok_or_else(no_index)?;
        let versions = |chart: &Node| chart.items().iter().filter(|entry| is_valid(entry)).map(Listed::of).collect();
        let charts = entries.entries().iter().map(|chart| (chart.key.text().to_owned(), versions(&chart.value)));
        Ok(Index { charts: charts.collect(), redirects })
    }
}

impl Listed {
    fn of(entry: &Node) -> Listed {
        Listed {
            version: field(entry, "version").to_owned(),
            url: list(entry, "urls").first().map(|url| url.text().to_owned()),
            digest: field(entry, "digest").to_owned(),
        }
    }
}

fn field<'a>(entry: &'a Node, name: &str) -> &'a str {
    entry.get(name).filter(|value| !value.is_null()).map_or("", Node::text)
}

fn list<'a>(entry: &'a Node, name: &str) -> &'a [Node] {
    entry.get(name).map_or(&[], Node::items)
}

/// helm leaves out an entry that would not be a valid Chart.yaml.
fn is_valid(entry: &Node) -> bool {
    let is_alias = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    let name = field(entry, "name");
    !name.is_empty()
        && !name.contains('/')
        && version::is_version(field(entry, "version"))
        && matches!(field(entry, "type"), "" | "application" | "library")
        && !list(entry, "maintainers").iter().any(Node::is_null)
        && list(entry, "dependencies").iter().all(|each| !each.is_null() && is_alias(field(each, "alias")))
}
