//! HTTP as every tracker needs it: pooled, compressed, bounded, never redirected, and silent about credentials.

mod addresses;

use std::io::Read;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use kanbridge_model::{Code, Error, Result, clip};
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};
use ureq::http::{HeaderMap, Request, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::transport::DefaultConnector;

const LARGEST_REPLY: u64 = 64 << 20;

/// Made on first use, so that a process with only built-in boards never pays for TLS.
static AGENT: LazyLock<ureq::Agent> = LazyLock::new(|| {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        // A redirect could carry a credential to another host, or turn a write into a read that looks like success.
        .max_redirects(0)
        .user_agent(concat!("kanbridge/", env!("CARGO_PKG_VERSION")))
        .accept("application/json")
        .timeout_connect(Some(Duration::from_secs(5)))
        .timeout_global(Some(Duration::from_secs(20)))
        .max_idle_connections(64)
        .max_idle_connections_per_host(64)
        .max_idle_age(Duration::from_secs(50))
        .input_buffer_size(32 << 10)
        .output_buffer_size(16 << 10)
        .build();
    ureq::Agent::with_parts(config, DefaultConnector::default(), addresses::Addresses::default())
});

pub(crate) struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

/// No whole reply came.
pub(crate) struct Failure {
    /// The request may have reached the server.
    pub sent: bool,
    pub timed_out: bool,
    pub cause: String,
}

pub(crate) fn send(
    method: &str,
    url: &str,
    headers: &[(&str, &SecretString)],
    body: Option<String>,
) -> Result<Reply, Failure> {
    let started = Instant::now();
    let mut request = Request::builder().method(method).uri(url);
    for (name, value) in headers {
        request = request.header(*name, value.expose_secret());
    }
    let exchange = || -> Result<Reply, ureq::Error> {
        let response = match body {
            Some(body) => AGENT.run(request.header("content-type", "application/json").body(body)?),
            None => AGENT.run(request.body(())?),
        };
        let (head, body) = response?.into_parts();
        // Counted after decompression, which ureq's own limit is not.
        let (mut bytes, mut reader) = (Vec::new(), body.into_reader().take(LARGEST_REPLY));
        reader.read_to_end(&mut bytes)?;
        if reader.limit() == 0 {
            return Err(ureq::Error::BodyExceedsLimit(LARGEST_REPLY));
        }
        Ok(Reply { status: head.status.as_u16(), headers: head.headers, body: bytes })
    };
    let reply = exchange().map_err(failure);
    let status = reply.as_ref().map_or(0, |reply| reply.status);
    tracing::debug!(method, status, millis = started.elapsed().as_millis(), "upstream request");
    reply
}

fn failure(error: ureq::Error) -> Failure {
    use std::io::ErrorKind::{ConnectionRefused, HostUnreachable, NetworkUnreachable, UnexpectedEof};

    use ureq::Error::{BadUri, ConnectionFailed, HostNotFound, Http, Io, Rustls, Timeout, Tls};
    let (sent, cause) = match &error {
        Io(io) if io.kind() == ConnectionRefused => (false, "the connection was refused".to_owned()),
        Io(io) if io.kind() == UnexpectedEof => (true, "the connection closed before the whole reply came".to_owned()),
        Io(io) => (!matches!(io.kind(), HostUnreachable | NetworkUnreachable), io.to_string()),
        Timeout(ureq::Timeout::Resolve | ureq::Timeout::Connect) => (false, "connecting timed out".to_owned()),
        Timeout(_) => (true, "the reply timed out".to_owned()),
        HostNotFound | ConnectionFailed | BadUri(_) | Http(_) | Tls(_) | Rustls(_) => (false, error.to_string()),
        _ => (true, error.to_string()),
    };
    Failure { sent, timed_out: matches!(error, Timeout(_)), cause }
}

impl Reply {
    pub(crate) fn number(&self, header: &str) -> Option<u64> {
        self.headers.get(header)?.to_str().ok()?.trim().parse().ok()
    }

    /// What the server said, on one short line and without `secrets`, which a server may echo.
    pub(crate) fn words(&self, secrets: &[&SecretString]) -> String {
        let text = redact(&String::from_utf8_lossy(&self.body), secrets);
        if text.trim_start().starts_with('<') {
            let title = text.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>"));
            return title.map_or("an HTML page".into(), |(title, _)| format!("an HTML page, {:?}", clip(title, 100)));
        }
        let line: String = clip(text.trim(), 300).chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
        if line.is_empty() { "no reason given".into() } else { line }
    }
}

pub(crate) fn redact(text: &str, secrets: &[&SecretString]) -> String {
    secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret.expose_secret(), "[redacted]"))
}

/// A credential from the environment, fit to go in a header.
pub(crate) fn credential(name: &str, value: Option<&SecretString>, how_to_get: &str) -> Result<SecretString> {
    let text = value.map(|value| value.expose_secret().trim());
    let text = text.ok_or_else(|| Error::new(Code::AuthError, format!("{name} is not set; {how_to_get}")))?;
    if !text.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'"') {
        return Err(Error::new(Code::AuthError, format!("{name} holds spaces, quotes or other stray characters")));
    }
    Ok(text.into())
}

/// An http or https address with no trailing slash. It is shown in errors, so it may not hold a password.
pub(crate) fn base_url(name: &str, url: &str) -> Result<String> {
    let url = url.trim().trim_end_matches('/');
    let is_plain = |uri: Uri| {
        matches!(uri.scheme_str(), Some("http" | "https"))
            && uri.authority().is_some_and(|authority| !authority.as_str().contains('@'))
            && uri.query().is_none()
    };
    if url.parse().is_ok_and(is_plain) {
        return Ok(url.to_owned());
    }
    Err(Error::new(Code::InvalidConfig, format!("{name} must be an http or https address with no password or query")))
}

/// Tells credentials apart without revealing them.
pub(crate) fn fingerprint(address: &str, secret: &SecretString) -> String {
    let digest = Sha256::new().chain_update(address).chain_update("\n").chain_update(secret.expose_secret()).finalize();
    data_encoding::HEXLOWER.encode(&digest)
}
