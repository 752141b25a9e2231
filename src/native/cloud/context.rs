//! This machine as the credential libraries reach it: files, programs, the one HTTP client and ring's cryptography.

use std::collections::HashMap;
use std::io::{self, IsTerminal};
use std::process::{Command, Stdio};
use std::sync::Arc;

use base::{Fault, Result};
use bytes::Bytes;
use parking_lot::Mutex;
use reqsign_core::crypto::CryptoProvider;
use reqsign_core::{CommandExecute, CommandOutput, Error, FileRead, HttpSend, ProvideCredential, StaticEnv};
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use ring::{digest, hmac};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use ureq::http;

use super::{client, read_text};
use crate::native::{process, variables};
use crate::remote::http::{Request, Response};

/// The libraries are asynchronous. Every step here blocks, so each thread runs its own.
pub fn block_on<T>(future: impl Future<Output = T>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    Ok(runtime.map_err(|error| fault!(Io, "cannot wait for credentials: {error}"))?.block_on(future))
}

/// Sends a request that a library has made.
pub fn forward<'a>(
    method: &str,
    url: &str,
    headers: impl Iterator<Item = (&'a str, &'a str)>,
    body: &[u8],
) -> Result<Response> {
    let request = headers.fold(client::request(url, None)?, |request, (name, value)| request.header(name, Some(value)));
    let body = (method != "GET").then(|| String::from_utf8_lossy(body).into_owned().into());
    client::send(method, Request { body, ..request })
}

/// A library's message on one line, less a parser's complaint, which may quote a credential that it was reading.
pub fn without_input(message: &str) -> String {
    let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
    let complaints = ["invalid type", "invalid value", "unknown variant", "unknown field"];
    match complaints.iter().filter_map(|complaint| message.find(complaint)).min() {
        Some(start) => format!("{}it does not have the usual form", &message[..start]),
        None => message.trim_end_matches([' ', ':']).to_owned(),
    }
}

pub struct Context {
    pub reqsign: reqsign_core::Context,
    network: Network,
}

impl Context {
    pub fn new(overrides: &[(&str, &str)]) -> Context {
        let overrides = overrides.iter().map(|&(name, value)| (name.to_owned(), value.to_owned()));
        let variables = variables().chain(overrides).map(|(name, value)| (name, value.trim().to_owned()));
        let envs: HashMap<_, _> = variables.filter(|(_, value)| !value.is_empty()).collect();
        let network = Network::default();
        let reqsign = reqsign_core::Context::new()
            .with_env(StaticEnv { home_dir: std::env::home_dir(), envs })
            .with_file_read(Machine)
            .with_command_execute(Machine)
            .with_crypto(Ring)
            .with_http_send(network.clone());
        Context { reqsign, network }
    }

    /// The credentials from one source, which `subject` names for messages.
    pub fn fetch<P: ProvideCredential>(&self, subject: &str, provider: P) -> Result<P::Credential> {
        let error = match block_on(provider.provide_credential(&self.reqsign))? {
            Ok(Some(credential)) => return Ok(credential),
            Ok(None) => bail!(CloudCredentials, "{subject} gives no credentials"),
            Err(error) => error,
        };
        // The library drops the cause of a request that got no answer.
        let reason = match self.network.failure.lock().take() {
            Some(fault) => fault.message.clone(),
            None => without_input(&error.to_string()),
        };
        let is_code = |detail: &&String| detail.starts_with("error_code:") || detail.starts_with("oauth_error:");
        let fault = fault!(CloudCredentials, "{subject} gives no credentials: {reason}");
        Err(error.context().iter().filter(is_code).fold(fault, Fault::note))
    }
}

#[derive(Clone, Debug, Default)]
struct Network {
    failure: Arc<Mutex<Option<Fault>>>,
}

impl HttpSend for Network {
    async fn http_send(&self, request: http::Request<Bytes>) -> reqsign_core::Result<http::Response<Bytes>> {
        let headers = request.headers().iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
        let response = forward(request.method().as_str(), &request.uri().to_string(), headers, request.body());
        *self.failure.lock() = response.as_ref().err().cloned();
        let Response { status, headers, body } = response.map_err(|fault| Error::unexpected(&fault.message))?;
        let head = headers.iter().fold(http::Response::builder(), |head, (name, value)| head.header(name, value));
        Ok(head.status(status).body(body.into())?)
    }
}

#[derive(Debug)]
struct Machine;

impl FileRead for Machine {
    async fn file_read(&self, path: &str) -> reqsign_core::Result<Vec<u8>> {
        read_text(path).map(|text| text.as_bytes().to_vec()).map_err(|fault| Error::config_invalid(&fault.message))
    }
}

impl CommandExecute for Machine {
    /// What the program complains of goes to a terminal or nowhere, as it may hold a secret.
    async fn command_execute<'a>(
        &'a self,
        program: &'a str,
        args: &'a [&'a str],
    ) -> reqsign_core::Result<CommandOutput> {
        let stderr = if io::stderr().is_terminal() { Stdio::inherit() } else { Stdio::null() };
        let finished = process::run(Command::new(program).args(args).stderr(stderr), b"")
            .map_err(|error| Error::unexpected(format!("cannot run `{program}`: {error}")))?;
        let status = finished.status.code().unwrap_or(-1);
        Ok(CommandOutput { status, stdout: finished.output.to_vec(), stderr: Vec::new() })
    }
}

#[derive(Debug)]
pub struct Ring;

fn array<const N: usize>(bytes: impl AsRef<[u8]>) -> reqsign_core::Result<[u8; N]> {
    bytes.as_ref().try_into().map_err(|_| Error::unexpected("a digest has the wrong length"))
}

impl CryptoProvider for Ring {
    fn sha1(&self, input: &[u8]) -> reqsign_core::Result<[u8; 20]> {
        array(digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, input))
    }

    fn sha256(&self, input: &[u8]) -> reqsign_core::Result<[u8; 32]> {
        array(digest::digest(&digest::SHA256, input))
    }

    fn hmac_sha1(&self, key: &[u8], input: &[u8]) -> reqsign_core::Result<[u8; 20]> {
        array(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, key), input))
    }

    fn hmac_sha256(&self, key: &[u8], input: &[u8]) -> reqsign_core::Result<[u8; 32]> {
        array(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), input))
    }

    fn rsa_pkcs1v15_sha256_sign(&self, private_key_pem: &[u8], message: &[u8]) -> reqsign_core::Result<Vec<u8>> {
        let key = match PrivateKeyDer::from_pem_slice(private_key_pem) {
            Ok(PrivateKeyDer::Pkcs8(key)) => RsaKeyPair::from_pkcs8(key.secret_pkcs8_der()).ok(),
            Ok(PrivateKeyDer::Pkcs1(key)) => RsaKeyPair::from_der(key.secret_pkcs1_der()).ok(),
            _ => None,
        };
        let key = key.ok_or_else(|| {
            Error::credential_invalid("its private key is not an unencrypted RSA key of 2048 to 4096 bits in PEM")
        })?;
        let mut signature = vec![0; key.public().modulus_len()];
        key.sign(&RSA_PKCS1_SHA256, &ring::rand::SystemRandom::new(), message, &mut signature)
            .map_err(|_| Error::unexpected("its private key cannot sign"))?;
        Ok(signature)
    }
}
