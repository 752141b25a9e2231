//! Where a build's values come from.

mod history;
mod text;
mod tree;

use super::ClusterUnit;
use crate::gitops::{self, RenderedCluster, RenderedUnit, Repository, Selection};
use crate::sops::Keys;
use base::{Fault, Pos, Provenance, Result};
use serde::Serialize;

use super::mask::Mask;
use super::{ResourceName, address, with_unmasked_builds};
use crate::host::{Place, Run};
use crate::kustomize::Options;
use crate::kustomize::build::Builder;
use crate::model::resource::{IdRef, Resource};
use history::{Cause, History, Write};

const MOST_UNITS_NAMED: usize = 10;

/// What to explain: without a resource the tree of files, and without a field every line of the resource.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// `KIND/NAME` or `NAMESPACE/KIND/NAME`, where `*` stands for any.
    pub resource: Option<String>,
    pub field: Option<String>,
    pub show_secrets: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ExplanationData"))]
pub enum Explanation {
    /// The top kustomization comes first.
    Layers(Vec<tree::Kustomization>),
    Resources(Vec<Blame>),
    Fields(Vec<FieldHistory>),
}

/// A rendered resource, line by line.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ExplainedResource"))]
pub struct Blame {
    pub resource: ResourceName,
    /// In a cluster, the unit that makes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<ClusterUnit>,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ExplainedLine"))]
pub struct Line {
    pub text: String,
    /// The innermost field that the line shows.
    pub field: String,
    pub origin: Option<Place>,
    /// Where the values that a chart's template printed in this field are set.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(as = "Option<Vec<Place>>", optional))]
    pub values: Vec<Place>,
    /// What last wrote the value; for a line that holds only a key, what added the key.
    #[cfg_attr(test, ts(type = "string"))]
    pub step: Cause,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ExplainedField"))]
pub struct FieldHistory {
    pub resource: ResourceName,
    /// In a cluster, the unit that makes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<ClusterUnit>,
    pub field: String,
    /// As YAML. Absent where a step removed the field.
    pub value: Option<String>,
    /// Oldest first.
    pub writes: Vec<Write>,
}

fn with_history<T>(builder: &Builder, mask: Mask, work: impl Fn(&Builder) -> Result<T>) -> Result<T> {
    with_unmasked_builds(&builder.with_options(Options { record_history: true, ..builder.options.clone() }), mask, work)
}

/// Builds `target`, an absolute path or a URL, and answers `query` about it.
pub fn explain(builder: &Builder, target: &str, query: &Query) -> Result<Explanation> {
    let mask = Mask::unless(query.show_secrets);
    let output = with_history(builder, mask, |builder| builder.build(target))?;
    let Some(wanted) = &query.resource else { return Ok(Explanation::Layers(tree::of(builder.run, &output.layer))) };
    let candidates: Vec<_> = output.resources.iter().map(|resource| Candidate { resource, unit: None }).collect();
    answer(builder, &select(&candidates, wanted, mask)?, query)
}

/// Renders the clusters that `selection` names, and answers `query` about their objects.
pub fn explain_in_cluster(builder: &Builder, selection: &Selection, query: &Query) -> Result<Explanation> {
    let (run, mask) = (builder.run, Mask::unless(query.show_secrets));
    let Some(wanted) = &query.resource else {
        return Err(
            fault!(Usage, "in a cluster, name the resource to explain").hint("`overseal list units` shows its units")
        );
    };
    let mut repository = Repository::open(run, &[run.files.working_folder()], selection)?;
    repository.allow_missing = true;
    let clusters = with_history(builder, mask, |builder| {
        let render = |cluster| gitops::render_changed(builder, &repository, cluster)?.unless_a_key_is_missing();
        repository.clusters.iter().map(render).collect::<Result<Vec<_>>>()
    })?;
    let units = || clusters.iter().flat_map(|cluster| cluster.units.iter().map(move |unit| (cluster, unit)));
    let candidates: Vec<_> = units()
        .flat_map(|unit| unit.1.resources.iter().map(move |resource| Candidate { resource, unit: Some(unit) }))
        .collect();
    let found = select(&candidates, wanted, mask).map_err(|fault| {
        let unrendered = units().filter_map(|(_, each)| Some((&each.unit.id, each.fault()?))).take(MOST_UNITS_NAMED);
        unrendered.fold(fault, |fault, (id, cause)| fault.note(format!("{id} is not rendered: {}", cause.message)))
    })?;
    answer(builder, &found, query)
}

/// A resource, with the cluster and the unit that it comes from.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    resource: &'a Resource,
    unit: Option<(&'a RenderedCluster, &'a RenderedUnit)>,
}

impl<'a> Candidate<'a> {
    fn unit(self) -> Option<ClusterUnit> {
        self.unit.map(|(cluster, each)| ClusterUnit {
            cluster: Some(cluster.cluster.name.clone()),
            id: each.unit.id.clone(),
        })
    }

    /// A chart's object often leaves its namespace to the release.
    fn id(self) -> IdRef<'a> {
        let id = self.resource.id().borrow();
        match self.unit {
            Some((_, each)) if id.namespace.is_empty() => IdRef { namespace: &each.unit.destination.namespace, ..id },
            _ => id,
        }
    }
}

fn answer(builder: &Builder, found: &[Candidate], query: &Query) -> Result<Explanation> {
    let (run, keys, mask) = (builder.run, &*builder.services.keys, Mask::unless(query.show_secrets));
    let Some(field) = &query.field else {
        let blames =
            run.map_parallel(found, |each| Ok(Blame { unit: each.unit(), ..blame(run, keys, each.resource, mask)? }));
        return blames.into_iter().collect::<Result<_>>().map(Explanation::Resources);
    };
    let trace =
        |each: &Candidate| Ok(FieldHistory { unit: each.unit(), ..trace(run, keys, each.resource, field, mask)? });
    let traced: Vec<_> = found.iter().map(trace).collect();
    let any_has_it = traced.iter().any(Result::is_ok);
    traced.into_iter().filter(|each| each.is_ok() || !any_has_it).collect::<Result<_>>().map(Explanation::Fields)
}

