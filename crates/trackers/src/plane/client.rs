//! Requests to Plane: the key, pacing, paging, retries of reads, and what its errors really mean.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use kanbridge_model::guard::Permit;
use kanbridge_model::{Code, Error, Result, clip};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::allowance::{Allowance, USUAL_LIMIT, WINDOW};
use super::names::encoded;
use crate::http::{self, Failure, Reply};
use crate::pace::Pace;
use crate::{Call, Environment, Request};

pub(super) const BASE_URL: &str = "PLANE_BASE_URL";
pub(super) const KEY: &str = "PLANE_API_KEY";
pub(super) const API: &str = "/api/v1";
const HOW_TO_GET: &str = "make one in Plane under Profile settings, Personal access tokens, then run kanbridge doctor";
/// How long one request may wait for the rate limit.
const PATIENCE: Duration = Duration::from_secs(20);
const PAUSES_BEFORE_RETRY: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];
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

pub(super) struct Session {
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

    /// There is no default, which could send a self-hosted key to the cloud.
    pub(super) fn origin(&self) -> Result<String> {
        let unset = || {
            let how = "give the address of your Plane, or https://api.plane.so for the cloud";
            Error::new(Code::InvalidConfig, format!("{BASE_URL} is not set; {how}"))
        };
        let url = http::base_url(BASE_URL, self.base_url.as_deref().ok_or_else(unset)?)?;
        Ok(url.strip_suffix(API).unwrap_or(&url).to_owned())
    }

    pub(super) fn session(&self) -> Result<Session> {
        Ok(Session { origin: self.origin()?, key: http::credential(KEY, self.key.as_ref(), HOW_TO_GET)? })
    }

    pub(super) fn get<T: DeserializeOwned>(&self, call: Call<'_>, path: &str, query: &str) -> Result<T> {
        self.read(call, path, query, |body| serde_json::from_slice(body))
    }

