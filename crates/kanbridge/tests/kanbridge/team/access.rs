//! Walks every route and tool with each kind of token.
//!
//! Routes are read from the source and tools from `tools/list`, so a new one is walked without being named here.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use kanbridge_service::Service;
use kanbridge_testkit::process::Served;
use kanbridge_testkit::{Plane, Trello};
use serde_json::{Value, json};

use super::http::{Http, message};
use super::{serve, token};
use crate::trello::{BOARD, empty_board, stand_in};
use crate::world::{World, merged, text};

/// In everything on the boards that the limited token must not see, and in no request.
const SECRET: &str = "classified";
const OPEN_ROUTES: [&str; 4] = ["/health", "/ready", "/sign-in", "/sign-out"];
const OWN_CARD: &str = "1";

/// The boards Mine and Vault, one on Trello and one on Plane.
struct Office {
    world: World,
    trello: Arc<Trello>,
    _plane: Plane,
    server: Served,
    /// Each way to name a board other than Mine.
    boards: Vec<&'static str>,
    /// Each way to name a card that is on one.
    cards: Vec<String>,
    change: Value,
}

impl Office {
    fn new() -> Self {
        let (trello, setup) = stand_in(vec![merged(empty_board(), json!({ "name": format!("{SECRET} launch") }))]);
        let plane = Plane::start();
        plane.set_rate_limit(100_000);
        plane.add_project(&format!("{SECRET} project"), "VLT");
        let world = (setup.with("TRELLO_ENABLE_WRITES", "true").with("PLANE_ENABLE_WRITES", "true"))
            .with("PLANE_BASE_URL", &plane.base_url())
            .with("PLANE_API_KEY", &Plane::key("ada"))
            .with("PLANE_DEFAULT_WORKSPACE", Plane::WORKSPACE)
            .with("PLANE_DEFAULT_PROJECT_IDENTIFIER", "VLT")
            .open();
        for name in ["Mine", "Vault"] {
            world.ok("manage_board", json!({ "action": "create_board", "name": name }));
        }
        world.create(json!({ "board": "Mine", "title": "ordinary plan" }));
        world.ok("manage_board", json!({ "action": "add_list", "board": "Vault", "name": SECRET }));
        let card = json!({
            "title": format!("{SECRET} plan"), "description": SECRET, "dueDate": "2020-01-01", "checklist": [SECRET],
            "agent": SECRET, "confirm": true,
        });
        let remote = world.ok("create_task", merged(card.clone(), json!({ "board": BOARD })))["card"].take();
        world.ok("create_task", merged(card.clone(), json!({ "board": "main" })));
        world.ok("create_task", json!({ "board": "plane:VLT", "title": format!("{SECRET} plan"), "confirm": true }));
        let made = world.ok("create_task", merged(card, json!({ "board": "Vault", "clientToken": "earlier-call" })));
        let id = text(&made["card"]["id"]);
        let change = world.ok("add_comment", json!({ "taskId": id, "text": SECRET }));
        let short_url = text(&remote["url"]).split('/').take(5).collect::<Vec<_>>().join("/");
        let cards = vec![id, "earlier-call".into(), text(&remote["id"]), short_url, "VLT-1".into(), "NOPE-1".into()];
        let boards = vec!["Vault", "main", BOARD, "https://trello.com/b/launch01", "plane:VLT", "plane:NOPE"];
        Self { server: serve(&world.setup), world, trello, _plane: plane, boards, cards, change }
    }

    fn client(&self, name: &str, options: &[&str]) -> Http {
        Http::new(&self.server.url).bearing(&token(&self.world.setup, name, options))
    }

    /// All that the boards other than Mine hold.
    fn others(&self) -> Value {
        let of = |board| {
            json!([
                self.world.all("get_board_actions", "actions", json!({ "board": board })),
                self.world.all("get_board_cards", "cards", json!({ "board": board }))
            ])
        };
        let boards = self.world.ok("get_boards", json!({}))["total"].take();
        json!([of("Vault"), of("main"), of("plane:VLT"), boards, self.trello.export(BOARD)["actions"]])
    }

