//! A scratch tree with a new age key in the place where sops looks first.

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::support::{Finished, OVERSEAL, Tree, run};

/// The secret value in [`MANIFEST`].
pub const PASSWORD: &str = "copper-finch-7731";

/// Laid out as sops prints it.
pub const MANIFEST: &str = "apiVersion: v1\nkind: Secret\nmetadata:\n    name: db\nstringData:\n    user: app\n    password: copper-finch-7731\n";

pub struct Fixture {
    tree: Tree,
    pub recipient: String,
}

impl Deref for Fixture {
    type Target = Tree;

    fn deref(&self) -> &Tree {
        &self.tree
    }
}

impl Fixture {
    /// It holds [`MANIFEST`] as `clear.yaml`.
    pub fn new() -> Fixture {
        let mut fixture = Fixture { tree: Tree::new(&[("clear.yaml", MANIFEST)]), recipient: String::new() };
        fixture.recipient = fixture.keygen(fixture.own_key().to_str().unwrap());
        fixture
    }

    pub fn own_key(&self) -> PathBuf {
        self.home().join("config/sops/age/keys.txt")
    }

    /// Makes a key file, and returns its recipient.
    pub fn keygen(&self, file: &str) -> String {
        self.overseal(&["keygen", "-o", file]).success().trim().to_owned()
    }

    pub fn tool(&self, program: impl AsRef<Path>, args: &[&str]) -> Command {
        let mut command = self.command(program);
        command.args(args).env("XDG_CONFIG_HOME", self.home().join("config")).env("SOPS_DISABLE_VERSION_CHECK", "1");
        command
    }

    pub fn ours(&self, args: &[&str]) -> Finished {
        run(&mut self.tool(OVERSEAL, args))
    }

    pub fn ours_with(&self, variable: &str, value: impl AsRef<OsStr>, args: &[&str]) -> Finished {
        run(self.tool(OVERSEAL, args).env(variable, value))
    }

    pub fn sops(&self, args: &[&str]) -> Finished {
        run(&mut self.tool("sops", args))
    }

    /// Encrypts `clear.yaml` into `secret.yaml` with `program`, and returns that.
    pub fn encrypt(&self, program: &str, flags: &[&str]) -> String {
        let encrypted = run(self.tool(program, &["encrypt"]).args(flags).arg("clear.yaml")).success();
        self.write("secret.yaml", &encrypted);
        encrypted
    }

    /// [`Fixture::encrypt`] to the own key, with only `stringData` encrypted.
    pub fn encrypt_secret(&self) -> String {
        self.encrypt(OVERSEAL, &["--age", &self.recipient, "--encrypted-regex", "^stringData$"])
    }

    /// Writes a shell script, and returns its path.
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        // Written by a child, so that no other test's fork holds it open for writing when it is run.
        let mut write =
            self.tool("sh", &["-c", r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#, name, body]);
        run(&mut write).success();
        self.path(name)
    }

    pub fn mode(&self, file: &str) -> u32 {
        self.path(file).metadata().unwrap().permissions().mode() & 0o777
    }

    /// Runs a shell line on a terminal of its own, and answers each prompt in turn. Returns status and screen.
    pub fn on_terminal(&self, line: &str, dialogue: &[(&str, &str)]) -> (Option<i32>, String) {
        let mut script = self.tool("script", &["--quiet", "--return", "--command", line, "/dev/null"]);
        let mut child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut keyboard, mut output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let mut screen = Vec::new();
        for (prompt, answer) in dialogue {
            let start = screen.len();
            while !screen[start..].ends_with(prompt.as_bytes()) {
                let mut byte = [0];
                assert_eq!(output.read(&mut byte).unwrap(), 1, "no {prompt:?} in {}", String::from_utf8_lossy(&screen));
                screen.extend(byte);
            }
            writeln!(keyboard, "{answer}").unwrap();
        }
        // A prompt too many then meets the end of input, and does not wait for ever.
        keyboard.write_all(b"\x04").ok();
        output.read_to_end(&mut screen).unwrap();
        (child.wait().unwrap().code(), String::from_utf8_lossy(&screen).replace('\r', ""))
    }
}

/// Whether all these peer tools are installed.
pub fn have(tools: &[&str]) -> bool {
    tools.iter().all(|tool| crate::support::peer(tool).is_some())
}

/// The line of `text` that holds `part`.
pub fn line_with<'a>(text: &'a str, part: &str) -> &'a str {
    text.lines().find(|line| line.contains(part)).unwrap_or_else(|| panic!("no {part:?} in {text}"))
}
