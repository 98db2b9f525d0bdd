//! Kanboard's webhook, which signs nothing and carries the instance's webhook token in its address.

use aws_lc_rs::constant_time::verify_slices_are_equal;
use kanbridge_model::TrackerKind;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::Environment;
use crate::webhook::{Delivery, Subject, Webhook, secret};

pub(crate) const SECRET: &str = "KANBOARD_WEBHOOK_TOKEN";

struct KanboardWebhook(SecretString);

pub(crate) fn new(environment: Environment<'_>) -> Option<Box<dyn Webhook>> {
    Some(Box::new(KanboardWebhook(secret(environment, SECRET)?)))
}

impl Webhook for KanboardWebhook {
    fn kind(&self) -> TrackerKind {
        TrackerKind::Kanboard
    }

    fn is_genuine(&self, delivery: &Delivery<'_>) -> bool {
        // Kanboard appends its token to whatever query the address already has.
        let token = delivery.query.rsplit('&').find_map(|pair| pair.strip_prefix("token="));
        token.is_some_and(|token| verify_slices_are_equal(token.as_bytes(), self.0.expose_secret().as_bytes()).is_ok())
    }

    fn subject(&self, body: &Value) -> Option<Subject> {
        // A number or a string, depending on the database behind Kanboard.
        let id = &body["event_data"]["task"]["project_id"];
        id.as_u64().map(|id| id.to_string()).or_else(|| id.as_str().map(str::to_owned)).map(Subject::Board)
    }
}
