//! Merges two versions of an encrypted file key by key, given the version that both come from.

use base::{Pos, Result};
use ecow::EcoString;
use rustc_hash::FxHashMap;

use super::keys::Keys;
use super::revise::Decrypted;
use super::tree::{self, Content, Document, Field, Member};
use crate::host::Run;

pub struct Merged {
    pub file: Decrypted,
    /// The places, or the settings, that both sides have changed differently. There the file has our side's.
    pub conflicts: Vec<String>,
}

/// `base` is `None` where each side has added the file.
pub fn merge(run: &Run, keys: &Keys, base: Option<&Decrypted>, ours: Decrypted, theirs: Decrypted) -> Result<Merged> {
    let mut conflicts = Vec::new();
    let sides = [base.map_or(&[][..], |base| &base.documents), &ours.documents, &theirs.documents];
    let is_single = sides.iter().all(|documents| documents.len() <= 1);
    let [old, left, right] = sides.map(|documents| as_members(documents, is_single));
    let merged = merge_maps(&old, &left, &right, "", true, &mut conflicts).into_iter();
    let documents = merged.filter_map(|member| match member {
        Member::Field(Field { content: Content::Map(document), .. }) => Some(document),
        _ => None,
    });
    let mut file = Decrypted { documents: documents.collect(), draft: ours.draft };
    merge_settings(run, keys, &mut file, base, theirs, &mut conflicts)?;
    Ok(Merged { file, conflicts })
}

#[derive(PartialEq)]
enum Side {
    Ours,
    Theirs,
}

/// Whose version to take. `None` if both have changed it, and differently.
fn choose<T>(base: Option<T>, ours: Option<T>, theirs: Option<T>, is_same: impl Fn(&T, &T) -> bool) -> Option<Side> {
    let same = |a: &Option<T>, b: &Option<T>| {
        a.as_ref().zip(b.as_ref()).map_or(a.is_none() && b.is_none(), |(a, b)| is_same(a, b))
    };
    if same(&ours, &theirs) || same(&base, &theirs) {
        Some(Side::Ours)
    } else {
        same(&base, &ours).then_some(Side::Theirs)
    }
}

/// `file` starts with our side's rule, data key and recipients.
fn merge_settings(
    run: &Run,
    keys: &Keys,
    file: &mut Decrypted,
    base: Option<&Decrypted>,
    theirs: Decrypted,
    conflicts: &mut Vec<String>,
) -> Result<()> {
    let rule = |file: &Decrypted| {
        let scope = &file.draft.scope;
        (scope.rule.kind, scope.rule.pattern.clone(), scope.mac_only_encrypted)
    };
    match choose(base.map(rule), Some(rule(file)), Some(rule(&theirs)), PartialEq::eq) {
        Some(Side::Ours) => {}
        Some(Side::Theirs) => file.draft.scope = theirs.draft.scope.clone(),
        None => conflicts.push("the rule for which values are encrypted".to_owned()),
    }
    let (our_recipients, their_recipients) = (file.recipients(), theirs.recipients());
    let side =
        choose(base.map(Decrypted::recipients).as_ref(), Some(&our_recipients), Some(&their_recipients), PartialEq::eq);
    let has_their_key = |file: &Decrypted| file.draft.keys.data_key == theirs.draft.keys.data_key;
    let adds_reader = their_recipients.iter().any(|recipient| our_recipients.iter().all(|ours| ours != recipient));
    match side {
        Some(side) if has_their_key(file) => {
            file.draft.known.extend(theirs.draft.known);
            if side == Side::Theirs {
                file.draft.keys = theirs.draft.keys;
            }
        }
        Some(Side::Ours) if base.is_none_or(has_their_key) => {}
        // Anyone can write a file with a data key and recipients of their choice, so our values go to neither.
        Some(Side::Ours) => file.rotate(run, keys, &our_recipients)?,
        Some(Side::Theirs) if !adds_reader => file.rotate(run, keys, &their_recipients)?,
        _ => conflicts.push("the recipients".to_owned()),
    }
    Ok(())
}

