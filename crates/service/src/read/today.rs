//! Where the work stands: today's figures, what to take next, and the board at a glance.

use std::collections::HashMap;

use kanbridge_model::facts::{DaySummary, Factors, Readiness, subtask_counts};
use kanbridge_model::{CardState, Error, ListId, Result, Span, Time, When};
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::{Answer, BoardArgs, BoardOrder, FilteredArgs};
use crate::mirror::Need;
use crate::page::{Key, Page, Pager, ordinal};
use crate::view::{CardView, Number, short};
use crate::{Caller, Service};

/// The overview shares this many cards among its lists.
const OVERVIEW_CARDS: usize = 100;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DailySummary {
    pub date: When,
    pub cards_closed_today: usize,
    pub points_closed_today: Number,
    pub points_remaining: Number,
    pub backlog_points: Number,
    pub active_cards: usize,
    pub open_cards: usize,
    pub overdue_cards: usize,
    /// One page runs through the cards closed today, and then the active ones.
    pub closed_today: Vec<CardView>,
    pub active: Vec<CardView>,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Suggestion {
    #[serde(flatten)]
    pub card: CardView,
    pub score: i64,
    pub factors: Factors,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub struct Suggestions {
    pub cards: Vec<Suggestion>,
    #[serde(flatten)]
    pub page: Page,
    /// Why there is none.
    pub reason: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Overview {
    pub columns: Vec<Column>,
}

#[derive(Debug, Serialize)]
pub struct Column {
    pub name: String,
    pub count: usize,
    pub points: Number,
    /// The top of the list, each with how many of its subtasks are closed and how many there are.
    pub cards: Vec<(CardView, Option<(usize, usize)>)>,
}

/// Best first. Of equals, the one higher in its list.
pub(crate) fn rank(card: &CardState, factors: Factors, board: i64) -> Key {
    [-factors.score(), board, ordinal(card.position), card.id.0.abs()]
}

impl Service {
    pub fn get_daily_summary(&self, caller: &Caller<'_>, args: &BoardArgs) -> Result<Answer<DailySummary>> {
        let now = self.now();
        let need = Need { history: Some(Span { to: Time::MAX, ..now.today() }), ..Need::CARDS };
        self.ask(caller, args.board.as_deref(), &now, need, |asking| {
            let mut pager = Pager::new(&args.page)?;
            let (mut counts, mut points) = ([0; 4], [0.0; 3]);
            asking.each(|asked| {
                let (cards, order) = (asking.cards(asked)?, BoardOrder::of(asked));
                let day = DaySummary::of(&asked.board, &cards, &now);
                let figures = [day.closed.len(), day.active.len(), day.open_cards, day.overdue];
                counts.iter_mut().zip(figures).for_each(|(sum, count)| *sum += count);
                let figures = [day.points_closed, day.points_remaining, day.backlog_points];
                points.iter_mut().zip(figures).for_each(|(sum, points)| *sum += points);
                let newest_first =
                    |card: &CardState| [-1, -card.closed_at.unwrap_or_default().0, asked.order, -card.id.0.abs()];
                pager.offer_all(day.active.iter().map(|card| (order.key(card), (asked, card.id, false))));
                Ok(pager.offer_all(day.closed.iter().map(|card| (newest_first(card), (asked, card.id, true)))))
            })?;
            let (cards, page) = pager.finish(|(asked, id, closed)| Ok((asking.brief_view(asked, id)?, closed)))?;
            let (closed, active): (Vec<_>, Vec<_>) = cards.into_iter().partition(|(_, closed)| *closed);
            let ([cards_closed_today, active_cards, open_cards, overdue_cards], points) =
                (counts, points.map(Number::total));
            Ok(DailySummary {
                date: When::Day(now.date()),
                cards_closed_today,
                points_closed_today: points[0],
                points_remaining: points[1],
                backlog_points: points[2],
                active_cards,
                open_cards,
                overdue_cards,
                closed_today: closed.into_iter().map(|(card, _)| card).collect(),
                active: active.into_iter().map(|(card, _)| card).collect(),
                page,
            })
        })
    }

    pub fn suggest_next_task(&self, caller: &Caller<'_>, args: &FilteredArgs) -> Result<Answer<Suggestions>> {
        let now = self.now();
        self.ask(caller, args.on.board.as_deref(), &now, Need { blockers: true, ..Need::CARDS }, |asking| {
            let (mut pager, mut reason) = (Pager::new(&args.on.page)?, None);
            asking.each(|asked| {
                let (filter, cards) = (asking.card_filter(asked, &args.filter)?, asking.cards(asked)?);
                let (readiness, admitted) =
                    (Readiness::of(&asked.board, &cards, &now), |card: &CardState| filter.admits(&asked.board, card));
                let count = pager.offer_all(readiness.ready().filter(|card| admitted(card)).map(|card| {
                    let factors = readiness.factors(card);
                    (rank(card, factors, asked.order), (asked, card.id, factors))
                }));
                reason = (count == 0 && !asking.several).then(|| readiness.why_none(admitted));
                Ok(count)
            })?;
            let (cards, page) = pager.finish(|(asked, id, factors): (_, _, Factors)| {
                Ok(Suggestion { card: asking.brief_view(asked, id)?, score: factors.score(), factors })
            })?;
            Ok(Suggestions { cards, page, reason })
        })
    }

    pub fn overview(&self, caller: &Caller<'_>, board: Option<&str>) -> Result<Answer<Overview>> {
        self.ask(caller, board, &self.now(), Need::CARDS, |asking| {
            let [asked] = &asking.boards[..] else {
                return Err(Error::invalid("an overview is of one board; name one"));
            };
            let (board, cards) = (&asked.board, asking.cards(asked)?);
            let (subtasks, most) = (subtask_counts(board, &cards), OVERVIEW_CARDS / board.open_lists().count().max(1));
            let mut by_list: HashMap<ListId, Vec<&CardState>> = HashMap::new();
            cards
                .iter()
                .filter(|card| board.shows(card))
                .for_each(|card| by_list.entry(card.list).or_default().push(card));
            let column = |list: &kanbridge_model::List| {
                let mut cards = by_list.remove(&list.id).unwrap_or_default();
                cards.sort_unstable_by_key(|card| (ordinal(card.position), card.id.0.abs()));
                let shown =
                    |card: &&CardState| Ok((asking.brief_view(asked, card.id)?, subtasks.get(&card.id).copied()));
                Ok(Column {
                    name: short(&list.name),
                    count: cards.len(),
                    points: Number::total(cards.iter().filter_map(|card| card.points).sum()),
                    cards: cards.iter().take(most).map(shown).collect::<Result<_>>()?,
                })
            };
            Ok(Overview { columns: board.open_lists().map(column).collect::<Result<_>>()? })
        })
    }
}