    /// Each route, by both methods, aimed at each other board and card.
    fn requests(&self, tools: &[Value]) -> BTreeSet<(&'static str, String, String, String)> {
        let mut requests = BTreeSet::new();
        let unnamed = self.cards.iter().map(|card| ("", card.as_str()));
        let aims = self.boards.iter().map(|board| (*board, &*self.cards[0])).chain([("Mine", &*self.cards[0])]);
        for (board, card) in aims.chain(unnamed) {
            let (board, card) = (board.replace('/', "%2F"), card.replace('/', "%2F"));
            for route in routes() {
                let path =
                    route.replace("{id}", &card).replace("{name}", if board.is_empty() { "Vault" } else { &board });
                let path = path.replace("{file}", "board.json").replace("{chart}", "ageing.csv");
                let query =
                    if board.is_empty() { "?remote=true".into() } else { format!("?remote=true&board={board}") };
                let mut posts = vec![(path.clone(), empty_board())];
                if route.contains("{tool}") {
                    let post = |tool: &Value| (path.replace("{tool}", &text(&tool["name"])), arguments(tool, &card));
                    posts = tools.iter().filter(|tool| is_write(tool)).map(post).collect();
                }
                assert!(!posts[0].0.contains('{'), "say here what to put in {route}");
                requests.insert(("GET", route.clone(), format!("{}{query}", posts[0].0), String::new()));
                let post = |(path, body): (String, Value)| ("POST", route.clone(), path + &query, body.to_string());
                requests.extend(posts.into_iter().map(post));
            }
        }
        requests
    }

    /// Calls of `tool` that aim one argument at a time away from Mine.
    fn calls(&self, tool: &Value) -> Vec<Value> {
        let plain = arguments(tool, OWN_CARD);
        let mut calls = vec![plain.clone()];
        for (name, schema) in tool["inputSchema"]["properties"].as_object().unwrap() {
            let aims: Vec<Value> = match name.as_str() {
                "board" | "toBoard" => {
                    self.boards.iter().chain(&["all", "Mine,Vault", "nothing"]).map(|board| json!(board)).collect()
                }
                "changeId" | "session" => vec![self.change[name].clone()],
                "position" => vec![json!(format!("before:{}", self.cards[0]))],
                "project_identifier" => vec![json!("VLT"), json!("NOPE")],
                "listId" | "memberId" | "fromListId" | "toListId" | "commentId" => vec![json!("1")],
                _ if ["Id", "parent", "lockedBy"].iter().any(|end| name.ends_with(end)) => {
                    self.cards.iter().map(|card| json!(card)).collect()
                }
                _ => Vec::new(),
            };
            let fit = |aim: Value| if schema["type"] == "array" { json!([aim]) } else { aim };
            calls.extend(aims.into_iter().map(|aim| merged(plain.clone(), json!({ name: fit(aim) }))));
        }
        calls
    }

    /// Everything that MCP offers besides tools.
    fn other_messages(&self, admin: &Http) -> Vec<(&'static str, Value)> {
        let resources =
            listed(admin, "resources").into_iter().map(|it| ("resources/read", json!({ "uri": it["uri"] })));
        let prompts = listed(admin, "prompts").into_iter().flat_map(|prompt| {
            let get = move |card| ("prompts/get", json!({ "name": prompt["name"], "arguments": { "task_id": card } }));
            self.cards.iter().map(get)
        });
        resources.chain(prompts).collect()
    }
}

fn routes() -> BTreeSet<String> {
    fn scan(folder: &Path, routes: &mut BTreeSet<String>) {
        for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                scan(&path, routes);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let source: String = std::fs::read_to_string(path).unwrap().split_whitespace().collect();
                let calls = [".route(\"", ".route_service(\""].into_iter().flat_map(|call| source.split(call).skip(1));
                routes.extend(calls.map(|rest| rest[..rest.find('"').unwrap()].to_owned()));
            }
        }
    }
    let mut routes = BTreeSet::from(["/no-such-page".to_owned()]);
    for name in ["kanbridge", "mcp", "web"] {
        scan(&Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name).join("src"), &mut routes);
    }
    assert!(["/mcp", "/live", "/metrics"].iter().all(|route| routes.contains(*route)), "{routes:?}");
    routes
}

fn listed(client: &Http, kind: &str) -> Vec<Value> {
    let reply: Value = serde_json::from_str(&client.rpc(&format!("{kind}/list"), json!({})).body).unwrap();
    reply["result"][kind].as_array().unwrap().clone()
}

fn is_write(tool: &Value) -> bool {
    tool["annotations"]["readOnlyHint"] == false
}

