//! Finds the values.schema.json of a chart and of each sub-chart, packed or not, and where they refer.

mod packed;
mod references;

use base::{Result, path};
use rustc_hash::FxHashSet;

use crate::helm::{ChartFiles, SchemaReference};
use crate::host::{FileKind, Files};

const SCHEMA_FILE: &str = "values.schema.json";

pub fn references(files: &dyn Files, chart: &ChartFiles) -> Result<Vec<SchemaReference>> {
    let (mut found, mut pending, mut seen) = (Vec::new(), folders(chart), FxHashSet::default());
    let find = |folder: &str, name: &str, kind| -> Result<Option<String>> {
        Ok(files.resolve(&path::join(folder, name))?.filter(|found| found.kind == kind).map(|found| found.path))
    };
    while let Some(current) = pending.pop() {
        if let Some(schema) = find(&current, SCHEMA_FILE, FileKind::File)? {
            found.extend(references::in_schema(&files.label(&schema), &files.read(&schema)?));
        }
        let Some(charts) = find(&current, "charts", FileKind::Folder)? else { continue };
        for name in files.list(&charts)? {
            match files.resolve(&path::join(&charts, &name))? {
                Some(child) if !seen.insert(child.path.clone()) => {}
                Some(child) if child.kind == FileKind::Folder => pending.push(child.path),
                Some(child) => found.extend(packed::references(&files.label(&child.path), &files.read(&child.path)?)),
                None => {}
            }
        }
    }
    Ok(found)
}

fn folders(chart: &ChartFiles) -> Vec<String> {
    chart.added.iter().flat_map(folders).chain([chart.folder.clone()]).collect()
}
