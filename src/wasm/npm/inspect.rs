//! The operations that show what a build does. They are never inlined, so that scripts/seldom-used.ts can move them.

use base::Result;

use super::Yield;
use super::request::Request;
use crate::host::Session;
use crate::inspect::{self, Pair, Query};

#[inline(never)]
pub fn explain(session: &Session, request: &Request) -> Result<Yield> {
    let query =
        Query { resource: request.resource.clone(), field: request.field.clone(), show_secrets: request.show_secrets };
    Ok(Yield::of(&inspect::explain(session, &request.options(), &request.target(&request.path), &query)?))
}

#[inline(never)]
pub fn diff(session: &Session, request: &Request) -> Result<Yield> {
    let pair = Pair { before: Some(request.target(&request.before)), after: Some(request.target(&request.after)) };
    Ok(Yield::of(&inspect::diff(session, &request.options(), &[pair], request.show_secrets)?))
}

#[inline(never)]
pub fn check(session: &Session, request: &Request) -> Result<Yield> {
    let paths: Vec<String> = request.paths.iter().map(|path| request.absolute(path)).collect();
    Ok(Yield::of(&inspect::check(session, &request.options(), &paths, &|_, _| {})?))
}
