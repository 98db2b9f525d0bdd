//! What a caller may see and do. It is checked where boards are resolved and where writes begin.

use std::sync::Arc;

use kanbridge_model::advice::LIST_ALL;
use kanbridge_model::guard::Role;
use kanbridge_model::record::BoardRecord;
use kanbridge_model::{Board, Code, Error, Result, TrackerKind, same_name};

/// Only the service makes a limited one, from a token.
#[derive(Debug, Clone)]
pub struct Grant {
    pub(crate) token: Option<Arc<kanbridge_store::Token>>,
}

impl Grant {
    /// For whoever can open the store.
    pub fn unlimited() -> Self {
        Self { token: None }
    }

    pub(crate) fn of(token: kanbridge_store::Token) -> Self {
        Self { token: Some(Arc::new(token)) }
    }

    /// The name of the token that the caller signed in with.
    pub fn name(&self) -> Option<&str> {
        self.token.as_ref().map(|token| token.name.as_str())
    }

    pub fn role(&self) -> Role {
        self.token.as_ref().map_or(Role::Admin, |token| token.role)
    }

    /// Each as `tracker:id`, since a built-in board may be called what is another's id. `None` is every board.
    pub(crate) fn boards(&self) -> Option<&[String]> {
        self.token.as_ref()?.boards.as_deref()
    }

    pub(crate) fn admits(&self, tracker: TrackerKind, lasting_id: &str) -> bool {
        let is_it = |id: &str| if tracker == TrackerKind::Local { same_name(id, lasting_id) } else { id == lasting_id };
        let id = |board| str::split_once(board, ':').filter(|(kind, _)| *kind == tracker.word()).map(|(_, id)| id);
        self.boards().is_none_or(|boards| boards.iter().filter_map(|board| id(board)).any(is_it))
    }

    pub(crate) fn admits_listed(&self, tracker: TrackerKind, board: &BoardRecord) -> bool {
        self.admits(tracker, tracker.lasting_id(&board.key, board.short_link.as_deref()))
    }

    pub(crate) fn check(&self, board: &Board) -> Result<()> {
        if self.admits(board.tracker, board.lasting_id()) { Ok(()) } else { Err(out_of_sight()) }
    }

    pub(crate) fn require(&self, role: Role) -> Result<()> {
        match self.role() {
            held if held >= role => Ok(()),
            Role::Read => Err(Error::new(Code::WritesDisabled, "this sign-in can only read; ask for a write token")),
            _ => Err(Error::new(Code::ForbiddenVerb, "only an admin token can change a board's set-up")),
        }
    }

    /// For what makes a board, or concerns them all.
    pub fn require_every_board(&self) -> Result<()> {
        let message = "this sign-in is limited to certain boards, and this needs one that is not";
        self.boards().map_or(Ok(()), |_| Err(Error::new(Code::OutOfScope, message)))
    }
}

/// Names nothing of the board.
pub(crate) fn out_of_sight() -> Error {
    Error::unresolved(format!("that is not on a board that this sign-in can see; {LIST_ALL}"))
}
