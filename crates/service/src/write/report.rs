//! The answer to a write, or to its preview.

use std::sync::Arc;

use kanbridge_model::facts::Readiness;
use kanbridge_model::{Board, BoardId, Card, CardId, Code, Error, Op, Outcome, Result, Time, WriteTool, guard};
use kanbridge_store::{Entry, Tx};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use super::site::Site;
use super::work::Work;
use super::{Focus, Job, Planner, StepView};
use crate::page::fitting;
use crate::read::{Related, related};
use crate::view::{CardView, flag, short, some};

const STEP_BYTES: usize = 8000;
const SUBTASK_BYTES: usize = 15_000;
const MOST_STEPS_BESIDE_SUBTASKS: usize = 20;
const CARD_BYTES: usize = 8000;

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Written {
    pub ok: bool,
    pub outcome: Outcome,
    pub change_id: Option<i64>,
    pub session: String,
    pub board: String,
    #[serialize_always]
    pub card: Option<CardView>,
    /// Why there is no card, or nothing to do.
    pub reason: Option<String>,
    pub subtasks: Option<Vec<Related>>,
    /// How many there was no room to list.
    pub more_subtasks: Option<usize>,
    /// Labels and members that the board did not have, which shows up a misspelling.
    pub new_names: Option<Vec<String>>,
    pub made_ready: Option<Vec<Related>>,
    pub steps: Vec<StepView>,
    /// How many steps there was no room to list.
    pub more_steps: Option<usize>,
    /// The `clientToken` was seen before, and this is that call's answer.
    pub replayed: Option<bool>,
    /// In a dry run, the failure that the real call would get.
    pub refusal: Option<Map<String, Value>>,
}

