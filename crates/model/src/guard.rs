//! Judges a whole plan before its first step: mode, verb, scope, then rate.
//!
//! Only this module can make the `Permit` that a tracker's write method takes.

use crate::advice::CONFIRM;
use crate::policy::{Policy, RateLimit};
use crate::{Amendment, Board, Code, Edit, Error, Field, Op, Result, Step, TagKind, Time, Verb};

/// The longest that a call waits for its own budget.
pub const LONGEST_WAIT: i64 = 20 * Time::SECOND;

crate::words! {
    /// What a sign-in may do. An admin may also make and import boards, and change their lists.
    Role { Read = "read", Write = "write", Admin = "admin" }
}

#[derive(Debug)]
pub struct Permit(());

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    ReadOnly,
    Off,
    Confirm,
    Autonomous,
    Open,
}

impl Mode {
    pub fn of(read_only: bool, built_in: bool, policy: &Policy) -> Self {
        if read_only {
            Self::ReadOnly
        } else if policy.autonomous.enabled {
            Self::Autonomous
        } else if built_in || policy.open_writes {
            Self::Open
        } else if policy.confirmed_writes {
            Self::Confirm
        } else {
            Self::Off
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::ReadOnly => "read-only",
            Self::Off => "off",
            Self::Confirm => "confirm",
            Self::Autonomous => "autonomous",
            Self::Open => "open",
        }
    }
}

pub fn read_only_refusal() -> Error {
    Error::new(Code::WritesDisabled, "this process is read-only; drop --read-only and KANBRIDGE_READ_ONLY to write")
}

/// `board` must be the board that the tracker says the card is on now.
pub fn check(mode: Mode, confirmed: bool, policy: &Policy, board: &Board, steps: &[Step]) -> Result<Permit> {
    let only_settings = !steps.is_empty() && steps.iter().all(|step| step.op.is_list_setting(board.tracker));
    let tracker = board.tracker;
    match mode {
        Mode::ReadOnly => return Err(read_only_refusal()),
        Mode::Off if !only_settings => {
            let message = format!(
                "writes to {} are off; the user can set {}_ENABLE_WRITES=true, or enable [{tracker}.autonomous] in \
                 config.toml. dryRun still previews",
                tracker.name(),
                tracker.word().to_uppercase()
            );
            return Err(Error::new(Code::WritesDisabled, message));
        }
        Mode::Confirm if !confirmed && !only_settings => {
            return Err(Error::new(Code::ConfirmationRequired, CONFIRM));
        }
        Mode::Autonomous => fence(policy, board, steps)?,
        _ => {}
    }
    Ok(Permit(()))
}

fn fence(policy: &Policy, board: &Board, steps: &[Step]) -> Result<()> {
    let rules = &policy.autonomous;
    let needs = |step: &Step| {
        let implied = [reopens(board, step).then_some(Verb::Reopen), regroups(board, step).then_some(Verb::Label)];
        [step.verb].into_iter().chain(implied.into_iter().flatten())
    };
    let denied = || steps.iter().flat_map(needs).filter(|verb| !rules.allow.contains(verb));
    if let Some(verb) = denied().find(|verb| !verb.is_routine()).or_else(|| denied().next()) {
        let code = if verb.is_routine() { Code::AllowlistViolation } else { Code::ForbiddenVerb };
        let message = format!("{verb} is not in autonomous.allow; leave this change to a person");
        return Err(Error::new(code, message).with("verb", verb).with("allow", &rules.allow));
    }
    if steps.iter().any(|step| matches!(step.op, Op::Amend { amendment: Amendment::Transfer { .. }, .. })) {
        let message = "a transfer to another board cannot be undone, so no scope permits it; leave it to a person";
        return Err(Error::new(Code::OutOfScope, message));
    }
    let outside = |what: &str, name: &str, id: &str, verb: Option<Verb>| {
        let message = format!("the {what} {name:?} ({id}) is not in autonomous.scope.{what}s; leave it to a person");
        Err(Error::new(Code::OutOfScope, message).with("verb", verb).with(what, id))
    };
    if !rules.scope.has_board(board) {
        return outside("board", &board.name, board.lasting_id(), steps.first().map(|step| step.verb));
    }
    for step in steps {
        let Some(list) = step.lands_in.and_then(|id| board.list(id)) else { continue };
        if !rules.scope.has_list(board, list) {
            return outside("list", &list.name, &list.public_id(), Some(step.verb));
        }
    }
    Ok(())
}

/// Where a card's list says whether it is closed, a move must not be a way round `task.reopen`.
fn reopens(board: &Board, step: &Step) -> bool {
    let opens = |edit: &Edit| match (&edit.before, &edit.after) {
        (Field::List(from), Field::List(to)) => {
            board.tracker.capabilities().completes_by_list
                && board.category(*from).is_final()
                && !board.category(*to).is_final()
        }
        (_, after) => *after == Field::Completed(false),
    };
    step.undoes.is_none()
        && step.verb == Verb::Move
        && matches!(&step.op, Op::Edit { edits, .. } if edits.iter().any(opens))
}

