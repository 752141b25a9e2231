//! The one HTTP client. It follows the rules of Go's, which kustomize, helm, Flux and Vault all use.

mod connect;
pub mod proxy;
mod tls;
mod trust;

use std::io::{self, Read};
use std::sync::LazyLock;
use std::time::Duration;

use base::{MAX_FILE_BYTES, Result};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, SocksConnector, TcpConnector};
use ureq::{Agent, Error};

use crate::remote::Scheme;
use crate::remote::credentials::Authorization;
use crate::remote::http::{Failure, Http, Request, Response, Route};
use connect::{AbsoluteForm, Tls};
use proxy::Proxy;

pub struct NativeHttp;

/// Each agent keeps its connections open for later requests that are made in the same way.
static AGENTS: LazyLock<Mutex<FxHashMap<AgentKey, Agent>>> = LazyLock::new(Mutex::default);

#[derive(PartialEq, Eq, Hash)]
struct AgentKey {
    route: Route,
    scheme: Scheme,
    proxy: Option<Proxy>,
    timeout: Duration,
}

impl Http for NativeHttp {
    fn send(&self, request: &Request) -> std::result::Result<Response, Failure> {
        self.send_as(if request.body.is_some() { "POST" } else { "GET" }, request)
    }
}

impl NativeHttp {
    pub fn send_as(&self, method: &str, request: &Request) -> std::result::Result<Response, Failure> {
        std::thread::sleep(request.delay);
        let Request { url, route, timeout, .. } = request;
        let proxy = match &route.proxy {
            Some(address) => Proxy::parse("the proxy's address", address).map(Some),
            None => Proxy::from_environment(url),
        };
        let proxy = proxy.map_err(Failure::Setting)?;
        let authority = route.authority.clone().or_else(|| super::repo_server::authority(url));
        let key = AgentKey {
            route: Route { authority, ..route.clone() },
            scheme: url.scheme,
            proxy: proxy.clone(),
            timeout: *timeout,
        };
        let agent = key.agent().map_err(Failure::Setting)?;
        exchange(&agent, method, request, proxy.as_ref()).map_err(|error| failure(request, proxy.as_ref(), error))
    }
}

impl AgentKey {
    fn agent(self) -> Result<Agent> {
        let mut agents = AGENTS.lock();
        if let Some(agent) = agents.get(&self) {
            return Ok(agent.clone());
        }
        let has_tls = self.scheme == Scheme::Https || self.proxy.as_ref().is_some_and(Proxy::has_tls);
        let tls = Tls(has_tls.then(|| tls::config(&self.route)).transpose()?);
        let config = Agent::config_builder()
            .user_agent(concat!("overseal/", env!("CARGO_PKG_VERSION")))
            .timeout_global(Some(self.timeout))
            .max_redirects(0)
            .http_status_as_error(false);
        let agent = if self.proxy.as_ref().is_some_and(|proxy| proxy.forwards(self.scheme)) {
            let connector = TcpConnector::default().chain(tls).chain(AbsoluteForm);
            let config = config.proxy(None).max_idle_connections(0).build();
            Agent::with_parts(config, ().chain(connector), DefaultResolver::default())
        } else {
            let tunnel = ().chain(SocksConnector::default()).chain(ConnectProxyConnector::default());
            let config = config.proxy(self.proxy.as_ref().map(|proxy| proxy.tunnel.clone())).build();
            Agent::with_parts(config, tunnel.chain(TcpConnector::default()).chain(tls), DefaultResolver::default())
        };
        agents.insert(self, agent.clone());
        Ok(agent)
    }
}

fn exchange(
    agent: &Agent,
    method: &str,
    request: &Request,
    proxy: Option<&Proxy>,
) -> std::result::Result<Response, Error> {
    let mut head = ureq::http::Request::builder().method(method);
    match proxy.filter(|proxy| proxy.forwards(request.url.scheme)) {
        Some(proxy) => {
            head = head.uri(format!("{}/{}", proxy.origin(), request.url.encoded()));
            head = head.header("host", request.url.authority());
            if let Some(login) = proxy.login() {
                head = head.header("proxy-authorization", Authorization::Basic(login).header().as_str());
            }
        }
        None => head = head.uri(request.url.encoded()),
    }
    for (name, value) in &request.headers {
        head = head.header(name, value.as_str());
    }
    let (head, body) = match &request.body {
        Some(body) => agent.run(head.body(body.as_bytes())?)?.into_parts(),
        None => agent.run(head.body(())?)?.into_parts(),
    };
    let headers = head.headers.iter();
    let headers = headers.map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()));
    let mut response = Response { status: head.status.as_u16(), headers: headers.collect(), body: Vec::new() };
    body.into_reader().take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut response.body)?;
    Ok(response)
}

fn failure(request: &Request, proxy: Option<&Proxy>, error: Error) -> Failure {
    let tls_error = match &error {
        Error::Io(error) => error.get_ref().and_then(|inner| inner.downcast_ref::<rustls::Error>()),
        _ => None,
    };
    let through = proxy.map(|proxy| format!(" (through the proxy {})", proxy.origin())).unwrap_or_default();
    match (&error, tls_error) {
        (_, Some(refusal @ rustls::Error::InvalidCertificate(_))) => Failure::Untrusted(format!("{refusal}{through}")),
        (_, Some(rustls::Error::AlertReceived(alert))) if format!("{alert:?}").contains("Certificate") => {
            Failure::Untrusted(format!("the server requires a different client certificate ({alert:?})"))
        }
        (Error::Timeout(_), _) => Failure::Timeout,
        (Error::Io(error), _) if error.kind() == io::ErrorKind::TimedOut => Failure::Timeout,
        // The library's own messages would quote the URL with its query.
        (Error::BadUri(_) | Error::Http(_), _) => Failure::Setting(fault!(
            RemoteUrl,
            "the request for `{}` holds a character that cannot be sent, in its URL or its credentials",
            request.url
        )),
        _ => Failure::Unreachable(format!("{error}{through}")),
    }
}
