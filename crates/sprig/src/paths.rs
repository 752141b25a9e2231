//! Paths with slashes. The `os` forms are those of Unix.

use base::path;
use gotemplate::Function;

use crate::STRING;

const BASE: Function = Function::new("base", &[STRING], |_, args| {
    let text = args[0].text();
    Ok(text.rsplit('/').find(|name| !name.is_empty()).unwrap_or(if text.is_empty() { "." } else { "/" }).into())
});
const DIR: Function =
    Function::new("dir", &[STRING], |_, args| Ok(path::clean(args[0].text().trim_end_matches(|c| c != '/')).into()));
const CLEAN: Function = Function::new("clean", &[STRING], |_, args| Ok(path::clean(&args[0].text()).into()));
const EXT: Function = Function::new("ext", &[STRING], |_, args| {
    let text = args[0].text();
    Ok(text.rfind(['.', '/']).map(|at| &text[at..]).filter(|tail| tail.starts_with('.')).unwrap_or_default().into())
});
const IS_ABS: Function = Function::new("isAbs", &[STRING], |_, args| Ok(args[0].bytes().starts_with(b"/").into()));

pub static FUNCTIONS: &[Function] = &[
    BASE,
    BASE.named("osBase"),
    DIR,
    DIR.named("osDir"),
    CLEAN,
    CLEAN.named("osClean"),
    EXT,
    EXT.named("osExt"),
    IS_ABS,
    IS_ABS.named("osIsAbs"),
];