/// Documents as the fields of one map, by the Kubernetes object that each is, or else by their order.
fn as_members(documents: &[Document], is_single: bool) -> Vec<Member> {
    let text = |members: &[Member], key| {
        let found = tree::find(members, key).filter(|field| !field.secret)?.content.as_string()?;
        Some(String::from_utf8_lossy(found).into_owned())
    };
    let identity = |document: &Document| {
        let Content::Map(metadata) = &tree::find(document, "metadata")?.content else { return None };
        let namespace = text(metadata, "namespace").map(|name| name + "/").unwrap_or_default();
        Some(format!("{}/{namespace}{} ", text(document, "kind")?, text(metadata, "name")?))
    };
    let member = |(index, document): (usize, &Document)| {
        let name =
            if is_single { String::new() } else { identity(document).unwrap_or(format!("document {} ", index + 1)) };
        Member::field(name, Pos::NONE, Content::Map(document.clone()), Pos::NONE)
    };
    documents.iter().enumerate().map(member).collect()
}

/// A key, and how many equal keys come before it, as INI allows. The comments that end a map have `None`.
type EntryId = Option<(EcoString, usize)>;

#[derive(Clone, Copy)]
struct Entry<'a> {
    comments: &'a [Member],
    field: Option<&'a Field>,
}

fn entries(members: &[Member]) -> Vec<(EntryId, Entry<'_>)> {
    let (mut entries, mut start, mut seen) = (Vec::new(), 0, FxHashMap::<&str, usize>::default());
    for (position, member) in members.iter().enumerate() {
        if let Member::Field(field) = member {
            let count = seen.entry(&field.key).and_modify(|count| *count += 1).or_default();
            entries.push((
                Some((field.key.clone(), *count)),
                Entry { comments: &members[start..position], field: Some(field) },
            ));
            start = position + 1;
        }
    }
    entries.push((None, Entry { comments: &members[start..], field: None }));
    entries
}

fn merge_maps(
    base: &[Member],
    ours: &[Member],
    theirs: &[Member],
    place: &str,
    holds_documents: bool,
    conflicts: &mut Vec<String>,
) -> Vec<Member> {
    let lists = [base, ours, theirs].map(entries);
    let indexes = lists.each_ref().map(|list| list.iter().map(|(id, entry)| (id, *entry)).collect::<FxHashMap<_, _>>());
    // What only they have goes before the entry that follows it on their side.
    let (mut added_before, mut added) = (FxHashMap::default(), Vec::new());
    for (id, _) in &lists[2] {
        if indexes[1].contains_key(id) {
            added_before.insert(id, std::mem::take(&mut added));
        } else {
            added.push(id);
        }
    }
    let mut merged = Vec::new();
    for id in lists[1].iter().flat_map(|(id, _)| added_before.remove(id).into_iter().flatten().chain([id])) {
        let sides = indexes.each_ref().map(|index| index.get(id).copied());
        let key = id.as_ref().map_or("", |(key, _)| key);
        let place = if holds_documents { key.to_owned() } else { format!("{place}[{key:?}]") };
        let field = merge_fields(sides.map(|entry| entry?.field), &place, conflicts);
        if field.is_some() || id.is_none() {
            merged.extend(merge_comments(sides.map(|entry| entry.map_or(&[][..], |entry| entry.comments))));
            merged.extend(field.map(Member::Field));
        }
    }
    merged
}

fn merge_fields([base, ours, theirs]: [Option<&Field>; 3], place: &str, conflicts: &mut Vec<String>) -> Option<Field> {
    let [old, left, right] = [base, ours, theirs].map(|field| match &field?.content {
        Content::Map(members) => Some(&members[..]),
        _ => None,
    });
    if let (Some(field), Some(left), Some(right)) = (ours, left, right) {
        let content = Content::Map(merge_maps(old.unwrap_or_default(), left, right, place, false, conflicts));
        return Some(Field { key: field.key.clone(), content, ..*field });
    }
    match choose(base, ours, theirs, |a, b| a.content.is_same_as(&b.content)) {
        Some(Side::Theirs) => theirs.cloned(),
        Some(Side::Ours) => ours.cloned(),
        None => {
            conflicts.push(format!("`{}`", place.trim()));
            ours.cloned()
        }
    }
}

/// Where both sides have written a comment, both are kept.
fn merge_comments([base, ours, theirs]: [&[Member]; 3]) -> Vec<Member> {
    match choose(Some(base), Some(ours), Some(theirs), |a, b| tree::are_same(a, b)) {
        Some(Side::Ours) => ours.to_vec(),
        Some(Side::Theirs) => theirs.to_vec(),
        None => {
            let shared = ours.iter().zip(theirs).take_while(|(a, b)| a.is_same_as(b)).count();
            [ours, &theirs[shared..]].concat()
        }
    }
}
