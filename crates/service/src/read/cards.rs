//! A board's cards, in board order.

use std::collections::HashMap;

use kanbridge_model::facts::Readiness;
use kanbridge_model::{
    CardId, CardState, List, ListId, Presence, Priority, Result, Span, TagKind, Time, When, WindowArgs,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Answer, AskedBoard, Asking, BoardArgs, CardFilterArgs, Coverage};
use crate::mirror::{Groups, Need};
use crate::page::{Key, Page, Pager, ordinal};
use crate::resolve::given;
use crate::view::{Number, flag, short};
use crate::{Caller, Service};

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CardsArgs {
    #[serde(flatten)]
    pub on: BoardArgs,
    pub include_closed: Option<bool>,
    #[serde(flatten)]
    pub filter: CardFilterArgs,
    pub group: Option<String>,
    pub parent_id: Option<String>,
    pub ready: Option<bool>,
    pub completed: Option<bool>,
    /// Only the cards completed in this window.
    #[serde(flatten)]
    pub completed_in: WindowArgs,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Cards {
    pub cards: Vec<CardRow>,
    #[serde(flatten)]
    pub page: Page,
    #[serde(flatten)]
    pub coverage: Option<Coverage>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CardRow {
    pub id: String,
    pub name: String,
    pub id_list: String,
    pub list_name: String,
    pub id_members: Vec<String>,
    #[serialize_always]
    pub due: Option<When>,
    pub due_complete: bool,
    /// The card's own flag, as in Trello.
    pub closed: bool,
    pub list_closed: Option<bool>,
    pub url: String,
    pub story_points: Option<Number>,
    pub priority: Option<Priority>,
    pub color: Option<String>,
    pub labels: Option<Vec<String>>,
    pub assignees: Option<Vec<String>>,
    pub parent_id: Option<String>,
    pub closed_at: Option<Time>,
    pub claimed_by: Option<String>,
    pub board: Option<String>,
}

impl Service {
    pub fn get_board_cards(&self, caller: &Caller<'_>, args: &CardsArgs) -> Result<Answer<Cards>> {
        let now = self.now();
        let window = Some(args.completed_in.resolve(None, &now)?).filter(|span| *span != Span::ALL);
        // A card completed in the window may have been reopened since, so history is needed up to now.
        let history = window.map(|window| Span { to: Time::MAX, ..window });
        let groups = given(args.group.as_deref()).map_or(Groups::Unneeded, Groups::Named);
        let need = Need { history, groups, blockers: args.ready.is_some(), ..Need::CARDS };
        self.ask(caller, args.on.board.as_deref(), &now, need, |asking| {
            let mut pager = Pager::new(&args.on.page)?;
            asking.each(|asked| asking.offer_cards(asked, args, window, &mut pager))?;
            let (cards, page) = pager.finish(|(asked, id)| asking.card_row(asked, id))?;
            Ok(Cards { cards, page, coverage: window.map(|window| asking.coverage(window)) })
        })
    }
}

impl Asking<'_> {
    fn offer_cards<'s>(
        &self,
        asked: &'s AskedBoard,
        args: &CardsArgs,
        completed: Option<Span>,
        pager: &mut Pager<(&'s AskedBoard, CardId)>,
    ) -> Result<usize> {
        let (board, cards) = (&*asked.board, self.cards(asked)?);
        let mut filter = self.card_filter(asked, &args.filter)?;
        filter.tags.extend(self.group(asked, args.group.as_deref())?);
        (filter.parent, filter.closed_in) = (self.card(asked, args.parent_id.as_deref())?, completed);
        // Finished cards are often archived soon after, and an archived list has no other kind.
        let in_archived_list = filter.list.and_then(|list| board.list(list)).is_some_and(|list| !List::is_open(list));
        let archived_too = args.include_closed.unwrap_or(completed.is_some() || in_archived_list);
        let readiness = args.ready.map(|wanted| (wanted, Readiness::of(board, &cards, self.now)));
        let wanted = |card: &&CardState| {
            filter.admits(board, card)
                && args.completed.is_none_or(|wanted| board.is_finished(card) == wanted)
                && if archived_too { card.presence == Presence::Here } else { board.shows(card) }
                && readiness.as_ref().is_none_or(|(wanted, readiness)| readiness.is_ready(card.id) == *wanted)
        };
        let order = BoardOrder::of(asked);
        Ok(pager.offer_all(cards.iter().filter(wanted).map(|card| (order.key(card), (asked, card.id)))))
    }

    fn card_row(&self, asked: &AskedBoard, id: CardId) -> Result<CardRow> {
        let (board, card) = (&asked.board, self.tx.brief_card(id)?);
        let view = self.view(asked, &card)?;
        Ok(CardRow {
            id: view.id.unwrap_or_default(),
            name: view.title,
            id_list: board.list(card.list).map(List::public_id).unwrap_or_default(),
            list_name: short(board.list_name(card.list)),
            id_members: board.tags_of(&card, TagKind::Member).map(|tag| tag.public_id()).collect(),
            due: card.due,
            due_complete: card.completed,
            closed: card.archived,
            list_closed: flag(board.in_archived_list(&card)),
            url: card.url.or(view.url).unwrap_or_default(),
            story_points: view.story_points,
            priority: view.priority,
            color: view.color,
            labels: view.labels,
            assignees: view.assignees,
            parent_id: view.parent_id,
            closed_at: view.closed_at,
            claimed_by: view.claimed_by,
            board: view.board,
        })
    }
}

/// Sorts cards as the board shows them: by list, then from the top.
pub(crate) struct BoardOrder {
    board: i64,
    lists: HashMap<ListId, i64>,
}

impl BoardOrder {
    pub(crate) fn of(asked: &AskedBoard) -> Self {
        Self { board: asked.order, lists: asked.board.lists.iter().map(|list| list.id).zip(0..).collect() }
    }

    pub(crate) fn key(&self, card: &CardState) -> Key {
        let list = self.board << 24 | self.lists.get(&card.list).copied().unwrap_or(0);
        [list, ordinal(card.position), card.created_at.0, card.id.0.abs()]
    }
}
