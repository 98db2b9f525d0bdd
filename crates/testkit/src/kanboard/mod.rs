//! A front for Kanboard's JSON-RPC that records each call. Behind it is a real Kanboard, or one that answers at once.

mod instant;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::routing::post;
use axum::serve::ListenerExt;
use parking_lot::Mutex;
use serde_json::Value;

pub use self::instant::REJECTED;

pub struct Kanboard {
    pub url: String,
    shared: Arc<Shared>,
    _runtime: tokio::runtime::Runtime,
}

/// What happens to the next request that holds a given method.
#[derive(Debug, Clone, Copy)]
pub enum Mishap {
    /// It is carried out, and a proxy then answers 502.
    ReplyLost,
    Unavailable,
    Slow(Duration),
    /// A refusal that repeats the credentials.
    Echo,
}

#[derive(Default)]
struct Shared {
    real: Option<String>,
    methods: Mutex<Vec<String>>,
    mishap: Mutex<Option<(&'static str, Mishap)>>,
}

impl Kanboard {
    /// Has project 1, whose tasks are all alike, and takes any credential but the token `REJECTED`. It keeps no write.
    pub fn instant() -> Self {
        Self::start(None)
    }

    pub fn in_front_of(endpoint: &str) -> Self {
        Self::start(Some(endpoint.to_owned()))
    }

    /// The methods called since this was last asked.
    pub fn take_methods(&self) -> Vec<String> {
        std::mem::take(&mut self.shared.methods.lock())
    }

    pub fn on_next(&self, method: &'static str, mishap: Mishap) {
        *self.shared.mishap.lock() = Some((method, mishap));
    }

    fn start(real: Option<String>) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a port is free");
        let url = format!("http://{}", listener.local_addr().expect("it is bound"));
        let shared = Arc::new(Shared { real, ..Shared::default() });
        let site = Router::new().route("/jsonrpc.php", post(answer)).with_state(Arc::clone(&shared));
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.expect("a runtime starts");
        runtime.spawn(async move {
            listener.set_nonblocking(true)?;
            let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|socket| drop(socket.set_nodelay(true)));
            axum::serve(listener, site).await
        });
        Self { url, shared, _runtime: runtime }
    }
}

async fn answer(State(shared): State<Arc<Shared>>, headers: HeaderMap, body: String) -> (StatusCode, String) {
    let authorization = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let calls: Vec<Value> = serde_json::from_str(&body).expect("a batch");
    let methods: Vec<String> = calls.iter().filter_map(|call| Some(call["method"].as_str()?.to_owned())).collect();
    let mishap = shared.mishap.lock().take_if(|(method, _)| methods.iter().any(|called| called == method));
    shared.methods.lock().extend(methods);
    match mishap {
        Some((_, Mishap::Unavailable)) => return (StatusCode::SERVICE_UNAVAILABLE, "Down for maintenance".into()),
        Some((_, Mishap::Echo)) => return (StatusCode::BAD_REQUEST, format!("cannot handle {authorization}")),
        Some((_, Mishap::Slow(delay))) => tokio::time::sleep(delay).await,
        _ => {}
    }
    let reply = match shared.real.clone() {
        Some(real) => {
            let authorization = authorization.to_owned();
            tokio::task::spawn_blocking(move || forward(&real, &authorization, &body)).await.expect("it is forwarded")
        }
        None => instant::answer(authorization, &calls),
    };
    if matches!(mishap, Some((_, Mishap::ReplyLost))) { (StatusCode::BAD_GATEWAY, String::new()) } else { reply }
}

/// Sends `body` to a real Kanboard.
pub fn forward(endpoint: &str, authorization: &str, body: &str) -> (StatusCode, String) {
    let request = ureq::post(endpoint).config().http_status_as_error(false).build();
    let mut reply = request.header("authorization", authorization).send(body).expect("Kanboard answers");
    (reply.status(), reply.body_mut().read_to_string().expect("Kanboard answers in full"))
}
