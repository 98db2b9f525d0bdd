//! What must stay true of subtasks and blockers, whichever kind of step disturbs them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde_json::json;

use super::Plan;
use crate::{Board, Card, CardId, Code, Error, Result, clip, limits};

const MOST_NAMED: usize = 20;

/// Only changes are checked, so an imported board that already breaks a rule can still be edited.
#[derive(Default)]
pub(super) struct Unchecked {
    closed: BTreeSet<CardId>,
    opened: BTreeSet<CardId>,
    reparented: BTreeSet<CardId>,
    blocked: BTreeSet<(CardId, CardId)>,
}

impl Unchecked {
    pub(super) fn note(&mut self, board: &Board, before: &Card, after: &Card) {
        self.note_standing(after.id, board.is_closed(before), board.is_open(before), board, after);
        if after.parent != before.parent {
            self.reparented.insert(after.id);
        }
        let added = after.blockers.iter().filter(|blocker| !before.blockers.contains(blocker));
        self.blocked.extend(added.map(|blocker| (after.id, *blocker)));
    }

    pub(super) fn note_standing(&mut self, id: CardId, was_closed: bool, was_open: bool, board: &Board, after: &Card) {
        if !was_closed && board.is_closed(after) {
            self.closed.insert(id);
        }
        if !was_open && board.is_open(after) {
            self.opened.insert(id);
        }
    }
}

impl Plan<'_> {
    pub(super) fn follows_rules(&self) -> bool {
        self.board.is_built_in() || self.context.policy.workflow_rules
    }

    pub(super) fn check_rules(&mut self) -> Result<()> {
        let Unchecked { closed, opened, reparented, blocked } = std::mem::take(&mut self.unchecked);
        for id in reparented {
            if let Some(parent) = self.card(id)?.parent {
                self.check_parent(Some(id), parent)?;
            }
        }
        for (id, blocker) in blocked {
            self.check_no_cycle(id, blocker)?;
        }
        if self.follows_rules() {
            closed.into_iter().try_for_each(|id| self.check_closable(id))?;
            opened.into_iter().try_for_each(|id| self.check_reopenable(id))?;
        }
        Ok(())
    }

    fn check_closable(&self, id: CardId) -> Result<()> {
        let card = self.card(id)?;
        let open: Vec<Card> = self.children(id)?.into_iter().filter(|child| self.board.is_open(child)).collect();
        if open.is_empty() || !self.board.is_closed(&card) {
            return Ok(());
        }
        let named = &open[..open.len().min(MOST_NAMED)];
        let shown: Vec<_> =
            named.iter().map(|child| format!("{} {}", child.mention(), clip(&child.title, 60))).collect();
        let message = format!(
            "{} cannot close while it has open subtasks ({}); close these first: {}",
            card.mention(),
            open.len(),
            shown.join("; ")
        );
        let entry = |child: &Card| json!({ "id": self.board.card_id(child.id, child.key.as_deref()), "title": clip(&child.title, 200) });
        Err(violation(message).with("openSubtasks", named.iter().map(entry).collect::<Vec<_>>()))
    }

    fn check_reopenable(&self, id: CardId) -> Result<()> {
        let card = self.card(id)?;
        match card.parent.map(|parent| self.card(parent)).transpose()? {
            Some(parent) if self.board.is_open(&card) && self.board.is_closed(&parent) => Err(violation(format!(
                "{} cannot reopen under its closed parent; reopen {} first",
                card.mention(),
                parent.mention()
            ))),
            _ => Ok(()),
        }
    }

    /// `child` is `None` for a card that does not exist yet.
    pub(super) fn check_parent(&self, child: Option<CardId>, parent: CardId) -> Result<()> {
        let parent = self.card(parent)?;
        if self.follows_rules() && (self.board.is_archived(&parent) || self.board.is_closed(&parent)) {
            let (state, remedy) =
                if self.board.is_archived(&parent) { ("archived", "restore") } else { ("closed", "reopen") };
            return Err(violation(format!("{} is {state}; {remedy} it before adding a subtask", parent.mention())));
        }
        let too_deep = || Error::invalid(format!("subtasks nest at most {} deep", limits::SUBTASK_DEPTH));
        let (mut depth, mut ancestor) = (0, Some(parent.id));
        while let Some(id) = ancestor {
            if Some(id) == child {
                return Err(violation(format!("{} cannot be a subtask of itself", self.card(id)?.mention())));
            }
            depth += 1;
            if depth > limits::SUBTASK_DEPTH {
                return Err(too_deep());
            }
            ancestor = self.card(id)?.parent;
        }
        let mut level: Vec<CardId> = child.into_iter().collect();
        while !level.is_empty() {
            let below = level.iter().map(|id| self.children(*id)).collect::<Result<Vec<_>>>()?;
            level = below.into_iter().flatten().map(|card| card.id).collect();
            depth += usize::from(!level.is_empty());
            if depth > limits::SUBTASK_DEPTH {
                return Err(too_deep());
            }
        }
        child.map_or(Ok(()), |child| self.check_no_cycle(parent.id, child))
    }

    /// Refuses to let `waiter` wait for `awaited` if that already waits for it. A parent waits for its subtasks.
    pub(super) fn check_no_cycle(&self, waiter: CardId, awaited: CardId) -> Result<()> {
        let mut reached_from = BTreeMap::from([(awaited, waiter)]);
        let mut queue = VecDeque::from([awaited]);
        while let Some(id) = queue.pop_front() {
            if id == waiter {
                let back = std::iter::successors(Some(id), |id| (*id != awaited).then(|| reached_from[id]));
                let mut path =
                    back.chain([waiter]).map(|id| Ok(self.card(id)?.mention())).collect::<Result<Vec<_>>>()?;
                path.reverse();
                let message = format!("that would make a cycle, each waiting for the next: {}", path.join(" → "));
                return Err(violation(clip(&message, 1000).into_owned()).with("path", &path[..path.len().min(100)]));
            }
            let children = self.children(id)?.into_iter().map(|child| child.id);
            for next in self.card(id)?.state.blockers.into_iter().chain(children) {
                reached_from.entry(next).or_insert_with(|| {
                    queue.push_back(next);
                    id
                });
            }
        }
        Ok(())
    }
}

pub(super) fn violation(message: String) -> Error {
    Error::new(Code::RuleViolation, message)
}
