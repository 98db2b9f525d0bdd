//! Which cards can be worked on now, and the one heuristic that ranks them.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Board, CardId, CardState, Category, Now, Priority, Standing, Time};

/// What the open cards of a board wait for.
pub struct Readiness<'a> {
    board: &'a Board,
    /// In order of id.
    cards: &'a [CardState],
    now: &'a Now,
    has_open_subtask: Vec<bool>,
    blocks: HashMap<CardId, i64>,
}

/// The parts of a score. A part that is zero is not shown.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Factors {
    #[serde(skip_serializing_if = "is_zero")]
    pub due: i64,
    #[serde(skip_serializing_if = "is_zero")]
    pub priority: i64,
    #[serde(skip_serializing_if = "is_zero")]
    pub unblocks: i64,
    #[serde(skip_serializing_if = "is_zero")]
    pub started: i64,
    #[serde(skip_serializing_if = "is_zero")]
    pub age: i64,
}

fn is_zero(points: &i64) -> bool {
    *points == 0
}

impl Factors {
    pub fn score(self) -> i64 {
        self.due + self.priority + self.unblocks + self.started + self.age
    }
}

impl<'a> Readiness<'a> {
    pub fn of(board: &'a Board, cards: &'a [CardState], now: &'a Now) -> Self {
        let mut this = Self { board, cards, now, has_open_subtask: vec![false; cards.len()], blocks: HashMap::new() };
        let linked = cards.iter().filter(|card| card.parent.is_some() || !card.blockers.is_empty());
        for card in linked.filter(|card| board.is_open(card)) {
            if let Some(parent) = card.parent.and_then(|parent| this.index(parent)) {
                this.has_open_subtask[parent] = true;
            }
            card.blockers.iter().for_each(|blocker| *this.blocks.entry(*blocker).or_default() += 1);
        }
        this
    }

    pub fn ready(&self) -> impl Iterator<Item = &'a CardState> {
        self.cards.iter().enumerate().filter(|(at, _)| self.is_ready_at(*at)).map(|(_, card)| card)
    }

    pub fn is_ready(&self, id: CardId) -> bool {
        self.index(id).is_some_and(|at| self.is_ready_at(at))
    }

    pub fn is_blocked(&self, card: &CardState) -> bool {
        card.blockers.iter().filter_map(|id| self.index(*id)).any(|at| self.board.is_open(&self.cards[at]))
    }

    /// Why the open cards among `admitted` are not ready, with a count for each reason.
    pub fn why_none(&self, admitted: impl Fn(&CardState) -> bool) -> String {
        let mut counts = std::collections::BTreeMap::<_, usize>::new();
        for (at, card) in self.cards.iter().enumerate().filter(|(_, card)| admitted(card)) {
            if self.board.is_open(card) && self.board.is_work(card) {
                *counts.entry(self.obstacle(at).unwrap_or("ready")).or_default() += 1;
            }
        }
        let reasons: Vec<String> = counts.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
        if reasons.is_empty() {
            let is_filtered = self.cards.iter().any(|card| self.board.is_open(card) && self.board.is_work(card));
            if is_filtered { "no open card matches the filter" } else { "there is no open card" }.into()
        } else {
            format!("no card is ready: {}", reasons.join(", "))
        }
    }

    pub fn factors(&self, card: &CardState) -> Factors {
        let days_left = card.due.map(|due| due.ends(&self.now.zone).since(self.now.at).div_euclid(Time::DAY));
        Factors {
            due: days_left.map_or(0, |days| if days < 0 { 50 + (-days).min(10) } else { (42 - 3 * days).max(0) }),
            priority: match card.priority {
                Priority::Urgent => 60,
                Priority::High => 30,
                Priority::Medium => 15,
                Priority::Low => -15,
                Priority::None => 0,
            },
            unblocks: self.blocks.get(&card.id).map_or(0, |count| (8 * count).min(40)),
            started: if self.board.category(card.list) == Category::Started { 10 } else { 0 },
            age: (self.now.at.since(card.created_at) / (3 * Time::DAY)).clamp(0, 10),
        }
    }

    fn is_ready_at(&self, at: usize) -> bool {
        let card = &self.cards[at];
        // The card's own flags rule out most of a mature board before any list is looked up.
        !card.completed
            && !card.archived
            && self.obstacle(at).is_none()
            && self.board.is_open(card)
            && self.board.is_work(card)
    }

    fn obstacle(&self, at: usize) -> Option<&'static str> {
        let card = &self.cards[at];
        if card.live_claim(self.now.at).is_some() {
            Some("claimed")
        } else if card.standing == Standing::Withheld {
            Some("withheld after failing")
        } else if self.has_open_subtask[at] {
            Some("waiting for subtasks")
        } else if card.standing != Standing::Offered && self.board.category(card.list) == Category::Started {
            Some("already in progress")
        } else if self.is_blocked(card) {
            Some("waiting for blockers")
        } else {
            None
        }
    }

    fn index(&self, id: CardId) -> Option<usize> {
        CardState::index_in(self.cards, id)
    }
}