impl Job<'_> {
    pub(super) fn report(&self, tx: &Tx<'_>, work: &Work) -> Result<Written> {
        if work.ran.end < work.entries.len() {
            return Err(self.held_back(work));
        }
        let is_new_board = |entry: &&Entry| matches!(entry.step.op, Op::AddBoard { .. });
        let made = work.entries.iter().find(is_new_board).and_then(|entry| entry.made.as_ref()?.parse().ok());
        let board = self.board(tx, made.map_or(work.change.board, BoardId))?;
        let any = |outcome| work.entries.iter().any(|entry| entry.outcome == outcome);
        let replayed = work.ran.is_empty();
        let outcome = [Outcome::Unverified, Outcome::Applied, Outcome::Skipped]
            .into_iter()
            .find(|outcome| any(*outcome) && !replayed);
        let creates =
            work.entries.iter().filter(|entry| matches!(entry.step.op, Op::Create(_))).filter_map(|entry| entry.card);
        let subtasks = creates.filter(|id| Some(*id) != work.change.card).map(|id| related(tx, &board, id));
        let finished = work.change.card.filter(|_| self.request.tool == WriteTool::FinishTask);
        let focus = Focus { card: work.change.card, reason: None };
        let mut written = self.report_nothing(tx, &board, focus, outcome.unwrap_or(Outcome::Unchanged))?;
        let subtasks = subtasks.collect::<Vec<_>>();
        let (made, subtasks) = (subtasks.len(), fitting(subtasks.into_iter(), SUBTASK_BYTES)?);
        // The steps of a long breakdown only repeat its subtasks.
        let steps = work.shown().take(if made > 0 { MOST_STEPS_BESIDE_SUBTASKS } else { usize::MAX });
        written.more_steps = Some(work.shown().len() - steps.len());
        written.set_steps(steps.map(|at| self.step_view(tx, &board, work, &work.entries[at])))?;
        Ok(Written {
            change_id: (!self.service.settings.stateless).then_some(work.change.id.0),
            more_subtasks: Some(made - subtasks.len()).filter(|more| *more > 0),
            subtasks: some(subtasks),
            made_ready: finished.map(|card| self.made_ready(tx, &board, card)).transpose()?.and_then(some),
            new_names: some(work.entries.iter().filter_map(new_name).collect()),
            replayed: flag(replayed),
            ..written
        })
    }

    /// An answer with no steps.
    pub(super) fn report_nothing(&self, tx: &Tx<'_>, board: &Board, focus: Focus, outcome: Outcome) -> Result<Written> {
        Ok(Written {
            ok: true,
            outcome,
            change_id: None,
            session: self.caller.session(),
            board: short(&board.name),
            card: focus.card.map(|id| self.view(tx, board, &tx.brief_card(id)?)).transpose()?,
            reason: focus.reason,
            subtasks: None,
            new_names: None,
            more_subtasks: None,
            made_ready: None,
            steps: Vec::new(),
            more_steps: None,
            replayed: None,
            refusal: None,
        })
    }

    pub(super) fn preview(&self, tx: &Tx<'_>, site: &Site, planner: Planner<'_>) -> Result<Written> {
        let (now, board) = (self.service.now(), self.board(tx, site.board)?);
        let (work, board, card, reason) = match self.earlier(tx, site, &now)? {
            Some(work) if work.ran.is_empty() => return self.report(tx, &work),
            Some(work) => (work, board, None, None),
            None => {
                let (mut planned, focus) = self.plan(tx, site, &board, &now, planner)?;
                let created = planned
                    .steps
                    .iter()
                    .find_map(|step| if let Op::Create(card) = &step.op { Some(Card::clone(card)) } else { None });
                let card = focus.card.map_or(created, |id| planned.cards.remove(&id));
                (
                    self.new_work(site, planned.steps, &focus, now),
                    planned.board.map_or(board, Arc::new),
                    card,
                    focus.reason,
                )
            }
        };
        let pending: Vec<_> = work.entries[work.ran.clone()].iter().map(|entry| entry.step.clone()).collect();
        let refusal = self.guard(tx, &board, &pending, work.now.at).err().filter(|_| !pending.is_empty());
        let mut written =
            self.report_nothing(tx, &board, Focus { card: work.change.card, reason }, Outcome::Planned)?;
        written.card = card.map(|card| self.view(tx, &board, &card)).transpose()?.or(written.card);
        written.refusal = refusal.and_then(|error| error.to_json().as_object().cloned());
        written.set_steps(work.shown().map(|at| self.step_preview(tx, site, &board, &work, at)))?;
        Ok(written)
    }

    fn view(&self, tx: &Tx<'_>, board: &Board, card: &Card) -> Result<CardView> {
        self.service.card_view(tx, board, card, self.service.now().at)
    }

    fn held_back(&self, work: &Work) -> Error {
        let (done, all) = (work.ran.end, work.entries.len());
        let error = guard::over_budget(self.policy().autonomous.rate_limit, Time::MINUTE);
        let message = format!("{done} of {all} steps are done, and the same call resumes from there: {error}");
        let error = Error { code: Code::RateLimited, message, ..error };
        error.with("changeId", work.change.id).with("stepsDone", done).with("stepsLeft", all - done)
    }

    /// The cards that waited for this one, and now wait for nothing. Only their neighbours are read.
    fn made_ready(&self, tx: &Tx<'_>, board: &Board, id: CardId) -> Result<Vec<Related>> {
        let (card, now) = (tx.brief_card(id)?, self.service.now());
        let mut ready = Vec::new();
        for waiter in tx.waiting_for(id)?.into_iter().chain(card.parent).filter(|_| !board.is_open(&card)) {
            let mut around = tx.children(waiter)?;
            around.extend(tx.brief_card(waiter)?.blockers.iter().chain([&waiter]));
            around.sort_unstable();
            around.dedup();
            let cards = around.into_iter().map(|id| Ok(tx.brief_card(id)?.state)).collect::<Result<Vec<_>>>()?;
            if Readiness::of(board, &cards, &now).is_ready(waiter) && !ready.contains(&waiter) {
                ready.push(waiter);
            }
        }
        fitting(ready.into_iter().map(|id| related(tx, board, id)), CARD_BYTES)
    }
}

fn new_name(entry: &Entry) -> Option<String> {
    match &entry.step.op {
        Op::AddTag(tag) if entry.step.is_incidental() => Some(format!("{} {}", tag.kind, tag.name)),
        _ => None,
    }
}

impl Written {
    pub(super) fn set_steps(&mut self, steps: impl ExactSizeIterator<Item = Result<StepView>>) -> Result<()> {
        let count = steps.len() + self.more_steps.unwrap_or(0);
        self.steps = fitting(steps, STEP_BYTES)?;
        self.more_steps = Some(count - self.steps.len()).filter(|more| *more > 0);
        Ok(())
    }
}
