//! Finding what a write is about. On a tracker that is read live, under a lock that keeps our writers in turn.

use std::collections::HashMap;
use std::sync::Arc;

use kanbridge_model::guard::Mode;
use kanbridge_model::plan::{Cards, Place, Slot};
use kanbridge_model::record::EventRecord;
use kanbridge_model::{
    Board, BoardId, Card, CardId, ChangeId, Code, Comment, Error, ListId, Presence, Result, TagId, Time, TrackerKind,
    limits,
};
use kanbridge_store::{Lock, Tx};
use kanbridge_trackers::{Beside, Call, Tracker};
use serde_json::json;

use super::Job;

use crate::mirror::Need;
use crate::resolve::{BoardRef, CardRef, Remote, given};
use crate::view::short;

const CANDIDATES: usize = 5;

#[derive(Clone)]
pub(super) enum Subject<'a> {
    /// The board that the call names, or the one in effect.
    Board,
    Card(&'a str),
    NewBoard(TrackerKind, &'a str),
    /// A board and cards from the ledger.
    Recorded(BoardId, &'a [CardId]),
}

#[derive(Default)]
pub(super) struct Site {
    pub kind: TrackerKind,
    pub tracker: Option<Arc<dyn Tracker>>,
    /// The default id stands for a board that is still to be made.
    pub board: BoardId,
    pub card: Option<CardId>,
    related: HashMap<String, CardId>,
    /// The member that the credential belongs to.
    pub account: Option<String>,
    /// The cards that have been read live, with their comments.
    pub live: HashMap<CardId, Vec<EventRecord>>,
    _turn: Option<Lock>,
}

impl Site {
    pub(super) fn related(&self, text: &str) -> CardId {
        self.related.get(text).copied().unwrap_or_default()
    }
}

impl Job<'_> {
    pub(super) fn locate(&self) -> Result<Site> {
        let Self { service, caller, request, .. } = self;
        limits::count(
            "the list of related cards",
            request.related.len() + request.unlinked.len(),
            limits::ITEMS_A_CALL,
        )?;
        let named =
            || given(request.common.board.as_deref()).map(|text| service.resolve_board(caller, Some(text))).transpose();
        let (mut site, board) = match request.subject {
            Subject::NewBoard(kind, _) => return self.at_new_board(kind),
            Subject::Board => {
                let board = named()?.map_or_else(|| service.resolve_board(caller, None), Ok)?;
                (self.at_board(&board)?, board)
            }
            Subject::Recorded(board, cards) => return self.at_recorded(board, cards),
            Subject::Card(text) => {
                let named = named()?;
                let mut site = match service.resolve_card(caller, named.as_ref(), text)? {
                    CardRef::BuiltIn(id) => Site { card: Some(id), ..Site::default() },
                    CardRef::Remote(card) => self.at_remote_card(&card)?,
                };
                let card = site.card.unwrap_or_default();
                site.board = service.store.read(|tx| service.check_on_board(tx, caller, named.as_ref(), card))?;
                if site.tracker.is_none() && request.related.is_empty() && request.unlinked.is_empty() {
                    return Ok(site);
                }
                let board = service.board_ref(site.board)?;
                self.read_all_cards(&board)?;
                (site, board)
            }
        };
        let can = site.kind.capabilities();
        // Where cards cannot be related, the plan says so, which is more use than failing to find them.
        for text in request.related.iter().chain(&request.unlinked).filter(|_| can.parents || can.blockers) {
            let departed = || {
                service.store.read(|tx| {
                    let Ok(id) = service.card_on(tx, &*service.board(tx, site.board)?, text) else { return Ok(None) };
                    Ok((tx.brief_card(id)?.presence != Presence::Here).then_some(id))
                })
            };
            if !request.related.contains(text)
                && let Some(id) = departed()?
            {
                site.related.insert((*text).to_owned(), id);
                continue;
            }
            let id = match service.resolve_card(caller, Some(&board), text)? {
                CardRef::BuiltIn(id) => id,
                CardRef::Remote(card) => service.glance_at_card(Call::STEADY, &card)?.id,
            };
            service.store.read(|tx| service.check_on_board(tx, caller, Some(&board), id))?;
            site.related.insert((*text).to_owned(), id);
        }
        if let Some(text) = request.elsewhere.filter(|_| can.amendments) {
            let id = match service.resolve_card(caller, Some(&board), text)? {
                CardRef::Remote(card) if card.tracker.kind() == site.kind => {
                    service.glance_at_card(Call::STEADY, &card)?.id
                }
                _ => return Err(Error::unresolved("both cards must be on the same tracker")),
            };
            service.store.read(|tx| service.check_on_board(tx, caller, None, id))?;
            site.related.insert(text.to_owned(), id);
        }
        Ok(site)
    }

    fn at_new_board(&self, kind: TrackerKind) -> Result<Site> {
        self.headed_for(kind)?;
        self.caller.grant.require_every_board()?;
        let Some(tracker) = self.service.tracker(kind) else {
            return self.service.require_store("built-in boards").map(|()| Site::default());
        };
        self.on_tracker(tracker, BoardId::default(), self.take_turn(BoardId::default())?)
    }

    fn at_board(&self, board: &BoardRef) -> Result<Site> {
        let remote = match board {
            BoardRef::BuiltIn(_) => {
                let (board, _) = self.service.open_board(self.caller, board, Need::default())?;
                return Ok(Site { board, ..Site::default() });
            }
            BoardRef::Remote(remote) => remote,
        };
        self.headed_for(remote.tracker.kind())?;
        let known = self.service.mirror_of(&*remote.tracker, &remote.key)?.map(|head| head.board.id);
        let need = if self.needs_all_cards() { Need::CARDS } else { Need::default() };
        let (id, (), turn) = self.in_turn(known, || Ok((self.live_board(board, need)?, ())))?;
        self.on_tracker(&remote.tracker, id, turn)
    }

    fn at_remote_card(&self, remote: &Remote) -> Result<Site> {
        self.headed_for(remote.tracker.kind())?;
        let known = self.service.mirrored_card(remote)?.map(|card| card.board);
        let beside = Beside { comments: self.request.reads_comments, events: 0 };
        let fetch = || match self.request.names_tags {
            true => self.service.refresh_card(Call::STEADY, remote),
            false => self.service.glance_with(Call::STEADY, remote, beside),
        };
        let read = || fetch().map(|card| (card.board, card));
        let (board, card, turn) = self.in_turn(known, read)?;
        let site = self.on_tracker(&remote.tracker, board, turn)?;
        let live = card.comments.map(|comments| (card.id, comments)).into_iter().collect();
        Ok(Site { card: Some(card.id), live, ..site })
    }

    fn at_recorded(&self, board: BoardId, cards: &[CardId]) -> Result<Site> {
        let mut site = self.at_board(&self.service.board_ref(board)?)?;
        if site.board != board {
            return Err(Error::unresolved("another account made that change; undo it with that account's credentials"));
        }
        for id in cards.iter().filter(|_| site.tracker.is_some()) {
            match self.service.reread_card(*id) {
                Ok(card) => site.live.extend(card.comments.map(|comments| (card.id, comments))),
                // The mirror now says that it is gone, and the plan leaves it alone.
                Err(error) if error.code == Code::RefNotResolved => {}
                Err(error) => return Err(error),
            }
        }
        Ok(site)
    }

    fn needs_all_cards(&self) -> bool {
        self.request.whole_board || self.policy().workflow_rules
    }

    fn read_all_cards(&self, board: &BoardRef) -> Result<()> {
        if self.needs_all_cards() { self.live_board(board, Need::CARDS).map(drop) } else { Ok(()) }
    }

    /// A write is never planned on a mirror that could not be refreshed.
    pub(super) fn live_board(&self, board: &BoardRef, need: Need) -> Result<BoardId> {
        match self.service.open_board(self.caller, board, need)? {
            (id, None) => Ok(id),
            (_, Some(stale)) => Err(stale.cause),
        }
    }

    /// Reads while holding the turn of the board that the reading finds.
    fn in_turn<T>(
        &self,
        known: Option<BoardId>,
        read: impl Fn() -> Result<(BoardId, T)>,
    ) -> Result<(BoardId, T, Option<Lock>)> {
        let (mut held, mut turn) = (known, known.map(|board| self.take_turn(board)).transpose()?.flatten());
        loop {
            let (board, value) = read()?;
            if held != Some(board) {
                drop(turn);
                (held, turn) = (Some(board), self.take_turn(board)?);
                // Whoever had the turn may have written since the reading.
                if turn.is_some()
                    && !self.service.store.read(|tx| tx.recent_changes(board, ChangeId(i64::MAX), 1))?.is_empty()
                {
                    continue;
                }
            }
            return Ok((board, value, turn));
        }
    }

    fn take_turn(&self, board: BoardId) -> Result<Option<Lock>> {
        (!self.dry_run).then(|| self.service.store.lock(&format!("board-{board}"))).transpose()
    }

    fn on_tracker(&self, tracker: &Arc<dyn Tracker>, board: BoardId, turn: Option<Lock>) -> Result<Site> {
        let account = Some(self.service.account(Call::STEADY, &**tracker)?.member_key);
        Ok(Site {
            kind: tracker.kind(),
            tracker: Some(Arc::clone(tracker)),
            board,
            account,
            _turn: turn,
            ..Site::default()
        })
    }

    /// An unattended agent that has lost track of a card is shown the last ones made within its scope.
    pub(super) fn with_candidates(&self, error: Error) -> Error {
        if error.code != Code::RefNotResolved
            || !matches!(self.request.subject, Subject::Card(_))
            || error.details.contains_key("choices")
        {
            return error;
        }
        let candidates = self.service.store.read(|tx| {
            let mut candidates = Vec::new();
            for card in tx.recent_creates(10 * CANDIDATES)?.into_iter().filter_map(|id| tx.brief_card(id).ok()) {
                let board = tx.head(card.board)?.board;
                if self.service.settings.policy(board.tracker).autonomous.scope.has_board(&board)
                    && self.service.mode(board.tracker) == Mode::Autonomous
                    && self.caller.grant.check(&board).is_ok()
                {
                    candidates.push(
                        json!({ "id": board.card_id(card.id, card.key.as_deref()), "title": short(&card.title) }),
                    );
                }
            }
            candidates.truncate(CANDIDATES);
            Ok(candidates)
        });
        match candidates {
            Ok(candidates) if !candidates.is_empty() => error.with("candidates", candidates),
            _ => error,
        }
    }

    pub(super) fn board(&self, tx: &Tx<'_>, id: BoardId) -> Result<Arc<Board>> {
        match self.request.subject {
            Subject::NewBoard(tracker, name) if id == BoardId::default() => {
                Ok(Arc::new(Board { tracker, name: name.to_owned(), ..Board::default() }))
            }
            _ => self.service.board(tx, id),
        }
    }
}

/// The store, as a plan sees it.
pub(super) struct Stored<'a>(pub &'a Tx<'a>);

impl Cards for Stored<'_> {
    fn card(&self, id: CardId) -> Result<Card> {
        self.0.card(id)
    }

    fn children(&self, id: CardId) -> Result<Vec<CardId>> {
        self.0.children(id)
    }

    fn comments(&self, id: CardId) -> Result<Vec<Comment>> {
        self.0.comments(id, None, limits::PAGE_ROWS)
    }

    fn in_list(&self, list: ListId) -> Result<Vec<CardId>> {
        self.0.cards_in_list(list)
    }

    fn entered_at(&self, card: &Card) -> Result<Option<Time>> {
        self.0.entered_at(card.id, card.list)
    }

    fn slot(&self, list: ListId, place: Place, moving: CardId, following: usize) -> Result<Slot> {
        self.0.slot(list, place, moving, following)
    }

    fn next_tag(&self) -> Result<TagId> {
        self.0.next_tag()
    }

    fn next_list(&self) -> Result<ListId> {
        self.0.next_list()
    }
}
