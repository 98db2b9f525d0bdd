//! A board as columns. Counts cover every card, and each column holds only a window of them.
//!
//! A window is placed by a cursor, not an offset, so cards that come or go elsewhere in the column shift nothing.

use std::collections::HashMap;

use kanbridge_model::facts::{DaySummary, subtask_counts};
use kanbridge_model::search::Query;
use kanbridge_model::{Board, CardId, CardState, List, ListId, Presence, Result};
use kanbridge_store::Tx;

use super::filter::Sieve;
use super::{CardLink, Filters, Scene, Source};
use crate::page::{Key, cursor, ordinal, parse_cursor};
use crate::view::Number;
use crate::{Caller, Service, cache};

/// A window's cards at the top of a column, and on either side of a cursor.
const AT_TOP: usize = 24;
const EACH_SIDE: usize = 45;
/// A screenful, since a browser's first paint waits for every card. The page asks for more where that is too few.
const AT_FIRST: usize = 12;
/// Columns that nobody asked for are filled from the left until the page has this many cards.
const UNASKED_CARDS: usize = 120;
const MOST_BLOCKERS: usize = 3;

/// Where the viewer is looking.
#[derive(Debug, Default)]
pub struct Windows {
    /// Each list to fill, with the cursor of a card to fill it around.
    pub lists: HashMap<ListId, Option<String>>,
    /// The id of a card that must be in its column's window.
    pub reveal: Option<String>,
    /// Whether the page is only now opening.
    pub is_first: bool,
}

#[derive(Debug)]
pub struct BoardPage {
    pub scene: Scene,
    pub figures: Figures,
    pub columns: Vec<Column>,
    /// Archived ones count.
    pub has_cards: bool,
}

#[derive(Debug)]
pub struct Figures {
    pub active: usize,
    pub backlog_points: Number,
    pub closed_today: usize,
}

#[derive(Debug)]
pub struct Column {
    pub list: List,
    /// The cards in the list, and those of them that the filters admit.
    pub total: usize,
    pub matching: usize,
    pub points: Number,
    /// How many matching cards come before the window, and after it.
    pub above: usize,
    pub below: usize,
    pub tiles: Vec<Tile>,
    /// The id of the first card after the window.
    pub next: Option<String>,
}

#[derive(Debug)]
pub struct Tile {
    pub link: CardLink,
    pub state: CardState,
    pub cursor: String,
    pub parent: Option<CardLink>,
    /// The first few that are still open.
    pub blockers: Vec<CardLink>,
    /// How many are done, of how many.
    pub subtasks: (usize, usize),
    pub items: (usize, usize),
    /// Where the description matches a search that the title does not.
    pub snippet: Option<String>,
}

#[derive(Default)]
struct Pile<'a> {
    total: usize,
    points: f64,
    matching: Vec<(Key, &'a CardState)>,
}

struct Tiler<'a> {
    tx: &'a Tx<'a>,
    board: &'a Board,
    cards: &'a [CardState],
    subtasks: HashMap<CardId, (usize, usize)>,
    query: Option<Query>,
}

impl Service {
    pub fn board_columns(
        &self,
        caller: &Caller<'_>,
        board: Option<&str>,
        source: Source,
        filters: &Filters,
        windows: &Windows,
    ) -> Result<BoardPage> {
        self.on_stage(caller, board, source, |tx, head, scene| {
            let (board, cards) = (&*scene.board, self.card_states(tx, head)?);
            let piles = piles(board, &cards, &Sieve::new(tx, filters, board, &cards, &scene.now)?);
            let revealed =
                windows.reveal.as_ref().and_then(|id| cache::find(&cards, self.card_on(tx, board, id).ok()?));
            let tiler =
                Tiler { tx, board, cards: &cards, subtasks: subtask_counts(board, &cards), query: filters.query() };
            let at_top = if windows.is_first { AT_FIRST } else { AT_TOP };
            let (mut columns, mut shown) = (Vec::new(), 0);
            for (list, pile) in board.lists.iter().zip(piles).filter(|(list, _)| list.is_open()) {
                let (around, count) = match (revealed.filter(|card| card.list == list.id), windows.lists.get(&list.id))
                {
                    (Some(card), _) => (Some(key(card)), EACH_SIDE),
                    (None, Some(Some(cursor))) => (Some(parse_cursor(cursor)?), EACH_SIDE),
                    (None, Some(None)) => (None, AT_TOP),
                    (None, None) => (None, if shown < UNASKED_CARDS { at_top } else { 0 }),
                };
                shown += columns.push_mut(tiler.column(list, pile, around, count)?).tiles.len();
            }
            let day = DaySummary::of(board, &cards, &scene.now);
            let backlog_points = Number::total(day.backlog_points);
            let figures = Figures { active: day.active.len(), backlog_points, closed_today: day.closed.len() };
            let has_cards = cards.iter().any(|card| card.presence == Presence::Here);
            Ok(BoardPage { scene, figures, columns, has_cards })
        })
    }
}

