//! What must hold of an export before it is stored, since people and scripts edit them.

use std::collections::HashMap;
use std::fmt::Display;
use std::hash::Hash;

use kanbridge_model::{Card, CardId, Error, ListId, Presence, Result, TagId, limits};

use super::Dump;
use crate::formats::loops;

pub(super) const MOST_GAPS: usize = 10_000;

/// The place of each thing of one kind, by its id.
struct Ids<T> {
    what: &'static str,
    places: HashMap<T, usize>,
}

impl<T: Copy + Eq + Hash + Display> Ids<T> {
    fn new(what: &'static str, ids: impl Iterator<Item = T>) -> Result<Self> {
        let mut places = HashMap::new();
        for (place, id) in ids.enumerate() {
            if places.insert(id, place).is_some() {
                return Err(Error::invalid(format!("more than one {what} has the id {id}")));
            }
        }
        Ok(Self { what, places })
    }

    fn know(&self, ids: impl IntoIterator<Item = T>) -> Result<()> {
        match ids.into_iter().find(|id| !self.places.contains_key(id)) {
            Some(id) => Err(Error::invalid(format!("the file has no {} {id}", self.what))),
            None => Ok(()),
        }
    }
}

pub(super) fn whole(dump: &Dump) -> Result<()> {
    let lists = Ids::new("list", dump.board.lists.iter().map(|list| list.id))?;
    let tags = Ids::new("tag", dump.board.tags.iter().map(|tag| tag.id))?;
    let cards = Ids::new("card", dump.cards.iter().map(|card| card.id))?;
    lists.know(dump.imported_lists.iter().map(|list| list.id)).map_err(|error| error.about("importedLists"))?;
    for card in dump.cards.iter().chain(&dump.imported_cards) {
        one_card(card, &lists, &tags, &cards).map_err(|error| error.about(format_args!("card {}", card.id)))?;
    }
    for (comment, place) in dump.comments.iter().zip(1..) {
        let checked =
            cards.know([comment.card]).and(tags.know(comment.author)).and(limits::text("the text", &comment.text));
        checked.map_err(|error| error.about(format_args!("comment {place}")))?;
    }
    for ((event, _), place) in dump.history.iter().zip(1..) {
        let checked = cards
            .know(event.card)
            .and(tags.know(event.actor))
            .and(lists.know(event.list.into_iter().chain(event.from)));
        checked.map_err(|error| error.about(format_args!("event {place} of the history")))?;
    }
    // A tracker may allow blockers to form a cycle, so an export may hold one. None allows it of parents.
    let parents: Vec<Vec<usize>> =
        dump.cards.iter().map(|card| card.parent.iter().map(|id| cards.places[id]).collect()).collect();
    match loops::find(&parents) {
        Some(cycle) => Err(Error::invalid(format!("card {} is a subtask of itself", dump.cards[cycle[0]].id))),
        None => Ok(()),
    }
}

fn one_card(card: &Card, lists: &Ids<ListId>, tags: &Ids<TagId>, cards: &Ids<CardId>) -> Result<()> {
    lists.know(Some(card.list).filter(|list| card.presence == Presence::Here || *list != ListId::default()))?;
    tags.know(card.tags.iter().copied())?;
    cards.know(card.blockers.iter().copied().chain(card.parent).chain([card.id]))?;
    limits::chars("the title", &card.title, limits::TITLE_CHARS)?;
    limits::text("the description", &card.description)?;
    card.points.map(limits::points).transpose().map(drop)
}
