//! What has happened since a cursor, so that an agent can resume or watch without reading the board again.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use kanbridge_model::{ChangeId, Error, EventId, Result, Span, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::summary::summary;
use super::task::name_of;
use super::{Answer, AskedBoard, Asking, BoardArgs};
use crate::mirror::Need;
use crate::page::{Pager, cursor, parse_cursor};
use crate::resolve::given;
use crate::view::flag;
use crate::{Caller, PageArgs, Service};

/// Clients give up on a call after a minute.
const LONGEST_WAIT: f64 = 50.0;
const TRACKER_POLL: Duration = Duration::from_secs(5);
/// A tracker's clock may be this far behind ours.
const CLOCK_SKEW: i64 = 10 * Time::MINUTE;

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangesArgs {
    #[serde(flatten)]
    pub on: BoardArgs,
    pub wait_seconds: Option<f64>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Changes {
    /// Oldest first.
    pub changes: Vec<ChangeRow>,
    pub cursor: String,
    pub total: usize,
    /// The same as `cursor`, when more changes are already there.
    pub next_cursor: Option<String>,
    /// Some of a tracker's history since the cursor is missing.
    pub truncated: Option<bool>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangeRow {
    pub at: Time,
    pub actor: Option<String>,
    pub card_id: Option<String>,
    pub title: Option<String>,
    pub what: String,
    /// For `undo`.
    pub change_id: Option<i64>,
    pub board: Option<String>,
}

/// Events are numbered as they are stored. A mirror also stores old history late, which `floor` keeps out.
#[derive(Clone, Copy)]
struct Position {
    event: Option<EventId>,
    floor: Time,
}

impl Service {
    pub fn get_changes(&self, caller: &Caller<'_>, args: &ChangesArgs) -> Result<Answer<Changes>> {
        let wait = args.wait_seconds.unwrap_or(0.0);
        if wait < 0.0 {
            return Err(Error::invalid("waitSeconds cannot be negative"));
        }
        let deadline = Instant::now() + Duration::from_secs_f64(wait.min(LONGEST_WAIT));
        let from = match given(args.on.page.cursor.as_deref()).map(parse_cursor).transpose()? {
            Some([event, floor, ..]) => Position { event: Some(EventId(event)), floor: Time::default().plus(floor) },
            None => Position { event: None, floor: self.now().at.plus(-CLOCK_SKEW) },
        };
        let need = Need { comments: true, ..Need::history(Span { from: from.floor, to: Time::MAX }, None) };
        loop {
            let (mut seen, mut remote) = (ChangeId(0), false);
            let answer = self.ask(caller, args.on.board.as_deref(), &self.now(), need, |asking| {
                (seen, remote) =
                    (asking.tx.latest_change()?, asking.boards.iter().any(|asked| !asked.board.is_built_in()));
                asking.changes(from, args.on.page.limit)
            })?;
            if from.event.is_none() || answer.facts.total > 0 || Instant::now() >= deadline {
                return Ok(answer);
            }
            let next_look = if remote { deadline.min(Instant::now() + TRACKER_POLL) } else { deadline };
            while let Some(left) = next_look.checked_duration_since(Instant::now()) {
                if caller.watcher.is_cancelled() || self.stopping.load(Ordering::Relaxed) {
                    return Ok(answer);
                }
                // Other boards' changes must not make a tracker be asked more often.
                match self.wait_for_change(seen, left.min(Duration::from_millis(500)))? {
                    latest if latest > seen && !remote => break,
                    latest => seen = latest,
                }
            }
            self.confirm(&caller.grant)?;
        }
    }
}

impl Asking<'_> {
    fn changes(&self, from: Position, limit: Option<usize>) -> Result<Changes> {
        let (latest, mut pager) = (self.tx.latest_event()?, Pager::new(&PageArgs { limit, cursor: None })?);
        let after = from.event.unwrap_or(latest);
        if after > latest {
            return Err(Error::invalid("that cursor is not from this store; leave it out to get a new one"));
        }
        self.each(|asked| {
            let (before, floor) = (pager.total(), if asked.board.is_built_in() { Time::MIN } else { from.floor });
            self.tx.events_after(asked.board.id, after, floor, |id, change| {
                pager.offer([id.0, 0, 0, 0], (asked, id, change))
            })?;
            Ok(pager.total() - before)
        })?;
        let (changes, page) = pager.finish(|(asked, id, change)| self.change_row(asked, id, change))?;
        let reached = page.next_cursor.as_deref().map(parse_cursor).transpose()?.map_or(latest.0, |key| key[0]);
        let cursor = cursor([reached, from.floor.0, 0, 0]);
        let has_gap = |asked: &AskedBoard| {
            !asked.board.is_built_in() && !self.gaps(asked, Span { from: from.floor, to: Time::MAX }).is_empty()
        };
        let truncated = flag(from.event.is_some() && self.boards.iter().any(has_gap));
        Ok(Changes {
            changes,
            next_cursor: page.next_cursor.map(|_| cursor.clone()),
            cursor,
            total: page.total,
            truncated,
        })
    }

    fn change_row(&self, asked: &AskedBoard, id: EventId, change: Option<ChangeId>) -> Result<ChangeRow> {
        let (event, detail) = self.tx.event(id)?;
        let (card_id, title) = self.card_ref(asked, &event, &detail)?.map(|card| (card.id, card.name)).unzip();
        Ok(ChangeRow {
            at: event.at,
            actor: name_of(&asked.board, event.actor),
            card_id,
            title: title.flatten(),
            what: summary(&asked.board, event.kinds, &detail),
            change_id: change.map(|change| change.0),
            board: self.board_name(asked),
        })
    }
}
