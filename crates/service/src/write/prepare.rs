//! From a request to recorded intent: a retry finds its earlier steps, and anything else is planned and guarded.

use std::sync::Arc;

use kanbridge_model::guard::{self, Allowance, Mode, Permit, Spent};
use kanbridge_model::plan::{Context, Plan, Planned};
use kanbridge_model::{Board, ChangeId, Code, Now, Outcome, Result, Step, Time, Verb, WriteTool};
use kanbridge_store::{Change, Entry, Tx, Undo};

use super::site::{Site, Stored};
use super::trail::Line;
use super::work::Work;
use super::{Focus, Job, PlanView, Planner, Written};
use crate::Role;

pub(super) enum Prepared {
    /// Nothing is left to do but write these audit lines and answer.
    Applied(Vec<Line>, Box<Result<Written>>),
    /// The rate limit has room after this many milliseconds.
    Wait(i64),
    Ready(Box<Work>, Permit),
}

impl Job<'_> {
    pub(super) fn prepare(&self, tx: &Tx<'_>, site: &Site, planner: Planner<'_>) -> Result<Prepared> {
        let (now, board) = (self.service.now(), self.board(tx, site.board)?);
        let (mut work, board) = match self.earlier(tx, site, &now)? {
            Some(work) if work.ran.is_empty() => {
                return Ok(Prepared::Applied(Vec::new(), self.report(tx, &work).into()));
            }
            Some(work) => match self.plan(tx, site, &board, &now, planner) {
                Err(error) if error.code == Code::RuleViolation => return Err(error),
                _ => (work, board),
            },
            None => match self.plan(tx, site, &board, &now, planner)? {
                (planned, focus) if planned.steps.is_empty() => {
                    return Ok(Prepared::Applied(
                        Vec::new(),
                        self.report_nothing(tx, &board, focus, Outcome::Unchanged).into(),
                    ));
                }
                (planned, focus) => {
                    (self.new_work(site, planned.steps, &focus, now), planned.board.map_or(board, Arc::new))
                }
            },
        };
        let pending: Vec<Step> = work.entries[work.ran.clone()].iter().map(|entry| entry.step.clone()).collect();
        let (permit, allowance) = self.guard(tx, &board, &pending, work.now.at)?;
        if allowance.wait_millis > 0 {
            return Ok(Prepared::Wait(allowance.wait_millis));
        }
        work.ran.end = work.ran.start + allowance.steps;
        if !work.resumed {
            work.change.id = tx.change()?;
            if work.ran.end < work.entries.len() && work.change.token.is_none() && self.request.tool != WriteTool::Undo
            {
                work.change.token = Some(self.implied_token(site));
            }
            tx.save_change(&work.change)?;
            // A built-in board's steps are saved with their outcomes, later in this transaction.
            let unsent = if site.tracker.is_some() { 0 } else { work.ran.end };
            (unsent..work.entries.len()).try_for_each(|at| work.save(tx, at))?;
        }
        for step in
            pending[..allowance.steps].iter().filter(|step| self.mode() == Mode::Autonomous && step.is_metered())
        {
            tx.spend(work.change.id, site.kind, Spent { at: work.now.at, comment: step.is_comment() })?;
        }
        Ok(Prepared::Ready(Box::new(work), permit))
    }

    pub(super) fn plan(
        &self,
        tx: &Tx<'_>,
        site: &Site,
        board: &Board,
        now: &Now,
        planner: Planner<'_>,
    ) -> Result<(Planned, Focus)> {
        let actor = self.caller.actor(site.account.clone());
        let cards = Stored(tx);
        let mut plan = Plan::new(board, Context { cards: &cards, policy: self.policy(), now, actor: &actor });
        let focus = planner(&mut plan, &PlanView { tx, site, now })?;
        Ok((plan.finish()?, focus))
    }

    pub(super) fn guard(&self, tx: &Tx<'_>, board: &Board, steps: &[Step], now: Time) -> Result<(Permit, Allowance)> {
        if steps.iter().any(|step| step.verb == Verb::EditBoard) {
            self.caller.grant.require(Role::Admin)?;
        }
        // A remote list's category is kept here, so a person may set it whatever fences the agents.
        let is_local_setting = !board.is_built_in() && steps.iter().all(|step| step.op.is_list_setting(board.tracker));
        let mode = if is_local_setting && self.caller.actor(None).person { Mode::Open } else { self.mode() };
        let permit = guard::check(mode, self.confirmed(), self.policy(), board, steps)?;
        if self.mode() != Mode::Autonomous {
            return Ok((permit, Allowance { steps: steps.len(), wait_millis: 0 }));
        }
        let spent = tx.spent_after(board.tracker, now.plus(-Time::MINUTE))?;
        Ok((permit, guard::allowance(self.policy().autonomous.rate_limit, &spent, steps, now)?))
    }

    pub(super) fn new_work(&self, site: &Site, steps: Vec<Step>, focus: &Focus, now: Now) -> Work {
        let actor = self.caller.actor(None);
        let change = Change {
            id: ChangeId::default(),
            board: site.board,
            at: now.at,
            tool: self.request.tool,
            actor: actor.name,
            person: actor.person,
            session: self.caller.session(),
            owner: actor.owner,
            token: self.token.map(str::to_owned),
            fingerprint: self.token.map(|_| self.fingerprint(site)),
            card: focus.card,
        };
        let entry = |step: Step| Entry {
            card: step.op.card(),
            step,
            outcome: Outcome::Planned,
            undo: Undo::NotTried,
            made: None,
        };
        Work { change, ran: 0..steps.len(), entries: steps.into_iter().map(entry).collect(), resumed: false, now }
    }
}
