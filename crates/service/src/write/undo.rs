//! Undoing one change or a whole session, newest first, through the same door as any write.

use std::collections::{BTreeMap, BTreeSet};

use kanbridge_model::advice::UNDO_ANOTHER;
use kanbridge_model::guard::Mode;
use kanbridge_model::plan::{Done, Sequel};
use kanbridge_model::{
    BoardId, CardId, ChangeId, Code, Error, Field, Op, Outcome, Piece, Result, StepId, Verb, WriteTool, quoted,
};
use kanbridge_store::{Change, Tx, Undo};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Focus, Looks, Request, Subject, WriteArgs, Written};
use crate::resolve::given;
use crate::{Caller, Service};

#[derive(Debug, Default, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UndoArgs {
    pub change_id: Option<i64>,
    pub session: Option<String>,
    #[serde(flatten, skip_serializing)]
    pub write: WriteArgs,
}

/// The changes to undo on one board, newest first, and the cards that they touch.
struct Part {
    board: BoardId,
    changes: Vec<Change>,
    cards: Vec<CardId>,
    /// Of the first step to be undone.
    verb: Option<Verb>,
}

impl Service {
    pub fn undo(&self, caller: &Caller<'_>, args: &UndoArgs) -> Result<Written> {
        let caller = &caller.as_agent(given(args.write.agent.as_deref()))?;
        let request = Request::new(WriteTool::Undo, None, args, &args.write, Subject::Board);
        let parts = self.audited(caller, &request, |_| self.parts_to_undo(caller, args))?;
        // A refusal on any board stops the whole undo before it begins.
        if parts.len() > 1 && args.write.dry_run != Some(true) {
            let trial = UndoArgs { write: WriteArgs { dry_run: Some(true), ..args.write.clone() }, ..args.clone() };
            for part in &parts {
                let request = Request { verb: part.verb, ..request.clone() };
                let refusal = self.audited(caller, &request, |_| self.undo_part(caller, &trial, part))?.refusal;
                if refusal.is_some_and(|refusal| refusal["code"] != Code::RateLimited.word()) {
                    return self.undo_part(caller, args, part);
                }
            }
        }
        let mut answers = parts.iter().map(|part| self.undo_part(caller, args, part));
        let mut all = answers.next().ok_or_else(|| Error::unresolved("there is nothing to undo"))??;
        for answer in answers {
            let answer = answer?;
            let steps: Vec<_> = std::mem::take(&mut all.steps).into_iter().chain(answer.steps).collect();
            all.more_steps = Some(all.more_steps.unwrap_or(0) + answer.more_steps.unwrap_or(0));
            all.set_steps(steps.into_iter().map(Ok))?;
            all.board = format!("{}, {}", all.board, answer.board);
            (all.card, all.refusal, all.change_id) =
                (None, all.refusal.or(answer.refusal), all.change_id.or(answer.change_id));
            if matches!(all.outcome, Outcome::Unchanged | Outcome::Skipped) && answer.outcome != Outcome::Unchanged {
                (all.outcome, all.reason) = (answer.outcome, None);
            }
        }
        Ok(all)
    }

    fn parts_to_undo(&self, caller: &Caller<'_>, args: &UndoArgs) -> Result<Vec<Part>> {
        let named =
            given(args.write.board.as_deref()).map(|board| self.resolve_board(caller, Some(board))).transpose()?;
        let only =
            named.map(|board| self.open_board(caller, &board, Default::default())).transpose()?.map(|(id, _)| id);
        self.store.read(|tx| parts(tx, self.changes_to_undo(tx, caller, args, only)?))
    }

    fn changes_to_undo(
        &self,
        tx: &Tx<'_>,
        caller: &Caller<'_>,
        args: &UndoArgs,
        only: Option<BoardId>,
    ) -> Result<Vec<Change>> {
        let (changes, none) = match (args.change_id, given(args.session.as_deref())) {
            (Some(_), Some(_)) => return Err(Error::invalid("give changeId or session, not both")),
            (Some(id), None) => (
                Vec::from_iter(tx.recorded_change(ChangeId(id))?),
                format!("there is no change {id} that can be undone"),
            ),
            (None, Some(session)) => (
                own_changes(tx, session)?,
                format!("no session called {} made a change that can be undone", quoted(session)),
            ),
            (None, None) => {
                let owner = caller
                    .owner()
                    .ok_or_else(|| Error::invalid("say what to undo: changeId, session, or the agent that made it"))?;
                // A retry must find the undo that it repeats, not go one change further back.
                let repeated =
                    given(args.write.client_token.as_deref()).map(|token| tx.changes_with_token(token)).transpose()?;
                let repeated = repeated
                    .into_iter()
                    .flatten()
                    .find(|change| change.tool == WriteTool::Undo && change.owner.as_ref() == Some(&owner));
                let last = repeated.map_or_else(|| tx.last_undoable(&owner, only), |change| Ok(Some(change)))?;
                (Vec::from_iter(last), format!("you have no change left to undo; {UNDO_ANOTHER}"))
            }
        };
        let is_open = |change: &Change| {
            only.is_none_or(|board| board == change.board)
                && tx.head(change.board).is_ok_and(|head| caller.grant.check(&head.board).is_ok())
        };
        let changes: Vec<Change> = changes.into_iter().filter(is_open).collect();
        if changes.is_empty() { Err(Error::unresolved(none)) } else { Ok(changes) }
    }

