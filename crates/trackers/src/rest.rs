//! What the clients of REST APIs do alike: keep to the rate limit, repeat a read that may yet work, and send a write once.

use std::time::{Duration, Instant};

use kanbridge_model::guard::Permit;
use kanbridge_model::{Code, Error, Result, TrackerKind, clip};
use secrecy::SecretString;
use serde::de::DeserializeOwned;
use serde_json::error::Category;

use crate::http::{self, Failure, Reply};
use crate::pace::Pace;
use crate::{Call, Request};

const PAUSES_BEFORE_RETRY: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];

/// What is particular to one tracker's API, with credentials that are fit to send.
pub(crate) trait Api {
    const KIND: TrackerKind;
    /// The variable that holds its address.
    const BASE_URL: &str;
    /// How long one request may wait for the rate limit.
    const PATIENCE: Duration;
    /// The statuses that may answer a write which has been carried out all the same.
    const UNSURE_STATUSES: &[u16];

    fn pace(&self) -> &Pace;

    fn secrets(&self) -> Vec<&SecretString>;

    /// Also tells the pace what the reply says of the rate limit.
    fn exchange(&self, method: &str, target: &str, body: Option<String>) -> Result<Reply, Failure>;

    fn retry_after(reply: &Reply) -> Duration;

    /// What a status other than 429 means. `said` is the reply in words, to which this adds the next step.
    fn explain(&self, method: &str, reply: &Reply, said: String) -> Error;
}

/// The only request that needs no `Permit`, and so the only one that reading can make.
pub(crate) fn read<A: Api, T>(
    api: &A,
    call: Call<'_>,
    path: &str,
    query: &str,
    parse: impl Fn(&[u8]) -> serde_json::Result<T>,
) -> Result<T> {
    let (asked, deadline) = (Asked { api, method: "GET", path }, Instant::now() + A::PATIENCE);
    let target = if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") };
    let mut pauses = PAUSES_BEFORE_RETRY.iter();
    loop {
        asked.wait_turn(call, deadline)?;
        let (error, may_pass) = match api.exchange("GET", &target, None) {
            Ok(reply) if reply.status == 200 => match parse(&reply.body) {
                Ok(parsed) => return Ok(parsed),
                Err(error) => (asked.unreadable(&reply, &error), !error.is_data()),
            },
            Ok(reply) if reply.status == 429 && Instant::now() + A::retry_after(&reply) < deadline => continue,
            // 449 is "retry with", which Trello says when it is short of time.
            Ok(reply) => (asked.refused(&reply), reply.status >= 500 || reply.status == 449),
            Err(failure) => (asked.unanswered(&failure), failure.sent && !failure.timed_out),
        };
        match pauses.next().filter(|_| may_pass) {
            Some(pause) => call.sleep(*pause)?,
            None => return Err(error),
        }
    }
}

/// Sent once, since a repeat could do the thing twice.
pub(crate) fn write<A: Api, T: DeserializeOwned>(api: &A, _: &Permit, request: &Request) -> Result<T> {
    let asked = Asked { api, method: request.method, path: &request.path };
    asked.wait_turn(Call::STEADY, Instant::now() + A::PATIENCE)?;
    let unknown = |error| Error { code: Code::OutcomeUnknown, ..error };
    let body = (!request.body.is_null()).then(|| request.body.to_string());
    match api.exchange(request.method, &request.path, body) {
        Ok(reply) if (200..300).contains(&reply.status) => {
            let body = if reply.status == 204 { b"null" } else { &reply.body[..] };
            serde_json::from_slice(body).map_err(|error| unknown(asked.unreadable(&reply, &error)))
        }
        Ok(reply) if A::UNSURE_STATUSES.contains(&reply.status) => Err(unknown(asked.refused(&reply))),
        Ok(reply) => Err(asked.refused(&reply)),
        Err(failure) if failure.sent => Err(unknown(asked.unanswered(&failure))),
        Err(failure) => Err(asked.unanswered(&failure)),
    }
}

/// A request, for wording what became of it.
struct Asked<'a, A> {
    api: &'a A,
    method: &'a str,
    path: &'a str,
}

impl<A: Api> Asked<'_, A> {
    fn wait_turn(&self, call: Call<'_>, deadline: Instant) -> Result<()> {
        let Some(wait) = self.api.pace().turn(call, deadline)? else { return Ok(()) };
        Err(throttled(&format!("{}'s rate limit holds back {}", A::KIND.name(), self.shown()), wait))
    }

    fn refused(&self, reply: &Reply) -> Error {
        let words = reply.words(&self.api.secrets());
        let said = format!("{} answered {} to {}: {words}", A::KIND.name(), reply.status, self.shown());
        let error = match reply.status {
            429 => throttled(&said, A::retry_after(reply)),
            _ => self.api.explain(self.method, reply, said),
        };
        error.with("status", reply.status)
    }

    fn unreadable(&self, reply: &Reply, error: &serde_json::Error) -> Error {
        let problem = match error.classify() {
            Category::Eof => "a reply that was cut off".to_owned(),
            Category::Data => format!("data of an unexpected shape ({error})"),
            _ => format!("something that is not JSON: {}. Check {}", reply.words(&self.api.secrets()), A::BASE_URL),
        };
        self.failed(&format!("answered {} with {problem}", self.shown()))
    }

    fn unanswered(&self, failure: &Failure) -> Error {
        self.failed(&format!("did not answer {}: {}", self.shown(), failure.cause))
    }

    fn failed(&self, what: &str) -> Error {
        let what = http::redact(what, &self.api.secrets());
        Error::new(Code::TrackerFailed, format!("{} {}", A::KIND.name(), clip(&what, 600)))
    }

    /// One of Trello's paths holds the token.
    fn shown(&self) -> String {
        format!("{} {}", self.method, http::redact(self.path, &self.api.secrets()))
    }
}

fn throttled(said: &str, wait: Duration) -> Error {
    let seconds = wait.as_secs_f64().ceil() as u64;
    Error::new(Code::RateLimited, format!("{said}. Try again in {seconds} s")).with("retryAfterSeconds", seconds)
}
