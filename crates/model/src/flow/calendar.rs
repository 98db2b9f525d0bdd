//! Days, weeks and months in a time zone, where a day may last 23 or 25 hours.

use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::{Span, Time};

crate::words! {
    Unit {
        Day = "day",
        Week = "week",
        Month = "month",
    }
}

impl Unit {
    /// The first day of the period that lies `periods` after the one that holds `day`. Weeks start on Monday.
    pub fn first_day(self, day: Date, periods: i32) -> Date {
        match self {
            Self::Day => day.saturating_add(periods.days()),
            Self::Week => day.saturating_add((periods * 7 - i32::from(day.weekday().to_monday_zero_offset())).days()),
            Self::Month => day.first_of_month().saturating_add(periods.months()),
        }
    }
}

/// Consecutive periods.
#[derive(Debug, Clone)]
pub struct Calendar {
    /// Where each period starts, and where the one after the last would.
    days: Vec<Date>,
    edges: Vec<Time>,
}

impl Calendar {
    /// From the period that holds `first` to the one that holds `last`.
    pub fn new(unit: Unit, first: Date, last: Date, zone: &TimeZone) -> Self {
        let next = |day: &Date| Some(unit.first_day(*day, 1)).filter(|next| *day <= last && next > day);
        let days: Vec<Date> = std::iter::successors(Some(unit.first_day(first, 0)), next).collect();
        Self { edges: days.iter().map(|day| Time::start_of(*day, zone)).collect(), days }
    }

    pub fn count(&self) -> usize {
        self.days.len() - 1
    }

    /// Each period's first day and span.
    pub fn periods(&self) -> impl Iterator<Item = (Date, Span)> {
        self.days.iter().zip(self.edges.windows(2)).map(|(day, edges)| (*day, Span { from: edges[0], to: edges[1] }))
    }

    pub(crate) fn period_of(&self, at: Time) -> Option<usize> {
        self.edges.partition_point(|edge| *edge <= at).checked_sub(1).filter(|period| *period < self.count())
    }

    /// The periods whose last moment falls in `span`. The last moment of a period that is not over is `now`.
    pub(super) fn closing_in(&self, span: Span, now: Time) -> std::ops::Range<usize> {
        let closing_before = |at: Time| self.edges[1..].partition_point(|end| end.plus(-1).min(now) < at);
        closing_before(span.from)..closing_before(span.to)
    }
}

/// A duration, exact and as a count of the calendar days that it touches.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Elapsed {
    pub millis: i64,
    pub days: i64,
}

impl Elapsed {
    pub fn between(from: Time, to: Time, zone: &TimeZone) -> Self {
        Self { millis: to.since(from), days: to.date(zone).duration_since(from.date(zone)).as_hours() / 24 + 1 }
    }
}
