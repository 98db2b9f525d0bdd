//! Rows as cards.

use kanbridge_model::record::{BoardRecord, CardRecord, Snapshot};
use kanbridge_model::search::fold;
use kanbridge_model::{Card, Category, Error, Link, Result, TagKind, quoted};

use super::cell;
use super::columns::Column;
use super::grid::{Grid, Row};
use super::links::{RowNames, id};
use crate::formats::Source;
use crate::formats::dates::{DateOrder, Dates};
use crate::formats::draft::{Draft, checklist};

struct Sheet {
    dates: Dates,
    draft: Draft,
    /// The file is Trello's, which names its board.
    from_trello: bool,
}

pub(in crate::formats) fn read(text: &str, source: Source<'_>) -> Result<Snapshot> {
    let grid = Grid::find(text)?;
    let shown_by = |row: Row| {
        let dated =
            row.cells.iter().zip(&row.header.columns).filter(|(_, column)| column.is_some_and(Column::holds_dates));
        dated.map(|(cell, _)| cell).find_map(DateOrder::shown_by)
    };
    let dates = Dates { order: source.dates.or_else(|| grid.rows().find_map(shown_by)), zone: source.now.zone.clone() };
    let mut sheet = Sheet { dates, draft: Draft::default(), from_trello: grid.header.has(Column::BoardId) };
    sheet.draft.knows_completion = grid.header.has(Column::Completed);
    sheet.draft.leave_out("rows above the header", grid.rows_above());
    let (mut rows, mut last_activity, mut names) = (grid.rows().zip(1..).peekable(), None, RowNames::default());
    let [board_name, board_id] = [Column::BoardName, Column::BoardId]
        .map(|column| rows.peek().map_or("", |(first, _)| first.cell(column)).to_owned());
    while let Some((row, place)) = rows.next() {
        if row.is_header {
            sheet.draft.knows_completion &= row.header.has(Column::Completed);
            sheet.draft.leave_out("further rows of headings", 1);
        } else if rows.peek().is_none_or(|(next, _)| next.is_header) && row.is_total() {
            sheet.draft.leave_out("rows of totals", 1);
        } else {
            let origin = format!("row {}", row.number);
            let card = sheet.card(&row, place).map_err(|error| error.about(&origin))?;
            last_activity = last_activity.max(Some(card.active_at.max(card.created_at)));
            names.add(&card);
            sheet.draft.add(&origin, card).map_err(|error| error.about(&origin))?;
        }
    }
    if !grid.header.has(Column::StatusCategory) && !sheet.from_trello {
        sheet.draft.sort_lists();
    }
    let stem = source.path.file_stem().map_or("Imported".into(), |stem| stem.to_string_lossy());
    let name = if board_name.is_empty() { stem.into_owned() } else { board_name };
    // Only an export that names its board can be known again; any other sheet makes a new board.
    let key = match board_id {
        id if id.is_empty() || !grid.header.has(Column::Id) => crate::formats::unique_key("csv"),
        id => format!("csv-{id}"),
    };
    let as_of = last_activity.filter(|_| sheet.from_trello).unwrap_or(source.now.at);
    sheet.draft.cards_mut().for_each(|card| names.resolve(card));
    sheet.draft.finish(BoardRecord { key, name, ..BoardRecord::default() }, as_of)
}

impl Row {
    fn cell(&self, wanted: Column) -> &str {
        let found = self.cells.iter().zip(&self.header.columns).find(|(_, column)| **column == Some(wanted));
        found.map_or("", |(cell, _)| cell::unguard(cell))
    }

    /// The word "total" and some numbers.
    fn is_total(&self) -> bool {
        let (numbers, words): (Vec<_>, Vec<_>) =
            self.cells.iter().filter(|cell| !cell.is_empty()).partition(|cell| !cell.contains(char::is_alphabetic));
        let says_total =
            matches!(words[..], [word] if ["total", "totals", "grand total", "sum"].contains(&fold(word).as_str()));
        says_total && !numbers.is_empty() && self.cell(Column::Id).parse::<u64>().is_err()
    }
}

