//! Stores that released versions wrote. Each must open whole in every later one, so never change these files.

use std::io::Read;
use std::path::Path;

use serde_json::{Value, json};

use crate::world::{Setup, World, column};

const FORMATS: [u32; 2] = [1, 2];

/// Later versions may add fields, but must keep every one that `then` has.
fn keeps(then: &Value, now: &Value) -> bool {
    match (then, now) {
        (Value::Object(fields), _) => fields.iter().all(|(name, field)| keeps(field, &now[name])),
        (Value::Array(then), Value::Array(now)) => {
            then.len() == now.len() && then.iter().zip(now).all(|(then, now)| keeps(then, now))
        }
        _ => then == now,
    }
}

/// The store, and the calls made of it when it was written, with their answers.
fn open(format: u32) -> (World, Value) {
    let file = |extension| {
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/kanbridge/stored/format-{format}.{extension}"))
    };
    let (setup, mut store) = (Setup::new().with("KANBRIDGE_DATABASE_URL", ""), Vec::new());
    flate2::read::GzDecoder::new(std::fs::File::open(file("db.gz")).unwrap()).read_to_end(&mut store).unwrap();
    std::fs::write(setup.home().join("kanbridge.db"), store).unwrap();
    let (world, record): (_, Value) =
        (setup.open(), serde_json::from_slice(&std::fs::read(file("json")).unwrap()).unwrap());
    world.clock.set(record["at"].as_str().unwrap());
    (world, record)
}

#[test]
fn a_store_of_each_format_gives_the_answers_that_it_gave() {
    for (world, record) in FORMATS.map(open) {
        for call in record["calls"].as_array().unwrap() {
            let now = world.ok(call["tool"].as_str().unwrap(), call["arguments"].clone());
            assert!(keeps(&call["result"], &now), "{call}\nnow gives {now}");
        }
        assert!(world.setup.run(&["token", "list"]).out.contains("reader"));
    }
}

#[test]
fn a_store_of_each_format_can_still_be_retried_undone_and_added_to() {
    for (world, _) in FORMATS.map(open) {
        assert_eq!(
            world.ok("add_comment", json!({ "taskId": 1, "text": "Seen on mobile too.", "clientToken": "say" }))["replayed"],
            true
        );
        world.ok("undo", json!({ "agent": "editor" }));
        assert_eq!(world.card("1")["title"], "Fix the café login");
        world.fails("CLAIMED", "start_task", json!({ "taskId": 2 }));
        assert_eq!(column(&world.ok("search_tasks", json!({ "query": "cafe" }))["cards"], "id"), ["1"]);
        assert_eq!(world.create(json!({ "title": "New" })), "7");
    }
}

#[test]
fn the_present_format_is_among_those_kept() {
    let setup = Setup::new().with("KANBRIDGE_DATABASE_URL", "");
    setup.run(&["add", "one"]);
    let store = rusqlite::Connection::open(setup.home().join("kanbridge.db")).unwrap();

    assert_eq!(store.query_row("PRAGMA user_version", [], |row| row.get(0)).ok(), FORMATS.last().copied());
}

#[test]
fn a_newer_store_is_refused_untouched() {
    let setup = Setup::new().with("KANBRIDGE_DATABASE_URL", "");
    let file = setup.home().join("kanbridge.db");
    setup.run(&["add", "one"]);
    rusqlite::Connection::open(&file).unwrap().execute_batch("PRAGMA user_version = 999").unwrap();
    let before = std::fs::read(&file).unwrap();

    assert!(setup.run(&["add", "two"]).err.contains("upgrade kanbridge"));
    assert_eq!(std::fs::read(&file).unwrap(), before);
}
