//! The four workflow rules, and blockers.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::world::{World, column, text};

const LISTS: [&str; 4] = ["New", "Active", "In Review", "Closed"];

fn family(world: &World) -> (String, Vec<String>) {
    let parent = world.create(json!({ "title": "parent" }));
    let made = world.ok(
        "break_down_task",
        json!({ "taskId": parent, "subtasks": [{ "title": "a" }, { "title": "b", "storyPoints": 2 }] }),
    );
    (parent, column(&made["subtasks"], "id").iter().map(text).collect())
}

#[test]
fn a_parent_takes_its_open_subtasks_to_active() {
    let world = World::new();
    let (parent, children) = family(&world);
    world.ok("update_task_status", json!({ "taskId": children[0], "status": "done" }));
    assert_eq!(world.card(&parent)["status"], "New");

    world.ok("update_task_status", json!({ "taskId": parent, "status": "active" }));
    world.ok("break_down_task", json!({ "taskId": parent, "subtasks": [{ "title": "c" }] }));

    assert_eq!(column(&world.card(&parent)["children"], "status"), ["Closed", "Active", "Active"]);
    assert_eq!(column(&world.ok("suggest_next_task", json!({}))["cards"], "title"), ["b", "c"]);
}

#[test]
fn a_parent_closes_only_after_its_subtasks() {
    let world = World::new();
    let (parent, children) = family(&world);

    let refusal = world.fails("RULE_VIOLATION", "update_task_status", json!({ "taskId": parent, "status": "Closed" }));
    assert_eq!(column(&refusal["details"]["openSubtasks"], "title"), ["a", "b"]);
    world.ok("finish_task", json!({ "taskId": children[0], "outcome": "done" }));
    let last = world.ok("finish_task", json!({ "taskId": children[1], "outcome": "done" }));
    assert_eq!(column(&last["madeReady"], "title"), ["parent"]);
    world.ok("update_task_status", json!({ "taskId": parent, "status": "Closed" }));

    world.fails("RULE_VIOLATION", "update_task_status", json!({ "taskId": children[0], "status": "New" }));
    world.fails("RULE_VIOLATION", "create_task", json!({ "title": "late", "parentId": parent }));
}

#[test]
fn a_cycle_of_blockers_is_refused_with_its_path() {
    let world = World::new();
    let first = world.create(json!({ "title": "first" }));
    let second = world.create(json!({ "title": "second", "blockedBy": [first] }));
    let third = world.create(json!({ "title": "third", "blockedBy": [second] }));

    let refusal =
        world.fails("RULE_VIOLATION", "update_task_details", json!({ "taskId": first, "addBlockedBy": [third] }));

    assert_eq!(refusal["details"]["path"], json!(["#1", "#3", "#2", "#1"]));
    assert_eq!(column(&world.card(&second)["blocks"], "title"), ["third"]);
    assert_eq!(column(&world.ok("get_board_cards", json!({ "ready": true }))["cards"], "name"), ["first"]);
}

#[test]
fn the_next_card_is_weighed_by_due_date_priority_and_what_it_unblocks() {
    let world = World::new();
    world.create(json!({ "title": "plain" }));
    let key = world.create(json!({ "title": "unblocks" }));
    world.create(json!({ "title": "blocked", "blockedBy": [key], "priority": "urgent" }));
    world.create(json!({ "title": "high", "priority": "high" }));
    world.create(json!({ "title": "late", "dueDate": "2020-01-01" }));

    let cards = world.ok("suggest_next_task", json!({}))["cards"].take();

    assert_eq!(column(&cards, "title"), ["late", "high", "unblocks", "plain"]);
    assert_eq!(cards[1]["factors"], json!({ "priority": 30 }));
    assert_eq!(world.ok("start_task", json!({}))["card"]["title"], "late");
}

#[test]
fn a_move_that_goes_nowhere_ends_a_withholding_and_keeps_an_offer() {
    let world = World::new();
    let id = world.create(json!({ "title": "one" }));
    let stay = || world.ok("update_task_status", json!({ "taskId": id, "status": "wip" }));
    world.ok("start_task", json!({}));

    assert_eq!(stay()["outcome"], "unchanged");
    world.ok("finish_task", json!({ "taskId": id, "outcome": "released" }));
    assert_eq!(world.ok("start_task", json!({}))["card"]["id"], id);

    assert_eq!(world.ok("finish_task", json!({ "taskId": id, "outcome": "failed" }))["card"]["withheld"], true);
    assert!(stay()["card"]["withheld"].is_null());
}

