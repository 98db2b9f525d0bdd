//! Whole records of a tracker that has workspaces, for front ends that give them shapes of their own.

use std::sync::Arc;

use kanbridge_model::record::BoardRecord;
use kanbridge_model::{Board, Card, CardId, Code, Comment, Error, Result, Tag, TrackerKind};
use kanbridge_store::Tx;
pub use kanbridge_trackers::{Address, Hit, Part, Workspace};
use kanbridge_trackers::{Call, Tracker, Workspaces};

use crate::mirror::{Groups, Need};
use crate::read::{Age, Answer};
use crate::resolve::{CardRef, Remote};
use crate::{Caller, Service};

const NEWEST_COMMENTS: usize = 20;

/// One tracker's workspaces, as one caller may see them.
pub struct Desk<'a> {
    service: &'a Service,
    caller: &'a Caller<'a>,
    tracker: &'a Arc<dyn Tracker>,
    workspaces: &'a dyn Workspaces,
}

pub struct WholeCard {
    pub board: Arc<Board>,
    pub card: Card,
    /// Without its text.
    pub parent: Option<Card>,
}

pub struct Selection {
    pub group: Option<Tag>,
    /// The first few, oldest first.
    pub cards: Vec<WholeCard>,
}

impl Service {
    pub fn desk<'a>(&'a self, caller: &'a Caller<'a>, kind: TrackerKind) -> Result<Desk<'a>> {
        let found = self.tracker(kind).and_then(|tracker| Some((tracker, tracker.workspaces()?)));
        let (tracker, workspaces) =
            found.ok_or_else(|| Error::new(Code::Unsupported, format!("{} is not served here", kind.name())))?;
        tracker.identity().map(|_| Desk { service: self, caller, tracker, workspaces })
    }
}

