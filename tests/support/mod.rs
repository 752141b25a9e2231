//! What the integration tests share: scratch trees, the built command and the peer tools.
#![allow(dead_code, reason = "each test program uses a part")]

pub mod dice;
pub mod podman;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const OVERSEAL: &str = env!("CARGO_BIN_EXE_overseal");

/// A scratch folder with an empty home folder beside it.
pub struct Tree {
    scratch: tempfile::TempDir,
}

impl Tree {
    pub fn new(files: &[(&str, &str)]) -> Tree {
        let tree = Tree { scratch: tempfile::tempdir().unwrap() };
        std::fs::create_dir(tree.root()).unwrap();
        std::fs::create_dir(tree.home()).unwrap();
        files.iter().for_each(|(path, text)| tree.write(path, text));
        tree
    }

    pub fn root(&self) -> PathBuf {
        self.scratch.path().join("tree")
    }

    pub fn home(&self) -> PathBuf {
        self.scratch.path().join("home")
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root().join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// `program`, to be run in the tree with none of the caller's settings or keys.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.root()).env_clear().env("HOME", self.home()).env("PATH", search_path());
        command
    }

    pub fn overseal(&self, args: &[&str]) -> Finished {
        run(self.command(OVERSEAL).args(args))
    }
}

pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Standard output of a run that must have succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self.stdout
    }

    /// Standard error of a run that must have failed cleanly and named each of `expected`.
    #[track_caller]
    pub fn refusal(self, expected: &[&str]) -> String {
        assert_eq!((self.code, self.stdout.as_str()), (Some(1), ""), "{}", self.stderr);
        for text in expected {
            assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        }
        self.stderr
    }
}

pub fn run(command: &mut Command) -> Finished {
    run_with_input(command, b"")
}

pub fn run_with_input(command: &mut Command, input: &[u8]) -> Finished {
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // The program may exit without reading its input.
        scope.spawn(move || stdin.write_all(input).ok());
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Finished { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

pub fn project_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The built command, then the tools that the test command installed, then the caller's PATH.
pub fn search_path() -> std::ffi::OsString {
    let ours = [Path::new(OVERSEAL).parent().unwrap().to_owned(), project_path(".tools/bin")];
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let inherited = std::env::split_paths(&inherited).chain([PathBuf::from("/usr/sbin")]);
    std::env::join_paths(ours.into_iter().chain(inherited)).unwrap()
}

/// The path of a peer tool. Without it the test fails in CI, and elsewhere is reported as skipped.
pub fn peer(name: &str) -> Option<PathBuf> {
    let found = std::env::split_paths(&search_path()).map(|folder| folder.join(name)).find(|path| path.is_file());
    if found.is_none() {
        assert!(std::env::var_os("CI").is_none(), "`{name}` is not installed");
        // Written past the test harness, which hides what a passing test prints.
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        std::io::stderr().write_all(format!("SKIPPED {test}: `{name}` is not installed\n").as_bytes()).unwrap();
    }
    found
}
