//! All that the charts draw, from one view of the store.

use std::collections::HashSet;

use jiff::civil::Date;
use kanbridge_model::flow::{Band, Calendar, Delivery, Unit};
use kanbridge_model::{Category, Error, Result, Span, Time, WindowArgs};
use kanbridge_trackers::formats::sheet;

use super::{
    Basis, CardRef, Cards, Duration, EVERYTHING, Forecast, ForecastArgs, InProgress, MOST_WEEKS, Percentiles, Study,
};
use crate::read::Answer;
use crate::view::short;
use crate::{Caller, Service};

const USUAL_DAYS: i32 = 90;
/// A longer window has its cumulative flow by week, and then by month.
const MOST_STEPS: i64 = 400;

#[derive(Debug, Default, Clone)]
pub struct InsightsArgs {
    /// Its scope holds for every chart.
    pub forecast: ForecastArgs,
    /// With none, the last 90 days; or, if no card moved in them, the unbroken history up to the last move.
    pub window: WindowArgs,
    /// How many cards each chart names: the latest to finish and the oldest in progress.
    pub most_cards: usize,
}

#[derive(Debug)]
pub struct Insights {
    pub first: Date,
    pub last: Date,
    pub flow: CumulativeFlow,
    pub cycle_time: Percentiles<Duration>,
    pub lead_time: Percentiles<Duration>,
    /// Those with a cycle time, newest first.
    pub finished: Vec<Finished>,
    pub weeks: Vec<Week>,
    /// At the end of the window.
    pub wip: usize,
    pub in_progress: Vec<InProgress>,
    /// The lists of those cards, in board order.
    pub in_progress_lists: Vec<String>,
    pub forecast: Forecast,
    pub basis: Basis,
}

#[derive(Debug)]
pub struct CumulativeFlow {
    /// Each count is taken at the close of one of these.
    pub days: Vec<Date>,
    /// From the first list to the last.
    pub layers: Vec<Layer>,
}

#[derive(Debug, Clone)]
pub struct Layer {
    pub name: String,
    /// `None` for cards whose list is unknown.
    pub category: Option<Category>,
    pub counts: Vec<usize>,
}

#[derive(Debug)]
pub struct Finished {
    pub card: CardRef,
    pub day: Date,
    pub cycle: Duration,
}

#[derive(Debug)]
pub struct Week {
    pub monday: Date,
    pub finished: usize,
    /// The window or the present cuts it short, or some of its history is missing.
    pub partial: bool,
}

/// A chart's table as a file that is safe to open in a spreadsheet.
pub fn csv(rows: impl Iterator<Item = Vec<String>>) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    sheet::write_rows(rows, &mut file).map_err(|error| Error::invalid(error.to_string())).map(|()| file)
}

impl Service {
    pub fn insights(&self, caller: &Caller<'_>, args: &InsightsArgs) -> Result<Answer<Insights>> {
        let now = self.now();
        let (question, asked) = (args.forecast.question(&now)?, args.window.resolve(None, &now)?);
        self.study(caller, &args.forecast.scope, &now, Cards::Work, EVERYTHING, |study| {
            let now = study.now;
            let window = if asked == Span::ALL { study.usual_window() } else { asked };
            let lived = study.lived(window);
            let last = lived.to.plus(-1).date(&now.zone);
            let first = lived.from.date(&now.zone).clamp(Unit::Week.first_day(last, 1 - MOST_WEEKS), last);
            let mut measures = study.timeline.finished(window, now);
            measures.deliveries.sort_unstable_by_key(|card| std::cmp::Reverse((card.at, card.life.card)));
            let weeks = Calendar::new(Unit::Week, first, last, &now.zone);
            let weeks = weeks.periods().zip(measures.throughput(&weeks)).map(|((monday, span), finished)| {
                let partial = span.within(window.until(now.at)) != span || !study.timeline.covers(span);
                Week { monday, finished, partial }
            });
            let end = study.end_of(window);
            let mut ageing: Vec<_> = study.timeline.in_progress(&end).collect();
            ageing.sort_unstable_by_key(|card| (card.started, card.life.card));
            let shown = &ageing[..ageing.len().min(args.most_cards)];
            let mut names = HashSet::new();
            let lists = study
                .lists()
                .filter(|(_, list)| shown.iter().any(|card| card.list == list.id) && names.insert(&list.name));
            let finished = measures.deliveries.iter().filter_map(|card| study.finished(card).transpose());
            Ok(Insights {
                first,
                last,
                flow: study.cumulative_flow(first, last),
                cycle_time: Percentiles::of(measures.deliveries.iter().filter_map(|card| card.cycle)),
                lead_time: Percentiles::of(measures.deliveries.iter().filter_map(|card| card.lead)),
                finished: finished.take(args.most_cards).collect::<Result<_>>()?,
                weeks: weeks.collect(),
                wip: ageing.len(),
                in_progress: shown.iter().map(|card| study.in_progress(*card)).collect::<Result<_>>()?,
                in_progress_lists: lists.map(|(_, list)| short(&list.name)).collect(),
                forecast: study.forecast(question.about_open_cards(study)),
                basis: study.basis(window, measures.left_out.clone()),
            })
        })
    }
}

impl Study<'_> {
    fn usual_window(&self) -> Span {
        let from = Time::start_of(Unit::Day.first_day(self.now.date(), 1 - USUAL_DAYS), &self.now.zone);
        let last_moves = self.timeline.lives.iter().filter_map(|life| life.until(self.now.at).last());
        match last_moves.map(|stay| stay.from).max() {
            Some(last) if last < from => Span { from: self.timeline.gaps.complete_since(last), to: last.plus(1) },
            _ => Span { from, to: Time::MAX },
        }
    }

    fn finished(&self, card: &Delivery<'_>) -> Result<Option<Finished>> {
        let Some(cycle) = card.cycle else { return Ok(None) };
        Ok(Some(Finished { card: self.card(card.life)?, day: card.at.date(&self.now.zone), cycle: cycle.into() }))
    }

    fn cumulative_flow(&self, first: Date, last: Date) -> CumulativeFlow {
        let (zone, days) = (&self.now.zone, last.duration_since(first).as_hours() / 24);
        let steps = [(Unit::Day, 1), (Unit::Week, 7)].into_iter().find(|(_, length)| days / length < MOST_STEPS);
        let calendar = Calendar::new(steps.map_or(Unit::Month, |(unit, _)| unit), first, last, zone);
        let end = Time::start_of(Unit::Day.first_day(last, 1), zone).plus(-1).min(self.now.at);
        let mut bands = self.timeline.cumulative_flow(&calendar, end);
        let lists = self.lists().map(|(asked, list)| {
            let board = self.asking.board_name(asked).map(|board| format!("{board}: ")).unwrap_or_default();
            (Band::List(list.id), board + &short(&list.name), Some(list.category))
        });
        let unknown = (Band::Unknown, "List unknown".to_owned(), None);
        let completed = (Band::Completed, "Completed in another list".to_owned(), Some(Category::Done));
        let mut layers: Vec<_> = [unknown, completed].into_iter().chain(lists).collect();
        layers.sort_by_key(|(.., category)| (*category == Some(Category::Done), *category));
        CumulativeFlow {
            days: calendar.periods().map(|(_, span)| span.to.plus(-1).min(end).date(zone)).collect(),
            layers: layers
                .into_iter()
                .filter_map(|(band, name, category)| Some(Layer { name, category, counts: bands.remove(&band)? }))
                .collect(),
        }
    }
}
