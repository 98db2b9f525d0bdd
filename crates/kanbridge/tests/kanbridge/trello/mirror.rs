//! Reading live boards: the mirror follows Trello, and says when it cannot.

use std::sync::atomic::{AtomicU64, Ordering};

use kanbridge_service::{Caller, Watcher};
use kanbridge_testkit::trello::{Access, CardBounds, DateBounds, Fault, OTHER_MEMBER, Rule};
use kanbridge_testkit::{Shape, Trello, eventually};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::{BOARD, DOING, DONE, TODO, connected, empty_board, other_board, stand_in};
use crate::world::{Setup, World, column, merged, text};

/// Every row and figure of every facts tool, without the fields in `ignored`.
pub fn facts(world: &World, ignored: &[&str]) -> Vec<Value> {
    fn without(value: &mut Value, ignored: &[&str]) {
        match value {
            Value::Object(fields) => {
                fields.retain(|key, _| {
                    !ignored.contains(&key.as_str()) && !["evaluatedAt", "nextCursor"].contains(&key.as_str())
                });
                fields.values_mut().for_each(|value| without(value, ignored));
            }
            Value::Array(items) => items.iter_mut().for_each(|item| without(item, ignored)),
            _ => {}
        }
    }
    let (ever, member) =
        (json!({ "since": "2000-01-01" }), world.ok("get_board_members", json!({}))["members"][0]["id"].take());
    let questions = [
        ("get_board_lists", "lists", json!({ "includeClosed": true })),
        ("get_board_members", "members", json!({})),
        ("get_board_actions", "actions", json!({})),
        ("get_list_changes", "events", json!({})),
        ("get_card_movements", "movements", json!({})),
        ("get_top_card_movers", "movers", ever.clone()),
        ("get_list_flow", "flow", ever.clone()),
        ("get_member_activity", "events", merged(ever, json!({ "memberId": member }))),
        ("get_board_cards", "cards", json!({ "includeClosed": true })),
        ("get_overdue_cards", "cards", json!({})),
        ("get_upcoming_due_cards", "cards", json!({ "withinDays": 999 })),
        ("get_stale_cards", "cards", json!({ "staleDays": 1 })),
    ];
    let ask = |(tool, rows, args): (&str, &str, Value)| {
        let args = merged(args, json!({ "limit": 1000 }));
        let mut answer =
            merged(world.ok(tool, args.clone()), json!({ rows: world.all(tool, rows, args), "tool": tool }));
        without(&mut answer, ignored);
        answer
    };
    questions.map(ask).into()
}

fn generated(cards: usize, actions: usize) -> Value {
    Shape { cards, actions, seed: 4, now: jiff::Timestamp::now() }.export()
}

fn moves_in(export: &Value) -> usize {
    export["actions"].as_array().unwrap().iter().filter(|action| action["data"]["old"]["idList"].is_string()).count()
}

#[test]
fn the_whole_history_is_counted_and_a_repeat_asks_only_for_what_is_new() {
    for bounds in [DateBounds::Inclusive, DateBounds::Exclusive] {
        let export = generated(1200, 4500);
        let (trello, setup) = stand_in(vec![export.clone()]);
        trello.set_date_bounds(bounds);
        let question = json!({ "board": export["url"], "since": "2000-01-01" });

        let cold = setup.clone().open().ok("get_top_card_movers", question.clone());
        assert_eq!(
            json!([cold["totalMovements"], cold["actionsScanned"], cold["truncated"]]),
            json!([moves_in(&export), 4500, false])
        );

        trello.clear_requests();
        let restarted = setup.open();
        assert_eq!(restarted.ok("get_top_card_movers", question), cold);
        assert_eq!(trello.requests().len(), 2);
        assert_eq!(
            restarted.ok("get_board_cards", json!({ "board": export["name"], "includeClosed": true }))["total"],
            1200
        );
    }
}

#[test]
fn a_cancelled_sync_resumes_and_two_at_once_do_no_harm() {
    struct StopsEarly(AtomicU64);
    impl Watcher for StopsEarly {
        fn progress(&self, done: u64, _: Option<u64>, _: &str) {
            self.0.store(done, Ordering::SeqCst);
        }
        fn is_cancelled(&self) -> bool {
            self.0.load(Ordering::SeqCst) > 0
        }
    }
    let export = generated(100, 3500);
    let ((_trello, setup), board) = (stand_in(vec![export.clone()]), text(&export["id"]));
    let (first, second) = (setup.clone().open(), setup.clone().open());

    let stopped =
        first.service.sync(&Caller { watcher: &StopsEarly(0.into()), ..first.caller.clone() }, Some(&board)).unwrap();
    assert_eq!(stopped[0].error.as_deref(), Some("the call was cancelled"));
    std::thread::scope(|scope| {
        for world in [&first, &second] {
            scope.spawn(|| assert_eq!(world.service.sync(&world.caller, Some(&board)).unwrap()[0].actions, 3500));
        }
    });

    assert_eq!(first.ok("get_card_movements", json!({ "board": board }))["total"], moves_in(&export));
    assert!(setup.run(&["sync"]).out.contains("100 cards, 3500 actions. History is complete."));
    assert!(
        setup.clone().with("KANBRIDGE_READ_ONLY", "true").run(&["sync", "--forget", &board]).err.contains("read-only")
    );
    assert!(setup.run(&["sync", "--forget", &board]).out.starts_with("Forgot"));
    assert_ne!(setup.run(&["sync"]).code, 0);
}