/// One for each of the board's lists, in their order.
fn piles<'a>(board: &Board, cards: &'a [CardState], sieve: &Sieve<'_>) -> Vec<Pile<'a>> {
    let mut places: Vec<(ListId, usize)> = board.lists.iter().map(|list| list.id).zip(0..).collect();
    places.sort_unstable();
    let mut piles: Vec<Pile<'_>> = board.lists.iter().map(|_| Pile::default()).collect();
    for card in cards {
        let Ok(found) = places.binary_search_by_key(&card.list, |(list, _)| *list) else { continue };
        let (list, pile) = (&board.lists[places[found].1], &mut piles[places[found].1]);
        pile.total += usize::from(card.presence == Presence::Here && !card.archived);
        if sieve.admits(list, card) {
            pile.points += card.points.unwrap_or(0.0);
            pile.matching.push((key(card), card));
        }
    }
    piles
}

fn key(card: &CardState) -> Key {
    [ordinal(card.position), card.id.0, 0, 0]
}

impl Tiler<'_> {
    fn column(&self, list: &List, pile: Pile<'_>, around: Option<Key>, count: usize) -> Result<Column> {
        let Pile { total, points, matching: mut cards } = pile;
        let matching = cards.len();
        let rank = around.map_or(0, |around| cards.iter().filter(|(key, _)| *key < around).count());
        let (above, end) = (rank.saturating_sub(count), matching.min(rank + count));
        // Only the window is sorted, so a long column costs one pass.
        let next = (end < matching).then(|| cards.select_nth_unstable_by_key(end, |(key, _)| *key).1.1.id);
        cards.truncate(end);
        if above > 0 {
            cards.select_nth_unstable_by_key(above, |(key, _)| *key);
        }
        cards[above..].sort_unstable_by_key(|(key, _)| *key);
        Ok(Column {
            list: list.clone(),
            total,
            matching,
            points: Number::total(points),
            above,
            below: matching - end,
            tiles: cards[above..].iter().map(|(_, card)| self.tile(card)).collect::<Result<_>>()?,
            next: next.map(|id| self.link(id)).transpose()?.map(|link| link.id),
        })
    }

    fn tile(&self, state: &CardState) -> Result<Tile> {
        let card = self.tx.card_with_checklists(state.id)?;
        let unmatched = self.query.as_ref().filter(|query| query.matches(&card.title).is_empty());
        let snippet = unmatched.map(|query| self.tx.card(state.id).map(|card| query.snippet(&card.description)));
        let is_open = |id: &&CardId| cache::find(self.cards, **id).is_some_and(|card| self.board.is_open(card));
        let blockers = state.blockers.iter().filter(|_| self.board.is_open(state)).filter(is_open);
        Ok(Tile {
            link: CardLink::of(self.board, &card),
            cursor: cursor(key(state)),
            parent: state.parent.map(|id| self.link(id)).transpose()?,
            blockers: blockers.take(MOST_BLOCKERS).map(|id| self.link(*id)).collect::<Result<_>>()?,
            subtasks: self.subtasks.get(&state.id).copied().unwrap_or_default(),
            items: (card.items().filter(|item| item.checked).count(), card.items().count()),
            snippet: snippet.transpose()?.flatten(),
            state: card.state,
        })
    }

    fn link(&self, id: CardId) -> Result<CardLink> {
        CardLink::read(self.tx, self.board, id)
    }
}
