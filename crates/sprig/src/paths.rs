//! Paths with slashes. The `os` forms are those of Unix.

use base::path;
use gotemplate::Function;

use crate::STRING;
use crate::lossless::{text, value};

const BASE: Function = Function::new("base", &[STRING], |_, args| {
    let path = text(&args[0]);
    Ok(value(path.rsplit('/').find(|name| !name.is_empty()).unwrap_or(if path.is_empty() { "." } else { "/" })))
});
const DIR: Function =
    Function::new("dir", &[STRING], |_, args| Ok(value(&path::clean(text(&args[0]).trim_end_matches(|c| c != '/')))));
const CLEAN: Function = Function::new("clean", &[STRING], |_, args| Ok(value(&path::clean(&text(&args[0])))));
const EXT: Function = Function::new("ext", &[STRING], |_, args| {
    let path = text(&args[0]);
    Ok(value(path.rfind(['.', '/']).map(|at| &path[at..]).filter(|tail| tail.starts_with('.')).unwrap_or_default()))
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
