//! Rows as cards.

use std::collections::HashMap;

use csv::StringRecord;
use kanbridge_model::record::{BoardRecord, CardRecord, Snapshot};
use kanbridge_model::search::{fold, name_key};
use kanbridge_model::{Card, Category, Error, Link, Result, TagKind, quoted};

use super::cell;
use super::columns::Column;
use super::grid::Grid;
use crate::formats::Source;
use crate::formats::dates::{DateOrder, Dates};
use crate::formats::draft::{Draft, checklist};

struct Sheet<'a> {
    grid: &'a Grid,
    /// `None` for a column that has no place on a card.
    columns: Vec<Option<Column>>,
    dates: Dates,
    draft: Draft,
    /// Keys by title, for rows that name one another so. `None` where rows share a title.
    titled: HashMap<String, Option<String>>,
}

pub(in crate::formats) fn read(text: &str, source: Source<'_>) -> Result<Snapshot> {
    let grid = Grid::find(text)?;
    let columns = columns(&grid.header);
    let shown_by = |(_, row): (usize, StringRecord)| {
        let dated = row.iter().zip(&columns).filter(|(_, column)| column.is_some_and(Column::holds_dates));
        dated.map(|(cell, _)| cell).find_map(DateOrder::shown_by)
    };
    let dates = Dates { order: source.dates.or_else(|| grid.rows().find_map(shown_by)), zone: source.now.zone.clone() };
    let mut sheet = Sheet { grid: &grid, columns, dates, draft: Draft::default(), titled: HashMap::new() };
    sheet.draft.knows_completion = sheet.has(Column::Completed);
    let (mut rows, mut last_activity) = (grid.rows().zip(1..).peekable(), None);
    let first = rows.peek().map(|((_, row), _)| row.clone()).unwrap_or_default();
    while let Some(((number, row), place)) = rows.next() {
        if rows.peek().is_none() && sheet.is_total(&row) {
            sheet.draft.leave_out("rows of totals", 1);
            break;
        }
        let origin = format!("row {number}");
        let card = sheet.card(&row, place).map_err(|error| error.about(&origin))?;
        last_activity = last_activity.max(Some(card.active_at.max(card.created_at)));
        sheet.draft.add(&origin, card).map_err(|error| error.about(&origin))?;
    }
    if !sheet.has(Column::StatusCategory) && !sheet.has(Column::BoardId) {
        sheet.draft.sort_lists();
    }
    let stem = source.path.file_stem().map_or("Imported".into(), |stem| stem.to_string_lossy());
    let name = Some(sheet.cell(&first, Column::BoardName)).filter(|name| !name.is_empty()).unwrap_or(&stem).to_owned();
    // Only an export that names its board can be known again; any other sheet makes a new board.
    let key = match sheet.cell(&first, Column::BoardId) {
        id if id.is_empty() || !sheet.has(Column::Id) => crate::formats::unique_key("csv"),
        id => format!("csv-{id}"),
    };
    let as_of = last_activity.filter(|_| sheet.has(Column::BoardId)).unwrap_or(source.now.at);
    let Sheet { mut draft, titled, .. } = sheet;
    draft.rename_links(|title| titled.get(&name_key(title))?.clone());
    draft.finish(BoardRecord { key, name, ..BoardRecord::default() }, as_of)
}

/// Of several columns that could mean the same, the likeliest does.
fn columns(header: &StringRecord) -> Vec<Option<Column>> {
    let known: Vec<_> = header.iter().map(Column::headed).collect();
    let mut best = HashMap::new();
    for (place, (column, rank)) in known.iter().enumerate().filter_map(|(place, known)| Some((place, (*known)?))) {
        best.entry(column)
            .and_modify(|best: &mut (usize, usize)| *best = (rank, place).min(*best))
            .or_insert((rank, place));
    }
    let chosen = |(place, known): (usize, &Option<(Column, usize)>)| {
        known.map(|(column, _)| column).filter(|column| column.repeats() || best[column].1 == place)
    };
    known.iter().enumerate().map(chosen).collect()
}

fn id(text: &str) -> String {
    text.trim_start_matches('#').to_owned()
}

