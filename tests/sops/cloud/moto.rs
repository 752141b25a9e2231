//! AWS KMS and Secrets Manager, as moto imitates them.

use serde_json::{Value, json};

use super::keys::exchange;
use super::stores::resolve;
use super::stubs::Cloud;
use crate::fixture::{MANIFEST, have};
use crate::servers::daemon::{Daemon, free_port};
use crate::support::Tree;

const ROLE: &str = "arn:aws:iam::123456789012:role/sops";

struct Moto {
    url: String,
    _daemon: Daemon,
}

impl Moto {
    fn start(cloud: &Cloud) -> Moto {
        let port = free_port();
        let arguments = ["--host", "127.0.0.1", "--port", &port.to_string()];
        let command = cloud.command("moto_server", &arguments, &[("AWS_EC2_METADATA_DISABLED", "true")]);
        let mut daemon = Daemon::start(command, Tree::new(&[]));
        daemon.wait_for_port(port);
        Moto { url: format!("http://127.0.0.1:{port}"), _daemon: daemon }
    }

    /// moto takes the service and the region from the signature, which it does not check unless it is told to.
    fn post(&self, path: &str, scope: &str, header: (&str, &str), body: &str) -> String {
        let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
        let signature =
            format!("AWS4-HMAC-SHA256 Credential=A/20200101/{scope}/aws4_request, SignedHeaders=host, Signature=0");
        let request = agent.post(format!("{}{path}", self.url)).header("authorization", signature);
        let request = request.header(header.0, header.1);
        let request =
            if header.0 == "x-amz-target" { request.content_type("application/x-amz-json-1.1") } else { request };
        request.send(body).unwrap().into_body().read_to_string().unwrap()
    }

    fn call(&self, scope: &str, operation: &str, body: Value) -> Value {
        serde_json::from_str(&self.post("/", scope, ("x-amz-target", operation), &body.to_string())).unwrap()
    }

    /// Makes moto check signatures from here on, and returns the keys of a user who may do anything.
    fn require_signatures(&self) -> [String; 2] {
        let policy =
            json!({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"}]});
        let policy: String = form_urlencoded::byte_serialize(policy.to_string().as_bytes()).collect();
        let iam = |action: &str| {
            let body = format!("Version=2010-05-08&UserName=ci&Action={action}");
            self.post("/", "us-east-1/iam", ("content-type", "application/x-www-form-urlencoded"), &body)
        };
        iam("CreateUser");
        iam(&format!("PutUserPolicy&PolicyName=all&PolicyDocument={policy}"));
        let keys = iam("CreateAccessKey");
        self.post("/moto-api/reset-auth", "us-east-1/iam", ("content-type", "text/plain"), "0");
        ["<AccessKeyId>", "<SecretAccessKey>"]
            .map(|tag| keys.split_once(tag).unwrap().1.split('<').next().unwrap().to_owned())
    }
}

#[test]
fn sops_and_overseal_open_each_others_files_with_aws_and_placeholders_read_its_secrets() {
    let Some(cloud) = Cloud::start().filter(|_| have(&["sops", "moto_server"])) else { return };
    let moto = Moto::start(&cloud);
    let key = moto.call("eu-west-1/kms", "TrentService.CreateKey", json!({}));
    let arn = key["KeyMetadata"]["Arn"].as_str().unwrap();
    let with_keys = |id, secret| {
        let endpoints = ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_STS"].map(|name| (name, moto.url.as_str()));
        let others = [("AWS_ACCESS_KEY_ID", id), ("AWS_SECRET_ACCESS_KEY", secret), ("AVP_TYPE", "awssecretsmanager")];
        [&endpoints[..], &others, &[("AWS_CONFIG_FILE", "aws-config")]].concat()
    };
    let variables = with_keys("made-up", "made-up");
    cloud.write("aws-config", "[profile ops]\naws_access_key_id = ops\naws_secret_access_key = ops\n");

    exchange(&cloud, &["--kms", arn], &variables);
    let flags = ["--kms", &format!("{arn}+{ROLE}"), "--encryption-context", "team:a,app:1", "--aws-profile", "ops"];
    let encrypted = exchange(&cloud, &flags, &variables);
    cloud.write("secret.yaml", encrypted.replace("team: a", "team: b"));
    cloud.ours(&["decrypt", "secret.yaml"], &variables).refusal(&["InvalidCiphertextException"]);
    for rule in [
        format!("{{kms: '{arn}', aws_profile: ops}}"),
        format!("key_groups: [kms: [{{arn: '{arn}', role: '{ROLE}', context: {{a: b}}, aws_profile: ops}}]]"),
    ] {
        cloud.write(".sops.yaml", format!("creation_rules:\n- {rule}\n"));
        exchange(&cloud, &[], &variables);
    }

    let store = |region: &str, operation: &str, body| {
        moto.call(&format!("{region}/secretsmanager"), &format!("secretsmanager.{operation}"), body)
    };
    let first = store("us-east-2", "CreateSecret", json!({"Name": "shop/db", "SecretString": r#"{"v": "old"}"#}));
    store("us-east-2", "PutSecretValue", json!({"SecretId": "shop/db", "SecretString": r#"{"v": 1.10}"#}));
    store("us-east-2", "CreateSecret", json!({"Name": "plain", "SecretString": "not-json-4417"}));
    let binary = store("eu-west-1", "CreateSecret", json!({"Name": "blob", "SecretBinary": "/wA="}));
    let (version, binary) = (first["VersionId"].as_str().unwrap(), binary["ARN"].as_str().unwrap());
    let text = format!(
        "<path:shop/db#v> <path:shop/db#v#AWSPREVIOUS> <path:shop/db#v#{version}> <path:{binary}#SecretBinary | base64encode>"
    );
    assert!(resolve(&cloud, &text, &variables).success().contains("value: 1.10 old old /wA=\n"));
    resolve(&cloud, "<path:absent#v>", &variables).refusal(&["AWS Secrets Manager has no `absent`"]);
    assert!(!resolve(&cloud, "<path:plain#v>", &variables).refusal(&["must be a map"]).contains("4417"));

    cloud.write("secret.yaml", cloud.ours(&["encrypt", "--kms", arn, "clear.yaml"], &variables).success());
    let [id, secret] = moto.require_signatures();
    assert_eq!(cloud.ours(&["decrypt", "secret.yaml"], &with_keys(&id, &secret)).success(), MANIFEST);
    cloud.ours(&["decrypt", "secret.yaml"], &with_keys(&id, "wrong")).refusal(&["status 403"]);
}