/// A swimlane is a group, so a move must not be a way round `task.label`.
fn regroups(board: &Board, step: &Step) -> bool {
    let is_group = |tag| board.tag(tag).is_some_and(|tag| TagKind::GROUPS.contains(&tag.kind));
    let joins_or_leaves = |edit: &Edit| matches!(edit.after, Field::Tag(tag, _) if is_group(tag));
    matches!(&step.op, Op::Edit { edits, .. } if edits.iter().any(joins_or_leaves))
}

/// A write already counted against the budget.
#[derive(Debug, Clone, Copy)]
pub struct Spent {
    pub at: Time,
    pub comment: bool,
}

/// How much of a plan the rate limit lets through.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Allowance {
    /// How many of the plan's first steps may run.
    pub steps: usize,
    pub wait_millis: i64,
}

impl Step {
    pub fn is_metered(&self) -> bool {
        self.op.idle_outcome().is_none() && !self.is_incidental()
    }

    /// A label or member made on first use is part of the write that names it.
    pub fn is_incidental(&self) -> bool {
        self.verb != Verb::EditBoard && matches!(self.op, Op::AddTag(_))
    }

    pub fn is_comment(&self) -> bool {
        matches!(self.op, Op::Comment { .. })
    }
}

/// `spent` is the last minute's writes, oldest first. A plan that fits a minute's budget runs whole or not at
/// all; a larger one goes as far as it can.
pub fn allowance(limit: RateLimit, spent: &[Spent], steps: &[Step], now: Time) -> Result<Allowance> {
    let wait = |count: usize| {
        let metered = || steps[..count].iter().filter(|step| step.is_metered());
        let comments: Vec<Spent> = spent.iter().copied().filter(|write| write.comment).collect();
        let for_writes = wait_for_room(limit.writes_per_minute, spent, metered().count(), now)?;
        let wanted = metered().filter(|step| step.is_comment()).count();
        Some(for_writes.max(wait_for_room(limit.comments_per_minute, &comments, wanted, now)?))
    };
    let count = match wait(steps.len()) {
        Some(_) => steps.len(),
        None => {
            let first = steps.iter().position(Step::is_metered).map_or(1, |at| at + 1);
            (first..steps.len()).take_while(|count| wait(*count) == Some(0)).last().unwrap_or(first)
        }
    };
    match wait(count).unwrap_or(Time::MINUTE) {
        wait_millis if wait_millis <= LONGEST_WAIT => Ok(Allowance { steps: count, wait_millis }),
        wait_millis => Err(over_budget(limit, wait_millis)),
    }
}

pub fn over_budget(limit: RateLimit, wait_millis: i64) -> Error {
    let seconds = (wait_millis + Time::SECOND - 1) / Time::SECOND;
    let message = format!(
        "the budget of {} writes and {} comments a minute is spent; call again in {seconds} s",
        limit.writes_per_minute, limit.comments_per_minute
    );
    Error::new(Code::RateLimited, message).with("retryAfterSeconds", seconds)
}

/// `None` when `wanted` exceeds the whole budget.
fn wait_for_room(budget: usize, spent: &[Spent], wanted: usize, now: Time) -> Option<i64> {
    let may_remain = budget.checked_sub(wanted)?;
    let must_expire = spent.len().checked_sub(may_remain + 1).filter(|_| wanted > 0);
    Some(must_expire.map_or(0, |at| spent[at].at.plus(Time::MINUTE).since(now).max(0)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::CardId;

    fn allow(spent_at_seconds: &[i64], comments: usize) -> Result<Allowance> {
        let limit = RateLimit { writes_per_minute: 30, comments_per_minute: 3 };
        let spent: Vec<_> = spent_at_seconds.iter().map(|at| Spent { at: Time(at * 1000), comment: true }).collect();
        let step =
            Step::new(Verb::Comment, Op::Comment { card: CardId(1), text: "a".into(), style: Default::default() });
        allowance(limit, &spent, &vec![step; comments], Time(60_000))
    }

    #[test]
    fn a_plan_waits_briefly_for_its_budget_and_is_refused_whole_past_that() {
        assert_eq!(allow(&[5, 30], 1).unwrap(), Allowance { steps: 1, wait_millis: 0 });
        assert_eq!(allow(&[5, 30], 2).unwrap(), Allowance { steps: 2, wait_millis: 5000 });
        assert_eq!(allow(&[5, 30], 3).unwrap_err().details["retryAfterSeconds"], 30);
    }

    #[test]
    fn a_plan_larger_than_the_budget_goes_as_far_as_it_can() {
        assert_eq!(allow(&[30], 9).unwrap(), Allowance { steps: 2, wait_millis: 0 });
        assert!(allow(&[30, 31, 32], 9).is_err());
    }
}
