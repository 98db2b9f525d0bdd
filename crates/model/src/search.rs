//! Text as the search index sees it: folded words, with scripts that have no spaces split into characters.
//!
//! Folding here rather than in the database gives every engine the same matches.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const MOST_TERMS: usize = 32;
const SNIPPET_LEAD: usize = 30;
const SNIPPET_LENGTH: usize = 120;

/// The folded words of `text`, separated by single spaces.
pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    each_word(text, |word, _| {
        if !folded.is_empty() {
            folded.push(' ');
        }
        folded.push_str(word);
    });
    folded
}

/// What all spellings of one name share. Unlike folding, it keeps accents and punctuation.
pub fn name_key(name: &str) -> String {
    name.trim().to_lowercase().nfc().collect()
}

/// Words that must stand together. The last may be the start of a longer word, unless the term was quoted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Term {
    pub words: Vec<String>,
    pub prefix: bool,
}

/// Terms that must all match. Any text is a query: no character but the double quote has a meaning.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Query {
    pub terms: Vec<Term>,
}

impl Query {
    pub fn parse(text: &str) -> Self {
        let parts: Vec<&str> = text.split('"').collect();
        let pieces = parts.iter().enumerate().flat_map(|(at, part)| {
            let quoted = at % 2 == 1 && at + 1 < parts.len();
            part.split(move |c: char| !quoted && c.is_whitespace()).map(move |piece| (piece, quoted))
        });
        let terms = pieces.filter_map(|(piece, quoted)| {
            let words: Vec<String> = fold(piece).split_whitespace().take(MOST_TERMS).map(str::to_owned).collect();
            let prefix = !quoted && !words.last()?.chars().any(is_unspaced);
            (!words.is_empty()).then_some(Term { words, prefix })
        });
        let mut distinct: Vec<Term> = Vec::new();
        for term in terms.take(MOST_TERMS) {
            distinct.extend((!distinct.contains(&term)).then_some(term));
        }
        Self { terms: distinct }
    }

    /// The byte ranges of `text` that match a term, in order and not overlapping.
    pub fn matches(&self, text: &str) -> Vec<Range<usize>> {
        let (mut folded, mut places) = (String::with_capacity(text.len()), Vec::new());
        each_word(text, |word, range| {
            places.push((folded.len()..folded.len() + word.len(), range));
            folded.push_str(word);
        });
        let words = Vec::from_iter(places.into_iter().map(|(word, range)| (&folded[word], range)));
        let mut found: Vec<Range<usize>> = Vec::new();
        for at in 0..words.len() {
            let Some(term) = self.terms.iter().find(|term| term.starts(&words[at..])) else { continue };
            let range = words[at].1.start..words[at + term.words.len() - 1].1.end;
            match found.last_mut() {
                Some(last) if last.end >= range.start => last.end = last.end.max(range.end),
                _ => found.push(range),
            }
        }
        found
    }

    /// One short line of `text` around its first match.
    pub fn snippet(&self, text: &str) -> Option<String> {
        // A line at a time, so that a long text is read only as far as its first match.
        let lines =
            text.split_inclusive('\n').scan(0, |end, line| Some((std::mem::replace(end, *end + line.len()), line)));
        let mut hits = lines.filter_map(|(start, line)| Some(start + self.matches(line).first()?.start));
        let hit = hits.next()?;
        let lead = text[..hit].char_indices().rev().nth(SNIPPET_LEAD).map(|(at, _)| at);
        let start = lead.map_or(0, |at| text[at..hit].find(' ').map_or(at, |space| at + space));
        let line = crate::clip(&text[start..], SNIPPET_LENGTH).split_whitespace().collect::<Vec<_>>().join(" ");
        Some(if start > 0 { format!("…{line}") } else { line })
    }
}

impl Term {
    fn starts(&self, words: &[(&str, Range<usize>)]) -> bool {
        let agrees = |(at, wanted): (usize, &String)| match words.get(at) {
            Some((word, _)) if self.prefix && at + 1 == self.words.len() => word.starts_with(wanted.as_str()),
            Some((word, _)) => word == wanted,
            None => false,
        };
        self.words.iter().enumerate().all(agrees)
    }
}

fn each_word(text: &str, mut visit: impl FnMut(&str, Range<usize>)) {
    let mut word = String::new();
    let mut chars = text.char_indices().peekable();
    while let Some((start, first)) = chars.next() {
        let alone = is_unspaced(first) || is_emoji(first);
        if !alone && !first.is_alphanumeric() {
            continue;
        }
        let continues = |c: char| {
            if c.is_ascii() {
                return !alone && c.is_ascii_alphanumeric();
            }
            is_combining_mark(c) || (!alone && c.is_alphanumeric() && !is_unspaced(c))
        };
        while chars.next_if(|(_, c)| continues(*c)).is_some() {}
        let end = chars.peek().map_or(text.len(), |(at, _)| *at);
        fold_word(&text[start..end], &mut word);
        if !word.is_empty() {
            visit(&word, start..end);
        }
    }
}

fn fold_word(word: &str, folded: &mut String) {
    folded.clear();
    if word.is_ascii() {
        folded.push_str(word);
        return folded.make_ascii_lowercase();
    }
    let is_accent = |c: &char| matches!(c, '\u{300}'..='\u{36f}' | '\u{fe00}'..='\u{fe0f}');
    let kept = word.nfkd().flat_map(char::to_lowercase).filter(|c| !is_accent(c));
    for c in kept.filter(|c| !c.is_ascii() || c.is_ascii_alphanumeric()).nfc() {
        // Letters that Unicode does not split into a base and an accent.
        match c {
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            _ => folded.push(c),
        }
    }
}

/// Thai, Lao, kana, Han and Hangul.
fn is_unspaced(c: char) -> bool {
    !c.is_ascii()
        && matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}'
            | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}')
        && c.is_alphanumeric()
}

fn is_emoji(c: char) -> bool {
    matches!(c, '\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_drops_case_and_accents_and_splits_unspaced_scripts() {
        assert_eq!(fold("Café, STRASSE/Straße: Łódź"), "cafe strasse strasse lodz");
        assert_eq!(fold("cafe\u{301} ＡＢＣ v2看板。한글🐛"), "cafe abc v2 看 板 한 글 🐛");
    }

    #[test]
    fn operators_and_stray_quotes_are_plain_text() {
        let words = |query: &str| Query::parse(query).terms.iter().map(|term| term.words.join(" ")).collect::<Vec<_>>();

        assert_eq!(words(r#"a OR "b c" title:d* "e"#), ["a", "or", "b c", "title d", "e"]);
        assert!(words("* ( \" -").is_empty());
    }

    #[test]
    fn a_snippet_shows_the_original_text_around_the_match() {
        let text = format!("{} the Café\nopens", "filler ".repeat(20));

        assert_eq!(Query::parse("caf").snippet(&text).unwrap(), "…filler filler filler the Café opens");
        assert_eq!(Query::parse("\"caf\"").snippet(&text), None);
    }
}
