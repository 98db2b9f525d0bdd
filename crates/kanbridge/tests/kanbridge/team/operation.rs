//! Probes, metrics, stopping, and moving to PostgreSQL.

use std::process::Command;
use std::time::Duration;

use kanbridge_testkit::postgres::Server;
use kanbridge_testkit::{Shape, eventually};
use serde_json::json;

use super::http::Http;
use super::{serve, token};
use crate::trello::{BOARD, empty_board, stand_in};
use crate::world::{Setup, World};

#[test]
fn metrics_count_requests_by_route_and_name_no_board() {
    let setup = Setup::new();
    let (secret, server) = (token(&setup, "ana", &["--role", "write"]), serve(&setup));
    let ana = Http::new(&server.url).bearing(&secret);
    ana.call("create_task", json!({ "title": "x" }));
    drop((ana.get("/boards/main"), ana.get("/elsewhere")));

    let metrics = ana.with("host", "192.0.2.1:8765").get("/metrics").body;

    for line in [
        "kanbridge_http_request_duration_seconds_count{route=\"/boards/{name}\",status=\"303\"} 1",
        "kanbridge_http_request_duration_seconds_count{route=\"other\",status=\"404\"} 1",
        "kanbridge_store_writes_total 1",
        "kanbridge_store_up 1",
    ] {
        assert!(metrics.lines().any(|shown| shown == line), "{line} is not in {metrics}");
    }
    assert!(!metrics.contains("main") && !metrics.contains("elsewhere"));
    assert_eq!(["/ready", "/"].map(|path| ana.with("host", "192.0.2.1").get(path).status), [200, 403]);
}

#[cfg(unix)]
#[test]
fn a_stopping_server_finishes_its_writes_and_lets_its_waiters_go() {
    let (trello, setup) = stand_in(vec![empty_board()]);
    let setup = setup.with("TRELLO_ENABLE_WRITES", "true");
    let server = setup.serve();
    let client = Http::new(&server.url);
    let cursor = client.call("get_changes", json!({ "board": "main" }))["cursor"].take();
    let live = client.events("GET", "/live", "");
    trello.set_latency(Duration::from_millis(200));

    std::thread::scope(|scope| {
        let wait = json!({ "board": "main", "cursor": cursor, "waitSeconds": 50 });
        let waiting = scope.spawn(|| client.call("get_changes", wait));
        let writing =
            scope.spawn(|| client.call("create_task", json!({ "board": BOARD, "title": "x", "confirm": true })));
        eventually(|| trello.requests().len() >= 3);
        assert!(Command::new("kill").arg(server.process.id().to_string()).status().unwrap().success());

        assert_eq!(writing.join().unwrap()["outcome"], "applied");
        assert_eq!(waiting.join().unwrap()["total"], 0);
    });
    assert_eq!(live.count(), 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_going_away_makes_a_server_unready_until_it_is_back() {
    let postgres = Server::start();
    let url = postgres.database().replace("kanbridge@", "kanbridge:hunter2@");
    let setup = Setup::new().with("KANBRIDGE_DATABASE_URL", &url);
    let (secret, mut server) = (token(&setup, "ana", &["--role", "read"]), serve(&setup));
    let statuses = || ["/health", "/ready", "/"].map(|path| Http::new(&server.url).bearing(&secret).get(path).status);
    assert_eq!(statuses(), [200; 3]);

    postgres.crash();
    assert_eq!(statuses(), [200, 503, 503]);
    postgres.resume();

    assert_eq!(statuses(), [200; 3]);
    let log = server.process.kill();
    assert!(log.contains("cannot connect") && !log.contains("hunter2"), "{log}");
    assert!(!setup.home().join("kanbridge.db").exists());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_answers_as_sqlite_did_after_a_migration() {
    let (postgres, old) = (Server::start(), Setup::new().with("KANBRIDGE_DATABASE_URL", "").open());
    old.import(&Shape { cards: 300, actions: 2_000, seed: 1, now: jiff::Timestamp::now() }.export(), "Big").unwrap();
    let claim = old.ok("start_task", json!({ "board": "Big", "agent": "scout", "clientToken": "once" }));
    let (secret, url) = (token(&old.setup, "ana", &["--role", "read"]), postgres.database());

    let ran = old.setup.run(&["migrate", "--to", &url]);

    assert!(ran.code == 0 && ran.out.contains("300 cards"), "{ran:?}");
    let new = Setup::new().with("KANBRIDGE_DATABASE_URL", &url).open();
    let facts = |world: &World| {
        let since = json!({ "board": "Big", "since": "2000-01-01" });
        let hits = world.ok("search_tasks", json!({ "board": "Big", "query": "a" }))["total"].take();
        (
            world.all("get_board_cards", "cards", json!({ "board": "Big" })),
            world.all("get_board_actions", "actions", since),
            hits,
        )
    };
    assert!(facts(&new) == facts(&old));
    let again = new.ok("start_task", json!({ "board": "Big", "agent": "scout", "clientToken": "once" }));
    assert_eq!((&again["changeId"], &again["card"]["claimedBy"]), (&claim["changeId"], &json!("scout")));
    assert_eq!(new.ok("undo", json!({ "agent": "scout" }))["outcome"], "applied");
    assert_eq!(new.create(json!({ "title": "Next" })), "301");
    assert_eq!(Http::new(&serve(&new.setup).url).bearing(&secret).get("/?board=Big").status, 200);
}
