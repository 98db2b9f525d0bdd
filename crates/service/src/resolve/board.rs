//! The board or boards that a caller's text means.

use std::sync::Arc;

use kanbridge_model::record::BoardRecord;
use kanbridge_model::{Board, BoardId, Code, Error, Result, TrackerKind, limits, pick, quoted, same_name};
use kanbridge_store::Tx;
use kanbridge_trackers::{Call, Tracker};

use super::{BoardRef, Named, Remote, given};
use crate::grant::out_of_sight;
use crate::{Caller, MAIN, Service};

impl Service {
    /// With no text, the board in effect. It is always one that the caller may see.
    pub(crate) fn resolve_board(&self, caller: &Caller<'_>, text: Option<&str>) -> Result<BoardRef> {
        if self.settings.stateless && given(text).or(self.settings.board.as_deref()).is_none() {
            return Err(self.no_board_named(caller)?);
        }
        let find = |text: &str| self.find_board(caller, text).and_then(|board| self.admitted(caller, board));
        let found = find(given(text).or(self.settings.board.as_deref()).unwrap_or(MAIN));
        match (found, given(text), caller.grant.boards()) {
            (Err(error), None, Some([own, ..])) if error.code == Code::RefNotResolved => find(own),
            (found, ..) => found,
        }
    }

    /// Refuses a remote board before anything of it is mirrored. Built-in ones are found only among the caller's.
    fn admitted(&self, caller: &Caller<'_>, board: BoardRef) -> Result<BoardRef> {
        if let BoardRef::Remote(Remote { tracker, key }) = &board
            && !caller.grant.admits(tracker.kind(), key)
        {
            // The key may be a short link or an identifier, which only the mirror or the tracker can turn into an id.
            let record = match (self.mirror_of(&**tracker, key)?, tracker.piecemeal()) {
                (Some(mirror), _) => return caller.grant.check(&mirror.board).map(|()| board),
                (None, Some(source)) => source.board_record(Call::STEADY, key)?,
                (None, None) => tracker.layout(Call::STEADY, key)?.board,
            };
            if !caller.grant.admits_listed(tracker.kind(), &record) {
                return Err(out_of_sight());
            }
        }
        Ok(board)
    }