/// Any of these may be refused; the rules must hold either way.
pub fn random_change((kind, a, b, n): (u8, usize, usize, usize), ids: &[String]) -> (&'static str, Value) {
    let Some((task, other)) = (!ids.is_empty()).then(|| (&ids[a % ids.len()], &ids[b % ids.len()])) else {
        return ("create_task", json!({ "title": "first", "checklist": ["x", "y"] }));
    };
    let status = LISTS[n % 4];
    match kind {
        0 => ("create_task", json!({ "title": format!("card {n}"), "status": status, "checklist": ["x"] })),
        1 => ("create_task", json!({ "title": "child", "parentId": task, "status": status })),
        2 => ("break_down_task", json!({ "taskId": task, "subtasks": [{ "title": "x" }, { "title": "y" }] })),
        3..=6 => ("update_task_status", json!({ "taskId": task, "status": status })),
        7 => ("update_task_details", json!({ "taskId": task, "parentId": other })),
        8 => ("update_task_details", json!({ "taskId": task, "archived": n % 2 == 0 })),
        9 => ("update_task_details", json!({ "taskId": task, "completed": n % 2 == 0 })),
        10 => ("start_task", json!({ "taskId": task })),
        11 => ("finish_task", json!({ "taskId": task, "outcome": (["done", "failed", "released"][n % 3]) })),
        12 => ("update_task_details", json!({ "taskId": task, "addBlockedBy": [other], "storyPoints": n % 8 })),
        13 | 14 => {
            ("update_checklist", json!({ "taskId": task, (["add", "remove", "check"][n % 3]): [(["x", "y"][b % 2])] }))
        }
        _ => ("undo", json!({})),
    }
}

fn cards(world: &World) -> BTreeMap<String, Value> {
    let rows = world.all("get_board_cards", "cards", json!({ "includeClosed": true }));
    rows.into_iter().map(|card| (text(&card["id"]), card)).collect()
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn the_rules_hold_after_any_changes(changes in prop::collection::vec((0..16u8, 0..99usize, 0..99usize, 0..99usize), 40)) {
        let world = World::new();
        let mut before = cards(&world);
        for change in changes {
            let (tool, args) = random_change(change, &Vec::from_iter(before.keys().cloned()));
            let refused = world.call(tool, args.clone())["ok"] == false;
            let after = cards(&world);
            prop_assert!(!refused || after == before, "a refused {tool} changed the board");

            let is_open = |card: &Value| card["listName"] != "Closed" && card["closed"] == false;
            for (id, card) in &after {
                prop_assert_eq!(card["closedAt"].is_string(), card["listName"] == "Closed");
                prop_assert_eq!(card["dueComplete"] == true, card["listName"] == "Closed");
                let Some(parent) = card["parentId"].as_str().map(|parent| &after[parent]) else { continue };
                prop_assert!(!is_open(card) || parent["listName"] != "Closed", "#{id} is open under a closed parent after {tool} {args}");
                let (Some(was), true) = (before.get(id), tool == "update_task_status") else { continue };
                if args["taskId"] == card["id"] {
                    prop_assert_eq!(parent, &before[&text(&parent["id"])]);
                }
                if args["taskId"] == parent["id"] && parent["listName"] == "Active" && before[&text(&parent["id"])]["listName"] != "Active" {
                    prop_assert_eq!(&card["listName"], &if is_open(was) { json!("Active") } else { was["listName"].clone() });
                }
            }
            before = after;
        }
    }

    #[test]
    fn undoing_a_session_restores_the_board(changes in prop::collection::vec((0..16u8, 0..99usize, 0..99usize, 0..99usize), 40)) {
        let owner = World::new();
        let apply = |world: &World, change| {
            let (tool, args) = random_change(change, &Vec::from_iter(cards(world).into_keys()));
            world.call(tool, args)
        };
        // The owner claims nothing, so that the agent is free to change every card.
        changes[..15].iter().filter(|(kind, ..)| *kind != 10).for_each(|change| drop(apply(&owner, *change)));
        let whole = |id: &String| {
            let mut card = owner.card(id);
            let fields = card.as_object_mut().unwrap();
            fields.retain(|key, _| !["version", "history", "comments", "commentsTotal", "children", "childrenTotal", "blocks"].contains(&&**key));
            card
        };
        let (ids, agent) = (Vec::from_iter(cards(&owner).into_keys()), owner.setup.clone().open());
        let (before, order) = (Vec::from_iter(ids.iter().map(whole)), owner.all("get_board_cards", "cards", json!({})));
        changes[15..].iter().for_each(|change| drop(apply(&agent, *change)));

        let undone = owner.call("undo", json!({ "session": agent.caller.session }));

        prop_assert_eq!(Vec::from_iter(ids.iter().map(whole)), before, "{}", undone);
        prop_assert_eq!(owner.all("get_board_cards", "cards", json!({})), order);
    }
}
