//! Writes the TypeScript types of the operations' results, and fails if those in js/generated.ts are stale.
//!
//! `OVERSEAL_UPDATE_DOCS=1 cargo test --lib typescript` rewrites the file.

use std::collections::BTreeMap;

use ts_rs::{Config, TS, TypeVisitor};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/js/generated.ts");

const HEADER: &str =
    "// The types of results, generated from the Rust source. src/ops/tests.rs says how to update them.\n";

/// Each named type that a result holds, by its name.
struct Declarations(BTreeMap<String, String>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        let config = Config::new();
        if T::output_path().is_none() || self.0.contains_key(&T::ident(&config)) {
            return;
        }
        let declaration = format!("\n{}export {}\n", T::docs().unwrap_or_default(), T::decl(&config));
        self.0.insert(T::ident(&config), declaration);
        T::visit_dependencies(self);
    }
}

#[test]
fn the_typescript_types_are_up_to_date() {
    let mut declarations = Declarations(BTreeMap::new());
    declarations.visit::<crate::inspect::Explanation>();
    declarations.visit::<crate::inspect::Diff>();
    declarations.visit::<crate::inspect::Listing>();
    declarations.visit::<crate::inspect::Report>();
    declarations.visit::<super::render::UnitOutput>();
    let text: String = [HEADER.to_owned()].into_iter().chain(declarations.0.into_values()).collect();
    if std::env::var_os("OVERSEAL_UPDATE_DOCS").is_some() {
        std::fs::write(FILE, &text).unwrap();
    }
    assert!(std::fs::read_to_string(FILE).unwrap() == text, "js/generated.ts is stale; see {}", file!());
}
