//! Live boards, on the stand-in with Trello's rate limits and a delay on each request.

use std::time::Duration;

use kanbridge_testkit::Trello;

use kanbridge_testkit::trello::RateLimits;
use serde_json::{Value, json};

use crate::Bench;
use crate::boards::Home;
use crate::interface::{Interface, result};
use crate::measure::{self, bytes, median, memory, ms, once, row, table};

const ROUND_TRIP: Duration = Duration::from_millis(100);

pub fn run(bench: &Bench) {
    table("Trello, 100 ms a request", &["Cards, actions", "Question", "Time", "Requests", "Answer", "Peak memory"]);
    for cards in [2000, 20_000] {
        let export = bench.shape(cards).export();
        let board = export["id"].as_str().unwrap_or_default().to_owned();
        let trello = Trello::start(vec![export]);
        let home = home(bench, &trello, &board);
        trello.set_latency(ROUND_TRIP);
        // Past 100 requests the limit, not kanbridge, would set the pace.
        if cards > 2000 {
            trello.set_rate_limits(Some(RateLimits { per_token: 10_000, per_key: 10_000, ..Default::default() }));
        }
        let ask = |interface: &mut Interface<'_>, name: &str, tool: &str, args: Value| {
            trello.clear_requests();
            let (time, reply) = once(|| interface.call(tool, &args));
            let answer = result(&reply);
            assert!(answer["truncated"] != true && answer["stale"] != true, "{answer}");
            let (requests, size) = (trello.requests().len().to_string(), bytes(answer.to_string().len()));
            row(&[
                format!("{cards}, {}", 10 * cards),
                name.into(),
                ms(time),
                requests,
                size,
                memory(interface.peak_memory()),
            ]);
        };
        let (movers, mut first) = (json!({ "since": "2000-01-01" }), Interface::Stdio(home.stdio()));
        ask(&mut first, "movers of all time, cold", "get_top_card_movers", movers.clone());
        ask(&mut first, "the same again", "get_top_card_movers", movers.clone());
        let mut second = Interface::Stdio(home.stdio());
        ask(&mut second, "the same after a restart", "get_top_card_movers", movers);
        ask(&mut second, "overdue cards, cold", "get_overdue_cards", json!({}));
        ask(&mut second, "the same again", "get_overdue_cards", json!({}));
        ask(&mut second, "stale cards", "get_stale_cards", json!({}));
        ask(&mut second, "search", "search_tasks", json!({ "query": "login" }));
    }
    guarded_write(bench);
}

/// All that a move costs with an instant tracker, of which the guard and the ledger are a part.
fn guarded_write(bench: &Bench) {
    let export = bench.shape(2000).export();
    let (board, lists) = (export["id"].clone(), [1, 2].map(|list| export["lists"][list]["id"].clone()));
    let card = export["cards"]
        .as_array()
        .and_then(|cards| cards.iter().find(|card| card["closed"] == false))
        .map(|card| card["id"].clone());
    let trello = Trello::start(vec![export]);
    let home = home(bench, &trello, board.as_str().unwrap_or_default());
    trello.set_rate_limits(Some(RateLimits { per_token: 10_000, per_key: 10_000, ..Default::default() }));
    let policy = format!(
        "[trello.autonomous]\nenabled = true\nallow = ['task.move']\nscope = {{ boards = [{board}], lists = {} }}\nrateLimit.writesPerMinute = 600",
        json!(lists)
    );
    std::fs::write(home.path().join("config.toml"), policy).expect("the folder is writable");
    let (mut interface, mut reply) = (Interface::Stdio(home.stdio()), String::new());
    let time = median(100, |run| {
        reply = interface.call("update_task_status", &json!({ "taskId": card, "status": lists[run % 2] }))
    });
    assert_eq!(result(&reply)["outcome"], "applied");
    table(
        "A fenced move on Trello, with no delay",
        &["Whole call, with its 4 requests and its fsyncs", "A bare fsync"],
    );
    row(&[ms(time), ms(measure::fsync(home.path()))]);
}

pub fn home(bench: &Bench, trello: &Trello, board: &str) -> Home {
    bench.empty().with(&[
        ("TRELLO_BASE_URL", &trello.base_url()),
        ("TRELLO_API_KEY", Trello::KEY),
        ("TRELLO_TOKEN", Trello::TOKEN),
        ("KANBRIDGE_BOARD", board),
    ])
}
