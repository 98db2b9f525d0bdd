//! A transaction, and the numbers that it gives out. The queries are in the modules named for their tables.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::ControlFlow;

use kanbridge_model::{BoardId, ChangeId, Result};

use crate::BoardHead;
use crate::engine::{Connection, Row, Value, damaged, params};

pub struct Tx<'a> {
    pub(crate) connection: &'a dyn Connection,
    earlier: &'a Uncommitted,
    counters: Cell<Option<[i64; 8]>>,
    change: Cell<Option<ChangeId>>,
    /// The boards written to, and whether their layout was.
    touched: RefCell<BTreeMap<BoardId, bool>>,
    /// A call asks for its board many times, and on PostgreSQL each would be a round trip.
    pub(crate) last_head: RefCell<Option<BoardHead>>,
}

/// What the writers that share a commit have done so far.
#[derive(Default)]
pub(crate) struct Uncommitted {
    /// Set once a number has been given out.
    counters: Option<[i64; 8]>,
    touched: BTreeMap<BoardId, bool>,
}

impl Uncommitted {
    pub(crate) fn save(&self, connection: &dyn Connection) -> Result<()> {
        let sql = "UPDATE counters SET change = ?1, board = ?2, list = ?3, tag = ?4, card = ?5, mirrored_card = ?6,
            event = ?7, comment = ?8";
        self.counters.map_or(Ok(()), |counters| connection.execute(sql, &counters.map(Value::Int)))
    }
}

/// In the order of the table's columns.
#[derive(Clone, Copy)]
pub(crate) enum Counter {
    Change,
    Board,
    List,
    Tag,
    Card,
    MirroredCard,
    Event,
    Comment,
}

impl<'a> Tx<'a> {
    pub(crate) fn read<T>(connection: &dyn Connection, work: impl FnOnce(&Tx<'_>) -> Result<T>) -> Result<T> {
        connection.begin(false)?;
        let result = work(&Tx::new(connection, &Uncommitted::default()))?;
        connection.commit().map(|()| result)
    }

    pub(crate) fn look_up<T>(connection: &dyn Connection, query: impl FnOnce(&Tx<'_>) -> Result<T>) -> Result<T> {
        query(&Tx::new(connection, &Uncommitted::default()))
    }

    /// Runs one writer's work inside an open transaction, after the `earlier` ones.
    pub(crate) fn write<T>(
        connection: &dyn Connection,
        earlier: &Uncommitted,
        work: impl FnOnce(&Tx<'_>) -> Result<T>,
    ) -> Result<(T, Uncommitted)> {
        let tx = Tx::new(connection, earlier);
        let result = work(&tx)?;
        let mut touched = earlier.touched.clone();
        for (board, layout) in tx.touched.take() {
            let sql = if layout {
                "UPDATE boards SET seq = ?2, layout_seq = ?2 WHERE id = ?1"
            } else {
                "UPDATE boards SET seq = ?2 WHERE id = ?1"
            };
            tx.change_heads(sql, params![board, tx.change()?])?;
            *touched.entry(board).or_default() |= layout;
        }
        Ok((result, Uncommitted { counters: tx.change.get().and(tx.counters.get()).or(earlier.counters), touched }))
    }

    fn new(connection: &'a dyn Connection, earlier: &'a Uncommitted) -> Self {
        let (change, touched, last_head) = Default::default();
        Self { connection, earlier, counters: Cell::new(earlier.counters), change, touched, last_head }
    }

    /// This transaction's number in the change sequence, taken on first use.
    pub fn change(&self) -> Result<ChangeId> {
        if let Some(change) = self.change.get() {
            return Ok(change);
        }
        let mut counters = self.counters()?;
        counters[Counter::Change as usize] += 1;
        self.counters.set(Some(counters));
        self.change.set(Some(ChangeId(counters[Counter::Change as usize])));
        self.change()
    }

    pub fn latest_change(&self) -> Result<ChangeId> {
        self.last(Counter::Change).map(ChangeId)
    }

    /// Says that a great many rows are about to be written.
    pub fn expect_bulk(&self) -> Result<()> {
        self.connection.expect_bulk()
    }

    /// Whether the board has changes that are not yet committed, which a cache must not keep.
    pub fn has_touched(&self, board: BoardId) -> bool {
        self.touched.borrow().contains_key(&board) || self.earlier.touched.contains_key(&board)
    }

    /// The same, of the board's own row, lists and tags.
    pub fn has_touched_layout(&self, board: BoardId) -> bool {
        [&*self.touched.borrow(), &self.earlier.touched].iter().any(|touched| touched.get(&board) == Some(&true))
    }

    pub(crate) fn touch(&self, board: BoardId, layout: bool) -> Result<ChangeId> {
        *self.touched.borrow_mut().entry(board).or_default() |= layout;
        self.change()
    }

    pub(crate) fn last(&self, counter: Counter) -> Result<i64> {
        Ok(self.counters()?[counter as usize])
    }

    pub(crate) fn next(&self, counter: Counter) -> Result<i64> {
        let next = self.last(counter)? + 1;
        self.reach(counter, next).map(|()| next)
    }

    /// Marks numbers up to `number` as given out.
    pub(crate) fn reach(&self, counter: Counter, number: i64) -> Result<()> {
        self.change()?;
        let mut counters = self.counters()?;
        counters[counter as usize] = number.max(counters[counter as usize]);
        self.counters.set(Some(counters));
        Ok(())
    }

    fn counters(&self) -> Result<[i64; 8]> {
        if let Some(counters) = self.counters.get() {
            return Ok(counters);
        }
        let sql = "SELECT change, board, list, tag, card, mirrored_card, event, comment FROM counters";
        let read = |mut row: Row<'_>| {
            let mut counters = [0; 8];
            counters.iter_mut().try_for_each(|counter| row.take().map(|value| *counter = value)).map(|()| counters)
        };
        self.counters.set(self.one(sql, &[], read)?);
        self.counters.get().ok_or_else(|| damaged("no counters"))
    }

    pub(crate) fn execute(&self, sql: &str, params: &[Value<'_>]) -> Result<()> {
        self.connection.execute(sql, params)
    }

    /// Every write to the `boards` table comes through here.
    pub(crate) fn change_heads(&self, sql: &str, params: &[Value<'_>]) -> Result<()> {
        self.last_head.take();
        self.execute(sql, params)
    }

    pub(crate) fn each(
        &self,
        sql: &str,
        params: &[Value<'_>],
        mut visit: impl FnMut(Row<'_>) -> Result<()>,
    ) -> Result<()> {
        self.connection.query(sql, params, &mut |row| visit(row).map(ControlFlow::Continue))
    }

    pub(crate) fn all<T>(
        &self,
        sql: &str,
        params: &[Value<'_>],
        read: impl Fn(Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.each(sql, params, |row| read(row).map(|row| rows.push(row))).map(|()| rows)
    }

    pub(crate) fn one<T>(
        &self,
        sql: &str,
        params: &[Value<'_>],
        read: impl Fn(Row<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut first = None;
        self.connection.query(sql, params, &mut |row| {
            first = Some(read(row)?);
            Ok(ControlFlow::Break(()))
        })?;
        Ok(first)
    }

    pub(crate) fn count(&self, sql: &str, params: &[Value<'_>]) -> Result<usize> {
        Ok(self.one(sql, params, |mut row| row.take())?.unwrap_or(0))
    }
}