impl Desk<'_> {
    /// The flag is false where the tracker lists none, so that only the default one is known.
    pub fn workspaces(&self) -> Result<(Vec<Workspace>, bool)> {
        self.caller.grant.require_every_board()?;
        match self.asking(|call| self.workspaces.list(call))? {
            Some(listed) => Ok((listed, true)),
            None => Ok((vec![Workspace { slug: self.workspaces.workspace(None)?, name: None }], false)),
        }
    }

    pub fn boards(&self, workspace: Option<&str>) -> Result<Vec<BoardRecord>> {
        let mut boards = self.asking(|call| self.workspaces.boards_in(call, workspace))?;
        boards.retain(|board| self.caller.grant.admits_listed(self.tracker.kind(), board));
        Ok(boards)
    }

    pub fn search(&self, at: Address<'_>, query: &str, limit: usize) -> Result<Vec<Hit>> {
        let query = kanbridge_model::limits::line("query", query, kanbridge_model::limits::NAME_CHARS)?;
        let mut hits = self.asking(|call| self.workspaces.search(call, at, &query, limit))?;
        hits.retain(|hit| self.caller.grant.admits(self.tracker.kind(), &hit.board_lasting_id));
        Ok(hits)
    }

    /// What to pass as `board`.
    pub fn board(&self, at: Address<'_>) -> Result<String> {
        self.workspaces.board(at)
    }

    /// What to pass as `taskId`.
    pub fn task(&self, at: Address<'_>, card: &str) -> Result<String> {
        self.workspaces.card(at, card)
    }

    /// The board, of which `parts` are fresh.
    pub fn layout(&self, at: Address<'_>, parts: &'static [Part]) -> Result<Answer<Arc<Board>>> {
        let need = Need { layout: parts, ..Need::default() };
        self.service.ask(self.caller, Some(&self.board(at)?), &self.service.now(), need, |asking| {
            Ok(Arc::clone(&asking.boards[0].board))
        })
    }

    /// As it is now.
    pub fn card(&self, at: Address<'_>, card: &str) -> Result<WholeCard> {
        let Self { service, .. } = self;
        let id = self.read_card(&self.task(at, card)?)?;
        let whole = service.store.read(|tx| self.whole(tx, id))?;
        // A parent that has only been mentioned has no id yet. One that is archived never will.
        if let Some(parent) = whole.parent.as_ref().filter(|parent| parent.short_link.is_none()) {
            service
                .reread_card(parent.id)
                .map(drop)
                .or_else(|error| if error.code == Code::RefNotResolved { Ok(()) } else { Err(error) })?;
        }
        self.asking(|call| {
            service.reader(&**self.tracker, whole.board.id, call).map_or(Ok(()), |reader| reader.read_names(&[id], &[]))
        })?;
        service.store.read(|tx| self.whole(tx, id))
    }

    /// A card that a write has just read back, with its newest comments.
    pub fn written(&self, key: &str) -> Result<(WholeCard, Vec<Comment>)> {
        let known = self.service.mirrored_card(&Remote { tracker: Arc::clone(self.tracker), key: key.to_owned() })?;
        let id = known.map_or_else(|| self.read_card(key), |card| Ok(card.id))?;
        self.service.store.read(|tx| Ok((self.whole(tx, id)?, tx.comments(id, None, NEWEST_COMMENTS)?)))
    }

    pub fn children(&self, at: Address<'_>, parent: &str, limit: usize) -> Result<Answer<Selection>> {
        let Self { service, caller, .. } = self;
        let id = self.read_card(&self.task(at, parent)?)?;
        let board = service.store.read(|tx| tx.head(tx.brief_card(id)?.board))?.board;
        let (_, stale) = service.open_board(caller, &service.board_ref(board.id)?, Need::CARDS)?;
        let facts = service.store.read(|tx| self.selection(tx, None, tx.children(id)?, limit))?;
        Ok(Answer { board: board.name, facts, per_board: None, more_boards: None, age: Age::of(stale) })
    }

    /// With no group named, the cards of the current cycle, if there is one.
    pub fn cards_in(&self, at: Address<'_>, group: Option<&str>, limit: usize) -> Result<Answer<Selection>> {
        let (now, need) =
            (self.service.now(), Need { groups: Groups::Named(group.unwrap_or("cycle:current")), ..Need::CARDS });
        self.service.ask(self.caller, Some(&self.board(at)?), &now, need, |asking| {
            let asked = &asking.boards[0];
            let group = group.map(|group| asked.board.find_group(group, now.at)).transpose()?;
            let group = group.or_else(|| asked.board.current_cycle(now.at));
            let cards = asking.cards(asked)?;
            let members = cards
                .iter()
                .filter(|card| asked.board.shows(card) && group.is_some_and(|group| card.tags.contains(&group.id)));
            self.selection(asking.tx, group.cloned(), members.map(|card| card.id).collect(), limit)
        })
    }

    fn selection(&self, tx: &Tx<'_>, group: Option<Tag>, ids: Vec<CardId>, limit: usize) -> Result<Selection> {
        let mut cards = ids.into_iter().map(|id| tx.brief_card(id)).collect::<Result<Vec<_>>>()?;
        cards.retain(|card| !card.archived);
        cards.sort_by_key(|card| card.created_at);
        let first = cards.iter().take(limit).map(|card| self.whole(tx, card.id)).collect::<Result<_>>()?;
        Ok(Selection { group, cards: first })
    }

    fn whole(&self, tx: &Tx<'_>, id: CardId) -> Result<WholeCard> {
        let card = tx.card(id)?;
        let parent = card.parent.map(|parent| tx.brief_card(parent)).transpose()?;
        Ok(WholeCard { board: self.service.board(tx, card.board)?, card, parent })
    }

    fn read_card(&self, task: &str) -> Result<CardId> {
        let Self { service, caller, .. } = self;
        let CardRef::Remote(remote) = service.resolve_card(caller, None, task)? else {
            return Err(Error::unresolved(format!("that card is not on {}", self.tracker.kind().name())));
        };
        let id = self.asking(|call| service.glance_at_card(call, &remote))?.id;
        service.store.read(|tx| service.check_on_board(tx, caller, None, id)).map(|_| id)
    }

    fn asking<T>(&self, ask: impl FnOnce(Call<'_>) -> Result<T>) -> Result<T> {
        let call = Call { cancelled: &|| self.caller.watcher.is_cancelled(), background: false };
        self.service.noting_refusal(&**self.tracker, ask(call))
    }
}
