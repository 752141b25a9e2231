//! Random files go both ways between Overseal and sops. The seed is fixed; PROPTEST_CASES sets how many there are.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngAlgorithm, TestCaseResult, TestRng, TestRunner};
use regex_lite::Regex;

use crate::documents;
use crate::fixture::{Fixture, have};
use crate::support::OVERSEAL;

const RULES: &[&str] = &[
    "",
    "unencrypted_suffix: _secret",
    "encrypted_suffix: _secret",
    "unencrypted_regex: ^[a-f]",
    "encrypted_regex: ^(data|stringData|[a-f].*)$",
    "unencrypted_comment_regex: 'sops:marked'",
    "encrypted_comment_regex: 'sops:marked'",
];

fn check_store(file: &str, clear_files: impl Strategy<Value = Vec<u8>>) {
    if !have(&["sops"]) {
        return;
    }
    let fixture = Fixture::new();
    let cases = std::env::var("PROPTEST_CASES").map_or(30, |count| count.parse().unwrap());
    let config = Config {
        cases,
        max_global_rejects: cases,
        max_shrink_iters: 300,
        failure_persistence: None,
        ..Config::default()
    };
    let mut runner = TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::ChaCha, &[13; 32]));
    let outcome = runner.run(&(clear_files, select(RULES), any::<bool>()), |(clear, rule, mac_only)| {
        let age = &fixture.recipient;
        fixture.write(
            ".sops.yaml",
            format!("creation_rules:\n- age: {age}\n  mac_only_encrypted: {mac_only}\n  {rule}\n"),
        );
        fixture.write(file, &clear);
        check_file(&fixture, file).map_err(|error| match error {
            TestCaseError::Fail(why) => {
                TestCaseError::fail(format!("{why}\n{rule}\n{}", String::from_utf8_lossy(&clear)))
            }
            rejection => rejection,
        })
    });
    if let Err(error) = outcome {
        panic!("{}", error.to_string().split("minimal failing input").next().unwrap());
    }
}

fn check_file(fixture: &Fixture, file: &str) -> TestCaseResult {
    // Each byte becomes one character, so that binary output is compared exactly.
    let output = |program: &str, verb: &str, file: &str| {
        let output = fixture.tool(program, &[verb, file]).output().unwrap();
        if !output.status.success() {
            return Err(format!("{program} {verb} {file}: {}", String::from_utf8_lossy(&output.stderr)));
        }
        fixture.write(&format!("{verb}ed-{file}"), &output.stdout);
        Ok(output.stdout.into_iter().map(char::from).collect::<String>())
    };
    let encrypted_file = format!("encrypted-{file}");
    // There are files that sops itself cannot read back.
    let by_sops = output("sops", "encrypt", file).map_err(TestCaseError::reject)?;
    let expected = output("sops", "decrypt", &encrypted_file).map_err(TestCaseError::reject)?;
    prop_assert_eq!(&output(OVERSEAL, "decrypt", &encrypted_file).map_err(TestCaseError::fail)?, &expected);

    let by_overseal = output(OVERSEAL, "encrypt", file).map_err(TestCaseError::fail)?;
    prop_assert_eq!(without_random_parts(&by_overseal), without_random_parts(&by_sops));
    for program in ["sops", OVERSEAL] {
        prop_assert_eq!(&output(program, "decrypt", &encrypted_file).map_err(TestCaseError::fail)?, &expected);
    }
    Ok(())
}

fn without_random_parts(encrypted: &str) -> String {
    let random = r"(?s)data:[^,]*,iv:[^,]*,tag:[^,]*,|BEGIN AGE.*?END AGE|lastmodified[ :=\x22]+[-0-9T:]+Z";
    Regex::new(random).unwrap().replace_all(encrypted, "…").into_owned()
}

#[test]
fn yaml() {
    check_store("file.yaml", documents::yaml());
}

#[test]
fn json() {
    check_store("file.json", documents::json());
}

#[test]
fn dotenv() {
    check_store("file.env", documents::dotenv());
}

#[test]
fn ini() {
    check_store("file.ini", documents::ini());
}

#[test]
fn binary() {
    check_store("file.bin", documents::binary());
}

#[test]
fn yaml_that_the_generator_does_not_make() {
    if !have(&["sops"]) {
        return;
    }
    let fixture = Fixture::new();
    fixture.write(".sops.yaml", format!("creation_rules:\n- age: {}\n", fixture.recipient));
    let long_binary = format!("a: !!binary {}\n", "////".repeat(40));
    for clear in [
        "base: &base {a: 1, b: [x]}\ncopy: *base\nmerged:\n  <<: *base\n  a: 2\n",
        "# top\n\n# head\na: 1\n\n# foot\n\nlist: # on the key\n  # first\n  - {b: 1} # flow\n  - x # beside\n  # last\nz: |\n  text\n",
        "a: 1\n---\n---\nb: >\n  folded\n  text\n",
        "\"two\\nlines\": {a: 1}\n",
        &long_binary,
    ] {
        fixture.write("file.yaml", clear);
        check_file(&fixture, "file.yaml").unwrap_or_else(|error| panic!("{error}\n{clear}"));
    }
}
