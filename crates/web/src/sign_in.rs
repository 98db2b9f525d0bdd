//! Signing a browser in with a token, and out again. Whoever serves the router turns the cookie into a `Grant`.

use axum::extract::{Query, State};
use axum::http::uri::PathAndQuery;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use kanbridge_model::{Code, Time};
use kanbridge_service::Grant;
use kanbridge_service::tokens::SIGN_IN_DAYS;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;

use crate::Site;
use crate::reply::Refusal;
use crate::view::sign_in::page;
use crate::visitor::blocking;

const COOKIE: &str = "kanbridge";

#[derive(Deserialize)]
pub(crate) struct Return {
    next: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Entered {
    token: String,
}

/// Whether a request for `path` needs no sign-in. None of these can reach a board.
pub fn is_open(path: &str) -> bool {
    matches!(path, "/sign-in" | "/sign-out")
}

pub fn cookie(headers: &HeaderMap) -> Option<SecretString> {
    let mut pairs = headers.get_all(header::COOKIE).iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    pairs.find_map(|pair| str::from_utf8(pair).ok()?.trim().strip_prefix(COOKIE)?.strip_prefix('=')).map(Into::into)
}

/// Sends a browser to sign in, and from there back to `page`.
pub fn redirect(page: &Uri) -> Redirect {
    let page = page.path_and_query().map_or("/", PathAndQuery::as_str);
    Redirect::to(&format!("/sign-in?next={}", utf8_percent_encode(page, NON_ALPHANUMERIC)))
}

/// Only a server that asks nobody to sign in gives this request a grant.
pub(crate) async fn show(grant: Option<Extension<Grant>>) -> Response {
    grant.map_or_else(|| page(None).into_response(), |_| Redirect::to("/").into_response())
}

pub(crate) async fn enter(
    State(site): State<Site>,
    Query(back): Query<Return>,
    headers: HeaderMap,
    Form(entered): Form<Entered>,
) -> Response {
    match blocking(move || site.service.sign_in(entered.token.trim().into())).await {
        Ok(secret) => {
            let cookie = set_cookie(&headers, secret.expose_secret(), SIGN_IN_DAYS * Time::DAY / Time::SECOND);
            (cookie, Redirect::to(back.next.as_deref().filter(|next| is_own_page(next)).unwrap_or("/"))).into_response()
        }
        Err(error) if error.code == Code::AuthError => {
            (StatusCode::UNAUTHORIZED, page(Some("That token is unknown or has been revoked."))).into_response()
        }
        Err(error) => Refusal::page(error).into_response(),
    }
}

pub(crate) async fn leave(State(site): State<Site>, headers: HeaderMap) -> Result<impl IntoResponse, Refusal> {
    if let Some(cookie) = cookie(&headers) {
        blocking(move || site.service.sign_out(&cookie)).await.map_err(Refusal::page)?;
    }
    Ok((set_cookie(&headers, "", 0), Redirect::to("/sign-in")))
}

/// `Secure` unless the form was shown over plain HTTP, where a browser would drop such a cookie.
fn set_cookie(request: &HeaderMap, value: &str, seconds: i64) -> [(header::HeaderName, String); 1] {
    let is_plain = request.get(header::ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"http://"));
    let secure = if is_plain { "" } else { "; Secure" };
    [(header::SET_COOKIE, format!("{COOKIE}={value}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax{secure}"))]
}

/// Browsers read `//site` and `/\site` as another site, and drop tabs and line breaks before they do.
fn is_own_page(address: &str) -> bool {
    address.bytes().all(|byte| byte.is_ascii_graphic())
        && address.strip_prefix('/').is_some_and(|rest| !rest.starts_with(['/', '\\']))
}
