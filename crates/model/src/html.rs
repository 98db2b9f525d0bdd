//! Text on a tracker that keeps HTML, as Markdown and back.
//!
//! Markdown cannot say all that an editor's HTML does, so an edit keeps the HTML of every block that it leaves alone.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::LazyLock;

use htmd::element_handler::{HandlerResult, Handlers};
use htmd::node::Node;
use htmd::options::{BulletListMarker, HrStyle, NestingDepthLimit, Options};
use htmd::{ConvertInput, Element, HtmlToMarkdown};
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use pulldown_cmark_escape::{escape_html, escape_html_body_text};

/// An editor's blank document. The empty string is not HTML to every tracker.
pub const BLANK: &str = "<p></p>";
const MENTION: &str = "mention:";
const UPLOAD: &str = "upload:";
const DEEPEST: usize = 200;
/// The most Markdown blocks that one element, such as a callout, is looked for in.
const LONGEST_RUN: usize = 8;
const BLOCKS: &str = "p div h1 h2 h3 h4 h5 h6 ul ol pre blockquote table hr image-component";

static CONVERTER: LazyLock<HtmlToMarkdown> = LazyLock::new(|| {
    let options = Options {
        hr_style: HrStyle::Dashes,
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        pad_table_cells: false,
        bare_pre_as_code_block: true,
        nesting_depth_limit: NestingDepthLimit::Omit(DEEPEST),
        ..Options::default()
    };
    HtmlToMarkdown::builder()
        .options(options)
        .skip_tags(vec!["script", "style"])
        .add_handler(vec!["br"], line_break)
        .add_handler(vec!["s", "del"], struck)
        .add_handler(vec!["li"], list_item)
        .add_handler(vec!["mention-component", "image-component"], editor_element)
        .build()
});

/// A top-level element, with the blank ones that follow it.
struct Block {
    html: String,
    markdown: String,
}

pub fn to_markdown(html: &str) -> String {
    let blocks = blocks(html).into_iter().map(|block| block.markdown);
    blocks.filter(|markdown| !markdown.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// `present` is the HTML that `markdown` is an edit of. Tags in the Markdown are text, as in `Vec<String>`.
pub(crate) fn from_markdown(markdown: &str, present: &str) -> String {
    let mut kept: HashMap<String, VecDeque<String>> = HashMap::new();
    for block in blocks(present) {
        kept.entry(block.markdown).or_default().push_back(block.html);
    }
    let (parts, mut html, mut at) = (parse(markdown), String::new(), 0);
    while let Some((first, events)) = parts.get(at) {
        let mut runs = parts[at..].iter().take(LONGEST_RUN).zip(1..);
        let unchanged = runs.find_map(|((last, _), length)| {
            Some((kept.get_mut(markdown[first.start..last.end].trim())?.pop_front()?, length))
        });
        let (block, length) = unchanged.unwrap_or_else(|| (render(events.clone()), 1));
        html.push_str(&block);
        at += length;
    }
    if html.is_empty() { BLANK.into() } else { html }
}

pub fn append(html: &str, markdown: &str) -> String {
    let present: String = blocks(html).into_iter().map(|block| block.html).collect();
    let present = if present == BLANK { String::new() } else { present };
    present + &from_markdown(markdown, "")
}

/// Plain text, escaped. A blank line starts a paragraph.
pub fn from_text(text: &str) -> String {
    let lines: Vec<&str> = text.lines().collect();
    let paragraphs = lines.split(|line| line.trim().is_empty()).filter(|lines| !lines.is_empty());
    let html: String = paragraphs
        .map(|lines| format!("<p>{}</p>", lines.iter().map(|line| escaped(line)).collect::<Vec<_>>().join("<br>")))
        .collect();
    if html.is_empty() { BLANK.into() } else { html }
}

/// What `from_text` was given, if the HTML is only paragraphs of text; else Markdown.
pub fn to_text(html: &str) -> String {
    let paragraph = |node: &Node<'_>| -> Option<String> {
        let piece = |child: Node<'_>| match child.tag_name() {
            Some(tag) => (tag == "br").then(|| "\n".to_owned()),
            None => child.text().map(|text| text.to_string()),
        };
        matches!(node.tag_name(), Some("p" | "span")).then(|| node.children().iter().map(piece).collect())?
    };
    let plain = with_roots(html, |roots| roots.iter().map(paragraph).collect::<Option<Vec<_>>>()).flatten();
    plain.map_or_else(|| to_markdown(html), |paragraphs| paragraphs.join("\n\n").trim_matches('\n').to_owned())
}

