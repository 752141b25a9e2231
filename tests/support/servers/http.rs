//! A small HTTP and HTTPS server that records what it is asked.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;

use super::Listener;
use crate::support::{Tree, peer, run};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// The path with its query.
    pub target: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(given, _)| given.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }
}

pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Response {
        Response { status, headers: Vec::new(), body: body.into() }
    }

    pub fn with(mut self, name: &str, value: &str) -> Response {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn redirect(location: &str) -> Response {
        Response::new(301, "").with("Location", location)
    }
}

/// The value of an `Authorization` header.
pub fn basic(user: &str, password: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
}

/// Lets only requests with this `Authorization` header through to `handler`.
pub fn guarded(authorization: &str, handler: impl Handler) -> impl Handler {
    let authorization = authorization.to_owned();
    move |request: &Request| match request.header("authorization") == Some(&authorization) {
        true => handler(request),
        false => Response::new(401, "").with("WWW-Authenticate", "Basic realm=\"test\""),
    }
}

pub trait Handler: Fn(&Request) -> Response + Send + Sync + 'static {}

impl<F: Fn(&Request) -> Response + Send + Sync + 'static> Handler for F {}

pub struct HttpServer {
    /// Scheme, host and port.
    pub url: String,
    pub listener: Listener,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl HttpServer {
    pub fn start(handler: impl Handler) -> HttpServer {
        HttpServer::start_with(None, handler)
    }

    pub fn start_with(tls: Option<Arc<rustls::ServerConfig>>, handler: impl Handler) -> HttpServer {
        let scheme = if tls.is_some() { "https" } else { "http" };
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = requests.clone();
        let recording = move |request: &Request| {
            log.lock().unwrap().push(request.clone());
            handler(request)
        };
        let listener = Listener::start(move |mut stream| match tls.clone() {
            Some(tls) => {
                let mut connection = rustls::ServerConnection::new(tls).unwrap();
                answer(rustls::Stream::new(&mut connection, &mut stream), &recording).ok();
            }
            None => _ = answer(stream, &recording),
        });
        HttpServer { url: format!("{scheme}://127.0.0.1:{}", listener.port), listener, requests }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn answer(stream: impl Read + Write, handler: &impl Handler) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head = reader.by_ref().lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let head = head.collect::<io::Result<Vec<_>>>()?;
    let mut words = head.first().ok_or(io::ErrorKind::UnexpectedEof)?.split(' ').map(str::to_owned);
    let (method, target) = (words.next().unwrap(), words.next().unwrap_or_default());
    let mut request = Request { method, target, headers: split_headers(&head[1..].join("\n")), body: Vec::new() };
    request.body = vec![0; request.header("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut request.body)?;

    let Response { status, headers, body } = handler(&request);
    let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let head =
        format!("HTTP/1.1 {status} Status\r\n{headers}Content-Length: {}\r\nConnection: close\r\n\r\n", body.len());
    reader.get_mut().write_all(&[head.as_bytes(), &body].concat())?;
    reader.get_mut().flush()
}

pub fn split_headers(text: &str) -> Vec<(String, String)> {
    let pairs = text.lines().filter_map(|line| line.split_once(':'));
    pairs.map(|(name, value)| (name.to_owned(), value.trim().to_owned())).collect()
}

/// A new authority, `ca.crt`, and a certificate from it for 127.0.0.1, `tls.crt` with `tls.key`.
pub struct Certificates(Tree);

impl Certificates {
    pub fn new() -> Option<Certificates> {
        let (openssl, folder) = (peer("openssl")?, Tree::new(&[]));
        let request = "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256";
        for rest in [
            "-subj /CN=authority -keyout ca.key -out ca.crt",
            "-subj /CN=server -keyout tls.key -out tls.crt -CA ca.crt -CAkey ca.key \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
        ] {
            run(folder.command(&openssl).args(request.split_whitespace()).args(rest.split_whitespace())).success();
        }
        Some(Certificates(folder))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path(name)
    }

    pub fn read(&self, name: &str) -> String {
        self.0.read(name)
    }

    pub fn server_config(&self, asks_for_client_certificate: bool) -> Arc<rustls::ServerConfig> {
        let certificate = |name| CertificateDer::from_pem_file(self.path(name)).unwrap();
        let mut roots = rustls::RootCertStore::empty();
        roots.add(certificate("ca.crt")).unwrap();
        #[expect(deprecated, reason = "ring is the provider that the product uses")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let clients = match asks_for_client_certificate {
            true => WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap(),
            false => WebPkiClientVerifier::no_client_auth(),
        };
        let key = PrivateKeyDer::from_pem_file(self.path("tls.key")).unwrap();
        let config = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let config = config.unwrap().with_client_cert_verifier(clients);
        Arc::new(config.with_single_cert(vec![certificate("tls.crt")], key).unwrap())
    }
}
