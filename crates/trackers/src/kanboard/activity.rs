//! A project's activity as events. Kanboard gives only the newest 50, so each page says how far back it is whole.

use std::collections::HashMap;
use std::sync::Arc;

use kanbridge_model::record::EventRecord;
use kanbridge_model::{EventDetail, Kinds, Result, Time};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::client::{Answers, Client, Rpc, rpc};
use super::search::search;
use super::task::SUBTASK_DONE;
use super::wire::{self, Comment, Int, Subtask, Task, Text};
use crate::Call;

pub(super) const PAGE: usize = 50;
/// An administrator's clean-up removes events older than this.
const SURELY_KEPT: i64 = 365 * Time::DAY;
/// Kanboard's names for the fields that an event may change, and the names that every tracker's events use.
const FIELDS: [(&str, &str); 8] = [
    ("title", "name"),
    ("description", "desc"),
    ("date_due", "due"),
    ("date_started", "start"),
    ("score", "storyPoints"),
    ("time_estimated", "estimate"),
    ("category_id", "category"),
    ("color_id", "colour"),
];

#[derive(Deserialize)]
struct Activity {
    id: Int,
    date_creation: Int,
    event_name: String,
    creator_id: Int,
    author_name: Text,
    author_username: Text,
    task: Task,
    #[serde(default)]
    src_column_id: Int,
    /// An object of new values, or an empty list.
    #[serde(default)]
    changes: Value,
    comment: Option<Comment>,
    subtask: Option<Subtask>,
}

pub(super) struct Page {
    /// Oldest first.
    pub events: Vec<EventRecord>,
    /// How many rows Kanboard gave, and the id and time of the oldest.
    rows: usize,
    pub oldest: Option<(Int, Time)>,
}

pub(super) fn read(client: &Client, call: Call<'_>, project: Int) -> Result<Page> {
    take(&mut client.read(call, &[request(project)])?)
}

pub(super) fn request(project: Int) -> Rpc {
    rpc!("getProjectActivity", project_id: project)
}

pub(super) fn take(answers: &mut Answers) -> Result<Page> {
    let rows: Vec<Activity> = answers.take()?;
    let (count, oldest) = (rows.len(), rows.last().map(|row| (row.id, row.date_creation.time())));
    let (mut events, mut rewritten) = (Vec::new(), HashMap::new());
    // Newest first, so a comment's later text, or its removal, is known by the time its creation is reached.
    for row in rows {
        match (row.event_name.as_str(), &row.comment) {
            ("comment.create", Some(comment)) => {
                let event = comment_event(&row.task, comment);
                let text = rewritten.remove(&comment.id).unwrap_or_else(|| event.comment.clone());
                events.extend(text.map(|text| EventRecord { comment: Some(text), ..event }));
                continue;
            }
            ("comment.update", Some(comment)) => {
                rewritten.entry(comment.id).or_insert(Some(comment.comment.0.clone()));
            }
            ("comment.delete", Some(comment)) => drop(rewritten.insert(comment.id, None)),
            _ => {}
        }
        events.push(row.event());
    }
    events.reverse();
    events.sort_by_key(|event| event.at);
    Ok(Page { events, rows: count, oldest })
}

impl Page {
    /// The moment from which no event is missing.
    pub(super) fn whole_from(&self, client: &Client, call: Call<'_>, project: Int) -> Result<Time> {
        let now = Time::from(jiff::Timestamp::now());
        // Others of the oldest event's second may have been cut.
        let surely = self.oldest.map_or(now, |(_, at)| at).plus(Time::SECOND);
        if self.rows >= PAGE {
            return Ok(surely);
        }
        // A short page may still have been cut, since restricted comments are dropped after the 50 are chosen.
        // It is whole only if it has the start of every task.
        let oldest = self.events.first().map_or(Time::MAX, |event| event.at);
        let is_born_here = |task: &Task| {
            let key = Some(task.id.to_string());
            self.events.iter().any(|event| event.kinds.has(Kinds::CREATED) && event.card == key)
        };
        let tasks: Vec<Task> = client.ask(call, search(project, ""))?;
        let older = tasks.iter().filter(|task| task.date_creation.time() <= oldest && !is_born_here(task));
        Ok(match older.map(|task| task.date_creation.time()).max() {
            None => Time::MIN,
            Some(born) if self.rows < PAGE / 2 => born.plus(Time::SECOND).max(now.plus(-SURELY_KEPT)).min(surely),
            Some(_) => surely,
        })
    }
}

