//! Users' text in forms that cannot steer the terminal that shows it.

use std::borrow::Cow;

/// Control characters, and those that make the text after them run backwards.
fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn replacing(text: &str, write: impl Fn(char, &mut String)) -> Cow<'_, str> {
    if !text.contains(steers) {
        return text.into();
    }
    let mut out = String::with_capacity(text.len());
    text.chars().for_each(|c| if steers(c) { write(c, &mut out) } else { out.push(c) });
    out.into()
}

/// On one line.
pub fn line(text: &str) -> Cow<'_, str> {
    replacing(text, |c, out| out.push(if c.is_whitespace() { ' ' } else { char::REPLACEMENT_CHARACTER }))
}

/// With its tabs, and a line feed for each kind of line end.
pub fn text(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        return self::text(&text.replace("\r\n", "\n").replace('\r', "\n")).into_owned().into();
    }
    replacing(text, |c, out| match c {
        '\n' | '\t' => out.push(c),
        _ => out.push(char::REPLACEMENT_CHARACTER),
    })
}

/// The same JSON value. A serialiser escapes only the controls below U+0020, and terminals obey others too.
pub fn json(json: &str) -> Cow<'_, str> {
    replacing(json, |c, out| if c < ' ' { out.push(c) } else { out.push_str(&format!("\\u{:04x}", u32::from(c))) })
}

#[cfg(test)]
mod tests {
    const HOSTILE: &str = "a\u{1b}[2J\u{9b}b\r\n\u{202e}é";

    #[test]
    fn no_form_keeps_an_escape_code() {
        assert_eq!(super::line(HOSTILE), "a�[2J�b  �é");
        assert_eq!(super::text(HOSTILE), "a�[2J�b\n�é");
        assert_eq!(super::text("one\rtwo\r\r\nthree"), "one\ntwo\n\nthree");
        assert_eq!(super::json(&serde_json::to_string(HOSTILE).unwrap()), r#""a\u001b[2J\u009bb\r\n\u202eé""#);
    }
}
