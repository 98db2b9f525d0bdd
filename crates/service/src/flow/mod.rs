//! Flow questions. Each replays the whole history of its boards, since a card that finished today may have started
//! years ago, and says what its figures rest on.

mod forecast;
mod insights;

mod metrics;
mod sightings;
mod snapshot;
mod times;
mod trends;

use std::sync::Arc;

pub use forecast::*;
pub use insights::*;
use kanbridge_model::facts::CardFilter;
use kanbridge_model::flow::{self, LeftOut, Life, Marks, Timeline};
use kanbridge_model::{Category, Gaps, List, ListId, Now, Result, Span, Time};

pub use metrics::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
pub(crate) use sightings::Look;
pub use snapshot::*;
pub use times::*;
pub use trends::*;

use crate::mirror::{Groups, Need};
use crate::read::{Answer, AskedBoard, Asking, Coverage};
use crate::resolve::given;
use crate::view::{short, some};
use crate::{Caller, Service};

const LIST_NAMES: usize = 20;
/// A series of weeks goes back twenty years at most.
const MOST_WEEKS: i32 = 1040;
const EVERYTHING: Need = Need { history: Some(Span::ALL), ..Need::CARDS };

/// Which cards a question is about. A filter goes by what a card carries now.
#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    pub board: Option<String>,
    pub label: Option<String>,
    pub member_id: Option<String>,
    pub group: Option<String>,
}

/// What the figures rest on.
#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Basis {
    pub started_lists: Vec<String>,
    pub done_lists: Vec<String>,
    /// Those of them whose category was guessed; manage_board sets it.
    pub guessed_lists: Option<Vec<String>>,
    pub left_out: LeftOut,
    #[serde(flatten)]
    pub coverage: Coverage,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct CardRef {
    pub id: String,
    pub title: String,
    pub url: Option<String>,
    /// Only where an answer spans boards.
    pub board: Option<String>,
}

/// A flow question, with the lives of its cards.
struct Study<'a> {
    asking: &'a Asking<'a>,
    /// Taken after the refresh, so that what the refresh saw is in the past.
    now: &'a Now,
    timeline: Timeline,
}

/// Whether templates and the like are among the cards.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cards {
    Work,
    All,
}

impl Service {
    fn study<T>(
        &self,
        caller: &Caller<'_>,
        scope: &Scope,
        now: &Now,
        cards: Cards,
        need: Need,
        answer: impl Fn(&Study<'_>) -> Result<T>,
    ) -> Result<Answer<T>> {
        let need = Need { groups: given(scope.group.as_deref()).map_or(Groups::Unneeded, Groups::Named), ..need };
        self.ask(caller, scope.board.as_deref(), now, need, |asking| {
            let mut timeline = Timeline::default();
            asking.each(|asked| {
                let member = asking.member(asked, scope.member_id.as_deref())?;
                let label = asking.label(asked, scope.label.as_deref())?;
                let group = asking.group(asked, scope.group.as_deref())?;
                let filter = CardFilter {
                    tags: [member, label, group].into_iter().flatten().collect(),
                    ..CardFilter::default()
                };
                let mut gaps = Gaps::default();
                // A mirror that was not read just now is shown as it is, with no doubt cast on the time since.
                let end = if need.mirror_will_do { asked.head.sync.gaps.read_until() } else { Time::MAX };
                gaps.extend(asking.gaps(asked, Span::ALL.until(end.finite().unwrap_or(Time::MAX))));
                let (board, sync) = (&*asked.board, &asked.head.sync);
                let read_at = sync.cards_as_of.or(sync.as_of).unwrap_or(now.at);
                let (states, marks) = (asking.cards(asked)?, asking.marks(asked)?);
                let known = flow::Source { board, cards: &states, marks: &marks, gaps: &gaps, read_at };
                let own = known.timeline(cards == Cards::All, |card| filter.admits(board, card));
                let count = own.lives.len();
                timeline.join(own);
                Ok(count)
            })?;
            answer(&Study { asking, now: &self.now(), timeline })
        })
    }
}

impl Asking<'_> {
    fn marks(&self, asked: &AskedBoard) -> Result<Arc<Marks>> {
        self.service.marks(self.tx, asked.board.id)
    }
}

impl Study<'_> {
    /// Every list of every board, in board order.
    fn lists(&self) -> impl Iterator<Item = (&AskedBoard, &List)> {
        self.asking.boards.iter().flat_map(|asked| asked.board.lists.iter().map(move |list| (asked, list)))
    }

    fn board_of(&self, life: &Life) -> &AskedBoard {
        let boards = &self.asking.boards;
        &boards[boards.iter().position(|asked| asked.board.id == life.board).unwrap_or(0)]
    }

    fn list_name(&self, life: &Life, list: ListId) -> String {
        short(self.board_of(life).board.list_name(list))
    }

    fn card(&self, life: &Life) -> Result<CardRef> {
        let view = self.asking.brief_view(self.board_of(life), life.card)?;
        Ok(CardRef { id: view.id.unwrap_or_default(), title: view.title, url: view.url, board: view.board })
    }

    /// The part of `window` in which the boards had cards.
    fn lived(&self, window: Span) -> Span {
        window.within(Span { from: self.timeline.begins.unwrap_or(self.now.at), to: self.now.at.plus(1) })
    }

    /// The last moment of `window`, or the present if that is sooner.
    fn end_of(&self, window: Span) -> Now {
        Now { at: self.now.at.min(window.to.plus(-1)), zone: self.now.zone.clone() }
    }

    fn last_finish(&self) -> Option<Time> {
        let finishes = self.timeline.lives.iter().filter_map(|life| match life.finish(self.now.at) {
            Some((flow::Finish::At(at), _)) => Some(at),
            _ => None,
        });
        finishes.max()
    }

    fn basis(&self, window: Span, left_out: LeftOut) -> Basis {
        let names = |counts: &dyn Fn(&List) -> bool| {
            let mut seen = std::collections::HashSet::new();
            let lists = self.lists().map(|(_, list)| list).filter(|list| counts(list) && seen.insert(&list.name));
            let mut names: Vec<String> = lists.map(|list| kanbridge_model::clip(&list.name, 40).into_owned()).collect();
            if names.len() > LIST_NAMES {
                let more = names.split_off(LIST_NAMES).len();
                names.push(format!("and {more} more"));
            }
            names
        };
        Basis {
            started_lists: names(&|list| list.category == Category::Started),
            done_lists: names(&|list| list.category == Category::Done),
            guessed_lists: some(names(&|list| {
                list.guessed && matches!(list.category, Category::Started | Category::Done)
            })),
            left_out,
            coverage: self.asking.coverage(window),
        }
    }
}
