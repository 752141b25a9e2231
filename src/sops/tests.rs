//! What builds rely on: nodes with positions and marks, redaction, and sealing.

use crate::host::SingleThread;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use yaml::REDACTED;

use base::{Code, Result, Source};
use yaml::Node;

use super::keys::{Effort, Findings};
use super::*;
use crate::host::{MemoryFiles, Run};

const CLEAR: &str = "kind: Secret\ndata:\n  base: &base {port: 0x10}\n  merged:\n    <<: *base\n    flag: yes\n  list:\n  # note\n  - 1.0\n";

const HOST: SingleThread = SingleThread { now: 0 };

fn with_key() -> (MemoryFiles, Keys, Recipients) {
    let key = generate_key(false, 0).unwrap();
    let mut given = GivenKeys::default();
    given.add("the test key", &key.identity_file);
    let recipients = Recipients::new(vec![vec![Recipient::new(KeyKind::Age, &key.recipient)]], 0);
    (MemoryFiles::default(), Keys::given(given), recipients)
}

fn only_data() -> Scope {
    Scope { rule: Rule::new(RuleKind::EncryptedRegex, "^data$").unwrap(), mac_only_encrypted: false }
}

fn encrypted(run: &Run, keys: &Keys, path: &str, clear: &str, recipients: &Recipients) -> Vec<u8> {
    encrypt(run, keys, path, clear.as_bytes(), recipients, &only_data(), Format::default()).unwrap()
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
    let (files, keys, recipients) = with_key();
    let run = Run::new(&HOST, &files);
    let file = encrypted(&run, &keys, "/s.yaml", CLEAR, &recipients);

    let opened = open(&run, &keys, "/s.yaml", &file, OpenOptions::default()).unwrap().unwrap();
    let root = &opened.documents().unwrap()[0];

    let printed = Source::detached(String::from_utf8(opened.bytes().unwrap().to_vec()).unwrap());
    assert_eq!(json(root), json(&yaml::read(&printed).unwrap()[0]));
    assert_eq!(secret_texts(root), ["16", "yes", "16", "1"]);
    let port = root.at(&["data", "base", "port"]).unwrap();
    let place = run.sources.locate(port.pos).unwrap();
    assert_eq!((place.source.path(), place.line, place.column), (Some("/s.yaml"), 4, 15));
    let origins = run.ledger.origins([port.secrecy]);
    assert!(matches!(&origins[..], [origin] if keys.file_of(*origin).unwrap().recipients() == recipients));
}

#[test]
fn all_of_a_binary_file_is_secret() {
    let (files, keys, recipients) = with_key();
    let run = Run::new(&HOST, &files);
    let file = encrypted(&run, &keys, "/s.enc", "kind: Secret\n", &recipients);

    let opened = open(&run, &keys, "/s.enc", &file, OpenOptions::default()).unwrap().unwrap();
    assert_eq!(secret_texts(&opened.documents().unwrap()[0]), ["Secret"]);
}

#[test]
fn a_key_of_an_env_file_has_its_line() {
    let (files, keys, recipients) = with_key();
    let run = Run::new(&HOST, &files);
    let file = encrypted(&run, &keys, "/s.env", "A=1\n#note\ndata=2\n", &recipients);

    let opened = open(&run, &keys, "/s.env", &file, OpenOptions::default()).unwrap().unwrap();
    let line = |key| run.sources.locate(opened.position_of_key(key)).unwrap().line;
    assert_eq!((line("data"), line("absent")), (3, 1));
}

