//! Questions under Plane's rate limit: what is fetched, what is not, and what the answer says of it.

use std::time::Duration;

use kanbridge_testkit::eventually;
use kanbridge_testkit::plane::{Fault, Quirks, Rule};
use serde_json::{Value, json};

use super::Project;
use crate::world::{column, text};

fn with_moved_items(count: usize) -> (Project, Vec<String>) {
    let project = Project::new();
    let items: Vec<String> = (0..count).map(|number| project.item(&format!("Item {number}"))).collect();
    items.iter().for_each(|item| project.move_to("ben", item, "In Progress"));
    (project, items)
}

#[test]
fn history_is_fetched_only_for_items_that_changed_within_the_window() {
    let project = Project::new();
    project.plane.set_now(jiff::Timestamp::now() - Duration::from_secs(30 * 86_400));
    project.move_to("ben", &project.item("old"), "Done");
    project.plane.set_now(jiff::Timestamp::now() - Duration::from_secs(600));
    let (moved, world) = (project.item("moved"), project.open());
    project.item("untouched");
    project.move_to("ben", &moved, "Todo");

    let movers = world.ok("get_top_card_movers", json!({}));
    assert_eq!([&movers["movers"][0]["username"], &movers["totalMovements"]], [&json!("ben"), &json!(1)]);
    assert_eq!((&movers["historyComplete"], project.requests("/activities/")), (&json!(true), 1));
    world.ok("get_top_card_movers", json!({}));
    assert_eq!(project.requests(""), 1);
    assert_eq!(world.ok("get_card_movements", json!({}))["total"], 2);
    assert_eq!(project.requests("/activities/"), 1);
    assert_eq!(column(&world.card("SDK-3")["history"], "what"), ["created in Backlog"]);
}

#[test]
fn at_the_limit_an_answer_comes_at_once_says_what_is_left_and_leaves_room_for_a_write() {
    let (project, _) = with_moved_items(70);
    project.plane.set_rate_limit(60);
    let world = project.open();

    let movers = world.ok("get_top_card_movers", json!({}));
    let (read, pending) = (movers["totalMovements"].as_u64().unwrap(), &movers["pending"]);
    assert_eq!([&movers["historyComplete"], &movers["truncated"]], [false, true]);
    assert!(read > 30 && read + pending["requests"].as_u64().unwrap() == 70, "{movers}");
    assert_eq!(pending["secondsLeft"], 60);
    world.ok("update_task_status", json!({ "taskId": "sdk-1", "status": "Done", "confirm": true }));
    assert!(project.requests("") <= 60);

    project.plane.set_rate_limit(100_000);
    let movers = project.open().ok("get_top_card_movers", json!({}));
    assert_eq!((&movers["totalMovements"], &movers["pending"]), (&json!(71), &Value::Null));
}

#[test]
fn a_process_that_stays_fills_in_the_rest_behind_its_answer() {
    let project = Project::new();
    project.plane.set_now(jiff::Timestamp::now() - Duration::from_secs(30 * 86_400));
    (0..15).for_each(|_| project.move_to("ben", &project.item("old"), "Done"));
    let mut client = project.setup.stdio();

    assert_eq!(client.call("get_top_card_movers", json!({}))["totalMovements"], 0);
    let mut fetched = 0;
    eventually(|| {
        fetched += project.requests("/activities/");
        fetched >= 15
    });
    assert_eq!(fetched, 15);
}

#[test]
fn a_large_project_is_synced_by_last_update_and_what_vanished_is_noticed() {
    let project = Project::new();
    project.plane.set_now(jiff::Timestamp::now() - Duration::from_secs(3600));
    let items: Vec<String> = (0..120).map(|number| project.item(&format!("Item {number}"))).collect();
    project.plane.set_now(jiff::Timestamp::now() - Duration::from_secs(600));
    project.move_to("ben", &items[0], "Todo");
    let world = project.open();
    let total = |args| world.ok("get_board_cards", args)["total"].take();
    assert_eq!(total(json!({})), 120);

    project.move_to("ben", &items[1], "Todo");
    project.plane.take_requests();
    assert_eq!(total(json!({ "listId": "todo" })), 2);
    assert_eq!(
        Vec::from_iter(project.plane.take_requests().iter().map(|request| &*request.query["per_page"])),
        ["100"]
    );

    project.move_to("ben", &items[2], "Done");
    project.edit("ben", &items[2], json!({ "archived_at": "2027-01-02" }));
    project.call("ada", "DELETE", &format!("work-items/{}", items[3]), Value::Null);
    assert_eq!([total(json!({})), total(json!({ "includeClosed": true }))], [118, 119]);
    assert_eq!(total(json!({ "includeClosed": true, "listId": "Done" })), 1);
}

#[test]
fn what_plane_logged_and_did_not_do_is_no_part_of_history() {
    let project = Project::new();
    let (item, done) = (project.item("one"), project.named("states", "Done"));
    project.edit("ben", &item, json!({ "state_id": done, "assignees": [project.plane.user_id("gus")] }));
    project.move_to("ben", &item, "Todo");
    project.edit("ben", &item, json!({ "state": done, "state_id": done }));

    let history = column(&project.open().card("sdk-1")["history"], "what");
    assert_eq!(history, ["moved from Todo to Done", "moved from Backlog to Todo", "created in Backlog"]);
}

