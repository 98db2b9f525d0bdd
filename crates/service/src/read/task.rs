//! One card in full. The cost does not depend on the size of its board.

use kanbridge_model::record::EventRecord;
use kanbridge_model::{Board, Card, CardId, Comment, Link, Presence, Result, TagId, TagKind, Time};
use kanbridge_store::Tx;
use kanbridge_trackers::{Beside, Call, both};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::summary::summary;
use super::{Age, Answer};
use crate::mirror::{Need, Stale};
use crate::page::{cursor, fitting, json_length, parse_cursor, row_limit};
use crate::resolve::{CardRef, Remote, given};
use crate::view::{CardView, flag, linked, short, shown_or_id, some};
use crate::{Caller, PageArgs, Service};

const HISTORY_ROWS: usize = 10;
const ANSWER_BYTES: usize = 18_000;
/// The least and the most room that comments get.
const COMMENT_BYTES: (usize, usize) = (1000, 8000);
const RELATED_BYTES: usize = 4000;

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskArgs {
    pub task_id: String,
    pub board: Option<String>,
    #[serde(flatten)]
    pub comments: PageArgs,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    pub card: FullCard,
    /// For older comments.
    pub next_cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FullCard {
    #[serde(flatten)]
    pub view: CardView,
    /// Always whole, so that editing it and writing it back loses nothing.
    pub description: Option<String>,
    pub estimate: Option<String>,
    pub time_spent: Option<String>,
    pub reference: Option<String>,
    /// An imported card may not say.
    pub created_at: Option<Time>,
    /// Where an imported card came from.
    pub source_url: Option<String>,
    pub checklists: Option<Vec<ChecklistView>>,
    pub links: Option<Vec<Link>>,
    pub children: Option<Vec<Related>>,
    pub children_total: Option<usize>,
    pub blockers: Option<Vec<Related>>,
    pub blocks: Option<Vec<Related>>,
    /// Newest first.
    pub comments: Option<Vec<CommentView>>,
    pub comments_total: Option<usize>,
    pub history: Option<Vec<Happening>>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ChecklistView {
    pub id: String,
    pub name: String,
    pub items: Vec<ItemView>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ItemView {
    pub id: String,
    pub text: String,
    pub checked: bool,
    pub started: Option<bool>,
    pub assignee: Option<String>,
    pub estimate: Option<String>,
    pub time_spent: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Related {
    pub id: String,
    pub title: String,
    pub status: String,
    pub story_points: Option<crate::view::Number>,
    pub completed: Option<bool>,
    pub archived: Option<bool>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub struct CommentView {
    pub id: String,
    pub author: Option<String>,
    pub at: Time,
    pub text: String,
    pub cut: Option<&'static str>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub struct Happening {
    pub at: Time,
    pub actor: Option<String>,
    pub what: String,
}

impl Service {
    pub fn get_task(&self, caller: &Caller<'_>, args: &TaskArgs) -> Result<Answer<Task>> {
        self.open_task(caller, args.board.as_deref(), &args.task_id, HISTORY_ROWS, |tx, card, history, stale| {
            let board = self.board(tx, card.board)?;
            let facts = self.task(tx, &board, card, history, &args.comments)?;
            let age = Age { pending: self.pending(tx, [&tx.head(board.id)?], Need::AROUND_CARD)?, ..Age::of(stale) };
            Ok(Answer { board: short(&board.name), facts, per_board: None, more_boards: None, age })
        })
    }

    /// Hands `show` the card, fresh from its tracker, with the newest `rows` of its history.
    pub(crate) fn open_task<T>(
        &self,
        caller: &Caller<'_>,
        board: Option<&str>,
        task: &str,
        rows: usize,
        show: impl FnOnce(&Tx<'_>, Card, Vec<Happening>, Option<Stale>) -> Result<T>,
    ) -> Result<T> {
        let named = given(board).map(|board| self.resolve_board(caller, Some(board))).transpose()?;
        let (id, live_history, stale) = match self.resolve_card(caller, named.as_ref(), task)? {
            CardRef::BuiltIn(id) => (id, None, None),
            CardRef::Remote(remote) => self.fetch_task(caller, &remote, rows)?,
        };
        self.store.read(|tx| {
            let board = self.board(tx, self.check_on_board(tx, caller, named.as_ref(), id)?)?;
            let history = match &live_history {
                Some(records) => {
                    // The mirror may have kept events that the tracker no longer gives.
                    let oldest = records.last().map_or(Time::MAX, |record| record.at);
                    let kept = if records.len() < rows { stored_history(tx, &board, id, rows)? } else { Vec::new() };
                    let live = records.iter().map(|record| live_happening(&board, record));
                    live.chain(kept.into_iter().filter(|happening| happening.at < oldest)).take(rows).collect()
                }
                None => stored_history(tx, &board, id, rows)?,
            };
            show(tx, tx.card(id)?, history, stale)
        })
    }

    fn fetch_task(
        &self,
        caller: &Caller<'_>,
        remote: &Remote,
        rows: usize,
    ) -> Result<(CardId, Option<Vec<EventRecord>>, Option<Stale>)> {
        let call = Call { cancelled: &|| caller.watcher.is_cancelled(), background: false };
        let (tracker, glance) =
            (&remote.tracker, || self.glance_with(call, remote, Beside { comments: true, events: rows }));
        // Where history is kept by board, it comes with the card, which has to say first which board that is.
        let fetched = match (tracker.events_kept().is_some() || tracker.piecemeal().is_some()).then(glance) {
            Some(Ok(card)) if tracker.piecemeal().is_some() => {
                return Ok((card.id, None, self.read_around_card(caller.watcher, remote, card.board, card.id)?));
            }
            Some(Ok(card)) => return Ok((card.id, Some(card.events), None)),
            Some(Err(error)) => (Ok(Vec::new()), Err(error)),
            None => both(|| tracker.card_history(call, &remote.key, rows), glance),
        };
        match fetched {
            (history, Ok(card)) => Ok((card.id, history.ok(), None)),
            (_, Err(error)) => {
                let Some(card) = self.mirrored_card(remote)?.filter(|_| error.is_outage()) else { return Err(error) };
                let (sync, active_at) =
                    self.store.read(|tx| Ok((tx.head(card.board)?.sync, tx.brief_card(card.id)?.active_at)))?;
                // The card's text is known to be no older than the last reading of all text, or its own last activity.
                let as_of = sync.text_as_of.unwrap_or(active_at);
                Ok((card.id, None, Some(Stale { as_of, cause: error })))
            }
        }
    }

    fn task(&self, tx: &Tx<'_>, board: &Board, card: Card, history: Vec<Happening>, page: &PageArgs) -> Result<Task> {
        let related = |ids: &[CardId]| Ok(some(fitting(ids.iter().map(|id| related(tx, board, *id)), RELATED_BYTES)?));
        let (children, (comments, comments_total)) = (tx.children(card.id)?, stored_comments(tx, card.id, page)?);
        let view = CardView { title: card.title.clone(), ..self.card_view(tx, board, &card, self.now().at)? };
        let member =
            |key: &str| board.find_tag(&[TagKind::Member], key).map_or(key.into(), |tag| shown_or_id(tag).into());
        let checklists = card.checklists.iter().map(|list| ChecklistView {
            id: list.id.clone(),
            name: list.name.clone(),
            items: (list.items.iter().filter(|item| !item.removed))
                .map(|item| ItemView {
                    id: item.id.clone(),
                    text: item.text.clone(),
                    checked: item.checked,
                    started: flag(item.started),
                    assignee: item.assignee.as_deref().map(member),
                    estimate: item.estimate.clone(),
                    time_spent: item.time_spent.clone(),
                })
                .collect(),
        });
        let mut full = FullCard {
            view,
            created_at: Some(card.created_at).filter(|at| *at != Time::default()),
            checklists: some(checklists.filter(|list| !list.items.is_empty()).collect()),
            children: related(&children)?,
            children_total: Some(children.len()).filter(|count| *count > 0),
            blockers: related(&linked(tx, board, &card.blockers)?)?,
            blocks: related(&linked(tx, board, &tx.waiting_for(card.id)?)?)?,
            comments_total: Some(comments_total).filter(|count| *count > 0),
            comments: None,
            history: some(history),
            description: Some(card.description).filter(|text| !text.is_empty()),
            estimate: card.estimate,
            time_spent: card.extras.time_spent,
            reference: card.extras.reference,
            source_url: card.url.filter(|_| board.is_built_in()),
            links: some(card.links),
        };
        let room = ANSWER_BYTES.saturating_sub(json_length(&full)).clamp(COMMENT_BYTES.0, COMMENT_BYTES.1);
        let (comments, next_cursor) = shown_comments(board, &comments, page, room)?;
        full.comments = some(comments);
        Ok(Task { card: full, next_cursor })
    }
}

/// A page of them and one more, with how many there are in all.
fn stored_comments(tx: &Tx<'_>, card: CardId, page: &PageArgs) -> Result<(Vec<Comment>, usize)> {
    let before = given(page.cursor.as_deref()).map(parse_cursor).transpose()?.map(|key| (Time(key[0]), key[1]));
    let limit = row_limit(page)?;
    let comments = tx.comments(card, before, limit + 1)?;
    let total = if before.is_none() && comments.len() <= limit { comments.len() } else { tx.comment_count(card)? };
    Ok((comments, total))
}

/// Unless the caller sets a `limit`, as many as fit in `room`, and the start of one that is longer than that.
fn shown_comments(
    board: &Board,
    comments: &[Comment],
    page: &PageArgs,
    room: usize,
) -> Result<(Vec<CommentView>, Option<String>)> {
    let (limit, room) = (row_limit(page)?, if page.limit.is_some() { usize::MAX } else { room });
    let shown = comments.iter().take(limit).map(|comment| {
        let end = comment.text.floor_char_boundary(room);
        Ok(CommentView {
            id: comment.key.clone().unwrap_or_else(|| comment.id.to_string()),
            author: name_of(board, comment.author),
            at: comment.at,
            text: comment.text[..end].to_owned(),
            cut: (end < comment.text.len()).then_some("pass limit to get all of it"),
        })
    });
    let shown = fitting(shown, room)?;
    let last = shown.len().checked_sub(1).filter(|_| shown.len() < comments.len()).map(|at| &comments[at]);
    Ok((shown, last.map(|comment| cursor([comment.at.0, comment.id, 0, 0]))))
}

pub(crate) fn related(tx: &Tx<'_>, board: &Board, id: CardId) -> Result<Related> {
    let card = tx.brief_card(id)?;
    Ok(Related {
        id: board.card_id(id, card.key.as_deref()),
        title: short(&card.title),
        status: short(board.list_name(card.list)),
        story_points: card.points.map(crate::view::Number),
        completed: flag(card.presence == Presence::Here && board.is_finished(&card)),
        archived: flag(board.is_archived(&card)),
    })
}

pub(super) fn name_of(board: &Board, member: Option<TagId>) -> Option<String> {
    Some(shown_or_id(board.tag(member?)?).into())
}

fn stored_history(tx: &Tx<'_>, board: &Board, card: CardId, rows: usize) -> Result<Vec<Happening>> {
    let events = tx.card_events(card, rows)?.into_iter();
    Ok(events
        .map(|(event, detail)| Happening {
            at: event.at,
            actor: name_of(board, event.actor),
            what: summary(board, event.kinds, &detail),
        })
        .collect())
}

fn live_happening(board: &Board, record: &EventRecord) -> Happening {
    let actor = record.actor.as_ref().and_then(|actor| {
        [Some(&actor.name), actor.handle.as_ref()].into_iter().flatten().find(|name| !name.is_empty())
    });
    Happening {
        at: record.at,
        actor: actor.map(|name| short(name)),
        what: summary(board, record.kinds, &record.detail),
    }
}
