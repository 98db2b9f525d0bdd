//! Undo where the board has moved on, or holds more than the change knew of.

use kanbridge_model::TrackerKind;
use kanbridge_testkit::Shape;
use serde_json::{Value, json};

use crate::world::{Setup, World, column, text};

#[test]
fn an_added_item_is_removed_by_its_id_and_only_while_unticked() {
    let world = World::new();
    let id = world.create(json!({ "title": "one" }));
    let change = |args: Value| {
        world.ok("update_checklist", crate::world::merged(args, json!({ "taskId": id })))["changeId"].take()
    };
    change(json!({ "checklistName": "A", "add": ["first"] }));
    let ticked = change(json!({ "checklistName": "B", "add": ["test"] }));
    change(json!({ "checklistName": "B", "check": ["test"] }));
    let before = world.card(&id)["checklists"].take();
    change(json!({ "checklistName": "A", "add": ["test"] }));

    world.ok("undo", json!({}));
    assert_eq!(world.ok("undo", json!({ "changeId": ticked }))["outcome"], "skipped");

    assert_eq!(world.card(&id)["checklists"], before);
}

#[test]
fn undoing_a_category_restores_each_imported_cards_own_completion() {
    let world = World::new();
    world.import(&Shape { cards: 60, actions: 600, seed: 6, now: jiff::Timestamp::now() }.export(), "main").unwrap();
    let cards = || world.all("get_board_cards", "cards", json!({ "includeClosed": true }));
    let first = world.ok("get_board_cards", json!({ "listId": "To Do" }))["cards"][0]["id"].take();
    world.ok("update_task_status", json!({ "taskId": first, "status": "Review" }));
    let before = cards();

    for (list, category) in [("Review", "done"), ("Done", "started")] {
        world.ok("manage_board", json!({ "action": "update_list", "listId": list, "category": category }));
        assert_ne!(cards(), before);
        world.ok("undo", json!({}));
        assert_eq!(cards(), before, "{list}");
    }
}

