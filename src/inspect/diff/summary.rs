//! The lines that sum a diff up, before the changes themselves.

use std::collections::BTreeSet;

use super::{Change, Diff, ImageChange, NotCompared, ResourceChange};
use crate::inspect::counted;
use crate::inspect::images::repository_of;

const REDACTED_NOTE: &str = "No key was used, so encrypted values are compared by their ciphertext.";

/// A list under a heading. Its items hold text from the compared files.
pub struct Section {
    pub heading: String,
    pub items: Vec<String>,
}

impl ResourceChange {
    pub(super) fn is_folded(&self) -> bool {
        !self.fields.is_empty() && self.fields.iter().all(|field| field.folded)
    }
}

impl Diff {
    /// Shows the fields that are folded away.
    pub fn unfold(&mut self) {
        let resources = self.comparisons.iter_mut().flat_map(|comparison| &mut comparison.resources);
        resources.flat_map(|resource| &mut resource.fields).for_each(|field| field.folded = false);
    }

    pub(super) fn has_units(&self) -> bool {
        !self.not_compared.is_empty() || self.comparisons.iter().any(|comparison| comparison.unit.is_some())
    }

    pub(super) fn counts(&self) -> String {
        let resources = || self.comparisons.iter().flat_map(|comparison| &comparison.resources);
        let count = |change| resources().filter(|resource| resource.change == change).count();
        let (changed, added, removed) =
            (counted(count(Change::Changed), "resource"), count(Change::Added), count(Change::Removed));
        let mut text = format!("{changed} changed, {added} added, {removed} removed");
        if self.has_units() {
            let units = self.comparisons.iter().filter(|comparison| comparison.has_changes()).count();
            text += &format!(", in {}", counted(units, "unit"));
        }
        text.push('.');
        if let folded @ 1.. = resources().flat_map(|resource| &resource.fields).filter(|field| field.folded).count() {
            text += &format!(
                " Not shown without --all: {} with only a chart version or a checksum.",
                counted(folded, "field")
            );
        }
        if self.redacted { format!("{text} {REDACTED_NOTE}") } else { text }
    }

    /// Those that have any item, the most urgent first.
    pub(super) fn sections(&self) -> Vec<Section> {
        let warnings = self.comparisons.iter().flat_map(|comparison| {
            comparison.warnings.iter().map(|warning| format!("{}: {}", comparison.title(), warning.message))
        });
        let of_units = self.comparisons.iter().filter(|_| self.has_units());
        let images: BTreeSet<&ImageChange> = of_units.flat_map(|comparison| &comparison.images).collect();
        let sections = [
            Section { heading: "Warnings".to_owned(), items: warnings.collect() },
            Section { heading: "Images".to_owned(), items: images.into_iter().map(image_line).collect() },
            Section {
                heading: format!("Not compared ({})", counted(self.not_compared.len(), "unit")),
                items: self.not_compared.iter().map(not_compared_line).collect(),
            },
        ];
        sections.into_iter().filter(|section| !section.items.is_empty()).collect()
    }
}

fn image_line(ImageChange { before, after }: &ImageChange) -> String {
    let name = before.iter().chain(after).next().map_or("", |image| repository_of(image));
    let versions = |images: &[String], none: &str| {
        let each = images.iter().map(|image| image[name.len()..].trim_start_matches(':'));
        let each: Vec<&str> = each.map(|version| if version.is_empty() { "(no tag)" } else { version }).collect();
        if each.is_empty() { none.to_owned() } else { each.join(", ") }
    };
    format!("{name}: {} -> {}", versions(before, "(new)"), versions(after, "(removed)"))
}

fn not_compared_line(NotCompared { unit, is_in_base, reason, .. }: &NotCompared) -> String {
    format!("{unit}: {}{reason}", if *is_in_base { "in the base, " } else { "" })
}
