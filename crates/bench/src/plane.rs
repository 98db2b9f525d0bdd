//! Plane's everyday questions, on the stand-in with 60 requests a minute and a delay on each.

use std::time::Duration;

use kanbridge_testkit::Plane;
use kanbridge_testkit::process::Client;
use serde_json::{Value, json};

use crate::Bench;
use crate::measure::{bytes, ms, once, row, table};

const ITEMS: usize = 300;
const IN_CYCLE: usize = 30;

pub fn run(bench: &Bench) {
    let (plane, home) = (filled(), bench.empty());
    plane.set_latency(Duration::from_millis(100));
    let mut command = home.command(&["stdio", "--toolsets", "facts,work,plane"]);
    command.env("PLANE_BASE_URL", plane.base_url()).env("PLANE_API_KEY", Plane::key("ada"));
    command.env("PLANE_DEFAULT_WORKSPACE", Plane::WORKSPACE).env("PLANE_ENABLE_WRITES", "true");
    let mut client = Client::start(&mut command);
    table("Plane, 300 items, 30 moved this week, 100 ms a request", &["Question", "Time", "Requests", "JSON", "Text"]);
    let moved = |status| json!({ "taskId": "SDK-12", "status": status, "confirm": true });
    for (name, tool, arguments) in [
        ("move an item, cold", "update_task_status", moved("In Progress")),
        ("move it again", "update_task_status", moved("Done")),
        ("who moved the most this week, cold", "get_top_card_movers", json!({ "board": "plane:SDK" })),
        ("the same again", "get_top_card_movers", json!({ "board": "plane:SDK" })),
        ("the current cycle", "plane_list_current_cycle_tickets", json!({ "project_identifier": "SDK" })),
        ("the same with get_board_cards", "get_board_cards", json!({ "board": "plane:SDK", "group": "current" })),
    ] {
        plane.take_requests();
        let (time, reply) = once(|| client.request("tools/call", json!({ "name": tool, "arguments": arguments })));
        let result = reply.unwrap_or_default()["result"].take();
        let (answer, text) = (&result["structuredContent"], result["content"][0]["text"].as_str().unwrap_or_default());
        assert!(result["isError"] != true && answer["truncated"] != true && answer["stale"] != true, "{result}");
        let requests = plane.take_requests().len().to_string();
        row(&[name.into(), ms(time), requests, bytes(answer.to_string().len()), bytes(text.len())]);
    }
}

pub fn filled() -> Plane {
    let (plane, now, day) = (Plane::start(), jiff::Timestamp::now(), Duration::from_secs(86_400));
    plane.set_now(now - 60 * day);
    let project = plane.add_project("Client SDK", "SDK");
    let call = |method, path: &str, body| plane.call(method, &format!("projects/{project}/{path}/"), body);
    let id = |row: &Value| row["id"].as_str().unwrap_or_default().to_owned();
    let item =
        |number| id(&call("POST", "work-items", json!({ "name": format!("Retry the login after error {number}") })));
    let items = Vec::from_iter((0..ITEMS).map(item));
    plane.set_now(now - day);
    let [start, end] = [now - 3 * day, now + 10 * day].map(|at| at.strftime("%F").to_string());
    let cycle = call(
        "POST",
        "cycles",
        json!({ "name": "Sprint", "project_id": project, "start_date": start, "end_date": end }),
    );
    call("POST", &format!("cycles/{}/cycle-issues", id(&cycle)), json!({ "issues": items[..IN_CYCLE] }));
    let todo = id(&call("GET", "states", Value::Null)["results"][1]);
    for item in &items[..IN_CYCLE] {
        call("PATCH", &format!("work-items/{item}"), json!({ "state": todo }));
    }
    plane.set_now(now);
    plane
}
