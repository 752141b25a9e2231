//! Placeholders that read a cloud's secret store or the cluster's Secrets. AWS's are tested in `moto`.

use serde_json::json;

use super::stubs::{Cloud, Variables, reply};
use crate::servers::kubernetes::{ADMIN_TOKEN, ApiServer};
use crate::support::Finished;

fn build(cloud: &Cloud, annotations: &str, text: &str, variables: Variables) -> Finished {
    let metadata = format!("{{name: app, annotations: {{{annotations}}}}}");
    cloud.write(
        "app/map.yaml",
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {metadata}\ndata:\n  value: '{text}'\n"),
    );
    cloud.write("app/kustomization.yaml", "resources: [map.yaml]\n");
    cloud.ours(&["build", "app"], variables)
}

/// Builds a ConfigMap whose `value` is `text`.
pub fn resolve(cloud: &Cloud, text: &str, variables: Variables) -> Finished {
    build(cloud, "", text, variables)
}

#[test]
fn placeholders_read_gcp_secret_manager() {
    let Some(cloud) = Cloud::with(|request| {
        let name = request.target.strip_prefix("/v1/projects/shop/secrets/")?;
        let is_logged_in = request.header("authorization") == Some("Bearer gcp-from-metadata");
        Some(match name {
            "db/versions/latest:access" if is_logged_in => reply(200, json!({"payload": {"data": "bmV3"}})),
            "db/versions/1:access" if is_logged_in => reply(200, json!({"payload": {"data": "/wA="}})),
            _ => reply(404, json!({"error": {"code": 404, "status": "NOT_FOUND"}})),
        })
    }) else {
        return;
    };
    let variables = [("AVP_TYPE", "gcpsecretmanager")];
    let text = "<db> <path:projects/shop/secrets/db#db> <path:projects/shop/secrets/db#db#1 | base64encode>";
    let built = build(&cloud, "avp.kubernetes.io/path: projects/shop/secrets/db", text, &variables).success();
    assert!(built.contains("value: new new /wA=\n"), "{built}");
    assert_eq!((cloud.asked(":access").len(), cloud.asked("computeMetadata").len()), (2, 1));

    for (text, message) in [
        ("<path:projects/shop/secrets/other#other>", "has no `projects/shop/secrets/other/versions/latest`"),
        ("<path:projects/shop/secrets/db#password>", "has no key `password`"),
        ("<path:projects/shop/secrets/db#db#1>", "bytes that are not text"),
        ("<path:projects/shop/secrets/..#db>", "does not have the form"),
    ] {
        resolve(&cloud, text, &variables).refusal(&["map.yaml:5", message]);
    }
}

#[test]
fn placeholders_read_azure_key_vault() {
    let Some(cloud) = Cloud::with(|request| {
        let name = request.target.strip_prefix("/secrets/")?.strip_suffix("?api-version=7.6")?;
        let is_logged_in = request.header("authorization") == Some("Bearer azure-from-managed-identity");
        Some(match name {
            "db-password" if is_logged_in => reply(200, json!({"value": "new"})),
            "db-password/abc1" if is_logged_in => reply(200, json!({"value": "old"})),
            "locked" => reply(403, json!({"error": {"code": "Forbidden", "message": "No permission"}})),
            _ => reply(404, json!({"error": {"code": "SecretNotFound"}})),
        })
    }) else {
        return;
    };
    let (variables, vault) = ([("AVP_TYPE", "azurekeyvault")], &cloud.secure.url);
    let annotations = format!("avp.kubernetes.io/path: '{vault}', avp.kubernetes.io/remove-missing: 'true'");
    let built = build(&cloud, &annotations, &format!("<db-password> <path:{vault}#db-password#abc1>"), &variables);
    assert!(built.success().contains("value: new old\n"));
    assert!(!build(&cloud, &annotations, "<absent>", &variables).success().contains("value:"));
    build(&cloud, &annotations, "<locked>", &variables).refusal(&["status 403, Forbidden, No permission"]);
    resolve(&cloud, &format!("<path:{vault}#absent>"), &variables).refusal(&["has no key `absent`"]);

    let before = cloud.requests().len();
    let unlisted = [variables[0], ("OVERSEAL_AZURE_VAULTS", "")];
    resolve(&cloud, &format!("<path:{vault}#db-password>"), &unlisted).refusal(&["was not asked"]);
    build(&cloud, &annotations, "pass<word-8213>", &variables).success();
    assert_eq!(cloud.requests().len(), before + 2);
    cloud
        .ours(&["encrypt", "-i", "--age", &cloud.recipient, "--encrypted-regex=^data$", "app/map.yaml"], &[])
        .success();
    assert!(!cloud.ours(&["build", "app"], &variables).refusal(&["<path:VAULT#NAME>"]).contains("8213"));
    assert_eq!(cloud.requests().len(), before + 2);
}

#[test]
fn placeholders_read_the_secrets_of_a_real_api_server() {
    let Some((cloud, server)) = Cloud::start().zip(ApiServer::start()) else { return };
    server.post("/api/v1/namespaces", json!({"metadata": {"name": "argocd"}}));
    for (namespace, data) in
        [("argocd", json!({"user": "YXBw", "store": "/wA="})), ("default", json!({"user": "Ym8="}))]
    {
        server.post(
            &format!("/api/v1/namespaces/{namespace}/secrets"),
            json!({"metadata": {"name": "db"}, "data": data}),
        );
    }
    cloud.write("account/ca.crt", server.certificates.read("ca.crt"));
    cloud.write("account/token", ADMIN_TOKEN);
    let variables = [
        ("AVP_TYPE", "kubernetessecret"),
        ("AVP_K8S_TOKEN_PATH", "account/token"),
        ("KUBERNETES_SERVICE_HOST", "127.0.0.1"),
        ("KUBERNETES_SERVICE_PORT", server.url.rsplit(':').next().unwrap()),
    ];
    let built = resolve(&cloud, "<path:db#user> <path:default:db#user> <path:db#store | base64encode>", &variables);
    assert!(built.success().contains("value: app bo /wA=\n"));
    resolve(&cloud, "<path:absent#user>", &variables).refusal(&["Kubernetes has no `argocd:absent`"]);
    resolve(&cloud, "<path:../configmaps/a#user>", &variables).refusal(&["names no Secret"]);
    resolve(&cloud, "<path:db#user>", &variables[..2]).refusal(&["only from inside a pod"]);
    cloud.write("account/token", "wrong");
    resolve(&cloud, "<path:db#user>", &variables).refusal(&["status 401"]);
}

#[test]
fn another_back_end_is_an_error_that_names_it() {
    let Some(cloud) = Cloud::start() else { return };
    let refused = resolve(&cloud, "<path:a#b>", &[("AVP_TYPE", "1passwordconnect")]);
    refused.refusal(&["`1passwordconnect` is not supported", "awssecretsmanager, gcpsecretmanager"]);
}
