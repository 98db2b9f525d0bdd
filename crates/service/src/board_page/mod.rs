//! The reads that only the web board needs: columns, one card in full, recent changes, and the boards to switch to.
//!
//! A page asks a tracker only when it opens or syncs. Its live updates come from the mirror.

mod activity;
mod card;
mod columns;
mod filter;
mod shelves;

use std::sync::Arc;

pub use activity::{Activity, Deed, Recorded};
pub use card::{CardPage, DescriptionArgs};
pub use columns::{BoardPage, Column, Figures, Tile, Windows};
pub use filter::{DueFilter, Filters, StateFilter};
use kanbridge_model::guard::{self, Mode, Role};
use kanbridge_model::{Board, BoardId, Card, CardId, ChangeId, Now, Op, Result, Step, Time, TrackerKind, Verb};
use kanbridge_store::{BoardHead, Tx};
use kanbridge_trackers::Depth;
pub use shelves::Shelf;

use crate::mirror::{Need, Stale};
use crate::resolve::{BoardRef, built_in_named};
use crate::view::short;
use crate::{Caller, MAIN, Service};

/// Where a remote board is read from. A board with no mirror yet is fetched either way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Tracker,
    Mirror,
}

/// The board that a page is about, and what its viewer may do there.
#[derive(Debug, Clone)]
pub struct Scene {
    pub board: Arc<Board>,
    /// What to pass as `board` to mean this one.
    pub reference: String,
    /// The last change to anything on the board.
    pub change: ChangeId,
    pub now: Now,
    pub mode: Mode,
    /// When a remote board's cards were last read.
    pub synced_at: Option<Time>,
    /// Why the tracker could not be read just now.
    pub outage: Option<String>,
    /// Whether the viewer may change list settings, which on a remote board needs no write access.
    pub can_set_up: bool,
    /// The name of the viewer's token.
    pub signed_in_as: Option<String>,
    allowed: Vec<Verb>,
}

/// Enough of a card to link to it.
#[derive(Debug, Clone)]
pub struct CardLink {
    pub id: String,
    /// How people refer to it, such as `#12`.
    pub number: String,
    pub title: String,
    pub list: String,
    pub closed: bool,
}

impl Scene {
    /// Whether to offer a control. The write itself is judged again, in full.
    pub fn allows(&self, verb: Verb) -> bool {
        self.allowed.contains(&verb)
    }

    /// For a page that can only show.
    pub fn offer_nothing(&mut self) {
        (self.allowed, self.can_set_up) = (Vec::new(), false);
    }

    pub fn is_read_only(&self) -> bool {
        self.allowed.is_empty()
    }
}

impl CardLink {
    fn of(board: &Board, card: &Card) -> Self {
        let id = board.card_id(card.id, card.key.as_deref());
        let number =
            card.short_link.as_ref().filter(|link| !board.is_built_in() && link.len() < id.len()).unwrap_or(&id);
        Self {
            number: if number.parse::<u64>().is_ok() { format!("#{number}") } else { number.clone() },
            id,
            title: short(&card.title),
            list: short(board.list_name(card.list)),
            closed: board.is_closed(card),
        }
    }

    fn read(tx: &Tx<'_>, board: &Board, id: CardId) -> Result<Self> {
        Ok(Self::of(board, &tx.brief_card(id)?))
    }
}

fn reference(tracker: TrackerKind, key: &str) -> String {
    if tracker == TrackerKind::Local { key.to_owned() } else { format!("{tracker}:{key}") }
}

impl Service {
    pub fn scene(&self, caller: &Caller<'_>, board: Option<&str>, source: Source) -> Result<Scene> {
        self.on_stage(caller, board, source, |_, _, scene| Ok(scene))
    }

    /// Reads the board in effect into memory, if it is built in, so that the first page does not wait for that.
    pub fn warm_up(&self) -> Result<()> {
        self.store.read(|tx| {
            let board = built_in_named(tx, self.settings.board.as_deref().unwrap_or(MAIN))?;
            board.map_or(Ok(()), |id| self.card_states(tx, &tx.head(id)?).map(drop))
        })
    }

    fn lets_set_up(&self, caller: &Caller<'_>) -> bool {
        !self.settings.read_only && caller.grant.require(Role::Admin).is_ok()
    }

    fn on_stage<T>(
        &self,
        caller: &Caller<'_>,
        board: Option<&str>,
        source: Source,
        read: impl FnOnce(&Tx<'_>, &BoardHead, Scene) -> Result<T>,
    ) -> Result<T> {
        let (id, stale) = self.stored_board(caller, board, source)?;
        self.store.read(|tx| {
            let head = tx.head(id)?;
            read(tx, &head, self.scene_of(tx, caller, &head, stale)?)
        })
    }

    fn stored_board(
        &self,
        caller: &Caller<'_>,
        board: Option<&str>,
        source: Source,
    ) -> Result<(BoardId, Option<Stale>)> {
        let board = self.resolve_board(caller, board)?;
        if let (BoardRef::Remote(remote), Source::Mirror) = (&board, source)
            && let Some(head) =
                self.mirror_of(&*remote.tracker, &remote.key)?.filter(|head| head.sync.cards_as_of.is_some())
        {
            return caller.grant.check(&head.board).map(|()| (head.board.id, None));
        }
        // With descriptions, so that searching needs no further request.
        self.open_board(caller, &board, Need { cards: Some(Depth::Text), ..Need::default() })
    }

    fn scene_of(&self, tx: &Tx<'_>, caller: &Caller<'_>, head: &BoardHead, stale: Option<Stale>) -> Result<Scene> {
        let board = self.layout(tx, head)?;
        let policy = self.settings.policy(board.tracker);
        let can_write = caller.grant.require(Role::Write).is_ok();
        let mode = if can_write { self.mode_for(caller, board.tracker) } else { Mode::ReadOnly };
        let can_set_up = self.lets_set_up(caller);
        let passes = |verb: &Verb| {
            let step = Step::new(*verb, Op::Skip { card: None, reason: String::new() });
            guard::check(mode, true, policy, &board, &[step]).is_ok() && (can_set_up || *verb != Verb::EditBoard)
        };
        Ok(Scene {
            reference: reference(board.tracker, board.public_id()),
            change: head.seq,
            now: self.now(),
            mode,
            synced_at: head.sync.cards_as_of.filter(|_| !board.is_built_in()),
            outage: stale.map(|stale| stale.cause.message),
            can_set_up,
            signed_in_as: caller.grant.name().map(str::to_owned),
            allowed: Verb::ALL.iter().copied().filter(passes).collect(),
            board,
        })
    }
}
