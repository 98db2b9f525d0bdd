//! Link types that an administrator has added or changed.

use serde_json::{Value, json};

use super::{Project, admin, sql};
use crate::world::{column, merged};

/// Link types belong to the whole server, so a test's new ones are named after its project.
fn new_type(project: &Project) -> (String, i64) {
    let name = format!("Needs {}", project.id);
    let number =
        admin().make("createLink", json!({ "label": name, "opposite_label": format!("Feeds {}", project.id) }));
    (name, number)
}

fn link(task: i64, relation: impl Into<Value>, other: i64) -> Value {
    json!({ "taskId": task, "relation": relation.into(), "otherId": other })
}

fn relation(project: &Project, name: &str) -> Option<Value> {
    let listed = project.world.ok("get_board_groups", json!({ "relations": true }));
    listed["relations"].as_array().unwrap().iter().find(|row| row["name"] == name).cloned()
}

/// Renames a standard type for as long as it lives.
struct Renamed(i64, &'static str);

impl Renamed {
    fn new(number: i64, from: &'static str, to: &str) -> Self {
        sql(&format!("UPDATE links SET label = '{to}' WHERE id = {number}"));
        Self(number, from)
    }
}

impl Drop for Renamed {
    fn drop(&mut self) {
        sql(&format!("UPDATE links SET label = '{}' WHERE id = {}", self.1, self.0));
    }
}

#[test]
#[ignore = "needs Kanboard"]
fn an_ordinary_user_has_a_new_type_by_number_and_then_by_name() {
    let project = Project::new();
    let ((name, number), [task, other, third]) = (new_type(&project), [(); 3].map(|()| project.task(json!({}))));
    assert_eq!(
        (relation(&project, &name), relation(&project, "fixes").unwrap()["assumed"].take()),
        (None, json!(true))
    );
    assert!(project.refuses("REF_NOT_RESOLVED", "link_tasks", link(task, &*name, other)).contains("by its number"));
    assert!(project.refuses("MCP_ERROR", "link_tasks", link(task, 99_999, other)).contains("no link type"));

    assert_eq!(project.write("link_tasks", link(task, number, other))["steps"][0]["details"]["relation"], name);
    assert_eq!(project.write("link_tasks", link(task, number, other))["outcome"], "unchanged");
    assert_eq!(relation(&project, &name), Some(json!({ "name": name })));
    project.write("link_tasks", link(task, name.to_lowercase(), third));
    assert_eq!(project.links(task), [&*name; 2]);

    let remove = |relation: Value, other| {
        project.write("link_tasks", merged(link(task, relation, other), json!({ "remove": true })))["outcome"].take()
    };
    assert_eq!(
        [remove(json!(number), other), remove(json!(number), other), remove(json!(name), third)],
        ["applied", "unchanged", "applied"]
    );
    assert!(project.links(task).is_empty());
    project.write("undo", json!({}));
    assert_eq!(project.links(task), [&*name]);
}

#[test]
#[ignore = "needs Kanboard"]
fn an_administrator_lists_every_type_and_names_any() {
    let project = Project::new();
    sql(&format!("UPDATE users SET role = 'app-admin' WHERE id = {}", project.alice.id));
    let ((name, number), [task, other]) = (new_type(&project), [(); 2].map(|()| project.task(json!({}))));

    assert_eq!(relation(&project, &name), Some(json!({ "name": name, "number": number })));
    assert!(project.refuses("REF_NOT_RESOLVED", "link_tasks", link(task, "resembles", other)).contains(&name));
    project.write("link_tasks", link(task, &*name, other));
    assert_eq!(project.links(task), [&*name]);
    project.write("undo", json!({}));
    assert!(project.links(task).is_empty());
}

#[test]
#[ignore = "needs Kanboard"]
fn a_standard_number_that_now_means_something_else_leaves_no_link() {
    let project = Project::new();
    let [task, other] = [(); 2].map(|()| project.task(json!({})));
    let _changed = (Renamed::new(10, "fixes", "breaks"), Renamed::new(3, "is blocked by", "follows"));

    assert!(project.refuses("REF_NOT_RESOLVED", "link_tasks", link(task, "fixes", other)).contains("breaks"));
    let blocked = json!({ "taskId": task, "blockedBy": [other] });
    assert!(project.refuses("REF_NOT_RESOLVED", "update_task_details", blocked).contains("follows"));
    assert!(project.links(task).is_empty() && project.links(other).is_empty());
    project.write("link_tasks", link(task, 3, other));
    assert_eq!(project.links(task), ["follows"]);
}

#[test]
#[ignore = "needs Kanboard"]
fn a_blocker_is_a_link_only_across_projects() {
    let project = Project::new();
    let [task, other] = [(); 2].map(|()| project.task(json!({})));
    let far =
        project.alice.make("createTask", json!({ "project_id": project.alice.project("Other", &[]), "title": "far" }));

    for relation in [json!("blocks"), json!(2)] {
        assert!(project.refuses("UNSUPPORTED", "link_tasks", link(task, relation, other)).contains("blockedBy"));
    }
    assert!(project.links(task).is_empty());
    project.write("link_tasks", link(task, "blocks", far));
    assert_eq!(column(&project.card(task)["links"], "name"), [format!("blocks #{far} (in another project)")]);
    project.write("update_task_details", json!({ "taskId": other, "blockedBy": [task] }));
    for relation in [json!("blocks"), json!(2)] {
        project.refuses("UNSUPPORTED", "link_tasks", merged(link(task, relation, other), json!({ "remove": true })));
    }
    project.write("link_tasks", merged(link(task, "blocks", far), json!({ "remove": true })));
    assert_eq!((project.links(far).len(), project.links(other).len()), (0, 1));
}