/// Only the words, with a line for each block.
pub fn to_plain(html: &str) -> String {
    let mut text = String::new();
    for event in parse(&to_markdown(html)).into_iter().flat_map(|(_, events)| events) {
        text.push_str(match &event {
            Event::Text(words) | Event::Code(words) | Event::Html(words) | Event::InlineHtml(words) => words,
            Event::End(TagEnd::Paragraph | TagEnd::Heading(_)) => "\n\n",
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::TableHead | TagEnd::TableRow) => "\n",
            Event::Start(Tag::List(_)) | Event::End(TagEnd::Item) if !text.ends_with('\n') => "\n",
            Event::End(TagEnd::TableCell) => "\t",
            _ => "",
        });
    }
    text.trim().to_owned()
}

fn blocks(html: &str) -> Vec<Block> {
    let split = |roots: &[Node<'_>]| {
        let is_block = |node: &Node<'_>| BLOCKS.split(' ').any(|tag| node.tag_name() == Some(tag));
        if !roots.iter().all(is_block) {
            return vec![Block { html: html.to_owned(), markdown: converted(html) }];
        }
        let mut blocks: Vec<Block> = Vec::new();
        for node in roots {
            let (html, markdown) = (node.html(), converted(node));
            match blocks.last_mut() {
                Some(last) if markdown.is_empty() => last.html.push_str(&html),
                _ => blocks.push(Block { html, markdown }),
            }
        }
        blocks
    };
    with_roots(html, split).unwrap_or_else(|| vec![Block { html: html.to_owned(), markdown: escaped(html) }])
}

