//! The binary at the edges of its transports. The official clients meet it in `e2e/`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use kanbridge_mcp::{Catalogue, Server, Toolset};
use serde_json::{Value, json};

use crate::world::{Setup, column};

/// The status and the whole response.
fn send(url: &str, start: &str, headers: &[(&str, &str)], body: &str) -> (u16, String) {
    let address = url.trim_start_matches("http://");
    let mut headers = headers.to_vec();
    headers.extend(headers.iter().all(|(name, _)| *name != "Host").then_some(("Host", address)));
    let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let mut socket = TcpStream::connect(address).unwrap();
    let head = format!(
        "{start} HTTP/1.1\r\n{headers}Content-Type: application/json\r\nConnection: close\r\nContent-Length: {}",
        body.len()
    );
    // A server that refuses early may close before the body is through.
    drop(socket.write_all(format!("{head}\r\n\r\n{body}").as_bytes()));
    let mut response = Vec::new();
    drop(socket.read_to_end(&mut response));
    let response = String::from_utf8(response).unwrap();
    (response[9..12].parse().unwrap(), response)
}

fn tool_call(tool: &str, arguments: Value) -> String {
    json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": tool, "arguments": arguments } })
        .to_string()
}

#[test]
fn a_malformed_line_does_not_end_the_server() {
    let setup = Setup::new();
    let mut client = setup.stdio();

    for line in ["not json", "{\"jsonrpc\":", "[]", "{}", "", "\u{0}", "{\"jsonrpc\":\"2.0\",\"id\":[],\"method\":7}"] {
        client.send_line(line);
    }

    assert_eq!(client.call("health_check", json!({}))["status"], "ok");
    assert_eq!(
        client.call("create_task", json!({ "title": "a", "description": "x".repeat(5 << 20) }))["code"],
        "INVALID_INPUT"
    );
    assert_eq!(client.request("tools/call", json!({ "name": "get_tasks" })).unwrap()["error"]["code"], -32602);
}

#[test]
fn noise_before_the_handshake_does_not_end_it_either() {
    let setup = Setup::new();
    let mut command = setup.command(&["stdio"]);
    let mut child = command.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::piped()).spawn().unwrap();
    let hello =
        json!({ "protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": { "name": "old", "version": "1" } });
    let hello = json!({ "jsonrpc": "2.0", "id": 7, "method": "initialize", "params": hello });
    let mut input = child.stdin.take().unwrap();
    writeln!(input, "not json\n{{}}\n{}\n{hello}", json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))
        .unwrap();

    let mut replies = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    assert_eq!(replies.find(|reply| reply["id"] == 7).unwrap()["result"]["protocolVersion"], "2024-11-05");
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn read_only_and_toolsets_decide_what_is_listed_and_callable() {
    let home = Setup::new();
    let names = |setup: Setup| {
        let mut client = setup.stdio();
        let tools = client.request("tools/list", json!({})).unwrap()["result"]["tools"].take();
        (column(&tools, "name"), client)
    };

    let (listed, mut client) = names(home.clone().with("KANBRIDGE_READ_ONLY", "true"));
    assert!(listed.contains(&json!("suggest_next_task")) && !listed.contains(&json!("create_task")));
    assert_eq!(client.call("create_task", json!({ "title": "a" }))["code"], "WRITES_DISABLED");
    let (listed, _) = names(home.clone().with("KANBRIDGE_TOOLSETS", "work"));
    assert!(listed.contains(&json!("create_task")) && !listed.contains(&json!("get_task")));
}

#[test]
fn other_sites_and_oversized_requests_are_refused() {
    let setup = Setup::new().with("KANBRIDGE_ALLOWED_HOSTS", "board.example");
    let served = setup.serve();
    let (url, create) = (&served.url, tool_call("create_task", json!({ "title": "a" })));

    for start in ["POST /mcp", "GET /mcp/sse", "GET /", "GET /health"] {
        assert_eq!(send(url, start, &[("Host", "rebound.example")], &create).0, 403, "{start}");
        assert_eq!(send(url, start, &[("Origin", "https://other.example")], &create).0, 403, "{start}");
        assert_eq!(send(url, start, &[("Origin", "null")], &create).0, 403, "{start}");
    }
    assert_eq!(send(url, "POST /mcp", &[], &tool_call("create_task", json!({ "title": "x".repeat(4 << 20) }))).0, 413);
    assert_eq!(setup.clone().open().ok("get_board_cards", json!({}))["total"], 0);

    assert_eq!(send(url, "GET /health", &[("Host", "board.example")], "").0, 200);
    let (status, response) = send(url, "POST /mcp", &[("Accept", "*/*"), ("Origin", url)], &create);
    assert!(status == 200 && response.contains(&format!("{url}/cards/1")), "{response}");
}

#[test]
fn over_http_a_claim_or_a_bare_undo_needs_an_agent() {
    let setup = Setup::new();
    let served = setup.serve();
    let call = |tool, arguments| send(&served.url, "POST /mcp", &[], &tool_call(tool, arguments)).1;
    call("create_task", json!({ "title": "a" }));

    assert!(call("start_task", json!({})).contains("a claim needs a holder"));
    assert!(call("undo", json!({})).contains("say what to undo"));
    assert!(call("start_task", json!({ "agent": "one" })).contains("\"claimedBy\":\"one\""));
    assert!(call("undo", json!({ "agent": "one" })).contains("\"status\":\"New\""));
}

#[test]
fn a_request_that_passed_no_gate_gets_no_rights() {
    let world = Setup::new().open();
    let server = Server::new(world.service.clone(), Catalogue::new(&Toolset::USUAL, false), kanbridge_web::app, None);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(axum::serve(listener, kanbridge_mcp::http::router(server, &Default::default())).into_future());

    assert!(send(&url, "POST /mcp", &[], &tool_call("get_boards", json!({}))).1.contains("AUTH_ERROR"));
}