/// What the tool requires, and an edit where it takes one, so that a call that got through would change something.
fn arguments(tool: &Value, card: &str) -> Value {
    let schema = &tool["inputSchema"];
    let known = json!({
        "taskId": card, "ticket": "VLT-1", "state": "Done", "otherId": OWN_CARD, "status": "Active", "action": "add_list", "query": "plan", "toBoard": "Mine",
        "subtasks": [{ "title": "part" }], "at": "2020-01-01", "item": "1", "add": ["step"], "name": "Later",
        "appendDescription": "more", "confirm": true, "cards": 3, "memberName": "me",
    });
    let is_wanted = |name: &String| {
        ["add", "name", "appendDescription", "confirm", "cards", "memberName"].contains(&name.as_str())
            || schema["required"].as_array().is_some_and(|required| required.contains(&json!(name)))
    };
    let value = |name: &String, schema: &Value| match (&known[name], &schema["enum"][0]) {
        (Value::Null, Value::Null) if schema["type"] == "array" => json!(["text"]),
        (Value::Null, Value::Null) => json!("text"),
        (Value::Null, first) => first.clone(),
        (known, _) => known.clone(),
    };
    let wanted = schema["properties"].as_object().unwrap().iter().filter(|(name, _)| is_wanted(name));
    wanted.map(|(name, schema)| (name.clone(), value(name, schema))).collect()
}

#[test]
fn without_a_live_token_nothing_answers() {
    let office = Office::new();
    let tools = listed(&office.client("root", &["--role", "admin"]), "tools");
    let (nobody, revoked) = (Http::new(&office.server.url), token(&office.world.setup, "gone", &["--role", "admin"]));
    let signed_in = nobody.send("POST", "/sign-in", &format!("token={revoked}"));
    let browser = nobody.with("cookie", signed_in.header("set-cookie").split(';').next().unwrap());
    assert_eq!([&nobody.bearing(&revoked), &browser].map(|client| client.get("/").status), [200, 200]);
    office.world.setup.run(&["token", "revoke", "gone"]);
    let (before, mut walked) = (office.world.service.latest_change().unwrap(), BTreeSet::new());

    for (method, route, path, body) in office.requests(&tools) {
        if walked.insert((method, route.clone())) && !OPEN_ROUTES.contains(&route.as_str()) {
            for client in [&nobody, &nobody.bearing(&revoked), &browser, &nobody.bearing("")] {
                assert_eq!(client.send(method, &path, &body).status, 401, "{method} {path}");
            }
        }
    }
    for client in [&nobody, &nobody.bearing(&revoked)] {
        for tool in &tools {
            let answer = client.rpc("tools/call", json!({ "name": tool["name"], "arguments": arguments(tool, "3") }));
            assert_eq!((answer.status, answer.header("www-authenticate")), (401, "Bearer realm=\"kanbridge\""));
        }
        assert_eq!(client.send("POST", "/mcp", &message("initialize", json!({}))).status, 401);
        assert_eq!(["/health", "/ready", "/sign-in"].map(|path| client.get(path).status), [200; 3]);
        assert!(!client.get("/sign-in/../parts/board?board=Vault").body.contains(SECRET));
    }
    assert_eq!(office.world.service.latest_change().unwrap(), before);
}

#[test]
fn a_read_token_reads_everything_and_changes_nothing() {
    let office = Office::new();
    let (admin, reader) = (office.client("root", &["--role", "admin"]), office.client("ria", &["--role", "read"]));
    let (tools, before) = (listed(&admin, "tools"), office.others());
    let mut showing = BTreeSet::new();

    for tool in &tools {
        let (name, mut args) = (text(&tool["name"]), arguments(tool, &office.cards[0]));
        if tool["inputSchema"]["properties"]["board"].is_object() {
            args["board"] = json!("Vault");
        }
        if name == "undo" {
            args["changeId"] = office.change["changeId"].clone();
        }
        let result = reader.call(&name, args);
        // Some Plane tools find fault with their arguments first.
        let is_refused =
            result["code"] == "WRITES_DISABLED" || name.starts_with("plane_") && result["code"].is_string();
        assert!(is_refused || !is_write(tool), "{name}: {result}");
        showing.extend(result.to_string().contains(SECRET).then_some(name));
    }
    for (method, route, path, body) in office.requests(&tools) {
        if path.ends_with("=Vault") || path.ends_with(BOARD) {
            showing.extend(reader.send(method, &path, &body).body.contains(SECRET).then_some(route));
        }
    }

    assert_eq!(office.others(), before);
    assert!(!listed(&reader, "tools").iter().any(is_write));
    for shown in
        ["get_task", "plane_get_ticket", "search_tasks", "get_board_actions", "/", "/parts/activity", "/export/{file}"]
    {
        assert!(showing.contains(shown), "{shown} is not among {showing:?}, so the walk would miss its leaks");
    }
}

