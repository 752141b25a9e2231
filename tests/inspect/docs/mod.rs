//! Follows README.md and each page of docs/ as a reader would: from top to bottom, in one shell, at the top of a checkout.
//!
//! | Block | What happens to it |
//! | --- | --- |
//! | `sh`, `js` | It must succeed. A `text` block right after it is its standard output |
//! | `console` | Each `$ ` command must print the lines below it |
//! | `sh not-run:REASON` | Nothing here; a unit test of `cli` parses its `overseal` commands, as it does all others |
//! | `yaml`, `json` | It must parse. If its first line is `# PATH.yaml`, it is saved there |
//! | `rust` | rustdoc runs it, so src/api.rs must include the page |
//!
//! Any other block fails the test. `OVERSEAL_UPDATE_DOCS=1` rewrites the output that the pages show.

mod links;
mod page;
mod scene;
mod sites;

use std::{fs, thread};

use crate::support::{Tree, project_path};

#[test]
fn every_page_works_and_shows_real_output() {
    let docs = fs::read_dir(project_path("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let docs = docs.map(|name| format!("docs/{}", name.display())).filter(|name| name.ends_with(".md"));
    let start = |name: String| thread::Builder::new().name(name.clone()).spawn(move || check(&name)).unwrap();
    let readers: Vec<_> = docs.chain(["README.md".to_owned()]).map(start).collect();
    let failed = readers.into_iter().filter_map(|reader| {
        let name = reader.thread().name()?.to_owned();
        reader.join().is_err().then_some(name)
    });
    assert_eq!(failed.collect::<Vec<_>>(), [""; 0]);
}

fn check(name: &str) {
    let written = fs::read_to_string(project_path(name)).unwrap();
    let Some(real) = replay(name, &written) else { return };
    if std::env::var_os("OVERSEAL_UPDATE_DOCS").is_some() && real != written {
        fs::write(project_path(name), real).unwrap();
    } else {
        let difference = written.lines().zip(real.lines()).zip(1..).find(|((shown, printed), _)| shown != printed);
        assert!(written == real, "OVERSEAL_UPDATE_DOCS=1 would change the page, first at {difference:#?}");
    }
}

/// The page with what its commands really print. `None` if a tool is missing.
fn replay(name: &str, text: &str) -> Option<String> {
    let steps = page::steps(name, text);
    let mut real = text.to_owned();
    let outputs = if steps.is_empty() { Vec::new() } else { scene::perform(&steps)? };
    for (step, output) in steps.iter().zip(outputs).rev() {
        step.shown.clone().into_iter().for_each(|shown| real.replace_range(shown, &output));
    }
    Some(real)
}

#[test]
fn wrong_output_is_noticed() {
    let page =
        |first, second| format!("```console\n$ a=1\n$ echo $a\n{first}```\n```sh\necho 2\n```\n```text\n{second}```\n");
    assert_eq!(replay("page", &page("", "3\n")).unwrap(), page("1\n", "2\n"));
}

#[test]
fn no_block_escapes_unmarked() {
    let is_refused = |text: &'static str| std::panic::catch_unwind(|| replay("page", text)).is_err();
    assert!(!is_refused("```sh not-run:cluster\nfalse\n```\n"));
    for text in [
        "```sh\nfalse | true\ntrue\n```\n",
        "```sh not-run:slow\ntrue\n```\n",
        "```bash\ntrue\n```\n",
        "```\ntrue\n```\n",
        "- a list\n\n  ```sh\n  true\n  ```\n",
        "```text\nthe output of nothing\n```\n",
        "```yaml\n[\n```\n",
        "```rust\nfn main() {}\n```\n",
        "```sh\necho https://unknown.example.com\n```\n",
    ] {
        assert!(is_refused(text), "{text}");
    }
}

#[test]
fn the_page_of_codes_is_up_to_date() {
    let (file, expected) =
        (project_path("docs/codes.md"), Tree::new(&[]).overseal(&["check", "--explain", "all"]).success());
    if std::env::var_os("OVERSEAL_UPDATE_DOCS").is_some() {
        fs::write(file, expected).unwrap();
    } else {
        assert!(fs::read_to_string(file).unwrap() == expected, "docs/codes.md is stale; set OVERSEAL_UPDATE_DOCS=1");
    }
}
