//! Every tool, through stdio, HTTP and the shell, on each size of board.

use std::time::Duration;

use serde_json::{Value, json};

use crate::Bench;
use crate::growth::{self, Figure};
use crate::interface::{Interface, result};
use crate::measure::{self, median, memory, middle, ms, once, row, table};

/// Tools whose cost must not depend on the board. The rest count over it, and may grow with it.
const OF_ONE_CARD: &str = "health_check get_boards get_board_lists get_board_members get_board_groups get_task get_changes \
    create_task update_task_status update_task_details break_down_task add_comment update_checklist start_task finish_task \
    undo manage_board";

pub fn run(bench: &Bench) {
    let heading = |first: &str| {
        Vec::from_iter([first.to_owned()].into_iter().chain(bench.sizes.iter().map(|cards| format!("{cards} cards"))))
    };
    let (mut whole, mut timed) = (Vec::new(), [const { Vec::new() }; 3]);
    for cards in &bench.sizes {
        let (home, import) = bench.import(*cards);
        let start = median(20, |_| drop(home.stdio().request("tools/list", json!({}))));
        let interfaces = Interface::all(&home);
        let mut figures = vec![ms(import), ms(start), ms(measure::fsync(home.path()))];
        for (mut interface, timed) in interfaces.into_iter().zip(&mut timed) {
            timed.push(every_tool(&mut interface, *cards, bench.seed));
            figures.push(memory(interface.peak_memory()));
        }
        whole.push(figures);
    }
    table("Whole processes", &heading(""));
    for (at, name) in ["import", "start to tools/list", "a bare fsync", "peak memory, stdio", "peak memory, HTTP"]
        .into_iter()
        .enumerate()
    {
        row(&Vec::from_iter([name].into_iter().chain(whole.iter().map(|figures| &*figures[at]))));
    }
    for (name, timed) in ["stdio", "HTTP", "kanbridge call"].into_iter().zip(&timed) {
        growth::print(&format!("Tools through {name}"), &bench.sizes, timed);
    }
}

fn figure(tool: &str, time: Duration, answer_bytes: usize) -> Figure {
    let covers_board = OF_ONE_CARD.split_whitespace().all(|name| name != tool);
    Figure { name: tool.to_owned(), time, answer_bytes, covers_board, peak_memory: None }
}

fn every_tool(interface: &mut Interface<'_>, cards: usize, seed: u64) -> Vec<Figure> {
    let mut random = fastrand::Rng::with_seed(seed);
    let runs = if matches!(interface, Interface::Shell(_)) { 9 } else { 200 };
    let cursor = result(&interface.call("get_changes", &json!({})))["cursor"].take();
    let last_week = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(7 * 24);
    let plain = "health_check get_boards get_board_lists get_board_members get_board_groups get_board_cards get_daily_summary \
        get_overdue_cards get_upcoming_due_cards get_stale_cards get_card_movements get_top_card_movers get_list_flow \
        get_list_changes get_board_actions suggest_next_task get_flow_metrics get_trends";
    let reads = plain.split_whitespace().map(|tool| (tool, json!({}))).chain([
        ("get_task", json!({})),
        ("search_tasks", json!({ "query": "login" })),
        ("get_member_activity", json!({ "memberName": "User 1" })),
        ("get_changes", json!({ "cursor": cursor })),
        ("get_board_snapshot", json!({ "at": last_week.to_string() })),
        ("forecast_delivery", json!({ "cards": 20 })),
    ]);
    let mut figures = Vec::new();
    for (tool, mut args) in reads {
        let mut reply = String::new();
        let time = median(runs, |_| {
            if tool == "get_task" {
                args["taskId"] = random.usize(1..=cards).into();
            }
            reply = interface.call(tool, &args);
        });
        figures.push(figure(tool, time, result(&reply).to_string().len()));
    }
    figures.extend(writes(interface, runs.min(50)));
    figures
}

/// Each round takes a new card through its whole life, so that every call really changes something.
fn writes(interface: &mut Interface<'_>, rounds: usize) -> Vec<Figure> {
    let mut timed: Vec<(&'static str, Vec<Duration>, usize)> = Vec::new();
    for _ in 0..rounds {
        let (mut card, mut place) = (Value::Null, 0);
        let mut call = |tool: &'static str, mut args: Value, on_card: bool| {
            args["agent"] = "bench".into();
            if on_card {
                args["taskId"] = card.clone();
            }
            let (time, reply) = once(|| interface.call(tool, &args));
            let answer = result(&reply);
            assert_eq!(answer["outcome"], "applied", "{tool} changed nothing");
            if card.is_null() {
                card = answer["card"]["id"].clone();
            }
            timed.extend((place == timed.len()).then(|| (tool, Vec::new(), answer.to_string().len())));
            timed[place].1.push(time);
            place += 1;
        };
        call(
            "create_task",
            json!({ "title": "Time the login page", "description": "It is slow.", "checklist": ["Measure"] }),
            false,
        );
        call("update_task_status", json!({ "status": "To Do" }), true);
        call("update_task_details", json!({ "storyPoints": 3, "addLabels": ["bug"] }), true);
        call("break_down_task", json!({ "subtasks": [{ "title": "Find it" }, { "title": "Fix it" }] }), true);
        call("undo", json!({}), false);
        call("start_task", json!({}), true);
        call("add_comment", json!({ "text": "Found the cause." }), true);
        call("update_checklist", json!({ "check": ["Measure"] }), true);
        call("finish_task", json!({ "outcome": "done", "commit": "abc1234" }), true);
        call(
            "manage_board",
            json!({ "action": "update_list", "listId": "Doing", "wipLimit": fastrand::u32(1..) }),
            false,
        );
    }
    timed.into_iter().map(|(tool, times, size)| figure(tool, middle(times), size)).collect()
}
