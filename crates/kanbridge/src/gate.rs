//! The one place where a request to `serve` gets its `Grant`. The service enforces it from there.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use kanbridge_model::{Code, Error, Result};
use kanbridge_service::tokens::Credential;
use kanbridge_service::{Grant, Service};
use kanbridge_web::{blocking, sign_in};

/// How often a stream with nothing to say is checked.
const RECHECK: Duration = Duration::from_secs(1);
/// Besides `X-Forwarded-*`.
const FORWARDING: [&str; 5] = ["forwarded", "via", "x-real-ip", "cf-connecting-ip", "true-client-ip"];

/// Without sign-in whoever reaches the port owns the board, so the request must come from this machine.
pub(crate) async fn trust_local(mut request: Request, next: Next) -> Response {
    let is_forwarding =
        |name: &HeaderName| FORWARDING.contains(&name.as_str()) || name.as_str().starts_with("x-forwarded-");
    if request.headers().keys().any(is_forwarding) {
        let why = "This request came through a proxy, and this server has no sign-in; start it with --auth.\n";
        return (StatusCode::FORBIDDEN, why).into_response();
    }
    request.extensions_mut().insert(Grant::unlimited());
    next.run(request).await
}

pub(crate) async fn require_sign_in(State(service): State<Arc<Service>>, mut request: Request, next: Next) -> Response {
    if sign_in::is_open(request.uri().path()) {
        return next.run(request).await;
    }
    let Some(credential) = credential(&request) else {
        let message = "this server needs a token; send the header Authorization: Bearer TOKEN";
        return refuse(&request, &Error::new(Code::AuthError, message));
    };
    let pass = Pass { service, credential };
    match pass.clone().check().await {
        Ok(grant) => drop(request.extensions_mut().insert(grant)),
        Err(error) => return refuse(&request, &error),
    }
    let response = next.run(request).await;
    if says(response.headers(), header::CONTENT_TYPE, "text/event-stream") {
        return response.map(|body| pass.guard(body));
    }
    response
}

/// A browser sends its cookie unasked, so MCP takes only a token.
fn credential(request: &Request) -> Option<Credential> {
    let bearer = || {
        let (scheme, token) = request.headers().get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then(|| Credential::Token(token.trim().into()))
    };
    let cookie = || sign_in::cookie(request.headers()).filter(|_| !is_mcp(request)).map(Credential::Cookie);
    bearer().or_else(cookie)
}

fn is_mcp(request: &Request) -> bool {
    request.uri().path().starts_with("/mcp")
}

fn says(headers: &HeaderMap, name: HeaderName, what: &str) -> bool {
    headers.get(name).and_then(|value| value.to_str().ok()).is_some_and(|value| value.contains(what))
}

fn refuse(request: &Request, error: &Error) -> Response {
    if error.code != Code::AuthError {
        // The cause names the database, which is not for a caller who may be anyone.
        tracing::warn!(%error, "a sign-in could not be checked");
        let error = Error::new(error.code, "the server cannot reach its database; try again");
        return (StatusCode::SERVICE_UNAVAILABLE, [(header::RETRY_AFTER, "1")], Json(error.to_json())).into_response();
    }
    if request.method() == Method::GET && !is_mcp(request) && says(request.headers(), header::ACCEPT, "text/html") {
        return sign_in::redirect(request.uri()).into_response();
    }
    let challenge = [(header::WWW_AUTHENTICATE, "Bearer realm=\"kanbridge\"")];
    (StatusCode::UNAUTHORIZED, challenge, Json(error.to_json())).into_response()
}

#[derive(Clone)]
struct Pass {
    service: Arc<Service>,
    credential: Credential,
}

impl Pass {
    async fn check(self) -> Result<Grant> {
        // Handing the lookup to a thread costs several times as much as making it.
        match self.service.authenticate_at_once(&self.credential) {
            Some(checked) => checked,
            None => blocking(move || self.service.authenticate(&self.credential)).await,
        }
    }

    /// Checks again before each event, so that nothing is sent after a revocation, and ends the stream at one.
    fn guard(self, body: Body) -> Body {
        Body::from_stream(stream::unfold((self, body.into_data_stream()), async |(pass, mut events)| {
            loop {
                let event = tokio::time::timeout(RECHECK, events.next()).await;
                pass.clone().check().await.ok()?;
                if let Ok(event) = event {
                    return Some((event?, (pass, events)));
                }
            }
        }))
    }
}
