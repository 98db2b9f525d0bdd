//! Rebuilds each card's life from three kinds of evidence: recorded events, what syncs saw, and the card as it is now.
//!
//! Where two pieces of evidence disagree, something happened between them that nothing recorded. That stretch is
//! marked unsure, and the card counts as only seen in its new place.

use super::shelves::Shelves;
use super::{Entry, Life, Mark, Marks, Stay, Timeline, Whereabouts};
use crate::{Board, CardState, Category, Gaps, Kinds, ListId, Time};

/// How far a tracker's clock may differ from ours. A change that two syncs pin down as closely counts as dated.
const SKEW: i64 = 5 * Time::MINUTE;

/// All that is known of one board.
pub struct Source<'a> {
    pub board: &'a Board,
    /// In order of id.
    pub cards: &'a [CardState],
    pub marks: &'a Marks,
    pub gaps: &'a Gaps,
    /// When `cards` were read from their tracker or file.
    pub read_at: Time,
}

impl Source<'_> {
    pub fn timeline(&self, with_placeholders: bool, admits: impl Fn(&CardState) -> bool) -> Timeline {
        let mut timeline = Timeline { gaps: self.gaps.clone(), ..Timeline::default() };
        let shelves = Shelves::new(self.board, self.marks.of_lists());
        timeline.lives.reserve(self.cards.len());
        for (card, marks) in self.marks.of_cards(self.cards) {
            let Some(mut life) = self.life(card, marks) else { continue };
            timeline.begins = timeline.begins.into_iter().chain([life.stays[0].from]).min();
            if card.placeholder && !with_placeholders {
                timeline.placeholders += usize::from(admits(card));
            } else if admits(card) {
                shelves.apply(&mut life);
                timeline.lives.push(life);
            }
        }
        timeline
    }

    /// `None` for a card that something only mentions, such as a blocker on another board.
    fn life(&self, card: &CardState, marks: &[Mark]) -> Option<Life> {
        let (marks, present) = (on_this_board(marks), Whereabouts::of(card));
        if marks.is_empty() && !present.is_known() {
            return None;
        }
        let birth = marks.first().filter(|mark| mark.kinds.has(Kinds::CREATED));
        let stated = Some(card.created_at).filter(|at| *at != Time::default());
        let created = birth.filter(|mark| !mark.kinds.has(Kinds::TRANSFERRED)).map(|mark| mark.at).or(stated);
        let closing = self.stated_finish(card, marks);
        let (early, late) = marks.split_at(closing.map_or(marks.len(), |at| marks.partition_point(|m| m.at < at)));

        let mut replay = Replay::new(self.board, marks.len());
        if birth.is_none() {
            let first = early.first().map(|mark| mark.at).or(closing).unwrap_or(self.read_at.max(card.created_at));
            let place = self.first_place(present, marks);
            let came = self.came(created, place.list, first);
            // On a tracker that forgets, the lack of an event proves nothing.
            let known = if self.board.tracker.capabilities().forgets { first } else { self.gaps.complete_since(first) };
            if early.is_empty() && closing.is_some() {
                replay.push(came, Whereabouts::default(), Entry::Seen);
                replay.place.archived = place.archived;
            } else {
                if came < known {
                    replay.push(came, Whereabouts::default(), Entry::Seen);
                }
                replay.push(known.max(came), place, Entry::Seen);
            }
        } else if marks[0].list == ListId::default() {
            replay.place.list = self.first_place(present, marks).list;
        }
        replay.play(early);
        if let Some(at) = closing {
            replay.found(at, Whereabouts { archived: replay.place.archived, ..present }, Entry::Changed);
        }
        replay.play(late);
        let list = if present.is_known() { present.list } else { replay.place.list };
        replay.found(self.read_at.max(replay.confirmed), Whereabouts { list, ..present }, Entry::Seen);
        Some(Life { card: card.id, board: card.board, created, stays: replay.stays })
    }

    /// The finishing time that the source gives on the card itself, where no event accounts for it.
    fn stated_finish(&self, card: &CardState, marks: &[Mark]) -> Option<Time> {
        // A tracker that keeps its history will supply the event, and Plane resets its stamp at every edit.
        let is_best_source = self.board.is_built_in() || self.board.tracker.capabilities().forgets;
        let at = self.board.closed_at(card).filter(|at| is_best_source && *at > card.created_at)?;
        let accounts = |mark: &Mark| mark.at >= at && mark.kinds.has(Kinds::CREATED | Kinds::MOVED | Kinds::COMPLETED);
        (!marks.iter().any(accounts)).then_some(at)
    }

    /// Where the card was before its first mark, worked back from where it is now.
    fn first_place(&self, present: Whereabouts, marks: &[Mark]) -> Whereabouts {
        let undo = |later: Whereabouts, mark: &Mark| {
            let unknown_origin = mark.kinds.has(Kinds::MOVED) && mark.from == ListId::default();
            let later = plain(self.board, later);
            mark.before(Whereabouts { list: if unknown_origin { ListId::default() } else { later.list }, ..later })
        };
        Whereabouts { gone: false, ..plain(self.board, marks.iter().rev().fold(present, undo)) }
    }

    /// When a card with no recorded birth came to the board: with its list, if that came from another board.
    fn came(&self, created: Option<Time>, list: ListId, first_evidence: Time) -> Time {
        let stayed = self.board.list(list).is_some_and(|list| !list.gone);
        let brought = |mark: &&Mark| stayed && mark.list == list && mark.kinds.has(Kinds::TRANSFERRED);
        let with_list = self.marks.of_lists().iter().find(brought).map(|mark| mark.at);
        created.max(with_list).map_or(first_evidence, |came| came.min(first_evidence))
    }
}

