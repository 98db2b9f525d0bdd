//! Trello, through the stand-in.

mod import;
mod mirror;
mod retries;
mod safety;
mod samples;
mod unattended;

use std::sync::Arc;

use kanbridge_model::TrackerKind;
use kanbridge_testkit::Trello;
use serde_json::{Value, json};

use crate::behaviour::Fixture;
use crate::world::Setup;

pub const BOARD: &str = "600000000000000000000001";
pub const TODO: &str = "600000000000000000000011";
pub const DOING: &str = "600000000000000000000012";
pub const DONE: &str = "600000000000000000000013";

pub fn empty_board() -> Value {
    let list = |id, name, pos| json!({ "id": id, "name": name, "pos": pos, "closed": false, "idBoard": BOARD });
    let member = |n| json!({ "id": format!("60000000000000000000002{n}"), "fullName": format!("User {n}"), "username": format!("user{n}") });
    let label = |n, name| json!({ "id": format!("60000000000000000000003{n}"), "name": name, "color": "red", "idBoard": BOARD });
    json!({
        "id": BOARD, "name": "Launch", "shortLink": "launch01", "url": "https://trello.com/b/launch01/launch", "closed": false,
        "lists": [list(TODO, "To do", 1000), list(DOING, "Doing", 2000), list(DONE, "Done", 3000)],
        "members": [member(1), member(2)], "labels": [label(1, "bug"), label(2, "docs")],
        "cards": [], "checklists": [], "actions": [],
    })
}

/// Like `empty_board`, with ids that start with 61.
fn other_board() -> Value {
    serde_json::from_str(&empty_board().to_string().replace("\"60000", "\"61000").replace("launch01", "launch02"))
        .unwrap()
}

/// With no rate limit, which would make the tests wait.
pub fn stand_in(boards: Vec<Value>) -> (Arc<Trello>, Setup) {
    let trello = Trello::start(boards);
    trello.set_rate_limits(None);
    let setup = connected(Setup::new(), &trello);
    (Arc::new(trello), setup)
}

pub fn connected(setup: Setup, trello: &Trello) -> Setup {
    setup
        .with("TRELLO_BASE_URL", &trello.base_url())
        .with("TRELLO_API_KEY", Trello::KEY)
        .with("TRELLO_TOKEN", Trello::TOKEN)
}

pub fn served() -> (Arc<Trello>, Fixture) {
    let (trello, setup) = stand_in(vec![empty_board()]);
    let (lists, members) = (["To do", "Doing", "Done"], ["user1".into(), "user2".into()]);
    (
        trello.clone(),
        Fixture { tracker: TrackerKind::Trello, setup, board: BOARD.into(), lists, members, _server: Box::new(trello) },
    )
}

fn fixture() -> Fixture {
    served().1
}

behaves_like_a_board!(fixture);
