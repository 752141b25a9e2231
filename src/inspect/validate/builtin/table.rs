//! The built-in kinds and their types, read on first use from what scripts/kubernetes-schemas.ts wrote.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::inspect::validate::rules::{self, Rule};

pub static TABLE: LazyLock<Table> = LazyLock::new(|| Table::parse(include_str!("types.txt")));

pub struct Table {
    pub oldest: u8,
    pub newest: u8,
    pub kinds: Vec<Kind>,
    types: FxHashMap<&'static str, Type>,
}

pub struct Kind {
    pub api_version: &'static str,
    pub is_namespaced: bool,
    /// Its name is the kind.
    pub root: Member,
}

pub struct Type {
    /// Sorted by name, which repeats where a field's type differs between versions.
    members: Vec<Member>,
    pub rule: Option<Rule>,
}

/// A field of a type.
#[derive(Clone, Copy)]
pub struct Member {
    pub name: &'static str,
    /// In the table's notation.
    pub shape: &'static str,
    /// One bit for each minor version that has it, from the oldest.
    versions: u32,
}

impl Table {
    fn parse(text: &'static str) -> Table {
        let mut table = Table { oldest: 0, newest: 0, kinds: Vec::new(), types: FxHashMap::default() };
        for line in text.lines() {
            let mut words = line.split(' ');
            let (Some(head), Some(name)) = (words.next(), words.next()) else { continue };
            let oldest = table.oldest;
            let members = words.clone().filter_map(|word| Member::parse(word, oldest));
            match head {
                "versions" => {
                    table.oldest = name.parse().unwrap_or_default();
                    table.newest = words.next_back().unwrap_or(name).parse().unwrap_or_default();
                }
                "cluster" | "namespaced" => {
                    let is_namespaced = head == "namespaced";
                    table.kinds.extend(members.map(|root| Kind { api_version: name, is_namespaced, root }));
                }
                "type" => {
                    let mut members: Vec<_> = members.collect();
                    members.sort_by_key(|member| member.name);
                    table.types.insert(name, Type { members, rule: None });
                }
                _ => {}
            }
        }
        for (name, rule) in rules::all() {
            table.types.entry(name).and_modify(|known| known.rule = Some(rule));
        }
        table
    }

    pub fn type_named(&self, name: &str) -> Option<&Type> {
        self.types.get(name)
    }
}

impl Type {
    pub fn members(&self, minor: u8) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(move |member| member.is_in(minor))
    }

    /// The field `name`, in each version that has it.
    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Member> {
        let first = self.members.partition_point(|member| member.name < name);
        self.members[first..].iter().take_while(move |member| member.name == name)
    }
}

impl Member {
    fn parse(word: &'static str, oldest: u8) -> Option<Member> {
        let (name, rest) = word.split_once(':')?;
        let Some((shape, minors)) = rest.split_once('@') else {
            return Some(Member { name, shape: rest, versions: u32::MAX });
        };
        let versions = minors.split(',').filter_map(|minor| Some(1 << (minor.parse::<u8>().ok()? - oldest))).sum();
        Some(Member { name, shape, versions })
    }

    /// A version outside the table counts as the nearest one in it.
    pub fn is_in(&self, minor: u8) -> bool {
        self.versions & 1 << (minor.clamp(TABLE.oldest, TABLE.newest) - TABLE.oldest) != 0
    }

    /// The first minor version that has it, as far as the table goes back.
    pub fn since(&self) -> u8 {
        TABLE.oldest + self.versions.trailing_zeros() as u8
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_hangs_on_a_type_of_its_own() {
        let mut seen = rustc_hash::FxHashSet::default();
        for (name, _) in rules::all() {
            assert!(TABLE.type_named(name).is_some() && seen.insert(name), "{name}");
        }
    }
}