#[test]
fn a_client_is_told_of_progress_and_older_history_fills_in_behind() {
    let export = generated(100, 3500);
    let (trello, setup) = stand_in(vec![export.clone()]);
    let (mut client, arguments) = (setup.stdio(), json!({ "board": export["id"], "days": 2 }));

    client
        .request(
            "tools/call",
            json!({ "name": "get_list_flow", "arguments": arguments, "_meta": { "progressToken": "p" } }),
        )
        .unwrap();
    assert_eq!(client.notices[0]["params"]["progressToken"], "p");

    eventually(|| trello.requests().iter().filter(|request| request.path.ends_with("/actions")).count() >= 5);
}

#[test]
fn an_outage_gives_the_mirror_and_a_refused_token_does_not() {
    let (trello, setup) = stand_in(vec![empty_board()]);
    let card = trello.call("POST", "/cards", json!({ "idList": TODO, "name": "secret plan" }));
    let world = setup.clone().with("KANBRIDGE_BOARD", BOARD).open();
    assert_eq!(world.ok("get_board_cards", json!({}))["stale"], Value::Null);

    trello.inject(Rule::new(Fault::HtmlPage(502)).forever());
    let answer = world.ok("get_board_cards", json!({}));
    assert!(answer["stale"] == true && answer["asOf"].is_string() && answer["total"] == 1, "{answer}");
    assert_eq!(world.ok("get_task", json!({ "taskId": card["id"] }))["stale"], true);
    assert!(text(&world.fails("MCP_ERROR", "get_list_flow", json!({}))["message"]).contains("502"));
    trello.add_token("stranger", OTHER_MEMBER, Access::read_write().only(&[]));
    let stranger = setup.with("TRELLO_TOKEN", "stranger").open();
    stranger.fails("MCP_ERROR", "get_board_cards", json!({ "board": BOARD }));

    trello.clear_faults();
    stranger.fails("AUTH_ERROR", "get_board_cards", json!({ "board": BOARD }));
    trello.revoke(Trello::TOKEN);
    world.fails("AUTH_ERROR", "get_board_cards", json!({}));
    trello.inject(Rule::new(Fault::HtmlPage(502)).forever());
    world.fails("MCP_ERROR", "get_board_cards", json!({}));
}

#[test]
fn a_page_that_is_too_heavy_is_asked_for_in_parts() {
    let export = generated(600, 600);
    let (trello, setup) = stand_in(vec![export.clone()]);
    trello.inject(Rule::new(Fault::Status(403, "API_TOO_MANY_CARDS_REQUESTED".into())).path("/cards"));

    assert_eq!(
        setup.open().ok("get_board_cards", json!({ "board": export["id"], "includeClosed": true }))["total"],
        600
    );
}

#[test]
fn paging_loses_no_card_that_shares_its_second_with_others() {
    // No page ends with a second. In the last case, one second holds more than a page.
    for (bounds, a_second) in [(CardBounds::BySecond, 70), (CardBounds::ById, 70), (CardBounds::ById, 1500)] {
        let card = |number: usize| {
            let id = format!("{:08x}{:016x}", 0x6100_0000 + number / a_second, number + 1);
            json!({ "id": id, "idBoard": BOARD, "idList": TODO, "name": "copy", "closed": false })
        };
        let (trello, setup) =
            stand_in(vec![merged(empty_board(), json!({ "cards": Vec::from_iter((0..2200).map(card)) }))]);
        trello.set_card_bounds(bounds);
        let world = setup.open();

        // The second reading knows the ids, and so asks for its pages side by side.
        let totals = [(); 2].map(|()| world.ok("get_board_cards", json!({ "board": BOARD }))["total"].take());

        assert_eq!(totals, [2200; 2], "{bounds:?}, {a_second} a second");
    }
}

#[test]
fn a_read_waits_out_a_short_429() {
    let (trello, setup) = stand_in(vec![empty_board()]);
    trello.inject(Rule::new(Fault::RateLimited { retry_after: Some(0) }).path("/cards").times(2));

    assert_eq!(setup.open().ok("get_board_cards", json!({ "board": BOARD }))["stale"], Value::Null);
}

