//! Refreshing one card, which never fetches its board's other cards.

use kanbridge_model::record::EventRecord;
use kanbridge_model::{BoardId, CardId, Code, Presence, Result, Time};
use kanbridge_store::{KnownCard, Tx};
use kanbridge_trackers::{Beside, Call, CardReport, Glance, Tracker, both_if};

use super::{known_account, mirror_for, refusal_first, store_layout};
use crate::Service;
use crate::ingest::Ingest;
use crate::resolve::{CardRef, Remote};

/// A card as its tracker has just reported it, now in the mirror of the board that it is on.
pub(crate) struct LiveCard {
    pub board: BoardId,
    pub id: CardId,
    /// Unset if a glance left them out. None are read from a tracker that charges for each piece.
    pub comments: Option<Vec<EventRecord>>,
    /// The newest that were asked for, where the tracker gives them with the card.
    pub events: Vec<EventRecord>,
}

impl Service {
    /// Where this account's mirrors last saw the card.
    pub(crate) fn mirrored_card(&self, Remote { tracker, key }: &Remote) -> Result<Option<KnownCard>> {
        self.store.read(|tx| {
            Ok(known_account(tx, &**tracker)?
                .map(|account| mirrored(tx, &account.source, key))
                .transpose()?
                .and_then(|cards| cards.first().copied()))
        })
    }

    pub(crate) fn refresh_card(&self, call: Call<'_>, remote: &Remote) -> Result<LiveCard> {
        self.read_card(call, remote, None)
    }

    /// The same, but of the board's tags only the card's own are sure to be fresh.
    pub(crate) fn glance_at_card(&self, call: Call<'_>, remote: &Remote) -> Result<LiveCard> {
        self.glance_with(call, remote, Beside::COMMENTS)
    }

    pub(crate) fn glance_with(&self, call: Call<'_>, remote: &Remote, beside: Beside) -> Result<LiveCard> {
        self.read_card(call, remote, Some(beside))
    }

    /// `glance` is set where a glance will do.
    fn read_card(&self, call: Call<'_>, remote: &Remote, glance: Option<Beside>) -> Result<LiveCard> {
        if let Some(source) = remote.tracker.piecemeal() {
            let (board, id) = self.read_bare_card(call, remote, source)?;
            return Ok(LiveCard { board, id, comments: Some(Vec::new()), events: Vec::new() });
        }
        let (tracker, started) = (&*remote.tracker, self.now().at);
        let known = self.mirrored_card(remote)?;
        let expected =
            known.map(|card| self.store.read(|tx| tx.head(card.board))).transpose()?.and_then(|head| head.board.key);
        let fetch = || {
            if let Some(glance) = glance.and_then(|beside| tracker.glance(call, &remote.key, beside)) {
                return Ok((glance?, self.account(call, tracker)?, false));
            }
            let (report, beside) = both_if(
                expected.is_some() || !tracker.knows_me(),
                || tracker.card(call, &remote.key),
                || Ok((self.account(call, tracker)?, expected.as_ref().map(|key| tracker.layout(call, key)))),
            );
            let (report, (account, layout)) = refusal_first(report, beside)?;
            let layout = layout.filter(|_| expected.as_ref() == Some(&report.board));
            let layout = layout.unwrap_or_else(|| tracker.layout(call, &report.board))?;
            Ok((Glance { card: report, layout, events: Vec::new() }, account, true))
        };
        let (glance, account, is_whole) = match (self.noting_refusal(tracker, fetch()), known) {
            (Err(error), Some(card)) if error.code == Code::RefNotResolved => {
                return self.store.write(|tx| self.mark_absent(tx, card, started)).and(Err(error));
            }
            (fetched, _) => fetched?,
        };
        let Glance { card: report, layout, events } = glance;
        self.store.write(|tx| {
            let board = if is_whole {
                store_layout(tx, tracker, &account.source, &layout, started)?
            } else {
                let (board, _) = mirror_for(tx, tracker, &account.source, &layout)?;
                Ingest::new(tx, board)?.partial_layout(&layout).map(|()| board)?
            };
            let elsewhere =
                mirrored(tx, &account.source, &report.card.key)?.into_iter().filter(|card| card.board != board);
            elsewhere.into_iter().try_for_each(|card| self.mark_absent(tx, card, started))?;
            let id = self.store_card(tx, board, &report, started)?;
            Ok(LiveCard { board, id, comments: report.comments, events })
        })
    }

    pub(crate) fn store_card(&self, tx: &Tx<'_>, board: BoardId, report: &CardReport, at: Time) -> Result<CardId> {
        let mut ingest = Ingest::looking(self, tx, board, at)?;
        let id = ingest.one_card(report.card.clone())?;
        report.relatives.as_ref().map_or(Ok(()), |relatives| ingest.relatives(id, relatives))?;
        report.comments.as_ref().map_or(Ok(()), |comments| ingest.comments(id, comments)).map(|()| id)
    }

    fn mark_absent(&self, tx: &Tx<'_>, card: KnownCard, at: Time) -> Result<()> {
        Ingest::looking(self, tx, card.board, at)?.mark(tx.brief_card(card.id)?.state, None, Presence::Absent)
    }

    pub(crate) fn reread_card(&self, id: CardId) -> Result<LiveCard> {
        match self.store.read(|tx| self.card_ref(tx, &tx.brief_card(id)?))? {
            CardRef::Remote(remote) => self.glance_at_card(Call::STEADY, &remote),
            CardRef::BuiltIn(_) => Err(kanbridge_model::Error::invalid("this card is on no tracker")),
        }
    }

    pub(crate) fn refresh_layout(&self, tracker: &dyn Tracker, key: &str) -> Result<BoardId> {
        let (started, account) = (self.now().at, self.account(Call::STEADY, tracker)?);
        let layout = tracker.layout(Call::STEADY, key)?;
        self.store.write(|tx| store_layout(tx, tracker, &account.source, &layout, started))
    }
}

fn mirrored(tx: &Tx<'_>, source: &str, key: &str) -> Result<Vec<KnownCard>> {
    let mut cards = Vec::new();
    for card in tx.cards_keyed(key)?.into_iter().filter(|card| card.presence == Presence::Here) {
        cards.extend((tx.head(card.board)?.source == source).then_some(card));
    }
    Ok(cards)
}
