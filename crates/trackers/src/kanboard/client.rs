//! JSON-RPC with Kanboard: credentials, batches, and which failures may have done something.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use kanbridge_model::guard::Permit;
use kanbridge_model::{Code, Error, Result, clip};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::lockout::{AT_ONCE, Lockout};
use super::reasons::{forbidden, likely_cause, unreadable};
use crate::http::{self, Reply};
use crate::{Call, Environment, side_by_side};

const URL: &str = "KANBOARD_URL";
const USERNAME: &str = "KANBOARD_USERNAME";
const TOKEN: &str = "KANBOARD_TOKEN";
const HOW_TO_GET: &str = "make a personal token under My profile > API in Kanboard, then run kanbridge doctor";
pub(super) const ENDPOINT: &str = "/jsonrpc.php";
/// Kanboard checks the token for each item, so a longer batch could outlast the time-out.
pub(super) const LONGEST_BATCH: usize = 25;
const PAUSES_BEFORE_RETRY: [Duration; 2] = [Duration::from_millis(50), Duration::from_millis(300)];

/// One for the process, since the gateway makes a client for each call.
static LOCKOUT: LazyLock<Lockout> = LazyLock::new(Lockout::default);

#[derive(Debug, Clone, Serialize)]
pub(super) struct Rpc {
    pub method: &'static str,
    pub params: Value,
}

macro_rules! rpc {
    ($method:literal $(, $name:ident: $value:expr)*) => {
        $crate::kanboard::client::Rpc { method: $method, params: serde_json::json!({ $(stringify!($name): $value),* }) }
    };
}
pub(super) use rpc;

