//! The cluster generator.

use std::collections::BTreeMap;

use base::{Pos, Result};
use gotemplate::{List, Map, MapType, Value};
use serde::Deserialize;
use yaml::{Node, Text};

use super::functions::normalize;
use super::generator::Generators;
use super::parameters::Parameters;
use super::selector::Selector;
use crate::gitops::argocd::clusters::{Cluster, OWN_NAME, OWN_SERVER};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ClusterGenerator {
    selector: Selector,
    values: BTreeMap<String, Text>,
    flat_list: bool,
}

impl Generators<'_> {
    pub fn clusters(&mut self, generator: &ClusterGenerator) -> Result<Vec<Parameters>> {
        let (mut all, mut has_own) = (Vec::new(), false);
        for cluster in self.clusters.iter() {
            let labels = self.string_map(cluster.metadata.get("labels"))?;
            if generator.selector.matches(&labels) {
                has_own |= cluster.server == OWN_SERVER;
                all.push(self.add_values(self.describe(cluster, labels)?, &generator.values)?);
            }
        }
        if generator.selector.is_empty() && !has_own {
            all.push(self.add_values(identity(OWN_NAME, OWN_SERVER, "", Pos::NONE), &generator.values)?);
        }
        if generator.flat_list {
            let flat = Parameters { map: Map::new(), pos: Pos::NONE };
            flat.set("clusters", all.into_iter().map(|cluster| Value::from(cluster.map)).collect::<List>());
            return Ok(vec![flat]);
        }
        Ok(all)
    }

    fn describe(&self, cluster: &Cluster, labels: Map) -> Result<Parameters> {
        cluster.check_readable()?;
        let parameters = identity(&cluster.name, &cluster.server, &cluster.project, cluster.metadata.pos);
        let sections = [("annotations", self.string_map(cluster.metadata.get("annotations"))?), ("labels", labels)];
        let sections = sections.into_iter().filter(|(_, map)| !map.is_empty()).map(|(key, map)| (key, map.into()));
        parameters.set("metadata", Map::from_iter(sections));
        Ok(if self.templater.is_go { parameters } else { parameters.flattened() })
    }

    fn string_map(&self, written: Option<&Node>) -> Result<Map> {
        let map = written.map(|it| self.templater.value(it)).transpose()?.and_then(|value| value.as_map().cloned());
        Ok(map.unwrap_or_default().with_type(MapType::STRINGS))
    }
}

fn identity(name: &str, server: &str, project: &str, pos: Pos) -> Parameters {
    let fields = [("name", name), ("nameNormalized", &normalize(name)), ("server", server), ("project", project)];
    Parameters { map: fields.into_iter().map(|(key, text)| (key, Value::from(text))).collect(), pos }
}