    /// The first that fits:
    ///
    /// 1. a built-in board's name or alias;
    /// 2. on each tracker, or the one that a `tracker:` prefix names: an alias, URL, id or short link;
    /// 3. a name or an identifier among those trackers' boards, open ones first;
    /// 4. a built-in board named after `local:`, or imported from this id or URL;
    /// 5. the id or URL of a tracker that has no credentials, so that the error says so;
    /// 6. a public board's short link.
    fn find_board(&self, caller: &Caller<'_>, text: &str) -> Result<BoardRef> {
        if let Some(id) = self.built_in_named(caller, text)? {
            return Ok(BoardRef::BuiltIn(id));
        }
        let remote = |tracker: &Arc<dyn Tracker>, key: &str| {
            BoardRef::Remote(Remote { tracker: Arc::clone(tracker), key: key.into() })
        };
        let whole = text;
        let (only, text) = match text.split_once(':').map(|(kind, rest)| (TrackerKind::from_word(kind), rest.trim())) {
            Some((Some(kind), rest)) => (Some(kind), rest),
            _ => (None, text),
        };
        let is_asked =
            |tracker: &&Arc<dyn Tracker>| only.map_or(tracker.is_configured(), |kind| kind == tracker.kind());
        let mut directory = Vec::new();
        let mut failure = None;
        for tracker in self.trackers.iter().filter(is_asked) {
            let text = self.settings.policy(tracker.kind()).boards.expand(text);
            if let Some(key) = tracker.board_key(text).or_else(|| tracker.board_key(whole)) {
                return Ok(remote(tracker, &key));
            }
            if tracker.may_be_key(text) && self.mirror_of(&**tracker, text)?.is_some() {
                return Ok(remote(tracker, text));
            }
            let is_it = |board: &BoardRecord| {
                // `plane:OPS` is how that board is referred to, so it must mean it whatever the others are called.
                let is_sure =
                    |id: &str| identifier(tracker.kind(), board) != Some(id) || (only.is_some() && id == board.key);
                (board.key.eq_ignore_ascii_case(text) && is_sure(&board.key))
                    || (board.short_link.as_deref() == Some(text) && is_sure(text))
            };
            match self.directory(Call::STEADY, &**tracker, |boards| {
                boards.iter().any(|board| is_it(board) || is_called(tracker.kind(), board, text))
            }) {
                Ok((boards, _)) if let Some(at) = boards.iter().position(is_it) => {
                    return Ok(remote(tracker, &boards[at].key));
                }
                Ok((boards, _)) => directory.extend(
                    boards
                        .into_iter()
                        .filter(|board| caller.grant.admits_listed(tracker.kind(), board))
                        .map(|board| (tracker, board)),
                ),
                Err(error) => failure = Some(error),
            }
        }
        let named = |(tracker, board): &(&Arc<dyn Tracker>, BoardRecord)| is_called(tracker.kind(), board, text);
        if directory.iter().any(named) {
            let open_one = directory.iter().any(|entry| named(entry) && !entry.1.closed);
            let choices = directory.iter().filter(|(_, board)| !(open_one && board.closed));
            let (tracker, board) = pick("board", text, choices, named, |(tracker, board)| {
                (format!("{}:{}", tracker.kind(), board.key), board.name.clone())
            })?;
            return Ok(remote(tracker, &board.key));
        }
        if only.is_none_or(|kind| kind == TrackerKind::Local) {
            if let Some(id) = self
                .built_in_named(caller, text)?
                .map_or_else(|| self.imported_board(caller, text), |id| Ok(Some(id)))?
            {
                return Ok(BoardRef::BuiltIn(id));
            }
            // Its tracker has no credentials, which is the thing to tell the user.
            if let Some((tracker, key)) =
                self.trackers.iter().find_map(|tracker| Some((tracker, tracker.board_key(text)?)))
            {
                return Ok(remote(tracker, &key));
            }
        }
        failure.map_or(Ok(()), Err)?;
        // A public board can be read by its short link without being among the account's own.
        for tracker in self.trackers.iter().filter(is_asked).filter(|tracker| tracker.may_be_key(text)) {
            if tracker.layout(Call::STEADY, text).is_ok() {
                return Ok(remote(tracker, text));
            }
        }
        let built_in = self.store.read(|tx| tx.built_in_names())?.into_iter().map(|(_, name)| name);
        let mut names: Vec<String> = built_in.filter(|name| caller.grant.admits(TrackerKind::Local, name)).collect();
        names.extend(directory.into_iter().filter(|(_, board)| !board.closed).map(|(_, board)| board.name));
        Err(Error::choose(&format!("no board is called {}", quoted(text)), &names))
    }

    /// The boards of a question: one, a comma-separated list, or `all`. The flag says whether several were asked for.
    pub(crate) fn resolve_boards(&self, caller: &Caller<'_>, text: Option<&str>) -> Result<(Vec<Named>, bool)> {
        if given(text).is_none() && caller.grant.boards().is_some() {
            return Ok((vec![(String::new(), Ok(self.resolve_board(caller, None)?))], false));
        }
        let Some(text) = given(text).or(self.settings.board.as_deref()) else {
            return Ok((vec![(MAIN.into(), Ok(self.main_unless_mistaken(caller)?))], false));
        };
        if text.eq_ignore_ascii_case("all") {
            return Ok((self.all_boards(caller)?, true));
        }
        match self.resolve_board(caller, Some(text)) {
            Err(_) if text.contains(',') && text.contains(|c: char| c != ',' && !c.is_whitespace()) => {
                limits::count("the list of boards", text.split(',').count(), limits::ITEMS_A_CALL)?;
                let names = text.split(',').map(str::trim).filter(|name| !name.is_empty());
                Ok((names.map(|name| (name.to_owned(), self.resolve_board(caller, Some(name)))).collect(), true))
            }
            board => Ok((vec![(text.to_owned(), Ok(board?))], false)),
        }
    }

