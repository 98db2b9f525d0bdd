//! Cards that are late, soon due, or untouched.

use kanbridge_model::facts::{Activity, days_overdue, days_until_due};
use kanbridge_model::{CardId, CardState, List, Now, Result, Span, TagKind, Time, When, days_to_millis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::scan::cap;
use super::{Answer, AskedBoard, Asking, BoardArgs, CardFilterArgs, Coverage};
use crate::mirror::Need;
use crate::page::{Page, Pager};
use crate::resolve::given;
use crate::view::{Number, short};
use crate::{Caller, Service};

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
pub struct FilteredArgs {
    #[serde(flatten)]
    pub on: BoardArgs,
    #[serde(flatten)]
    pub filter: CardFilterArgs,
}

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UpcomingArgs {
    pub within_days: Option<f64>,
    #[serde(flatten)]
    pub among: FilteredArgs,
}

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StaleArgs {
    pub stale_days: Option<f64>,
    pub max_actions: Option<usize>,
    #[serde(flatten)]
    pub among: FilteredArgs,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CardFacts<T> {
    pub card_id: String,
    pub card_name: String,
    pub list_id: String,
    pub list_name: String,
    pub member_ids: Vec<String>,
    pub member_names: Vec<String>,
    #[serde(flatten)]
    pub timing: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub board: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Late {
    pub due: Option<When>,
    pub days_overdue: i64,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Soon {
    pub due: Option<When>,
    pub days_until_due: i64,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Untouched {
    pub last_activity_at: Time,
    pub days_since_activity: i64,
    /// False when history since the last known activity has a hole, which could hide a later one.
    pub history_complete: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Overdue {
    pub cards: Vec<CardFacts<Late>>,
    pub total_overdue: usize,
    pub evaluated_at: Time,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Upcoming {
    pub cards: Vec<CardFacts<Soon>>,
    pub total_upcoming: usize,
    pub within_days: Number,
    pub evaluated_at: Time,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StaleCards {
    pub cards: Vec<CardFacts<Untouched>>,
    pub total_stale: usize,
    pub stale_threshold_days: Number,
    pub actions_scanned: usize,
    pub truncated: bool,
    pub evaluated_at: Time,
    #[serde(flatten)]
    pub coverage: Coverage,
    #[serde(flatten)]
    pub page: Page,
}

impl Service {
    pub fn get_overdue_cards(&self, caller: &Caller<'_>, args: &FilteredArgs) -> Result<Answer<Overdue>> {
        let now = self.now();
        let late =
            |card: &CardState, deadline| Some(Late { due: card.due, days_overdue: days_overdue(deadline, now.at)? });
        let mut answer = self.by_deadline(caller, args, &now, late, |cards, page| Overdue {
            cards,
            total_overdue: page.total,
            evaluated_at: now.at,
            page,
        })?;
        // This tool's contract is to echo the board as it was given.
        answer.board = given(args.on.board.as_deref()).map_or(answer.board, short);
        Ok(answer)
    }

    pub fn get_upcoming_due_cards(&self, caller: &Caller<'_>, args: &UpcomingArgs) -> Result<Answer<Upcoming>> {
        let (now, days) = (self.now(), args.within_days.unwrap_or(7.0));
        let within = days_to_millis("withinDays", days)?;
        let soon = |card: &CardState, deadline| {
            Some(Soon { due: card.due, days_until_due: days_until_due(deadline, now.at, within)? })
        };
        self.by_deadline(caller, &args.among, &now, soon, |cards, page| Upcoming {
            cards,
            total_upcoming: page.total,
            within_days: Number(days),
            evaluated_at: now.at,
            page,
        })
    }

    /// Earliest first.
    fn by_deadline<T: Serialize, A>(
        &self,
        caller: &Caller<'_>,
        args: &FilteredArgs,
        now: &Now,
        timing: impl Fn(&CardState, Time) -> Option<T>,
        answer: impl Fn(Vec<CardFacts<T>>, Page) -> A,
    ) -> Result<Answer<A>> {
        self.ask(caller, args.on.board.as_deref(), now, Need::CARDS, |asking| {
            let mut pager = Pager::new(&args.on.page)?;
            asking.each(|asked| {
                let (filter, cards) = (asking.card_filter(asked, &args.filter)?, asking.cards(asked)?);
                Ok(pager.offer_all(cards.iter().filter(|card| filter.admits(&asked.board, card)).filter_map(|card| {
                    let deadline = asked.board.deadline(card, now)?;
                    Some((
                        [deadline.0, card.created_at.0, asked.order, card.id.0.abs()],
                        (asked, card.id, timing(card, deadline)?),
                    ))
                })))
            })?;
            let (cards, page) = pager.finish(|(asked, id, timing)| asking.card_facts(asked, id, timing))?;
            Ok(answer(cards, page))
        })
    }

    pub fn get_stale_cards(&self, caller: &Caller<'_>, args: &StaleArgs) -> Result<Answer<StaleCards>> {
        let (now, days, most) = (self.now(), args.stale_days.unwrap_or(14.0), cap(args.max_actions)?);
        days_to_millis("staleDays", days)?;
        let FilteredArgs { on, filter } = &args.among;
        let need = Need { cards: Need::CARDS.cards, ..Need::history(Span::ALL, most) };
        self.ask(caller, on.board.as_deref(), &now, need, |asking| {
            let (mut pager, mut walk) = (Pager::new(&on.page)?, asking.walk(Span::ALL, most));
            asking.each(|asked| {
                let (board, filter, cards) = (&asked.board, asking.card_filter(asked, filter)?, asking.cards(asked)?);
                let mut activity = Activity::default();
                let unread = walk.board(asked, None, |event| activity.see(event))?;
                let known_since = asked.head.sync.gaps.complete_since(now.at).max(unread.unwrap_or(Time::MIN));
                let work = cards.iter().filter(|card| board.is_work(card) && filter.admits(board, card));
                Ok(pager.offer_all(work.filter_map(|card| {
                    let last = activity.last(card);
                    let timing = Untouched {
                        last_activity_at: last,
                        days_since_activity: now.at.since(last) / Time::DAY,
                        history_complete: last >= known_since,
                    };
                    let key = [last.0, card.created_at.0, asked.order, card.id.0.abs()];
                    (timing.days_since_activity as f64 >= days).then_some((key, (asked, card.id, timing)))
                })))
            })?;
            let (cards, page) = pager.finish(|(asked, id, timing)| asking.card_facts(asked, id, timing))?;
            let scanned = walk.finish();
            Ok(StaleCards {
                cards,
                total_stale: page.total,
                stale_threshold_days: Number(days),
                actions_scanned: scanned.actions_scanned,
                truncated: scanned.truncated,
                evaluated_at: now.at,
                coverage: scanned.coverage,
                page,
            })
        })
    }
}

impl Asking<'_> {
    fn card_facts<T>(&self, asked: &AskedBoard, id: CardId, timing: T) -> Result<CardFacts<T>> {
        let (board, card) = (&asked.board, self.tx.brief_card(id)?);
        let members = || board.tags_of(&card, TagKind::Member);
        Ok(CardFacts {
            card_id: board.card_id(id, card.key.as_deref()),
            card_name: short(&card.title),
            list_id: board.list(card.list).map(List::public_id).unwrap_or_default(),
            list_name: short(board.list_name(card.list)),
            member_ids: members().map(|member| member.public_id()).collect(),
            member_names: members().map(|member| short(member.shown())).filter(|name| !name.is_empty()).collect(),
            timing,
            board: self.board_name(asked),
        })
    }
}
