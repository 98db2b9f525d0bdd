//! Keeping the store's copy of a remote board current: present state afresh, history from where it left off.
//!
//! A refused credential is always an error. An outage falls back on the mirror, and the answer says so.

mod account;
mod card;
mod history;
mod pieces;
mod poll;
mod sync;
mod webhooks;

pub(crate) use account::known_account;
use kanbridge_model::record::{CardRecord, Layout};
use kanbridge_model::{BoardId, CardState, Code, Error, Gaps, Presence, Result, Span, Time};
use kanbridge_store::{BoardHead, SyncState, Tx};
use kanbridge_trackers::{Call, Depth, Part, Tracker, both_if};
pub use pieces::Pending;
pub(crate) use pieces::Reader;
pub use sync::SyncReport;
pub use webhooks::Cues;

use self::history::Filler;
use crate::ingest::{Ingest, settle_closing_times};
use crate::resolve::Remote;
use crate::{Service, Watcher, cache};

/// What a question must have fresh, beyond the layout.
#[derive(Debug, Default, Clone, Copy)]
pub(crate) struct Need<'a> {
    pub cards: Option<Depth>,
    pub history: Option<Span>,
    /// Only this many of the newest events will be looked at.
    pub most_events: Option<usize>,
    /// The tracker is left alone if the mirror has once held its cards.
    pub mirror_will_do: bool,
    /// This and the rest matter only where a tracker charges for each piece. Other parts may be minutes old there.
    pub layout: &'static [Part],
    /// The history must have the comments too.
    pub comments: bool,
    pub blockers: bool,
    pub groups: Groups<'a>,
    /// Waits for the rate limit, however long that takes.
    pub patient: bool,
}

/// Which groups a question must know the cards of.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Groups<'a> {
    #[default]
    Unneeded,
    Named(&'a str),
    /// All, but a few at a time.
    Some,
    All,
}

impl Need<'_> {
    pub(crate) const CARDS: Self = Self {
        cards: Some(Depth::State),
        history: None,
        most_events: None,
        mirror_will_do: false,
        layout: &[],
        comments: false,
        blockers: false,
        groups: Groups::Unneeded,
        patient: false,
    };
    pub(crate) const WHOLE_BOARD: Self = Self {
        cards: Some(Depth::Whole),
        history: Some(Span::ALL),
        layout: Part::ALL,
        comments: true,
        blockers: true,
        groups: Groups::All,
        patient: true,
        ..Self::CARDS
    };

    pub(crate) fn history(span: Span, most_events: Option<usize>) -> Self {
        Self { history: Some(span), most_events, ..Self::default() }
    }
}

/// Why an answer comes from the mirror, and how old that is.
#[derive(Debug, Clone)]
pub(crate) struct Stale {
    pub as_of: Time,
    pub cause: Error,
}

/// One refresh of one mirror.
#[derive(Clone, Copy)]
struct Refresh<'a> {
    service: &'a Service,
    tracker: &'a dyn Tracker,
    board: BoardId,
    key: &'a str,
    call: Call<'a>,
    watcher: &'a dyn Watcher,
    /// Whatever is fetched is at least this new.
    started: Time,
}

impl Service {
    pub(crate) fn refresh(
        &self,
        watcher: &dyn Watcher,
        remote: &Remote,
        need: Need,
    ) -> Result<(BoardId, Option<Stale>)> {
        let (tracker, started) = (&*remote.tracker, self.now().at);
        let call = Call { cancelled: &|| watcher.is_cancelled(), background: false };
        let (head, has_layout) = match self.mirror_of(tracker, &remote.key)? {
            Some(head) if need.mirror_will_do && head.sync.cards_as_of.is_some() => return Ok((head.board.id, None)),
            Some(head) => (head, false),
            None => (self.open_mirror(call, remote)?, true),
        };
        let (board, key) = (head.board.id, head.board.key.as_deref().unwrap_or(&remote.key));
        let refresh = Refresh { service: self, tracker, board, key, call, watcher, started };
        let refreshed = match tracker.piecemeal() {
            Some(source) => refresh.catch_up(source, need),
            None => refresh.run(&head, need, has_layout),
        };
        match self.noting_refusal(tracker, refreshed) {
            Ok(()) if tracker.piecemeal().is_some() => self.fill_behind(board, &remote.tracker, need),
            Ok(()) if need.history.is_some() && self.settings.long_running => {
                self.backfill(board, &remote.tracker, key)?
            }
            Ok(()) => {}
            Err(error) => {
                return stale(&self.store.read(|tx| tx.head(board))?.sync, need, error)
                    .map(|stale| (board, Some(stale)));
            }
        }
        Ok((board, None))
    }

    /// The mirror of a board, if this credential is known to be the account that fetched it.
    pub(crate) fn mirror_of(&self, tracker: &dyn Tracker, key: &str) -> Result<Option<BoardHead>> {
        self.store.read(|tx| known_account(tx, tracker)?.map_or(Ok(None), |account| tx.mirror(&account.source, key)))
    }

    fn open_mirror(&self, call: Call<'_>, Remote { tracker, key }: &Remote) -> Result<BoardHead> {
        if let Some(source) = tracker.piecemeal() {
            return self.open_bare_mirror(call, &**tracker, source, key);
        }
        let started = self.now().at;
        let (account, layout) = self.beside_account(call, &**tracker, || tracker.layout(call, key));
        let (account, layout) = (account?, self.noting_refusal(&**tracker, layout)?);
        self.store.write(|tx| tx.head(store_layout(tx, &**tracker, &account.source, &layout, started)?))
    }
}

