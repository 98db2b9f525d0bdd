//! A board as a tracker or a file reports it: the model's shapes, joined by the source's own keys.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Category, Checklist, EventDetail, Extras, GroupFacts, Kinds, Link, Priority, Span, TagKind, Time, When};

#[derive(Debug, Default, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct BoardRecord {
    pub key: String,
    pub name: String,
    pub short_link: Option<String>,
    pub url: Option<String>,
    pub closed: bool,
    pub description: Option<String>,
}

#[derive(Debug, Default, Clone)]
pub struct Layout {
    pub board: BoardRecord,
    pub lists: Vec<ListRecord>,
    pub tags: Vec<TagRecord>,
    /// By the key of a group among `tags`.
    pub group_facts: BTreeMap<String, GroupFacts>,
}

#[derive(Debug, Default, Clone)]
pub struct ListRecord {
    pub key: String,
    pub name: String,
    pub position: f64,
    pub archived: bool,
    /// `None` where the source has no categories.
    pub category: Option<Category>,
    pub wip_limit: Option<u32>,
    pub is_default: bool,
    pub color: Option<String>,
    pub description: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct TagRecord {
    pub kind: TagKind,
    pub key: String,
    pub name: String,
    pub handle: Option<String>,
}

/// A part that was not read is `None`, and the stored one stays.
#[derive(Debug, Default, Clone)]
pub struct CardRecord {
    pub key: String,
    pub short_link: Option<String>,
    pub url: Option<String>,
    pub title: String,
    pub list: String,
    pub position: f64,
    pub parent: Option<String>,
    pub blockers: Vec<String>,
    pub points: Option<f64>,
    pub priority: Priority,
    pub estimate: Option<String>,
    pub extras: Extras,
    pub start: Option<When>,
    pub due: Option<When>,
    pub completed: bool,
    pub closed_at: Option<Time>,
    pub archived: bool,
    pub placeholder: bool,
    pub created_at: Time,
    pub active_at: Time,
    pub tags: Vec<(TagKind, String)>,
    /// `tags` lacks the card's groups, and the stored ones stay.
    pub groups_unread: bool,
    pub blockers_unread: bool,
    pub description: Option<String>,
    pub html: Option<String>,
    pub checklists: Option<Vec<Checklist>>,
    pub links: Option<Vec<Link>>,
    /// All of them, where history does not reach back to them.
    pub comments: Option<Vec<EventRecord>>,
}

/// A card's parent, child, blocker or waiter, as far as reading the card tells.
#[derive(Debug, Clone)]
pub struct Relative {
    pub key: String,
    pub title: String,
    pub list: String,
    pub completed: bool,
    pub is_child: bool,
    pub is_blocked: bool,
}

#[derive(Debug, Default, Clone)]
pub struct EventRecord {
    pub at: Time,
    pub kinds: Kinds,
    /// Shared, because a few people make all of a long history.
    pub actor: Option<Arc<TagRecord>>,
    pub card: Option<String>,
    /// When the card was made, where a key alone does not tell cards apart.
    pub card_born: Option<Time>,
    pub list: Option<String>,
    pub from: Option<String>,
    /// The text, when the event is a comment.
    pub comment: Option<String>,
    pub detail: EventDetail,
}

/// Events, and the span of which they are the whole history.
#[derive(Debug, Clone)]
pub struct History {
    /// Oldest first.
    pub events: Vec<EventRecord>,
    pub covers: Span,
}

/// A whole board read from a file.
#[derive(Debug)]
pub struct Snapshot {
    pub layout: Layout,
    /// In the order in which they get their numbers.
    pub cards: Vec<CardRecord>,
    pub history: History,
    /// The latest moment that the file knows of.
    pub as_of: Time,
    /// How many of each thing had no place in the model.
    pub left_out: Vec<(String, usize)>,
}
