//! Storing another tool's board, or bringing an earlier import of it up to date.

use kanbridge_model::advice::NAME_BOARD;
use kanbridge_model::record::Snapshot;
use kanbridge_model::{Board, ChangeId, Code, Error, Gaps, List, Result, Span, TagKind, Time};
use kanbridge_store::{SyncState, Tx};

use super::{ImportReport, progress};
use crate::Caller;
use crate::ingest::{Ingest, settle_closing_times};

pub(super) fn store(tx: &Tx<'_>, caller: &Caller<'_>, board: Board, snapshot: Snapshot) -> Result<ImportReport> {
    let Snapshot { layout, cards, history, as_of, left_out } = snapshot;
    let before = tx.head(board.id)?.sync;
    let mut sync = SyncState { as_of: Some(as_of), ..before.clone() };
    match before.as_of {
        Some(imported) if as_of < imported => {
            let message = format!(
                "this export ends at {as_of}, and {:?} already holds a later one, of {imported}; to keep both, \
                 {NAME_BOARD}",
                board.name
            );
            return Err(Error::new(Code::Conflict, message));
        }
        Some(imported) => sync.gaps.open(Span { from: imported.plus(1), to: Time::MAX }),
        None => {
            sync.gaps = Gaps::everything();
            board.lists.into_iter().try_for_each(|list| tx.save_list(board.id, &List { gone: true, ..list }))?;
        }
    }
    // From the export on, the board's history is made here.
    sync.gaps.fill(Span { from: history.covers.from.min(as_of.plus(1)), to: Time::MAX });
    let tags = |kind| layout.tags.iter().filter(|tag| tag.kind == kind).count();
    let mut report = ImportReport {
        board: board.name,
        created: before.as_of.is_none(),
        lists: layout.lists.len(),
        cards: cards.len(),
        members: tags(TagKind::Member),
        labels: tags(TagKind::Label),
        checklists: cards.iter().flat_map(|card| &card.checklists).map(Vec::len).sum(),
        attachments: cards.iter().flat_map(|card| &card.links).map(Vec::len).sum(),
        comments: history.events.iter().filter(|event| event.comment.is_some()).count(),
        actions: history.events.len(),
        left_out: left_out.into_iter().map(|(what, count)| (what, count.into())).collect(),
        ..ImportReport::default()
    };
    let mut progress = progress(caller.watcher, report.cards + report.actions);
    let mut ingest = Ingest::new(tx, board.id)?;
    report.local_edits_kept = ingest.layout(&layout)?;
    let tally = ingest.all_cards(cards, |_| false, &mut progress)?;
    (report.cards_added, report.cards_updated, report.cards_removed) = (tally.added, tally.updated, tally.removed);
    report.local_edits_kept.extend(tally.kept);
    report.notes = tally.notes;
    report.actions_added = ingest.history(history, &mut progress)?.added;
    settle_closing_times(tx, &ingest.board, &tx.card_states_since(board.id, ChangeId(0))?)?;
    tx.save_sync(board.id, &sync).map(|()| report.with_gaps(&sync.gaps))
}
