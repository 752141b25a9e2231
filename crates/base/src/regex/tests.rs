use super::*;

fn first<'a>(pattern: &str, text: &'a str) -> Option<&'a str> {
    let regex = Regex::new(pattern).unwrap_or_else(|error| panic!("{pattern}: {error}"));
    regex.find_all(text).next().map(|range| &text[range])
}

#[test]
fn patterns_match_as_in_go() {
    for (pattern, text, expected) in [
        (r"[\w-.]+", "/a-b.c/", Some("a-b.c")),
        (r"[^[]+", "[ab[", Some("ab")),
        (r"[]a]+", "x]a", Some("]a")),
        (r"[+--a]+", "x,-a", Some(",-a")),
        (r"[a&&b~~]+", "a&~b", Some("a&~b")),
        (r"[[:^alpha:][:upper:]]+", "a1Bc", Some("1B")),
        (r"x{,2}|{{y}}", "xx {{y}}", Some("{{y}}")),
        (r"x{01}", "x{01}", Some("x{01}")),
        (r"\Qa.\E+\<\_", "ab a..<_", Some("a..<_")),
        (r"\101\x42\x{43}\0", "ABC\0", Some("ABC\0")),
        (r"\b{2}a^*", "ba a", Some("a")),
        (r"a*(?i)*B", "aab", Some("aab")),
        (r"(?U)a+|(?-U:b+)", "aab", Some("a")),
        (r"(?i)straße é", "STRAẞE É", Some("STRAẞE É")),
        (r"(?i)[j-l]+σ", "K\u{212a}ς", Some("K\u{212a}ς")),
        (r"(?i)[^k]", "kK\u{212a}", None),
        (r"(?i)i", "ıİ", None),
        (r"(a(?i)b)c", "aBC aBc", Some("aBc")),
        (r"\pL+\p{Nd}\P{^Greek}", "-éa٣λ", Some("éa٣λ")),
        (r"[\p{Han}\p{Uppercase_Letter}]+", "a漢Éb", Some("漢É")),
        (r"\w|\d|\s", "é٣\x0b", None),
        (r"[^\x00-\x{10FFFF}]|\x{d800}", "a", None),
        (r"^b$", "a\nb\n", None),
        (r"(?ms)^b.c$", "a\nb\nc\n", Some("b\nc")),
    ] {
        assert_eq!(first(pattern, text), expected, "{pattern}");
    }
}

#[test]
fn what_go_refuses_is_refused() {
    let patterns = r"a** a++ a?*  a{2}{3} * (+) a|? a{1001} a{2,1} (a{40}){40} (?x)a (?=a) (?<!a) (?i-) (?P<a-b>c) ( )
        [a [b-a] [a-\d] [[:foo:]] [\b] \1 \8 \e \u0041 \Z \C \E \xg \x{110000} \é \p{Foo} \p{L \p \";
    for pattern in patterns.split_whitespace() {
        assert!(Regex::new(pattern).is_err(), "{pattern}");
    }
    assert_eq!(Regex::new(&"(a)".repeat(5000)).unwrap_err(), TOO_LARGE);
    assert_eq!(Regex::new(&["(?:".repeat(50_000), ")".repeat(50_000)].concat()).unwrap_err(), TOO_LARGE);
}

#[test]
fn a_replacement_names_groups_as_in_go() {
    let regex = Regex::new("(?P<n>x)?(?<n>a)(b)").unwrap();
    let found = regex.matches("ab").next().unwrap();
    assert_eq!(found.expand("$n ${3}x $3x $03 $$ $ ${3 $0$").collect::<String>(), "a bx   $ $ ${3 ab$");
}

#[test]
fn an_escaped_text_matches_itself() {
    let text: String = (' '..='~').collect();
    assert_eq!(first(&escape(&text), &text), Some(&*text));
}