pub(super) fn comment_event(task: &Task, comment: &Comment) -> EventRecord {
    let author = wire::member(comment.user_id, &comment.name, &comment.username.0);
    EventRecord {
        at: comment.date_creation.time(),
        actor: comment.user_id.is_set().then(|| Arc::new(author)),
        comment: Some(comment.comment.0.clone()),
        ..about(task, comment.id.to_string(), "commentCard", Kinds::COMMENTED)
    }
}

fn about(task: &Task, key: String, action: &str, kinds: Kinds) -> EventRecord {
    let detail = EventDetail {
        key: Some(key),
        action: action.to_owned(),
        card_name: Some(task.title.0.clone()),
        list_name: task.column_title.given(),
        ..EventDetail::default()
    };
    let (card, list) = (Some(task.id.to_string()), Some(task.column_id.to_string()));
    EventRecord { kinds, card, card_born: Some(task.date_creation.time()), list, detail, ..EventRecord::default() }
}

impl Activity {
    fn event(self) -> EventRecord {
        let item = self.subtask.as_ref().map(|subtask| {
            let state = if subtask.status.0 == SUBTASK_DONE { "complete" } else { "incomplete" };
            json!({ "item": subtask.title, "state": state })
        });
        let update = |kinds, old| ("updateCard", kinds, Some(old), None);
        let plain = |action, new| (action, Kinds::NONE, None, new);
        let (action, kinds, old, new) = match self.event_name.as_str() {
            "task.create" => ("createCard", Kinds::CREATED, None, None),
            // Its past stays with the project that it came from, so there is nothing to read again.
            "task.move.project" => ("moveCardToBoard", Kinds::CREATED, None, None),
            "task.move.column" => update(Kinds::MOVED, json!({ "idList": self.src_column_id.to_string() })),
            "task.close" => update(Kinds::COMPLETED, json!({ "dueComplete": false })),
            "task.open" => update(Kinds::REOPENED, json!({ "dueComplete": true })),
            "task.move.position" => update(Kinds::NONE, json!({ "pos": null })),
            "task.move.swimlane" => update(Kinds::NONE, json!({ "swimlane": null })),
            "task.update" => update(Kinds::NONE, self.changed_fields()),
            "task.assignee_change" if self.task.owner_id.is_set() => {
                plain("addMemberToCard", Some(json!({ "idMember": self.task.owner_id.to_string() })))
            }
            "task.assignee_change" => update(Kinds::NONE, json!({ "idMembers": null })),
            "subtask.create" => plain("createCheckItem", item),
            "subtask.delete" => plain("deleteCheckItem", item),
            "subtask.update" if self.changes.get("status").is_some() => plain("updateCheckItemStateOnCard", item),
            "subtask.update" => plain("updateCheckItem", item),
            "comment.update" => plain("updateComment", None),
            "comment.delete" => plain("deleteComment", None),
            "task_internal_link.create_update" => plain("addLinkToCard", None),
            "task_internal_link.delete" => plain("removeLinkFromCard", None),
            "task.file.create" => plain("addAttachmentToCard", None),
            other => plain(other, None),
        };
        let mut event = about(&self.task, format!("event-{}", self.id), action, kinds);
        event.at = self.date_creation.time();
        event.actor = Some(Arc::new(wire::member(self.creator_id, &self.author_name, &self.author_username.0)));
        event.from = kinds.has(Kinds::MOVED).then(|| self.src_column_id.to_string());
        (event.detail.old, event.detail.new) = (old.map(|old| old.to_string()), new.map(|new| new.to_string()));
        event
    }

    /// Kanboard keeps no old values, so each is null.
    fn changed_fields(&self) -> Value {
        let known =
            |name: &str| FIELDS.iter().find(|(theirs, _)| *theirs == name).map_or(name, |(_, ours)| ours).to_owned();
        let names = self.changes.as_object().into_iter().flat_map(Map::keys);
        names.map(|name| (known(name), Value::Null)).collect::<Map<_, _>>().into()
    }
}
