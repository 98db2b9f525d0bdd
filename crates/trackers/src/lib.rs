//! Where boards come from: tracker clients and file formats. Their wire shapes never leave their folders.

mod call;
pub mod formats;
mod http;
pub mod kanboard;
mod lookups;
mod pace;
mod piecemeal;
mod plane;
mod rest;
mod threads;
mod trello;
pub mod webhook;
mod workspaces;

use std::sync::Arc;

pub use call::Call;
use kanbridge_model::guard::Permit;
use kanbridge_model::plan::Details;
use kanbridge_model::record::{BoardRecord, CardRecord, EventRecord, History, Layout, Relative, TagRecord};
use kanbridge_model::{
    Amendment, Board, BoardOptions, Card, CardId, CommentStyle, Edit, List, Result, Span, Tag, Time, TrackerKind,
};
pub use lookups::{LinkType, Lookups, Profile};
pub use piecemeal::{Listing, Part, Piecemeal, RelatedCard, Relations};
use serde::Serialize;
pub use threads::{both, both_if, side_by_side};
pub use workspaces::{Address, Hit, Workspace, Workspaces};

/// Looks up a variable of the environment. Credentials come from nowhere else.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Every tracker, whether or not it has credentials. None is contacted here.
pub fn all(environment: Environment<'_>) -> Vec<Arc<dyn Tracker>> {
    TrackerKind::ALL.iter().filter_map(|kind| of(*kind, environment)).collect()
}

/// Built-in boards have none.
pub fn of(kind: TrackerKind, environment: Environment<'_>) -> Option<Arc<dyn Tracker>> {
    match kind {
        TrackerKind::Local => None,
        TrackerKind::Trello => Some(Arc::new(trello::Trello::new(environment))),
        TrackerKind::Kanboard => Some(Arc::new(kanboard::Kanboard::new(environment))),
        TrackerKind::Plane => Some(Arc::new(plane::Plane::new(environment))),
    }
}

