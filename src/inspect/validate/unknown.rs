//! What to say of a field that a schema lacks: it is misspelt, or it stands at the wrong depth.

use base::nearest;

/// The names that fit at a field's place and around it.
pub struct Surroundings<'a> {
    pub here: Vec<&'a str>,
    /// For each field here that has fields or a list of such: its name and theirs, and whether the object has it.
    pub below: Vec<(&'a str, Vec<&'a str>, bool)>,
    /// For each enclosing map, from the inside out: the key that leads from it towards here, and its fields.
    pub above: Vec<(&'a str, Vec<&'a str>)>,
}

impl Surroundings<'_> {
    pub fn hint(&self, name: &str) -> Option<String> {
        let near = nearest(name, self.here.iter().copied());
        let below = |must_exist: bool| {
            let (parent, ..) =
                self.below.iter().find(|(_, names, exists)| names.contains(&name) && (*exists || !must_exist))?;
            Some(format!("`{name}` belongs under `{parent}`; check its indentation"))
        };
        let above = || {
            let (sibling, _) = self.above.iter().find(|(_, names)| names.contains(&name))?;
            Some(format!("`{name}` belongs further out, beside `{sibling}`; check its indentation"))
        };
        let suggestion = |near| format!("did you mean `{near}`?");
        (near.filter(|near| near.eq_ignore_ascii_case(name)).map(suggestion))
            .or_else(|| below(true))
            .or_else(above)
            .or_else(|| near.map(suggestion))
            .or_else(|| below(false))
    }
}
