//! Edited comments and subtasks, and tasks sent to another project.

use serde_json::{Value, json};

use super::{Project, sql};
use crate::world::{column, merged, text};

#[test]
#[ignore = "needs Kanboard"]
fn comments_subtasks_and_links_are_amended_and_put_back() {
    let project = Project::new();
    let (task, other, parent) = (project.task(json!({})), project.task(json!({})), project.task(json!({})));
    let theirs =
        project.bob.make("createComment", json!({ "task_id": task, "user_id": project.bob.id, "content": "theirs" }));
    let mine =
        project.write("add_comment", json!({ "taskId": task, "text": "draft" }))["steps"][0]["details"]["commentId"]
            .take();
    project.write("update_checklist", json!({ "taskId": task, "add": ["step"] }));
    let state = || {
        ["getAllComments", "getAllSubtasks", "getAllTaskLinks"]
            .map(|method| project.alice.rpc(method, json!({ "task_id": task })))
    };
    let before = state();

    project.refuses(
        "RULE_VIOLATION",
        "edit_comment",
        json!({ "taskId": task, "commentId": theirs, "text": "mine now" }),
    );
    project.refuses("RULE_VIOLATION", "link_tasks", json!({ "taskId": task, "relation": "fixes", "otherId": task }));
    project.write("edit_comment", json!({ "taskId": task, "commentId": mine, "text": "final" }));
    project.write(
        "edit_checklist_item",
        json!({ "taskId": task, "item": "step", "text": "leap", "assignee": "bob", "started": true }),
    );
    project.write("update_task_details", json!({ "taskId": task, "parentId": parent, "blockedBy": [other] }));
    let link = json!({ "taskId": task, "relation": "fixes", "otherId": other });
    assert_eq!(
        [&link, &link].map(|link| project.write("link_tasks", link.clone())["outcome"].take()),
        ["applied", "unchanged"]
    );
    let [comments, subtasks, links] = state();
    assert_eq!(column(&comments, "comment"), ["theirs", "final"]);
    assert_eq!(
        [&subtasks[0]["title"], &subtasks[0]["user_id"], &subtasks[0]["status"]],
        [&json!("leap"), &json!(project.bob.id), &json!(1)]
    );
    assert_eq!(column(&links, "label"), ["is blocked by", "is a child of", "fixes"]);
    let history = column(&project.card(task)["history"], "what");
    for what in ["edited a comment", "changed the item \"leap\"", "linked to another card"] {
        assert!(history.contains(&json!(what)), "{history:?}");
    }

    (0..5).for_each(|_| drop(project.write("undo", json!({}))));
    let [comments, subtasks, links] = state();
    assert_eq!(
        (column(&comments, "comment"), &subtasks, &links),
        (column(&before[0], "comment"), &before[1], &before[2])
    );
}

#[test]
#[ignore = "needs Kanboard"]
fn a_task_is_copied_once_and_moved_only_to_a_project_of_the_caller_s() {
    let project = Project::new();
    let (task, other, closed) =
        (project.task(json!({ "title": "one" })), project.alice.project("Other", &[]), project.bob.project("Own", &[]));
    let titles = || column(&project.alice.rpc("getAllTasks", json!({ "project_id": other })), "title");

    project.refuses(
        "REF_NOT_RESOLVED",
        "transfer_task",
        json!({ "taskId": task, "toBoard": format!("kanboard:{closed}") }),
    );
    let copy = json!({ "taskId": task, "toBoard": "Other", "copy": true, "clientToken": "copy-1" });
    let made: Vec<Value> =
        (0..2).map(|_| project.write("transfer_task", copy.clone())["steps"][0]["details"]["taskId"].take()).collect();
    assert_eq!((&made[0], titles().len()), (&made[1], 1));
    project.write("transfer_task", json!({ "taskId": task, "toBoard": "Other" }));
    assert_eq!((project.row(task)["project_id"].take(), titles().len()), (json!(other), 2));
    assert_eq!(project.world.ok("get_board_cards", json!({}))["total"], 0);
}

#[test]
#[ignore = "needs Kanboard"]
fn a_subtask_s_hours_are_set_summed_and_put_back() {
    let project = Project::new();
    let task = project.task(json!({}));
    project.write("update_checklist", json!({ "taskId": task, "add": ["step"] }));
    let time = |more| merged(json!({ "taskId": task, "item": "step" }), more);
    let held = || {
        ["time_estimated", "time_spent"]
            .map(|field| project.alice.rpc("getAllSubtasks", json!({ "task_id": task }))[0][field].as_f64().unwrap())
    };

    project.refuses("UNSUPPORTED", "edit_checklist_item", time(json!({ "estimate": "soon" })));
    project.write("edit_checklist_item", time(json!({ "estimate": "90m", "timeSpent": 1 })));
    let card = project.card(task);
    let item = &card["checklists"][0]["items"][0];
    assert_eq!(
        (held(), [&item["estimate"], &item["timeSpent"], &card["estimate"]]),
        ([1.5, 1.0], [&json!("1.5h"), &json!("1h"), &json!("1.5h")])
    );
    project.write("edit_checklist_item", time(json!({ "estimate": 0 })));
    assert_eq!((held(), project.card(task)["estimate"].take()), ([0.0, 1.0], Value::Null));
    project.write("undo", json!({}));
    assert_eq!(held(), [1.5, 1.0]);
}

