//! Fetching history. Each page is stored together with the span that it covers, so a sync can stop anywhere and
//! resume, and two at once do no harm.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use kanbridge_model::record::History;
use kanbridge_model::{BoardId, Result, Span, Time};
use kanbridge_store::{SyncState, Tx};
use kanbridge_trackers::{Call, Tracker, side_by_side};

use super::Refresh;
use crate::ingest::Ingest;
use crate::{Service, Unwatched};

/// How far before the newest known event to look again, for events that became visible late.
const OVERLAP: i64 = 2 * Time::MINUTE;
const AT_ONCE: usize = 12;
/// The most pieces that one round cuts the missing history into.
const PIECES: usize = 24;

pub(super) struct Filler<'a> {
    refresh: Refresh<'a>,
    fetched: AtomicU64,
}

pub(super) struct Page {
    asked: Span,
    history: History,
}

/// A page was full: it ended at `from`, and held `millis` of history.
#[derive(Clone, Copy)]
pub(super) struct Full {
    from: Time,
    millis: i64,
}

impl Page {
    /// From its oldest event on.
    pub(super) fn span(&self) -> Span {
        Span { from: self.history.events.first().map_or(Time::MAX, |oldest| oldest.at), to: Time::MAX }
    }
}

impl<'a> Filler<'a> {
    pub(super) fn new(refresh: Refresh<'a>) -> Self {
        Self { refresh, fetched: AtomicU64::new(0) }
    }

    /// What has happened since the last sync or, the first time, the newest of `window`.
    pub(super) fn newest_page(&self, sync: &SyncState, window: Span) -> Result<Page> {
        let from = match sync.gaps.read_until().finite() {
            None => window.from.min(self.refresh.started),
            // The newest event is dated by the tracker's clock, so a wrong clock here loses nothing.
            Some(read_until) => {
                let newest = self.refresh.service.store.read(|tx| tx.newest_event_at(self.refresh.board))?;
                newest.unwrap_or(Time::MIN).max(sync.gaps.complete_since(read_until)).min(read_until).plus(-OVERLAP)
            }
        };
        self.fetch(Span { from, to: Time::MAX })
    }

    /// Fetches whatever is missing of `window`, or of its newest `most` events.
    pub(super) fn fill(&self, window: Span, most: Option<usize>, newest: Option<Full>) -> Result<()> {
        let Refresh { service, board, call, .. } = self.refresh;
        let window = window.until(self.refresh.started);
        let (mut full, mut missing): (Vec<Full>, Vec<Span>) = (newest.into_iter().collect(), Vec::new());
        loop {
            let gaps = service.store.read(|tx| {
                let gaps = tx.head(board)?.sync.gaps.within(window);
                let (Some(most), Some(last)) = (most, gaps.last()) else { return Ok(gaps) };
                let has_enough = tx.event_count(board, Span { from: last.to, ..window })? > most;
                Ok(if has_enough { Vec::new() } else { vec![*last] })
            })?;
            // A tracker that cannot reach further back leaves the same gaps, which the answer then reports.
            if gaps.is_empty() || gaps == missing {
                return Ok(());
            }
            let most_pieces = if most.is_some() || call.background { 1 } else { (PIECES / gaps.len()).max(2) };
            let pieces: Vec<Span> = gaps.iter().rev().flat_map(|gap| self.cut(*gap, &full, most_pieces)).collect();
            let failed = parking_lot::Mutex::new(None);
            let stored = side_by_side(&pieces, if call.background { 1 } else { AT_ONCE }, |piece| {
                if failed.lock().is_some() {
                    return None;
                }
                let stored = self.fetch(*piece).and_then(|page| service.store.write(|tx| self.store(tx, page)));
                stored.unwrap_or_else(|error| {
                    let mut failed = failed.lock();
                    if failed.as_ref().is_none_or(kanbridge_model::Error::is_outage) {
                        *failed = Some(error);
                    }
                    None
                })
            });
            failed.into_inner().map_or(Ok(()), Err)?;
            (full, missing) = (stored.into_iter().flatten().collect(), gaps);
        }
    }

