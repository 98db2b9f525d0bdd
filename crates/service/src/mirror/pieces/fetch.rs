//! Fetching pieces. Each is stored with its stamp as it arrives, so the work can stop anywhere and resume.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use kanbridge_model::record::EventRecord;
use kanbridge_model::{Board, Card, CardId, Code, Error, Piece, Result, Span, TagId};
use kanbridge_trackers::{Part, RelatedCard, side_by_side};

use super::Reader;
use super::due::{self, Due};
use crate::ingest::Ingest;
use crate::mirror::{Groups, Need, settle_cards};
use crate::{Unwatched, Watcher};

/// How long a question may spend on pieces, however high the rate limit.
const BUDGET: Duration = Duration::from_secs(15);
const REST: Duration = Duration::from_secs(1);
/// How many pieces are read in the background before looking again at what is wanted.
const BATCH: usize = 12;
const AT_ONCE: usize = 4;
/// How many groups a question about one card may read.
const SOME_GROUPS: usize = 8;
/// How many blockers that the mirror has never seen are looked up for one card.
const MOST_STRANGERS: usize = 10;

impl Reader<'_> {
    /// Reads what `need` is waiting for, until time or the rate limit runs out. A patient need waits for both.
    pub(super) fn fill(self, need: Need<'_>, watcher: &dyn Watcher) -> Result<()> {
        let mut due = self.due(need)?;
        if need.groups == Groups::Some {
            due.truncate(SOME_GROUPS);
        }
        self.read_all(&due, need, watcher)
    }

    fn read_all(self, due: &[Due], need: Need<'_>, watcher: &dyn Watcher) -> Result<()> {
        let (deadline, done, stopped) = (Instant::now() + BUDGET, AtomicU64::new(0), AtomicBool::new(false));
        let read = |piece: &Due| loop {
            self.call.check()?;
            // Without the one group that it names, a question has no answer at all.
            let is_essential = piece.piece == Piece::Group && matches!(need.groups, Groups::Named(_));
            if !is_essential && (stopped.load(Ordering::Relaxed) || (!need.patient && Instant::now() > deadline)) {
                return Ok(());
            }
            match (is_essential || self.source.spare_request(self.call)).then(|| self.read_due(*piece)) {
                Some(Ok(())) => {
                    watcher.progress(
                        done.fetch_add(1, Ordering::Relaxed) + 1,
                        Some(due.len() as u64),
                        "reading cards' history",
                    );
                    return Ok(());
                }
                Some(Err(error)) if is_essential || error.code != Code::RateLimited => {
                    stopped.store(true, Ordering::Relaxed);
                    return Err(error);
                }
                _ if need.patient => self.call.sleep(REST)?,
                _ => stopped.store(true, Ordering::Relaxed),
            }
        };
        let mut results = side_by_side(due, if self.call.background { 1 } else { AT_ONCE }, read);
        if done.load(Ordering::Relaxed) > 0 {
            self.service.store.write(|tx| {
                settle_cards(self.service, tx, self.board, None)?;
                due::save_gaps(self.service, tx, self.board)
            })?;
        }
        results.sort_by_key(|result| result.as_ref().err().map(Error::is_outage));
        results.into_iter().collect()
    }

    /// What the latest question is waiting for comes first; then the rest of the same kinds.
    pub(super) fn fill_rest(self) -> Result<()> {
        let Self { service, board, .. } = self;
        if self.source.spare_request(self.call) {
            self.read_layout(&[], Part::GROUPS)?;
        }
        let mut tried = Vec::new();
        loop {
            let asked = Need { patient: true, ..service.asked.lock().get(&board).copied().unwrap_or_default() };
            let rest = Need { history: asked.history.map(|_| Span::ALL), groups: Groups::All, ..asked };
            let mut due = self.due(asked)?;
            due.extend(self.due(rest)?);
            // A group stays due while it has a card that no listing shows.
            due.retain(|due| due.piece != Piece::Group || !tried.contains(&due.subject));
            due.truncate(BATCH);
            due.sort_by_key(|due| (due.piece, due.subject));
            due.dedup_by_key(|due| (due.piece, due.subject));
            if due.is_empty() {
                return Ok(());
            }
            tried.extend(due.iter().filter(|due| due.piece == Piece::Group).map(|due| due.subject));
            self.read_all(&due, rest, &Unwatched)?;
        }
    }

    fn due(self, need: Need<'_>) -> Result<Vec<Due>> {
        self.service.store.read(|tx| due::needed(self.service, tx, &tx.head(self.board)?, need))
    }

    fn read_due(self, Due { piece, subject, .. }: Due) -> Result<()> {
        // Another call or process may have read a card's piece since the list was made.
        if piece == Piece::Group { self.read_group(TagId(subject)) } else { self.read_if_due(CardId(subject), piece) }
    }

    pub(crate) fn read_if_due(self, id: CardId, piece: Piece) -> Result<()> {
        let is_read = self
            .service
            .store
            .read(|tx| Ok(tx.reading(self.board, piece, id.0)? == Some(due::card_stamp(&tx.brief_card(id)?.state))))?;
        if is_read { Ok(()) } else { self.read_piece(id, piece).map(drop) }
    }

    /// Returns the card's events or comments, if that is the piece.
    pub(crate) fn read_piece(self, id: CardId, piece: Piece) -> Result<Vec<EventRecord>> {
        let Self { service, source, call, .. } = self;
        let (board, card) = service.store.read(|tx| Ok((service.board(tx, self.board)?, tx.brief_card(id)?)))?;
        let records = match piece {
            Piece::Events => source.events(call, &board, &card)?,
            Piece::Comments => source.comments(call, &board, &card)?,
            Piece::Blockers => return self.read_blockers(&board, &card).map(|()| Vec::new()),
            Piece::Group | Piece::Layout => {
                let mut groups = kanbridge_model::TagKind::GROUPS.iter().flat_map(|kind| board.tags_of(&card, *kind));
                return groups.try_for_each(|group| self.read_group(group.id)).map(|()| Vec::new());
            }
        };
        service.store.write(|tx| {
            Ingest::new(tx, self.board)?.card_history(id, piece, &records)?;
            tx.save_reading(self.board, piece, id.0, due::card_stamp(&card))
        })?;
        Ok(records)
    }

    pub(crate) fn read_group(self, id: TagId) -> Result<()> {
        let Self { service, source, call, .. } = self;
        let board = service.store.read(|tx| service.board(tx, self.board))?;
        let Some(group) = board.tag(id).filter(|group| !group.gone) else { return Ok(()) };
        let members = source.cards_in(call, &board, group)?;
        service.store.write(|tx| {
            let before = service.card_states(tx, &tx.head(self.board)?)?;
            // A card that the mirror has yet to list would never be given the group.
            let knew_all = Ingest::new(tx, self.board)?.group_members(id, &members, &before)?;
            let stamps = due::group_stamps(&board, &service.card_states(tx, &tx.head(self.board)?)?);
            tx.save_reading(self.board, Piece::Group, id.0, stamps.get(&id).copied().filter(|_| knew_all).unwrap_or(-1))
        })
    }

    fn read_blockers(self, board: &Board, card: &Card) -> Result<()> {
        let Self { service, source, call, .. } = self;
        let (started, relations) = (service.now().at, source.relations(call, board, card)?);
        let is_known = |other: &RelatedCard| {
            service.store.read(|tx| Ok(tx.cards_keyed(&other.short_link)?.iter().any(|known| known.board == board.id)))
        };
        let (mut blockers, mut strangers) = (Vec::new(), Vec::new());
        for other in relations.blocked_by {
            if is_known(&other)? {
                blockers.push(other.short_link);
            } else if strangers.len() < MOST_STRANGERS {
                match source.bare_card(call, &other.key, None) {
                    // It is archived, or out of this account's sight.
                    Err(error) if error.code == Code::RefNotResolved => {}
                    found => strangers.push(found?),
                }
            }
        }
        service.store.write(|tx| {
            let mut ingest = Ingest::looking(service, tx, board.id, started)?;
            for (home, record) in strangers {
                blockers.push(record.key.clone());
                if home.short_link == board.short_link {
                    ingest.one_card(record)?;
                }
            }
            let blocked: Vec<String> = relations.blocks.into_iter().map(|other| other.short_link).collect();
            ingest.blockers(card.id, &blockers, &blocked)?;
            tx.save_reading(board.id, Piece::Blockers, card.id.0, due::card_stamp(card))
        })
    }
}
