//! Which project a name means, and what a scope or a limited sign-in lets through.

use kanbridge_model::TrackerKind;
use kanbridge_testkit::kanboard::Mishap;
use serde_json::{Value, json};

use super::{Project, admin};
use crate::world::{World, column, text};

impl Project {
    /// Identifiers are unique in a Kanboard.
    fn identify(&self) -> String {
        let identifier = format!("OPS{}", self.id);
        admin().rpc("updateProject", json!({ "project_id": self.id, "identifier": identifier }));
        identifier
    }

    fn unattended(&self, allow: Value, board: impl ToString) -> World {
        let scope = json!({ "boards": [board.to_string()], "lists": [self.column(0).to_string()] });
        let rules = json!({ "autonomous": { "enabled": true, "allow": allow, "scope": scope } });
        self.world.setup.clone().policy(TrackerKind::Kanboard, rules).open()
    }
}

#[test]
#[ignore = "needs Kanboard"]
fn an_identifier_that_is_another_project_s_name_is_ambiguous() {
    let project = Project::new();
    let identifier = project.identify();
    let other = project.alice.project(&identifier, &[]);

    for board in [identifier.clone(), identifier.to_lowercase(), format!("kanboard:{identifier}")] {
        let error = project.world.fails("REF_NOT_RESOLVED", "get_board_lists", json!({ "board": board }));
        let choices = [format!("kanboard:{} (Launch)", project.id), format!("kanboard:{other} ({identifier})")];
        assert_eq!(error["details"]["choices"], json!(choices));
    }
    let limited = project.world.limited_to(&format!("kanboard:{other}"));
    assert_eq!(limited.ok("get_board_lists", json!({ "board": identifier }))["board"], identifier);
}

#[test]
#[ignore = "needs Kanboard"]
fn a_scope_holds_a_project_by_its_id_and_not_its_identifier() {
    let project = Project::new();
    let (identifier, create) = (project.identify(), json!({ "title": "one" }));

    project.unattended(json!(["task.create"]), identifier).fails("OUT_OF_SCOPE", "create_task", create.clone());
    project.unattended(json!(["task.create"]), project.id).ok("create_task", create);
}

#[test]
#[ignore = "needs Kanboard"]
fn a_move_to_another_swimlane_needs_the_verb_for_groups() {
    let project = Project::new();
    project.alice.make("addSwimlane", json!({ "project_id": project.id, "name": "Fast" }));
    let task = project.task(json!({}));
    let to = |lane: &str| json!({ "taskId": task, "status": "Backlog", "swimlane": lane });
    let mover = project.unattended(json!(["task.move"]), project.id);

    assert_eq!(mover.fails("FORBIDDEN_VERB", "update_task_status", to("Fast"))["details"]["verb"], "task.label");
    mover.ok("update_task_status", to("Default swimlane"));
    let moved = project.unattended(json!(["task.move", "task.label"]), project.id).ok("update_task_status", to("Fast"));
    assert_eq!(project.card(task)["groups"], json!(["Fast"]));
    mover.fails("FORBIDDEN_VERB", "undo", json!({ "changeId": moved["changeId"] }));
}

#[test]
#[ignore = "needs Kanboard"]
fn a_limited_sign_in_is_told_nothing_of_the_account() {
    let project = Project::new();
    let listed = project.world.limited_to("Launch").ok("get_boards", json!({}));

    assert_eq!((column(&listed["boards"], "name"), &listed["accounts"]), (vec![json!("Launch")], &Value::Null));
}

#[test]
#[ignore = "needs Kanboard"]
fn boards_are_listed_when_the_profile_cannot_be_read() {
    let project = Project::new();
    // Another process confirms the account, so this one has yet to ask for the profile.
    assert_eq!(project.world.setup.run(&["call", "get_boards", "{}"]).code, 0);
    project.front.on_next("getMe", Mishap::Echo);

    let listed = project.world.ok("get_boards", json!({}));
    assert_eq!(column(&listed["boards"], "name"), ["main", "Launch"]);
    assert_eq!(listed["accounts"][0]["username"], project.alice.username);
    assert!(text(&listed["failures"][0]["error"]).starts_with("the account's profile"), "{listed}");
}
