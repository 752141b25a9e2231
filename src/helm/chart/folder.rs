//! Lists the files of a chart's folder.

use std::sync::Arc;

use base::{Result, path};

use super::ignore::Ignore;
use super::{ChartFile, MAX_FILES, Usage};
use crate::host::{File, FileKind, Resolved, Run};

/// Refuses a place outside the chart's folder that a link in it must not lead to.
pub type LinkCheck<'a> = &'a dyn Fn(&Resolved) -> Result<()>;

/// The files that .helmignore leaves, in helm's order. None is read yet. `top` has no link in it.
pub fn list(run: &Run, top: &str, check_link: LinkCheck, usage: &Arc<Usage>) -> Result<Vec<ChartFile>> {
    let mut walk =
        Walk { run, top, check_link, usage, ignore: Ignore::default(), open: Vec::new(), files: Vec::new(), seen: 0 };
    if let Some(found) = run.files.resolve(&path::join(top, ".helmignore"))?.filter(|it| it.kind == FileKind::File) {
        walk.admit(&found)?;
        walk.ignore = Ignore::read(&*File { bytes: run.files.read(&found.path)?, path: found.path }.into_source(run)?)?;
    }
    walk.folder(top.to_owned(), "")?;
    Ok(walk.files)
}

struct Walk<'a> {
    run: &'a Run<'a>,
    top: &'a str,
    check_link: LinkCheck<'a>,
    usage: &'a Arc<Usage>,
    ignore: Ignore,
    /// The folders from the top down to the present one.
    open: Vec<String>,
    files: Vec<ChartFile>,
    seen: usize,
}

impl Walk<'_> {
    fn admit(&self, found: &Resolved) -> Result<()> {
        if path::is_within(&found.path, self.top) { Ok(()) } else { (self.check_link)(found) }
    }

    /// `prefix` is the folder's name in the chart, with a final slash.
    fn folder(&mut self, folder: String, prefix: &str) -> Result<()> {
        let files = self.run.files;
        if self.open.contains(&folder) {
            bail!(Cycle, "the link `{prefix}` in the chart `{}` leads to a folder above it", files.label(self.top));
        }
        self.open.push(folder.clone());
        for entry in files.list(&folder)? {
            self.seen += 1;
            if self.seen > MAX_FILES {
                bail!(Limit, "the chart `{}` holds more than the limit of 50,000 files", files.label(self.top));
            }
            let name = [prefix, &entry].concat();
            let Some(found) = files.resolve(&path::join(&folder, &entry))? else { continue };
            if self.ignore.excludes(&name, found.kind == FileKind::Folder) {
                continue;
            }
            self.admit(&found)?;
            match found.kind {
                FileKind::Folder => self.folder(found.path, &(name + "/"))?,
                FileKind::File => {
                    self.files.push(ChartFile { name, path: found.path, unpacked: None, usage: self.usage.clone() })
                }
            }
        }
        self.open.pop();
        Ok(())
    }
}
