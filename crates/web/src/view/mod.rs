//! HTML for what the service answers. Templates escape every value; only `markdown` writes tags by hand.
//!
//! An element with an `id` is a part that the page can replace. One with `data-action` calls the tool of that name.

pub(crate) mod activity;
pub(crate) mod board;
pub(crate) mod card;
pub(crate) mod columns;
mod dates;
pub(crate) mod description;
mod filters;
pub(crate) mod icon;
pub(crate) mod insights;
pub(crate) mod links;
pub(crate) mod lists;
pub(crate) mod markdown;
pub(crate) mod notes;
pub(crate) mod past;
mod properties;
pub(crate) mod shell;
pub(crate) mod sign_in;
pub(crate) mod switcher;
mod tags;
mod wording;