#[test]
fn a_token_for_one_board_neither_sees_nor_changes_another() {
    let office = Office::new();
    let admin = office.client("root", &["--role", "admin"]);
    let limited = office.client("lim", &["--role", "admin", "--board", "Mine"]);
    let (tools, before) = (listed(&admin, "tools"), office.others());
    let check = |asked: String, answer: String| {
        let names_it = ["Vault", "VLT"].iter().any(|name| answer.contains(name) && !asked.contains(name));
        assert!(!answer.contains(SECRET) && !names_it, "{asked} gave {answer}");
    };

    for tool in &tools {
        for args in office.calls(tool) {
            let result = limited.call(&text(&tool["name"]), args.clone());
            let is_foreign = office.boards.iter().any(|board| args["board"] == *board)
                || office.cards.iter().any(|card| args["taskId"] == *card);
            assert!(!is_foreign || result["ok"] == false, "{} {args} gave {result}", tool["name"]);
            check(format!("{} {args}", tool["name"]), result.to_string());
        }
    }
    for (method, params) in office.other_messages(&admin) {
        check(format!("{method} {params}"), limited.rpc(method, params).body);
    }
    for (method, _, path, body) in office.requests(&tools) {
        check(format!("{method} {path}"), limited.send(method, &path, &body).body);
    }

    assert_eq!(limited.call("manage_board", json!({ "action": "create_board", "name": "New" }))["ok"], false);
    assert_eq!(office.others(), before);
    assert_eq!(limited.events("GET", "/live?board=Vault", "").count(), 0);
    assert_eq!(limited.get("/metrics").status, 403);
    assert_eq!(limited.call("create_task", json!({ "title": "its own" }))["board"], "Mine");
}

#[test]
fn a_token_for_a_remote_board_opens_it_by_any_name_and_no_built_in_board_of_that_name() {
    let office = Office::new();
    // Only a service that knows no tracker lets a built-in board have such a name.
    let World { service, clock, caller, .. } = &office.world;
    let alone = Service::open(service.settings().clone(), Vec::new(), clock.clone()).unwrap();
    let namesake = serde_json::from_value(json!({ "action": "create_board", "name": BOARD })).unwrap();
    alone.manage_board(caller, &namesake).unwrap();
    let limited = office.client("lim", &["--role", "write", "--board", "https://trello.com/b/launch01"]);

    for board in [json!(null), json!("trello:launch01"), json!(BOARD), json!("all")] {
        assert_eq!(limited.call("get_board_cards", json!({ "board": board }))["total"], 1, "{board}");
    }
    let boards = limited.call("get_boards", json!({}));
    assert_eq!((&boards["total"], &boards["boards"][0]["tracker"]), (&json!(1), &json!("trello")));
}

#[test]
fn a_write_token_changes_cards_but_no_boards_or_lists() {
    let office = Office::new();
    let (writer, before) = (office.client("wes", &["--role", "write"]), office.others());
    let lists = office.world.ok("manage_board", json!({ "action": "add_list", "board": "Mine", "name": "Later" }));

    for (tool, args) in [
        ("manage_board", json!({ "action": "create_board", "name": "New" })),
        ("manage_board", json!({ "action": "update_list", "board": "Vault", "listId": "New", "wipLimit": 1 })),
        ("undo", json!({ "changeId": lists["changeId"] })),
    ] {
        assert_eq!(writer.call(tool, args)["code"], "FORBIDDEN_VERB");
    }
    assert_eq!(writer.send("POST", "/import?board=New", &empty_board().to_string()).status, 403);
    assert_eq!(office.others(), before);
    assert_eq!(writer.call("create_task", json!({ "board": "Vault", "title": "x", "labels": ["new"] }))["ok"], true);
}

#[test]
fn one_sign_in_never_gets_the_answer_to_anothers_client_token() {
    let office = Office::new();
    let [ann, bob] = ["ann", "bob"].map(|name| office.client(name, &["--role", "write"]));
    let create = |client: &Http| client.call("create_task", json!({ "title": "Fix", "clientToken": "1" }));

    assert_eq!(create(&ann)["outcome"], "applied");
    assert_eq!(create(&bob)["code"], "CONFLICT");
    assert_eq!(create(&ann)["replayed"], true);
}
