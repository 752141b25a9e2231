//! The template functions of Sprig 3.3.0, with its results, types and errors.
//!
//! They read no environment, file or network: `env` and `expandenv` do not exist, `getHostByName` gives an empty
//! string, and the local time zone is UTC. The time and random bytes come from the [`gotemplate::Host`]. Where Go's
//! order of map keys is random, the order here is sorted.

#[macro_use]
extern crate base;

mod case;
mod convert;
mod crypto;
mod decimal;
mod defaults;
mod dicts;
mod encodings;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
pub mod json;
mod lists;
mod lossless;
mod numbers;
mod paths;
mod random;
mod regex;
pub mod semver;
mod strings;
#[cfg(test)]
mod tests;
mod time;
mod url;
mod wrap;

pub use convert::to_string;
use gotemplate::{Functions, Param};

const ANY: Param = Param::ANY;
const INT: Param = Param::INT;
const STRING: Param = Param::STRING;
/// Any value, of which the function reads only type and emptiness.
const ITEM: Param = Param::ANY.carried();
/// A string whose marks the function carries into its result.
const TEXT: Param = Param::STRING.carried();

/// Go's builtins and all of Sprig.
pub fn functions() -> Functions {
    let tables = [
        case::FUNCTIONS,
        convert::FUNCTIONS,
        crypto::FUNCTIONS,
        decimal::FUNCTIONS,
        defaults::FUNCTIONS,
        dicts::FUNCTIONS,
        encodings::FUNCTIONS,
        json::FUNCTIONS,
        lists::FUNCTIONS,
        numbers::FUNCTIONS,
        paths::FUNCTIONS,
        random::FUNCTIONS,
        regex::FUNCTIONS,
        semver::FUNCTIONS,
        strings::FUNCTIONS,
        time::FUNCTIONS,
        url::FUNCTIONS,
        wrap::FUNCTIONS,
    ];
    tables.into_iter().fold(Functions::builtin(), Functions::with)
}
