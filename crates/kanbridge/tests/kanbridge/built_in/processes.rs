//! Many processes on one file, some of which die.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use kanbridge_model::Time;
use serde_json::{Value, json};

use crate::world::{Setup, World, column, text};

fn side_by_side<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let work = &work;
    std::thread::scope(|scope| {
        Vec::from_iter((0..count).map(|at| scope.spawn(move || work(at))))
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    })
}

#[test]
fn eight_processes_lose_none_of_their_writes() {
    let setup = Setup::new();
    let shared = text(&setup.stdio().call("create_task", json!({ "title": "shared" }))["card"]["id"]);

    side_by_side(8, |process| {
        let mut client = setup.stdio();
        for write in 0..100 {
            let answer = match write % 2 {
                0 => client.call("create_task", json!({ "title": format!("{process}-{write}") })),
                _ => client.call(
                    "update_task_details",
                    json!({ "taskId": shared, "appendDescription": format!("{process}-{write}") }),
                ),
            };
            assert_eq!(answer["outcome"], "applied", "{answer}");
        }
    });

    let world = setup.open();
    assert_eq!(world.ok("get_board_cards", json!({}))["total"], 401);
    assert_eq!(text(&world.card(&shared)["description"]).split("\n\n").collect::<HashSet<_>>().len(), 400);
    assert_eq!(world.setup.audit_log().len(), 801);
}

#[test]
fn processes_that_start_together_make_one_store() {
    let setup = Setup::new();

    let answers = side_by_side(8, |_| setup.stdio().call("get_boards", json!({})));

    assert!(answers.iter().all(|answer| column(&answer["boards"], "name") == ["main"]));
}

#[test]
fn a_killed_process_loses_nothing_that_it_acknowledged() {
    let (setup, mut acknowledged) = (Setup::new(), Vec::new());
    for round in 0..10 {
        let mut client = setup.stdio();
        for write in 0..30 {
            client.send("tools/call", json!({ "name": "create_task", "arguments": { "title": format!("{round}-{write}"), "checklist": ["a"] } }));
        }
        acknowledged.extend((0..=round).map(|_| client.receive().unwrap()));
        client.process.kill();
        acknowledged.extend(std::iter::from_fn(|| client.receive()));
    }

    let world = setup.open();
    for reply in acknowledged {
        let card = &reply["result"]["structuredContent"]["card"];
        assert_eq!(world.card(&text(&card["id"]))["title"], card["title"]);
    }
    assert_eq!(world.ok("get_board_cards", json!({}))["total"], world.ok("get_board_actions", json!({}))["total"]);
}

#[test]
fn sixteen_workers_drain_a_board_once_and_in_order() {
    let (world, mut random) = (World::new(), fastrand::Rng::with_seed(8));
    let blockers: Vec<Vec<usize>> = (0..1000)
        .map(|card| (0..random.usize(..3)).filter(|_| card > 0).map(|_| random.usize(1..=card)).collect())
        .collect();
    blockers.iter().for_each(|blockers| drop(world.create(json!({ "title": "job", "blockedBy": blockers }))));
    let start = world.ok("get_changes", json!({}))["cursor"].take();
    // These workers took their cards five hours ago, by the others' clocks, and were killed holding them.
    world.clock.advance(-5 * Time::HOUR);
    (0..4).for_each(|dead| drop(world.ok("start_task", json!({ "agent": format!("dead-{dead}") }))));
    let done = AtomicUsize::new(0);

    let finished = side_by_side(16, |worker| {
        let (mut client, mut finished) = (world.setup.stdio(), Vec::new());
        while done.load(Ordering::SeqCst) < 1000 {
            let mut taken = client.call("start_task", json!({ "agent": format!("worker-{worker}") }));
            assert_eq!(taken["ok"], true, "{taken}");
            if taken["card"].is_null() {
                std::thread::sleep(std::time::Duration::from_millis(10));
                continue;
            }
            if finished.len() == 20 && worker < 4 {
                client.process.kill();
                client = world.setup.stdio();
            }
            let answer = client.call(
                "finish_task",
                json!({ "taskId": taken["card"]["id"], "outcome": "done", "agent": format!("worker-{worker}") }),
            );
            assert_eq!(answer["outcome"], "applied", "{answer}");
            finished.push(text(&taken["card"]["id"].take()));
            done.fetch_add(1, Ordering::SeqCst);
        }
        finished
    });

    assert_eq!(finished.concat().into_iter().collect::<HashSet<_>>().len(), 1000);
    let changes = world.all("get_changes", "changes", json!({ "cursor": start, "limit": 1000 }));
    let when = |what: &str| -> HashMap<String, usize> {
        changes
            .iter()
            .enumerate()
            .filter(|(_, change)| text(&change["what"]).contains(what))
            .map(|(at, change)| (text(&change["cardId"]), at))
            .collect()
    };
    let (started, closed) = (when("to Active"), when("to Closed"));
    for (card, blockers) in (1..).zip(&blockers) {
        assert!(blockers.iter().all(|blocker| closed[&blocker.to_string()] < started[&i32::to_string(&card)]));
    }
    assert_eq!(when("lapsed").len(), 4);
}

#[test]
fn a_waiting_agent_and_a_subscriber_hear_of_another_process() {
    let world = World::new();
    let (mut waiter, mut subscriber) = (world.setup.stdio(), world.setup.stdio());
    let cursor = waiter.call("get_changes", json!({}))["cursor"].take();
    assert_eq!(
        subscriber.request("resources/subscribe", json!({ "uri": "todo://board" })).unwrap()["result"],
        json!({})
    );
    waiter.send("tools/call", json!({ "name": "get_changes", "arguments": { "cursor": cursor, "waitSeconds": 50 } }));

    world.create(json!({ "title": "news" }));

    let changes: Value = waiter.receive().unwrap()["result"]["structuredContent"]["changes"].take();
    assert_eq!([&changes[0]["title"], &changes[0]["actor"], &changes[0]["what"]], ["news", "tester", "created in New"]);
    let notice = subscriber.receive().unwrap();
    assert_eq!([&notice["method"], &notice["params"]["uri"]], ["notifications/resources/updated", "todo://board"]);
}

#[test]
fn a_list_without_points_has_a_plain_zero() {
    let world = World::new();
    let board = world.setup.stdio().request("resources/read", json!({ "uri": "todo://board" })).unwrap().to_string();

    assert!(board.contains("(0 cards, 0 points)") && !board.contains("-0"), "{board}");
}
