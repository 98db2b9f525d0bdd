//! Facts about the cards as they stand.

use std::collections::HashMap;

use crate::{Board, CardId, CardState, Category, Event, ListId, Now, Presence, Span, TagId, Time};

/// All parts must hold.
#[derive(Debug, Default, Clone)]
pub struct CardFilter {
    pub list: Option<ListId>,
    pub tags: Vec<TagId>,
    pub parent: Option<CardId>,
    pub closed_in: Option<Span>,
}

impl CardFilter {
    pub fn admits(&self, board: &Board, card: &CardState) -> bool {
        self.list.is_none_or(|list| card.list == list)
            && self.tags.iter().all(|tag| card.tags.contains(tag))
            && self.parent.is_none_or(|parent| card.parent == Some(parent))
            && self.closed_in.is_none_or(|span| board.closed_at(card).is_some_and(|at| span.contains(at)))
    }
}

impl Board {
    /// Visible, and not a template or the like.
    pub fn is_work(&self, card: &CardState) -> bool {
        !card.placeholder && self.shows(card)
    }

    pub fn in_archived_list(&self, card: &CardState) -> bool {
        self.list(card.list).is_some_and(|list| list.archived)
    }

    /// Archiving a list archives its cards.
    pub fn is_archived(&self, card: &CardState) -> bool {
        card.archived || self.in_archived_list(card)
    }

    /// A link to a card that an import removed lies dormant, in case the card comes back. On a tracker, a card that
    /// the board lacks may be on another.
    pub fn shows_links_to(&self, card: &CardState) -> bool {
        card.presence == Presence::Here || !self.is_built_in()
    }

    pub fn closed_at(&self, card: &CardState) -> Option<Time> {
        card.closed_at.filter(|_| card.presence == Presence::Here && self.is_finished(card))
    }

    /// When unfinished work falls due. The card's own flag decides: Trello shows a card in Done as overdue
    /// until it is ticked.
    pub fn deadline(&self, card: &CardState, now: &Now) -> Option<Time> {
        let due = card.due.filter(|_| !card.completed && self.is_work(card))?;
        let cancelled = self.list(card.list).is_some_and(|list| list.category == Category::Cancelled && !list.guessed);
        (!cancelled).then(|| due.ends(&now.zone))
    }
}

/// Whole days, rounded down.
pub fn days_overdue(deadline: Time, now: Time) -> Option<i64> {
    (deadline < now).then(|| now.since(deadline) / Time::DAY)
}

/// Whole days, rounded up.
pub fn days_until_due(deadline: Time, now: Time, within_millis: i64) -> Option<i64> {
    (0..=within_millis).contains(&deadline.since(now)).then(|| (deadline.since(now) + Time::DAY - 1) / Time::DAY)
}

/// For each parent, how many of its subtasks are closed and how many there are.
pub fn subtask_counts(board: &Board, cards: &[CardState]) -> HashMap<CardId, (usize, usize)> {
    let mut counts: HashMap<CardId, (usize, usize)> = HashMap::new();
    for card in
        cards.iter().filter(|card| card.parent.is_some() && card.presence == Presence::Here && !board.is_archived(card))
    {
        if let Some(parent) = card.parent {
            let (closed, all) = counts.entry(parent).or_default();
            *closed += usize::from(board.is_closed(card));
            *all += 1;
        }
    }
    counts
}

/// Each card's newest event.
#[derive(Debug, Default)]
pub struct Activity(HashMap<CardId, Time>);

impl Activity {
    pub fn see(&mut self, event: &Event) {
        if let Some(card) = event.card {
            let newest = self.0.entry(card).or_insert(event.at);
            *newest = event.at.max(*newest);
        }
    }

    /// A tracker's own stamp can be later or earlier than the newest event, so the later one counts.
    pub fn last(&self, card: &CardState) -> Time {
        self.0.get(&card.id).copied().unwrap_or(Time::MIN).max(card.active_at).max(card.created_at)
    }
}

#[derive(Debug, Default)]
pub struct DaySummary<'a> {
    /// Newest first.
    pub closed: Vec<&'a CardState>,
    pub active: Vec<&'a CardState>,
    pub points_closed: f64,
    pub open_cards: usize,
    pub points_remaining: f64,
    pub backlog_points: f64,
    pub overdue: usize,
}

impl<'a> DaySummary<'a> {
    pub fn of(board: &Board, cards: &'a [CardState], now: &Now) -> Self {
        let (mut summary, today) = (Self::default(), now.today());
        for card in cards.iter().filter(|card| !card.placeholder) {
            let points = card.points.unwrap_or(0.0);
            if board.closed_at(card).is_some_and(|at| today.contains(at)) {
                summary.closed.push(card);
                summary.points_closed += points;
            }
            summary.overdue += usize::from(board.deadline(card, now).is_some_and(|deadline| deadline < now.at));
            if board.is_open(card) && board.shows(card) {
                summary.open_cards += 1;
                summary.points_remaining += points;
                match board.category(card.list) {
                    Category::Started => summary.active.push(card),
                    _ => summary.backlog_points += points,
                }
            }
        }
        summary.closed.sort_by_key(|card| std::cmp::Reverse((card.closed_at, card.id)));
        summary
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_is_upcoming_until_its_deadline_and_overdue_only_after_it() {
        let due = Time(10 * Time::DAY);

        assert_eq!((days_overdue(due, due), days_until_due(due, due, Time::DAY)), (None, Some(0)));
        assert_eq!((days_overdue(due, due.plus(1)), days_until_due(due, due.plus(1), Time::DAY)), (Some(0), None));
        assert_eq!(days_overdue(due, due.plus(2 * Time::DAY - 1)), Some(1));
        assert_eq!(days_until_due(due, due.plus(-Time::DAY - 1), 2 * Time::DAY), Some(2));
        assert_eq!(days_until_due(due, due.plus(-Time::DAY - 1), Time::DAY), None);
    }
}
