//! An agent alone with a Trello board.

use kanbridge_model::Time;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::{BOARD, DOING, DONE, TODO, empty_board, other_board, served};
use crate::world::{column, text};

fn suggested_by_init() -> Value {
    toml::from_str::<Value>(include_str!("../../../templates/config.toml")).unwrap()["trello"]["autonomous"].take()
}

#[test]
fn closing_keeps_the_planned_date_in_one_footer() {
    let (trello, fixture) = served();
    let board = fixture.open();
    let create =
        json!({ "title": "one", "description": "Text", "dueDate": "2031-05-06", "estimate": "8h", "clientToken": "t" });
    let id = text(&board.write("create_task", create)["card"]["id"]);
    let on_trello = || trello.export(BOARD)["cards"][0].take();

    board.write("finish_task", json!({ "taskId": id, "outcome": "done" }));
    board.write("update_task_details", json!({ "taskId": id, "completed": false, "status": "To do" }));
    board.write("finish_task", json!({ "taskId": id, "outcome": "done" }));

    assert_eq!(on_trello()["desc"], "[ct:t]\n\nText\n\n— Planned: due 2031-05-06 · est 8h —");
    assert_eq!([&on_trello()["idList"], &on_trello()["dueComplete"]], [&json!(DONE), &json!(true)]);
    assert!(board.world.service.now().at.since(text(&on_trello()["due"]).parse().unwrap()) < Time::MINUTE);
}

#[test]
fn a_list_is_never_guessed_and_a_card_is_judged_where_it_is_now() {
    let (trello, setup) = super::stand_in(vec![empty_board(), other_board()]);
    let rules = json!({ "enabled": true, "allow": ["task.move", "task.comment.add"], "scope": { "boards": [BOARD], "lists": [DOING] } });
    let agent = setup.policy(kanbridge_model::TrackerKind::Trello, json!({ "autonomous": rules })).open();
    let id = text(&trello.call("POST", "/cards", json!({ "idList": TODO, "name": "one" }))["id"]);

    assert_eq!(agent.ok("update_task_status", json!({ "taskId": id, "status": "wip" }))["outcome"], "skipped");
    assert!(text(&agent.setup.audit_log()[0]["warning"]).starts_with("no list is set as wip"));

    trello.call(
        "PUT",
        &format!("/cards/{id}"),
        json!({ "idBoard": "610000000000000000000001", "idList": "610000000000000000000011" }),
    );
    agent.fails("OUT_OF_SCOPE", "add_comment", json!({ "taskId": id, "text": "hello" }));
    assert!(trello.requests().iter().all(|request| request.method == "GET"));
}

#[test]
fn boards_lists_and_labels_are_made_on_trello() {
    let (trello, fixture) = served();
    let board = fixture.open();

    board
        .write("manage_board", json!({ "action": "add_list", "name": "Review", "position": 3, "category": "started" }));
    board.write("manage_board", json!({ "action": "update_list", "listId": "Review", "name": "Checking" }));
    board.write("manage_board", json!({ "action": "add_group", "name": "urgent" }));
    let made = board.write("manage_board", json!({ "action": "create_board", "name": "Next", "tracker": "trello" }));

    let lists = board.world.ok("get_board_lists", json!({}))["lists"].take();
    assert_eq!(column(&lists, "name"), ["To do", "Doing", "Checking", "Done"]);
    assert_eq!([&lists[2]["category"], &lists[2]["categoryGuessed"]], [&json!("started"), &Value::Null]);
    assert!(column(&trello.export(BOARD)["labels"], "name").contains(&json!("urgent")));
    assert_eq!(trello.export(&text(&made["steps"][0]["details"]["boardId"]))["name"], "Next");
}

#[test]
fn a_sweep_of_fifty_cards_runs_to_its_end_within_the_suggested_limits() {
    let (trello, fixture) = served();
    let suggested = suggested_by_init();
    let agent = fixture.open().fenced(
        suggested["allow"].clone(),
        &["To do", "Doing", "Done"],
        json!({ "rateLimit": suggested["rateLimit"] }),
    );
    let steps_of = |card: usize| Vec::from_iter((0..if card == 0 { 8 } else { 2 }).map(|step| format!("step {step}")));
    for card in 0..50 {
        let id = text(&trello.call("POST", "/cards", json!({ "idList": TODO, "name": card.to_string() }))["id"]);
        let checklist =
            text(&trello.call("POST", &format!("/cards/{id}/checklists"), json!({ "name": "Steps" }))["id"]);
        steps_of(card).iter().for_each(|step| {
            drop(trello.call("POST", &format!("/checklists/{checklist}/checkItems"), json!({ "name": step })))
        });
    }
    // All that an agent has to do about the limit is wait as long as it is told to.
    let call = |tool, args: Value| loop {
        let answer = agent.call(tool, args.clone());
        match answer["details"]["retryAfterSeconds"].as_i64() {
            Some(seconds) => agent.clock.advance(seconds * Time::SECOND),
            None if answer["ok"] == true => return answer,
            None => panic!("{tool}: {answer}"),
        }
    };

    while let Some(card) = call("start_task", json!({}))["card"].as_object() {
        let number: usize = text(&card["title"]).parse().unwrap();
        steps_of(number)
            .into_iter()
            .for_each(|step| drop(call("update_checklist", json!({ "taskId": card["id"], "check": [step] }))));
        call(
            "finish_task",
            json!({ "taskId": card["id"], "outcome": if number % 7 == 3 { "failed" } else { "done" } }),
        );
    }

    let mut actions = trello.export(BOARD)["actions"].take().as_array().unwrap().clone();
    actions.reverse();
    for card in 0..50 {
        let title = card.to_string();
        let own = actions.iter().filter(|action| action["data"]["card"]["name"] == title);
        let told = own.filter_map(|action| {
            let data = &action["data"];
            let comment = data["text"].as_str().map(|text| text.trim_start_matches("🤖 [agent] "));
            let ticked = data["checkItem"]["name"].as_str().filter(|_| action["type"] == "updateCheckItemStateOnCard");
            let closed = data["old"].get("dueComplete").map(|_| "closed");
            data["listAfter"]["name"]
                .as_str()
                .or(ticked)
                .or(comment)
                .or(closed)
                .or(data["idMember"].as_str().map(|_| "escalated"))
        });
        let ending: &[&str] =
            if card % 7 == 3 { &["Task failed.", "escalated"] } else { &["Done", "Task complete.", "closed"] };
        assert_eq!(
            Vec::from_iter(told),
            [&["Doing"], &Vec::from_iter(steps_of(card).iter().map(String::as_str))[..], ending].concat()
        );
    }
    let log = agent.setup.audit_log();
    let times: Vec<Time> =
        log.iter().filter(|line| line["outcome"] == "applied").map(|line| text(&line["ts"]).parse().unwrap()).collect();
    assert!(times.last().unwrap().since(times[0]) > (times.len() as i64 / 30 - 1) * Time::MINUTE);
}

