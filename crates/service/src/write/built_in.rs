//! Applying steps to a built-in board: state, events, ledger and search index, in the caller's one transaction.

use std::collections::BTreeMap;

use kanbridge_model::{Board, Card, CardId, Comment, Op, Outcome, Result, Tag, TagId, TagKind};
use kanbridge_store::{Entry, Tx};

use super::Job;
use super::boards::add_built_in_board;
use super::events::Recorder;
use super::work::Work;

/// Each card as stored and as it is becoming, so that it is saved once however many steps touch it.
type Drafts = BTreeMap<CardId, (Card, Card)>;

impl Job<'_> {
    pub(super) fn apply_built_in(&self, tx: &Tx<'_>, work: &mut Work) -> Result<()> {
        if let Some(Entry { step, outcome, made, .. }) = work.entries.first_mut()
            && let Op::AddBoard { name, .. } = &step.op
        {
            (*made, *outcome) = (Some(add_built_in_board(tx, name)?.to_string()), Outcome::Applied);
            return work.save(tx, 0);
        }
        // Tags go first: their ids were chosen by the plan, and the actor's must come after them.
        for entry in work.entries.iter().filter(|_| !work.resumed) {
            if let Op::AddTag(tag) = &entry.step.op {
                tx.save_tag(work.change.board, tag)?;
            }
        }
        let actor = self.join(tx, &*self.service.board(tx, work.change.board)?)?;
        let (board, mut drafts) = (self.service.board(tx, work.change.board)?, Drafts::new());
        let recorder = Recorder { tx, board: &board, actor, at: work.now.at, change: work.change.id };
        for at in work.ran.clone() {
            let mut entry = work.entries[at].clone();
            if let Some(id) = entry.step.op.card().filter(|id| !drafts.contains_key(id)) {
                drafts.insert(id, tx.card(id).map(|card| (card.clone(), card))?);
            }
            let idle = entry.step.op.idle_outcome().or(entry.step.is_incidental().then_some(Outcome::Unchanged));
            entry.outcome = idle.unwrap_or(Outcome::Applied);
            if entry.outcome == Outcome::Applied {
                apply(&recorder, work, &mut entry, &mut drafts)?;
            }
            if work.change.card.is_none() && matches!(entry.step.op, Op::Create(_)) {
                work.change.card = entry.card;
                tx.save_change(&work.change)?;
            }
            work.entries[at] = entry;
            work.save(tx, at)?;
            work.name_item(tx, at)?;
        }
        drafts.into_values().try_for_each(|(stored, card)| self.save_draft(tx, work, &stored, card))
    }

    /// Whoever changes a built-in board is one of its members.
    fn join(&self, tx: &Tx<'_>, board: &Board) -> Result<TagId> {
        let name = &self.caller.shown();
        if let Some(member) = board.tags.iter().find(|tag| tag.kind == TagKind::Member && tag.is_called(name)) {
            return Ok(member.id);
        }
        let member = Tag {
            facts: None,
            id: tx.next_tag()?,
            kind: TagKind::Member,
            key: None,
            name: name.to_owned(),
            handle: None,
            gone: false,
        };
        tx.save_tag(board.id, &member).map(|()| member.id)
    }

    fn save_draft(&self, tx: &Tx<'_>, work: &Work, stored: &Card, mut card: Card) -> Result<()> {
        let edited = !stored.edits_to(&card).is_empty() || stored.checklists != card.checklists;
        if edited && card.key.is_some() {
            tx.save_imported_card(stored, false)?;
        }
        card.version += i64::from(edited);
        self.renew_claim(&mut card, work.now.at);
        if card == *stored { Ok(()) } else { tx.save_card(Some(stored), &card) }
    }

    /// Any write to a card by its holder starts the lease again.
    pub(super) fn renew_claim(&self, card: &mut Card, now: kanbridge_model::Time) {
        if let Some(claim) = card.claim.as_mut().filter(|claim| Some(&claim.owner) == self.caller.owner().as_ref()) {
            claim.until = now.plus(self.policy().claim_millis());
        }
    }
}

fn apply(recorder: &Recorder<'_>, work: &Work, entry: &mut Entry, drafts: &mut Drafts) -> Result<()> {
    let Recorder { tx, board, actor, at, .. } = *recorder;
    let card = entry.step.op.card().and_then(|id| drafts.get_mut(&id)).map(|(_, card)| card);
    match (&entry.step.op, card) {
        (Op::Create(card), _) => {
            let mut card = Card::clone(card);
            (card.id, card.version, card.created_at, card.active_at) = (tx.new_card_id(true)?, 1, at, at);
            entry.card = Some(card.id);
            tx.save_card(None, &card)?;
            recorder.created(&card)
        }
        (Op::Edit { edits, .. }, Some(card)) => {
            work.check_drift(card, edits)?;
            edits.iter().for_each(|edit| card.set(edit.after.clone()));
            card.active_at = at;
            recorder.edited(card, edits)
        }
        (Op::Comment { text, .. }, Some(card)) => {
            let comment = Comment { id: 0, card: card.id, key: None, author: Some(actor), at, text: text.clone() };
            (entry.made, card.active_at) = (Some(tx.add_comment(&comment)?.to_string()), at);
            if card.key.is_some() {
                tx.save_imported_card(&tx.card(card.id)?, false)?;
            }
            recorder.commented(card)
        }
        (Op::AddItem { checklist, text, .. }, Some(card)) => {
            (entry.made, card.active_at) = (Some(card.add_item(checklist.as_deref(), text)), at);
            recorder.item_added(card, text)
        }
        (Op::AddList(list), _) => {
            entry.made = Some(list.public_id());
            tx.save_list(board.id, list).and_then(|()| recorder.list_changed(None, list))
        }
        (Op::EditList { before, after }, _) => {
            tx.save_list(board.id, after).and_then(|()| recorder.list_changed(Some(before), after))
        }
        (Op::AddTag(tag), _) => {
            entry.made = Some(tag.public_id());
            Ok(())
        }
        _ => Ok(()),
    }
}
