//! A board as a page to read: a heading for each list, and a task item for each card that is not archived.

use std::io::{self, Write};
use std::ops::Range;

use kanbridge_model::{Card, Priority, TagKind, inert};
use pulldown_cmark::{Event, Options, Parser};

use super::json::Dump;

pub fn write(dump: &Dump, mut out: impl Write) -> io::Result<()> {
    writeln!(out, "# {}", plain(&dump.board.name))?;
    for (list, mut cards) in dump.by_list().into_iter().filter(|(list, _)| list.is_open()) {
        cards.retain(|card| !card.archived);
        writeln!(out, "\n## {} ({})", plain(&list.name), cards.len())?;
        cards.into_iter().try_for_each(|card| write_card(dump, card, &mut out))?;
    }
    out.flush()
}

fn write_card(dump: &Dump, card: &Card, out: &mut impl Write) -> io::Result<()> {
    let tick = |done| if done { 'x' } else { ' ' };
    let mention = |id| format!("#{id}");
    writeln!(
        out,
        "\n- [{}] **{}** {}",
        tick(dump.board.is_finished(card)),
        plain(&mention(dump.public_id(card.id))),
        plain(&card.title)
    )?;
    let joined = |names: Vec<String>| Some(names.join(", ")).filter(|names| !names.is_empty());
    let tags = |kinds: &[TagKind]| {
        joined(kinds.iter().flat_map(|kind| dump.board.tags_of(card, *kind)).map(|tag| tag.shown().into()).collect())
    };
    let facts = [
        ("Priority", (card.priority != Priority::None).then(|| card.priority.to_string())),
        ("Points", card.points.map(|points| points.to_string())),
        ("Estimate", card.estimate.clone()),
        ("Start", card.start.map(|when| when.to_string())),
        ("Due", card.due.map(|when| when.to_string())),
        ("Assignees", tags(&[TagKind::Member])),
        ("Labels", tags(&[TagKind::Label])),
        ("Groups", tags(TagKind::GROUPS)),
        ("Subtask of", dump.linked(card.parent.as_slice()).next().map(mention)),
        ("Blocked by", joined(dump.linked(&card.blockers).map(mention).collect())),
        ("Links", joined(card.links.iter().map(|link| link.url.clone()).collect())),
    ];
    for (name, value) in facts {
        value.map_or(Ok(()), |value| writeln!(out, "  - {name}: {}", plain(&value)))?;
    }
    card.items().try_for_each(|item| writeln!(out, "  - [{}] {}", tick(item.checked), plain(&item.text)))?;
    // Inside a quote, a description's headings and unclosed code blocks cannot reach the rest of the page.
    without_html(inert::text(&card.description).trim_end().trim_start_matches('\n'))
        .lines()
        .try_for_each(|line| writeln!(out, "{}", format!("  > {line}").trim_end()))
}

/// The same Markdown, with its HTML shown as text. Code and `<links>` stay as they are.
fn without_html(markdown: &str) -> String {
    let (mut escaped, mut done) = (String::with_capacity(markdown.len()), 0);
    for html in html_in(markdown, Options::ENABLE_TABLES) {
        escaped += &markdown[done..html.start];
        escaped += &markdown[html.clone()].replace('<', "&lt;");
        done = html.end;
    }
    escaped += &markdown[done..];
    // Escaping can move where code begins, and so can a viewer that knows no tables.
    let has_html =
        [Options::ENABLE_TABLES, Options::empty()].into_iter().any(|read| html_in(&escaped, read).next().is_some());
    if has_html { escaped.replace('<', "&lt;") } else { escaped }
}

fn html_in(markdown: &str, options: Options) -> impl Iterator<Item = Range<usize>> {
    let events = Parser::new_ext(markdown, options).into_offset_iter();
    events.filter_map(|(event, range)| matches!(event, Event::Html(_) | Event::InlineHtml(_)).then_some(range))
}

/// One line that shows as it was typed.
fn plain(text: &str) -> String {
    let escaped = |c: char| r"\`*_[]<>&~|".contains(c).then_some('\\').into_iter().chain([c]);
    inert::line(text).trim().chars().flat_map(escaped).collect()
}
