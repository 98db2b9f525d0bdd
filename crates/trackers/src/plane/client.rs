//! Requests to Plane: the key, paging, its older paths, and what its errors really mean.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use kanbridge_model::advice::LIST_ALL;
use kanbridge_model::guard::Permit;
use kanbridge_model::{Code, Error, Result, TrackerKind};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::allowance::{Allowance, USUAL_LIMIT, WINDOW};
use super::names::encoded;
use crate::http::{self, Failure, Reply};
use crate::pace::Pace;
use crate::rest::{self, Api};
use crate::{Call, Environment, Request};

const BASE_URL: &str = "PLANE_BASE_URL";
const KEY: &str = "PLANE_API_KEY";
pub(super) const API: &str = "/api/v1";
const HOW_TO_GET: &str = "make one in Plane under Profile Settings, Personal Access Tokens, then run kanbridge doctor";
/// Plane's largest page of items takes it longer than a request may last.
const PAGE_ROWS: usize = 500;
const MOST_PAGES: usize = 200;
/// Anything shorter could be part of the JSON itself.
const SHORTEST_REAL_KEY: usize = 12;

pub(super) struct Client {
    base_url: Option<String>,
    key: Option<SecretString>,
    pace: Pace,
    pub allowance: Allowance,
    /// Plane before 1.1 says `issues` for `work-items`.
    is_old: AtomicBool,
}

pub(super) struct Session<'a> {
    client: &'a Client,
    /// Without `/api/v1`.
    pub origin: String,
    pub key: SecretString,
}

#[derive(Deserialize)]
pub(super) struct Page<T> {
    pub results: Vec<T>,
    pub total_count: Option<usize>,
    #[serde(default)]
    pub next_page_results: bool,
    next_cursor: Option<String>,
}

impl Client {
    pub(super) fn new(environment: Environment<'_>) -> Self {
        Self {
            base_url: environment(BASE_URL),
            key: environment(KEY).map(SecretString::from),
            pace: Pace::new(USUAL_LIMIT, WINDOW),
            allowance: Allowance::new(),
            is_old: AtomicBool::new(false),
        }
    }

    pub(super) fn variables(&self) -> [(&'static str, bool); 2] {
        [(BASE_URL, self.base_url.is_some()), (KEY, self.key.is_some())]
    }

    pub(super) fn has_credential(&self) -> bool {
        self.key.is_some()
    }

    /// There is no default, which could send a self-hosted key to the cloud.
    pub(super) fn origin(&self) -> Result<String> {
        let unset = || {
            let how = "give the address of your Plane, or https://api.plane.so for the cloud";
            Error::new(Code::InvalidConfig, format!("{BASE_URL} is not set; {how}"))
        };
        let url = http::base_url(BASE_URL, self.base_url.as_deref().ok_or_else(unset)?)?;
        Ok(url.strip_suffix(API).unwrap_or(&url).to_owned())
    }

    pub(super) fn session(&self) -> Result<Session<'_>> {
        Ok(Session { client: self, origin: self.origin()?, key: http::credential(KEY, self.key.as_ref(), HOW_TO_GET)? })
    }

    pub(super) fn get<T: DeserializeOwned>(&self, call: Call<'_>, path: &str, query: &str) -> Result<T> {
        rest::read(&self.session()?, call, path, query, |body| serde_json::from_slice(body))
    }

    /// Some lists come in an envelope and some bare, and which ones depends on the version.
    pub(super) fn page<T: DeserializeOwned>(&self, call: Call<'_>, path: &str, query: &str) -> Result<Page<T>> {
        rest::read(&self.session()?, call, path, query, |body| {
            if !body.trim_ascii_start().starts_with(b"[") {
                return serde_json::from_slice(body);
            }
            let results = serde_json::from_slice(body)?;
            Ok(Page { results, total_count: None, next_page_results: false, next_cursor: None })
        })
    }

    pub(super) fn all<T: DeserializeOwned>(&self, call: Call<'_>, path: &str, query: &str) -> Result<Vec<T>> {
        // A cursor is only a page's number, so the size and the order go with it every time.
        let first = format!("per_page={PAGE_ROWS}{}{query}", if query.is_empty() { "" } else { "&" });
        let (mut rows, mut cursors, mut query) = (Vec::new(), HashSet::new(), first.clone());
        for _ in 0..MOST_PAGES {
            let page: Page<T> = self.page(call, path, &query)?;
            let is_last = !page.next_page_results || page.results.is_empty();
            rows.extend(page.results);
            if is_last {
                return Ok(rows);
            }
            let Some(cursor) = page.next_cursor.filter(|cursor| cursors.insert(cursor.clone())) else {
                let message = format!("Plane repeats its paging cursor for GET {path}, so the list would never end");
                return Err(Error::new(Code::TrackerFailed, message));
            };
            query = format!("{first}&cursor={}", encoded(&cursor));
        }
        Err(Error::new(Code::TrackerFailed, format!("GET {path} has more than {MOST_PAGES} pages, which is the limit")))
    }

