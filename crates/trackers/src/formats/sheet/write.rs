//! Cards as rows, safe to open in a spreadsheet.

use std::io::{self, Write};

use kanbridge_model::{Card, Priority, Time, inert};

use super::cell;
use super::columns::{COLUMNS, Column};
use crate::formats::json::Dump;

pub fn write(dump: &Dump, out: impl Write) -> io::Result<()> {
    let columns = COLUMNS.iter().filter(|(_, heading, _)| !heading.is_empty());
    let headings = columns.clone().map(|(_, heading, _)| (*heading).to_owned()).collect();
    let cards = dump.by_list().into_iter().flat_map(|(_, cards)| cards);
    let rows = cards.map(|card| columns.clone().map(|(column, ..)| value(dump, card, *column)).collect());
    write_rows([headings].into_iter().chain(rows), out)
}

/// Any table, headings first.
pub fn write_rows(rows: impl Iterator<Item = Vec<String>>, mut out: impl Write) -> io::Result<()> {
    // Without the mark, Excel reads UTF-8 as the system's code page.
    out.write_all("\u{feff}".as_bytes())?;
    // Quotes keep a spreadsheet that also splits on semicolons from finding a formula inside a cell.
    let mut table = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::Always)
        .terminator(csv::Terminator::CRLF)
        .from_writer(out);
    for row in rows {
        table.write_record(row.iter().map(|text| cell::guard(text).into_owned()))?;
    }
    table.flush()
}

fn value(dump: &Dump, card: &Card, column: Column) -> String {
    fn shown(value: Option<impl ToString>) -> String {
        value.map(|value| value.to_string()).unwrap_or_default()
    }
    let board = &dump.board;
    match column {
        Column::Id => dump.public_id(card.id),
        Column::Title => card.title.clone(),
        Column::Status => board.list_name(card.list).into(),
        Column::StatusCategory => board.category(card.list).to_string(),
        Column::Description => card.description.clone(),
        Column::Priority => shown(Some(card.priority).filter(|priority| *priority != Priority::None)),
        Column::Points => shown(card.points),
        Column::Estimate => shown(card.estimate.as_ref()),
        Column::Start => shown(card.start),
        Column::Due => shown(card.due),
        Column::Tags(kind) => cell::join(board.tags_of(card, kind).map(|tag| tag.shown())),
        Column::Parent => shown(dump.linked(card.parent.as_slice()).next()),
        Column::BlockedBy => cell::join(dump.linked(&card.blockers)),
        Column::Checklist => {
            let items = card
                .items()
                .map(|item| format!("[{}] {}", if item.checked { 'x' } else { ' ' }, inert::line(&item.text)));
            items.collect::<Vec<_>>().join("\n")
        }
        Column::Links => card.links.iter().map(|link| link.url.as_str()).collect::<Vec<_>>().join("\n"),
        Column::Completed => card.completed.to_string(),
        Column::Archived => (!board.shows(card)).to_string(),
        Column::ListArchived => board.in_archived_list(card).to_string(),
        Column::Created => shown(Some(card.created_at).filter(|at| *at != Time::default())),
        Column::Updated => card.active_at.to_string(),
        Column::Closed => shown(board.closed_at(card)),
        Column::Url => shown(card.url.as_ref()),
        Column::BoardId | Column::BoardName | Column::Redundant => String::new(),
    }
}
