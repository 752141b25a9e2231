//! Slash-separated paths, handled as text: the core has no file system to ask.

pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/')
}

/// Removes `.`, `..` and repeated slashes. A relative path keeps its leading `..` segments.
pub fn clean(path: &str) -> String {
    let mut kept: Vec<&str> = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." if kept.last().is_some_and(|last| *last != "..") => drop(kept.pop()),
            ".." if is_absolute(path) => {}
            _ => kept.push(segment),
        }
    }
    match (is_absolute(path), kept.is_empty()) {
        (true, _) => format!("/{}", kept.join("/")),
        (false, true) => ".".to_owned(),
        (false, false) => kept.join("/"),
    }
}

/// `path` as seen from `folder`. An absolute `path` stands for itself.
pub fn join(folder: &str, path: &str) -> String {
    if is_absolute(path) { clean(path) } else { clean(&format!("{folder}/{path}")) }
}

pub fn parent(path: &str) -> &str {
    match path.rfind('/') {
        Some(0) => "/",
        Some(slash) => &path[..slash],
        None => ".",
    }
}

pub fn file_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

/// Whether `path` is `folder` or lies below it. Both are clean.
pub fn is_within(path: &str, folder: &str) -> bool {
    folder == "/" || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The way from `folder` to `path`. Both are clean and absolute.
pub fn relative(path: &str, folder: &str) -> String {
    let mut down = path.split('/').filter(|segment| !segment.is_empty()).peekable();
    let mut up = folder.split('/').filter(|segment| !segment.is_empty()).peekable();
    while down.peek().is_some() && down.peek() == up.peek() {
        down.next();
        up.next();
    }
    clean(&up.map(|_| "..").chain(down).collect::<Vec<_>>().join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cleans_lexically() {
        assert_eq!(clean("/a/./b//../c/"), "/a/c");
        assert_eq!(clean("/../a"), "/a");
        assert_eq!(clean("a/../../b"), "../b");
        assert_eq!(clean(""), ".");
    }

    #[test]
    fn containment_goes_by_whole_segments() {
        assert!(is_within("/a/b", "/a"));
        assert!(is_within("/a", "/a"));
        assert!(!is_within("/ab", "/a"));
    }

    #[test]
    fn relative_paths_climb_and_descend() {
        assert_eq!(relative("/a/base/x.yaml", "/a/overlays/prod"), "../../base/x.yaml");
        assert_eq!(relative("/a", "/a"), ".");
    }
}
