//! The stated limits, and the refusals that name them.

use crate::{Error, Result};

pub const TITLE_CHARS: usize = 16_384;
pub const NAME_CHARS: usize = 200;
/// The description of a list, a group or a board.
pub const BLURB_CHARS: usize = 2000;
const TEXT_BYTES: usize = 1 << 20;
pub const REQUEST_BYTES: usize = 4 << 20;
pub const SUBTASKS_A_CALL: usize = 200;
pub const SUBTASK_DEPTH: usize = 8;
/// Checklist items, labels, assignees or blockers.
pub const ITEMS_A_CALL: usize = 200;
pub const PAGE_ROWS: usize = 1000;
pub const IMPORT_BYTES: u64 = 1 << 30;
const POINTS: f64 = 1e6;

/// A title or name, trimmed.
pub fn line(what: &str, text: &str, most: usize) -> Result<String> {
    let text = text.trim();
    if text.is_empty() {
        return Err(Error::invalid(format!("{what} is empty; give it some text")));
    }
    chars(what, text, most).map(|()| text.to_owned())
}

pub fn chars(what: &str, text: &str, most: usize) -> Result<()> {
    match text.chars().count() {
        length if length > most => Err(Error::invalid(format!("{what} has {length} characters; the limit is {most}"))),
        _ => Ok(()),
    }
}

pub fn text(what: &str, text: &str) -> Result<()> {
    if text.len() > TEXT_BYTES {
        return Err(Error::invalid(format!("{what} has {} bytes; the limit is 1 MB ({TEXT_BYTES})", text.len())));
    }
    Ok(())
}

pub fn count(what: &str, count: usize, most: usize) -> Result<()> {
    if count > most {
        return Err(Error::invalid(format!("{what} has {count} entries; the limit is {most} a call")));
    }
    Ok(())
}

pub fn points(points: f64) -> Result<f64> {
    if (0.0..=POINTS).contains(&points) {
        Ok(points)
    } else {
        Err(Error::invalid(format!("story points must be from 0 to {POINTS}, not {points}")))
    }
}
