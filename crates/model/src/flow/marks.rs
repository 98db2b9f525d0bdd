//! The few events that say where a card or list stood, kept small and in the order in which they are replayed.

use super::Whereabouts;
use crate::{CardId, CardState, Event, EventId, Kinds, ListId, Presence, Time};

#[derive(Debug, Clone, Copy)]
pub struct Mark {
    pub id: EventId,
    pub at: Time,
    pub kinds: Kinds,
    /// The default id stands for none, here and in the two lists.
    pub card: CardId,
    pub list: ListId,
    pub from: ListId,
}

impl Mark {
    /// Events of any other kind change no answer about flow.
    pub const KINDS: Kinds = Kinds(
        Kinds::CREATED.0
            | Kinds::MOVED.0
            | Kinds::ARCHIVED.0
            | Kinds::RESTORED.0
            | Kinds::COMPLETED.0
            | Kinds::REOPENED.0
            | Kinds::DELETED.0
            | Kinds::TRANSFERRED.0
            | Kinds::LIST_CREATED.0
            | Kinds::LIST_RENAMED.0
            | Kinds::LIST_ARCHIVED.0
            | Kinds::LIST_RESTORED.0
            | Kinds::SEEN.0,
    );

    pub(super) fn is_sighting(&self) -> bool {
        self.kinds.has(Kinds::SEEN)
    }

    /// Where the card was just before, as far as this mark says; `assumed` supplies the rest.
    pub(super) fn before(&self, assumed: Whereabouts) -> Whereabouts {
        let has = |kinds| self.kinds.has(kinds);
        let list = if has(Kinds::MOVED) { self.from } else { self.list };
        let list = if list == ListId::default() { assumed.list } else { list };
        if self.is_sighting() {
            let (archived, completed) = (has(Kinds::SEEN_ARCHIVED), has(Kinds::SEEN_COMPLETED));
            return Whereabouts { list, archived, completed, gone: has(Kinds::SEEN_GONE) };
        }
        Whereabouts {
            list,
            archived: has(Kinds::RESTORED) || (assumed.archived && !has(Kinds::ARCHIVED)),
            completed: has(Kinds::REOPENED) || (assumed.completed && !has(Kinds::COMPLETED)),
            gone: assumed.gone,
        }
    }

    pub(super) fn after(&self, before: Whereabouts) -> Whereabouts {
        let has = |kinds| self.kinds.has(kinds);
        Whereabouts {
            list: if self.list == ListId::default() { before.list } else { self.list },
            archived: has(Kinds::ARCHIVED) || (before.archived && !has(Kinds::RESTORED)),
            completed: has(Kinds::COMPLETED) || (before.completed && !has(Kinds::REOPENED)),
            gone: !has(Kinds::CREATED) && (before.gone || has(Kinds::DELETED | Kinds::TRANSFERRED)),
        }
    }
}

impl From<&Event> for Mark {
    fn from(event: &Event) -> Self {
        let (list, from) = (event.list.unwrap_or_default(), event.from.unwrap_or_default());
        Self { id: event.id, at: event.at, kinds: event.kinds, card: event.card.unwrap_or_default(), list, from }
    }
}

/// The event which records that a sync found `card` so. No tracker reported it, so it counts as erased and the
/// facts tools pass over it.
pub fn sighting(card: &CardState, at: Time) -> Event {
    let flags = [
        (card.archived, Kinds::SEEN_ARCHIVED),
        (card.completed, Kinds::SEEN_COMPLETED),
        (card.presence != Presence::Here, Kinds::SEEN_GONE),
    ];
    let kinds = flags.into_iter().filter(|(is_set, _)| *is_set).fold(Kinds::SEEN, |kinds, (_, flag)| kinds | flag);
    let list = Some(card.list).filter(|list| *list != ListId::default());
    Event { at, kinds, card: Some(card.id), list, erased: true, ..Event::default() }
}

/// A board's marks by card, then by time, then in recorded order.
#[derive(Debug, Default, Clone)]
pub struct Marks(Vec<Mark>);

impl Marks {
    pub fn add(&mut self, mut marks: Vec<Mark>) {
        let order = |mark: &Mark| (mark.card, mark.at, mark.id);
        marks.sort_unstable_by_key(order);
        if self.0.is_empty() {
            self.0 = marks;
        } else if !marks.is_empty() {
            self.0.append(&mut marks);
            // A stable sort finds the two sorted runs and only merges them.
            self.0.sort_by_key(order);
        }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Oldest first.
    pub fn of_lists(&self) -> &[Mark] {
        let rest = &self.0[self.0.partition_point(|mark| mark.card < CardId::default())..];
        &rest[..rest.partition_point(|mark| mark.card == CardId::default())]
    }

    /// Pairs each card with its marks. `cards` are in order of id.
    pub(super) fn of_cards<'a>(&'a self, cards: &'a [CardState]) -> impl Iterator<Item = (&'a CardState, &'a [Mark])> {
        let mut rest = &self.0[..];
        cards.iter().map(move |card| {
            rest = &rest[rest.iter().take_while(|mark| mark.card < card.id).count()..];
            let own;
            (own, rest) = rest.split_at(rest.iter().take_while(|mark| mark.card == card.id).count());
            (card, own)
        })
    }
}
