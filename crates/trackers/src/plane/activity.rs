//! A work item's activities and comments as events.
//!
//! Plane logs what a request asked for, even where it then did otherwise, so each row is checked against what follows.

use std::collections::HashSet;
use std::sync::Arc;

use kanbridge_model::record::{CardRecord, EventRecord};
use kanbridge_model::{EventDetail, Kinds, html};
use serde_json::{Value, json};

use super::client_tokens;
use super::wire::{Activity, Comment, Expanded, User};

/// An item as it is now, which is the truth that its history leads up to.
pub(super) struct Present<'a> {
    pub key: &'a str,
    pub title: &'a str,
    /// `None` for an item that has vanished, and may have moved before it did.
    pub list: Option<&'a str>,
    /// The keys of its labels and assignees.
    pub tags: HashSet<String>,
}

pub(super) fn birth(card: &CardRecord, maker: Option<Expanded<User>>) -> EventRecord {
    EventRecord {
        at: card.created_at,
        kinds: Kinds::CREATED,
        actor: maker.and_then(Expanded::record).map(Arc::new),
        card: Some(card.key.clone()),
        list: Some(card.list.clone()),
        detail: EventDetail {
            key: card.short_link.clone(),
            action: "createCard".into(),
            card_name: Some(card.title.clone()),
            ..EventDetail::default()
        },
        ..EventRecord::default()
    }
}

/// Oldest first. The item's creation has the key that `birth` gives it, which is the item's own id.
pub(super) fn events(mut activities: Vec<Activity>, id: &str, present: Present<'_>) -> Vec<EventRecord> {
    activities.sort_by_key(|activity| (activity.field.is_some(), activity.created_at));
    // Walking backwards, these are what the item had just after the row in hand.
    let (mut list, mut list_name, mut tags) = (present.list.map(str::to_owned), None, present.tags);
    let mut events = Vec::new();
    for activity in activities.into_iter().rev() {
        let Activity { old_value, new_value, .. } = &activity;
        let [old_id, new_id] =
            [&activity.old_identifier, &activity.new_identifier].map(|id| id.as_ref().map(ToString::to_string));
        let mut event = EventRecord { at: activity.created_at, list: list.clone(), ..EventRecord::default() };
        event.detail = EventDetail { key: Some(activity.id.to_string()), list_name: list_name.clone(), ..event.detail };
        let change = |name: &str| {
            let side = |value: &Option<String>| json!({ name: value.as_ref().filter(|value| !value.is_empty()) });
            ("updateCard", side(old_value), side(new_value))
        };
        let (action, old, new) = match (activity.field.as_deref(), activity.verb.as_str()) {
            (None, "created") => {
                (event.kinds, event.detail.key) = (Kinds::CREATED, Some(id.to_owned()));
                ("createCard", Value::Null, Value::Null)
            }
            (Some("issue"), "deleted") => {
                event.kinds = Kinds::DELETED;
                ("deleteCard", Value::Null, Value::Null)
            }
            // The item stayed where it was: the request was ignored, or is logged twice.
            (Some("state"), _) if new_id.is_none() || (old_id.is_some() && old_id == list) => continue,
            (Some("state"), _) => {
                (event.kinds, event.list, event.from) = (Kinds::MOVED, new_id, old_id.clone());
                (event.detail.list_name, event.detail.from_name) = (new_value.clone(), old_value.clone());
                (list, list_name) = (old_id, old_value.clone());
                ("updateCard", json!({ "idList": list }), Value::Null)
            }
            (Some("archived_at"), _) => {
                let restored = new_value.as_deref() == Some("restore");
                event.kinds = if restored { Kinds::RESTORED } else { Kinds::ARCHIVED };
                ("updateCard", json!({ "closed": restored }), Value::Null)
            }
            (Some(set @ ("labels" | "assignees")), _) => {
                let [added, removed, name] = match set {
                    "labels" => ["addLabelToCard", "removeLabelFromCard", "idLabel"],
                    _ => ["addMemberToCard", "removeMemberFromCard", "idMember"],
                };
                match (new_id, old_id) {
                    (Some(tag), _) if tags.remove(&tag) => (added, Value::Null, json!({ name: tag })),
                    (None, Some(tag)) if tags.insert(tag.clone()) => (removed, Value::Null, json!({ name: tag })),
                    _ => continue,
                }
            }
            // Both values are whole documents.
            (Some("description"), _) => ("updateCard", json!({ "desc": null }), Value::Null),
            (Some("target_date"), _) => change("due"),
            (Some("start_date"), _) => change("start"),
            (Some("cycles"), _) => change("cycle"),
            (Some("modules"), _) => change("module"),
            (Some("blocked_by"), _) => change("blockedBy"),
            (field, verb) => change(field.unwrap_or(verb)),
        };
        let text = |value: Value| (!value.is_null()).then(|| value.to_string());
        (event.detail.action, event.detail.old, event.detail.new) = (action.into(), text(old), text(new));
        (event.card, event.detail.card_name) = (Some(present.key.to_owned()), Some(present.title.to_owned()));
        events.push(EventRecord { actor: activity.actor.and_then(Expanded::record).map(Arc::new), ..event });
    }
    events.reverse();
    fill_in_lists(&mut events);
    events
}

/// Plane's own closing of stale items does not say where they were, but the move before does.
fn fill_in_lists(events: &mut [EventRecord]) {
    let mut last = (None, None);
    for event in events.iter_mut().filter(|event| event.kinds.has(Kinds::MOVED)) {
        if event.from.is_none() {
            (event.from, event.detail.from_name) = last;
        }
        last = (event.list.clone(), event.detail.list_name.clone());
    }
}

pub(super) fn comment(comment: Comment, key: &str, title: &str) -> EventRecord {
    let mut about = json!({ "public": comment.access.as_deref() == Some("EXTERNAL") });
    if let Some(token) = client_tokens::of_comment(&comment) {
        about[client_tokens::IN_EVENT] = token.into();
    }
    EventRecord {
        at: comment.created_at,
        kinds: Kinds::COMMENTED,
        actor: comment.actor.and_then(Expanded::record).map(Arc::new),
        card: Some(key.to_owned()),
        comment: Some(html::to_text(&comment.comment_html.unwrap_or_default())),
        detail: EventDetail {
            key: Some(comment.id.to_string()),
            action: "commentCard".into(),
            card_name: Some(title.to_owned()),
            new: Some(about.to_string()),
            ..EventDetail::default()
        },
        ..EventRecord::default()
    }
}
