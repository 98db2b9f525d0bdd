//! A tracker that has no history of a whole board, and too low a rate limit to read a board afresh for each question.
//!
//! It hands out small pieces, one request each, and the service keeps track of which ones are due.

use std::time::Duration;

use kanbridge_model::record::{BoardRecord, CardRecord, EventRecord, Layout};
use kanbridge_model::{Board, Card, Result, Tag, TagKind, Time};

use crate::Call;

/// Cards name each other by short link here, and `board` is one that `board_record` has described.
pub trait Piecemeal: Send + Sync {
    fn board_record(&self, call: Call<'_>, key: &str) -> Result<BoardRecord>;
    fn layout_parts(&self, call: Call<'_>, board: &Board, parts: &[Part]) -> Result<Layout>;
    /// At least the cards updated `since`, by the tracker's clock; with `None`, all. Never archived ones.
    fn listing(&self, call: Call<'_>, board: &Board, since: Option<Time>) -> Result<Listing>;
    /// The key and short link of a card's board, and the card without its groups and blockers.
    /// An archived card is found only if it is `known`.
    fn bare_card(&self, call: Call<'_>, key: &str, known: Option<(&Board, &Card)>)
    -> Result<(BoardRecord, CardRecord)>;
    /// Oldest first, without comments.
    fn events(&self, call: Call<'_>, board: &Board, card: &Card) -> Result<Vec<EventRecord>>;
    fn comments(&self, call: Call<'_>, board: &Board, card: &Card) -> Result<Vec<EventRecord>>;
    fn relations(&self, call: Call<'_>, board: &Board, card: &Card) -> Result<Relations>;
    fn cards_in(&self, call: Call<'_>, board: &Board, group: &Tag) -> Result<Vec<String>>;

    /// Sets aside one request for a piece, unless that would crowd out the calls that are still to come.
    fn spare_request(&self, call: Call<'_>) -> bool;
    /// How long the rate limit will take to spare this many.
    fn time_for(&self, requests: usize, background: bool) -> Duration;
}

/// A part of a board's layout.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// Its own record.
    Board,
    Lists,
    Tags(TagKind),
}

impl Part {
    pub const GROUPS: &[Self] = &[Self::Tags(TagKind::Cycle), Self::Tags(TagKind::Module)];
    pub const NAMES: &[Self] = &[Self::Lists, Self::Tags(TagKind::Member), Self::Tags(TagKind::Label)];
    pub const ALL: &[Self] = &[
        Self::Board,
        Self::Lists,
        Self::Tags(TagKind::Member),
        Self::Tags(TagKind::Label),
        Self::GROUPS[0],
        Self::GROUPS[1],
    ];

    /// How the store knows it.
    pub fn number(self) -> i64 {
        match self {
            Self::Board => -2,
            Self::Lists => -1,
            Self::Tags(kind) => kind as i64,
        }
    }
}

#[derive(Debug, Default)]
pub struct Listing {
    pub cards: Vec<CardRecord>,
    /// How many the board has, when `cards` are not all of them.
    pub out_of: Option<usize>,
    /// The whole history of each card that nobody has touched since making it.
    pub births: Vec<EventRecord>,
}

#[derive(Debug, Default)]
pub struct Relations {
    pub blocked_by: Vec<RelatedCard>,
    pub blocks: Vec<RelatedCard>,
}

#[derive(Debug)]
pub struct RelatedCard {
    pub short_link: String,
    /// What to ask `bare_card` for.
    pub key: String,
}
