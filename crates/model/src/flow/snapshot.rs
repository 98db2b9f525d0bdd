//! Where each card stood at a past moment, how sure that is, and what has become of it.

use super::shelves::Shelves;
use super::{Life, Mark, Marks, Timeline, Whereabouts};
use crate::{Board, Kinds, List, ListId, Span, Time};

crate::words! {
    /// Why history cannot tell where a card was.
    Doubt {
        BeforeHistory = "before_history",
        HistoryGap = "history_gap",
        UnrecordedChange = "unrecorded_change",
        MayNotHaveExisted = "may_not_have_existed",
    }
}

crate::words! {
    Difference {
        Added = "added",
        Restored = "restored",
        Moved = "moved",
        Completed = "completed",
        Reopened = "reopened",
        Archived = "archived",
        Removed = "removed",
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Past<'a> {
    pub life: &'a Life,
    /// `None` for a card that was yet to come. Under a doubt, the last place known.
    pub then: Option<Whereabouts>,
    pub now: Whereabouts,
    pub doubt: Option<Doubt>,
}

/// The lists that the board showed at `at`, in today's order. One that has since gone may be among them.
pub fn lists_at<'a>(board: &'a Board, marks: &Marks, at: Time) -> Vec<&'a List> {
    let (marks, shelves) = (marks.of_lists(), Shelves::new(board, marks.of_lists()));
    let made_later = |mark: &&Mark| mark.at > at && mark.kinds.has(Kinds::LIST_CREATED | Kinds::TRANSFERRED);
    let is_later = |list: &List| marks.iter().filter(made_later).any(|mark| mark.list == list.id);
    board.lists.iter().filter(|list| !is_later(list) && !shelves.holds(list.id, at)).collect()
}

impl Timeline {
    /// Every card that the board showed at `at`, or may have, or shows now.
    pub fn snapshot(&self, at: Time) -> impl Iterator<Item = Past<'_>> {
        let in_gap = !self.gaps.within(Span { from: at, to: at.plus(1) }).is_empty();
        self.lives.iter().filter_map(move |life| {
            let (now, stay) = (life.stays.last()?.place, life.until(at).last());
            let (then, doubt) = match stay {
                None if life.created.is_none() && !life.is_whole() => {
                    (Some(Whereabouts::default()), Some(Doubt::MayNotHaveExisted))
                }
                None => (None, None),
                Some(stay) if !stay.place.is_known() => (Some(stay.place), Some(Doubt::BeforeHistory)),
                Some(stay) if !stay.sure => (Some(stay.place), Some(Doubt::UnrecordedChange)),
                Some(stay) => (Some(stay.place), in_gap.then_some(Doubt::HistoryGap)),
            };
            let past = Past { life, then, now, doubt };
            (past.was_shown() || now.is_shown()).then_some(past)
        })
    }
}

impl Past<'_> {
    pub fn was_shown(&self) -> bool {
        self.then.is_some_and(Whereabouts::is_shown)
    }

    /// Its list then, if it was on show and that is known.
    pub fn list(&self) -> Option<ListId> {
        self.then.filter(|then| then.is_shown() && then.is_known()).map(|then| then.list)
    }

    /// The weightiest way in which the card now differs.
    pub fn difference(&self) -> Option<Difference> {
        let (Some(then), now) = (self.then.filter(|then| !then.gone), self.now) else { return Some(Difference::Added) };
        let differences = [
            (now.gone, Difference::Removed),
            (now.archived, Difference::Archived),
            (then.archived, Difference::Restored),
            (then.is_known() && then.list != now.list, Difference::Moved),
            (then.is_known() && !then.completed && now.completed, Difference::Completed),
            (then.completed && !now.completed, Difference::Reopened),
        ];
        differences.into_iter().find(|(differs, _)| *differs).map(|(_, difference)| difference)
    }
}
