//! The operations that show what a build does. They are never inlined, so that scripts/seldom-used.ts can move them.

use base::Result;

use super::Yield;
use super::request::Request;
use crate::inspect::{self, Pair, Query};
use crate::kustomize::build::Builder;

#[inline(never)]
pub fn explain(builder: &Builder, request: &Request) -> Result<Yield> {
    let query =
        Query { resource: request.resource.clone(), field: request.field.clone(), show_secrets: request.show_secrets };
    Ok(Yield::of(&inspect::explain(builder, &request.target(&request.path), &query)?))
}

#[inline(never)]
pub fn diff(builder: &Builder, request: &Request) -> Result<Yield> {
    let pair = Pair { before: Some(request.target(&request.before)), after: Some(request.target(&request.after)) };
    Ok(Yield::of(&inspect::diff(builder, &[pair], request.show_secrets)?))
}

#[inline(never)]
pub fn check(builder: &Builder, request: &Request) -> Result<Yield> {
    let paths: Vec<String> = request.paths.iter().map(|path| request.absolute(path)).collect();
    Ok(Yield::of(&inspect::check(builder, &paths, &inspect::CheckSettings::default(), &|_, _| {})?))
}

#[inline(never)]
pub fn clear_secrets(builder: &Builder, request: &Request) -> Result<Yield> {
    let paths: Vec<String> = request.paths.iter().map(|path| request.absolute(path)).collect();
    Ok(Yield::of(&inspect::clear_secrets(builder.run, &builder.services.keys, &paths)?))
}
