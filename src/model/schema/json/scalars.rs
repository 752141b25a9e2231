//! The keywords for types, listed values, strings and numbers.

use base::{Result, nearest};
use yaml::Node;

use super::{Draft, JsonType, Site, Walk, fingerprint, formats, is_set, number, quoted};

/// How many of an enumeration's values a message lists.
const MAX_LISTED: usize = 12;

impl Walk<'_> {
    pub(super) fn has_type(&mut self, site: Site, found: JsonType) -> bool {
        let fits = |wanted: JsonType| wanted == found || (wanted, found) == (JsonType::Number, JsonType::Integer);
        let wanted: Vec<JsonType> = match site.schema.get("type") {
            Some(name) if JsonType::named(name.text()).is_some_and(fits) => return true,
            _ if site.scope.draft == Draft::Kubernetes && is_set(site.schema, "x-kubernetes-int-or-string") => {
                vec![JsonType::Integer, JsonType::String]
            }
            Some(names) => {
                std::iter::once(names).chain(names.items()).map(Node::text).filter_map(JsonType::named).collect()
            }
            None => return true,
        };
        if wanted.is_empty() || wanted.iter().copied().any(fits) {
            return true;
        }
        let names: Vec<_> = wanted.iter().map(|each| each.described()).collect();
        let problem = format!("must be {}, but is {}", names.join(" or "), found.described());
        self.report(site, "type", problem).hint =
            wanted.iter().find_map(|each| found.advice(*each, site.value)).map(str::to_owned);
        false
    }

    pub(super) fn listed_values(&mut self, site: Site, keyword: &str, argument: &Node) {
        let (keyword, allowed) = match keyword {
            "enum" if argument.is_seq() => ("enum", argument.items()),
            "const" if site.scope.draft >= Draft::V6 => ("const", std::slice::from_ref(argument)),
            _ => return,
        };
        let value = site.value;
        if !self.is_fully_known(value) {
            self.doubts += 1;
            return;
        }
        let is_listed = if JsonType::of(value) == JsonType::String {
            allowed.iter().any(|each| each.text() == value.text() && JsonType::of(each) == JsonType::String)
        } else {
            let own = fingerprint(value);
            allowed.iter().any(|each| fingerprint(each) == own)
        };
        if is_listed {
            return;
        }
        let mut names: Vec<_> = allowed.iter().take(MAX_LISTED).map(quoted).collect();
        if allowed.len() > MAX_LISTED {
            names.push(format!("{} more", allowed.len() - MAX_LISTED));
        }
        let one_of = if allowed.len() == 1 { "" } else { "one of " };
        let near = nearest(value.text(), allowed.iter().map(Node::text)).filter(|_| !value.secrecy.is_secret());
        self.report(site, keyword, format!("must be {one_of}{}, but is {}", names.join(", "), quoted(value))).hint =
            near.map(|near| format!("did you mean `{near}`?"));
    }

    pub(super) fn string_keyword(&mut self, site: Site, keyword: &str, argument: &Node) -> Result<()> {
        let (text, wanted) = (site.value.text(), argument.text());
        let length = || text.chars().count() as f64;
        let (keyword, rule) = match keyword {
            "minLength" if number(argument).is_some_and(|least| length() < least) => {
                ("minLength", format!("have a length of at least {wanted}"))
            }
            "maxLength" if number(argument).is_some_and(|most| length() > most) => {
                ("maxLength", format!("have a length of at most {wanted}"))
            }
            "pattern" if self.matches(site.scope, argument, text)? == Some(false) => {
                ("pattern", format!("match the pattern `{wanted}`"))
            }
            "format" if !formats::fits(site.scope.draft, wanted, text, self.checker.patterns) => {
                ("format", format!("have the format `{wanted}`"))
            }
            _ => return Ok(()),
        };
        self.report(site, keyword, format!("must {rule}, but is {}", quoted(site.value)));
        Ok(())
    }

    pub(super) fn number_keyword(&mut self, site: Site, keyword: &str, argument: &Node) {
        let (Some(bound), Some(value)) = (number(argument), number(site.value)) else { return };
        // Up to draft 4, these are flags on `minimum` and `maximum`.
        let is_open = |flag| is_set(site.schema, flag);
        let (keyword, rule) = match keyword {
            "minimum" if value <= bound && is_open("exclusiveMinimum") => ("minimum", "more than"),
            "maximum" if value >= bound && is_open("exclusiveMaximum") => ("maximum", "less than"),
            "minimum" if value < bound => ("minimum", "at least"),
            "maximum" if value > bound => ("maximum", "at most"),
            "exclusiveMinimum" if value <= bound => ("exclusiveMinimum", "more than"),
            "exclusiveMaximum" if value >= bound => ("exclusiveMaximum", "less than"),
            "multipleOf" if !is_multiple(value, bound) => ("multipleOf", "a multiple of"),
            _ => return,
        };
        self.report(site, keyword, format!("must be {rule} {}, but is {}", argument.text(), quoted(site.value)));
    }
}

/// Decimal fractions are not exact in binary, so 0.3 is a multiple of 0.1 only within rounding.
fn is_multiple(value: f64, factor: f64) -> bool {
    if value.fract() == 0.0 && factor.fract() == 0.0 {
        return factor == 0.0 || value % factor == 0.0;
    }
    let quotient = value / factor;
    (quotient - quotient.round()).abs() <= quotient.abs() * 4.0 * f64::EPSILON
}
