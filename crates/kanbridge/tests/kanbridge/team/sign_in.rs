//! Tokens, cookies, and whom a server trusts.

use kanbridge_model::Time;
use kanbridge_service::tokens::Credential;
use kanbridge_testkit::process::Served;
use serde_json::{Value, json};

use super::http::{Http, message};
use super::{serve, token};
use crate::world::{Setup, World, column};

#[test]
fn a_token_is_shown_once_and_never_stored_or_logged() {
    let setup = Setup::new().with("LOG_LEVEL", "debug");
    let secret = token(&setup, "ana", &["--role", "write", "--board", "MAIN"]);
    let mut server = serve(&setup);
    assert_eq!(Http::new(&server.url).bearing(&secret).call("create_task", json!({ "title": "x" }))["ok"], true);
    let signed_in = Http::new(&server.url).send("POST", "/sign-in", &format!("token={secret}"));
    let cookie = signed_in.header("set-cookie").split(['=', ';']).nth(1).unwrap();

    let listed = setup.run(&["token", "list", "--json"]).out;
    let row = &serde_json::from_str::<Value>(&listed).unwrap()["tokens"][0];
    assert_eq!((&row["name"], &row["role"], &row["boards"]), (&json!("ana"), &json!("write"), &json!(["local:main"])));
    assert_eq!(setup.run(&["backup", "copy.db"]).code, 0);
    let files = std::fs::read_dir(setup.home()).unwrap().filter_map(|file| std::fs::read(file.unwrap().path()).ok());
    for kept in files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).chain([listed, server.process.kill()]) {
        assert!(!kept.contains(&secret) && !kept.contains(cookie));
    }
}

#[test]
fn the_token_commands_say_what_is_wrong() {
    let setup = Setup::new();
    token(&setup, "ana", &["--role", "read"]);

    for (args, cause) in [
        (&["create", "ANA", "--role", "read"][..], "already called"),
        (&["create", "a/b", "--role", "read"], "cannot hold /"),
        (&["create", "bo", "--role", "boss"], "read, write, admin"),
        (&["create", "bo", "--role", "read", "--board", "mian"], "no board is called"),
        (&["create", "bo", "--role", "read", "--board", ""], "board"),
        (&["revoke", "bo"], "ana"),
    ] {
        let ran = setup.run(&[&["token"], args].concat());
        assert!(ran.code != 0 && ran.out.is_empty() && ran.err.contains(cause), "{ran:?}");
    }
    assert_eq!(setup.run(&["token", "list"]).out.lines().count(), 1);
}

