//! The two charts with a dot for each card: cycle time by the day it finished, and age by the list it is in.

use kanbridge_model::clip;
use kanbridge_service::board_page::Scene;
use kanbridge_service::flow::{CardRef, Duration, Insights, Percentiles};
use maud::{Markup, html};

use super::plot::{Days, Percent, Scale, long_date, plot};
use crate::view::links::card_url;
use crate::view::wording::{counted, title};

/// The height of a line of text, as a share of the plot.
const LABEL_HEIGHT: f64 = 6.5;
/// How many letters of lists' names fit under the plot.
const LABEL_LETTERS: usize = 48;

pub(super) fn cycle_times(scene: &Scene, insights: &Insights) -> Option<Markup> {
    let (days, cards) = (Days { first: insights.first, last: insights.last }, &insights.finished);
    let scale = scale(cards.iter().map(|card| card.cycle), &insights.cycle_time)?;
    let marks = html! {
        (percentile_lines(&insights.cycle_time, scale))
        @for same in cards.chunk_by(|a, b| a.day == b.day) {
            @for (place, card) in same.iter().enumerate() {
                @let before = same[..place].iter().filter(|other| other.cycle.days == card.cycle.days).count();
                @let detail = format!("{}, finished {}", length(card.cycle), long_date(card.day));
                g transform={ "translate(" (beside(before)) ")" } {
                    (dot(scene, &card.card, &detail, days.x(card.day), scale.y(card.cycle.days as usize), false))
                }
            }
        }
    };
    Some(plot("Each finished card's cycle time, by the day it finished", "Days", scale, &days.labels(), marks))
}

pub(super) fn ages(scene: &Scene, insights: &Insights) -> Option<Markup> {
    let (lists, cards) = (&insights.in_progress_lists, &insights.in_progress);
    let scale = scale(cards.iter().map(|card| card.age), &insights.cycle_time)?;
    let x = |list: usize, across: f64| Percent(100.0 * (list as f64 + across) / lists.len() as f64);
    let name =
        |(list, name): (usize, &String)| (x(list, 0.5), clip(name, (LABEL_LETTERS / lists.len()).max(2)).into_owned());
    let marks = html! {
        @for list in 1..lists.len() { line.grid x1=(x(list, 0.0)) x2=(x(list, 0.0)) y2="100%" {} }
        (percentile_lines(&insights.cycle_time, scale))
        @for (list, status) in lists.iter().enumerate() {
            @let own: Vec<_> = cards.iter().filter(|card| card.status == *status).collect();
            @for (place, card) in own.iter().enumerate() {
                @let at_least = card.at_least == Some(true);
                @let detail = format!("{}{}, now in {status}", if at_least { "At least " } else { "" }, length(card.age));
                // Steps of the golden ratio spread any number of dots evenly, with no slope to read into them.
                @let across = 0.15 + 0.7 * (0.5 + place as f64 * 0.618).fract();
                (dot(scene, &card.card, &detail, x(list, across), scale.y(card.age.days as usize), at_least))
            }
        }
    };
    let labels: Vec<_> = lists.iter().enumerate().map(name).collect();
    Some(plot("The age of each card in progress, by its list", "Days", scale, &labels, marks))
}

fn scale(times: impl Iterator<Item = Duration>, percentiles: &Percentiles<Duration>) -> Option<Scale> {
    let longest = times.map(|time| time.days).max()?;
    Some(Scale::up_to(longest.max(percentiles.p95.map_or(0, |time| time.days)) as usize))
}

/// In pixels: cards with the same day and length fan out to either side, so that each can be pointed at.
fn beside(others_before: usize) -> i64 {
    [0, 5, -5, 10, -10][others_before % 5]
}

fn length(time: Duration) -> String {
    format!("{} ({} h)", counted(time.days as usize, "day"), time.hours.0)
}

/// The table has the same links, so these stay out of the tab order.
fn dot(scene: &Scene, card: &CardRef, detail: &str, x: Percent, y: Percent, is_hollow: bool) -> Markup {
    html! {
        a href=(card_url(scene, &card.id)) tabindex="-1" aria-label=(title(&card.title)) data-tip={ (clip(title(&card.title), 120)) "\n" (detail) } {
            circle.hollow[is_hollow] cx=(x) cy=(y) r="4.5" {}
        }
    }
}

fn percentile_lines(times: &Percentiles<Duration>, scale: Scale) -> Markup {
    let lines = [(50, times.p50), (85, times.p85), (95, times.p95)].into_iter();
    let mut free = f64::MAX;
    let lines = lines.filter_map(|(percent, time)| {
        let (days, y) = time.map(|time| (time.days, scale.y(time.days as usize)))?;
        // Each label stands above the one before, however close their lines are.
        free = y.0.min(free - LABEL_HEIGHT);
        Some((percent, days, y, Percent(free)))
    });
    let lines: Vec<_> = lines.collect();
    html! {
        @for (percent, days, y, label) in lines {
            line class={ "percentile p" (percent) } x2="100%" y1=(y) y2=(y) {}
            text.percentile x="100%" dx="8" y=(label) { (percent) "%: " (days) " d" }
        }
    }
}