/// Makes the mirror if there is none.
fn mirror_for(tx: &Tx<'_>, tracker: &dyn Tracker, source: &str, layout: &Layout) -> Result<(BoardId, SyncState)> {
    let blank = SyncState { gaps: Gaps::everything(), ..SyncState::default() };
    Ok(match tx.mirror(source, &layout.board.key)? {
        Some(head) => (head.board.id, head.sync),
        None => (tx.add_board(tracker.kind(), source, &layout.board.name, &blank)?, blank),
    })
}

fn store_layout(tx: &Tx<'_>, tracker: &dyn Tracker, source: &str, layout: &Layout, as_of: Time) -> Result<BoardId> {
    let (id, sync) = mirror_for(tx, tracker, source, layout)?;
    Ingest::new(tx, id)?.layout(layout)?;
    tx.save_sync(id, &SyncState { as_of: Some(as_of), ..sync }).map(|()| id)
}

/// The error stands unless it is an outage and the mirror has once held all that the question needs.
fn stale(sync: &SyncState, need: Need, error: Error) -> Result<Stale> {
    let cards = need.cards.map(|depth| if depth == Depth::State { sync.cards_as_of } else { sync.text_as_of });
    let history = need.history.map(|_| sync.gaps.read_until().finite());
    let ages: Option<Vec<Time>> = [Some(sync.as_of), cards, history].into_iter().flatten().collect();
    match ages.and_then(|ages| ages.into_iter().min()) {
        Some(as_of) if error.is_outage() => Ok(Stale { as_of, cause: error }),
        _ => Err(error),
    }
}

impl Refresh<'_> {
    /// Everything is asked for at once, so a board that has not changed much costs one round trip.
    fn run(self, head: &BoardHead, need: Need, has_layout: bool) -> Result<()> {
        let Self { service, tracker, call, key, .. } = self;
        let filler = Filler::new(self);
        let layout_and_history = || {
            if has_layout && need.history.is_none() {
                return Ok(());
            }

            let (layout, newest) = both_if(
                !has_layout && need.history.is_some(),
                || (!has_layout).then(|| tracker.layout(call, key)).transpose(),
                || need.history.map(|window| filler.newest_page(&head.sync, window)).transpose(),
            );
            let (layout, newest) = refusal_first(layout, newest)?;
            let older = service.store.write(|tx| {
                layout.map(|layout| store_layout(tx, tracker, &head.source, &layout, self.started)).transpose()?;
                newest.map(|page| filler.store(tx, page)).transpose()
            })?;
            need.history.map_or(Ok(()), |window| filler.fill(window, need.most_events, older.flatten()))
        };
        let Some(depth) = need.cards else { return layout_and_history() };
        let (before, known) = service
            .store
            .read(|tx| Ok((service.card_states(tx, &tx.head(self.board)?)?, tx.card_keys(self.board)?)))?;
        let needs_more = !has_layout || need.history.is_some();
        let (cards, rest) = both_if(needs_more, || tracker.cards(call, key, known, depth), layout_and_history);
        let (cards, ()) = refusal_first(cards, rest)?;
        service.store.write(|tx| self.store_cards(tx, cards, depth, &before))
    }

    fn store_cards(self, tx: &Tx<'_>, cards: Vec<CardRecord>, depth: Depth, before: &[CardState]) -> Result<()> {
        // A card that a write or another sync changed while these were on their way is newer than they are.
        let is_newer = |card: &kanbridge_model::Card| match cache::find(before, card.id) {
            Some(then) => {
                then.version != card.version
                    || (then.presence != Presence::Deleted && card.presence == Presence::Deleted)
            }
            None => card.presence != Presence::Absent,
        };
        Ingest::looking(self.service, tx, self.board, self.started)?.all_cards(cards, is_newer, || Ok(()))?;
        settle_cards(self.service, tx, self.board, Some((self.started, depth)))
    }
}

/// Works out closing times, and notes when all the cards were `read`, if they were.
fn settle_cards(service: &Service, tx: &Tx<'_>, board: BoardId, read: Option<(Time, Depth)>) -> Result<()> {
    let mut head = tx.head(board)?;
    if tx.has_touched(board) || head.sync.settled != head.seq {
        settle_closing_times(tx, &*service.layout(tx, &head)?, &service.card_states(tx, &head)?)?;
        head.sync.settled = if tx.has_touched(board) { tx.change()? } else { head.seq };
    }
    if let Some((at, depth)) = read {
        head.sync.cards_as_of = Some(at);
        head.sync.text_as_of = if depth > Depth::State { Some(at) } else { head.sync.text_as_of };
    }
    tx.save_sync(board, &head.sync)
}

/// Of two failures, an outage must not hide a refusal, or the mirror would be served to a refused credential.
fn refusal_first<A, B>(a: Result<A>, b: Result<B>) -> Result<(A, B)> {
    match (a, b) {
        (Err(a), Err(b)) if a.is_outage() || b.code == Code::AuthError => Err(b),
        (a, b) => Ok((a?, b?)),
    }
}
