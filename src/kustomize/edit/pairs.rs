//! Labels and annotations.

use base::regex::Regex;
use base::{Pos, Result};
use yaml::Node;

use super::{Editor, fields};

/// An optional prefix of up to 253 characters, and a name of up to 63.
const ANNOTATION_KEY: &str =
    "^([[:alpha:]]([[:alnum:].-]{0,251}[[:alnum:]])?/)?[[:alnum:]]([[:alnum:]._-]{0,61}[[:alnum:]])?$";

#[derive(Clone, Copy)]
pub enum PairsPlace {
    CommonAnnotations,
    CommonLabels,
    /// The first entry of `labels` that leaves selectors alone, and treats templates in this way.
    Labels {
        include_templates: bool,
    },
}

impl PairsPlace {
    fn field(self) -> &'static str {
        match self {
            PairsPlace::CommonAnnotations => "commonAnnotations",
            PairsPlace::CommonLabels => "commonLabels",
            PairsPlace::Labels { .. } => "labels",
        }
    }
}

/// `KEY:VALUE`, where the value may be missing or stand in double quotes.
fn parse(pair: &str) -> Result<(&str, &str)> {
    match pair.split_once(':') {
        Some(("", _)) => bail!(InvalidValue, "`{pair}` has no key before its `:`"),
        Some((key, value)) => Ok((key, value.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(value))),
        None => Ok((pair, "")),
    }
}

impl Editor<'_> {
    pub fn add_pairs(&mut self, place: PairsPlace, pairs: &[String], may_replace: bool) -> Result<()> {
        let pairs = pairs.iter().map(|pair| parse(pair)).collect::<Result<Vec<_>>>()?;
        let map = self.pairs_at(place);
        if let Some(present) = pairs.iter().find_map(|(key, _)| map.entry(key)).filter(|_| !may_replace) {
            let fault =
                fault!(at present.key.pos, AlreadySet, "the kustomization sets `{}` already", present.key.text());
            return Err(fault.hint("`--force` replaces it"));
        }
        for (key, value) in pairs {
            map.set(key, fields::text(value));
        }
        Ok(())
    }

    /// Of kustomize's commands, only this one checks the keys.
    pub fn set_annotations(&mut self, pairs: &[String]) -> Result<()> {
        let valid = Regex::new(ANNOTATION_KEY).map_err(|error| fault!(BadPattern, "{error}"))?;
        for pair in pairs {
            let (key, _) = parse(pair)?;
            if !valid.is_match(key) {
                let fault = fault!(InvalidValue, "`{key}` cannot be the key of an annotation");
                return Err(
                    fault.hint("a key is up to 63 letters, digits, `-`, `_` and `.`, after an optional `DOMAIN/`")
                );
            }
        }
        self.add_pairs(PairsPlace::CommonAnnotations, pairs, true)
    }

    pub fn remove_pairs(&mut self, place: PairsPlace, keys: &[String], ignores_missing: bool) -> Result<()> {
        let field = place.field();
        for key in keys {
            if key.is_empty() {
                bail!(InvalidValue, "a key to remove is empty");
            } else if self.root.get_mut(field).and_then(|map| map.remove(key)).is_none() && !ignores_missing {
                let present = self.root.get(field).map_or(&[][..], Node::entries).iter().map(|it| it.key.text());
                return Err(fault!(FieldNotFound, "`{field}` has no key `{key}`").suggest(key, present));
            }
        }
        Ok(())
    }

    fn pairs_at(&mut self, place: PairsPlace) -> &mut Node {
        let empty = || Node::empty_map(Pos::NONE);
        let PairsPlace::Labels { include_templates } = place else {
            return self.root.get_or_insert(place.field(), empty);
        };
        let fits = |entry: &Node| {
            entry.get("includeSelectors").is_none() && entry.get("includeTemplates").is_some() == include_templates
        };
        let entries = fields::items(&self.root, "labels");
        let (found, length) = (entries.iter().position(fits), entries.len());
        if found.is_none() {
            let reach = include_templates.then(|| ("includeTemplates", fields::yes()));
            fields::append(
                &mut self.root,
                "labels",
                [Node::map([("pairs", empty())].into_iter().chain(reach), Pos::NONE)],
            );
        }
        fields::items_mut(&mut self.root, "labels")[found.unwrap_or(length)].get_or_insert("pairs", empty)
    }
}
