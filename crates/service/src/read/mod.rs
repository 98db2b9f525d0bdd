//! Questions. Each resolves its boards, refreshes the remote ones, and answers from one view of the store.

mod boards;
mod cards;
mod changes;
mod due;
mod events;
mod filter;
mod lookups;
mod moves;
mod scan;
mod search;
mod summary;
mod task;
mod today;

use std::cell::RefCell;
use std::sync::Arc;

pub use boards::*;
pub use cards::*;
pub use changes::*;
pub use due::*;
pub use events::*;
pub use filter::CardFilterArgs;
use kanbridge_model::{Board, BoardId, Card, CardId, CardState, Code, Error, Now, Result, Time};
use kanbridge_store::{BoardHead, Tx};
use kanbridge_trackers::{Part, side_by_side};
pub use moves::*;
pub use scan::{Coverage, HistoryArgs, Range, Scanned};
use schemars::JsonSchema;
pub use search::*;
use serde::Serialize;
use serde_with::skip_serializing_none;
pub use task::*;
pub use today::*;

use crate::mirror::{Need, Pending, Stale};
use crate::page::fitting;
use crate::resolve::{BoardRef, Named};
use crate::view::{CardView, flag, short};
use crate::{Caller, Service};

const BOARDS_AT_ONCE: usize = 6;
const BREAKDOWN_BYTES: usize = 4000;

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Answer<T> {
    pub board: String,
    #[serde(flatten)]
    pub facts: T,
    /// Failing boards come first, then those with the most rows.
    pub per_board: Option<Vec<BoardTotal>>,
    /// How many boards the breakdown had no room for. The totals still count them.
    pub more_boards: Option<usize>,
    #[serde(flatten)]
    pub age: Age,
}

/// Set when a tracker could not be reached, so that the answer comes from its mirror.
#[skip_serializing_none]
#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Age {
    pub stale: Option<bool>,
    pub as_of: Option<Time>,
    pub stale_reason: Option<String>,
    pub pending: Option<Pending>,
}

#[skip_serializing_none]
#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BoardTotal {
    pub board: String,
    pub total: Option<usize>,
    /// The board could not be read, and is in no total.
    pub error: Option<String>,
    /// Why the question does not apply to this board.
    pub note: Option<String>,
    pub stale: Option<bool>,
    pub as_of: Option<Time>,
}

/// A question in the course of being answered.
pub(crate) struct Asking<'a> {
    pub service: &'a Service,
    pub tx: &'a Tx<'a>,
    pub caller: &'a Caller<'a>,
    pub now: &'a Now,
    pub several: bool,
    /// Some board could not be read, so no count is whole.
    pub lacks_boards: bool,
    pub needs_comments: bool,
    pub boards: Vec<AskedBoard>,
}

/// One board of a question.
pub(crate) struct AskedBoard {
    /// Its place among the boards asked about.
    pub order: i64,
    pub head: BoardHead,
    pub board: Arc<Board>,
    total: RefCell<BoardTotal>,
}

impl Age {
    pub(crate) fn of(stale: Option<Stale>) -> Self {
        stale.map_or_else(Self::default, |stale| Self {
            stale: Some(true),
            as_of: Some(stale.as_of),
            pending: None,
            stale_reason: Some(stale.cause.message),
        })
    }
}

