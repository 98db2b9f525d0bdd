//! What a tracker reports of one part of a layout, one group or one card at a time.

use std::collections::{HashMap, HashSet};

use kanbridge_model::record::{CardRecord, EventRecord, Layout};
use kanbridge_model::{Card, CardId, CardState, Field, Kinds, Piece, Presence, Result, TagId, TagKind};
use kanbridge_trackers::Part;

use super::Ingest;
use super::events::EventTally;

impl Ingest<'_> {
    pub(crate) fn layout_parts(&mut self, layout: &Layout, parts: &[Part]) -> Result<()> {
        let live =
            |ingest: &Self| ingest.board.tags.iter().filter(|tag| !tag.gone).map(|tag| tag.id).collect::<Vec<_>>();
        let before = live(self);
        for part in parts {
            match part {
                Part::Board => self.describe(&layout.board)?,
                Part::Lists => drop(self.lists(layout)?),
                Part::Tags(kind) => self.tags(layout, &[*kind])?,
            }
        }
        // Deleting a label or group takes it off its cards without updating them.
        let is_deleted = |id: &TagId| self.board.tag(*id).is_some_and(|tag| tag.gone && tag.kind != TagKind::Member);
        let deleted: Vec<TagId> = before.into_iter().filter(is_deleted).collect();
        if !deleted.is_empty() {
            for card in self.tx.card_states_since(self.board.id, Default::default())? {
                let carried = deleted.iter().filter(|tag| card.tags.contains(tag));
                carried.clone().try_for_each(|tag| self.set(card.id, Field::Tag(*tag, false)))?;
            }
        }
        Ok(())
    }

    /// With `all`, a card that is missing has vanished, unless it is known to be archived.
    pub(crate) fn listed_cards(
        &mut self,
        records: Vec<CardRecord>,
        all: bool,
        is_newer: impl Fn(CardId) -> bool,
    ) -> Result<()> {
        if all {
            let listed: HashSet<String> = records.iter().map(|record| record.key.clone()).collect();
            let stays = |card: &Card| card.archived && !card.key.as_ref().is_some_and(|key| listed.contains(key));
            return self.all_cards(records, |card| is_newer(card.id) || stays(card), || Ok(())).map(drop);
        }
        // Oldest first, as a whole listing has them.
        for record in records.into_iter().rev() {
            if !self.known_card(&record.key)?.is_some_and(|(id, _)| is_newer(id)) {
                self.one_card(record)?;
            }
        }
        Ok(())
    }

    /// Each is the whole history of its card, as of the update that was just listed.
    pub(crate) fn births(&mut self, births: Vec<EventRecord>) -> Result<()> {
        for birth in births {
            let Some((id, _)) = self.known_card(birth.card.as_deref().unwrap_or_default())? else { continue };
            let card = self.tx.brief_card(id)?;
            let is_as_listed = self.board.list(card.list).is_some_and(|list| list.key == birth.list);
            if is_as_listed && self.tx.reading(self.board.id, Piece::Events, id.0)?.is_none() {
                self.card_history(id, Piece::Events, &[birth])?;
                self.tx.save_reading(self.board.id, Piece::Events, id.0, card.active_at.0)?;
            }
        }
        Ok(())
    }

    /// `records` are all of the card's comments, or all of its other events.
    pub(crate) fn card_history(&mut self, id: CardId, piece: Piece, records: &[EventRecord]) -> Result<()> {
        let mut stored: HashMap<_, _> = self.tx.keyed_events(id)?.into_iter().collect();
        stored.retain(|_, event| event.kinds.has(Kinds::COMMENTED) == (piece == Piece::Comments));
        for record in records {
            let known = record.detail.key.as_ref().and_then(|key| stored.remove(key));
            let mut record = record.clone();
            let list = record.list.as_ref().and_then(|key| self.board.list(*self.lists.get(key)?));
            record.detail.list_name = record.detail.list_name.or(list.map(|list| list.name.clone()));
            self.event(record, known, &mut EventTally::default())?;
        }
        for event in stored.into_values().filter(|event| !event.erased) {
            self.tx.mark_erased(self.board.id, event.id, true)?;
        }
        if piece == Piece::Comments { self.comments(id, records) } else { self.revive_if_archived(id, records) }
    }

    /// A card that has vanished from the listing was archived if its history ends so.
    fn revive_if_archived(&mut self, id: CardId, events: &[EventRecord]) -> Result<()> {
        let (card, last) = (self.tx.brief_card(id)?, |kinds| events.iter().rfind(|event| event.kinds.has(kinds)));
        let is_archived = last(Kinds::ARCHIVED | Kinds::RESTORED).is_some_and(|event| event.kinds.has(Kinds::ARCHIVED));
        if card.presence != Presence::Absent || !is_archived {
            return Ok(());
        }
        let list = last(Kinds::MOVED).and_then(|event| event.list.as_deref());
        let list = list.map_or(Ok(card.list), |list| self.list_id(list, None))?;
        let completed = self.board.category(list) == kanbridge_model::Category::Done;
        self.mark(CardState { archived: true, list, completed, ..card.state }, card.key.as_deref(), Presence::Here)
    }

    /// Says whether the mirror has all of `members`. An archived card is in no group's list, and keeps its groups.
    pub(crate) fn group_members(&mut self, group: TagId, members: &[String], cards: &[CardState]) -> Result<bool> {
        let ids = self.ids_of(members)?;
        let kind = self.board.tag(group).map(|group| group.kind).filter(|kind| kind.is_exclusive());
        for card in cards.iter().filter(|card| !card.archived && card.tags.contains(&group) != ids.contains(&card.id)) {
            let (joins, others) =
                (ids.contains(&card.id), kind.iter().flat_map(|kind| self.board.tags_of(card, *kind)));
            others.filter(|_| joins).try_for_each(|other| self.set(card.id, Field::Tag(other.id, false)))?;
            self.set(card.id, Field::Tag(group, joins))?;
        }
        Ok(ids.len() == members.iter().collect::<HashSet<_>>().len())
    }

    /// Both ends of a card's relations.
    pub(crate) fn blockers(&mut self, id: CardId, blockers: &[String], blocked: &[String]) -> Result<()> {
        let blockers = blockers.iter().map(|key| Ok(self.card_id(key, None)?.0)).collect::<Result<HashSet<_>>>()?;
        for blocker in self.tx.brief_card(id)?.blockers.iter().chain(&blockers) {
            self.set(id, Field::Blocker(*blocker, blockers.contains(blocker)))?;
        }
        let blocked = self.ids_of(blocked)?;
        for other in self.tx.waiting_for(id)?.iter().chain(&blocked) {
            self.set(*other, Field::Blocker(id, blocked.contains(other)))?;
        }
        Ok(())
    }

    fn ids_of(&mut self, keys: &[String]) -> Result<HashSet<CardId>> {
        keys.iter().filter_map(|key| self.known_card(key).transpose()).map(|known| Ok(known?.0)).collect()
    }

    /// The version stays: this may only be the first time that the mirror learns of it.
    fn set(&self, id: CardId, value: Field) -> Result<()> {
        let stored = self.tx.card(id)?;
        let mut card = stored.clone();
        card.set(value);
        if card == stored { Ok(()) } else { self.tx.save_card(Some(&stored), &card) }
    }
}
