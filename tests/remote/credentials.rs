//! Who gets which credentials, and where they never show.

use crate::servers::http::{Certificates, Request, Response, basic, guarded};
use crate::servers::ssh::SshServer;
use crate::*;

fn write_login(tree: &Tree, folder: &str, password: &str) {
    tree.write(&format!("{folder}/username"), "bot\n");
    tree.write(&format!("{folder}/password"), format!("{password}\n"));
}

fn private(repositories: &Repositories, password: &str) -> HttpServer {
    HttpServer::start(guarded(&basic("bot", password), repositories.handler()))
}

#[track_caller]
fn assert_asked_anonymously(server: &HttpServer) {
    let requests = server.requests();
    assert!(!requests.is_empty() && requests.iter().all(|request| request.header("authorization").is_none()));
}

#[test]
fn a_mounted_ssh_secret_works_at_any_mode_and_with_no_home() {
    let Some(ssh) = SshServer::start() else { return };
    let repositories = base();
    let tree = overlay(&[&format!("{}//app?ref=v1", ssh.url(&repositories.path(BASE)))]);
    tree.write("a secret/..data/identity", ssh.keys.read("identity").trim_end());
    set_mode(&tree.path("a secret/..data/identity"), 0o644);
    std::os::unix::fs::symlink("..data/identity", tree.path("a secret/identity")).unwrap();
    tree.write("a secret/known_hosts", ssh.keys.read("known_hosts"));

    let mut command = tree.command(OVERSEAL);
    command.args(["build", "--git-credentials", "a secret"]).env_remove("HOME").env("TMPDIR", tree.home());
    assert_eq!(run(&mut command).success(), config_map("one"));
    assert_eq!(std::fs::read_dir(tree.home()).unwrap().count(), 0, "the temporary cache is left behind");
}

#[test]
fn the_password_beside_a_key_is_its_passphrase() {
    let Some(ssh) = SshServer::start() else { return };
    let repositories = base();
    let tree = overlay(&[&format!("{}//app", ssh.url(&repositories.path(BASE)))]);
    run(ssh.keys.command("ssh-keygen").args(["-p", "-a", "1", "-P", "", "-N", PASSWORD, "-f", "identity"])).success();
    let flags = ["--git-credentials", &ssh.keys.root().display().to_string()];

    build(&tree, &flags).refusal(&["passphrase"]);
    ssh.keys.write("password", PASSWORD);
    assert_eq!(build(&tree, &flags).success(), config_map("two"));
}

#[test]
fn each_prefix_has_its_own_credentials() {
    let repositories = base();
    publish(&repositories, "team/other.git", "other");
    let by_password = guarded(&basic("bot", PASSWORD), repositories.handler());
    let by_token = guarded("Bearer token", repositories.handler());
    let server = HttpServer::start(move |request: &Request| match request.target.starts_with("/team/") {
        true => by_token(request),
        false => by_password(request),
    });
    let tree = overlay(&[&app(&server, "v1"), &format!("{}/team/other.git//app", server.url)]);
    write_login(&tree, "org", PASSWORD);
    tree.write("team/bearerToken", "token\n");

    let (team, rest) = (format!("{}/team=team", server.url), format!("{}=org", server.url));
    let output = build(&tree, &["--git-credentials", &team, "--git-credentials", &rest]).success();
    assert_eq!(output, [config_map("one"), config_map("other")].join("---\n"));
}

#[test]
fn https_takes_an_authority_and_a_client_certificate() {
    let Some(certificates) = Certificates::new() else { return };
    let repositories = base();
    let git = repositories.handler();
    let both = move |request: &Request| match request.target.as_str() {
        "/map.yaml" => Response::new(200, config_map("file")),
        _ => git(request),
    };
    let server = HttpServer::start_with(Some(certificates.server_config(true)), guarded(&basic("bot", PASSWORD), both));
    for (entry, expected) in [(app(&server, "v1"), "one"), (format!("{}/map.yaml", server.url), "file")] {
        let tree = overlay(&[&entry]);
        write_login(&tree, "secret", PASSWORD);
        ["tls.crt", "tls.key"].iter().for_each(|name| tree.write(&format!("secret/{name}"), certificates.read(name)));
        build(&tree, &["--git-credentials", "secret"]).refusal(&["is not trusted", "ca.crt", "kustomization.yaml:2"]);

        tree.write("secret/ca.crt", certificates.read("ca.crt"));
        assert_eq!(build(&tree, &["--git-credentials", "secret"]).success(), config_map(expected));
    }
}

