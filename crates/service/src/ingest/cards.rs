//! A source's cards. Present state always comes from these, never from replaying events.

use std::collections::HashMap;
use std::ops::ControlFlow;

use kanbridge_model::facts::ClosingTimes;
use kanbridge_model::merge::merge;
use kanbridge_model::record::CardRecord;
use kanbridge_model::{
    Board, Card, CardId, CardState, Category, Field, Kinds, List, Presence, Result, Span, Standing, TagKind,
};
use kanbridge_store::{Scan, Tx};
use serde::Serialize;

use super::Ingest;

#[derive(Debug, Default)]
pub(crate) struct CardTally {
    pub added: usize,
    pub updated: usize,
    pub removed: usize,
    pub kept: Vec<Kept>,
    pub notes: Vec<String>,
}

/// A local edit that stands although the source says otherwise.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Kept {
    pub what: String,
    pub field: &'static str,
}

impl Ingest<'_> {
    /// `records` are all of the source's cards. A stored card that `is_newer` than them is left alone.
    pub(crate) fn all_cards(
        &mut self,
        mut records: Vec<CardRecord>,
        is_newer: impl Fn(&Card) -> bool,
        mut progress: impl FnMut() -> Result<()>,
    ) -> Result<CardTally> {
        records.iter().try_for_each(|record| self.retire_predecessor(&record.key, record.created_at))?;
        let (mut stored, mut tally) = (self.tx.cards(self.board.id)?, CardTally::default());
        if self.board.is_built_in() && !stored.is_empty() {
            let by_key: HashMap<_, _> = records.iter().map(|record| (&record.key, record)).collect();
            for card in &mut stored {
                if let Some(record) = card.key.as_ref().and_then(|key| by_key.get(key).copied()) {
                    tally.notes.extend(self.free_reused_key(card, record)?);
                }
            }
        }
        self.cards.extend(stored.iter().filter_map(|card| Some((card.key.clone()?, (card.id, card.presence)))));
        self.knows_all_cards = true;
        // Numbers are given out first, in the source's order, since a card may name a later one as its parent.
        for record in &records {
            if !self.cards.contains_key(&record.key) {
                self.number(&record.key)?;
            }
        }
        if self.board.is_built_in() {
            tally.notes.extend(self.refuse_clashing_links(&mut records, &stored)?);
        }
        let mut stored: HashMap<String, Card> =
            stored.into_iter().filter_map(|card| Some((card.key.clone()?, card))).collect();
        for mut record in records {
            progress()?;
            let comments = record.comments.take();
            match stored.remove(&record.key) {
                Some(card) if is_newer(&card) => {}
                card => {
                    let id = self.put_card(record, card, &mut tally)?;
                    comments.map_or(Ok(()), |comments| self.comments(id, &comments))?;
                }
            }
        }
        let mut missing: Vec<Card> =
            stored.into_values().filter(|card| card.presence == Presence::Here && !is_newer(card)).collect();
        missing.sort_by_key(|card| card.id);
        for card in missing {
            if self.is_used_here(&card)? {
                self.remember_dropped(&card)?;
                tally.kept.push(Kept { what: card.mention(), field: "existence" });
            } else {
                tally.removed += 1;
                self.mark(card.state, card.key.as_deref(), Presence::Absent)?;
            }
        }
        if self.board.is_built_in() {
            self.keep_lists_in_use()?;
        }
        Ok(tally)
    }

    pub(crate) fn one_card(&mut self, record: CardRecord) -> Result<CardId> {
        self.retire_predecessor(&record.key, record.created_at)?;
        let stored = self.known_card(&record.key)?.map(|(id, _)| self.tx.card(id)).transpose()?;
        if stored.is_none() {
            self.number(&record.key)?;
        }
        self.put_card(record, stored, &mut CardTally::default())
    }

    /// Gives an id to a card that is about to be stored.
    fn number(&mut self, key: &str) -> Result<()> {
        self.cards.insert(key.to_owned(), (self.tx.new_card_id(self.board.is_built_in())?, Presence::Here));
        Ok(())
    }

    fn put_card(&mut self, record: CardRecord, stored: Option<Card>, tally: &mut CardTally) -> Result<CardId> {
        let mut card = self.converted(record, stored.as_ref())?;
        if let Some(stored) = &stored {
            if self.board.is_built_in() {
                card = self.merged(stored, card, &mut tally.kept)?;
            }
            if card.list != stored.list {
                // Someone moved it, which ends a withholding and, outside the started lists, a claim.
                card.standing = Standing::Usual;
                let out_of_work = self.board.list(card.list).is_some_and(|list| list.category != Category::Started);
                card.claim = card.claim.take().filter(|_| !out_of_work);
            }
            if *stored == card {
                return Ok(card.id);
            }
        }
        let was_here = stored.as_ref().filter(|stored| stored.presence == Presence::Here);
        let edited = was_here.is_none_or(|old| !old.edits_to(&card).is_empty() || old.checklists != card.checklists);
        card.version += i64::from(edited);
        *if was_here.is_some() { &mut tally.updated } else { &mut tally.added } += usize::from(edited);
        self.cards.extend(card.key.clone().map(|key| (key, (card.id, Presence::Here))));
        self.tx.save_card(stored.as_ref(), &card)?;
        self.keep_sighting(stored.as_ref().map(|stored| &stored.state), &card).map(|()| card.id)
    }

    /// The card as the source has it, with what only the store knows carried over.
    fn converted(&mut self, record: CardRecord, stored: Option<&Card>) -> Result<Card> {
        let blank = Card::default();
        let stored = stored.unwrap_or(&blank);
        let mut tags = record.tags.iter().map(|(kind, key)| self.tag_id(*kind, key)).collect::<Result<Vec<_>>>()?;
        let mut blockers =
            record.blockers.iter().map(|key| Ok(self.card_id(key, None)?.0)).collect::<Result<Vec<_>>>()?;
        if record.groups_unread {
            let groups = TagKind::GROUPS.iter().flat_map(|kind| self.board.tags_of(stored, *kind));
            tags.extend(groups.map(|group| group.id));
        }
        if record.blockers_unread {
            blockers.clone_from(&stored.blockers);
        }
        tags.sort_unstable();
        tags.dedup();
        blockers.sort_unstable();
        blockers.dedup();
        let list = self.list_id(&record.list, None)?;
        let closed_at = match self.board.tracker.capabilities().forgets {
            // The record has the time of the card's last move or closing, finished or not.
            true if record.completed && !stored.completed => record.closed_at,
            true => stored
                .closed_at
                .or(record.closed_at.filter(|_| record.completed || self.board.category(list) == Category::Done)),
            false if record.completed && !stored.completed && !self.board.is_built_in() => {
                record.closed_at.or(stored.closed_at)
            }
            false => stored.closed_at.or(record.closed_at),
        };
        let state = CardState {
            id: self.card_id(&record.key, None)?.0,
            board: self.board.id,
            list,
            position: record.position,
            parent: record.parent.map(|key| self.card_id(&key, None)).transpose()?.map(|(id, _)| id),
            points: record.points,
            priority: record.priority,
            start: record.start,
            due: record.due,
            completed: record.completed,
            closed_at,
            archived: record.archived,
            presence: Presence::Here,
            placeholder: record.placeholder,
            standing: stored.standing,
            claim: stored.claim.clone(),
            created_at: record.created_at,
            active_at: record.active_at,
            version: stored.version,
            tags,
            blockers,
        };
        Ok(Card {
            state,
            key: Some(record.key),
            short_link: record.short_link,
            url: record.url,
            title: record.title,
            html: if record.description.is_some() { record.html } else { stored.html.clone() },
            description: record.description.unwrap_or_else(|| stored.description.clone()),
            estimate: record.estimate,
            extras: record.extras,
            checklists: record.checklists.unwrap_or_else(|| stored.checklists.clone()),
            links: record.links.unwrap_or_else(|| stored.links.clone()),
        })
    }

    fn merged(&self, local: &Card, incoming: Card, kept: &mut Vec<Kept>) -> Result<Card> {
        let base = self.tx.imported_card(local.id)?;
        let mut card = incoming.clone();
        let mut fields = Vec::new();
        if let Some(base) = &base {
            let merged = merge(base, local, &incoming);
            (card, fields) = (merged.card, merged.kept.iter().map(Field::name).collect());
        }
        if self.breaks_subtask_rule(local, &card)? {
            (card.list, card.position, card.completed, card.archived) =
                (local.list, local.position, local.completed, local.archived);
            fields.push("status");
        }
        if base.is_some() || !fields.is_empty() {
            self.tx.save_imported_card(&incoming, true)?;
        }
        fields.dedup();
        kept.extend(fields.into_iter().map(|field| Kept { what: local.mention(), field }));
        Ok(card)
    }

    /// The source knows nothing of subtasks made here, so it may not close their parent or reopen them.
    fn breaks_subtask_rule(&self, local: &Card, card: &Card) -> Result<bool> {
        let board = &self.board;
        if board.is_closed(card) && !board.is_closed(local) {
            for child in self.tx.children(card.id)? {
                let child = self.tx.brief_card(child)?;
                if board.is_open(&child) && self.is_local(&child)? {
                    return Ok(true);
                }
            }
        }
        match card.parent.filter(|_| board.is_open(card) && !board.is_open(local)) {
            Some(parent) if self.is_local(local)? => Ok(board.is_closed(&self.tx.brief_card(parent)?.state)),
            _ => Ok(false),
        }
    }

    fn is_local(&self, card: &Card) -> Result<bool> {
        Ok(card.key.is_none() || self.tx.imported_card(card.id)?.is_some())
    }

    pub(super) fn is_used_here(&self, card: &Card) -> Result<bool> {
        if !self.board.is_built_in() {
            return Ok(false);
        }
        for id in self.tx.children(card.id)?.into_iter().chain([card.id]) {
            if self.is_local(&self.tx.brief_card(id)?)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A list that the source has dropped, or never named, stays while it holds a card.
    fn keep_lists_in_use(&mut self) -> Result<()> {
        for list in self.board.lists.iter().filter(|list| list.gone).cloned().collect::<Vec<_>>() {
            if !self.tx.cards_in_list(list.id)?.is_empty() {
                let name = if list.name.is_empty() { "Unknown list".into() } else { list.name };
                self.save_list(List { gone: false, name, ..list })?;
            }
        }
        Ok(())
    }

    pub(crate) fn mark(&mut self, card: CardState, key: Option<&str>, presence: Presence) -> Result<()> {
        self.cards.extend(key.map(|key| (key.to_owned(), (card.id, presence))));
        let marked = CardState { presence, ..card.clone() };
        self.tx.save_card_state(&marked)?;
        self.keep_sighting(Some(&card), &marked)
    }

    fn keep_sighting(&self, stored: Option<&CardState>, seen: &CardState) -> Result<()> {
        self.look.map_or(Ok(()), |look| look.keep(self.tx, &self.board, stored, seen))
    }
}

/// Works out from history when each finished card finished.
pub(crate) fn settle_closing_times(tx: &Tx<'_>, board: &Board, cards: &[CardState]) -> Result<()> {
    let mut times = ClosingTimes::default();
    let kinds = Some(Kinds::MOVED | Kinds::CREATED | Kinds::COMPLETED);
    tx.scan(Scan { board: board.id, span: Span::ALL, kinds, with_erased: true }, |event| {
        times.see(board, event);
        ControlFlow::Continue(())
    })?;
    for card in cards {
        let closed_at = times.of(board, card).or(card.closed_at.filter(|_| board.is_finished(card)));
        if closed_at != card.closed_at {
            tx.save_card_state(&CardState { closed_at, ..card.clone() })?;
        }
    }
    Ok(())
}
