//! Mirroring a tracker that hands out a board piece by piece, under a low rate limit.
//!
//! Cards are listed by last update. Everything else is fetched only when a question needs it and its stamp has
//! changed, for as long as the rate limit has room. The answer says what is left, and a thread fetches that behind it.

mod card;
mod due;
mod fetch;

use std::sync::Arc;

pub use due::Pending;
use kanbridge_model::record::BoardRecord;
use kanbridge_model::{Board, BoardId, CardState, Code, Error, Piece, Presence, Result, TagKind, Time};
use kanbridge_store::{BoardHead, SyncState};
use kanbridge_trackers::{Call, Depth, Listing, Part, Piecemeal, Tracker, both};

use super::{Groups, Need, Refresh, mirror_for, refusal_first, settle_cards};
use crate::ingest::Ingest;
use crate::{Service, cache};

/// For how long a part of the layout is trusted when the question is about something else.
const LAYOUT_LASTS: i64 = 2 * Time::MINUTE;
/// How far before the newest known update to list again, for updates that became visible late.
const OVERLAP: i64 = 10 * Time::SECOND;
const USUAL_PARTS: &[Part] = &[Part::Board, Part::Lists, Part::Tags(TagKind::Label), Part::Tags(TagKind::Member)];

/// Reads pieces of one board into its mirror.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    service: &'a Service,
    source: &'a dyn Piecemeal,
    board: BoardId,
    call: Call<'a>,
}

impl Service {
    pub(crate) fn reader<'a>(&'a self, tracker: &'a dyn Tracker, board: BoardId, call: Call<'a>) -> Option<Reader<'a>> {
        tracker.piecemeal().map(|source| Reader { service: self, source, board, call })
    }

    /// Goes on reading, on a thread of its own, in a process that will still be there to use it.
    pub(super) fn fill_behind(&self, board: BoardId, tracker: &Arc<dyn Tracker>, need: Need<'_>) {
        if !self.settings.long_running || (need.cards.is_none() && need.history.is_none()) {
            return;
        }
        let mut asked = self.asked.lock();
        let asked = asked.entry(board).or_insert(Need::CARDS);
        asked.history = need.history.or(asked.history);
        asked.comments |= need.comments;
        asked.blockers |= need.blockers;
        let tracker = Arc::clone(tracker);
        self.behind(board, move |service, call| {
            service.reader(&*tracker, board, call).map_or(Ok(()), Reader::fill_rest)
        });
    }

    /// A mirror that has only the board's own record.
    pub(super) fn open_bare_mirror(
        &self,
        call: Call<'_>,
        tracker: &dyn Tracker,
        source: &dyn Piecemeal,
        key: &str,
    ) -> Result<BoardHead> {
        let (account, record) = self.beside_account(call, tracker, || source.board_record(call, key));
        let (account, board) = self.noting_refusal(tracker, refusal_first(account, record))?;
        let layout = kanbridge_model::record::Layout { board, ..Default::default() };
        self.store.write(|tx| {
            let ((id, sync), now) = (mirror_for(tx, tracker, &account.source, &layout)?, self.now().at);
            Ingest::new(tx, id)?.describe(&layout.board)?;
            tx.save_reading(id, Piece::Layout, Part::Board.number(), now.0)?;
            tx.save_sync(id, &SyncState { as_of: sync.as_of.or(Some(now)), ..sync })?;
            tx.head(id)
        })
    }
}