    /// An empty answer about a `main` that nobody uses would read as a fact about the user's real board.
    fn main_unless_mistaken(&self, caller: &Caller<'_>) -> Result<BoardRef> {
        let main = self.resolve_board(caller, None)?;
        if let BoardRef::BuiltIn(id) = main
            && !self.store.read(|tx| tx.has_cards(id))?
        {
            let boards = self.all_boards(caller)?.into_iter().filter(|(name, board)| name != MAIN && board.is_ok());
            let others: Vec<String> = boards.map(|(name, _)| name).collect();
            if !others.is_empty() {
                return Err(Error::choose(&format!("no board was named, and {MAIN} is empty"), &others));
            }
        }
        Ok(main)
    }

    fn no_board_named(&self, caller: &Caller<'_>) -> Result<Error> {
        let names = self.all_boards(caller)?.into_iter().map(|(name, board)| board.map(|_| name));
        Ok(Error::choose("no board was named", &names.collect::<Result<Vec<_>>>()?))
    }

    fn all_boards(&self, caller: &Caller<'_>) -> Result<Vec<Named>> {
        let built_in = self.store.read(|tx| tx.built_in_names())?;
        let built_in = built_in.into_iter().filter(|(_, name)| caller.grant.admits(TrackerKind::Local, name));
        let mut boards: Vec<Named> = built_in.map(|(id, name)| (name, Ok(BoardRef::BuiltIn(id)))).collect();
        for tracker in self.configured_trackers() {
            match self.directory(Call::STEADY, &**tracker, |_| false) {
                Ok((listed, _)) => boards.extend(
                    listed
                        .into_iter()
                        .filter(|board| !board.closed && caller.grant.admits_listed(tracker.kind(), board))
                        .map(|board| {
                            (board.name, Ok(BoardRef::Remote(Remote { tracker: Arc::clone(tracker), key: board.key })))
                        }),
                ),
                Err(error) => boards.push((tracker.kind().name().into(), Err(error))),
            }
        }
        Ok(boards)
    }

    fn built_in_named(&self, caller: &Caller<'_>, name: &str) -> Result<Option<BoardId>> {
        let name = self.settings.policy(TrackerKind::Local).boards.expand(name);
        Ok(self.store.read(|tx| built_in_named(tx, name))?.filter(|_| caller.grant.admits(TrackerKind::Local, name)))
    }

    /// By the id, short link or URL that the board had at its source.
    fn imported_board(&self, caller: &Caller<'_>, text: &str) -> Result<Option<BoardId>> {
        let key = self.trackers.iter().find_map(|tracker| tracker.board_key(text)).unwrap_or_else(|| text.to_owned());
        let boards = self.store.read(|tx| tx.heads(""))?.into_iter().map(|head| head.board);
        let boards: Vec<_> = boards.filter(|board| caller.grant.check(board).is_ok()).collect();
        let is_it = |board: &Board| [&board.key, &board.short_link].contains(&&Some(key.clone()));
        if !boards.iter().any(is_it) {
            return Ok(None);
        }
        pick("board", text, boards.iter(), is_it, |board| (board.name.clone(), key.clone())).map(|board| Some(board.id))
    }
}

fn identifier(tracker: TrackerKind, board: &BoardRecord) -> Option<&str> {
    tracker.identifier(&board.key, board.short_link.as_deref())
}

fn is_called(tracker: TrackerKind, board: &BoardRecord, text: &str) -> bool {
    same_name(&board.name, text) || identifier(tracker, board).is_some_and(|identifier| same_name(identifier, text))
}

pub(crate) fn built_in_named(tx: &Tx<'_>, name: &str) -> Result<Option<BoardId>> {
    Ok(tx.built_in_names()?.into_iter().find(|(_, other)| same_name(other, name)).map(|(id, _)| id))
}