    pub(super) fn write<T: DeserializeOwned>(&self, permit: &Permit, request: &Request) -> Result<T> {
        rest::write(&self.session()?, permit, request)
    }
}

impl Api for Session<'_> {
    const KIND: TrackerKind = TrackerKind::Plane;
    const BASE_URL: &'static str = BASE_URL;
    const PATIENCE: Duration = Duration::from_secs(20);
    /// Plane saves before it queues its background tasks, so a 500 may come after the change.
    const UNSURE_STATUSES: &'static [u16] = &[500, 504];

    fn pace(&self) -> &Pace {
        &self.client.pace
    }

    fn secrets(&self) -> Vec<&SecretString> {
        vec![&self.key]
    }

    fn exchange(&self, method: &str, target: &str, body: Option<String>) -> Result<Reply, Failure> {
        let send = |target: &str| {
            http::send(method, &format!("{}{target}", self.origin), &[("x-api-key", &self.key)], body.clone())
        };
        // Relations never had the old name.
        let old_target =
            if target.contains("/relations/") { target.into() } else { target.replacen("/work-items/", "/issues/", 1) };
        let is_old = self.client.is_old.load(Ordering::Relaxed);
        let mut reply = send(if is_old { &old_target } else { target })?;
        if !is_old && old_target != target && has_no_route(&reply) {
            reply = send(&old_target)?;
            self.client.is_old.store(!has_no_route(&reply), Ordering::Relaxed);
        }
        if reply.status == 429 {
            self.client.allowance.observe(0);
            self.client.pace.pause(Self::retry_after(&reply));
        } else if let Some(remaining) = reply.number("x-ratelimit-remaining") {
            self.client.pace.observe(self.client.allowance.observe(remaining.min(1 << 24) as usize), WINDOW, None);
        }
        let text = str::from_utf8(&reply.body).ok().filter(|_| self.key.expose_secret().len() >= SHORTEST_REAL_KEY);
        if let Some(text) = text.filter(|text| text.contains(self.key.expose_secret())) {
            reply.body = http::redact(text, &[&self.key]).into_bytes();
        }
        Ok(reply)
    }

    fn retry_after(reply: &Reply) -> Duration {
        reply.number("retry-after").map_or(WINDOW, |seconds| Duration::from_secs(seconds.clamp(1, 3600)))
    }

    fn explain(&self, method: &str, reply: &Reply, said: String) -> Error {
        let with = |code, advice: &str| Error::new(code, format!("{said}. {advice}"));
        let is_from_plane = reply.body.starts_with(b"{");
        match reply.status {
            status @ (401 | 403) if status == 401 || reply.words(&self.secrets()).contains("token") => {
                with(Code::AuthError, &format!("Check {KEY}; kanbridge doctor tests it"))
            }
            // Plane says the same of a workspace or project that does not exist.
            403 if method == "GET" && is_from_plane => with(
                Code::RefNotResolved,
                "Check the workspace and the project, and that the key's user has joined the project",
            ),
            403 => with(Code::AuthError, "The key's user may not do this; a guest can only read and comment"),
            404 if has_no_route(reply) => {
                with(Code::Unsupported, &format!("This Plane has no such endpoint; check {BASE_URL} and its version"))
            }
            404 => with(Code::RefNotResolved, &format!("It does not exist, or is archived; {LIST_ALL}")),
            300..400 => with(
                Code::InvalidConfig,
                &format!("Redirects are not followed; set {BASE_URL} to the address that answers"),
            ),
            400 if method != "GET" => Error::invalid(said),
            409 => Error::new(Code::Conflict, said),
            _ => Error::new(Code::TrackerFailed, said),
        }
    }
}

/// As against a route that exists and finds no record.
fn has_no_route(reply: &Reply) -> bool {
    reply.status == 404
        && (!reply.body.starts_with(b"{") || String::from_utf8_lossy(&reply.body).contains("Page not found"))
}
