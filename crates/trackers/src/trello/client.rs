//! Requests to Trello: its credentials, its rate limits, and what its errors mean.

use std::time::Duration;

use kanbridge_model::advice::LIST_ALL;
use kanbridge_model::guard::Permit;
use kanbridge_model::{Code, Error, Result, TrackerKind};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;

use crate::http::{self, Failure, Reply};
use crate::pace::Pace;
use crate::rest::{self, Api};
use crate::{Call, Environment, Identity, Request};

const KEY: &str = "TRELLO_API_KEY";
const TOKEN: &str = "TRELLO_TOKEN";
const BASE_URL: &str = "TRELLO_BASE_URL";
const HOW_TO_GET: &str = "make a key and a token at https://trello.com/power-ups/admin, then run kanbridge doctor";
const WINDOW: Duration = Duration::from_secs(10);

pub(super) struct Client {
    base_url: Option<String>,
    key: Option<SecretString>,
    token: Option<SecretString>,
    pace: Pace,
}

struct Session<'a> {
    pace: &'a Pace,
    base_url: String,
    key: SecretString,
    token: SecretString,
    authorization: SecretString,
}

impl Client {
    pub(super) fn new(environment: Environment<'_>) -> Self {
        Self {
            base_url: environment(BASE_URL),
            key: environment(KEY).map(SecretString::from),
            token: environment(TOKEN).map(SecretString::from),
            pace: Pace::new(100, WINDOW),
        }
    }

    pub(super) fn variables(&self) -> Vec<(&'static str, bool)> {
        vec![(KEY, self.key.is_some()), (TOKEN, self.token.is_some()), (BASE_URL, self.base_url.is_some())]
    }

    pub(super) fn has_credential(&self) -> bool {
        self.key.is_some() || self.token.is_some()
    }

    pub(super) fn identity(&self) -> Result<Identity> {
        let Session { base_url, authorization, .. } = self.session()?;
        Ok(Identity { fingerprint: http::fingerprint(&base_url, &authorization), address: base_url })
    }

    pub(super) fn get<T: DeserializeOwned>(&self, call: Call<'_>, path: &str, query: &str) -> Result<T> {
        rest::read(&self.session()?, call, path, query, |body| serde_json::from_slice(body))
    }

    /// Reads what belongs to the token itself, which then has to be in the path.
    pub(super) fn get_of_token<T: DeserializeOwned>(&self, what: &str) -> Result<T> {
        self.get(Call::STEADY, &format!("/tokens/{}/{what}", self.session()?.token.expose_secret()), "")
    }

    pub(super) fn write<T: DeserializeOwned>(&self, permit: &Permit, request: &Request) -> Result<T> {
        rest::write(&self.session()?, permit, request)
    }

    fn session(&self) -> Result<Session<'_>> {
        let base_url = http::base_url(BASE_URL, self.base_url.as_deref().unwrap_or("https://api.trello.com/1"))?;
        let key = http::credential(KEY, self.key.as_ref(), HOW_TO_GET)?;
        let token = http::credential(TOKEN, self.token.as_ref(), HOW_TO_GET)?;
        let authorization =
            format!(r#"OAuth oauth_consumer_key="{}", oauth_token="{}""#, key.expose_secret(), token.expose_secret());
        Ok(Session { pace: &self.pace, base_url, key, token, authorization: authorization.into() })
    }
}

impl Api for Session<'_> {
    const KIND: TrackerKind = TrackerKind::Trello;
    const BASE_URL: &'static str = BASE_URL;
    const PATIENCE: Duration = Duration::from_secs(25);
    const UNSURE_STATUSES: &'static [u16] = &[504];

    fn pace(&self) -> &Pace {
        self.pace
    }

    fn secrets(&self) -> Vec<&SecretString> {
        vec![&self.token, &self.key]
    }

    fn exchange(&self, method: &str, target: &str, body: Option<String>) -> Result<Reply, Failure> {
        let url = format!("{}{target}", self.base_url);
        let reply = http::send(method, &url, &[("authorization", &self.authorization)], body)?;
        let number = |name: &str| reply.number(&format!("x-rate-limit-api-token-{name}"));
        if reply.status == 429 {
            // The limit on /members is its own, and must not hold up other requests.
            if method == "GET" && Self::retry_after(&reply) <= Self::PATIENCE {
                self.pace.pause(Self::retry_after(&reply));
            }
        } else if let (Some(limit), Some(millis)) = (number("max"), number("interval-ms")) {
            let remaining = number("remaining").map(|remaining| remaining as usize);
            self.pace.observe(limit as usize, Duration::from_millis(millis.min(60_000)), remaining);
        }
        Ok(reply)
    }

    fn retry_after(reply: &Reply) -> Duration {
        let on_members = String::from_utf8_lossy(&reply.body).contains("\"RATE_LIMIT_EXCEEDED\"");
        let unsaid = if on_members { Duration::from_secs(900) } else { WINDOW };
        let said = reply.number("retry-after").map(|seconds| Duration::from_secs(seconds.min(86_400)));
        said.unwrap_or(unsaid).max(Duration::from_millis(250))
    }

    fn explain(&self, _: &str, reply: &Reply, said: String) -> Error {
        let words = reply.words(&self.secrets());
        match reply.status {
            401 if words.contains("invalid") || words.contains("expired") => {
                Error::new(Code::AuthError, format!("{said}. Check {KEY} and {TOKEN}; kanbridge doctor tests them"))
            }
            401 => Error::new(Code::AuthError, format!("{said}. The token's account or scope does not allow this")),
            404 => Error::unresolved(format!("{said}. Check the id; {LIST_ALL}")),
            400 if words.contains("invalid id") => Error::unresolved(said),
            _ => Error::new(Code::TrackerFailed, said),
        }
    }
}
