//! Fixed answers with the fields and sizes that Kanboard 1.2.51 gives, for measuring the gateway alone.

use std::collections::HashMap;
use std::sync::LazyLock;

use axum::http::StatusCode;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

pub const REJECTED: &str = "rejected-token";
const MADE: i64 = 1_790_000_000;
const TASK: &str = r#"{
    "id": 1, "reference": "", "title": "Write the launch note", "description": "Say what is new, and for whom.",
    "date_creation": 1790000000, "date_modification": 1790000000, "date_moved": 1790000000, "date_completed": null,
    "date_started": 0, "date_due": 0, "color_id": "yellow", "project_id": 1, "column_id": 1, "swimlane_id": 1,
    "owner_id": 2, "creator_id": 2, "position": 1, "is_active": 1, "score": 3, "category_id": 0, "priority": 0,
    "recurrence_status": 0, "recurrence_trigger": 0, "recurrence_factor": 0, "recurrence_timeframe": 0,
    "recurrence_basedate": 0, "recurrence_parent": null, "recurrence_child": null, "time_estimated": 0,
    "time_spent": 0, "nb_comments": 1, "nb_files": 0, "nb_subtasks": 0, "nb_completed_subtasks": 0, "nb_links": 0,
    "nb_external_links": 0, "is_milestone": null, "assignee_username": "alice", "assignee_name": "Alice",
    "assignee_email": "", "category_name": null, "column_name": "Backlog", "column_title": "Backlog",
    "swimlane_name": "Default swimlane", "project_name": "Launch", "tags": [{ "id": 1, "name": "docs" }]
}"#;

static RESULTS: LazyLock<HashMap<&str, String>> = LazyLock::new(|| {
    let project = json!({
        "id": 1, "name": "Launch", "is_active": 1, "token": "public-access-token", "last_modified": MADE,
        "is_public": 1, "is_private": 0, "description": null, "identifier": "", "start_date": "", "end_date": "",
        "owner_id": 2, "priority_default": 0, "priority_start": 0, "priority_end": 3, "email": null, "task_limit": 0,
    });
    let column = |(id, title)| json!({ "id": id, "title": title, "position": id, "project_id": 1, "task_limit": 0, "description": "" });
    let task: Value = serde_json::from_str(TASK).expect("it is JSON");
    let created = json!({
        "id": 1, "date_creation": MADE, "event_name": "task.create", "creator_id": 2, "project_id": 1, "task_id": 1,
        "author_username": "alice", "author_name": "Alice", "task": task, "event_content": "<p>…</p>".repeat(40),
    });
    let comment = json!({
        "id": 1, "date_creation": MADE, "task_id": 1, "user_id": 2, "comment": "A draft is ready.",
        "visibility": "app-user", "username": "alice", "name": "Alice", "email": "",
    });
    let results = [
        (
            "getMe",
            json!({ "id": 2, "username": "alice", "name": "Alice", "role": "app-user", "api_access_token": "own-token" }),
        ),
        ("getMyProjects", json!([project])),
        ("getProjectById", project),
        ("getColumns", (1..).zip(["Backlog", "Ready", "Work in progress", "Done"]).map(column).collect()),
        ("getProjectUsers", json!({ "2": "Alice", "3": "Bob" })),
        ("getAllTags", json!([{ "id": 1, "name": "docs", "project_id": 1 }])),
        ("getActiveSwimlanes", json!([{ "id": 1, "name": "Default swimlane", "project_id": 1 }])),
        ("getAllCategories", json!([])),
        ("getBoard", json!([{ "columns": [{ "tasks": [task] }] }])),
        ("searchTasks", json!([task])),
        ("getTask", task),
        ("getTaskTags", json!({ "1": "docs" })),
        ("getAllComments", json!([comment])),
        ("getProjectActivity", json!([created])),
        ("createComment", json!(1)),
    ];
    results.into_iter().map(|(method, result)| (method, result.to_string())).collect()
});

/// Any other method gets `false`, as a refused write does.
pub(super) fn answer(authorization: &str, calls: &[Value]) -> (StatusCode, String) {
    let pair = BASE64_STANDARD.decode(authorization.trim_start_matches("Basic ")).unwrap_or_default();
    if pair.ends_with(REJECTED.as_bytes()) {
        let error = json!({ "jsonrpc": "2.0", "error": { "code": 401, "message": "Unauthorized" }, "id": null });
        return (StatusCode::UNAUTHORIZED, error.to_string());
    }
    let item = |call: &Value| {
        let result = RESULTS.get(call["method"].as_str().unwrap_or_default()).map_or("false", String::as_str);
        let sought = || call["params"]["query"].as_str()?.strip_prefix("id:")?.parse().ok();
        let task = call["params"]["task_id"].as_u64().or_else(sought).unwrap_or(1);
        let result = result.replacen(r#"{"id":1,"reference""#, &format!(r#"{{"id":{task},"reference""#), 1);
        format!(r#"{{"jsonrpc":"2.0","result":{result},"id":{}}}"#, call["id"])
    };
    (StatusCode::OK, format!("[{}]", Vec::from_iter(calls.iter().map(item)).join(",")))
}
