//! Layouts, card states and flow's marks, kept between calls and caught up from the store.
//!
//! A whole-board question then scans memory, and reads from the store only what any process has changed since.

use std::collections::HashMap;
use std::sync::Arc;

use kanbridge_model::flow::Marks;
use kanbridge_model::{Board, BoardId, CardState, ChangeId, EventId, Result};
use kanbridge_store::{BoardHead, Tx};
use parking_lot::Mutex;

use crate::Service;

const MOST_CARDS: usize = 250_000;
const MOST_MARKS: usize = 1_000_000;

#[derive(Default)]
pub(crate) struct Cache {
    layouts: Mutex<HashMap<BoardId, (ChangeId, Arc<Board>)>>,
    cards: Kept<ChangeId, Vec<CardState>, MOST_CARDS>,
    marks: Kept<EventId, Marks, MOST_MARKS>,
}

/// Rows by board. Past `MOST` in all, other boards make way for the one in use.
#[derive(Default)]
struct Kept<At, T, const MOST: usize>(Mutex<HashMap<BoardId, Counted<At, T>>>);

type Counted<At, T> = (Slot<At, T>, usize);

/// One board's rows and the point up to which they are current. It has its own lock, so loading it stalls no other.
type Slot<At, T> = Arc<Mutex<Option<(At, Arc<T>)>>>;

impl Service {
    pub(crate) fn layout(&self, tx: &Tx<'_>, head: &BoardHead) -> Result<Arc<Board>> {
        let (id, committed) = (head.board.id, !tx.has_touched_layout(head.board.id));
        if let Some((_, board)) =
            self.cache.layouts.lock().get(&id).filter(|(seq, _)| committed && *seq == head.layout_seq)
        {
            return Ok(Arc::clone(board));
        }
        let mut board = tx.board(id)?;
        if !board.is_built_in() {
            self.settings.policy(board.tracker).categorise(&mut board);
        }
        let board = Arc::new(board);
        if committed {
            self.cache.layouts.lock().insert(id, (head.layout_seq, Arc::clone(&board)));
        }
        Ok(board)
    }

    pub(crate) fn board(&self, tx: &Tx<'_>, id: BoardId) -> Result<Arc<Board>> {
        self.layout(tx, &tx.head(id)?)
    }

    /// Every card of the board, hidden ones too, in order of id.
    pub(crate) fn card_states(&self, tx: &Tx<'_>, head: &BoardHead) -> Result<Arc<Vec<CardState>>> {
        let id = head.board.id;
        self.cache.cards.caught_up(id, head.seq, !tx.has_touched(id), |cards, known| {
            merge(cards, tx.card_states_since(id, known.unwrap_or_default())?);
            Ok(cards.len())
        })
    }

    /// `tx` only reads, so all that it sees is committed. Events are only ever added.
    pub(crate) fn marks(&self, tx: &Tx<'_>, board: BoardId) -> Result<Arc<Marks>> {
        self.cache.marks.caught_up(board, tx.latest_event()?, true, |marks, known| {
            let new = tx.marks(board, known)?;
            if !new.is_empty() {
                Arc::make_mut(marks).add(new);
            }
            Ok(marks.count())
        })
    }
}

impl<At: Ord + Copy, T: Default, const MOST: usize> Kept<At, T, MOST> {
    /// `catch_up` adds what came after the point that it is given, and returns how many rows there then are.
    fn caught_up(
        &self,
        board: BoardId,
        now: At,
        committed: bool,
        catch_up: impl FnOnce(&mut Arc<T>, Option<At>) -> Result<usize>,
    ) -> Result<Arc<T>> {
        let slot = Arc::clone(&self.0.lock().entry(board).or_default().0);
        let mut kept = slot.lock();
        // A view that is older than the cache's, or not yet committed, gets a copy of its own.
        let (start, keeper) = match &*kept {
            Some((at, rows)) if *at == now && committed => return Ok(Arc::clone(rows)),
            Some((at, _)) if *at > now => (None, None),
            start if !committed => (start.clone(), None),
            _ => (kept.take(), Some(kept)),
        };
        let (known, rows) = start.unzip();
        let mut rows = rows.unwrap_or_default();
        let count = catch_up(&mut rows, known)?;
        if let Some(mut kept) = keeper {
            *kept = Some((now, Arc::clone(&rows)));
            let mut boards = self.0.lock();
            boards.insert(board, (Arc::clone(&slot), count));
            if boards.values().map(|(_, count)| count).sum::<usize>() > MOST {
                boards.retain(|other, _| *other == board);
            }
        }
        Ok(rows)
    }
}

fn merge(cards: &mut Arc<Vec<CardState>>, mut changed: Vec<CardState>) {
    if changed.is_empty() {
        return;
    }
    let (known, cards) = (cards.len(), Arc::make_mut(cards));
    if known == 0 {
        *cards = std::mem::take(&mut changed);
    }
    for card in changed {
        match CardState::index_in(&cards[..known], card.id) {
            Some(at) => cards[at] = card,
            None => cards.push(card),
        }
    }
    if cards.len() > known {
        cards.sort_unstable_by_key(|card| card.id);
    }
}

pub(crate) fn find(cards: &[CardState], id: kanbridge_model::CardId) -> Option<&CardState> {
    CardState::index_in(cards, id).map(|at| &cards[at])
}

#[cfg(test)]
mod tests {
    use super::*;

    type Numbers = Kept<i64, Vec<i64>, 10>;

    /// The rows of a board are the numbers up to `now`. Returns them, and the point that they were read from.
    fn read(kept: &Numbers, board: i64, now: i64, committed: bool) -> (Vec<i64>, Option<i64>) {
        let mut from = Some(now);
        let rows = kept.caught_up(BoardId(board), now, committed, |rows, known| {
            from = known;
            Arc::make_mut(rows).extend(known.unwrap_or(0) + 1..=now);
            Ok(rows.len())
        });
        (rows.unwrap().to_vec(), from)
    }

    #[test]
    fn only_the_newest_committed_view_is_kept_and_other_boards_make_way() {
        let kept = Numbers::default();
        assert_eq!(read(&kept, 1, 2, true), (vec![1, 2], None));
        assert_eq!(read(&kept, 1, 4, false), (vec![1, 2, 3, 4], Some(2)));
        assert_eq!(read(&kept, 1, 1, true), (vec![1], None));
        assert_eq!(read(&kept, 1, 3, true), (vec![1, 2, 3], Some(2)));

        read(&kept, 2, 8, true);
        assert_eq!((read(&kept, 2, 8, true).1, read(&kept, 1, 3, true).1), (Some(8), None));
    }

    #[test]
    fn another_board_can_be_read_while_one_is_loading() {
        let kept = Numbers::default();
        kept.caught_up(BoardId(1), 1, true, |_, _| Ok(read(&kept, 2, 3, true).0.len())).unwrap();
        assert_eq!(read(&kept, 2, 3, true).1, Some(3));
    }
}
