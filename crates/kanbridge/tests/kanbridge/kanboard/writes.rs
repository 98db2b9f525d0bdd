//! Kanboard's traps, each checked against what Kanboard then holds.

use kanbridge_testkit::kanboard::Mishap;
use serde_json::json;

use super::{Project, User, admin, sql};
use crate::world::{column, merged, text};

#[test]
#[ignore = "needs Kanboard"]
fn due_dates_are_in_the_user_s_zone_and_a_day_stays_a_day() {
    let project = Project::new();
    sql(&format!("UPDATE users SET timezone = 'Pacific/Auckland' WHERE id = {}", project.alice.id));
    let made = project.write("create_task", json!({ "title": "one", "dueDate": "2031-05-06" }));
    let id = text(&made["card"]["id"]);
    let stored = || jiff::Timestamp::from_second(project.row(&id)["date_due"].as_i64().unwrap()).unwrap().to_string();
    assert_eq!([text(&made["card"]["dueDate"]), stored()], ["2031-05-06", "2031-05-06T11:59:00Z"]);

    for (asked, held) in
        [("2031-01-02T03:04:59Z", "2031-01-02T03:04:00Z"), ("2031-07-01T23:59:59+12:00", "2031-07-01T11:59:00Z")]
    {
        assert_eq!(
            project.write("update_task_details", json!({ "taskId": id, "dueDate": asked }))["outcome"],
            "applied"
        );
        assert_eq!(stored(), held);
    }
    project.write("undo", json!({}));
    assert_eq!(stored(), "2031-01-02T03:04:00Z");
}

#[test]
#[ignore = "needs Kanboard"]
fn what_belongs_to_another_project_or_does_not_fit_is_refused_unsent() {
    let project = Project::new();
    let (task, other) = (project.task(json!({ "owner_id": project.bob.id })), project.alice.project("Other", &[]));
    let foreign = project.alice.rpc("getColumns", json!({ "project_id": other }))[0]["id"].take();
    let category = project.alice.make("createCategory", json!({ "project_id": other, "name": "Theirs" }));
    let before = project.row(task);

    project.refuses("REF_NOT_RESOLVED", "update_task_status", json!({ "taskId": task, "status": foreign }));
    project.refuses("REF_NOT_RESOLVED", "create_task", json!({ "title": "lost", "status": foreign }));
    for (code, field, value) in [
        ("REF_NOT_RESOLVED", "groups", json!([format!("category-{category}")])),
        ("UNSUPPORTED", "priority", json!("urgent")),
        ("UNSUPPORTED", "storyPoints", json!(1.5)),
        ("UNSUPPORTED", "estimate", json!("2 weeks")),
        ("UNSUPPORTED", "archived", json!(true)),
        ("UNSUPPORTED", "addAssignees", json!(["me"])),
        ("UNSUPPORTED", "removeGroups", json!(["Default swimlane"])),
    ] {
        project.refuses(code, "update_task_details", json!({ "taskId": task, field: value }));
    }
    assert_eq!(project.row(task), before);
    assert!(project.front.take_methods().iter().all(|method| method.starts_with("get") || method == "searchTasks"));
}

#[test]
#[ignore = "needs Kanboard"]
fn a_false_result_and_a_forbidden_call_say_what_failed() {
    let (project, viewer) = (Project::new(), User::new("Vera"));
    admin().rpc("addProjectUser", json!({ "project_id": project.id, "user_id": viewer.id, "role": "project-viewer" }));
    let task = project.task(json!({ "owner_id": project.bob.id }));

    let message = project.refuses("MCP_ERROR", "update_task_details", json!({ "taskId": task, "assignees": ["Vera"] }));
    assert!(message.contains("updateTask with false") && message.contains("viewer"), "{message}");
    assert_eq!(project.row(task)["owner_id"], project.bob.id);
    let world = viewer.connected(&project.front.url).with("KANBOARD_ENABLE_WRITES", "true").open();
    let refusal = world.fails(
        "AUTH_ERROR",
        "add_comment",
        json!({ "taskId": format!("kanboard:{task}"), "text": "hi", "confirm": true }),
    );
    assert!(text(&refusal["message"]).contains("forbids createComment"));
}

