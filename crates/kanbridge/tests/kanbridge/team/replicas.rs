//! Several servers on one database.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, RwLock};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use kanbridge_model::TrackerKind;
use kanbridge_testkit::kanboard::Kanboard;
use kanbridge_testkit::postgres::Server;
use kanbridge_testkit::{Shape, eventually};
use serde_json::{Value, json};

use super::http::Http;
use super::{serve, token};
use crate::trello::stand_in;
use crate::world::{Setup, World, column, merged, text};

const CARDS: usize = 200;
const CLIENTS: usize = 32;
const PATIENCE: Duration = Duration::from_secs(120);

/// Sends each request to any replica, and tries again as a client should.
struct Balancer {
    replicas: RwLock<Vec<Http>>,
    retries: AtomicUsize,
}

impl Balancer {
    fn call(&self, tool: &str, args: &Value) -> Value {
        let started = Instant::now();
        loop {
            let replica = fastrand::choice(self.replicas.read().unwrap().iter()).unwrap().clone();
            match replica.try_call(tool, args.clone()) {
                Ok(result) if result["ok"] != false => return result,
                Ok(result) => {
                    assert!(["STORE_ERROR", "OUTCOME_UNKNOWN"].contains(&&*text(&result["code"])), "{result}")
                }
                Err(problem) => assert!(started.elapsed() < PATIENCE, "{problem}"),
            }
            self.retries.fetch_add(1, Ordering::Relaxed);
            sleep(Duration::from_millis(20));
        }
    }

