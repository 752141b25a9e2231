//! `configMapGenerator` and `secretGenerator`.

use base::{Code, Context, Fault, Pos, Result, path};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ecow::EcoString;
use yaml::{Located, Node, Secrecy, Text};
use zeroize::Zeroizing;

use super::parse_env_file;
use crate::host::File;
use crate::kustomize::config::{Generator, GeneratorOptions, Pairs, split_file_entry};
use crate::kustomize::lint;
use crate::kustomize::load::{Loader, Role};
use crate::model::field::quote_if_ambiguous;
use crate::model::resource::secret::is_valid_key;
use crate::model::resource::{Behavior, Resource};
use crate::secrets;
use crate::sops::{Opened, Store};

/// Where kustomize breaks base64 text.
const BASE64_LINE: usize = 70;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DataKind {
    ConfigMap,
    Secret,
}

struct Pair {
    key: EcoString,
    /// The key is a whole line without `=`, so it may be a value, or a part of one.
    is_bare: bool,
    value: Zeroizing<Vec<u8>>,
    pos: Pos,
    secrecy: Secrecy,
}

impl Pair {
    fn new(key: &str, value: impl Into<Vec<u8>>, pos: Pos, secrecy: Secrecy) -> Pair {
        Pair { key: key.into(), is_bare: false, value: Zeroizing::new(value.into()), pos, secrecy }
    }

    fn field(&self, text: &str) -> (EcoString, Node) {
        (self.key.clone(), quote_if_ambiguous(Node::string(text, self.pos).with_secrecy(self.secrecy)))
    }

    fn encoded_field(&self) -> (EcoString, Node) {
        let encoded = Zeroizing::new(STANDARD.encode(&*self.value));
        if encoded.len() < BASE64_LINE {
            return self.field(&encoded);
        }
        let mut lines = Zeroizing::new(String::with_capacity(encoded.len() + encoded.len() / BASE64_LINE + 1));
        for start in (0..encoded.len()).step_by(BASE64_LINE) {
            lines.push_str(&encoded[start..encoded.len().min(start + BASE64_LINE)]);
            lines.push('\n');
        }
        self.field(&lines)
    }
}

pub fn generate_data(
    loader: &Loader,
    kind: DataKind,
    entry: &Located<Generator>,
    shared: &GeneratorOptions,
) -> Result<Resource> {
    let pos = entry.pos;
    if entry.name.is_empty() {
        bail!(at pos, MissingName, "this generator has no `name`");
    }
    let pairs = read_pairs(loader, kind, entry)?;
    let kind_name = if kind == DataKind::Secret { "Secret" } else { "ConfigMap" };
    let mut fields = vec![
        ("apiVersion", Node::string("v1", pos)),
        ("kind", Node::string(kind_name, pos)),
        ("metadata", metadata(entry, shared)),
    ];
    if kind == DataKind::Secret {
        let given = entry.secret_type.as_ref().filter(|given| !given.is_empty());
        fields.push(("type", given.map_or_else(|| Node::string("Opaque", pos), string_of)));
        fields.push(("data", secret_data(&pairs, pos)));
    } else {
        let (mut text, mut binary) = (Vec::new(), Vec::new());
        for pair in &pairs {
            match std::str::from_utf8(&pair.value) {
                Ok(value) => text.push(pair.field(value)),
                Err(_) => binary.push(pair.encoded_field()),
            }
        }
        let sections = [("data", text), ("binaryData", binary)].into_iter().filter(|(_, section)| !section.is_empty());
        fields.extend(sections.map(|(name, section)| (name, Node::map(section, pos))));
    }
    if entry.options.immutable || shared.immutable {
        fields.push(("immutable", Node::plain("true", pos)));
    }
    let mut resource = Resource::new(Node::map(fields, pos))?;
    resource.lineage.behavior = Some(Behavior::parse(&entry.behavior));
    resource.lineage.needs_hash = !(entry.options.disable_name_suffix_hash || shared.disable_name_suffix_hash);
    resource.reserve_annotations();
    Ok(resource)
}

fn secret_data(pairs: &[Pair], pos: Pos) -> Node {
    let mut data = Node::map(pairs.iter().map(Pair::encoded_field), pos);
    let entries = data.entries_mut().into_iter().flat_map(|entries| entries.make_mut());
    for (entry, _) in entries.zip(pairs).filter(|(_, pair)| pair.is_bare) {
        entry.key.secrecy = Secrecy::UNENCRYPTED;
    }
    data
}

/// `password=VALUE` is easily put under `files` or `envs`, so what follows the `=` is quoted only if it names something.
fn without_path(loader: &Loader, fault: Fault, written: &Text) -> Fault {
    if !matches!(fault.code, Code::FileNotFound | Code::Io | Code::RemoteUrl) {
        return fault;
    }
    let wanted = path::join(&loader.path, written);
    let names = loader.run.files.list(path::parent(&wanted)).unwrap_or_default();
    fault!(at written.pos, FileNotFound, "the file that this entry names does not exist")
        .suggest(path::file_name(&wanted), names.iter().map(String::as_str))
        .hint("if it is a value and not a path, list it under `literals`")
}