impl Sheet<'_> {
    fn has(&self, column: Column) -> bool {
        self.columns.contains(&Some(column))
    }

    fn cell<'a>(&self, row: &'a StringRecord, wanted: Column) -> &'a str {
        row.iter()
            .zip(&self.columns)
            .find(|(_, column)| **column == Some(wanted))
            .map_or("", |(cell, _)| cell::unguard(cell))
    }

    /// The word "total" and some numbers.
    fn is_total(&self, row: &StringRecord) -> bool {
        let (numbers, words): (Vec<_>, Vec<_>) =
            row.iter().filter(|cell| !cell.is_empty()).partition(|cell| !cell.contains(char::is_alphabetic));
        let says_total =
            matches!(words[..], [word] if ["total", "totals", "grand total", "sum"].contains(&fold(word).as_str()));
        says_total && !numbers.is_empty() && self.cell(row, Column::Id).parse::<u64>().is_err()
    }

    fn card(&mut self, row: &StringRecord, place: usize) -> Result<CardRecord> {
        if row.iter().skip(self.columns.len()).any(|cell| !cell.is_empty()) {
            let counts = format!("there are {} cells under {} headings", row.len(), self.columns.len());
            return Err(Error::invalid(format!("{counts}; put quotes around a cell that holds the separator")));
        }
        let category = Category::from_word(self.cell(row, Column::StatusCategory));
        let list = self.draft.list(self.cell(row, Column::Status), category)?;
        let mut card = CardRecord { key: format!("entry-{place}"), list, ..CardRecord::default() };
        for (place, (cell, heading)) in
            row.iter().zip(&self.grid.header).enumerate().filter(|(_, (cell, _))| !cell.is_empty())
        {
            match self.columns[place] {
                Some(column) => {
                    self.fill(&mut card, column, cell::unguard(cell)).map_err(|error| error.about(heading))?
                }
                None if cell == "0" || cell::is_blank(cell) => {}
                None => self.draft.leave_out(&format!("cells of the column {}", quoted(heading)), 1),
            }
        }
        card.created_at =
            crate::trello::born(&card.key).filter(|_| self.has(Column::BoardId)).unwrap_or(card.created_at);
        card.completed |= card.closed_at.is_some() && !self.has(Column::Completed);
        self.titled
            .entry(name_key(&card.title))
            .and_modify(|key| *key = None)
            .or_insert_with(|| Some(card.key.clone()));
        Ok(card)
    }

    fn fill(&mut self, card: &mut CardRecord, column: Column, cell: &str) -> Result<()> {
        match column {
            Column::Title => card.title = cell.into(),
            Column::Description => card.description = Some(cell.into()),
            Column::Estimate => card.estimate = Some(cell.into()),
            Column::Tags(kind) => {
                for name in cell::split(cell) {
                    // Trello writes a label as "Name (colour)".
                    let coloured = name.strip_suffix(')').and_then(|name| name.rsplit_once('('));
                    let coloured = coloured.filter(|_| kind == TagKind::Label && self.has(Column::BoardId));
                    self.draft.tag(
                        card,
                        kind,
                        coloured.map_or(&name, |(name, _)| name),
                        coloured.map(|(_, colour)| colour),
                    )?;
                }
            }
            Column::Status | Column::StatusCategory | Column::BoardId | Column::BoardName | Column::Redundant => {}
            _ if cell::is_blank(cell) => {}
            Column::Id => card.key = id(cell),
            Column::Priority => self.draft.priority(card, cell)?,
            Column::Points => card.points = Some(cell::points(cell)?),
            Column::Start => card.start = self.dates.when(cell)?,
            Column::Due => card.due = self.dates.when(cell)?,
            Column::Created => card.created_at = self.dates.time(cell)?.unwrap_or_default(),
            Column::Updated => card.active_at = self.dates.time(cell)?.unwrap_or_default(),
            Column::Closed => card.closed_at = self.dates.time(cell)?,
            // Some sheets say when, rather than whether.
            Column::Completed if cell.len() > 1 && cell.contains(|c: char| c.is_ascii_digit()) => {
                (card.completed, card.closed_at) = (true, self.dates.time(cell)?);
            }
            Column::Completed => card.completed = cell::tick(cell)?,
            Column::Archived => card.archived = cell::tick(cell)?,
            Column::Parent => card.parent = Some(id(cell)),
            Column::BlockedBy => card.blockers.extend(cell::split(cell).iter().map(|other| id(other))),
            Column::Checklist => {
                card.checklists = checklist(Card::DEFAULT_CHECKLIST, cell.lines()).map(|list| vec![list])
            }
            Column::Links => {
                let urls = cell.lines().flat_map(|line| line.split(", ")).map(str::trim).filter(|url| !url.is_empty());
                card.links.get_or_insert_default().extend(urls.map(|url| Link::new(url.into(), url.into())));
            }
            Column::Url => card.url = Some(cell.into()),
        }
        Ok(())
    }
}
