//! The commands that git runs for SOPS files, and the one that tells it to.

use base::Code;

use super::flags::OpenFlags;
use crate::cli::console::{Console, Exit, Outcome};
use crate::cli::platform::Machine;
#[cfg(feature = "native")]
use crate::native::git::{self, Checkout};
use crate::ops::sops::{self as ops, Decrypt, Merge, Product, SopsFile, SopsFiles};
use crate::sops::is_encrypted;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  overseal git-setup '*.enc.yaml' '*.enc.env'
  overseal git-setup")]
pub struct GitSetup {
    /// Patterns for .gitattributes [default: each SOPS file that has no driver yet]
    patterns: Vec<String>,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  overseal git-merge base.yaml ours.yaml theirs.yaml db.enc.yaml")]
pub struct GitMerge {
    /// The version that both sides come from
    base: String,
    /// Our version, which gets the result
    ours: String,
    /// Their version
    theirs: String,
    /// The file's own path, which gives its format
    path: String,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  overseal git-show db.enc.yaml")]
pub struct GitShow {
    /// The file. One that is not a SOPS file, or that no key decrypts, is printed as it is
    file: String,
}

#[cfg(feature = "native")]
impl GitSetup {
    pub fn run(self, console: &Console, machine: &Machine) -> Outcome<Product> {
        let fail = |fault| console.fail(&fault);
        let checkout = Checkout::containing(&machine.files.working_folder()).map_err(fail)?;
        let mut patterns = self.patterns;
        if patterns.is_empty() {
            let everything = SopsFiles { paths: vec![checkout.top.clone()], ..SopsFiles::default() };
            let found = console.report(ops::find_files(&machine.services, &*machine.files, &everything))?;
            patterns = checkout.patterns_for(&found).map_err(fail)?;
        }
        Ok(Product { text: checkout.set_up_drivers(&patterns).map_err(fail)?.into_bytes().into(), changes: Vec::new() })
    }
}

#[cfg(feature = "native")]
impl GitMerge {
    pub fn run(self, console: &Console, machine: &Machine) -> Outcome {
        let read = |file: &String| console.read(Some(file));
        let (base, ours, theirs) = (read(&self.base)?, read(&self.ours)?, read(&self.theirs)?);
        // A pattern may cover other files too.
        if !is_encrypted(&self.path, &ours) && !is_encrypted(&self.path, &theirs) {
            let is_clean =
                git::merge_lines(&self.base, &self.ours, &self.theirs).map_err(|fault| console.fail(&fault))?;
            return if is_clean { Ok(()) } else { Err(Exit(1)) };
        }
        let file =
            SopsFile { path: self.path, content: Some(ours.into()), output: Some(self.ours), ..SopsFile::default() };
        let merged = console.report(ops::merge(&machine.services, &*machine.files, &Merge { file, base, theirs }))?;
        console.apply(&merged.product.changes)?;
        merged.conflict.map_or(Ok(()), |conflict| Err(console.fail(&conflict)))
    }
}

impl GitShow {
    /// A failure would end the whole `git diff`, so a file that does not decrypt is shown encrypted.
    pub fn run(self, console: &Console, machine: &Machine) -> Outcome<Product> {
        let request = Decrypt { file: OpenFlags::default().read(console, &self.file)?, extract: None };
        let outcome = ops::decrypt(&machine.services, &*machine.files, &request);
        let is_expected = |code| [Code::SopsNotEncrypted, Code::SopsNoKey].iter().any(|it| it.as_str() == code);
        for diagnostic in outcome.diagnostics.iter().filter(|diagnostic| !is_expected(diagnostic.code)) {
            console.show(diagnostic);
        }
        Ok(outcome.value.unwrap_or(Product { text: request.file.content.unwrap_or_default(), changes: Vec::new() }))
    }
}
