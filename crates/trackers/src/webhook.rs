//! Deliveries that a tracker sends when something has changed. Each tracker proves its own in its own way.
//!
//! All that is taken from a delivery is what it is about.

use kanbridge_model::guard::Permit;
use kanbridge_model::{Code, Error, Result, TrackerKind};
use secrecy::SecretString;
use ureq::http::HeaderMap;

use crate::Environment;

/// The variables that each switch one tracker's webhook on.
pub const SECRETS: [&str; 3] =
    [crate::trello::webhook::SECRET, crate::kanboard::webhook::SECRET, crate::plane::webhook::SECRET];

pub struct Delivery<'a> {
    pub headers: &'a HeaderMap,
    pub query: &'a str,
    /// Byte for byte as it came, since that is what was signed.
    pub body: &'a [u8],
}

/// What a delivery is about, by the tracker's id for it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Board(String),
    /// The delivery does not say which board the card is on.
    Card(String),
}

pub trait Webhook: Send + Sync {
    fn kind(&self) -> TrackerKind;
    fn is_genuine(&self, delivery: &Delivery<'_>) -> bool;
    fn subject(&self, body: &serde_json::Value) -> Option<Subject>;

    /// Has the tracker start or stop delivering for a board. False if it already did as wanted.
    fn subscribe(&self, _: &Permit, _board: &str, _wanted: bool) -> Result<bool> {
        Err(set_up_by_hand(self.kind()))
    }
}

/// The webhooks whose secret is set.
pub fn all(environment: Environment<'_>) -> Result<Vec<Box<dyn Webhook>>> {
    let all = [
        crate::trello::webhook::new(environment)?,
        crate::kanboard::webhook::new(environment),
        crate::plane::webhook::new(environment),
    ];
    Ok(all.into_iter().flatten().collect())
}

/// Why a tracker whose secret is not set cannot be subscribed to.
pub fn not_set_up(kind: TrackerKind) -> Error {
    if kind == TrackerKind::Trello { crate::trello::webhook::unconfigured() } else { set_up_by_hand(kind) }
}

fn set_up_by_hand(kind: TrackerKind) -> Error {
    Error::new(
        Code::Unsupported,
        format!("{}'s webhook is set up in its own settings; docs/webhooks.md has the steps", kind.name()),
    )
}

/// An empty secret would let anyone sign, so it counts as none.
pub(crate) fn secret(environment: Environment<'_>, name: &str) -> Option<SecretString> {
    environment(name).as_deref().map(str::trim).filter(|secret| !secret.is_empty()).map(SecretString::from)
}