proptest! {
    #![proptest_config(Config { cases: 8, rng_seed: RngSeed::Fixed(4), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn undoing_a_session_restores_the_board(changes in prop::collection::vec((0..9u8, 0..3usize, 0..6usize), 15)) {
        let (trello, fixture) = served();
        let board = fixture.open();
        let create = |title| json!({ "title": title, "checklist": ["a", "b"], "labels": ["bug"], "dueDate": "2031-05-06" });
        let ids = ["one", "two", "three"].map(|title| text(&board.write("create_task", create(title))["card"]["id"]));
        let state = || {
            let export = trello.export(BOARD);
            let fields = ["name", "desc", "idList", "pos", "due", "start", "dueComplete", "idMembers"];
            let visible = export["cards"].as_array().unwrap().iter().filter(|card| card["closed"] == false);
            let labels = |card: &Value| std::collections::BTreeSet::from_iter(card["idLabels"].as_array().unwrap().iter().map(text));
            (Vec::from_iter(visible.map(|card| (fields.map(|field| card[field].clone()), labels(card)))), export["checklists"].clone())
        };
        let (before, agent) = (state(), board.world.setup.clone().open());
        for (kind, card, n) in changes {
            let (tool, args) = match kind {
                0 => ("create_task", json!({ "title": "new" })),
                1 | 2 => ("update_task_status", json!({ "status": ([TODO, DOING, DONE][n % 3]), "position": (n < 3).then_some("top") })),
                3 => ("update_task_details", json!({ "title": format!("title {n}"), "appendDescription": "more", "dueDate": format!("2032-01-0{}", n + 1) })),
                4 => ("update_task_details", json!({ "labels": [(["bug", "docs"][n % 2])], "assignees": [format!("user{}", n % 2 + 1)] })),
                5 => ("update_task_details", json!({ "archived": n % 2 == 0 })),
                6 => ("update_checklist", json!({ (["check", "uncheck"][n % 2]): ["a"] })),
                7 => ("start_task", json!({})),
                _ => ("finish_task", json!({ "outcome": (["done", "failed", "released"][n % 3]) })),
            };
            let task = (kind > 0).then_some(&ids[card]);
            let args = crate::world::merged(args, task.map_or(json!({ "confirm": true }), |task| json!({ "taskId": task, "confirm": true })));
            agent.call(tool, args);
        }

        board.write("undo", json!({ "session": agent.caller.session }));

        prop_assert_eq!(state(), before);
    }
}

#[test]
fn undoing_a_create_leaves_a_card_that_someone_has_taken_up_on_trello() {
    let (trello, fixture) = served();
    let board = fixture.open();
    let undone_after = |token: &str, edit: Value| {
        let made = board.write(
            "create_task",
            json!({ "title": "one", "description": "Text", "estimate": "1h", "clientToken": token }),
        );
        trello.call("PUT", &format!("/cards/{}", text(&made["card"]["id"])), edit);
        board.write("undo", json!({}))["outcome"].take()
    };

    assert_eq!(undone_after("a", json!({ "desc": "hours of work" })), "skipped");
    assert_eq!(undone_after("b", json!({ "idList": DOING })), "skipped");
    assert_eq!(undone_after("c", json!({ "pos": "top" })), "applied");
}

#[test]
fn a_claim_survives_a_move_to_the_list_that_the_settings_call_wip() {
    let (trello, fixture) = served();
    trello.call("PUT", &format!("/lists/{TODO}"), json!({ "name": "Bench" }));
    let world = fixture.configured(json!({ "lists": { "wip": TODO } })).with("TRELLO_ENABLE_WRITES", "true").open();
    let id = text(&trello.call("POST", "/cards", json!({ "idList": TODO, "name": "one" }))["id"]);
    world.ok("start_task", json!({ "taskId": id, "agent": "a", "confirm": true }));

    for list in [DOING, TODO] {
        trello.call("PUT", &format!("/cards/{id}"), json!({ "idList": list }));
        assert_eq!(world.card(&id)["claimedBy"], "a");
    }
}
