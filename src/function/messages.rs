//! Makes a message fit for the Kptfile, into which newer versions of kpt copy it, and which is committed.

use super::package::Package;
use crate::host::{Diagnostic, Place};

/// Leaves out the text of each file that only this machine has. Such a file may be one that git ignores.
pub fn hide_local_text(diagnostic: &mut Diagnostic, package: &Package) {
    let is_local = |place: &Place| place.line.is_some() && !package.carries(&place.file);
    for place in diagnostic.notes.iter_mut().filter_map(|note| note.place.as_mut()).filter(|place| is_local(place)) {
        place.snippet = None;
    }
    if let Some(place) = diagnostic.place.as_mut().filter(|place| is_local(place)) {
        place.snippet = None;
        diagnostic.message = format!("there is a fault in `{}`, which is neither sent by kpt nor packed", place.file);
        (diagnostic.resource, diagnostic.field) = (None, None);
        diagnostic.notes.clear();
        diagnostic.hints = vec!["`overseal build` shows the cause, which kpt would copy into the Kptfile".to_owned()];
    }
}

/// Writes `~` for the folder `home`.
pub fn hide_home(diagnostic: &mut Diagnostic, home: &str) {
    let home = home.trim_end_matches('/');
    let Diagnostic { message, place, notes, trace, hints, .. } = diagnostic;
    let mut texts = vec![message];
    let mut places: Vec<&mut Place> = place.iter_mut().chain(trace).collect();
    for note in notes {
        texts.push(&mut note.message);
        places.extend(&mut note.place);
    }
    texts.extend(places.into_iter().map(|place| &mut place.file).chain(hints));
    for text in texts.into_iter().filter(|_| home.starts_with('/')) {
        *text = shorten(text, home);
    }
}

fn shorten(text: &str, home: &str) -> String {
    let continues_name = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
    let mut parts = text.split(home);
    let mut shortened = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        shortened += if shortened.ends_with(continues_name) || part.starts_with(continues_name) { home } else { "~" };
        shortened += part;
    }
    shortened
}

#[test]
fn only_a_whole_path_is_the_home_folder() {
    assert_eq!(shorten("`/root/a`, /root, /rootfs, app/root", "/root"), "`~/a`, ~, /rootfs, app/root");
}