#[test]
#[ignore = "needs Kanboard"]
fn a_closed_task_stays_closed_in_its_new_project() {
    let project = Project::new();
    let (task, other) = (project.task(json!({})), project.alice.project("Other", &[]));
    project.bob.rpc("closeTask", json!({ "task_id": task }));

    project.write("transfer_task", json!({ "taskId": task, "toBoard": "Other" }));
    assert_eq!([&project.row(task)["project_id"], &project.row(task)["is_active"]], [&json!(other), &json!(0)]);
}

#[test]
#[ignore = "needs Kanboard"]
fn a_transferred_task_lands_where_it_is_told() {
    let project = Project::new();
    let (task, other) = (project.task(json!({ "owner_id": project.bob.id })), project.alice.project("Other", &[]));
    let [lane, category] = [("addSwimlane", "Fast"), ("createCategory", "Chore")]
        .map(|(method, name)| project.alice.make(method, json!({ "project_id": other, "name": name })));
    let ready = project.alice.rpc("getColumns", json!({ "project_id": other }))[1]["id"].take();
    let to = |more| merged(json!({ "taskId": task, "toBoard": "Other" }), more);

    project.refuses("REF_NOT_RESOLVED", "transfer_task", to(json!({ "status": project.column(1) })));
    project.refuses("REF_NOT_RESOLVED", "transfer_task", to(json!({ "assignee": "Bob" })));
    project.refuses("UNSUPPORTED", "transfer_task", to(json!({ "groups": ["Fast", "Default swimlane"] })));
    for copy in [true, false] {
        let sent = project.write(
            "transfer_task",
            to(json!({ "copy": copy, "status": "Ready", "groups": ["fast", "chore"], "assignee": "me" })),
        );
        let row = project.row(text(&sent["steps"][0]["details"]["taskId"]));
        assert_eq!(
            json!(["project_id", "column_id", "swimlane_id", "category_id", "owner_id"].map(|field| &row[field])),
            json!([other, ready, lane, category, project.alice.id])
        );
    }
}

#[test]
#[ignore = "needs Kanboard"]
fn undoing_a_subtask_s_first_hours_gives_the_task_its_own_back() {
    let project = Project::new();
    let task = project.task(json!({}));
    project.write("update_checklist", json!({ "taskId": task, "add": ["step"] }));
    let give = |hours: Value| project.bob.rpc("updateTask", merged(json!({ "id": task }), hours));
    let held = || ["time_estimated", "time_spent"].map(|field| project.row(task)[field].as_f64().unwrap());
    let undo = |change: Value| project.write("undo", json!({ "changeId": change["changeId"] }));
    give(json!({ "time_estimated": 8, "time_spent": 3 }));

    let set =
        project.write("edit_checklist_item", json!({ "taskId": task, "item": "step", "estimate": 2, "timeSpent": 1 }));
    assert_eq!(held(), [2.0, 1.0]);
    let undone = undo(set);
    assert_eq!(held(), [8.0, 3.0]);

    give(json!({ "time_estimated": 9 }));
    let redone = undo(undone);
    assert_eq!(held(), [2.0, 1.0]);
    give(json!({ "time_spent": 5 }));
    undo(redone);
    assert_eq!(held(), [9.0, 5.0]);
}

#[test]
#[ignore = "needs Kanboard"]
fn a_transfer_that_lands_otherwise_names_the_task_and_the_field() {
    let project = Project::new();
    let (task, other) = (project.task(json!({})), project.alice.project("Other", &[]));
    // As one of that project's automatic actions might.
    for event in ["INSERT", "UPDATE"] {
        sql(&format!(
            "CREATE TRIGGER unassign_{other}_{event} AFTER {event} ON tasks WHEN NEW.project_id = {other}
             BEGIN UPDATE tasks SET owner_id = 0 WHERE id = NEW.id; END"
        ));
    }

    for (copy, said) in [(true, "was made, but has another assignee"), (false, "was moved, but has another assignee")] {
        let args = json!({ "taskId": task, "toBoard": "Other", "copy": copy, "status": "Ready", "assignee": "me", "confirm": true });
        let error = project.world.fails("NOT_APPLIED", "transfer_task", args);
        let row = project.row(text(&error["details"]["partialCard"]["id"]));
        assert_eq!((&row["project_id"], row["id"] != task), (&json!(other), copy));
        assert_eq!(column(&error["details"]["mismatches"], "field"), ["assignee"]);
        assert!(text(&error["message"]).contains(said), "{error}");
    }
}