    fn undo_part(&self, caller: &Caller<'_>, args: &UndoArgs, part: &Part) -> Result<Written> {
        let request =
            Request::new(WriteTool::Undo, part.verb, args, &args.write, Subject::Recorded(part.board, &part.cards));
        let request = Request { looks: Looks { pieces: vec![Piece::Group], ..Looks::default() }, ..request };
        self.write(caller, &request, &|plan, view| {
            let fenced = self.mode(view.site.kind) == Mode::Autonomous && !caller.actor(None).person;
            let mut steps = part.changes.iter().map(|change| in_force(view.tx, change)).collect::<Result<Vec<_>>>()?;
            add_sequels(view.tx, &part.changes, &mut steps)?;
            for (change, done) in part.changes.iter().zip(&steps) {
                if fenced && change.person {
                    let message =
                        format!("change {} was made by a person, so an unattended agent cannot undo it", change.id);
                    return Err(Error::new(Code::OutOfScope, message));
                }
                plan.undo(done)?;
            }
            let card = if let [change] = &part.changes[..] { change.card } else { None };
            Ok(Focus { card, reason: steps.iter().all(Vec::is_empty).then(|| "nothing of it is left to undo".into()) })
        })
    }
}

/// An undo of the session's own change and that change cancel out, so neither is touched.
fn own_changes(tx: &Tx<'_>, session: &str) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    for change in tx.changes_of_session(session)? {
        let undone = if change.tool == WriteTool::Undo {
            tx.entries(change.id)?.first().and_then(|entry| entry.step.undoes)
        } else {
            None
        };
        let undone = undone.map(|step| tx.recorded_change(step.change)).transpose()?.flatten();
        changes.extend(undone.is_none_or(|undone| undone.session != session).then_some(change));
    }
    Ok(changes)
}

fn parts(tx: &Tx<'_>, changes: Vec<Change>) -> Result<Vec<Part>> {
    let mut parts: Vec<Part> = Vec::new();
    for change in changes {
        let part = match parts.iter().position(|part| part.board == change.board) {
            Some(at) => &mut parts[at],
            None => parts.push_mut(Part { board: change.board, changes: Vec::new(), cards: Vec::new(), verb: None }),
        };
        let steps = in_force(tx, &change)?;
        part.verb = part.verb.or(steps.last().map(|done| done.step.verb));
        part.cards.extend(steps.into_iter().filter_map(|done| done.card));
        part.changes.push(change);
    }
    for part in &mut parts {
        part.cards.sort_unstable();
        part.cards.dedup();
    }
    Ok(parts)
}

fn in_force(tx: &Tx<'_>, change: &Change) -> Result<Vec<Done>> {
    let entries = (0..)
        .zip(tx.entries(change.id)?)
        .filter(|(_, entry)| entry.outcome.may_have_applied() && entry.undo != Undo::Reversed);
    Ok(entries
        .map(|(number, entry)| Done {
            id: StepId { change: change.id, number },
            step: entry.step,
            card: entry.card,
            owner: change.owner.clone(),
            at: change.at,
            made: entry.made,
            sequel: Sequel::default(),
        })
        .collect())
}

/// Tells each create among `steps` what became of its card outside the changes being `undone`.
fn add_sequels(tx: &Tx<'_>, undone: &[Change], steps: &mut [Vec<Done>]) -> Result<()> {
    let creates = steps.iter_mut().flatten().filter(|done| matches!(done.step.op, Op::Create(_)));
    let mut creates: BTreeMap<CardId, &mut Done> = creates.filter_map(|done| Some((done.card?, done))).collect();
    let range = creates.keys().next().zip(creates.keys().next_back()).map(|(first, last)| *first..=*last);
    let Some((cards, oldest)) = range.zip(creates.values().map(|done| done.id.change).min()) else { return Ok(()) };
    let undone: BTreeSet<ChangeId> = undone.iter().map(|change| change.id).collect();
    let mut later = tx.later_changes_to(cards, oldest)?;
    // An undo is nobody's work: it only decides which other steps are in force.
    later.retain(|change| change.tool != WriteTool::Undo && !undone.contains(&change.id));
    for change in later {
        for done in in_force(tx, &change)?.into_iter().filter(|done| !is_side_effect(&change, done)) {
            let Some(create) = done.card.and_then(|card| creates.get_mut(&card)) else { continue };
            if create.owner != change.owner {
                create.sequel.other = Some(change.actor.clone());
            } else if let Op::Edit { edits, .. } = done.step.op {
                create.sequel.own.extend(edits.into_iter().map(|edit| edit.after));
            }
        }
    }
    Ok(())
}

/// A card that closed with its list, or made room for another, has not been worked on.
fn is_side_effect(change: &Change, done: &Done) -> bool {
    let only_shifts = matches!(&done.step.op, Op::Edit { edits, .. }
        if edits.iter().all(|edit| matches!(edit.after, Field::Position(_))));
    done.step.verb == Verb::EditBoard || (only_shifts && done.card != change.card)
}
