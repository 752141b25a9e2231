//! The env files of generators: `KEY=value` lines, with no quoting or expansion.

pub struct EnvLine<'a> {
    pub key: &'a str,
    pub value: &'a str,
    /// The line has no `=`.
    pub is_bare: bool,
    /// Where the key starts.
    pub offset: usize,
}

pub fn parse_env_file(text: &str) -> impl Iterator<Item = EnvLine<'_>> {
    let mut end = 0;
    text.split_inclusive('\n').filter_map(move |whole| {
        end += whole.len();
        let rest = whole.trim_start();
        // kustomize would make a key of `export A`, which no cluster takes.
        let exported = rest.strip_prefix("export").filter(|after| after.starts_with([' ', '\t'])).map(str::trim_start);
        let rest = exported.filter(|after| !after.is_empty() && !after.starts_with('=')).unwrap_or(rest);
        let line = rest.strip_suffix('\n').unwrap_or(rest);
        let line = line.strip_suffix('\r').unwrap_or(line);
        let (key, value) = line.split_once('=').unwrap_or((line, ""));
        (!key.is_empty() && !key.starts_with('#')).then_some(EnvLine {
            key,
            value,
            is_bare: key.len() == line.len(),
            offset: end - rest.len(),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::parse_env_file;

    #[test]
    fn takes_values_literally() {
        let text = "# note\r\n  A=\"b\" # c\r\nexport B=x=y\nBARE\n=nameless\n\nexport=1";
        let lines: Vec<_> = parse_env_file(text).map(|line| (line.key, line.value, line.offset)).collect();
        assert_eq!(lines, [("A", "\"b\" # c", 10), ("B", "x=y", 28), ("BARE", "", 34), ("export", "1", 50)]);
    }
}
