//! Finds the name that a misspelt one was meant to be.

pub fn nearest<'a>(given: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = given.to_lowercase();
    let allowed_edits = (wanted.chars().count() / 3).clamp(1, 4);
    candidates
        .into_iter()
        .filter(|candidate| *candidate != given && candidate.len().abs_diff(given.len()) <= 4 * allowed_edits)
        .map(|candidate| (strsim::osa_distance(&wanted, &candidate.to_lowercase()), candidate))
        .filter(|(edits, _)| *edits <= allowed_edits)
        .min()
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn suggests_only_near_names() {
        assert_eq!(nearest("resouces", ["replicas", "resources"]), Some("resources"));
        assert_eq!(nearest("volumes", ["replicas", "resources"]), None);
    }
}
