//! Each failure has its own message, at the line that names the remote.

use std::os::unix::fs::symlink;

use crate::servers::Listener;
use crate::servers::http::{Request, Response, basic, guarded};
use crate::servers::ssh::{SshServer, generate_key};
use crate::support::peer;
use crate::*;

const LINE: &str = "kustomization.yaml:2";

#[test]
fn ssh_keys_on_either_side() {
    let Some(ssh) = SshServer::start() else { return };
    let repositories = base();
    let tree = overlay(&[&format!("{}//app", ssh.url(&repositories.path(BASE)))]);
    generate_key(&tree.path("stranger"));
    let (identity, known_hosts) = (ssh.keys.read("identity"), ssh.keys.read("known_hosts"));
    let other_host_key = format!("[127.0.0.1]:{} {}", ssh.listener.port, tree.read("stranger.pub"));
    for (identity, known_hosts, expected) in [
        (&*tree.read("stranger"), &*known_hosts, "refused the ssh key"),
        ("no key", &known_hosts, "cannot use the private key"),
        (&identity, "", "is unknown"),
        (&identity, &other_host_key, "differs from the known one"),
    ] {
        tree.write("secret/identity", identity);
        tree.write("secret/known_hosts", known_hosts);
        build(&tree, &["--git-credentials", "secret"]).refusal(&[expected, LINE]);
    }
    std::fs::remove_file(tree.path("secret/known_hosts")).unwrap();
    build(&tree, &["--git-credentials", "secret"]).refusal(&["is unknown", LINE]);

    ssh.keys.write("known_hosts", "");
    run(tree.command(OVERSEAL).arg("build").env("GIT_SSH_COMMAND", ssh.command())).refusal(&["is unknown", LINE]);
}

#[test]
fn a_missing_or_wrong_password() {
    let repositories = base();
    let server = HttpServer::start(guarded(&basic("bot", PASSWORD), repositories.handler()));
    let tree = overlay(&[&app(&server, "v1")]);
    build(&tree, &[]).refusal(&["needs credentials", "--git-credentials", LINE]);
    tree.write("secret/password", "wrong");
    build(&tree, &["--git-credentials", "secret"]).refusal(&["refused the credentials", LINE]);
}

#[test]
fn a_missing_ref_folder_repository_or_file() {
    let (_repositories, server) = served_base();
    for (path, expected) in [
        ("org/base.git//app?ref=mian", ["no branch, tag or commit `mian`", "did you mean `main`"]),
        ("org/base.git//app?ref=release", ["`release`", "the nearest refs are"]),
        ("org/base.git//app?ref=0123456789012345678901234567890123456789", ["no branch, tag or commit", "0123"]),
        ("org/base.git//apps/web?ref=v1", ["no folder or file `apps/web`", "did you mean `app`"]),
        ("org/absent.git//app", ["no git repository at", "org/absent.git"]),
        ("org/files/absent.yaml", ["404", "absent.yaml"]),
    ] {
        build(&overlay(&[&format!("{}/{path}", server.url)]), &[]).refusal(&[expected[0], expected[1], LINE]);
    }
}

#[test]
fn git_or_ssh_is_not_installed() {
    let Some(git) = peer("git") else { return };
    let server = Listener::silent();
    let tree = overlay(&[&format!("ssh://git@127.0.0.1:{}/{BASE}", server.port)]);
    let build = || run(tree.command(OVERSEAL).arg("build").env("PATH", tree.home()));
    build().refusal(&["git is not installed", LINE]);
    symlink(git, tree.home().join("git")).unwrap();
    build().refusal(&["ssh is not installed", LINE]);
}

#[test]
fn a_silent_server_times_out_and_is_hung_up_on() {
    let (closed, hang_ups) = std::sync::mpsc::channel();
    let server = Listener::start(move |mut stream| {
        std::io::copy(&mut stream, &mut std::io::sink()).ok();
        closed.send(()).ok();
    });
    for scheme in ["ssh", "http"] {
        let tree = overlay(&[&format!("{scheme}://127.0.0.1:{}/{BASE}?timeout=500ms", server.port)]);
        build(&tree, &[]).refusal(&["timed out after 500ms", LINE]);
    }
    for _ in 0..server.connections() {
        hang_ups.recv_timeout(std::time::Duration::from_secs(60)).unwrap();
    }
}

#[test]
fn endless_redirects_end() {
    let server = HttpServer::start(|request: &Request| Response::redirect(&request.target));
    for entry in [app(&server, "v1"), format!("{}/map.yaml", server.url)] {
        build(&overlay(&[&entry]), &[]).refusal(&["redirects more than 10 times", LINE]);
    }
}

#[test]
fn a_ref_is_never_an_option() {
    let (_repositories, server) = served_base();
    build(&overlay(&[&app(&server, "--upload-pack=true")]), &[]).refusal(&["is not the name of a branch", LINE]);
    assert_eq!(server.listener.connections(), 0);
}

#[test]
fn a_fault_inside_a_remote_is_placed_by_its_url() {
    let (repositories, server) = served_base();
    repositories.commit(BASE, &[("app/kustomization.yaml", &resources(&["absent.yaml"]))]);
    let place = format!("{}/{BASE}//app/kustomization.yaml?ref=main:2", server.url);
    build(&overlay(&[&app(&server, "main")]), &[]).refusal(&[&place, "absent.yaml"]);
}

#[test]
fn a_remote_base_reads_nothing_outside_its_clone() {
    let (repositories, server) = served_base();
    let outside = Tree::new(&[("map.yaml", &config_map("private")), ("kustomization.yaml", "resources: [map.yaml]\n")]);
    let folder = outside.root().display().to_string();
    symlink(&folder, repositories.path(&format!("{BASE}/app/link"))).unwrap();
    let climbing = format!("{}{folder}", "../".repeat(30));
    let local_repository = format!("file://{}//app?ref=v1", repositories.path(BASE));

    for entry in ["link", "link/map.yaml", &climbing, &format!("{folder}/map.yaml"), &local_repository] {
        repositories.commit(BASE, &[("app/kustomization.yaml", &resources(&[entry]))]);
        let tree = overlay(&[&app(&server, "main")]);
        build(&tree, &["--load-restrictor", "LoadRestrictionsNone"]).refusal(&["app/kustomization.yaml"]);
    }
    build(&overlay(&[&format!("{}/{BASE}//app/link", server.url)]), &[]).refusal(&["app/link", LINE]);

    repositories.link(BASE, "inner", &repositories.path(BASE), &repositories.git(BASE, &["rev-parse", "v1^{}"]));
    build(&overlay(&[&app(&server, "main")]), &[]).refusal(&["a submodule may not read", LINE]);
}

#[test]
fn remotes_that_name_each_other_are_a_cycle() {
    let (repositories, server) = served_base();
    repositories.commit(BASE, &[("app/kustomization.yaml", &resources(&[&app(&server, "main")]))]);
    build(&overlay(&[&app(&server, "main")]), &[]).refusal(&["cycle"]);
}
