//! What builds rely on: nodes with positions and marks, redaction, and sealing.

use std::sync::atomic::{AtomicUsize, Ordering};

use base::{Code, Result, Source};
use yaml::Node;

use super::keys::{Findings, Reach};
use super::*;
use crate::host::{MemoryWorld, SecretOrigin, Session};

const CLEAR: &str = "kind: Secret\ndata:\n  base: &base {port: 0x10}\n  merged:\n    <<: *base\n    flag: yes\n  list:\n  # note\n  - 1.0\n";

fn world_with_key() -> (MemoryWorld, Recipients) {
    let key = generate_key(false, 0).unwrap();
    let mut world = MemoryWorld::default();
    world.keys.add("the test key", &key.identity_file);
    (world, Recipients::new(vec![vec![Recipient::new(KeyKind::Age, &key.recipient)]], 0))
}

fn only_data() -> Scope {
    Scope { rule: Rule::new(RuleKind::EncryptedRegex, "^data$").unwrap(), mac_only_encrypted: false }
}

fn encrypted(session: &Session, path: &str, clear: &str, recipients: &Recipients) -> Vec<u8> {
    encrypt(session, path, clear.as_bytes(), recipients, &only_data(), Format::default()).unwrap()
}

fn json(node: &Node) -> String {
    let mut out = String::new();
    yaml::write_json(node, &mut out, None).unwrap();
    out
}

fn secret_texts(node: &Node) -> Vec<&str> {
    let mut texts = Vec::new();
    node.for_each_scalar(&mut |scalar| texts.extend(scalar.secrecy.is_secret().then(|| scalar.text())));
    texts
}

#[test]
fn documents_are_those_of_the_clear_text_with_places_in_the_encrypted_file() {
    let (world, recipients) = world_with_key();
    let session = Session::new(&world);
    let file = encrypted(&session, "/s.yaml", CLEAR, &recipients);

    let opened = open(&session, "/s.yaml", &file, OpenOptions::default()).unwrap().unwrap();
    let root = &opened.documents().unwrap()[0];

    let printed = Source::detached(String::from_utf8(opened.bytes().unwrap().to_vec()).unwrap());
    assert_eq!(json(root), json(&yaml::read(&printed).unwrap()[0]));
    assert_eq!(secret_texts(root), ["16", "yes", "16", "1"]);
    let port = root.at(&["data", "base", "port"]).unwrap();
    let place = session.sources.locate(port.pos).unwrap();
    assert_eq!((place.source.path(), place.line, place.column), (Some("/s.yaml"), 4, 15));
    let origins = session.ledger.origins([port.secrecy]);
    assert!(matches!(&origins[..], [SecretOrigin::Sops(keys)] if keys.recipients() == recipients));
}

#[test]
fn all_of_a_binary_file_is_secret() {
    let (world, recipients) = world_with_key();
    let session = Session::new(&world);
    let file = encrypted(&session, "/s.enc", "kind: Secret\n", &recipients);

    let opened = open(&session, "/s.enc", &file, OpenOptions::default()).unwrap().unwrap();
    assert_eq!(secret_texts(&opened.documents().unwrap()[0]), ["Secret"]);
}

#[test]
fn a_key_of_an_env_file_has_its_line() {
    let (world, recipients) = world_with_key();
    let session = Session::new(&world);
    let file = encrypted(&session, "/s.env", "A=1\n#note\ndata=2\n", &recipients);

    let opened = open(&session, "/s.env", &file, OpenOptions::default()).unwrap().unwrap();
    let line = |key| session.sources.locate(opened.position_of_key(key)).unwrap().line;
    assert_eq!((line("data"), line("absent")), (3, 1));
}

