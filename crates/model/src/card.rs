//! A card, split into the small state that whole-board questions scan and the text that they skip.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

use crate::{BoardId, CardId, ListId, TagId, Time, When};

crate::words! {
    #[derive(Default)]
    Priority {
        Urgent = "urgent",
        High = "high",
        Medium = "medium",
        Low = "low",
        #[default]
        None = "none",
    }
}

crate::words! {
    /// Whether the card's source still has it.
    #[derive(Default)]
    Presence {
        #[default]
        Here = "here",
        /// Known from history, or moved to another board.
        Absent = "absent",
        /// Deleted, which on some trackers erases its history too.
        Deleted = "deleted",
    }
}

crate::words! {
    /// Whether a card may be handed out, where its list alone does not say.
    #[derive(Default)]
    Standing {
        #[default]
        Usual = "usual",
        /// In a started list only because its parent or a claim took it there.
        Offered = "offered",
        /// An attempt failed, so it waits for someone to move it.
        Withheld = "withheld",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    /// An agent's chosen name, or a session.
    pub owner: String,
    /// How the holder is shown to others.
    pub name: String,
    pub until: Time,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct CardState {
    pub id: CardId,
    pub board: BoardId,
    pub list: ListId,
    pub position: f64,
    pub parent: Option<CardId>,
    pub points: Option<f64>,
    pub priority: Priority,
    pub start: Option<When>,
    pub due: Option<When>,
    pub completed: bool,
    /// When the card last finished. Meaningful only while it is finished.
    pub closed_at: Option<Time>,
    pub archived: bool,
    pub presence: Presence,
    /// A template, separator or link, which is not work.
    pub placeholder: bool,
    pub standing: Standing,
    pub claim: Option<Box<Claim>>,
    pub created_at: Time,
    /// The last activity that the card itself records; its events may be later.
    pub active_at: Time,
    pub version: i64,
    /// Sorted.
    pub tags: Vec<TagId>,
    /// Sorted.
    pub blockers: Vec<CardId>,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub state: CardState,
    /// The id on the tracker, or in the file that the card was imported from.
    pub key: Option<String>,
    pub short_link: Option<String>,
    pub url: Option<String>,
    pub title: String,
    pub description: String,
    /// The description as a tracker that keeps HTML has it. `description` is made from this.
    pub html: Option<String>,
    pub estimate: Option<String>,
    pub checklists: Vec<Checklist>,
    pub links: Vec<Link>,
    #[serde(default)]
    pub extras: Extras,
}

/// What only some trackers keep on a card, and no question filters by.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Extras {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub color: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_spent: Option<String>,
    /// Names the same work in another system.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
}

impl Extras {
    /// Every Kanboard task has a colour, and this is the one that nobody chose.
    pub const PLAIN_COLOR: &str = "yellow";

    pub fn chosen_color(&self) -> Option<String> {
        self.color.clone().filter(|color| color != Self::PLAIN_COLOR)
    }
}

#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checklist {
    pub id: String,
    pub name: String,
    pub items: Vec<Item>,
}

#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    pub id: String,
    pub text: String,
    pub checked: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub removed: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub started: bool,
    /// The tracker's key for a member.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assignee: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimate: Option<String>,
    #[serde(default, rename = "timeSpent", skip_serializing_if = "Option::is_none")]
    pub time_spent: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Link {
    pub name: String,
    pub url: String,
    /// A file's size, and who attached it when.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
}

impl Link {
    pub fn new(name: String, url: String) -> Self {
        Self { name, url, about: None }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Comment {
    pub id: i64,
    pub card: CardId,
    pub key: Option<String>,
    pub author: Option<TagId>,
    pub at: Time,
    pub text: String,
}

impl CardState {
    /// Where a card stands among `cards`, which are in order of id.
    pub fn index_in(cards: &[Self], id: CardId) -> Option<usize> {
        // A board's ids mostly run without gaps, and a search would miss the processor's cache at each step.
        let guess = usize::try_from(id.0.wrapping_sub(cards.first()?.id.0)).ok();
        guess
            .filter(|at| cards.get(*at).is_some_and(|card| card.id == id))
            .or_else(|| cards.binary_search_by_key(&id, |card| card.id).ok())
    }

    pub fn live_claim(&self, now: Time) -> Option<&Claim> {
        self.claim.as_deref().filter(|claim| claim.until > now)
    }
}

impl Card {
    pub const DEFAULT_CHECKLIST: &str = "Checklist";

    pub fn items(&self) -> impl Iterator<Item = &Item> + Clone {
        self.every_item().filter(|item| !item.removed)
    }

    /// The removed ones too, which an undo can bring back.
    pub(crate) fn every_item(&self) -> impl Iterator<Item = &Item> + Clone {
        self.checklists.iter().flat_map(|checklist| &checklist.items)
    }

    /// Finds removed items too.
    pub fn item(&self, id: &str) -> Option<&Item> {
        self.every_item().find(|item| item.id == id)
    }

    /// The checklist called `name`, or with none the last one.
    pub fn checklist(&self, name: Option<&str>) -> Option<usize> {
        self.checklists.iter().rposition(|list| name.is_none_or(|name| crate::same_name(&list.name, name)))
    }

    /// Adds an item, and its checklist if need be. Returns the item's id.
    pub fn add_item(&mut self, checklist: Option<&str>, text: &str) -> String {
        let last = self.every_item().filter_map(|item| item.id.parse::<u32>().ok()).max().unwrap_or(0);
        let id = (u64::from(last) + 1).to_string();
        let at = self.checklist(checklist).unwrap_or_else(|| {
            let name = checklist.unwrap_or(Self::DEFAULT_CHECKLIST).to_owned();
            self.checklists.push(Checklist { id: format!("checklist-{id}"), name, items: Vec::new() });
            self.checklists.len() - 1
        });
        self.checklists[at].items.push(Item { id: id.clone(), text: text.to_owned(), ..Item::default() });
        id
    }

    /// How a message refers to the card.
    pub fn mention(&self) -> String {
        match &self.key {
            Some(key) if self.id.0 < 0 => key.clone(),
            _ => format!("#{}", self.id),
        }
    }
}

impl Deref for Card {
    type Target = CardState;

    fn deref(&self) -> &CardState {
        &self.state
    }
}

impl DerefMut for Card {
    fn deref_mut(&mut self) -> &mut CardState {
        &mut self.state
    }
}
