//! The calls that each action sends, as the manual's table of costs gives them.

use serde_json::{Value, json};

use super::Project;
use crate::world::merged;

#[test]
#[ignore = "needs Kanboard"]
fn each_action_sends_as_many_calls_as_the_manual_says() {
    let project = Project::new();
    let [one, two, three, four, five, commented] = [(); 6].map(|()| project.task(json!({})));
    project.bob.make("createComment", json!({ "task_id": commented, "user_id": project.bob.id, "content": "hi" }));
    let calls = |tool: &str, args: Value| {
        project.world.ok(tool, args);
        project.front.take_methods().iter().filter(|method| *method != "getMe").count()
    };
    let write = |tool, task: i64, args| calls(tool, merged(args, json!({ "taskId": task, "confirm": true })));
    let read = |task| calls("get_task", json!({ "taskId": task }));
    let shift = |task, status: &str| write("update_task_status", task, json!({ "status": status }));
    let comment = |task| write("add_comment", task, json!({ "text": "hello" }));

    let sent = [
        ("get_boards", calls("get_boards", json!({})), 1),
        ("a whole board", calls("get_board_cards", json!({ "completed": false })), 8),
        ("get_task", read(one), 5),
        ("get_task again", read(one), 4),
        ("get_task with a comment", read(commented), 6),
        ("a move", shift(two, "Ready"), 7),
        ("a move again", shift(two, "Done"), 6),
        ("a move with a comment", shift(commented, "Ready"), 9),
        ("a comment", comment(one), 6),
        ("a second comment", comment(commented), 6),
        ("a third comment", comment(commented), 5),
        ("a fourth, with a token", write("add_comment", commented, json!({ "text": "new", "clientToken": "a" })), 8),
        ("a title", write("update_task_details", three, json!({ "title": "new" })), 7),
        ("a colour", write("update_task_details", four, json!({ "color": "red" })), 8),
        ("a link", write("link_tasks", five, json!({ "relation": "fixes", "otherId": three })), 14),
        ("a task not yet mirrored", shift(project.task(json!({})), "Ready"), 10),
        ("a search", calls("search_tasks", json!({ "query": "status:open" })), 1),
        ("a search by date", calls("search_tasks", json!({ "query": "due:<2030-01-01" })), 2),
    ];
    assert_eq!(sent.map(|(action, sent, _)| (action, sent)), sent.map(|(action, _, said)| (action, said)));
}
