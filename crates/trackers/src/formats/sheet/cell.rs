//! Values in cells: text that must not run as a formula, lists, numbers and ticks.

use std::borrow::Cow;

use kanbridge_model::search::fold;
use kanbridge_model::{Error, Result, inert, limits, quoted};

/// Also true of text that is already guarded, so that guarding can be undone.
fn could_run(text: &str) -> bool {
    let start = text.trim_start_matches('\'');
    start.starts_with(['\t', '\n']) || start.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

/// A leading apostrophe makes a spreadsheet take the cell as text.
pub(super) fn guard(text: &str) -> Cow<'_, str> {
    let text = inert::text(text);
    if could_run(&text) { format!("'{text}").into() } else { text }
}

pub(super) fn unguard(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| could_run(rest)).unwrap_or(text)
}

const SEPARATORS: [char; 3] = [',', ';', '\n'];

pub(super) fn join<T: AsRef<str>>(names: impl Iterator<Item = T>) -> String {
    // Made inert first, since that can turn a character into a separator.
    let quote = |name: T| match &*inert::text(name.as_ref()) {
        name if name.contains(SEPARATORS) || name.starts_with('"') => format!("\"{}\"", name.replace('"', "\"\"")),
        name => name.to_owned(),
    };
    names.map(quote).collect::<Vec<_>>().join(", ")
}

pub(super) fn split(cell: &str) -> Vec<String> {
    let (mut at_start, mut quoted, mut open) = (true, false, false);
    let separates = |c: char| {
        quoted = if at_start { c == '"' } else { quoted };
        open ^= quoted && c == '"';
        let separates = !open && SEPARATORS.contains(&c);
        at_start = separates || (at_start && c.is_whitespace());
        separates
    };
    let unquote = |name: &str| match name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) {
        Some(inner) => inner.replace("\"\"", "\""),
        None => name.to_owned(),
    };
    cell.split(separates).map(str::trim).filter(|name| !name.is_empty()).map(unquote).collect()
}

/// What people put where there is no value.
pub(super) fn is_blank(cell: &str) -> bool {
    ["", "-", "–", "—", "n/a", "#n/a", "none", "null", "tbd"].iter().any(|blank| cell.eq_ignore_ascii_case(blank))
}

pub(super) fn points(cell: &str) -> Result<f64> {
    if cell.split_once(',').is_some_and(|(whole, fraction)| whole != "0" && fraction.len() == 3) {
        let advice = "write it with no separator, or with a decimal point";
        return Err(Error::invalid(format!(
            "the comma in {} could mark thousands or decimals; {advice}",
            quoted(cell)
        )));
    }
    let number = cell.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite());
    limits::points(number.ok_or_else(|| Error::invalid(format!("{} is not a number", quoted(cell))))?)
}

/// Spreadsheets write true and false in their own language.
pub(super) fn tick(cell: &str) -> Result<bool> {
    match fold(cell).as_str() {
        "true" | "yes" | "y" | "1" | "x" | "done" | "✓" | "✔" | "✅" | "☑" | "wahr" | "vrai" | "verdadero" => {
            Ok(true)
        }
        "false" | "no" | "n" | "0" | "☐" | "falsch" | "faux" | "falso" => Ok(false),
        _ if is_blank(cell) => Ok(false),
        _ => Err(Error::invalid(format!("{} is neither true nor false", quoted(cell)))),
    }
}

pub(super) fn is_unticked(cell: &str) -> bool {
    cell == "0%" || tick(cell).is_ok_and(|ticked| !ticked)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_with_a_carriage_return_stays_one_name() {
        assert_eq!(split(&guard(&join(["a\rb", "c"].into_iter()))), ["a\nb", "c"]);
    }
}
