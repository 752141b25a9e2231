//! The keywords for maps and lists.

use base::{Result, nearest};
use rustc_hash::FxHashMap;
use yaml::{Entry, Node};

use super::{Draft, Evaluated, Known, Path, Site, Walk, fingerprint, is_false, number};

/// Finds the fields of a map in constant time, however large it is.
pub struct Fields<'a> {
    map: Option<&'a Node>,
    index: FxHashMap<&'a str, &'a Node>,
}

impl<'a> Fields<'a> {
    /// Below this many fields or lookups, a search is faster than an index.
    const FEW: usize = 24;

    pub fn new(map: Option<&'a Node>, lookups: usize) -> Fields<'a> {
        let entries = map.map_or(&[][..], Node::entries);
        if entries.len().min(lookups) < Fields::FEW {
            return Fields { map, index: FxHashMap::default() };
        }
        Fields { map: None, index: entries.iter().map(|entry| (entry.key.text(), &entry.value)).collect() }
    }

    pub fn get(&self, name: &str) -> Option<&'a Node> {
        self.map.map_or_else(|| self.index.get(name).copied(), |map| map.get(name))
    }
}

impl Walk<'_> {
    pub(super) fn properties(&mut self, site: Site, seen: &mut Evaluated) -> Result<()> {
        let Site { schema, scope, value, .. } = site;
        let declared = Fields::new(schema.get("properties"), value.entries().len());
        let patterns = schema.get("patternProperties").map_or(&[][..], Node::entries);
        let additional = schema.get("additionalProperties");
        for (index, entry) in value.entries().iter().enumerate() {
            let path = Path::Key(site.path, &entry.key);
            let own = declared.get(entry.key.text());
            let mut is_named = own.is_some();
            if let Some(own) = own {
                self.check_member(own, scope, &entry.value, &path)?;
            }
            for pattern in patterns {
                if self.matches(scope, &pattern.key, entry.key.text())? == Some(true) {
                    is_named = true;
                    self.check_member(&pattern.value, scope, &entry.value, &path)?;
                }
            }
            if let Some(additional) = additional.filter(|_| !is_named) {
                self.other_field(site, additional, entry)?;
            }
            if is_named || additional.is_some() {
                seen.mark(index);
            }
        }
        Ok(())
    }

    fn other_field(&mut self, site: Site, schema: &Node, Entry { key, value }: &Entry) -> Result<()> {
        let path = Path::Key(site.path, key);
        if !is_false(schema) {
            return self.check_member(schema, site.scope, value, &path);
        }
        let names = site.schema.get("properties").map_or(&[][..], Node::entries).iter().map(|each| each.key.text());
        let near = nearest(key.shown(), names).map(|near| format!("did you mean `{near}`?"));
        let problem = "is not a known field".to_owned();
        self.report_at(key.pos.or(value.pos), path.to_string(), "additionalProperties", problem).hint = near;
        Ok(())
    }

    pub(super) fn map_keyword(
        &mut self,
        site: Site,
        keyword: &str,
        argument: &Node,
        seen: &mut Evaluated,
    ) -> Result<()> {
        let Site { scope, value, path, .. } = site;
        let count = value.entries().len() as f64;
        match keyword {
            "required" => self.require(site, argument, "is required"),
            "minProperties" if number(argument).is_some_and(|least| count < least) => {
                self.report(site, "minProperties", format!("must have {} or more fields", argument.text()));
            }
            "maxProperties" if number(argument).is_some_and(|most| count > most) => {
                self.report(site, "maxProperties", format!("must have {} or fewer fields", argument.text()));
            }
            "propertyNames" if scope.draft >= Draft::V6 => {
                for Entry { key, .. } in value.entries() {
                    let name = Node::string(key.shared_text(), key.pos).with_secrecy(key.secrecy);
                    let start = self.violations.len();
                    self.check_member(argument, scope, &name, &Path::Key(path, key))?;
                    for violation in &mut self.violations[start..] {
                        violation.problem.insert_str(0, "has a name that ");
                    }
                }
            }
            "dependencies" | "dependentRequired" | "dependentSchemas"
                if keyword == "dependencies" || scope.draft >= Draft::V2019 =>
            {
                let present = Fields::new(Some(value), argument.entries().len());
                for rule in argument.entries().iter().filter(|rule| present.get(rule.key.text()).is_some()) {
                    if rule.value.is_seq() {
                        self.require(site, &rule.value, &format!("is required together with `{}`", rule.key.text()));
                    } else {
                        self.check(&rule.value, scope, value, path, seen)?;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn require(&mut self, site: Site, names: &Node, problem: &str) {
        let present = Fields::new(Some(site.value), names.items().len());
        for name in names.items().iter().filter(|name| present.get(name.text()).is_none()) {
            self.report_at(site.path.pos_of(site.value), site.path.with(name.text()), "required", problem.to_owned());
        }
    }

    pub(super) fn items(&mut self, site: Site, seen: &mut Evaluated) -> Result<()> {
        let items = site.schema.get("items");
        let (first, rest) = match items {
            _ if site.scope.draft >= Draft::V2020 => (site.schema.get("prefixItems"), items),
            Some(tuple) if tuple.is_seq() => (items, site.schema.get("additionalItems")),
            _ => (None, items),
        };
        for (index, item) in site.value.items().iter().enumerate() {
            let Some(schema) = first.and_then(|first| first.items().get(index)).or(rest) else { break };
            self.check_member(schema, site.scope, item, &Path::Index(site.path, index))?;
            seen.mark(index);
        }
        Ok(())
    }

    pub(super) fn list_keyword(
        &mut self,
        site: Site,
        keyword: &str,
        argument: &Node,
        seen: &mut Evaluated,
    ) -> Result<()> {
        let count = site.value.items().len() as f64;
        match (keyword, argument.text()) {
            ("minItems", limit) if number(argument).is_some_and(|least| count < least) => {
                self.report(site, "minItems", format!("must have {limit} or more items"));
            }
            ("maxItems", limit) if number(argument).is_some_and(|most| count > most) => {
                self.report(site, "maxItems", format!("must have {limit} or fewer items"));
            }
            ("uniqueItems", "true") => self.unique(site, &[]),
            ("x-kubernetes-list-type", "set") if site.scope.draft == Draft::Kubernetes => self.unique(site, &[]),
            ("x-kubernetes-list-map-keys", _) if site.scope.draft == Draft::Kubernetes => {
                self.unique(site, argument.items());
            }
            ("contains", _) if site.scope.draft >= Draft::V6 => self.contains(site, argument, seen)?,
            _ => {}
        }
        Ok(())
    }

    /// Items must differ in the fields `keys`, or as a whole if there are none.
    fn unique(&mut self, site: Site, keys: &[Node]) {
        let mut first_with = FxHashMap::default();
        for (index, item) in site.value.items().iter().enumerate() {
            let field = |key: &Node| item.get(key.text()).cloned().unwrap_or_else(|| Node::null(item.pos));
            let identity = if keys.is_empty() { item.clone() } else { Node::seq(keys.iter().map(field), item.pos) };
            if !self.is_fully_known(&identity) || (!keys.is_empty() && !item.is_map()) {
                self.doubts += 1;
                continue;
            }
            let first = *first_with.entry(fingerprint(&identity)).or_insert(index);
            if first != index {
                let names: Vec<_> = keys.iter().map(|key| format!("`{}`", key.text())).collect();
                let problem = match names.join(" and ") {
                    names if names.is_empty() => format!("repeats item {first}"),
                    names => format!("has the same {names} as item {first}"),
                };
                self.report_at(item.pos, Path::Index(site.path, index).to_string(), "uniqueItems", problem);
            }
        }
    }

    fn contains(&mut self, site: Site, schema: &Node, seen: &mut Evaluated) -> Result<()> {
        let (mut count, doubts) = (0.0, self.doubts);
        for (index, item) in site.value.items().iter().enumerate() {
            if self.attempt(Site { schema, value: item, ..site }, &mut Evaluated::default())?.is_empty() {
                count += 1.0;
                if site.scope.draft >= Draft::V2020 {
                    seen.mark(index);
                }
            }
        }
        let limit = |keyword| site.schema.get(keyword).filter(|_| site.scope.draft >= Draft::V2019).and_then(number);
        let least = limit("minContains").unwrap_or(1.0);
        if count < least {
            self.report(site, "contains", format!("must have {least} or more items that fit the schema's `contains`"));
        } else if let Some(most) = limit("maxContains").filter(|most| count > *most && self.doubts == doubts) {
            self.report(site, "contains", format!("must have {most} or fewer items that fit the schema's `contains`"));
        }
        Ok(())
    }

    pub(super) fn unevaluated(&mut self, site: Site, schema: &Node, seen: &Evaluated) -> Result<()> {
        for (entry, _) in site.value.entries().iter().zip(&seen.0).filter(|(_, is_seen)| !**is_seen) {
            if (self.checker.known)(&entry.key) == Known::Value {
                self.other_field(site, schema, entry)?;
            }
        }
        for (index, item) in site.value.items().iter().enumerate().filter(|(index, _)| !seen.0[*index]) {
            self.check_member(schema, site.scope, item, &Path::Index(site.path, index))?;
        }
        Ok(())
    }
}
