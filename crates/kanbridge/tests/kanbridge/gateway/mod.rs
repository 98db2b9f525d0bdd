//! `kanbridge gateway`, in front of stand-ins. `kanboard::gateway` tries it on a real Kanboard.

use std::net::TcpListener;
use std::time::Duration;

use kanbridge_model::TrackerKind;
use kanbridge_testkit::Trello;
use kanbridge_testkit::kanboard::{Kanboard, Mishap, REJECTED};
use kanbridge_testkit::process::Served;
use kanbridge_testkit::visitor::{Visitor, basic};
use serde_json::{Value, json};

use crate::world::{Setup, column, text};

pub fn start(setup: &Setup, args: &[&str]) -> Served {
    Served::start(setup.command(&["gateway", "--port", "0"]).args(args))
}

fn instant() -> (Kanboard, Setup) {
    let kanboard = Kanboard::instant();
    let setup = Setup::new().with("KANBOARD_URL", &kanboard.url);
    (kanboard, setup)
}

fn alice() -> Visitor {
    Visitor::kanboard("alice", "alice-token")[0].clone()
}

fn health(gateway: &Served, host: &str) -> u16 {
    ureq::get(format!("{}/health", gateway.url)).header("host", host).call().unwrap().status().as_u16()
}

#[test]
fn the_operator_s_own_credentials_are_never_used() {
    let (kanboard, setup) = instant();
    let gateway = start(&setup.with("KANBOARD_USERNAME", "operator").with("KANBOARD_TOKEN", "operator-token"), &[]);

    for headers in [&[][..], &[("X-Kanboard-Username", "operator")], &[("Authorization", "Bearer nonsense")]] {
        let refusal = Visitor::with(headers).call(&gateway.url, "get_boards", json!({}));
        assert_eq!(refusal["code"], "AUTH_ERROR");
        assert!(
            ["X-Kanboard-Token", "Basic", "Bearer"].iter().all(|scheme| text(&refusal["message"]).contains(scheme))
        );
    }
    assert_eq!(Visitor::with(&[]).call(&gateway.url, "health_check", json!({}))["status"], "ok");
    assert!(kanboard.take_methods().is_empty());
}

#[test]
fn a_dead_upstream_is_reported_in_each_scheme_while_health_stays_up() {
    let dead = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let gateway = start(&Setup::new().with("KANBOARD_URL", &format!("http://{dead}/jsonrpc.php")), &[]);

    for visitor in Visitor::kanboard("alice", "alice-token") {
        for (tool, args) in
            [("get_boards", json!({})), ("get_task", json!({ "taskId": 1 })), ("get_board_lists", json!({}))]
        {
            let failure = visitor.call(&gateway.url, tool, args);
            assert!(text(&failure["message"]).contains("the connection was refused"), "{failure}");
        }
    }
    assert_eq!(health(&gateway, "10.0.0.7:8000"), 200);
}

#[test]
fn a_rejected_token_reaches_kanboard_once_in_whichever_scheme() {
    let (kanboard, setup) = instant();
    let gateway = start(&setup, &[]);

    std::thread::scope(|scope| {
        for visitor in Visitor::kanboard("alice", REJECTED).into_iter().cycle().take(24) {
            let site = &gateway.url;
            scope.spawn(move || {
                assert_eq!(visitor.call(site, "get_task", json!({ "taskId": 1 }))["code"], "AUTH_ERROR")
            });
        }
    });
    assert_eq!(kanboard.take_methods(), ["getTask"]);
    assert_eq!(alice().call(&gateway.url, "get_task", json!({ "taskId": 1 }))["card"]["id"], "1");
}

#[test]
fn serve_does_not_poll_with_a_rejected_token() {
    let (kanboard, setup) = instant();
    let setup = setup.with("KANBOARD_USERNAME", "alice").with("KANBOARD_TOKEN", REJECTED);
    let served = setup.with("KANBRIDGE_BOARD", "kanboard:1").serve();

    for _ in 0..3 {
        assert_eq!(Visitor::with(&[]).call(&served.url, "get_board_actions", json!({}))["code"], "AUTH_ERROR");
    }
    let first_request: Vec<String> = kanboard.take_methods();
    assert!(first_request == ["getMe"] || first_request.iter().all(|method| method != "getMe"), "{first_request:?}");
}

