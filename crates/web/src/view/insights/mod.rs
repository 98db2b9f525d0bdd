//! The Insights page: five charts, each with its table, and a plain account of what they rest on.

mod cumulative;
mod delivery;
mod dots;
mod plot;
mod table;

use kanbridge_model::TagKind;
use kanbridge_service::board_page::Scene;
use kanbridge_service::flow::{Basis, Duration, Insights, Percentiles};
use maud::{Markup, html};
pub(super) use plot::long_date;
use serde::Deserialize;
pub(crate) use table::Table;

use super::filters::{select, tag_options};
use super::shell::{Page, top_bar};
use super::wording::{capitalised, count, counted};
use crate::insights::Choices;

const WINDOWS: [(&str, &str); 4] =
    [("30", "Last 30 days"), ("90", "Last 90 days"), ("365", "Last year"), ("36500", "All time")];

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub(crate) enum Chart {
    #[serde(rename = "cumulative-flow.csv")]
    CumulativeFlow,
    #[serde(rename = "cycle-time.csv")]
    CycleTime,
    #[serde(rename = "ageing.csv")]
    Ageing,
    #[serde(rename = "throughput.csv")]
    Throughput,
    #[serde(rename = "forecast.csv")]
    Forecast,
}

/// Each with its id and title.
const CHARTS: [(Chart, &str, &str); 5] = [
    (Chart::CumulativeFlow, "cumulative-flow", "Cumulative flow"),
    (Chart::CycleTime, "cycle-time", "Cycle time"),
    (Chart::Ageing, "ageing", "Ageing work"),
    (Chart::Throughput, "throughput", "Weekly throughput"),
    (Chart::Forecast, "forecast", "Forecast"),
];

/// `query` is the page's own, which its CSV links repeat.
pub(crate) fn page(scene: &Scene, insights: &Insights, choices: &Choices, query: &str) -> Markup {
    let title = format!("Insights: {}", scene.board.name);
    let page = Page { title: &title, scene: Some(scene), bundle: &crate::assets::INSIGHTS };
    page.around(html! {
        (top_bar(Some(scene), "/insights", html! { span.grow {} }))
        section.tool-bar aria-label="Filters" { (form(scene, choices)) }
        (super::board::outage(scene))
        (charts(scene, insights, Some((choices, query))))
    })
}

/// Without `controls`, there is no form to fill in and no file to download.
pub(crate) fn charts(scene: &Scene, insights: &Insights, controls: Option<(&Choices, &str)>) -> Markup {
    html! {
        main #insights {
            (headline(insights))
            @for (chart, id, title) in CHARTS {
                @let drawing = draw(chart, scene, insights);
                section.chart id=(id) aria-label=(title) {
                    header.row.wraps {
                        h2.grow { (title) }
                        @if let (Chart::Forecast, Some((choices, _))) = (chart, controls) { (question(scene, insights, choices)) }
                        @if let (Ok(_), Some((_, query))) = (&drawing, controls) {
                            a.button.small href={ "/insights/" (id) ".csv?" (query) } download aria-label={ (title) " as CSV" } { "CSV" }
                        }
                    }
                    @match drawing {
                        Ok(drawing) => {
                            p.muted { (caption(chart, insights)) }
                            (drawing)
                            details { summary { "Table" } (Table::of(chart, scene, insights).markup(scene, title)) }
                        }
                        Err(why) => p.empty { (why) },
                    }
                }
            }
            (basis(scene, &insights.basis))
        }
    }
}

/// Fails with why there is nothing to draw.
fn draw(chart: Chart, scene: &Scene, insights: &Insights) -> Result<Markup, String> {
    let declined = capitalised(insights.forecast.declined.as_deref().unwrap_or_default()) + ".";
    let (drawing, why) = match chart {
        Chart::CumulativeFlow => (cumulative::chart(&insights.flow), "The board had no cards in this period."),
        Chart::CycleTime => (dots::cycle_times(scene, insights), "No card with a known start finished in this period."),
        Chart::Ageing => (dots::ages(scene, insights), "No card is in progress."),
        Chart::Throughput => (delivery::throughput(&insights.weeks), "No card finished in this period."),
        Chart::Forecast => (delivery::forecast(&insights.forecast, &scene.now), &*declined),
    };
    drawing.ok_or_else(|| why.to_owned())
}

fn caption(chart: Chart, insights: &Insights) -> String {
    let when = |is_so: bool, words: &str| if is_so { words.to_owned() } else { String::new() };
    let cut = |shown: usize, all: usize, which: &str| {
        when(shown < all, &format!(" Showing the {} {which} of {}.", count(shown), count(all)))
    };
    match chart {
        Chart::CumulativeFlow => "Cards in each list at the close of the day.".into(),
        Chart::CycleTime => {
            let cut = cut(insights.finished.len(), insights.cycle_time.n, "latest");
            format!("Days from start to finish, one dot a card.{cut}")
        }
        Chart::Ageing => {
            let hollow = when(
                insights.in_progress.iter().any(|card| card.at_least.is_some()),
                " A hollow dot is at least that old.",
            );
            let lines = when(insights.cycle_time.n > 0, " The lines are finished cards' cycle times.");
            format!(
                "Days since each card in progress started.{lines}{hollow}{}",
                cut(insights.in_progress.len(), insights.wip, "oldest")
            )
        }
        Chart::Throughput => {
            format!(
                "Cards finished each week.{}",
                when(insights.weeks.iter().any(|week| week.partial), " A hollow bar is part of a week.")
            )
        }
        Chart::Forecast => {
            let (forecast, sample) = (&insights.forecast, &insights.forecast.sample);
            format!(
                "{}From {} trials on the {} finished in {}.{}",
                forecast
                    .when
                    .as_ref()
                    .map_or(String::new(), |when| format!("When {} will be done. ", counted(when.cards, "card"))),
                count(forecast.trials),
                count(sample.finished),
                counted(sample.days, "recent day"),
                when(forecast.low_data.is_some(), " That is a small sample."),
            )
        }
    }
}