#[test]
#[ignore = "needs Kanboard"]
fn tags_swimlanes_categories_and_the_assignee_change_and_change_back() {
    let project = Project::new();
    for (kind, name) in [("label", "docs"), ("swimlane", "Fast"), ("category", "Chore")] {
        project.write("manage_board", json!({ "action": "add_group", "kind": kind, "name": name }));
    }
    let task = project.task(json!({ "tags": ["Bug"], "owner_id": project.bob.id }));
    let shown =
        || ["labels", "groups", "assignees", "estimate", "storyPoints"].map(|field| project.card(task)[field].take());
    let before = shown();

    project.write(
        "update_task_details",
        json!({ "taskId": task, "addLabels": ["bug", "DOCS"], "addGroups": ["fast", "chore"], "assignees": ["me"], "estimate": "90m", "storyPoints": 3 }),
    );
    assert_eq!(shown(), [json!(["docs", "Bug"]), json!(["Fast", "Chore"]), json!(["Alice"]), json!("1.5h"), json!(3)]);
    project.write("undo", json!({}));
    assert_eq!(shown(), before);
}

#[test]
#[ignore = "needs Kanboard"]
fn a_task_takes_the_place_asked_for() {
    let project = Project::new();
    let [a, b, c] = ["a", "b", "c"].map(|title| project.task(json!({ "title": title })));
    let order = || {
        column(&project.alice.rpc("getBoard", json!({ "project_id": project.id }))[0]["columns"][0]["tasks"], "title")
    };

    for (task, position, expected) in [
        (c, "top".to_owned(), ["c", "a", "b"]),
        (c, "top".to_owned(), ["c", "a", "b"]),
        (c, "2".to_owned(), ["a", "c", "b"]),
        (a, format!("before:{b}"), ["c", "a", "b"]),
        (c, "bottom".to_owned(), ["a", "b", "c"]),
        (c, "9".to_owned(), ["a", "b", "c"]),
    ] {
        project.write("update_task_status", json!({ "taskId": task, "status": "Backlog", "position": position }));
        assert_eq!(order(), expected, "{position}");
    }
    project.write("update_task_status", json!({ "taskId": a, "status": "Ready" }));
    project.write("undo", json!({}));
    assert_eq!(order(), ["a", "b", "c"]);
}

#[test]
#[ignore = "needs Kanboard"]
fn undoing_a_close_unticks_the_subtasks_that_closing_ticked() {
    let project = Project::new();
    let id =
        text(&project.write("create_task", json!({ "title": "one", "checklist": ["done", "not done"] }))["card"]["id"]);
    project.write("update_checklist", json!({ "taskId": id, "check": ["done"] }));
    let statuses = || column(&project.alice.rpc("getAllSubtasks", json!({ "task_id": id })), "status");

    project.write("update_task_details", json!({ "taskId": id, "completed": true }));
    assert_eq!((project.row(&id)["is_active"].take(), statuses()), (json!(0), vec![json!(2), json!(2)]));
    project.write("undo", json!({}));
    assert_eq!((project.row(&id)["is_active"].take(), statuses()), (json!(1), vec![json!(2), json!(0)]));
}

#[test]
#[ignore = "needs Kanboard"]
fn a_retry_after_a_lost_reply_adds_only_what_is_missing() {
    let project = Project::new();
    let parent = project.task(json!({}));
    let create = json!({ "title": "once", "parentId": parent, "checklist": ["a"], "clientToken": "x".repeat(200) });
    let comment = json!({ "taskId": parent, "text": "once", "clientToken": "say" });

    for (tool, method, args) in [("create_task", "createTask", create), ("add_comment", "createComment", comment)] {
        project.front.on_next(method, Mishap::ReplyLost);
        project.refuses("OUTCOME_UNKNOWN", tool, args.clone());
        project.write(tool, args);
    }
    let card = project.card(parent);
    assert_eq!(
        (column(&card["children"], "title"), column(&card["comments"], "text")),
        (vec![json!("once")], vec![json!("once")])
    );
    assert_eq!(project.world.card(&text(&card["children"][0]["id"]))["checklists"][0]["items"][0]["text"], "a");
    assert_eq!(project.world.ok("get_board_cards", json!({}))["total"], 2);
}

