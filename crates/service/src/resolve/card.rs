//! The card that a caller's text means.

use std::sync::Arc;

use kanbridge_model::advice::FIND_CARD;
use kanbridge_model::{Board, BoardId, Card, CardId, Code, Error, Result, quoted};
use kanbridge_store::Tx;
use kanbridge_trackers::{Call, Tracker};

use super::{BoardRef, CardRef, Remote};
use crate::{Caller, Service};

impl Service {
    /// Once an alias is expanded, the first that fits:
    ///
    /// 1. a key of the named remote board's tracker;
    /// 2. a number: the tracker's where the board in effect numbers its cards, and otherwise a built-in card's;
    /// 3. a configured tracker's key or URL, unless a built-in board is named;
    /// 4. an imported card's key at its source, then a `clientToken`;
    /// 5. an unconfigured tracker's key, or a short link.
    ///
    /// Whether the card is on `board` is for the caller to check, once it is known where the card is now.
    pub(crate) fn resolve_card(&self, caller: &Caller<'_>, board: Option<&BoardRef>, text: &str) -> Result<CardRef> {
        let aliased = self.settings.policies.values().find_map(|policy| policy.task_aliases.ids(text).first().copied());
        let text = aliased.unwrap_or(text).trim();
        let remote = |tracker: &Arc<dyn Tracker>, key: &str| {
            CardRef::Remote(Remote { tracker: Arc::clone(tracker), key: key.into() })
        };
        let keyed = self.trackers.iter().find_map(|tracker| Some((tracker, tracker.card_key(text)?)));
        let number = self.card_number(text).filter(|_| keyed.is_none());
        let on_built_in = match (board, number) {
            (Some(BoardRef::Remote(Remote { tracker, .. })), _) if tracker.may_be_key(text) => {
                return Ok(remote(tracker, text.trim_start_matches('#')));
            }
            (None, Some(number)) if !text.contains("/cards/") => {
                // Where the board in effect numbers its own cards, a number means one of those.
                let numbered = self.configured_trackers().find(|tracker| tracker.may_be_key("1"));
                if let Some(tracker) = numbered.filter(|_| self.settings.stateless) {
                    return Ok(remote(tracker, &number.to_string()));
                }
                return match numbered.map(|_| self.resolve_board(caller, None)).transpose()? {
                    Some(BoardRef::Remote(board)) if board.tracker.may_be_key("1") => {
                        Ok(remote(&board.tracker, &number.to_string()))
                    }
                    _ => Ok(CardRef::BuiltIn(number)),
                };
            }
            (_, Some(number)) => return Ok(CardRef::BuiltIn(number)),
            (Some(BoardRef::BuiltIn(id)), None) => Some(*id),
            _ => None,
        };
        if let Some((tracker, key)) =
            keyed.as_ref().filter(|(tracker, _)| on_built_in.is_none() && tracker.is_configured())
        {
            // A clientToken such as job-1 may look like a key. It counts only if the tracker has no such card.
            let by_token = self.store.read(|tx| card_of_token(tx, caller, None, text))?;
            let is_unknown = || tracker.card(Call::STEADY, key).is_err_and(|error| error.code == Code::RefNotResolved);
            return match by_token.filter(|_| is_unknown()) {
                Some(card) => self.store.read(|tx| self.card_ref(tx, &card)),
                None => Ok(remote(tracker, key)),
            };
        }
        let key = keyed.as_ref().map_or(text, |(_, key)| key);
        for text in [key, text] {
            if let Some(card) = self.store.read(|tx| self.stored_card(tx, caller, on_built_in, text))? {
                return Ok(card);
            }
        }
        let by_short_link = || {
            self.configured_trackers().find(|tracker| tracker.may_be_key(text)).map(|tracker| (tracker, text.into()))
        };
        match keyed.or_else(by_short_link).filter(|_| on_built_in.is_none()) {
            Some((tracker, key)) => Ok(remote(tracker, &key)),
            None => Err(Error::unresolved(format!(
                "{} names no card; give a card's id or URL, or {FIND_CARD}",
                quoted(text)
            ))),
        }
    }

    /// A number, with or without `#`, or the address of a card's page on the web board.
    pub(crate) fn card_number(&self, text: &str) -> Option<CardId> {
        let own_page =
            text.split_once("/cards/").filter(|(site, _)| *site == self.settings.web_address || is_loopback(site));
        let number = own_page.map_or(text, |(_, rest)| rest.split(['/', '?', '#']).next().unwrap_or(rest));
        number.trim_start_matches('#').parse().ok().filter(|number| *number > 0).map(CardId)
    }

