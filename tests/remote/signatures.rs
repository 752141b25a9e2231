//! `--verify-signatures`.

use crate::servers::http::{Request, Response};
use crate::servers::ssh::generate_key;
use crate::support::peer;
use crate::*;

const VERIFY: [&str; 2] = ["--verify-signatures", "signers"];

/// Makes git sign with a new SSH key, and returns its public key.
fn use_ssh_key(repositories: &Repositories, name: &str) -> String {
    generate_key(&repositories.0.path(name));
    repositories.git(BASE, &["config", "gpg.format", "ssh"]);
    repositories.git(BASE, &["config", "user.signingKey", &repositories.path(name)]);
    repositories.0.read(&format!("{name}.pub"))
}

#[test]
fn a_commit_or_its_tag_must_be_signed_by_a_listed_key() {
    let (repositories, server) = served_base();
    use_ssh_key(&repositories, "stranger");
    repositories.git(BASE, &["tag", "--sign", "--message=Release", "by-stranger"]);
    let key = use_ssh_key(&repositories, "maintainer");
    repositories.git(BASE, &["tag", "--sign", "--message=Release", "signed"]);
    repositories.git(BASE, &["update-ref", "refs/tags/renamed", "refs/tags/signed"]);
    repositories.git(BASE, &["commit", "--allow-empty", "--gpg-sign", "--message=Signed"]);

    for (reference, signers) in [("signed", key.clone()), ("main", format!("maintainer@example.com {key}"))] {
        let tree = overlay(&[&app(&server, reference)]);
        tree.write("signers", signers);
        tree.overseal(&["lock"]).success();
        assert_eq!(build(&tree, &VERIFY).success(), config_map("two"));
        assert_eq!(build(&tree, &[VERIFY[0], VERIFY[1], "--offline"]).success(), config_map("two"));
    }
    for reference in ["v1", "by-stranger", "renamed"] {
        let tree = overlay(&[&app(&server, reference)]);
        tree.write("signers", &key);
        // Neither the cache nor the vendored tree stands in for the check.
        tree.overseal(&["vendor"]).success();
        build(&tree, &VERIFY).refusal(&["is not signed by any key in `signers`", "kustomization.yaml:2"]);
    }
}

#[test]
fn pgp_keys_are_signers_too() {
    let Some(gpg) = peer("gpg") else { return };
    let (repositories, server) = served_base();
    let gpg = |arguments: &[&str]| run(repositories.0.command(&gpg).arg("--batch").args(arguments)).success();
    for name in ["maintainer", "stranger"] {
        gpg(&["--passphrase", "", "--quick-generate-key", name, "ed25519", "sign"]);
    }
    repositories.git(BASE, &["commit", "--allow-empty", "--gpg-sign=maintainer", "--message=Signed"]);
    let [maintainer, stranger] = ["maintainer", "stranger"].map(|name| gpg(&["--armor", "--export", name]));
    run(repositories.0.command("gpgconf").args(["--kill", "all"])).success();

    let tree = overlay(&[&app(&server, "main")]);
    tree.write("signers", maintainer);
    assert_eq!(build(&tree, &VERIFY).success(), config_map("two"));
    tree.write("signers", stranger);
    let with_users_keyring = repositories.0.home().join(".gnupg");
    run(tree.command(OVERSEAL).arg("build").args(VERIFY).env("GNUPGHOME", with_users_keyring))
        .refusal(&["not signed by any key"]);
}

#[test]
fn a_plain_file_must_be_pinned_instead() {
    let server = HttpServer::start(|_: &Request| Response::new(200, config_map("file")));
    let tree = overlay(&[&format!("{}/map.yaml", server.url)]);
    tree.write("signers", "nobody\n");
    build(&tree, &VERIFY).refusal(&["is not a list of public keys"]);

    generate_key(&tree.path("key"));
    tree.write("signers", tree.read("key.pub"));
    build(&tree, &VERIFY).refusal(&["cannot carry a signature"]);
    tree.overseal(&["lock"]).success();
    assert_eq!(build(&tree, &VERIFY).success(), config_map("file"));
}
