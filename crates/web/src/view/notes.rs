//! What came of an action. The page shows a note beside the control or card where the action was taken.

use kanbridge_model::facts::Factors;
use kanbridge_model::{Error, Now, Outcome};
use kanbridge_service::board_page::Scene;
use kanbridge_service::import::ImportReport;
use kanbridge_service::read::{Suggestion, Suggestions};
use kanbridge_service::write::Written;
use maud::{Markup, html};
use serde_json::Value;

use super::dates;
use super::icon::Icon;
use super::links::{board_url, card_url};
use super::wording::{capitalised, count, counted, explained};

pub(crate) fn problem(error: &Error, scene: Option<&Scene>) -> Markup {
    let subtasks = error.details.get("openSubtasks").and_then(Value::as_array);
    let text = |subtask: &Value, key: &str| subtask[key].as_str().unwrap_or_default().to_owned();
    let body = html! {
        @if let Some((subtasks, scene)) = subtasks.zip(scene) {
            b { "Close its open subtasks first:" }
            ul {
                @for subtask in subtasks {
                    @let id = text(subtask, "id");
                    li { a href=(card_url(scene, &id)) data-opens-card { "#" (id) " " bdi { (text(subtask, "title")) } } }
                }
            }
        } @else {
            (explained(error))
        }
    };
    note("danger", None, body)
}

pub(crate) fn unreachable() -> Markup {
    note(
        "danger",
        None,
        html! { "The server did not answer, so this may not have been done. Try again when the page is live." },
    )
}

/// A change speaks for itself on the board, so there is a note only where some of it was not done.
pub(crate) fn written(written: &Written) -> Markup {
    let card = written.card.as_ref().and_then(|card| card.id.as_deref());
    let skipped = written.steps.iter().filter(|step| step.outcome == Outcome::Skipped);
    let mut reasons: Vec<&str> = skipped.filter_map(|step| step.details.get("reason")?.as_str()).collect();
    reasons.extend(written.reason.as_deref());
    reasons
        .extend((written.outcome == Outcome::Unverified).then_some("the change was sent, but could not be read back"));
    reasons.dedup();
    html! {
        @if reasons.is_empty() {
            span data-card=[card] {}
        } @else {
            (note("warning", card, html! { @for reason in reasons { p { (capitalised(reason)) } } }))
        }
    }
}

pub(crate) fn suggestion(Suggestions { cards, reason, .. }: &Suggestions, now: &Now) -> Markup {
    let Some(Suggestion { card, factors, .. }) = cards.first() else {
        return note("accent", None, html! { (capitalised(reason.as_deref().unwrap_or_default())) "." });
    };
    let Factors { due, priority, unblocks, started, age } = *factors;
    let deadline = card.due_date.map(|when| {
        format!("{} due {}", if when.ends(&now.zone) < now.at { "was" } else { "is" }, dates::day(when, now))
    });
    let mut reasons = [
        (due, deadline.unwrap_or_default()),
        (priority, format!("has {} priority", card.priority.unwrap_or_default())),
        (unblocks, "holds up other cards".into()),
        (started, "is already under way".into()),
        (age, "has been waiting a while".into()),
    ];
    reasons.sort_by_key(|(weight, _)| -weight);
    let reasons: Vec<&str> = reasons.iter().filter(|(weight, _)| *weight > 0).map(|(_, words)| &**words).collect();
    let why = match &reasons[..] {
        [] => "is the first card that is ready".into(),
        [only] => (*only).to_owned(),
        [first @ .., last] => format!("{} and {last}", first.join(", ")),
    };
    note("accent", card.id.as_deref(), html! { b { "Suggested next." } " It " (why) "." })
}

pub(crate) fn imported(report: &ImportReport) -> Markup {
    let left_out: Vec<String> = report.left_out.iter().map(|(what, count)| format!("{what} ({count})")).collect();
    let body = html! {
        p {
            @if report.created {
                "Imported " (counted(report.cards, "card")) " in " (counted(report.lists, "list")) "."
            } @else {
                "Added " (counted(report.cards_added, "card")) ", updated " (count(report.cards_updated))
                " and removed " (count(report.cards_removed)) "."
            }
        }
        @if !report.local_edits_kept.is_empty() { p { "Kept " (counted(report.local_edits_kept.len(), "edit")) " made here." } }
        @for note in &report.notes { p { (note) } }
        @if !report.history_complete { p { "The file holds only part of the board's history." } }
        @if !left_out.is_empty() { p { "Left out: " (left_out.join(", ")) "." } }
        p { a href=(board_url("/", &report.board)) { b { "Open " bdi { (report.board) } } } }
    };
    note("success", None, body)
}

fn note(tone: &str, card: Option<&str>, body: Markup) -> Markup {
    html! {
        div class={ "note " (tone) } role=(if tone == "danger" { "alert" } else { "status" }) data-card=[card] {
            div.grow { (body) }
            button.quiet.small.square type="button" data-dismisses aria-label="Dismiss" { (Icon::CLOSE) }
        }
    }
}
