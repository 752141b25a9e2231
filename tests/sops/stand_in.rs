//! Overseal under the name `sops`, side by side with the real one.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::fixture::{Fixture, MANIFEST, have};
use crate::support::{Finished, run};

const CLEAR: &str = "name: db\nlogin:\n    user: app\nhosts:\n    - a\n    - b\n";

fn with_link() -> Fixture {
    let fixture = Fixture::new();
    fixture.overseal(&["link", "bin"]).success();
    fixture
}

/// Runs a shell line in which `sops` is the real one, or else the link.
fn shell(fixture: &Fixture, is_real: bool, line: &str) -> Finished {
    let line = if is_real { line.to_owned() } else { format!("PATH=$PWD/bin:/usr/bin:/bin; {line}") };
    run(fixture.tool("sh", &["-c", &line]).env("KEY", &fixture.recipient))
}

#[test]
fn its_output_and_exit_statuses_are_those_of_sops() {
    if !have(&["sops"]) {
        return;
    }
    let fixture = with_link();
    let encrypted = fixture.encrypt_secret();
    fixture.write("renamed.yaml", encrypted.replace("name: db", "name: other"));
    fixture.write("moved.yaml", encrypted.replace("user:", "other:"));
    fixture.write("bad.yaml", "a: [");
    for line in [
        "sops --version",
        "sops",
        "sops -d secret.yaml",
        "sops --input-type yaml --decrypt --output-type json /dev/stdin < secret.yaml",
        "sops -d --age $KEY --encrypted-regex x --kms y -ignore-mac=false secret.yaml",
        r#"sops decrypt secret.yaml --extract '["stringData"]["user"]'"#,
        r#"sops -d --extract '["none"]' secret.yaml"#,
        "sops -d --extract none secret.yaml",
        "sops -d none.yaml",
        "sops -d clear.yaml",
        "sops -d .",
        "sops -d --output none/o secret.yaml",
        "sops -d --output-type dotenv secret.yaml",
        "sops --none secret.yaml > /dev/null",
        "sops encrypt -a $KEY < clear.yaml",
        "sops -e -a $KEY --encrypted-regex a --unencrypted-regex b clear.yaml",
        "sops -d renamed.yaml",
        "sops -d moved.yaml",
        "sops -d -i --output o secret.yaml",
        "XDG_CONFIG_HOME=none sops -d secret.yaml",
        "sops -e clear.yaml",
        "sops -e -a $KEY secret.yaml",
        "sops -e -a $KEY bad.yaml",
        "EDITOR=true sops secret.yaml",
        "EDITOR=false sops edit secret.yaml",
        r#"sops set secret.yaml '["a"]' bad"#,
        "sops set secret.yaml a 1",
        r#"sops set secret.yaml '["a"]'"#,
        r#"sops set none.yaml '["a"]' 1"#,
        r#"sops unset secret.yaml '["a"]'"#,
        "sops filestatus secret.yaml",
        "sops filestatus clear.yaml",
        "sops exec-file secret.yaml 'cat {}; exit 3'",
        "sops exec-env secret.yaml true",
        "sops updatekeys -y secret.yaml",
    ] {
        let (real, ours) = (shell(&fixture, true, line), shell(&fixture, false, line));
        assert_eq!((ours.code, ours.stdout), (real.code, real.stdout), "{line}\n{}", ours.stderr);
    }
    shell(&fixture, false, "sops -e -a $KEY --hckms id clear.yaml").refusal(&["does not support `--hckms`"]);
}

#[test]
fn git_can_use_it_to_show_files() {
    let fixture = with_link();
    fixture.encrypt_secret();
    let line = "git init -q; echo 'secret.yaml diff=sops' > .gitattributes; git add .
                git -c 'diff.sops.textconv=sops -d' show --textconv :secret.yaml";
    assert_eq!(shell(&fixture, false, line).success(), MANIFEST);
}

/// A call that changes FILE.
fn call() -> impl Strategy<Value = String> {
    let place = || {
        prop::sample::select(
            &[r#"["name"]"#, r#"["login"]["user"]"#, r#"["new"]["deep"]"#, r#"["hosts"][0]"#, r#"["hosts"][7]"#][..],
        )
    };
    let value = || prop::sample::select(&[r#""text""#, r#""a\nb""#, "12", "1.5", "true", "null", "[1, \"x\"]"][..]);
    prop_oneof![
        (place(), value()).prop_map(|(place, value)| format!("sops set FILE '{place}' '{value}'")),
        (place(), value()).prop_map(|(place, value)| format!("sops --set '{place} {value}' FILE")),
        place().prop_map(|place| format!("sops unset FILE '{place}'")),
        Just("sops -r -i FILE".to_owned()),
        Just("sops rotate -i --add-age $(cat other.pub) FILE".to_owned()),
        Just("sops updatekeys -y FILE".to_owned()),
        Just("sops -d -i FILE && sops -e -i FILE".to_owned()),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 6, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn each_opens_what_the_other_wrote(ending in "yaml|json", calls in prop::collection::vec(call(), 6)) {
        if !have(&["sops"]) {
            return Ok(());
        }
        let fixture = with_link();
        fixture.write("other.pub", fixture.keygen("other.txt"));
        fixture.write(".sops.yaml", format!("creation_rules:\n- age: {}\n", fixture.recipient));
        fixture.write("clear.yaml", CLEAR);
        let (real, ours) = (format!("real.{ending}"), format!("ours.{ending}"));
        shell(&fixture, true, &format!("sops -e --output-type {ending} clear.yaml | tee {real} > {ours}")).success();
        for call in calls {
            let by_real = shell(&fixture, true, &call.replace("FILE", &real));
            let by_us = shell(&fixture, false, &call.replace("FILE", &ours));
            prop_assert_eq!(by_us.code, by_real.code, "{}\n{}", call, by_us.stderr);
            let opened = |is_real, file| shell(&fixture, is_real, &format!("sops -d {file}; grep -o 'age1[a-z0-9]*' {file} | sort -u")).success();
            prop_assert_eq!(opened(true, &ours), opened(false, &real), "{}", call);
        }
    }
}