/// Drops what a card did on the board that it came from, and sightings that a slow clock puts before its birth.
fn on_this_board(marks: &[Mark]) -> &[Mark] {
    let is_birth = |at: &usize| marks[*at].kinds.has(Kinds::CREATED);
    let arrival = marks.iter().position(|mark| mark.kinds.has(Kinds::TRANSFERRED)).filter(is_birth);
    &marks[arrival.or_else(|| marks.iter().position(|mark| !mark.is_sighting()).filter(is_birth)).unwrap_or(0)..]
}

/// In a done list the completed flag adds nothing, and some trackers set it there with no event.
fn plain(board: &Board, place: Whereabouts) -> Whereabouts {
    Whereabouts { completed: place.completed && board.category(place.list) != Category::Done, ..place }
}

struct Replay<'a> {
    board: &'a Board,
    stays: Vec<Stay>,
    place: Whereabouts,
    /// The latest evidence that the card was in `place`.
    confirmed: Time,
    /// When an event put it there, if one did.
    recorded: Time,
}

impl<'a> Replay<'a> {
    fn new(board: &'a Board, marks: usize) -> Self {
        let stays = Vec::with_capacity(marks + 1);
        Self { board, stays, place: Whereabouts::default(), confirmed: Time::MIN, recorded: Time::MIN }
    }

    fn play(&mut self, marks: &[Mark]) {
        for (index, mark) in marks.iter().enumerate() {
            let before = mark.before(self.place);
            if mark.is_sighting() {
                self.sighted(mark.at, before, &marks[index + 1..]);
                continue;
            }
            let entry = if mark.kinds.has(Kinds::CREATED) {
                if self.stays.is_empty() { Entry::Born } else { Entry::Changed }
            } else {
                self.found(mark.at, before, Entry::Seen);
                if mark.kinds.has(Kinds::MOVED) { Entry::Moved } else { Entry::Changed }
            };
            self.push(mark.at, mark.after(before), entry);
            self.recorded = mark.at;
        }
    }

    fn sighted(&mut self, at: Time, seen: Whereabouts, later: &[Mark]) {
        if self.agree(self.place, seen) {
            self.confirmed = at;
        } else if !self.is_skew(at, seen, later) {
            let dated = if seen.list == self.place.list { Entry::Changed } else { Entry::Moved };
            let is_pinned = self.place.is_known() && at.since(self.confirmed) <= SKEW;
            if is_pinned {
                self.push(at, seen, dated)
            } else {
                self.found(at, seen, Entry::Seen)
            }
            self.recorded = Time::MIN;
        }
    }

    /// Whether events just before or after a sighting account for it.
    fn is_skew(&self, at: Time, seen: Whereabouts, later: &[Mark]) -> bool {
        let is_recent = |pair: &&[Stay]| at.since(self.recorded.min(pair[1].from)) <= SKEW;
        let just_left = self.stays.windows(2).rev().take_while(is_recent).map(|pair| pair[0].place);
        let soon = later.iter().take_while(|mark| mark.at.since(at) <= SKEW).filter(|mark| !mark.is_sighting());
        let about_to_enter = soon.scan(self.place, |place, mark| {
            *place = mark.after(*place);
            Some(*place)
        });
        just_left.chain(about_to_enter).any(|place| self.agree(place, seen))
    }

    /// Evidence that the card was in `place` at `at`.
    fn found(&mut self, at: Time, place: Whereabouts, entry: Entry) {
        if self.agree(self.place, place) {
            self.confirmed = at;
            return;
        }
        if self.place.is_known() && (entry == Entry::Seen || place.list != self.place.list) {
            self.push(self.confirmed.plus(1).min(at), self.place, Entry::Changed);
            self.stays.last_mut().into_iter().for_each(|stay| stay.sure = false);
        }
        self.push(at, place, entry);
    }

    fn agree(&self, a: Whereabouts, b: Whereabouts) -> bool {
        a == b || (a.gone && b.gone) || plain(self.board, a) == plain(self.board, b)
    }

    fn push(&mut self, from: Time, place: Whereabouts, entry: Entry) {
        let category = self.board.category(place.list);
        let started = category == Category::Started || self.stays.last().is_some_and(|stay| stay.started);
        self.stays.push(Stay { from, place, category, entry, sure: true, started });
        (self.place, self.confirmed) = (place, from);
    }
}