/// One connection to a tracker. Only `apply` can change anything there.
pub trait Tracker: Send + Sync {
    fn kind(&self) -> TrackerKind;
    /// The variables that this tracker reads, and whether each is set.
    fn variables(&self) -> Vec<(&'static str, bool)>;
    /// How to get a credential that cannot write, where the tracker has such a thing.
    fn read_only_advice(&self) -> Option<&'static str>;
    /// Whether the user has set any credential, rightly or not.
    fn is_configured(&self) -> bool;
    /// The address that requests go to, and a hash of the credential. Fails if the settings cannot work.
    fn identity(&self) -> Result<Identity>;
    /// The key or short link in text that can only mean one of this tracker's boards, such as its URL.
    fn board_key(&self, text: &str) -> Option<String>;
    fn card_key(&self, text: &str) -> Option<String>;
    /// Whether text that is no board's name is worth trying as a key.
    fn may_be_key(&self, text: &str) -> bool;
    /// When the board or card was made, where its key tells.
    fn born(&self, key: &str) -> Option<Time>;

    fn piecemeal(&self) -> Option<&dyn Piecemeal> {
        None
    }

    fn lookups(&self) -> Option<&dyn Lookups> {
        None
    }

    fn workspaces(&self) -> Option<&dyn Workspaces> {
        None
    }

    fn me(&self, call: Call<'_>) -> Result<TagRecord>;
    /// Whether `me` would answer without a request.
    fn knows_me(&self) -> bool {
        false
    }
    fn boards(&self, call: Call<'_>) -> Result<Vec<BoardRecord>>;
    fn layout(&self, call: Call<'_>, board: &str) -> Result<Layout>;
    /// Every card, archived ones too. The `known` keys let pages be fetched side by side.
    fn cards(&self, call: Call<'_>, board: &str, known: Vec<String>, depth: Depth) -> Result<Vec<CardRecord>>;
    /// The newest page of `span`. It covers less than `span` when older events remain.
    fn history(&self, call: Call<'_>, board: &str, span: Span) -> Result<History>;
    /// How many events of a board can be had, where only the newest can.
    fn events_kept(&self) -> Option<usize> {
        None
    }
    fn card(&self, call: Call<'_>, key: &str) -> Result<CardReport>;
    /// The card and its lists, where that costs much less than the layout and `card_history`.
    fn glance(&self, _call: Call<'_>, _key: &str, _beside: Beside) -> Option<Result<Glance>> {
        None
    }
    /// Newest first. Not asked of a tracker that gives them at a `glance`, or in pieces.
    fn card_history(&self, _call: Call<'_>, _key: &str, _limit: usize) -> Result<Vec<EventRecord>> {
        Ok(Vec::new())
    }
    /// All of a card's comments, where they cost less than the card.
    fn comments(&self, _call: Call<'_>, _key: &str) -> Option<Result<Vec<EventRecord>>> {
        None
    }
    /// The card that a create with this token made, looked for on fresh data, archived cards included.
    fn find_card(&self, call: Call<'_>, board: &str, token: &str) -> Result<Option<String>>;
    /// The comment, among a card's fresh ones, that was made with this token.
    fn find_comment(&self, call: Call<'_>, comments: &[EventRecord], token: &str, text: &str)
    -> Result<Option<String>>;

    /// Puts what is asked into the form that the tracker will give back, or refuses it. Sends nothing.
    fn fit(&self, _details: &mut Details) -> Result<()> {
        Ok(())
    }

    /// What `apply` would send.
    fn preview(&self, target: Target<'_>, write: Write<'_>) -> Result<Vec<Request>>;
    /// Sends each request once, adding its label to `completed`. Returns the key of what was made.
    fn apply(
        &self,
        permit: &Permit,
        target: Target<'_>,
        write: Write<'_>,
        completed: &mut Vec<String>,
    ) -> Result<Option<String>>;
}

pub struct Identity {
    pub address: String,
    pub fingerprint: String,
}

/// How much of each card to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    State,
    /// With descriptions.
    Text,
    /// With checklists and links too.
    Whole,
}

/// One card, whole, as it is now.
#[derive(Debug, Clone)]
pub struct CardReport {
    pub board: String,
    pub card: CardRecord,
    /// All of them, unless a glance left them out.
    pub comments: Option<Vec<EventRecord>>,
    /// All of them, where the tracker says.
    pub relatives: Option<Vec<Relative>>,
}

/// What a glance at a card also reads.
#[derive(Debug, Clone, Copy)]
pub struct Beside {
    pub comments: bool,
    /// How many of the newest.
    pub events: usize,
}

impl Beside {
    pub const COMMENTS: Self = Self { comments: true, events: 0 };
}

pub struct Glance {
    pub card: CardReport,
    /// With every list, but only the card's own tags.
    pub layout: Layout,
    /// Newest first.
    pub events: Vec<EventRecord>,
}

#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub board: &'a Board,
    /// The tracker's key for a card that the write mentions, such as a parent.
    pub key_of: &'a dyn Fn(CardId) -> Result<String>,
}

#[derive(Debug, Clone, Copy)]
pub enum Write<'a> {
    /// Without its checklist, which `AddItems` adds.
    CreateCard {
        card: &'a Card,
        token: Option<&'a str>,
    },
    EditCard {
        card: &'a Card,
        edits: &'a [Edit],
    },
    Comment {
        card: &'a Card,
        text: &'a str,
        style: CommentStyle,
        token: Option<&'a str>,
    },
    AddItems {
        card: &'a Card,
        checklist: Option<&'a str>,
        texts: &'a [String],
    },
    Amend {
        card: &'a Card,
        amendment: &'a Amendment,
        token: Option<&'a str>,
    },
    AddBoard {
        name: &'a str,
        options: &'a BoardOptions,
    },
    AddList(&'a List),
    EditList {
        before: &'a List,
        after: &'a List,
    },
    AddTag(&'a Tag),
}

#[derive(Debug, Clone, Serialize)]
pub struct Request {
    /// Names the request in reports of how far a write got.
    #[serde(skip)]
    pub label: String,
    pub method: &'static str,
    pub path: String,
    #[serde(skip_serializing_if = "serde_json::Value::is_null")]
    pub body: serde_json::Value,
}

impl Request {
    fn new(label: &str, method: &'static str, path: String, body: serde_json::Value) -> Self {
        Self { label: label.to_owned(), method, path, body }
    }
}
