//! The rounds of `overseal edit`: run the editor, save what it gives, and keep what cannot be saved.

use std::io::{self, IsTerminal, Write};

use base::{Code, Fault, Result, path};

use super::editor::{Edited, Editor};
use super::unsaved::Unsaved;
use crate::cli::console::Console;
use crate::host::Run;
use crate::native::files::{self, Access, Earlier, Replacement};
use crate::native::signals::Hold;
use crate::sops::{Draft, Secret};

pub struct Editing<'a> {
    /// As the user named it.
    pub file: &'a str,
    /// What the file held when it was read. `None` for a new file.
    pub encrypted: Option<Secret>,
    pub draft: Draft,
    pub clear: Secret,
    /// Write the file even if the text is unchanged.
    pub always_saves: bool,
}

impl Editing<'_> {
    /// Tells whether the file was written.
    pub fn run(&self, run: &Run, console: &Console) -> Result<bool> {
        // Better to learn this now than after typing.
        files::check_writable(self.file)?;
        let (editor, mut unsaved) = (Editor::find()?, Unsaved::default());
        let mut text = self.clear.clone();
        loop {
            let hold = Hold::start();
            let verdict;
            Edited { text, verdict } = editor.edit(path::file_name(self.file), &text, &hold)?;
            let fault = match verdict.and_then(|()| self.save(run, &text)) {
                Ok(is_written) => {
                    unsaved.discard();
                    return Ok(is_written);
                }
                Err(fault) => fault,
            };
            let is_final = matches!(fault.code, Code::Editor | Code::FileChanged | Code::FileExists);
            let fault = self.keep(run, fault.note(format!("`{}` is unchanged", self.file)), &text, &mut unsaved);
            if !hold.is_signalled() && (is_final || !io::stdin().is_terminal()) {
                return Err(fault);
            }
            console.conclude::<()>(run, Err(fault)).ok();
            drop(hold);
            if !wants_another_try() {
                bail!(EditAbandoned, "`{}` is unchanged", self.file);
            }
        }
    }

    fn save(&self, run: &Run, text: &Secret) -> Result<bool> {
        if *text == self.clear && !self.always_saves {
            return Ok(false);
        }
        let earlier = self.encrypted.as_ref().map_or(Earlier::Nothing, |content| Earlier::Content(&content[..]));
        let content = &self.draft.encrypt(run, text)?;
        files::replace_all(&[Replacement { path: self.file, content, access: Access::Usual, earlier }]).map(|()| true)
    }

    /// Stores `text`, and adds to `fault` where it is.
    fn keep(&self, run: &Run, fault: Fault, text: &Secret, unsaved: &mut Unsaved) -> Fault {
        if *text == self.clear || text.is_empty() {
            return fault;
        }
        let encrypted = self.draft.as_binary().encrypt(run, text);
        match encrypted.and_then(|encrypted| unsaved.keep(path::file_name(self.file), &encrypted)) {
            Ok(kept) => fault.hint(format!(
                "your text is kept, encrypted; `overseal decrypt {}` prints it",
                shell_words::quote(kept)
            )),
            Err(cause) => fault.note(format!("your text could not be kept: {}", cause.message)),
        }
    }
}

fn wants_another_try() -> bool {
    write!(io::stderr(), "Edit again? [Y/n] ").ok();
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).is_ok_and(|length| length > 0) && !answer.trim().starts_with(['n', 'N'])
}
