//! Label selectors in their structured form. Values are not checked, since Argo CD lets them be URLs too.

use std::collections::BTreeMap;

use gotemplate::Map;
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Selector {
    match_labels: BTreeMap<String, String>,
    match_expressions: Vec<Expression>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expression {
    key: String,
    operator: Operator,
    #[serde(default)]
    values: Vec<String>,
}

#[derive(Deserialize)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl Selector {
    pub fn is_empty(&self) -> bool {
        self.match_labels.is_empty() && self.match_expressions.is_empty()
    }

    /// `labels` holds strings.
    pub fn matches(&self, labels: &Map) -> bool {
        let has = |key: &str, wanted: &String| labels.get(key).is_some_and(|value| value.bytes() == wanted.as_bytes());
        let holds = |Expression { key, operator, values }: &Expression| match operator {
            Operator::In => values.iter().any(|value| has(key, value)),
            Operator::NotIn => !values.iter().any(|value| has(key, value)),
            Operator::Exists => labels.contains(key),
            Operator::DoesNotExist => !labels.contains(key),
        };
        self.match_labels.iter().all(|(key, value)| has(key, value)) && self.match_expressions.iter().all(holds)
    }
}
