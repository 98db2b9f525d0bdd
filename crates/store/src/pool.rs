//! The connections that readers share.

use kanbridge_model::Result;
use parking_lot::{Condvar, Mutex};

use crate::engine::{Connection, Engine};

const MOST_CONNECTIONS: usize = 8;

pub(crate) struct Pool {
    state: Mutex<State>,
    returned: Condvar,
}

struct State {
    idle: Vec<Box<dyn Connection>>,
    lent: usize,
}

pub(crate) struct Lent<'a> {
    pool: &'a Pool,
    connection: Option<Box<dyn Connection>>,
}

impl Pool {
    pub(crate) fn new(first: Box<dyn Connection>) -> Self {
        Self { state: Mutex::new(State { idle: vec![first], lent: 0 }), returned: Condvar::new() }
    }

    pub(crate) fn borrow(&self, engine: &dyn Engine) -> Result<Lent<'_>> {
        let mut state = self.state.lock();
        self.returned.wait_while(&mut state, |state| state.lent == MOST_CONNECTIONS);
        state.lent += 1;
        let mut lent = Lent { pool: self, connection: state.idle.pop() };
        drop(state);
        if lent.connection.is_none() {
            lent.connection = Some(engine.connect()?);
        }
        Ok(lent)
    }

    pub(crate) fn borrow_idle(&self) -> Option<Lent<'_>> {
        let mut state = self.state.lock();
        let connection = Some(state.idle.pop()?);
        state.lent += 1;
        Some(Lent { pool: self, connection })
    }

    pub(crate) fn lent(&self) -> usize {
        self.state.lock().lent
    }
}

impl Lent<'_> {
    pub(crate) fn connection(&self) -> &dyn Connection {
        self.connection.as_deref().expect("a loan holds its connection until it is dropped")
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        let connection = self.connection.take().filter(|connection| connection.reset());
        let mut state = self.pool.state.lock();
        state.idle.extend(connection);
        state.lent -= 1;
        self.pool.returned.notify_one();
    }
}
