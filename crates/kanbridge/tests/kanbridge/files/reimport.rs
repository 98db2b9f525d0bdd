//! A later import, where it meets links and edits made here.

use kanbridge_service::export::Format;
use kanbridge_service::import::{ImportOptions, ImportReport};
use serde_json::{Value, json};

use super::{assert_has, onto};
use crate::world::{World, column};

fn import(world: &World, tasks: Value) -> ImportReport {
    let path = world.setup.home().join("shop/.taskmaster/tasks/tasks.json");
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, json!({ "tasks": tasks }).to_string()).unwrap();
    world.service.import_file(&world.caller, &path, &ImportOptions::default()).unwrap()
}

fn task(id: u8, title: &str) -> Value {
    json!({ "id": id, "title": title })
}

#[track_caller]
fn assert_csv_imports_whole(world: &World) {
    let report = World::new().upload(world.exported("shop", Format::Csv), &onto("copy")).unwrap();
    assert_eq!(json!(report.left_out), json!({}));
}

#[test]
fn a_link_that_would_close_a_cycle_waits_until_the_local_one_has_gone() {
    let edits = [
        (json!({ "taskId": "1", "addBlockedBy": ["2"] }), json!({ "taskId": "1", "removeBlockedBy": ["2"] })),
        (json!({ "taskId": "2", "parentId": "1" }), json!({ "taskId": "2", "clear": ["parentId"] })),
    ];
    for (link, unlink) in edits {
        let world = World::new();
        import(&world, json!([task(1, "a"), task(2, "b")]));
        world.ok("update_task_details", link);
        let later = json!([task(1, "a"), { "id": 2, "title": "b", "dependencies": [3] }, { "id": 3, "title": "c", "dependencies": [1] }]);

        let report = import(&world, later.clone());

        assert!(matches!(&report.notes[..], [note] if note.contains("cycle")), "{report:?}");
        assert_eq!(world.ok("get_board_cards", json!({ "board": "shop", "ready": true }))["total"], 1);
        assert_csv_imports_whole(&world);
        assert_eq!(import(&world, later.clone()).cards_updated, 0);
        world.ok("update_task_details", unlink);
        assert!(import(&world, later).notes.is_empty());
        assert_eq!([&world.card("2")["blockedBy"], &world.card("3")["blockedBy"]], [&json!(["3"]), &json!(["1"])]);
    }
}

#[test]
fn two_cards_never_become_each_others_parent() {
    let world = World::new();
    let sheet = |parent: &str| format!("Board ID,Board Name,ID,Title,Parent\n1,shop,1,a,\n1,shop,2,b,{parent}\n");
    world.upload(sheet(""), &ImportOptions::default()).unwrap();
    world.ok("update_task_details", json!({ "taskId": "1", "parentId": "2" }));

    let report = world.upload(sheet("1"), &ImportOptions::default()).unwrap();

    assert!(report.notes[0].contains("#2 a subtask of #1"), "{report:?}");
    assert_eq!(column(&json!(world.whole_cards("shop")), "parentId"), [json!("2"), Value::Null]);
}

#[test]
fn a_blocker_that_the_source_removed_is_not_shown_and_can_be_unlinked() {
    let world = World::new();
    let (both, one) = (json!([task(1, "a"), task(2, "b")]), json!([task(1, "a")]));
    import(&world, both.clone());
    let local = world.create(json!({ "board": "shop", "title": "local", "blockedBy": ["2"] }));

    import(&world, one.clone());

    assert_has(&world.card(&local), json!({ "blockedBy": null, "blockers": null }));
    assert!(!world.exported("shop", Format::Markdown).contains("Blocked by"));
    assert_csv_imports_whole(&world);
    import(&world, both.clone());
    assert_eq!(world.card(&local)["blockedBy"], json!(["2"]));
    import(&world, one);
    world.fails("REF_NOT_RESOLVED", "update_task_details", json!({ "taskId": "1", "addBlockedBy": ["2"] }));
    world.ok("update_task_details", json!({ "taskId": local, "removeBlockedBy": ["2"] }));
    import(&world, both);
    assert!(world.card(&local)["blockedBy"].is_null());
}

#[test]
fn an_id_that_comes_back_as_other_work_makes_a_new_card() {
    let world = World::new();
    import(&world, json!([task(1, "a"), task(2, "b"), task(3, "c")]));
    world.ok("add_comment", json!({ "taskId": "2", "text": "about b" }));
    world.ok("update_task_status", json!({ "taskId": "2", "status": "done" }));
    world.ok("update_task_details", json!({ "taskId": "1", "addBlockedBy": ["3"] }));
    import(&world, json!([task(1, "a")]));
    let later = json!([task(1, "a"), task(2, "new"), task(3, "newer")]);

    let report = import(&world, later.clone());

    assert!(report.cards_added == 2 && report.notes[0].contains("new card"), "{report:?}");
    assert!(world.card("1")["blockedBy"].is_null());
    assert_has(&world.card("2"), json!({ "title": "b", "status": "Done", "commentsTotal": 1 }));
    assert_has(&world.card("4"), json!({ "title": "new", "status": "Pending", "comments": null }));
    assert_eq!(import(&world, later).cards_added, 0);
    World::new().upload(world.exported("shop", Format::Json), &onto("copy")).unwrap();
}

#[test]
fn a_card_that_returns_is_the_same_and_a_new_title_on_an_edited_one_is_reported() {
    let world = World::new();
    import(&world, json!([task(1, "a"), task(2, "b")]));
    world.ok("add_comment", json!({ "taskId": "2", "text": "about b" }));
    import(&world, json!([task(1, "a")]));
    assert_eq!(import(&world, json!([task(1, "a"), task(2, "b")])).cards_added, 0);

    let report = import(&world, json!([task(1, "first"), task(2, "second")]));

    assert!(matches!(&report.notes[..], [note] if note.contains("renamed #2")), "{report:?}");
    assert_has(&world.card("2"), json!({ "title": "second", "commentsTotal": 1 }));
}
