//! Secrets and keys from Vault.

use serde_json::json;

use crate::fixture::{PASSWORD, assert_holds, build_with, resolve, with_placeholder};
use crate::servers::Listener;
use crate::servers::http::{Certificates, HttpServer, Request, Response};
use crate::servers::kubernetes::{ADMIN_TOKEN, ApiServer};
use crate::servers::vault::{ROOT_TOKEN, VaultServer};
use crate::support::{OVERSEAL, Tree, peer, run};

const PLACEHOLDER: &str = "<path:secret/data/db#password>";

/// With the policy `reader`, which may read only the secret of [`PLACEHOLDER`].
fn serve_password() -> Option<VaultServer> {
    let vault = VaultServer::start()?;
    vault.put("db", json!({"password": PASSWORD}));
    vault.allow("reader", "secret/data/db");
    Some(vault)
}

#[test]
fn the_version_of_an_engine_is_detected() {
    let Some(vault) = serve_password() else { return };
    vault.put("db", json!({"password": "second"}));
    vault.run("secrets enable -path=old/kv -version=1 kv");
    vault.write("old/kv/a+b", json!({"data": {"port": 5432}}));
    let placeholders =
        "<path:secret/db#password> <path:secret/data/db#password#1> <path:old/kv/a+b#data | jsonPath {.port}>";
    let [address, token] = vault.environment();
    let output = resolve(placeholders, &[address, token, ("AVP_KV_VERSION", "2")]).success();
    assert_holds(&output, &format!("value: second {PASSWORD} 5432"));
}

#[test]
fn tokens_approles_and_passwords_log_in_and_nothing_is_stored() {
    let Some(vault) = serve_password() else { return };
    vault.run("auth enable approle");
    vault.run("write auth/approle/role/app token_policies=reader");
    let role = vault.run("read auth/approle/role/app/role-id")["data"]["role_id"].take();
    let secret = vault.run("write -f auth/approle/role/app/secret-id")["data"]["secret_id"].take();
    vault.run("auth enable -path=people userpass");
    vault.run("write auth/people/users/ann password=open-sesame token_policies=reader");
    let approle = [
        ("AVP_AUTH_TYPE", "approle"),
        ("AVP_ROLE_ID", role.as_str().unwrap()),
        ("AVP_SECRET_ID", secret.as_str().unwrap()),
    ];
    let userpass = [
        ("AVP_AUTH_TYPE", "userpass"),
        ("AVP_MOUNT_PATH", "auth/people"),
        ("AVP_USERNAME", "ann"),
        ("AVP_PASSWORD", "open-sesame"),
    ];
    let (tree, common) = (with_placeholder(PLACEHOLDER), [("AVP_TYPE", "vault"), ("VAULT_ADDR", &vault.address)]);
    for login in [&approle[..], &userpass, &[("VAULT_TOKEN", ROOT_TOKEN)]] {
        assert_holds(&build_with(&tree, &[&common, login].concat(), &[]).success(), PASSWORD);
        let wrong = [(login[login.len() - 1].0, "not-the-one")];
        assert!(
            !build_with(&tree, &[&common, login, &wrong].concat(), &[])
                .refusal(&["vault-login"])
                .contains("not-the-one")
        );
    }
    assert_eq!(std::fs::read_dir(tree.home()).unwrap().count(), 0);

    build_with(&tree, &common, &[]).refusal(&["there is no token"]);
    tree.write("../home/.vault-token", ROOT_TOKEN);
    assert_holds(&build_with(&tree, &common, &[]).success(), PASSWORD);
}

