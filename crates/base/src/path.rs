//! Slash-separated paths, handled as text: the core has no file system to ask.

pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/')
}

/// Removes `.`, `..` and repeated slashes. A relative path keeps its leading `..` segments.
pub fn clean(path: &str) -> String {
    let start = String::with_capacity(path.len() + 1) + if is_absolute(path) { "/" } else { "" };
    follow(start, path)
}

/// `path` as seen from `folder`. An absolute `path` stands for itself.
pub fn join(folder: &str, path: &str) -> String {
    let is_clean = |folder: &str| {
        let bytes = folder.as_bytes();
        // No early exit, so that the compiler can use vector instructions.
        let pairs = bytes.iter().zip(&bytes[1..]);
        let is_doubtful = pairs.fold(false, |found, (&a, &b)| found | (a == b'/') & matches!(b, b'.' | b'/'));
        !is_doubtful && !folder.ends_with('/')
    };
    if is_absolute(path) {
        clean(path)
    } else if is_absolute(folder) && is_clean(folder) {
        follow(String::with_capacity(folder.len() + 1 + path.len()) + folder, path)
    } else {
        clean(&[folder, "/", path].concat())
    }
}

/// Walks `path` from `reached`, which is clean or empty.
fn follow(mut reached: String, path: &str) -> String {
    let mut start = 0;
    for length in path.as_bytes().split(|&byte| byte == b'/').map(<[u8]>::len) {
        match &path[start..start + length] {
            "" | "." => {}
            ".." if reached == "/" => {}
            ".." if !matches!(file_name(&reached), "" | "..") => {
                reached.truncate(last_slash(&reached).map_or(0, |slash| slash.max(1)));
            }
            segment => {
                if !matches!(reached.as_str(), "" | "/") {
                    reached.push('/');
                }
                reached.push_str(segment);
            }
        }
        start += length + 1;
    }
    if reached.is_empty() { reached + "." } else { reached }
}

/// Faster than `rfind` on texts as short as paths.
pub fn last_slash(path: &str) -> Option<usize> {
    path.bytes().rposition(|byte| byte == b'/')
}

pub fn parent(path: &str) -> &str {
    last_slash(path).map_or(".", |slash| &path[..slash.max(1)])
}

/// `path`, and then each folder above it up to the top.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |each| Some(parent(each)).filter(|up| up != each))
}

pub fn file_name(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    last_slash(path).map_or(path, |slash| &path[slash + 1..])
}

/// Whether `path` is `folder` or is below it. Both are clean.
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
        assert_eq!(clean("a/.."), ".");
        assert_eq!(clean("../../é/.."), "../..");
    }

    #[test]
    fn joining_cleans_both_parts() {
        assert_eq!(join("/a/b", "../c/./d/"), "/a/c/d");
        assert_eq!(join("/a", "../../c"), "/c");
        assert_eq!(join("/a/../.b//", "c"), "/.b/c");
        assert_eq!(join("/", "c"), "/c");
        assert_eq!(join("a", "../../c"), "../c");
        assert_eq!(join("/a", "/b/.."), "/");
    }

    #[test]
    fn ancestors_end_at_the_top() {
        assert_eq!(Vec::from_iter(ancestors("/a/b")), ["/a/b", "/a", "/"]);
        assert_eq!(Vec::from_iter(ancestors("/")), ["/"]);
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
