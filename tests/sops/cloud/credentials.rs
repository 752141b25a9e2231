//! Where each cloud's credentials come from, and what happens when a source fails.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use super::stubs::{AWS_KEY, Cloud, GCP_KEY, Variables, form_field, mentions, reply};
use crate::servers::http::Response;
use crate::support::{Finished, run, search_path};

const ROLES: &str = "arn:aws:iam::123456789012:role";

fn encrypt(cloud: &Cloud, flags: &[&str], variables: Variables) -> Finished {
    cloud.ours(&[&["encrypt", "clear.yaml"], flags].concat(), variables)
}

/// Asserts that the call to the key service is made with the credential that is named `source`.
#[track_caller]
fn logs_in(cloud: &Cloud, flags: &[&str], variables: Variables, source: &str) {
    encrypt(cloud, flags, variables).success();
    let call = cloud.asked("ncrypt").pop().unwrap();
    let authorization = call.header("authorization").unwrap();
    assert!(authorization.contains(source), "{authorization}");
}

/// Makes `rsa.key`, and `rsa.crt` for it.
fn make_rsa_key(cloud: &Cloud) {
    let line = "req -x509 -nodes -newkey rsa:2048 -subj /CN=client -keyout rsa.key -out rsa.crt";
    run(cloud.tool("openssl", &[]).args(line.split(' '))).success();
}

/// The claims of a JWT that `rsa.key` has signed.
fn verified_claims(cloud: &Cloud, token: &str) -> Value {
    let (signed, signature) = token.rsplit_once('.').unwrap();
    cloud.write("signed", signed);
    cloud.write("signature", BASE64_URL_SAFE_NO_PAD.decode(signature).unwrap());
    run(&mut cloud.tool("openssl", &["dgst", "-sha256", "-prverify", "rsa.key", "-signature", "signature", "signed"]))
        .success();
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(signed.split_once('.').unwrap().1).unwrap()).unwrap()
}

#[test]
fn aws_credentials_come_from_each_usual_source() {
    let Some(cloud) = Cloud::start() else { return };
    let printed = json!({"Version": 1, "AccessKeyId": "FROMPROCESS", "SecretAccessKey": "s"});
    let process = cloud.script("process", &format!("echo '{printed}'"));
    let config = format!(
        "\u{feff}[profile process]\ncredential_process = {}\n\
         [profile chained]\nrole_arn = {ROLES}/chained\nsource_profile = process\nexternal_id = outside\n\
         [profile node]\nrole_arn = {ROLES}/node\ncredential_source = Ec2InstanceMetadata\n\
         [profile web]\nrole_arn = {ROLES}/web\nweb_identity_token_file = token\n\
         [profile sso]\nsso_start_url = start\nsso_region = eu-west-1\nsso_account_id = 1\nsso_role_name = dev\n",
        process.display()
    );
    cloud.write("../home/.aws/config", config.replace('\n', "\r\n"));
    cloud.write("../home/.aws/credentials", "[keys]\naws_access_key_id = FROMFILE\naws_secret_access_key = s\n");
    // The file's name is the SHA-1 of the start URL.
    let session = json!({"accessToken": "sso-token", "expiresAt": "2999-01-01T00:00:00Z"});
    cloud.write("../home/.aws/sso/cache/2b020927d3c6eb407223a1baa3d6ce3597a3f88d.json", session.to_string());
    cloud.write("token", "web-token\n");

    let (key, role, container) = (["--kms", AWS_KEY], format!("{ROLES}/pod"), format!("{}/container", cloud.plain.url));
    let keys = [("AWS_ACCESS_KEY_ID", "FROMVARIABLES"), ("AWS_SECRET_ACCESS_KEY", "s"), ("AWS_PROFILE", "keys")];
    logs_in(&cloud, &key, &[], "FROMINSTANCE/");
    logs_in(&cloud, &key, &[("AWS_CONTAINER_CREDENTIALS_FULL_URI", &container)], "FROMCONTAINER/");
    logs_in(&cloud, &key, &[("AWS_ROLE_ARN", &role), ("AWS_WEB_IDENTITY_TOKEN_FILE", "token")], "ROLEPOD/");
    logs_in(&cloud, &key, &keys, "FROMVARIABLES/");
    logs_in(&cloud, &key, &keys[2..], "FROMFILE/");
    for (profile, source) in [
        ("process", "FROMPROCESS/"),
        ("chained", "ROLECHAINED/"),
        ("node", "ROLENODE/"),
        ("web", "ROLEWEB/"),
        ("sso", "FROMSSO/"),
    ] {
        logs_in(&cloud, &["--kms", AWS_KEY, "--aws-profile", profile], &keys, source);
    }
    let chained = cloud.asked("ExternalId=outside").pop().unwrap();
    assert!(mentions(&chained, "Credential=FROMPROCESS/"));

    logs_in(&cloud, &["--kms", &format!("{AWS_KEY}+{ROLES}/file")], &keys, "ROLEFILE/");
    let assumed = cloud.asked("Action=AssumeRole&").pop().unwrap();
    assert!(form_field(&assumed, "RoleSessionName").starts_with("sops@") && mentions(&assumed, "/eu-west-1/sts/"));
}