#[test]
fn changes_and_claims_belong_to_the_token_whatever_its_agent_is_called() {
    let world = World::new();
    let (id, server) = (world.create(json!({ "title": "Ship" })), serve(&world.setup));
    let [ana, bo] =
        ["ana", "bo"].map(|name| Http::new(&server.url).bearing(&token(&world.setup, name, &["--role", "write"])));
    let cursor = world.ok("get_changes", json!({}))["cursor"].take();

    assert_eq!(ana.call("start_task", json!({ "agent": "scout" }))["card"]["claimedBy"], "ana/scout");
    assert_eq!(bo.call("start_task", json!({ "taskId": id, "agent": "scout" }))["code"], "CLAIMED");
    assert_eq!(bo.call("undo", json!({ "agent": "scout" }))["code"], "REF_NOT_RESOLVED");
    bo.call("add_comment", json!({ "taskId": id, "text": "mine" }));
    assert_eq!(bo.send("POST", "/actions/create_task", r#"{"title":"From the page"}"#).status, 200);

    let mut actors = column(&world.ok("get_changes", json!({ "cursor": cursor }))["changes"], "actor");
    actors.dedup();
    assert_eq!(actors, ["ana/scout", "bo"]);
    assert_eq!(bo.call("undo", json!({}))["outcome"], "applied");
}

#[test]
fn a_browser_signs_in_returns_to_its_page_and_signs_out() {
    let setup = Setup::new();
    let (secret, server) = (token(&setup, "ana", &["--role", "write"]), serve(&setup));
    let (browser, form) = (Http::new(&server.url).with("accept", "text/html"), format!("token=+{secret}+"));

    let sign_in = browser.get("/boards/main?q=a%26b").header("location").to_owned();
    let wrong = browser.send("POST", &sign_in, "token=kb_wrong");
    assert!(wrong.status == 401 && wrong.header("set-cookie").is_empty() && !wrong.body.contains("kb_wrong"));
    assert_eq!(browser.with("origin", "https://elsewhere.test").send("POST", &sign_in, &form).status, 403);
    let entered = browser.send("POST", &sign_in, &form);
    assert_eq!(entered.header("location"), "/boards/main?q=a%26b");
    assert!(entered.header("set-cookie").ends_with("; HttpOnly; SameSite=Lax; Secure"));
    for next in ["//elsewhere.test", "/%5Celsewhere.test", "/%09/elsewhere.test", "https://elsewhere.test"] {
        assert_eq!(browser.send("POST", &format!("/sign-in?next={next}"), &form).header("location"), "/");
    }

    let inside =
        browser.with("cookie", &format!("theme=dark; {}", entered.header("set-cookie").split(';').next().unwrap()));
    assert!(inside.get("/").body.contains("Signed in as ana"));
    assert_eq!(inside.rpc("tools/list", json!({})).status, 401);
    assert_eq!(inside.send("POST", "/sign-out", "").header("location"), "/sign-in");
    assert_eq!(inside.get("/").status, 303);
}

#[test]
fn a_sign_in_lasts_thirty_days() {
    let world = World::new();
    let secret = token(&world.setup, "ana", &["--role", "read"]);
    let cookie = Credential::Cookie(world.service.sign_in(secret.into()).unwrap());

    world.clock.advance(30 * Time::DAY - Time::HOUR);
    assert_eq!(world.service.authenticate(&cookie).unwrap().name(), Some("ana"));
    world.clock.advance(Time::HOUR);
    assert!(world.service.authenticate(&cookie).is_err());
}

#[test]
fn revoking_ends_streams_and_waits_before_they_show_another_change() {
    let world = World::new();
    world.create(json!({ "title": "Before" }));
    let server = serve(&world.setup);
    let ana = Http::new(&server.url).bearing(&token(&world.setup, "ana", &["--role", "read"]));
    let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
    let listen = message(
        "subscriptions/listen",
        json!({ "_meta": meta, "notifications": { "resourceSubscriptions": ["todo://board"] } }),
    );
    let modern = ana.with("mcp-protocol-version", "2026-07-28").with("mcp-method", "subscriptions/listen");
    let mut streams =
        [ana.events("GET", "/live", ""), ana.events("GET", "/mcp/sse", ""), modern.events("POST", "/mcp", &listen)];
    assert!(streams.iter_mut().all(|stream| stream.next().is_some()));
    let cursor = ana.call("get_changes", json!({}))["cursor"].take();
    let waiting =
        std::thread::spawn(move || ana.try_call("get_changes", json!({ "cursor": cursor, "waitSeconds": 50 })));

    assert_eq!(world.setup.run(&["token", "revoke", "ana"]).code, 0);
    world.create(json!({ "title": "After" }));

    assert_eq!(streams.map(Iterator::count), [0; 3]);
    let answer = format!("{:?}", waiting.join().unwrap());
    assert!(answer.contains("AUTH_ERROR") && !answer.contains("After"), "{answer}");
}

#[test]
fn without_sign_in_a_forwarded_request_is_refused_but_for_health() {
    let setup = Setup::new();
    let server = setup.serve();
    assert_eq!(["/", "/sign-in"].map(|path| Http::new(&server.url).get(path).status), [200, 303]);

    for header in ["forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via"] {
        let proxy = Http::new(&server.url).with(header, "127.0.0.1");
        assert_eq!(["/", "/metrics", "/mcp/sse", "/health"].map(|path| proxy.get(path).status), [403, 403, 403, 200]);
        assert!(proxy.rpc("tools/list", json!({})).body.contains("--auth"));
    }
}

#[test]
fn beyond_loopback_sign_in_is_always_on() {
    let (setup, everywhere) = (Setup::new(), ["serve", "--host", "0.0.0.0", "--port", "0"]);
    let refused = setup.run(&everywhere);
    assert!(refused.code != 0 && refused.err.contains("token create"), "{refused:?}");

    let secret = token(&setup, "ana", &["--role", "read"]);
    let server = Served::start(&mut setup.command(&everywhere));

    let local = Http::new(&server.url.replace("0.0.0.0", "127.0.0.1"));
    assert_eq!((local.get("/").status, local.bearing(&secret).get("/").status), (401, 200));
}

#[test]
fn behind_a_proxy_cards_link_to_the_public_site() {
    for (name, value) in [("KANBRIDGE_PUBLIC_URL", "https://board.test/"), ("KANBRIDGE_ALLOWED_HOSTS", "board.test")] {
        let setup = Setup::new().with(name, value);
        let (secret, server) = (token(&setup, "ana", &["--role", "write"]), serve(&setup));
        let proxy = Http::new(&server.url).with("host", "board.test").with("x-forwarded-for", "192.0.2.1");

        let made = proxy.bearing(&secret).call("create_task", json!({ "title": "x" }));

        assert_eq!(made["card"]["url"], "https://board.test/cards/1");
    }
}

#[test]
fn a_colleague_s_client_token_never_redirects_a_call_to_their_board() {
    let world = World::new();
    for name in ["Mine", "Theirs"] {
        world.ok("manage_board", json!({ "action": "create_board", "name": name }));
    }
    let server = serve(&world.setup);
    let client = |name, options: &[&str]| {
        Http::new(&server.url).bearing(&token(&world.setup, name, &[&["--role", "write"], options].concat()))
    };
    let (ana, bo, anyone) = (client("ana", &[]), client("bo", &["--board", "Theirs"]), client("anyone", &[]));
    let viewer = client("viewer", &["--board", "Mine"]);

    ana.call("create_task", json!({ "board": "Mine", "title": "a", "clientToken": "job" }));
    bo.call("create_task", json!({ "board": "Theirs", "title": "b", "clientToken": "job" }));

    let board_of = |client: &Http| client.call("get_task", json!({ "taskId": "job" }))["board"].take();
    assert_eq!([&ana, &bo, &viewer].map(board_of), ["Mine", "Theirs", "Mine"]);
    let unsure = anyone.call("get_task", json!({ "taskId": "job" }));
    assert!(unsure["message"].to_string().contains("several boards"), "{unsure}");
}
