//! The webhook port of the real binary.

use std::net::TcpListener;
use std::time::Duration;

use aws_lc_rs::hmac;
use kanbridge_testkit::process::Served;
use kanbridge_testkit::trello::{Fault, Rule};
use kanbridge_testkit::{Plane, Trello, eventually};
use serde_json::{Value, json};

use crate::trello::{BOARD, TODO, empty_board, stand_in};
use crate::world::{Setup, World, text};

const URL: &str = "https://hooks.example/webhooks/trello";
const TRELLO_BODY: &str = r#"{"action":{"type":"createCard"},"model":{"id":"600000000000000000000001"}}"#;
/// Worked out with Python's hmac module, from the secret `app-secret`.
const TRELLO_SIGNATURE: &str = "lp7Eqmur3YkNtOyZZxl9JDfN3wA=";

struct Port {
    url: String,
    served: Served,
}

impl Port {
    fn open(setup: &Setup) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        let served = Served::start(&mut setup.command(&["serve", "--port", "0", "--webhook-port", &port]));
        Self { url: format!("http://127.0.0.1:{port}"), served }
    }

    fn send(&self, method: &str, path: &str, header: (&str, &str), body: &str) -> u16 {
        let request =
            ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.url)).header(header.0, header.1);
        let agent = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .allow_non_standard_methods(true)
            .build()
            .new_agent();
        agent.run(request.body(body).unwrap()).unwrap().status().as_u16()
    }

    fn trello(&self, signature: &str, body: &str) -> u16 {
        self.send("POST", "/webhooks/trello", ("x-trello-webhook", signature), body)
    }
}

const NO_HEADER: (&str, &str) = ("accept", "*/*");

fn with_trello_secret(setup: Setup) -> Setup {
    setup.with("TRELLO_WEBHOOK_SECRET", "app-secret").with("TRELLO_WEBHOOK_URL", URL)
}

/// Long enough for a cue, had there been one, to start a sync.
fn wait_out_a_cue() {
    std::thread::sleep(Duration::from_millis(700));
}

#[test]
fn only_a_signed_trello_delivery_brings_a_sync_and_repeats_change_nothing() {
    let (trello, setup) = stand_in(vec![empty_board()]);
    let world = with_trello_secret(setup).with("KANBRIDGE_BOARD", BOARD).open();
    world.ok("get_flow_metrics", json!({}));
    let (port, before) = (Port::open(&world.setup), world.service.latest_change().unwrap());
    trello.call("POST", "/cards", json!({ "idList": TODO, "name": "News" }));
    trello.clear_requests();

    let forged = [
        ("", TRELLO_BODY),
        ("AAAAAAAAAAAAAAAAAAAAAAAAAAA=", TRELLO_BODY),
        (TRELLO_SIGNATURE, &format!("{TRELLO_BODY} ")),
    ];
    assert_eq!(forged.map(|(signature, body)| port.trello(signature, body)), [401; 3]);
    wait_out_a_cue();
    assert_eq!((trello.requests().len(), world.service.latest_change().unwrap()), (0, before));

    assert_eq!([(); 5].map(|()| port.trello(TRELLO_SIGNATURE, TRELLO_BODY)), [200; 5]);
    eventually(|| world.service.latest_change().unwrap() > before);
    assert_eq!(world.ok("get_board_actions", json!({}))["total"], 1);
}

#[test]
fn kanboard_s_token_must_be_the_whole_token() {
    let mut port = Port::open(&Setup::new().with("KANBOARD_WEBHOOK_TOKEN", "s3cret").with("LOG_LEVEL", "debug"));
    let deliver = |query: &str| port.send("POST", &format!("/webhooks/kanboard{query}"), NO_HEADER, "{}");

    assert_eq!(["", "?token=", "?token=s3cre", "?token=s3cret1", "?mytoken=s3cret"].map(deliver), [401; 5]);
    assert_eq!(["?token=s3cret", "?via=proxy&token=s3cret"].map(deliver), [200; 2]);
    assert!(!port.served.process.kill().contains("s3cre"));
}

#[test]
fn the_webhook_port_offers_nothing_else_and_the_board_s_port_takes_no_webhook() {
    let mut port = Port::open(&with_trello_secret(Setup::new()));

    assert_eq!(port.send("HEAD", "/webhooks/trello", NO_HEADER, ""), 200);
    assert_eq!(["/", "/health", "/insights"].map(|path| port.send("GET", path, NO_HEADER, "")), [404; 3]);
    assert_eq!(
        ["/mcp", "/webhooks/kanboard?token=", "/webhooks/plane"].map(|path| port.send("POST", path, NO_HEADER, "{}")),
        [404; 3]
    );
    port.url = port.served.url.clone();
    assert_eq!(port.trello(TRELLO_SIGNATURE, TRELLO_BODY), 404);
}

#[test]
fn the_port_stays_shut_until_a_secret_is_set() {
    let serve = |setup: Setup| setup.run(&["serve", "--port", "0", "--webhook-port", "0"]).err;

    assert!(serve(Setup::new().with("KANBOARD_WEBHOOK_TOKEN", " ")).contains("needs a secret"));
    assert!(serve(Setup::new().with("TRELLO_WEBHOOK_SECRET", "app-secret")).contains("TRELLO_WEBHOOK_URL"));
}

