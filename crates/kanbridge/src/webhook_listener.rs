//! The port that trackers deliver webhooks to. It has no other route and answers with no content, so that opening it
//! to the internet opens nothing else.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::to_bytes;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::routing::post;
use kanbridge_model::{Result, limits};
use kanbridge_service::Service;
use kanbridge_service::mirror::Cues;
use kanbridge_trackers::webhook::{self, Delivery, Webhook};

use crate::environment::invalid;
use crate::listener::{accept, bind, resolve};
use crate::setup::Setup;

/// How long a sender may take over a body.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Take trackers' webhooks on this port, and nothing else; 0 takes any free one
    #[arg(long, value_name = "PORT")]
    webhook_port: Option<u16>,
    #[arg(long, value_name = "HOST", default_value = "127.0.0.1")]
    webhook_host: String,
}

/// Listens, on a thread of its own, for as long as the process lives. Returns a line for each address.
pub(crate) fn start(setup: &Setup, service: &Arc<Service>, options: &Options) -> Result<Vec<String>> {
    let mut addresses = Vec::new();
    let Some(port) = options.webhook_port else { return Ok(addresses) };
    let hooks = webhook::all(&|name| setup.environment.get(name))?;
    if hooks.is_empty() {
        return Err(invalid(format!(
            "--webhook-port needs a secret to check deliveries by; set {}",
            webhook::SECRETS.join(" or ")
        )));
    }
    let (listener, address) =
        resolve(&options.webhook_host, port).and_then(bind).map_err(|error| error.about("for webhooks"))?;
    let (cues, mut routes) = (Arc::new(Cues::start(Arc::clone(service))), Router::new());
    for hook in hooks {
        let (path, cues, hook) =
            (format!("/webhooks/{}", hook.kind()), Arc::clone(&cues), Arc::<dyn Webhook>::from(hook));
        addresses.push(format!("{}'s webhook goes to http://{address}{path}", hook.kind().name()));
        // Trello registers an address only if it answers HEAD.
        routes = routes.route(&path, post(move |request| receive(hook, cues, request)).head(async || StatusCode::OK));
    }
    let failed = |error| invalid(format!("the webhook port cannot be served: {error}"));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) }).map_err(failed)?;
    std::thread::spawn(move || runtime.block_on(accept(listener, routes, std::future::pending())));
    Ok(addresses)
}

async fn receive(hook: Arc<dyn Webhook>, cues: Arc<Cues>, request: Request) -> StatusCode {
    let (head, body) = request.into_parts();
    let body = match tokio::time::timeout(PATIENCE, to_bytes(body, limits::REQUEST_BYTES)).await {
        Ok(Ok(body)) => body,
        Ok(Err(_)) => return StatusCode::PAYLOAD_TOO_LARGE,
        Err(_) => return StatusCode::REQUEST_TIMEOUT,
    };
    if !hook.is_genuine(&Delivery { headers: &head.headers, query: head.uri.query().unwrap_or_default(), body: &body })
    {
        tracing::debug!(tracker = %hook.kind(), "refused a delivery that does not match the secret");
        return StatusCode::UNAUTHORIZED;
    }
    if let Some(subject) = serde_json::from_slice(&body).ok().and_then(|body| hook.subject(&body)) {
        cues.give(hook.kind(), subject);
    }
    StatusCode::OK
}
