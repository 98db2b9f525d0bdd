//! Finding a thing by the id or name that someone gave.

use std::borrow::Cow;

use crate::search::name_key;
use crate::{Error, Result};

const MOST_CHOICES: usize = 40;

/// Equal but for letter case, outer spaces and how accents are encoded.
pub fn same_name(a: &str, b: &str) -> bool {
    let (a, b) = (a.trim(), b.trim());
    if a.is_ascii() && b.is_ascii() {
        return a.eq_ignore_ascii_case(b);
    }
    name_key(a) == name_key(b)
}

/// The one choice that `matches`, or an error that lists what the caller could have said.
pub fn pick<T: Copy>(
    what: &str,
    wanted: &str,
    choices: impl Iterator<Item = T> + Clone,
    matches: impl Fn(T) -> bool,
    show: impl Fn(T) -> (String, String),
) -> Result<T> {
    let found: Vec<T> = choices.clone().filter(|choice| matches(*choice)).collect();
    let (lead, shown): (_, Vec<String>) = match found[..] {
        [one] => return Ok(one),
        [] => {
            let name_or_id = |(id, name): (String, String)| if name.is_empty() { id } else { name };
            (format!("no {what} is called {}", quoted(wanted)), choices.map(show).map(name_or_id).collect())
        }
        _ => {
            let id_and_name = |(id, name): (String, String)| format!("{id} ({})", clip(&name, 80));
            let lead = format!("more than one {what} is called {}", quoted(wanted));
            (lead, found.into_iter().map(show).map(id_and_name).collect())
        }
    };
    Err(Error::choose(&lead, &shown))
}

impl Error {
    /// A reference did not resolve, and these would.
    pub fn choose(problem: &str, choices: &[String]) -> Self {
        let listed: Vec<_> = choices.iter().take(MOST_CHOICES).map(|choice| clip(choice, 100)).collect();
        let advice = match (listed.len(), choices.len() - listed.len()) {
            (0, _) => "there are none".to_owned(),
            (_, 0) => format!("use one of: {}", listed.join(", ")),
            (_, more) => format!("use one of: {} and {more} more", listed.join(", ")),
        };
        Self::unresolved(format!("{problem}; {advice}")).with("choices", listed)
    }
}

/// At most `most` characters, with an ellipsis where some were cut.
pub fn clip(text: &str, most: usize) -> Cow<'_, str> {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// A caller's words, safe and short enough for a message.
pub fn quoted(text: &str) -> String {
    format!("{:?}", clip(text, 80))
}

/// "1 card", or "2 cards".
pub fn counted(number: impl std::fmt::Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}
