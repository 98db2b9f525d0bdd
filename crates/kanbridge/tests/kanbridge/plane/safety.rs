//! Bad arguments, bad servers and the key; and Plane through the other front doors.

use kanbridge_model::TrackerKind;
use kanbridge_testkit::Plane;
use kanbridge_testkit::plane::{Fault, Quirks, Rule};
use kanbridge_testkit::process::Served;
use kanbridge_testkit::visitor::Visitor;
use serde_json::json;

use super::{Project, confirmed};
use crate::world::{column, text};

#[test]
fn arguments_that_go_into_paths_are_checked_before_any_request() {
    let project = Project::new();
    let world = project.open();

    for bad in ["../x", "a/b/c", "SDK-1?x=1", "SDK-abc", "a b", "%2e%2e"] {
        world.fails("INVALID_INPUT", "plane_get_ticket", json!({ "ticket": bad }));
        world.fails("INVALID_INPUT", "plane_list_states", json!({ "project_id": bad }));
        world.fails("INVALID_INPUT", "plane_list_states", json!({ "project_identifier": bad }));
        world.fails("INVALID_INPUT", "plane_list_projects", json!({ "workspace": format!("{bad}/") }));
    }
    assert_eq!(project.requests(""), 0);
    world.ok("plane_search_tickets", json!({ "query": "a&limit=1#é" }));
    assert_eq!(project.plane.take_requests().pop().unwrap().query["search"], "a&limit=1#é");
}

#[test]
fn a_redirect_is_not_followed_and_a_repeating_cursor_is_noticed() {
    let project = Project::new();
    let world = project.open();

    project.plane.inject(Rule::new(Fault::Redirect));
    world.fails("INVALID_CONFIG", "plane_list_projects", json!({}));
    assert_eq!(project.requests(""), 1);
    project.plane.set_quirks(Quirks { repeating_cursor: true, ..Quirks::default() });
    assert!(text(&world.fails("MCP_ERROR", "plane_list_projects", json!({}))["message"]).contains("cursor"));
    assert_eq!(project.requests(""), 2);
}

#[test]
fn the_key_is_in_no_answer_even_when_plane_echoes_it() {
    let (project, key) = (Project::new(), Plane::key("ada"));
    project.item(&format!("my key is {key}"));
    let world = project.open();
    let mut answers = vec![world.ok("plane_get_ticket", json!({ "ticket": "SDK-1" }))];

    project.plane.inject(Rule::new(Fault::EchoCredentials).writes());
    answers.push(world.fails("OUTCOME_UNKNOWN", "add_comment", confirmed(json!({ "taskId": "SDK-1", "text": "a" }))));
    project.plane.inject(Rule::new(Fault::Status(200, format!("[\"{key}\"]"))));
    answers.push(world.fails("MCP_ERROR", "plane_list_projects", json!({})));
    answers.extend(world.setup.audit_log());
    assert!(answers.iter().all(|answer| !answer.to_string().contains(&key)), "{answers:?}");

    project.plane.inject(
        Rule::new(Fault::Status(403, json!({ "detail": "Given API token is not valid" }).to_string())).forever(),
    );
    world.fails("AUTH_ERROR", "get_board_cards", json!({}));
}

#[test]
fn doctor_the_web_board_and_the_gateway_reach_plane() {
    let project = Project::new();
    let id = project.item("Fix login timeout");
    assert!(project.setup.run(&["doctor"]).out.contains("/acme as ada, who sees 1 open board"));

    let served = project.setup.serve();
    let page =
        ureq::get(format!("{}/boards/plane:SDK", served.url)).call().unwrap().body_mut().read_to_string().unwrap();
    assert!(page.contains("Fix login timeout") && page.contains("In Progress"));
    assert!(page.contains("SDK-1") && !page.contains(&id));

    let setup = project.setup.clone().with("PLANE_ENABLE_WRITES", "true");
    let gateway = Served::start(&mut setup.command(&["gateway", "--port", "0", "--trackers", "plane"]));
    let call =
        |user, tool, args| Visitor::with(&[("X-Plane-Api-Key", &Plane::key(user))]).call(&gateway.url, tool, args);
    let change = confirmed(json!({ "taskId": "sdk-1", "status": "Todo" }));
    assert_eq!(call("gus", "update_task_status", change.clone())["code"], "AUTH_ERROR");
    assert_eq!(call("olga", "get_task", json!({ "taskId": "SDK-1" }))["code"], "REF_NOT_RESOLVED");
    assert_eq!(call("ben", "update_task_status", change)["outcome"], "applied");
    assert_eq!(call("ada", "get_top_card_movers", json!({ "board": "SDK" }))["movers"][0]["username"], "ben");
}

#[test]
fn an_identifier_that_is_another_project_s_name_is_ambiguous() {
    let project = Project::new();
    project.plane.add_project("SDK", "KIT");
    let world = project.open();

    let error = world.fails("REF_NOT_RESOLVED", "get_board_lists", json!({ "board": "SDK" }));
    assert_eq!(error["details"]["choices"], json!(["plane:SDK (Client SDK)", "plane:KIT (SDK)"]));
    for (board, name) in [("plane:SDK", "Client SDK"), ("kit", "SDK")] {
        assert_eq!(world.ok("get_board_lists", json!({ "board": board }))["board"], name);
    }
}

#[test]
fn a_scope_holds_a_project_by_its_id_and_not_its_identifier() {
    let project = Project::new();
    project.item("one");
    let comment = |scope: &str| {
        let rules = json!({ "enabled": true, "allow": ["task.comment.add"], "scope": { "boards": [scope] } });
        let world = project.setup.clone().policy(TrackerKind::Plane, json!({ "autonomous": rules })).open();
        world.call("add_comment", json!({ "taskId": "SDK-1", "text": "hello" }))
    };

    let refusal = comment("SDK");
    assert_eq!([&refusal["code"], &refusal["details"]["board"]], ["OUT_OF_SCOPE", &*project.id]);
    assert_eq!(comment(&project.id)["outcome"], "applied");
}

#[test]
fn a_token_stays_with_its_project_when_another_takes_the_identifier() {
    let project = Project::new();
    let payroll = project.plane.add_project("Payroll", "PAY");
    project.plane.call("POST", &format!("projects/{payroll}/work-items/"), json!({ "name": "salaries" }));
    let limited = project.open().limited_to("plane:SDK");
    project.plane.set_identifier(&project.id, "OLD");
    project.plane.set_identifier(&payroll, "SDK");

    // The first look finds that the mirror under this identifier is another project's.
    limited.fails("CONFLICT", "get_task", json!({ "taskId": "SDK-1" }));
    limited.fails("REF_NOT_RESOLVED", "get_task", json!({ "taskId": "SDK-1" }));
    assert_eq!(limited.ok("plane_search_tickets", json!({ "query": "salaries" }))["count"], 0);
    assert_eq!(column(&limited.ok("get_boards", json!({}))["boards"], "name"), ["Client SDK"]);
    limited.fails("REF_NOT_RESOLVED", "get_board_cards", json!({ "board": "plane:SDK" }));
    assert_eq!(limited.ok("get_board_lists", json!({}))["board"], "Client SDK");
}
