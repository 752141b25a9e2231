//! The certificates and keys that charts make, checked by openssl.

use crate::support::{Tree, peer, run};

const TEMPLATE: &str = r#"
{{- $ca := genCA "Demo CA" 30 }}
{{- $other := genCAWithKey "élan" 30 (genPrivateKey "ecdsa") }}
{{- $other = buildCustomCert (b64enc $other.Cert) (b64enc $other.Key) }}
{{- $leaf := genSignedCertWithKey "web" (list "10.0.0.1" "::1") (list "*.web.example") 1 $ca (genPrivateKey "ed25519") }}
{{- $second := genSignedCertWithKey "db" nil (list "db.example") 1 $other $ca.Key }}
apiVersion: v1
kind: ConfigMap
metadata: {name: files}
data:
{{- range $name, $pair := dict "ca" $ca "other" $other "leaf" $leaf "second" $second }}
  {{ $name }}.crt: {{ quote $pair.Cert }}
  {{ $name }}.key: {{ quote $pair.Key }}
{{- end }}
"#;

#[test]
fn certificates_verify_and_belong_to_their_keys() {
    let Some(openssl) = peer("openssl") else { return };
    let tree = Tree::new(&[
        ("kustomization.yaml", "helmCharts: [{name: demo}]"),
        ("charts/demo/Chart.yaml", "apiVersion: v2\nname: demo\nversion: 1.0.0\n"),
        ("charts/demo/values.yaml", ""),
        ("charts/demo/templates/files.yaml", TEMPLATE),
    ]);
    let output = tree.overseal(&["build", "--enable-helm", "--helm-engine", "builtin"]).success();
    let resource: serde_yaml::Value = serde_yaml::from_str(&output).unwrap();
    for (name, text) in resource["data"].as_mapping().unwrap() {
        tree.write(name.as_str().unwrap(), text.as_str().unwrap());
    }
    let openssl = |args: &str| run(tree.command(&openssl).args(args.split(' ')));
    openssl(
        "verify -x509_strict -CAfile ca.crt -purpose sslserver -verify_hostname a.web.example -verify_ip ::1 leaf.crt",
    )
    .success();
    openssl("verify -CAfile other.crt -purpose sslclient -verify_hostname db.example second.crt").success();
    assert_ne!(openssl("verify -CAfile ca.crt second.crt").code, Some(0));
    for name in ["ca", "other", "leaf", "second"] {
        let stated = openssl(&format!("x509 -in {name}.crt -noout -pubkey")).success();
        assert_eq!(stated, openssl(&format!("pkey -in {name}.key -pubout")).success());
    }
}
