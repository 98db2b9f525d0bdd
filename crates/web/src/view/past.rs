//! The board at an earlier date, with what has since become of each card.

use jiff::civil::Date;
use kanbridge_model::flow::{Difference, Doubt};
use kanbridge_service::board_page::Scene;
use kanbridge_service::flow::{PastCard, Snapshot};
use maud::{Markup, html};

use super::icon;
use super::insights::long_date;
use super::links::card_url;
use super::shell::{Page, top_bar};
use super::wording::{capitalised, count, title};

pub(crate) fn page(scene: &Scene, then: &Snapshot) -> Markup {
    let (today, shown) = (scene.now.date(), then.at.date(&scene.now.zone));
    let first = then.first_card_at.map_or(today, |at| at.date(&scene.now.zone)).min(shown);
    let number = |day: Date| day.duration_since(first).as_hours() / 24;
    let title = format!("History: {}", scene.board.name);
    let page = Page { title: &title, scene: Some(scene), bundle: &crate::assets::HISTORY };
    page.around(html! {
        (top_bar(Some(scene), "/history", html! { span.grow {} }))
        form #when .tool-bar aria-label="Date shown" {
            input type="hidden" name="board" value=(scene.reference);
            label.row { "The board on" input type="date" name="at" value=(shown) max=(today) required; }
            input.grow type="range" max=(number(today)) value=(number(shown)) data-first=(first) aria-label="Date" aria-valuetext=(shown);
        }
        (super::board::outage(scene))
        (board(scene, then))
    })
}

pub(crate) fn board(scene: &Scene, then: &Snapshot) -> Markup {
    let placed: usize = then.lists.iter().map(|list| list.card_count).sum();
    let changes: Vec<String> =
        then.changes_since.iter().map(|(change, cards)| format!("{} {change}", count(*cards))).collect();
    html! {
        main #past {
            p.muted {
                b { (long_date(then.at.date(&scene.now.zone))) ". " }
                @if changes.is_empty() { "No card has moved since." } @else { "Since then: " (changes.join(", ")) "." }
                @if then.uncertain_cards > 0 { " History cannot place " (count(then.uncertain_cards)) " for sure." }
            }
            div.columns tabindex="0" role="group" aria-label="Lists" {
                @if then.page.total > placed {
                    (column(scene, html! {}, "List unknown", then.page.total - placed, then.cards.iter().filter(|card| card.list.is_none())))
                }
                @for list in &then.lists {
                    @let cards = then.cards.iter().filter(|card| card.list == Some(list.id));
                    (column(scene, icon::category(scene.board.category(list.id)), &list.name, list.card_count, cards))
                }
            }
        }
    }
}

fn column<'a>(
    scene: &Scene,
    icon: Markup,
    name: &str,
    total: usize,
    cards: impl Iterator<Item = &'a PastCard> + Clone,
) -> Markup {
    let more = total - cards.clone().count();
    html! {
        section.column aria-label=(name) {
            header { (icon) h2.clipped dir="auto" title=(name) { (name) } span.count.muted { (count(total)) } }
            ul.cards {
                @for card in cards { (tile(scene, card)) }
                @if more > 0 { li.more { (count(more)) " more" } }
            }
        }
    }
}

fn tile(scene: &Scene, card: &PastCard) -> Markup {
    let doubt = card.uncertain.map(|doubt| match doubt {
        Doubt::BeforeHistory => "Before its history begins",
        Doubt::HistoryGap => "Last known here; history has a gap",
        Doubt::UnrecordedChange => "Last known here; changed with no record",
        Doubt::MayNotHaveExisted => "May not have existed yet",
    });
    let since = match (&card.status_now, card.since) {
        (Some(list), _) => Some(format!("Now in {list}")),
        (None, since) => since.map(|since| capitalised(since.word()) + " since"),
    };
    html! {
        li.card {
            @if card.since == Some(Difference::Removed) {
                span dir="auto" { (title(&card.card.title)) }
            } @else {
                a.card-title href=(card_url(scene, &card.card.id)) dir="auto" { (title(&card.card.title)) }
            }
            @if doubt.is_some() || since.is_some() {
                div.chips {
                    @if let Some(doubt) = doubt { span.chip.warning { span.clipped { (doubt) } } }
                    @if let Some(since) = since { span.chip { bdi.clipped { (since) } } }
                }
            }
        }
    }
}
