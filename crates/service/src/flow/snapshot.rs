//! The board as it stood at a past moment, under the names that its lists and cards had then.

use std::collections::{BTreeMap, HashMap, HashSet};

use kanbridge_model::flow::{Difference, Doubt, Past, lists_at};
use kanbridge_model::{Error, Kinds, ListId, Result, Span, Time, When};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{CardRef, Cards, EVERYTHING, Scope, Study};
use crate::board_page::Source;
use crate::mirror::Need;
use crate::page::{Page, Pager, fitting};
use crate::read::{Answer, Coverage};
use crate::view::{flag, json_object, short};
use crate::{Caller, PageArgs, Service};

const CARD_BYTES: usize = 11_000;
const LIST_BYTES: usize = 4000;

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SnapshotArgs {
    pub at: String,
    pub board: Option<String>,
    pub changed_only: Option<bool>,
    #[serde(flatten)]
    pub page: PageArgs,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    pub at: Time,
    /// When the board's first card came.
    pub first_card_at: Option<Time>,
    pub lists: Vec<PastList>,
    /// How many lists there was no room for.
    pub more_lists: Option<usize>,
    /// Cards whose place history cannot tell for sure. One with a last known list is counted there too.
    pub uncertain_cards: usize,
    /// How many cards differ now, in each way.
    pub changes_since: BTreeMap<Difference, usize>,
    pub cards: Vec<PastCard>,
    #[serde(flatten)]
    pub page: Page,
    #[serde(flatten)]
    pub coverage: Coverage,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PastList {
    #[serde(skip)]
    pub id: ListId,
    pub name: String,
    pub board: Option<String>,
    pub card_count: usize,
    pub card_count_now: usize,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PastCard {
    #[serde(flatten)]
    pub card: CardRef,
    #[serde(skip)]
    pub list: Option<ListId>,
    /// Its list then, or the last one known. Left out where history does not reach, or it was not on the board.
    pub status: Option<String>,
    pub completed: Option<bool>,
    pub uncertain: Option<Doubt>,
    pub since: Option<Difference>,
    /// Given where it differs.
    pub status_now: Option<String>,
}

impl Service {
    pub fn snapshot(&self, caller: &Caller<'_>, args: &SnapshotArgs) -> Result<Answer<Snapshot>> {
        self.look_back(caller, args.board.as_deref(), Source::Tracker, &args.at, |study, mut then| {
            let mut pager = Pager::new(&args.page)?.within(CARD_BYTES);
            for (place, card) in then.tally(study) {
                let is_wanted =
                    if args.changed_only == Some(true) { card.difference().is_some() } else { card.was_shown() };
                if is_wanted {
                    pager.offer([place, card.life.card.0.abs(), card.life.card.0, 0], card);
                }
            }
            let (cards, page) = pager.finish(|card| then.card(study, card))?;
            then.finish(study, cards, page, LIST_BYTES)
        })
    }

    /// For showing as a board: every list, with its first `most` cards.
    pub fn past_board(
        &self,
        caller: &Caller<'_>,
        board: &str,
        source: Source,
        at: &str,
        most: usize,
    ) -> Result<Answer<Snapshot>> {
        self.look_back(caller, Some(board), source, at, |study, mut then| {
            let (mut shown, mut cards, mut total) = (HashMap::<i64, usize>::new(), Vec::new(), 0);
            for (place, card) in then.tally(study).into_iter().filter(|(_, card)| card.was_shown()) {
                let count = shown.entry(place).or_default();
                (*count, total) = (*count + 1, total + 1);
                if *count <= most {
                    cards.push(then.card(study, card)?);
                }
            }
            then.finish(study, cards, Page { total, next_cursor: None }, usize::MAX)
        })
    }

    /// A bare date means the close of that day.
    fn look_back(
        &self,
        caller: &Caller<'_>,
        board: Option<&str>,
        source: Source,
        at: &str,
        answer: impl Fn(&Study<'_>, Then) -> Result<Snapshot>,
    ) -> Result<Answer<Snapshot>> {
        let now = self.now();
        let at = match When::parse(at, &now.zone).map_err(|error| error.about("at"))? {
            when if when.begins(&now.zone) > now.at => {
                return Err(Error::invalid(format!("at must be in the past, and it is now {}", now.at)));
            }
            When::At(at) => at,
            day => day.ends(&now.zone).plus(-1),
        };
        let scope = Scope { board: board.map(str::to_owned), ..Scope::default() };
        self.study(
            caller,
            &scope,
            &now,
            Cards::All,
            Need { mirror_will_do: source == Source::Mirror, ..EVERYTHING },
            |study| answer(study, Then::new(study, at.min(study.now.at))?),
        )
    }
}

/// A snapshot in the making.
struct Then {
    at: Time,
    /// All of them, in board order.
    lists: Vec<PastList>,
    places: HashMap<ListId, usize>,
    /// The lists to show even if they were empty.
    open: HashSet<ListId>,
    uncertain: usize,
    changes: BTreeMap<Difference, usize>,
}

impl Then {
    fn new(study: &Study<'_>, at: Time) -> Result<Self> {
        let (mut lists, mut open) = (Vec::new(), HashSet::new());
        for asked in &study.asking.boards {
            let marks = study.asking.marks(asked)?;
            open.extend(lists_at(&asked.board, &marks, at).into_iter().filter(|list| !list.gone).map(|list| list.id));
            for list in &asked.board.lists {
                let mut later = marks.of_lists().iter().filter(|mark| mark.list == list.id && mark.at > at);
                let renamed = later.find(|mark| mark.kinds.has(Kinds::LIST_RENAMED));
                let renamed = renamed.map(|mark| study.asking.tx.event(mark.id)).transpose()?;
                let name = renamed.and_then(|(_, detail)| name_in(&detail.old?)).unwrap_or_else(|| short(&list.name));
                let board = study.asking.board_name(asked);
                lists.push(PastList { id: list.id, name, board, card_count: 0, card_count_now: 0 });
            }
        }
        let places = lists.iter().map(|list| list.id).zip(0..).collect();
        Ok(Self { at, lists, places, open, uncertain: 0, changes: BTreeMap::new() })
    }

    /// Counts every card, and gives each the place of its list; those with none come last.
    fn tally<'a>(&mut self, study: &'a Study<'_>) -> Vec<(i64, Past<'a>)> {
        let at = self.at;
        let count = |card: Past<'a>| {
            let place = card.list().and_then(|list| self.places.get(&list).copied());
            place.into_iter().for_each(|place| self.lists[place].card_count += 1);
            let now = self.places.get(&card.now.list).filter(|_| card.now.is_shown());
            now.into_iter().for_each(|place| self.lists[*place].card_count_now += 1);
            self.uncertain += usize::from(card.doubt.is_some() && card.was_shown());
            card.difference().into_iter().for_each(|difference| *self.changes.entry(difference).or_default() += 1);
            (place.unwrap_or(self.lists.len()) as i64, card)
        };
        study.timeline.snapshot(at).map(count).collect()
    }

    fn card(&self, study: &Study<'_>, past: Past<'_>) -> Result<PastCard> {
        let (mut card, list) = (study.card(past.life)?, past.list());
        if past.was_shown() {
            let later = study.asking.tx.card_edits_after(past.life.card, self.at)?;
            card.title = later.iter().find_map(|old| name_in(old)).unwrap_or(card.title);
        }
        let is_elsewhere = past.now.is_shown() && list != Some(past.now.list);
        Ok(PastCard {
            card,
            list,
            status: list.and_then(|list| self.places.get(&list)).map(|place| self.lists[*place].name.clone()),
            completed: flag(past.then.is_some_and(|then| then.completed)),
            uncertain: past.doubt,
            since: past.difference(),
            status_now: is_elsewhere.then(|| study.list_name(past.life, past.now.list)),
        })
    }

    fn finish(mut self, study: &Study<'_>, cards: Vec<PastCard>, page: Page, list_bytes: usize) -> Result<Snapshot> {
        self.lists.retain(|list| list.card_count > 0 || self.open.contains(&list.id));
        let count = self.lists.len();
        let lists = fitting(self.lists.into_iter().map(Ok), list_bytes)?;
        Ok(Snapshot {
            at: self.at,
            first_card_at: study.timeline.begins,
            more_lists: Some(count - lists.len()).filter(|more| *more > 0),
            lists,
            uncertain_cards: self.uncertain,
            changes_since: self.changes,
            cards,
            page,
            coverage: study.asking.coverage(Span { from: self.at, to: Time::MAX }),
        })
    }
}

/// The name among an event's old values.
fn name_in(old: &str) -> Option<String> {
    json_object(Some(old))?.get("name")?.as_str().map(short)
}
