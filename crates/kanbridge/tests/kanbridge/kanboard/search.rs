//! Kanboard's own search language, through `search_tasks`.

use serde_json::{Value, json};

use super::{Project, sql};
use crate::world::column;

fn titles(project: &Project, query: &str) -> Vec<Value> {
    column(&project.world.ok("search_tasks", json!({ "query": query }))["cards"], "title")
}

#[test]
#[ignore = "needs Kanboard"]
fn filters_cost_one_search_and_words_stay_words() {
    let project = Project::new();
    let me = project.alice.id;
    let red = project.task(json!({ "title": "red login", "color_id": "red", "owner_id": me, "tags": ["bug"] }));
    project.task(json!({ "title": "plain", "owner_id": me, "description": "color:red is a filter" }));
    project.bob.rpc("closeTask", json!({ "task_id": project.task(json!({ "title": "closed", "color_id": "red" })) }));
    assert_eq!(titles(&project, "\"color:red\""), ["plain"]);

    project.front.take_methods();
    let found = project.world.ok("search_tasks", json!({ "query": "assignee:me color:red login" }));
    assert_eq!(project.front.take_methods(), ["searchTasks"]);
    let card = &found["cards"][0];
    assert_eq!(
        json!([found["board"], found["total"], card["id"], card["status"], card["color"], card["assignees"]]),
        json!(["Launch", 1, red.to_string(), "Backlog", "red", ["Alice"]])
    );
    assert_eq!(titles(&project, "Status:\"closed\""), ["closed"]);
    assert_eq!(titles(&project, "tag:bug column:\"Backlog\""), ["red login"]);
    assert!(titles(&project, "color:blue").is_empty());
    assert_eq!(project.world.all("search_tasks", "cards", json!({ "query": "color:red", "limit": 1 })).len(), 2);
    for dropped in ["color:red assignee: me", "status:Done", "status:Open"] {
        project.world.fails("INVALID_INPUT", "search_tasks", json!({ "query": dropped }));
    }
    project.world.fails("INVALID_INPUT", "search_tasks", json!({ "query": "color:red", "statusFilter": "Done" }));
    assert_eq!(project.card(red)["labels"], json!(["bug"]));
}

#[test]
#[ignore = "needs Kanboard"]
fn a_date_in_a_filter_is_the_user_s_day() {
    let project = Project::new();
    sql(&format!("UPDATE users SET timezone = 'Pacific/Auckland' WHERE id = {}", project.alice.id));
    project.task(json!({ "date_due": "2031-05-06 20:00" }));

    assert_eq!([titles(&project, "due:2031-05-06").len(), titles(&project, "due:2031-05-07").len()], [0, 1]);
}

#[test]
#[ignore = "needs Kanboard"]
fn a_filter_over_every_board_finds_the_caller_s_subtasks_and_nobody_s_private_ones() {
    let project = Project::new();
    let (other, private) = (project.alice.project("Other", &[]), project.bob.project("Own", &[]));
    let far = project.alice.make("createTask", json!({ "project_id": other, "title": "far" }));
    project.bob.make("createTask", json!({ "project_id": private, "title": "secret" }));
    project.task(json!({}));
    for task in [project.task(json!({ "title": "near" })), far] {
        project.alice.rpc("createSubtask", json!({ "task_id": task, "title": "step", "user_id": project.alice.id }));
    }

    let found = project.world.ok("search_tasks", json!({ "board": "all", "query": "subtask:assignee:me status:open" }));
    assert_eq!(
        json!([column(&found["cards"], "title"), column(&found["cards"], "board")]),
        json!([["near", "far"], ["Launch", "Other"]])
    );
    assert_eq!(found["perBoard"][2], json!({ "board": "main", "note": "only a Kanboard board takes filters" }));
    assert!(titles(&project, &format!("project:{private}")).is_empty());
    project.world.fails(
        "REF_NOT_RESOLVED",
        "search_tasks",
        json!({ "board": format!("kanboard:{private}"), "query": "status:open" }),
    );
}
