//! The gateway against a Kanboard that answers at once: processor time for a call, and memory under a crowd.

use std::sync::Barrier;
use std::time::Duration;

use kanbridge_testkit::kanboard::Kanboard;
use kanbridge_testkit::process::Served;
use kanbridge_testkit::visitor::Visitor;
use serde_json::{Value, json};

use crate::Bench;
use crate::measure::{self, once, row, table};

const CALLERS: usize = 500;
const CALLS_EACH: usize = 10;

pub fn run(bench: &Bench) {
    let (home, kanboard) = (bench.empty(), Kanboard::instant());
    let caller = |number: usize| {
        Visitor::kanboard(&format!("user{number}"), "token")[number % 3].clone().in_era(number % 2 == 1)
    };
    table(
        "The gateway: 500 callers at once, each with their own credential",
        &["Tool", "Kanboard calls", "CPU a call", "Calls a second", "Peak memory", "Errors"],
    );
    for (tool, args) in [
        ("get_boards", json!({})),
        ("get_task", json!({ "taskId": 1 })),
        ("get_board_cards", json!({ "board": "kanboard:1" })),
        ("add_comment", json!({ "taskId": 1, "text": "A draft is ready." })),
    ] {
        let gateway = Served::start(home.command(&["gateway", "--port", "0"]).env("KANBOARD_URL", &kanboard.url));
        let callers = Vec::from_iter((0..CALLERS).map(caller));
        let mut errors = crowd(&callers, &gateway.url, tool, &args, 1);
        kanboard.take_methods();
        let before = processor_time(&gateway);
        let (time, ()) = once(|| errors += crowd(&callers, &gateway.url, tool, &args, CALLS_EACH));
        let (spent, calls) = (processor_time(&gateway).zip(before), CALLERS * CALLS_EACH);
        row(&[
            tool.to_owned(),
            (kanboard.take_methods().len() / calls).to_string(),
            spent.map_or("not known here".into(), |(after, before)| measure::ms((after - before) / calls as u32)),
            format!("{:.0}", calls as f64 / time.as_secs_f64()),
            measure::memory(gateway.process.peak_memory()),
            errors.to_string(),
        ]);
    }
}

/// Returns how many calls failed.
fn crowd(callers: &[Visitor], site: &str, tool: &str, args: &Value, calls_each: usize) -> usize {
    let start = Barrier::new(callers.len());
    let failures = |caller: &Visitor| {
        start.wait();
        let fails = || {
            let mut args = args.clone();
            // The gateway would remember which project a caller's last task is in.
            args.get_mut("taskId").into_iter().for_each(|task| *task = fastrand::u32(1..1_000_000).into());
            caller.call(site, tool, args)["ok"] == false
        };
        (0..calls_each).filter(|_| fails()).count()
    };
    std::thread::scope(|scope| {
        let threads = Vec::from_iter(callers.iter().map(|caller| scope.spawn(|| failures(caller))));
        threads.into_iter().map(|thread| thread.join().unwrap_or(calls_each)).sum()
    })
}

/// User and system time of all its threads. Only Linux says, in hundredths of a second.
fn processor_time(server: &Served) -> Option<Duration> {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", server.process.id())).ok()?;
    let ticks = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2).map(|ticks| ticks.parse::<u64>().ok());
    Some(Duration::from_millis(10 * ticks.sum::<Option<u64>>()?))
}
