//! Cards. Saving one keeps its search entry and the reverse index of blockers in step.

use std::borrow::Cow;
use std::ops::{ControlFlow, RangeInclusive};

use kanbridge_model::advice::FIND_CARD;
use kanbridge_model::plan::{Place, Slot};
use kanbridge_model::search::{self, Query};
use kanbridge_model::{
    BoardId, Card, CardId, CardState, ChangeId, Error, Extras, ListId, Presence, Priority, Result, Standing, TagId,
    When,
};

use crate::Tx;
use crate::engine::{Row, damaged, json, params};
use crate::tx::Counter;

/// A card found by its source's key.
#[derive(Debug, Clone, Copy)]
pub struct KnownCard {
    pub id: CardId,
    pub board: BoardId,
    pub presence: Presence,
}

macro_rules! select_states {
    ($($rest:literal),+) => {
        concat!(
            "SELECT id, board_id, list_id, position, parent_id, points, flags, start, due, closed_at, claim, created_at,
                active_at, version, tags, blockers",
            $($rest),+
        )
    };
}

macro_rules! select_cards {
    ($texts:literal, $rest:literal) => {
        select_states!(
            ", key, short_link, url, title, extras",
            $texts,
            " FROM cards JOIN card_texts ON card_id = id ",
            $rest
        )
    };
    ($rest:literal) => {
        select_cards!(", estimate, checklists, links, description, html", $rest)
    };
}

/// The small enums of a card share one column, three bits each, in the order in which they are declared.
fn flags(card: &CardState) -> u32 {
    u32::from(card.archived)
        | (card.presence as u32) << 1
        | u32::from(card.completed) << 4
        | u32::from(card.placeholder) << 5
        | (card.priority as u32) << 6
        | (card.standing as u32) << 9
}

/// The condition on `flags` for a card whose presence is `Here`.
macro_rules! is_here {
    () => {
        "flags & 14 = 0"
    };
}
pub(crate) use is_here;

/// Here and not archived, so it takes up a place in its list.
macro_rules! has_place {
    () => {
        "flags & 15 = 0"
    };
}

fn flag<T: Copy>(all: &[T], flags: u32, shift: u32) -> Result<T> {
    all.get((flags >> shift & 7) as usize).copied().ok_or_else(|| damaged("a card's flags"))
}

fn state(row: &mut Row<'_>) -> Result<CardState> {
    let (id, board, list) = (row.take()?, row.take()?, row.take::<Option<ListId>>()?.unwrap_or_default());
    let (position, parent, points, flags) = (row.take()?, row.take()?, row.take()?, row.take::<u32>()?);
    let when = |row: &mut Row<'_>| row.take::<Option<Cow<'_, str>>>()?.map(|text| text.parse::<When>()).transpose();
    Ok(CardState {
        id,
        board,
        list,
        position,
        parent,
        points,
        archived: flags & 1 != 0,
        presence: flag(Presence::ALL, flags, 1)?,
        completed: flags >> 4 & 1 != 0,
        placeholder: flags >> 5 & 1 != 0,
        priority: flag(Priority::ALL, flags, 6)?,
        standing: flag(Standing::ALL, flags, 9)?,
        start: when(row)?,
        due: when(row)?,
        closed_at: row.take()?,
        claim: row.json()?,
        created_at: row.take()?,
        active_at: row.take()?,
        version: row.take()?,
        tags: row.json::<Vec<TagId>>()?,
        blockers: row.json()?,
    })
}

fn brief(row: &mut Row<'_>) -> Result<Card> {
    let state = state(row)?;
    Ok(Card {
        state,
        key: row.take()?,
        short_link: row.take()?,
        url: row.take()?,
        title: row.take()?,
        extras: row.json()?,
        ..Card::default()
    })
}

fn full(mut row: Row<'_>) -> Result<Card> {
    let brief = brief(&mut row)?;
    let (estimate, checklists, links) = (row.take()?, row.json()?, row.json()?);
    Ok(Card { estimate, checklists, links, description: row.take()?, html: row.take()?, ..brief })
}

fn list_or_null<T: serde::Serialize>(items: &[T]) -> Result<Option<String>> {
    (!items.is_empty()).then(|| json(&items)).transpose()
}

fn missing(id: CardId) -> Error {
    Error::unresolved(format!("there is no card #{id}; {FIND_CARD}"))
}

