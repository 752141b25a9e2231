//! The matrix and merge generators.

use base::Result;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use yaml::Node;

use super::generator::Generators;
use super::parameters::Parameters;

/// Matrices multiply, so a short text could ask for any number.
const MAX_SETS: usize = 100_000;

/// The kind and the printed value of each key.
type MergeKey = Vec<(&'static str, Vec<u8>)>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Combination {
    generators: Vec<Node>,
    merge_keys: Vec<String>,
}

impl Generators<'_> {
    pub fn matrix(&mut self, matrix: &Combination, depth: usize) -> Result<Vec<Parameters>> {
        let [first, second] = &matrix.generators[..] else {
            bail!(InvalidValue, "a matrix takes exactly two generators, and this one has {}", matrix.generators.len());
        };
        let mut all = Vec::new();
        for row in self.run_nested(first, None, depth)? {
            for column in self.run_nested(second, Some(&row), depth)? {
                all.push(if self.templater.is_go { column.overlaid(&row) } else { row.joined(&column)? });
            }
            if all.len() > MAX_SETS {
                bail!(Limit, "this matrix yields more than the limit of 100,000 sets of parameters");
            }
        }
        Ok(all)
    }

    pub fn merge(&mut self, merge: &Combination, depth: usize) -> Result<Vec<Parameters>> {
        let Some((first, later)) = merge.generators.split_first().filter(|(_, later)| !later.is_empty()) else {
            bail!(InvalidValue, "a merge takes two generators or more");
        };
        if merge.merge_keys.is_empty() {
            bail!(MissingField, "a merge needs `mergeKeys`");
        }
        let mut all = self.run_nested(first, None, depth)?;
        let places = by_key(&all, &merge.merge_keys)?;
        for entry in later {
            let overrides = self.run_nested(entry, None, depth)?;
            for (key, index) in by_key(&overrides, &merge.merge_keys)? {
                if let Some(&place) = places.get(&key) {
                    all[place] = all[place].overlaid(&overrides[index]);
                }
            }
        }
        Ok(all)
    }
}

/// The index of each set by its merge keys. A dotted key is one name, as in Argo CD.
fn by_key(all: &[Parameters], keys: &[String]) -> Result<FxHashMap<MergeKey, usize>> {
    let mut places = FxHashMap::default();
    for (index, parameters) in all.iter().enumerate() {
        let values = keys.iter().map(|key| parameters.map.get(key).unwrap_or_default());
        let key = values.map(|value| (value.kind(), gotemplate::fmt::display(&value).into_owned())).collect();
        if let Some(earlier) = places.insert(key, index) {
            let names = keys.join("`, `");
            let fault =
                fault!(at parameters.pos, IdConflict, "two sets of parameters of a merge have the same `{names}`");
            return Err(fault.note_at(all[earlier].pos, "this is the other one"));
        }
    }
    Ok(places)
}
