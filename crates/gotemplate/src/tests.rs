//! The expected texts are those of Go 1.26.

use base::{Code, Fault, Pos, Result, Secrecy};

use crate::*;

const PASSWORD: &str = "slate-heron";

struct Plain;

impl Host for Plain {
    fn join(&self, a: Secrecy, b: Secrecy) -> Secrecy {
        Secrecy::from_index(a.index().unwrap() + b.index().unwrap())
    }

    fn now(&self) -> Result<std::time::Duration> {
        Ok(Default::default())
    }

    fn fill_random(&self, _: &mut [u8]) -> Result<()> {
        Ok(())
    }
}

static FUNCTIONS: &[Function] = &[
    Function::new("include", &[Param::STRING, Param::ANY.carried()], |evaluator, args| {
        evaluator.include(args[0].bytes(), &args[1])
    }),
    Function::new("tpl", &[Param::STRING.carried(), Param::ANY.carried()], |evaluator, args| {
        evaluator.evaluate(&args[0], &args[1])
    }),
    Function::new("list", &[], |_, args| Ok(List::new(args.to_vec()).into())).variadic(Param::ANY.carried()),
    Function::new("set", &[Param::MAP.carried(), Param::ANY.carried()], |evaluator, args| {
        evaluator.store(&args[0].map(), b"key".into(), args[1].clone()).map(|()| "".into())
    }),
    Function::new("half", &[Param::FLOAT], |_, args| Ok((args[0].float() / 2.0).into())),
    Function::new("fail", &[Param::STRING], |_, args| Err(failure(args[0].text()))),
];

fn dot() -> Value {
    let secret = |value: Value, index| value.with_origin(Pos::from_bits(9000), Secrecy::from_index(index));
    let entries = [
        ("list", List::new(vec![1.0.into(), "b".into(), Value::NIL]).into()),
        ("map", Map::from_iter([("b", 1e6.into()), ("a", true.into())]).into()),
        ("name", Value::from("web").with_origin(Pos::from_bits(8000), Secrecy::CLEAR)),
        ("null", Value::NIL),
        ("password", secret(PASSWORD.into(), 1)),
        ("token", secret("t".into(), 2)),
        ("hidden", secret(Map::from_iter([("key", PASSWORD.into())]).into(), 1)),
        ("script", secret("{{ slate }}".into(), 1)),
    ];
    Map::from_iter(entries).into()
}

/// A position in `text` is its offset plus one.
fn render_with(text: &str, syntax: &Syntax, options: Options, dot: &Value) -> Result<Rendered> {
    let mut templates = Templates::default();
    templates.add("main", &Template::parse(text.as_bytes(), Origin::From(Pos::from_bits(1)), syntax)?);
    Evaluator::new(&templates, syntax, &Plain, options).render("main", dot)
}

fn syntax() -> Syntax {
    Syntax::new(Functions::builtin().with(FUNCTIONS))
}

fn render(text: &str) -> Result<Rendered> {
    let limits =
        Limits { steps: 400_000, total_bytes: 20 << 20, string_bytes: 1 << 20, depth: 300, ..Limits::default() };
    render_with(text, &syntax(), Options { missing_key: MissingKey::Zero, limits, ..Options::default() }, &dot())
}

/// The output, with `*` for each byte that was made from a secret and `?` for each that one steered.
#[track_caller]
fn masked(text: &str) -> String {
    let mut rendered = render(text).unwrap_or_else(|fault| panic!("{text}: {fault:?}"));
    for span in &rendered.spans {
        rendered.bytes[span.range()].fill(if span.secrecy.is_secret() { b'*' } else { b'?' });
    }
    String::from_utf8(rendered.bytes).unwrap()
}

#[track_caller]
fn fault(text: &str) -> Fault {
    render(text).err().unwrap_or_else(|| panic!("{text} renders"))
}

#[track_caller]
fn assert_all(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(masked(text), *expected, "{text}");
    }
}

