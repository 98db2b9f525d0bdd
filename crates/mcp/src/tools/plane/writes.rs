//! The seven tools that write. Each is one of the work tools under another name, so the same guard stands before it.

use kanbridge_model::{CommentStyle, Error, List, Outcome, Result, Time, html};
use kanbridge_service::workspace::{Desk, Part};
use kanbridge_service::write::{CardFields, CommentArgs, CreateArgs, DetailsArgs, StatusArgs, WriteArgs, Written};
use kanbridge_service::{Caller, Service};
use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::arguments::{Fields, Gate, InProject, OnTicket, given};
use super::desk;
use super::shapes::Full;

const MOST_LABELS: usize = 50;

/// A tool's own arguments, with the ticket and the gate.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Change<Own> {
    #[serde(flatten)]
    on: OnTicket,
    #[serde(flatten)]
    own: Own,
    #[serde(flatten)]
    gate: Gate,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Labels {
    /// Names or UUIDs
    labels: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Update {
    name: Option<String>,
    #[serde(flatten)]
    fields: Fields,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct State {
    /// A name or UUID
    state: String,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Module {
    module_id: String,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Remark {
    comment_text: Option<String>,
    comment_html: Option<String>,
    access: Option<Access>,
}

#[derive(Default, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Access {
    #[default]
    Internal,
    External,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct New {
    name: String,
    #[serde(flatten)]
    fields: Fields,
    state: Option<String>,
    labels: Option<Vec<String>>,
    cycle_id: Option<String>,
    module_id: Option<String>,
    #[serde(flatten)]
    project: InProject,
    #[serde(flatten)]
    gate: Gate,
}

#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Done {
    dry_run: bool,
    requests: Option<Vec<JsonObject>>,
    changed: Option<bool>,
    verified: Option<bool>,
    ticket: Option<Full>,
    comment: Option<Comment>,
    warnings: Vec<String>,
    /// For `undo`.
    change_id: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
struct Comment {
    id: Option<String>,
    comment_html: String,
    access: Access,
    created_at: Option<Time>,
}

pub(super) fn add_labels(service: &Service, caller: &Caller<'_>, args: &Change<Labels>) -> Result<Done> {
    args.edit(service, caller, |_| Ok(DetailsArgs { add_labels: args.own.counted()?, ..DetailsArgs::default() }))
}

pub(super) fn remove_labels(service: &Service, caller: &Caller<'_>, args: &Change<Labels>) -> Result<Done> {
    args.edit(service, caller, |_| Ok(DetailsArgs { remove_labels: args.own.counted()?, ..DetailsArgs::default() }))
}

pub(super) fn add_to_module(service: &Service, caller: &Caller<'_>, args: &Change<Module>) -> Result<Done> {
    let add_groups = Some(vec![format!("module:{}", args.own.module_id)]);
    args.edit(service, caller, |_| Ok(DetailsArgs { add_groups, ..DetailsArgs::default() }))
}

pub(super) fn update(service: &Service, caller: &Caller<'_>, args: &Change<Update>) -> Result<Done> {
    let Update { name, fields } = &args.own;
    if name.is_none() && fields.is_empty() {
        return Err(Error::invalid("give at least one field to change"));
    }
    args.edit(service, caller, |desk| {
        let (fields, clear) = fields.for_card(|parent| desk.task(args.on.project.address(), parent))?;
        Ok(DetailsArgs { title: name.clone(), fields, clear: Some(clear), ..DetailsArgs::default() })
    })
}

pub(super) fn set_state(service: &Service, caller: &Caller<'_>, args: &Change<State>) -> Result<Done> {
    let desk = desk(service, caller)?;
    let (task_id, status) = (args.task(&desk)?, args.own.state.clone());
    done(
        &desk,
        &service.update_task_status(
            caller,
            &StatusArgs { task_id, status, position: None, swimlane: None, write: args.gate.write() },
        )?,
    )
}

pub(super) fn comment(service: &Service, caller: &Caller<'_>, args: &Change<Remark>) -> Result<Done> {
    let (desk, access) = (desk(service, caller)?, args.own.access.unwrap_or_default());
    let (text, is_html) = match (given(&args.own.comment_text), given(&args.own.comment_html)) {
        (Some(text), None) => (text.to_owned(), false),
        (None, Some(html)) => (html.to_owned(), true),
        _ => return Err(Error::invalid("give exactly one of comment_text and comment_html")),
    };
    let comment_html = if is_html { text.clone() } else { html::from_text(&text) };
    let style = CommentStyle { public: access == Access::External, html: is_html };
    let written = service
        .add_comment(caller, &CommentArgs { task_id: args.task(&desk)?, text, style, write: args.gate.write() })?;
    let Some(key) = key_of(&written) else { return done(&desk, &written) };
    let id = written.steps.iter().find_map(|step| step.details.get("commentId")?.as_str()).map(str::to_owned);
    let created_at = desk.written(key)?.1.into_iter().find(|comment| comment.key == id).map(|comment| comment.at);
    Ok(Done { ticket: None, comment: Some(Comment { id, comment_html, access, created_at }), ..done(&desk, &written)? })
}

pub(super) fn create(service: &Service, caller: &Caller<'_>, args: &New) -> Result<Done> {
    let (desk, at) = (desk(service, caller)?, args.project.address());
    let (fields, _) = args.fields.for_card(|parent| desk.task(at, parent))?;
    // Left to itself, create_task would start a child in its parent's state.
    let mut status = given(&args.state).map(str::to_owned);
    if status.is_none() && fields.parent_id.is_some() {
        status = desk.layout(at, &[Part::Lists])?.facts.open_lists().find(|list| list.is_default).map(List::public_id);
    }
    let groups = [("cycle", &args.cycle_id), ("module", &args.module_id)].into_iter();
    let groups = Some(groups.filter_map(|(kind, id)| Some(format!("{kind}:{}", given(id)?))).collect());
    let fields = CardFields { status, labels: args.labels.clone(), groups, groups_if_possible: true, ..fields };
    let write = WriteArgs { board: Some(desk.board(at)?), ..args.gate.write() };
    let written = service.create_task(caller, &CreateArgs { title: args.name.clone(), fields, write });
    // Plane made the ticket and then turned down its cycle or module.
    if let Err(error) = &written
        && let (Some(_), Some(card)) = (error.details.get("status"), error.details.get("partialCard"))
    {
        let ticket = Some(Full::from(&desk.written(card["id"].as_str().unwrap_or_default())?.0));
        let warnings = vec![error.message.clone()];
        return Ok(Done { changed: Some(true), verified: Some(false), ticket, warnings, ..Done::default() });
    }
    done(&desk, &written?)
}

impl Labels {
    fn counted(&self) -> Result<Option<Vec<String>>> {
        if (1..=MOST_LABELS).contains(&self.labels.len()) {
            return Ok(Some(self.labels.clone()));
        }
        Err(Error::invalid(format!("labels must have from 1 to {MOST_LABELS} names or ids")))
    }
}

impl<Own> Change<Own> {
    fn task(&self, desk: &Desk<'_>) -> Result<String> {
        desk.task(self.on.project.address(), &self.on.ticket)
    }

    fn edit(
        &self,
        service: &Service,
        caller: &Caller<'_>,
        details: impl FnOnce(&Desk<'_>) -> Result<DetailsArgs>,
    ) -> Result<Done> {
        let desk = desk(service, caller)?;
        let args = DetailsArgs { task_id: self.task(&desk)?, write: self.gate.write(), ..details(&desk)? };
        done(&desk, &service.update_task_details(caller, &args)?)
    }
}

/// `None` in a dry run.
fn key_of(written: &Written) -> Option<&str> {
    written.card.as_ref().filter(|_| written.outcome != Outcome::Planned)?.id.as_deref()
}

fn done(desk: &Desk<'_>, written: &Written) -> Result<Done> {
    let warnings =
        written.steps.iter().filter_map(|step| step.details.get("reason")?.as_str()).map(str::to_owned).collect();
    let Some(key) = key_of(written) else {
        let requests = written.steps.iter().flat_map(|step| step.requests.iter().flatten()).cloned().collect();
        return Ok(Done { dry_run: true, requests: Some(requests), warnings, ..Done::default() });
    };
    Ok(Done {
        changed: Some(written.outcome.may_have_applied()),
        verified: Some(written.outcome != Outcome::Unverified),
        ticket: Some(Full::from(&desk.written(key)?.0)),
        warnings,
        change_id: written.change_id,
        ..Done::default()
    })
}