#[test]
fn an_unattended_agent_neither_undoes_a_person_nor_reopens_by_moving() {
    let setup = Setup::new();
    let made: Value =
        serde_json::from_str(&setup.run(&["call", "create_task", r#"{"title":"a","status":"done"}"#]).out).unwrap();
    let owner = setup.clone().open();
    owner.ok("manage_board", json!({ "action": "add_list", "name": "Dropped" }));
    owner.create(json!({ "title": "b", "status": "Dropped" }));
    let rules = json!({ "enabled": true, "allow": ["task.create", "task.move"], "scope": { "boards": ["main"], "lists": ["New", "Closed"] } });
    let setup = setup.policy(TrackerKind::Local, json!({ "autonomous": rules }));

    let undo = json!({ "changeId": made["changeId"], "agent": "bot" }).to_string();
    assert!(setup.run(&["call", "undo", &undo]).out.contains("OUT_OF_SCOPE"));
    let agent = setup.open();
    for id in [1, 2] {
        agent.fails("FORBIDDEN_VERB", "update_task_status", json!({ "taskId": id, "status": "New" }));
    }
}

#[test]
fn a_resumed_plan_ticks_its_own_item_however_the_card_is_named() {
    let owner = World::new();
    owner.create(json!({ "title": "one", "labels": ["new"] }));
    let rules = json!({
        "enabled": true, "allow": ["checklist.edit", "checklist.check"], "scope": { "boards": ["main"] },
        "rateLimit": { "writesPerMinute": 2 },
    });
    let agent = owner.setup.clone().policy(TrackerKind::Local, json!({ "autonomous": rules })).open();
    agent.fails("RATE_LIMITED", "update_checklist", json!({ "taskId": 1, "add": ["a", "b", "c"], "check": ["c"] }));
    owner.ok("update_checklist", json!({ "taskId": 1, "add": ["theirs"] }));
    agent.clock.advance(kanbridge_model::Time::MINUTE);

    agent.ok("update_checklist", json!({ "taskId": "#1", "add": ["a", "b", "c"], "check": ["c"] }));

    let items = &owner.card("1")["checklists"][0]["items"].take();
    assert_eq!(column(items, "text"), ["a", "b", "theirs", "c"]);
    assert_eq!(column(items, "checked"), [false, false, false, true]);
    assert_eq!(column(&owner.setup.audit_log().into(), "verb").iter().filter(|verb| *verb == "task.create").count(), 1);
}

#[test]
fn a_removed_item_comes_back_and_an_undone_add_is_redone() {
    let world = World::new();
    let id = world.create(json!({ "title": "one", "checklist": ["x", "y"] }));
    let texts = || column(&world.card(&id)["checklists"][0]["items"], "text");

    world.ok("update_checklist", json!({ "taskId": id, "remove": ["x"] }));
    assert_eq!(world.ok("undo", json!({}))["outcome"], "applied");
    assert_eq!(texts(), ["x", "y"]);

    world.ok("update_checklist", json!({ "taskId": id, "add": ["z"] }));
    world.ok("undo", json!({ "changeId": world.ok("undo", json!({}))["changeId"] }));
    assert_eq!(texts(), ["x", "y", "z"]);
}

#[test]
fn undoing_a_create_hides_no_one_elses_work() {
    let world = World::new();
    let made = world.ok("create_task", json!({ "title": "one", "agent": "a" }));
    let undo = || world.ok("undo", json!({ "changeId": made["changeId"], "agent": "a" }));
    world.ok("update_task_details", json!({ "taskId": 1, "title": "its maker's own edit", "agent": "a" }));

    let sequels = [
        ("update_task_details", json!({ "description": "hours of work" }), "b has changed #1 since"),
        ("break_down_task", json!({ "subtasks": [{ "title": "part" }] }), "#1 has open subtasks"),
    ];
    for (tool, args, reason) in sequels {
        world.ok(tool, crate::world::merged(args, json!({ "taskId": 1, "agent": "b" })));
        assert_eq!(undo()["steps"][0]["details"]["reason"], format!("left alone: {reason}"));
        world.ok("undo", json!({ "agent": "b" }));
    }
    assert_eq!(undo()["card"]["archived"], true);
}

#[test]
fn two_open_lists_never_share_a_name() {
    let world = World::new();
    let change = |args: Value| world.ok("manage_board", args)["changeId"].take();
    let archived = change(json!({ "action": "update_list", "listId": "In Review", "archived": true }));
    let renamed = change(json!({ "action": "update_list", "listId": "Active", "name": "In Review" }));
    change(json!({ "action": "add_list", "name": "Active" }));

    world.fails("CONFLICT", "manage_board", json!({ "action": "add_list", "name": "active" }));
    world.fails("CONFLICT", "manage_board", json!({ "action": "update_list", "listId": "list-3", "archived": false }));
    for change in [archived, renamed] {
        assert_eq!(world.ok("undo", json!({ "changeId": change }))["outcome"], "skipped");
    }
    assert_eq!(
        column(&world.ok("get_board_lists", json!({}))["lists"], "name"),
        ["New", "In Review", "Closed", "Active"]
    );
}

#[test]
fn a_refusal_before_any_plan_is_audited_under_its_own_verb() {
    let setup = Setup::new();
    setup.run(&["add", "by a person"]);
    let agent = setup.policy(TrackerKind::Local, json!({ "autonomous": { "enabled": true } })).open();

    agent.fails("OUT_OF_SCOPE", "undo", json!({ "changeId": agent.setup.audit_log()[0]["changeId"] }));
    agent.fails("REF_NOT_RESOLVED", "undo", json!({ "changeId": 99 }));
    agent.fails("REF_NOT_RESOLVED", "transfer_task", json!({ "taskId": 1, "toBoard": "nowhere" }));

    let refusals = agent.setup.audit_log()[1..].into();
    assert_eq!(column(&refusals, "verb"), ["task.create", "undo", "task.edit"]);
    assert_eq!(column(&refusals, "ok"), [false; 3]);
}

#[test]
fn a_resumed_close_respects_a_new_claim_and_takes_the_present_time() {
    let owner = World::new();
    owner.create(json!({ "title": "one", "status": "Active" }));
    let rules = json!({
        "enabled": true, "allow": ["task.edit", "task.move"], "scope": { "boards": ["main"], "lists": ["Closed"] },
        "rateLimit": { "writesPerMinute": 1 },
    });
    let agent = owner.setup.clone().policy(TrackerKind::Local, json!({ "autonomous": rules })).open();
    let close = json!({ "taskId": 1, "title": "two", "status": "Closed", "agent": "a" });
    owner.clock.set("2030-05-06T09:30:00Z");
    agent.fails("RATE_LIMITED", "update_task_details", close.clone());
    owner.ok("start_task", json!({ "taskId": 1, "agent": "b" }));
    owner.clock.set("2030-05-06T11:30:00Z");

    agent.fails("CLAIMED", "update_task_details", close.clone());
    owner.ok("finish_task", json!({ "taskId": 1, "outcome": "released", "agent": "b" }));
    let closed_at = text(&agent.ok("update_task_details", close)["card"]["closedAt"]);
    assert!(closed_at.starts_with("2030-05-06T11:"), "{closed_at}");
}

#[test]
fn a_list_s_new_category_does_not_keep_a_create_from_being_undone() {
    let world = World::new();
    let made = world.ok("create_task", json!({ "title": "one", "agent": "a" }));
    world.ok("manage_board", json!({ "action": "update_list", "listId": "New", "category": "done", "agent": "b" }));

    assert_eq!(world.ok("undo", json!({ "changeId": made["changeId"], "agent": "a" }))["card"]["archived"], true);
}

#[test]
fn making_room_for_another_card_does_not_keep_a_create_from_being_undone() {
    let world = World::new();
    world.create(json!({ "title": "top", "agent": "b" }));
    let made = world.ok("create_task", json!({ "title": "shifted", "agent": "a" }));
    // Each halves the room above the second card, until there is none.
    let shifts = |_| {
        let id = world.create(json!({ "title": "wedge", "agent": "b" }));
        let args = json!({ "taskId": id, "status": "New", "position": "before:2", "agent": "b" });
        column(&world.ok("update_task_status", args)["steps"], "cardId").contains(&made["card"]["id"])
    };
    assert!((0..80).any(shifts));

    assert_eq!(world.ok("undo", json!({ "changeId": made["changeId"], "agent": "a" }))["card"]["archived"], true);
}
