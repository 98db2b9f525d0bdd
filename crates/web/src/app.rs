//! The board and its charts as an MCP App, from the templates of the web pages. It only shows; nothing in it edits.

use axum::extract::Query;
use axum::http::Uri;
use kanbridge_model::{Error, Result};
use kanbridge_service::board_page::{Filters, Scene, Source, Windows};
use kanbridge_service::{Caller, Service, VERSION};
use maud::{Markup, html};

use crate::insights::{Choices, MOST_DOTS};
use crate::reply::bad_address;
use crate::{assets, view};

const VIEWS: [(&str, &str); 3] = [("board", "Board"), ("insights", "Insights"), ("history", "History")];

/// `address` is empty for the page itself, or a view's path with the query that its web page takes.
pub fn app(service: &Service, caller: &Caller<'_>, address: &str) -> Result<String> {
    if address.is_empty() {
        return Ok(page(&service.settings().web_address).0);
    }
    let unknown = || Error::unresolved("the app's views are /board, /insights and /history");
    let address: Uri = address.parse().map_err(|_| unknown())?;
    let Query(choices) = Query::<Choices>::try_from_uri(&address).map_err(bad_address)?;
    let markup = match address.path() {
        "/board" => {
            let (board, filters) = (choices.board.as_deref(), Filters::default());
            let mut page = service.board_columns(caller, board, Source::Tracker, &filters, &Windows::default())?;
            page.scene.offer_nothing();
            framed(&page.scene, view::columns::board(&page, &filters))
        }
        "/insights" => {
            let (scene, insights) = choices.insights(service, caller, MOST_DOTS)?;
            framed(&scene, view::insights::charts(&scene, &insights, None))
        }
        "/history" => {
            let (scene, then) = choices.past(service, caller, Source::Tracker)?;
            framed(&scene, view::past::board(&scene, &then))
        }
        _ => return Err(unknown()),
    };
    Ok(markup.0)
}

fn framed(scene: &Scene, content: Markup) -> Markup {
    html! { h1.clipped dir="auto" { (scene.board.name) } (view::board::outage(scene)) (content) }
}

fn page(web_address: &str) -> Markup {
    let body = html! {
        body data-site=(web_address) data-version=(VERSION) {
            nav.row aria-label="Views of this board" hidden {
                @for (view, name) in VIEWS { button.quiet data-view=(view) { (name) } }
            }
            div #view { pre { "Waiting for the answer…" } }
        }
    };
    view::shell::document("kanbridge", &*assets::APP, body)
}
