//! Loopback servers that stand in for the manual's example hosts.

use std::any::Any;

use serde_json::json;

use crate::servers::charts::ChartRepository;
use crate::servers::git::Repositories;
use crate::servers::http::{HttpServer, Request, basic, guarded};
use crate::servers::vault::{ROOT_TOKEN, VaultServer};
use crate::support::{OVERSEAL, Tree, run_with_input};

/// Its URL, and what must live as long as it is used.
type Site = (String, Box<dyn Any>);
type Starter = fn(&Tree) -> Option<Site>;

const HOSTS: [(&str, Starter); 3] =
    [("https://git.example.com", git), ("https://charts.example.com", charts), ("https://vault.example.com", vault)];

pub struct Sites(Vec<(&'static str, Site)>);

impl Sites {
    /// Those that `code` names. It may name no other server.
    pub fn start(code: &str, checkout: &Tree) -> Option<Sites> {
        let rest = HOSTS.iter().fold(code.to_owned(), |rest, (host, _)| rest.replace(host, ""));
        assert_eq!(rest.lines().find(|line| line.contains("://")), None, "no server stands in for this URL");
        let named = HOSTS.into_iter().filter(|(host, _)| code.contains(host));
        named.map(|(host, start)| Some((host, start(checkout)?))).collect::<Option<_>>().map(Sites)
    }

    pub fn to_loopback(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (host, (url, _))| text.replace(host, url))
    }

    pub fn to_examples(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (host, (url, _))| text.replace(url, host))
    }
}

fn git(checkout: &Tree) -> Option<Site> {
    let mut encrypt = checkout.command(OVERSEAL);
    let recipient = checkout.read("examples/demo-key.txt").split("public key: ").nth(1)?.lines().next()?.to_owned();
    encrypt.args(["encrypt", "--input-type=yaml", "--age", &recipient]);
    let secrets = run_with_input(&mut encrypt, b"user: from-sops\n").success();

    let repositories = Repositories::new();
    let base = |name: &str| format!("configMapGenerator: [{{name: {name}, options: {{disableNameSuffixHash: true}}}}]");
    repositories.commit("platform/bases.git", &[("web/kustomization.yaml", &base("web"))]);
    repositories.git("platform/bases.git", &["tag", "v1.4.0"]);
    repositories.commit("private/billing.git", &[("kustomization.yaml", &base("billing"))]);
    repositories.commit(
        "org/values.git",
        &[("prod/secrets.yaml", &secrets), ("prod/vault.yaml", "password: <path:secret/data/db#password>\n")],
    );
    let (open, private) = (repositories.handler(), guarded(&basic("ci", "made-up"), repositories.handler()));
    let server = HttpServer::start(move |request: &Request| match request.target.starts_with("/private/") {
        true => private(request),
        false => open(request),
    });
    Some((server.url.clone(), Box::new((server, repositories))))
}

fn charts(_: &Tree) -> Option<Site> {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: {{ .Release.Name }}\nstringData:\n  \
                  user: {{ .Values.user }}\n  password: {{ .Values.password }}\n";
    let repository = ChartRepository::new()?;
    repository.publish("db", "1.2.3", &[("values.yaml", "user: admin\n"), ("templates/secret.yaml", secret)]);
    let server = HttpServer::start(repository.handler());
    Some((server.url.clone(), Box::new((server, repository))))
}

/// The reader has run `vault login`.
fn vault(checkout: &Tree) -> Option<Site> {
    let server = VaultServer::start()?;
    server.put("db", json!({"password": "from-vault", "port": 5432}));
    checkout.write("../home/.vault-token", ROOT_TOKEN);
    Some((server.address.clone(), Box::new(server)))
}
