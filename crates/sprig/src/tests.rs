//! The expected texts are those of helm 4.2.0. tests/helm/templates compares far more with helm itself.

use base::Code;
use chacha20::ChaCha20Rng;
use chacha20::rand_core::{Rng, SeedableRng};

fn render(text: &str) -> base::Result<String> {
    crate::fuzz::render_masked(text.as_bytes(), false).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

#[track_caller]
fn assert_all(cases: &[(&str, &str)]) {
    for (pipeline, expected) in cases {
        assert_eq!(render(&format!("{{{{ {pipeline} }}}}")).as_deref(), Ok(*expected), "{pipeline}");
    }
}

#[test]
fn functions_give_sprigs_results() {
    assert_all(&[
        (
            r#"list (trunc -2 "abc") (substr 1 9 "abc") (trimAll "é-" "-éaé") (abbrevboth 6 10 "the quick brown fox")"#,
            "[bc bc a ...ick ...]",
        ),
        (
            r#"list (snakecase "HTTPServer2xx") (kebabcase "a_b C") (camelcase "http_SERVER") (title "ßa b.c")"#,
            "[http_server_2xx a-b-c HttpServer ßa B.C]",
        ),
        (r#"regexFind "a." (base "/a\xffb") | quote"#, r#""a\xff""#),
        (r#""a\nb" | nindent 2 | quote"#, r#""\n  a\n  b""#),
        (
            r#"list (int "010") (int "1.5") (int "2.00") (atoi "010") (float64 "1e3") (add 1.9 "2" true)"#,
            "[8 0 2 10 1000 4]",
        ),
        (
            "list (addf 0.1 0.2) (divf -2 3) (mulf 1.1 1.1) (round -2.5 0) (seq 5 -2 1)",
            "[0.3 -0.6666666666666667 1.21 -3 5 3 1]",
        ),
        (
            r#"list (uniq (list 1 1.0 "1" 1)) (rest list) (concat) (chunk 2 (until 3)) | toJson"#,
            r#"[[1,1,"1"],null,null,[[0,1],[2]]]"#,
        ),
        (
            r#"merge (dict "a" 0 "b" (dict "c" 1)) (dict "a" 1 "b" (dict "c" 2 "d" 3) "e" nil)"#,
            "map[a:1 b:map[c:1 d:3]]",
        ),
        (r#"mergeOverwrite (dict "a" 1 "b" (list 1)) (dict "a" nil "b" list)"#, "map[a:<nil> b:[]]"),
        (
            r#"fromJson `{"b":[1e21,"\ud83d\ude00<"],"a":{}}` | toPrettyJson"#,
            "{\n  \"a\": {},\n  \"b\": [\n    1e+21,\n    \"😀\\u003c\"\n  ]\n}",
        ),
        (r#"list (b64dec "YQ=") (b32dec "ME======")"#, "[illegal base64 data at input byte 3 a]"),
        (r#"list (regexSplit "x*" "axb" -1) (regexReplaceAll "(b)" "abc" "${1}$1x")"#, "[[a b] abc]"),
        (r#"dateInZone "Mon Jan _2 3:04PM MST Z07:00" now "Asia/Kathmandu""#, "Wed Nov 15 3:58AM +0545 +05:45"),
        (
            r#"toDate "2006-01-02T15:04Z07:00" "2024-02-29T01:00+02:00" | dateModify "-1.5h""#,
            "2024-02-28 23:30:00 +0200 +0200",
        ),
        (r#"urlParse "HTTP://a%40@b:1/c%20d?e#f" | urlJoin"#, "http://a%40@b:1/c%20d?e#f"),
        (r#"encryptAES "key" "sixteen bytes..." | decryptAES "key""#, "sixteen bytes..."),
    ]);
    assert_eq!(render("{{ env `HOME` }}").unwrap_err().code, Code::TemplateSyntax);
}

#[test]
fn ranges_hold_the_versions_that_masterminds_says() {
    use crate::semver::{Range, Version};
    for (range, inside, outside) in [
        (">=1.19-0", "v1.30.1-gke.5", "1.18.9"),
        (">= 1.19", "1.19", "v1.30.1-gke.5"),
        ("1.2 - 1.4 || ^0.2.1", "1.4.9", "0.3.0"),
        ("~1.2.x, !=1.2.3", "1.2.4", "1.2.3+b"),
        (">1.0.0-rc.9 <2", "1.0.0-rc.10", "1.0.0-9"),
    ] {
        let holds = |version| Range::parse(range).unwrap().contains(&Version::parse(version).unwrap());
        assert!(holds(inside) && !holds(outside), "{range}");
    }
    assert!(["", "1.2,", ">=1<2", "latest"].iter().all(|range| Range::parse(range).is_err()));
    assert!(["1.2.3.4", "1.0.0-01", "1.x", "V1"].iter().all(|version| Version::parse(version).is_err()));
}

#[test]
fn random_values_come_from_the_host_alone() {
    let text = |length| {
        format!("{{{{ randAlphaNum {length} }}}} {{{{ uuidv4 }}}} {{{{ randInt 5 7 }}}} {{{{ randNumeric 20 }}}}")
    };
    let (short, long) = (render(&text(8)).unwrap(), render(&text(80)).unwrap());
    assert_eq!(short[8..], long[80..]);
    assert!(
        base::regex::Regex::new(r"^[[:alnum:]]{8} \w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12} [56] \d{20}$")
            .unwrap()
            .is_match(&short)
    );
}

#[test]
fn a_collection_keeps_the_marks_of_its_items_apart() {
    assert_all(&[
        (r#"(dict "a" .password "b" 1 | deepCopy | merge (dict "c" 2)).b"#, "1"),
        (r#"(dict "a" .pin | deepCopy | merge (dict "c" 2)).a"#, "****"),
        ("append (list .pin) 1 | reverse | first", "1"),
        (r#"quote "a" .pin | nindent 1 | trim | replace "a" "b""#, r#""b" "****""#),
        (r#"dict .password 1 | keys | first | len"#, "**"),
        (r#"$map := dict }}{{ $_ := set $map .password 1 }}{{ keys $map | first | len"#, "**"),
        (r#"default "a" .no | coalesce (and .password 0)"#, "a"),
    ]);
}

/// Calls every function with a secret in each place.
#[test]
fn no_function_lets_a_secret_through_unmarked() {
    let secrets = [
        ".password",
        ".pin",
        "(list .password)",
        "(dict `a` .password)",
        "(dict .password 1)",
        "(splitList `-` .password)",
    ];
    let plain = ["`a`", "9", "(list 1)", "(dict `a` 1)"];
    let mut rendered = 0;
    for name in crate::functions().names().filter(|name| !is_slow(name)) {
        let mut calls = String::new();
        for (secret, other) in secrets.iter().flat_map(|secret| plain.map(|other| (secret, other))) {
            for shape in ["S", "S O", "O S", "S O O", "O S O", "O O S"] {
                calls += &format!("{{{{ {name} {} }}}}\n", shape.replace('O', other).replace('S', secret));
            }
        }
        for call in calls.lines() {
            let result = render(call);
            rendered += usize::from(result.is_ok());
            let shown = format!("{result:?}").to_lowercase();
            assert!(
                !["slate", "heron", "4410", "c2xhdGU"].iter().any(|part| shown.contains(&part.to_lowercase())),
                "{call}: {shown}"
            );
        }
    }
    assert!(rendered > 5000, "{rendered}");
}

#[test]
fn a_huge_result_is_refused_before_it_is_made() {
    for pipeline in [
        "repeat 9223372036854775807 `ab`",
        "until 9223372036854775807",
        "untilStep 0 -9223372036854775807 -1",
        "seq 4000000000",
        "randAlpha 4000000000",
        "randBytes 4000000000",
        "indent 4000000000 `a`",
        "$x := repeat 99999 `a` }}{{ replace `a` $x $x",
        "$x := repeat 99999 `a` }}{{ replace `` $x $x",
        "$x := repeat 99999 `a` }}{{ regexReplaceAll `a` $x $x",
        "$x := repeat 99999 `a` }}{{ wrapWith 1 $x $x",
        "join (repeat 99999 `a`) (until 9999)",
        "$x := list 1 }}{{ range 64 }}{{ $x = concat $x $x }}{{ end",
        "$x := list 1 }}{{ range 64 }}{{ $x = list $x $x }}{{ end }}{{ deepCopy $x",
        "$x := dict }}{{ $_ := set $x `a` $x }}{{ merge $x $x",
        "fromJson (repeat 99999 `[`)",
        "range 999 }}{{ $_ := genCA `a` 1 }}{{ end",
    ] {
        assert_eq!(
            render(&format!("{{{{ {pipeline} }}}}")).map_err(|fault| fault.code),
            Err(Code::Limit),
            "{pipeline}"
        );
    }
}

/// `OVERSEAL_MUTATIONS` sets how many templates are tried.
#[test]
fn calls_with_extreme_arguments_and_slips_pass_the_fuzz_checks() {
    // A `·` stands for a space.
    const ARGUMENTS: &str = r#"0 1 -1 7 9223372036854775807 -9223372036854775808 1e308 -0.5 1i nil true . $ .no .pin
        .password "" "a" "é\xff" "%[2]*.*[1]v%" "%.999999f%#x" "(a|\\b)*" "1.2.3-a" ">=1.x" "-9223372036s" "{{.}}"
        "[{\"\\u" "//a@[::1]:" "2006-002T3:4:5.000Z07" "Asia/Tokyo" (float64·"NaN") list (list·1·nil) dict $x now
        (dict·"a"·.) (semver·"1") (int64·-9223372036854775808) (quote·.pin·"é") (now.AddDate·7975·0·0)
        (toDate·"2006"·"0000") (now.Sub·now)"#;
    const PIECES: &str = r#"{{ }} {{- -}} ( ) | . $ " ` ' \ , := = /* */ · é 0x e+ _ .a .Year {{end}} {{else}}
        {{else·if·1}} {{break}} {{range·$i,$x:=.}} {{with·.pin}} {{if·eq·.pin·1.0}} {{define·"a"}} {{template·""·.}}
        {{block·"b"·.}} {{$x=.}}"#;
    let count = std::env::var("OVERSEAL_MUTATIONS").map_or(5000, |count| count.parse().unwrap());
    let words = |text: &str| text.split_whitespace().map(|word| word.replace('·', " ")).collect::<Vec<_>>();
    let mut names: Vec<_> = crate::functions().names().filter(|name| !is_slow(name)).collect();
    names.sort_unstable();
    let (arguments, pieces, mut generator) = (words(ARGUMENTS), words(PIECES), ChaCha20Rng::seed_from_u64(1));
    let mut below = |bound: usize| generator.next_u32() as usize % bound;
    let mut rendered = 0;
    for _ in 0..count {
        let mut text = String::from("{{ $x := 2 }}{{ ");
        for _ in 0..1 + below(4) / 3 {
            text += names[below(names.len())];
            text.extend((0..below(4)).flat_map(|_| [" ", arguments[below(arguments.len())].as_str()]));
            text += " | ";
        }
        let mut text = (text + "print }}").into_bytes();
        for _ in 0..below(9).saturating_sub(5) {
            let at = if below(2) == 0 { below(text.len()) } else { [0, 13, text.len()][below(3)] };
            text.splice(at..text.len().min(at + below(3) / 2), pieces[below(pieces.len())].bytes());
        }
        let outcome = std::panic::catch_unwind(|| crate::fuzz::evaluate(&text));
        rendered += usize::from(outcome.unwrap_or_else(|_| panic!("{}", text.escape_ascii())));
    }
    assert!(rendered > count / 20, "{rendered}");
}

fn is_slow(name: &str) -> bool {
    name.starts_with("gen") || ["bcrypt", "htpasswd"].contains(&name)
}