    /// A card that the board has or has had, as far as the store knows. This never asks a tracker.
    pub(crate) fn card_on(&self, tx: &Tx<'_>, board: &Board, text: &str) -> Result<CardId> {
        let number = self.card_number(text).filter(|_| board.is_built_in());
        if let Some(id) = number.filter(|id| tx.brief_card(*id).is_ok_and(|card| card.board == board.id)) {
            return Ok(id);
        }
        let key = self.trackers.iter().find_map(|tracker| tracker.card_key(text));
        let keyed = tx.cards_keyed(key.as_deref().unwrap_or(text.trim_start_matches('#')))?;
        let missing = || Error::unresolved(format!("this board has no card {}; {FIND_CARD}", quoted(text)));
        keyed.into_iter().find(|card| card.board == board.id).map(|card| card.id).ok_or_else(missing)
    }

    /// An imported card by its source's key, or the card of the call that had this `clientToken`.
    fn stored_card(
        &self,
        tx: &Tx<'_>,
        caller: &Caller<'_>,
        board: Option<BoardId>,
        text: &str,
    ) -> Result<Option<CardRef>> {
        let is_in_sight = |card: &kanbridge_store::KnownCard| {
            card.id.0 > 0
                && board.is_none_or(|board| board == card.board)
                && tx.head(card.board).is_ok_and(|head| caller.grant.check(&head.board).is_ok())
        };
        let imported: Vec<_> = tx.cards_keyed(text)?.into_iter().filter(is_in_sight).collect();
        match imported[..] {
            [card] => return Ok(Some(CardRef::BuiltIn(card.id))),
            [] => {}
            _ => return Err(Error::unresolved(format!("{} was imported to several boards; pass board", quoted(text)))),
        }
        card_of_token(tx, caller, board, text)?.map(|card| self.card_ref(tx, &card)).transpose()
    }

    /// Refuses a card that is not on the board that the caller named.
    pub(crate) fn check_on_board(
        &self,
        tx: &Tx<'_>,
        caller: &Caller<'_>,
        named: Option<&BoardRef>,
        card: CardId,
    ) -> Result<BoardId> {
        let card = tx.brief_card(card)?;
        let board = tx.head(card.board)?.board;
        caller.grant.check(&board)?;
        let agrees = match named {
            None => true,
            Some(BoardRef::BuiltIn(id)) => *id == board.id,
            Some(BoardRef::Remote(Remote { tracker, key })) => {
                tracker.kind() == board.tracker && [&board.key, &board.short_link].contains(&&Some(key.clone()))
            }
        };
        if card.presence != kanbridge_model::Presence::Here {
            return Err(Error::unresolved(format!(
                "{} is no longer on {}: its source removed it",
                card.mention(),
                board.name
            )));
        }
        if !agrees {
            return Err(Error::unresolved(format!(
                "{} is on the board {:?}, not on the one named",
                card.mention(),
                board.name
            )));
        }
        Ok(board.id)
    }
}

/// A token is unique only on its board. Among the boards that the caller can see, their own use of it comes first.
fn card_of_token(tx: &Tx<'_>, caller: &Caller<'_>, board: Option<BoardId>, token: &str) -> Result<Option<Card>> {
    let mut uses = Vec::new();
    for change in
        tx.changes_with_token(token)?.into_iter().filter(|change| board.is_none_or(|board| board == change.board))
    {
        let (Some(Ok(card)), Ok(head)) = (change.card.map(|card| tx.brief_card(card)), tx.head(change.board)) else {
            continue;
        };
        if caller.grant.check(&head.board).is_ok() {
            // A board has a mirror for each account, so the store's own id does not tell boards apart.
            uses.push((change.owner == caller.owner(), (head.board.tracker, head.board.public_id().to_owned()), card));
        }
    }
    let has_own = uses.iter().any(|(is_own, ..)| *is_own);
    let mut uses = uses.into_iter().filter(|(is_own, ..)| *is_own || !has_own);
    let Some((_, first, card)) = uses.next() else { return Ok(None) };
    if uses.any(|(_, other, _)| other != first) {
        return Err(Error::unresolved(format!(
            "the clientToken {} was used on several boards; pass board",
            quoted(token)
        )));
    }
    Ok(Some(card))
}

fn is_loopback(site: &str) -> bool {
    ["http://127.0.0.1:", "http://localhost:", "http://[::1]:"].iter().any(|start| site.starts_with(start))
}