#[test]
fn trello_s_webhook_is_registered_once_revived_and_removed() {
    let (trello, setup) = stand_in(vec![empty_board()]);
    let setup = with_trello_secret(setup);
    let run = |action| setup.run(&["webhook", action, "https://trello.com/b/launch01"]).out;
    let hooks = || trello.call("GET", "/tokens/any/webhooks", json!(null));

    assert!(setup.run(&["--read-only", "webhook", "add", BOARD]).err.contains("read-only"));
    assert_eq!([run("add"), run("add")], ["\"Launch\" now has a webhook\n", "\"Launch\" already has this webhook\n"]);
    assert_eq!([&hooks()[0]["idModel"], &hooks()[0]["callbackURL"]], [BOARD, URL]);
    trello.call("PUT", &format!("/webhooks/{}", hooks()[0]["id"].as_str().unwrap()), json!({ "active": false }));
    run("add");
    assert_eq!(hooks()[0]["active"], true);
    assert_eq!((run("remove"), hooks()), ("\"Launch\" no longer has a webhook\n".into(), json!([])));

    trello.inject(Rule::new(Fault::Status(404, "no".into())).path("webhooks"));
    let failure = setup.run(&["webhook", "add", BOARD]).err;
    assert!(failure.contains("/tokens/[redacted]/webhooks") && !failure.contains(Trello::TOKEN), "{failure}");
}

/// The body and signature of a delivery that a real Plane sent, with the secret `plane_wh_example`.
fn recorded() -> (String, String) {
    let file = include_str!("plane-delivery.json");
    let request = serde_json::from_str::<Value>(file).unwrap()["request"].take();
    (text(&request["raw_body"]), text(&request["headers"]["X-Plane-Signature"]))
}

/// With the id of its one project, and a store that has no mirror yet.
fn plane() -> (Plane, String, World) {
    let plane = Plane::start();
    let project = plane.add_project("Toolkit", "SDK");
    let setup = Setup::new().with("PLANE_BASE_URL", &plane.base_url()).with("PLANE_API_KEY", &Plane::key("ada"));
    let world =
        setup.with("PLANE_DEFAULT_WORKSPACE", Plane::WORKSPACE).with("PLANE_WEBHOOK_SECRET", "plane_wh_example").open();
    (plane, project, world)
}

fn signed_by_plane(body: &str) -> String {
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, b"plane_wh_example"), body.as_bytes());
    data_encoding::HEXLOWER.encode(tag.as_ref())
}

#[test]
fn only_a_signed_plane_delivery_brings_a_sync() {
    let (plane, project, world) = plane();
    world.ok("get_flow_metrics", json!({ "board": "plane:SDK" }));
    let (port, before) = (Port::open(&world.setup), world.service.latest_change().unwrap());
    let deliver =
        |signature: &str, body: &str| port.send("POST", "/webhooks/plane", ("x-plane-signature", signature), body);
    plane.call("POST", &format!("projects/{project}/work-items/"), json!({ "name": "News" }));
    plane.take_requests();

    // The recording is genuine, and about a project that has no mirror here.
    let (body, signature) = recorded();
    let ours = body.replace("fec01cc3-2764-4123-8378-632445330471", &project);
    assert_eq!([deliver(&signature, &body), deliver("", &ours), deliver(&"0".repeat(64), &ours)], [200, 401, 401]);
    assert_eq!(deliver(&signature, &format!("{ours} ")), 401);
    wait_out_a_cue();
    assert_eq!((plane.take_requests().len(), world.service.latest_change().unwrap()), (0, before));

    assert_eq!(deliver(&signed_by_plane(&ours), &ours), 200);
    eventually(|| world.service.latest_change().unwrap() > before);
}

#[test]
fn each_shape_of_plane_s_second_version_brings_a_sync() {
    let (plane, project, world) = plane();
    let add = || plane.call("POST", &format!("projects/{project}/work-items/"), json!({ "name": "News" }))["id"].take();
    let item = add();
    world.ok("get_board_cards", json!({ "board": "plane:SDK" }));
    let port = Port::open(&world.setup);

    for (event, entity, data, previous) in [
        ("workitem.created", json!("new"), json!({ "project_id": project }), json!({})),
        ("cycle.deleted", json!("gone"), json!({}), json!({ "project_id": project })),
        ("project.archived", json!(project), json!({}), json!({})),
        ("workitem.comment.created", item.clone(), json!({ "id": item, "comment": {} }), json!({})),
    ] {
        let before = world.service.latest_change().unwrap();
        add();
        let body =
            json!({ "event": event, "entity_id": entity, "data": data, "previous_attributes": previous }).to_string();
        assert_eq!(port.send("POST", "/webhooks/plane", ("x-plane-signature", &signed_by_plane(&body)), &body), 200);
        eventually(|| world.service.latest_change().unwrap() > before);
        wait_out_a_cue();
    }
}
