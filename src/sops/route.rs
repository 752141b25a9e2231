//! The place of one value, written like `["hosts"][0]`. As in sops, it is in the first document.

use base::{Pos, Result};

use super::tree::{Content, Document, Field, Member};

pub struct Route<'a> {
    /// Each with the text up to its end. There is at least one.
    steps: Vec<(Step<'a>, &'a str)>,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

impl<'a> Route<'a> {
    pub fn parse(text: &'a str) -> Result<Route<'a>> {
        let malformed =
            || fault!(SopsExtract, "`{text}` is not a path").hint(r#"write it like `["hosts"][0]["name"]`"#);
        let (whole, mut steps) = (text.trim(), Vec::new());
        let mut rest = whole;
        while !rest.is_empty() || steps.is_empty() {
            let step;
            (step, rest) = next_step(rest).ok_or_else(malformed)?;
            steps.push((step, &whole[..whole.len() - rest.len()]));
        }
        Ok(Route { steps })
    }

    pub(super) fn find<'d>(&self, documents: &'d [Document]) -> Result<&'d Field> {
        let mut found: Option<&Field> = None;
        for &(step, walked) in &self.steps {
            let members = match (found.map(|field| &field.content), step) {
                (None, Step::Key(_)) => documents.first(),
                (Some(Content::Map(members)), Step::Key(_)) | (Some(Content::List(members)), Step::Index(_)) => {
                    Some(members)
                }
                _ => None,
            };
            let next = members.and_then(|members| members[step.position(members)?].as_field());
            found = Some(next.ok_or_else(|| fault!(SopsExtract, "the file has nothing at `{walked}`"))?);
        }
        found.ok_or_else(|| fault!(SopsExtract, "the path is empty"))
    }

    /// Makes the maps and lists on the way. An index past the end of a list adds one item.
    pub(super) fn set(&self, document: &mut Document, value: Content) -> Result<()> {
        let mut root = Content::Map(std::mem::take(document));
        let mut place = &mut root;
        for &(step, walked) in &self.steps {
            if matches!(place, Content::Null | Content::Leaf(_)) {
                *place = if let Step::Key(_) = step { Content::Map(Vec::new()) } else { Content::List(Vec::new()) };
            }
            let (members, key) = match (place, step) {
                (Content::Map(members), Step::Key(key)) => (members, key),
                (Content::List(members), Step::Index(_)) => (members, ""),
                _ => bail!(SopsExtract, "`{walked}` treats a map as a list, or a list as a map"),
            };
            let position = step.position(members).unwrap_or_else(|| {
                members.push(Member::field(key, Pos::NONE, Content::Null, Pos::NONE));
                members.len() - 1
            });
            let Member::Field(field) = &mut members[position] else { unreachable!("a position is that of a field") };
            field.secret = false;
            place = &mut field.content;
        }
        *place = value;
        if let Content::Map(members) = root {
            *document = members;
        }
        Ok(())
    }

    /// Does nothing where there is no such value.
    pub(super) fn remove(&self, document: &mut Document) {
        let mut members = document;
        for (index, (step, _)) in self.steps.iter().enumerate() {
            let Some(position) = step.position(members) else { return };
            if index + 1 == self.steps.len() {
                members.remove(position);
                return;
            }
            match members[position].as_field_mut().map(|field| &mut field.content) {
                Some(Content::Map(inner) | Content::List(inner)) => members = inner,
                _ => return,
            }
        }
    }
}

impl Step<'_> {
    /// Where its field stands among members, which may be comments too.
    fn position(self, members: &[Member]) -> Option<usize> {
        let mut fields =
            members.iter().enumerate().filter_map(|(position, member)| Some((position, member.as_field()?)));
        match self {
            Step::Key(key) => fields.find(|(_, field)| field.key == key),
            Step::Index(index) => fields.nth(index),
        }
        .map(|(position, _)| position)
    }
}

fn next_step(route: &str) -> Option<(Step<'_>, &str)> {
    let inside = route.strip_prefix('[')?;
    match inside.strip_prefix('"').map(|key| (key, "\"]")).or(inside.strip_prefix('\'').map(|key| (key, "']"))) {
        Some((key, end)) => key.split_once(end).map(|(key, rest)| (Step::Key(key), rest)),
        None => inside.split_once(']').and_then(|(index, rest)| Some((Step::Index(index.parse().ok()?), rest))),
    }
}
