//! `.Files`: the chart's own files, which are all that a template can read.

use base::regex::Regex;
use base::{Result, path};
use base64::prelude::{BASE64_STANDARD, Engine};
use ecow::EcoBytes;
use gotemplate::{Data, Evaluator, Function, List, Map, MapType, Param, Value, failure};

use super::functions::to_yaml;
use crate::helm::Chart;
use crate::helm::chart::Cached;
use crate::host::Run;

static FILES: &MapType = &MapType {
    name: "engine.files",
    zero: || Data::Bytes(EcoBytes::new()),
    methods: &[
        Function::new("Get", &[Param::STRING], |_, args| Ok(Value::string(get(args)))),
        Function::new("GetBytes", &[Param::STRING], |_, args| Ok(Data::Bytes(get(args)).into())),
        Function::new("Lines", &[Param::STRING], lines),
        Function::new("Glob", &[Param::STRING], glob),
        Function::new("AsConfig", &[], |evaluator, args| by_file_name(evaluator, &args[0], |bytes| bytes.into())),
        Function::new("AsSecrets", &[], |evaluator, args| {
            by_file_name(evaluator, &args[0], |bytes| BASE64_STANDARD.encode(bytes).into())
        }),
    ],
};

pub fn content<'a>(run: &Run, cached: &'a Cached<EcoBytes>) -> Result<&'a EcoBytes> {
    cached.get(|file| Ok(file.data(run)?.into()))
}

pub fn object(run: &Run, chart: &Chart) -> Result<Value> {
    let files = &chart.content.files;
    let contents = files.iter().zip(run.map_parallel(files, |cached| content(run, cached)));
    let files = contents.map(|(cached, content)| Ok((&cached.file.name, Data::Bytes(content?.clone()).into())));
    Ok(files.collect::<Result<Map>>()?.with_type(FILES).into())
}

fn get(args: &[Value]) -> EcoBytes {
    match args[0].map().get(args[1].bytes()).map(|file| file.data) {
        Some(Data::Bytes(bytes)) => bytes,
        _ => EcoBytes::new(),
    }
}

fn lines(evaluator: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let content = get(args);
    evaluator.reserve_items(memchr::memchr_iter(b'\n', &content).count())?;
    match &content[..] {
        [] if args[0].map().contains(args[1].bytes()) => Err(failure("helm cannot take the lines of an empty file")),
        [] => Ok(List::strings::<&str>([]).into()),
        [lines @ .., b'\n'] | lines => Ok(List::strings(lines.split(|&byte| byte == b'\n')).into()),
    }
}

/// A malformed pattern matches every file.
fn glob(evaluator: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let (written, mut files) = (args[1].text(), args[0].map().entries());
    evaluator.spend(files.iter().map(|(name, _)| name.len() * written.len() / 16).sum::<usize>() + written.len())?;
    if let Ok(pattern) = Regex::new(&as_regex(&written)) {
        files.retain(|(name, _)| pattern.is_match(&String::from_utf8_lossy(name)));
    }
    Ok(Map::from_iter(files).with_type(FILES).into())
}

/// Unlike in a shell, `**` crosses slashes wherever it stands, as in `dir/**.json`.
fn as_regex(glob: &str) -> String {
    let (mut regex, mut rest, mut braces, mut in_class) = ("(?s)^".to_owned(), glob.chars().peekable(), 0, false);
    let literal = |character: char| base::regex::escape(character.encode_utf8(&mut [0; 4]));
    while let Some(character) = rest.next() {
        regex += &match character {
            '\\' => rest.next().map(literal).unwrap_or_default(),
            ']' | '-' if in_class => character.to_string(),
            _ if in_class => literal(character),
            '[' => if rest.next_if_eq(&'!').is_some() { "[^" } else { "[" }.to_owned(),
            '*' => if rest.next_if_eq(&'*').is_some() { ".*" } else { "[^/]*" }.to_owned(),
            '?' => "[^/]".to_owned(),
            '{' => "(?:".to_owned(),
            ',' if braces > 0 => "|".to_owned(),
            '}' if braces > 0 => ")".to_owned(),
            _ => literal(character),
        };
        match character {
            '[' | ']' => in_class = character == '[',
            '{' if !in_class => braces += 1,
            '}' if !in_class && braces > 0 => braces -= 1,
            _ => {}
        }
    }
    regex + "$"
}

fn by_file_name(evaluator: &mut Evaluator, files: &Value, encode: fn(&[u8]) -> Value) -> Result<Value> {
    evaluator.deep_secrecy(files)?;
    let entries = files.map().entries().into_iter();
    let named =
        entries.map(|(name, it)| (path::file_name(&String::from_utf8_lossy(&name)).to_owned(), encode(it.bytes())));
    to_yaml(evaluator, &Map::from_iter(named).into(), false).or_else(|fault| match fault.code {
        base::Code::Limit => Err(fault),
        _ => Ok("".into()),
    })
}
