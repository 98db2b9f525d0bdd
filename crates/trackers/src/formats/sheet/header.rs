//! Telling a row of headings from a caption above it, and from a card whose cells happen to be such words.

use std::collections::HashMap;

use csv::StringRecord;
use kanbridge_model::search::fold;

use super::cell;
use super::columns::Column;

/// Headings that also label a whole sheet, as in `Name,Sprint 3`.
const LABELS: [&str; 4] = ["title", "name", "subject", "summary"];
const MOST_LABELLED_ROWS: usize = 5;

#[derive(Clone)]
pub(super) struct Header {
    pub headings: StringRecord,
    /// `None` for a column that has no place on a card.
    pub columns: Vec<Option<Column>>,
    title_at: usize,
    /// How many of the headings are not empty.
    width: usize,
}

/// What lies between two rows that could each be the header.
pub(super) struct Between {
    pub filled_rows: usize,
    pub ends_in_gap: bool,
}

impl Header {
    /// `None` unless a cell heads a title column.
    pub(super) fn of(row: &StringRecord) -> Option<Self> {
        let columns = columns(row);
        let title_at = columns.iter().position(|column| *column == Some(Column::Title))?;
        Some(Self { headings: row.clone(), columns, title_at, width: filled(row).count() })
    }

    pub(super) fn has(&self, column: Column) -> bool {
        self.columns.contains(&Some(column))
    }

    pub(super) fn known(&self) -> usize {
        self.columns.iter().flatten().count()
    }

    /// Known headings besides the title, less those that are also everyday values, such as Done and No.
    fn telling(&self) -> usize {
        let is_value = |heading| cell::tick(heading).is_ok() || ["complete", "completed"].contains(&&*fold(heading));
        self.headings
            .iter()
            .zip(&self.columns)
            .filter(|(heading, column)| column.is_some() && !is_value(heading))
            .count()
            - 1
    }

    fn title(&self) -> &str {
        &self.headings[self.title_at]
    }

    /// Whether this row only names the sheet, whose real header is `later`.
    pub(super) fn is_caption_of(&self, later: &Self, between: &Between) -> bool {
        if later.known() <= self.known() {
            return false;
        }
        if between.filled_rows == 0 {
            return later.width > self.width || (between.ends_in_gap && later.telling() > 0);
        }
        let is_label = self.known() == 1 && self.title_at == 0 && LABELS.contains(&&*fold(self.title()));
        let is_shared = |heading: &str| filled(&later.headings).any(|other| other.eq_ignore_ascii_case(heading));
        is_label
            && between.filled_rows < MOST_LABELLED_ROWS
            && (self.width == 2 || (self.width == 1 && between.ends_in_gap))
            && later.width > self.width
            && later.telling() > 0
            && !filled(&self.headings).any(is_shared)
    }

    /// The header of another table, if `row` begins one below this.
    pub(super) fn successor(&self, row: &StringRecord, after_gap: bool) -> Option<Self> {
        let repeats_title = row.get(self.title_at).is_some_and(|cell| cell.eq_ignore_ascii_case(self.title()));
        if !(after_gap || repeats_title || filled(row).count() > self.width) {
            return None;
        }
        let is_same = |other: &Self| filled(&other.headings).map(fold).eq(filled(&self.headings).map(fold));
        let is_wider = |other: &Self| repeats_title && other.width > self.width;
        let is_mostly_headings = |other: &Self| other.telling() > 0 && 2 * other.known() >= other.width;
        Self::of(row).filter(|other| is_mostly_headings(other) || is_same(other) || is_wider(other))
    }

    /// A row with nothing in it but unticked boxes is empty too.
    pub(super) fn is_spare(&self, row: &StringRecord) -> bool {
        row.iter().enumerate().all(|(at, cell)| match self.columns.get(at).copied().flatten() {
            _ if cell.is_empty() || cell == "```" => true,
            Some(Column::Completed | Column::Archived | Column::ListArchived) => cell::is_unticked(cell),
            None => cell.eq_ignore_ascii_case("false"),
            Some(_) => false,
        })
    }
}

fn filled(row: &StringRecord) -> impl Iterator<Item = &str> {
    row.iter().filter(|cell| !cell.is_empty())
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
