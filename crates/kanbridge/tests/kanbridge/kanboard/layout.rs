//! Projects, their columns and their groups.

use serde_json::{Value, json};

use super::{Project, User, admin, sql};
use crate::world::{column, merged};

#[test]
#[ignore = "needs Kanboard"]
fn columns_are_added_placed_renamed_and_limited_and_keep_their_description() {
    let project = Project::new();
    project.alice.rpc(
        "updateColumn",
        json!({ "column_id": project.column(1), "title": "Ready", "task_limit": 5, "description": "Kept" }),
    );
    let columns = |field| column(&project.alice.rpc("getColumns", json!({ "project_id": project.id })), field);

    project.write("manage_board", json!({ "action": "add_list", "name": "Review", "position": "4", "wipLimit": 2 }));
    project.write(
        "manage_board",
        json!({ "action": "update_list", "listId": "Ready", "name": "Next", "position": "top" }),
    );
    project.world.fails(
        "CONFIRMATION_REQUIRED",
        "manage_board",
        json!({ "action": "update_list", "listId": "Done", "wipLimit": 9 }),
    );
    assert_eq!(columns("title"), ["Next", "Backlog", "Work in progress", "Review", "Done"]);
    assert_eq!(
        (columns("task_limit"), &columns("description")[0]),
        (vec![json!(5), json!(0), json!(0), json!(2), json!(0)], &json!("Kept"))
    );
    project.write("undo", json!({}));
    assert_eq!(columns("title"), ["Backlog", "Ready", "Work in progress", "Review", "Done"]);

    project.write("manage_board", json!({ "action": "create_board", "tracker": "kanboard", "name": "Second" }));
    assert_eq!(column(&project.alice.rpc("getMyProjects", json!({})), "name"), ["Launch", "Second"]);
}

#[test]
#[ignore = "needs Kanboard"]
fn columns_and_swimlanes_have_descriptions() {
    let project = Project::new();
    let describe = |text: &str| json!({ "action": "update_list", "listId": "Review", "description": text });
    let shown = || project.world.ok("get_board_lists", json!({}))["lists"][4].take();

    project.write(
        "manage_board",
        json!({ "action": "add_list", "name": "Review", "wipLimit": 2, "description": "Two\nreaders" }),
    );
    assert_eq!(shown()["description"], "Two\nreaders");
    project.world.fails("CONFIRMATION_REQUIRED", "manage_board", describe("One reader"));
    let preview = project.write("manage_board", merged(describe("One reader"), json!({ "dryRun": true })));
    assert_eq!(preview["steps"][0]["after"]["description"], "One reader");
    project.write("manage_board", describe(""));
    assert_eq!([&shown()["description"], &shown()["wipLimit"]], [&Value::Null, &json!(2)]);
    project.write("undo", json!({}));
    assert_eq!(
        project.alice.rpc("getColumn", json!({ "column_id": project.column(4) }))["description"],
        "Two\nreaders"
    );

    let group = |kind: &str| json!({ "action": "add_group", "kind": kind, "name": "Fast", "description": "Outages" });
    project.refuses("UNSUPPORTED", "manage_board", group("category"));
    project.write("manage_board", group("swimlane"));
    let lanes = project.world.ok("get_board_groups", json!({ "kind": "swimlane" }));
    assert_eq!(column(&lanes["groups"], "description"), [Value::Null, json!("Outages")]);
}

#[test]
#[ignore = "needs Kanboard"]
fn a_project_is_made_personal_or_for_a_team_with_its_description_and_identifier() {
    let project = Project::new();
    let code = format!("INFRA{}", project.id);
    let create = |name: &str, more| {
        merged(json!({ "action": "create_board", "tracker": "kanboard", "name": name, "description": "Why" }), more)
    };
    let message = project.refuses("AUTH_ERROR", "manage_board", create("Team", json!({ "private": false })));
    assert!(message.contains("only a manager"), "{message}");
    sql(&format!("UPDATE users SET role = 'app-manager' WHERE id = {}", project.alice.id));

    project.refuses("UNSUPPORTED", "manage_board", create("Own", json!({ "private": true, "identifier": code })));
    project.write("manage_board", create("Own", json!({ "private": true })));
    project.write("manage_board", create("Team", json!({ "identifier": code })));
    assert!(
        project.refuses("MCP_ERROR", "manage_board", create("Twin", json!({ "identifier": code }))).contains("taken")
    );
    assert_eq!(column(&project.alice.rpc("getMyProjects", json!({})), "is_private"), [0, 1, 0]);
    let boards = project.world.ok("get_boards", json!({}))["boards"].take();
    assert_eq!(column(&boards, "description")[1..], [Value::Null, json!("Why"), json!("Why")]);
    assert_eq!(project.world.ok("get_board_lists", json!({ "board": code }))["board"], "Team");
}

#[test]
#[ignore = "needs Kanboard"]
fn a_closed_project_still_has_its_labels() {
    let project = Project::new();
    project.task(json!({ "tags": ["bug"] }));
    project.alice.rpc("disableProject", json!({ "project_id": project.id }));

    assert_eq!(column(&project.world.ok("get_board_groups", json!({ "kind": "label" }))["groups"], "name"), ["bug"]);
    assert_eq!(project.world.ok("get_board_cards", json!({ "label": "bug" }))["total"], 1);
}

#[test]
#[ignore = "needs Kanboard"]
fn a_viewer_is_a_member_but_not_assignable() {
    let (project, viewer) = (Project::new(), User::new("Vera"));
    admin().rpc("addProjectUser", json!({ "project_id": project.id, "user_id": viewer.id, "role": "project-viewer" }));
    let names = |args| column(&project.world.ok("get_board_members", args)["members"], "fullName");

    assert!(names(json!({})).contains(&json!("Vera")));
    let assignable = names(json!({ "assignable": true }));
    assert!(assignable.len() == 2 && !assignable.contains(&json!("Vera")), "{assignable:?}");
}