    /// Pieces that should each fit a page, going by the full page that ended where the gap does.
    fn cut(&self, gap: Span, full: &[Full], most: usize) -> Vec<Span> {
        let floor = self.refresh.tracker.born(self.refresh.key).map(|born| born.max(gap.from));
        let (Some(floor), Some(page)) =
            (floor, full.iter().find(|page| page.from >= gap.to && page.from <= gap.to.plus(page.millis)))
        else {
            return vec![gap];
        };
        let length = gap.to.since(floor).max(0);
        let count = (length / (page.millis * 85 / 100).max(1) + 1).min(most as i64);
        let edge = |piece: i64| if piece == count { gap.from } else { gap.to.plus(-length / count * piece) };
        (0..count)
            .map(|piece| Span { from: edge(piece + 1), to: edge(piece) })
            .filter(|piece| !piece.is_empty())
            .collect()
    }

    fn fetch(&self, asked: Span) -> Result<Page> {
        let Refresh { tracker, call, key, watcher, started, .. } = self.refresh;
        let mut history = tracker.history(call, key, asked)?;
        history.covers = history.covers.until(started);
        let count = history.events.len() as u64;
        watcher.progress(self.fetched.fetch_add(count, Ordering::Relaxed) + count, None, "reading history");
        Ok(Page { asked, history })
    }

    pub(super) fn store(&self, tx: &Tx<'_>, Page { asked, history }: Page) -> Result<Option<Full>> {
        let (board, covers) = (self.refresh.board, history.covers);
        let newest = history.events.last().map(|event| event.at);
        let mut sync = tx.head(board)?.sync;
        let first_seen = *sync.first_seen.get_or_insert(newest.unwrap_or(asked.from));
        let tally = Ingest::new(tx, board)?.history(history, || Ok(()))?;
        if asked.to == Time::MAX && tally.joins_known == Some(true) {
            // The page reaches back to an event seen before, so nothing has slipped past since the last reading.
            sync.gaps.fill(Span { from: sync.gaps.read_until().finite().unwrap_or(covers.from), to: covers.to });
        } else if asked.to == Time::MAX {
            // More has happened than one page holds, so the rest is missing whatever was believed of it.
            sync.gaps.open(asked.until(covers.from));
            // A page of the last second alone covers nothing yet. The reading still ends here, or the next page that
            // joins this one would close the hole too.
            if covers.is_empty() {
                sync.gaps.fill(Span { from: covers.to, to: covers.to.plus(1) });
            }
        }
        // A card that changes boards may take its past along, so that past is read again.
        for (_, card) in tally.transfers.iter().filter(|(at, _)| *at > first_seen) {
            let born = card.as_deref().and_then(|key| self.refresh.tracker.born(key));
            sync.gaps.open(Span { from: born.map_or(Time::MIN, |born| born.plus(-OVERLAP)), to: covers.from });
        }
        sync.gaps.fill(covers);
        tx.save_sync(board, &sync)?;
        Ok(newest
            .filter(|_| covers.from > asked.from)
            .map(|newest| Full { from: covers.from, millis: newest.since(covers.from) }))
    }
}

impl Service {
    /// Fills in the rest of a mirror's history on a thread of its own, leaving most of the rate limit to callers.
    pub(super) fn backfill(&self, board: BoardId, tracker: &Arc<dyn Tracker>, key: &str) -> Result<()> {
        let gaps = self.store.read(|tx| tx.head(board))?.sync.gaps;
        let (read_until, tracker, key) = (gaps.read_until(), Arc::clone(tracker), key.to_owned());
        if gaps.complete_since(read_until) > Time::MIN {
            self.behind(board, move |service, call| {
                let (tracker, key, watcher) = (&*tracker, &*key, &Unwatched);
                Filler::new(Refresh { service, tracker, board, key, call, watcher, started: read_until }).fill(
                    Span::ALL,
                    None,
                    None,
                )
            });
        }
        Ok(())
    }

    /// Starts `work` on a mirror, unless some is under way.
    pub(super) fn behind(&self, board: BoardId, work: impl FnOnce(&Self, Call<'_>) -> Result<()> + Send + 'static) {
        let Some(service) = self.this.upgrade().filter(|_| self.backfilling.lock().insert(board)) else { return };
        std::thread::spawn(move || {
            // Once nobody else holds the service, there is nobody to fill it for.
            let cancelled = &|| Arc::strong_count(&service) <= service.backfilling.lock().len();
            // Another process may be at it, and then this one finds nothing left to fetch.
            let alone = service.store.lock(&format!("backfill-{board}"));
            if let Err(error) = alone.and_then(|_alone| work(&service, Call { cancelled, background: true })) {
                tracing::debug!(code = %error.code, "filling in history stopped; the next question resumes it");
            }
            service.backfilling.lock().remove(&board);
        });
    }
}
