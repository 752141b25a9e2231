//! The units of a repository, and the images that they run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use base::Result;
use serde::Serialize;

use super::images::images_of;
use super::{ClusterUnit, counted, one_line};
use crate::gitops::{self, Destination, RenderedCluster, Repository, Selection, State, UnitId};
use crate::host::{Diagnostic, Place, Severity};
use crate::kustomize::Options;
use crate::kustomize::build::Builder;
use crate::secrets::SecretMode;

#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Listing {
    /// The entry folders, from the repository's top.
    pub clusters: Vec<String>,
    /// Each stands after its owner.
    pub units: Vec<ListedUnit>,
    pub images: Vec<ListedImage>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ListedUnit {
    #[serde(flatten)]
    pub unit: ClusterUnit,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub owner: Option<UnitId>,
    pub destination: Destination,
    pub state: State,
    /// How many objects it renders.
    pub objects: usize,
    /// Where it is declared.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub place: Option<Place>,
    /// Why it is not rendered.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub reason: Option<Diagnostic>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ListedImage {
    pub image: String,
    pub units: Vec<ClusterUnit>,
}

/// Renders, without a key, the clusters at or below `paths`, which are absolute, and the overlays that none uses.
pub fn list(builder: &Builder, paths: &[String], selection: &Selection) -> Result<Listing> {
    let run = builder.run;
    let builder = builder.with_options(Options { secrets: SecretMode::Redact, ..builder.options.clone() });
    let repository = Repository::open(run, paths, selection)?;
    let (mut listing, mut used) = (Listing::default(), BTreeSet::new());
    let mut users = BTreeMap::<String, BTreeSet<ClusterUnit>>::new();
    let mut add = |cluster: Option<&String>, rendered: &RenderedCluster| {
        for each in &rendered.units {
            let unit = ClusterUnit { cluster: cluster.cloned(), id: each.unit.id.clone() };
            for image in each.resources.iter().flat_map(images_of) {
                users.entry(image.to_owned()).or_default().insert(unit.clone());
            }
            listing.units.push(ListedUnit {
                unit,
                owner: each.unit.owner.clone(),
                destination: each.unit.destination.clone(),
                state: each.state,
                objects: each.resources.len(),
                place: run.place(each.unit.declared_at()),
                reason: each.fault().map(|fault| run.diagnostic(fault, Severity::Error)),
            });
        }
    };
    for cluster in &repository.clusters {
        let rendered = gitops::render(&builder, &repository, cluster, None)?;
        used.extend(repository.folders_used_by(&rendered));
        add(Some(&cluster.name), &rendered);
    }
    if !selection.is_narrowed() {
        let survey = &repository.survey;
        add(None, &repository.render_overlays(&builder, &survey.outermost(&survey.unused_overlays(&used)))?);
    }
    repository.check_names(listing.units.iter().map(|listed| listed.unit.id.name.as_str()))?;
    listing.clusters = repository.clusters.iter().map(|cluster| cluster.name.clone()).collect();
    listing.images =
        users.into_iter().map(|(image, units)| ListedImage { image, units: Vec::from_iter(units) }).collect();
    Ok(listing)
}

impl Listing {
    pub fn not_rendered(&self) -> impl Iterator<Item = &ListedUnit> {
        self.units.iter().filter(|listed| listed.state != State::Rendered)
    }

    pub fn units_table(&self) -> String {
        let row = |listed: &ListedUnit| {
            let Destination { cluster, namespace } = &listed.destination;
            let destination = [cluster.as_str(), namespace].into_iter().filter(|part| !part.is_empty());
            let reason = listed.reason.as_ref().map(|reason| format!(": {}", reason.message));
            vec![
                listed.unit.cluster.clone().unwrap_or_default(),
                listed.unit.id.to_string(),
                listed.owner.as_ref().map(UnitId::to_string).unwrap_or_default(),
                destination.collect::<Vec<_>>().join(" "),
                listed.objects.to_string(),
                listed.state.as_str().to_owned() + &reason.unwrap_or_default(),
            ]
        };
        table(&["CLUSTER", "UNIT", "OWNER", "DESTINATION", "OBJECTS", "STATE"], self.units.iter().map(row))
    }

    pub fn images_table(&self) -> String {
        let rows = self.images.iter().flat_map(|ListedImage { image, units }| {
            units.iter().map(|unit| vec![image.clone(), unit.cluster.clone().unwrap_or_default(), unit.id.to_string()])
        });
        let mut text = table(&["IMAGE", "CLUSTER", "UNIT"], rows);
        let unrendered: Vec<_> = self.not_rendered().collect();
        if !unrendered.is_empty() {
            let _ = writeln!(text, "\nThe images of {} are not known:", counted(unrendered.len(), "unit"));
        }
        for listed in unrendered {
            let _ = writeln!(text, "  {} ({})", one_line(&listed.unit.to_string()), listed.state.as_str());
        }
        text
    }
}

/// Columns as kubectl prints them, with a dash in an empty cell.
fn table(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let cell = |text: &String| if text.is_empty() { "-".to_owned() } else { one_line(text) };
    let mut lines = vec![headings.iter().map(ToString::to_string).collect::<Vec<_>>()];
    lines.extend(rows.map(|row| row.iter().map(cell).collect()));
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or_default();
    let widths: Vec<usize> = (0..headings.len()).map(width).collect();
    let padded = |line: &Vec<String>| {
        let cells: Vec<_> = line.iter().zip(&widths).map(|(text, width)| format!("{text:width$}")).collect();
        cells.join("   ").trim_end().to_owned() + "\n"
    };
    lines.iter().map(padded).collect()
}
