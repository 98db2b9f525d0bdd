//! Moving a card to a list and a place in it, and what follows from that.

use super::rules::violation;
use super::{Actor, Plan, SetChange, Slot};
use crate::advice::RESTORE;
use crate::policy::Policy;
use crate::{
    Card, CardId, Category, Code, Edit, Error, Field, ListId, Op, Result, Standing, Step, TagKind, Time, Verb, quoted,
};

/// A place past the end of a list is its end.
const LAST_RANK: f64 = 999_999.0;
pub(super) const SPACING: f64 = 65_536.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// Counted from 0 at the top.
    Index(usize),
    Before(CardId),
    Bottom,
}

impl Place {
    pub fn parse(text: &str) -> Result<Self> {
        match text.trim().to_lowercase().as_str() {
            "top" => Ok(Self::Index(0)),
            "bottom" => Ok(Self::Bottom),
            number => number.parse::<u32>().map(|place| Self::Index(place.saturating_sub(1) as usize)).map_err(|_| {
                Error::invalid(format!("position is top, bottom or a place counted from 1, not {}", quoted(text)))
            }),
        }
    }
}

impl Actor {
    /// Refuses a card that another agent holds.
    pub fn check_claim(&self, card: &Card, now: Time) -> Result<()> {
        match card.live_claim(now) {
            Some(claim) if !self.person && self.owner.as_ref() != Some(&claim.owner) => {
                let advice = if claim.name == self.name {
                    "that was another session, and only a claim made with agent outlives its own"
                } else {
                    "take another card"
                };
                let message =
                    format!("{} is claimed by {} until {}; {advice}", card.mention(), claim.name, claim.until);
                Err(Error::new(Code::Claimed, message).with("claimedBy", &claim.name).with("until", claim.until))
            }
            _ => Ok(()),
        }
    }
}

