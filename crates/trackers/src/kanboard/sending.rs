//! Sending the calls of one write. A preview shows the very calls that are sent.

use kanbridge_model::guard::Permit;
use kanbridge_model::{Code, Error, Result, Tie};
use serde_json::{Value, json};

use super::client::{Client, ENDPOINT, Rpc, rpc};
use super::link_types;
use super::wire::{Int, TaskLink};
use crate::{Call, Request};

/// Stands for the id of what the write's first call makes.
pub(super) const MADE: &str = "{new}";

pub(super) struct Send {
    /// Names the call in reports of how far a write got.
    label: String,
    rpc: Rpc,
    /// The link that the call should make, and its task's project.
    link: Option<(Tie, Int)>,
}

pub(super) fn send(label: impl Into<String>, rpc: Rpc) -> Send {
    Send { label: label.into(), rpc, link: None }
}

impl Send {
    pub(super) fn making(self, tie: Tie, project: Int) -> Self {
        Self { link: Some((tie, project)), ..self }
    }
}

pub(super) fn preview(calls: Vec<Send>) -> Vec<Request> {
    let request = |Send { label, rpc, .. }| Request { label, method: "POST", path: ENDPOINT.into(), body: json!(rpc) };
    calls.into_iter().map(request).collect()
}

/// One request a call, since one refusal in a batch hides which of the others ran.
pub(super) fn apply(
    client: &Client,
    permit: &Permit,
    calls: Vec<Send>,
    completed: &mut Vec<String>,
) -> Result<Option<String>> {
    let mut first: Option<Value> = None;
    for Send { label, mut rpc, link } in calls {
        for id in ["id", "task_id", "column_id"] {
            if let (Some(value), Some(made)) = (rpc.params.get_mut(id).filter(|value| *value == MADE), &first) {
                *value = made.clone();
            }
        }
        let sent = match link {
            Some((tie, project)) => send_link(client, permit, rpc, &tie, project),
            None => send_one(client, permit, rpc),
        };
        let result = sent.map_err(|error| match &first {
            Some(id) if completed.iter().any(|done| done == "card" || done == "copy") => {
                error.with("partialCard", json!({ "id": id.to_string() })).with("failedStep", &label)
            }
            _ => error.with("failedStep", &label),
        })?;
        first.get_or_insert(result);
        completed.push(label);
    }
    let made = first.filter(|result| !result.is_boolean()).and_then(|id| serde_json::from_value::<Int>(id).ok());
    Ok(made.map(|id| id.to_string()))
}

fn send_one(client: &Client, permit: &Permit, rpc: Rpc) -> Result<Value> {
    if ["date_due", "date_started"].iter().all(|date| rpc.params.get(date).is_none_or(|value| value == "")) {
        return client.write(permit, &[rpc])?.take();
    }
    client.in_user_zone(rpc, |batch| client.write(permit, batch))
}

/// Only the link itself shows what its type's number means, so a wrong one is taken back.
fn send_link(client: &Client, permit: &Permit, rpc: Rpc, tie: &Tie, project: Int) -> Result<Value> {
    let links_of_task = rpc!("getAllTaskLinks", task_id: rpc.params["task_id"]);
    let made: Int = client.write(permit, &[rpc])?.take()?;
    let unchecked = |error: Error| Error {
        code: Code::OutcomeUnknown,
        ..error.about("the link was made, perhaps of a wrong type")
    };
    let links: Vec<TaskLink> = client.ask(Call::STEADY, links_of_task).map_err(unchecked)?;
    let Some(Err(wrong)) =
        links.iter().find(|link| link.id == made).map(|link| link_types::check_made(project, link, tie))
    else {
        return Ok(json!(made));
    };
    send_one(client, permit, rpc!("removeTaskLink", task_link_id: made)).map_err(unchecked)?;
    Err(wrong)
}
