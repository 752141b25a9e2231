//! `images`.

use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};

use base::Result;
use yaml::{Node, Value};

use super::{specs_for, update_each};
use crate::host::Run;
use crate::kustomize::config::Image;
use crate::kustomize::load::Loader;
use crate::model::field::{self, FieldSpec, Pattern, SpecTree};
use crate::model::resource::{Resource, ResourceSet, StepKind};

const TAG_AND_DIGEST: &str = "(:[a-zA-Z0-9_.{}-]*)?(@sha256:[a-zA-Z0-9_.{}-]*)?";

struct Rule<'a> {
    image: &'a Image,
    /// `None` where the name is plain, or no valid pattern and so taken as plain.
    pattern: Option<Pattern>,
    has_matched: AtomicBool,
}

impl Rule<'_> {
    fn new(image: &Image) -> Rule<'_> {
        let expression = || Pattern::anywhere(&format!("^{}{TAG_AND_DIGEST}$", &*image.name)).ok();
        Rule {
            image,
            pattern: (!Pattern::is_simple(&image.name)).then(expression).flatten(),
            has_matched: false.into(),
        }
    }

    fn matches(&self, reference: &str) -> bool {
        let is_plain = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.{}-".contains(&byte));
        match &self.pattern {
            Some(pattern) => pattern.matches(reference),
            None => Pattern::strip_simple(&self.image.name, reference).is_some_and(|rest| {
                let (tag, digest) = rest.split_once("@sha256:").unwrap_or((rest, ""));
                (tag.is_empty() || tag.strip_prefix(':').is_some_and(is_plain)) && is_plain(digest)
            }),
        }
    }

    fn rewrite(&self, run: &Run, slot: &mut Node) -> Result<()> {
        if !slot.is_scalar() {
            bail!(at slot.pos, WrongType, "an image must be a string, but this is {}", slot.shape());
        } else if !self.matches(slot.text()) {
            return Ok(());
        }
        self.has_matched.store(true, Ordering::Relaxed);
        let Image { name, new_name, tag_suffix, new_tag, digest } = self.image;
        let (old_name, old_tag, old_digest) = split(slot.text());
        let (tag, new_digest) = if !new_tag.is_empty() || !digest.is_empty() {
            (new_tag.to_string(), &**digest)
        } else {
            (format!("{old_tag}{}", &**tag_suffix), if tag_suffix.is_empty() { old_digest } else { "" })
        };
        let mut reference = if new_name.is_empty() { old_name } else { new_name }.to_owned();
        for (mark, part) in [(':', tag.as_str()), ('@', new_digest)].into_iter().filter(|(_, part)| !part.is_empty()) {
            reference.push(mark);
            reference.push_str(part);
        }
        let given = || [new_tag, digest, tag_suffix, new_name].into_iter().filter(|part| !part.is_empty());
        let secrecy = given().fold(slot.secrecy, |secrecy, part| run.ledger.join(secrecy, part.secrecy));
        field::overwrite(slot, field::untyped(reference, given().next().unwrap_or(name).pos).with_secrecy(secrecy));
        Ok(())
    }
}

/// Finds the rules that may match an image, without trying each.
#[derive(Default)]
struct RuleIndex<'a> {
    count: usize,
    /// The numbers of the rules with a plain name, by the part after its last dot, since a dot matches any character.
    by_ending: FxHashMap<&'a [u8], Vec<usize>>,
    ending_lengths: BTreeSet<usize>,
    patterns: Vec<usize>,
}

