//! A change on its way into the ledger, and what its steps owe to each other.

use std::ops::Range;

use kanbridge_model::{Card, Code, Edit, Error, Field, Now, Op, Outcome, Result, StepId, When};
use kanbridge_store::{Change, Entry, Tx, Undo};

/// A change and its steps, as the ledger has them or is about to.
pub(super) struct Work {
    pub change: Change,
    pub entries: Vec<Entry>,
    /// The steps that this call runs. Those before were settled by an earlier call; those after are over the budget.
    pub ran: Range<usize>,
    /// The steps were planned by an earlier call, so the cards may have changed since.
    pub resumed: bool,
    pub now: Now,
}

impl Work {
    pub(super) fn step_id(&self, at: usize) -> StepId {
        StepId { change: self.change.id, number: at as i64 }
    }

    pub(super) fn shown(&self) -> std::vec::IntoIter<usize> {
        Vec::from_iter((0..self.entries.len()).filter(|at| !self.entries[*at].step.is_incidental())).into_iter()
    }

    /// Saves a step's outcome, and what that means for the step that it undoes.
    pub(super) fn save(&self, tx: &Tx<'_>, at: usize) -> Result<()> {
        let entry = &self.entries[at];
        tx.save_entry(self.step_id(at), entry)?;
        let Some(undone) = entry.step.undoes.filter(|_| entry.outcome.is_settled()) else { return Ok(()) };
        if entry.outcome == Outcome::Skipped {
            return tx.mark_undo(undone, Undo::LeftAlone);
        }
        tx.mark_undo(undone, Undo::Reversed)?;
        // Undoing an undo puts the first change back in force, and so on down the chain.
        let (mut earlier, mut in_force) = (tx.step(undone)?.and_then(|step| step.undoes), true);
        while let Some(id) = earlier {
            tx.mark_undo(id, if in_force { Undo::NotTried } else { Undo::Reversed })?;
            (earlier, in_force) = (tx.step(id)?.and_then(|step| step.undoes), !in_force);
        }
        Ok(())
    }

    /// Gives the item that step `at` has added its real id in the later steps that mention it.
    pub(super) fn name_item(&mut self, tx: &Tx<'_>, at: usize) -> Result<()> {
        let (Op::AddItem { item: planned, .. }, Some(real)) =
            (self.entries[at].step.op.clone(), self.entries[at].made.clone())
        else {
            return Ok(());
        };
        for later in at + 1..self.entries.len() {
            let Op::Edit { edits, .. } = &mut self.entries[later].step.op else { continue };
            let mut renamed = false;
            for field in edits.iter_mut().flat_map(|edit| [&mut edit.before, &mut edit.after]) {
                if let Field::Checked(item, _) | Field::ItemRemoved(item, _) = field
                    && *item == planned
                {
                    (*item, renamed) = (real.clone(), true);
                }
            }
            if renamed {
                self.save(tx, later)?;
            }
        }
        Ok(())
    }

    /// A step that has never been sent closes its card now, and not when it was planned.
    pub(super) fn restamp(&mut self) {
        let unsent = self.entries.iter_mut().filter(|entry| entry.outcome == Outcome::Planned);
        for entry in unsent {
            let Op::Edit { edits, .. } = &mut entry.step.op else { continue };
            for edit in edits {
                if let Field::ClosedAt(Some(at)) | Field::Due(Some(When::At(at))) = &mut edit.after
                    && *at == self.change.at
                {
                    *at = self.now.at;
                }
            }
        }
    }

    /// A resumed step must not overwrite what someone has changed since it was planned.
    pub(super) fn check_drift(&self, card: &Card, edits: &[Edit]) -> Result<()> {
        let holds = |edit: &&Edit| match edit.after {
            Field::Claim(_) => {
                card.live_claim(self.now.at).is_none_or(|claim| Some(&claim.owner) == self.change.owner.as_ref())
            }
            Field::Position(_) => true,
            _ => edit.after.is_local() || card.has(&edit.before) || card.has(&edit.after),
        };
        let Some(edit) = edits.iter().find(|edit| self.resumed && !holds(edit)) else { return Ok(()) };
        let message = format!(
            "the {} of {} has changed since this call was first tried; look at the card, and use a new clientToken",
            edit.after.name(),
            card.mention()
        );
        Err(Error::new(Code::Conflict, message))
    }
}
