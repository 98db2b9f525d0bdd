//! The steps that make or change a card on a tracker.

use kanbridge_model::{Card, CardId, Checklist, Code, CommentStyle, Edit, Error, Field, Op, Outcome, Result, TagKind};
use kanbridge_trackers::{Call, Write};

use super::Sender;
use super::read_back::took;
use crate::resolve::Remote;
use crate::view::shown_or_id;

impl Sender<'_> {
    pub(super) fn create(&mut self, planned: &Card) -> Result<Outcome> {
        let token = self.token();
        let board = self.board()?.key.clone().unwrap_or_default();
        let known = self.entry().made.clone();
        let found = match (known, &token) {
            (None, Some(token)) => self.look(|this| this.tracker.find_card(Call::STEADY, &board, token))?,
            (known, _) => known,
        };
        let key = match &found {
            Some(key) => key.clone(),
            None => self
                .send(Write::CreateCard { card: planned, token: token.as_deref() })
                .map_err(|error| self.keep_half_made(planned, error))?
                .ok_or_else(|| Error::new(Code::OutcomeUnknown, "the tracker did not say which card it made"))?,
        };
        let id = self.adopt(planned, key)?;
        let relinked = found.is_some() && self.relink(id, planned)?;
        // A step that failed may have landed all the same, so only the card can say what is missing.
        let card = if found.is_some() { self.live(id)? } else { self.stored(id)? };
        let mut missing: Vec<String> = planned.items().map(|item| item.text.clone()).collect();
        for item in card.items() {
            missing.iter().position(|text| text.trim() == item.text.trim()).map(|at| missing.remove(at));
        }
        // The call that made the card ended before it had seen the card whole.
        let is_unchecked = matches!(self.earlier, Outcome::Partial | Outcome::Unknown);
        if found.is_some() && missing.is_empty() && !relinked && !is_unchecked {
            return Ok(self.found());
        }
        if !missing.is_empty() {
            self.completed.extend(found.as_ref().map(|_| "card".to_owned()));
            let sent = self.send(Write::AddItems { card: &card, checklist: None, texts: &missing });
            // The reading gives the partial card its URL.
            sent.inspect_err(|_| drop(self.read_back(id)))?;
        }
        let Some(real) = self.read_back_edits(id, &Card::default().edits_to(planned)) else {
            return Ok(Outcome::Unverified);
        };
        // A card found by a retry may have been edited since, so there only a field that is still empty counts.
        let counts =
            |edit: &Edit| !edit.after.is_local() && (found.is_none() || (is_unchecked && real.has(&edit.before)));
        let asked = Card::default().edits_to(planned).into_iter().filter(counts);
        let mut dropped: Vec<&str> = asked.filter(|edit| !took(edit, &real)).map(|edit| edit.after.name()).collect();
        dropped.extend((real.items().count() < planned.items().count()).then_some("checklist"));
        self.keep_local(id, &[Field::Standing(planned.standing), Field::ClosedAt(planned.closed_at)])?;
        if dropped.is_empty() {
            Ok(Outcome::Applied)
        } else {
            let error = self.not_applied(&format!("the new card lacks its {}", dropped.join(", ")));
            Err(error.with("mismatches", self.mismatches(&Card::default().edits_to(planned), &real)?))
        }
    }

    /// A tracker that made the card before it failed says so, and the card is then no secret to the ledger.
    fn keep_half_made(&mut self, planned: &Card, mut error: Error) -> Error {
        let made = error.details.remove("made").and_then(|key| self.adopt(planned, key.as_str()?.to_owned()).ok());
        made.and_then(|id| self.read_back_edits(id, &Card::default().edits_to(planned)));
        error
    }

    /// Where a parent, blockers and groups take requests of their own, a failure may have come between. Says whether it had.
    fn relink(&mut self, id: CardId, planned: &Card) -> Result<bool> {
        self.live(id)?;
        self.read_pieces(id, &Card::default().edits_to(planned))?;
        let (card, board) = (self.stored(id)?, self.board()?);
        let is_missing = |edit: &Edit| match (&edit.before, &edit.after) {
            (Field::Parent(None), _) | (_, Field::Blocker(_, true)) => true,
            (_, Field::Tag(tag, true)) => board.tag(*tag).is_some_and(|tag| tag.facts.is_some()),
            _ => false,
        };
        let edits: Vec<Edit> = card.edits_to(planned).into_iter().filter(is_missing).collect();
        if !edits.is_empty() {
            self.send(Write::EditCard { card: &card, edits: &edits })?;
        }
        Ok(!edits.is_empty())
    }

    /// Puts a card that the tracker has just named into the mirror and the ledger, before anything else can fail.
    fn adopt(&mut self, planned: &Card, key: String) -> Result<CardId> {
        let (service, board) = (self.service, self.site.board);
        // A stored card with this key may be a deleted one, which reading the new card sets aside.
        if let Some(tracker) = self.site.tracker.clone().filter(|_| self.site.kind.capabilities().reuses_keys) {
            let remote = Remote { tracker, key: key.clone() };
            if service.store.read(|tx| tx.cards_keyed(&key))?.iter().any(|card| card.board == board) {
                service.glance_at_card(Call::STEADY, &remote)?;
            }
        }
        service.store.write(|tx| {
            let known = tx.cards_keyed(&key)?.into_iter().find(|card| card.board == board).map(|card| card.id);
            let id = known.map_or_else(|| tx.new_card_id(false), Ok)?;
            if known.is_none() {
                let mut card = Card { key: Some(key.clone()), checklists: Vec::new(), ..planned.clone() };
                card.id = id;
                tx.save_card(None, &card)?;
            }
            let entry = self.entry();
            (entry.card, entry.made, entry.outcome) = (Some(id), Some(key), Outcome::Partial);
            self.work.change.card.get_or_insert(id);
            tx.save_change(&self.work.change)?;
            self.work.save(tx, self.at).map(|()| id)
        })
    }

    pub(super) fn edit(&mut self, id: CardId, mut edits: Vec<Edit>) -> Result<Outcome> {
        let card = if self.work.resumed { self.live(id)? } else { self.stored(id)? };
        self.work.check_drift(&card, &edits)?;
        let mut expected = card.clone();
        edits.iter().for_each(|edit| expected.set(edit.after.clone()));
        // Reading a moved card back resets these, as for a move by someone else.
        let local = [
            Field::Claim(expected.claim.clone()),
            Field::Standing(expected.standing),
            Field::ClosedAt(expected.closed_at),
        ];
        let is_missing = |edit: &&Edit| {
            !card.has(&edit.after) || (matches!(edit.after, Field::Position(_)) && expected.list != card.list)
        };
        let pending: Vec<Edit> =
            edits.iter().filter(|edit| !edit.after.is_local()).filter(is_missing).cloned().collect();
        if pending.is_empty() {
            return self.keep_local(id, &local).map(|()| Outcome::Applied);
        }
        self.send(Write::EditCard { card: &card, edits: &pending })?;
        let Some(real) = self.read_back_edits(id, &pending) else {
            let hoped: Vec<Field> = pending.into_iter().map(|edit| edit.after).chain(local).collect();
            return self.keep_local(id, &hoped).map(|()| Outcome::Unverified);
        };
        let dropped: Vec<&str> =
            pending.iter().filter(|edit| !took(edit, &real)).map(|edit| edit.after.name()).collect();
        if !dropped.is_empty() {
            if pending.iter().all(|edit| real.get(&edit.after) == card.get(&edit.after)) {
                self.entry().outcome = Outcome::Failed;
            }
            let error = self.not_applied(&format!("{} kept another {}", card.mention(), dropped.join(", ")));
            return Err(error.with("mismatches", self.mismatches(&pending, &real)?));
        }
        // A tracker that takes a whole set can lose the members that were not being changed.
        let board = self.board()?;
        let is_changed = |kind: &TagKind| {
            pending.iter().any(
                |edit| matches!(edit.after, Field::Tag(tag, _) if board.tag(tag).is_some_and(|tag| tag.kind == *kind)),
            )
        };
        let kept = [TagKind::Member, TagKind::Label]
            .into_iter()
            .filter(is_changed)
            .flat_map(|kind| board.tags_of(&expected, kind));
        if let Some(lost) =
            kept.into_iter().find(|tag| !real.tags.contains(&tag.id) && (!tag.gone || tag.kind == TagKind::Member))
        {
            return Err(self.not_applied(&format!(
                "{} also lost the {} {:?}",
                card.mention(),
                lost.kind,
                shown_or_id(lost)
            )));
        }
        // Undo compares with what the tracker really holds, which it may have tidied or chosen.
        edits.iter_mut().filter(|edit| !edit.after.is_local()).for_each(|edit| edit.after = real.get(&edit.after));
        if real.list != card.list && !edits.iter().any(|edit| matches!(edit.after, Field::Position(_))) {
            edits.push(Edit { before: Field::Position(card.position), after: Field::Position(real.position) });
        }
        self.entry().step.op = Op::Edit { card: id, edits };
        self.keep_local(id, &local).map(|()| Outcome::Applied)
    }

    pub(super) fn comment(&mut self, id: CardId, text: &str, style: CommentStyle) -> Result<Outcome> {
        let token = self.token();
        if let Some(token) = &token {
            let find = |this: &mut Self| {
                let found = this.tracker.find_comment(Call::STEADY, &this.comments(id)?, token, text)?;
                if found.is_none() {
                    this.site.live.remove(&id);
                }
                Ok(found)
            };
            if let Some(key) = self.look(find)? {
                self.entry().made = Some(key);
                return Ok(self.found());
            }
        }
        let made = self.send(Write::Comment { card: &self.stored(id)?, text, style, token: token.as_deref() })?;
        self.entry().made.clone_from(&made);
        self.site.live.remove(&id);
        let Ok(comments) = self.comments(id) else { return Ok(Outcome::Unverified) };
        if !comments.iter().any(|comment| made.is_none() || comment.detail.key == made) {
            self.entry().outcome = Outcome::Failed;
            return Err(self.not_applied("the comment is not on the card"));
        }
        self.keep_local(id, &[]).map(|()| Outcome::Applied)
    }

    pub(super) fn add_item(&mut self, id: CardId, checklist: Option<&str>, text: String) -> Result<Outcome> {
        let item_of = |card: &Card| {
            let named = |list: &&Checklist| checklist.is_none_or(|name| kanbridge_model::same_name(&list.name, name));
            let items = card.checklists.iter().filter(named).flat_map(|list| &list.items);
            items.rev().find(|item| item.text.trim() == text).map(|item| item.id.clone())
        };
        let card = self.live(id)?;
        let (made, outcome) = match item_of(&card) {
            Some(item) => (item, self.found()),
            None => {
                let made = self.send(Write::AddItems { card: &card, checklist, texts: std::slice::from_ref(&text) })?;
                match self.read_back(id) {
                    Some(real) => (
                        item_of(&real).ok_or_else(|| self.not_applied("the item is not on the card"))?,
                        Outcome::Applied,
                    ),
                    None => (made.unwrap_or_default(), Outcome::Unverified),
                }
            }
        };

        self.entry().made = Some(made);
        self.keep_local(id, &[]).map(|()| outcome)
    }
}