#[test]
fn there_is_no_built_in_board_and_nothing_that_needs_a_store() {
    let (_kanboard, setup) = instant();
    let gateway = start(&setup, &[]);
    let call = |tool, args| alice().call(&gateway.url, tool, args);

    assert_eq!(column(&call("get_boards", json!({}))["boards"], "name"), ["Launch"]);
    assert_eq!(call("create_task", json!({ "title": "where?" }))["details"]["choices"], json!(["Launch"]));
    for (tool, args) in [
        ("manage_board", json!({ "action": "create_board", "name": "mine", "tracker": "local" })),
        ("manage_board", json!({ "action": "update_list", "board": "Launch", "listId": "Done", "category": "done" })),
        ("update_task_details", json!({ "taskId": 1, "title": "two", "expectedVersion": 1 })),
    ] {
        assert_eq!(call(tool, args)["code"], "UNSUPPORTED");
    }
    let undo = alice().request(&gateway.url, "tools/call", json!({ "name": "undo", "arguments": {} }));
    assert!(text(&undo["error"]["message"]).contains("keeps nothing"));

    let page = include_str!("../../../../../docs/gateway.md");
    let listed = page.split("## Tools").nth(1).unwrap().split("Not listed").next().unwrap();
    let mut documented: Vec<&str> = listed.split('`').skip(1).step_by(2).collect();
    let mut tools: Vec<String> =
        column(&alice().request(&gateway.url, "tools/list", json!({}))["result"]["tools"], "name")
            .iter()
            .map(text)
            .collect();
    tools.sort();
    documented.sort_unstable();
    assert_eq!(tools, documented);
}

#[test]
fn a_caller_cannot_choose_where_a_token_goes() {
    let ((kanboard, setup), elsewhere) = (instant(), Kanboard::instant());
    let gateway = start(&setup, &[]);
    let visitor = Visitor::with(&[("Authorization", "Bearer alice:alice-token"), ("X-Kanboard-Url", &elsewhere.url)]);

    for (tool, key, page) in [("get_task", "taskId", "task/1"), ("get_board_lists", "board", "board/1")] {
        let ask =
            |site: &str| visitor.call(&gateway.url, tool, json!({ key: format!("{site}/{page}") }))["code"].take();
        assert_eq!([ask(&elsewhere.url), ask(&kanboard.url)], [json!("REF_NOT_RESOLVED"), Value::Null]);
    }
    assert!(elsewhere.take_methods().is_empty());
}

#[test]
fn standard_error_holds_no_text_of_a_card() {
    let (kanboard, setup) = instant();
    let mut gateway = start(&setup, &[]);

    let edit = json!({ "taskId": 1, "title": "Secret plan", "addLabels": ["Secret label"] });
    assert_eq!(alice().call(&gateway.url, "update_task_details", edit)["ok"], false);
    alice().call(&gateway.url, "update_task_details", json!({ "taskId": 1, "title": "Secret plan" }));
    assert!(kanboard.take_methods().contains(&"updateTask".into()));
    let log = gateway.process.kill();

    assert_eq!(log.matches("\"verb\"").count(), 2);
    assert!(!log.contains("Secret") && !log.contains("launch note"), "{log}");
}

#[test]
fn standard_error_has_a_json_line_for_each_call_and_write_and_no_secret() {
    let (kanboard, setup) = instant();
    let setup = setup.with("LOG_LEVEL", "debug");
    let mut gateway = start(&setup, &[]);

    let mut said = alice().call(&gateway.url, "add_comment", json!({ "taskId": 1, "text": "hello" })).to_string();
    kanboard.on_next("getMyProjects", Mishap::Echo);
    said += &alice().call(&gateway.url, "get_boards", json!({})).to_string();
    said += &alice().call(&gateway.url, "get_boards", json!({})).to_string();
    // The two are swapped, so the name is the secret.
    said += &Visitor::kanboard("alice-token", REJECTED)[0]
        .call(&gateway.url, "add_comment", json!({ "taskId": 1, "text": "hi" }))
        .to_string();
    let log = gateway.process.kill();

    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let audit: Vec<_> = lines
        .iter()
        .filter(|line| line["verb"] == "task.comment.add")
        .map(|line| (&line["ok"], &line["user"]))
        .collect();
    assert_eq!(audit, [(&json!(true), &json!("alice")), (&json!(false), &Value::Null)]);
    assert_eq!(lines.iter().filter(|line| line["message"] == "call").count(), 4);
    for secret in ["alice-token", "own-token", "public-access-token", REJECTED, &basic("alice", "alice-token")[6..]] {
        assert!(!said.contains(secret) && !log.contains(secret), "{secret}");
    }
    assert_eq!(std::fs::read_dir(setup.home()).unwrap().count(), 0);
}

