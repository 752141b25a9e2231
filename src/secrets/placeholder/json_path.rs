//! kubectl's JSONPath templates, which differ from RFC 9535 in their braces, escapes and output.

use base::Pos;
use yaml::{Node, Tag};

use super::modifier::{Datum, parse_json};

pub struct JsonPath(Vec<Part>);

enum Part {
    Text(String),
    Query(Vec<Step>),
}

enum Step {
    /// `.name`, or `['a','b']`.
    Fields(Vec<String>),
    /// `[0]`, or `[0,-1]`.
    Indexes(Vec<isize>),
    Slice(Option<isize>, Option<isize>),
    Children,
    /// `..`: the value and all below it.
    Descendants,
    /// `[?(@.name=="a")]`. Without a comparison the field need only exist.
    Filter(Vec<Step>, Option<(bool, Node)>),
}

impl JsonPath {
    pub fn parse(template: &str) -> Option<JsonPath> {
        let (mut parts, mut rest) = (Vec::new(), template);
        while let Some((text, after)) = rest.split_once('{') {
            let (query, after) = after.split_once('}')?;
            let quoted = parse_json(query.as_bytes())
                .filter(|it| it.resolved_tag() == Tag::Str)
                .map(|it| Part::Text(it.text().into()));
            parts.extend([Part::Text(text.to_owned()), quoted.or_else(|| steps(query).map(Part::Query))?]);
            rest = after;
        }
        // kubectl would print an expression without braces as it is, which is never what was meant.
        (!parts.is_empty()).then(|| JsonPath(parts.into_iter().chain([Part::Text(rest.to_owned())]).collect()))
    }

    /// Several matches are separated by spaces. `None` if a query has no match.
    pub fn print(&self, root: &Node) -> Option<Vec<u8>> {
        let print = |part: &Part| match part {
            Part::Text(text) => Some(text.clone().into_bytes()),
            Part::Query(steps) => {
                let printed = select(steps, root).into_iter().map(|value| Datum::of(value).into_bytes().ok());
                Some(printed.collect::<Option<Vec<_>>>().filter(|printed| !printed.is_empty())?.join(&b' '))
            }
        };
        Some(self.0.iter().map(print).collect::<Option<Vec<_>>>()?.concat())
    }
}

fn steps(query: &str) -> Option<Vec<Step>> {
    let (mut steps, mut rest) = (Vec::new(), query.trim().trim_start_matches(['$', '@']));
    while !rest.is_empty() {
        if let Some(inside) = rest.strip_prefix('[') {
            let (inside, after) = inside.split_once(if inside.starts_with("?(") { ")]" } else { "]" })?;
            steps.push(bracket(inside.trim())?);
            rest = after;
            continue;
        }
        rest = rest.strip_prefix('.')?;
        if let Some(after) = rest.strip_prefix('.') {
            // A second descent could multiply the matches beyond any limit.
            if steps.iter().any(|step| matches!(step, Step::Descendants)) {
                return None;
            }
            steps.push(Step::Descendants);
            rest = after;
        }
        let is_end = |&(at, c): &(usize, char)| matches!(c, '.' | '[') && !rest[..at].ends_with('\\');
        let (name, after) = rest.split_at(rest.char_indices().find(is_end).map_or(rest.len(), |(at, _)| at));
        match name {
            "" => {}
            "*" => steps.push(Step::Children),
            _ => steps.push(Step::Fields(vec![name.replace('\\', "")])),
        }
        rest = after;
    }
    Some(steps)
}

fn bracket(inside: &str) -> Option<Step> {
    let items = || inside.split(',').map(str::trim);
    if inside == "*" {
        Some(Step::Children)
    } else if let Some(condition) = inside.strip_prefix("?(") {
        filter(condition)
    } else if inside.starts_with(['\'', '"']) {
        items().map(|name| Some(unquoted(name)?.replace('\\', ""))).collect::<Option<_>>().map(Step::Fields)
    } else if let Some((start, end)) = inside.split_once(':') {
        let bound = |text: &str| if text.is_empty() { Some(None) } else { text.parse().ok().map(Some) };
        Some(Step::Slice(bound(start)?, bound(end)?))
    } else {
        items().map(|index| index.parse().ok()).collect::<Option<_>>().map(Step::Indexes)
    }
}

fn filter(condition: &str) -> Option<Step> {
    let Some((left, right)) = condition.split_once("==").or_else(|| condition.split_once("!=")) else {
        return Some(Step::Filter(steps(condition)?, None));
    };
    let literal =
        unquoted(right.trim()).map(|text| Node::string(text, Pos::NONE)).or_else(|| parse_json(right.as_bytes()))?;
    Some(Step::Filter(steps(left)?, Some((condition.contains("=="), literal))))
}

fn unquoted(text: &str) -> Option<&str> {
    ['\'', '"'].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
}

fn select<'a>(steps: &[Step], root: &'a Node) -> Vec<&'a Node> {
    steps.iter().fold(vec![root], |values, step| values.into_iter().flat_map(|value| step.take(value)).collect())
}

fn children(value: &Node) -> impl Iterator<Item = &Node> {
    value.items().iter().chain(value.entries().iter().map(|entry| &entry.value))
}

impl Step {
    fn take<'a>(&self, value: &'a Node) -> Vec<&'a Node> {
        let items = value.items();
        let place = |index: isize| if index < 0 { items.len().checked_add_signed(index) } else { Some(index as usize) };
        match self {
            Step::Fields(names) => names.iter().filter_map(|name| value.get(name)).collect(),
            Step::Indexes(indexes) => indexes.iter().filter_map(|&index| items.get(place(index)?)).collect(),
            Step::Slice(start, end) => {
                let (start, end) = (start.and_then(place).unwrap_or(0), end.map_or(Some(items.len()), place));
                items.iter().take(end.unwrap_or(0)).skip(start).collect()
            }
            Step::Children => children(value).collect(),
            Step::Descendants => {
                std::iter::once(value).chain(children(value).flat_map(|child| self.take(child))).collect()
            }
            Step::Filter(steps, comparison) => {
                let passes = |found: &&Node| {
                    comparison.as_ref().is_none_or(|(is_equal, literal)| (found.text() == literal.text()) == *is_equal)
                };
                items.iter().filter(|item| select(steps, item).iter().any(passes)).collect()
            }
        }
    }
}