impl Service {
    /// `now` is taken before anything is fetched, so a refreshed history reaches at least that far.
    pub(crate) fn ask<T>(
        &self,
        caller: &Caller<'_>,
        board: Option<&str>,
        now: &Now,
        need: Need,
        answer: impl FnMut(&Asking<'_>) -> Result<T>,
    ) -> Result<Answer<T>> {
        self.ask_resolved(caller, board, self.resolve_boards(caller, board)?, now, need, answer)
    }

    fn ask_resolved<T>(
        &self,
        caller: &Caller<'_>,
        board: Option<&str>,
        (named, several): (Vec<Named>, bool),
        now: &Now,
        need: Need,
        mut answer: impl FnMut(&Asking<'_>) -> Result<T>,
    ) -> Result<Answer<T>> {
        let opened = side_by_side(&named, BOARDS_AT_ONCE, |(_, board)| self.open_board(caller, &board.clone()?, need));
        let (mut boards, mut failures) = (Vec::<(BoardId, Option<Stale>)>::new(), Vec::new());
        for ((name, _), opened) in named.into_iter().zip(opened) {
            match opened {
                Ok((id, _)) if boards.iter().any(|(known, _)| *known == id) => {}
                Ok(board) => boards.push(board),
                Err(error) if !several || error.code == Code::Cancelled => return Err(error),
                Err(error) => failures.push((name, error)),
            }
        }
        if let ([], [(name, error), ..]) = (&boards[..], &failures[..]) {
            return Err(error.clone().about(name));
        }
        let mut may_be_new = false;
        let answered = self.store.read(|tx| {
            let load = |(order, (id, stale)): (i64, &(BoardId, Option<Stale>))| {
                let head = tx.head(*id)?;
                let (as_of, stale) = (stale.as_ref().map(|stale| stale.as_of), flag(stale.is_some()));
                let total = BoardTotal { board: short(&head.board.name), stale, as_of, ..BoardTotal::default() };
                Ok(AskedBoard { order, board: self.layout(tx, &head)?, head, total: total.into() })
            };
            let asked = (0..).zip(&boards).map(load).collect::<Result<_>>()?;
            let (lacks_boards, needs_comments) = (!failures.is_empty(), need.comments);
            let asking =
                Asking { service: self, tx, caller, now, several, lacks_boards, needs_comments, boards: asked };
            let is_piecemeal = |asked: &AskedBoard| {
                self.tracker(asked.board.tracker).is_some_and(|tracker| tracker.piecemeal().is_some())
            };
            may_be_new = need.layout.is_empty() && asking.boards.iter().any(is_piecemeal);
            let pending = self.pending(tx, asking.boards.iter().map(|asked| &asked.head), need)?;
            let facts = answer(&asking)?;

            let totals = asking.boards.into_iter().map(|asked| asked.total.take()).collect();
            let oldest = boards.iter().filter_map(|(_, stale)| stale.clone()).min_by_key(|stale| stale.as_of);
            Ok(Answer {
                age: Age { pending, ..Age::of(oldest) },
                ..self.answer(board, several, facts, totals, failures)?
            })
        });
        match answered {
            // The name may be newer than a layout that was taken on trust.
            Err(error) if error.code == Code::RefNotResolved && may_be_new => {
                self.ask(caller, board, now, Need { layout: Part::NAMES, ..need }, answer)
            }
            answered => answered,
        }
    }

    /// Names the board or, where `several` were asked about, breaks the answer down by board.
    fn answer<T>(
        &self,
        board: Option<&str>,
        several: bool,
        facts: T,
        mut totals: Vec<BoardTotal>,
        failures: Vec<(String, Error)>,
    ) -> Result<Answer<T>> {
        let name = match (&totals[..], several) {
            ([only], false) => only.board.clone(),
            _ => short(board.or(self.settings.board.as_deref()).unwrap_or("all")),
        };
        totals.extend(failures.into_iter().map(|(board, error)| BoardTotal {
            board,
            error: Some(short(&error.message)),
            ..BoardTotal::default()
        }));
        totals.sort_by_key(|total| std::cmp::Reverse((total.error.is_some(), total.stale, total.total)));
        let count = totals.len();
        let per_board = several.then(|| fitting(totals.into_iter().map(Ok), BREAKDOWN_BYTES)).transpose()?;
        let more_boards = per_board.as_ref().map(|shown| count - shown.len()).filter(|more| *more > 0);
        Ok(Answer { board: name, facts, per_board, more_boards, age: Age::default() })
    }

    /// Brings a remote board's mirror up to date for `need`.
    pub(crate) fn open_board(
        &self,
        caller: &Caller<'_>,
        board: &BoardRef,
        need: Need,
    ) -> Result<(BoardId, Option<Stale>)> {
        let (id, stale) = match board {
            BoardRef::BuiltIn(id) => (*id, None),
            BoardRef::Remote(remote) => self.refresh(caller.watcher, remote, need)?,
        };
        if caller.grant.boards().is_some() {
            caller.grant.check(&self.store.read(|tx| tx.head(id))?.board)?;
        }
        Ok((id, stale))
    }
}

impl Asking<'_> {
    /// Runs `count` on each board, and keeps its result for the breakdown.
    ///
    /// A member, list or label that only some of several boards have is no error, unless none has it.
    pub(crate) fn each<'s>(&'s self, mut count: impl FnMut(&'s AskedBoard) -> Result<usize>) -> Result<()> {
        let mut unresolved: Vec<Error> = Vec::new();
        for asked in &self.boards {
            let total = match count(asked) {
                Err(error) if self.several && error.code == Code::RefNotResolved => {
                    let problem = error.message.split_once("; ").map_or(&*error.message, |(problem, _)| problem);
                    asked.total.borrow_mut().note = Some(problem.to_owned());
                    unresolved.push(error.about(&asked.board.name));
                    0
                }
                total => total?,
            };
            asked.total.borrow_mut().total = Some(total);
        }
        if unresolved.len() == self.boards.len() { unresolved.pop().map_or(Ok(()), Err) } else { Ok(()) }
    }

    pub(crate) fn cards(&self, asked: &AskedBoard) -> Result<Arc<Vec<CardState>>> {
        self.service.card_states(self.tx, &asked.head)
    }

    /// A row names its board only where the answer spans several.
    pub(crate) fn board_name(&self, asked: &AskedBoard) -> Option<String> {
        self.several.then(|| short(&asked.board.name))
    }

    pub(crate) fn view(&self, asked: &AskedBoard, card: &Card) -> Result<CardView> {
        let view = self.service.card_view(self.tx, &asked.board, card, self.now.at)?;
        Ok(CardView { board: self.board_name(asked), ..view })
    }

    pub(crate) fn brief_view(&self, asked: &AskedBoard, id: CardId) -> Result<CardView> {
        self.view(asked, &self.tx.brief_card(id)?)
    }
}