#[test]
fn the_operator_can_narrow_kanboard_s_writes() {
    let (kanboard, setup) = instant();
    for (name, value, code) in [
        ("KANBOARD_ENABLE_WRITES", "false", "WRITES_DISABLED"),
        ("KANBOARD_ENABLE_WRITES", "true", "CONFIRMATION_REQUIRED"),
        ("KANBRIDGE_READ_ONLY", "true", "WRITES_DISABLED"),
    ] {
        let gateway = start(&setup.clone().with(name, value), &[]);
        assert_eq!(alice().call(&gateway.url, "add_comment", json!({ "taskId": 1, "text": "hi" }))["code"], code);
    }
    assert!(kanboard.take_methods().is_empty());
}

#[test]
fn trello_is_served_only_when_turned_on_and_its_writes_stay_off() {
    let trello = Trello::start(vec![crate::trello::empty_board()]);
    let setup = instant().1.with("TRELLO_BASE_URL", &trello.base_url());
    let visitor = Visitor::with(&[("X-Trello-Key", Trello::KEY), ("X-Trello-Token", Trello::TOKEN)]);
    let create = json!({ "board": "Launch", "title": "once", "clientToken": "a", "confirm": true });

    assert_eq!(visitor.call(&start(&setup, &[]).url, "get_boards", json!({}))["code"], "AUTH_ERROR");
    let gateway = start(&setup, &["--trackers", "kanboard,trello"]);
    assert_eq!(visitor.call(&gateway.url, "create_task", create.clone())["code"], "WRITES_DISABLED");
    let gateway = start(&setup.with("TRELLO_ENABLE_WRITES", "true"), &["--trackers", "trello"]);
    assert_eq!(
        [(); 2].map(|()| visitor.call(&gateway.url, "create_task", create.clone())["outcome"].take()),
        ["applied", "unchanged"]
    );
    assert_eq!(visitor.call(&gateway.url, "get_board_cards", json!({ "board": "Launch" }))["total"], 1);
}

#[test]
fn only_allowed_hosts_are_answered() {
    let gateway = start(&instant().1.with("KANBRIDGE_ALLOWED_HOSTS", "mcp.example.com"), &[]);
    let ping = json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" }).to_string();
    let status = |header| alice().post(&gateway.url, &[header], &ping).0;

    assert_eq!(
        [("Host", "mcp.example.com"), ("Host", "other.example"), ("Origin", "https://other.example")].map(status),
        [200, 403, 403]
    );
}

#[test]
fn settings_that_no_call_could_work_with_stop_the_start() {
    let unattended = instant().1.policy(TrackerKind::Kanboard, json!({ "autonomous": { "enabled": true } }));
    for (setup, cause) in [(Setup::new(), "KANBOARD_URL is not set"), (unattended, "kanboard.autonomous")] {
        let ran = setup.run(&["gateway", "--port", "0"]);
        assert!(ran.code != 0 && ran.err.contains(cause), "{ran:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_call_in_flight_is_answered_before_the_gateway_stops() {
    let (kanboard, setup) = instant();
    let gateway = start(&setup, &[]);
    kanboard.on_next("createComment", Mishap::Slow(Duration::from_millis(500)));

    std::thread::scope(|scope| {
        let call = scope.spawn(|| alice().call(&gateway.url, "add_comment", json!({ "taskId": 1, "text": "hi" })));
        while !call.is_finished() && !kanboard.take_methods().contains(&"createComment".into()) {
            std::thread::sleep(Duration::from_millis(5));
        }
        std::process::Command::new("kill").arg(gateway.process.id().to_string()).status().unwrap();
        assert_eq!(call.join().unwrap()["outcome"], "applied");
    });
    assert!(std::net::TcpStream::connect(gateway.url.trim_start_matches("http://")).is_err());
}
