//! Numbers and words as the page writes them.

use kanbridge_model::{Error, advice};

/// With thousands set apart.
pub(crate) fn count(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

pub(crate) fn counted(number: usize, noun: &str) -> String {
    kanbridge_model::counted(count(number), noun)
}

pub(crate) fn points(points: f64) -> String {
    kanbridge_model::counted(points, "pt")
}

pub(crate) fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

pub(crate) fn explained(error: &Error) -> String {
    capitalised(&advice::on_web(&error.message))
}

pub(crate) fn title(title: &str) -> &str {
    if title.trim().is_empty() { "Untitled" } else { title }
}