#[test]
fn no_damage_causes_a_panic_or_changes_a_value_unnoticed() {
    let (files, keys, recipients) = with_key();
    for (path, clear) in [
        ("/s.yaml", "# é\ndata: [hush-hush]\n"),
        ("/s.json", r#"{"é": [1.5], "data": "hush-hush"}"#),
        ("/s.env", "#é\ndata=hush-hush\n"),
        ("/s.ini", "; é\n[data]\na = hush-hush\n"),
    ] {
        let run = Run::new(&HOST, &files);
        let file = encrypted(&run, &keys, path, clear, &recipients);
        for (offset, &stray) in (0..file.len()).zip(b"\n\"[{:=`#\\ A\xC3".iter().cycle()) {
            for damaged in [&file[..offset], &[&file[..offset], &[stray], &file[offset + 1..]].concat()] {
                match decrypt(&run, &keys, path, damaged, DecryptOptions::default()) {
                    Ok(text) => assert!(String::from_utf8_lossy(&text).contains("hush-hush"), "{path} at {offset}"),
                    Err(fault) => assert!(!format!("{fault:?}").contains("hush"), "{path} at {offset}"),
                }
            }
        }
    }
}

#[test]
fn redaction_needs_no_key() {
    let (files, keys, recipients) = with_key();
    let file = encrypted(&Run::new(&HOST, &files), &keys, "/s.yaml", CLEAR, &recipients);
    let (run, keys) = (Run::new(&HOST, &files), Keys::given(GivenKeys::default()));

    let redacted = open(&run, &keys, "/s.yaml", &file, OpenOptions { redact: true, ..OpenOptions::default() });
    let root = &redacted.unwrap().unwrap().documents().unwrap()[0];
    assert_eq!((root.text_at(&["kind"]), secret_texts(root)), ("Secret", vec![REDACTED; 4]));
    assert_eq!(open(&run, &keys, "/s.yaml", &file, OpenOptions::default()).err().unwrap().code, Code::SopsNoKey);
}

#[test]
fn a_file_that_only_quotes_a_sops_file_is_none() {
    let (files, keys, recipients) = with_key();
    let file = String::from_utf8(encrypted(&Run::new(&HOST, &files), &keys, "/s.yaml", CLEAR, &recipients)).unwrap();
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
    let (files, keys, recipients) = with_key();
    let run = Run::new(&HOST, &files);
    let opened =
        open(&run, &keys, "/s.yaml", &encrypted(&run, &keys, "/s.yaml", CLEAR, &recipients), OpenOptions::default());
    let opened = opened.unwrap().unwrap();
    let clear = opened.documents().unwrap().remove(0);

    let sealed = encrypt_node(&run, &clear, &opened.keys, &only_data()).unwrap();
    assert!(secret_texts(&sealed).is_empty() && !json(&sealed).contains("\"yes\""));
    let file = EncryptedFile::from_nodes(&run, "/sealed.yaml", &[sealed]).unwrap().unwrap();
    assert_eq!(file.recipients(), recipients);
    assert_eq!(json(&file.open(&run, &keys, OpenOptions::default()).unwrap().documents().unwrap()[0]), json(&clear));

    let too_narrow = Scope { rule: Rule::new(RuleKind::EncryptedSuffix, "port").unwrap(), ..only_data() };
    assert_eq!(encrypt_node(&run, &clear, &opened.keys, &too_narrow).unwrap_err().code, Code::SopsRule);
}

#[test]
fn a_creation_rule_compares_with_a_file_s_recipients() {
    let (mut files, _, recipients) = with_key();
    let age = &recipients.groups()[0][0].id;
    files.insert("/repo/.sops.yaml", format!("creation_rules:\n- path_regex: ^prod/\n  age: {age}, {age}\n"));
    let run = Run::new(&HOST, &files);

    let config = Config::find(&run, "/repo/prod/deep").unwrap().unwrap();
    assert_eq!(config.rule_for("/repo/prod/s.yaml").unwrap().unwrap().recipients, recipients);
    assert!(config.rule_for("/repo/dev/prod/s.yaml").unwrap().is_none());
    assert!(Config::find(&run, "/elsewhere").unwrap().is_none());
}

/// Answers for Vault, and counts how often it is asked.
#[derive(Default)]
struct Transit(AtomicUsize);

impl KeyService for Transit {
    fn unwrap_key(&self, entry: &WrappedKey, _: Effort, _: &mut Findings) -> Option<Secret> {
        self.0.fetch_add(1, Ordering::Relaxed);
        (entry.field("key_name") == "ours").then(|| vec![7; 32].into())
    }

    fn wrap_key(&self, _: &Recipient, _: &[u8]) -> Option<Result<String>> {
        None
    }

    fn places_searched(&self) -> Vec<String> {
        Vec::new()
    }
}

#[test]
fn a_data_key_is_unwrapped_once_for_a_command() {
    let block = yaml::read(&Source::detached("hc_vault: [{key_name: ours, enc: 'vault:v1:x'}]")).unwrap().remove(0);
    let (wrapping, transit) = (wrapping::Wrapping::read(&block).unwrap(), Arc::new(Transit::default()));
    let keys = Keys::new(vec![transit.clone()], "");

    let files = MemoryFiles::default();
    for file in ["a.yaml", "b.yaml"] {
        assert_eq!(*keys.data_key(&Run::new(&HOST, &files), file, &wrapping).unwrap(), [7; 32]);
    }
    assert_eq!(transit.0.load(Ordering::Relaxed), 1);
}
