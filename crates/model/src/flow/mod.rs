//! How work moves: each card's life rebuilt from history, and the measures and forecasts drawn from those lives.
//!
//! Today's list categories apply to all history. What history does not tell is marked unknown and never guessed.

mod calendar;
mod forecast;
mod life;
mod marks;
mod measures;
mod percentile;
mod replay;
mod shelves;
mod snapshot;
#[cfg(test)]
mod tests;
mod trends;

pub use calendar::{Calendar, Elapsed, Unit};
pub use forecast::{HORIZON_DAYS, Sample, TRIALS, Trials};
pub use life::{Entry, Finish, Life, Stay, Whereabouts};
pub use marks::{Mark, Marks, sighting};
pub use measures::{Ageing, Band, Delivery, LeftOut, ListTime, Measures};
pub use percentile::{Distribution, LOW_DATA, PERCENTILES};
pub use replay::Source;
pub use snapshot::{Difference, Doubt, Past, lists_at};
pub use trends::{Activity, Trends};

use crate::{Gaps, Span, Time};

/// The lives of the cards of one board or several.
#[derive(Debug, Default)]
pub struct Timeline {
    pub lives: Vec<Life>,
    /// Where any of the boards' history is missing.
    pub gaps: Gaps,
    /// When the first card came, whether or not a filter kept it.
    pub begins: Option<Time>,
    /// Templates and the like, which are not work.
    pub placeholders: usize,
}

impl Timeline {
    pub fn join(&mut self, mut other: Self) {
        if self.lives.is_empty() {
            std::mem::swap(&mut self.lives, &mut other.lives);
        }
        self.lives.append(&mut other.lives);
        self.gaps.extend(other.gaps.within(Span::ALL));
        self.begins = self.begins.into_iter().chain(other.begins).min();
        self.placeholders += other.placeholders;
    }

    pub fn covers(&self, span: Span) -> bool {
        self.gaps.within(span.within(Span { from: self.begins.unwrap_or(Time::MAX), to: Time::MAX })).is_empty()
    }
}
