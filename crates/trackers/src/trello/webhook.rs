//! Trello's webhook, signed over the body and the address that it was registered with.

use aws_lc_rs::hmac;
use data_encoding::BASE64;
use kanbridge_model::guard::Permit;
use kanbridge_model::{Code, Error, Result, TrackerKind};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::client::Client;
use crate::webhook::{Delivery, Subject, Webhook, secret};
use crate::{Environment, Request, http};

/// The application's secret, which is neither its key nor a token.
pub(crate) const SECRET: &str = "TRELLO_WEBHOOK_SECRET";
const URL: &str = "TRELLO_WEBHOOK_URL";

struct TrelloWebhook {
    secret: SecretString,
    url: String,
    client: Client,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Registered {
    id: String,
    id_model: String,
    #[serde(rename = "callbackURL")]
    url: String,
    active: bool,
}

pub(crate) fn new(environment: Environment<'_>) -> Result<Option<Box<dyn Webhook>>> {
    let Some(secret) = secret(environment, SECRET) else { return Ok(None) };
    let url = environment(URL).ok_or_else(unconfigured)?.trim().to_owned();
    http::base_url(URL, &url)?;
    Ok(Some(Box::new(TrelloWebhook { secret, url, client: Client::new(environment) })))
}

pub(crate) fn unconfigured() -> Error {
    let message = format!(
        "Trello's webhook needs both {SECRET}, the secret beside your API key, and {URL}, the public address that \
         reaches /webhooks/trello"
    );
    Error::new(Code::InvalidConfig, message)
}

impl Webhook for TrelloWebhook {
    fn kind(&self) -> TrackerKind {
        TrackerKind::Trello
    }

    fn is_genuine(&self, delivery: &Delivery<'_>) -> bool {
        let key = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, self.secret.expose_secret().as_bytes());
        let signature = delivery.headers.get("x-trello-webhook").and_then(|text| BASE64.decode(text.as_bytes()).ok());
        signature.is_some_and(|tag| hmac::verify(&key, &[delivery.body, self.url.as_bytes()].concat(), &tag).is_ok())
    }

    fn subject(&self, body: &Value) -> Option<Subject> {
        body["model"]["id"].as_str().map(|id| Subject::Board(id.to_owned()))
    }

    fn subscribe(&self, permit: &Permit, board: &str, wanted: bool) -> Result<bool> {
        let send = |method, path: String, body| {
            self.client.write::<IgnoredAny>(permit, &Request::new("webhook", method, path, body)).map(|_| true)
        };
        let registered: Vec<Registered> = self.client.get_of_token("webhooks")?;
        match (registered.into_iter().find(|hook| hook.id_model == board && hook.url == self.url), wanted) {
            (None, true) => {
                let hook = json!({ "idModel": board, "callbackURL": self.url, "description": "kanbridge" });
                send("POST", "/webhooks".into(), hook)
            }
            // Trello switches a webhook off when it has long been failing.
            (Some(hook), true) if !hook.active => {
                send("PUT", format!("/webhooks/{}", hook.id), json!({ "active": true }))
            }
            (Some(hook), false) => send("DELETE", format!("/webhooks/{}", hook.id), Value::Null),
            _ => Ok(false),
        }
    }
}