pub(super) struct Client {
    pub variables: Vec<(&'static str, bool)>,
    /// Kanboard's front page, with no trailing slash.
    site: Result<String>,
    session: Result<Session>,
}

pub(super) struct Session {
    pub fingerprint: String,
    endpoint: String,
    token: SecretString,
    encoded: SecretString,
    authorization: SecretString,
}

/// The results of a batch, taken in the order asked.
pub(super) struct Answers(std::vec::IntoIter<(&'static str, Option<Box<RawValue>>)>);

#[derive(Serialize)]
struct Envelope<'a> {
    jsonrpc: &'static str,
    id: usize,
    #[serde(flatten)]
    rpc: &'a Rpc,
}

#[derive(Deserialize)]
struct Item {
    id: Option<usize>,
    result: Option<Box<RawValue>>,
    error: Option<Fault>,
}

#[derive(Deserialize)]
struct Fault {
    code: i64,
    message: String,
}

/// A request failed, and whether Kanboard may have acted on it.
struct Failed {
    error: Error,
    maybe_done: bool,
    worth_repeating: bool,
}

impl From<Error> for Failed {
    fn from(error: Error) -> Self {
        Self { error, maybe_done: false, worth_repeating: false }
    }
}

impl Client {
    pub(super) fn new(environment: Environment<'_>) -> Self {
        let (url, username, token) = (environment(URL), environment(USERNAME), environment(TOKEN));
        let variables = vec![(URL, url.is_some()), (USERNAME, username.is_some()), (TOKEN, token.is_some())];
        let unset = || Error::new(Code::InvalidConfig, format!("{URL} is not set; give the address of your Kanboard"));
        let site = url.ok_or_else(unset).and_then(|url| http::base_url(URL, &url));
        let site = site.map(|url| url.trim_end_matches(ENDPOINT).to_owned());
        let session = site.clone().and_then(|site| Session::new(&site, username, token.map(SecretString::from)));
        Self { variables, site, session }
    }

    pub(super) fn has_credential(&self) -> bool {
        self.variables.iter().any(|(name, is_set)| *is_set && *name != URL)
    }

    pub(super) fn site(&self) -> Result<&str> {
        self.site.as_deref().map_err(Clone::clone)
    }

    pub(super) fn session(&self) -> Result<&Session> {
        self.session.as_ref().map_err(Clone::clone)
    }

    pub(super) fn ask<T: DeserializeOwned>(&self, call: Call<'_>, rpc: Rpc) -> Result<T> {
        self.read(call, &[rpc])?.take()
    }

    pub(super) fn ask_each<T: DeserializeOwned>(&self, call: Call<'_>, rpcs: &[Rpc]) -> Result<Vec<T>> {
        let mut answers = self.read(call, rpcs)?;
        rpcs.iter().map(|_| answers.take()).collect()
    }

    pub(super) fn read(&self, call: Call<'_>, rpcs: &[Rpc]) -> Result<Answers> {
        let session = self.session()?;
        let batches: Vec<&[Rpc]> = rpcs.chunks(LONGEST_BATCH).collect();
        let read = |batch: &&[Rpc]| {
            let mut pauses = PAUSES_BEFORE_RETRY.iter();
            loop {
                call.check()?;
                match (session.exchange(batch, unreadable), pauses.next()) {
                    (Err(failed), Some(pause)) if failed.worth_repeating => call.sleep(*pause)?,
                    (answered, _) => return answered.map_err(|failed| failed.error),
                }
            }
        };
        let results = side_by_side(&batches, AT_ONCE, read).into_iter().collect::<Result<Vec<_>>>()?;
        Ok(Answers::new(rpcs, results.into_iter().flatten()))
    }

    /// Sent once: a repeat could do the thing twice. Only the last of `rpcs` may change anything.
    pub(super) fn write(&self, _: &Permit, rpcs: &[Rpc]) -> Result<Answers> {
        let results = self.session()?.exchange(rpcs, forbidden).map_err(|Failed { error, maybe_done, .. }| {
            if maybe_done { Error { code: Code::OutcomeUnknown, ..error } } else { error }
        })?;
        Ok(Answers::new(rpcs, results))
    }
}

impl Session {
    fn new(site: &str, username: Option<String>, token: Option<SecretString>) -> Result<Self> {
        let refused = |problem: &str| Error::new(Code::AuthError, format!("{problem}; {HOW_TO_GET}"));
        let username = match username.as_deref().map(str::trim) {
            None => return Err(refused(&format!("{USERNAME} is not set"))),
            Some("jsonrpc") => return Err(refused("jsonrpc's token skips all permissions and leaves no history")),
            Some(name) if name.contains(':') => return Err(refused("a Kanboard username cannot hold a colon")),
            Some(name) => name,
        };
        let token = http::credential(TOKEN, token.as_ref(), HOW_TO_GET)?;
        let encoded: SecretString = BASE64_STANDARD.encode(format!("{username}:{}", token.expose_secret())).into();
        Ok(Self {
            fingerprint: http::fingerprint(site, &encoded),
            endpoint: format!("{site}{ENDPOINT}"),
            authorization: format!("Basic {}", encoded.expose_secret()).into(),
            token,
            encoded,
        })
    }

    fn exchange(&self, rpcs: &[Rpc], denied: fn(&[Rpc]) -> Error) -> Result<Vec<Option<Box<RawValue>>>, Failed> {
        let batch: Vec<_> = rpcs.iter().enumerate().map(|(id, rpc)| Envelope { jsonrpc: "2.0", id, rpc }).collect();
        let body = serde_json::to_string(&batch).map_err(|error| Error::invalid(error.to_string()))?;
        let what = rpcs.last().map_or("", |rpc| rpc.method);
        let turn = LOCKOUT.turn(&self.fingerprint, Instant::now())?;
        let reply = http::send("POST", &self.endpoint, &[("authorization", &self.authorization)], Some(body));
        let reply = reply.map_err(|failure| Failed {
            error: self.failure(&format!("Kanboard did not answer {what}: {}", failure.cause)),
            maybe_done: failure.sent,
            worth_repeating: failure.sent && !failure.timed_out,
        })?;
        if reply.status == 401 {
            return Err(turn.rejected(Instant::now()).into());
        }
        let items = serde_json::from_slice::<Vec<Item>>(&reply.body);
        let items = items.or_else(|_| serde_json::from_slice::<Item>(&reply.body).map(|item| vec![item]));
        let mut items = match items {
            Ok(items) if items.iter().any(|item| item.error.as_ref().is_some_and(|fault| fault.code == 401)) => {
                return Err(turn.rejected(Instant::now()).into());
            }
            Ok(items) if items.iter().all(|item| item.id.is_some() || item.error.is_some()) => items,
            _ => return Err(self.not_json_rpc(what, &reply)),
        };
        // Kanboard can also fail while it is still checking the token.
        if items.iter().any(|item| item.error.as_ref().is_none_or(|fault| fault.code == 403)) {
            turn.accepted(Instant::now());
        }
        if let Some((id, fault)) = items.iter().find_map(|item| Some((item.id, item.error.as_ref()?))) {
            let what = id.and_then(|id| rpcs.get(id)).map_or(what, |rpc| rpc.method);
            let error = self.failure(&format!("Kanboard answered {what} with error {}: {}", fault.code, fault.message));
            return Err(match fault.code {
                403 => denied(rpcs).with("status", 403).into(),
                -32602..=-32600 | -32700 => error.into(),
                // On SQLite, requests that overlap now and then find "database is locked".
                _ => Failed { error, maybe_done: true, worth_repeating: true },
            });
        }
        items.sort_by_key(|item| item.id);
        if !items.iter().map(|item| item.id).eq((0..rpcs.len()).map(Some)) {
            return Err(self.not_json_rpc(what, &reply));
        }
        Ok(items.into_iter().map(|item| item.result).collect())
    }

    fn not_json_rpc(&self, what: &str, reply: &Reply) -> Failed {
        // A reply that was cut short may hold the tokens of a user or a project, so none of it is repeated.
        let is_data = reply.body.trim_ascii_start().first().is_some_and(|byte| b"[{".contains(byte));
        let words = if is_data { "a broken reply".into() } else { reply.words(&[&self.token, &self.encoded]) };
        let advice = if reply.status < 500 { format!(". Check that {URL} is Kanboard's address") } else { "".into() };
        let error = self.failure(&format!("Kanboard answered {} to {what}: {words}{advice}", reply.status));
        let code = match reply.status {
            403 => Code::AuthError,
            429 => Code::RateLimited,
            _ => error.code,
        };
        let maybe_done = matches!(reply.status, 200..300 | 500 | 502 | 504);
        Failed { error: Error { code, ..error }.with("status", reply.status), maybe_done, worth_repeating: maybe_done }
    }

    fn failure(&self, message: &str) -> Error {
        Error::new(Code::TrackerFailed, clip(&http::redact(message, &[&self.token, &self.encoded]), 500))
    }
}

impl Answers {
    fn new(rpcs: &[Rpc], results: impl IntoIterator<Item = Option<Box<RawValue>>>) -> Self {
        Self(rpcs.iter().map(|rpc| rpc.method).zip(results).collect::<Vec<_>>().into_iter())
    }

    pub(super) fn take<T: DeserializeOwned>(&mut self) -> Result<T> {
        let (method, result) = self.0.next().unwrap_or(("nothing", None));
        let failed =
            |problem: String| Error::new(Code::TrackerFailed, format!("Kanboard answered {method} with {problem}"));
        match result.as_deref().map_or("null", RawValue::get) {
            word @ ("null" | "false" | "0") => Err(failed(format!("{word}, so it failed: {}", likely_cause(method)))),
            // The parser's own message can quote the data, which may hold a token.
            text => serde_json::from_str(text)
                .map_err(|error| failed(format!("data of an unexpected shape, at byte {}", error.column()))),
        }
    }

    /// The next result, if it was asked for.
    pub(super) fn take_if<T: DeserializeOwned + Default>(&mut self, asked: bool) -> Result<T> {
        if asked { self.take() } else { Ok(T::default()) }
    }
}