#[test]
fn the_current_cycle_is_one_small_answer_whichever_rows_plane_gives() {
    for link_rows in [false, true] {
        let project = Project::new();
        project.plane.set_quirks(Quirks { link_rows, ..Quirks::default() });
        let items: Vec<String> = (0..32).map(|number| project.item(&format!("Retry the login {number}"))).collect();
        let (current, next) = (project.cycle("Sprint 2", -2, 5), project.cycle("Sprint 3", 6, 13));
        project.join("cycle", &current, &items[..30]);
        project.join("cycle", &next, &items[30..]);
        let world = project.open();

        let tickets = world.ok("plane_list_current_cycle_tickets", json!({}));
        assert_eq!((&tickets["count"], &tickets["cycle"]["name"]), (&json!(30), &json!("Sprint 2")));
        assert!(tickets.to_string().len() < 5000, "{} bytes", tickets.to_string().len());
        assert_eq!(project.requests("/cycle-issues/"), 1);
        assert_eq!(
            column(&world.ok("get_board_groups", json!({ "kind": "cycle" }))["groups"], "current"),
            [Value::Null, json!(true)]
        );

        // The size stays the same.
        project.join("cycle", &next, &items[..1]);
        project.join("cycle", &current, &items[31..]);
        let keys = column(&world.ok("get_board_cards", json!({ "group": "current" }))["cards"], "id");
        assert!(keys.len() == 30 && keys.contains(&json!("SDK-32")) && !keys.contains(&json!("SDK-1")), "{keys:?}");
    }
}

#[test]
fn a_card_has_its_children_groups_blockers_and_comments_under_any_of_its_names() {
    let project = Project::new();
    let (item, blocker, world) = (project.item("one"), project.item("two"), project.open());
    world.card("SDK-1");
    project.add("work-items", json!({ "name": "child", "parent": item }));
    project.join("module", &project.add("modules", json!({ "name": "Auth" })), std::slice::from_ref(&item));
    project.call(
        "ada",
        "POST",
        &format!("work-items/{blocker}/relations"),
        json!({ "relation_type": "blocking", "issues": [item] }),
    );
    project.call(
        "ben",
        "POST",
        &format!("work-items/{item}/comments"),
        json!({ "comment_html": "<p><b>a</b></p><script>x()</script>" }),
    );

    let site = project.plane.base_url();
    for name in [
        "sdk-1",
        &item,
        &format!("{site}/acme/browse/SDK-1/"),
        &format!("{site}/acme/projects/{}/issues/{item}", project.id),
    ] {
        let card = world.card(name);
        assert_eq!(
            [&card["id"], &card["children"][0]["id"], &card["groups"][0], &card["blockedBy"][0]],
            ["SDK-1", "SDK-3", "Auth", "SDK-2"]
        );
        assert_eq!([&card["comments"][0]["text"], &card["comments"][0]["author"]], ["**a**", "Ben Example"]);
    }
    world.fails("REF_NOT_RESOLVED", "get_task", json!({ "taskId": "https://plane.example/acme/browse/SDK-1/" }));
    for board in
        ["sdk", "Client SDK", &project.id, "plane:acme/sdk", &format!("{site}/acme/projects/{}/issues/", project.id)]
    {
        assert_eq!(world.ok("get_board_cards", json!({ "board": board, "ready": true }))["total"], 2, "{board}");
    }
}

#[test]
fn a_label_made_a_moment_ago_is_found_and_a_deleted_one_leaves_its_cards() {
    let (project, items) = with_moved_items(1);
    let world = project.open();
    world.ok("get_board_cards", json!({}));
    let label = project.add("labels", json!({ "name": "new" }));

    assert_eq!(world.ok("get_board_cards", json!({ "label": "new" }))["total"], 0);
    project.edit("ben", &items[0], json!({ "labels": [label] }));
    assert_eq!(world.card("SDK-1")["labels"], json!(["new"]));
    project.call("ada", "DELETE", &format!("labels/{label}"), Value::Null);
    assert_eq!(world.card("SDK-1")["labels"], Value::Null);
}

#[test]
fn an_old_plane_is_read_and_an_outage_is_answered_from_the_mirror() {
    let (project, _) = with_moved_items(2);
    project.plane.set_quirks(Quirks { old_paths: true, ..Quirks::default() });
    let world = project.open();
    assert_eq!(world.card("SDK-2")["status"], "In Progress");
    world.fails("UNSUPPORTED", "get_list_changes", json!({}));

    project.plane.inject(Rule::new(Fault::RateLimited { retry_after: Some(59) }).forever());
    let cards = world.ok("get_board_cards", json!({}));
    assert_eq!((&cards["total"], &cards["stale"]), (&json!(2), &json!(true)));
    assert!(text(&cards["staleReason"]).contains("Try again in 59 s"));
}

#[test]
fn a_proxy_s_passing_404_hides_no_blocker() {
    let project = Project::new();
    let (item, blocker) = (project.item("one"), project.item("two"));
    project.add_blocker(&item, &blocker);
    project.plane.inject(Rule::new(Fault::HtmlPage(404)).path("/work-items/"));

    assert_eq!(project.open().card("SDK-1")["blockedBy"], json!(["SDK-2"]));
}

#[test]
fn a_sync_reads_every_piece() {
    let (project, items) = with_moved_items(3);
    project.call("ben", "POST", &format!("work-items/{}/comments", items[0]), json!({ "comment_html": "<p>a</p>" }));
    let world = project.open();

    let report = world.service.sync(&world.caller, Some("plane:SDK")).unwrap().remove(0);
    assert_eq!((report.cards, report.actions, report.history_gaps.len()), (3, 7, 0));
}
