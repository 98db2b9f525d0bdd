//! A SQLite store that cannot take a write just now.

use std::time::Duration;

use serde_json::json;

use crate::world::{Setup, World, column};

fn on_sqlite() -> World {
    Setup::new().with("KANBRIDGE_DATABASE_URL", "").open()
}

#[test]
fn a_write_waits_for_another_program_s_lock_and_reads_go_on() {
    let world = on_sqlite();
    world.create(json!({ "title": "before" }));
    let titles = || column(&world.ok("get_board_cards", json!({}))["cards"], "name");
    let other = rusqlite::Connection::open(world.setup.home().join("kanbridge.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();

    std::thread::scope(|scope| {
        let write = scope.spawn(|| world.create(json!({ "title": "during" })));
        std::thread::sleep(Duration::from_millis(300));
        assert_eq!((write.is_finished(), titles()), (false, vec![json!("before")]));
        other.execute_batch("ROLLBACK").unwrap();
    });

    assert_eq!(titles(), ["before", "during"]);
}

#[cfg(unix)]
#[test]
fn a_full_store_says_so_and_keeps_exactly_what_it_acknowledged() {
    let world = on_sqlite();
    // No file may pass a megabyte or two. With the signal ignored, the write fails as on a full disk.
    let (server, mut shell) = (world.setup.command(&["stdio"]), std::process::Command::new("sh"));
    shell
        .args(["-c", r#"trap '' XFSZ; ulimit -f 2048; exec "$@""#, "sh"])
        .arg(server.get_program())
        .args(server.get_args());
    for (name, value) in server.get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    let mut client = kanbridge_testkit::process::Client::start(&mut shell);
    let card = |number: usize| json!({ "title": number.to_string(), "description": "word ".repeat(3000), "clientToken": format!("t{number}") });

    let mut answers = (0..500).map(|number| (number, client.call("create_task", card(number))));
    let (acknowledged, failure) = answers.find(|(_, answer)| answer["ok"] == false).unwrap();

    assert!(acknowledged > 0 && failure["code"] == "STORE_ERROR", "{failure}");
    assert!(
        ["is full", "nothing was changed"].iter().all(|words| failure["message"].to_string().contains(words)),
        "{failure}"
    );
    assert_eq!(client.call("get_board_cards", json!({}))["total"], acknowledged);
    client.process.kill();
    assert_eq!(world.ok("get_board_cards", json!({}))["total"], acknowledged);
    assert_eq!(world.setup.audit_log().iter().filter(|line| line["ok"] == true).count(), acknowledged);
    assert_eq!(world.ok("create_task", card(acknowledged))["outcome"], "applied");
    assert_eq!(world.ok("get_board_cards", json!({}))["total"], acknowledged + 1);
}
