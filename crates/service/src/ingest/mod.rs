//! Storing what a tracker or a file reports. Imports and mirrors go through the same code.

mod cards;
mod events;
mod layout;
mod links;
mod pieces;
mod reuse;
mod surroundings;

use std::collections::HashMap;

pub use cards::Kept;
pub(crate) use cards::settle_closing_times;
use kanbridge_model::{
    Board, BoardId, Card, CardId, CardState, List, ListId, Presence, Result, Tag, TagId, TagKind, Time,
};
use kanbridge_store::Tx;

use crate::Service;
use crate::flow::Look;

/// Turns a source's keys into the store's ids, making a stand-in for whatever history names and the board lacks.
pub(crate) struct Ingest<'a> {
    tx: &'a Tx<'a>,
    pub board: Board,
    lists: HashMap<String, ListId>,
    tags: HashMap<TagKind, HashMap<String, TagId>>,
    cards: HashMap<String, (CardId, Presence)>,
    /// `cards` holds every card of the board, so a miss needs no query.
    knows_all_cards: bool,
    /// Set when the cards come from a tracker, so that what was seen is kept.
    look: Option<Look>,
}

impl<'a> Ingest<'a> {
    pub(crate) fn new(tx: &'a Tx<'a>, board: BoardId) -> Result<Self> {
        let knows_all_cards = !tx.has_cards(board)?;
        let board = tx.board(board)?;
        let lists = board.lists.iter().filter_map(|list| Some((list.key.clone()?, list.id))).collect();
        let mut tags: HashMap<TagKind, HashMap<String, TagId>> = HashMap::new();
        for tag in &board.tags {
            tags.entry(tag.kind).or_default().extend(tag.key.clone().map(|key| (key, tag.id)));
        }
        Ok(Self { tx, board, lists, tags, cards: HashMap::new(), knows_all_cards, look: None })
    }

    /// For cards that a tracker reported at `at`. Not for a layout, which would store the settings' categories.
    pub(crate) fn looking(service: &Service, tx: &'a Tx<'a>, board: BoardId, at: Time) -> Result<Self> {
        let mut ingest = Self { look: Some(Look::new(tx, board, at)?), ..Self::new(tx, board)? };
        service.settings.policy(ingest.board.tracker).categorise(&mut ingest.board);
        Ok(ingest)
    }

    fn list_id(&mut self, key: &str, name: Option<&str>) -> Result<ListId> {
        if let Some(id) = self.lists.get(key) {
            return Ok(*id);
        }
        let list = unlisted(self.tx.next_list()?, key, name.unwrap_or(""));
        self.save_list(list.clone()).map(|()| list.id)
    }

    fn save_list(&mut self, list: List) -> Result<()> {
        if self.board.list(list.id) != Some(&list) {
            self.tx.save_list(self.board.id, &list)?;
            self.lists.extend(list.key.clone().map(|key| (key, list.id)));
            self.board.lists.retain(|other| other.id != list.id);
            self.board.lists.push(list);
        }
        Ok(())
    }

    fn known_tag(&self, kind: TagKind, key: &str) -> Option<&Tag> {
        self.board.tag(*self.tags.get(&kind)?.get(key)?)
    }

    fn tag_id(&mut self, kind: TagKind, key: &str) -> Result<TagId> {
        if let Some(tag) = self.known_tag(kind, key) {
            return Ok(tag.id);
        }
        let tag = Tag {
            id: self.tx.next_tag()?,
            kind,
            key: Some(key.into()),
            name: String::new(),
            handle: None,
            gone: true,
            facts: None,
        };
        self.save_tag(tag.clone()).map(|()| tag.id)
    }

    fn save_tag(&mut self, tag: Tag) -> Result<()> {
        let place = self.board.tags.binary_search_by_key(&tag.id, |tag| tag.id);
        if place.is_ok_and(|at| self.board.tags[at] == tag) {
            return Ok(());
        }
        self.tx.save_tag(self.board.id, &tag)?;
        self.tags.entry(tag.kind).or_default().extend(tag.key.clone().map(|key| (key, tag.id)));
        match place {
            Ok(at) => self.board.tags[at] = tag,
            Err(at) => self.board.tags.insert(at, tag),
        }
        Ok(())
    }

    fn known_card(&mut self, key: &str) -> Result<Option<(CardId, Presence)>> {
        if !self.knows_all_cards && !self.cards.contains_key(key) {
            let known = self.tx.cards_keyed(key)?.into_iter().find(|card| card.board == self.board.id);
            self.cards.extend(known.map(|card| (key.to_owned(), (card.id, card.presence))));
        }
        Ok(self.cards.get(key).copied())
    }

    fn card_id(&mut self, key: &str, title: Option<&str>) -> Result<(CardId, Presence)> {
        if let Some(known) = self.known_card(key)? {
            return Ok(known);
        }
        let id = self.tx.new_card_id(self.board.is_built_in())?;
        let state = CardState { id, board: self.board.id, presence: Presence::Absent, ..CardState::default() };
        self.tx.save_card(
            None,
            &Card { state, key: Some(key.into()), title: title.unwrap_or("").into(), ..Card::default() },
        )?;
        self.cards.insert(key.to_owned(), (id, Presence::Absent));
        Ok((id, Presence::Absent))
    }
}

/// A list that the source has named, and is not yet known to have.
fn unlisted(id: ListId, key: &str, name: &str) -> List {
    List { id, key: Some(key.into()), gone: true, ..List::named(name) }
}
