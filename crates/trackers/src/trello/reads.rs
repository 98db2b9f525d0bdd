//! What is asked of Trello, and how its lists are paged.

use kanbridge_model::record::{BoardRecord, CardRecord, EventRecord, History, Layout, TagRecord};
use kanbridge_model::{Code, Error, Result, Span, Time, quoted};

use super::actions::Events;
use super::client::Client;
use super::wire::{Board, Card, Member};
use crate::{Call, CardReport, Depth, side_by_side};

const PAGE: usize = 1000;
const SMALLEST_PAGE: usize = 100;
/// Known cards to a page, which leaves room for some that have arrived since.
const KNOWN_A_PAGE: usize = 950;
const BOARD_FIELDS: &str = "fields=name,shortLink,url,closed";
const CARD_FIELDS: &str = "fields=name,idList,pos,closed,due,start,dueComplete,dateLastActivity,idMembers,idLabels,\
    shortLink,url,isTemplate,cardRole";
const WHOLE_CARD: &str = "checklists=all&attachments=true&attachment_fields=name,url";
const ACTION_FIELDS: &str =
    "fields=type,date,data,idMemberCreator&member=false&memberCreator=true&memberCreator_fields=fullName,username";

/// Keys come from callers and from replies, so each is checked before it becomes part of a path.
pub(super) fn segment(key: &str) -> Result<&str> {
    if !key.is_empty()
        && key.len() <= 64
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    {
        return Ok(key);
    }
    Err(Error::invalid(format!("{} is not a Trello id or short link", quoted(key))))
}

fn unexpected(what: &str) -> Error {
    Error::new(Code::TrackerFailed, format!("Trello's reply lacks {what}"))
}

pub(super) fn me(client: &Client, call: Call<'_>) -> Result<TagRecord> {
    let me: Member = client.get(call, "/members/me", "fields=fullName,username")?;
    me.record().ok_or_else(|| unexpected("the member's id"))
}

pub(super) fn boards(client: &Client, call: Call<'_>) -> Result<Vec<BoardRecord>> {
    let boards: Vec<Board> = client.get(call, "/members/me/boards", &format!("filter=all&{BOARD_FIELDS}"))?;
    Ok(boards.iter().map(Board::record).collect())
}

pub(super) fn layout(client: &Client, call: Call<'_>, board: &str) -> Result<Layout> {
    let query = format!(
        "{BOARD_FIELDS}&actions=none&lists=all&list_fields=name,closed,pos&members=all&member_fields=fullName,username\
         &labels=all&label_fields=name,color&labels_limit={PAGE}"
    );
    let board: Board = client.get(call, &format!("/boards/{}", segment(board)?), &query)?;
    if board.lists.is_some() { Ok(board.layout()) } else { Err(unexpected("the board's lists")) }
}

/// Trello pages cards downwards by id. Each known id that starts a page lets that page be asked for at once.
pub(super) fn cards(
    client: &Client,
    call: Call<'_>,
    board: &str,
    mut known: Vec<String>,
    depth: Depth,
) -> Result<Vec<CardRecord>> {
    let path = format!("/boards/{}/cards/all", segment(board)?);
    let fields = match depth {
        Depth::State => CARD_FIELDS.to_owned(),
        Depth::Text => format!("{CARD_FIELDS},desc"),
        Depth::Whole => format!("{CARD_FIELDS},desc&{WHOLE_CARD}"),
    };
    known.sort_unstable_by(|a, b| b.cmp(a));
    let tops: Vec<Option<&str>> =
        [None].into_iter().chain(known.chunks(KNOWN_A_PAGE).skip(1).map(|ids| Some(&*ids[0]))).collect();
    let stretches: Vec<_> = tops.iter().zip(tops.iter().skip(1).chain([&None])).collect();
    let read_stretch = |(top, floor): &(&Option<&str>, &Option<&str>)| {
        let (mut cards, mut before, mut limit) = (Vec::new(), top.map(after_its_second), PAGE);
        loop {
            let cursor =
                before.as_deref().map(segment).transpose()?.map_or(String::new(), |id| format!("&before={id}"));
            let page: Vec<Card> = match client.get(call, &path, &format!("{fields}&limit={limit}{cursor}")) {
                Err(error) if limit > SMALLEST_PAGE && is_too_heavy(&error) => {
                    limit /= 4;
                    continue;
                }
                page => page?,
            };
            let lowest = page.iter().map(|card| card.id.clone()).min();
            let more = page.len() >= limit && lowest.as_deref() > **floor;
            cards.extend(page.into_iter().filter(|card| Some(&*card.id) >= **floor).map(Card::record));
            if !more {
                return Ok(cards);
            }
            // Only a whole page of cards from one second needs the exact id to get past it.
            let mut next = [lowest.as_deref().map(after_its_second), lowest].into_iter();
            let stuck = || Error::new(Code::TrackerFailed, "Trello keeps sending the same page of cards");
            before = next.find(|next| before.is_none() || *next < before).ok_or_else(stuck)?;
        }
    };
    let mut cards: Vec<CardRecord> = Vec::new();
    for stretch in side_by_side(&stretches, 8, read_stretch) {
        cards.extend(stretch?);
    }
    cards.sort_unstable_by(|a, b| a.key.cmp(&b.key));
    cards.dedup_by(|a, b| a.key == b.key);
    Ok(cards)
}