fn string_of(text: &Text) -> Node {
    quote_if_ambiguous(Node::string(text.text.clone(), text.pos).with_secrecy(text.secrecy))
}

fn metadata(entry: &Located<Generator>, shared: &GeneratorOptions) -> Node {
    let mut fields = vec![("name", string_of(&entry.name))];
    fields.extend((!entry.namespace.is_empty()).then(|| ("namespace", string_of(&entry.namespace))));
    let mut section = |name, own: &Pairs, shared: &Pairs, value: fn(&Text) -> Node| {
        let pairs = own.iter().chain(shared.iter().filter(|(key, _)| !own.contains_key(*key)));
        let map = Node::map(pairs.map(|(key, text)| (key.clone(), value(text))), entry.pos);
        fields.extend((!map.entries().is_empty()).then_some((name, map)));
    };
    let quoted = |text: &Text| Text { style: yaml::Style::SingleQuoted, ..text.clone() }.node();
    section("labels", &entry.options.labels, &shared.labels, quoted);
    section("annotations", &entry.options.annotations, &shared.annotations, string_of);
    Node::map(fields, entry.pos)
}

/// All keys and values, sorted by key.
fn read_pairs(loader: &Loader, kind: DataKind, entry: &Generator) -> Result<Vec<Pair>> {
    // A ConfigMap's sources stay encrypted, since nothing would protect them in the cluster.
    let open = |file: &File| if kind == DataKind::Secret { loader.secrets().open(file) } else { Ok(None) };
    let read = |entry: &Text, path: &Text| match loader.read(path, Role::GeneratorData) {
        Err(fault) if kind == DataKind::Secret && entry.contains('=') => Err(without_path(loader, fault, path)),
        outcome => outcome,
    };
    let mut pairs = Vec::new();
    for env in &entry.envs {
        let file = read(env, env)?;
        let opened = open(&file).via(env.pos)?;
        read_env_file(loader, file, opened, env.pos, &mut pairs).via(env.pos)?;
    }
    for literal in &entry.literals {
        pairs.push(parse_literal(literal)?);
    }
    for source in &entry.files {
        let (key, path) = split_file_entry(source)?;
        let file = read(source, &path)?;
        pairs.push(match open(&file).via(source.pos)? {
            Some(opened) if loader.options.as_flux => {
                let bytes = crate::secrets::bytes_under_key(loader.secrets(), &opened, key).via(source.pos)?;
                Pair::new(key, bytes.as_slice(), source.pos, opened.secrecy())
            }
            Some(opened) => Pair::new(key, opened.bytes()?.as_slice(), source.pos, opened.secrecy()),
            None => Pair::new(key, file.bytes, source.pos, Secrecy::CLEAR),
        });
    }
    base::sort_by(&mut pairs, |a, b| a.key.cmp(&b.key));
    if let Some([first, second]) = pairs.array_windows().find(|[a, b]| a.key == b.key) {
        let may_be_secret = kind == DataKind::Secret && (second.is_bare || !is_valid_key(&second.key));
        let key = if may_be_secret { "<secret>" } else { &second.key };
        let fault = fault!(at second.pos, DuplicateKey, "the key `{key}` is given twice");
        return Err(fault.note_at(first.pos, "it is first given here"));
    }
    Ok(pairs)
}

fn read_env_file(loader: &Loader, file: File, opened: Option<Opened>, entry: Pos, pairs: &mut Vec<Pair>) -> Result<()> {
    if let Some(opened) = opened {
        if !matches!(opened.store(), Store::Dotenv | Store::Binary) {
            let (label, format) = (loader.label(&file.path), opened.store().name());
            let fault = fault!(at entry, DotenvSyntax, "`{label}` is a SOPS file in {format}, not an env file");
            return Err(fault.hint("list it under `files`, or convert it with `overseal decrypt --output-type dotenv`"));
        }
        let text = Zeroizing::new(yaml::decode_text(opened.bytes()?.to_vec())?);
        if secrets::leave_out_nameless(loader.secrets(), &file.path, &text) {
            return Ok(());
        }
        let pair = |key, value| Pair::new(key, value, opened.position_of_key(key).or(entry), opened.secrecy());
        pairs.extend(parse_env_file(&text).map(|line| Pair { is_bare: line.is_bare, ..pair(line.key, line.value) }));
    } else {
        let source = file.into_source(loader.run)?;
        if loader.options.lints() {
            lint::env_file(loader.run, &source, parse_env_file(&source.text).map(|it| (it.offset, it.key, it.value)));
        }
        let lines = parse_env_file(&source.text);
        pairs.extend(lines.map(|line| Pair {
            is_bare: line.is_bare,
            ..Pair::new(line.key, line.value, source.pos(line.offset), Secrecy::CLEAR)
        }));
    }
    Ok(())
}

fn parse_literal(literal: &Text) -> Result<Pair> {
    let Some((key, value)) = literal.split_once('=').filter(|(key, _)| !key.is_empty()) else {
        bail!(at literal.pos, BadLiteral, "a literal must have the form `KEY=value`");
    };
    let unquoted = ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
    Ok(Pair::new(key, unquoted.unwrap_or(value), literal.pos, literal.secrecy))
}
