//! The built-in board.

mod archived_lists;
mod processes;
mod rules;
mod tools;
mod undo;
mod wording;

use kanbridge_model::TrackerKind;
use serde_json::json;

use crate::behaviour::Fixture;
use crate::world::Setup;

fn fixture() -> Fixture {
    let setup = Setup::new();
    let world = setup.clone().open();
    for (kind, name) in [("label", "bug"), ("label", "docs"), ("member", "user1"), ("member", "user2")] {
        world.ok("manage_board", json!({ "action": "add_group", "kind": kind, "name": name }));
    }
    std::fs::remove_file(setup.home().join("audit.jsonl")).unwrap();
    let (lists, members) = (["New", "Active", "Closed"], ["user1".into(), "user2".into()]);
    Fixture { tracker: TrackerKind::Local, setup, board: "main".into(), lists, members, _server: Box::new(()) }
}

behaves_like_a_board!(fixture);
