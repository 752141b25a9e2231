//! Git repositories in a scratch folder, and a handler that serves them over HTTP.

use std::io::Write;
use std::process::Stdio;

use super::http::{Handler, HttpServer, Request, Response, split_headers};
use crate::support::{Tree, run, search_path};

pub struct Repositories(pub Tree);

impl Repositories {
    pub fn new() -> Repositories {
        Repositories(Tree::new(&[]))
    }

    /// Where the repository `name`, such as `org/base.git`, lies on disk.
    pub fn path(&self, name: &str) -> String {
        self.0.path(name).to_str().unwrap().to_owned()
    }

    pub fn git(&self, name: &str, arguments: &[&str]) -> String {
        let mut git = self.0.command("git");
        git.args(["-C", name, "-c", "user.name=Test", "-c", "user.email=test@example.com"]);
        run(git.args(arguments)).success().trim_end().to_owned()
    }

    /// Commits `files` on the branch `main`, creating the repository if need be, and returns the commit.
    pub fn commit(&self, name: &str, files: &[(&str, &str)]) -> String {
        if !self.0.path(name).join(".git").exists() {
            self.git(".", &["init", "--quiet", "--template=", "--initial-branch=main", name]);
        }
        files.iter().for_each(|(path, text)| self.0.write(&format!("{name}/{path}"), text));
        self.git(name, &["add", "--ignore-removal", "."]);
        self.git(name, &["commit", "--quiet", "--allow-empty", "--message=Change"]);
        self.git(name, &["rev-parse", "HEAD"])
    }

    /// Commits a submodule at `place` that is fetched from `url`.
    pub fn link(&self, name: &str, place: &str, url: &str, commit: &str) {
        self.git(name, &["update-index", "--add", "--cacheinfo", &format!("160000,{commit},{place}")]);
        self.commit(name, &[(".gitmodules", &format!("[submodule \"{place}\"]\npath = {place}\nurl = {url}\n"))]);
    }

    /// Git's own smart HTTP server.
    pub fn handler(&self) -> impl Handler + use<> {
        let root = self.0.root();
        move |request: &Request| {
            let (path, query) = request.target.split_once('?').unwrap_or((&request.target, ""));
            let header = |name| request.header(name).unwrap_or_default();
            let mut backend = std::process::Command::new("git");
            backend.arg("http-backend").env_clear().env("PATH", search_path()).env("GIT_PROJECT_ROOT", &root).envs([
                ("GIT_HTTP_EXPORT_ALL", "1"),
                ("REQUEST_METHOD", &request.method),
                ("PATH_INFO", path),
                ("QUERY_STRING", query),
                ("CONTENT_TYPE", header("content-type")),
                ("HTTP_CONTENT_ENCODING", header("content-encoding")),
                ("GIT_PROTOCOL", header("git-protocol")),
            ]);
            let mut backend =
                backend.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
            backend.stdin.take().unwrap().write_all(&request.body).ok();
            let output = backend.wait_with_output().unwrap().stdout;
            let end = output.windows(4).position(|window| window == b"\r\n\r\n").unwrap();
            let headers = split_headers(str::from_utf8(&output[..end]).unwrap());
            let status =
                headers.iter().find(|(name, _)| name == "Status").map(|(_, value)| value[..3].parse().unwrap());
            Response { status: status.unwrap_or(200), headers, body: output[end + 4..].to_vec() }
        }
    }
}

/// Whether a request asks for objects, and not only for the list of refs.
pub fn is_fetch(request: &Request) -> bool {
    request.body.windows(5).any(|window| window == b"want ")
}

pub fn fetches(server: &HttpServer) -> usize {
    server.requests().iter().filter(|request| is_fetch(request)).count()
}
