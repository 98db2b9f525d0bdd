//! What keeps other sites from reading or changing the board, and a card's text from running or fetching anything.

use std::sync::LazyLock;

use axum::extract::Request;
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::assets;

static POLICY: LazyLock<String> = LazyLock::new(|| {
    let rest = "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
    format!("default-src 'none'; {}; {rest}", assets::policy())
});

const HEADERS: [(&str, &str); 5] = [
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

/// Another site may link to a page and no more. Even a read that it cannot see could spend a tracker's rate limit, or
/// be timed. Its writes are refused by `CsrfLayer`, which also knows browsers that do not send these headers.
pub(crate) async fn protect(request: Request, next: Next) -> Response {
    let headers = request.headers();
    let said = |name: &str| headers.get(name).map(HeaderValue::as_bytes);
    let is_foreign = matches!(said("sec-fetch-site"), Some(b"cross-site" | b"same-site"));
    let mut response = if is_foreign && said("sec-fetch-dest") != Some(b"document") {
        (StatusCode::FORBIDDEN, "another site may only link to this board").into_response()
    } else {
        next.run(request).await
    };
    for (name, value) in HEADERS.into_iter().chain([("content-security-policy", POLICY.as_str())]) {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
