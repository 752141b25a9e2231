//! A program that uses the whole Rust API of the first release, 596a485. It must keep compiling and running unchanged.

use overseal::{Diagnostic, Error, Note, Place, Project, Rendered, SecretMode, Severity};

const KEY: &str = include_str!("../../examples/demo-key.txt");
const SECRET: &[u8] = include_bytes!("../../examples/shop/overlays/prod/database.enc.yaml");

fn project(project: Project) -> Project {
    project
        .file("base/kustomization.yaml", "resources: [database.enc.yaml]")
        .file("base/database.enc.yaml", SECRET)
        .file("prod/kustomization.yaml", String::from("bases: [../base]"))
}

#[test]
fn a_project_renders_in_each_mode() -> Result<(), Error> {
    for (mode, expected) in [
        (SecretMode::Decrypt, "password: demo-prod-database-password"),
        (SecretMode::Seal, "lastmodified: \"1970-01-02T00:00:00Z\""),
        (SecretMode::Redact, "password: REDACTED"),
        (SecretMode::Keep, "password: ENC["),
    ] {
        let Rendered { yaml, warnings, .. } =
            project(Project::new()).key(KEY).secrets(mode).time(86_400).build("prod")?;
        assert!(yaml.contains(expected), "{mode:?}: {yaml}");
        assert_eq!(warnings[0].severity, Severity::Warning);
    }
    Ok(())
}

#[test]
fn an_error_is_data() {
    let Err(error) = project(Project::default()).build("prod") else { panic!("no key was needed") };
    let last: &Diagnostic = error.diagnostics.last().unwrap();
    let Diagnostic { severity, code, message, place, resource, field, notes, trace, hints, .. } = last.clone();
    let (_, _, _): (Option<String>, Option<String>, &'static str) = (resource, field, code);
    assert_eq!(
        (severity, code, place.unwrap().file.as_str()),
        (Severity::Error, "sops-no-key", "base/database.enc.yaml")
    );
    let Note { message: note, place: None, .. } = &notes[0] else { panic!("{notes:?}") };
    let Place { line: Some(1), column: Some(_), snippet: None, .. } = &trace[0] else { panic!("{trace:?}") };

    let text = (&error as &dyn std::error::Error).to_string();
    assert_eq!(text, last.to_string());
    assert!([&message, note, &hints[0]].iter().all(|part| text.contains(*part)), "{error:?}");
    assert!(format!("{last:#}").contains('\u{1b}'));
    let json = serde_json::to_value(last).unwrap();
    assert_eq!(
        [&json["severity"], &json["code"], &json["trace"][0]["file"]],
        ["error", code, "base/kustomization.yaml"]
    );
}

#[test]
fn a_mode_is_read_from_its_name() {
    assert_eq!(SecretMode::default(), SecretMode::Decrypt);
    assert_eq!(serde_json::from_str::<SecretMode>(r#""seal""#).unwrap(), SecretMode::Seal);
    assert_eq!(<SecretMode as clap::ValueEnum>::from_str("keep", false), Ok(SecretMode::Keep));
}
