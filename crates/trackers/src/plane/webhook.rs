//! Plane's webhook, signed over the body alone. Version 1 and version 2 of its payload are both read.

use aws_lc_rs::hmac;
use data_encoding::HEXLOWER;
use kanbridge_model::TrackerKind;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::Environment;
use crate::webhook::{Delivery, Subject, Webhook, secret};

pub(crate) const SECRET: &str = "PLANE_WEBHOOK_SECRET";

struct PlaneWebhook(SecretString);

pub(crate) fn new(environment: Environment<'_>) -> Option<Box<dyn Webhook>> {
    Some(Box::new(PlaneWebhook(secret(environment, SECRET)?)))
}

impl Webhook for PlaneWebhook {
    fn kind(&self) -> TrackerKind {
        TrackerKind::Plane
    }

    fn is_genuine(&self, delivery: &Delivery<'_>) -> bool {
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.0.expose_secret().as_bytes());
        let signature =
            delivery.headers.get("x-plane-signature").and_then(|text| HEXLOWER.decode(text.as_bytes()).ok());
        signature.is_some_and(|tag| hmac::verify(&key, delivery.body, &tag).is_ok())
    }

    fn subject(&self, body: &Value) -> Option<Subject> {
        let (data, entity) = (&body["data"], &body["entity_id"]);
        let projects = if body["event"].as_str()?.split('.').next() == Some("project") {
            vec![&data["id"], entity]
        } else {
            // Version 1 has the first. Version 2 has the second, or the third for what was deleted.
            vec![&data["project"], &data["project_id"], &body["previous_attributes"]["project_id"]]
        };
        let project = projects.into_iter().find_map(Value::as_str).map(|id| Subject::Board(id.to_owned()));
        // For a comment, version 2 names only the item.
        project.or_else(|| entity.as_str().map(|id| Subject::Card(id.to_owned())))
    }
}