impl Tx<'_> {
    pub fn card(&self, id: CardId) -> Result<Card> {
        self.one(select_cards!("WHERE id = ?1"), params![id], full)?.ok_or_else(|| missing(id))
    }

    /// With its title, but no description, checklists or links.
    pub fn brief_card(&self, id: CardId) -> Result<Card> {
        self.one(select_cards!("", "WHERE id = ?1"), params![id], |mut row| brief(&mut row))?.ok_or_else(|| missing(id))
    }

    /// Brief, but for its checklists.
    pub fn card_with_checklists(&self, id: CardId) -> Result<Card> {
        let read = |mut row: Row<'_>| brief(&mut row).and_then(|card| Ok(Card { checklists: row.json()?, ..card }));
        self.one(select_cards!(", checklists", "WHERE id = ?1"), params![id], read)?.ok_or_else(|| missing(id))
    }

    pub fn cards(&self, board: BoardId) -> Result<Vec<Card>> {
        self.all(select_cards!("WHERE board_id = ?1"), params![board], full)
    }

    pub fn card_states_since(&self, board: BoardId, change: ChangeId) -> Result<Vec<CardState>> {
        let sql = select_states!(" FROM cards WHERE board_id = ?1 AND seq > ?2");
        self.all(sql, params![board, change], |mut row| state(&mut row))
    }

    pub fn has_cards(&self, board: BoardId) -> Result<bool> {
        Ok(self.one("SELECT 1 FROM cards WHERE board_id = ?1 LIMIT 1", params![board], |_| Ok(()))?.is_some())
    }

    /// On any board.
    pub fn cards_keyed(&self, key_or_short_link: &str) -> Result<Vec<KnownCard>> {
        let sql =
            "SELECT id, board_id, flags FROM card_texts JOIN cards ON id = card_id WHERE key = ?1 OR short_link = ?1";
        self.all(sql, params![key_or_short_link], |mut row| {
            Ok(KnownCard { id: row.take()?, board: row.take()?, presence: flag(Presence::ALL, row.take()?, 1)? })
        })
    }

    pub fn card_keys(&self, board: BoardId) -> Result<Vec<String>> {
        let sql = concat!(
            "SELECT key FROM cards JOIN card_texts ON card_id = id
            WHERE board_id = ?1 AND key IS NOT NULL AND ",
            is_here!()
        );
        self.all(sql, params![board], |mut row| row.take())
    }

    pub fn children(&self, parent: CardId) -> Result<Vec<CardId>> {
        let sql = concat!("SELECT id FROM cards WHERE parent_id = ?1 AND ", is_here!(), " ORDER BY abs(id)");
        self.all(sql, params![parent], |mut row| row.take())
    }

    /// The cards that wait for `blocker`.
    pub fn waiting_for(&self, blocker: CardId) -> Result<Vec<CardId>> {
        self.all("SELECT card_id FROM blocks WHERE blocker_id = ?1 ORDER BY card_id", params![blocker], |mut row| {
            row.take()
        })
    }

    pub fn cards_in_list(&self, list: ListId) -> Result<Vec<CardId>> {
        self.all(concat!("SELECT id FROM cards WHERE list_id = ?1 AND ", is_here!()), params![list], |mut row| {
            row.take()
        })
    }

    /// What surrounds a place among the visible cards of a list.
    pub fn slot(&self, list: ListId, place: Place, moving: CardId, following: usize) -> Result<Slot> {
        let placed = |mut row: Row<'_>| Ok((row.take()?, row.take()?));
        let before = |position: f64, id: CardId| {
            let sql = concat!(
                "SELECT position FROM cards WHERE list_id = ?1 AND ",
                has_place!(),
                " AND id <> ?2
                AND position <= ?3 AND (position < ?3 OR id < ?4) ORDER BY position DESC LIMIT 1"
            );
            self.one(sql, params![list, moving, position, id], |mut row| row.take())
        };
        let from = |position: f64, id: CardId, skip: usize| {
            let sql = concat!(
                "SELECT id, position FROM cards WHERE list_id = ?1 AND ",
                has_place!(),
                " AND id <> ?2
                AND position >= ?3 AND (position > ?3 OR id >= ?4) ORDER BY position, id LIMIT ?5 OFFSET ?6"
            );
            self.all(sql, params![list, moving, position, id, following, skip], placed)
        };
        let following: Vec<(CardId, f64)> = match place {
            Place::Index(index) => from(f64::MIN, CardId(0), index)?,
            Place::Before(next) => match self.brief_card(next)? {
                // The card that was pointed at may have left the list since.
                next if next.list == list => from(next.position, next.id, 0)?,
                _ => Vec::new(),
            },
            Place::Bottom => Vec::new(),
        };
        let (id, position) = following.first().copied().unwrap_or((CardId(0), f64::MAX));
        Ok(Slot { previous: before(position, id)?, following })
    }

    pub fn new_card_id(&self, built_in: bool) -> Result<CardId> {
        Ok(CardId(if built_in { self.next(Counter::Card)? } else { -self.next(Counter::MirroredCard)? }))
    }

    /// `stored` is the card as the store has it now, so that only what differs is written.
    pub fn save_card(&self, stored: Option<&Card>, card: &Card) -> Result<()> {
        self.save_card_state(&card.state)?;
        let blank = Card::default();
        let old = stored.unwrap_or(&blank);
        let words_differ = (&old.title, &old.description) != (&card.title, &card.description);
        if stored.is_none()
            || words_differ
            || old.extras != card.extras
            || (&old.short_link, &old.url, &old.estimate) != (&card.short_link, &card.url, &card.estimate)
            || (&old.checklists, &old.links, &old.html) != (&card.checklists, &card.links, &card.html)
        {
            let (checklists, links) = (list_or_null(&card.checklists)?, list_or_null(&card.links)?);
            let extras = (card.extras != Extras::default()).then(|| json(&card.extras)).transpose()?;
            self.execute(
                "INSERT INTO card_texts (card_id, key, short_link, url, title, estimate, checklists, links, description,
                        html, extras)
                    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
                    ON CONFLICT (card_id) DO UPDATE SET short_link = ?3, url = ?4, title = ?5, estimate = ?6,
                        checklists = ?7, links = ?8, description = ?9, html = ?10, extras = ?11",
                params![card.id, card.key, card.short_link, card.url, card.title, card.estimate, checklists, links,
                    card.description, card.html, extras],
            )?;
        }
        if card.presence == Presence::Here && (words_differ || old.presence != Presence::Here) {
            self.connection.index(card.id, Some((&search::fold(&card.title), &search::fold(&card.description))))?;
        }
        for gone in old.blockers.iter().filter(|blocker| !card.blockers.contains(blocker)) {
            self.execute("DELETE FROM blocks WHERE blocker_id = ?1 AND card_id = ?2", params![gone, card.id])?;
        }
        for added in card.blockers.iter().filter(|blocker| !old.blockers.contains(blocker)) {
            self.execute("INSERT INTO blocks (blocker_id, card_id) VALUES (?1, ?2)", params![added, card.id])?;
        }
        Ok(())
    }

    pub fn rekey_card(&self, id: CardId, key: &str) -> Result<()> {
        self.execute("UPDATE card_texts SET key = ?2, url = NULL WHERE card_id = ?1", params![id, key])
    }

    /// For a change that leaves the text and the blockers alone.
    pub fn save_card_state(&self, card: &CardState) -> Result<()> {
        let seq = self.touch(card.board, false)?;
        let list = Some(card.list).filter(|list| *list != ListId::default());
        let (start, due) = (card.start.map(|when| when.to_string()), card.due.map(|when| when.to_string()));
        let claim = card.claim.as_ref().map(json).transpose()?;
        let (tags, blockers) = (list_or_null(&card.tags)?, list_or_null(&card.blockers)?);
        let CardState { id, board, position, parent, points, closed_at, created_at, active_at, version, .. } = card;
        self.execute(
            "INSERT INTO cards (id, board_id, list_id, position, parent_id, points, flags, start, due, closed_at, claim,
                    created_at, active_at, version, tags, blockers, seq)
                VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17)
                ON CONFLICT (id) DO UPDATE SET list_id = ?3, position = ?4, parent_id = ?5, points = ?6, flags = ?7,
                    start = ?8, due = ?9, closed_at = ?10, claim = ?11, created_at = ?12, active_at = ?13,
                    version = ?14, tags = ?15, blockers = ?16, seq = ?17",
            params![
                id, board, list, position, parent, points, flags(card), start, due, closed_at, claim, created_at,
                active_at, version, tags, blockers, seq
            ],
        )
    }

    /// The card as its last import had it, if it has been edited here.
    pub fn imported_card(&self, id: CardId) -> Result<Option<Card>> {
        self.one("SELECT card FROM imported_cards WHERE card_id = ?1", params![id], |mut row| row.json())
    }

    /// Keeps an earlier copy unless told to `replace` it.
    pub fn save_imported_card(&self, card: &Card, replace: bool) -> Result<()> {
        if !replace && self.count("SELECT count(*) FROM imported_cards WHERE card_id = ?1", params![card.id])? > 0 {
            return Ok(());
        }
        self.execute(
            "INSERT INTO imported_cards (card_id, card) VALUES (?1, ?2) ON CONFLICT (card_id) DO UPDATE SET card = ?2",
            params![card.id, json(card)?],
        )
    }

    /// Each match among `cards`, with its relevance; higher is better.
    pub fn search(
        &self,
        query: &Query,
        cards: RangeInclusive<CardId>,
        mut visit: impl FnMut(CardId, f64),
    ) -> Result<()> {
        if query.terms.is_empty() {
            return Ok(());
        }
        self.connection.search(query, cards, &mut |mut row| {
            visit(row.take()?, row.take()?);
            Ok(ControlFlow::Continue(()))
        })
    }
}
