//! An explanation as `overseal explain` prints it.

use crate::inspect::ClusterUnit;
use std::fmt::{self, Display, Formatter};

use base::path;

use super::history::{Cause, Write};
use super::tree::{Input, Kustomization};
use super::{Blame, Explanation, FieldHistory, Line};
use crate::host::Place;
use crate::inspect::one_line;
use crate::kustomize::load::Role;

impl Display for Explanation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Explanation::Layers(layers) => {
                writeln!(f, "{}", one_line(&layers[0].folder))?;
                branches(f, layers, 0, "", &mut vec![false; layers.len()])
            }
            Explanation::Resources(blames) => apart(f, blames),
            Explanation::Fields(fields) => apart(f, fields),
        }
    }
}

fn apart(f: &mut Formatter<'_>, parts: &[impl Display]) -> fmt::Result {
    parts.iter().enumerate().try_for_each(|(index, part)| write!(f, "{}{part}", if index > 0 { "\n" } else { "" }))
}

fn branches(
    f: &mut Formatter<'_>,
    layers: &[Kustomization],
    index: usize,
    indent: &str,
    is_shown: &mut [bool],
) -> fmt::Result {
    is_shown[index] = true;
    let Kustomization { folder, inputs, .. } = &layers[index];
    for (position, input) in inputs.iter().enumerate() {
        let (twig, below) =
            if position + 1 == inputs.len() { ("└── ", "    ") } else { ("├── ", "│   ") };
        let name = match &input.path {
            Some(path) if input.layer.is_none() => path.strip_prefix(&format!("{folder}/")).unwrap_or(path).to_owned(),
            Some(path) => path.clone(),
            None => path::file_name(&line_of(input.entry.as_ref())).to_owned(),
        };
        let is_repeat = input.layer.is_some_and(|layer| is_shown[layer]);
        let marks = [(true, role(input)), (input.encrypted, "encrypted"), (is_repeat, "shown above")];
        let marks: Vec<&str> = marks.into_iter().filter(|(applies, _)| *applies).map(|(_, mark)| mark).collect();
        writeln!(f, "{indent}{twig}{} ({})", one_line(&name), marks.join(", "))?;
        if let Some(layer) = input.layer.filter(|_| !is_repeat) {
            branches(f, layers, layer, &format!("{indent}{below}"), is_shown)?;
        }
    }
    Ok(())
}

fn role(input: &Input) -> &'static str {
    match input.role {
        Role::Resource if input.layer.is_some() => "base",
        Role::Resource => "resource",
        Role::Component => "component",
        Role::Patch if input.path.is_none() => "inline patch",
        Role::Patch => "patch",
        Role::GeneratorData => "generator data",
        Role::Plugin => "plugin",
        Role::Configuration => "configuration",
    }
}

/// `file:line`.
fn line_of(place: Option<&Place>) -> String {
    place.map_or_else(|| "-".to_owned(), |place| one_line(&Place { column: None, ..place.clone() }.to_string()))
}

fn made_by(unit: Option<&ClusterUnit>) -> String {
    unit.map(|unit| one_line(&format!(" (from {unit})"))).unwrap_or_default()
}

fn width(texts: &[String]) -> usize {
    texts.iter().map(|text| text.chars().count()).max().unwrap_or_default()
}

impl Cause {
    /// Its name in JSON, as words.
    fn title(self) -> String {
        serde_json::to_string(&self).unwrap_or_default().trim_matches('"').replace('-', " ")
    }
}

impl Display for Blame {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let places: Vec<String> = self.lines.iter().map(|line| line_of(line.origin.as_ref())).collect();
        let title = |line: &Line| match (line.step, line.values.last()) {
            (_, Some(value)) => line_of(Some(value)),
            (Cause::Resource, None) => String::new(),
            (step, None) => step.title(),
        };
        let steps: Vec<String> = self.lines.iter().map(title).collect();
        let (place_width, step_width) = (width(&places), width(&steps));
        writeln!(f, "{}{}", self.resource, made_by(self.unit.as_ref()))?;
        self.lines.iter().zip(places).zip(steps).try_for_each(|((line, place), step)| {
            writeln!(f, "{place:place_width$}  {step:step_width$} │ {}", line.text)
        })
    }
}

/// `label` and a value, which starts on a line of its own if it has several.
fn labelled(f: &mut Formatter<'_>, indent: &str, label: &str, value: &str) -> fmt::Result {
    if !value.contains('\n') {
        return writeln!(f, "{indent}{label:7} {value}");
    }
    writeln!(f, "{indent}{label}")?;
    value.lines().try_for_each(|line| writeln!(f, "{indent}  {line}"))
}

impl Display for FieldHistory {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} {}{}", self.resource, one_line(&self.field), made_by(self.unit.as_ref()))?;
        labelled(f, "", "value:", self.value.as_deref().unwrap_or("(removed)"))?;
        for (index, Write { step, place, entry, values, before, value, encrypted_in }) in self.writes.iter().enumerate()
        {
            write!(f, "\n{}. {} at {}", index + 1, step.title(), line_of(place.as_ref()))?;
            entry.iter().try_for_each(|entry| write!(f, ", via {}", line_of(Some(entry))))?;
            writeln!(f)?;
            before.iter().try_for_each(|before| labelled(f, "   ", "before:", before))?;
            labelled(f, "   ", "after:", value.as_deref().unwrap_or("(removed)"))?;
            values.iter().try_for_each(|place| labelled(f, "   ", "set at:", &line_of(Some(place))))?;
            encrypted_in
                .iter()
                .try_for_each(|file| labelled(f, "   ", "from:", &format!("{} (encrypted)", one_line(file))))?;
        }
        Ok(())
    }
}