/// The resources that `wanted` names now, or else those that it once named.
fn select<'a>(resources: &[Candidate<'a>], wanted: &str, mask: Mask) -> Result<Vec<Candidate<'a>>> {
    let (namespace, kind, name) = match wanted.splitn(3, '/').collect::<Vec<_>>()[..] {
        [name] => ("*", "*", name),
        [kind, name] => ("*", kind, name),
        [namespace, kind, name, ..] => (namespace, kind, name),
        [] => ("*", "*", "*"),
    };
    let fits = |id: IdRef| {
        let is_kind =
            kind.eq_ignore_ascii_case(id.kind) || kind.eq_ignore_ascii_case(&format!("{}.{}", id.kind, id.group));
        (kind == "*" || is_kind)
            && ["*", id.name].contains(&name)
            && ["*", id.namespace, id.effective_namespace()].contains(&namespace)
    };
    // A fanned-out or moved resource may be asked for by its present namespace and its first name.
    let once_fit = |each: &&Candidate| {
        let namespace = each.id().effective_namespace();
        each.resource.former_ids().any(|id| fits(id) || fits(IdRef { namespace, ..id }))
    };
    let mut found: Vec<Candidate> = resources.iter().copied().filter(|each| fits(each.id())).collect();
    if found.is_empty() {
        found.extend(resources.iter().filter(once_fit));
    }
    if found.is_empty() && (kind, name) != ("*", "*") {
        let fault = fault!(ResourceNotFound, "the build has no `{wanted}`");
        let candidates = resources.iter().map(|Candidate { resource, .. }| {
            let distances = resource
                .all_ids()
                .map(|id| distance(name, id.name) * 2 + if kind == "*" { 0 } else { distance(kind, id.kind).min(6) });
            (distances.min().unwrap_or_default(), ResourceName::of(resource, mask).to_string())
        });
        return Err(with_nearest(fault, candidates.collect()));
    }
    Ok(found)
}

fn distance(a: &str, b: &str) -> usize {
    strsim::osa_distance(&a.to_lowercase(), &b.to_lowercase())
}

/// Hints at the three candidates with the least distance.
fn with_nearest(fault: Fault, mut candidates: Vec<(usize, String)>) -> Fault {
    candidates.sort();
    let nearest: Vec<String> = candidates.iter().take(3).map(|(_, name)| format!("`{name}`")).collect();
    if nearest.is_empty() { fault } else { fault.hint(format!("nearest: {}", nearest.join(", "))) }
}

/// The place of `pos`; for text that a program printed, which no one can open, the entry that ran the program.
fn place_in_file(run: &Run, pos: Pos) -> Option<Place> {
    match run.sources.locate(pos)?.source.provenance {
        Provenance::Generated { by, .. } if by != Pos::NONE => place_in_file(run, by),
        _ => run.place(pos),
    }
}

fn value_places(run: &Run, field: &yaml::Node) -> Vec<Place> {
    let mut places: Vec<_> = run.printed_values(field).into_iter().filter_map(|pos| place_in_file(run, pos)).collect();
    places.dedup_by(|a, b| (&a.file, a.line) == (&b.file, b.line));
    places
}

fn blame(run: &Run, keys: &Keys, resource: &Resource, mask: Mask) -> Result<Blame> {
    let history = History::of(run, keys, resource, mask);
    let root = history.last_state();
    let (mut text, mut traced) = (String::new(), Vec::new());
    yaml::write_canonical_traced(&mask.apply(root), &mut text, &mut traced)?;
    let (mut texts, mut lines) = (text.split_terminator('\n'), Vec::new());
    for of_one_field in traced.chunk_by(|a, b| (a.pos, &a.path) == (b.pos, &b.path)) {
        let first = &of_one_field[0];
        let (step, step_pos) = history.origin(&first.path);
        let origin = place_in_file(run, first.pos.or(step_pos));
        let values = history.navigator.at(root, &first.path).map(|field| value_places(run, field)).unwrap_or_default();
        let line =
            Line { text: String::new(), values, field: history.navigator.spell(root, &first.path), origin, step };
        lines
            .extend(texts.by_ref().take(of_one_field.len()).map(|text| Line { text: text.to_owned(), ..line.clone() }));
    }
    Ok(Blame { unit: None, resource: ResourceName::of(resource, mask), lines })
}

fn trace(run: &Run, keys: &Keys, resource: &Resource, field: &str, mask: Mask) -> Result<FieldHistory> {
    let history = History::of(run, keys, resource, mask);
    let name = ResourceName::of(resource, mask);
    if let Some((field, writes)) = history.writes(field, mask) {
        let value = writes.last().and_then(|write| write.value.clone());
        return Ok(FieldHistory { resource: name, unit: None, field, value, writes });
    }
    let root = history.last_state();
    let (reached, rest) = address::follow(root, field);
    let parent = address::spell(root, &reached);
    let missed = rest.split_inclusive(']').next().and_then(|rest| rest.split('.').next()).unwrap_or_default();
    let missed = if missed.starts_with('[') { missed } else { missed.split('[').next().unwrap_or_default() };
    let ranked = |child: String| (distance(missed, child[parent.len()..].trim_start_matches('.')), child);
    let fault = fault!(FieldNotFound, "{name} has no field `{field}`").in_resource(resource.describe()).in_field(field);
    Err(with_nearest(fault, address::children(root, &reached).into_iter().map(ranked).collect()))
}
