//! The figures behind each chart, which the page shows as a table and hands out as CSV.

use kanbridge_service::board_page::Scene;
use kanbridge_service::flow::{CardRef, Insights};
use maud::{Markup, html};

use super::{Chart, delivery};
use crate::view::links::card_url;
use crate::view::wording;

pub(crate) struct Table<'a> {
    headings: Vec<&'a str>,
    /// A row about a card begins with that card.
    rows: Vec<(Option<&'a CardRef>, Vec<String>)>,
}

impl<'a> Table<'a> {
    pub(crate) fn of(chart: Chart, scene: &Scene, insights: &'a Insights) -> Self {
        macro_rules! cells {
            ($($cell:expr),+) => { vec![$($cell.to_string()),+] };
        }
        let yes_or_no = |is_so: bool| if is_so { "yes" } else { "no" };
        let (headings, rows) = match chart {
            Chart::CumulativeFlow => {
                let (days, layers) = (&insights.flow.days, &insights.flow.layers);
                let row = |day: usize| {
                    [cells![days[day]], layers.iter().map(|layer| layer.counts[day].to_string()).collect()].concat()
                };
                let headings = ["Day"].into_iter().chain(layers.iter().map(|layer| &*layer.name)).collect();
                (headings, (0..days.len()).map(|day| (None, row(day))).collect())
            }
            Chart::CycleTime => {
                let rows = insights
                    .finished
                    .iter()
                    .map(|row| (Some(&row.card), cells![row.day, row.cycle.days, row.cycle.hours.0]));
                (vec!["Card", "Finished", "Days", "Hours"], rows.collect())
            }
            Chart::Ageing => {
                let rows = insights.in_progress.iter().map(|row| {
                    let (started, known) = (row.started_at.date(&scene.now.zone), yes_or_no(row.at_least.is_none()));
                    (Some(&row.card), cells![row.status, started, known, row.age.days, row.age.hours.0])
                });
                (vec!["Card", "List", "Started", "Start known", "Days", "Hours"], rows.collect())
            }
            Chart::Throughput => {
                let rows = insights
                    .weeks
                    .iter()
                    .map(|week| (None, cells![week.monday, week.finished, yes_or_no(!week.partial)]));
                (vec!["Week of", "Finished", "Whole week"], rows.collect())
            }
            Chart::Forecast => {
                let chances = insights.forecast.when.iter().flat_map(|when| delivery::chances(when, &scene.now));
                (vec!["Done by", "Chance, %"], chances.map(|(day, percent)| (None, cells![day, percent])).collect())
            }
        };
        Self { headings, rows }
    }

    /// Headings first. A card takes two cells, its id and its title.
    pub(crate) fn into_records(self) -> impl Iterator<Item = Vec<String>> {
        let id = (self.headings.first() == Some(&"Card")).then_some("Id");
        let headings = id.into_iter().chain(self.headings).map(str::to_owned).collect();
        let record = |(card, cells): (Option<&CardRef>, Vec<String>)| {
            card.into_iter().flat_map(|card| [card.id.clone(), card.title.clone()]).chain(cells).collect()
        };
        [headings].into_iter().chain(self.rows.into_iter().map(record))
    }

    pub(super) fn markup(&self, scene: &Scene, title: &str) -> Markup {
        html! {
            div.figures-table tabindex="0" role="group" aria-label={ "Table: " (title) } {
                table {
                    thead { tr { @for heading in &self.headings { th scope="col" { bdi { (heading) } } } } }
                    tbody {
                        @for (card, cells) in &self.rows {
                            tr {
                                @if let Some(card) = card { td { a href=(card_url(scene, &card.id)) dir="auto" { (wording::title(&card.title)) } } }
                                @for cell in cells { td { (cell) } }
                            }
                        }
                    }
                }
            }
        }
    }
}
