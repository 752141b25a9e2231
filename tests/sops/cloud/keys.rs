//! Data keys in each service, and what the commands do with them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use serde_json::json;

use super::stubs::{AWS_KEY, AZURE_VERSION, Cloud, GCP_KEY, Variables, mentions, reply};
use crate::fixture::{MANIFEST, PASSWORD, have};
use crate::servers::http::{HttpServer, Request, Response};
use crate::servers::vault::VaultServer;
use crate::support::{OVERSEAL, run_with_input};

const DECRYPT: &[&str] = &["decrypt", "secret.yaml"];

/// A file's metadata, in its order, less what differs from one encryption to the next.
fn stable_metadata(file: &str) -> Vec<&str> {
    let varies = |line: &str| ["enc:", "created_at:", "lastmodified:", "mac:"].iter().any(|name| line.contains(name));
    let lines = file.lines().skip_while(|line| *line != "sops:");
    lines.map(|line| if varies(line) { line.split(':').next().unwrap() } else { line }).collect()
}

/// Each side opens what the other wrapped, and both name the keys alike. Returns what Overseal wrote.
#[track_caller]
pub fn exchange(cloud: &Cloud, flags: &[&str], variables: Variables) -> String {
    let encrypt = [&["encrypt"], flags, &["clear.yaml"]].concat();
    let theirs = cloud.sops(&encrypt, variables).success();
    cloud.write("secret.yaml", &theirs);
    assert_eq!(cloud.ours(DECRYPT, variables).success(), MANIFEST);
    let ours = cloud.ours(&encrypt, variables).success();
    cloud.write("secret.yaml", &ours);
    assert_eq!(cloud.sops(DECRYPT, variables).success(), MANIFEST);
    assert_eq!(stable_metadata(&ours), stable_metadata(&theirs));
    ours
}

fn encrypt(cloud: &Cloud, file: &str, clear: &str, flags: &[&str]) {
    cloud.write(file, clear);
    cloud.ours(&[&["encrypt", "-i", "--encrypted-regex=^stringData$", file], flags].concat(), &[]).success();
}

#[test]
fn sops_and_overseal_open_each_others_files_with_gcp_and_azure() {
    let Some(cloud) = Cloud::start().filter(|_| have(&["sops"])) else { return };
    let variables =
        [("GOOGLE_OAUTH_ACCESS_TOKEN", "gcp-given"), ("AZURE_TOKEN_CREDENTIALS", "ManagedIdentityCredential")];
    exchange(&cloud, &["--gcp-kms", GCP_KEY], &variables);
    exchange(&cloud, &["--azure-kv", &cloud.azure_key()], &variables);

    let unversioned = format!("{}/keys/sops", cloud.secure.url);
    cloud.write(".sops.yaml", format!("creation_rules:\n- azure_keyvault: {unversioned}\n"));
    assert!(exchange(&cloud, &[], &variables).contains(AZURE_VERSION));
    assert_eq!(cloud.ours(&["updatekeys", "-y", "secret.yaml"], &[]).success(), "No file needs other recipients.\n");

    let azure = format!("{{vaultUrl: '{}', key: sops, version: {AZURE_VERSION}}}", cloud.secure.url);
    let groups = format!("[{{gcp_kms: [{{resource_id: {GCP_KEY}}}]}}, {{azure_keyvault: [{azure}]}}]");
    cloud.write(".sops.yaml", format!("creation_rules:\n- key_groups: {groups}\n"));
    exchange(&cloud, &[], &variables);
}

#[test]
fn sops_and_overseal_open_each_others_files_with_vault_transit() {
    let Some((cloud, vault)) = Cloud::start().zip(VaultServer::start()).filter(|_| have(&["sops"])) else { return };
    vault.run("secrets enable -path=team/transit transit");
    vault.write("team/transit/keys/sops", json!({}));
    let key = format!("{}/v1/team/transit/keys/sops", vault.address);
    exchange(&cloud, &["--hc-vault-transit", &key], &vault.environment());

    let elsewhere = format!("{}/v1/transit/keys/sops", cloud.plain.url);
    let refused = cloud.ours(&["encrypt", "--hc-vault-transit", &elsewhere, "clear.yaml"], &vault.environment());
    refused.refusal(&["cannot encrypt to the Vault transit key", "VAULT_ADDR does not name it"]);
    assert_eq!(cloud.plain.listener.connections(), 0);
}

