//! Aligned columns of users' text, with colour and cut to fit only on a terminal.

use std::borrow::Cow;

use console::{Alignment, Style, Term, measure_text_width, pad_str, truncate_str};
use kanbridge_model::inert;

const GAP: &str = "  ";
const NARROWEST: usize = 12;

/// Text with no escape code but its own style's.
pub(crate) struct Cell {
    text: String,
    style: Style,
}

impl Cell {
    pub(crate) fn new(text: impl AsRef<str>) -> Self {
        Self::styled(text, Style::new())
    }

    pub(crate) fn styled(text: impl AsRef<str>, style: Style) -> Self {
        Self { text: inert::line(text.as_ref()).into_owned(), style }
    }

    pub(crate) fn maybe(value: Option<impl ToString>) -> Self {
        Self::new(value.map(|value| value.to_string()).unwrap_or_default())
    }
}

impl std::fmt::Display for Cell {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.style.apply_to(&self.text).fmt(out)
    }
}

/// Cut to the terminal's width, if there is one.
pub(crate) fn render<const N: usize>(headings: [&str; N], rows: Vec<[Cell; N]>) -> String {
    render_within(Term::stdout().size_checked().map(|(_, width)| width), headings, rows)
}

/// A column with nothing in it is left out, and so is a row of empty headings.
pub(crate) fn render_within<const N: usize>(room: Option<u16>, headings: [&str; N], rows: Vec<[Cell; N]>) -> String {
    let widest = |column: usize| rows.iter().map(|row| measure_text_width(&row[column].text)).max().unwrap_or(0);
    let used = (0..N).map(|column| (column, widest(column))).filter(|(_, width)| *width > 0);
    let mut columns: Vec<_> = used.map(|(column, width)| (column, width.max(headings[column].len()))).collect();
    if let Some(room) = room {
        while columns.iter().map(|(_, width)| width + GAP.len()).sum::<usize>() > usize::from(room) + GAP.len() {
            match columns.iter_mut().max_by_key(|(_, width)| *width) {
                Some((_, width)) if *width > NARROWEST => *width -= 1,
                _ => break,
            }
        }
    }
    let line = |row: &[Cell; N]| {
        let cell = |&(column, width): &(usize, usize)| {
            let Cell { text, style } = &row[column];
            let text =
                if measure_text_width(text) > width { truncate_str(text, width, "…") } else { Cow::from(text) };
            let styled = if text.is_empty() { String::new() } else { style.apply_to(text).to_string() };
            pad_str(&styled, width, Alignment::Left, None).into_owned()
        };
        columns.iter().map(cell).collect::<Vec<_>>().join(GAP).trim_end().to_owned()
    };
    let head = line(&headings.map(|heading| Cell::styled(heading, Style::new().bold())));
    Some(head).filter(|head| !head.is_empty()).into_iter().chain(rows.iter().map(line)).collect::<Vec<_>>().join("\n")
}
