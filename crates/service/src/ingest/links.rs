//! Parents and blockers in a later import, where they meet those made here.
//!
//! Each side may be sound alone and the two together a cycle. As with any clash, the local link wins.

use std::collections::{HashMap, HashSet, VecDeque};

use kanbridge_model::record::CardRecord;
use kanbridge_model::{Card, CardId, Presence, Result, limits};

use super::Ingest;

/// `waiter` waits for `awaited`, as a parent does for its subtask.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Wait {
    waiter: CardId,
    awaited: CardId,
    is_subtask: bool,
}

impl Wait {
    fn all(card: CardId, parent: Option<CardId>, blockers: &[CardId]) -> impl Iterator<Item = Self> {
        let as_subtask = parent.map(|waiter| Self { waiter, awaited: card, is_subtask: true });
        blockers.iter().map(move |id| Self { waiter: card, awaited: *id, is_subtask: false }).chain(as_subtask)
    }

    fn of(card: &Card) -> impl Iterator<Item = Self> {
        Self::all(card.id, card.parent, &card.blockers)
    }

    /// The card on which it is written.
    fn holder(self) -> CardId {
        if self.is_subtask { self.awaited } else { self.waiter }
    }
}

/// The links that the board would have after the merge.
#[derive(Default)]
struct Waits {
    local: Vec<Wait>,
    /// Those that the source asks for, each with whether it is new.
    sourced: HashMap<Wait, bool>,
    onward: HashMap<CardId, Vec<Wait>>,
    upward: HashMap<CardId, Wait>,
    refused: Vec<Wait>,
}

impl Ingest<'_> {
    /// Takes out of `records` each link that cannot stand beside the local ones, and words it for the report.
    pub(super) fn refuse_clashing_links(&self, records: &mut [CardRecord], stored: &[Card]) -> Result<Vec<String>> {
        if stored.is_empty() || records.iter().all(|record| record.parent.is_none() && record.blockers.is_empty()) {
            return Ok(Vec::new());
        }
        let id = |key: &String| self.cards.get(key).map(|(id, _)| *id);
        let places: HashMap<CardId, usize> =
            records.iter().enumerate().filter_map(|(place, record)| Some((id(&record.key)?, place))).collect();
        let (mut waits, stored_by_id) =
            (Waits::default(), HashMap::<_, _>::from_iter(stored.iter().map(|card| (card.id, card))));
        for card in stored.iter().filter(|card| card.presence == Presence::Here && !places.contains_key(&card.id)) {
            if self.is_used_here(card)? {
                Wait::of(card).for_each(|wait| waits.add_local(wait));
            }
        }
        for (card, record) in records.iter().filter_map(|record| Some((id(&record.key)?, record))) {
            let blockers: Vec<_> = record.blockers.iter().filter_map(id).collect();
            let incoming = Wait::all(card, record.parent.as_ref().and_then(id), &blockers);
            let local = stored_by_id.get(&card).copied();
            let base = local.map(|_| self.tx.imported_card(card)).transpose()?.flatten();
            waits.merge(base.as_ref().or(local), local, incoming);
        }
        waits.break_cycles();
        waits.limit_depth(stored.iter().map(|card| card.id).chain(records.iter().filter_map(|record| id(&record.key))));
        let refuse = |wait: Wait| {
            let (record, Wait { waiter, awaited, .. }) = (&mut records[places[&wait.holder()]], wait);
            let link = if wait.is_subtask {
                record.parent = None;
                format!("#{awaited} a subtask of #{waiter}")
            } else {
                record.blockers.retain(|key| id(key) != Some(awaited));
                format!("#{waiter} wait for #{awaited}")
            };
            format!(
                "The source makes {link}. That is left out, since with links made here it would form a cycle or nest too deep."
            )
        };
        Ok(waits.refused.into_iter().map(refuse).collect())
    }
}

impl Waits {
    fn add(&mut self, wait: Wait) {
        self.onward.entry(wait.waiter).or_default().push(wait);
        self.upward.extend(wait.is_subtask.then_some((wait.awaited, wait)));
    }

    fn add_local(&mut self, wait: Wait) {
        self.local.push(wait);
        self.add(wait);
    }

    /// One card's links, as `model::merge` will settle them.
    fn merge(&mut self, base: Option<&Card>, local: Option<&Card>, incoming: impl Iterator<Item = Wait>) {
        let [before, now] = [base, local].map(|card| HashSet::<_>::from_iter(card.into_iter().flat_map(Wait::of)));
        let reparented = base.map(|card| card.parent) != local.map(|card| card.parent);
        local
            .into_iter()
            .flat_map(Wait::of)
            .filter(|wait| !before.contains(wait))
            .for_each(|wait| self.add_local(wait));
        for wait in incoming {
            let is_edited = before.contains(&wait) != now.contains(&wait) || (wait.is_subtask && reparented);
            if !is_edited && self.sourced.insert(wait, !now.contains(&wait)).is_none() {
                self.add(wait);
            }
        }
    }

    /// Refuses one of the source's links on `path`, a new one if it can. False if there is none.
    fn refuse_one(&mut self, path: &[Wait]) -> bool {
        let sourced = path.iter().filter_map(|wait| Some((*self.sourced.get(wait)?, *wait)));
        let Some((_, wait)) = sourced.max_by_key(|(is_new, _)| *is_new) else { return false };
        self.onward.entry(wait.waiter).or_default().retain(|other| *other != wait);
        if wait.is_subtask {
            self.upward.remove(&wait.awaited);
        }
        self.refused.push(wait);
        true
    }

    /// A cycle of the source's links alone is for the file's reader to judge.
    fn break_cycles(&mut self) {
        for local in self.local.clone() {
            while self.path(local.awaited, local.waiter).is_some_and(|path| self.refuse_one(&path)) {}
        }
    }

    fn limit_depth(&mut self, cards: impl Iterator<Item = CardId>) {
        for card in cards {
            loop {
                let above = std::iter::successors(self.upward.get(&card), |wait| self.upward.get(&wait.waiter));
                let chain: Vec<_> = above.take(limits::SUBTASK_DEPTH + 1).copied().collect();
                if chain.len() <= limits::SUBTASK_DEPTH || !self.refuse_one(&chain) {
                    break;
                }
            }
        }
    }

    fn path(&self, from: CardId, to: CardId) -> Option<Vec<Wait>> {
        let (mut reached_by, mut queue) = (HashMap::from([(from, None)]), VecDeque::from([from]));
        while let Some(card) = queue.pop_front() {
            if card == to {
                return Some(std::iter::successors(reached_by[&to], |wait: &Wait| reached_by[&wait.waiter]).collect());
            }
            for wait in self.onward.get(&card).into_iter().flatten() {
                reached_by.entry(wait.awaited).or_insert_with(|| {
                    queue.push_back(wait.awaited);
                    Some(*wait)
                });
            }
        }
        None
    }
}