#[test]
fn seal_edit_rotate_and_the_function_work_with_a_cloud_key() {
    let Some(cloud) = Cloud::start() else { return };
    let flags = ["--kms", AWS_KEY, "--encryption-context", "app:shop"];
    encrypt(&cloud, "secret.yaml", MANIFEST, &flags);
    cloud.write("kustomization.yaml", "namePrefix: new-\nresources: [secret.yaml]\n");
    let opened = |sealed: &str| {
        assert!(sealed.contains(AWS_KEY) && !sealed.contains(PASSWORD), "{sealed}");
        cloud.write("sealed.yaml", sealed);
        cloud.ours(&["decrypt", "sealed.yaml"], &[]).success()
    };
    let clear = opened(&cloud.ours(&["build", "--secrets", "seal"], &[]).success());
    assert!(clear.contains("new-db") && clear.contains(PASSWORD), "{clear}");

    // kpt names a path for each item, and the function then seals by default.
    let item = |path: &str, text: &str| {
        let mut item: serde_yaml::Value = serde_yaml::from_str(text).unwrap();
        item["metadata"]["annotations"]["internal.config.kubernetes.io/path"] = path.into();
        serde_json::to_string(&item).unwrap()
    };
    let items = ["secret.yaml", "kustomization.yaml"].map(|path| item(path, &cloud.read(path))).join(", ");
    let config = "{apiVersion: overseal.dev/v1alpha1, kind: Overseal, metadata: {name: prod}, spec: {path: .}}";
    let list = format!(
        "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems: [{items}]\nfunctionConfig: {config}\n"
    );
    let answer = run_with_input(&mut cloud.command(OVERSEAL, &["fn"], &[]), list.as_bytes()).success();
    assert!(
        answer.contains("new-db") && answer.matches(AWS_KEY).count() == 2 && !answer.contains(PASSWORD),
        "{answer}"
    );

    let editor = cloud.script("editor", r#"sed -i s/app$/admin/ "$1""#);
    cloud.ours(&["edit", "secret.yaml"], &[("EDITOR", editor.to_str().unwrap())]).success();
    cloud.ours(&["rotate", "-i", "secret.yaml"], &[]).success();
    assert!(cloud.read("secret.yaml").contains("app: shop"));
    let change = ["rotate", "-i", "secret.yaml", "--add-gcp-kms", GCP_KEY, "--rm-kms", AWS_KEY, flags[2], flags[3]];
    cloud.ours(&change, &[]).success();
    assert!(!cloud.read("secret.yaml").contains(AWS_KEY));
    assert_eq!(cloud.ours(DECRYPT, &[]).success(), MANIFEST.replace("user: app", "user: admin"));
}

#[test]
fn updatekeys_takes_another_context_for_another_key() {
    let Some(cloud) = Cloud::start() else { return };
    encrypt(&cloud, "secret.yaml", MANIFEST, &["--kms", AWS_KEY]);
    cloud.write(
        ".sops.yaml",
        format!("creation_rules:\n- key_groups: [kms: [{{arn: '{AWS_KEY}', context: {{a: b}}}}]]\n"),
    );
    let printed = cloud.ours(&["updatekeys", "-y", "secret.yaml"], &[]).success();
    assert!(printed.contains(&format!("+ AWS KMS key {AWS_KEY} with the context a:b\n")), "{printed}");
    assert_eq!(cloud.ours(DECRYPT, &[]).success(), MANIFEST);
}

#[test]
fn no_credentials_are_sought_unless_a_file_needs_them() {
    let Some(cloud) = Cloud::start() else { return };
    let azure = cloud.azure_key();
    let flags = ["--kms", AWS_KEY, "--gcp-kms", GCP_KEY, "--azure-kv", &azure, "--age", &cloud.recipient];
    encrypt(&cloud, "secret.yaml", MANIFEST, &flags);
    encrypt(&cloud, "remote/secret.yaml", MANIFEST, &flags[..6]);
    cloud.write("kustomization.yaml", "resources: [secret.yaml]\n");
    cloud.write("remote/kustomization.yaml", "resources: [secret.yaml]\n");
    let before = cloud.requests().len();

    assert!(cloud.ours(&["build"], &[]).success().contains(PASSWORD));
    assert!(cloud.ours(&["build", "remote", "--secrets", "redact"], &[]).success().contains("REDACTED"));
    cloud.ours(&["check"], &[]).success();
    assert_eq!(cloud.requests().len(), before);
}

#[test]
fn files_are_unwrapped_side_by_side_and_each_data_key_once() {
    // The first call tells Overseal that the files need a service. The next are held until eight have arrived.
    let arrived = Arc::new((Mutex::new(0), Condvar::new()));
    let Some(cloud) = Cloud::with(move |request| {
        let mut count = mentions(request, "TrentService.Decrypt").then(|| arrived.0.lock().unwrap())?;
        *count += 1;
        arrived.1.notify_all();
        let waited = arrived.1.wait_timeout_while(count, Duration::from_secs(10), |count| (2..9).contains(count));
        waited.unwrap().1.timed_out().then(|| reply(403, json!({"message": "the calls came one at a time"})))
    }) else {
        return;
    };
    let mut bases = Vec::new();
    for number in 0..10 {
        let clear = MANIFEST.replace("name: db", &format!("name: db{number}"));
        encrypt(&cloud, &format!("app{number}/secret.yaml"), &clear, &["--kms", AWS_KEY]);
        cloud.write(&format!("app{number}/kustomization.yaml"), "resources: [secret.yaml]\n");
        cloud.write(
            &format!("copy{number}/kustomization.yaml"),
            format!("namePrefix: c\nresources: [../app{number}]\n"),
        );
        bases.extend([format!("app{number}"), format!("copy{number}")]);
    }
    cloud.write("kustomization.yaml", format!("resources: [{}]\n", bases.join(", ")));
    let logins = cloud.asked("/latest/api/token").len();

    assert_eq!(cloud.ours(&["build"], &[]).success().matches(PASSWORD).count(), 20);
    assert_eq!(cloud.asked("TrentService.Decrypt").len(), 10);
    assert_eq!(cloud.asked("/latest/api/token").len(), logins + 1);
}

#[test]
fn a_throttled_call_is_tried_again_and_a_refused_one_is_not() {
    let busy = Arc::new(AtomicUsize::new(0));
    let left = busy.clone();
    let Some(cloud) = Cloud::with(move |request| {
        let is_aws = mentions(request, "TrentService.Decrypt");
        (is_aws || request.target.contains("decrypt")).then_some(())?;
        left.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |left| left.checked_sub(1)).ok()?;
        Some(match is_aws {
            true => reply(400, json!({"__type": "ThrottlingException"})),
            false => reply(429, json!({"error": {"message": "slow down"}})).with("Retry-After", "0"),
        })
    }) else {
        return;
    };
    for flags in [["--kms", AWS_KEY], ["--azure-kv", &cloud.azure_key()], ["--gcp-kms", GCP_KEY]] {
        encrypt(&cloud, "secret.yaml", MANIFEST, &flags);
        busy.store(2, Ordering::SeqCst);
        assert_eq!(cloud.ours(DECRYPT, &[]).success(), MANIFEST);
        assert_eq!(busy.load(Ordering::SeqCst), 0);
    }
    busy.store(5, Ordering::SeqCst);
    cloud.ours(DECRYPT, &[]).refusal(&["GCP KMS is still busy after 5 tries (status 429, slow down)"]);

    let before = cloud.asked(":decrypt").len();
    let refusal = cloud.ours(DECRYPT, &[("GOOGLE_OAUTH_ACCESS_TOKEN", "expired-token")]).refusal(&["UNAUTHENTICATED"]);
    assert!(!refusal.contains("expired-token"));
    assert_eq!(cloud.asked(":decrypt").len(), before + 1);
}

