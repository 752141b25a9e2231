use std::sync::Arc;

use base::Code;
use parking_lot::Mutex;
use serde_json::json;
use yaml::write_json;

use super::*;
use crate::host::{Diagnostic, MemoryFiles, SingleThread};
use crate::kustomize::build::Builder;
use crate::kustomize::{Options, Services};
use crate::secrets::SecretMode;
use crate::sops::{GivenKeys, Keys};

/// Has the same secret at every path, and records each question.
#[derive(Default)]
struct Store {
    asked: Mutex<Vec<Vec<Lookup>>>,
}

impl SecretStore for Store {
    fn read(&self, wanted: &[&Lookup]) -> Vec<Result<SecretData>> {
        self.asked.lock().push(wanted.iter().copied().cloned().collect());
        let data = json!({
            "password": "hunter2", "port": 5432, "on": true, "empty": "", "none": null, "tricky": "<path:a#password>",
            "encoded": "aHVudGVyMg==", "loose": "aHVu\r\ndGVyMh==",
            "binary": "/w==", "pem": " a\n\n b\n", "yaml": "a: [yes, 1]",
            "json": r#"{"users": [{"name": "ann", "id": 1}, {"name": "bo", "id": 2}], "a.b": "dot"}"#,
            "map": {"user": "ann"},
        });
        wanted.iter().map(|_| Ok(data.to_string().into())).collect()
    }
}

struct Outcome {
    /// The resource's `data`.
    data: Option<Node>,
    diagnostics: Vec<Diagnostic>,
    asked: Vec<Vec<Lookup>>,
}

impl Outcome {
    #[track_caller]
    fn json(&self) -> String {
        let mut json = String::new();
        write_json(self.data.as_ref().unwrap_or_else(|| panic!("{:?}", self.diagnostics)), &mut json, None).unwrap();
        json
    }
}

fn on() -> Options {
    Options { placeholders: PlaceholderOptions { enabled: true, ..<_>::default() }, ..Options::default() }
}

fn build(options: Options, kind: &str, annotations: &str, data: &str) -> Outcome {
    let resource =
        format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: a, annotations: {{{annotations}}}}}\ndata: {data}\n");
    let files = MemoryFiles::from_iter([("kustomization.yaml", "resources: [a.yaml]"), ("a.yaml", &resource)]);
    let store = Arc::new(Store::default());
    let mut services = Services::new(SingleThread::default(), Keys::given(GivenKeys::default()));
    services.stores = Arc::new(Stores::new(Some(store.clone())));
    let run = services.start_run(&files);
    let built = Builder::new(&run, &services, options).build("/");
    let crate::host::Outcome { value: output, diagnostics } = run.conclude(built, false);
    let data = output.map(|output| output.resources[0].root().get("data").unwrap().clone());
    Outcome { data, diagnostics, asked: store.asked.lock().clone() }
}

