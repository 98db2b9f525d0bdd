//! One card of a board that is read piece by piece.

use kanbridge_model::{BoardId, Card, CardId, Code, Piece, Presence, Result, TagKind};
use kanbridge_trackers::{Call, Part, Piecemeal, side_by_side};

use super::{Reader, unknown_parts};
use crate::ingest::Ingest;
use crate::mirror::{Groups, Need, Stale, settle_cards};
use crate::resolve::Remote;
use crate::{Service, Watcher};

impl Need<'_> {
    /// Only a listing finds a card's subtasks, and only its groups know that it is in them.
    pub(crate) const AROUND_CARD: Self = Self { groups: Groups::Some, ..Self::CARDS };
}

impl Service {
    /// One request, once the board has a mirror. The layout, comments, blockers and groups are not read.
    pub(crate) fn read_bare_card(
        &self,
        call: Call<'_>,
        remote: &Remote,
        source: &dyn Piecemeal,
    ) -> Result<(BoardId, CardId)> {
        let (tracker, started) = (&*remote.tracker, self.now().at);
        let known = self.last_seen(call, remote)?;
        let board =
            known.as_ref().map(|card| self.store.read(|tx| tx.head(card.board))).transpose()?.map(|head| head.board);
        let found = source.bare_card(call, &remote.key, board.as_ref().zip(known.as_ref()));
        let (home, record) = match (self.noting_refusal(tracker, found), &known) {
            (Err(error), Some(card)) if error.code == Code::RefNotResolved && card.presence == Presence::Here => {
                let mark = |tx: &kanbridge_store::Tx<'_>| {
                    Ingest::looking(self, tx, card.board, started)?.mark(card.state.clone(), None, Presence::Absent)
                };
                return self.store.write(mark).and(Err(error));
            }
            (found, _) => found?,
        };
        let open = || self.open_bare_mirror(call, tracker, source, &home.key);
        let head = self.mirror_of(tracker, &home.key)?.map_or_else(open, Ok)?;
        let board = head.board.id;
        let reader = Reader { service: self, source, board, call };
        reader.check_same_board(&head.board, &home)?;
        if known.is_some_and(|card| card.short_link.is_some() && card.short_link != record.short_link) {
            reader.read_layout(&[Part::Board], &[])?;
        }
        self.store.write(|tx| Ok((board, Ingest::looking(self, tx, board, started)?.one_card(record)?)))
    }

    /// In this account's mirrors, even if it has vanished since.
    fn last_seen(&self, call: Call<'_>, Remote { tracker, key }: &Remote) -> Result<Option<Card>> {
        let account = self.account(call, &**tracker)?;
        self.store.read(|tx| {
            // A short link may come with a hint of where to look.
            for known in tx.cards_keyed(key.rsplit(':').next().unwrap_or(key))? {
                let card = tx.brief_card(known.id)?;
                if card.created_at != Default::default() && tx.head(known.board)?.source == account.source {
                    return Ok(Some(card));
                }
            }
            Ok(None)
        })
    }

    /// Everything that a full view of the card shows. An outage after the card itself leaves the rest as it was.
    pub(crate) fn read_around_card(
        &self,
        watcher: &dyn Watcher,
        remote: &Remote,
        board: BoardId,
        id: CardId,
    ) -> Result<Option<Stale>> {
        let call = Call { cancelled: &|| watcher.is_cancelled(), background: false };
        let Some(reader) = self.reader(&*remote.tracker, board, call) else { return Ok(None) };
        let head = self.store.read(|tx| tx.head(board))?;
        let home = Remote { key: head.board.public_id().to_owned(), ..remote.clone() };
        let read = self.refresh(watcher, &home, Need::AROUND_CARD).and_then(|(_, stale)| {
            stale.map_or(Ok(()), |stale| Err(stale.cause))?;
            // A blocker can be added from its other end, which leaves no mark on this card.
            let read = |piece: &Piece| match piece {
                Piece::Blockers => reader.read_piece(id, *piece).map(drop),
                _ => reader.read_if_due(id, *piece),
            };
            side_by_side(&[Piece::Blockers, Piece::Events, Piece::Comments], 3, read)
                .into_iter()
                .collect::<Result<()>>()?;
            self.store.write(|tx| settle_cards(self, tx, board, None))
        });
        match (self.noting_refusal(&*remote.tracker, read), head.sync.cards_as_of) {
            (Err(cause), Some(as_of)) if cause.is_outage() => Ok(Some(Stale { as_of, cause })),
            (read, _) => read.map(|()| None),
        }
    }
}

impl Reader<'_> {
    /// Reads the `fresh` parts of the layout, and whatever else it takes to name the lists and tags of these cards.
    pub(crate) fn read_names(self, ids: &[CardId], fresh: &[Part]) -> Result<()> {
        let Self { service, .. } = self;
        let (board, cards) = service.store.read(|tx| {
            let cards = ids.iter().map(|id| Ok(tx.brief_card(*id)?.state)).collect::<Result<Vec<_>>>()?;
            Ok((service.board(tx, self.board)?, cards))
        })?;
        let carried = |kind: &TagKind| cards.iter().any(|card| board.tags_of(card, *kind).next().is_some());
        let recent = [TagKind::Label, TagKind::Member].into_iter().filter(carried).map(Part::Tags).chain([Part::Lists]);
        let fresh = [fresh, &unknown_parts(&board, cards.iter())].concat();
        self.read_layout(&fresh, &recent.collect::<Vec<_>>()).map(drop)
    }
}