impl Sheet {
    fn card(&mut self, row: &Row, place: usize) -> Result<CardRecord> {
        let (header, columns) = (&row.header, &row.header.columns);
        if row.cells.iter().skip(columns.len()).any(|cell| !cell.is_empty()) {
            let counts = format!("there are {} cells under {} headings", row.cells.len(), columns.len());
            return Err(Error::invalid(format!("{counts}; put quotes around a cell that holds the separator")));
        }
        let (status, category) = (row.cell(Column::Status), Category::from_word(row.cell(Column::StatusCategory)));
        let list = match cell::tick(row.cell(Column::ListArchived))? {
            true => self.draft.archived_list(status, category)?,
            false => self.draft.list(status, category)?,
        };
        let mut card = CardRecord { key: format!("entry-{place}"), list, ..CardRecord::default() };
        for (place, (cell, heading)) in
            row.cells.iter().zip(&header.headings).enumerate().filter(|(_, (cell, _))| !cell.is_empty())
        {
            match columns[place] {
                // Indentation means something in Markdown.
                Some(Column::Description) => {
                    card.description = Some(cell::unguard(row.untrimmed[place].trim_end()).into())
                }
                Some(column) => {
                    self.fill(&mut card, column, cell::unguard(cell)).map_err(|error| error.about(heading))?
                }
                None if cell == "0" || cell::is_blank(cell) => {}
                None => self.draft.leave_out(&format!("cells of the column {}", quoted(heading)), 1),
            }
        }
        card.created_at = crate::trello::born(&card.key).filter(|_| self.from_trello).unwrap_or(card.created_at);
        card.completed |= card.closed_at.is_some() && !header.has(Column::Completed);
        Ok(card)
    }

    fn fill(&mut self, card: &mut CardRecord, column: Column, cell: &str) -> Result<()> {
        match column {
            Column::Title => card.title = cell.into(),

            Column::Estimate => card.estimate = Some(cell.into()),
            Column::Tags(kind) => {
                for name in cell::split(cell) {
                    // Trello writes a label as "Name (colour)".
                    let coloured = name.strip_suffix(')').and_then(|name| name.rsplit_once('('));
                    let coloured = coloured.filter(|_| kind == TagKind::Label && self.from_trello);
                    self.draft.tag(
                        card,
                        kind,
                        coloured.map_or(&name, |(name, _)| name),
                        coloured.map(|(_, colour)| colour),
                    )?;
                }
            }
            Column::Description
            | Column::Status
            | Column::StatusCategory
            | Column::ListArchived
            | Column::BoardId
            | Column::BoardName
            | Column::Redundant => {}
            _ if cell::is_blank(cell) => {}
            Column::Id => card.key = id(cell).into(),
            Column::Priority => self.draft.priority(card, cell)?,
            Column::Points => card.points = Some(cell::points(cell)?),
            Column::Start => card.start = self.dates.when(cell)?,
            Column::Due => card.due = self.dates.when(cell)?,
            Column::Created => card.created_at = self.dates.time(cell)?.unwrap_or_default(),
            Column::Updated => card.active_at = self.dates.time(cell)?.unwrap_or_default(),
            Column::Closed => card.closed_at = self.dates.time(cell)?,
            Column::Completed => self.completion(card, cell)?,
            Column::Archived => card.archived = cell::tick(cell)?,
            Column::Parent => card.parent = Some(cell.into()),
            Column::BlockedBy => card.blockers.push(cell.into()),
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

    /// Some sheets say when, or how far, rather than whether.
    fn completion(&mut self, card: &mut CardRecord, cell: &str) -> Result<()> {
        let number = |text: &str| text.trim().replace(',', ".").parse::<f64>().ok();
        if let Some(percent) = cell.strip_suffix('%').and_then(number) {
            card.completed = percent >= 100.0;
            self.draft.leave_out("percentages of unfinished cards", usize::from(percent > 0.0 && !card.completed));
        } else if cell.len() > 1 && cell.contains(|c: char| c.is_ascii_digit()) {
            let unclear =
                || Error::invalid(format!("{} is not true, false, a date or a percentage such as 50%", quoted(cell)));
            card.closed_at = self.dates.time(cell).map_err(|error| number(cell).map_or(error, |_| unclear()))?;
            card.completed = true;
        } else {
            card.completed = cell::tick(cell)?;
        }
        Ok(())
    }
}