#[test]
fn values_keep_their_types_alone_and_are_spliced_into_text() {
    for (written, expected) in [
        ("<path:a#port>", "5432"),
        ("<path:a#on>", "true"),
        ("<path:a#map>", r#"{"user":"ann"}"#),
        ("<path:a#empty>", r#""""#),
        ("db:<path:a#port>/< path:a#password >", r#""db:5432/hunter2""#),
        ("<path:a#tricky>", r#""\u003cpath:a#password\u003e""#),
        ("<b>", r#""\u003cb\u003e""#),
        ("<path:a#password | base64encode>", r#""aHVudGVyMg==""#),
        ("<path:a#port|base64encode>", r#""NTQzMg==""#),
        ("<path:a#encoded | base64decode>", r#""hunter2""#),
        ("<path:a#loose | base64decode>", r#""hunter2""#),
        ("<path:a#binary | base64decode | base64encode>", r#""/w==""#),
        ("<path:a#password | sha256sum>", r#""f52fbd32b2b3b86ff88ef6c490628285f482af15ddcb29541f94bcf526a3f6c7""#),
        ("<path:a#pem | indent 2>", r#""a\n  b""#),
        ("<path:a#yaml | yamlParse>", r#"{"a":[true,1]}"#),
        ("<path:a#map | jsonPath {.user}>", r#""ann""#),
        ("<path:a#map | jsonPath {}>", r#""{\"user\":\"ann\"}""#),
        ("<path:a#json | jsonPath {.users[-1].id} | jsonParse>", "2"),
        ("<path:a#json | jsonPath {.users[*].name}/{..id}>", r#""ann bo/1 2""#),
        (r#"<path:a#json | jsonPath {.users[?(@.name=="bo")].id}{.users[:1].id}>"#, r#""21""#),
        (r"<path:a#json | jsonPath {.a\.b}>", r#""dot""#),
    ] {
        assert_eq!(
            build(on(), "Thing", "", &format!("[['{written}']]")).json(),
            format!("[[{expected}]]"),
            "{written}"
        );
    }
}

#[test]
fn what_cannot_be_resolved_is_an_error_at_its_line_that_shows_no_value() {
    for (written, code) in [
        ("'<path:a#pasword>'", "placeholder-key"),
        ("'<path:a#none>'", "placeholder-key"),
        ("'<path:a>'", "placeholder-syntax"),
        ("'<path:a#b#1#2>'", "placeholder-syntax"),
        ("'<path:a#password'", "placeholder-syntax"),
        ("'<path:a#password | >'", "placeholder-syntax"),
        ("'<path:a#password | indent x>'", "placeholder-syntax"),
        ("'<path:a#map | jsonPath .user>'", "placeholder-syntax"),
        ("{'<path:a#password>': x}", "placeholder-syntax"),
        ("'<path:a#password | base64decode>'", "placeholder-modifier"),
        ("'<path:a#password | jsonParse>'", "placeholder-modifier"),
        ("'<path:a#map | jsonPath {.other}>'", "placeholder-modifier"),
        ("'x<path:a#map>'", "placeholder-type"),
        ("'<path:a#binary | base64decode>'", "placeholder-type"),
    ] {
        let Outcome { data, diagnostics, .. } = build(on(), "Thing", "", written);
        let line = diagnostics[0].place.as_ref().unwrap().line;
        assert_eq!((data.is_none(), diagnostics[0].code, line), (true, code, Some(4)), "{written}");
        assert!(!format!("{diagnostics:?}").contains("hunter2"));
    }
}

#[test]
fn secrets_and_config_maps_get_marked_strings() {
    let map = build(on(), "ConfigMap", "", "{a: '<path:a#port>', b: '<path:a#map>', c: clear}");
    assert_eq!(map.json(), r#"{"a":"5432","b":"{\"user\":\"ann\"}","c":"clear"}"#);
    assert_eq!(format!("{:?}", map.data.unwrap()), r#"{"a": "<secret>", "b": "<secret>", "c": "clear"}"#);
    // The base64 of `<path:a#password>!`, and of `hunter2!`.
    assert_eq!(build(on(), "Secret", "", "{a: PHBhdGg6YSNwYXNzd29yZD4h}").json(), r#"{"a":"aHVudGVyMiE="}"#);
}

#[test]
fn annotations_choose_the_secret_and_each_is_asked_for_once() {
    let annotations = "avp.kubernetes.io/path: p, avp.kubernetes.io/secret-version: '3', \
                       avp.kubernetes.io/kv-version: '1', avp.kubernetes.io/remove-missing: 'true'";
    let outcome = build(on(), "ConfigMap", annotations, "{a: '<port><on>', b: <absent>, c: '<path:q#on#7>'}");
    assert_eq!(outcome.json(), r#"{"a":"5432true","c":"true"}"#);
    let lookup = |path: &str, version: &str| Lookup {
        path: path.into(),
        version: Some(version.into()),
        kv_version: Some(KvVersion::One),
        key: None,
    };
    assert_eq!(outcome.asked, [[lookup("p", "3"), lookup("q", "7")]]);
    assert_eq!(build(on(), "Thing", annotations, "x").diagnostics[0].code, Code::PlaceholderAnnotation);

    let ignored = build(on(), "Thing", "avp.kubernetes.io/ignore: 'true', avp.kubernetes.io/path: p", "<port>");
    assert_eq!((ignored.data.unwrap().text(), ignored.asked.len()), ("<port>", 0));
}

#[test]
fn a_path_that_the_rule_refuses_is_never_asked_for() {
    let mut options = on();
    options.placeholders.path_rule = Regex::new("^team/").ok();
    assert_eq!(build(options.clone(), "Thing", "", "<path:team/a#port>").json(), "5432");
    for written in ["<path:other/a#port>", "<path:team/../other#port>"] {
        let outcome = build(options.clone(), "Thing", "", written);
        assert_eq!((outcome.diagnostics[0].code, outcome.asked.len()), ("placeholder-path", 0));
    }
}

#[test]
fn redaction_asks_for_nothing() {
    let outcome = build(
        Options { secrets: SecretMode::Redact, ..on() },
        "Thing",
        "",
        "['a<path:a#b>', '<path:a#b | base64encode>']",
    );
    assert_eq!((outcome.json().as_str(), outcome.asked.len()), (r#"["aREDACTED","UkVEQUNURUQ="]"#, 0));
}

#[test]
fn while_placeholders_are_off_each_is_a_warning() {
    for (kind, value) in [("Thing", "<path:a#password>"), ("Secret", "PHBhdGg6YSNwYXNzd29yZD4h")] {
        let Outcome { data, diagnostics, asked } = build(Options::default(), kind, "", &format!("{{a: '{value}'}}"));
        assert_eq!((data.unwrap().text_at(&["a"]), diagnostics.len(), asked.len()), (value, 1, 0));
        assert_eq!(diagnostics[0].message, "the placeholder for `a#password` is not resolved");
    }
}
