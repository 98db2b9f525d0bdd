//! Whole pages, and the parts that an open page asks for again.

use axum::Json;
use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::extract::{Path, Query};
use axum::response::Redirect;
use kanbridge_model::{Error, ListId, Result, limits};
use kanbridge_service::PageArgs;
use kanbridge_service::board_page::{Filters, Source, Windows};
use kanbridge_service::read::{BoardArgs, FilteredArgs};
use maud::Markup;
use serde::Deserialize;

use crate::reply::{Refusal, Reply, bad_address};
use crate::view;
use crate::visitor::Visitor;

const CARD_ROWS: usize = 20;
const ACTIVITY_ROWS: usize = 40;

#[derive(Deserialize)]
pub(crate) struct BoardQuery {
    pub board: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct PartQuery {
    board: Option<String>,
    /// How far back a list of comments or changes goes.
    rows: Option<usize>,
    /// The numbers of the lists in view, each with the cursor that it is scrolled to: `1,2:CURSOR`.
    #[serde(default)]
    columns: String,
    reveal: Option<String>,
    /// The edition of the remote card that the page shows.
    seen: Option<String>,
    /// Whether to list the boards of trackers too.
    #[serde(default)]
    remote: bool,
}

#[derive(Deserialize)]
pub(crate) struct Draft {
    text: String,
}

pub(crate) async fn board(
    visitor: Visitor,
    card: Option<Path<String>>,
    Query(query): Query<BoardQuery>,
    filters: Result<Query<Filters>, QueryRejection>,
) -> Reply {
    let page = visitor.call(move |service, caller| {
        let Query(filters) = filters.map_err(bad_address)?;
        let card =
            card.map(|Path(id)| service.card_dialog(caller, query.board.as_deref(), &id, CARD_ROWS)).transpose()?;
        let board = card.as_ref().map(|card| &*card.scene.reference).or(query.board.as_deref());
        let windows = Windows { is_first: true, ..Windows::default() };
        let page = service.board_columns(caller, board, Source::Tracker, &filters, &windows)?;
        Ok(view::board::page(&page, &filters, card.as_ref()))
    });
    page.await.map_err(Refusal::page)
}

pub(crate) async fn named_board(Path(name): Path<String>) -> Redirect {
    Redirect::to(&view::links::board_url("/", &name))
}

pub(crate) async fn missing() -> Refusal {
    Refusal::page(Error::unresolved("there is no page at this address"))
}

pub(crate) async fn columns(visitor: Visitor, Query(query): Query<PartQuery>, Query(filters): Query<Filters>) -> Reply {
    let parts = visitor.call(move |service, caller| {
        let page =
            service.board_columns(caller, query.board.as_deref(), Source::Mirror, &filters, &query.windows()?)?;
        Ok(view::board::parts(&page, &filters))
    });
    Ok(parts.await?)
}

/// Says nothing of a card that is as the page has seen it.
pub(crate) async fn card(visitor: Visitor, Path(id): Path<String>, Query(query): Query<PartQuery>) -> Reply {
    let part = visitor.call(move |service, caller| {
        let board = query.board.as_deref();
        if query.seen.is_some() && query.seen == service.mirrored_edition(caller, board, &id)? {
            return Ok(Markup::default());
        }
        Ok(view::card::content(&service.card_dialog(caller, board, &id, query.rows(CARD_ROWS))?))
    });
    Ok(part.await?)
}

pub(crate) async fn activity(visitor: Visitor, Query(query): Query<PartQuery>) -> Reply {
    let rows = query.rows(ACTIVITY_ROWS);
    let part = visitor.call(move |service, caller| {
        Ok(view::activity::content(&service.activity(caller, query.board.as_deref(), rows)?, rows))
    });
    Ok(part.await?)
}

pub(crate) async fn lists(visitor: Visitor, Query(query): Query<BoardQuery>) -> Reply {
    let scene = visitor.call(move |service, caller| service.scene(caller, query.board.as_deref(), Source::Mirror));
    Ok(view::lists::content(&scene.await?))
}

pub(crate) async fn boards(visitor: Visitor, Query(query): Query<PartQuery>) -> Reply {
    let part = visitor.call(move |service, caller| {
        let shelves = service.shelves(caller, query.remote)?;
        Ok(view::switcher::boards(&shelves, query.board.as_deref(), service.lets_add_boards(caller)))
    });
    Ok(part.await?)
}

pub(crate) async fn suggestion(visitor: Visitor, Query(query): Query<BoardQuery>) -> Reply {
    let on = BoardArgs { board: query.board, page: PageArgs { limit: Some(1), cursor: None } };
    let note = visitor.call(move |service, caller| {
        let answer = service.suggest_next_task(caller, &FilteredArgs { on, ..FilteredArgs::default() })?;
        Ok(view::notes::suggestion(&answer.facts, &service.now()))
    });
    Ok(note.await?)
}

pub(crate) async fn preview(visitor: Visitor, draft: Result<Json<Draft>, JsonRejection>) -> Reply {
    let Json(Draft { text }) = draft?;
    limits::text("the description", &text)?;
    Ok(visitor.call(move |_, _| Ok(view::markdown::render(&text))).await?)
}

/// Reads a remote board afresh. Whatever changed then reaches the page as any other change does.
pub(crate) async fn sync(visitor: Visitor, Query(query): Query<BoardQuery>) -> Reply {
    let scene = visitor.call(move |service, caller| service.scene(caller, query.board.as_deref(), Source::Tracker));
    Ok(view::board::outage(&scene.await?))
}

impl PartQuery {
    fn rows(&self, least: usize) -> usize {
        self.rows.unwrap_or(least).clamp(least, limits::PAGE_ROWS)
    }

    fn windows(&self) -> Result<Windows> {
        let window = |text: &str| {
            let (list, cursor) =
                text.split_once(':').map_or((text, None), |(list, cursor)| (list, Some(cursor.to_owned())));
            Ok((ListId(list.parse().map_err(|_| Error::invalid("columns must be the numbers of lists"))?), cursor))
        };
        Ok(Windows {
            lists: self.columns.split_terminator(',').map(window).collect::<Result<_>>()?,
            reveal: self.reveal.clone(),
            is_first: false,
        })
    }
}
