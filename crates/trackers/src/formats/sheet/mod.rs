//! CSV: ours, Trello's, or any spreadsheet with a title column. A row is a card, and there is no history.

mod cell;
mod columns;
mod grid;
mod header;
mod links;
mod read;
mod write;

pub(super) use read::read;
pub use write::{write, write_rows};
