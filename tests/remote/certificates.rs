//! Which certificates of servers and clients are accepted.

use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::servers::http::{HttpServer, Request, Response};
use crate::support::{Finished, Tree, peer, run};
use crate::{build, config_map, overlay};

pub const CA: &str = "-addext basicConstraints=critical,CA:TRUE";
pub const LEAF: &str = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
const SELF_SIGNED: &str = "-addext basicConstraints=critical,CA:TRUE -addext subjectAltName=IP:127.0.0.1";

/// A folder of keys and certificates.
pub struct Pki(pub Tree);

impl Pki {
    pub fn new() -> Option<Pki> {
        peer("openssl").map(|_| Pki(Tree::new(&[("empty.cnf", "[req]\ndistinguished_name = name\n[name]\n")])))
    }

    fn openssl(&self, line: &str) {
        run(self.0.command("openssl").args(line.split_whitespace())).success();
    }

    /// Makes NAME.key and NAME.crt.
    pub fn certify(&self, name: &str, curve: &str, flags: &str) {
        self.openssl(&format!(
            "req -config empty.cnf -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:{curve} \
             -subj /CN={name} -keyout {name}.key -out {name}.crt {flags}"
        ));
    }

    pub fn serve(&self, name: &str) -> HttpServer {
        #[expect(deprecated, reason = "ring is the provider that the product uses")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let certificate = CertificateDer::from_pem_file(self.0.path(&format!("{name}.crt"))).unwrap();
        let key = PrivateKeyDer::from_pem_file(self.0.path(&format!("{name}.key"))).unwrap();
        let config = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let config = config.unwrap().with_no_client_auth().with_single_cert(vec![certificate], key).unwrap();
        HttpServer::start_with(Some(Arc::new(config)), |_: &Request| Response::new(200, config_map("served")))
    }

    /// Fetches a file from a server with server.crt. `files` says which file of a credentials folder holds what.
    fn fetch(&self, files: &[(&str, &str)]) -> Finished {
        let server = self.serve("server");
        let tree = overlay(&[&format!("{}/map.yaml", server.url)]);
        for (name, source) in files {
            tree.write(&format!("login/{name}"), self.0.read(source));
        }
        build(&tree, &["--git-credentials", "login"])
    }
}

#[test]
fn a_certificate_that_is_itself_trusted_is_accepted_for_its_own_name() {
    let Some(pki) = Pki::new() else { return };
    pki.certify("ca", "P-256", CA);
    for flags in [SELF_SIGNED, LEAF] {
        pki.certify("server", "P-256", flags);
        assert_eq!(pki.fetch(&[("ca.crt", "server.crt")]).success(), config_map("served"));

        pki.certify("server", "P-256", &flags.replace("IP:127.0.0.1", "DNS:other.test"));
        pki.fetch(&[("ca.crt", "server.crt")]).refusal(&["remote-certificate", "not valid for name"]);
    }
}

#[test]
fn a_trusted_certificate_that_has_expired_is_refused() {
    let Some(pki) = Pki::new() else { return };
    pki.certify("current", "P-256", SELF_SIGNED);
    pki.openssl("x509 -in current.crt -signkey current.key -days -1 -out server.crt");
    pki.0.write("server.key", pki.0.read("current.key"));
    pki.fetch(&[("ca.crt", "server.crt")]).refusal(&["remote-certificate", "xpired"]);
}

#[test]
fn a_certificate_that_is_marked_as_an_authority_needs_a_trusted_signature() {
    let Some(pki) = Pki::new() else { return };
    pki.certify("ca", "P-256", CA);
    pki.certify("server", "P-256", &LEAF.replace("CA:FALSE", "CA:TRUE"));
    pki.fetch(&[("ca.crt", "ca.crt")]).success();

    // An authority of the same name, with another key.
    pki.certify("ca", "P-256", CA);
    pki.fetch(&[("ca.crt", "ca.crt")]).refusal(&["remote-certificate"]);

    pki.certify("server", "P-256", SELF_SIGNED);
    pki.fetch(&[("ca.crt", "ca.crt")]).refusal(&["remote-certificate"]);
}

#[test]
fn an_authority_may_use_any_curve_with_any_hash() {
    let Some(pki) = Pki::new() else { return };
    for (curve, hash) in [("P-521", 512), ("P-521", 384), ("P-521", 256), ("P-384", 512), ("P-256", 512)] {
        pki.certify("ca", curve, CA);
        pki.certify("server", "P-256", &format!("{LEAF} -sha{hash}"));
        pki.fetch(&[("ca.crt", "ca.crt")]).success();

        pki.certify("ca", curve, CA);
        pki.fetch(&[("ca.crt", "ca.crt")]).refusal(&["remote-certificate"]);
    }
}

#[test]
fn a_client_certificate_of_any_version_needs_its_own_key() {
    let Some(pki) = Pki::new() else { return };
    pki.certify("ca", "P-256", CA);
    pki.certify("server", "P-256", LEAF);
    // Without extensions, OpenSSL before 3.2 writes version 1.
    pki.certify("client", "P-256", "");
    let trust = ("ca.crt", "ca.crt");

    pki.fetch(&[trust, ("tls.crt", "client.crt"), ("tls.key", "client.key")]).success();
    pki.fetch(&[trust, ("tls.crt", "client.crt"), ("tls.key", "server.key")]).refusal(&["does not belong"]);
    pki.fetch(&[trust, ("tls.crt", "client.crt")]).refusal(&["tls.crt needs tls.key"]);
}
