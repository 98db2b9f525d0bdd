//! Walking a window of history, and saying truly how much of it was seen.

use std::ops::ControlFlow;

use kanbridge_model::{Error, Event, Kinds, Result, Span, Time, WindowArgs};
use kanbridge_store::Scan;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Answer, AskedBoard, Asking};
use crate::mirror::Need;
use crate::{Caller, PageArgs, Service};

const MOST_GAPS: usize = 10;

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HistoryArgs {
    pub board: Option<String>,
    #[serde(flatten)]
    pub window: WindowArgs,
    pub max_actions: Option<usize>,
    #[serde(flatten)]
    pub page: PageArgs,
}

/// An end that is left out is open.
#[skip_serializing_none]
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Range {
    pub since: Option<Time>,
    pub before: Option<Time>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    pub history_complete: bool,
    /// The stretches of the window whose history is missing.
    pub history_gaps: Option<Vec<Range>>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Scanned {
    pub actions_scanned: usize,
    /// `maxActions` left something unread, or some of the window's history is missing.
    pub truncated: bool,
    pub requested_range: Range,
    #[serde(flatten)]
    pub coverage: Coverage,
}

/// The same window on each board of a question.
pub(crate) struct Walk<'a> {
    asking: &'a Asking<'a>,
    pub window: Span,
    pub most: Option<usize>,
    scanned: usize,
    cut: bool,
}

impl From<Span> for Range {
    fn from(span: Span) -> Self {
        Self { since: span.from.finite(), before: span.to.finite() }
    }
}

impl Service {
    pub(crate) fn ask_history<T>(
        &self,
        caller: &Caller<'_>,
        args: &HistoryArgs,
        default_days: Option<f64>,
        answer: impl Fn(&Asking<'_>, Walk<'_>) -> Result<T>,
    ) -> Result<Answer<T>> {
        self.ask_history_with(caller, args, default_days, false, answer)
    }

    pub(crate) fn ask_history_with<T>(
        &self,
        caller: &Caller<'_>,
        args: &HistoryArgs,
        default_days: Option<f64>,
        comments: bool,
        answer: impl Fn(&Asking<'_>, Walk<'_>) -> Result<T>,
    ) -> Result<Answer<T>> {
        let now = self.now();
        let (window, most) = (args.window.resolve(default_days, &now)?, cap(args.max_actions)?);
        self.ask(caller, args.board.as_deref(), &now, Need { comments, ..Need::history(window, most) }, |asking| {
            answer(asking, asking.walk(window, most))
        })
    }
}

pub(super) fn cap(max_actions: Option<usize>) -> Result<Option<usize>> {
    match max_actions {
        Some(0) => Err(Error::invalid("maxActions must be at least 1; leave it out to read everything")),
        most => Ok(most),
    }
}

impl Asking<'_> {
    pub(crate) fn walk(&self, window: Span, most: Option<usize>) -> Walk<'_> {
        Walk { asking: self, window, most, scanned: 0, cut: false }
    }

    pub(crate) fn gaps(&self, asked: &AskedBoard, window: Span) -> Vec<Span> {
        let (sync, window) = (&asked.head.sync, window.until(self.now.at));
        let mut gaps = sync.gaps.clone();
        if self.needs_comments {
            sync.comment_gaps.within(window).into_iter().for_each(|gap| gaps.open(gap));
        }
        gaps.within(window)
    }

    pub(crate) fn coverage(&self, window: Span) -> Coverage {
        let mut all = kanbridge_model::Gaps::default();
        self.boards.iter().flat_map(|asked| self.gaps(asked, window)).for_each(|gap| all.open(gap));
        let gaps: Vec<Range> = all.within(window).into_iter().rev().take(MOST_GAPS).map(Range::from).collect();
        Coverage { history_complete: gaps.is_empty() && !self.lacks_boards, history_gaps: crate::view::some(gaps) }
    }
}

impl Walk<'_> {
    /// Newest first. `kinds` only narrows the rows: `maxActions` counts every action, as on the tracker.
    /// Returns the time of the oldest event read if the cap left some unread.
    pub(crate) fn board(
        &mut self,
        asked: &AskedBoard,
        kinds: Option<Kinds>,
        mut visit: impl FnMut(&Event),
    ) -> Result<Option<Time>> {
        let (tx, board) = (self.asking.tx, asked.board.id);
        let narrowed = kinds.filter(|_| self.most.is_none());
        let (mut read, mut unread_from) = (0, None);
        tx.scan(Scan { board, span: self.window, kinds: narrowed, with_erased: false }, |event| {
            if Some(read) == self.most {
                unread_from = Some(event.at);
                return ControlFlow::Break(());
            }
            read += 1;
            if kinds.is_none_or(|kinds| event.kinds.has(kinds)) {
                visit(event);
            }
            ControlFlow::Continue(())
        })?;
        self.note(if narrowed.is_some() { tx.event_count(board, self.window)? } else { read }, unread_from.is_some());
        Ok(unread_from)
    }

    pub(super) fn note(&mut self, scanned: usize, cut: bool) {
        self.scanned += scanned;
        self.cut |= cut;
    }

    pub(crate) fn finish(self) -> Scanned {
        let mut coverage = self.asking.coverage(self.window);
        if self.cut {
            // How much lies beyond the cap was never asked, so the gaps there would differ from call to call.
            coverage = Coverage { history_complete: false, history_gaps: None };
        }
        let truncated = !coverage.history_complete;
        Scanned { actions_scanned: self.scanned, truncated, requested_range: self.window.into(), coverage }
    }
}
