//! MCP over HTTP: stateless at `/mcp`, and for older clients a stream at `/mcp/sse`.

mod hosts;
mod sse;

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, header};
use axum::response::Response;
use axum::routing::{MethodRouter, any};
use futures::StreamExt;
pub use hosts::{Hosts, check_hosts};
use kanbridge_model::limits;
use rmcp::ServerHandler;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio_util::sync::CancellationToken;

use crate::Server;

pub(crate) type Streamable<H> = StreamableHttpService<H, NeverSessionManager>;

/// Wrap the whole site in `check_hosts`. `stopping` ends the streams that are open.
pub fn router(server: Server, stopping: &CancellationToken) -> Router {
    let streams = sse::router(server.clone(), stopping.clone());
    let site = Arc::new((streamable(move || server.for_connection()), stopping.clone()));
    streams.merge(at_mcp(any(answer_until_stopping).with_state(site)))
}

/// Each request gets a handler of its own, so nothing ties a client to this process.
pub(crate) fn streamable<H: ServerHandler>(handler: impl Fn() -> H + Send + Sync + 'static) -> Streamable<H> {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts()
        .with_max_request_body_bytes(limits::REQUEST_BYTES);
    StreamableHttpService::new(move || Ok(handler()), Arc::default(), config)
}

pub(crate) async fn answer<H: ServerHandler>(mcp: &Streamable<H>, mut request: Request) -> Response {
    // The SDK refuses a client that does not name both types, even `*/*`.
    request.headers_mut().insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    // Boxed, or every request would carry the SDK's large future while it waits for its turn.
    Box::pin(mcp.handle(request)).await.map(Body::new)
}

pub(crate) fn at_mcp(handler: MethodRouter) -> Router {
    Router::new().route("/mcp", handler.clone()).route("/mcp/", handler)
}

/// Given `stopping`, the SDK would also drop the calls in flight. Only a subscription never ends by itself.
async fn answer_until_stopping(
    State(site): State<Arc<(Streamable<Server>, CancellationToken)>>,
    request: Request,
) -> Response {
    let (mcp, stopping) = &*site;
    let listens = request.headers().get("mcp-method").is_some_and(|method| method == "subscriptions/listen");
    let until_stopping =
        |body: Body| Body::from_stream(body.into_data_stream().take_until(stopping.clone().cancelled_owned()));
    let response = answer(mcp, request).await;
    if listens { response.map(until_stopping) } else { response }
}
