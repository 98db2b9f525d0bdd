//! How changes read afterwards, in a card's history, the activity panel and the log.

use kanbridge_model::Time;
use serde_json::json;

use crate::world::{Setup, World, column};

fn latest_activity(world: &World) -> String {
    world.service.activity(&world.caller, None, 1).unwrap().changes[0].deeds[0].words.clone()
}

#[test]
fn undoing_the_taking_of_a_lapsed_claim_is_no_takeover() {
    let world = World::new();
    let id = world.create(json!({ "title": "one" }));
    world.ok("start_task", json!({ "agent": "A" }));
    world.clock.advance(Time::DAY);
    world.ok("start_task", json!({ "taskId": id, "agent": "B" }));

    let undone = world.ok("undo", json!({ "agent": "B" }));

    let history = column(&world.card(&id)["history"], "what");
    assert_eq!(history[..2], ["ended the claim of B", "claimed, after the claim of A lapsed"]);
    assert!(!undone.to_string().contains("tookOverFrom"), "{undone}");
    assert_eq!(latest_activity(&world), "gave the claim back to A");
}

#[test]
fn the_activity_panel_gives_a_due_time_in_the_local_zone() {
    let world = Setup::in_zone("CET-1").open();
    let id = world.create(json!({ "title": "one" }));

    world.ok("update_task_details", json!({ "taskId": id, "dueDate": "2030-05-06T09:00:00Z" }));

    assert_eq!(latest_activity(&world), "set the due date to May 6, 2030 10:00");
}

#[test]
fn the_log_names_the_list_of_an_undone_move() {
    let setup = Setup::new();
    for command in [&["add", "one"][..], &["move", "1", "Active"], &["undo"]] {
        assert_eq!(setup.run(command).code, 0);
    }

    let log = setup.run(&["log", "-n", "1"]).out;

    assert!(log.trim_end().ends_with("New"), "{log}");
}