    /// Some lists come in an envelope and some bare, and which ones depends on the version.
    pub(super) fn page<T: DeserializeOwned>(&self, call: Call<'_>, path: &str, query: &str) -> Result<Page<T>> {
        self.read(call, path, query, |body| {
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

    fn read<T>(
        &self,
        call: Call<'_>,
        path: &str,
        query: &str,
        parse: impl Fn(&[u8]) -> serde_json::Result<T>,
    ) -> Result<T> {
        let (session, deadline) = (self.session()?, Instant::now() + PATIENCE);
        let (what, mut pauses) = (format!("GET {path}"), PAUSES_BEFORE_RETRY.iter());
        let target = if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") };
        loop {
            self.wait_turn(call, &what, deadline)?;
            let (error, passing) = match self.exchange(&session, "GET", &target, None) {
                Ok(reply) if reply.status == 200 => match parse(&reply.body) {
                    Ok(parsed) => return Ok(parsed),
                    Err(error) => (session.unreadable(&what, &reply, &error), error.is_eof()),
                },
                Ok(reply) if reply.status == 429 && Instant::now() + retry_after(&reply) < deadline => continue,
                Ok(reply) => (session.refusal("GET", path, &reply), reply.status >= 500),
                Err(failure) => (session.unanswered(&what, &failure), failure.sent && !failure.timed_out),
            };
            match pauses.next().filter(|_| passing) {
                Some(pause) => call.sleep(*pause)?,
                None => return Err(error),
            }
        }
    }

    /// Sent once. A conflict's error has the `id` of what exists already.
    pub(super) fn write<T: DeserializeOwned>(&self, _: &Permit, request: &Request) -> Result<T> {
        let (session, what) = (self.session()?, format!("{} {}", request.method, request.path));
        self.wait_turn(Call::STEADY, &what, Instant::now() + PATIENCE)?;
        let unknown = |error| Error { code: Code::OutcomeUnknown, ..error };
        let body = (!request.body.is_null()).then(|| request.body.to_string());
        match self.exchange(&session, request.method, &request.path, body) {
            Ok(reply) if (200..300).contains(&reply.status) => {
                let body = if reply.status == 204 { b"null" } else { &reply.body[..] };
                serde_json::from_slice(body).map_err(|error| unknown(session.unreadable(&what, &reply, &error)))
            }
            // Plane saves before it queues its background tasks, so a 500 may come after the change.
            Ok(reply) if matches!(reply.status, 500 | 504) => {
                Err(unknown(session.refusal(request.method, &request.path, &reply)))
            }
            Ok(reply) => Err(session.refusal(request.method, &request.path, &reply)),
            Err(failure) if failure.sent => Err(unknown(session.unanswered(&what, &failure))),
            Err(failure) => Err(session.unanswered(&what, &failure)),
        }
    }

    fn wait_turn(&self, call: Call<'_>, what: &str, deadline: Instant) -> Result<()> {
        let wait = self.pace.turn(call, deadline)?;
        wait.map_or(Ok(()), |wait| Err(throttled(&format!("Plane's rate limit holds back {what}"), wait)))
    }

    fn exchange(&self, session: &Session, method: &str, target: &str, body: Option<String>) -> Result<Reply, Failure> {
        let send = |target: &str| {
            http::send(method, &format!("{}{target}", session.origin), &[("x-api-key", &session.key)], body.clone())
        };
        // Relations never had the old name.
        let old_target =
            if target.contains("/relations/") { target.into() } else { target.replacen("/work-items/", "/issues/", 1) };
        let is_old = self.is_old.load(Ordering::Relaxed);
        let mut reply = send(if is_old { &old_target } else { target })?;
        if !is_old && old_target != target && has_no_route(&reply) {
            reply = send(&old_target)?;
            self.is_old.store(!has_no_route(&reply), Ordering::Relaxed);
        }
        if reply.status == 429 {
            self.allowance.observe(0);
            self.pace.pause(retry_after(&reply));
        } else if let Some(remaining) = reply.number("x-ratelimit-remaining") {
            self.pace.observe(self.allowance.observe(remaining.min(1 << 24) as usize), WINDOW, None);
        }
        let text = str::from_utf8(&reply.body).ok().filter(|_| session.key.expose_secret().len() >= SHORTEST_REAL_KEY);
        if let Some(text) = text.filter(|text| text.contains(session.key.expose_secret())) {
            reply.body = http::redact(text, &[&session.key]).into_bytes();
        }
        Ok(reply)
    }
}

impl Session {
    fn refusal(&self, method: &str, path: &str, reply: &Reply) -> Error {
        let (status, words) = (reply.status, reply.words(&[&self.key]));
        let said = format!("Plane answered {status} to {method} {path}: {words}");
        let with = |code, advice: &str| Error::new(code, format!("{said}. {advice}"));
        let is_from_plane = reply.body.starts_with(b"{");
        let error = match status {
            401 | 403 if status == 401 || words.contains("token") => {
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
            404 => with(Code::RefNotResolved, "It does not exist, or is archived; search_tasks lists what does"),
            300..400 => with(
                Code::InvalidConfig,
                &format!("Redirects are not followed; set {BASE_URL} to the address that answers"),
            ),
            400 if method != "GET" => Error::invalid(said),
            409 => {
                let existing = serde_json::from_slice::<super::wire::Made>(&reply.body).ok();
                Error::new(Code::Conflict, said).with("id", existing.map(|made| made.id))
            }
            429 => throttled(&said, retry_after(reply)),
            _ => Error::new(Code::TrackerFailed, said),
        };
        error.with("status", status)
    }

    fn unreadable(&self, what: &str, reply: &Reply, error: &serde_json::Error) -> Error {
        let problem = match error.classify() {
            serde_json::error::Category::Eof => "a reply that was cut off".to_owned(),
            serde_json::error::Category::Data => format!("data of an unexpected shape ({error})"),
            _ => format!("something that is not JSON: {}. Check {BASE_URL}", reply.words(&[&self.key])),
        };
        self.failed(&format!("Plane answered {what} with {problem}"))
    }

    fn unanswered(&self, what: &str, failure: &Failure) -> Error {
        self.failed(&format!("Plane did not answer {what}: {}", failure.cause))
    }

    fn failed(&self, message: &str) -> Error {
        Error::new(Code::TrackerFailed, clip(&http::redact(message, &[&self.key]), 600))
    }
}

/// As against a route that exists and finds no record.
fn has_no_route(reply: &Reply) -> bool {
    reply.status == 404
        && (!reply.body.starts_with(b"{") || String::from_utf8_lossy(&reply.body).contains("Page not found"))
}

fn retry_after(reply: &Reply) -> Duration {
    reply.number("retry-after").map_or(WINDOW, |seconds| Duration::from_secs(seconds.clamp(1, 3600)))
}

fn throttled(said: &str, wait: Duration) -> Error {
    let seconds = wait.as_secs_f64().ceil() as u64;
    Error::new(Code::RateLimited, format!("{said}. Try again in {seconds} s")).with("retryAfterSeconds", seconds)
}
