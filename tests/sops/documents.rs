//! Random clear files of each store.

use proptest::collection::{btree_map, vec};
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;

#[derive(Clone, Debug)]
enum Value {
    /// As it is written.
    Scalar(String),
    List(Vec<Item>),
    Map(Vec<(String, Item)>),
}

#[derive(Clone, Debug)]
struct Item {
    above: Vec<String>,
    beside: Option<String>,
    value: Value,
}

fn one_of(texts: &'static [&'static str]) -> impl Strategy<Value = String> {
    select(texts).prop_map(str::to_owned)
}

/// Some of these meet the suffixes and patterns that the tests set.
fn name() -> impl Strategy<Value = String> {
    prop_oneof![3 => "[a-m]{1,5}", 2 => "[a-m]{1,2}(_unencrypted|_secret)", 1 => one_of(&["data", "stringData"])]
}

fn comment() -> impl Strategy<Value = String> {
    prop_oneof![3 => " ?[a-z][a-z #:=é]{0,12}[a-z]", 1 => Just(" sops:marked".to_owned())]
}

fn text() -> impl Strategy<Value = String> {
    prop_oneof![
        4 => "[a-z0-9]{0,12}",
        4 => "[ -~]{0,12}",
        2 => "[a-c \n]{1,8}",
        2 => "[a-c#:\\-'\"\\\\ \n\t\r\u{1}\u{7f}é€😀\u{a0}]{1,8}",
        1 => "([a-z]{1,9} ){20,30}[a-z]",
        2 => one_of(&["yes", "No", "null", "~", "1", "0x1F", "1e3", "12:30", "2021-03-04", "true", "---", "=", "<<"]),
    ]
}

fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap().replace('\u{7f}', "\\u007f")
}

fn json_scalar() -> impl Strategy<Value = String> {
    prop_oneof![
        8 => text().prop_map(|text| quoted(&text)),
        1 => any::<i32>().prop_map(|number| number.to_string()),
        1 => (-999..999, 0..999, -12..25).prop_map(|(whole, part, power)| format!("{whole}.{part}e{power}")),
        1 => one_of(&["true", "false", "null", "1.0", "100000000.0", "0.00001", "[]", "{}"]),
    ]
}

fn yaml_scalar() -> impl Strategy<Value = String> {
    const SPELLINGS: &[&str] = &[
        "0x1F",
        "017",
        "1_000",
        "9223372036854775807",
        ".inf",
        "-.inf",
        ".nan",
        "~",
        "yes",
        "TRUE",
        "plain words",
        "'it''s'",
        "2021-03-04",
        "2021-03-04T05:06:07.080+02:00",
        "!!str 1",
        "!!binary /w==",
    ];
    prop_oneof![4 => json_scalar(), 1 => one_of(SPELLINGS)]
}

fn entries(value: impl Strategy<Value = Value>) -> impl Strategy<Value = Vec<(String, Item)>> {
    let is_simple = |key: &String| key != "<<" && key.len() < 128 && !key.contains(['\n', '\r']);
    let key = prop_oneof![6 => name(), 1 => text().prop_filter("sops mishandles it", is_simple)];
    btree_map(key, item(value), 1..5).prop_map(Vec::from_iter).prop_shuffle()
}

fn item(value: impl Strategy<Value = Value>) -> impl Strategy<Value = Item> {
    (weighted(0.2, vec(comment(), 1..3)), weighted(0.15, comment()), value).prop_map(|(above, beside, value)| Item {
        above: above.unwrap_or_default(),
        beside,
        value,
    })
}

/// Inside a list, sops prints a false indentation hint for text of several lines that starts with white space.
fn fit_for_a_list(value: Value) -> Value {
    match value {
        Value::Scalar(text) if text.contains("\\n") && (text.starts_with("\" ") || text.starts_with("\"\\")) => {
            Value::Scalar(text.replacen('"', "\"x", 1))
        }
        Value::Map(entries) => {
            let fit = |(key, item): (String, Item)| (key, Item { value: fit_for_a_list(item.value), ..item });
            Value::Map(entries.into_iter().map(fit).collect())
        }
        other => other,
    }
}

