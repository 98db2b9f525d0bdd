//! A board's layout: its lists, and the members, labels and groups that its cards can carry.

use serde::{Deserialize, Serialize};

use crate::advice::{ADD_LIST, LIST_GROUPS};
use crate::{
    BoardId, CardId, CardState, Category, Error, ListId, Presence, Result, TagId, Time, TrackerKind, When, pick,
    same_name,
};

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Board {
    pub id: BoardId,
    pub tracker: TrackerKind,
    /// The id on the tracker, or in the file that the board was imported from.
    pub key: Option<String>,
    pub name: String,
    pub short_link: Option<String>,
    pub url: Option<String>,
    pub closed: bool,
    /// In board order.
    pub lists: Vec<List>,
    /// In order of id.
    pub tags: Vec<Tag>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct List {
    pub id: ListId,
    pub key: Option<String>,
    pub name: String,
    pub position: f64,
    pub archived: bool,
    /// Known only from history.
    pub gone: bool,
    pub category: Category,
    pub guessed: bool,
    pub wip_limit: Option<u32>,
    /// The tracker puts new cards here.
    #[serde(default)]
    pub is_default: bool,
    pub color: Option<String>,
    pub description: Option<String>,
}

crate::words! {
    TagKind {
        Member = "member",
        Label = "label",
        Cycle = "cycle",
        Module = "module",
        Swimlane = "swimlane",
        Category = "category",
    }
}

/// Anything of which a card carries a set: members, labels and groups behave alike, so they share one type.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tag {
    pub id: TagId,
    pub kind: TagKind,
    pub key: Option<String>,
    /// Empty for a label that is only a colour, or a member known only by username.
    pub name: String,
    /// A member's username, or a label's colour.
    pub handle: Option<String>,
    /// No longer on the board, but still named by history.
    pub gone: bool,
    pub facts: Option<Box<GroupFacts>>,
}

/// What a tracker says of a group besides its name.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GroupFacts {
    pub start: Option<When>,
    pub end: Option<When>,
    pub status: Option<String>,
    pub cards: Option<u32>,
    pub completed_cards: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

impl Board {
    pub const DEFAULT_LISTS: [(&str, Category); 4] = [
        ("New", Category::Unstarted),
        ("Active", Category::Started),
        ("In Review", Category::Started),
        ("Closed", Category::Done),
    ];

    pub fn is_built_in(&self) -> bool {
        self.tracker == TrackerKind::Local
    }

    /// What to pass as `board` to mean this one.
    pub fn public_id(&self) -> &str {
        self.key.as_deref().filter(|_| !self.is_built_in()).unwrap_or(&self.name)
    }

    /// What a scope or a token holds this board by.
    pub fn lasting_id(&self) -> &str {
        self.tracker.lasting_id(self.public_id(), self.short_link.as_deref())
    }

    pub fn list(&self, id: ListId) -> Option<&List> {
        self.lists.iter().find(|list| list.id == id)
    }

    pub fn list_name(&self, id: ListId) -> &str {
        self.list(id).map_or("", |list| &list.name)
    }

    pub fn category(&self, id: ListId) -> Category {
        self.list(id).map_or(Category::Unstarted, |list| list.category)
    }

    pub fn open_lists(&self) -> impl Iterator<Item = &List> + Clone {
        self.lists.iter().filter(|list| list.is_open())
    }

    /// The first open list of a category. On a remote board a guess does not count: it could move the wrong card.
    pub(crate) fn first_list(&self, category: Category) -> Option<&List> {
        self.open_lists().find(|list| list.category == category && (self.is_built_in() || !list.guessed))
    }

    /// Where a card goes when no list is named.
    pub(crate) fn entry_list(&self) -> Result<&List> {
        let unstarted = self.open_lists().find(|list| matches!(list.category, Category::Backlog | Category::Unstarted));
        unstarted
            .or_else(|| self.open_lists().next())
            .ok_or_else(|| Error::invalid(format!("{} has no open list; {ADD_LIST}", self.name)))
    }

    /// By id, or by name. An open list wins over archived ones of the same name.
    pub fn find_list(&self, wanted: &str) -> Result<&List> {
        if let Some(list) = self.lists.iter().find(|list| list.public_id() == wanted.trim()) {
            return Ok(list);
        }
        let named = |list: &List| same_name(&list.name, wanted);
        let archived = !self.open_lists().any(named) && self.lists.iter().any(named);
        let choices = self.lists.iter().filter(|list| list.is_open() != archived);
        pick("list", wanted, choices, named, |list| (list.public_id(), list.name.clone()))
    }

    pub fn tag(&self, id: TagId) -> Option<&Tag> {
        self.tags.binary_search_by_key(&id, |tag| tag.id).ok().map(|at| &self.tags[at])
    }

    pub fn tags_of<'a>(&'a self, card: &'a CardState, kind: TagKind) -> impl Iterator<Item = &'a Tag> {
        card.tags.iter().filter_map(|id| self.tag(*id)).filter(move |tag| tag.kind == kind)
    }