impl Refresh<'_> {
    pub(super) fn catch_up(self, source: &dyn Piecemeal, need: Need<'_>) -> Result<()> {
        let reader = Reader { service: self.service, source, board: self.board, call: self.call };
        let group_parts = if need.groups == Groups::Unneeded { &[] } else { Part::GROUPS };
        let fresh = [need.layout, group_parts].concat();
        if need.cards.is_none() && need.history.is_none() {
            return reader.read_layout(&fresh, &[Part::Board]).map(drop);
        }
        let (head, before) = self.service.store.read(|tx| {
            let head = tx.head(self.board)?;
            self.service.card_states(tx, &head).map(|cards| (head, cards))
        })?;
        let since = head.sync.listed_until.filter(|_| !need.patient).map(|until| until.plus(-OVERLAP));
        let (parts, listing) =
            both(|| reader.read_layout(&fresh, USUAL_PARTS), || source.listing(self.call, &head.board, since));
        let (parts, listing) = refusal_first(parts, listing)?;
        // Archived and deleted cards just vanish, and only the count shows it.
        if !self.store_listing(listing, &before)? {
            self.store_listing(source.listing(self.call, &head.board, None)?, &before)?;
        }
        let (board, cards) = reader.view()?;
        let mut unknown = unknown_parts(&board, cards.iter());
        unknown.retain(|part| !parts.contains(part));
        reader.read_layout(&unknown, &[])?;
        reader.fill(need, self.watcher)
    }

    /// Says whether the mirror now has as many cards as the tracker.
    fn store_listing(self, Listing { cards, out_of, births }: Listing, before: &[CardState]) -> Result<bool> {
        let newest = cards.iter().map(|card| card.active_at).max();
        self.service.store.write(|tx| {
            let (known, mut ingest) = (
                self.service.card_states(tx, &tx.head(self.board)?)?,
                Ingest::looking(self.service, tx, self.board, self.started)?,
            );
            ingest.listed_cards(cards, out_of.is_none(), |id| {
                let version = |cards| cache::find(cards, id).map(|card| card.version).filter(|version| *version > 0);
                version(before) != version(&known)
            })?;
            ingest.births(births)?;
            let cards = self.service.card_states(tx, &tx.head(self.board)?)?;
            if out_of.is_some_and(|count| count != cards.iter().filter(|card| is_listed(card)).count()) {
                return Ok(false);
            }
            let sync = tx.head(self.board)?.sync;
            tx.save_sync(self.board, &SyncState { listed_until: newest, as_of: Some(self.started), ..sync })?;
            settle_cards(self.service, tx, self.board, Some((self.started, Depth::Whole)))?;
            due::save_gaps(self.service, tx, self.board).map(|()| true)
        })
    }
}

impl Reader<'_> {
    /// Reads the `fresh` parts, and those of `recent` that are too old. Returns the parts that it read.
    pub(crate) fn read_layout(self, fresh: &[Part], recent: &[Part]) -> Result<Vec<Part>> {
        let Self { service, source, board: id, call } = self;
        let now = service.now().at;
        let (board, read) = service.store.read(|tx| Ok((tx.head(id)?.board, tx.readings(id, Piece::Layout)?)))?;
        let is_old =
            |part: &Part| !read.get(&part.number()).is_some_and(|at| (0..LAYOUT_LASTS).contains(&now.since(Time(*at))));
        let is_due = |part: &Part| fresh.contains(part) || (recent.contains(part) && is_old(part));
        let parts: Vec<Part> = Part::ALL.iter().copied().filter(is_due).collect();
        if parts.is_empty() {
            return Ok(parts);
        }
        let layout = source.layout_parts(call, &board, &parts)?;
        if parts.contains(&Part::Board) {
            self.check_same_board(&board, &layout.board)?;
        }
        service.store.write(|tx| {
            Ingest::new(tx, id)?.layout_parts(&layout, &parts)?;
            parts.iter().try_for_each(|part| tx.save_reading(id, Piece::Layout, part.number(), now.0))
        })?;
        Ok(parts)
    }

    /// A deleted board's key can be given to a new one, whose cards would be mistaken for the old.
    fn check_same_board(self, board: &Board, record: &BoardRecord) -> Result<()> {
        if board.short_link == record.short_link {
            return Ok(());
        }
        self.service.store.write(|tx| tx.forget_mirror(board.id))?;
        Err(Error::new(Code::Conflict, format!("{} now names another board than before; ask again", record.key)))
    }

    fn view(self) -> Result<(Arc<Board>, Arc<Vec<CardState>>)> {
        self.service.store.read(|tx| {
            let head = tx.head(self.board)?;
            Ok((self.service.layout(tx, &head)?, self.service.card_states(tx, &head)?))
        })
    }
}

fn is_listed(card: &CardState) -> bool {
    card.presence == Presence::Here && !card.archived
}

/// The parts of the layout that lack something which these cards name.
fn unknown_parts<'a>(board: &Board, cards: impl Iterator<Item = &'a CardState>) -> Vec<Part> {
    let mut parts = Vec::new();
    for card in cards.filter(|card| is_listed(card)) {
        let list = board.list(card.list).filter(|list| list.name.is_empty()).map(|_| Part::Lists);
        let tags = card.tags.iter().filter_map(|tag| board.tag(*tag)).filter(|tag| tag.shown().is_empty());
        for part in list.into_iter().chain(tags.map(|tag| Part::Tags(tag.kind))) {
            parts.extend((!parts.contains(&part)).then_some(part));
        }
    }
    parts
}
