//! Settings files and variables, through the binary.

use serde_json::{Value, json};

use crate::trello::{BOARD, DOING, empty_board, stand_in};
use crate::world::Setup;

fn with_config(text: &str) -> Setup {
    let setup = Setup::new();
    std::fs::write(setup.home().join("config.toml"), text).unwrap();
    setup
}

#[test]
fn a_misspelt_policy_key_is_an_error_and_never_a_wider_policy() {
    let cases = [
        ("[local.autonomous]\nenabeld = true", "enabeld"),
        ("[local.autonomus]\nenabled = true", "did you mean autonomous"),
        ("[locl.autonomous]\nenabled = true", "\"locl\" is not a section"),
        ("[local]\nenabled = true", "belongs inside autonomous"),
        ("[trello.autonomous.scope]\nboard = [\"a\"]", "autonomous.scope"),
        ("[trello.autonomous]\nallow = [\"task.delete\"]", "task.delete"),
        ("[trello.autonomous.rateLimit]\nwritesPerMinute = 601", "from 1 to 600"),
        ("[trello]\n\nlists = ", "line 3"),
    ];
    for (text, cause) in cases {
        let ran = with_config(text).run(&["call", "create_task", r#"{"title":"a"}"#]);
        assert!(ran.code != 0 && (ran.err + &ran.out).contains(cause), "{text}");
    }
    assert!(Setup::new().with("KANBRIDGE_READ_ONLY", "ture").run(&["doctor"]).err.contains("must be true or false"));
}

#[test]
fn init_writes_settings_that_load_with_writes_off_and_keeps_existing_ones() {
    let (_trello, setup) = stand_in(vec![empty_board()]);

    assert!(setup.run(&["init"]).out.contains("autonomous mode is off, because"));
    let doctor = setup.run(&["doctor"]);
    assert!(doctor.code == 0 && doctor.out.contains("as user1") && doctor.out.contains("writes: off"), "{doctor:?}");
    assert!(doctor.out.contains("read-only token"));

    std::fs::write(setup.home().join("config.toml"), "# mine").unwrap();
    setup.run(&["init"]);
    assert_eq!(std::fs::read_to_string(setup.home().join("config.toml")).unwrap(), "# mine");
    assert_eq!(include_str!("../../templates/env"), include_str!("../../../../.env.example"));
}

#[test]
fn doctor_says_what_is_wrong_and_how_to_fix_it() {
    let (_trello, setup) = stand_in(vec![empty_board()]);

    let revoked = setup.clone().with("TRELLO_TOKEN", "wrong-token").run(&["doctor"]);
    assert!(revoked.code == 1 && revoked.out.contains("401") && !revoked.out.contains("wrong-token"), "{revoked:?}");
    assert!(setup.with("TRELLO_API_KEY", "").run(&["doctor"]).out.contains("TRELLO_API_KEY is not set; make a key"));
}

#[test]
fn an_existing_trello_json_is_read_as_it_is() {
    let (_trello, setup) = stand_in(vec![empty_board()]);
    let file = json!({
        "$schema": "https://example.com/schema.json", "version": "1", "locale": "pt-BR",
        "boards": [{ "id": BOARD, "name": "Launch", "alias": "launch" }],
        "lists": [{ "id": DOING, "boardAlias": "launch", "name": "Doing", "alias": "wip" }],
        "defaults": { "boardAlias": "launch", "listAlias": "wip" },
        "autonomous": { "enabled": true, "allow": ["task.create"], "scope": { "boards": [BOARD], "lists": [DOING] }, "auditLog": "logs/own.jsonl" },
    });
    std::fs::write(setup.home().join(".trello.json"), format!("\u{feff}{file}")).unwrap();

    let ran =
        setup.run(&["--trello-config", ".trello.json", "call", "create_task", r#"{"title":"a","estimate":"8h"}"#]);

    let made: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!([&made["board"], &made["card"]["status"]], ["Launch", "Doing"], "{made}");
    assert_eq!(setup.clone().open().card(made["card"]["id"].as_str().unwrap())["description"], "— Planejado: est 8h —");
    assert!(std::fs::read_to_string(setup.home().join("logs/own.jsonl")).unwrap().contains("task.create"));
}

#[test]
fn nothing_is_read_from_the_working_directory() {
    let (trello, setup) = stand_in(vec![empty_board()]);
    let repository = tempfile::tempdir().unwrap();
    std::fs::write(repository.path().join(".env"), "TRELLO_ENABLE_WRITES=true").unwrap();
    let create = json!({ "board": BOARD, "title": "a", "confirm": true }).to_string();
    let run = |more: &[&str]| {
        setup.command(&["call", "create_task", &create]).args(more).current_dir(repository.path()).output().unwrap()
    };

    assert!(String::from_utf8_lossy(&run(&[]).stdout).contains("WRITES_DISABLED"));
    assert!(trello.requests().iter().all(|request| request.method == "GET"));
    assert!(run(&["--env-file", ".env"]).status.success());
}

#[test]
fn the_log_is_filtered_and_shows_no_escape_codes() {
    let setup = Setup::new();
    setup.run(&["call", "create_task", r#"{"title":"red \u001b[31m alert","agent":"one"}"#]);
    setup.run(&["call", "update_task_status", r#"{"taskId":1,"status":"Nowhere"}"#]);
    let log = |filter: &[&str]| setup.run(&[&["log"], filter].concat()).out;

    assert_eq!(log(&[]).lines().skip(1).count(), 2);
    assert!(!log(&[]).contains('\u{1b}'));
    assert!(log(&["--agent", "one"]).contains("task.create") && !log(&["--agent", "one"]).contains("task.move"));
    assert_eq!(serde_json::from_str::<Value>(&log(&["--failed", "--json"])).unwrap()["code"], "REF_NOT_RESOLVED");
}

#[test]
fn a_misspelt_time_zone_is_an_error_and_one_in_the_file_counts() {
    let ran = Setup::new().with("TZ", "Europe/Berln").run(&["ls"]);
    assert!(ran.code != 0 && ran.err.contains("Europe/Berln"), "{ran:?}");

    let setup = Setup::new().with("TZ", "");
    std::fs::write(setup.home().join(".env"), "TZ=CET-1\n").unwrap();
    let ran = setup.run(&["call", "create_task", r#"{"title":"a","dueDate":"2030-05-06T10:00"}"#]);
    assert!(ran.out.contains("2030-05-06T09:00:00"), "{ran:?}");
}