impl Plan<'_> {
    /// `status` is a list, or the alias `wip`, `done` or `open`.
    pub fn move_card(&mut self, id: CardId, status: &str, lane: Option<&str>, place: Option<Place>) -> Result<()> {
        let mut card = self.movable(id)?;
        if let Some(lane) = lane {
            self.require(self.can().swimlanes, "a place in a swimlane")?;
            let joining = SetChange { add: vec![lane.to_owned()], ..SetChange::default() };
            for value in self.tag_changes(&card, Verb::Move, &[TagKind::Swimlane], &joining)? {
                if !card.has(&value) {
                    // Its place in the old lane says nothing of the new one.
                    card.position = LAST_RANK;
                    card.set(value);
                }
            }
        }
        match self.destination(status)? {
            Some(list) => self.relocate(Verb::Move, card, list, place, |_| {}),
            None => {
                self.skip_move(id, status);
                Ok(())
            }
        }
    }

    /// The card, unless it is archived or another agent holds it.
    pub(super) fn movable(&self, id: CardId) -> Result<Card> {
        let card = self.card(id)?;
        if card.archived {
            let message = format!("{} is archived; {RESTORE}", card.mention());
            return Err(violation(message));
        }
        self.check_claim(&card).map(|()| card)
    }

    pub(super) fn check_claim(&self, card: &Card) -> Result<()> {
        self.context.actor.check_claim(card, self.context.now.at)
    }

    /// `None` for an alias that nothing defines on this board.
    pub(super) fn destination(&self, status: &str) -> Result<Option<ListId>> {
        let alias = status.trim().to_lowercase();
        match self.context.policy.find_list(&self.board, status) {
            Ok(list) if list.is_open() => Ok(Some(list.id)),
            _ if Policy::is_standard_alias(&alias) => Ok(self.aliased(&alias)),
            Ok(list) => Err(violation(format!("the list {:?} is archived; restore it or choose another", list.name))),
            Err(error) => Err(error),
        }
    }

    pub(super) fn aliased(&self, alias: &str) -> Option<ListId> {
        self.context.policy.list_meant(&self.board, alias).filter(|list| list.is_open()).map(|list| list.id)
    }

    pub(super) fn skip_move(&mut self, id: CardId, alias: &str) {
        let reason = format!(
            "no list is set as {alias}, so the card was not moved; name a list, or give one that category with \
             manage_board"
        );
        self.skip(Verb::Move, Some(id), reason);
    }

    /// One step that puts the card in `list` and makes the changes of `also`; then the subtasks that follow it.
    pub(super) fn relocate(
        &mut self,
        verb: Verb,
        mut card: Card,
        list: ListId,
        place: Option<Place>,
        also: impl FnOnce(&mut Card),
    ) -> Result<()> {
        let (id, moves) = (card.id, card.list != list);
        // Naming the list that a card is in ends a withholding, and leaves an offer standing.
        if moves || (place.is_none() && card.standing == Standing::Withheld) {
            card.standing = Standing::Usual;
        }
        if moves && (self.board.category(list) != Category::Started || self.is_held_by_another(&card)) {
            card.claim = None;
        }
        self.put(&mut card, list, place)?;
        also(&mut card);
        if place.is_some() { self.edit_in_place(verb, card)? } else { self.edit(verb, card)? }.lands_in = Some(list);
        if moves && self.follows_rules() && self.aliased("wip") == Some(list) {
            self.take_subtasks_along(id, list)?;
        }
        Ok(())
    }

    /// A tracker sends a card to the end of its new list unless told its position, even one that stays the same.
    pub(super) fn edit_in_place(&mut self, verb: Verb, card: Card) -> Result<&mut Step> {
        let (position, remote) = (Field::Position(card.position), !self.board.is_built_in());
        let step = self.edit(verb, card)?;
        if let Op::Edit { edits, .. } = &mut step.op
            && remote
            && edits.iter().any(|edit| matches!(edit.after, Field::List(_)))
            && edits.iter().all(|edit| edit.after != position)
        {
            edits.push(Edit { before: position.clone(), after: position });
        }
        Ok(step)
    }

    fn is_held_by_another(&self, card: &Card) -> bool {
        card.live_claim(self.context.now.at)
            .is_some_and(|claim| self.context.actor.owner.as_ref() != Some(&claim.owner))
    }

    fn take_subtasks_along(&mut self, parent: CardId, list: ListId) -> Result<()> {
        for mut child in self.children(parent)? {
            if self.board.is_open(&child) && child.list != list && self.check_claim(&child).is_ok() {
                if self.board.category(child.list) != Category::Started && child.standing == Standing::Usual {
                    child.standing = Standing::Offered;
                }
                self.put(&mut child, list, None)?;
                self.edit(Verb::Move, child)?.lands_in = Some(list);
            }
        }
        Ok(())
    }

    pub(super) fn put(&mut self, card: &mut Card, list: ListId, place: Option<Place>) -> Result<()> {
        let from = card.list;
        // A tracker knows where its list ends, and a mirror may not.
        if let Some(place) = place.or((from != list && self.board.is_built_in()).then_some(Place::Bottom)) {
            card.position = self.position(card, list, place)?;
        } else if from != list && self.can().ranks {
            card.position = LAST_RANK;
        }
        card.list = list;
        let was_done = self.board.list(from).is_some_and(|from| from.category == Category::Done);
        self.settle(card, was_done);
        Ok(())
    }

    /// Entering a done list closes a card, and leaving one opens it. Some trackers keep their own completion flag.
    pub(super) fn settle(&self, card: &mut Card, was_done: bool) {
        let is_done = self.board.category(card.list) == Category::Done;
        if is_done != was_done {
            card.completed = if self.can().completes_by_list { is_done } else { card.completed };
            card.closed_at =
                if is_done { Some(self.context.now.at) } else { card.closed_at.filter(|_| card.completed) };
        }
    }

    fn position(&mut self, card: &Card, list: ListId, place: Place) -> Result<f64> {
        let cards = self.context.cards;
        let Slot { previous, following } = cards.slot(list, place, card.id, 1)?;
        let next = following.first().map(|(_, position)| *position);
        let in_place = previous.is_none_or(|at| at < card.position) && next.is_none_or(|at| card.position < at);
        Ok(match (previous, next) {
            _ if self.can().ranks => {
                // Leaving its own place moves those below it up by one.
                let is_above = |at: f64| card.list == list && card.position < at;
                match (place, next) {
                    (Place::Index(index), _) => index as f64 + 1.0,
                    (_, Some(next)) => next - f64::from(is_above(next)),
                    (_, None) if card.list == list && in_place => card.position,
                    (_, None) => previous.unwrap_or(0.0) + 1.0,
                }
            }
            _ if card.list == list && in_place => card.position,
            (_, None) => {
                let end = self.ends.entry(list).or_insert(previous.unwrap_or(0.0));
                *end += SPACING;
                *end
            }
            // Trackers want positive positions.
            (None, Some(first)) if !self.board.is_built_in() && first > 0.0 => first / 2.0,
            (None, Some(first)) => first - SPACING,
            (Some(previous), Some(next)) if previous < previous.midpoint(next) && previous.midpoint(next) < next => {
                previous.midpoint(next)
            }
            (Some(previous), Some(_)) => {
                // No number is left between the neighbours, so those below make room.
                let mut floor = previous + 2.0;
                for (id, position) in cards.slot(list, place, card.id, usize::MAX)?.following {
                    if position >= floor {
                        break;
                    }
                    self.set(Verb::Move, id, [Field::Position(floor)])?;
                    floor += 1.0;
                }
                previous + 1.0
            }
        })
    }
}