#[test]
fn no_damage_causes_a_panic_or_changes_a_value_unnoticed() {
    let (world, recipients) = world_with_key();
    for (path, clear) in [
        ("/s.yaml", "# é\ndata: [hush-hush]\n"),
        ("/s.json", r#"{"é": [1.5], "data": "hush-hush"}"#),
        ("/s.env", "#é\ndata=hush-hush\n"),
        ("/s.ini", "; é\n[data]\na = hush-hush\n"),
    ] {
        let session = Session::new(&world);
        let file = encrypted(&session, path, clear, &recipients);
        for (offset, &stray) in (0..file.len()).zip(b"\n\"[{:=`#\\ A\xC3".iter().cycle()) {
            for damaged in [&file[..offset], &[&file[..offset], &[stray], &file[offset + 1..]].concat()] {
                match decrypt(&session, path, damaged, DecryptOptions::default()) {
                    Ok(text) => assert!(String::from_utf8_lossy(&text).contains("hush-hush"), "{path} at {offset}"),
                    Err(fault) => assert!(!format!("{fault:?}").contains("hush"), "{path} at {offset}"),
                }
            }
        }
    }
}

#[test]
fn redaction_needs_no_key() {
    let (world, recipients) = world_with_key();
    let file = encrypted(&Session::new(&world), "/s.yaml", CLEAR, &recipients);
    let keyless = MemoryWorld::default();
    let session = Session::new(&keyless);

    let redacted = open(&session, "/s.yaml", &file, OpenOptions { redact: true, ..OpenOptions::default() });
    let root = &redacted.unwrap().unwrap().documents().unwrap()[0];
    assert_eq!((root.text_at(&["kind"]), secret_texts(root)), ("Secret", vec![REDACTED; 4]));
    assert_eq!(open(&session, "/s.yaml", &file, OpenOptions::default()).err().unwrap().code, Code::SopsNoKey);
}

#[test]
fn a_file_that_only_quotes_a_sops_file_is_none() {
    let (world, recipients) = world_with_key();
    let file = String::from_utf8(encrypted(&Session::new(&world), "/s.yaml", CLEAR, &recipients)).unwrap();
    let indented = file.replace('\n', "\n    ");

    assert!(is_encrypted("/s.yaml", file.as_bytes()) && is_encrypted("/s.other", file.as_bytes()));
    assert!(is_encrypted("/s.yaml", format!("[{file}").as_bytes()));
    assert!(!is_encrypted("/map.yaml", format!("data:\n  9000: |\n    {indented}").as_bytes()));
    assert!(!is_encrypted("/notes.md", format!("Like this:\n```\n{file}```\n").as_bytes()));
    assert!(!is_encrypted("/prefs.yaml", b"sops:\n  enabled: true\n"));
    assert!(!is_encrypted("/image.yaml", b"\xFF\xFE\x00"));
}

#[test]
fn a_node_sealed_under_a_file_s_keys_opens_again() {
    let (world, recipients) = world_with_key();
    let session = Session::new(&world);
    let opened = open(&session, "/s.yaml", &encrypted(&session, "/s.yaml", CLEAR, &recipients), OpenOptions::default());
    let opened = opened.unwrap().unwrap();
    let clear = opened.documents().unwrap().remove(0);

    let sealed = encrypt_node(&session, &clear, &opened.keys, &only_data()).unwrap();
    assert!(secret_texts(&sealed).is_empty() && !json(&sealed).contains("\"yes\""));
    let file = EncryptedFile::from_nodes(&session, "/sealed.yaml", &[sealed]).unwrap().unwrap();
    assert_eq!(file.recipients(), recipients);
    assert_eq!(json(&file.open(&session, OpenOptions::default()).unwrap().documents().unwrap()[0]), json(&clear));

    let too_narrow = Scope { rule: Rule::new(RuleKind::EncryptedSuffix, "port").unwrap(), ..only_data() };
    assert_eq!(encrypt_node(&session, &clear, &opened.keys, &too_narrow).unwrap_err().code, Code::SopsRule);
}

#[test]
fn a_creation_rule_compares_with_a_file_s_recipients() {
    let (mut world, recipients) = world_with_key();
    let age = &recipients.groups()[0][0].id;
    world.insert("/repo/.sops.yaml", format!("creation_rules:\n- path_regex: ^prod/\n  age: {age}, {age}\n"));
    let session = Session::new(&world);

    let config = Config::find(&session, "/repo/prod/deep").unwrap().unwrap();
    assert_eq!(config.rule_for("/repo/prod/s.yaml").unwrap().unwrap().recipients, recipients);
    assert!(config.rule_for("/repo/dev/prod/s.yaml").unwrap().is_none());
    assert!(Config::find(&session, "/elsewhere").unwrap().is_none());
}

/// Answers for Vault, and counts how often it is asked.
#[derive(Default)]
struct Transit(AtomicUsize);

impl KeyHost for Transit {
    fn unwrap_key(&self, _: &WrappedKey, _: Reach, _: &mut Findings) -> Option<Secret> {
        None
    }

    fn unwrap_with_vault(&self, entry: &WrappedKey) -> Option<Result<Secret>> {
        self.0.fetch_add(1, Ordering::Relaxed);
        (entry.field("key_name") == "ours").then(|| Ok(vec![7; 32].into()))
    }

    fn wrap_key(&self, _: &Recipient, _: &[u8]) -> Option<Result<String>> {
        None
    }

    fn places_searched(&self) -> Vec<String> {
        Vec::new()
    }

    fn how_to_add_a_key(&self) -> &'static str {
        ""
    }
}

#[test]
fn a_data_key_is_unwrapped_once_a_session() {
    let block = yaml::read(&Source::detached("hc_vault: [{key_name: ours, enc: 'vault:v1:x'}]")).unwrap().remove(0);
    let (wrapping, keyring, host) = (wrapping::Wrapping::read(&block).unwrap(), Keyring::default(), Transit::default());

    for file in ["a.yaml", "b.yaml"] {
        assert_eq!(*keyring.data_key(&host, file, &wrapping).unwrap(), [7; 32]);
    }
    assert_eq!(host.0.into_inner(), 1);
}
