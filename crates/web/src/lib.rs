//! The web board: HTML rendered here, and a few ES modules that keep it current and post the changes made on it.
//!
//! Handlers parse, call the service and render. No rule lives in this crate.

mod actions;
mod app;
mod assets;
mod files;
mod insights;
mod live;
mod pages;
mod protection;
mod reply;
pub mod sign_in;
mod view;
mod visitor;

use std::sync::Arc;

pub use app::app;
use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};
use axum::{Router, middleware};
use kanbridge_model::limits;
use kanbridge_service::Service;
use tokio_util::sync::CancellationToken;
use tower_http::compression::{CompressionLayer, CompressionLevel};
use tower_http::csrf::CsrfLayer;
pub use visitor::blocking;

#[derive(Clone)]
struct Site {
    service: Arc<Service>,
    person: Arc<str>,
    changes: Arc<live::Changes>,
    shutdown: CancellationToken,
}

/// `person` is who changes are attributed to, and `shutdown` ends the streams that open pages hold.
///
/// Checking the `Host` header, against DNS rebinding, and putting a `Grant` in each request's extensions are left to
/// whoever serves this.
pub fn router(service: Arc<Service>, person: &str, shutdown: CancellationToken) -> Router {
    let warming = Arc::clone(&service);
    // A failure here is reported by the first page, which meets it again.
    std::thread::spawn(move || warming.warm_up());
    Router::new()
        .route("/", get(pages::board))
        .route("/boards/{name}", get(pages::named_board))
        .route("/cards/{id}", get(pages::board))
        .route("/parts/board", get(pages::columns))
        .route("/parts/cards/{id}", get(pages::card))
        .route("/parts/activity", get(pages::activity))
        .route("/parts/lists", get(pages::lists))
        .route("/parts/boards", get(pages::boards))
        .route("/parts/suggestion", get(pages::suggestion))
        .route("/parts/preview", post(pages::preview))
        .route("/insights", get(insights::page))
        .route("/insights/{chart}", get(insights::csv))
        .route("/history", get(insights::history))
        .route("/parts/history", get(insights::past_board))
        .route("/sync", post(pages::sync))
        .route("/actions/{tool}", post(actions::act))
        .route("/import", post(files::import))
        .route("/export/{file}", get(files::export))
        .route("/live", get(live::follow))
        .route("/sign-in", get(sign_in::show).post(sign_in::enter))
        .route("/sign-out", post(sign_in::leave))
        .fallback(pages::missing)
        .layer(DefaultBodyLimit::max(limits::REQUEST_BYTES))
        .layer(CsrfLayer::new())
        .layer(middleware::from_fn(protection::protect))
        .layer(CompressionLayer::new().quality(CompressionLevel::Precise(3)))
        .with_state(Site { service, person: person.into(), changes: Arc::default(), shutdown })
}
