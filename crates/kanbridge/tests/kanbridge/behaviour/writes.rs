//! Changes, each checked by reading the board afresh.

use kanbridge_model::Time;
use serde_json::{Value, json};

use super::Board;
use crate::world::{column, merged, text};

fn items(card: &Value) -> Vec<(String, bool)> {
    let lists = column(&card["checklists"], "items");
    lists
        .iter()
        .flat_map(|items| items.as_array().unwrap())
        .map(|item| (text(&item["text"]), item["checked"] == true))
        .collect()
}

/// A checklist, where the tracker has them.
fn steps(board: &Board, texts: &[&'static str]) -> Vec<&'static str> {
    if board.fixture.tracker.capabilities().checklists { texts.to_vec() } else { Vec::new() }
}

pub fn a_card_is_created_with_all_its_fields(board: &Board) {
    let ([_, wip, _], [member, _]) = (board.fixture.lists, &board.fixture.members);
    let made = board.write(
        "create_task",
        json!({
            "title": "Ship <it> & go", "description": "First line", "status": wip, "dueDate": "2031-05-06",
            "labels": ["BUG"], "assignees": [member], "checklist": steps(board, &["one", "two"]),
        }),
    );
    assert_eq!((&made["outcome"], column(&made["steps"], "verb")), (&json!("applied"), vec![json!("task.create")]));

    let card = board.world.card(&text(&made["card"]["id"]));
    assert_eq!([&card["title"], &card["description"], &card["status"]], ["Ship <it> & go", "First line", wip]);
    assert!(text(&card["dueDate"]).starts_with("2031-05-06"));
    assert_eq!((&card["labels"], card["assignees"].as_array().unwrap().len()), (&json!(["bug"]), 1));
    assert_eq!(
        items(&card),
        Vec::from_iter(steps(board, &["one", "two"]).iter().map(|text| (text.to_string(), false)))
    );
}

pub fn a_move_is_made_once(board: &Board) {
    let ([_, wip, _], id) = (board.fixture.lists, board.add("one"));

    let moved = board.write("update_task_status", json!({ "taskId": id, "status": "wip" }));
    assert_eq!(
        [&moved["outcome"], &moved["card"]["status"], &moved["steps"][0]["details"]["targetList"]],
        ["applied", wip, "wip"]
    );
    assert_eq!(board.write("update_task_status", json!({ "taskId": id, "status": wip }))["outcome"], "unchanged");
    board.refuses("REF_NOT_RESOLVED", "update_task_status", json!({ "taskId": id, "status": "Nowhere" }));
    assert_eq!(board.world.card(&id)["status"], wip);
}

pub fn an_edit_leaves_other_fields_and_labels_alone(board: &Board) {
    let made = board.write(
        "create_task",
        json!({ "title": "one", "description": "First", "labels": ["bug"], "dueDate": "2031-05-06" }),
    );
    let id = text(&made["card"]["id"]);

    board.write(
        "update_task_details",
        json!({ "taskId": id, "addLabels": ["docs"], "appendDescription": "Second", "title": null }),
    );
    let card = board.world.card(&id);
    assert_eq!([&card["title"], &card["description"]], ["one", "First\n\nSecond"]);
    assert_eq!(card["labels"].as_array().unwrap().len(), 2);
    assert!(card["dueDate"].is_string());

    board.refuses(
        "CONFLICT",
        "update_task_details",
        json!({ "taskId": id, "title": "lost", "expectedVersion": made["card"]["version"] }),
    );
    let edit = json!({ "taskId": id, "removeLabels": ["bug"], "clear": ["dueDate"], "title": "two", "expectedVersion": card["version"] });
    board.write("update_task_details", edit);
    let card = board.world.card(&id);
    assert_eq!([&card["title"], &card["labels"], &card["dueDate"]], [&json!("two"), &json!(["docs"]), &Value::Null]);
}

pub fn checklist_items_are_added_and_ticked(board: &Board) {
    let id = board.add("one");
    if !board.fixture.tracker.capabilities().checklists {
        board.refuses("UNSUPPORTED", "update_checklist", json!({ "taskId": id, "add": ["plan"] }));
        return;
    }

    board.write("update_checklist", json!({ "taskId": id, "add": ["plan", "build", "ship"], "check": ["BUILD"] }));
    board.write("update_checklist", json!({ "taskId": id, "add": ["plan"], "check": ["plan"], "uncheck": ["build"] }));
    board.refuses("REF_NOT_RESOLVED", "update_checklist", json!({ "taskId": id, "add": ["lost"], "check": ["pla"] }));
    assert_eq!(items(&board.world.card(&id)), [("plan".into(), true), ("build".into(), false), ("ship".into(), false)]);
}

pub fn what_the_tracker_cannot_hold_is_refused(board: &Board) {
    let (can, other) = (board.fixture.tracker.capabilities(), board.add("other"));
    let asks = [
        (can.points, "storyPoints", json!(3)),
        (can.priorities, "priority", json!("high")),
        (can.parents, "parentId", json!(other)),
        (can.blockers, "blockedBy", json!([other])),
    ];
    for (capable, field, value) in asks {
        let args = json!({ "title": field, field: value });
        if capable {
            assert_eq!(board.world.card(&text(&board.write("create_task", args)["card"]["id"]))[field], value);
        } else {
            board.refuses("UNSUPPORTED", "create_task", args);
            assert_eq!(board.world.ok("search_tasks", json!({ "query": field }))["total"], 0);
        }
    }
}

pub fn a_dry_run_changes_nothing(board: &Board) {
    let ([todo, wip, _], id) = (board.fixture.lists, board.add("one"));
    let (before, logged) = (board.world.card(&id), board.world.setup.audit_log().len());

    let plan = board.world.ok("update_task_status", json!({ "taskId": id, "status": wip, "dryRun": true }));
    assert_eq!(
        [&plan["outcome"], &plan["steps"][0]["before"]["status"], &plan["steps"][0]["after"]["status"]],
        ["planned", todo, wip]
    );
    let remote = board.fixture.tracker != kanbridge_model::TrackerKind::Local;
    assert_eq!(plan["refusal"]["code"] == "CONFIRMATION_REQUIRED", remote);
    assert_eq!(plan["steps"][0]["requests"].is_array(), remote);
    board.write("create_task", json!({ "title": "two", "checklist": steps(board, &["a"]), "dryRun": true }));
    board.write("finish_task", json!({ "taskId": id, "outcome": "done", "dryRun": true }));

    assert_eq!(board.world.card(&id), before);
    assert_eq!(board.world.ok("get_board_cards", json!({}))["total"], 1);
    assert_eq!(board.world.setup.audit_log().len(), logged);
}

pub fn a_token_never_makes_a_second_card_or_comment(board: &Board) {
    let create =
        json!({ "title": "once", "checklist": steps(board, &["a"]), "clientToken": "make-1", "confirm": true });
    let processes: Vec<_> = (0..3).map(|_| board.world.setup.clone().open()).collect();
    let answers: Vec<Value> = std::thread::scope(|scope| {
        let calls: Vec<_> =
            processes.iter().map(|world| scope.spawn(|| world.ok("create_task", create.clone()))).collect();
        calls.into_iter().map(|call| call.join().unwrap()).collect()
    });
    let id = text(&answers[0]["card"]["id"]);
    assert!(answers.iter().all(|answer| answer["card"]["id"] == id));
    assert_eq!(answers.iter().filter(|answer| answer["outcome"] == "applied").count(), 1);
    board.refuses("CONFLICT", "create_task", merged(create, json!({ "title": "different" })));
    assert_eq!(board.world.ok("get_board_cards", json!({}))["total"], 1);

    // The token also names the card that it made.
    for task in [&id, "make-1"] {
        board.write("add_comment", json!({ "taskId": task, "text": "hello", "clientToken": "say-1" }));
    }
    let card = board.world.card(&id);
    assert_eq!((&card["commentsTotal"], items(&card).len()), (&json!(1), steps(board, &["a"]).len()));
}

pub fn a_finished_card_is_commented_and_closed(board: &Board) {
    let [_, wip, done] = board.fixture.lists;
    let id = text(
        &board.write("create_task", json!({ "title": "one", "checklist": steps(board, &["step"]) }))["card"]["id"],
    );

    let started = board.write("start_task", json!({}));
    assert_eq!(
        [&started["card"]["id"], &started["card"]["status"], &started["card"]["claimedBy"]],
        [&id, wip, "tester"]
    );
    assert!(started["card"]["startDate"].is_string());
    for step in steps(board, &["step"]) {
        board.write("update_checklist", json!({ "taskId": id, "check": [step] }));
    }
    let finish = json!({ "taskId": id, "outcome": "done", "commit": "abc123", "branch": "fix/one" });
    let finished = board.write("finish_task", finish.clone());
    assert_eq!(column(&finished["steps"], "verb"), ["task.move", "task.comment.add", "task.close"]);
    assert_eq!(board.write("finish_task", finish)["outcome"], "unchanged");

    let card = board.world.card(&id);
    assert_eq!([&card["status"], &card["completed"], &card["claimedBy"]], [&json!(done), &json!(true), &Value::Null]);
    assert_eq!(column(&card["comments"], "text"), ["🤖 [agent] Task complete. Commit: abc123. fix/one."]);
    let none = board.write("start_task", json!({}));
    assert_eq!((none.get("card"), &none["reason"]), (Some(&Value::Null), &json!("there is no open card")));
}

pub fn a_failed_card_is_escalated_and_withheld(board: &Board) {
    let ([todo, wip, _], id) = (board.fixture.lists, board.add("one"));
    board.write("start_task", json!({}));

    board.write("finish_task", json!({ "taskId": id, "outcome": "failed", "comment": "The build is red" }));
    let card = board.world.card(&id);
    assert_eq!([&card["status"], &card["completed"]], [&json!(wip), &Value::Null]);
    assert!(text(&card["comments"][0]["text"]).ends_with("The build is red"));
    assert_eq!(board.world.ok("get_board_cards", json!({ "memberId": board.fixture.members[1] }))["total"], 1);
    assert_eq!(board.write("start_task", json!({}))["reason"], "no card is ready: 1 withheld after failing");

    board.write("update_task_status", json!({ "taskId": id, "status": todo }));
    assert_eq!(board.write("start_task", json!({}))["card"]["id"], id);
}

pub fn a_claim_keeps_other_agents_off(board: &Board) {
    let (id, rival) = (board.add("one"), json!({ "agent": "second" }));
    board.write("start_task", json!({ "agent": "first" }));

    for (tool, args) in [
        ("start_task", json!({})),
        ("update_task_status", json!({ "status": "done" })),
        ("finish_task", json!({ "outcome": "done" })),
    ] {
        let refusal = board.refuses("CLAIMED", tool, merged(merged(args, json!({ "taskId": id })), rival.clone()));
        assert_eq!(refusal["details"]["claimedBy"], "first");
    }
    board.world.clock.advance(3 * Time::HOUR);
    board.write("add_comment", json!({ "taskId": id, "text": "Still at it", "agent": "first" }));
    board.world.clock.advance(3 * Time::HOUR);
    assert_eq!(board.write("start_task", rival.clone())["card"], Value::Null);

    board.world.clock.advance(2 * Time::HOUR);
    let taken = board.write("start_task", rival);
    assert_eq!([&taken["card"]["claimedBy"], &taken["steps"][0]["details"]["lapsedClaimOf"]], ["second", "first"]);
    board.write("finish_task", json!({ "taskId": id, "outcome": "released", "agent": "second" }));
    assert_eq!(board.write("start_task", json!({ "agent": "third" }))["card"]["id"], id);
}

pub fn the_fence_checks_verb_then_scope_before_any_step(board: &Board) {
    let ([todo, wip, _], id) = (board.fixture.lists, board.add("one"));
    let agent = board.fenced(json!(["task.move", "task.close", "task.comment.add"]), &[todo, wip], json!({}));

    agent.fails("FORBIDDEN_VERB", "update_task_details", json!({ "taskId": id, "title": "two", "confirm": true }));
    agent.fails(
        "FORBIDDEN_VERB",
        "update_task_details",
        json!({ "taskId": id, "archived": board.fixture.tracker.capabilities().archives }),
    );
    agent.fails("ALLOWLIST_VIOLATION", "create_task", json!({ "title": "two" }));
    agent.fails("OUT_OF_SCOPE", "finish_task", json!({ "taskId": id, "outcome": "done" }));
    let nowhere = board.fenced(json!(["task.comment.add"]), &[], json!({ "scope": {} }));
    nowhere.fails("OUT_OF_SCOPE", "add_comment", json!({ "taskId": id, "text": "hello" }));
    let card = board.world.card(&id);
    assert_eq!([&card["title"], &card["status"], &card["comments"]], [&json!("one"), &json!(todo), &Value::Null]);

    agent.ok("update_task_status", json!({ "taskId": id, "status": "wip" }));
    let log = Value::from(agent.setup.audit_log());
    let refused = ["FORBIDDEN_VERB", "FORBIDDEN_VERB", "ALLOWLIST_VIOLATION", "OUT_OF_SCOPE", "OUT_OF_SCOPE"];
    assert_eq!(column(&log, "code")[1..6], refused);
    assert_eq!(column(&log, "ok"), [true, false, false, false, false, false, true]);
    assert!(column(&log, "tool").iter().all(|tool| tool == board.fixture.tracker.word()));
}

pub fn an_undo_leaves_later_edits_alone(board: &Board) {
    let id = board.add("one");
    let edit = board.write(
        "update_task_details",
        json!({ "taskId": id, "title": "two", "dueDate": "2031-05-06", "addLabels": ["bug"] }),
    );
    board.write(
        "update_task_details",
        json!({ "taskId": id, "title": "three", "addLabels": ["docs"], "agent": "other" }),
    );

    assert_eq!(board.write("undo", json!({ "dryRun": true }))["outcome"], "planned");
    let undone = board.write("undo", json!({}));
    assert!(undone["steps"].to_string().contains("left alone: title of"), "{undone}");
    let card = board.world.card(&id);
    assert_eq!([&card["title"], &card["dueDate"], &card["labels"]], [&json!("three"), &Value::Null, &json!(["docs"])]);
    assert_eq!(board.write("undo", json!({ "changeId": edit["changeId"] }))["outcome"], "skipped");

    board.write("undo", json!({ "changeId": undone["changeId"] }));
    assert!(board.world.card(&id)["dueDate"].is_string());
}

pub fn a_session_is_undone_newest_first(board: &Board) {
    let (todo, id) = (board.fixture.lists[0], board.add("kept"));
    let agent = board.world.setup.clone().open();
    let write = |tool, args| agent.ok(tool, merged(args, json!({ "confirm": true })));
    write("create_task", json!({ "title": "mistake" }));
    write("start_task", json!({ "taskId": id }));
    let session = write("finish_task", json!({ "taskId": id, "outcome": "done" }))["session"].take();

    let undone = board.write("undo", json!({ "session": session }));
    assert!(undone["steps"].to_string().contains("cannot be undone: a comment"), "{undone}");
    // Where cards cannot be archived, one made by mistake is closed.
    let mut cards = board.world.all("get_board_cards", "cards", json!({}));
    cards.retain(|card| board.fixture.tracker.capabilities().archives || card["dueComplete"] == false);
    assert_eq!(column(&cards.into(), "name"), ["kept"]);
    let card = board.world.card(&id);
    assert_eq!(card["status"], todo);
    assert!(
        ["completed", "dueDate", "startDate", "claimedBy", "closedAt"].iter().all(|field| card[field].is_null()),
        "{card}"
    );
}

pub fn a_start_date_is_set_cleared_and_put_back(board: &Board) {
    let made = board.write("create_task", json!({ "title": "one", "startDate": "2031-05-06" }));
    let id = text(&made["card"]["id"]);
    assert!(text(&made["card"]["startDate"]).starts_with("2031-05-06"));

    board.write("update_task_details", json!({ "taskId": id, "startDate": "" }));
    assert!(board.world.card(&id)["startDate"].is_string());
    board.write("update_task_details", json!({ "taskId": id, "clear": ["startDate"] }));
    assert!(board.world.card(&id)["startDate"].is_null());
    board.write("undo", json!({}));
    assert_eq!(board.world.card(&id)["startDate"], made["card"]["startDate"]);
}

pub fn what_only_some_boards_have_is_kept_or_refused(board: &Board) {
    let (can, todo, id) = (board.fixture.tracker.capabilities(), board.fixture.lists[0], board.add("one"));
    let describe = json!({ "action": "update_list", "listId": todo, "description": "Unsorted" });
    let create = json!({ "action": "create_board", "tracker": board.fixture.tracker, "name": "New", "private": true });
    for (capable, tool, args) in [
        (can.colors, "update_task_details", json!({ "taskId": id, "color": "red" })),
        (can.swimlanes, "update_task_status", json!({ "taskId": id, "status": todo, "swimlane": "Default swimlane" })),
        (can.list_descriptions, "manage_board", describe),
        (can.board_options, "manage_board", create),
    ] {
        drop(if capable { board.write(tool, args) } else { board.refuses("UNSUPPORTED", tool, args) });
    }
    assert_eq!(board.world.card(&id)["color"] == "red", can.colors);
    assert_eq!(board.world.ok("get_board_lists", json!({})).to_string().contains("Unsorted"), can.list_descriptions);
    let asked = board.world.call("get_board_groups", json!({ "relations": true }));
    assert_eq!(asked["code"] == "UNSUPPORTED", !can.amendments);
}
