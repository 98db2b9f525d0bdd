//! Archiving a list archives its cards.

use serde_json::{Value, json};

use crate::world::{World, column};

fn review(archived: bool) -> Value {
    json!({ "action": "update_list", "listId": "In Review", "archived": archived })
}

#[test]
fn its_cards_show_as_archived_and_block_nothing_until_it_is_restored() {
    let world = World::new();
    let hidden = world.create(json!({ "title": "hidden", "status": "In Review" }));
    let waiter = world.create(json!({ "title": "waiter", "blockedBy": [hidden] }));
    let ready = || column(&world.ok("get_board_cards", json!({ "ready": true }))["cards"], "name");

    world.ok("manage_board", review(true));

    assert_eq!(ready(), ["waiter"]);
    assert_eq!(world.card(&hidden)["archived"], true);
    assert_eq!(world.card(&waiter)["blockers"][0]["archived"], true);
    let rows = world.ok("get_board_cards", json!({ "includeClosed": true }))["cards"].take();
    assert_eq!([&rows[1]["closed"], &rows[1]["listClosed"]], [false, true]);
    assert!(world.setup.run(&["ls", "--archived"]).out.contains("In Review (archived)"));
    world.ok("manage_board", review(false));
    assert!(ready().is_empty() && world.card(&hidden)["archived"].is_null());
}

#[test]
fn one_card_is_restored_by_leaving_it_and_none_reopens_under_a_closed_parent() {
    let world = World::new();
    let parent = world.create(json!({ "title": "parent" }));
    world.create(json!({ "title": "child", "parentId": parent, "status": "In Review" }));
    let other = world.create(json!({ "title": "other", "status": "In Review" }));
    world.ok("manage_board", review(true));

    let refusal = world.fails("RULE_VIOLATION", "update_task_details", json!({ "taskId": other, "archived": false }));
    assert!(refusal.to_string().contains("is in the archived list"), "{refusal}");
    let restored = world.ok("update_task_details", json!({ "taskId": other, "archived": false, "status": "New" }));
    assert!(restored["card"]["archived"].is_null());

    world.ok("update_task_status", json!({ "taskId": parent, "status": "done" }));
    world.fails("RULE_VIOLATION", "manage_board", review(false));
}
