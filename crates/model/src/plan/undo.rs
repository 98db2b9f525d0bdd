//! Reversing recorded steps. Whatever someone changed since is left alone, and said so.

use super::Plan;
use crate::footer::{self, Footer};
use crate::{Card, CardId, Category, Edit, Field, List, Op, Presence, Result, Step, StepId, Time, Verb, search};

/// A step from the ledger that took effect.
#[derive(Debug, Clone)]
pub struct Done {
    pub id: StepId,
    pub step: Step,
    /// The card that a create made.
    pub card: Option<CardId>,
    /// Who made it. Their claim is part of what is being undone, so it is no obstacle.
    pub owner: Option<String>,
    pub at: Time,
    /// The id of the checklist item that it added.
    pub made: Option<String>,
    /// For a create, what has been done to its card since.
    pub sequel: Sequel,
}

/// What the ledger has in force on a card, beyond the changes that are being undone.
#[derive(Debug, Default, Clone)]
pub struct Sequel {
    /// The name of someone else who changed it.
    pub other: Option<String>,
    /// The values that its maker gave it.
    pub own: Vec<Field>,
}

impl Plan<'_> {
    /// Reverses one change, given oldest step first. If that would break a rule, all of it is left alone.
    pub fn undo(&mut self, change: &[Done]) -> Result<()> {
        let (start, lists) = (self.steps.len(), self.board.lists.clone());
        let edited_lists: Vec<&List> = change
            .iter()
            .filter_map(|done| if let Op::EditList { after, .. } = &done.step.op { Some(after) } else { None })
            .collect();
        for done in change.iter().rev() {
            let first = self.steps.len();
            self.reverse(done, &edited_lists)?;
            if self.steps.len() == first {
                self.skip(done.step.verb, done.card, "left alone: nothing of this step can be found".into());
            }
            for step in &mut self.steps[first..] {
                // An undo needs only the verb and scope of the step that it reverses.
                (step.verb, step.lands_in, step.undoes) = (done.step.verb, done.step.lands_in, Some(done.id));
            }
        }
        let Err(broken) = self.check_rules() else { return Ok(()) };
        if self.board.lists != lists {
            self.board.to_mut().lists = lists;
        }
        for step in self.steps[start..].iter_mut().rev() {
            if let Op::Edit { card, edits } = &step.op
                && let Some(card) = self.touched.get_mut(card)
            {
                edits.iter().for_each(|edit| card.set(edit.before.clone()));
            }
            step.op = Op::Skip { card: step.op.card(), reason: format!("left alone: {broken}") };
        }
        Ok(())
    }

    fn reverse(&mut self, done: &Done, edited_lists: &[&List]) -> Result<()> {
        let (verb, id) = (done.step.verb, done.card);
        let card = id.map(|id| self.card(id)).transpose()?;
        if let Some(card) = &card {
            let gone =
                (card.presence != Presence::Here).then(|| format!("{} is no longer on this board", card.mention()));
            let is_theirs = card.claim.as_ref().is_some_and(|claim| Some(&claim.owner) == done.owner.as_ref());
            let displaces =
                !is_theirs && (matches!(done.step.op, Op::Create(_)) || matches!(verb, Verb::Move | Verb::Close));
            if let Some(why) =
                gone.or_else(|| self.check_claim(card).err().filter(|_| displaces).map(|error| error.message))
            {
                self.skip(verb, id, format!("left alone: {why}"));
                return Ok(());
            }
        }
        let cannot = |what: &str| format!("cannot be undone: {what} is never deleted");
        match (&done.step.op, card) {
            (Op::Create(made), Some(card)) if let Some(why) = self.built_upon(made, &card, &done.sequel)? => {
                self.skip(verb, id, format!("left alone: {why}"));
            }
            (Op::Create(_), Some(mut card)) if !self.can().archives => {
                self.tick_on_closing(&mut card);
                (card.completed, card.claim) = (true, None);
                self.edit(verb, card)?;
            }
            (Op::Amend { amendment, .. }, Some(card)) => self.reverse_amendment(verb, card.id, amendment)?,
            (Op::Create(_), Some(card)) => self.set(verb, card.id, [Field::Archived(true), Field::Claim(None)])?,
            // The card closed or opened with its list, so it goes back only if the list does.
            (Op::Edit { .. }, Some(card))
                if verb == Verb::EditBoard && !self.still_has_category_from(edited_lists, &card) =>
            {
                self.edit(verb, card)?;
            }
            (Op::Edit { edits, .. }, Some(card)) => self.reverse_edits(verb, card, edits)?,
            (Op::AddItem { .. }, Some(card)) if self.can().removes_items => match card
                .items()
                .find(|item| Some(&item.id) == done.made.as_ref())
            {
                Some(item) if item.checked => {
                    self.skip(verb, id, format!("left alone: the item {} was ticked since", crate::quoted(&item.text)))
                }
                added => self.set(verb, card.id, added.map(|item| Field::ItemRemoved(item.id.clone(), true)))?,
            },
            (Op::AddItem { .. }, _) => self.skip(verb, id, cannot("a checklist item")),
            (Op::Comment { .. }, _) => self.skip(verb, id, cannot("a comment")),
            (Op::AddBoard { .. }, _) => self.skip(verb, id, cannot("a board")),
            (Op::AddTag(tag), _) => self.skip(verb, id, cannot(&format!("the {} {:?}", tag.kind, tag.name))),
            (Op::AddList(_), _) if !self.can().archives_lists => self.skip(verb, id, cannot("a list")),
            (Op::AddList(list), _) => self.reverse_list(&List { archived: true, ..list.clone() }, list, done.at)?,
            (Op::EditList { before, after }, _) => self.reverse_list(before, after, done.at)?,
            (Op::Create(_) | Op::Edit { .. } | Op::Amend { .. } | Op::Skip { .. }, _) => {}
        }
        Ok(())
    }

    /// Why putting away a card that was `made` by mistake would hide more than the mistake.
    fn built_upon(&self, made: &Card, card: &Card, sequel: &Sequel) -> Result<Option<String>> {
        if card.archived {
            return Ok(None);
        }
        let (mention, on_tracker) = (card.mention(), !self.board.is_built_in());
        if let Some(other) = &sequel.other {
            return Ok(Some(format!("{other} has changed {mention} since")));
        }
        if self.children(card.id)?.iter().any(|child| self.board.is_open(child)) {
            return Ok(Some(format!("{mention} has open subtasks")));
        }
        // What was done on the tracker itself is in no ledger, so only the card can show it.
        let is_theirs = |field: &Field| {
            let now = gist(&card.get(field));
            [&made.get(field)].into_iter().chain(&sequel.own).all(|value| gist(value) != now)
        };
        let telling = [Field::Title(String::new()), Field::Description(String::new()), Field::List(card.list)];
        let changed = telling.iter().find(|field| on_tracker && is_theirs(field));
        Ok(changed.map(|field| format!("{} of {mention} changed since", field.name())))
    }

    fn reverse_edits(&mut self, verb: Verb, mut card: Card, edits: &[Edit]) -> Result<()> {
        let (from, mention) = (card.list, card.mention());
        let is_ours = |card: &Card, value: &Field| match value {
            // A renewed lease is still the same claim.
            Field::Claim(Some(claim)) => card.claim.as_ref().is_some_and(|held| held.owner == claim.owner),
            _ => card.has(value),
        };
        let moved_back = edits.iter().find_map(|edit| match edit.before {
            Field::List(list) => Some(card.has(&edit.after) && self.board.list(list).is_some_and(List::is_open)),
            _ => None,
        });
        let mut changed_since = Vec::new();
        let mut lasting = false;
        for edit in edits {
            if matches!(edit.before, Field::Blocker(_, false)) && !self.can().removes_blockers {
                lasting = true;
                continue;
            }
            let tied = edit.after.follows_list()
                && (self.can().completes_by_list || !matches!(edit.after, Field::Completed(_)));
            if moved_back.filter(|_| tied).unwrap_or_else(|| is_ours(&card, &edit.after)) {
                card.set(edit.before.clone());
            } else if !card.has(&edit.before) && !edit.after.is_local() {
                changed_since.push(edit.after.name());
            }
        }
        // The list may have changed category since, so completion follows where the card really goes.
        let is_done = |list| self.board.category(list) == Category::Done;
        let restored = edits.iter().any(|edit| matches!(edit.after, Field::ClosedAt(_) | Field::Completed(_)));
        if card.list != from && restored != (is_done(from) != is_done(card.list)) {
            let was_done = !is_done(card.list);
            self.settle(&mut card, was_done);
        }
        let id = card.id;
        if card != self.card(id)? || (changed_since.is_empty() && !lasting) {
            self.edit_in_place(verb, card)?;
        }
        if lasting {
            let tracker = self.board.tracker.name();
            self.skip(verb, Some(id), format!("cannot be undone: a blocker can be removed only in {tracker} itself"));
        }
        if !changed_since.is_empty() {
            changed_since.dedup();
            self.skip(verb, Some(id), format!("left alone: {} of {mention} changed since", changed_since.join(", ")));
        }
        Ok(())
    }

    fn still_has_category_from(&self, edited_lists: &[&List], card: &Card) -> bool {
        edited_lists.iter().any(|after| after.id == card.list && self.board.category(card.list) == after.category)
    }

    fn reverse_list(&mut self, before: &List, after: &List, at: Time) -> Result<()> {
        let Some(now) = self.board.list(after.id).cloned() else { return Ok(()) };
        let mut list = now.clone();
        let mut changed_since = false;
        macro_rules! reverse {
            ($($field:ident),+) => {$(
                if now.$field == after.$field {
                    list.$field = before.$field.clone();
                } else {
                    changed_since |= before.$field != after.$field && now.$field != before.$field;
                }
            )+};
        }
        reverse!(name, position, archived, category, guessed, wip_limit, description);
        let stays_open = |card: &Card| card.list == now.id && !card.archived;
        let holds_cards =
            self.context.cards.in_list(now.id)?.into_iter().any(|id| self.card(id).is_ok_and(|card| stays_open(&card)));
        if list.archived && !now.archived && (holds_cards || self.board.open_lists().count() == 1) {
            (list.archived, changed_since) = (false, true);
        }
        if let Err(taken) = self.check_name_free(Some(&now), &list) {
            self.skip(Verb::EditBoard, None, format!("left alone: {taken}"));
            return Ok(());
        }
        if changed_since {
            self.skip(Verb::EditBoard, None, format!("left alone: the list {:?} changed since", now.name));
        }
        if list != now || !changed_since { self.replace_list(now, list, Some(at)) } else { Ok(()) }
    }
}

/// A value without what a tracker tidies in text, or kanbridge adds to it.
fn gist(value: &Field) -> Field {
    match value {
        Field::Title(title) => Field::Title(search::fold(title)),
        Field::Description(text) => {
            let unmarked = footer::marker(text).and(text.split_once(']')).map_or(&**text, |(_, rest)| rest);
            Field::Description(search::fold(&Footer::default().write(unmarked, None)))
        }
        other => other.clone(),
    }
}
