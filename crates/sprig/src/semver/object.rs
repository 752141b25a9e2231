//! Versions in templates.

use std::cmp::Ordering;

use base::Result;
use gotemplate::{Data, Function, IntType, Object, Param, Value, failure};

use super::{Range, Version};
use crate::STRING;

pub static FUNCTIONS: &[Function] = &[
    Function::new("semver", &[STRING], |_, args| {
        Ok(Value::object(Parsed { version: parse(&args[0])?, original: args[0].text().into(), is_pointer: true }))
    }),
    Function::new("semverCompare", &[STRING, STRING], |_, args| {
        let range = Range::parse(&args[0].text()).map_err(|why| failure(format!("{why}: {:?}", args[0].text())))?;
        Ok(range.contains(&parse(&args[1])?).into())
    }),
];

const POINTER: &str = "*semver.Version";
const OTHER: &[Param] = &[Param::named(POINTER)];

static METHODS: &[Function] = &[
    Function::new("Major", &[], |_, args| Ok(unsigned(this(&args[0])?.version.major))),
    Function::new("Minor", &[], |_, args| Ok(unsigned(this(&args[0])?.version.minor))),
    Function::new("Patch", &[], |_, args| Ok(unsigned(this(&args[0])?.version.patch))),
    Function::new("Prerelease", &[], |_, args| Ok(this(&args[0])?.version.prerelease.as_str().into())),
    Function::new("Metadata", &[], |_, args| Ok(this(&args[0])?.version.metadata.as_str().into())),
    Function::new("Original", &[], |_, args| Ok(this(&args[0])?.original.as_str().into())),
    Function::new("String", &[], |_, args| Ok(this(&args[0])?.version.to_string().into())),
    Function::new("Compare", OTHER, |_, args| Ok(Value::int(order(args)? as i64))),
    Function::new("Equal", OTHER, |_, args| Ok(order(args)?.is_eq().into())),
    Function::new("LessThan", OTHER, |_, args| Ok(order(args)?.is_lt().into())),
    Function::new("LessThanEqual", OTHER, |_, args| Ok(order(args)?.is_le().into())),
    Function::new("GreaterThan", OTHER, |_, args| Ok(order(args)?.is_gt().into())),
    Function::new("GreaterThanEqual", OTHER, |_, args| Ok(order(args)?.is_ge().into())),
    Function::new("IncMajor", &[], |_, args| changed(args, |old| format!("{}", u128::from(old.major) + 1))),
    Function::new("IncMinor", &[], |_, args| {
        changed(args, |old| format!("{}.{}", old.major, u128::from(old.minor) + 1))
    }),
    Function::new("IncPatch", &[], |_, args| {
        changed(args, |old| {
            format!("{}.{}.{}", old.major, old.minor, u128::from(old.patch) + u128::from(old.prerelease.is_empty()))
        })
    }),
    Function::new("SetPrerelease", &[STRING], |_, args| {
        changed(args, |old| Version { prerelease: args[1].text().into(), ..old.clone() }.to_string())
    }),
    Function::new("SetMetadata", &[STRING], |_, args| {
        changed(args, |old| Version { metadata: args[1].text().into(), ..old.clone() }.to_string())
    }),
];

struct Parsed {
    version: Version,
    original: String,
    is_pointer: bool,
}

impl Object for Parsed {
    fn type_name(&self) -> &'static str {
        if self.is_pointer { POINTER } else { &POINTER[1..] }
    }

    fn fields(&self) -> Vec<(&'static str, Value)> {
        let Version { major, minor, patch, prerelease, metadata } = self.version.clone();
        let numbers =
            [("major", major), ("minor", minor), ("patch", patch)].map(|(name, number)| (name, unsigned(number)));
        let texts = [("pre", prerelease), ("metadata", metadata), ("original", self.original.clone())];
        numbers.into_iter().chain(texts.map(|(name, text)| (name, text.into()))).collect()
    }

    fn methods(&self) -> &'static [Function] {
        METHODS
    }

    fn string(&self) -> Option<String> {
        Some(self.version.to_string())
    }

    fn json(&self) -> Option<Value> {
        self.string().map(Value::from)
    }
}

fn parse(text: &Value) -> Result<Version> {
    Version::parse(&text.text()).map_err(|why| failure(format!("{why}: {:?}", text.text())))
}

fn this(value: &Value) -> Result<&Parsed> {
    value.as_object().ok_or_else(|| failure("expected a version"))
}

fn unsigned(number: u64) -> Value {
    Data::Int(number as i64, IntType::Uint64).into()
}

fn order(args: &[Value]) -> Result<Ordering> {
    Ok(this(&args[0])?.version.cmp(&this(&args[1])?.version))
}

fn changed(args: &[Value], change: impl Fn(&Version) -> String) -> Result<Value> {
    let old = this(&args[0])?;
    let version = parse(&change(&old.version).into())?;
    let original = format!("{}{version}", if old.original.starts_with('v') { "v" } else { "" });
    Ok(Value::object(Parsed { version, original, is_pointer: false }))
}
