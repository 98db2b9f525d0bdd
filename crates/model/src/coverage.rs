//! Which stretches of a board's history are not known to be complete.

use serde::{Deserialize, Serialize};

use crate::Time;

crate::words! {
    /// What some trackers hand out only for one card or group at a time, so that coverage is kept for each.
    Piece {
        /// A part of the board's layout.
        Layout = "layout",
        /// The cards of a cycle or module.
        Group = "group",
        Blockers = "blockers",
        /// A card's history, but for its comments.
        Events = "events",
        Comments = "comments",
    }
}

/// From `from` up to, and not including, `to`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(i64, i64)", into = "(i64, i64)")]
pub struct Span {
    pub from: Time,
    pub to: Time,
}

impl Span {
    pub const ALL: Self = Self { from: Time::MIN, to: Time::MAX };

    pub fn is_empty(self) -> bool {
        self.from >= self.to
    }

    pub fn contains(self, at: Time) -> bool {
        self.from <= at && at < self.to
    }

    #[must_use]
    pub fn within(self, other: Self) -> Self {
        Self { from: self.from.max(other.from), to: self.to.min(other.to) }
    }

    #[must_use]
    pub fn until(self, end: Time) -> Self {
        Self { from: self.from, to: self.to.min(end) }
    }
}

impl From<(i64, i64)> for Span {
    fn from((from, to): (i64, i64)) -> Self {
        Self { from: Time(from), to: Time(to) }
    }
}

impl From<Span> for (i64, i64) {
    fn from(span: Span) -> Self {
        (span.from.0, span.to.0)
    }
}

/// Sorted spans that never touch. A board with none has its whole history.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gaps(Vec<Span>);

impl Gaps {
    pub fn everything() -> Self {
        Self(vec![Span::ALL])
    }

    /// Past a few hundred, the oldest are joined, which can only claim less than is known.
    pub fn of(spans: impl IntoIterator<Item = Span>) -> Self {
        const MOST: usize = 200;
        let mut spans: Vec<Span> = spans.into_iter().filter(|span| !span.is_empty()).collect();
        spans.sort_by_key(|span| span.from);
        spans.dedup_by(|next, gap| {
            let touches = next.from <= gap.to;
            gap.to = if touches { gap.to.max(next.to) } else { gap.to };
            touches
        });
        if let Some(extra) = spans.len().checked_sub(MOST) {
            spans[extra].from = spans[0].from;
            spans.drain(..extra);
        }
        Self(spans)
    }

    pub fn open(&mut self, span: Span) {
        if span.is_empty() {
            return;
        }
        let mut joined = span;
        self.0.retain(|gap| {
            let apart = gap.to < span.from || span.to < gap.from;
            if !apart {
                joined = Span { from: joined.from.min(gap.from), to: joined.to.max(gap.to) };
            }
            apart
        });
        self.0.insert(self.0.partition_point(|gap| gap.from < joined.from), joined);
    }

    pub fn fill(&mut self, span: Span) {
        if !span.is_empty() {
            let sides = |gap: &Span| [gap.until(span.from), gap.within(Span { from: span.to, to: Time::MAX })];
            self.0 = self.0.iter().flat_map(sides).filter(|gap| !gap.is_empty()).collect();
        }
    }

    pub fn within(&self, window: Span) -> Vec<Span> {
        self.0.iter().map(|gap| gap.within(window)).filter(|gap| !gap.is_empty()).collect()
    }

    /// Where the open-ended gap begins, which is how far history has been read.
    pub fn read_until(&self) -> Time {
        self.0.last().filter(|gap| gap.to == Time::MAX).map_or(Time::MAX, |gap| gap.from)
    }

    /// The start of the unbroken history that leads up to `end`.
    pub fn complete_since(&self, end: Time) -> Time {
        self.within(Span::ALL.until(end)).last().map_or(Time::MIN, |gap| gap.to)
    }
}

impl Extend<Span> for Gaps {
    fn extend<I: IntoIterator<Item = Span>>(&mut self, spans: I) {
        spans.into_iter().for_each(|span| self.open(span));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filling_splits_a_gap_and_opening_joins_it_again() {
        let mut gaps = Gaps::everything();
        gaps.fill((10, 20).into());
        gaps.fill((30, 40).into());
        assert_eq!(gaps.within((0, 40).into()), [(0, 10).into(), (20, 30).into()]);
        assert_eq!(gaps.complete_since(Time(40)), Time(30));

        gaps.open((10, 35).into());
        gaps.open((35, 40).into());
        assert_eq!(gaps, Gaps::everything());
    }
}