#[test]
fn a_question_spans_boards_and_names_the_one_that_fails() {
    let other = generated(30, 200);
    let (trello, setup) = stand_in(vec![empty_board(), other.clone()]);
    trello.call("POST", "/cards", json!({ "idList": TODO, "name": "remote", "due": "2020-01-01T00:00:00Z" }));
    trello.inject(Rule::new(Fault::Status(403, "no".into())).path(&text(&other["id"])).forever());
    let world = setup.open();
    world.create(json!({ "title": "local", "dueDate": "2021-01-01" }));

    let all = world.ok("get_overdue_cards", json!({ "board": "all" }));
    assert_eq!(
        [column(&all["cards"], "cardName"), column(&all["cards"], "board")],
        [["remote", "local"], ["Launch", "main"]]
    );
    assert_eq!(column(&all["perBoard"], "total"), [Value::Null, json!(1), json!(1)]);
    assert!(all["perBoard"][0]["board"] == other["name"] && text(&all["perBoard"][0]["error"]).contains("403"));
    assert_eq!(world.ok("get_list_flow", json!({ "board": "all" }))["truncated"], true);
    assert_eq!(world.ok("get_overdue_cards", json!({ "board": "main, launch01", "listId": "To do" }))["total"], 1);
    world.fails("REF_NOT_RESOLVED", "get_overdue_cards", json!({ "board": "main, Launch", "listId": "Nowhere" }));
}

const OTHER_BOARD: &str = "610000000000000000000001";

/// What someone else does on Trello. It may be refused, as on a card that has been deleted.
fn upstream_change(trello: &Trello, cards: &mut Vec<String>, (kind, a, b): (u8, usize, usize)) {
    let list = [TODO, DOING, DONE][b % 3];
    let card = format!("/cards/{}", cards.get(a % cards.len().max(1)).map_or("none", String::as_str));
    let (method, path, body) = match kind {
        0..=2 => (
            "POST",
            "/cards".into(),
            json!({ "idList": list, "name": format!("card {a}"), "due": "2020-01-01T00:00:00Z" }),
        ),
        3..=5 => ("PUT", card, json!({ "idList": list })),
        6 => ("PUT", card, json!({ "name": format!("renamed {b}"), "dueComplete": b % 2 == 0 })),
        7 => ("PUT", card, json!({ "closed": b % 2 == 0 })),
        8 => ("DELETE", card, Value::Null),
        9 => ("POST", format!("{card}/actions/comments"), json!({ "text": "hello" })),
        10 => ("PUT", format!("/lists/{list}"), json!({ "name": format!("list {a}"), "closed": a % 3 == 0 })),
        11 => ("PUT", card, json!({ "idBoard": OTHER_BOARD, "idList": "610000000000000000000011" })),
        _ => ("PUT", card, json!({ "idBoard": BOARD, "idList": list })),
    };
    let made = trello.call_as("600000000000000000000021", method, &path, body);
    cards.extend(made.ok().filter(|_| kind <= 2).map(|card| text(&card["id"])));
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(3), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn a_mirror_that_followed_any_changes_answers_as_a_fresh_one(
        rounds in prop::collection::vec((prop::collection::vec((0..13u8, 0..99usize, 0..99usize), 1..8), 0..8usize), 6),
    ) {
        let (trello, setup) = stand_in(vec![empty_board(), other_board()]);
        let (follower, mut cards) = (setup.with("KANBRIDGE_BOARD", BOARD).open(), Vec::new());
        follower.clock.advance(-30 * kanbridge_model::Time::DAY);
        for (changes, fault) in rounds {
            for change in changes {
                follower.clock.advance(kanbridge_model::Time::HOUR);
                trello.set_now(follower.service.now().at.timestamp());
                upstream_change(&trello, &mut cards, change);
            }
            if fault < 3 {
                trello.inject(Rule::new(Fault::Status(403, "interrupted".into())).skip(fault));
            }
            follower.clock.advance(kanbridge_model::Time::MINUTE);
            follower.call(["get_stale_cards", "get_list_flow", "get_board_cards"][fault % 3], json!({}));
            trello.clear_faults();
        }

        let fresh = connected(Setup::new(), &trello).with("KANBRIDGE_BOARD", BOARD).open();
        let later = follower.service.now().at.plus(kanbridge_model::Time::DAY * 7 / 2 + 30 * kanbridge_model::Time::MINUTE).to_string();
        [&follower, &fresh].into_iter().for_each(|world| world.clock.set(&later));
        // When a card closed is the one thing that a mirror can know and Trello can have erased.
        for (followed, fresh) in facts(&follower, &["closedAt"]).into_iter().zip(facts(&fresh, &["closedAt"])) {
            prop_assert_eq!(followed, fresh);
        }
    }
}