#[test]
#[ignore = "needs Kanboard"]
fn a_colour_is_checked_previewed_set_and_put_back() {
    let project = Project::new();
    let task = project.task(json!({}));
    let paint = |color: &str| json!({ "taskId": task, "color": color });
    assert!(project.card(task)["color"].is_null());

    let message = project.refuses("REF_NOT_RESOLVED", "update_task_details", paint("mauve"));
    assert!(message.contains("deep_orange") && message.contains("teal"), "{message}");
    let preview = project.write("update_task_details", merged(paint("Deep Orange"), json!({ "dryRun": true })));
    assert_eq!(
        [&preview["steps"][0]["before"]["color"], &preview["steps"][0]["after"]["color"]],
        ["yellow", "deep_orange"]
    );
    project.world.fails("CONFIRMATION_REQUIRED", "update_task_details", paint("red"));
    assert_eq!(project.row(task)["color_id"], "yellow");

    assert_eq!(project.write("update_task_details", paint("Deep Orange"))["card"]["color"], "deep_orange");
    assert_eq!(project.row(task)["color_id"], "deep_orange");
    assert_eq!(project.world.ok("get_board_cards", json!({}))["cards"][0]["color"], "deep_orange");
    project.write("undo", json!({}));
    assert_eq!(project.row(task)["color_id"], "yellow");
    let made = project.write("create_task", json!({ "title": "one", "color": "light_green" }));
    assert_eq!(project.row(text(&made["card"]["id"]))["color_id"], "light_green");
}

#[test]
#[ignore = "needs Kanboard"]
fn a_start_date_is_a_day_or_a_minute_and_can_be_cleared() {
    let project = Project::new();
    let id = text(&project.write("create_task", json!({ "title": "one", "startDate": "2031-05-06" }))["card"]["id"]);
    assert_eq!(project.row(&id)["date_started"], 1_935_792_000);

    for (asked, shown) in [("2031-05-07T08:30:20Z", "2031-05-07T08:30:00.000Z"), ("2031-05-08T00:00:00Z", "2031-05-08")]
    {
        assert_eq!(
            project.write("update_task_details", json!({ "taskId": id, "startDate": asked }))["card"]["startDate"],
            shown
        );
    }
    project.write("update_task_details", json!({ "taskId": id, "clear": ["startDate"] }));
    assert!(project.world.card(&id)["startDate"].is_null());
}

#[test]
#[ignore = "needs Kanboard"]
fn one_move_takes_a_task_to_a_column_a_swimlane_and_a_place() {
    let project = Project::new();
    let lane = project.alice.make("addSwimlane", json!({ "project_id": project.id, "name": "Fast" }));
    let [task, first, _] =
        [json!({}), json!({ "swimlane_id": lane }), json!({ "swimlane_id": lane })].map(|fields| project.task(fields));
    let place = || ["column_id", "swimlane_id", "position"].map(|field| project.row(task)[field].take());
    let before = place();
    let across = json!({ "taskId": task, "status": "Backlog", "position": format!("before:{first}") });
    assert!(project.refuses("REF_NOT_RESOLVED", "update_task_status", across).contains("swimlane"));

    for (status, column, position, rank) in [
        ("Backlog", 0, "top".to_owned(), 1),
        ("Backlog", 0, "2".to_owned(), 2),
        ("Backlog", 0, format!("before:{first}"), 1),
        ("Backlog", 0, "bottom".to_owned(), 3),
        ("Backlog", 0, String::new(), 3),
        ("Ready", 1, String::new(), 1),
    ] {
        project.front.take_methods();
        project.write(
            "update_task_status",
            json!({ "taskId": task, "status": status, "swimlane": "fast", "position": position }),
        );
        assert_eq!(place(), [project.column(column), json!(lane), json!(rank)], "{position}");
        assert_eq!(project.front.take_methods().iter().filter(|method| *method == "moveTaskPosition").count(), 1);
        project.write("undo", json!({}));
        assert_eq!(place(), before, "{position}");
    }
}

#[test]
#[ignore = "needs Kanboard"]
fn a_task_s_hours_outlive_every_write_of_its_subtasks() {
    let project = Project::new();
    let made = project.write("create_task", json!({ "title": "one", "estimate": "8h", "checklist": ["a"] }));
    let id = text(&made["card"]["id"]);
    project.bob.rpc("updateTask", json!({ "id": id, "time_spent": 2.5, "reference": "TICKET-7" }));

    for (tool, args) in [
        ("update_checklist", json!({ "add": ["b"], "check": ["a"] })),
        ("edit_checklist_item", json!({ "item": "b", "started": true })),
        ("update_task_details", json!({ "completed": true })),
    ] {
        project.write(tool, merged(args, json!({ "taskId": id })));
        let card = project.world.card(&id);
        assert_eq!([&card["estimate"], &card["timeSpent"], &card["reference"]], ["8h", "2.5h", "TICKET-7"], "{tool}");
    }
}
