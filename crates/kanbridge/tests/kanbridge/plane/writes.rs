//! The work tools, against what Plane drops, rewrites and hides.

use kanbridge_testkit::plane::{Fault, Rule};
use serde_json::{Value, json};

use super::{Project, confirmed};
use crate::world::{column, merged, text};

#[test]
fn a_move_is_one_small_answer_and_four_requests() {
    let project = Project::new();
    let (labels, assignees) = ([project.named("labels", "bug")], [project.plane.user_id("ben")]);
    project.add(
        "work-items",
        json!({ "name": "Fix login timeout", "priority": "high", "labels": labels, "assignees": assignees }),
    );
    let world = project.open();

    let moved = world.ok("update_task_status", confirmed(json!({ "taskId": "sdk-1", "status": "In Progress" })));
    assert_eq!(
        [&moved["outcome"], &moved["card"]["status"], &moved["card"]["labels"][0]],
        ["applied", "In Progress", "bug"]
    );
    assert!(moved.to_string().len() < 600, "{moved}");
    project.plane.take_requests();
    world.ok("update_task_status", confirmed(json!({ "taskId": "sdk-1", "status": "done" })));
    assert_eq!(project.requests(""), 4);
}

#[test]
fn only_the_edited_block_of_a_description_is_rewritten_and_undo_brings_back_the_rest() {
    let project = Project::new();
    let html = r#"<div><p><span data-text-color="red">Red</span></p><p class="a">Plain</p></div>"#;
    let (item, world) = (project.add("work-items", json!({ "name": "one", "description_html": html })), project.open());
    let edit = |args| world.ok("update_task_details", confirmed(merged(args, json!({ "taskId": "SDK-1" }))));

    assert_eq!(edit(json!({ "description": world.card("SDK-1")["description"] }))["outcome"], "unchanged");
    assert_eq!(project.writes(), 0);
    edit(json!({ "description": "Red\n\nVec<T>", "appendDescription": "**More**" }));
    let expected = html.replace(r#"<p class="a">Plain</p>"#, "<p>Vec&lt;T&gt;</p><p><strong>More</strong></p>");
    assert_eq!(project.get(&item)["description_html"], expected);
    world.ok("undo", confirmed(json!({})));
    assert_eq!(project.get(&item)["description_html"], html);
    edit(json!({ "clear": ["description"] }));
    assert_eq!(project.get(&item)["description_html"], "<p></p>");
}

#[test]
fn an_assignee_whom_plane_would_drop_costs_the_card_nobody() {
    let project = Project::new();
    let (ben, olga) = (project.plane.user_id("ben"), project.plane.user_id("olga"));
    let (item, world) = (project.add("work-items", json!({ "name": "one", "assignees": [ben] })), project.open());
    let assign = |code, name: &str| {
        world.fails(code, "update_task_details", confirmed(json!({ "taskId": "SDK-1", "assignees": [name] })))
    };

    assign("REF_NOT_RESOLVED", &olga);
    assign("INVALID_INPUT", "gus");
    assert_eq!(project.writes(), 0);
    // A guest in the project only, which no list shows.
    project.add("members", json!({ "member": olga, "role": 5 }));
    assert_eq!(assign("NOT_APPLIED", "olga")["details"]["mismatches"][0]["got"], json!([ben]));
    assert_eq!(project.get(&item)["assignees"], json!([ben]));

    project.plane.inject(Rule::new(Fault::Ignore).writes());
    world.fails("NOT_APPLIED", "update_task_details", confirmed(json!({ "taskId": "SDK-1", "addLabels": ["bug"] })));
}

#[test]
fn an_assignee_whom_plane_drops_while_adding_another_is_reported() {
    let project = Project::new();
    let item = project.add("work-items", json!({ "name": "one", "assignees": [project.plane.user_id("ben")] }));
    project.plane.demote(&project.id, "ben");

    let add = confirmed(json!({ "taskId": "SDK-1", "addAssignees": ["ada"] }));
    let failure = project.open().fails("NOT_APPLIED", "update_task_details", add);

    assert!(text(&failure["message"]).contains("also lost the member \"Ben Example\""), "{failure}");
    assert_eq!(project.get(&item)["assignees"], json!([project.plane.user_id("ada")]));
}

#[test]
fn joining_a_cycle_leaves_the_old_one_and_undo_goes_back() {
    let project = Project::new();
    let (item, world) = (project.item("one"), project.open());
    project.join("cycle", &project.cycle("Next", 6, 13), &[item]);
    project.cycle("Now", -2, 5);
    project.cycle("Past", -9, -3);
    project.add("modules", json!({ "name": "Auth" }));
    let change = |args| world.call("update_task_details", confirmed(merged(args, json!({ "taskId": "SDK-1" }))));

    assert_eq!(change(json!({ "addGroups": ["Past"] }))["code"], "RULE_VIOLATION");
    assert_eq!(change(json!({ "addGroups": ["current", "auth"] }))["card"]["groups"], json!(["Now", "Auth"]));
    world.ok("undo", confirmed(json!({})));
    assert_eq!(project.open().card("SDK-1")["groups"], json!(["Next"]));
    assert_eq!(change(json!({ "clear": ["groups"] }))["outcome"], "applied");
    assert_eq!(world.card("SDK-1")["groups"], Value::Null);
}

#[test]
fn an_archived_card_is_read_back_and_restored_by_another_process() {
    let project = Project::new();
    project.item("one");
    let archive = |archived| {
        project.open().ok("update_task_details", confirmed(json!({ "taskId": "SDK-1", "archived": archived })))
    };

    let archived = archive(true);
    assert_eq!((&archived["outcome"], &archived["card"]["archived"]), (&json!("applied"), &json!(true)));
    assert_eq!(project.open().ok("get_board_cards", json!({}))["total"], 0);
    assert_eq!(archive(false)["outcome"], "applied");
    assert_eq!(project.open().ok("get_board_cards", json!({}))["total"], 1);
}

#[test]
fn what_plane_would_accept_and_should_not_is_refused_before_any_write() {
    let project = Project::new();
    let top = project.add("work-items", json!({ "name": "top", "start_date": "2031-05-06" }));
    let middle = project.add("work-items", json!({ "name": "middle", "parent": top }));
    project.add("work-items", json!({ "name": "bottom", "parent": middle }));
    project.add_blocker(&top, &middle);
    let world = project.open();

    for (code, field, value) in [
        ("RULE_VIOLATION", "parentId", json!("SDK-3")),
        ("INVALID_INPUT", "dueDate", json!("2031-05-05")),
        ("UNSUPPORTED", "dueDate", json!("2031-05-07T10:00:00Z")),
        ("INVALID_INPUT", "title", json!("x".repeat(256))),
        ("UNSUPPORTED", "removeBlockedBy", json!(["SDK-2"])),
        ("UNSUPPORTED", "estimate", json!("2h")),
    ] {
        world.fails(code, "update_task_details", confirmed(json!({ "taskId": "SDK-1", field: value })));
    }
    assert_eq!(project.writes(), 0);
}

#[test]
fn a_blocked_card_is_not_handed_out_though_its_blockers_were_never_read() {
    let project = Project::new();
    let (blocker, blocked) =
        (project.item("first"), project.add("work-items", json!({ "name": "second", "priority": "urgent" })));
    project.add_blocker(&blocked, &blocker);

    assert_eq!(project.open().ok("start_task", confirmed(json!({})))["card"]["id"], "SDK-1");
}

#[test]
fn projects_states_labels_and_subtasks_are_made() {
    let project = Project::new();
    let world = project.open();
    let manage = |args| assert_eq!(world.ok("manage_board", confirmed(args))["outcome"], "applied");

    manage(json!({ "action": "add_list", "name": "Review", "category": "started" }));
    manage(json!({ "action": "update_list", "listId": "Review", "name": "Triage", "position": "top" }));
    manage(json!({ "action": "add_group", "name": "infra" }));
    manage(json!({ "action": "create_board", "name": "Operations", "tracker": "plane" }));
    let lists = column(&world.ok("get_board_lists", json!({}))["lists"], "name");
    assert_eq!(lists, ["Backlog", "Todo", "Triage", "In Progress", "Done", "Cancelled"]);
    assert_eq!(
        world.ok("create_task", confirmed(json!({ "board": "Operations", "title": "one" })))["card"]["id"],
        "OPERA-1"
    );
    let parts = world.ok(
        "break_down_task",
        confirmed(json!({ "taskId": "opera-1", "subtasks": [{ "title": "a" }, { "title": "b" }] })),
    );
    assert_eq!(column(&parts["subtasks"], "id"), ["OPERA-2", "OPERA-3"]);
}