fn headline(insights: &Insights) -> Markup {
    let time = |name: &str, times: &Percentiles<Duration>| {
        html! {
            div {
                dt { (name) ", 85% within" }
                dd { (times.p85.map_or("–".into(), |time| counted(time.days as usize, "day"))) }
                dd.muted {
                    @if let Some(median) = times.p50 { "Half within " (counted(median.days as usize, "day")) " · " }
                    (counted(times.n, "card")) @if times.n > 0 && times.low_data.is_some() { ", a small sample" }
                }
            }
        }
    };
    html! {
        dl.headline {
            div {
                dt { "Finished" }
                dd { (count(insights.weeks.iter().map(|week| week.finished).sum())) }
                dd.muted {
                    @if insights.first == insights.last { "On " } @else { (long_date(insights.first)) " to " }
                    (long_date(insights.last))
                }
            }
            (time("Cycle time", &insights.cycle_time))
            (time("Lead time", &insights.lead_time))
            div { dt { "In progress" } dd { (count(insights.wip)) } dd.muted { "On " (long_date(insights.last)) } }
        }
    }
}

fn form(scene: &Scene, choices: &Choices) -> Markup {
    let filter = |name: &str, any: &str, kinds: &[TagKind], chosen: &Option<String>| {
        let has_any = scene.board.tags.iter().any(|tag| kinds.contains(&tag.kind) && !tag.gone);
        html! { @if has_any || chosen.is_some() { (select(name, any, tag_options(&scene.board, kinds, chosen.as_deref()))) } }
    };
    let days = choices.days.map(|days| days.to_string());
    html! {
        form #choices .filters.wraps {
            input type="hidden" name="board" value=(scene.reference);
            (select("days", "Latest activity", html! {
                @for (value, name) in WINDOWS { option value=(value) selected[days.as_deref() == Some(value)] { (name) } }
            }))
            (filter("member", "Any assignee", &[TagKind::Member], &choices.member))
            (filter("label", "Any label", &[TagKind::Label], &choices.label))
            (filter("group", "Any group", TagKind::GROUPS, &choices.group))
        }
    }
}

fn question(scene: &Scene, insights: &Insights, choices: &Choices) -> Markup {
    let tomorrow = scene.now.date().tomorrow().ok();
    html! {
        label.row.muted {
            "Cards"
            input form="choices" name="cards" type="number" min="1" max="1000000" value=[choices.cards]
                placeholder=[insights.forecast.when.as_ref().map(|when| when.cards)];
        }
        label.row.muted { "By" input form="choices" name="by" type="date" min=[tomorrow] value=[&choices.by]; }
        button.small form="choices" formaction="/insights#forecast" { "Forecast" }
    }
}

fn basis(scene: &Scene, basis: &Basis) -> Markup {
    let left = &basis.left_out;
    let reasons = [
        (left.never_started, "finished without starting, so no cycle time"),
        (left.start_unknown, "started at an unknown time, so no cycle time"),
        (left.creation_unknown, "made at an unknown time, so no lead time"),
        (left.finish_unknown, "finished at an unknown time"),
        (left.born_done, "made already done"),
        (left.abandoned, "archived, cancelled or deleted unfinished"),
        (left.templates, "templates or separators"),
    ];
    let names = |lists: &[String]| if lists.is_empty() { "none".to_owned() } else { lists.join(", ") };
    let day = |at: kanbridge_model::Time| long_date(at.date(&scene.now.zone));
    html! {
        section.chart #basis aria-label="What is counted" {
            h2 { "What is counted" }
            dl {
                dt { "Started lists" } dd dir="auto" { (names(&basis.started_lists)) }
                dt { "Done lists" } dd dir="auto" { (names(&basis.done_lists)) }
                @if let Some(guessed) = &basis.guessed_lists {
                    dt { "Guessed" } dd { bdi { (names(guessed)) } ". Set their categories in the board's list settings." }
                }
                @if reasons.iter().any(|(cards, _)| *cards > 0) {
                    dt { "Cards left out" }
                    dd { ul { @for (cards, why) in reasons { @if cards > 0 { li { (count(cards)) " " (why) } } } } }
                }
                @if let Some(gaps) = &basis.coverage.history_gaps {
                    dt { "History missing" }
                    dd { ul { @for gap in gaps {
                        li { (gap.since.map_or("Before ".into(), |since| day(since) + " to ")) (gap.before.map_or("now".into(), day)) }
                    } } }
                }
            }
        }
    }
}
