//! Syncing and forgetting whole mirrors, on request.

use kanbridge_model::{Error, Result, Span, guard, quoted, same_name};
use kanbridge_trackers::Call;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::Need;
use crate::read::Range;
use crate::resolve::{BoardRef, Remote};
use crate::{Caller, Service};

#[skip_serializing_none]
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SyncReport {
    pub board: String,
    pub cards: usize,
    pub actions: usize,
    pub history_gaps: Vec<Range>,
    pub error: Option<String>,
}

impl Service {
    /// Fetches all of the named boards or, with none, of every board that already has a mirror.
    pub fn sync(&self, caller: &Caller<'_>, boards: Option<&str>) -> Result<Vec<SyncReport>> {
        let call = Call { cancelled: &|| caller.watcher.is_cancelled(), background: false };
        let mut targets = Vec::new();
        if boards.is_some() {
            let (named, several) = self.resolve_boards(caller, boards)?;
            targets
                .extend(named.into_iter().filter(|(_, board)| !(several && matches!(board, Ok(BoardRef::BuiltIn(_))))));
        }
        for tracker in self.configured_trackers().filter(|_| boards.is_none()) {
            let source = self.account(call, &**tracker)?.source;
            targets.extend(self.store.read(|tx| tx.heads(&source))?.into_iter().map(|head| {
                let key = head.board.key.unwrap_or_default();
                (head.board.name, Ok(BoardRef::Remote(Remote { tracker: tracker.clone(), key })))
            }));
        }
        if targets.is_empty() {
            return Err(Error::invalid(
                "there is no remote board to sync; name one, and check the connection with kanbridge doctor",
            ));
        }
        let report = |(board, target): (String, Result<BoardRef>)| {
            let synced = target.and_then(|target| self.sync_one(caller, &target));
            synced.unwrap_or_else(|error| SyncReport { board, error: Some(error.message), ..SyncReport::default() })
        };
        Ok(targets.into_iter().map(report).collect())
    }

    fn sync_one(&self, caller: &Caller<'_>, board: &BoardRef) -> Result<SyncReport> {
        let BoardRef::Remote(remote) = board else {
            return Err(Error::invalid("this is a built-in board, which has nothing to sync"));
        };
        let need = Need::WHOLE_BOARD;
        let (started, (id, stale)) = (self.now().at, self.refresh(caller.watcher, remote, need)?);
        self.store.read(|tx| {
            let head = tx.head(id)?;
            Ok(SyncReport {
                cards: tx.card_keys(id)?.len(),
                actions: tx.event_count(id, Span::ALL)?,
                history_gaps: head.sync.gaps.within(Span::ALL.until(started)).into_iter().map(Range::from).collect(),
                board: head.board.name,
                error: stale.map(|stale| stale.cause.message),
            })
        })
    }

    /// Deletes every account's copy of a board, or of `all`. Needs no credential, since that may be why.
    pub fn forget(&self, board: &str) -> Result<Vec<String>> {
        // Claims, list settings and history that the tracker has dropped go with it.
        if self.settings.read_only {
            return Err(guard::read_only_refusal());
        }
        let key = self.trackers.iter().find_map(|tracker| tracker.board_key(board)).unwrap_or_else(|| board.to_owned());
        self.store.write(|tx| {
            let (chosen, others): (Vec<_>, Vec<_>) =
                tx.mirrors()?.into_iter().map(|head| head.board).partition(|mirror| {
                    let prefixed = key.strip_prefix(&format!("{}:", mirror.tracker)).unwrap_or(&key);
                    let has_key = [&mirror.key, &mirror.short_link].contains(&&Some(prefixed.to_owned()));
                    has_key || board == "all" || same_name(&mirror.name, board)
                });
            if chosen.is_empty() {
                let names: Vec<String> = others.into_iter().map(|mirror| mirror.name).collect();
                return Err(Error::choose(&format!("no mirror is called {}", quoted(board)), &names));
            }
            chosen.into_iter().map(|mirror| tx.forget_mirror(mirror.id).map(|()| mirror.name)).collect()
        })
    }
}