#[test]
fn actions_and_blocks_run_as_in_go() {
    assert_all(&[
        ("a \n{{- 1 -}}\t b {{-3}} {{- /* c */ -}} d", "a1b -3d"),
        (
            r#"{{ 0x1F }} {{ 1e3 }} {{ 'a' }} {{ 1_0.5 }} {{ 2i }} {{ "\x41\u00e9" }} {{ `\n` }}"#,
            r"31 1000 97 10.5 (0+2i) Aé \n",
        ),
        ("{{ .list }} {{ .map }} {{ .no }} {{ (.no).x.y }}", "[1 b <nil>] map[a:true b:1e+06] <no value> <no value>"),
        ("{{ if .no }}a{{ else if $x := .name }}{{ $x }}{{ else }}c{{ end }}", "web"),
        ("{{ with .null }}a{{ else with .map }}{{ .a }}{{ $.name }}{{ end }}", "trueweb"),
        (
            "{{ range $k, $v := .map }}{{ $k }}={{ $v }} {{ end }}{{ range .no }}a{{ else }}b{{ end }}",
            "a=true b=1e+06 b",
        ),
        ("{{ range 5 }}{{ if eq . 1 }}{{ continue }}{{ else if eq . 3 }}{{ break }}{{ end }}{{ . }}{{ end }}", "02"),
        ("{{ $x := 1 }}{{ if 1 }}{{ $x = 2 }}{{ $x := print $x 3 }}{{ $x }}{{ end }};{{ $x }}", "2 3;2"),
        (r#"{{ block "b" .name }}<{{ $ }}>{{ end }}{{ template "b" }}"#, "<web><<no value>>"),
        (r#"{{ or 0 "" "a" (fail "x") }} {{ and 1 0 (fail "x") }} {{ 3 | and 1 }} {{ half 1 }}"#, "a 0 3 0.5"),
        (
            r#"{{ index .list 1 }} {{ slice .name 1 }} {{ len .map }} {{ js "<'é" }} {{ urlquery "a &" }}"#,
            r"b eb 2 \u003C\'é a+%26",
        ),
    ]);
}

#[test]
fn printf_formats_and_reports_mistakes_as_in_go() {
    assert_all(&[
        (
            r#"{{ printf "%+06.2f|%-4d|%#x|%3s|%.1s|%q|%e" 1.005 7 255 "é" "ab" "a\n" 1234.5 }}"#,
            "+01.00|7   |0xff|  é|a|\"a\\n\"|1.234500e+03",
        ),
        (
            r#"{{ printf "%[2]v %[1]*d %T %#v %.3g %x" 3 4 .list .map 1234.5 0.75 }}"#,
            "4   4 []interface {} map[string]interface {}{\"a\":true, \"b\":1e+06} 1.23e+03 0x1.8p-01",
        ),
        (
            r#"{{ printf "%d %s %d" 3.0 .no }}|{{ printf "%" 1 }}"#,
            "%!d(float64=3) %!s(<nil>) %!d(MISSING)|%!(NOVERB)%!(EXTRA int=1)",
        ),
        (r#"{{ printf "%.0T" .no }}"#, "<nil>"),
    ]);
}

#[test]
fn faults_name_their_cause_and_place() {
    for (text, code, offset, message) in [
        ("a{{ if 1 }}", Code::TemplateSyntax, 4, "has no `end`"),
        ("{{ if 0 }}{{ lenn 1 }}{{ end }}", Code::TemplateSyntax, 13, "\"lenn\" not defined"),
        ("{{ if 1 }}{{ $x := 1 }}{{ end }}{{ $x }}", Code::TemplateSyntax, 35, "undefined variable"),
        ("{{ .a-b }}", Code::TemplateSyntax, 5, "bad character '-'"),
        ("{{ 1 | 2 }}", Code::TemplateSyntax, 7, "non executable"),
        ("{{ break }}", Code::TemplateSyntax, 3, "outside"),
        (r#"{{ define "a" }}1{{ end }}{{ define "a" }}2{{ end }}"#, Code::TemplateSyntax, 29, "multiple definition"),
        ("{{ .map.no.x }}", Code::TemplateFailed, 3, "`.map.no` is not set"),
        ("{{ if 0 }}{{ $x := 1 }}{{ else }}{{ $x }}{{ end }}", Code::TemplateFailed, 36, "undefined variable"),
        ("{{ half (len .name) }}", Code::TemplateFailed, 8, "expected float64; got int"),
        ("{{ eq .map.b 1 }}", Code::TemplateFailed, 3, "incompatible types"),
        ("{{ range .name }}{{ end }}", Code::TemplateFailed, 9, "can't iterate"),
    ] {
        let fault = fault(text);
        assert_eq!((fault.code, fault.pos.to_bits() - 1), (code, offset), "{text}: {fault:?}");
        assert!(fault.message.contains(message), "{text}: {fault:?}");
    }
    let fault = fault(
        r#"{{ include "a" . }}{{ define "a" }}{{ template "b" . }}{{ end }}{{ define "b" }}{{ half .name }}{{ end }}"#,
    );
    assert_eq!(fault.notes.iter().map(|(pos, _)| pos.to_bits()).collect::<Vec<_>>(), [8000, 39, 4]);
}

#[test]
fn other_delimiters_and_missing_key_modes_work() {
    let syntax = Syntax { left: "<<", right: ">>", ..syntax() };
    let render = |text, missing_key| render_with(text, &syntax, Options { missing_key, ..Options::default() }, &dot());
    assert_eq!(render("{{ a }} <<- .name>>", MissingKey::Error).unwrap().bytes, b"{{ a }}web");
    assert_eq!(render("<< .no.x >>", MissingKey::NoValue).unwrap().bytes, b"<no value>");
    assert!(render("<< .no >>", MissingKey::Error).is_err_and(|fault| fault.message.contains("no entry for key")));
}

#[test]
fn the_defines_of_an_evaluated_text_hold_only_while_it_runs() {
    let text = r#"{{ define "a" }}outer{{ end }}{{ define "b" }}{{ include "a" . }}{{ end }}"#;
    let inner = r#"{{ tpl `{{ define "a" }}inner{{ end }}{{ include "b" . }}` . }} {{ include "b" . }}"#;
    assert_eq!(masked(&[text, inner].concat()), "inner outer");
}

#[test]
fn only_what_is_made_from_a_secret_is_marked() {
    assert_all(&[
        (r#"{{ define "a" }}{{ .name }}:{{ .token }}{{ end }}<{{ include "a" . }}>"#, "<web:*>"),
        (
            "{{ len .password }} {{ print .name .token }} {{ list .token }} {{ index (list .token 1) 1 }}",
            "** **** *** 1",
        ),
        ("{{ range $k, $v := .hidden }}{{ $k }}={{ len $v }}{{ end }} {{ len .hidden.key }}", "***?** **"),
        (r#"{{ if .password }}a{{ end }}{{ if ne .password "" }}b{{ end }}{{ not .password }}"#, "abfalse"),
        (r#"{{ if eq .token "t" }}t{{ end }}|{{ if eq .token "x" }}x{{ else }}y{{ end }}|"#, "?|?|"),
        (
            r#"{{ $x := 0 }}{{ if and (lt .token "u") .name }}{{ $x = 1 }}{{ set .map 2 }}{{ end }}{{ $x }} {{ .map.key }}"#,
            "* *",
        ),
    ]);
    let joined = render("{{ print .password .token .password .token }}").unwrap();
    assert_eq!((joined.spans[0].secrecy, joined.steering), (Secrecy::from_index(3), Secrecy::CLEAR));
    let counted = render("{{ range 200 }}{{ if eq . (index $.token 0) }}{{ break }}{{ end }}.{{ end }}").unwrap();
    assert_eq!(counted.steering, Secrecy::from_index(2));
}

#[test]
fn no_fault_quotes_a_secret() {
    for text in
        ["{{ fail .password }}", "{{ include .hidden.key . }}", "{{ tpl .script . }}", "{{ range .password }}{{ end }}"]
    {
        assert!(!format!("{:?}", fault(text)).contains("slate"), "{text}");
    }
}

#[test]
fn traced_output_names_its_template_and_value() {
    let text = r#"{{ define "a" }}x{{ .name }}{{ end }}{{ include "a" . }}"#;
    let rendered = render_with(text, &syntax(), Options { traces: true, ..Options::default() }, &dot()).unwrap();
    let spans: Vec<_> =
        rendered.spans.iter().map(|span| (span.range(), span.template.to_bits(), span.value.to_bits())).collect();
    assert_eq!(spans, [(0..1, 17, 0), (1..4, 21, 8000)]);
}

#[test]
fn what_passes_a_limit_is_refused() {
    for (text, message) in [
        (r#"{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}"#, "nest deeper"),
        (r#"{{ template "main" . }}"#, "nest deeper"),
        (&["{{ ", &"(".repeat(100_000)].concat(), "nest deeper"),
        (&"{{ if 1 }}".repeat(100_000), "nest deeper"),
        ("{{ range 9223372036854775807 }}{{ end }}", "steps"),
        (r#"{{ $x := "a" }}{{ range 64 }}{{ $x = print $x $x }}{{ end }}"#, "longer than"),
        (r#"{{ range 99 }}{{ printf "%999999d" 1 }}{{ end }}"#, "longer than"),
        (r#"{{ range 999 }}{{ $_ := printf "%99999d" 1 }}{{ end }}"#, "MiB of values"),
        ("{{ $x := 1 }}{{ range 64 }}{{ $x = list $x $x }}{{ end }}{{ $x }}", "longer than"),
        ("{{ $x := 1 }}{{ range 50000 }}{{ $x = list $x }}{{ end }}{{ print $x }}", "contains itself"),
        ("{{ set .map .map }}{{ .map }}", "contains itself"),
    ] {
        let fault = fault(text);
        assert!(fault.code == Code::Limit && fault.message.contains(message), "{text:.80}: {fault:?}");
    }
    let chain = ["{{ if 0 }}", &"{{ else if 0 }}".repeat(5000), "{{ else }}a{{ end }}"].concat();
    assert_eq!(masked(&chain), "a");
}

#[test]
fn a_map_that_holds_itself_is_freed() {
    struct Probe;
    impl Object for Probe {
        fn type_name(&self) -> &'static str {
            "probe"
        }
    }
    let probe = std::rc::Rc::new(Probe);
    let dot = Map::from_iter([("probe", Data::Object(probe.clone()).into())]);
    render_with("{{ set . (list .) }}", &syntax(), Options::default(), &dot.into()).unwrap();
    assert_eq!(std::rc::Rc::strong_count(&probe), 1);
}
