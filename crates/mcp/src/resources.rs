//! The board and the day as Markdown, for people to attach to a chat.

use std::fmt::Write;

use kanbridge_model::{Result, clip, counted, inert};
use kanbridge_service::read::{Age, BoardArgs};
use kanbridge_service::view::CardView;
use kanbridge_service::{Caller, Service};
use rmcp::model::Resource;

pub(crate) const MIME_TYPE: &str = "text/markdown";
const SCHEMES: [&str; 2] = ["todo", "kanban"];

type Read = fn(&Service, &Caller<'_>) -> Result<String>;

const PAGES: [(&str, &str, Read); 2] = [
    ("board", "The cards by column, with points and subtasks", board),
    ("today", "The day's figures and the cards closed", today),
];

pub(crate) fn list() -> Vec<Resource> {
    let resource = |scheme, (name, description, _): (&str, &str, Read)| {
        Resource::new(format!("{scheme}://{name}"), format!("{scheme}-{name}"))
            .with_description(description)
            .with_mime_type(MIME_TYPE)
    };
    SCHEMES.into_iter().flat_map(|scheme| PAGES.map(|page| resource(scheme, page))).collect()
}

pub(crate) fn find(uri: &str) -> Option<Read> {
    let (_, wanted) = uri.split_once("://").filter(|(scheme, _)| SCHEMES.contains(scheme))?;
    PAGES.into_iter().find(|(name, ..)| *name == wanted.trim_end_matches('/')).map(|(.., read)| read)
}

fn board(service: &Service, caller: &Caller<'_>) -> Result<String> {
    let answer = service.overview(caller, None)?;
    let mut text = heading(&answer.board, &answer.age);
    for column in answer.facts.columns {
        let (cards, points) = (counted(column.count, "card"), counted(column.points.0, "point"));
        let _ = writeln!(text, "\n## {} ({cards}, {points})", inert::line(&column.name));
        for (card, subtasks) in &column.cards {
            let subtasks = subtasks.map_or(String::new(), |(done, all)| format!(", subtasks {done}/{all}"));
            let _ = writeln!(text, "{}{subtasks}", line(card));
        }
        if column.count > column.cards.len() {
            let _ = writeln!(text, "- … and {} more", column.count - column.cards.len());
        }
    }
    Ok(text)
}

pub(crate) fn today(service: &Service, caller: &Caller<'_>) -> Result<String> {
    let answer = service.get_daily_summary(caller, &BoardArgs::default())?;
    let (day, mut text) = (answer.facts, heading(&answer.board, &answer.age));
    let _ = writeln!(
        text,
        "\n{}: {} and {} closed today. {}, {} overdue. {} remaining, {} of them in the backlog.",
        day.date,
        counted(day.cards_closed_today, "card"),
        counted(day.points_closed_today.0, "point"),
        counted(day.active_cards, "active card"),
        day.overdue_cards,
        counted(day.points_remaining.0, "point"),
        day.backlog_points.0
    );
    for (name, cards, count) in
        [("Closed today", day.closed_today, day.cards_closed_today), ("Active", day.active, day.active_cards)]
    {
        if count > 0 {
            let _ = writeln!(text, "\n## {name}");
            text.extend(cards.iter().map(|card| line(card) + "\n"));
            text.extend((count > cards.len()).then(|| format!("- … and {} more\n", count - cards.len())));
        }
    }
    Ok(text)
}

fn heading(board: &str, age: &Age) -> String {
    let stale =
        age.as_of.map_or(String::new(), |as_of| format!("The tracker cannot be reached; this is as of {as_of}.\n"));
    format!("# {}\n{stale}", inert::line(board))
}

pub(crate) fn line(card: &CardView) -> String {
    let mut line = format!("- #{} {}", card.id.as_deref().unwrap_or_default(), inert::line(&clip(&card.title, 80)));
    line.extend(card.story_points.map(|points| format!(", {} points", points.0)));
    line.extend(card.priority.map(|priority| format!(", {priority} priority")));
    line.extend(card.due_date.map(|due| format!(", due {due}")));
    line
}
