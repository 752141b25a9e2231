//! Each way in which Vault can fail has its own message.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::fixture::{PASSWORD, assert_holds, resolve};
use crate::servers::Listener;
use crate::servers::http::{HttpServer, Request, Response};
use crate::servers::vault::{ROOT_TOKEN, VaultServer};

#[test]
fn a_real_vault_refuses_in_many_ways() {
    let Some(vault) = VaultServer::start() else { return };
    (0..3).for_each(|_| vault.put("db", json!({"password": PASSWORD})));
    vault.run("kv delete -versions=1 secret/db");
    vault.run("kv destroy -versions=2 secret/db");
    vault.allow("reader", "secret/data/db");
    let created = vault.run("token create -policy=reader");
    let reader = created["auth"]["client_token"].as_str().unwrap();
    let refuses = |token: &str, placeholder: &str, expected: &str| {
        let path = placeholder.split('#').next().unwrap();
        let outcome =
            resolve(&format!("<path:{placeholder}>"), &[("VAULT_ADDR", &vault.address), ("VAULT_TOKEN", token)]);
        let message = outcome.refusal(&[expected, "map.yaml:5", path]);
        assert!(!message.contains(PASSWORD) && !message.contains(token), "{message}");
    };
    refuses(reader, "secret/data/other#password", "Vault denies access to `secret/data/other`");
    refuses(reader, "secret/data/db#pasword", "the secret `secret/data/db` has no key `pasword`");
    refuses(reader, "secret/data/db#password#1", "version 1 of the secret `secret/data/db` has been deleted");
    refuses(reader, "secret/data/db#password#2", "version 2 of the secret `secret/data/db` has been destroyed");
    refuses(reader, "secret/data/db#password#9", "Vault has no version 9");
    refuses(reader, "auth/token/lookup-self#id", "would reveal Vault's token");
    refuses(reader, "secret/../auth/x#id", "is not a Vault path");
    refuses(ROOT_TOKEN, "secret/data/other#password", "Vault has no secret `secret/data/other`");
    vault.run("operator seal");
    refuses(reader, "secret/data/db#password", "is sealed");
}

#[test]
fn a_server_that_never_answers_is_waited_for_once() {
    let server = Listener::silent();
    let address = format!("http://127.0.0.1:{}", server.port);
    let variables = [("VAULT_ADDR", address.as_str()), ("VAULT_TOKEN", "t"), ("VAULT_CLIENT_TIMEOUT", "1s")];
    resolve("<path:a/b#c><path:d/e#f>", &variables).refusal(&["did not answer within 1s", "map.yaml:5"]);
    assert_eq!(server.connections(), 1);
}

#[test]
fn a_busy_server_is_tried_again_a_bounded_number_of_times() {
    let count = AtomicUsize::new(0);
    let server = HttpServer::start(move |_: &Request| match count.fetch_add(1, Ordering::SeqCst) {
        0..4 => Response::new(502, ""),
        _ => Response::new(200, r#"{"data": {"c": "done"}}"#),
    });
    let variables = [("VAULT_ADDR", server.url.as_str()), ("VAULT_TOKEN", "t")];
    resolve("<path:a/b#c>", &variables).refusal(&["is unavailable (status 502)", "tried 3 times"]);
    assert_eq!(server.requests().len(), 3);
    assert_holds(&resolve("<path:a/b#c>", &variables).success(), "value: done");
}

#[test]
fn the_token_follows_no_redirect() {
    let other = Listener::silent();
    let location = format!("http://127.0.0.1:{}/", other.port);
    let server = HttpServer::start(move |_: &Request| Response::redirect(&location));
    resolve("<path:a/b#c>", &[("VAULT_ADDR", &server.url), ("VAULT_TOKEN", "t")]).refusal(&["redirects"]);
    assert_eq!(other.connections(), 0);
}

#[test]
fn a_setting_that_cannot_be_followed_is_named() {
    resolve("<path:a/b#c>", &[]).refusal(&["needs VAULT_ADDR"]);
    let server = Listener::silent();
    let address = format!("http://127.0.0.1:{}", server.port);
    for (name, value, expected) in [
        ("AVP_AUTH_TYPE", "github", "`github` is not supported"),
        ("AVP_AUTH_TYPE", "approle", "needs AVP_SECRET_ID"),
        ("AVP_KV_VERSION", "3", "must be 1 or 2"),
        ("AVP_PATH_VALIDATION", "(", "not a regular expression"),
        ("AVP_PATH_VALIDATION", "^team/", "does not allow the path `a/b`"),
        ("VAULT_SKIP_VERIFY", "true", "VAULT_SKIP_VERIFY is not supported"),
        ("VAULT_CLIENT_TIMEOUT", "soon", "must be a time"),
    ] {
        resolve("<path:a/b#c>", &[("VAULT_ADDR", &address), ("VAULT_TOKEN", "t"), (name, value)]).refusal(&[expected]);
    }
    assert_eq!(server.connections(), 0);
}
