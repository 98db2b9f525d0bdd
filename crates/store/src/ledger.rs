//! The ledger: what each change meant to do and what came of it. Retries, rate limits and undo all read it.

use std::ops::RangeInclusive;

use kanbridge_model::guard::Spent;
use kanbridge_model::{BoardId, CardId, ChangeId, Outcome, Result, Step, StepId, Time, TrackerKind, WriteTool};

use crate::Tx;
use crate::engine::{Row, damaged, from_json, json, params};

#[derive(Debug, Clone)]
pub struct Change {
    pub id: ChangeId,
    pub board: BoardId,
    pub at: Time,
    pub tool: WriteTool,
    pub actor: String,
    pub person: bool,
    pub session: String,
    /// Whose bare `undo` may reverse it.
    pub owner: Option<String>,
    pub token: Option<String>,
    /// A hash of what was asked, to tell a retry from another request with the same token.
    pub fingerprint: Option<String>,
    pub card: Option<CardId>,
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub step: Step,
    pub outcome: Outcome,
    pub undo: Undo,
    /// The card that the step made or changed.
    pub card: Option<CardId>,
    /// The public id of whatever else the step made.
    pub made: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Undo {
    NotTried,
    /// An undo had to leave it, so a bare undo moves on to the change before.
    LeftAlone,
    Reversed,
}

macro_rules! select_changes {
    ($rest:literal) => {
        concat!(
            "SELECT id, board_id, at, tool, actor, person, session, owner, token, fingerprint, card_id FROM changes ",
            $rest
        )
    };
}

fn change(mut row: Row<'_>) -> Result<Change> {
    Ok(Change {
        id: row.take()?,
        board: row.take()?,
        at: row.take()?,
        tool: row.word(WriteTool::from_word)?,
        actor: row.take()?,
        person: row.take()?,
        session: row.take()?,
        owner: row.take()?,
        token: row.take()?,
        fingerprint: row.take()?,
        card: row.take()?,
    })
}

impl Tx<'_> {
    pub fn save_change(&self, change: &Change) -> Result<()> {
        let Change { id, board, at, tool, actor, person, session, owner, token, fingerprint, card } = change;
        self.execute(
            "INSERT INTO changes (id, board_id, at, tool, actor, person, session, owner, token, fingerprint, card_id)
                VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11) ON CONFLICT (id) DO UPDATE SET card_id = ?11",
            params![id, board, at, tool.word(), actor, person, session, owner, token, fingerprint, card],
        )
    }

    pub fn save_entry(&self, id: StepId, entry: &Entry) -> Result<()> {
        self.execute(
            "INSERT INTO steps (change_id, number, outcome, undo, card_id, made, step) VALUES (?1, ?2, ?3, 0, ?4, ?5, ?6)
                ON CONFLICT (change_id, number) DO UPDATE SET outcome = ?3, card_id = ?4, made = ?5, step = ?6",
            params![id.change, id.number, entry.outcome.word(), entry.card, entry.made, json(&entry.step)?],
        )
    }

    /// A step that was reversed in part stays reversed, until a redo puts it back to `NotTried`.
    pub fn mark_undo(&self, id: StepId, undo: Undo) -> Result<()> {
        let sql = "UPDATE steps SET undo = ?3 WHERE change_id = ?1 AND number = ?2 AND (undo < ?3 OR ?3 = 0)";
        self.execute(sql, params![id.change, id.number, undo as i64])
    }

    pub fn step(&self, id: StepId) -> Result<Option<Step>> {
        let sql = "SELECT step FROM steps WHERE change_id = ?1 AND number = ?2";
        self.one(sql, params![id.change, id.number], |mut row| from_json(&row.take::<String>()?))
    }

    pub fn entries(&self, change: ChangeId) -> Result<Vec<Entry>> {
        let sql = "SELECT step, outcome, undo, card_id, made FROM steps WHERE change_id = ?1 ORDER BY number";
        self.all(sql, params![change], |mut row| {
            let (step, outcome) = (from_json(&row.take::<String>()?)?, row.word(Outcome::from_word)?);
            let undo = [Undo::NotTried, Undo::LeftAlone, Undo::Reversed].get(row.take::<usize>()?).copied();
            Ok(Entry {
                step,
                outcome,
                undo: undo.ok_or_else(|| damaged("a step"))?,
                card: row.take()?,
                made: row.take()?,
            })
        })
    }

    /// Oldest first, those that have a step on a card in this range.
    pub fn later_changes_to(&self, cards: RangeInclusive<CardId>, after: ChangeId) -> Result<Vec<Change>> {
        let sql = select_changes!(
            "WHERE id IN (SELECT change_id FROM steps WHERE change_id > ?1 AND card_id BETWEEN ?2 AND ?3) ORDER BY id"
        );
        self.all(sql, params![after, cards.start(), cards.end()], change)
    }

    pub fn recorded_change(&self, id: ChangeId) -> Result<Option<Change>> {
        self.one(select_changes!("WHERE id = ?1"), params![id], change)
    }

    /// On any board, newest first.
    pub fn changes_with_token(&self, token: &str) -> Result<Vec<Change>> {
        self.all(select_changes!("WHERE token = ?1 ORDER BY id DESC"), params![token], change)
    }

    /// Newest first.
    pub fn changes_of_session(&self, session: &str) -> Result<Vec<Change>> {
        self.all(select_changes!("WHERE session = ?1 ORDER BY id DESC"), params![session], change)
    }

    /// The owner's newest change that took effect, is not itself an undo, and has a step that no undo has tried.
    pub fn last_undoable(&self, owner: &str, board: Option<BoardId>) -> Result<Option<Change>> {
        let sql = select_changes!(
            "WHERE owner = ?1 AND tool <> ?3 AND board_id IN (SELECT id FROM boards WHERE id = ?2 OR ?2 = 0) AND EXISTS (
                SELECT 1 FROM steps WHERE change_id = id AND undo = 0
                    AND outcome IN ('applied', 'unverified', 'unknown', 'partial')
            ) ORDER BY id DESC LIMIT 1"
        );
        self.one(sql, params![owner, board.unwrap_or_default(), WriteTool::Undo.word()], change)
    }

    /// Newest first, from those before `before`.
    pub fn recent_changes(&self, board: BoardId, before: ChangeId, limit: usize) -> Result<Vec<Change>> {
        self.all(
            select_changes!("WHERE board_id = ?1 AND id < ?2 ORDER BY id DESC LIMIT ?3"),
            params![board, before, limit],
            change,
        )
    }

    /// The cards of the newest creates, on any board.
    pub fn recent_creates(&self, limit: usize) -> Result<Vec<CardId>> {
        let sql =
            "SELECT card_id FROM changes WHERE id > ?2 AND tool = ?3 AND card_id IS NOT NULL ORDER BY id DESC LIMIT ?1";
        // A store with few creates must not be read to its beginning.
        self.all(sql, params![limit, self.latest_change()?.0 - 10_000, WriteTool::CreateTask.word()], |mut row| {
            row.take()
        })
    }

    /// Counts a write against the rate limit, before it is sent.
    pub fn spend(&self, change: ChangeId, tracker: TrackerKind, write: Spent) -> Result<()> {
        self.execute(
            "INSERT INTO spent (change_id, tracker, at, comment) VALUES (?1, ?2, ?3, ?4)",
            params![change, tracker.word(), write.at, write.comment],
        )
    }

    /// Oldest first.
    pub fn spent_after(&self, tracker: TrackerKind, at: Time) -> Result<Vec<Spent>> {
        let sql = "SELECT at, comment FROM spent WHERE tracker = ?1 AND at > ?2 ORDER BY at";
        self.all(sql, params![tracker.word(), at], |mut row| Ok(Spent { at: row.take()?, comment: row.take()? }))
    }
}