#[test]
fn the_users_credential_helper_applies() {
    let repositories = base();
    let server = private(&repositories, PASSWORD);
    let tree = overlay(&[&app(&server, "v1")]);
    std::fs::write(tree.home().join(".gitconfig"), "[credential]\nhelper = store\n").unwrap();
    let stored = server.url.replace("//", &format!("//bot:{PASSWORD}@"));
    std::fs::write(tree.home().join(".git-credentials"), stored).unwrap();
    assert_eq!(build(&tree, &[]).success(), config_map("one"));
}

#[test]
fn no_credential_follows_a_submodule_to_another_server() {
    let repositories = base();
    let (home, other) = (private(&repositories, PASSWORD), private(&repositories, "another"));
    repositories.commit("org/outer.git", &[("kustomization.yaml", "resources: [inner/app]\n")]);
    let commit = repositories.git(BASE, &["rev-parse", "main"]);
    repositories.link("org/outer.git", "inner", &format!("{}/{BASE}", other.url), &commit);
    let tree = overlay(&[&format!("{}/org/outer.git", home.url)]);
    write_login(&tree, "home", PASSWORD);
    write_login(&tree, "other", "another");

    for flag in ["home".to_owned(), format!("{}=home", home.url)] {
        build(&tree, &["--git-credentials", &flag]).refusal(&["needs credentials", "submodule `inner`"]);
    }
    assert_asked_anonymously(&other);
    let for_other = format!("{}=other", other.url);
    assert_eq!(
        build(&tree, &["--git-credentials", "home", "--git-credentials", &for_other]).success(),
        config_map("two")
    );
}

#[test]
fn no_credential_follows_a_redirect_to_another_server() {
    let repositories = base();
    let other = private(&repositories, "another");
    let target = other.url.clone();
    let redirect = move |request: &Request| Response::redirect(&format!("{target}{}", request.target));
    let by_token = HttpServer::start(guarded("Bearer token", redirect.clone()));
    let by_password = HttpServer::start(guarded(&basic("bot", PASSWORD), redirect));

    for (server, folder) in [(&by_token, "token"), (&by_password, "login")] {
        for entry in [app(server, "v1"), format!("{}/map.yaml", server.url)] {
            let tree = overlay(&[&entry]);
            tree.write("token/bearerToken", "token");
            write_login(&tree, "login", PASSWORD);
            build(&tree, &["--git-credentials", folder]).refusal(&["remote-login-refused", &other.url]);
        }
    }
    assert_asked_anonymously(&other);
}

#[test]
fn a_password_is_in_no_message_lock_file_cache_or_argument() {
    let repositories = base();
    let git = guarded(&basic("bot", PASSWORD), repositories.handler());
    let server = HttpServer::start(move |request: &Request| match request.target.strip_prefix("/map.yaml?token=") {
        Some(PASSWORD) => Response::new(200, config_map("file")),
        _ => git(request),
    });
    let in_url = |entry: String| entry.replace("http://", &format!("http://bot:{PASSWORD}@"));
    let file = format!("{}/map.yaml?token={PASSWORD}", server.url);
    let tree = overlay(&[&in_url(app(&server, "v1")), &app(&server, "main"), &file]);
    let secret = Tree::new(&[("username", "bot"), ("password", PASSWORD)]);
    // Git's trace has the arguments of every program that it starts, and its store would keep any password it is told.
    let trace = tree.home().join("trace");
    std::fs::write(tree.home().join(".gitconfig"), "[credential]\nhelper = store\n").unwrap();
    run(tree.command(OVERSEAL).args(["lock", "--git-credentials"]).arg(secret.root()).env("GIT_TRACE", &trace))
        .success();

    assert!(std::fs::read_to_string(&trace).unwrap().contains("remote-http"));
    for path in files_below(&tree.home()).into_iter().chain([tree.path("overseal.lock")]) {
        assert!(!std::fs::read_to_string(&path).unwrap().contains(PASSWORD), "{}", path.display());
    }
    for entry in [
        in_url(app(&server, "missing")),
        in_url(format!("{}/{BASE}//missing", server.url)),
        in_url(format!("{}/missing.yaml", server.url)),
        format!("{}/missing.yaml?access_token={PASSWORD}", server.url),
        app(&server, "v1").replace("http://", &format!("http://wrong:{PASSWORD}@")),
    ] {
        for format in ["text", "json"] {
            let printed = build(&overlay(&[&entry]), &["--error-format", format]).refusal(&["kustomization.yaml"]);
            assert!(!printed.contains(PASSWORD), "{printed}");
        }
    }
}

#[test]
fn a_folder_without_credentials_is_refused() {
    let tree = overlay(&[]);
    build(&tree, &["--git-credentials", "."]).refusal(&["holds no credentials", "identity"]);
    build(&tree, &["--git-credentials", "absent"]).refusal(&["`absent`"]);
}