    /// By id, name or handle, among `kinds`. One that is still on the board wins over one that has left.
    pub fn find_tag(&self, kinds: &[TagKind], wanted: &str) -> Result<&Tag> {
        let of_kind = self.tags.iter().filter(|tag| kinds.contains(&tag.kind));
        if let Some(tag) = of_kind.clone().find(|tag| tag.public_id() == wanted.trim()) {
            return Ok(tag);
        }
        // A tracker may hold both `bug` and `Bug`.
        let is_exact = |tag: &Tag| !tag.gone && tag.kind == TagKind::Label && tag.name == wanted.trim();
        let has_exact = !wanted.trim().is_empty() && of_kind.clone().any(is_exact);
        let called = |tag: &Tag| if has_exact { is_exact(tag) } else { tag.is_called(wanted) };
        let gone = !of_kind.clone().any(|tag| !tag.gone && called(tag)) && of_kind.clone().any(called);
        let what = if let [kind] = kinds { kind.word() } else { "group" };
        pick(what, wanted, of_kind.filter(|tag| tag.gone == gone), called, |tag| {
            let username = tag.handle.as_deref().filter(|_| tag.kind == TagKind::Member);
            (tag.public_id(), username.unwrap_or(tag.shown()).to_owned())
        })
    }

    /// As `find_tag`. `module:Docs` is only ever a module, and `current` is the cycle that is running.
    pub fn find_group(&self, wanted: &str, now: Time) -> Result<&Tag> {
        let of_kind = wanted
            .split_once(':')
            .and_then(|(kind, name)| Some((TagKind::GROUPS.chunks(1).find(|kinds| kinds[0].word() == kind)?, name)));
        let (kinds, wanted) = of_kind.unwrap_or((TagKind::GROUPS, wanted));
        self.find_tag(kinds, wanted).or_else(|error| {
            if !kinds.contains(&TagKind::Cycle) || !(same_name(wanted, "current") || same_name(wanted, "current cycle"))
            {
                return Err(error);
            }
            let none = || Error::unresolved(format!("{} has no current cycle; {LIST_GROUPS}", self.name));
            self.current_cycle(now).ok_or_else(none)
        })
    }

    pub fn current_cycle(&self, now: Time) -> Option<&Tag> {
        self.tags.iter().find(|tag| tag.is_current(now))
    }

    /// Neither the card nor its list is archived or gone.
    pub fn shows(&self, card: &CardState) -> bool {
        card.presence == Presence::Here && !card.archived && self.list(card.list).is_some_and(List::is_open)
    }

    /// Completed, or in a done list: trackers disagree on which of the two means finished.
    pub fn is_finished(&self, card: &CardState) -> bool {
        card.completed || self.category(card.list) == Category::Done
    }

    /// Finished or cancelled.
    pub fn is_closed(&self, card: &CardState) -> bool {
        card.completed || self.category(card.list).is_final()
    }

    /// Still to be done, so it holds up its parent and whatever it blocks.
    pub fn is_open(&self, card: &CardState) -> bool {
        card.presence == Presence::Here && !self.is_archived(card) && !self.is_closed(card)
    }

    /// A card's id as callers know it: its number here, or the tracker's key.
    pub fn card_id(&self, id: CardId, key: Option<&str>) -> String {
        key.filter(|_| !self.is_built_in()).map_or_else(|| id.to_string(), str::to_owned)
    }

    pub fn sort_lists(&mut self) {
        self.lists.sort_by(|a, b| a.position.total_cmp(&b.position).then(a.key.cmp(&b.key)).then(a.id.cmp(&b.id)));
    }
}

impl List {
    /// A list with no id or place yet, whose category is still to be guessed.
    pub fn named(name: &str) -> Self {
        Self {
            id: ListId::default(),
            key: None,
            name: name.to_owned(),
            position: 0.0,
            archived: false,
            gone: false,
            category: Category::Unstarted,
            guessed: true,
            wip_limit: None,
            is_default: false,
            color: None,
            description: None,
        }
    }

    pub fn is_open(&self) -> bool {
        !self.archived && !self.gone
    }

    pub fn public_id(&self) -> String {
        self.key.clone().unwrap_or_else(|| format!("list-{}", self.id))
    }
}

impl TagKind {
    pub const GROUPS: &[Self] = &[Self::Cycle, Self::Module, Self::Swimlane, Self::Category];

    /// A tracker lets a card be in only one of these at a time.
    pub fn is_exclusive(self) -> bool {
        matches!(self, Self::Cycle | Self::Swimlane | Self::Category)
    }
}

impl Tag {
    pub fn public_id(&self) -> String {
        self.key.clone().unwrap_or_else(|| format!("{}-{}", self.kind, self.id))
    }

    /// The name, or failing that the username or colour.
    pub fn shown(&self) -> &str {
        if self.name.is_empty() { self.handle.as_deref().unwrap_or_default() } else { &self.name }
    }

    /// A cycle that has begun and not ended.
    pub fn is_current(&self, now: Time) -> bool {
        let dates = self.facts.as_ref().filter(|_| self.kind == TagKind::Cycle && !self.gone);
        let zone = &jiff::tz::TimeZone::UTC;
        let dates = dates.and_then(|facts| facts.start.zip(facts.end));
        dates.is_some_and(|(start, end)| start.begins(zone) <= now && now <= end.ends(zone))
    }

    pub fn is_called(&self, wanted: &str) -> bool {
        let username = self.handle.as_deref().filter(|_| self.kind == TagKind::Member);
        same_name(self.shown(), wanted) || username.is_some_and(|name| same_name(name, wanted.trim_start_matches('@')))
    }
}
