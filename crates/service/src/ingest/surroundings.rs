//! What a tracker tells of a board in passing, when only one of its cards is read.

use kanbridge_model::record::{BoardRecord, Layout, Relative};
use kanbridge_model::{Card, CardId, Field, Presence, Result, Time};

use super::Ingest;

impl Ingest<'_> {
    /// `layout` has every list but only some tags, so none is taken to have left, or to have come back.
    pub(crate) fn partial_layout(&mut self, layout: &Layout) -> Result<()> {
        if self.board.key.is_none() || self.board.name != layout.board.name {
            self.tx
                .describe_board(self.board.id, &BoardRecord { closed: self.board.closed, ..layout.board.clone() })?;
        }
        for record in &layout.tags {
            let gone = self.known_tag(record.kind, &record.key).is_some_and(|tag| tag.gone && !tag.name.is_empty());
            self.put_tag(record, gone)?;
        }
        self.lists(layout).map(drop)
    }

    /// `relatives` are all of the card's. What they leave unsaid stays as stored.
    pub(crate) fn relatives(&mut self, card: CardId, relatives: &[Relative]) -> Result<()> {
        let (mut children, mut blocked) = (Vec::new(), Vec::new());
        for relative in relatives {
            let ((id, _), list) = (self.card_id(&relative.key, None)?, self.list_id(&relative.list, None)?);
            children.extend(relative.is_child.then_some(id));
            blocked.extend(relative.is_blocked.then_some(id));
            self.revise(id, |other| {
                other.title.clone_from(&relative.title);
                (other.list, other.completed, other.presence) = (list, relative.completed, Presence::Here);
                other.parent = if relative.is_child { Some(card) } else { other.parent };
                if relative.is_blocked {
                    other.set(Field::Blocker(card, true));
                }
            })?;
        }
        for id in self.tx.children(card)?.into_iter().filter(|id| !children.contains(id)) {
            self.revise(id, |other| other.parent = None)?;
        }
        for id in self.tx.waiting_for(card)?.into_iter().filter(|id| !blocked.contains(id)) {
            self.revise(id, |other| other.set(Field::Blocker(card, false)))?;
        }
        Ok(())
    }

    fn revise(&self, id: CardId, change: impl FnOnce(&mut Card)) -> Result<()> {
        let stored = self.tx.card(id)?;
        let mut card = stored.clone();
        change(&mut card);
        if card == stored {
            return Ok(());
        }
        card.version += 1;
        self.tx.save_card(Some(&stored), &card)
    }

    /// Where a tracker gives a deleted card's key to a new one, the old card's past and undo must not pass to it.
    pub(super) fn retire_predecessor(&mut self, key: &str, born: Time) -> Result<()> {
        if !self.board.tracker.capabilities().reuses_keys {
            return Ok(());
        }
        let Some((id, _)) = self.known_card(key)? else { return Ok(()) };
        let old = self.tx.brief_card(id)?;
        // A card that has never been read has no time from the tracker's clock.
        if old.version > 0 && old.created_at != Time::default() && old.created_at < born {
            self.tx.erase_card_history(id)?;
            self.mark(old.state, None, Presence::Deleted)?;
            self.tx.rekey_card(id, &format!("{key} (deleted)"))?;
            self.cards.remove(key);
        }
        Ok(())
    }
}
