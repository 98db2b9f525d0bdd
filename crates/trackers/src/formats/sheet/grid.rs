//! Finding the tables in a CSV file: its separator, its headers and its rows.

use std::cmp::Reverse;
use std::rc::Rc;

use csv::StringRecord;
use kanbridge_model::{Error, Result};

use super::header::{Between, Header};

/// A tab is tried first, so that a lone column of titles may hold commas.
const SEPARATORS: [char; 4] = ['\t', ',', ';', '|'];
const HEADER_WITHIN_ROWS: usize = 50;
const HEADER_WITHIN_BYTES: usize = 1 << 16;

pub(super) struct Grid {
    text: String,
    separator: char,
    /// Counted from 1, as a spreadsheet shows it.
    header_row: usize,
    pub header: Rc<Header>,
}

pub(super) struct Row {
    pub number: usize,
    /// The header above it. Tables may be stacked, each under its own.
    pub header: Rc<Header>,
    /// The row is that header itself.
    pub is_header: bool,
    pub cells: StringRecord,
    /// With the spaces inside their quotes.
    pub untrimmed: StringRecord,
}

impl Grid {
    /// The header is the first row with a title column that is not a caption.
    pub(super) fn find(text: &str) -> Result<Self> {
        let head = &text[..text.floor_char_boundary(HEADER_WITHIN_BYTES)];
        let rows_by = |separator| {
            Vec::from_iter(
                records(&tidy(head, separator).0, separator).take(HEADER_WITHIN_ROWS).map(|row| trimmed(&row)),
            )
        };
        let readings = SEPARATORS.map(|separator| (separator, rows_by(separator)));
        let candidates = (0..HEADER_WITHIN_ROWS).filter_map(|at| {
            let headers = readings
                .iter()
                .filter_map(|(separator, rows)| Some((at, *separator, rows, Header::of(rows.get(at)?)?)));
            headers.min_by_key(|(.., header)| Reverse((header.known(), header.headings.len())))
        });
        let chosen = candidates.reduce(|first, later| {
            let rows = &later.2[first.0 + 1..later.0];
            let between = Between {
                filled_rows: rows.iter().filter(|row| !is_empty(row)).count(),
                ends_in_gap: rows.last().is_some_and(is_empty),
            };
            if first.3.is_caption_of(&later.3, &between) { later } else { first }
        });
        let (at, separator, _, header) = chosen.ok_or_else(|| {
            Error::invalid(
                "no column is headed Title (or Name, Task, Summary or Card Name). Import reads CSV with such a column, \
                 JSON from kanbridge, Trello or Task Master, and Backlog.md folders",
            )
        })?;
        let (header_row, header) = (at + 1, Rc::new(header));
        match tidy(text, separator) {
            (text, None) => Ok(Self { text, separator, header_row, header }),
            (_, Some(row)) => Err(Error::invalid(format!(
                "row {row}: a cell opens with a quote that does not close at its end; double any quote inside a cell"
            ))),
        }
    }

    /// How many rows above the header hold anything but a code fence or Excel's line that names the separator.
    pub(super) fn rows_above(&self) -> usize {
        let is_markup = |row: &StringRecord| row[0].starts_with("```") || row[0].starts_with("sep=");
        let above = records(&self.text, self.separator).take(self.header_row - 1);
        above.filter(|row| !is_empty(row) && !is_markup(row)).count()
    }

    /// The rows below the first header that hold anything.
    pub(super) fn rows(&self) -> impl Iterator<Item = Row> {
        let (mut header, mut after_gap) = (Rc::clone(&self.header), false);
        (1..).zip(records(&self.text, self.separator)).skip(self.header_row).filter_map(move |(number, untrimmed)| {
            let cells = trimmed(&untrimmed);
            if header.is_spare(&cells) {
                after_gap = true;
                return None;
            }
            let successor = header.successor(&cells, std::mem::take(&mut after_gap));
            let is_header = successor.is_some();
            header = successor.map_or_else(|| Rc::clone(&header), Rc::new);
            Some(Row { number, header: Rc::clone(&header), is_header, cells, untrimmed })
        })
    }
}

fn is_empty(row: &StringRecord) -> bool {
    row.iter().all(|cell| cell.trim().is_empty())
}

fn trimmed(row: &StringRecord) -> StringRecord {
    let mut cells = StringRecord::with_capacity(row.as_slice().len(), row.len());
    cells.extend(row.iter().map(str::trim));
    cells
}

fn records(text: &str, separator: char) -> impl Iterator<Item = StringRecord> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator as u8).has_headers(false).flexible(true);
    // Text in memory, with rows of any length, leaves the reader nothing to fail on.
    reader.from_reader(text.as_bytes()).into_records().map_while(Result::ok)
}

/// Makes up for the CSV reader, which keeps a quote that follows a space, does not count empty rows, and lets a
/// stray quote swallow the rows after it. Gives the row of the first such quote.
fn tidy(text: &str, separator: char) -> (String, Option<usize>) {
    #[derive(PartialEq)]
    enum At {
        Start,
        Plain,
        Quoted { lines: bool },
        Closed { lines: bool },
    }
    let (mut tidied, mut at, mut row, mut stray) = (String::with_capacity(text.len()), At::Start, 1, None);
    for c in text.chars() {
        at = match (at, c) {
            (At::Quoted { lines }, '"') => At::Closed { lines },
            (At::Quoted { lines }, _) => At::Quoted { lines: lines || c == '\n' },
            (At::Closed { lines }, '"') => At::Quoted { lines },
            (At::Start, '"') => At::Quoted { lines: false },
            (same @ (At::Start | At::Closed { lines: true }), ' ') | (same, '\0') => {
                at = same;
                continue;
            }
            (_, '\n') => {
                row += 1;
                tidied.push(' ');
                At::Start
            }
            _ if c == separator => At::Start,
            (At::Closed { lines: true }, _) => {
                stray.get_or_insert(row);
                At::Plain
            }
            _ => At::Plain,
        };
        tidied.push(c);
    }
    (tidied, stray.or(matches!(at, At::Quoted { .. }).then_some(row)))
}
