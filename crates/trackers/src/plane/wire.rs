//! Plane's JSON. Only the fields named here are ever read, so nothing else can reach an answer.

use kanbridge_model::record::{ListRecord, TagRecord};
use kanbridge_model::{Category, GroupFacts, Priority, TagKind, Time, When};
use serde::Deserialize;

use super::names::Id;

/// A reference, which is an object where the server honoured `expand`.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Expanded<T> {
    Id(Id),
    Whole(T),
}

#[derive(Deserialize)]
pub(super) struct Made {
    pub id: Id,
}

#[derive(Deserialize)]
pub(super) struct User {
    pub id: Option<Id>,
    first_name: Option<String>,
    last_name: Option<String>,
    display_name: Option<String>,
    /// Only in the workspace's list.
    pub role: Option<u8>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Project {
    pub id: Id,
    pub identifier: String,
    pub name: String,
    pub description: Option<String>,
    pub is_member: Option<bool>,
    pub archived_at: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct State {
    pub id: Id,
    name: String,
    pub group: String,
    color: Option<String>,
    sequence: Option<f64>,
    default: Option<bool>,
}

/// A label, cycle or module.
#[derive(Deserialize)]
pub(super) struct Group {
    pub id: Id,
    name: String,
    color: Option<String>,
    start_date: Option<When>,
    end_date: Option<When>,
    target_date: Option<When>,
    status: Option<String>,
    total_issues: Option<u32>,
    completed_issues: Option<u32>,
}

#[derive(Deserialize)]
pub(super) struct Item {
    pub id: Id,
    pub sequence_id: u32,
    pub name: String,
    pub project: Expanded<Project>,
    pub state: Option<Expanded<State>>,
    pub parent: Option<Expanded<Parent>>,
    pub description_html: Option<String>,
    pub priority: Option<Priority>,
    #[serde(default)]
    pub labels: Vec<Expanded<Made>>,
    #[serde(default)]
    pub assignees: Vec<Expanded<Made>>,
    pub start_date: Option<When>,
    pub target_date: Option<When>,
    pub sort_order: Option<f64>,
    pub completed_at: Option<Time>,
    pub archived_at: Option<String>,
    pub deleted_at: Option<String>,
    pub created_at: Time,
    pub updated_at: Time,
    pub created_by: Option<Expanded<User>>,
    pub updated_by: Option<Expanded<User>>,
}

/// An item with no parent has `{}` here.
#[derive(Deserialize)]
pub(super) struct Parent {
    pub id: Option<Id>,
    pub sequence_id: Option<u32>,
    pub project_id: Option<Id>,
}

/// A row of a cycle's or module's list: the item itself or, on some servers, a link to it.
#[derive(Deserialize)]
pub(super) struct Membership {
    id: Option<Id>,
    issue: Option<Expanded<Made>>,
}

#[derive(Deserialize)]
pub(super) struct Relations {
    #[serde(default)]
    pub blocked_by: Vec<Expanded<Related>>,
    #[serde(default)]
    pub blocking: Vec<Expanded<Related>>,
}

#[derive(Deserialize)]
pub(super) struct Related {
    pub project_id: Id,
    pub issue_id: Id,
}

#[derive(Deserialize)]
pub(super) struct Activity {
    pub id: Id,
    pub created_at: Time,
    pub verb: String,
    pub field: Option<String>,
    pub old_value: Option<String>,
    pub new_value: Option<String>,
    pub old_identifier: Option<Id>,
    pub new_identifier: Option<Id>,
    pub actor: Option<Expanded<User>>,
}

#[derive(Deserialize)]
pub(super) struct Comment {
    pub id: Id,
    pub created_at: Time,
    pub comment_html: Option<String>,
    pub access: Option<String>,
    pub external_source: Option<String>,
    pub external_id: Option<String>,
    pub actor: Option<Expanded<User>>,
}

#[derive(Deserialize)]
pub(super) struct Found {
    pub issues: Vec<Hit>,
}

#[derive(Deserialize)]
pub(super) struct Hit {
    pub id: Id,
    pub name: String,
    pub sequence_id: u32,
    #[serde(rename = "project__identifier")]
    pub identifier: String,
    pub project_id: Id,
}

/// Plane's groups of states.
pub(super) const CATEGORIES: [(&str, Category); 5] = [
    ("backlog", Category::Backlog),
    ("unstarted", Category::Unstarted),
    ("started", Category::Started),
    ("completed", Category::Done),
    ("cancelled", Category::Cancelled),
];

impl Expanded<Made> {
    pub(super) fn id(&self) -> &Id {
        let (Self::Id(id) | Self::Whole(Made { id })) = self;
        id
    }
}

impl Expanded<User> {
    pub(super) fn record(self) -> Option<TagRecord> {
        match self {
            Self::Id(id) => {
                Some(TagRecord { kind: TagKind::Member, key: id.to_string(), name: String::new(), handle: None })
            }
            Self::Whole(user) => user.record(),
        }
    }
}

impl User {
    pub(super) fn record(self) -> Option<TagRecord> {
        let name = format!("{} {}", self.first_name.unwrap_or_default(), self.last_name.unwrap_or_default());
        let (key, name) = (self.id?.to_string(), name.trim().to_owned());
        Some(TagRecord { kind: TagKind::Member, key, name, handle: self.display_name })
    }
}

impl State {
    /// Plane shows states by group, and by `sequence` only within one. `None` for the intake's own state.
    pub(super) fn record(self) -> Option<ListRecord> {
        let rank = CATEGORIES.iter().position(|(group, _)| *group == self.group)?;
        Some(ListRecord {
            key: self.id.to_string(),
            name: self.name,
            position: rank as f64 * Self::GROUP_WIDTH + self.sequence.unwrap_or_default(),
            archived: false,
            category: Some(CATEGORIES[rank].1),
            is_default: self.default == Some(true),
            color: self.color,
            ..ListRecord::default()
        })
    }

    pub(super) const GROUP_WIDTH: f64 = 1e7;
}

impl Group {
    pub(super) fn record(self, kind: TagKind) -> (TagRecord, Option<GroupFacts>) {
        let facts = GroupFacts {
            start: self.start_date,
            end: self.end_date.or(self.target_date),
            status: self.status,
            cards: self.total_issues,
            completed_cards: self.completed_issues,
            description: None,
        };
        let handle = self.color.filter(|color| !color.is_empty());
        (
            TagRecord { kind, key: self.id.to_string(), name: self.name, handle },
            (kind != TagKind::Label).then_some(facts),
        )
    }
}

impl Membership {
    pub(super) fn item(self) -> Option<Id> {
        self.issue.map(|issue| issue.id().clone()).or(self.id)
    }
}