/// Trello has been seen to compare `before` by the second, and so to skip cards made in the same one.
fn after_its_second(id: &str) -> String {
    super::wire::born(id).map_or_else(|| id.to_owned(), |born| format!("{:08x}{:016}", born.0 / Time::SECOND + 1, 0))
}

fn is_too_heavy(error: &Error) -> bool {
    error.details.get("status").is_some_and(|status| status == 449 || status == 504)
        || error.message.contains("API_TOO_MANY_CARDS")
}

pub(super) fn history(client: &Client, call: Call<'_>, board: &str, span: Span) -> Result<History> {
    action_page(client, call, &format!("/boards/{}/actions", segment(board)?), "all", span)
}

/// Pages by date, since ids are not in date order. Trello does not say whether its bounds are inclusive, so both
/// are asked for wide and applied here.
fn action_page(client: &Client, call: Call<'_>, path: &str, filter: &str, span: Span) -> Result<History> {
    let bound =
        |name: &str, at: Time| if (1..1 << 46).contains(&at.0) { format!("&{name}={at}") } else { String::new() };
    let bounds = bound("since", span.from.plus(-1)) + &bound("before", span.to);
    let Events(mut events) =
        client.get(call, path, &format!("filter={filter}&limit={PAGE}&{ACTION_FIELDS}{bounds}"))?;
    // A full page may stop in the middle of its oldest millisecond.
    let from = if events.len() >= PAGE { events[0].at.plus(1).max(span.from) } else { span.from };
    events.retain(|event| span.contains(event.at));
    Ok(History { events, covers: Span { from, to: span.to } })
}

pub(super) fn card(client: &Client, call: Call<'_>, key: &str) -> Result<CardReport> {
    let path = format!("/cards/{}", segment(key)?);
    let query =
        format!("{CARD_FIELDS},desc,idBoard&{WHOLE_CARD}&actions=commentCard,copyCommentCard&actions_limit={PAGE}");
    let mut card: Card = client.get(call, &path, &query)?;
    let board = card.id_board.take().ok_or_else(|| unexpected("the card's board"))?;
    let mut comments = card.actions.take().map_or_else(Vec::new, |events| events.0);
    let mut unread = Span::ALL
        .until(comments.first().filter(|_| comments.len() >= PAGE).map_or(Time::MIN, |oldest| oldest.at.plus(1)));
    while !unread.is_empty() {
        let page = action_page(client, call, &format!("{path}/actions"), "commentCard,copyCommentCard", unread)?;
        if page.covers.is_empty() {
            return Err(Error::new(Code::TrackerFailed, "Trello keeps sending the same page of comments"));
        }
        comments.retain(|comment| !unread.contains(comment.at));
        comments.splice(..0, page.events);
        unread.to = page.covers.from;
    }
    Ok(CardReport { board, card: card.record(), comments: Some(comments), relatives: None })
}

pub(super) fn card_history(client: &Client, call: Call<'_>, key: &str, limit: usize) -> Result<Vec<EventRecord>> {
    let query = format!("filter=all&limit={limit}&{ACTION_FIELDS}");
    let Events(events) = client.get(call, &format!("/cards/{}/actions", segment(key)?), &query)?;
    Ok(events.into_iter().rev().take(limit).collect())
}
