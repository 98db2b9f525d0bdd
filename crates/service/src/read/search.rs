//! Finding cards by the words of their titles and descriptions.

use std::collections::HashMap;

use kanbridge_model::search::Query;
use kanbridge_model::{CardId, CardState, ListId, Presence, Result, limits};
use kanbridge_trackers::Depth;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::lookups::takes_filters;
use super::{Answer, AskedBoard, Asking, BoardArgs};
use crate::mirror::Need;
use crate::page::{Page, Pager, ordinal};
use crate::view::CardView;
use crate::{Caller, Service, cache};

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SearchArgs {
    pub query: String,
    /// A list
    pub status_filter: Option<String>,
    pub include_closed: Option<bool>,
    #[serde(flatten)]
    pub on: BoardArgs,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub struct Hit {
    #[serde(flatten)]
    pub card: CardView,
    /// The description around its first match, or else the title.
    pub snippet: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Found {
    pub cards: Vec<Hit>,
    #[serde(flatten)]
    pub page: Page,
    /// Matches that only `includeClosed` shows.
    pub archived_matches: Option<usize>,
    /// The fields that a tracker's own search does not give.
    pub omitted: Option<&'static str>,
}

impl Service {
    pub fn search_tasks(&self, caller: &Caller<'_>, args: &SearchArgs) -> Result<Answer<Found>> {
        limits::chars("query", &args.query, limits::TITLE_CHARS)?;
        let (query, need) = (Query::parse(&args.query), Need { cards: Some(Depth::Text), ..Need::default() });
        let (named, several) = self.resolve_boards(caller, args.on.board.as_deref())?;
        if named.iter().any(|(_, board)| board.as_ref().is_ok_and(|board| takes_filters(board, &args.query))) {
            return self.search_by_filters(caller, args, &named, several);
        }
        self.ask_resolved(caller, args.on.board.as_deref(), (named, several), &self.now(), need, |asking| {
            let (mut pager, mut archived) = (Pager::new(&args.on.page)?, 0);
            // One search serves all the boards, since each would cost as much as the whole.
            let mut everywhere = asking.several.then(HashMap::new);
            if let Some(found) = &mut everywhere {
                asking.tx.search(&query, CardId(i64::MIN)..=CardId(i64::MAX), |id, relevance| {
                    _ = found.insert(id, relevance)
                })?;
            }
            asking.each(|asked| {
                let (list, before) = (asking.list(asked, args.status_filter.as_deref())?, pager.total());
                asking.matches(asked, args, &query, everywhere.as_ref(), list, |card, relevance| {
                    if args.include_closed == Some(true) || asked.board.shows(card) {
                        pager.offer([ordinal(-relevance), asked.order, card.id.0.abs(), 0], (asked, card.id));
                    } else {
                        archived += 1;
                    }
                })?;
                Ok(pager.total() - before)
            })?;
            let (cards, page) = pager.finish(|(asked, id)| {
                let card = asking.tx.card(id)?;
                let snippet = query.snippet(&card.description).or_else(|| query.snippet(&card.title));
                Ok(Hit { card: asking.view(asked, &card)?, snippet })
            })?;
            Ok(Found { cards, page, archived_matches: Some(archived).filter(|count| *count > 0), omitted: None })
        })
    }
}

impl Asking<'_> {
    /// A query that is a card's id finds that card first.
    fn matches(
        &self,
        asked: &AskedBoard,
        args: &SearchArgs,
        query: &Query,
        everywhere: Option<&HashMap<CardId, f64>>,
        list: Option<ListId>,
        mut visit: impl FnMut(&CardState, f64),
    ) -> Result<()> {
        let cards = self.cards(asked)?;
        let (Some(first), Some(last)) = (cards.first(), cards.last()) else { return Ok(()) };
        let mut offer = |id, relevance| {
            let card = cache::find(&cards, id).filter(|card| card.presence == Presence::Here);
            if let Some(card) = card.filter(|card| list.is_none_or(|list| card.list == list)) {
                visit(card, relevance);
            }
        };
        let named = self.card(asked, Some(&args.query)).ok().flatten();
        named.into_iter().for_each(|id| offer(id, f64::MAX));
        let mut offer_other = |id, relevance| {
            if Some(id) != named {
                offer(id, relevance);
            }
        };
        let Some(found) = everywhere else { return self.tx.search(query, first.id..=last.id, offer_other) };
        cards
            .iter()
            .filter_map(|card| found.get_key_value(&card.id))
            .for_each(|(id, relevance)| offer_other(*id, *relevance));
        Ok(())
    }
}
