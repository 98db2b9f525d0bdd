//! How long work took, how much was finished, and what is in progress.

use kanbridge_model::flow::{Ageing, Calendar, Measures, Unit};
use kanbridge_model::{Result, Span, Time, When, WindowArgs};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Basis, CardRef, Cards, Duration, EVERYTHING, MOST_WEEKS, Percentiles, Scope, Study, hours};
use crate::page::{Page, Pager, fitting};
use crate::read::{Answer, Range};
use crate::view::{Number, flag, short, some};
use crate::{Caller, PageArgs, Service};

const USUAL_DAYS: f64 = 90.0;
const MOST_DAILY: i64 = 120;

const CARD_BYTES: usize = 7000;
const LIST_BYTES: usize = 3000;

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
pub struct FlowMetricsArgs {
    #[serde(flatten)]
    pub scope: Scope,
    #[serde(flatten)]
    pub window: WindowArgs,
    #[serde(flatten)]
    pub page: PageArgs,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FlowMetrics {
    pub requested_range: Range,
    pub cycle_time: Percentiles<Duration>,
    pub lead_time: Percentiles<Duration>,
    pub throughput: Throughput,
    /// Cards in progress at the end of the window.
    pub wip: usize,
    /// Those cards, oldest first.
    pub in_progress: Vec<InProgress>,
    #[serde(flatten)]
    pub page: Page,
    pub hours_in_list: Vec<HoursInList>,
    /// How many lists there was no room for.
    pub more_lists: Option<usize>,
    #[serde(flatten)]
    pub basis: Basis,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Throughput {
    pub total: usize,
    /// Left out for a window of more than 120 days.
    pub daily: Option<Counts>,
    pub weekly: Option<Counts>,
    /// Given when the window holds no finish.
    pub last_finished_at: Option<Time>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub struct Counts {
    /// The day of the first count.
    pub from: When,
    pub counts: Vec<usize>,
    /// The periods that the window or the present cuts short.
    pub partial: Option<Vec<When>>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InProgress {
    #[serde(flatten)]
    pub card: CardRef,
    pub status: String,
    pub started_at: Time,
    pub age: Duration,
    /// It was already in progress when first seen, so it may be older.
    pub at_least: Option<bool>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HoursInList {
    pub list: String,
    pub board: Option<String>,
    #[serde(flatten)]
    pub per_card: Percentiles<Number>,
    pub total: Number,
    /// Cards left out because they came or went at an unknown time.
    pub undated: Option<usize>,
}

impl Service {
    pub fn flow_metrics(&self, caller: &Caller<'_>, args: &FlowMetricsArgs) -> Result<Answer<FlowMetrics>> {
        let now = self.now();
        let window = args.window.resolve(Some(USUAL_DAYS), &now)?;
        self.study(caller, &args.scope, &now, Cards::Work, EVERYTHING, |study| {
            let mut pager = Pager::new(&args.page)?.within(CARD_BYTES);
            let now = study.now;
            let end = study.end_of(window);
            study
                .timeline
                .in_progress(&end)
                .for_each(|card| pager.offer([card.started.0, card.life.card.0, 0, 0], card));
            let (in_progress, page) = pager.finish(|card| study.in_progress(card))?;
            let (hours_in_list, more_lists) = study.hours_in_lists(window)?;
            let measures = study.timeline.finished(window, now);
            Ok(FlowMetrics {
                requested_range: window.into(),
                cycle_time: Percentiles::of(measures.deliveries.iter().filter_map(|card| card.cycle)),
                lead_time: Percentiles::of(measures.deliveries.iter().filter_map(|card| card.lead)),
                throughput: study.throughput(&measures, window),
                wip: page.total,
                in_progress,
                page,
                hours_in_list,
                more_lists,
                basis: study.basis(window, measures.left_out),
            })
        })
    }
}

impl Study<'_> {
    pub(super) fn in_progress(&self, card: Ageing<'_>) -> Result<InProgress> {
        Ok(InProgress {
            card: self.card(card.life)?,
            status: self.list_name(card.life, card.list),
            started_at: card.started,
            age: card.age.into(),
            at_least: flag(card.at_least),
        })
    }

    fn throughput(&self, measures: &Measures<'_>, window: Span) -> Throughput {
        let (lived, zone) = (self.lived(window), &self.now.zone);
        let counts = |unit: Unit| {
            let last = lived.to.plus(-1).date(zone);
            let first = lived.from.date(zone).max(Unit::Week.first_day(last, 1 - MOST_WEEKS));
            let calendar = Calendar::new(unit, first, last, zone);
            let partial = calendar.periods().filter(|(_, span)| span.within(window.until(self.now.at)) != *span);
            let partial = some(partial.map(|(day, _)| When::Day(day)).collect());
            Counts { from: When::Day(unit.first_day(first, 0)), counts: measures.throughput(&calendar), partial }
        };
        let is_short = lived.to.since(lived.from) <= MOST_DAILY * Time::DAY + Time::HOUR;
        Throughput {
            total: measures.deliveries.len(),
            daily: (!lived.is_empty() && is_short).then(|| counts(Unit::Day)),
            weekly: (!lived.is_empty()).then(|| counts(Unit::Week)),
            last_finished_at: if measures.deliveries.is_empty() { self.last_finish() } else { None },
        }
    }

    fn hours_in_lists(&self, window: Span) -> Result<(Vec<HoursInList>, Option<usize>)> {
        let times = self.timeline.time_in_lists(window, self.now.at);
        let rows = self.lists().filter_map(|(asked, list)| {
            let time = times.get(&list.id)?;
            Some(Ok(HoursInList {
                list: short(&list.name),
                board: self.asking.board_name(asked),
                per_card: Percentiles::in_hours(&time.times),
                total: hours(time.times.total()),
                undated: Some(time.undated).filter(|count| *count > 0),
            }))
        });
        let shown = fitting(rows, LIST_BYTES)?;
        let more = Some(times.len() - shown.len()).filter(|more| *more > 0);
        Ok((shown, more))
    }
}
