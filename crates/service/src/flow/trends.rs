//! Week over week, or month over month.

use kanbridge_model::flow::{Activity, Calendar, Distribution, Unit};
use kanbridge_model::{Error, Result, Span, Time, When};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Basis, Cards, Duration, EVERYTHING, Percentiles, Scope, Study, hours};
use crate::page::{Page, Pager};
use crate::read::Answer;
use crate::view::{Number, flag, short};
use crate::{Caller, PageArgs, Service};

const USUAL_WEEKS: u32 = 8;
const MOST_PERIODS: u32 = 104;
const LIST_BYTES: usize = 9000;

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
pub struct TrendsArgs {
    #[serde(flatten)]
    pub scope: Scope,
    pub weeks: Option<u32>,
    pub months: Option<u32>,
    #[serde(flatten)]
    pub page: PageArgs,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Trends {
    pub unit: Unit,
    /// Oldest first. The last is the one that is running.
    pub periods: Vec<Period>,
    /// The last complete period against the one before.
    pub change: Comparison,
    pub lists: Vec<ListTrend>,
    #[serde(flatten)]
    pub page: Page,
    #[serde(flatten)]
    pub basis: Basis,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Period {
    pub from: When,
    /// It is not over yet.
    pub partial: Option<bool>,
    pub history_missing: Option<bool>,
    pub moves: usize,
    pub arrivals: usize,
    pub completions: usize,
    /// At its close.
    pub wip: usize,
    pub cycle_time: CycleTime,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CycleTime {
    pub n: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub low_data: Option<bool>,
    pub p50: Option<Duration>,
    pub p85: Option<Duration>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    pub previous: When,
    pub latest: When,
    pub moves: Change,
    pub arrivals: Change,
    pub completions: Change,
    pub wip: Change,
    pub cycle_hours_p50: Change,
    pub cycle_hours_p85: Change,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Change {
    pub previous: Option<Number>,
    pub latest: Option<Number>,
    pub difference: Option<Number>,
    /// Null from zero or null.
    pub percent: Option<Number>,
}

/// Each row has one value for each period.
#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListTrend {
    pub list: String,
    pub board: Option<String>,
    /// A row of nothing but zeros is left out.
    pub moves_in: Option<Vec<usize>>,
    pub moves_out: Option<Vec<usize>>,
    pub arrivals: Option<Vec<usize>>,
    pub completions: Option<Vec<usize>>,
    pub wip: Option<Vec<usize>>,
    /// The median time in the list of the cards that left it, and how many did.
    pub hours_p50: Option<Vec<Option<Number>>>,
    pub hours_n: Option<Vec<usize>>,
}

impl TrendsArgs {
    fn periods(&self) -> Result<(Unit, i32)> {
        let (unit, count) = match (self.weeks, self.months) {
            (Some(_), Some(_)) => return Err(Error::invalid("give only one of weeks and months")),
            (_, Some(months)) => (Unit::Month, months),
            (weeks, None) => (Unit::Week, weeks.unwrap_or(USUAL_WEEKS)),
        };
        if !(1..=MOST_PERIODS).contains(&count) {
            return Err(Error::invalid(format!("{unit}s must be from 1 to {MOST_PERIODS}, not {count}")));
        }
        // The comparison needs two complete periods.
        Ok((unit, count.max(2).cast_signed()))
    }
}

impl Service {
    pub fn trends(&self, caller: &Caller<'_>, args: &TrendsArgs) -> Result<Answer<Trends>> {
        let (now, (unit, complete)) = (self.now(), args.periods()?);
        let first = unit.first_day(now.date(), -complete);
        let calendar = Calendar::new(unit, first, now.date(), &now.zone);
        self.study(caller, &args.scope, &now, Cards::Work, EVERYTHING, |study| {
            let mut pager = Pager::new(&args.page)?.within(LIST_BYTES);
            let mut trends = study.timeline.trends(&calendar, study.now);
            for (place, (asked, list)) in (0..).zip(study.lists()) {
                if let Some(periods) = trends.lists.remove(&list.id) {
                    pager.offer([place, 0, 0, 0], (asked, list, periods));
                }
            }
            let (lists, page) = pager.finish(|(asked, list, periods)| {
                Ok(list_trend(short(&list.name), study.asking.board_name(asked), &periods))
            })?;
            let periods: Vec<Period> = calendar
                .periods()
                .zip(&trends.overall)
                .map(|((day, span), all)| study.period(When::Day(day), span, all))
                .collect();
            let change = Comparison::of(&periods[periods.len() - 3], &periods[periods.len() - 2]);
            let basis = study.basis(Span { from: Time::start_of(first, &now.zone), to: Time::MAX }, trends.left_out);
            Ok(Trends { unit, periods, change, lists, page, basis })
        })
    }
}

impl Study<'_> {
    fn period(&self, from: When, span: Span, activity: &Activity) -> Period {
        let Percentiles { n, low_data, p50, p85, .. } = Percentiles::of(activity.cycle_times.iter().copied());
        Period {
            from,
            partial: flag(span.contains(self.now.at)),
            history_missing: flag(!self.timeline.covers(span)),
            moves: activity.moves_in,
            arrivals: activity.arrivals,
            completions: activity.completions,
            wip: activity.wip,
            cycle_time: CycleTime { n, low_data, p50, p85 },
        }
    }
}

fn list_trend(list: String, board: Option<String>, periods: &[Activity]) -> ListTrend {
    let row = |count: fn(&Activity) -> usize| {
        periods.iter().any(|one| count(one) > 0).then(|| periods.iter().map(count).collect())
    };
    let median = |one: &Activity| one.list_times.iter().copied().collect::<Distribution>().at_most(50).map(hours);
    let hours_n = row(|one| one.list_times.len());
    ListTrend {
        list,
        board,
        moves_in: row(|one| one.moves_in),
        moves_out: row(|one| one.moves_out),
        arrivals: row(|one| one.arrivals),
        completions: row(|one| one.completions),
        wip: row(|one| one.wip),
        hours_p50: hours_n.is_some().then(|| periods.iter().map(median).collect()),
        hours_n,
    }
}

impl Comparison {
    fn of(previous: &Period, latest: &Period) -> Self {
        let change = |value: &dyn Fn(&Period) -> Option<f64>| {
            let both = value(previous).zip(value(latest));
            Change {
                previous: value(previous).map(Number),
                latest: value(latest).map(Number),
                difference: both.map(|(previous, latest)| Number::total(latest - previous)),
                percent: both
                    .filter(|(previous, _)| *previous != 0.0)
                    .map(|(previous, latest)| Number(((latest - previous) / previous * 1000.0).round() / 10.0)),
            }
        };
        Self {
            previous: previous.from,
            latest: latest.from,
            moves: change(&|period| Some(period.moves as f64)),
            arrivals: change(&|period| Some(period.arrivals as f64)),
            completions: change(&|period| Some(period.completions as f64)),
            wip: change(&|period| Some(period.wip as f64)),
            cycle_hours_p50: change(&|period| period.cycle_time.p50.map(|time| time.hours.0)),
            cycle_hours_p85: change(&|period| period.cycle_time.p85.map(|time| time.hours.0)),
        }
    }
}
