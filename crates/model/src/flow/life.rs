//! One card's life as a row of stays, and the points in it where work started and finished.

use crate::{BoardId, CardId, CardState, Category, ListId, Presence, Span, Time};

/// All that flow knows of a card at one moment.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Whereabouts {
    /// The default id where history does not reach.
    pub list: ListId,
    /// The card is, or its list is.
    pub archived: bool,
    pub completed: bool,
    /// Deleted, or taken to another board.
    pub gone: bool,
}

impl Whereabouts {
    pub fn of(card: &CardState) -> Self {
        let gone = card.presence != Presence::Here;
        Self { list: card.list, archived: card.archived, completed: card.completed, gone }
    }

    pub fn is_known(self) -> bool {
        self.list != ListId::default()
    }

    pub fn is_shown(self) -> bool {
        !self.archived && !self.gone
    }
}

/// How a stay began.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    Born,
    Moved,
    /// By a dated change that was not a move.
    Changed,
    /// The card was found there, having come at some earlier time.
    Seen,
}

/// Lasts until the next one begins.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stay {
    pub from: Time,
    pub place: Whereabouts,
    pub category: Category,
    pub entry: Entry,
    /// False when the card left at some moment of this stay which nothing recorded.
    pub sure: bool,
    /// The card has been in a started list, in this stay or an earlier one.
    pub started: bool,
}

impl Stay {
    pub fn is_finished(&self) -> bool {
        self.category == Category::Done || (self.place.completed && self.category != Category::Cancelled)
    }

    /// Neither finished nor abandoned.
    pub fn is_open(&self) -> bool {
        self.place.is_known() && self.place.is_shown() && !self.place.completed && !self.category.is_final()
    }

    pub(crate) fn is_wip(&self) -> bool {
        self.started && self.is_open()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Finish {
    At(Time),
    /// It came to the board already done.
    Born(Time),
    /// At some moment of this span.
    Within(Span),
}

#[derive(Debug, Clone)]
pub struct Life {
    pub card: CardId,
    pub board: BoardId,
    pub created: Option<Time>,
    /// Oldest first, and never empty.
    pub stays: Vec<Stay>,
}

impl Life {
    /// The stays that had begun by `at`.
    pub fn until(&self, at: Time) -> &[Stay] {
        &self.stays[..self.stays.partition_point(|stay| stay.from <= at)]
    }

    pub fn spans(&self) -> impl Iterator<Item = (&Stay, Span)> {
        let ends = self.stays.iter().skip(1).map(|stay| stay.from).chain([Time::MAX]);
        self.stays.iter().zip(ends).map(|(stay, to)| (stay, Span { from: stay.from, to }))
    }

    /// The first entry to a started list, and whether it is dated rather than only the first sight of the card there.
    pub fn start(&self) -> Option<(Time, bool)> {
        let stay = self.stays.iter().find(|stay| stay.started)?;
        Some((stay.from, matches!(stay.entry, Entry::Born | Entry::Moved)))
    }

    /// For a card that is finished at `now`: its last entry to done or, outside done, its completion.
    pub fn finish(&self, now: Time) -> Option<(Finish, ListId)> {
        let stays = self.until(now);
        let last = stays.last().filter(|stay| stay.is_finished())?;
        let in_done = last.category == Category::Done;
        let holds = |stay: &Stay| if in_done { stay.category == Category::Done } else { stay.place.completed };
        let earlier = stays.iter().rposition(|stay| !holds(stay));
        let stay = stays[earlier.map_or(0, |earlier| earlier + 1)];
        let finish = match stay.entry {
            Entry::Born => Finish::Born(stay.from),
            Entry::Moved | Entry::Changed => Finish::At(stay.from),
            Entry::Seen => Finish::Within(Span { from: earlier.map_or(stay.from, |at| stays[at].from), to: stay.from }),
        };
        Some((finish, stay.place.list))
    }

    /// When a card that is neither open nor finished at `now` was given up.
    pub fn abandoned(&self, now: Time) -> Option<Time> {
        let given_up = |stay: &&Stay| stay.place.is_known() && !stay.is_open() && !stay.is_finished();
        self.until(now).iter().rev().take_while(given_up).last().map(|stay| stay.from)
    }

    /// All of its time on the board is accounted for.
    pub fn is_whole(&self) -> bool {
        self.stays.iter().all(|stay| stay.sure && stay.entry != Entry::Seen)
    }
}