impl<'a> RuleIndex<'a> {
    fn new(rules: &[Rule<'a>]) -> RuleIndex<'a> {
        let mut index = RuleIndex { count: rules.len(), ..RuleIndex::default() };
        for (number, rule) in rules.iter().enumerate() {
            let ending = rule.image.name.rsplit('.').next().unwrap_or_default();
            if rule.pattern.is_some() || !ending.is_ascii() {
                index.patterns.push(number);
            } else {
                index.by_ending.entry(ending.as_bytes()).or_default().push(number);
                index.ending_lengths.insert(ending.len());
            }
        }
        index
    }

    /// The first rule from the number `first` on that may match one of `images`; any rule if those are unknown.
    fn next_to_try(&self, first: usize, images: Option<&[Node]>) -> Option<usize> {
        let Some(images) = images else { return Some(first).filter(|first| *first < self.count) };
        let names = images.iter().map(Node::text).flat_map(|image| {
            let ends = image.match_indices([':', '@']).map(|(end, _)| end).chain([image.len()]);
            ends.map(|end| &image.as_bytes()[..end])
        });
        let endings =
            names.flat_map(|name| self.ending_lengths.range(..=name.len()).map(|length| &name[name.len() - length..]));
        let lists = endings.filter_map(|ending| self.by_ending.get(ending)).chain([&self.patterns]);
        lists.filter_map(|numbers| numbers.get(numbers.partition_point(|number| *number < first))).min().copied()
    }
}

/// Name, tag and digest. A colon before the first slash belongs to the registry's port.
pub fn split(reference: &str) -> (&str, &str, &str) {
    let start = reference.find('/').unwrap_or(0);
    let (path, digest) = reference[start..].split_once('@').unwrap_or((&reference[start..], ""));
    let (name, tag) = path.split_once(':').unwrap_or((path, ""));
    (&reference[..start + name.len()], tag, digest)
}

fn is_container_list(key: &Node, value: &Node) -> bool {
    value.is_seq() && matches!(key.text(), "containers" | "initContainers")
}

/// Whether any list of containers, at any depth, has an item that `is_wanted`.
fn has_container(node: &Node, is_wanted: &mut dyn FnMut(&Node) -> bool) -> bool {
    match node.value() {
        Value::Scalar { .. } => false,
        Value::Seq { items, .. } => items.iter().any(|item| has_container(item, is_wanted)),
        Value::Map { entries, .. } => entries.iter().filter(|entry| !entry.value.is_scalar()).any(|entry| {
            (is_container_list(&entry.key, &entry.value) && entry.value.items().iter().any(&mut *is_wanted))
                || has_container(&entry.value, is_wanted)
        }),
    }
}

fn rewrite_containers(node: &mut Node, rewrite: &mut dyn FnMut(&mut Node) -> Result<()>) -> Result<()> {
    if let Some(items) = node.items_mut() {
        return items.make_mut().iter_mut().try_for_each(|item| rewrite_containers(item, rewrite));
    }
    for entry in node.entries_mut().map_or(&mut [][..], |entries| entries.make_mut()) {
        if has_container(&entry.value, &mut |_| true) {
            rewrite_containers(&mut entry.value, rewrite)?;
        }
        let holds_containers = is_container_list(&entry.key, &entry.value);
        for container in
            entry.value.items_mut().filter(|_| holds_containers).map_or(&mut [][..], |items| items.make_mut())
        {
            if !container.is_map() && !container.is_null() {
                bail!(at container.pos, WrongType, "a container must be a map, but this is {}", container.shape());
            }
            container.get_mut("image").map_or(Ok(()), &mut *rewrite)?;
        }
    }
    Ok(())
}

/// The resource's images, or `None` if a rule could change or refuse it even without matching one.
fn images_of(resource: &Resource, fields: &SpecTree) -> Option<Vec<Node>> {
    let mut images = Vec::new();
    let mut note = |image: &Node| {
        images.push(image.clone());
        !image.is_scalar()
    };
    let root = resource.root();
    let is_irregular =
        has_container(root, &mut |container| !container.is_map() || container.get("image").is_some_and(&mut note))
            || !fields.visit_scalars(root, &mut |_, image| _ = note(image));
    (!is_irregular).then_some(images)
}

/// Each rule acts on every container and then on the fields of `specs`, so `tagSuffix` is added twice to most.
pub fn apply(loader: &Loader, set: &mut ResourceSet, images: &[Image], specs: &[FieldSpec]) -> Result<()> {
    let rules: Vec<Rule> = images.iter().map(Rule::new).collect();
    let index = RuleIndex::new(&rules);
    // Those for other kinds too, which can only make a rule be tried in vain.
    let fields = SpecTree::new(specs.iter());
    update_each(loader.run, set, |resource| {
        if resource.id().kind == "CustomResourceDefinition" {
            return Ok(());
        }
        let mut present = images_of(resource, &fields);
        let mut next = 0;
        while let Some(number) = index.next_to_try(next, present.as_deref()) {
            let rule = &rules[number];
            if present.as_ref().is_none_or(|present| present.iter().any(|image| rule.matches(image.text()))) {
                let specs = specs_for(specs, resource.id().borrow());
                resource.edit(StepKind::Images.at(rule.image.name.pos), |root| {
                    let mut rewrite = |slot: &mut Node| rule.rewrite(loader.run, slot);
                    rewrite_containers(root, &mut rewrite)?;
                    specs.iter().try_for_each(|spec| spec.write(root, None, &mut rewrite))
                })?;
                present = images_of(resource, &fields);
            }
            next = number + 1;
        }
        Ok(())
    })?;
    for Rule { image: Image { name, .. }, has_matched, .. } in rules.iter().filter(|_| loader.options.lints()) {
        if has_matched.load(Ordering::Relaxed) {
            loader.run.note_match(name.pos);
        } else {
            loader.run.warn(fault!(at name.pos, UnusedImage, "no image is named `{}`", name.node().shown()));
        }
    }
    Ok(())
}
