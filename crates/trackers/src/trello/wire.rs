//! Trello's boards and cards. Fields came and went between 2014 and today, so nearly all of them may be missing.

use kanbridge_model::record::{BoardRecord, CardRecord, ListRecord, TagRecord};
use kanbridge_model::{Item, Link, TagKind, Time, When};
use serde::de::{IgnoredAny, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// The first eight digits of an id are the second of its making.
pub(crate) fn born(id: &str) -> Option<Time> {
    let seconds = u32::from_str_radix(id.get(..8).filter(|_| id.len() == 24)?, 16).ok()?;
    Some(Time(i64::from(seconds) * Time::SECOND))
}

/// Text that people typed. JavaScript can cut an emoji in half, which a Rust string cannot hold.
#[derive(Debug, Default, Clone)]
pub(super) struct Text(pub String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Lossy;
        impl Visitor<'_> for Lossy {
            type Value = Text;

            fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.write_str("text")
            }

            fn visit_bytes<E: serde::de::Error>(self, bytes: &[u8]) -> Result<Text, E> {
                match str::from_utf8(bytes).map_err(|error| &bytes[error.valid_up_to()..]) {
                    Ok(text) => Ok(Text(text.into())),
                    Err([0xed, 0xa0..=0xbf, ..]) => Ok(Text(String::from_utf8_lossy(bytes).into_owned())),
                    Err(_) => Err(E::custom(crate::formats::NOT_UNICODE)),
                }
            }
        }
        input.deserialize_bytes(Lossy)
    }
}

pub(super) fn text(text: Option<Text>) -> String {
    text.unwrap_or_default().0
}

