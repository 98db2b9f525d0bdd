//! Sending steps to a tracker. Each is marked before it goes, sent once, and read back.
//!
//! Nothing is repeated blindly: a retry first looks at what the tracker holds, and sends only what is missing.

mod amendments;
mod cards;
mod layout;
mod read_back;

use std::sync::Arc;

use kanbridge_model::advice::{RETRY_SAFELY, SEE_STEPS};
use kanbridge_model::guard::Permit;
use kanbridge_model::{Board, CardId, Code, Error, Op, Outcome, Result};
use kanbridge_store::Entry;
use kanbridge_trackers::{Target, Tracker, Write};
use serde_json::json;

use super::retry::step_token;
use super::site::Site;
use super::work::Work;
use super::{Job, Written};
use crate::Service;
use crate::audit::AuditLog;

/// One step on its way.
struct Sender<'a> {
    job: &'a Job<'a>,
    service: &'a Service,
    tracker: &'a dyn Tracker,
    permit: &'a Permit,
    site: &'a mut Site,
    work: &'a mut Work,
    at: usize,
    /// What an earlier call made of this step.
    earlier: Outcome,
    /// The labels of the requests that have succeeded.
    completed: Vec<String>,
}

impl Job<'_> {
    pub(super) fn apply_remote(
        &self,
        mut site: Site,
        mut work: Box<Work>,
        permit: &Permit,
        log: &AuditLog,
    ) -> Result<Written> {
        let service = self.service;
        let tracker = site.tracker.clone().ok_or_else(|| Error::invalid("this board is on no tracker"))?;
        for at in work.ran.clone() {
            let (site, earlier) = (&mut site, work.entries[at].outcome);
            let mut sender = Sender {
                job: self,
                service,
                tracker: &*tracker,
                permit,
                site,
                work: &mut work,
                at,
                earlier,
                completed: Vec::new(),
            };
            let sent = self.caller.check_wanted().and_then(|()| service.noting_refusal(&*tracker, sender.step()));
            let completed = sender.completed;
            if let Ok(outcome) = sent {
                work.entries[at].outcome = outcome;
            }
            let lines = service.store.write(|tx| {
                work.save(tx, at)?;
                work.name_item(tx, at)?;
                self.audit_lines(tx, &work, at..at + usize::from(sent.is_ok()))
            })?;
            log.append(lines);
            if let Err(error) = sent {
                return Err(self.so_far(error, &work, at, completed));
            }
        }
        service.store.read(|tx| self.report(tx, &work))
    }

    /// Adds to a failure what was done before it, and how to go on.
    fn so_far(&self, mut error: Error, work: &Work, at: usize, completed: Vec<String>) -> Error {
        let entry = &work.entries[at];
        let done = work.entries[..at].iter().filter(|entry| entry.outcome.may_have_applied());
        let completed: Vec<String> = done.map(|entry| entry.step.verb.to_string()).chain(completed).collect();
        let made = entry.card.filter(|_| matches!(entry.step.op, Op::Create(_)));
        if let Some(card) = made.and_then(|id| self.service.store.read(|tx| tx.brief_card(id)).ok()) {
            error = error.with("partialCard", json!({ "id": card.key, "url": card.url }));
        }
        let advice = match (error.code, self.token) {
            (Code::Conflict | Code::NotApplied, _) => "",
            (_, Some(_)) if may_have_landed(&error) => {
                ". It may have been applied; repeat the call with the same clientToken"
            }
            (_, None) if may_have_landed(&error) => &format!(". It may have been applied, so {RETRY_SAFELY}"),
            (_, Some(_)) => ". A repeat with the same clientToken does only what is missing",
            (_, None) if !completed.is_empty() => &format!(". Part of the change was made; {SEE_STEPS}"),
            _ => "",
        };
        error.message.push_str(advice);
        error.details.entry("failedStep").or_insert(json!(entry.step.verb));
        error.with("verb", entry.step.verb).with("completedSteps", completed).with("changeId", work.change.id)
    }
}

/// A server can fail after it has done the work. 449 is Trello's status for a request of which a part failed.
fn may_have_landed(error: &Error) -> bool {
    let status = error.details.get("status").and_then(serde_json::Value::as_u64);
    error.code == Code::OutcomeUnknown || status.is_some_and(|status| status >= 500 || status == 449)
}

impl Sender<'_> {
    fn step(&mut self) -> Result<Outcome> {
        let op = self.entry().step.op.clone();
        if let (Some(outcome), card) = (op.idle_outcome(), op.card()) {
            return card.map_or(Ok(()), |card| self.keep_local(card, &[])).map(|()| outcome);
        }
        match op {
            Op::Create(card) => self.create(&card),
            Op::Edit { card, edits } => self.edit(card, edits),
            Op::Comment { card, text, style } => self.comment(card, &text, style),
            Op::AddItem { card, checklist, text, .. } => self.add_item(card, checklist.as_deref(), text),
            Op::Amend { card, amendment } => self.amend(card, &amendment),
            Op::AddBoard { name, options } => self.add_board(&name, &options),
            Op::AddList(list) => self.add_list(&list),
            Op::EditList { before, after } => self.edit_list(&before, &after),
            Op::AddTag(tag) => self.add_tag(&tag),
            Op::Skip { .. } => Ok(Outcome::Skipped),
        }
    }

    fn entry(&mut self) -> &mut Entry {
        &mut self.work.entries[self.at]
    }

    fn token(&self) -> Option<String> {
        self.job.token.map(|token| step_token(token, &self.work.entries, self.at))
    }

    fn board(&self) -> Result<Arc<Board>> {
        self.service.store.read(|tx| self.job.board(tx, self.site.board))
    }

    /// The outcome of a step whose work the tracker turns out to hold already.
    fn found(&self) -> Outcome {
        if self.earlier == Outcome::Planned { Outcome::Unchanged } else { Outcome::Applied }
    }

    /// If the mark cannot be recorded, nothing is sent. Returns the key of what was made.
    fn send(&mut self, write: Write<'_>) -> Result<Option<String>> {
        let (board, service) = (self.board()?, self.service);
        self.entry().outcome = Outcome::Unknown;
        service.store.write(|tx| self.work.save(tx, self.at))?;
        let key_of = |id: CardId| service.store.read(|tx| super::steps::key_of(tx, id));
        let made =
            self.tracker.apply(self.permit, Target { board: &board, key_of: &key_of }, write, &mut self.completed);
        let began = !self.completed.is_empty() || self.entry().made.is_some();
        match &made {
            Err(error) if may_have_landed(error) => {}
            Err(_) if !began => self.entry().outcome = Outcome::Failed,
            _ => self.entry().outcome = Outcome::Partial,
        }
        made
    }

    fn not_applied(&self, what: &str) -> Error {
        let message =
            format!("{} accepted the change, but reading it back shows otherwise: {what}", self.site.kind.name());
        Error::new(Code::NotApplied, message)
    }
}