/// The top-level nodes, without the bare `div` that a tracker may wrap around them. `None` if nested too deep.
fn with_roots<T>(html: &str, look: impl FnOnce(&[Node<'_>]) -> T) -> Option<T> {
    let tree = CONVERTER.html_to_tree(Some(html).filter(|html| !nests_too_deep(html))?).ok()?;
    let mut roots: Vec<Node<'_>> = tree.root().find(|node| node.tag_name() == Some("body")).into_iter().collect();
    while let [only] = &roots[..]
        && matches!(only.tag_name(), Some("body" | "div"))
        && only.attrs().is_empty()
    {
        let children = std::iter::successors(only.first_child(), Node::next_sibling);
        roots = children.filter(|node| node.text().is_none_or(|text| !text.trim().is_empty())).collect();
    }
    Some(look(&roots))
}

/// Parsing takes time that grows with the square of the depth, and comments are stored as anyone wrote them.
fn nests_too_deep(html: &str) -> bool {
    let (mut open, mut depth) = (HashMap::<&str, usize>::new(), 0);
    html.split('<').skip(1).any(|tag| {
        let name = tag.trim_start_matches('/').split(|c: char| c.is_whitespace() || c == '>' || c == '/').next();
        let flat = ["", "p", "li", "td", "th", "tr", "br", "hr", "img", "input", "col"];
        if let Some(name) = name.filter(|name| !flat.contains(name)) {
            let count = open.entry(name).or_default();
            if !tag.starts_with('/') {
                (*count, depth) = (*count + 1, depth + 1);
            } else if *count > 0 {
                (*count, depth) = (*count - 1, depth - 1);
            }
        }
        depth > DEEPEST
    })
}

/// Without the escapes that change nothing, such as the one in `snake\_case`.
fn converted(html: impl ConvertInput) -> String {
    let markdown = CONVERTER.convert(html).unwrap_or_default().trim().to_owned();
    let meaning = |markdown: &str| parse(markdown).into_iter().map(|(_, events)| render(events)).collect::<String>();
    "_&*[]<".chars().fold(markdown, |markdown, mark| {
        let plainer = markdown.replace(&format!("\\{mark}"), &mark.to_string());
        if plainer != markdown && meaning(&plainer) == meaning(&markdown) { plainer } else { markdown }
    })
}

/// A line feed is enough, since `from_markdown` makes a break of each one.
fn line_break(handlers: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    handlers.fallback(element).map(|result| result.content.replace("  \n", "\n").into())
}

fn struck(handlers: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    let text = handlers.walk_children(element.node, element.context).content;
    Some(
        if text.trim().is_empty() { text } else { text.replacen(text.trim(), &format!("~~{}~~", text.trim()), 1) }
            .into(),
    )
}

fn list_item(handlers: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    let item = handlers.fallback(element)?.content;
    // An editor wraps each item in a paragraph, which would put a blank line between items.
    let item = item.trim_end();
    Some(match element.node.attr("data-checked") {
        Some(checked) => item.replacen("- ", if checked == "false" { "- [ ] " } else { "- [x] " }, 1).into(),
        None => item.into(),
    })
}

/// Mentions and uploaded images have no address, so they get one that `render` knows.
fn editor_element(_: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    let attribute = |name| element.node.attr(name).map(|value| value.replace([' ', '(', ')', '\n'], ""));
    Some(match element.tag {
        "image-component" => format!("![image]({UPLOAD}{})", attribute("src")?).into(),
        _ => format!("[@mention]({MENTION}{}/{})", attribute("entity_name")?, attribute("entity_identifier")?).into(),
    })
}

/// Each top-level block, with where it is in the text.
fn parse(markdown: &str) -> Vec<(Range<usize>, Vec<Event<'_>>)> {
    use pulldown_cmark::Options;
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let (mut parts, mut depth): (Vec<(_, Vec<_>)>, i32) = (Vec::new(), 0);
    for (event, range) in Parser::new_ext(markdown, options).into_offset_iter() {
        if depth == 0 {
            parts.push((range, Vec::new()));
        }
        depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
        if let Some((_, events)) = parts.last_mut() {
            events.push(event);
        }
    }
    parts
}

fn render(events: Vec<Event<'_>>) -> String {
    let (mut out, mut events) = (Vec::new(), events.into_iter().peekable());
    let raw = |html: String| Event::InlineHtml(html.into());
    // Where the innermost list, and its latest item, begin in `out`.
    let (mut lists, mut item) = (Vec::new(), 0);
    while let Some(event) = events.next() {
        let event = match event {
            Event::SoftBreak | Event::HardBreak => raw("<br>".into()),
            Event::InlineHtml(text) => Event::Text(text),
            Event::Html(line) => {
                let more = matches!(events.peek(), Some(Event::Html(_)));
                raw(escaped(line.trim_end()) + if more { "<br>" } else { "" })
            }
            Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
            Event::TaskListMarker(checked) => match lists.last() {
                Some((list, None)) => {
                    out[*list] = raw(r#"<ul data-type="taskList">"#.into());
                    out[item] = raw(format!(r#"<li data-type="taskItem" data-checked="{checked}">"#));
                    continue;
                }
                _ => Event::Text(if checked { "[x] " } else { "[ ] " }.into()),
            },
            Event::Start(Tag::Image { ref dest_url, .. } | Tag::Link { ref dest_url, .. }) => {
                match editor_html(dest_url) {
                    Some(html) => {
                        events.find(|event| matches!(event, Event::End(TagEnd::Image | TagEnd::Link)));
                        raw(html)
                    }
                    None => event,
                }
            }
            event => event,
        };
        match event {
            Event::Start(Tag::List(first_number)) => lists.push((out.len(), first_number)),
            Event::End(TagEnd::List(_)) => drop(lists.pop()),
            Event::Start(Tag::Item) => item = out.len(),
            _ => {}
        }
        out.push(event);
    }
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, out.into_iter());
    html.trim_end().to_owned()
}

fn editor_html(address: &str) -> Option<String> {
    let quoted = |value: &str| {
        let mut out = String::new();
        escape_html(&mut out, value).map(|()| out).ok()
    };
    if let Some(source) = address.strip_prefix(UPLOAD) {
        return Some(format!(r#"<image-component src="{}"></image-component>"#, quoted(source)?));
    }
    let (kind, id) = address.strip_prefix(MENTION)?.split_once('/')?;
    let (kind, id) = (quoted(kind)?, quoted(id)?);
    Some(format!(r#"<mention-component entity_identifier="{id}" entity_name="{kind}"></mention-component>"#))
}

fn escaped(text: &str) -> String {
    let mut out = String::new();
    escape_html_body_text(&mut out, text).map(|()| out).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    const EDITED: &str = concat!(
        r#"<p class="editor"><span data-text-color="red">Urgent</span> for "#,
        r#"<mention-component entity_identifier="u1" entity_name="user_mention"></mention-component></p><p></p>"#,
        r#"<image-component src="a1" width="35%"></image-component>"#,
        r#"<div data-block-type="callout-component"><p>One</p><p>Two</p></div><p>Last</p>"#,
    );

    #[test]
    fn markdown_comes_back_as_it_was_written() {
        for markdown in [
            "# Plan\n\nUse **bold**, *slant*, ~~old~~, `a<b` and [a link](https://example.com/a?b=1&c=2).\nNext line",
            "- one\n- two\n  - deeper\n\n1. first\n2. second",
            "- [ ] open\n- [x] done",
            "```rust\nlet a: Vec<String> = b & c;\n\nend\n```\n\n> quoted\n\n- - -",
            "| a | b |\n| - | - |\n| 1 | 2 |",
            "Ask [@mention](mention:user_mention/u1) about ![image](upload:a1) 日本語",
            "Call snake_case(a_b) on https://example.com/a_b?c=1&d=2, 3 * 4 > 5 & so on",
            "Vec<String> [note], and \\*not slant\\*",
            "",
        ] {
            assert_eq!(to_markdown(&format!("<div>{}</div>", from_markdown(markdown, ""))), markdown);
        }
    }

    #[test]
    fn tags_in_markdown_stay_text() {
        assert_eq!(from_markdown("Vec<String> & more", ""), "<p>Vec&lt;String&gt; &amp; more</p>");
        assert_eq!(from_markdown("<script>\nx()</script>", ""), "<p>&lt;script&gt;<br>x()&lt;/script&gt;</p>");
        assert_eq!(to_markdown("<p>a</p><script>x()</script>"), "a");
    }

    #[test]
    fn an_edit_keeps_the_html_of_the_blocks_that_it_leaves_alone() {
        let edited = to_markdown(EDITED).replace("Last", "Final");
        assert_eq!(from_markdown(&edited, EDITED), EDITED.replace("Last", "Final"));
        assert_eq!(append(&format!("<div>{EDITED}</div>"), "*More*"), format!("{EDITED}<p><em>More</em></p>"));
        assert_eq!(append(BLANK, "More"), "<p>More</p>");
    }

    #[test]
    fn an_editor_s_lists_read_as_tight_lists() {
        let task =
            r#"<li data-checked="true"><label><input type="checkbox"><span></span></label><div><p>c</p></div></li>"#;
        let html = format!(r#"<ol><li><p>a</p></li><li><p>b</p></li></ol><ul data-type="taskList">{task}{task}</ul>"#);
        assert_eq!(to_markdown(&html), "1. a\n2. b\n\n- [x] c\n- [x] c");
    }

    #[test]
    fn plain_text_is_escaped_into_paragraphs_and_comes_back() {
        let text = "[agent] <b>a</b> & *b*\n  next\n\nlast";
        assert_eq!(from_text(text), "<p>[agent] &lt;b&gt;a&lt;/b&gt; &amp; *b*<br>  next</p><p>last</p>");
        assert_eq!(to_text(&from_text(text)), text);
        assert_eq!(to_text("<p>a <strong>b</strong></p>"), "a **b**");
        assert_eq!(to_plain("<p>a <strong>b</strong> &lt;c&gt;</p><ul><li>d</li><li>e</li></ul>"), "a b <c>\n\nd\ne");
    }

    #[test]
    fn html_nested_without_end_is_shown_as_text() {
        assert!(to_text(&("<div></b>".repeat(100_000) + "end")).ends_with("&lt;/b&gt;end"));
    }
}