/// A number, though some clients have left it as a string.
fn position(pos: &Value) -> f64 {
    pos.as_f64().or_else(|| pos.as_str()?.parse().ok()).filter(|pos: &f64| pos.is_finite()).unwrap_or_default()
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Board {
    pub id: String,
    pub name: Option<Text>,
    pub short_link: Option<String>,
    pub url: Option<String>,
    pub closed: Option<bool>,
    pub lists: Option<Vec<List>>,
    pub members: Option<Vec<Member>>,
    pub labels: Option<Vec<Label>>,
}

#[derive(Deserialize)]
pub(super) struct List {
    id: String,
    name: Option<Text>,
    closed: Option<bool>,
    #[serde(default)]
    pos: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Member {
    pub id: Option<String>,
    pub full_name: Option<Text>,
    pub username: Option<String>,
}

#[derive(Deserialize, Clone)]
pub(super) struct Label {
    id: Option<String>,
    name: Option<Text>,
    color: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Card {
    pub id: String,
    pub id_board: Option<String>,
    pub id_list: String,
    name: Option<Text>,
    desc: Option<Text>,
    short_link: Option<String>,
    short_url: Option<String>,
    url: Option<String>,
    #[serde(default)]
    pos: Value,
    closed: Option<bool>,
    due: Option<Time>,
    start: Option<Time>,
    due_complete: Option<bool>,
    date_completed: Option<Time>,
    date_last_activity: Option<Time>,
    is_template: Option<bool>,
    card_role: Option<String>,
    id_members: Option<Vec<String>>,
    id_labels: Option<Vec<String>>,
    pub labels: Option<Vec<Label>>,
    pub checklists: Option<Vec<Checklist>>,
    pub attachments: Option<Vec<Attachment>>,
    pub actions: Option<super::actions::Events>,
    // The rest is read only to say that it was left out.
    pub id_members_voted: Option<Vec<IgnoredAny>>,
    pub custom_field_items: Option<Vec<IgnoredAny>>,
    pub plugin_data: Option<Vec<IgnoredAny>>,
    pub stickers: Option<Vec<IgnoredAny>>,
    pub id_attachment_cover: Option<IgnoredAny>,
    pub coordinates: Option<IgnoredAny>,
    pub recurrence_rule: Option<IgnoredAny>,
    pub due_reminder: Option<f64>,
    pub badges: Option<Badges>,
}

#[derive(Deserialize)]
pub(super) struct Badges {
    pub comments: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Checklist {
    pub id: String,
    pub id_card: Option<String>,
    name: Option<Text>,
    #[serde(default)]
    pos: Value,
    pub check_items: Option<Vec<CheckItem>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CheckItem {
    id: String,
    name: Option<Text>,
    state: Option<String>,
    #[serde(default)]
    pos: Value,
    pub due: Option<IgnoredAny>,
    pub id_member: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Attachment {
    name: Option<Text>,
    pub url: Option<String>,
    pub is_upload: Option<bool>,
}

impl Board {
    pub(super) fn record(&self) -> BoardRecord {
        BoardRecord {
            description: None,
            key: self.id.clone(),
            name: text(self.name.clone()),
            short_link: self.short_link.clone().or_else(|| super::key_in(self.url.as_deref()?, "b")),
            url: self.url.clone(),
            closed: self.closed.unwrap_or_default(),
        }
    }

    pub(super) fn layout(self) -> kanbridge_model::record::Layout {
        let board = self.record();
        let list = |list: List| ListRecord {
            position: position(&list.pos),
            key: list.id,
            name: text(list.name),
            archived: list.closed.unwrap_or_default(),
            category: None,
            ..ListRecord::default()
        };
        let members = self.members.into_iter().flatten().filter_map(Member::record);
        kanbridge_model::record::Layout {
            board,
            lists: self.lists.into_iter().flatten().map(list).collect(),
            tags: members.chain(self.labels.into_iter().flatten().map(Label::record)).collect(),
            ..Default::default()
        }
    }
}

impl Member {
    pub(super) fn record(self) -> Option<TagRecord> {
        Some(TagRecord { kind: TagKind::Member, key: self.id?, name: text(self.full_name), handle: self.username })
    }
}

impl Label {
    pub(super) fn record(self) -> TagRecord {
        TagRecord { kind: TagKind::Label, key: self.key(), name: text(self.name), handle: self.color }
    }

    /// Until late 2014 a board had one label of each colour, and labels had no ids.
    pub(super) fn key(&self) -> String {
        self.id.clone().or_else(|| self.color.clone()).unwrap_or_else(|| text(self.name.clone()))
    }
}

impl Card {
    pub(super) fn record(self) -> CardRecord {
        let created_at = born(&self.id).or(self.date_last_activity).unwrap_or_default();
        let labels = self.id_labels.unwrap_or_else(|| self.labels.iter().flatten().map(Label::key).collect());
        let members = self.id_members.into_iter().flatten().map(|key| (TagKind::Member, key));
        let link = |attachment: Attachment| Some(Link::new(text(attachment.name), attachment.url?));
        CardRecord {
            key: self.id,
            url: self.url.or(self.short_url),
            short_link: self.short_link,
            title: text(self.name),
            list: self.id_list,
            position: position(&self.pos),
            start: self.start.map(When::At),
            due: self.due.map(When::At),
            completed: self.due_complete.unwrap_or_default(),
            closed_at: self.date_completed,
            archived: self.closed.unwrap_or_default(),
            placeholder: self.is_template.unwrap_or_default() || self.card_role.is_some(),
            created_at,
            active_at: self.date_last_activity.unwrap_or(created_at),
            tags: members.chain(labels.into_iter().map(|key| (TagKind::Label, key))).collect(),
            description: self.desc.map(|desc| desc.0),
            checklists: self.checklists.map(checklists),
            links: self.attachments.map(|attachments| attachments.into_iter().filter_map(link).collect()),
            ..CardRecord::default()
        }
    }
}

fn checklists(mut checklists: Vec<Checklist>) -> Vec<kanbridge_model::Checklist> {
    checklists.sort_by(|a, b| position(&a.pos).total_cmp(&position(&b.pos)));
    let item = |item: CheckItem| Item {
        checked: item.state.as_deref() == Some("complete"),
        id: item.id,
        text: text(item.name),
        ..Item::default()
    };
    let checklist = |checklist: Checklist| {
        let mut items = checklist.check_items.unwrap_or_default();
        items.sort_by(|a, b| position(&a.pos).total_cmp(&position(&b.pos)));
        kanbridge_model::Checklist {
            id: checklist.id,
            name: text(checklist.name),
            items: items.into_iter().map(item).collect(),
        }
    };
    checklists.into_iter().map(checklist).collect()
}