#[test]
fn a_broken_aws_source_is_an_error_and_no_other_identity_is_used() {
    let denial = "<ErrorResponse><Error><Code>AccessDenied</Code><Message>Not you</Message></Error></ErrorResponse>";
    let Some(cloud) = Cloud::with(move |request| mentions(request, "WebIdentity").then(|| Response::new(403, denial)))
    else {
        return;
    };
    let process = cloud.script("process", r#"echo '"printed-secret"'; echo complained-secret >&2; exit $1"#);
    let config = format!(
        "[profile garbled]\ncredential_process = {0} 0\n[profile failing]\ncredential_process = {0} 3\n\
         [profile a]\nrole_arn = r\nsource_profile = b\n[profile b]\nrole_arn = r\nsource_profile = a\n",
        process.display()
    );
    cloud.write("../home/.aws/config", config);
    cloud.write("token", "web-token-secret");
    let role = format!("{ROLES}/pod");
    for (variables, message) in [
        (&[("AWS_PROFILE", "absent")][..], "there is no AWS profile `absent`"),
        (&[("AWS_PROFILE", "garbled")], "failed to parse credential process output"),
        (&[("AWS_PROFILE", "failing")], "status 3"),
        (&[("AWS_PROFILE", "a")], "form a cycle"),
        (&[("AWS_ROLE_ARN", &role), ("AWS_WEB_IDENTITY_TOKEN_FILE", "token")], "AccessDenied"),
        (&[("AWS_EC2_METADATA_DISABLED", "true")], "there are no AWS credentials"),
    ] {
        let refusal = encrypt(&cloud, &["--kms", AWS_KEY], variables).refusal(&[message]);
        assert!(!refusal.contains("-secret"), "{refusal}");
    }
    assert_eq!(cloud.requests().len(), 1);
}

#[test]
fn gcp_credentials_come_from_each_usual_source() {
    let Some(cloud) = Cloud::start() else { return };
    let (key, url) = (["--gcp-kms", GCP_KEY], format!("{}/gcp-token", cloud.plain.url));
    logs_in(&cloud, &key, &[], "gcp-from-metadata");

    let user = json!({
        "type": "authorized_user", "client_id": "c", "client_secret": "s", "refresh_token": "r", "token_uri": url,
        "quota_project_id": "billed",
    });
    cloud.write("../home/.config/gcloud/application_default_credentials.json", user.to_string());
    logs_in(&cloud, &key, &[], "gcp-from-user");
    assert_eq!(cloud.asked(":encrypt").pop().unwrap().header("x-goog-user-project"), Some("billed"));

    make_rsa_key(&cloud);
    let account = json!({"type": "service_account", "client_email": "ci@shop.test", "private_key": cloud.read("rsa.key"), "token_uri": url});
    let account = account.to_string();
    cloud.write("account.json", format!("\u{feff}{account}\r\n"));
    logs_in(&cloud, &key, &[("GOOGLE_APPLICATION_CREDENTIALS", "account.json")], "gcp-from-service-account");
    let assertion = form_field(&cloud.asked("jwt-bearer")[0], "assertion");
    assert_eq!(verified_claims(&cloud, &assertion)["iss"], "ci@shop.test");
    logs_in(&cloud, &key, &[("GOOGLE_OAUTH_ACCESS_TOKEN", "gcp-given")], "gcp-given");
    for given in ["account.json", &account] {
        logs_in(&cloud, &key, &[("GOOGLE_CREDENTIALS", given), ("GOOGLE_OAUTH_ACCESS_TOKEN", "x")], "service-account");
    }

    cloud.write("token", "token-of-the-ci");
    let kind = "urn:ietf:params:oauth:token-type:jwt";
    let printed = json!({"version": 1, "success": true, "token_type": kind, "id_token": "token-of-the-ci"});
    let program = cloud.script("program", &format!("echo '{printed}'"));
    for source in [json!({"file": "token"}), json!({"executable": {"command": program}})] {
        let federation = json!({
            "type": "external_account", "audience": "pool", "subject_token_type": kind, "token_url": url,
            "credential_source": source,
        });
        let variables =
            [("GOOGLE_CREDENTIALS", &*federation.to_string()), ("GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES", "1")];
        logs_in(&cloud, &key, &variables, "gcp-from-federation");
    }

    for variable in ["GOOGLE_CREDENTIALS", "GOOGLE_APPLICATION_CREDENTIALS"] {
        let refusal = encrypt(&cloud, &key, &[(variable, &account[..account.len() - 1])]).refusal(&[variable]);
        assert!(!refusal.contains("PRIVATE KEY"), "{refusal}");
    }
}

#[test]
fn azure_credentials_come_from_each_usual_source() {
    let refusal = || reply(401, json!({"error_description": "AADSTS7000215: Invalid client secret."}));
    let Some(cloud) = Cloud::with(move |request| mentions(request, "wrong-secret").then(refusal)) else { return };
    let key = ["--azure-kv", &cloud.azure_key()];
    let with = |name, value| [("AZURE_TENANT_ID", "tenant"), ("AZURE_CLIENT_ID", "client"), (name, value)];
    let refusal = encrypt(&cloud, &key, &with("AZURE_CLIENT_SECRET", "wrong-secret")).refusal(&["AADSTS7000215"]);
    assert!(!refusal.contains("wrong-secret") && cloud.requests().len() == 1, "{refusal}");

    logs_in(&cloud, &key, &[], "azure-from-managed-identity");
    logs_in(&cloud, &key, &with("AZURE_CLIENT_SECRET", "s"), "azure-from-secret");
    assert_eq!(form_field(&cloud.asked("client_secret").pop().unwrap(), "scope"), "https://vault.azure.net/.default");
    cloud.write("token", "token-of-the-pod\n");
    logs_in(&cloud, &key, &with("AZURE_FEDERATED_TOKEN_FILE", "token"), "azure-from-assertion");
    let assertion = || form_field(&cloud.asked("client_assertion").pop().unwrap(), "client_assertion");
    assert_eq!(assertion(), "token-of-the-pod");
    make_rsa_key(&cloud);
    cloud.write("client.pem", cloud.read("rsa.key") + &cloud.read("rsa.crt"));
    logs_in(&cloud, &key, &with("AZURE_CLIENT_CERTIFICATE_PATH", "client.pem"), "azure-from-assertion");
    assert_eq!(verified_claims(&cloud, &assertion())["aud"], format!("{}/tenant/oauth2/v2.0/token", cloud.secure.url));

    let path = format!("{}:{}", cloud.root().display(), search_path().display());
    let tools = [("AZURE_TOKEN_CREDENTIALS", "dev"), ("PATH", &path)];
    cloud.script("azd", r#"echo '{"token": "azure-from-azd", "expiresOn": "2999-01-01T00:00:00Z"}'"#);
    cloud.script("az", r#"echo '{"accessToken": "azure-from-cli", "expires_on": 32000000000, "tokenType": "Bearer"}'"#);
    logs_in(&cloud, &key, &tools, "azure-from-cli");
    cloud.script("az", "echo 'Please log in' >&2; exit 1");
    logs_in(&cloud, &key, &tools, "azure-from-azd");
    cloud.script("azd", r#"echo '"printed-secret"'"#);
    let refusal = encrypt(&cloud, &key, &tools).refusal(&["there are no Azure credentials", "Please log in"]);
    assert!(!refusal.contains("printed-secret"), "{refusal}");
    encrypt(&cloud, &key, &[("AZURE_TOKEN_CREDENTIALS", "other")]).refusal(&["must be one of prod, dev"]);
}