#[test]
fn a_file_cannot_choose_where_a_token_goes() {
    let Some(cloud) = Cloud::start() else { return };
    let other =
        HttpServer::start_with(Some(cloud.certificates.server_config(false)), |_: &Request| Response::new(404, ""));
    let azure = cloud.azure_key();
    for (flags, part, changed, message) in [
        (["--azure-kv", &azure], cloud.secure.url.as_str(), other.url.as_str(), "OVERSEAL_AZURE_VAULTS"),
        (["--azure-kv", &azure], "name: sops", "name: ../secrets/db", "does not have the form"),
        (["--kms", AWS_KEY], "eu-west-1", "no.region", "does not have the form"),
        (["--gcp-kms", GCP_KEY], "cryptoKeys/sops", "cryptoKeys/sops:destroy?", "does not have the form"),
    ] {
        encrypt(&cloud, "secret.yaml", MANIFEST, &flags);
        cloud.write("secret.yaml", cloud.read("secret.yaml").replace(part, changed));
        let before = cloud.requests().len();
        cloud.ours(DECRYPT, &[]).refusal(&[message]);
        assert_eq!((cloud.requests().len(), other.listener.connections()), (before, 0));
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let other = HttpServer::start(|_: &Request| Response::new(404, ""));
    let url = other.url.clone();
    let redirect = move |request: &Request| request.target.contains(":encrypt").then(|| Response::redirect(&url));
    let Some(cloud) = Cloud::with(redirect) else { return };
    cloud.ours(&["encrypt", "--gcp-kms", GCP_KEY, "clear.yaml"], &[]).refusal(&["status 301"]);
    assert_eq!(other.listener.connections(), 0);
}