/// sops loses the comments above a first item that starts with comments itself, which Overseal's encryption keeps.
fn list(mut items: Vec<Item>) -> Value {
    match &mut items[0].value {
        Value::Scalar(_) => {}
        Value::List(inner) => {
            inner.insert(0, Item { above: Vec::new(), beside: None, value: Value::Scalar("0".into()) })
        }
        Value::Map(entries) => entries[0].1.above.clear(),
    }
    Value::List(items)
}

fn document(scalar: impl Strategy<Value = String> + 'static) -> impl Strategy<Value = Value> {
    let value = scalar.prop_map(Value::Scalar).prop_recursive(3, 24, 4, |inner| {
        let items = vec(item(inner.clone().prop_map(fit_for_a_list)), 1..4);
        prop_oneof![items.prop_map(list), entries(inner).prop_map(Value::Map)]
    });
    entries(value).prop_map(Value::Map)
}

fn to_yaml(value: &Value, indent: &str) -> String {
    let member = |start: String, item: &Item| {
        let above: String = item.above.iter().map(|comment| format!("{indent}#{comment}\n")).collect();
        let rest = match (&item.value, &item.beside) {
            (Value::Scalar(text), Some(comment)) if !text.starts_with(['[', '{']) => format!(" {text} #{comment}\n"),
            (Value::Scalar(text), _) => format!(" {text}\n"),
            (nested, _) => format!("\n{}", to_yaml(nested, &format!("{indent}  "))),
        };
        format!("{above}{indent}{start}{rest}")
    };
    match value {
        Value::Scalar(text) => text.clone(),
        Value::List(items) => items.iter().map(|item| member("-".to_owned(), item)).collect(),
        Value::Map(entries) => entries.iter().map(|(key, item)| member(quoted(key) + ":", item)).collect(),
    }
}

fn to_json(value: &Value) -> String {
    match value {
        Value::Scalar(text) => text.clone(),
        Value::List(items) => format!("[{}]", Vec::from_iter(items.iter().map(|item| to_json(&item.value))).join(", ")),
        Value::Map(entries) => {
            let members = entries.iter().map(|(key, item)| format!("{}: {}", quoted(key), to_json(&item.value)));
            format!("{{{}}}", Vec::from_iter(members).join(",\n"))
        }
    }
}

pub fn yaml() -> impl Strategy<Value = Vec<u8>> {
    let ending = weighted(0.2, comment()).prop_map(|comment| comment.map(|text| format!("#{text}\n")));
    let text =
        (document(yaml_scalar()), ending).prop_map(|(root, ending)| to_yaml(&root, "") + &ending.unwrap_or_default());
    vec(text, 1..3).prop_map(|documents| documents.join("---\n").into_bytes())
}

pub fn json() -> impl Strategy<Value = Vec<u8>> {
    document(json_scalar()).prop_map(|root| to_json(&root).into_bytes())
}

pub fn dotenv() -> impl Strategy<Value = Vec<u8>> {
    let line = prop_oneof![
        6 => (name(), "[ -~é]{0,16}|[an\\\\\"' ]{0,6}").prop_map(|(key, value)| format!("{key}={value}\n")),
        1 => comment().prop_map(|text| format!("#{text}\n")),
        1 => one_of(&["\n", "#\n", "export A = b\n", "CR=ends\r\n"]),
    ];
    vec(line, 1..8).prop_map(|lines| lines.concat().into_bytes())
}

pub fn ini() -> impl Strategy<Value = Vec<u8>> {
    let value =
        "[a-z0-9 =:é]{0,12}|[a-c '\";#]{0,6}|\" [a-z]{1,4} \"|`[a-z#;]{1,6}`|\"\"\"[a-z]{1,4}\n[a-z ]{0,4}\"\"\"";
    let line = prop_oneof![
        6 => (name(), " ?[=:] ?", value).prop_map(|(key, delimiter, value)| format!("{key}{delimiter}{value}\n")),
        2 => ("[#;]", comment()).prop_map(|(sign, text)| format!("{sign}{text}\n")),
        2 => name().prop_map(|name| format!("[{name}]\n")),
        1 => one_of(&["\n", "[DEFAULT]\n", "[two words] ; beside\n", "`a=b` = c\n", "  long = a\\\n  b\n"]),
    ];
    vec(line, 1..10).prop_map(|lines| lines.concat().into_bytes())
}

pub fn binary() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![vec(any::<u8>(), 0..200), text().prop_map(String::into_bytes)]
}