#[test]
fn a_service_account_logs_in_through_the_api_server() {
    let (Some(vault), Some(cluster)) = (serve_password(), ApiServer::start()) else { return };
    let (tree, accounts) = (with_placeholder(PLACEHOLDER), "/api/v1/namespaces/default/serviceaccounts");
    for name in ["renderer", "other"] {
        cluster.post(accounts, json!({"metadata": {"name": name}}));
        let issued = cluster.post(&format!("{accounts}/{name}/token"), json!({"spec": {}}));
        tree.write(name, issued["status"]["token"].as_str().unwrap());
    }
    vault.run("auth enable kubernetes");
    let authority = cluster.certificates.read("ca.crt");
    let config = json!({"kubernetes_host": cluster.url, "kubernetes_ca_cert": authority, "token_reviewer_jwt": ADMIN_TOKEN, "disable_local_ca_jwt": true});
    vault.write("auth/kubernetes/config", config);
    let role = json!({"bound_service_account_names": "renderer", "bound_service_account_namespaces": "default", "token_policies": "reader"});
    vault.write("auth/kubernetes/role/render", role);
    let log_in = |account| {
        let login = [
            ("VAULT_ADDR", vault.address.as_str()),
            ("AVP_AUTH_TYPE", "k8s"),
            ("AVP_K8S_ROLE", "render"),
            ("AVP_K8S_TOKEN_PATH", account),
        ];
        build_with(&tree, &login, &["--placeholders"])
    };
    assert_holds(&log_in("renderer").success(), PASSWORD);
    assert!(!log_in("other").refusal(&["refuses the k8s login", "not authorized"]).contains(&tree.read("other")));
}

/// The free edition of Vault has no namespaces, so a stand-in shows what is sent.
#[test]
fn each_path_is_read_once_in_the_namespace_and_under_the_given_authority() {
    let Some(certificates) = Certificates::new() else { return };
    let server = HttpServer::start_with(Some(certificates.server_config(false)), |request: &Request| {
        match request.target.as_str() {
            "/v1/kv/data/db" => {
                Response::new(200, json!({"data": {"data": {"a": 1, "b": 2}, "metadata": {"version": 1}}}).to_string())
            }
            _ => Response::new(403, ""),
        }
    });
    let (value, authority) = ("<path:kv/data/db#a><path:kv/data/db#b>x", certificates.path("ca.crt"));
    let variables = [
        ("VAULT_ADDR", server.url.as_str()),
        ("VAULT_TOKEN", "t"),
        ("VAULT_NAMESPACE", "team"),
        ("ARGOCD_ENV_VAULT_NAMESPACE", "other"),
        ("VAULT_CACERT", authority.to_str().unwrap()),
    ];
    resolve(value, &variables[..2]).refusal(&["is not trusted", "VAULT_CACERT"]);
    assert_holds(&resolve(value, &variables).success(), "value: 12x");
    let requests = server.requests();
    let asked: Vec<_> = requests
        .iter()
        .map(|request| (request.target.as_str(), request.header("x-vault-namespace").unwrap()))
        .collect();
    assert_eq!(asked, [("/v1/sys/internal/ui/mounts/kv/data/db", "team"), ("/v1/kv/data/db", "team")]);

    assert_holds(&resolve("plain", &variables).success(), "value: plain");
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn transit_opens_a_sops_file_at_the_configured_address_alone() {
    let (Some(vault), Some(sops)) = (VaultServer::start(), peer("sops")) else { return };
    vault.run("secrets enable transit");
    vault.run("write -f transit/keys/ours");
    let secret =
        format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: db}}\nstringData: {{password: {PASSWORD}}}\n");
    let tree = Tree::new(&[("kustomization.yaml", "resources: [secret.yaml]"), ("secret.yaml", &secret)]);
    let key = format!("{}/v1/transit/keys/ours", vault.address);
    run(tree.command(sops).envs(vault.environment()).args([
        "encrypt",
        "--hc-vault-transit",
        &key,
        "-i",
        "secret.yaml",
    ]))
    .success();
    assert_holds(&build_with(&tree, &vault.environment(), &[]).success(), PASSWORD);
    assert_holds(
        &run(tree.command(OVERSEAL).envs(vault.environment()).args(["decrypt", "secret.yaml"])).success(),
        PASSWORD,
    );

    let other = Listener::silent();
    tree.write(
        "secret.yaml",
        tree.read("secret.yaml").replace(&vault.address, &format!("http://127.0.0.1:{}", other.port)),
    );
    build_with(&tree, &vault.environment(), &[]).refusal(&["VAULT_ADDR does not name it"]);
    assert_eq!(other.connections(), 0);
}
