//! When whole lists were archived, which takes their cards off the board with no event for any card.

use std::collections::BTreeMap;

use super::{Entry, Life, Mark, Stay, Whereabouts};
use crate::{Board, Gaps, Kinds, ListId, Span, Time};

/// For each list that has ever been archived, when.
pub(super) struct Shelves(BTreeMap<ListId, Vec<Span>>);

impl Shelves {
    pub(super) fn new(board: &Board, marks: &[Mark]) -> Self {
        let mut shelved: BTreeMap<ListId, Gaps> = BTreeMap::new();
        for mark in marks {
            let onwards = Span { from: mark.at, to: Time::MAX };
            if mark.kinds.has(Kinds::LIST_ARCHIVED) {
                shelved.entry(mark.list).or_default().open(onwards);
            } else if mark.kinds.has(Kinds::LIST_RESTORED) {
                shelved.entry(mark.list).or_insert_with(Gaps::everything).fill(onwards);
            }
        }
        // The list as it is now has the last word, from its last event on.
        for list in board.lists.iter().filter(|list| !list.gone) {
            let last = || marks.iter().rfind(|mark| mark.list == list.id).map_or(Time::MIN, |mark| mark.at);
            let spans = shelved.entry(list.id).or_default();
            match (list.archived, spans.read_until() < Time::MAX) {
                (true, false) => spans.open(Span { from: last(), to: Time::MAX }),
                (false, true) => spans.fill(Span { from: spans.read_until(), to: Time::MAX }),
                _ => {}
            }
        }
        let spans = shelved.into_iter().map(|(list, spans)| (list, spans.within(Span::ALL)));
        Self(spans.filter(|(_, spans)| !spans.is_empty()).collect())
    }

    pub(super) fn holds(&self, list: ListId, at: Time) -> bool {
        self.0.get(&list).is_some_and(|spans| spans.iter().any(|span| span.contains(at)))
    }

    /// Splits the card's stays where their list was archived or restored.
    pub(super) fn apply(&self, life: &mut Life) {
        if !life.stays.iter().any(|stay| self.0.contains_key(&stay.place.list)) {
            return;
        }
        let mut stays = Vec::new();
        for (stay, span) in life.spans() {
            let edges =
                self.0.get(&stay.place.list).into_iter().flatten().flat_map(|shelved| [shelved.from, shelved.to]);
            let later = edges.filter(|edge| span.from < *edge && *edge < span.to).map(|edge| (edge, Entry::Changed));
            stays.extend([(stay.from, stay.entry)].into_iter().chain(later).map(|(from, entry)| {
                let archived = stay.place.archived || self.holds(stay.place.list, from);
                Stay { from, entry, place: Whereabouts { archived, ..stay.place }, ..*stay }
            }));
        }
        life.stays = stays;
    }
}