    /// Some answers are also thrown away, as if lost on the way back.
    fn write(&self, tool: &str, args: Value) -> Value {
        let first = self.call(tool, &args);
        if fastrand::usize(..8) == 0 && !first["changeId"].is_null() {
            assert_eq!(self.call(tool, &args)["changeId"], first["changeId"]);
        }
        first
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_restarting_and_a_replica_dying_lose_nothing_and_double_nothing() {
    let postgres = Server::start();
    let world = Setup::new().with("KANBRIDGE_DATABASE_URL", &postgres.database()).open();
    let cards: BTreeSet<String> =
        (0..CARDS).map(|number| world.create(json!({ "title": format!("Card {number}") }))).collect();
    let (secret, mut servers) =
        (token(&world.setup, "crew", &["--role", "write"]), [serve(&world.setup), serve(&world.setup)]);
    let replicas = servers.iter().map(|server| Http::new(&server.url).bearing(&secret)).collect();
    let balancer = &Balancer { replicas: RwLock::new(replicas), retries: 0.into() };
    let start = world.ok("get_changes", json!({}))["cursor"].take();
    let (claims, acknowledged) = (&Mutex::new(BTreeMap::new()), &Mutex::new(BTreeSet::new()));

    let drain = |client: usize| {
        for turn in 0.. {
            let write = |tool: &str, args: Value| {
                let who = json!({ "agent": format!("a{client}"), "clientToken": format!("{client}-{turn}-{tool}") });
                let result = balancer.write(tool, merged(args, who));
                acknowledged.lock().unwrap().extend(result["changeId"].as_i64());
                result
            };
            let Some(id) = write("start_task", json!({}))["card"]["id"].as_str().map(str::to_owned) else { return };
            assert_eq!(claims.lock().unwrap().insert(id.clone(), client), None, "card {id} was claimed twice");
            write("add_comment", json!({ "taskId": id, "text": format!("by a{client}") }));
            write("update_task_status", json!({ "taskId": id, "status": "Closed" }));
        }
    };
    let follow = || {
        let (mut cursor, mut seen) = (start.clone(), Vec::new());
        while !seen.last().is_some_and(|change: &Value| change["title"] == "The end") {
            let mut page = balancer.call("get_changes", &json!({ "cursor": cursor, "waitSeconds": 5 }));
            seen.append(page["changes"].as_array_mut().unwrap());
            cursor = page["cursor"].take();
        }
        seen
    };
    let followed = scope(|scope| {
        let (follower, clients) =
            (scope.spawn(follow), Vec::from_iter((0..CLIENTS).map(|client| scope.spawn(move || drain(client)))));
        let reach = |share: usize| {
            while claims.lock().unwrap().len() < CARDS * share / 100
                && !clients.iter().all(|client| client.is_finished())
            {
                sleep(Duration::from_millis(2));
            }
        };
        reach(20);
        servers[0].process.kill();
        reach(35);
        servers[0] = serve(&world.setup);
        balancer.replicas.write().unwrap()[0] = Http::new(&servers[0].url).bearing(&secret);
        for share in [50, 70] {
            reach(share);
            postgres.crash();
            postgres.resume();
        }
        let drained: Vec<_> = clients.into_iter().map(|client| client.join()).collect();
        world.create(json!({ "title": "The end" }));
        assert!(drained.iter().all(Result::is_ok));
        follower.join().unwrap()
    });

    assert!(balancer.retries.load(Ordering::Relaxed) > 0, "no client noticed the failures");
    assert!(claims.lock().unwrap().keys().eq(&cards));
    for (id, client) in claims.lock().unwrap().iter() {
        let card = world.card(id);
        assert_eq!(
            (&card["status"], column(&card["comments"], "text")),
            (&json!("Closed"), vec![json!(format!("by a{client}"))])
        );
    }
    assert!(followed == world.all("get_changes", "changes", json!({ "cursor": start, "limit": 1000 })));
    let changes: BTreeSet<i64> =
        followed[..followed.len() - 1].iter().filter_map(|change| change["changeId"].as_i64()).collect();
    assert_eq!((changes.len(), &changes), (3 * CARDS, &*acknowledged.lock().unwrap()));
    assert!(servers.iter().all(|server| Http::new(&server.url).get("/ready").status == 200));
}

#[test]
fn a_page_on_one_replica_sees_a_write_on_another_with_the_same_cookie() {
    let setup = Setup::new();
    let (secret, servers) = (token(&setup, "ana", &["--role", "write"]), [serve(&setup), serve(&setup)]);
    let [one, other] = servers.each_ref().map(|server| Http::new(&server.url));
    let signed_in = other.send("POST", "/sign-in", &format!("token={secret}"));
    let browser = one.with("cookie", signed_in.header("set-cookie").split(';').next().unwrap());
    let mut live = browser.events("GET", "/live", "");
    live.next().unwrap();

    let made = other.bearing(&secret).call("create_task", json!({ "title": "From afar" }));

    assert_eq!(live.next().unwrap(), made["changeId"].to_string());
    assert!(browser.get("/parts/board").body.contains("From afar"));
}

#[test]
fn replicas_share_one_rate_limit() {
    let world = World::new();
    let lists = column(&world.ok("get_board_lists", json!({}))["lists"], "id");
    let scope = json!({ "boards": ["main"], "lists": lists });
    let fence =
        json!({ "enabled": true, "allow": ["task.create"], "scope": scope, "rateLimit": { "writesPerMinute": 3 } });
    let setup = world.setup.policy(TrackerKind::Local, json!({ "autonomous": fence }));
    let servers = [setup.serve(), setup.serve()];

    let create =
        |turn: usize| Http::new(&servers[turn % 2].url).call("create_task", json!({ "title": format!("{turn}") }));

    assert_eq!(
        (0..5).map(|turn| create(turn)["code"] == "RATE_LIMITED").collect::<Vec<_>>(),
        [false, false, false, true, true]
    );
}

#[test]
fn only_one_replica_fills_in_a_mirror_s_history() {
    let export = Shape { cards: 100, actions: 4500, seed: 4, now: jiff::Timestamp::now() }.export();
    let (question, (trello, setup)) = (json!({ "board": export["id"], "days": 1 }), stand_in(vec![export]));
    // This process leaves older history to those that stay.
    assert_eq!(setup.run(&["call", "get_list_flow", &question.to_string()]).code, 0);
    let servers = [setup.serve(), setup.serve()];
    trello.clear_requests();
    trello.set_latency(Duration::from_millis(200));

    scope(|scope| {
        for server in &servers {
            scope.spawn(|| {
                assert_eq!(Http::new(&server.url).call("get_list_flow", question.clone())["historyComplete"], true)
            });
        }
    });

    let older_pages = || -> Vec<String> {
        let requests = trello.requests().into_iter().filter(|request| request.path.ends_with("/actions"));
        requests.filter_map(|mut request| request.query.remove("before")).collect()
    };
    eventually(|| BTreeSet::from_iter(older_pages()).len() >= 4);
    let asked = older_pages();
    assert_eq!(asked.len(), BTreeSet::from_iter(&asked).len(), "{asked:?}");
}

#[test]
fn only_one_replica_polls_and_another_takes_over_from_it() {
    const BETWEEN_POLLS: Duration = Duration::from_secs(5);
    let kanboard = Kanboard::instant();
    let setup = Setup::new()
        .with("KANBOARD_URL", &kanboard.url)
        .with("KANBOARD_USERNAME", "alice")
        .with("KANBOARD_TOKEN", "token");
    assert_eq!(setup.run(&["sync", "kanboard:1"]).code, 0);
    let new_polls = || kanboard.take_methods().iter().filter(|method| *method == "getProjectActivity").count();
    new_polls();

    let (started, mut first) = (Instant::now(), setup.serve());
    eventually(|| new_polls() > 0);
    let _second = setup.serve();
    sleep(Duration::from_secs(1));
    // Only a very slow machine gets as far as the first replica's next poll.
    assert!(BETWEEN_POLLS * new_polls() as u32 <= started.elapsed());

    first.process.kill();
    new_polls();
    eventually(|| new_polls() > 0);
}
