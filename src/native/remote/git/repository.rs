//! A bare scratch repository and the server that fills it.

use std::cell::OnceCell;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Output};
use std::time::Duration;

use base::Result;

use super::access::Access;
use super::{failure, process};
use crate::native::git;
use crate::native::remote::NativeRemotes;
use crate::native::remote::cache::Scratch;
use crate::remote::{Url, redirect};

/// Work on disk is not what a URL's `timeout` is about.
const LOCAL_TIMEOUT: Duration = Duration::from_secs(600);

pub struct Repository<'a> {
    pub remotes: &'a NativeRemotes,
    /// As written, until a redirect moves it.
    pub url: Url,
    pub timeout: Duration,
    /// Where the kustomization's own entry led; see [`Credentials::find`](crate::remote::credentials::Credentials::find).
    pub entry: OnceCell<Url>,
    pub redirects: Vec<Url>,
    scratch: Scratch,
}

impl<'a> Repository<'a> {
    pub fn create(remotes: &'a NativeRemotes, url: Url, timeout: Duration) -> Result<Repository<'a>> {
        let scratch = remotes.cache()?.scratch()?;
        let repository = Repository { remotes, url, timeout, entry: OnceCell::new(), redirects: Vec::new(), scratch };
        repository.local(&["init", "--quiet", "--bare", "--template="])?;
        Ok(repository)
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    fn git(&self) -> Command {
        let mut git = git::command();
        git.env("GIT_DIR", self.scratch().join("git"));
        git
    }

    /// A git without the user's settings, so that no filter or line-ending rule changes the files or their hash.
    pub fn plain_git(&self) -> Command {
        let mut git = self.git();
        git.envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_ATTR_NOSYSTEM", "1")]);
        git.env_remove("GIT_CONFIG_COUNT").env_remove("GIT_CONFIG_PARAMETERS");
        git.env("HOME", self.scratch()).env_remove("XDG_CONFIG_HOME").current_dir(self.scratch());
        git
    }

    fn run(&self, command: &mut Command, timeout: Duration) -> Result<Output> {
        let (url, program) = (&self.url, command.get_program().to_string_lossy().into_owned());
        process::run(command, timeout).map_err(|error| match error.kind() {
            ErrorKind::NotFound => failure::missing_program(&program, url),
            ErrorKind::TimedOut => fault!(RemoteTimeout, "fetching `{url}` timed out after {timeout:?}")
                .hint("`timeout=120` in the URL's query allows two minutes"),
            _ => fault!(Io, "cannot run {program}: {error}"),
        })
    }

    pub fn run_locally(&self, command: &mut Command) -> Result<Output> {
        self.run(command, LOCAL_TIMEOUT)
    }

    /// What a command that needs no server prints.
    pub fn local(&self, arguments: &[&str]) -> Result<String> {
        let output = self.run_locally(self.plain_git().args(arguments))?;
        if !output.status.success() {
            let fault = fault!(RemoteFailed, "git could not unpack `{}`", self.url);
            return Err(failure::quote(fault, &String::from_utf8_lossy(&output.stderr)));
        }
        Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
    }

    /// What `git OPTIONS -- URL OPERANDS` prints.
    pub fn remote(&mut self, options: &[&str], operands: &[&str]) -> Result<String> {
        while self.redirects.len() <= redirect::MAX_REDIRECTS {
            let access = self.access()?;
            let output = self.run(self.connecting(&access, options)?.args(operands), self.timeout)?;
            if output.status.success() {
                return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
            }
            let printed = String::from_utf8_lossy(&output.stderr);
            let moved = if printed.contains("returned error: 30") { self.redirect(&access)? } else { None };
            self.url = moved.ok_or_else(|| failure::explain(&self.url, &access, &printed))?;
            self.redirects.push(self.url.clone());
        }
        Err(redirect::too_many(&self.url))
    }

    fn connecting(&self, access: &Access, options: &[&str]) -> Result<Command> {
        let mut git = self.git();
        access.apply(&mut git, self.scratch())?;
        git.args(options).arg("--").arg(self.url.expose());
        Ok(git)
    }

    fn access(&self) -> Result<Access<'a>> {
        let rewritten = self.run_locally(self.git().args(["ls-remote", "--get-url", "--", &self.url.expose()]))?;
        let url = match Url::parse(String::from_utf8_lossy(&rewritten.stdout).trim_end()) {
            Ok(mut url) if url.login.is_none() && url.is_on_server_of(&self.url) => {
                url.login = self.url.login.clone();
                url
            }
            Ok(url) => url,
            // A rule leads to a plain path or a transport of the user's own, which get no credentials.
            Err(_) => return Access::new(Url::parse("file:///")?, None),
        };
        let secret = self.remotes.credentials.find(&url, self.entry.get_or_init(|| url.clone()));
        Access::new(url, secret)
    }

    /// Git does not say where a redirect leads, but its trace does.
    fn redirect(&self, access: &Access) -> Result<Option<Url>> {
        let mut git = self.connecting(access, &["ls-remote"])?;
        let output = self.run(git.envs([("GIT_TRACE_CURL", "1"), ("GIT_TRACE_CURL_NO_DATA", "1")]), self.timeout)?;
        let trace = String::from_utf8_lossy(&output.stderr);
        let mut headers = trace.lines().filter_map(|line| line.split_once("<= Recv header: ")?.1.split_once(':'));
        let Some((_, location)) = headers.rfind(|(name, _)| name.eq_ignore_ascii_case("location")) else {
            return Ok(None);
        };
        let asked = access.url.with_path(&format!("{}/info/refs", access.url.path().trim_end_matches('/')))?;
        let target = redirect::follow(&self.remotes.policy, &asked, location.trim())?;
        match target.path().strip_suffix("/info/refs") {
            Some(path) => target.with_path(path).map(Some),
            None => bail!(RemoteNotFound, "`{}` redirects to `{target}`, which is not a git repository", self.url),
        }
    }
}
