//! The tools and commands that only a tracker or a database server has, through each interface.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use kanbridge_testkit::postgres::Server;
use kanbridge_testkit::{Plane, Trello};
use serde_json::{Value, json};

use crate::boards::Home;
use crate::interface::{Interface, result};
use crate::measure::{bytes, median, memory, ms, once, row, table};
use crate::{Bench, repository};

/// A tool, and its arguments given the number of the run, so that each write changes something.
type Timed<'a> = (&'static str, &'a dyn Fn(usize) -> Value);

pub fn run(bench: &Bench) {
    plane_tools(bench);
    kanboard_tools(bench);
    commands(bench);
}

fn through_each_interface(title: &str, home: &Home, runs: usize, tools: &[Timed<'_>]) {
    table(title, &["Tool", "stdio", "HTTP", "kanbridge call", "Answer"]);
    let (mut interfaces, mut run) = (Interface::all(home), 0);
    for (tool, arguments) in tools {
        let (mut cells, mut size) = (vec![(*tool).to_owned()], 0);
        for interface in &mut interfaces {
            cells.push(ms(median(runs, |_| {
                run += 1;
                size = result(&interface.call(tool, &arguments(run))).to_string().len();
            })));
        }
        row(&[cells, vec![bytes(size)]].concat());
    }
}

fn plane_tools(bench: &Bench) {
    let plane = crate::plane::filled();
    plane.set_rate_limit(1_000_000);
    let home = bench.empty().with(&[
        ("KANBRIDGE_TOOLSETS", "plane"),
        ("PLANE_BASE_URL", &plane.base_url()),
        ("PLANE_API_KEY", &Plane::key("ada")),
        ("PLANE_DEFAULT_WORKSPACE", Plane::WORKSPACE),
        ("PLANE_DEFAULT_PROJECT_IDENTIFIER", "SDK"),
        ("PLANE_ENABLE_WRITES", "true"),
    ]);
    let first = |path: &str| plane.call("GET", path, Value::Null)["results"][0]["id"].take();
    let project = format!("projects/{}", first("projects/").as_str().unwrap_or_default());
    let make = |what: &str| plane.call("POST", &format!("{project}/{what}/"), json!({ "name": "login" }))["id"].take();
    let (cycle, module, label) = (first(&format!("{project}/cycles/")), make("modules"), make("labels"));
    let write = |run: usize, mut arguments: Value| {
        (arguments["ticket"], arguments["confirm"]) = (format!("SDK-{}", 1 + run % 54).into(), true.into());
        arguments
    };
    let (none, ticket) = (&|_| json!({}), &|_| json!({ "ticket": "SDK-12" }));
    let tools: [Timed<'_>; 21] = [
        ("plane_list_workspaces", none),
        ("plane_list_projects", none),
        ("plane_resolve_project", &|_| json!({ "identifier": "SDK" })),
        ("plane_list_states", none),
        ("plane_list_labels", none),
        ("plane_list_cycles", none),
        ("plane_get_current_cycle", none),
        ("plane_list_current_cycle_tickets", none),
        ("plane_list_cycle_tickets", &|_| json!({ "cycle_id": cycle })),
        ("plane_get_ticket", ticket),
        ("plane_get_ticket_children", ticket),
        ("plane_search_tickets", &|_| json!({ "query": "login" })),
        ("plane_create_ticket", &|run| json!({ "name": format!("Ticket {run}"), "confirm": true })),
        ("plane_update_ticket", &|run| write(run, json!({ "name": format!("Title {run}") }))),
        ("plane_set_ticket_state", &|run| write(run, json!({ "state": "In Progress" }))),
        ("plane_add_comment", &|run| write(run, json!({ "comment_text": "Seen again." }))),
        ("plane_add_labels_to_ticket", &|run| write(run, json!({ "labels": [label] }))),
        ("plane_add_ticket_to_module", &|run| write(run, json!({ "module_id": module }))),
        // A tool has 18 runs on 54 tickets, so this offset finds those that were given the label.
        ("plane_remove_labels_from_ticket", &|run| write(run + 18, json!({ "labels": [label] }))),
        ("plane_list_modules", none),
        ("plane_list_module_tickets", &|_| json!({ "module_id": module })),
    ];
    through_each_interface("The plane toolset, on the stand-in with no delay", &home, 5, &tools);
}

/// A real Kanboard, which stops when this is dropped.
struct Kanboard(Child);

impl Drop for Kanboard {
    fn drop(&mut self) {
        // The script stops PHP only on SIGTERM, which the standard library cannot send.
        drop(Command::new("kill").arg(self.0.id().to_string()).status());
        drop(self.0.wait());
    }
}

fn kanboard_tools(bench: &Bench) {
    let folder = repository().join("target/kanboard");
    drop(std::fs::remove_file(folder.join("access.json")));
    let port = std::net::TcpListener::bind("127.0.0.1:0").and_then(|free| free.local_addr()).expect("a port is free");
    let mut start = Command::new(repository().join(".ci/kanboard-server"));
    start.arg(port.port().to_string()).arg(&folder).stdout(Stdio::null());
    let mut server = Kanboard(start.spawn().expect("the script starts"));
    let access: Value = loop {
        if let Ok(access) = std::fs::read(folder.join("access.json")) {
            break serde_json::from_slice(&access).expect("it is JSON");
        }
        assert!(matches!(server.0.try_wait(), Ok(None)), "Kanboard did not start");
        std::thread::sleep(Duration::from_millis(200));
    };
    let board = |name: &str| format!("kanboard:{}", access["projects"][name]);
    let home = bench.empty().with(&[
        ("KANBOARD_URL", access["url"].as_str().unwrap_or_default()),
        ("KANBOARD_USERNAME", "alice"),
        ("KANBOARD_TOKEN", access["users"]["alice"]["token"].as_str().unwrap_or_default()),
        ("KANBOARD_ENABLE_WRITES", "true"),
        ("KANBRIDGE_BOARD", &board("shared")),
    ]);
    let call = |tool, arguments| result(&Interface::Shell(&home).call(tool, &arguments));
    let [task, other] = [(); 2].map(|()| {
        call("create_task", json!({ "title": "Launch", "checklist": ["Draft"], "confirm": true }))["card"]["id"].take()
    });
    let write = |mut arguments: Value| {
        (arguments["taskId"], arguments["confirm"]) = (task.clone(), true.into());
        arguments
    };
    call("add_comment", write(json!({ "text": "First" })));
    let comment = call("get_task", json!({ "taskId": task }))["card"]["comments"][0]["id"].take();
    let tools: [Timed<'_>; 4] = [
        ("edit_comment", &|run| write(json!({ "commentId": comment, "text": format!("Text {run}") }))),
        ("edit_checklist_item", &|run| write(json!({ "item": "Draft", "started": run % 2 == 1 }))),
        ("link_tasks", &|run| write(json!({ "relation": "fixes", "otherId": other, "remove": run % 2 == 0 }))),
        ("transfer_task", &|_| write(json!({ "toBoard": board("alice_only"), "copy": true }))),
    ];
    through_each_interface("Kanboard's own tools, on a real Kanboard", &home, 3, &tools);
}

fn commands(bench: &Bench) {
    table("Commands that are run once", &["Cards", "Command", "Time", "Peak memory"]);
    let time = |cards: usize, home: &Home, name: &str, args: &[&str]| {
        let (time, peak) = once(|| home.run_watched(args));
        row(&[cards.to_string(), name.into(), ms(time), memory(peak)]);
    };
    time(0, &bench.empty(), "init", &["init"]);
    let export = bench.shape(2000).export();
    let board = export["id"].as_str().unwrap_or_default().to_owned();
    let trello = Trello::start(vec![export]);
    let home = crate::trello::home(bench, &trello, &board)
        .with(&[("TRELLO_WEBHOOK_SECRET", "secret"), ("TRELLO_WEBHOOK_URL", "https://example.com/webhooks/trello")]);
    time(2000, &home, "sync", &["sync", &board]);
    time(2000, &home, "webhook add", &["webhook", "add", &board]);
    time(2000, &home, "webhook remove", &["webhook", "remove", &board]);
    let postgres = Server::start();
    for &cards in &bench.sizes {
        time(cards, &bench.board(cards), "migrate", &["migrate", "--to", &postgres.database()]);
    }
}
